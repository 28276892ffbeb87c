//! The copies that stand for phis: putting a parallel copy in order, and removing those that are not needed.

use rustc_hash::FxHashMap;

use crate::program::{Def, Program, Reg, Source};

/// Orders copies that are to happen at once. Each cycle is broken by saving one register in a temporary,
/// which is free again before the next cycle starts.
pub fn sequence(copies: &[(Def, Source)], mut temporary: impl FnMut(Def) -> Def) -> Vec<(Def, Source)> {
    let read = |source: Source| source.def().map(|def| def.reg);
    let mut waiting: FxHashMap<Reg, (Def, Source)> =
        copies.iter().filter(|&&(to, from)| read(from) != Some(to.reg)).map(|&copy| (copy.0.reg, copy)).collect();
    let mut readers = FxHashMap::<Reg, usize>::default();
    waiting.values().filter_map(|&(_, from)| read(from)).for_each(|reg| *readers.entry(reg).or_default() += 1);
    let mut ordered = Vec::new();
    // First the copies whose targets nothing reads; all that is left then is cycles.
    for breaks_cycles in [false, true] {
        for &(start, _) in copies {
            let is_read = readers.get(&start.reg).is_some_and(|&count| count > 0);
            if !waiting.contains_key(&start.reg) || (is_read && !breaks_cycles) {
                continue;
            }
            let saved = is_read.then(|| temporary(start));
            ordered.extend(saved.map(|saved| (saved, start.into())));
            let mut next = Some(start.reg);
            while let Some((to, from)) = next.and_then(|reg| waiting.remove(&reg)) {
                let saved = saved.filter(|_| read(from) == Some(start.reg));
                ordered.push((to, saved.map_or(from, |saved| Def { ty: from.ty, ..saved }.into())));
                next = read(from).filter(|reg| {
                    readers.entry(*reg).and_modify(|count| *count -= 1);
                    readers[reg] == 0
                });
            }
        }
    }
    ordered
}

/// Lets an instruction write a phi's register itself, where only the copy to it reads the result.
pub fn coalesce(program: &mut Program) {
    let mut mentions = FxHashMap::<Reg, usize>::default();
    for def in program.insts().flat_map(|inst| inst.reads().chain(inst.dsts.iter().copied())) {
        *mentions.entry(def.reg).or_default() += 1;
    }
    for block in &mut program.blocks {
        let mut last_mention = FxHashMap::<Reg, usize>::default();
        for inst in std::mem::take(&mut block.insts) {
            let def =
                inst.copied().filter(|from| mentions[from] == 2).and_then(|from| last_mention.get(&from).copied());
            let is_free = |&def: &usize| last_mention.get(&inst.dsts[0].reg).is_none_or(|&mention| mention <= def);
            // What is not arithmetic may write lanes that are not active.
            let is_arithmetic = |&def: &usize| block.insts[def].service().is_none();
            if let Some(def) = def.filter(is_free).filter(is_arithmetic) {
                block.insts[def].dsts[0].reg = inst.dsts[0].reg;
                last_mention.insert(inst.dsts[0].reg, block.insts.len());
                continue;
            }
            last_mention.extend(inst.reads().chain(inst.dsts.iter().copied()).map(|def| (def.reg, block.insts.len())));
            block.insts.push(inst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::File;

    #[test]
    fn every_parallel_copy_of_five_registers_needs_one_temporary_at_most() {
        let def = |index| Def { reg: Reg { file: File::Vector, index }, ty: nir::Scalar::U32 };
        for code in 0..5u32.pow(5) {
            let sources = [0, 1, 2, 3, 4].map(|to| code / 5u32.pow(to) % 5);
            let copies: Vec<_> = (0..).zip(sources).map(|(to, from)| (def(to), def(from).into())).collect();
            let mut registers = [0, 1, 2, 3, 4, 99];
            for (to, from) in sequence(&copies, |_| def(5)) {
                registers[to.reg.index as usize] = registers[from.def().unwrap().reg.index as usize];
            }
            assert_eq!(registers[..5], sources);
        }
    }
}
