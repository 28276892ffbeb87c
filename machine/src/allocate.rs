//! Register allocation by linear scan. Nothing is spilled: a shader fits, or it is refused with its pressure.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bitvec::vec::BitVec;

use crate::CompileError;
use crate::liveness::{Span, pressure, spans};
use crate::program::{Operand, Program, RegisterFile, RegisterUsage};

/// Virtual registers that get consecutive words.
struct Request {
    members: Vec<Span>,
    first: usize,
    /// A virtual register whose word would make a copy needless.
    hint: Option<u32>,
}

pub fn allocate(program: &mut Program) -> Result<(), CompileError> {
    let (target, spans) = (program.target, spans(program));
    let (requests, mut assigned) = (requests(program, &spans), vec![None; spans.len()]);
    let vector = (RegisterFile::Vector, target.registers.count, target.registers.channels, program.payload());
    let scalar = target.scalar_unit.as_ref().map(|unit| (RegisterFile::Scalar, unit.registers, 1, 0));
    for (file, limit, channels, reserved) in [vector].into_iter().chain(scalar) {
        let (pressure, room) = (pressure(&spans, file), (limit - reserved) * channels);
        let own = requests.iter().filter(|request| request.members[0].def.reg.file == file);
        let ample = room.min(pressure + pressure / 4 + channels) as usize;
        let words = if pressure > room { pressure } else { scan(own, channels as usize, ample, &mut assigned) };
        let used = reserved + words.div_ceil(channels);
        if used > limit {
            return Err(CompileError::DoesNotFit { target: target.name, file, needed: used, pressure, limit });
        }
        program.usage.push(RegisterUsage { file, pressure, used, limit });
    }
    for block in &mut program.blocks {
        for inst in &mut block.insts {
            let reads = inst.srcs.iter_mut().filter_map(|source| match &mut source.operand {
                Operand::Reg(reg) => Some(reg),
                _ => None,
            });
            for reg in reads.chain(inst.dsts.iter_mut().map(|def| &mut def.reg)) {
                reg.index = assigned[reg.index as usize].unwrap_or(0) as u32;
            }
        }
        block.insts.retain(|inst| !inst.is_idle_copy());
    }
    Ok(())
}

fn requests(program: &Program, spans: &[Option<Span>]) -> Vec<Request> {
    let (mut requests, mut seen) = (Vec::new(), BitVec::<usize>::repeat(false, spans.len()));
    for inst in program.insts() {
        // Masks may stand among a load's results, and are then in another file.
        for defs in inst.dsts.chunk_by(|a, b| a.reg.file == b.reg.file) {
            let members: Vec<Span> = defs.iter().filter_map(|def| spans[def.reg.index as usize]).collect();
            if !seen.replace(defs[0].reg.index as usize, true) {
                let first = members.iter().map(|span| span.first).min().unwrap_or(0);
                requests.push(Request { members, first, hint: inst.copied().map(|reg| reg.index) });
            }
        }
    }
    requests.sort_by_key(|request| request.first);
    requests
}

/// Gives each request the lowest words that are free, and tells how many words that takes in all.
fn scan<'a>(
    requests: impl Iterator<Item = &'a Request>,
    channels: usize,
    ample: usize,
    assigned: &mut [Option<usize>],
) -> u32 {
    let (mut taken, mut ends) = (BitVec::<usize>::new(), BinaryHeap::<Reverse<(usize, usize)>>::new());
    for (turn, request) in requests.enumerate() {
        while let Some(&Reverse((_, word))) = ends.peek().filter(|Reverse((last, _))| *last < request.first) {
            taken.set(word, false);
            ends.pop();
        }
        let size: usize = request.members.iter().map(|span| span.def.words().len()).sum();
        let is_free = |&at: &usize| (at..taken.len().min(at + size)).all(|word| !taken[word]);
        // A channel is also a slot, so single words take the channels in turn while that stays below `ample`.
        let (from, step) = if size == 1 { (turn % channels, channels) } else { (0, channels.max(2)) };
        let in_turn = (from..).step_by(step).find(is_free);
        let reused = (0..).find(is_free).filter(|_| size == 1 && in_turn >= Some(ample));
        let hinted = request.hint.and_then(|hint| assigned[hint as usize]).filter(is_free);
        let mut word = hinted.or(reused).or(in_turn).unwrap_or(0);
        taken.resize(taken.len().max(word + size), false);
        for span in &request.members {
            assigned[span.def.reg.index as usize] = Some(word);
            for _ in span.def.words() {
                taken.set(word, true);
                ends.push(Reverse((span.last, word)));
                word += 1;
            }
        }
    }
    taken.len() as u32
}
