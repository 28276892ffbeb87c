//! What a `build.rs` does: optimizes each `*.spv` of a folder into `OUT_DIR`, for `include_bytes!`.
//!
//! It needs only `nir-opt = { default-features = false, .. }` under `[build-dependencies]`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use nir_opt::{Optimizer, Options};

fn optimize_folder(shaders: &Path, out_dir: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", shaders.display());
    let optimizer = Optimizer::new(&Options::default())?;
    for entry in fs::read_dir(shaders)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if path.extension().is_some_and(|extension| extension == "spv") {
            let optimized = optimizer.optimize_bytes(&fs::read(&path)?);
            fs::write(out_dir.join(name), optimized.map_err(|error| format!("{}: {error}", path.display()))?)?;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    optimize_folder(
        Path::new("shaders"),
        env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR for a build script")?.as_ref(),
    )
}

#[test]
fn shaders_get_smaller() -> Result<(), Box<dyn Error>> {
    let mut module = nir::text::parse(include_str!("../../fixtures/examples/tint.nir"), "tint.nir")?;
    let words = Optimizer::new(&Options::default())?.write(&mut module)?;
    let (shaders, out_dir) = (tempfile::tempdir()?, tempfile::tempdir()?);
    fs::write(shaders.path().join("tint.spv"), nir_spirv::to_bytes(&words))?;
    optimize_folder(shaders.path(), out_dir.path())?;
    let optimized = fs::read(out_dir.path().join("tint.spv"))?;
    assert!(optimized.len() < 4 * words.len());
    assert_eq!(nir_spirv::read_bytes(&optimized)?.functions().count(), 1);
    Ok(())
}
