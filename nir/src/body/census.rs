//! Counts the instructions of each op, so that a pass with nothing to do need not look.

use super::Body;
use crate::{AluOp, Deref, FuncId, Intrinsic, Op};

const FIRST_ALU: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct Census([u32; FIRST_ALU + AluOp::ALL.len()]);

impl Census {
    pub const EMPTY: Self = Self([0; _]);

    #[inline]
    pub fn of(&mut self, op: Op) -> &mut u32 {
        &mut self.0[slot(op)]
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
        self.census.0[slot(op.into())] > 0
    }

    /// Whether it calls any function, in constant time.
    #[inline]
    pub fn has_calls(&self) -> bool {
        self.may_have(Op::Call(FuncId::at(0)))
    }
}
