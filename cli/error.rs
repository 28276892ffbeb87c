//! What can go wrong between an input and an output.

use nir::ValidateError;
use nir::text::ParseError;
use nir_passes::{PipelineError, RunError, SpecializeError};
use nir_spirv::{ReadError, WriteError};

/// Why a module was not optimized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text of the pipeline is wrong.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// The input is in no known format.
    #[error("the input is neither SPIR-V nor UTF-8 text (at byte {offset})")]
    UnknownFormat {
        /// The first byte that is not UTF-8.
        offset: usize,
    },
    /// The input is SPIR-V that cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The input is text that cannot be read.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The input is WGSL that cannot be compiled; this is naga's report.
    #[error("{}", .0.trim_end())]
    Wgsl(String),
    /// The input breaks a rule of the IR.
    #[error("invalid module: {0}")]
    Invalid(#[from] ValidateError),
    /// The specialization constants do not suit the module.
    #[error(transparent)]
    Specialize(#[from] SpecializeError),
    /// A pass failed.
    #[error(transparent)]
    Pass(#[from] RunError),
    /// SPIR-V cannot say what the module does.
    #[error(transparent)]
    Write(#[from] WriteError),
}
