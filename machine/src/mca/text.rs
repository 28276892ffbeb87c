//! Reports as text.

use std::fmt::{self, Formatter};

use super::{Report, Share, TimelineRow};

const MAX_LINES: usize = 20;
/// The columns of a timeline. A block that takes more cycles is drawn to scale.
const COLUMNS: u64 = 64;

impl Report {
    /// Displays this report as A and `other` as B, side by side. A row that `other` does not have is left out.
    pub fn beside<'a>(&'a self, other: &'a Self) -> impl fmt::Display + 'a {
        let rows = |report: &Self| {
            let units = report.units.iter().map(|unit| (format!("cycles of {}", unit.name), unit.cycles, 0));
            report.summary().into_iter().chain(units).collect::<Vec<_>>()
        };
        fmt::from_fn(move |f| {
            self.heading(f)?;
            writeln!(f, "  {:<30} {:>10} {:>10} {:>8}", "", "A", "B", "change")?;
            let theirs = rows(other);
            for (name, a, decimals) in rows(self) {
                let Some(&(_, b, _)) = theirs.iter().find(|row| row.0 == name) else { continue };
                let change =
                    if a == b || a == 0.0 { String::new() } else { format!(" {:>+7.1}%", 100.0 * (b - a) / a) };
                writeln!(f, "  {name:<30} {a:>10.decimals$} {b:>10.decimals$}{change}")?;
            }
            writeln!(f, "\nA: {}\nB: {}", self.bottleneck(), other.bottleneck())
        })
    }

    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let target = self.target;
        writeln!(
            f,
            "Estimate for {} ({}): one wave of {} lanes, not a measurement\n",
            target.name, target.doc, target.lanes
        )
    }

    /// The figures that sum a shader up, and how many decimals each has.
    fn summary(&self) -> Vec<(String, f64, usize)> {
        let mut rows = vec![
            ("cycles".into(), self.cycles, 0),
            ("stalled cycles".into(), self.stalled(), 0),
            ("instructions".into(), self.timeline.len() as f64, 0),
            ("instructions run".into(), self.instructions_run, 0),
            ("instructions per cycle".into(), self.instructions_per_cycle(), 2),
        ];
        for usage in &self.registers {
            rows.push((format!("{} registers, of {}", usage.file, usage.limit), usage.used.into(), 0));
            rows.push((format!("{} words live at most", usage.file), usage.pressure.into(), 0));
        }
        rows.push((format!("occupancy, of {} waves", self.occupancy.limit), self.occupancy.waves.into(), 0));
        rows
    }

    fn shares(&self, f: &mut Formatter<'_>, title: &str, shares: &[Share]) -> fmt::Result {
        if !shares.is_empty() {
            writeln!(f, "\n{title:<54} {:>10} {:>6}", "cycles", "share")?;
        }
        shares.iter().try_for_each(|Share { name, cycles }| {
            writeln!(f, "  {name:<52} {cycles:>10.0} {:>5.0}%", 100.0 * cycles / self.cycles.max(1.0))
        })
    }

    fn control_flow(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n{:<26} {:>12} {:>10} {:>10} {:>10}", "Blocks", "instructions", "cycles", "runs", "total")?;
        for block in &self.blocks {
            let (name, total) = (format!("block{}", block.number), block.cycles as f64 * block.runs);
            writeln!(
                f,
                "  {name:<24} {:>12} {:>10} {:>10.2} {total:>10.0}",
                block.instructions, block.cycles, block.runs
            )?;
        }
        if !self.loops.is_empty() {
            writeln!(f, "\n{:<26} {:>12} {:>10} {:>21}", "Loops", "trips", "each", "total")?;
        }
        for it in &self.loops {
            let name = format!("block{} to block{}", it.blocks.start, it.blocks.end - 1);
            let trips = format!("{} {}", it.trips, if it.is_counted { "counted" } else { "assumed" });
            writeln!(f, "  {name:<24} {trips:>12} {:>10.0} {:>21.0}", it.cycles_per_trip, it.cycles)?;
        }
        if self.loops.iter().any(|it| !it.is_counted) {
            writeln!(f, "Where constants do not settle a loop's trips, they are assumed.")?;
        }
        if self.blocks.len() > 1 {
            writeln!(f, "A divergent branch runs every arm; a uniform one runs each equally often.")?;
        }
        Ok(())
    }
}

fn timeline(f: &mut Formatter<'_>, block: &[TimelineRow]) -> fmt::Result {
    let cycles = block.iter().map(|row| row.retired + 1).max().unwrap_or(1);
    let scale = cycles.div_ceil(COLUMNS);
    writeln!(f, "block{}, {scale} cycle(s) to a column", block[0].block)?;
    for row in block {
        let [fetched, dispatched, executed, retired] =
            [row.fetched, row.dispatched, row.executed, row.retired].map(|cycle| cycle / scale);
        let mark = |column| match column {
            _ if column < fetched || column > retired => '.',
            _ if column < dispatched => '=',
            _ if column == dispatched => 'D',
            _ if column < executed => 'e',
            _ if column == executed => 'E',
            _ if column < retired => '-',
            _ => 'R',
        };
        writeln!(f, "  {} {}", (0..cycles.div_ceil(scale)).map(mark).collect::<String>(), row.text)?;
    }
    Ok(())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        self.summary()
            .iter()
            .try_for_each(|(name, value, decimals)| writeln!(f, "  {name:<30} {value:>10.decimals$}"))?;
        writeln!(f, "\n{}", self.bottleneck())?;
        self.control_flow(f)?;
        self.shares(f, "Pressure on units", &self.units)?;
        self.shares(f, "Stalls", &self.stalls)?;
        self.shares(f, "Dearest source lines", &self.lines[..self.lines.len().min(MAX_LINES)])?;
        if f.alternate() {
            writeln!(f, "\nTimeline: = waits, D dispatched, e executing, E executed, - waits to retire, R retired")?;
            self.timeline.chunk_by(|a, b| a.block == b.block).try_for_each(|block| timeline(f, block))?;
        }
        Ok(())
    }
}
