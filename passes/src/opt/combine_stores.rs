//! Makes one store of those that set a vector lane by lane.

use nir::{AluOp, Body, Deref, InstData, InstId, Intrinsic, Module, Op, Shape, Traits, TypeId, Value};
use smallvec::SmallVec;

use crate::util::place::{Footprint, Place};
use crate::util::{SHAPE, Values, emit, emit_store, is_storage_only, pointee};
use crate::{Context, Outcome, PassResult};

/// How many vectors are watched at once.
const MAX_VECTORS: usize = 8;

/// The stores to one vector since anything else touched it.
struct Run {
    place: Place,
    shape: Shape,
    whole: Option<InstId>,
    lanes: [Option<InstId>; 4],
}

/// Lanes that a block does not store are left alone, since another invocation may own them.
pub fn combine_stores(body: &mut Body, cx: &mut Context) -> PassResult {
    let (mut runs, mut changed) = (Vec::<Run>::new(), false);
    for inst in body.all_insts() {
        let own = vector_store(body, cx.module, inst);
        if own.is_none() && runs.is_empty() {
            continue;
        }
        let same = |run: &Run| {
            own.as_ref().is_some_and(|(place, ..)| place.root == run.place.root && place.path == run.place.path)
        };
        let earlier = runs.iter().position(same).map(|at| runs.remove(at));
        end_runs(body, cx.module, inst, &mut runs);
        let Some((place, shape, lane)) = own else { continue };
        let mut run = earlier.filter(|_| lane.is_some()).unwrap_or(Run { place, shape, whole: None, lanes: [None; 4] });
        *lane.map_or(&mut run.whole, |lane| &mut run.lanes[lane]) = Some(inst);
        if lane.is_some() && (run.whole.is_some() || run.lanes[..shape.lanes()].iter().all(Option::is_some)) {
            (run.whole, run.lanes) = (Some(combine(body, cx.module, &run, inst)), [None; 4]);
            changed = true;
        }
        runs.drain(..usize::from(runs.len() == MAX_VECTORS));
        runs.push(run);
    }
    Ok(Outcome::changed_if(changed, SHAPE))
}

/// Forgets the vectors whose stores cannot move past an instruction.
fn end_runs(body: &Body, module: &Module, inst: InstId, runs: &mut Vec<Run>) {
    let effects = body.effects(module, inst);
    if !effects.has(Traits::ELIMINATE) && Place::of_plain_access(body, module, inst).is_none() {
        runs.clear();
    } else if !(effects.reads | effects.writes).is_empty() {
        let touched = Footprint::new(body, module, inst, effects.reads | effects.writes);
        runs.retain(|run| !touched.may_overlap(&run.place, body, module));
    }
}

/// The vector that a store writes to, and the lane unless it writes them all.
fn vector_store(body: &Body, module: &Module, inst: InstId) -> Option<(Place, Shape, Option<usize>)> {
    let (_, value) =
        body.as_store(module, inst).filter(|_| body[inst] == InstData::new(Intrinsic::Store, TypeId::VOID))?;
    let stored = body.type_of(module, value).column().filter(|&shape| !is_storage_only(module, shape.into()))?;
    let mut place = Place::of_plain_access(body, module, inst)?;
    if stored.is_vector() {
        return Some((place, stored, None));
    }
    let lane = module.const_index(place.path.pop()?.into())?;
    let step = |ty, &index: &Value| module.element_type(ty, module.const_index(index.into()));
    let vector = place.path.iter().try_fold(pointee(module, body.type_of(module, place.root)), step)?.column()?;
    (lane < vector.lanes()).then_some((place, vector, Some(lane)))
}

fn combine(body: &mut Body, module: &mut Module, run: &Run, last: InstId) -> InstId {
    let stored = |body: &Body, store: InstId| body.srcs(store)[1].value;
    let lanes: SmallVec<[_; 4]> =
        (0..).zip(run.lanes).filter_map(|(at, store)| Some((at, stored(body, store?)))).collect();
    let value = match run.whole {
        Some(whole) => lanes.iter().fold(stored(body, whole), |vector, &(at, lane)| {
            emit(body, last, AluOp::Insert, run.shape.into(), &[vector, lane, module.u32(at)]).into()
        }),
        None => {
            emit(body, last, AluOp::Construct, run.shape.into(), &lanes.iter().map(|lane| lane.1).collect::<Values>())
                .into()
        }
    };
    let (lane_pointer, mut pointer) = (body.srcs(last)[0].value, run.place.root);
    if let (false, Some(root)) = (run.place.path.is_empty(), module.as_pointer(body.type_of(module, pointer))) {
        let srcs: Values = [pointer].into_iter().chain(run.place.path.iter().copied()).collect();
        pointer = emit(body, last, Deref::Element, module.pointer_type(root.mode, run.shape.into()), &srcs).into();
        body.inherit_flags(
            pointer,
            lane_pointer
                .inst()
                .filter(|&deref| matches!(body[deref].op, Op::Deref(_)))
                .map(|deref| body[deref].flags)
                .unwrap_or_default(),
        );
    }
    let store = emit_store(body, last, pointer, value);
    run.lanes.into_iter().chain([run.whole]).flatten().for_each(|old| body.remove(old));
    store
}
