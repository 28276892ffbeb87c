//! Links the tools at a fixed address on Linux.
//!
//! A build script starts `nir-opt` once for each shader, and relocating the tables of a
//! position-independent executable takes about as long as optimizing a small one.

fn main() {
    println!("cargo::rerun-if-changed=cli/build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
