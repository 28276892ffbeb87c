//! Turns locals that are only loaded and stored whole into SSA values and phis.

use nir::{BlockId, Body, Deref, Dominance, Flags, InstData, InstId, Intrinsic, Known, Module, Op, Value};
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::pointee;
use super::ssa::Frontiers;

/// What is left of a local's accesses once those within a block have met.
#[derive(Clone, Default)]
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
    // A table by instruction has room for all of them, so it holds only a number.
    let numbers: SecondaryMap<InstId, u32> = locals.iter().copied().zip(0..).collect();
    let mut accesses = vec![Accesses::default(); locals.len()];
    let mut order = Vec::with_capacity(locals.len());
    for inst in body.all_insts() {
        let pointer = match body[inst].op {
            Op::Deref(Deref::Local) => Some(inst),
            Op::Intrinsic(Intrinsic::Load | Intrinsic::Store) => body.srcs(inst)[0].value.inst(),
            _ => None,
        };
        let Some((local, &number)) = pointer.and_then(|local| Some((local, numbers.get(local)?))) else { continue };
        let seen = &mut accesses[number as usize];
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
        let Accesses { stores, loads } = &accesses[numbers[local] as usize];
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
