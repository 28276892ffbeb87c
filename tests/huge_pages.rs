//! Where `nir-opt` keeps a module, as Linux reports it.
#![cfg(all(feature = "tools", target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]

mod command;

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use command::Folder;

const HUGE_PAGE_KILOBYTES: usize = 2048;

fn module(functions: usize) -> String {
    (0..functions).map(|number| format!("fn @f{number}() {{\n}}\n")).collect::<Vec<_>>().join("\n")
}

/// The kilobytes of data in the mappings that were advised to take huge pages.
fn advised_kilobytes(folder: &Folder, input: &str) -> usize {
    let stdin = std::fs::File::open(folder.path("large.nir")).unwrap();
    let mut child = folder.command(input).stdin(stdin).stdout(Stdio::piped()).spawn().unwrap();
    // The output overfills the pipe, so the process is still there once it has begun to write.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let mappings = std::fs::read_to_string(format!("/proc/{}/smaps", child.id())).unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
    let advised = mappings.split("\nAnonymous:").filter(|fields| fields.split_whitespace().any(|flag| flag == "hg"));
    advised.map(|fields| fields.split_whitespace().next().unwrap().parse::<usize>().unwrap()).sum()
}

#[test]
fn a_file_takes_huge_pages_by_its_size_if_the_kernel_takes_advice() {
    let folder = Folder::with(&[("large.nir", &module(10_000)), ("larger.nir", &module(40_000))]);
    let takes_advice = Path::new("/sys/kernel/mm/transparent_hugepage").exists();
    for (input, pages) in [("large.nir", 1), ("larger.nir", 3)] {
        let kilobytes = advised_kilobytes(&folder, input);
        let expected = if takes_advice { pages * HUGE_PAGE_KILOBYTES } else { 0 };
        assert!(kilobytes.abs_diff(expected) < HUGE_PAGE_KILOBYTES / 2, "{input}: {kilobytes} kB");
    }
    assert_eq!(advised_kilobytes(&folder, "-"), 0);
}

#[test]
fn a_limit_on_memory_that_leaves_no_room_for_huge_pages_is_no_failure() {
    let folder = Folder::with(&[("padded.nir", &format!("{}{}", command::KERNEL, "\n".repeat(100_000)))]);
    let script = format!("ulimit -d 5500 && exec '{}' padded.nir", env!("CARGO_BIN_EXE_nir-opt"));
    let output = folder.running("/bin/sh").command("-c").arg(script).output().unwrap();
    assert_eq!(output.stdout, command::KERNEL.as_bytes());
}
