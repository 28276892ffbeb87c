//! A fast optimizer for SPIR-V and textual shader IR.
//!
//! One call takes SPIR-V words to optimized words:
//!
//! ```no_run
//! # fn main() -> Result<(), nir_opt::Error> {
//! # let words: Vec<u32> = Vec::new();
//! let optimized = nir_opt::optimize(&words, &nir_opt::Options::default())?;
//! # Ok(())
//! # }
//! ```
//!
//! An [`Optimizer`] serves many modules on many threads, and offers each stage by itself.
//! Without the default feature `tools`, this crate has no command-line dependency.

mod check;
mod error;
mod optimizer;
mod reduce;
#[cfg(feature = "tools")]
pub mod tool;
#[cfg(feature = "wgsl")]
mod wgsl;

pub use check::Check;
pub use error::Error;
pub use optimizer::{Format, Optimizer, Options, optimize};
pub use reduce::reduce;
#[cfg(feature = "wgsl")]
pub use wgsl::compile_wgsl;
pub use {nir, nir_passes as passes, nir_spirv as spirv};

/// The manual's code is compiled and run with the doc tests.
#[cfg(all(doctest, feature = "tools"))]
#[doc = include_str!("../docs/writing-a-pass.md")]
#[doc = include_str!("../docs/call-graph.md")]
#[doc = include_str!("../docs/rules.md")]
#[doc = include_str!("../docs/specialization.md")]
#[cfg_attr(feature = "wgsl", doc = include_str!("../docs/embedding.md"))]
struct Manual;
