//! The pass manager.

mod context;
mod listener;
pub mod listeners;
mod options;
mod outcome;
mod parse;
mod pass;
mod pipeline;
mod registry;
mod run;

pub(crate) use context::Assumptions;
pub use context::{Context, ModuleContext, Settings};
pub use listener::{Listener, PassRun, Round, Skip, Unit};
pub use options::{OptionValue, PassOption};
pub use outcome::{Outcome, PassError, PassResult, Preserved};
pub use parse::{PipelineError, PipelineErrorKind};
pub use pass::{FunctionPass, ModulePass, Pass, SccPass};
pub use pipeline::Pipeline;
pub use registry::{NamedPipeline, Registry};
pub use run::{Report, RunError, Unsettled};
