//! The passes and the named pipelines that every [`Registry`](crate::Registry) starts with.

use crate::{NamedPipeline, Pass, attributes};

/// A row reads `Pass::function("unroll", "What it does.", opt::unroll)`, and may go on with `.idempotent()`,
/// `.only_if(has_loops)` and `.with_options(const { &[PassOption::number("max", 32, "What it bounds.")] })`.
pub(crate) const PASSES: &[Pass] =
    &[attributes::PROPAGATE_ATTRIBUTES, attributes::INFER_EFFECTS, attributes::FOLD_WORK_GROUP_SIZE];

pub(crate) const PIPELINES: &[NamedPipeline] = &[
    NamedPipeline::new("O", "Optimizes for speed; what `-O` runs.", ""),
    NamedPipeline::new("Os", "Optimizes for size; what `-Os` runs.", ""),
    NamedPipeline::new("prepare", "Brings a module into the form that the SPIR-V writer takes.", ""),
];
