//! Starts the heap on a huge page, since Linux clears one of those in the time that it takes to hand out 50 small ones.
//!
//! One is enough for most shaders. More would make times erratic on a virtual machine that hands idle memory back to
//! its host, where the first use of each takes milliseconds.
//!
//! It only reserves addresses and gives advice, so with another allocator, or with huge pages off, nothing comes of it.

use std::ffi::OsString;
use std::fs;
use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// A smaller input needs too few pages to pay for a huge one.
const MIN_INPUT_BYTES: u64 = 12 << 10;

/// Takes a huge page if one of these words names a folder, or a file that is large enough.
///
/// It does not wait for the words to be parsed, which takes pages too.
pub(super) fn prepare_for(words: impl Iterator<Item = OsString>) {
    if cfg!(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))
        && words.flat_map(fs::metadata).any(|file| file.is_dir() || file.len() >= MIN_INPUT_BYTES)
    {
        advise();
    }
}

fn advise() {
    // Once it has freed a large block, glibc takes all smaller ones from the heap: see mallopt(3).
    drop(untouched(3 * HUGE_PAGE));
    let mut block = untouched(2 * HUGE_PAGE);
    let skipped = block.as_ptr().align_offset(HUGE_PAGE);
    kevy_madvise::advise_hugepage(block.as_ptr(), block.capacity().min(skipped + HUGE_PAGE));
    // What lies before the huge page stays taken, so that the next allocation is on it.
    block.shrink_to(skipped);
    std::mem::forget(black_box(block));
}

/// Room for some bytes, or for none where memory is limited.
fn untouched(bytes: usize) -> Vec<u8> {
    let mut block = Vec::new();
    block.try_reserve_exact(bytes).ok();
    black_box(block)
}
