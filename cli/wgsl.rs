//! WGSL, compiled to SPIR-V by naga.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::Error;

/// Compiles WGSL to unoptimized SPIR-V. Errors are naga's own, with `name` as their file.
///
/// Indices are clamped, as WGSL requires. Coordinates are left as the shader writes them, and `override`
/// constants take their defaults.
pub fn compile_wgsl(source: &str, name: &str) -> Result<Vec<u32>, Error> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let placed = |error: &dyn std::fmt::Display| Error::Wgsl(format!("{name}: {error}"));
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| Error::Wgsl(error.emit_to_string_with_path(source, name)))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| Error::Wgsl(error.emit_to_string_with_path(source, name)))?;
    let resolved = naga::back::pipeline_constants::process_overrides(&module, &info, None, &Default::default());
    let (module, info) = resolved.map_err(|error| placed(&error))?;

    let clamp = BoundsCheckPolicy::Restrict;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS | spv::WriterFlags::CLAMP_FRAG_DEPTH,
        bounds_check_policies: BoundsCheckPolicies {
            index: clamp,
            buffer: clamp,
            image_load: clamp,
            ..Default::default()
        },
        ..Default::default()
    };
    spv::write_vec(&module, &info, &options, None).map_err(|error| placed(&error))
}
