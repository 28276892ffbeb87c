//! Local rewrites. Each family is a pass of its own, and `simplify` tries them all in one walk.

mod aggregates;
mod copies;
mod derefs;
mod edits;
mod fold;
mod lanes;
mod matrices;
mod vectors;

use nir::{AluOp, Body, Deref, Intrinsic, Op};

use crate::util::rewriter::{Rewriter, rewrite_all};
use crate::{Context, PassResult, rules};

pub use fold::aggregate as fold_aggregate;

/// After its first walk of a function, it looks only near what has been edited since the last.
pub fn simplify(body: &mut Body, cx: &mut Context) -> PassResult {
    let mut edits = edits::Edits::since(cx.start_simplifying(body));
    rewrite_all(body, cx, |rw| edits.are_near(rw.body, rw.inst).then(|| any_peephole(rw))?)
}

fn any_peephole(rw: &mut Rewriter) -> Option<()> {
    match rw.data().op {
        Op::Phi => copies::phi(rw),
        Op::Deref(Deref::Element) => derefs::merge(rw).or_else(|| rules::peephole(rw)),
        Op::Intrinsic(Intrinsic::Load) => derefs::widen_load(rw),
        Op::Intrinsic(Intrinsic::ImageOf) | Op::Alu(AluOp::Mov) => copies::copy(rw),
        Op::Alu(AluOp::Construct | AluOp::Extract | AluOp::Insert | AluOp::Shuffle) => {
            fold::fold(rw).or_else(|| composite(rw))
        }
        Op::Alu(AluOp::Transpose | AluOp::MatVec | AluOp::VecMat | AluOp::MatMul) => {
            fold::fold(rw).or_else(|| matrices::transposed(rw))
        }
        Op::Alu(AluOp::Bitcast | AluOp::CopyLogical | AluOp::Select) => {
            fold::fold(rw).or_else(|| copies::copy(rw)).or_else(|| rules::peephole(rw))
        }
        Op::Alu(_) => fold::fold(rw).or_else(|| rules::peephole(rw)),
        _ => None,
    }
}

fn composite(rw: &mut Rewriter) -> Option<()> {
    aggregates::aggregate(rw).or_else(|| vectors::vector(rw))
}

pub fn fold_constants(body: &mut Body, cx: &mut Context) -> PassResult {
    rewrite_all(body, cx, fold::fold)
}

pub fn propagate_copies(body: &mut Body, cx: &mut Context) -> PassResult {
    rewrite_all(body, cx, |rw| copies::copy(rw).or_else(|| composite(rw)))
}

pub fn simplify_phis(body: &mut Body, cx: &mut Context) -> PassResult {
    rewrite_all(body, cx, copies::phi)
}

/// Undoes the parts of the canonical form that came to nothing.
pub fn compact(body: &mut Body, cx: &mut Context) -> PassResult {
    rewrite_all(body, cx, |rw| derefs::narrow_load(rw).or_else(|| aggregates::join_extracts(rw)))
}
