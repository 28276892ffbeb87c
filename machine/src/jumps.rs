//! Takes out the jumps that structured control flow leaves over. Until [`fall_through`], each way out is a jump.

use crate::program::{Inst, Program};
use crate::tables::Service;

/// Appends to a block the next one, if nothing else leads there. Copies then coalesce and latency hides across both.
pub fn join_blocks(program: &mut Program) {
    let mut entries = vec![0; program.blocks.len()];
    program.insts().filter_map(|inst| inst.target).for_each(|to| entries[to] += 1);
    let mut last_with_code = 0;
    for (at, entries) in entries.into_iter().enumerate().skip(1) {
        let Ok([first, second]) = program.blocks.get_disjoint_mut([last_with_code, at]) else { continue };
        let is_only_exit = |jump: &Inst| jump.service() == Some(Service::Jump) && jump.target == Some(at);
        let goes_straight_on = match &first.insts[..] {
            [.., before, _] if before.target.is_some() => false,
            insts => insts.last().is_some_and(is_only_exit) && entries == 1,
        };
        if goes_straight_on && (first.innermost_loop, first.weight) == (second.innermost_loop, second.weight) {
            first.insts.pop();
            first.insts.append(&mut second.insts);
        } else if !second.insts.is_empty() {
            last_with_code = at;
        }
    }
}

/// Sends each jump past the blocks that only jump forward. A jump back stays, since lanes meet there.
pub fn thread(program: &mut Program) {
    let mut destinations: Vec<usize> = (0..program.blocks.len()).collect();
    for (at, block) in program.blocks.iter_mut().enumerate().skip(1).rev() {
        if let [jump] = &block.insts[..]
            && let Some(to) = jump.target.filter(|&to| to > at)
        {
            destinations[at] = destinations[to];
            block.insts.clear();
        }
    }
    let targets = program.blocks.iter_mut().flat_map(|block| &mut block.insts).filter_map(|inst| inst.target.as_mut());
    targets.for_each(|to| *to = destinations[*to]);
}

/// Removes the jumps to the code that comes next, turning a branch round where that saves one.
pub fn fall_through(program: &mut Program) {
    let mut next_with_code = program.blocks.len();
    for (at, block) in program.blocks.iter_mut().enumerate().rev() {
        let goes_on = |inst: &Inst| inst.target.is_some_and(|to| (at + 1..=next_with_code).contains(&to));
        while block.insts.pop_if(|last| goes_on(last)).is_some() {}
        if let [.., branch, jump] = &mut block.insts[..]
            && goes_on(branch)
            && jump.service() == Some(Service::Jump)
            && let Some(opposite) = branch.service().and_then(opposite).and_then(|it| program.target.opcode_for(it))
        {
            (branch.opcode, branch.target) = (opposite, jump.target);
            block.insts.pop();
        }
        if !block.insts.is_empty() {
            next_with_code = at;
        }
    }
}

fn opposite(branch: Service) -> Option<Service> {
    match branch {
        Service::BranchIf => Some(Service::BranchUnless),
        Service::BranchUnless => Some(Service::BranchIf),
        Service::SplitIf => Some(Service::SplitUnless),
        Service::SplitUnless => Some(Service::SplitIf),
        _ => None,
    }
}
