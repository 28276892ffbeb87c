//! The tables of each target.

pub mod gfx10;
pub mod intel;
pub mod r600;

use nir::Scalar;

/// A float as it reads, and an integer in decimal if it is small.
fn number(ty: Scalar, bits: u64) -> String {
    match (ty, ty.sign_extend(bits)) {
        (Scalar::F64, _) => format!("{:?}", f64::from_bits(bits)),
        (Scalar::F16 | Scalar::F32, _) if ty.decode_float(bits).is_finite() => {
            format!("{:?}", ty.decode_float(bits) as f32)
        }
        (_, small @ -4096..=4096) => small.to_string(),
        _ => format!("{bits:#x}"),
    }
}
