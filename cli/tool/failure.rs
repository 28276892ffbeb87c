//! How the command fails.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ColorChoice;

use crate::Error;

/// Whether what goes to standard error gets colour.
pub(super) fn is_colored(choice: ColorChoice) -> bool {
    let is_declined = || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    match choice {
        ColorChoice::Auto => io::stderr().is_terminal() && !is_declined(),
        choice => choice == ColorChoice::Always,
    }
}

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
        self.report_in(ColorChoice::Auto)
    }

    pub fn report_in(self, color: ColorChoice) -> ExitCode {
        let message = self.to_string();
        match (&self, message.strip_prefix("error:").filter(|_| is_colored(color))) {
            (Self::Clap(error), _) => error.print().ok(),
            (_, Some(rest)) => writeln!(io::stderr(), "\x1b[1;31merror:\x1b[0m{rest}").ok(),
            (_, None) => writeln!(io::stderr(), "{message}").ok(),
        };
        match self {
            Self::Clap(error) if !error.use_stderr() => ExitCode::SUCCESS,
            Self::Clap(_) | Self::Usage(_) => ExitCode::from(2),
            Self::Refused(_) | Self::Different(_) | Self::Parse(_) => ExitCode::from(1),
        }
    }
}
