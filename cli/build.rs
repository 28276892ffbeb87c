//! Links an optimized `nir-opt` so that it starts quickly on Linux.
//!
//! A build system starts it once for each shader, and a small shader takes less time to optimize than shared
//! libraries take to load, or code to be paged in.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, path};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LAYOUT: &str = "cli/hot-code.ld";
/// What `std` asks the linker for.
const SHARED_LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
/// A linker script that stands in for each of those.
const ARCHIVES: &str = "GROUP(-l:libutil.a -l:librt.a -l:libpthread.a -l:libm.a -l:libdl.a -l:libc.a -lgcc_eh -lgcc)";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={LAYOUT}");
    let target = env::var("TARGET")?;
    let is_native_linux = target.ends_with("-linux-gnu") && target == env::var("HOST")?;
    if !is_native_linux || env::var("PROFILE")? != "release" || env::var_os("CARGO_FEATURE_TOOLS").is_none() {
        return Ok(());
    }
    let (folder, flags) = (PathBuf::from(env::var("OUT_DIR")?), env::var("CARGO_ENCODED_RUSTFLAGS")?);
    // Whoever names this feature, on or off, has chosen how to link.
    if !flags.contains("crt-static") {
        use_if_they_work(&static_arguments(&folder)?, &folder, &flags)?;
    }
    use_if_they_work(&[format!("-T{}", path::absolute(LAYOUT)?.display())], &folder, &flags)?;
    // Linux caches a file that is written through a mapping in small pages, where a copy of it gets large ones.
    use_if_they_work(&["-Wl,--no-mmap-output-file".to_owned()], &folder, &flags)
}

/// `-C target-feature=+crt-static` is the usual way, but a package cannot ask for it.
fn static_arguments(folder: &Path) -> Result<[String; 3]> {
    for library in SHARED_LIBRARIES {
        fs::write(folder.join(format!("lib{library}.so")), ARCHIVES)?;
    }
    Ok(["-static".to_owned(), "-no-pie".to_owned(), format!("-L{}", folder.display())])
}

/// Not every system has the C library's archives, and not every linker reads scripts.
fn use_if_they_work(arguments: &[String], folder: &Path, flags: &str) -> Result<()> {
    let (source, probe) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&probe).args(flags.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    if rustc.status()?.success() && Command::new(probe).status().is_ok_and(|status| status.success()) {
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bin=nir-opt={argument}"));
    }
    Ok(())
}
