//! Why a shader has no machine code.

use crate::File;

/// Why a shader has no machine code.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the module has no entry point")]
    NoEntry,
    #[error("the module has no entry point named `{0}`")]
    UnknownEntry(String),
    #[error("{target} lacks {what}{}", line.as_ref().map_or(String::new(), |line| format!(" (at {line})")))]
    Lacks { target: &'static str, what: String, line: Option<String> },
    #[error(
        "the shader does not fit: {target} has {limit} {file} registers and it needs {needed}, \
         with {pressure} words live at once; nothing is spilled"
    )]
    DoesNotFit { target: &'static str, file: File, needed: u32, pressure: u32, limit: u32 },
    #[error("the shader has more than the limit of {0} machine instructions")]
    TooLong(usize),
    #[error(transparent)]
    Specialize(#[from] nir_passes::SpecializeError),
    #[error(transparent)]
    Pass(#[from] nir_passes::RunError),
}
