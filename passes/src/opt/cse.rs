//! Common subexpression elimination.

use std::hash::BuildHasher;

use hashbrown::hash_table::{Entry, HashTable};
use nir::{BlockId, Body, Flags, InstData, InstId, Op, Props, Src, Traits};
use rustc_hash::FxBuildHasher;

use crate::{Context, Outcome, PassResult, Preserved};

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
            let key = Key::new(body, inst, home);
            let hash = FxBuildHasher.hash_one(&key);
            let is_equal = |&(other_hash, other): &(u64, InstId)| {
                other_hash == hash && key == Key::new(body, other, home.map(|_| body.block_of(other)))
            };
            match seen.entry(hash, is_equal, |&(hash, _)| hash) {
                Entry::Occupied(earlier) if dominance.dominates(body.block_of(earlier.get().1), block) => {
                    body.replace(inst, earlier.get().1.into());
                    let calls = if matches!(op, Op::Call(_)) { Preserved::NONE } else { Preserved::CALL_GRAPH };
                    outcome |= Outcome::Changed(Preserved::CONTROL_FLOW | calls);
                }
                // In preorder, one that does not dominate this block will dominate no later one.
                entry => _ = entry.insert((hash, inst)),
            }
        }
    }
    Ok(outcome)
}

#[derive(Hash, PartialEq, Eq)]
struct Key<'a> {
    data: InstData,
    home: Option<BlockId>,
    commuted: Option<[Src; 2]>,
    rest: &'a [Src],
}

impl<'a> Key<'a> {
    fn new(body: &'a Body, inst: InstId, home: Option<BlockId>) -> Self {
        let mut data = body[inst];
        // The one that stays inherits this mark.
        data.flags.remove(Flags::NONUNIFORM);
        let (commuted, rest) = match (data.op, body.srcs(inst)) {
            (Op::Alu(op), &[a, b, ref rest @ ..]) if op.has(Props::COMMUTATIVE) => (Some([a.min(b), a.max(b)]), rest),
            (_, srcs) => (None, srcs),
        };
        Self { data, home, commuted, rest }
    }
}
