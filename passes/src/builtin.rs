//! The passes and the named pipelines that every [`Registry`](crate::Registry) starts with.

use crate::util::has_constructs;
use crate::{NamedPipeline, Pass, PassOption, attributes, facts, lower, opt, rules};

const HANDLES: PassOption =
    PassOption::flag("handles", "Whether handles may go through phis, which later passes must then fold away.");

#[rustfmt::skip]
pub(crate) const PASSES: &[Pass] = &[
    Pass::module("inline", "Inlines calls, but not within cycles, nor functions marked `dont-inline`.", opt::inline)
        .with_options(const { &[PassOption::number("budget", 50_000, "How many instructions the module may grow by."), HANDLES] }),
    Pass::module("dead-functions", "Removes the functions that no entry point or exported function reaches.", opt::remove_dead_functions),
    Pass::module("dead-variables", "Removes the private and work-group variables that nothing uses.", opt::remove_dead_variables),
    Pass::module("private-to-local", "Makes locals of the private variables that one entry point alone uses.", opt::private_to_local),
    Pass::module("hoist-tables", "Makes initialized private variables of the locals that only hold a constant.", opt::hoist_tables),
    Pass::module("strip-unused-interface", "Removes the inputs and resources that no code uses; no built-in pipeline does.", opt::strip_unused_interface),
    attributes::PROPAGATE_ATTRIBUTES,
    attributes::INFER_EFFECTS,
    attributes::FOLD_WORK_GROUP_SIZE,

    Pass::function("split-aggregates", "Splits local structs and arrays that are indexed only by constants.", opt::split_aggregates).idempotent(),
    Pass::function("promote-locals", "Turns locals into SSA values and phis.", opt::promote_locals).with_options(&[HANDLES]),
    Pass::function("forward-loads", "Replaces a load with what was last stored or loaded there.", opt::forward_loads),
    Pass::function("dead-stores", "Removes the stores that nothing reads.", opt::dead_stores).idempotent(),
    Pass::function("combine-stores", "Makes one store of those that set a vector lane by lane.", opt::combine_stores).idempotent(),

    Pass::function("simplify", "Does every local rewrite in one walk: `fold-constants`, `algebra`, `propagate-copies`, `simplify-phis`, and the canonical form of addresses.", opt::simplify),
    Pass::function("fold-constants", "Evaluates the ALU instructions whose sources are constant.", opt::fold_constants),
    Pass::function("algebra", "Applies the table of algebraic rules, and drops needless casts.", rules::algebra),
    Pass::function("propagate-copies", "Looks through moves, extracts, inserts, shuffles and constructs.", opt::propagate_copies),
    Pass::function("simplify-phis", "Removes the phis that see only one value.", opt::simplify_phis),
    Pass::function("compact", "Narrows the loads and joins the extracts that `simplify` widened and split in vain.", opt::compact),
    Pass::function("vectorize", "Makes vector and matrix instructions of arithmetic that is written out lane by lane.", opt::vectorize).only_if(opt::has_lanes),
    Pass::function("cse", "Merges equal instructions, where one dominates the other.", opt::cse),
    Pass::function("dce", "Removes all that no effect depends on, cycles of phis and whole loops included.", opt::dce).idempotent(),

    Pass::function("propagate-conditions", "Replaces a condition with its value inside the branches that test it.", opt::propagate_conditions).only_if(has_constructs),
    Pass::function("propagate-constants", "Finds the loop phis that never change, looking only at the code that can run if they do not.", facts::propagate_constants).only_if(facts::has_loop_constants).idempotent(),
    Pass::function("propagate-ranges", "Removes the comparisons, masks and clamps that bounds, known bits and earlier branches settle.", facts::propagate_ranges),
    Pass::function("simplify-uniform", "Removes votes, broadcasts and lane reads of values that all lanes share.", facts::simplify_uniform).only_if(facts::has_subgroup_ops),
    Pass::function("dead-control-flow", "Removes the branches that are never taken, loops that never repeat, and needless scopes.", opt::dead_control_flow).only_if(has_constructs),
    Pass::function("restructure", "Turns early exits from scopes into plain branches.", opt::restructure).only_if(has_constructs),
    Pass::function("if-to-select", "Replaces short branches with selects, and joins the conditions of nested ones.", opt::if_to_select).only_if(has_constructs)
        .with_options(const { &[PassOption::number("max", 8, "How much arithmetic may run that would have been skipped.")] }),
    Pass::function("unroll", "Unrolls the loops with a known number of trips that are marked `unroll` or get no longer.", opt::unroll).only_if(has_constructs)
        .with_options(const { &[PassOption::number("max", 256, "The most trips that are unrolled.")] }),

    Pass::function("expand-modifiers", "Makes instructions of swizzles, `abs`, `negate`, `sat` and write masks.", lower::expand_modifiers).idempotent(),
    Pass::function("load-textures", "Gives each texture instruction one loaded handle that includes its sampler.", lower::load_textures).idempotent(),
    Pass::function("legalize-exits", "Turns the jumps that C's `break` and `continue` cannot say into flags.", lower::legalize_exits).only_if(has_constructs).idempotent(),
];

macro_rules! optimize {
    () => {
        "dead-functions,expand-modifiers,load-textures,promote-locals,inline,dead-functions,private-to-local,infer-effects,\
         fixpoint(split-aggregates,promote-locals,simplify,cse,propagate-conditions,propagate-ranges,\
         propagate-constants,simplify-uniform,dead-control-flow,forward-loads,\
         dead-stores,combine-stores,dce,vectorize,restructure,if-to-select,unroll),\
         legalize-exits,fixpoint(simplify,cse,dead-control-flow,dce),compact,cse,hoist-tables,dead-functions,dead-variables"
    };
}

pub(crate) const PIPELINES: &[NamedPipeline] = &[
    NamedPipeline::new("O", "Optimizes for speed; what `-O` runs.", optimize!()),
    NamedPipeline::new("Os", "Optimizes for size; what `-Os` runs.", optimize!()),
    NamedPipeline::new(
        "legalize-hlsl",
        "Traces each resource that raw HLSL output keeps in a local, struct or parameter back to its variable.",
        "dead-functions,expand-modifiers,inline(handles,budget=1000000),dead-functions,private-to-local,\
         fixpoint(split-aggregates,promote-locals(handles),simplify,cse,dead-control-flow,dce,unroll),\
         dead-variables",
    ),
    NamedPipeline::new(
        "prepare",
        "Brings a module into the form that the SPIR-V writer takes.",
        "expand-modifiers,load-textures,legalize-exits",
    ),
];
