//! How freely float arithmetic may be rewritten.

use nir::{Key, Known, Lanes, Module};

use crate::Settings;

/// From the most to the least restricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Floats {
    /// The target rounds or flushes otherwise than evaluation does, so even `x * 1.0` stays.
    Untouched,
    /// Every bit of every result stays.
    Exact,
    /// Whatever Vulkan allows by default.
    Fast,
}

impl Floats {
    /// One rule holds for a whole module: any function may feed an invariant output, or be called from an
    /// entry point that has float controls.
    pub fn of(module: &Module, settings: Settings) -> Self {
        let demanded = |key| match key {
            Key::Known(Known::FlushDenormals | Known::RoundToZero) => Self::Untouched,
            Key::Known(
                Known::Invariant
                | Known::PreserveSpecials
                | Known::PreserveDenormals
                | Known::RoundToEven
                | Known::FastMathDefault,
            ) => Self::Exact,
            _ => Self::Fast,
        };
        let wanted = if settings.strict_float { Self::Exact } else { Self::Fast };
        module.attr_lists().flat_map(|attrs| attrs.iter()).map(|attr| demanded(attr.key)).fold(wanted, Self::min)
    }
}

/// Targets differ on NaNs, infinities and denormals, so those are left to the target.
pub fn is_ordinary(lanes: &Lanes) -> bool {
    let is_ordinary = |value: f64| value.is_finite() && !lanes.shape().scalar().is_denormal(value);
    (0..lanes.shape().lanes()).all(|at| lanes.float(at).is_some_and(is_ordinary))
}
