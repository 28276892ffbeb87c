//! How the command fails.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::Error;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// Also `--help` and `--version`, which succeed.
    #[error(transparent)]
    Clap(#[from] clap::Error),
    #[error("error: {0}")]
    Usage(String),
    #[error("error: {0}")]
    Refused(String),
    /// The verdict of a comparison.
    #[error("check: {0}")]
    Different(String),
    /// It shows its own file and line.
    #[error("{0}")]
    Parse(nir::text::ParseError),
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn io(verb: &str, path: &Path, error: impl Display) -> Self {
        Self::Refused(format!("cannot {verb} {}: {error}", path.display()))
    }

    pub fn of_input(name: &str, error: Error) -> Self {
        match error {
            Error::Parse(error) => Self::Parse(error),
            Error::Wgsl(report) => Self::Refused(report.trim_start_matches("error: ").trim_end().to_owned()),
            error => Self::Refused(format!("{name}: {error}")),
        }
    }

    pub fn report(self) -> ExitCode {
        match &self {
            Self::Clap(error) => error.print().ok(),
            _ => writeln!(io::stderr(), "{self}").ok(),
        };
        match self {
            Self::Clap(error) if !error.use_stderr() => ExitCode::SUCCESS,
            Self::Clap(_) | Self::Usage(_) => ExitCode::from(2),
            Self::Refused(_) | Self::Different(_) | Self::Parse(_) => ExitCode::from(1),
        }
    }
}
