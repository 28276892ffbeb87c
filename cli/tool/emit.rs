//! The kinds of output.

use std::path::Path;

use clap::ValueEnum;

use crate::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Emit {
    /// Binary SPIR-V
    #[value(alias = "spv")]
    Spirv,
    /// Textual IR
    #[value(alias = "nir")]
    Text,
    /// Entry points, bindings and the rest of the interface, as JSON
    Reflect,
    /// The control-flow and call graphs, for Graphviz
    Dot,
    /// A page that steps through the passes
    Html,
}

impl Emit {
    /// The kind of shader that a file's name asks for.
    pub fn named(path: &Path) -> Option<Self> {
        [Self::Spirv, Self::Text].into_iter().find(|kind| has_extension(path, kind.extension()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => "spv",
            Self::Text => "nir",
            Self::Reflect => "json",
            Self::Dot => "dot",
            Self::Html => "html",
        }
    }
}

impl From<Format> for Emit {
    fn from(format: Format) -> Self {
        match format {
            Format::Spirv => Self::Spirv,
            Format::Text => Self::Text,
        }
    }
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(super) fn is_wgsl(path: &Path) -> bool {
    cfg!(feature = "wgsl") && has_extension(path, "wgsl")
}
