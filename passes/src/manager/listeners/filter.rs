//! Keeps passes from running, to find the one that is at fault.

use std::io::Write;

use crate::{Listener, PassRun};

/// Refuses every run of the passes that have these names.
#[derive(Clone, Debug)]
pub struct SkipPasses(Vec<String>);

impl SkipPasses {
    /// Refuses these.
    pub fn new(names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self(names.into_iter().map(Into::into).collect())
    }
}

impl Listener for SkipPasses {
    fn should_run(&mut self, run: &PassRun) -> bool {
        !self.0.iter().any(|name| name == run.pass)
    }
}

/// Numbers each run of a pass from 1, logs it, and refuses those past a limit.
#[derive(Debug)]
pub struct Bisect<W> {
    limit: u64,
    count: u64,
    log: W,
}

impl<W: Write> Bisect<W> {
    /// Allows `limit` runs. A failure to write the log is ignored.
    pub fn new(limit: u64, log: W) -> Self {
        Self { limit, count: 0, log }
    }
}

impl<W: Write> Listener for Bisect<W> {
    fn should_run(&mut self, run: &PassRun) -> bool {
        self.count += 1;
        let allowed = self.count <= self.limit;
        let verdict = if allowed { "running" } else { "not running" };
        let line = format!("bisect: {verdict} ({}) {} on {}\n", self.count, run.pass, run.unit.describe(run.module));
        self.log.write_all(line.as_bytes()).ok();
        allowed
    }
}
