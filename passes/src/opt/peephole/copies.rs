//! Instructions that give a value that is already there.

use nir::{AluOp, Intrinsic, Op, Value};

use crate::util::given_by;
use crate::util::rewriter::Rewriter;

pub fn copy(rw: &mut Rewriter) -> Option<()> {
    let ty = rw.data().ty;
    let value = match rw.data().op {
        Op::Intrinsic(Intrinsic::ImageOf) => {
            let combined = given_by(rw.body, rw.body.srcs(rw.inst)[0].value, Intrinsic::CombineSampler)?;
            rw.body.srcs(combined)[0].value
        }
        Op::Alu(AluOp::Mov | AluOp::Bitcast | AluOp::CopyLogical | AluOp::Select) => {
            match rw.alu(rw.inst.into()).as_ref().map(|(op, values)| (*op, &values[..]))? {
                (_, &[value]) if rw.ty(value) == ty => value,
                (op, &[value]) => return rw.rewrite(op, &rw.matches(value, op)?),
                (_, &[_, a, b]) if a == b || matches!(b, Value::Undef(_)) => a,
                (_, &[_, Value::Undef(_), b]) => b,
                (_, &[condition, a, b]) => {
                    if rw.module.bits(condition)? != 0 {
                        a
                    } else {
                        b
                    }
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    (rw.ty(value) == ty).then(|| rw.replace(value))?
}

/// A phi that sees only one value, beside itself.
pub fn phi(rw: &mut Rewriter) -> Option<()> {
    if rw.data().op != Op::Phi {
        return None;
    }
    let (mut only, mut sees_undefined) = (None, false);
    for src in rw.body.srcs(rw.inst) {
        match src.value {
            Value::Undef(_) => sees_undefined = true,
            value if value == rw.inst.into() || *only.get_or_insert(value) == value => {}
            _ => return None,
        }
    }
    // The edges that bring nothing may come from where an instruction was never run.
    let block = rw.body.block_of(rw.inst);
    let is_available = |inst| rw.body.block_of(inst) != block && rw.dominance.dominates(rw.body.block_of(inst), block);
    if sees_undefined && only.and_then(Value::inst).is_some_and(|inst| !is_available(inst)) {
        return None;
    }
    rw.replace(only.unwrap_or(Value::Undef(rw.data().ty)))
}
