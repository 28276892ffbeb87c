//! Puts the instructions of a block in an order that hides latency.

use std::cmp::Reverse;
use std::collections::VecDeque;

use crate::Target;
use crate::dependencies::{Need, dependencies};
use crate::program::Inst;

/// How far an instruction may move ahead. It bounds both the work and the registers that scheduling costs.
pub const WINDOW: usize = 32;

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
