//! Links the tools so that they start quickly on Linux.
//!
//! A build script starts `nir-opt` once for each shader. Relocating a position-independent executable and loading
//! the unwinder's library take longer than optimizing a small shader does.

fn main() {
    println!("cargo::rerun-if-changed=cli/build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,-Bstatic,--whole-archive,-lgcc_eh,--pop-state");
    }
}
