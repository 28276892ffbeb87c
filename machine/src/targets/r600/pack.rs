//! Packs allocated ALU instructions into groups of five slots, and groups into clauses.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::clause::{CONSTANT_PORTS, ClauseHeader, Kcache, LINE, TRANS};
use super::opcodes::{ROWS, Row, Slots};
use super::word::{AluSource, AluWord, INLINE, KCACHE, LITERAL, TRANS_CYCLES, VECTOR_CYCLES};
use crate::dependencies::dependencies;
use crate::program::{Block, ConstantWord, Encoded, Inst, Operand, Slot, Source};
use crate::schedule::WINDOW;

const MAX_LITERALS: usize = 4;
const MAX_CLAUSE_SLOTS: usize = 128;
const CF_ALU: u32 = 8;

/// The instruction in each slot.
type Group<'a> = [Option<&'a Inst>; 5];

fn row(inst: &Inst) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.name == inst.opcode.name)
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    items.fold(SmallVec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

fn constants<'a>(insts: impl IntoIterator<Item = &'a &'a Inst>) -> impl Iterator<Item = ConstantWord> {
    let constant = |source: &Source| if let Operand::Constant(word) = source.operand { Some(word) } else { None };
    insts.into_iter().flat_map(|inst| &inst.srcs).filter_map(constant)
}

/// A port reads one half of one vector.
pub(super) fn has_constant_ports(insts: &[&Inst]) -> bool {
    distinct(constants(insts).map(|constant| (constant.bank, constant.word / 2))).len() <= CONSTANT_PORTS
}

/// The select that gives these bits, and whether it is to be negated.
fn inline(inst: &Inst, bits: u32) -> Option<(u32, bool)> {
    let find = |bits| INLINE.iter().find(|inline| inline.1 == bits).map(|inline| inline.0);
    let can_negate = row(inst)?.float_sources[0] && f32::from_bits(bits).is_normal();
    find(bits).map(|sel| (sel, false)).or(find(bits ^ 1 << 31).filter(|_| can_negate).map(|sel| (sel, true)))
}

fn literals(group: &Group) -> SmallVec<[u32; 4]> {
    let immediates = group.iter().flatten().flat_map(|&inst| inst.srcs.iter().map(move |source| (inst, source.bits())));
    distinct(immediates.filter_map(|(inst, bits)| Some(bits? as u32).filter(|&bits| inline(inst, bits).is_none())))
}

/// A bank swizzle for each slot from `slot` on, such that each cycle reads one register for each channel.
fn bank_swizzles(group: &Group, slot: usize, ports: [[Option<u32>; 4]; 3]) -> Option<[u32; 5]> {
    let Some((slot, inst)) = (slot..5).find_map(|slot| Some((slot, group[slot]?))) else { return Some([0; 5]) };
    // The fifth slot reads its constants in the first cycles.
    let first_cycle = if slot == TRANS { inst.srcs.len() - inst.reads().count() } else { 0 };
    let choices = if slot == TRANS { TRANS_CYCLES } else { VECTOR_CYCLES };
    choices.iter().zip(0..).filter(|_| first_cycle <= 2).find_map(|(cycles, swizzle)| {
        let mut ports = ports;
        for (source, &cycle) in inst.srcs.iter().zip(cycles) {
            let Some(index) = source.def().map(|def| def.reg.index) else { continue };
            (*ports[cycle][index as usize % 4].get_or_insert(index) == index && cycle >= first_cycle).then_some(())?;
        }
        let mut swizzles = bank_swizzles(group, slot + 1, ports)?;
        swizzles[slot] = swizzle;
        Some(swizzles)
    })
}

/// The slot that an instruction can have in a group, within every limit.
fn free_slot<'a>(mut group: Group<'a>, inst: &'a Inst) -> Option<usize> {
    let channel = inst.dsts.first()?.reg.index as usize % 4;
    let slot = match row(inst)?.slots {
        Slots::Trans => TRANS,
        Slots::Any if group[channel].is_some() => TRANS,
        Slots::Any | Slots::Vector => channel,
    };
    let fits = group[slot].replace(inst).is_none()
        && has_constant_ports(&group.into_iter().flatten().collect::<SmallVec<[_; 5]>>())
        && literals(&group).len() <= MAX_LITERALS
        && bank_swizzles(&group, 0, Default::default()).is_some();
    fits.then_some(slot)
}

/// The clause that is being filled.
#[derive(Default)]
struct Clause {
    sets: SmallVec<[Kcache; 4]>,
    words: Vec<u32>,
    count: usize,
}

/// The two lines that hold a constant.
fn lines_of(constant: ConstantWord) -> Kcache {
    Kcache { bank: constant.bank, line: (constant.word / 4 / LINE) & !1, mode: 2 }
}

impl Clause {
    /// Adds a group, unless the clause has no room or cannot lock its constants.
    fn add(&mut self, group: &Group) -> bool {
        let sets = distinct(self.sets.iter().copied().chain(constants(group.iter().flatten()).map(lines_of)));
        let (mut literals, count) = (literals(group), group.iter().flatten().count());
        if sets.len() > KCACHE.len() || self.words.len() / 2 + count + literals.len().div_ceil(2) > MAX_CLAUSE_SLOTS {
            return false;
        }
        self.sets = sets;
        let swizzles = bank_swizzles(group, 0, Default::default()).unwrap_or_default();
        let filled = group.iter().zip(swizzles).filter_map(|(&inst, swizzle)| Some((inst?, swizzle)));
        for (at, (inst, bank_swizzle)) in filled.enumerate() {
            let word = AluWord { bank_swizzle, last: (at + 1 == count).into(), ..self.word(inst, &literals) };
            self.words.extend(halves(word.encode()));
        }
        literals.resize(literals.len().next_multiple_of(2), 0);
        self.words.extend(literals);
        self.count += count;
        true
    }

    fn word(&self, inst: &Inst, literals: &[u32]) -> AluWord {
        let (row, dst) = (row(inst).expect("only ALU instructions are packed"), inst.dsts[0].reg.index);
        let mut word = AluWord { is_op3: row.is_op3(), opcode: row.number, write: 1, ..AluWord::default() };
        (word.dst_gpr, word.dst_chan, word.clamp) = (dst / 4, dst % 4, inst.saturate.into());
        for (field, source) in word.src.iter_mut().zip(&inst.srcs) {
            let (sel, chan, negate) = match source.operand {
                Operand::Reg(reg) => (reg.index / 4, reg.index % 4, source.negate),
                Operand::Constant(constant) => {
                    let set = self.sets.iter().position(|&set| set == lines_of(constant)).unwrap_or(0);
                    (KCACHE[set] + constant.word / 4 - LINE * self.sets[set].line, constant.word % 4, source.negate)
                }
                Operand::Immediate(bits) => match inline(inst, bits as u32) {
                    Some((sel, negate)) => (sel, 0, negate),
                    None => (LITERAL, literals.iter().position(|&it| it == bits as u32).unwrap_or(0) as u32, false),
                },
            };
            *field = AluSource { sel, chan, neg: negate.into(), abs: source.abs.into(), rel: 0 };
        }
        word
    }

    /// Ends the clause, whose instructions are the last of `block`. Its code follows its header directly.
    fn close(&mut self, block: &mut Block) {
        let Self { sets, words, count } = std::mem::take(self);
        if count > 0 {
            let (kcache, slots) =
                ([0, 1].map(|set| sets.get(set).copied().unwrap_or_default()), words.len() as u32 / 2);
            let header =
                ClauseHeader { addr: 1, kcache, count: slots - 1, cf_inst: CF_ALU, barrier: 1, ..Default::default() };
            let insts = block.insts.len() - count..block.insts.len();
            block.encoded.push(Encoded { insts, words: halves(header.encode()).into_iter().chain(words).collect() });
        }
    }
}

fn halves(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

pub(super) fn pack(block: &mut Block) {
    let insts = std::mem::take(&mut block.insts);
    let (needs, mut clause) = (dependencies(&insts), Clause::default());
    let (mut waiting, mut step_of): (VecDeque<usize>, _) = ((0..insts.len()).collect(), vec![usize::MAX; insts.len()]);
    for step in 0.. {
        let Some(&first) = waiting.front() else { break };
        let (mut group, mut next) = (Group::default(), 0);
        while row(&insts[first]).is_some() && next < waiting.len().min(WINDOW) {
            let at = waiting[next];
            let is_ready = needs[at].iter().all(|need| step_of[need.on] < step + usize::from(need.is_overwrite));
            match is_ready.then(|| free_slot(group, &insts[at])).flatten() {
                Some(slot) => {
                    (group[slot], step_of[at]) = (Some(&insts[at]), step);
                    waiting.remove(next);
                }
                None => next += 1,
            }
        }
        let Some(last) = group.iter().rposition(Option::is_some) else {
            debug_assert!(row(&insts[first]).is_none(), "selection leaves no instruction that fits no group");
            clause.close(block);
            block.insts.push(insts[first].clone());
            step_of[first] = step;
            waiting.pop_front();
            continue;
        };
        if !clause.add(&group) {
            clause.close(block);
            clause.add(&group);
        }
        let placed =
            |unit: usize| Some(Inst { slot: Some(Slot { unit, is_last: unit == last }), ..group[unit]?.clone() });
        block.insts.extend((0..group.len()).filter_map(placed));
    }
    clause.close(block);
}
