//! What must come before what in a block, and an order that hides latency.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::program::{Inst, Program, Reg};
use crate::target::{Order, Target};

/// How far an instruction may move ahead. It bounds both the work and the registers that scheduling costs.
pub const WINDOW: usize = 32;

#[derive(Clone, Copy)]
pub struct Need {
    pub on: usize,
    /// Whether the earlier instruction only reads what this one writes.
    pub is_overwrite: bool,
}

/// What each instruction needs of earlier ones. Memory and fixed instructions count as two more registers.
pub fn dependencies(insts: &[Inst]) -> Vec<SmallVec<[Need; 4]>> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Resource {
        Register(Reg),
        Memory,
        Place,
    }
    let mut users = FxHashMap::<Resource, (Option<usize>, Vec<usize>)>::default();
    let needs_of = |(at, inst): (usize, &Inst)| {
        let mut needs = SmallVec::new();
        let reads = inst.reads().map(|def| (Resource::Register(def.reg), false));
        let writes = inst.dsts.iter().map(|def| (Resource::Register(def.reg), true));
        let memory = (inst.order != Order::Free).then_some((Resource::Memory, inst.order >= Order::Writes));
        for (resource, is_write) in
            reads.chain(writes).chain(memory).chain([(Resource::Place, inst.order == Order::Fixed)])
        {
            let (writer, readers) = users.entry(resource).or_default();
            needs.extend(writer.map(|on| Need { on, is_overwrite: false }));
            if is_write {
                needs.extend(readers.drain(..).filter(|&on| on != at).map(|on| Need { on, is_overwrite: true }));
                *writer = Some(at);
            } else {
                readers.push(at);
            }
        }
        needs
    };
    insts.iter().enumerate().map(needs_of).collect()
}

/// Takes whichever instruction can start first, and of those the one with the longest path after it.
pub fn schedule(target: &Target, insts: &mut Vec<Inst>) {
    let needs = dependencies(insts);
    let latencies: Vec<u64> = insts.iter().map(|inst| inst.timing(target).latency.into()).collect();
    let delay = |need: &Need| if need.is_overwrite { 0 } else { latencies[need.on] };
    let (mut heights, mut followers) = (latencies.clone(), vec![Vec::new(); insts.len()]);
    for at in (0..insts.len()).rev() {
        for need in &needs[at] {
            heights[need.on] = heights[need.on].max(heights[at] + delay(need));
            followers[need.on].push((at, delay(need)));
        }
    }
    let mut unmet: Vec<usize> = needs.iter().map(|needs| needs.len()).collect();
    let (mut waiting, mut earliest, mut now) = (VecDeque::from_iter(0..insts.len()), vec![0; insts.len()], 0);
    let mut unplaced: Vec<Option<Inst>> = insts.drain(..).map(Some).collect();
    while let Some(&first) = waiting.front() {
        let ready =
            waiting.iter().enumerate().take_while(|&(_, &at)| at < first + WINDOW).filter(|&(_, &at)| unmet[at] == 0);
        let best = ready.min_by_key(|&(_, &at)| (earliest[at].max(now), Reverse(heights[at])));
        let (position, &at) = best.unwrap_or((0, &first));
        waiting.remove(position);
        now = now.max(earliest[at]);
        for &(follower, delay) in &followers[at] {
            unmet[follower] -= 1;
            earliest[follower] = earliest[follower].max(now + delay);
        }
        now += 1;
        insts.extend(unplaced[at].take());
    }
}

/// Removes the instructions that nothing with an effect depends on, such as a lane of an input that is not read.
pub fn remove_unused(program: &mut Program) {
    let mut sources = FxHashMap::<Reg, Vec<Reg>>::default();
    let mut pending = Vec::new();
    for inst in program.insts() {
        let reads = || inst.reads().map(|def| def.reg);
        pending.extend(reads().filter(|_| inst.order >= Order::Writes));
        inst.dsts.iter().for_each(|def| sources.entry(def.reg).or_default().extend(reads()));
    }
    let mut needed = FxHashSet::default();
    while let Some(reg) = pending.pop() {
        needed.insert(reg);
        pending.extend(sources.remove(&reg).unwrap_or_default());
    }
    let is_needed = |inst: &Inst| inst.order >= Order::Writes || inst.dsts.iter().any(|def| needed.contains(&def.reg));
    program.blocks.iter_mut().for_each(|block| block.insts.retain(is_needed));
}
