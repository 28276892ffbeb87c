//! Links the optimized tools statically on Linux, so that they start quickly.
//!
//! A build script starts `nir-opt` once for each shader, and loading shared libraries takes longer than optimizing a
//! small shader does. `-C target-feature=+crt-static` is the usual way, but a package cannot ask for it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What `std` asks the linker for.
const SHARED_LIBRARIES: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
/// A linker script that stands in for each of those.
const ARCHIVES: &str = "GROUP(-l:libutil.a -l:librt.a -l:libpthread.a -l:libm.a -l:libdl.a -l:libc.a -lgcc_eh -lgcc)";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cli/build.rs");
    let target = env::var("TARGET")?;
    if !target.ends_with("-linux-gnu") || target != env::var("HOST")? {
        return Ok(());
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    for library in SHARED_LIBRARIES {
        fs::write(folder.join(format!("lib{library}.so")), ARCHIVES)?;
    }
    let arguments = ["-static".to_owned(), "-no-pie".to_owned(), format!("-L{}", folder.display())];
    if links_with(&arguments, &folder)? {
        for argument in arguments {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Some systems keep the C library's archives in a package of their own, or have none.
fn links_with(arguments: &[String], folder: &Path) -> Result<bool, Box<dyn Error>> {
    fs::write(folder.join("probe.rs"), "fn main() {}")?;
    let arguments = arguments.iter().map(|argument| format!("-Clink-arg={argument}"));
    Ok(Command::new(env::var("RUSTC")?).current_dir(folder).arg("probe.rs").args(arguments).status()?.success())
}
