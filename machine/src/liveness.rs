//! The span of the listing in which each virtual register is live.
//!
//! A span has no holes, because a wave that splits runs both arms of a branch, one after the other.

use bitvec::vec::BitVec;

use crate::program::{Def, Program, RegisterFile};

/// Instruction `n` reads at `2n` and writes at `2n + 1`.
#[derive(Clone, Copy)]
pub struct Span {
    pub def: Def,
    pub first: usize,
    pub last: usize,
}

/// The span of each register that is mentioned, by its number.
pub fn spans(program: &Program) -> Vec<Option<Span>> {
    let count = program.insts().flat_map(|inst| &inst.dsts).map(|def| def.reg.index as usize + 1).max().unwrap_or(0);
    let (mut spans, mut starts) = (vec![None::<Span>; count], vec![0]);
    // The blocks that read each register before they write it, and those that write it.
    let (mut readers, mut writers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    let mut predecessors = vec![Vec::new(); program.blocks.len() + 1];
    for (number, block) in program.blocks.iter().enumerate() {
        for (inst, place) in block.insts.iter().zip((starts[number]..).step_by(2)) {
            let writes = inst.dsts.iter().map(|&def| (def, true));
            for (def, is_write) in inst.reads().map(|def| (def, false)).chain(writes) {
                let (index, place) = (def.reg.index as usize, place + usize::from(is_write));
                spans[index].get_or_insert(Span { def, first: place, last: place }).last = place;
                if writers[index].last() != Some(&number) {
                    let blocks = if is_write { &mut writers } else { &mut readers };
                    blocks[index].push(number);
                }
            }
            inst.target.into_iter().for_each(|target| predecessors[target].push(number));
        }
        starts.push(starts[number] + 2 * block.insts.len());
    }
    // Each register is followed back from its readers, so the work is the size of the answer.
    let mut live_in: BitVec = BitVec::repeat(false, program.blocks.len());
    for ((span, mut pending), writers) in spans.iter_mut().zip(readers).zip(writers) {
        let (Some(span), mut marked) = (span, Vec::new()) else { continue };
        while let Some(block) = pending.pop() {
            if !live_in.replace(block, true) {
                marked.push(block);
                span.first = span.first.min(starts[block]);
                for &from in &predecessors[block] {
                    span.last = span.last.max(starts[from + 1]);
                    pending.extend(writers.binary_search(&from).is_err().then_some(from));
                }
            }
        }
        marked.into_iter().for_each(|block| live_in.set(block, false));
        // Lanes that have left a loop wait with their values while the others go round again, and some
        // instructions write every lane.
        let home = starts.partition_point(|&start| start <= span.first) - 1;
        let loops = std::iter::successors(program.blocks[home].innermost_loop, |&id| program.loops[id].parent);
        for left in loops.map(|id| &program.loops[id].blocks).take_while(|left| span.last >= starts[left.end]) {
            span.first = starts[left.start];
        }
    }
    spans
}

/// The most words of a file that are live at once.
pub fn pressure(spans: &[Option<Span>], file: RegisterFile) -> u32 {
    let changes = spans.iter().flatten().filter(|span| span.def.reg.file == file).flat_map(|span| {
        let words = span.def.words().len() as i32;
        [(span.first, words), (span.last + 1, -words)]
    });
    let mut changes: Vec<(usize, i32)> = changes.collect();
    changes.sort_unstable();
    let sum = |(live, most): (i32, i32), &(_, change): &(usize, i32)| (live + change, most.max(live + change));
    changes.iter().fold((0, 0), sum).1 as u32
}
