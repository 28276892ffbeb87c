//! The `nir-mca` command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};
use nir_machine::mca::{Report, Share};
use nir_machine::{Program, Target};
use nir_passes::Registry;
use serde_json::{Value, json};

use super::failure::Failure;
use super::files::{self, read_module};
use crate::{Optimizer, Options};

const EXAMPLES: &str = "\
Examples:
  nir-mca shader.spv --target gfx10 -O           estimate what it costs
  nir-mca shader.spv --target r600 --emit=asm    show its machine code
  nir-mca --compare old.spv new.spv --target gen set two shaders side by side

Exit status: 0 on success, 1 for a refused input or one that the target cannot run, 2 for a wrong command line.";

/// Estimates what a shader costs on a GPU, cycle by cycle.
#[derive(Debug, Parser)]
#[command(name = "nir-mca", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Args {
    /// SPIR-V or text; `-` is standard input
    #[arg(required_unless_present = "compare")]
    shader: Option<PathBuf>,
    /// The GPU
    #[arg(long, default_value = "gfx10", value_parser = target_names())]
    target: String,
    /// Optimize the shader first
    #[arg(short = 'O')]
    optimize: bool,
    /// The entry point [default: the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How often a loop is taken to run if constants do not settle that
    #[arg(long, value_name = "N", default_value_t = nir_machine::Options::default().assumed_trips)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    trips: u32,
    /// What to print
    #[arg(long, value_name = "KIND", default_value = "report", conflicts_with_all = ["compare", "json", "timeline"])]
    emit: Emit,
    /// Add each instruction's way through the pipeline
    #[arg(long, conflicts_with = "compare")]
    timeline: bool,
    /// Print the report as JSON, timeline included
    #[arg(long)]
    json: bool,
    /// Set two shaders side by side
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set, conflicts_with = "shader")]
    compare: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// The estimate
    Report,
    /// The listing of the machine code
    Asm,
}

fn target_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Target::ALL.iter().map(|target| PossibleValue::new(target.name()).help(target.doc())))
}

/// Does what `nir-mca` does with the process's command line, knowing these intrinsics.
pub fn mca_main(registry: Registry) -> ExitCode {
    let done = Args::try_parse().map_err(Failure::from).and_then(|args| {
        let reader = Optimizer::with_registry(&Options::with_passes(""), registry).map_err(Failure::usage)?;
        let programs = args.shader.iter().chain(&args.compare).map(|path| compile(&args, &reader, path));
        files::print(output(&args, &programs.collect::<Result<Vec<_>, _>>()?))
    });
    done.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn compile(args: &Args, reader: &Optimizer, path: &Path) -> Result<Program, Failure> {
    let target = Target::named(&args.target).ok_or_else(|| Failure::usage("no target has that name"))?;
    let mut options = nir_machine::Options::default();
    (options.entry, options.optimize, options.assumed_trips) = (args.entry.clone(), args.optimize, args.trips);
    let compiled = nir_machine::compile(&read_module(reader, path)?, target, &options);
    compiled.map_err(|error| Failure::Refused(format!("{}: {error}", path.display())))
}

fn output(args: &Args, programs: &[Program]) -> String {
    if args.emit == Emit::Asm {
        return programs[0].to_string();
    }
    let reports: Vec<Report> = programs.iter().map(Report::new).collect();
    match (&reports[..], args.json) {
        ([a, b], true) => format!("{:#}\n", json!({ "a": to_json(a), "b": to_json(b) })),
        ([a, b], false) => {
            format!("A is {}\nB is {}\n{}", args.compare[0].display(), args.compare[1].display(), a.beside(b))
        }
        (_, true) => format!("{:#}\n", to_json(&reports[0])),
        (_, false) if args.timeline => format!("{:#}", reports[0]),
        (_, false) => reports[0].to_string(),
    }
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    items.iter().map(convert).collect()
}

fn to_json(report: &Report) -> Value {
    let share = |share: &Share| json!({ "name": share.name, "cycles": share.cycles });
    json!({
        "target": report.target.name(),
        "is_estimate": true,
        "cycles": report.cycles,
        "instructions": report.timeline.len(),
        "instructions_run": report.instructions_run,
        "instructions_per_cycle": report.instructions_per_cycle(),
        "bottleneck": report.bottleneck(),
        "occupancy": { "waves": report.occupancy.waves, "limit": report.occupancy.limit },
        "registers": list(&report.registers, |it| json!({
            "file": it.file.to_string(), "used": it.used, "pressure": it.pressure, "limit": it.limit,
        })),
        "blocks": list(&report.blocks, |it| json!({
            "block": it.number, "instructions": it.instructions, "cycles": it.cycles, "runs": it.runs,
        })),
        "loops": list(&report.loops, |it| json!({
            "first_block": it.blocks.start, "last_block": it.blocks.end - 1, "trips": it.trips,
            "is_counted": it.is_counted, "cycles_per_trip": it.cycles_per_trip, "cycles": it.cycles,
        })),
        "units": list(&report.units, share),
        "stalls": list(&report.stalls, share),
        "lines": list(&report.lines, share),
        "timeline": list(&report.timeline, |it| json!({
            "block": it.block, "text": it.text, "line": it.line, "fetched": it.fetched, "dispatched": it.dispatched,
            "executed": it.executed, "retired": it.retired,
        })),
    })
}
