//! Starts the heap on huge pages, since Linux clears one of those in the time that it takes to hand out 50 small ones.
//!
//! It asks for no more than the input is likely to fill: on a virtual machine that hands idle memory back to its host,
//! the first use of each takes milliseconds.
//!
//! It only reserves addresses and gives advice, so with another allocator, or with huge pages off, nothing comes of it.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// A smaller input needs too few pages to pay for a huge one.
const MIN_INPUT_BYTES: u64 = 12 << 10;
/// A run needs about eight times the size of its SPIR-V.
const INPUT_BYTES_PER_PAGE: u64 = HUGE_PAGE as u64 / 8;
/// Keeps the blocks of [`advise`] under 32 MiB, the most that glibc raises its threshold to.
const MAX_PAGES: u64 = 13;

/// Takes huge pages for the largest file, or any folder, that one of these words names.
///
/// It does not wait for the words to be parsed, which takes pages too.
pub(super) fn prepare_for(words: impl Iterator<Item = OsString>) {
    if cfg!(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))
        && let Some(pages @ 1..) = words.flat_map(fs::metadata).map(pages_for).max()
    {
        advise(pages as usize * HUGE_PAGE);
    }
}

fn pages_for(input: Metadata) -> u64 {
    match input.len() {
        _ if input.is_dir() => 1,
        ..MIN_INPUT_BYTES => 0,
        bytes => bytes.div_ceil(INPUT_BYTES_PER_PAGE).min(MAX_PAGES),
    }
}

fn advise(bytes: usize) {
    // Once it has freed a large block, glibc takes all smaller ones from the heap: see mallopt(3).
    drop(untouched(bytes + 2 * HUGE_PAGE));
    let mut block = untouched(bytes + HUGE_PAGE);
    let skipped = block.as_ptr().align_offset(HUGE_PAGE);
    kevy_madvise::advise_hugepage(block.as_ptr(), block.capacity().min(skipped + bytes));
    // What lies before the first huge page stays taken, so that the next allocation is on it.
    block.shrink_to(skipped);
    std::mem::forget(black_box(block));
}

/// Room for some bytes, or for none where memory is limited.
fn untouched(bytes: usize) -> Vec<u8> {
    let mut block = Vec::new();
    block.try_reserve_exact(bytes).ok();
    black_box(block)
}
