//! Puts the heap on huge pages, since Linux clears one of those in the time that it takes to hand out 50 small ones.
//!
//! It only reserves addresses and gives advice, so with another allocator, or with huge pages off, nothing comes of it.

use std::ffi::OsString;
use std::fs;
use std::hint::black_box;

const HUGE_PAGE: usize = 2 << 20;
/// Just below the 32 MiB from which glibc always maps a block apart from the heap.
const BLOCK: usize = 30 << 20;
const MAX_BLOCKS: u64 = 16;
/// A large module takes 10 to 35 times the size of its file.
const INPUT_BYTES_PER_BLOCK: u64 = BLOCK as u64 / 40;
/// A smaller input needs too few pages to pay for a huge one.
const MIN_INPUT_BYTES: u64 = 12 << 10;

/// Advises as much of this thread's heap as the largest file or folder among these words is likely to need.
///
/// It does not wait for the words to be parsed, which takes pages too.
pub(super) fn prepare_for(words: impl Iterator<Item = OsString>) {
    let sizes = words.flat_map(fs::metadata).map(|file| if file.is_dir() { MIN_INPUT_BYTES } else { file.len() });
    if cfg!(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))
        && let Some(bytes @ MIN_INPUT_BYTES..) = sizes.max()
    {
        advise(bytes.div_ceil(INPUT_BYTES_PER_BLOCK).min(MAX_BLOCKS));
    }
}

fn advise(count: u64) {
    // Once it has freed a large block, glibc takes all smaller ones from the heap: see mallopt(3).
    drop(untouched(BLOCK + HUGE_PAGE / 2));
    let mut blocks: Vec<_> = (0..count).map(|_| untouched(BLOCK)).collect();
    blocks.iter().for_each(|block| kevy_madvise::advise_hugepage(block.as_ptr(), block.capacity()));
    // All is freed but what lies before the first huge page, and a last block that keeps the heap from shrinking.
    let (mut first, last) = (blocks.swap_remove(0), untouched(HUGE_PAGE));
    first.shrink_to(first.as_ptr().align_offset(HUGE_PAGE));
    std::mem::forget(black_box((first, last)));
}

/// Room for some bytes, or for none where memory is limited.
fn untouched(bytes: usize) -> Vec<u8> {
    let mut block = Vec::new();
    block.try_reserve_exact(bytes).ok();
    black_box(block)
}
