//! Counts the instructions of each op and lists the locals, so that a pass need not look for them.

use super::Body;
use crate::{AluOp, Deref, FuncId, InstId, Intrinsic, Op};

const FIRST_ALU: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Census {
    counts: [u32; FIRST_ALU + AluOp::ALL.len()],
    /// Every instruction that is a local or was one, in ascending order.
    pub locals: Vec<InstId>,
}

impl Census {
    pub const EMPTY: Self = Self { counts: [0; _], locals: Vec::new() };

    #[inline(always)]
    pub fn add(&mut self, inst: InstId, op: Op) {
        self.counts[slot(op)] += 1;
        if op == Op::Deref(Deref::Local) {
            self.add_local(inst);
        }
    }

    #[inline(never)]
    fn add_local(&mut self, inst: InstId) {
        if self.locals.last() < Some(&inst) {
            self.locals.push(inst);
        } else if let Err(at) = self.locals.binary_search(&inst) {
            self.locals.insert(at, inst);
        }
    }

    #[inline]
    pub fn remove(&mut self, op: Op) {
        self.counts[slot(op)] -= 1;
    }
}

#[inline]
fn slot(op: Op) -> usize {
    match op {
        Op::Alu(op) => FIRST_ALU + op as usize,
        Op::Intrinsic(Intrinsic::Load) => 0,
        Op::Intrinsic(Intrinsic::Store) => 1,
        Op::Intrinsic(_) => 2,
        Op::Deref(Deref::Local) => 3,
        Op::Tex(_) => 4,
        Op::Call(_) => 5,
        Op::Phi => 6,
        _ => 7,
    }
}

impl Body {
    /// Whether some instruction may have this op, in constant time. `false` is always right.
    ///
    /// `true` is exact for an ALU op, a load, a store, a local and a phi. Any call stands for all calls, any texture
    /// op for all of those, and any other intrinsic for all the others.
    #[inline]
    pub fn may_have(&self, op: impl Into<Op>) -> bool {
        self.census.counts[slot(op.into())] > 0
    }

    /// Every local, in an order that depends on the history of edits. Quicker than a walk.
    pub fn unordered_locals(&self) -> impl Iterator<Item = InstId> {
        let is_local = |&inst: &InstId| self.contains(inst) && self[inst].op == Op::Deref(Deref::Local);
        self.census.locals.iter().copied().filter(is_local)
    }

    /// Whether it calls any function, in constant time.
    #[inline]
    pub fn has_calls(&self) -> bool {
        self.may_have(Op::Call(FuncId::at(0)))
    }
}
