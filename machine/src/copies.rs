//! Puts a parallel copy in order.

use rustc_hash::FxHashMap;

use crate::program::{Def, Reg, Source};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RegisterFile;

    #[test]
    fn every_parallel_copy_of_five_registers_needs_one_temporary_at_most() {
        let def = |index| Def { reg: Reg { file: RegisterFile::Vector, index }, ty: nir::Scalar::U32 };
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
