//! `--check`: runs the shader before and after.

use std::io::{self, Write};

use nir::interpret::Verdict;
use nir_passes::Listener;

use super::failure::Failure;
use super::job::Job;
use crate::Error;

impl Job<'_> {
    /// Judges the very bytes that are about to be written, so that the writer is checked too.
    pub(super) fn check(&self, name: &str, input: &[u8], output: &[u8], log: &mut dyn Write) -> Result<(), Failure> {
        let mut filters = self.filters(io::sink());
        let mut filters: Vec<&mut dyn Listener> = filters.iter_mut().map(|filter| &mut **filter as _).collect();
        let unreadable = |error: Error| Failure::Refused(format!("{name}: the output cannot be read back: {error}"));
        let original = self.optimizer.read(input, name).map_err(|error| Failure::of_input(name, error))?;
        let optimized = self.optimizer.read(output, "the output").map_err(unreadable)?;
        let check = self.optimizer.check(&original, &optimized, &mut filters);
        let check = check.map_err(|error| Failure::of_input(name, error))?;
        let line = if self.args.out_dir.is_some() { format!("{check} [{name}]") } else { check.to_string() };
        if let Verdict::Different(_) = check.verdict {
            return Err(Failure::Different(line));
        }
        writeln!(log, "check: {line}").ok();
        Ok(())
    }
}
