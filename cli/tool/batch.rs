//! Many files in one run.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::{fs, thread};

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::args::Style;
use super::failure::Failure;
use super::inputs::{self, Task};
use super::job::{Done, Job};
use super::{files, tables};

/// As much as a main thread has, so that a file does not fail only in a batch.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn run(job: &Job, out_dir: &Path) -> Result<(), Failure> {
    let tasks = inputs::plan(job.args, out_dir)?;
    for folder in tasks.iter().filter_map(|task| task.output.parent()).collect::<BTreeSet<_>>() {
        fs::create_dir_all(folder).map_err(|error| Failure::io("create", folder, error))?;
    }

    // The logs wait until the end, so that they read the same on any number of threads.
    let (mut total, mut failed) = (Done::default(), Vec::new());
    for (task, (log, done)) in tasks.iter().zip(run_all(job, &tasks)?) {
        io::stderr().write_all(&log).ok();
        match done {
            Some(done) => total.merge(&done),
            None => failed.push(task.input.display().to_string()),
        }
    }

    io::stderr().write_all(tables::statistics(job.args, &total).as_bytes()).ok();
    let style = job.args.summary.unwrap_or(Style::Text);
    let summary = tables::summary(style, tasks.len() - failed.len(), &failed, &total);
    match style {
        Style::Text => drop(io::stderr().write_all(summary.as_bytes())),
        Style::Json => files::print(summary)?,
    }
    match failed.len() {
        0 => Ok(()),
        count => Err(Failure::Refused(format!("{count} of {} files failed", tasks.len()))),
    }
}

/// What a task logged, and its measures unless it failed.
type Ending = (Vec<u8>, Option<Done>);

fn run_all(job: &Job, tasks: &[Task]) -> Result<Vec<Ending>, Failure> {
    let progress = ProgressBar::new(tasks.len() as u64);
    let run = |task: &Task| {
        let mut log = Vec::new();
        let done = job.run(&task.input, Some(&task.output), &mut log);
        let done = done.inspect_err(|failure| drop(writeln!(log, "{failure}"))).ok();
        progress.inc(1);
        (log, done)
    };
    let wanted = job.args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let endings = match wanted.min(tasks.len()) {
        1 => tasks.iter().map(run).collect(),
        threads => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
            let pool = pool.map_err(|error| Failure::Refused(format!("cannot start {threads} threads: {error}")))?;
            pool.install(|| tasks.par_iter().with_max_len(1).map(run).collect())
        }
    };
    progress.finish_and_clear();
    Ok(endings)
}
