//! Whether optimizing kept a module's meaning, and if not, which pass lost it.

use std::fmt;

use nir::Module;
use nir::interpret::{CompareOptions, Difference, Verdict, compare};
use nir_passes::{Listener, Outcome, PassError, PassRun};

use crate::{Error, Optimizer};

/// The answer of [`Optimizer::check`]. It prints as one line that starts `same`, `different` or `not judged`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// How the two modules compare; with a culprit, right after that pass.
    pub verdict: Verdict,
    /// The first pass that changed a result. `None` if no pass did, though
    /// the results may still differ through the writer.
    pub culprit: Option<Culprit>,
}

/// The run of a pass that changed a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Culprit {
    /// The name of the pass.
    pub pass: &'static str,
    /// What it worked on.
    pub unit: String,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.verdict, &self.culprit) {
            (Verdict::Different(difference), Some(Culprit { pass, unit })) => {
                write!(f, "different: after pass `{pass}` on {unit}, {difference}")
            }
            (Verdict::Different(difference), None) => write!(f, "different: after writing the output, {difference}"),
            (verdict, _) => verdict.fmt(f),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Changed(Difference);

/// Ends a run at the first pass after which a result differs from the original's.
struct CompareEach<'a> {
    original: &'a Module,
    options: CompareOptions,
}

impl Listener for CompareEach<'_> {
    fn after_pass(&mut self, run: &PassRun, outcome: Outcome) -> Result<(), PassError> {
        if !outcome.is_changed() {
            return Ok(());
        }
        nir::validate(run.module).map_err(PassError::new)?;
        match compare(self.original, run.module, &self.options) {
            Verdict::Different(difference) => Err(PassError::new(Changed(difference))),
            _ => Ok(()),
        }
    }
}

impl Optimizer {
    /// Runs a valid module, and what this optimizer made of it, on the same inputs.
    ///
    /// If they differ, the passes run again one by one to find the first that changes a result.
    /// `filters` are new copies of any listeners that kept passes from running the first time.
    pub fn check(
        &self,
        original: &Module,
        optimized: &Module,
        filters: &mut [&mut dyn Listener],
    ) -> Result<Check, Error> {
        nir::validate(optimized)?;
        let original = &mut original.clone();
        self.edits.apply(original)?;
        let mut options = CompareOptions::default();
        options.strict_float = self.settings.strict_float;
        let verdict = compare(original, optimized, &options);
        let Verdict::Different(Difference { seed, .. }) = verdict else { return Ok(Check { verdict, culprit: None }) };

        options.seeds = seed..seed + 1;
        let (mut module, mut each) = (original.clone(), CompareEach { original, options });
        let mut listeners: Vec<&mut dyn Listener> = filters.iter_mut().map(|filter| &mut **filter as _).collect();
        listeners.push(&mut each);
        let replay = self.pipeline().run_with(&mut module, self.settings, &mut listeners);
        let replay = replay.and_then(|_| self.prepare.run_with(&mut module, self.settings, &mut [&mut each]));
        let Err(error) = replay else { return Ok(Check { verdict, culprit: None }) };
        match error.cause.downcast_ref() {
            Some(Changed(difference)) => Ok(Check {
                verdict: Verdict::Different(difference.clone()),
                culprit: Some(Culprit { pass: error.pass, unit: error.unit }),
            }),
            None => Err(error.into()),
        }
    }
}
