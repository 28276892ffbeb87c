//! Facts that spread along the call graph.
//!
//! [`Solution`] propagates any [`Attribute`]; the pass `propagate-attributes` does so for the built-in ones.
//! No pass believes an inferred attribute that it finds written on a function. The effects that calls are
//! given last only for one run of a pipeline, and only while each change leaves them true.

mod behavior;
mod engine;
mod work_groups;

use nir::{Effects, FuncId, Module};

use behavior::Behavior;
pub use engine::{Attribute, Direction, Solution, annotate};
use work_groups::WorkGroups;

use crate::manager::Assumptions;
use crate::{ModuleContext, Outcome, Pass, PassResult, Preserved, Unit};

pub(crate) const PROPAGATE_ATTRIBUTES: Pass = Pass::module(
    "propagate-attributes",
    "Infers the built-in attributes over the call graph and writes them on the functions. \
     For the rest of the pipeline, a call has just the effects of its callee.",
    propagate_attributes,
)
.idempotent();

pub(crate) const INFER_EFFECTS: Pass = Pass::module(
    "infer-effects",
    "Gives each call just the effects of its callee, for the rest of the pipeline. It writes no attribute.",
    infer_effects,
)
.only_if(|body, _| body.calls().next().is_some())
.idempotent();

pub(crate) const FOLD_WORK_GROUP_SIZE: Pass = Pass::module(
    "fold-work-group-size",
    "Replaces reads of the `WorkgroupSize` system value by the declared size. It does so where every \
     work group is whole and all the kernels that reach the function declare the same size.",
    work_groups::fold_size,
)
.idempotent();

/// What the passes of the running pipeline have inferred and later ones rely on.
#[derive(Default)]
struct Inferred {
    behavior: Option<Solution<Behavior>>,
    /// Present if the attributes were written too.
    written: Option<Solution<WorkGroups>>,
}

impl Assumptions for Inferred {
    fn recheck(&mut self, module: &mut Module, changed: Unit) {
        let Some(behavior) = &self.behavior else { return };
        let holds = |function| {
            behavior.covers(module, function) && self.written.iter().all(|written| written.covers(module, function))
        };
        if !changed.functions(module).all(holds) {
            self.erase(module);
            self.distrust(module);
        }
    }

    fn distrust(&mut self, module: &mut Module) {
        if self.behavior.take().is_some() {
            set_call_effects(module, |_, _| Effects::UNKNOWN);
        }
    }
}

impl Inferred {
    fn erase(&mut self, module: &mut Module) {
        if self.written.take().is_some() {
            engine::rewrite::<Behavior>(module, |_, _| Vec::new());
            engine::rewrite::<WorkGroups>(module, work_groups::declared_attrs);
        }
    }
}

fn propagate_attributes(cx: &mut ModuleContext) -> PassResult {
    let graph = cx.call_graph();
    let (work_groups, behavior) = (Solution::<WorkGroups>::new(cx.module, &graph), Solution::new(cx.module, &graph));
    let changed = work_groups.write(cx.module) | behavior.write(cx.module) | trust(cx, behavior);
    cx.assumptions::<Inferred>().written = Some(work_groups);
    Ok(Outcome::changed_if(changed, Preserved::ALL))
}

fn infer_effects(cx: &mut ModuleContext) -> PassResult {
    let behavior = Solution::new(cx.module, &cx.call_graph());
    // What is written was checked against the old solution, so it has to follow the new one.
    let rewritten = cx.assumptions::<Inferred>().written.is_some() && behavior.write(cx.module);
    Ok(Outcome::changed_if(rewritten | trust(cx, behavior), Preserved::ALL))
}

fn trust(cx: &mut ModuleContext, behavior: Solution<Behavior>) -> bool {
    let changed = set_call_effects(cx.module, |module, function| behavior[function].call_effects(module, function));
    cx.assumptions::<Inferred>().behavior = Some(behavior);
    changed
}

fn set_call_effects(module: &mut Module, effects: impl Fn(&Module, FuncId) -> Effects) -> bool {
    let mut changed = false;
    for function in module.functions().map(|(function, _)| function).collect::<Vec<_>>() {
        let effects = effects(module, function);
        changed |= std::mem::replace(&mut module[function].call_effects, effects) != effects;
    }
    changed
}
