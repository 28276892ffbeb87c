//! Which values are still needed where control enters and leaves each block.
//!
//! Each value is followed back from its uses to its definition, so the work is the size of the answer.

use bitvec::array::BitArray;

use crate::{BlockId, Body, IdMap, InstId, Op};

const CHUNK: usize = usize::BITS as usize;

/// A set of numbers that stores only its chunks that are not empty, and is filled in rising order.
#[derive(Clone, Debug, Default)]
struct SparseSet {
    chunks: Vec<(usize, BitArray<[usize; 1]>)>,
}

impl SparseSet {
    /// Adds a number that no member exceeds, and says whether it is new.
    fn push(&mut self, number: usize) -> bool {
        if self.chunks.last().is_none_or(|&(index, _)| index != number / CHUNK) {
            self.chunks.push((number / CHUNK, BitArray::ZERO));
        }
        self.chunks.last_mut().is_some_and(|(_, bits)| !bits.replace(number % CHUNK, true))
    }

    fn contains(&self, number: usize) -> bool {
        let found = self.chunks.binary_search_by_key(&(number / CHUNK), |&(index, _)| index);
        found.is_ok_and(|at| self.chunks[at].1[number % CHUNK])
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.chunks.iter().flat_map(|(index, bits)| bits.iter_ones().map(move |bit| index * CHUNK + bit))
    }
}

#[derive(Clone, Debug, Default)]
struct BlockSets {
    live_in: SparseSet,
    live_out: SparseSet,
}

/// The results of instructions that are live across the ends of blocks.
///
/// A phi reads its source at the end of that edge's predecessor, and is not live into its own block.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// The values that leave their block, in program order. The sets hold indices into this.
    values: Vec<InstId>,
    numbers: IdMap<InstId, usize>,
    sets: IdMap<BlockId, BlockSets>,
}

impl Liveness {
    /// Analyses a body.
    pub fn new(body: &Body) -> Self {
        let sets = body.blocks().map(|block| (block, BlockSets::default())).collect();
        let mut liveness = Self { values: Vec::new(), numbers: IdMap::new(), sets };
        let mut leaves = Vec::new();
        for value in body.all_insts() {
            liveness.follow(body, value, &mut leaves);
        }
        liveness
    }

    /// Whether a value from another block may be read in or after this one.
    pub fn is_live_in(&self, value: InstId, block: BlockId) -> bool {
        self.numbers.get(value).is_some_and(|&number| self.sets[block].live_in.contains(number))
    }

    /// Whether a value may be read after this block, or by a phi on one of its edges.
    pub fn is_live_out(&self, value: InstId, block: BlockId) -> bool {
        self.numbers.get(value).is_some_and(|&number| self.sets[block].live_out.contains(number))
    }

    /// The values that are live into a block, in program order.
    pub fn live_in(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.sets[block].live_in.iter().map(|number| self.values[number])
    }

    /// The values that are live out of a block, in program order.
    pub fn live_out(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.sets[block].live_out.iter().map(|number| self.values[number])
    }

    /// Marks all the blocks that a value crosses. `leaves` is the work list: blocks that it is live out of.
    fn follow(&mut self, body: &Body, value: InstId, leaves: &mut Vec<BlockId>) {
        let (home, number) = (body.block_of(value), self.values.len());
        let enter = |sets: &mut BlockSets, block, leaves: &mut Vec<BlockId>| {
            if block != home && sets.live_in.push(number) {
                leaves.extend(body.predecessors(block));
            }
        };
        let mut crosses = false;
        for used in body.uses(value) {
            let block = body.block_of(used.user);
            if body[used.user].op == Op::Phi {
                leaves.push(body.block_of(body.edges(block)[used.index]));
            } else {
                enter(&mut self.sets[block], block, leaves);
            }
            crosses |= block != home || !leaves.is_empty();
        }
        while let Some(block) = leaves.pop() {
            self.sets[block].live_out.push(number);
            enter(&mut self.sets[block], block, leaves);
        }
        if crosses {
            self.numbers.insert(value, number);
            self.values.push(value);
        }
    }
}
