//! Puts the heap on huge pages, since Linux clears one of those in the time that it takes to hand out 50 small ones.
//!
//! It only reserves addresses and gives advice, so with another allocator, or with huge pages off, nothing comes of it.

use std::ffi::OsString;
use std::fs;
use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// Just below the 32 MiB from which glibc always maps a block apart from the heap.
const BLOCK: usize = 30 << 20;
/// A smaller input needs too few pages to pay for a huge one.
const MIN_INPUT_BYTES: u64 = 12 << 10;

/// Makes the next 60 MiB that this thread allocates lie on huge pages, if a word names a large file or a folder.
///
/// It does not wait for the words to be parsed, which takes pages too.
pub(super) fn prepare_for(words: impl Iterator<Item = OsString>) {
    let is_glibc = cfg!(all(target_os = "linux", target_env = "gnu"));
    if !is_glibc || !words.flat_map(fs::metadata).any(|file| file.is_dir() || file.len() >= MIN_INPUT_BYTES) {
        return;
    }
    // Once it has freed a block, glibc takes smaller ones from the heap, and keeps twice as much free: see mallopt(3).
    drop(untouched(BLOCK + HUGE_PAGE / 2));
    let [mut first, second] = [BLOCK; 2].map(untouched);
    for block in [&first, &second] {
        kevy_madvise::advise_hugepage(block.as_ptr(), block.capacity());
    }
    // All is freed but what lies before the first huge page.
    first.shrink_to(first.as_ptr().align_offset(HUGE_PAGE));
    std::mem::forget(black_box(first));
}

/// Room for some bytes, or for none where addresses are limited.
fn untouched(bytes: usize) -> Vec<u8> {
    let mut block = Vec::new();
    block.try_reserve_exact(bytes).ok();
    black_box(block)
}
