//! What `--stats`, `--time-passes` and a batch's summary print.

use std::cmp::Reverse;
use std::time::Duration;

use nir_passes::listeners::PassStatistics;
use serde_json::{Value, json};

use super::args::{Args, Style};
use super::job::Done;

/// The tables that the command line asks for. JSON has the times too, and stands alone.
pub(super) fn statistics(args: &Args, done: &Done) -> String {
    if args.stats == Some(Style::Json) {
        return format!("{:#}\n", statistics_json(done));
    }
    let counts = args.stats.map(|_| counts(done));
    counts.into_iter().chain(args.time_passes.then(|| times(done))).collect::<Vec<_>>().join("\n")
}

fn counts(done: &Done) -> String {
    let passes = done.statistics.passes();
    let width = passes.iter().map(|row| row.pass.len()).max().unwrap_or(0).max("pass".len());
    let mut text =
        format!("{:width$} {:>7} {:>7} {:>7} {:>12}\n", "pass", "runs", "changed", "skipped", "instructions");
    for PassStatistics { pass, runs, changes, skips, instructions, .. } in passes {
        text += &format!("{pass:width$} {runs:7} {changes:7} {skips:7} {instructions:+12}\n");
    }
    let (before, after, rounds) = (done.before.instructions, done.after.instructions, done.statistics.rounds());
    text + &format!("instructions: {before} -> {after}; rounds: {rounds}\n")
}

fn times(done: &Done) -> String {
    let mut rows: Vec<(&str, Duration)> = done.statistics.passes().iter().map(|row| (row.pass, row.time)).collect();
    rows.sort_by_key(|&(_, time)| Reverse(time));
    let total = done.reading + done.optimizing + done.writing;
    rows.extend([("(read and validate)", done.reading), ("(optimize)", done.optimizing)]);
    rows.extend([("(prepare and write)", done.writing), ("(total)", total)]);
    let line = |(name, time): (&str, Duration)| {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        format!("{:10.3} ms {share:5.1}%  {name}\n", 1e3 * time.as_secs_f64())
    };
    rows.into_iter().map(line).collect()
}

fn statistics_json(done: &Done) -> Value {
    let pass = |row: &PassStatistics| {
        json!({
            "name": row.pass, "runs": row.runs, "changed": row.changes, "skipped": row.skips,
            "instructions": row.instructions, "seconds": row.time.as_secs_f64(),
        })
    };
    json!({
        "passes": done.statistics.passes().iter().map(pass).collect::<Value>(),
        "rounds": done.statistics.rounds(),
        "instructions": { "before": done.before.instructions, "after": done.after.instructions },
        "seconds": {
            "read": done.reading.as_secs_f64(),
            "optimize": done.optimizing.as_secs_f64(),
            "write": done.writing.as_secs_f64(),
        },
    })
}

pub(super) fn summary(style: Style, written: usize, failed: &[String], Done { before, after, .. }: &Done) -> String {
    match style {
        Style::Text => format!(
            "files: {written} written, {} failed; instructions: {} -> {}; bytes: {} -> {}\n",
            failed.len(),
            before.instructions,
            after.instructions,
            before.bytes,
            after.bytes
        ),
        Style::Json => {
            let summary = json!({
                "files": written + failed.len(), "written": written, "failed": failed,
                "instructions": { "before": before.instructions, "after": after.instructions },
                "bytes": { "before": before.bytes, "after": after.bytes },
            });
            format!("{summary:#}\n")
        }
    }
}
