//! The steps from a module to allocated machine code.

use nir::{AluOp, FuncId, Known, Module, Stage};
use nir_passes::{Registry, Settings, Specialization};

use crate::select::select;
use crate::weights::Weights;
use crate::{CompileError, Program, Target, allocate, jumps, schedule, tidy};

/// How to compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name of the entry point; the first one if `None`.
    pub entry: Option<String>,
    /// Whether the `O` pipeline runs first. Calls are inlined and locals promoted in any case.
    pub optimize: bool,
    /// How often a loop is taken to run if constants do not settle that; 8 by default.
    pub assumed_trips: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { entry: None, optimize: false, assumed_trips: 8 }
    }
}

const FLATTEN: &str = "dead-functions,expand-modifiers,load-textures,promote-locals,inline(budget=200000),\
    dead-functions,private-to-local,fixpoint(split-aggregates,promote-locals,simplify,dead-control-flow,dce),hoist-tables";

/// Compiles one entry point of a valid module, with specialization constants at their defaults.
///
/// # Errors
/// If the target lacks something that the shader needs, or has too few registers for it.
pub fn compile(module: &Module, target: &'static Target, options: &Options) -> Result<Program, CompileError> {
    let mut module = module.clone();
    let (function, stage) = keep_entry(&mut module, options.entry.as_deref())?;
    if !matches!(
        stage,
        Stage::Vertex | Stage::TessControl | Stage::TessEval | Stage::Geometry | Stage::Fragment | Stage::Kernel
    ) {
        return Err(CompileError::Lacks { target: target.name, what: format!("the {stage} stage"), line: None });
    }
    Specialization::new().freeze_rest(true).apply(&mut module)?;
    run(&mut module, FLATTEN)?;
    if options.optimize {
        run(&mut module, "O")?;
    }
    run(&mut module, &lowering(target))?;
    let body = module[function].body.as_deref().ok_or(CompileError::NoEntry)?;

    let weights = Weights::new(&module, body, options.assumed_trips);
    run(&mut module, "isolate-phis")?;

    // Scheduling and the scalar unit both cost registers, so a shader that does not fit gives them up in turn.
    let attempt = |is_scheduled: bool, uses_scalar_unit: bool| {
        let body = module[function].body.as_deref().ok_or(CompileError::NoEntry)?;
        let mut program = select(target, &module, body, stage, &weights, uses_scalar_unit)?;
        tidy::remove_unused(&mut program);
        jumps::join_blocks(&mut program);
        tidy::coalesce(&mut program);
        if is_scheduled {
            program.blocks.iter_mut().for_each(|block| schedule::schedule(target, &mut block.insts));
        }
        allocate::allocate(&mut program).map(|()| program)
    };
    let retry = |error, uses_scalar_unit| match error {
        CompileError::DoesNotFit { .. } => attempt(false, uses_scalar_unit),
        error => Err(error),
    };
    let mut program = attempt(true, true).or_else(|error| retry(error, true)).or_else(|error| retry(error, false))?;
    jumps::thread(&mut program);
    jumps::fall_through(&mut program);
    if let Some(encoder) = &target.encoder {
        program.blocks.iter_mut().for_each(encoder.encode);
    }
    Ok(program)
}

fn run(module: &mut Module, passes: &str) -> Result<(), CompileError> {
    let pipeline = Registry::new().parse(passes).expect("the back end's pipelines name built-in passes");
    pipeline.run(module, Settings::default())?;
    Ok(())
}

/// The passes learn of the target only which ops it has no rule for.
fn lowering(target: &Target) -> String {
    // The rule for `fdiv` is a reciprocal.
    let is_lacking = |&&op: &&AluOp| op == AluOp::Fdiv || !target.rules.iter().any(|rule| rule.ops.contains(&op));
    let lacking: Vec<&str> = AluOp::ALL.iter().filter(is_lacking).map(|op| op.name()).collect();
    let fusing = if is_lacking(&&AluOp::Ffma) { "" } else { ",fuse-multiply-add" };
    format!(
        "lower-timestamps,lower-uniforms,scalarize,fold-constants,expand-ops(ops=\"{}\"),scalarize,\
         fixpoint(fold-constants,dead-control-flow,simplify-phis,cse,dce),fold-modifiers{fusing}",
        lacking.join(" ")
    )
}

/// Makes one entry point the module's only root, and lets every function be inlined.
fn keep_entry(module: &mut Module, name: Option<&str>) -> Result<(FuncId, Stage), CompileError> {
    let found = module
        .functions()
        .flat_map(|(id, function)| function.entries.iter().map(move |entry| (id, entry)))
        .find(|(_, entry)| name.is_none_or(|name| name == &module[entry.name]));
    let (chosen, entry) =
        found.ok_or_else(|| name.map_or(CompileError::NoEntry, |name| CompileError::UnknownEntry(name.into())))?;
    let entry = entry.clone();
    for id in module.functions().map(|(id, _)| id).collect::<Vec<_>>() {
        module[id].attrs = module.without_attr(module[id].attrs, Known::DontInline);
        (module[id].entries, module[id].exported) = (Vec::new(), false);
    }
    let stage = entry.stage;
    module[chosen].entries.push(entry);
    Ok((chosen, stage))
}
