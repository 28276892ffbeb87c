//! Removes what selection leaves over: unused results and needless copies.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{Inst, Program, Reg};
use crate::tables::Order;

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
