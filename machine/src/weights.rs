//! How often each block is taken to run, for one wave.

use nir::{BlockId, Body, ConstructId, ConstructKind, Divergence, Jump, Module, Nesting};
use rustc_hash::FxHashMap;

use crate::program::{Block, Loop};

/// The most trips that are counted.
const MAX_TRIPS: usize = 4096;
/// Keeps the weights of deeply nested loops finite.
const MAX_WEIGHT: f64 = 1e30;

/// The program's blocks, still empty, and its loops.
pub struct Weights {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
}

impl Weights {
    pub fn new(module: &Module, body: &Body, assumed_trips: u32) -> Self {
        let (nesting, mut loops) = (Nesting::new(body), Vec::new());
        let divergence = Divergence::new(module, body, &nesting);
        let mut blocks = vec![Block { weight: 1.0, ..Block::default() }; body.block_count()];
        let mut numbers = FxHashMap::<ConstructId, usize>::default();
        let order: Vec<BlockId> = body.blocks().collect();
        for (at, &block) in order.iter().enumerate() {
            blocks[at].innermost_loop = nesting.innermost_loop(block).map(|id| numbers[&id]);
            let (Jump::Enter(id), weight) = (body.jump(block), blocks[at].weight) else { continue };
            let (regions, merge) = (&body[id].regions, nesting.position(body[id].merge));
            blocks[merge].weight = weight;
            if body[id].kind == ConstructKind::Loop {
                let counted = nir_passes::trip_count(body, module, &nesting, id, MAX_TRIPS);
                // A loop that is left from its very end runs once more than it repeats.
                let exits = body.edges(body[id].merge).iter().map(|&exit| nesting.position(body.block_of(exit)));
                let is_bare = |&block: &BlockId| body.insts(block).nth(1).is_none();
                let is_left_at_end = exits.max().is_some_and(|last| order[last + 1..merge].iter().all(is_bare));
                let trips =
                    counted.map_or(assumed_trips, |repeats| (repeats as u32 + u32::from(is_left_at_end)).max(1));
                numbers.insert(id, loops.len());
                let parent = blocks[at].innermost_loop;
                loops.push(Loop { blocks: at + 1..merge, parent, trips, is_counted: counted.is_some() });
                for &region in regions {
                    blocks[nesting.position(region)].weight = (weight * f64::from(trips)).min(MAX_WEIGHT);
                }
                continue;
            }
            // An arm that leaves for good runs no more often than what it leaves is entered.
            let limit = |&region: &_| match body.jump(body.region_end(region)) {
                Jump::Break(left) if left != id => Some(blocks[nesting.position(body.header(left))].weight),
                Jump::Return | Jump::Discard | Jump::Terminate | Jump::Unreachable => Some(1.0),
                _ => None,
            };
            let limits: Vec<Option<f64>> = regions.iter().map(limit).collect();
            let runs_all = !divergence.is_uniform(body[id].enter.into());
            let share = |arms: usize| if runs_all { weight } else { weight / arms as f64 };
            let staying = limits.iter().filter(|limit| limit.is_none()).count();
            for (&region, limit) in regions.iter().zip(limits) {
                let weight = limit.map_or_else(|| share(staying), |limit| limit.min(share(regions.len())));
                blocks[nesting.position(region)].weight = weight;
            }
        }
        Self { blocks, loops }
    }
}
