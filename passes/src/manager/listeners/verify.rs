//! Checks the IR after each pass, and checks what the pass said that it did.

use nir::{FuncId, Module, ValidateError};
use rustc_hash::FxHashMap;

use super::fingerprint::{Fingerprint, hash_globals};
use crate::{Listener, Outcome, PassError, PassRun, Preserved, Unit};

/// What [`VerifyEach`] found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum VerifyError {
    #[error("it left invalid IR: {0}")]
    Invalid(#[from] ValidateError),
    #[error("it changed {0} and did not report that")]
    UnreportedChange(String),
    #[error("it reported a change and made none")]
    NoChange,
    #[error("it claimed to preserve {analysis}, and changed that of {unit}")]
    NotPreserved { analysis: &'static str, unit: String },
}

/// Ends the run at the first pass that breaks the IR, or misreports what it changed or preserved.
#[derive(Debug, Default)]
pub struct VerifyEach {
    functions: FxHashMap<FuncId, Fingerprint>,
    globals: u64,
}

impl VerifyEach {
    /// A listener for one run at a time.
    pub fn new() -> Self {
        Self::default()
    }

    fn verify(&mut self, run: &PassRun, outcome: Outcome) -> Result<(), VerifyError> {
        let mut functions: Vec<FuncId> = run.unit.functions(run.module).collect();
        let mut changed = false;
        if run.unit == Unit::Module {
            nir::validate(run.module)?;
            changed = self.verify_globals(run.module, outcome)?;
        } else {
            functions.extend(Unit::Scc(run.changed.unwrap_or_default()).functions(run.module));
            for &function in &functions {
                if let Some(body) = &run.module[function].body {
                    nir::validate_function(run.module, function, body)?;
                }
            }
        }

        let mut listed = run.changed.map(<[FuncId]>::to_vec);
        listed.iter_mut().for_each(|listed| listed.sort_unstable());
        for function in functions {
            let is_listed = listed.as_ref().is_none_or(|listed| listed.binary_search(&function).is_ok());
            changed |=
                self.verify_function(run.module, function, if is_listed { outcome } else { Outcome::Unchanged })?;
        }
        if outcome.is_changed() && !changed { Err(VerifyError::NoChange) } else { Ok(()) }
    }

    /// Gives whether anything but the remaining functions has changed.
    fn verify_globals(&mut self, module: &Module, claim: Outcome) -> Result<bool, VerifyError> {
        let before = (self.globals, self.functions.len());
        self.functions.retain(|&function, _| module.function(function).is_some());
        self.globals = hash_globals(module);
        let same_functions = before.1 == self.functions.len() && before.1 == module.functions().count();
        let changed = !same_functions || before.0 != self.globals;
        if changed && !claim.is_changed() {
            return Err(VerifyError::UnreportedChange(Unit::Module.describe(module)));
        }
        if !same_functions && claim.preserved().contains(Preserved::CALL_GRAPH) {
            return Err(VerifyError::NotPreserved { analysis: "the call graph", unit: Unit::Module.describe(module) });
        }
        Ok(changed)
    }

    /// Gives whether the function has changed.
    fn verify_function(&mut self, module: &Module, function: FuncId, claim: Outcome) -> Result<bool, VerifyError> {
        let after = Fingerprint::of(module, function);
        let Some(before) = self.functions.insert(function, after) else { return Ok(true) };
        let unit = || Unit::Function(function).describe(module);
        if before != after && !claim.is_changed() {
            return Err(VerifyError::UnreportedChange(unit()));
        }
        for (part, analysis, is_kept) in [
            (Preserved::CONTROL_FLOW, "control flow", before.control_flow == after.control_flow),
            (Preserved::LIVENESS, "liveness", before.liveness == after.liveness),
            (Preserved::CALL_GRAPH, "the call graph", before.calls == after.calls),
        ] {
            if claim.preserved().contains(part) && !is_kept {
                return Err(VerifyError::NotPreserved { analysis, unit: unit() });
            }
        }
        Ok(before != after)
    }
}

impl Listener for VerifyEach {
    fn before_pass(&mut self, run: &PassRun) {
        if run.unit == Unit::Module {
            self.functions.clear();
            self.globals = hash_globals(run.module);
        }
        let functions = run.unit.functions(run.module);
        self.functions.extend(functions.map(|function| (function, Fingerprint::of(run.module, function))));
    }

    fn after_pass(&mut self, run: &PassRun, outcome: Outcome) -> Result<(), PassError> {
        self.verify(run, outcome).map_err(PassError::new)
    }
}
