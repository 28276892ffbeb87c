//! Dead code elimination.

use nir::{Body, ConstructId, ConstructKind, IdMap, InstId, Jump, Module, Nesting, Op, Traits};

use crate::util::{leaves_function, removal};
use crate::{Context, Outcome, PassResult, Preserved};

/// Removes all that no effect depends on, cycles of phis and whole constructs included.
pub fn dce(body: &mut Body, cx: &mut Context) -> PassResult {
    let (marks, mut doubtful) = mark(body, cx.module, &cx.nesting(body));
    doubtful.retain(|&inst| marks[inst] == Mark::Dead && !matches!(body[inst].op, Op::Jump(_)));
    let mut outcome = Outcome::Unchanged;
    for inst in doubtful {
        outcome |= removal(body[inst].op);
        body.remove(inst);
    }
    let is_dead = |body: &Body, id| body.construct(id).is_some_and(|construct| marks[construct.enter] == Mark::Dead);
    if body.unordered_constructs().any(|construct| is_dead(body, construct)) {
        outcome |= Outcome::Changed(Preserved::CALL_GRAPH);
        for construct in body.all_constructs() {
            if is_dead(body, construct) {
                remove_construct(body, construct);
            }
        }
    }
    Ok(outcome)
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Dead,
    Live,
}

/// Marks every instruction, and lists all that may be dead. A construct is live when its `enter` jump is.
///
/// The walk goes backwards, so it turns around only for what a later step finds to be needed after all.
fn mark(body: &Body, module: &Module, nesting: &Nesting) -> (IdMap<InstId, Mark>, Vec<InstId>) {
    let is_root = |inst: InstId| match body[inst].op {
        // Code after a construct that never ends relies on not being reached.
        Op::Jump(Jump::Enter(construct)) => body.edges(body[construct].merge).is_empty(),
        Op::Jump(jump) => leaves_function(jump),
        _ => !body.effects(module, inst).has(Traits::ELIMINATE),
    };
    let (mut marks, mut pending, mut doubtful) = (body.inst_table(), vec![], vec![]);
    for inst in body.blocks().rev().flat_map(|block| body.insts_backwards(block)) {
        let mark = *marks.get_or_insert_with(inst, || if is_root(inst) { Mark::Live } else { Mark::Dead });
        if mark == Mark::Live { &mut pending } else { &mut doubtful }.push(inst);
        while let Some(inst) = pending.pop() {
            for_each_need(body, nesting, inst, |need| {
                if marks.insert(need, Mark::Live) == Some(Mark::Dead) {
                    pending.push(need);
                }
            });
        }
    }
    (marks, doubtful)
}

/// Visits what gives an instruction its sources, and the jumps that decide whether and how it is reached.
fn for_each_need(body: &Body, nesting: &Nesting, inst: InstId, mut need: impl FnMut(InstId)) {
    let block = body.block_of(inst);
    body.srcs(inst).iter().filter_map(|src| src.value.inst()).for_each(&mut need);
    if let Some((construct, _)) = (block != body.entry()).then(|| nesting.parent(block)).flatten() {
        need(body[construct].enter);
    }
    match body[inst].op {
        Op::Phi => body.edges(block).iter().copied().for_each(need),
        Op::Jump(Jump::Enter(id)) => {
            body[id].regions.iter().chain([&body[id].merge]).flat_map(|&to| body.edges(to)).copied().for_each(need);
        }
        Op::Jump(Jump::Break(construct)) => need(body[construct].enter),
        _ => {}
    }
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
