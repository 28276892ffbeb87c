//! Measures `-O` on a folder of SPIR-V files, beside `spirv-opt` if that is on the `PATH`.
//!
//! `cargo bench --bench shaders -- FOLDER`

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use nir_opt::passes::listeners::Statistics;
use nir_opt::{Optimizer, Options};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each time is the least of this many.
const RUNS: usize = 3;
/// What a tool takes for this is its start-up.
const EMPTY_SHADER: &str = "entry kernel @main() {}";
const START_UP_RUNS: usize = 50;

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let Some(folder) = env::args_os().skip(1).find(|arg| arg != "--bench") else {
        eprintln!("usage: cargo bench --bench shaders -- FOLDER");
        return ExitCode::SUCCESS;
    };
    measure(Path::new(&folder)).inspect_err(|error| eprintln!("error: {error}")).map_or(1, |()| 0).into()
}

fn measure(folder: &Path) -> Result<()> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        paths.extend(Some(entry?.into_path()).filter(|path| path.extension() == Some(OsStr::new("spv"))));
    }
    if paths.is_empty() {
        return Err(format!("{} holds no *.spv file", folder.display()).into());
    }
    let optimizer = Optimizer::new(&Options::for_speed())?;
    let runs = (0..RUNS).map(|_| Stages::measure(&optimizer, &paths)).collect::<Result<Vec<_>>>()?;
    runs.iter().min_by_key(|run| run.total()).inspect(|quickest| quickest.print(paths.len()));
    compare_processes(&optimizer, folder, &paths)
}

#[derive(Clone, Copy, Default)]
struct Cost {
    time: Duration,
    allocations: u64,
}

impl Cost {
    fn add<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (mut result, start) = (None, Instant::now());
        self.allocations += allocation_counter::measure(|| result = Some(work())).count_total;
        self.time += start.elapsed();
        result.expect("`measure` calls its argument")
    }
}

/// What the library spends on each stage, with no file or process involved.
#[derive(Default)]
struct Stages {
    instructions: usize,
    read: Cost,
    optimize: Cost,
    write: Cost,
    passes: Statistics,
    peak_bytes: u64,
}

impl Stages {
    fn measure(optimizer: &Optimizer, paths: &[PathBuf]) -> Result<Self> {
        let mut stages = Self::default();
        for path in paths {
            let bytes = fs::read(path)?;
            let name = path.to_string_lossy();
            stages.add(optimizer, &bytes, &name).map_err(|error| format!("{name}: {error}"))?;
        }
        Ok(stages)
    }

    fn add(&mut self, optimizer: &Optimizer, bytes: &[u8], name: &str) -> Result<()> {
        let mut module = self.read.add(|| optimizer.read(bytes, name))?;
        self.instructions += module.inst_count();
        // Timing each pass takes time itself, so it has a run of its own.
        optimizer.run_with(&mut module.clone(), &mut [&mut self.passes])?;
        self.optimize.add(|| optimizer.run(&mut module))?;
        self.write.add(|| optimizer.write(&mut module))?;

        let whole = allocation_counter::measure(|| _ = optimizer.optimize_bytes(bytes));
        self.peak_bytes = self.peak_bytes.max(whole.bytes_max);
        Ok(())
    }

    fn total(&self) -> Duration {
        self.read.time + self.optimize.time + self.write.time
    }

    fn print(&self, files: usize) {
        let count = self.instructions as f64;
        let rate = |time: Duration| format!("{:>10.1} {:>16.0}", milliseconds(time), count / time.as_secs_f64());
        println!("{files} files with {count} instructions in their functions\n");
        println!("{:<24} {:>10} {:>16} {:>26}", "in the library", "ms", "instructions/s", "allocations/instruction");
        let allocations = self.read.allocations + self.optimize.allocations + self.write.allocations;
        let total = Cost { time: self.total(), allocations };
        for (stage, cost) in [("read", self.read), ("optimize", self.optimize), ("write", self.write), ("all", total)] {
            println!("{stage:<24} {} {:>26.2}", rate(cost.time), cost.allocations as f64 / count);
        }
        println!("\npeak heap for one file: {:.1} MB\n", self.peak_bytes as f64 / 1e6);
        let mut passes: Vec<_> = self.passes.passes().iter().filter(|pass| pass.runs > 0).collect();
        passes.sort_by_key(|pass| std::cmp::Reverse(pass.time));
        passes.iter().for_each(|pass| println!("{:<24} {}", pass.pass, rate(pass.time)));
    }
}

fn compare_processes(optimizer: &Optimizer, folder: &Path, paths: &[PathBuf]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (empty, output) = (scratch.path().join("empty.spv"), scratch.path().join("output.spv"));
    let words = optimizer.optimize_module(optimizer.read(EMPTY_SHADER.as_bytes(), "empty")?)?;
    fs::write(&empty, nir_opt::spirv::to_bytes(&words))?;
    let tools = [&[env!("CARGO_BIN_EXE_nir-opt"), "-O"][..], &["spirv-opt", "-O", "--skip-validation"]];
    let once =
        |tool: &[&str], input: &Path| time(Command::new(tool[0]).args(&tool[1..]).arg(input).arg("-o").arg(&output));
    let least =
        |tool, input, runs| (0..runs).try_fold(Duration::MAX, |least, _| once(tool, input).map(|it| least.min(it)));

    let has_peer = once(tools[1], &empty).is_ok();
    let tools = &tools[..1 + usize::from(has_peer)];
    let (mut whole, mut start_up) = ([Duration::ZERO; 2], [Duration::ZERO; 2]);
    for path in paths {
        for (at, tool) in tools.iter().enumerate() {
            whole[at] += least(tool, path, RUNS)?;
        }
    }
    for (at, tool) in tools.iter().enumerate() {
        start_up[at] = least(tool, &empty, START_UP_RUNS)? * paths.len() as u32;
    }
    let mut batch = Command::new(tools[0][0]);
    let batch = time(batch.args(["-O", "-j", "1", "--out-dir"]).arg(scratch.path().join("batch")).arg(folder))?;

    println!("\n{:<24} {:>10} {:>16} {:>8}", "wall time in ms", "nir-opt", "spirv-opt", "ratio");
    let rows = [
        ("a process for each file", whole),
        ("  less its start-up", [0, 1].map(|at| whole[at].saturating_sub(start_up[at]))),
        ("nir-opt --out-dir -j 1", [batch, whole[1]]),
    ];
    for (row, times) in rows {
        let [ours, peer] = times.map(milliseconds);
        let beside =
            if has_peer { format!("{peer:>16.1} {:>7.1}x", peer / ours) } else { format!("{:>16}", "not found") };
        println!("{row:<24} {ours:>10.1} {beside}");
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let status = command.stderr(Stdio::null()).status()?;
    if status.success() { Ok(start.elapsed()) } else { Err(format!("{command:?} failed: {status}").into()) }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
