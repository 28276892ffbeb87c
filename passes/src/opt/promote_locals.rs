//! Variables to SSA.

use nir::{
    Access, AluOp, BlockId, Body, Deref, Dominance, Flags, InstData, InstId, Intrinsic, Known, Module, Op, Shape,
    TypeId, Value,
};
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use crate::util::ssa::Frontiers;
use crate::util::{SHAPE, Values, emit, emit_store, locals, operands, part_type, pointee};
use crate::{Context, Outcome, PassResult};

/// Turns each local whose address goes nowhere but to loads and stores into SSA values.
pub fn promote_locals(body: &mut Body, cx: &mut Context) -> PassResult {
    let mut locals: Vec<InstId> = locals(body).collect();
    let (dominance, joins_handles) = (cx.dominance(body), cx.flag("handles"));
    let mut parts = Vec::new();
    locals.retain(|&local| {
        parts.clear();
        let is_promotable = !cx.module[body[local].attrs].access().contains(Access::VOLATILE)
            && has_only_accesses(body, cx.module, local, &mut parts)
            && (joins_handles
                || cx.module.is_data(pointee(cx.module, body[local].ty))
                || is_set_once(body, &dominance, local));
        if is_promotable {
            parts.iter().for_each(|&part| access_whole(body, cx.module, local, part));
            parts.iter().rev().for_each(|&part| body.remove(part));
        }
        is_promotable
    });
    promote(body, cx.module, &dominance, &locals);
    Ok(Outcome::changed_if(!locals.is_empty(), SHAPE))
}

/// Whether a pointer is only loaded, stored to and indexed in ways that `extract` can say.
/// Lists the derefs of its parts, each after its base.
fn has_only_accesses(body: &Body, module: &Module, local: InstId, parts: &mut Vec<InstId>) -> bool {
    let (mut pointer, mut next) = (local, 0);
    loop {
        for found in body.uses(pointer) {
            let is_plain = || !body.access(module, found.user).contains(Access::VOLATILE);
            match body[found.user].op {
                _ if found.index != 0 => return false,
                Op::Intrinsic(Intrinsic::Load) if is_plain() => {}
                Op::Intrinsic(Intrinsic::Store) if is_plain() && body.as_store(module, found.user).is_some() => {}
                Op::Deref(Deref::Element) if is_extractable(body, module, found.user) => parts.push(found.user),
                _ => return false,
            }
        }
        let Some(&part) = parts.get(next) else { return true };
        (pointer, next) = (part, next + 1);
    }
}

/// Whether each index is a constant within bounds, or picks a vector's lane.
fn is_extractable(body: &Body, module: &Module, deref: InstId) -> bool {
    let (base, indices) = (body.srcs(deref)[0].value, &body.srcs(deref)[1..]);
    let step = |ty: TypeId, &src| {
        let index = module.const_index(src);
        let fits = match index {
            Some(index) => index < module.element_count(ty)?,
            None => ty.shape().is_some_and(Shape::is_vector),
        };
        module.element_type(ty, index).filter(|_| fits)
    };
    indices.iter().try_fold(pointee(module, body.type_of(module, base)), step).is_some()
}

/// Whether one store of the whole comes before every other access, so that no phi is needed.
fn is_set_once(body: &Body, dominance: &Dominance, local: InstId) -> bool {
    let users = || body.uses(local).map(|found| found.user);
    let mut stores = users().filter(|&user| body[user].op != Op::Intrinsic(Intrinsic::Load));
    let store = match (stores.next(), stores.next(), body.srcs(local)) {
        (None, _, [_]) => return true,
        (Some(store), None, []) if body[store].op == Op::Intrinsic(Intrinsic::Store) => store,
        _ => return false,
    };
    let is_read_early = |inst: InstId| body.as_load(inst.into()) == Some(local.into());
    let block = body.block_of(store);
    let mut before = std::iter::successors(Some(store), |&inst| body.previous(inst)).take_while(|&inst| inst != local);
    users().all(|user| dominance.dominates(block, body.block_of(user))) && !before.any(is_read_early)
}

/// Rewrites the loads and stores of a part as accesses to the whole local.
fn access_whole(body: &mut Body, module: &Module, local: InstId, part: InstId) {
    let place = crate::util::place::Place::new(body, module, part.into());
    let whole_ty = pointee(module, body[local].ty);
    let users: SmallVec<[InstId; 4]> = body.uses(part).map(|found| found.user).collect();
    for access in users {
        if matches!(body[access].op, Op::Deref(_)) {
            continue;
        }
        let whole = emit(body, access, Intrinsic::Load, whole_ty, &[local.into()]).into();
        if let [_, value] = operands(body, access)[..] {
            let whole = insert(body, module, access, whole, value, &place.path);
            emit_store(body, access, local.into(), whole);
            body.remove(access);
        } else {
            let element = extract(body, module, access, whole, &place.path);
            body.replace(access, element);
        }
    }
}

/// A path's constant indices, and its last if that varies.
fn split_path<'a>(module: &Module, path: &'a [Value]) -> Option<(&'a [Value], &'a [Value])> {
    (path.len() > 1 && module.bits(path[path.len() - 1]).is_none()).then(|| path.split_at(path.len() - 1))
}

fn extract(body: &mut Body, module: &Module, before: InstId, whole: Value, path: &[Value]) -> Value {
    if let Some((fixed, lane)) = split_path(module, path) {
        let vector = extract(body, module, before, whole, fixed);
        return extract(body, module, before, vector, lane);
    }
    let ty = part_type(module, body.type_of(module, whole), path).unwrap_or(TypeId::VOID);
    let srcs: Values = [whole].into_iter().chain(path.iter().copied()).collect();
    if path.is_empty() { whole } else { emit(body, before, AluOp::Extract, ty, &srcs).into() }
}

fn insert(body: &mut Body, module: &Module, before: InstId, whole: Value, part: Value, path: &[Value]) -> Value {
    if let Some((fixed, lane)) = split_path(module, path) {
        let vector = extract(body, module, before, whole, fixed);
        let vector = insert(body, module, before, vector, part, lane);
        return insert(body, module, before, whole, vector, fixed);
    }
    let srcs: Values = [whole, part].into_iter().chain(path.iter().copied()).collect();
    if path.is_empty() { part } else { emit(body, before, AluOp::Insert, body.type_of(module, whole), &srcs).into() }
}

/// What is left of a local's accesses once those within a block have met.
#[derive(Default)]
struct Accesses {
    /// The last store of each block that has one, or the local itself.
    stores: SmallVec<[InstId; 2]>,
    /// The loads that no store in their block comes before.
    loads: SmallVec<[InstId; 2]>,
}

/// Turns locals that are only loaded and stored whole into SSA values.
pub fn promote(body: &mut Body, module: &Module, dominance: &Dominance, locals: &[InstId]) {
    if locals.is_empty() {
        return;
    }
    let mut accesses: SecondaryMap<InstId, Accesses> =
        locals.iter().map(|&local| (local, Accesses::default())).collect();
    let mut order = Vec::with_capacity(locals.len());
    for inst in body.all_insts() {
        let pointer = match body[inst].op {
            Op::Deref(Deref::Local) => Some(inst),
            Op::Intrinsic(Intrinsic::Load | Intrinsic::Store) => body.srcs(inst)[0].value.inst(),
            _ => None,
        };
        let Some((local, seen)) = pointer.and_then(|local| Some((local, accesses.get_mut(local)?))) else { continue };
        let earlier = seen.stores.last().copied().filter(|&store| body.block_of(store) == body.block_of(inst));
        match (body[inst].op, earlier) {
            (Op::Intrinsic(Intrinsic::Load), Some(store)) => body.replace(inst, stored(body, module, store)),
            (Op::Intrinsic(Intrinsic::Load), None) => seen.loads.push(inst),
            _ => {
                describe(body, local, stored(body, module, inst));
                if let Some(store) = earlier.and_then(|_| seen.stores.pop()).filter(|&store| store != local) {
                    body.remove(store);
                }
                seen.stores.push(inst);
                order.extend((inst == local).then_some(local));
            }
        }
    }
    let mut frontiers = None;
    for local in order {
        let Accesses { stores, loads } = &accesses[local];
        if !loads.is_empty() {
            let frontiers = frontiers.get_or_insert_with(|| Frontiers::new(body, dominance));
            connect(body, module, frontiers, local, stores, loads);
        }
        stores.iter().filter(|&&store| store != local).for_each(|&store| body.remove(store));
        body.remove(local);
    }
}

/// The value that a store, or a local as it is made, leaves.
fn stored(body: &Body, module: &Module, store: InstId) -> Value {
    body.srcs(store).last().map_or_else(|| Value::Undef(pointee(module, body[store].ty)), |src| src.value)
}

/// Gives each load the value that reaches its block.
fn connect(
    body: &mut Body,
    module: &Module,
    frontiers: &mut Frontiers,
    local: InstId,
    stores: &[InstId],
    loads: &[InstId],
) {
    let is_relaxed = body[local].flags.contains(Flags::RELAXED) || module[body[local].attrs].has(Known::Relaxed);
    let flags = if is_relaxed { Flags::RELAXED } else { Flags::empty() };
    let phi = InstData::new(Op::Phi, pointee(module, body[local].ty)).with_flags(flags);
    let definitions: SmallVec<[(BlockId, Value); 4]> =
        stores.iter().map(|&store| (body.block_of(store), stored(body, module, store))).collect();
    let mut variable = frontiers.variable(phi, &definitions);
    // A stored value may be one of these loads, so each stays, as a copy, until all are known.
    for &load in loads {
        let value = variable.at_start(body, body.block_of(load));
        body.set_src(load, 0, value);
    }
    for phi in variable.finish(body) {
        describe(body, local, phi.into());
    }
    for &load in loads {
        body.replace(load, body.srcs(load)[0].value);
    }
}

/// Tells a debugger that a value is now the local's source variable.
fn describe(body: &mut Body, local: InstId, value: Value) {
    if let (Some(variable), Some(inst)) = (body.note(local).variable, value.inst())
        && !matches!(body[inst].op, Op::Deref(_) | Op::Param)
    {
        let mut note = body.note(inst);
        note.variable.get_or_insert(variable);
        body.set_note(inst, note);
    }
}
