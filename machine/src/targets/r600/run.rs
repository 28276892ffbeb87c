//! Runs a clause from its bits. It shares no logic with the packer, so it also checks that against the limits.

use rustc_hash::FxHashSet;

use super::clause::{CONSTANT_PORTS, ClauseHeader, TRANS, decode};
use super::opcodes::Slots;
use super::word::{AluSource, AluWord, INLINE, LITERAL, TRANS_CYCLES, VECTOR_CYCLES};
use crate::target::Lane;

/// Runs a clause in one lane. All of a group's sources are read before any of its results is written.
pub(super) fn run(words: &[u32], lane: &mut dyn Lane) -> Option<()> {
    let (header, groups) = decode(words)?;
    for group in groups {
        check_limits(&header, &group.words)?;
        let read = |source: AluSource| {
            let bits = match source.sel {
                gpr @ ..128 => lane.register(gpr * 4 + source.chan),
                LITERAL => group.literals[source.chan as usize],
                sel => match header.constant(source) {
                    Some(constant) => lane.constant(constant),
                    None => INLINE.iter().find(|inline| inline.0 == sel)?.1,
                },
            };
            Some(bits & !(source.abs << 31) ^ source.neg << 31)
        };
        let compute = |word: &AluWord| {
            let result = (word.row()?.evaluate)([read(word.src[0])?, read(word.src[1])?, read(word.src[2])?]);
            let value = f32::from_bits(result);
            let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
            let is_written = word.is_op3 || (word.write, word.omod) == (1, 0);
            is_written
                .then_some((word.dst_gpr * 4 + word.dst_chan, if word.clamp == 1 { clamped.to_bits() } else { result }))
        };
        let results: Vec<(u32, u32)> = group.words.iter().map(compute).collect::<Option<_>>()?;
        results.into_iter().for_each(|(register, bits)| lane.set_register(register, bits));
    }
    Some(())
}

/// Gives `None` unless the group's slots are in order and it has ports for all that it reads.
fn check_limits(header: &ClauseHeader, group: &[AluWord]) -> Option<()> {
    let (mut slots, mut halves, mut ports) = (Vec::new(), FxHashSet::default(), [[None; 4]; 3]);
    for word in group {
        let slot = match (word.row()?.slots, word.dst_chan as usize) {
            (Slots::Trans, _) => TRANS,
            (Slots::Any, channel) if slots.contains(&channel) => TRANS,
            (_, channel) => channel,
        };
        slots.push(slot);
        let cycles = if slot == TRANS { TRANS_CYCLES } else { VECTOR_CYCLES }.get(word.bank_swizzle as usize)?;
        let constants = word.sources().iter().filter(|source| source.sel >= 128).count();
        let first_cycle = if slot == TRANS { constants } else { 0 };
        (first_cycle <= 2).then_some(())?;
        for (&source, &cycle) in word.sources().iter().zip(cycles) {
            halves.extend(header.constant(source).map(|constant| (constant.bank, constant.word / 2)));
            let mut has_port = || *ports[cycle][source.chan as usize].get_or_insert(source.sel) == source.sel;
            (source.sel >= 128 || (cycle >= first_cycle && has_port())).then_some(())?;
        }
    }
    (slots.is_sorted_by(|a, b| a < b) && halves.len() <= CONSTANT_PORTS).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::targets::r600::clause::Kcache;

    #[test]
    fn a_group_that_breaks_a_limit_is_not_run() {
        let header = ClauseHeader { kcache: [Kcache { bank: 0, line: 0, mode: 2 }; 2], ..Default::default() };
        let add = |dst_chan, bank_swizzle, sels: [u32; 2]| {
            let src = [sels[0], sels[1], 0].map(|sel| AluSource { sel, ..Default::default() });
            AluWord { src, dst_chan, bank_swizzle, ..Default::default() }
        };
        for (second, is_legal) in [
            (add(1, 0, [1, 129]), true),
            (add(1, 0, [2, 128]), false),
            (add(1, 2, [2, 128]), true),
            (add(1, 0, [129, 130]), false),
            (add(0, 0, [2, 128]), true),
            (add(0, 0, [128, 2]), true),
            (add(0, 0, [1, 2]), true),
            (add(0, 4, [1, 2]), false),
        ] {
            assert_eq!(check_limits(&header, &[add(0, 0, [1, 128]), second]).is_some(), is_legal, "{second}");
        }
        assert!(check_limits(&header, &[add(1, 0, [1, 1]), add(0, 0, [1, 1])]).is_none());
    }
}
