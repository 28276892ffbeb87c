//! Keeps SSA form through edits of control flow: values go through locals, which are then promoted again.

use nir::{BlockId, Body, Deref, Dominance, InstId, Intrinsic, Module, Nesting, Op, Traits, Type, TypeId, Use, Value};
use smallvec::SmallVec;

use super::promote::promote;
use super::{emit, emit_store, is_local};

/// The locals that stand in for SSA values.
#[derive(Default)]
pub struct Demoted {
    locals: Vec<InstId>,
}

/// The instruction before which a use needs its value: for a phi, the jump of the edge.
pub fn place_of(body: &Body, found: Use) -> InstId {
    if body[found.user].op == Op::Phi { body.edges(body.block_of(found.user))[found.index] } else { found.user }
}

impl Demoted {
    /// A new local before an instruction.
    pub fn local(
        &mut self,
        body: &mut Body,
        module: &mut Module,
        before: InstId,
        ty: TypeId,
        init: Option<Value>,
    ) -> Value {
        let local = emit(body, before, Deref::Local, module.pointer_type(nir::Mode::Function, ty), init.as_slice());
        self.locals.push(local);
        local.into()
    }

    /// Sends a value to these uses through a local, made before `home`, which dominates the value and the uses.
    pub fn value(&mut self, body: &mut Body, module: &mut Module, value: InstId, uses: &[Use], home: InstId) {
        let (ty, block) = (body[value].ty, body.block_of(value));
        let local = self.local(body, module, home, ty, None);
        let after = if body[value].op == Op::Phi { Some(body.first_after_phis(block)) } else { body.next(value) };
        emit_store(body, after.unwrap_or(body.jump_inst(block)), local, value.into());
        for &found in uses {
            let load = emit(body, place_of(body, found), Intrinsic::Load, ty, &[local]);
            body.set_src(found.user, found.index, body.srcs(found.user)[found.index].with_value(load.into()));
        }
    }

    /// Replaces a block's phis with locals, made before `home`, which dominates the block's edges.
    pub fn phis(&mut self, body: &mut Body, module: &mut Module, block: BlockId, home: InstId) {
        let first = body.first_after_phis(block);
        for phi in body.phis(block).collect::<SmallVec<[_; 8]>>() {
            let local = self.local(body, module, home, body[phi].ty, None);
            for edge in 0..body.edges(block).len() {
                emit_store(body, body.edges(block)[edge], local, body.srcs(phi)[edge].value);
            }
            let load = emit(body, first, Intrinsic::Load, body[phi].ty, &[local]);
            body.replace(phi, load.into());
        }
    }

    /// Mends every use that its value does not dominate. Such a use is reached only after the value was computed.
    pub fn stranded_uses(&mut self, body: &mut Body, module: &mut Module, dominance: &Dominance) {
        let nesting = Nesting::new(body);
        // Backwards, so that what a recomputed value reads is mended in its turn.
        for value in body.all_insts().into_iter().rev() {
            let block = body.block_of(value);
            let block_of = |found: Use| body.block_of(place_of(body, found));
            let is_stranded =
                |&found: &Use| !dominance.dominates(block, block_of(found)) && dominance.is_reachable(block_of(found));
            let mut uses: SmallVec<[Use; 4]> = body.uses(value).filter(is_stranded).collect();
            if uses.is_empty() {
                continue;
            }
            uses.sort_by_key(|&found| nesting.position(block_of(found)));
            let mut home = block;
            while !uses.iter().all(|&found| dominance.dominates(home, block_of(found))) {
                home = nesting.parent(home).map_or(body.entry(), |(construct, _)| body.header(construct));
            }
            if is_local(body, value) {
                hoist_local(body, value, body.jump_inst(home));
            } else if is_recomputed(body, module, value) {
                recompute(body, value, &uses);
            } else {
                self.value(body, module, value, &uses, body.jump_inst(home));
            }
        }
    }

    /// Turns the locals back into SSA values.
    pub fn promote(self, body: &mut Body, module: &mut Module) {
        if !self.locals.is_empty() {
            promote(body, module, &Dominance::new(body), &self.locals);
        }
    }
}

/// Whether a value that no phi may carry can be computed again where it is needed.
pub fn is_recomputed(body: &Body, module: &Module, value: InstId) -> bool {
    let is_handle = !module.is_data(body[value].ty) && !matches!(module.ty(body[value].ty), Type::Opaque(_));
    let effects = || body.effects(module, value);
    is_handle && effects().has(Traits::REORDER) && !effects().has(Traits::CROSS_LANE)
}

/// Gives each use its own copy of an instruction.
pub fn recompute(body: &mut Body, value: InstId, uses: &[Use]) {
    let srcs: SmallVec<[_; 4]> = body.srcs(value).into();
    for &found in uses {
        let copy = body.insert(place_of(body, found), body[value], &srcs);
        body.set_src(found.user, found.index, copy);
    }
}

/// Moves a local up; a store takes the place of its initializer.
pub fn hoist_local(body: &mut Body, local: InstId, before: InstId) {
    if let Some(&init) = body.srcs(local).first() {
        emit_store(body, local, local.into(), init.value);
        body.set_srcs(local, &[]);
    }
    body.move_before(local, before);
}
