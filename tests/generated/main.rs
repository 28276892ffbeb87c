//! Properties that hold for every program, tried on random ones.
//!
//! `SEEDS=0..100000 cargo test --profile quick --test generated` tries others than the first few.
//! A program that fails is reduced and shown.

mod analyses;
mod expressions;
mod generator;
mod mutations;
mod statements;

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
use nir::Module;
use nir::interpret::{CompareOptions, Verdict, compare};
use nir::text::{parse, print};
use nir_opt::{Optimizer, Options};
use nir_passes::Registry;

use generator::generate;

/// A property gives why it does not hold, or else whether the interpreter could judge the program.
type Finding = Result<bool, String>;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return 0..60 };
    let (start, end) = range.split_once("..").expect("SEEDS is a range such as 0..1000");
    start.parse().unwrap()..end.parse().unwrap()
}

fn for_all_programs(property: impl Fn(&Module, u64) -> Finding) {
    let guarded = |module: &Module, seed| {
        panic::catch_unwind(AssertUnwindSafe(|| property(module, seed))).unwrap_or_else(|_| Err("it panics".to_owned()))
    };
    let mut judged = 0;
    for seed in seeds() {
        let module = generate(seed);
        match guarded(&module, seed) {
            Ok(is_judged) => judged += usize::from(is_judged),
            Err(first) => {
                let small = nir_opt::reduce(module, |module| guarded(module, seed).is_err());
                panic!("program {seed}: {first}\nreduced: {}\n{}", guarded(&small, seed).unwrap_err(), print(&small));
            }
        }
    }
    let count = seeds().count();
    println!("{judged} of {count} programs were judged");
    assert!(judged >= count * 4 / 5, "only {judged} of {count} programs were judged");
}

/// Two inputs for each program. The odd one makes the buffers alias.
fn is_same(before: &Module, after: &Module, seed: u64, strict_float: bool) -> Finding {
    let mut options = CompareOptions::default();
    (options.seeds, options.strict_float) = (seed / 2 % 16..seed / 2 % 16 + 2, strict_float);
    // A loop whose bound is undefined on some input may never end, and would take longer than a hundred others.
    options.step_limit = 100_000;
    match compare(before, after, &options) {
        Verdict::Different(difference) => Err(difference.to_string()),
        verdict => Ok(matches!(verdict, Verdict::Same(_))),
    }
}

fn optimizer(passes: &str, seed: u64) -> Optimizer {
    Optimizer::new(&Options::with_passes(passes).strict_float(is_strict(seed)).verify_each(true)).unwrap()
}

fn is_strict(seed: u64) -> bool {
    seed % 2 == 1
}

fn keeps_results(passes: &str, module: &Module, seed: u64) -> Finding {
    let mut optimized = module.clone();
    let finding = match optimizer(passes, seed).run(&mut optimized) {
        Ok(report) => match report.unsettled.first() {
            Some(unsettled) => Err(unsettled.to_string()),
            // `scalarize` writes out ops such as `dot`, whose inner roundings no target promises.
            None => is_same(module, &optimized, seed, is_strict(seed) && !passes.contains("scalarize")),
        },
        Err(error) => Err(error.to_string()),
    };
    finding.map_err(|why| format!("--passes='{passes}'{}: {why}", if is_strict(seed) { " --strict-float" } else { "" }))
}

fn pass_names() -> Vec<&'static str> {
    Registry::new().passes().iter().map(|pass| pass.name).collect()
}

#[test]
fn printing_then_parsing_is_the_identity() {
    for_all_programs(|module, seed| {
        let text = print(module);
        let parsed = parse(&text, "generated.nir").map_err(|error| error.to_string())?;
        if print(&parsed) == text {
            is_same(module, &parsed, seed, true)
        } else {
            Err("it prints differently".to_owned())
        }
    });
}

#[test]
fn each_pass_alone_keeps_the_results() {
    let names = pass_names();
    for_all_programs(|module, seed| keeps_results(names[(seed / 2) as usize % names.len()], module, seed));
}

#[test]
fn passes_in_any_order_keep_the_results() {
    let names = pass_names();
    for_all_programs(|module, seed| {
        let mut rng = Rng::with_seed(seed);
        let order: Vec<&str> = (0..rng.usize(4..24)).map(|_| generator::pick(&mut rng, &names)).collect();
        keeps_results(&order.join(","), module, seed)
    });
}

#[test]
fn the_pipelines_keep_the_results() {
    for_all_programs(|module, seed| keeps_results(if seed % 8 < 2 { "Os" } else { "O" }, module, seed));
}

#[test]
fn renumbering_changes_nothing_that_a_pass_can_see() {
    for_all_programs(|module, seed| {
        let run = |passes, module: &mut Module| optimizer(passes, seed).run(module).map_err(|error| error.to_string());
        let mut plain = module.clone();
        run("inline,promote-locals,unroll,dce", &mut plain)?;
        let mut renumbered = plain.clone();
        for (function, _) in plain.bodies() {
            renumbered.edit(function, |body, _| body.renumber());
        }
        nir::validate(&renumbered).map_err(|error| error.to_string())?;
        let is_same = print(&plain) == print(&renumbered);
        run("O", &mut plain).and(run("O", &mut renumbered))?;
        if is_same && print(&plain) == print(&renumbered) { Ok(true) } else { Err("it prints differently".to_owned()) }
    });
}

/// Half of the programs are optimized first.
fn to_spirv(module: &Module, seed: u64) -> Result<Vec<u8>, nir_opt::Error> {
    let optimizer = optimizer(if is_strict(seed) { "O" } else { "" }, seed);
    Ok(nir_spirv::to_bytes(&optimizer.optimize_module(module.clone())?))
}

#[test]
fn writing_then_reading_keeps_the_results() {
    for_all_programs(|module, seed| {
        let read = to_spirv(module, seed).and_then(|bytes| optimizer("", seed).read(&bytes, "generated.spv"));
        is_same(module, &read.map_err(|error| error.to_string())?, seed, true)
    });
}

#[test]
#[ignore = "needs spirv-val on the PATH"]
fn what_is_written_is_valid_for_vulkan() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for_all_programs(|module, seed| {
        std::fs::write(file.path(), to_spirv(module, seed).map_err(|error| error.to_string())?).unwrap();
        let output = std::process::Command::new("spirv-val")
            .args(["--target-env", "vulkan1.4"])
            .arg(file.path())
            .output()
            .unwrap();
        if output.status.success() { Ok(true) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    });
}
