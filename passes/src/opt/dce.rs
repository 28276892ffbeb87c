//! Dead code elimination.

use nir::{Body, ConstructId, ConstructKind, InstId, Jump, Module, Nesting, Op, Traits};
use slotmap::SecondaryMap;

use crate::util::leaves_function;
use crate::{Context, Outcome, PassResult, Preserved};

/// Removes all that no effect depends on, cycles of phis and whole constructs included.
pub fn dce(body: &mut Body, cx: &mut Context) -> PassResult {
    let insts = body.all_insts();
    let live = live_insts(body, cx.module, &cx.nesting(body), &insts);
    let (mut outcome, mut dead_constructs) = (Outcome::Unchanged, Vec::new());
    for &inst in insts.iter().rev().filter(|&&inst| !live.contains_key(inst)) {
        match body[inst].op {
            Op::Jump(Jump::Enter(construct)) => dead_constructs.push(construct),
            Op::Jump(_) => {}
            op => {
                let calls = if matches!(op, Op::Call(_)) { Preserved::NONE } else { Preserved::CALL_GRAPH };
                outcome |= Outcome::Changed(Preserved::CONTROL_FLOW | calls);
                body.remove(inst);
            }
        }
    }
    for construct in dead_constructs.into_iter().rev() {
        if body.construct(construct).is_some() {
            remove_construct(body, construct);
            outcome |= Outcome::Changed(Preserved::CALL_GRAPH);
        }
    }
    Ok(outcome)
}

/// A construct is live when its `enter` jump is.
fn live_insts(body: &Body, module: &Module, nesting: &Nesting, insts: &[InstId]) -> SecondaryMap<InstId, ()> {
    let is_root = |&inst: &InstId| match body[inst].op {
        // Code after a construct that never ends relies on not being reached.
        Op::Jump(Jump::Enter(construct)) => body.edges(body[construct].merge).is_empty(),
        Op::Jump(jump) => leaves_function(jump),
        _ => !body.effects(module, inst).has(Traits::ELIMINATE),
    };
    let mut pending: Vec<InstId> = insts.iter().copied().filter(is_root).collect();
    let mut live = SecondaryMap::with_capacity(insts.len());
    while let Some(inst) = pending.pop() {
        if live.insert(inst, ()).is_some() {
            continue;
        }
        let block = body.block_of(inst);
        pending.extend(body.srcs(inst).iter().filter_map(|src| src.value.inst()));
        pending.extend(nesting.parent(block).map(|(construct, _)| body[construct].enter));
        match body[inst].op {
            Op::Phi => pending.extend(body.edges(block)),
            Op::Jump(Jump::Enter(id)) => {
                pending.extend(body[id].regions.iter().chain([&body[id].merge]).flat_map(|&to| body.edges(to)));
            }
            Op::Jump(Jump::Break(construct)) => pending.push(body[construct].enter),
            _ => {}
        }
    }
    live
}

fn remove_construct(body: &mut Body, construct: ConstructId) {
    let first = body[construct].regions[0];
    if body[construct].kind == ConstructKind::Loop {
        body.clear(body[construct].regions[1]);
    }
    body.clear(first);
    body.set_jump(first, Jump::Break(construct), &[]);
    body.narrow(construct, &[first]);
    body.dissolve(construct);
}
