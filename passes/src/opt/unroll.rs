//! Loop unrolling.

use nir::{Body, ConstructId, ConstructKind, InstId, Jump, Known, Module, Template, Use, Value};
use rustc_hash::FxHashSet;

use super::trip_count::Trips;
use crate::util::demote::Demoted;
use crate::util::exits::{fold_phis, funnel};
use crate::{Context, Outcome, PassResult, Preserved};

/// The most instructions that one hinted loop grows to.
const MAX_HINTED_SIZE: usize = 8192;
/// A function that has this many instructions grows no further.
const MAX_FUNCTION_SIZE: usize = 1 << 18;
/// More trips than this hardly ever get shorter, and take long to count.
const MAX_UNHINTED_TRIPS: usize = 16;
/// What a loop's own labels, branches and merge cost.
const OVERHEAD: usize = 6;

/// Unrolls each loop with a known number of trips, if it is marked `unroll` or gets no longer.
pub fn unroll(body: &mut Body, cx: &mut Context) -> PassResult {
    let mut loops = body.all_constructs();
    loops.retain(|&id| body[id].kind == ConstructKind::Loop && !cx.module[body[id].attrs].has(Known::DontUnroll));
    if loops.is_empty() {
        return Ok(Outcome::Unchanged);
    }
    let (nesting, max_trips) = (cx.nesting(body), cx.option("max") as usize);
    let mut plans = Vec::new();
    let mut size = body.inst_count();
    // A loop waits for the next run if it holds one that is unrolled now.
    let mut waiting = FxHashSet::default();
    for &id in loops.iter().rev() {
        let is_hinted = cx.module[body[id].attrs].has(Known::Unroll) && !cx.settings.for_size;
        let max_trips = if is_hinted { max_trips } else { max_trips.min(MAX_UNHINTED_TRIPS) };
        let trips = (!waiting.contains(&id)).then(|| Trips::of(body, cx.module, &nesting, id, max_trips)).flatten();
        let plan = trips.filter(|trips| {
            let limit = if is_hinted { MAX_HINTED_SIZE } else { trips.size + OVERHEAD };
            trips.unrolled_size <= limit && (!is_hinted || size < MAX_FUNCTION_SIZE)
        });
        if let Some(trips) =
            plan.filter(|_| escaping(body, id).iter().all(|(value, _)| cx.module.is_data(body[*value].ty)))
        {
            size += trips.unrolled_size;
            plans.push((id, trips.repeats));
            waiting.insert(id);
        }
        if waiting.contains(&id) {
            waiting.extend(nesting.innermost_loop(body.header(id)));
        }
    }
    let mut demoted = Demoted::default();
    for &(id, repeats) in &plans {
        lay_out(body, cx.module, &mut demoted, id, repeats);
    }
    demoted.promote(body, cx.module);
    Ok(Outcome::changed_if(!plans.is_empty(), Preserved::NONE))
}

/// The values of a loop that are used outside it, other than on its exits' edges.
fn escaping(body: &Body, id: ConstructId) -> Vec<(InstId, Vec<Use>)> {
    let inside: FxHashSet<_> = body.blocks_in(id).collect();
    let is_outside = |&found: &Use| !inside.contains(&body.block_of(crate::util::demote::place_of(body, found)));
    let insts = body.blocks_in(id).flat_map(|block| body.insts(block));
    let uses = insts.map(|inst| (inst, body.uses(inst).filter(is_outside).collect::<Vec<_>>()));
    uses.filter(|(_, uses)| !uses.is_empty()).collect()
}

/// Makes a loop a scope that holds one copy more than the loop repeats; the last is known to leave.
fn lay_out(body: &mut Body, module: &mut Module, demoted: &mut Demoted, id: ConstructId, repeats: usize) {
    for (value, uses) in escaping(body, id) {
        demoted.value(body, module, value, &uses, body[id].enter);
    }
    let [head, continue_part] = [0, 1].map(|region| body[id].regions[region]);
    if *body.edges(continue_part) != [body.jump_inst(body.region_end(head))] {
        funnel(body, head, Jump::Continue(id));
    }
    let step = fold_phis(body, continue_part);
    body.move_tail(step, body.region_end(head));
    let template = Template::new(body, head);
    let mut inputs: Vec<Value> = body.edge_values(body.header(id), head).to_vec();
    body.clear(head);
    body.narrow(id, &[head]);

    let end = body.jump_inst(head);
    for _ in 0..=repeats {
        let mut exits = template.paste(body, end, &inputs, |note| note).exits;
        inputs = exits.pop().map(|repeat| repeat.values.to_vec()).unwrap_or_default();
        for exit in exits {
            match exit.jump {
                Jump::Return => body.set_jump(exit.block, Jump::Return, &crate::util::plain_srcs(&exit.values)),
                jump => body.set_exit(exit.block, jump, &exit.values),
            }
        }
    }
}
