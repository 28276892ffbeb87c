//! Common subexpression elimination.

use std::hash::BuildHasher;

use hashbrown::hash_table::{Entry, HashTable};
use nir::{BlockId, Body, Flags, InstData, InstId, Op, Props, Src, Traits};
use rustc_hash::FxBuildHasher;

use crate::util::removal;
use crate::{Context, Outcome, PassResult};

/// Replaces each instruction that depends on its sources alone with an equal one that dominates it.
pub fn cse(body: &mut Body, cx: &mut Context) -> PassResult {
    let dominance = cx.dominance(body);
    let mut seen = HashTable::<(u64, InstId)>::with_capacity(body.inst_count());
    let mut outcome = Outcome::Unchanged;
    for &block in dominance.preorder() {
        let mut next = Some(body.first_inst(block));
        while let Some(inst) = next {
            next = body.next(inst);
            let (op, effects) = (body[inst].op, body.effects(cx.module, inst));
            if !effects.has(Traits::REORDER) && op != Op::Phi {
                continue;
            }
            // Other lanes may take part in another block, and a phi means something only in its own.
            let home = (effects.has(Traits::CROSS_LANE) || op == Op::Phi).then_some(block);
            let hash = hash(body, inst, home);
            let is_equal = |&(other_hash, other): &(u64, InstId)| {
                other_hash == hash
                    && are_equal(body, inst, other)
                    && home.is_none_or(|home| home == body.block_of(other))
            };
            match seen.entry(hash, is_equal, |&(hash, _)| hash) {
                Entry::Occupied(earlier) if dominance.dominates(body.block_of(earlier.get().1), block) => {
                    body.replace(inst, earlier.get().1.into());
                    outcome |= removal(op);
                }
                // In preorder, one that does not dominate this block will dominate no later one.
                entry => _ = entry.insert((hash, inst)),
            }
        }
    }
    Ok(outcome)
}

/// It is the same for any order of the first two sources.
fn hash(body: &Body, inst: InstId, home: Option<BlockId>) -> u64 {
    let InstData { op, ty, attrs, .. } = body[inst];
    let of_source = |(at, src): (usize, &Src)| FxBuildHasher.hash_one((at.max(1), src.value, src.swizzle));
    let sources = body.srcs(inst).iter().enumerate().map(of_source).fold(0, u64::wrapping_add);
    FxBuildHasher.hash_one((sources, op, ty, attrs, body[inst].indices(), home))
}

fn are_equal(body: &Body, a: InstId, b: InstId) -> bool {
    // The one that stays inherits this flag.
    let data = |inst: InstId| body[inst].with_flags(Flags::NONUNIFORM);
    let are_commuted = |a: &[Src], b: &[Src]| matches!((a, b), ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b, rest) == (d, c, others));
    let commutes = matches!(body[a].op, Op::Alu(op) if op.has(Props::COMMUTATIVE));
    data(a) == data(b) && (body.srcs(a) == body.srcs(b) || (commutes && are_commuted(body.srcs(a), body.srcs(b))))
}
