//! The events of a run, on which every debugging aid is built.

use std::fmt;

use nir::{FuncId, Module};

use crate::{Outcome, PassError};

/// What a pass or a round works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit<'a> {
    /// One function.
    Function(FuncId),
    /// One strongly connected component of the call graph.
    Scc(&'a [FuncId]),
    /// The whole module.
    Module,
}

impl Unit<'_> {
    /// Its functions that are still in the module.
    pub fn functions(&self, module: &Module) -> impl Iterator<Item = FuncId> {
        let (listed, all) = match self {
            Self::Function(function) => (std::slice::from_ref(function), None),
            Self::Scc(members) => (*members, None),
            Self::Module => (&[][..], Some(module.functions().map(|(function, _)| function))),
        };
        listed.iter().copied().filter(|&function| module.function(function).is_some()).chain(all.into_iter().flatten())
    }

    /// Its name in a message: `@main`, `@even and 1 more` or `the module`.
    pub fn describe(&self, module: &Module) -> String {
        let name = |function| match module.function(function).and_then(|function| function.name) {
            Some(name) => format!("@{}", module[name].escape_debug()),
            None => "an unnamed function".to_owned(),
        };
        match *self {
            Self::Function(function) | Self::Scc(&[function]) => name(function),
            Self::Scc(&[first, ref others @ ..]) => format!("{} and {} more", name(first), others.len()),
            Self::Scc(_) | Self::Module => "the module".to_owned(),
        }
    }
}

/// One pass at work on one unit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassRun<'a> {
    /// The name of the pass.
    pub pass: &'static str,
    /// What it works on.
    pub unit: Unit<'a>,
    /// The module, with every body in its place.
    pub module: &'a Module,
    /// Afterwards, the functions that it changed, if it listed them.
    pub changed: Option<&'a [FuncId]>,
}

/// One round of a `fixpoint` or `repeat` group.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Round<'a> {
    /// Which round it is, from 1.
    pub number: u32,
    /// What it works on.
    pub unit: Unit<'a>,
    /// The module.
    pub module: &'a Module,
}

/// Why a pass did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
    /// Nothing has changed since it last ran.
    UpToDate,
    /// Its [`only_if`](crate::Pass::only_if) test failed.
    NoWork,
    /// A listener forbade it.
    Refused,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UpToDate => "nothing has changed since it last ran",
            Self::NoWork => "it has no work there",
            Self::Refused => "it is switched off",
        })
    }
}

/// Watches a run. Listeners hear of a start in the order given, and of an end in the reverse order.
///
/// The handles of a body's instructions, blocks and constructs hold from the start of one pass to its end.
#[expect(unused_variables, reason = "the names document the defaults")]
pub trait Listener {
    /// The pipeline is about to start.
    fn pipeline_start(&mut self, module: &Module) {}

    /// The pipeline has ended, well or not.
    fn pipeline_end(&mut self, module: &Module) {}

    /// A round is about to start.
    fn round_start(&mut self, round: &Round) {}

    /// A round has ended.
    fn round_end(&mut self, round: &Round, changed: bool) {}

    /// Whether a pass that is due may run. After one refusal the other listeners are not asked.
    fn should_run(&mut self, run: &PassRun) -> bool {
        true
    }

    /// A pass does not run.
    fn pass_skipped(&mut self, run: &PassRun, why: Skip) {}

    /// A pass is about to run.
    fn before_pass(&mut self, run: &PassRun) {}

    /// A pass has run without failing. An error ends the run, and is blamed on the pass.
    fn after_pass(&mut self, run: &PassRun, outcome: Outcome) -> Result<(), PassError> {
        Ok(())
    }
}
