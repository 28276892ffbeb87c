//! The `nir-opt` command.

use std::hint::black_box;
use std::process::ExitCode;

use nir_passes::Registry;

const HUGE_PAGE: usize = 2 << 20;

fn main() -> ExitCode {
    // `cli/hot-code.ld` puts this function at the start of a huge page, and the rest of a usual run after it.
    let tool: fn(Registry) -> ExitCode = black_box(nir_opt::tool::main);
    // Linux then reads that code from the disk in large pieces, which every later run maps at a stroke.
    kevy_madvise::advise_hugepage((tool as *const u8).map_addr(|address| address & !(HUGE_PAGE - 1)), 2 * HUGE_PAGE);
    tool(Registry::new())
}
