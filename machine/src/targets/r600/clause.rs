//! Clauses as bits: a header, then groups, each followed by its literals. The listing and the evaluator read only these.

use std::fmt;

use super::word::{AluSource, AluWord, Field, LITERAL, read_fields, write_fields};
use crate::program::{ConstantWord, Operand, Source};

/// The vectors in a line of the constant cache.
pub(super) const LINE: u32 = 16;
/// The fifth slot of a group.
pub(super) const TRANS: usize = 4;
/// How many halves of constant vectors a group can read.
pub(super) const CONSTANT_PORTS: usize = 2;

/// Lines of a constant buffer that a clause locks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Kcache {
    /// The buffer.
    pub(super) bank: u32,
    /// The first line.
    pub(super) line: u32,
    /// 0 for none, 1 for one line, 2 for two.
    pub(super) mode: u32,
}

/// The control-flow instruction that runs an ALU clause. It displays as LLVM lists it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClauseHeader {
    pub(super) addr: u32,
    pub(super) kcache: [Kcache; 2],
    /// One less than the clause's 64-bit slots.
    pub(super) count: u32,
    pub(super) alt_const: u32,
    pub(super) cf_inst: u32,
    pub(super) whole_quad: u32,
    pub(super) barrier: u32,
}

impl ClauseHeader {
    fn fields(&mut self) -> [Field<'_>; 12] {
        let [first, second] = &mut self.kcache;
        [
            (&mut self.addr, 0, 22),
            (&mut first.bank, 22, 4),
            (&mut second.bank, 26, 4),
            (&mut first.mode, 30, 2),
            (&mut second.mode, 32, 2),
            (&mut first.line, 34, 8),
            (&mut second.line, 42, 8),
            (&mut self.count, 50, 7),
            (&mut self.alt_const, 57, 1),
            (&mut self.cf_inst, 58, 4),
            (&mut self.whole_quad, 62, 1),
            (&mut self.barrier, 63, 1),
        ]
    }

    /// Reads a header. The first of its two words is the low half.
    pub fn decode(bits: u64) -> Self {
        let mut header = Self::default();
        read_fields(bits, header.fields());
        header
    }

    /// Undoes [`Self::decode`].
    pub fn encode(mut self) -> u64 {
        write_fields(self.fields())
    }

    pub(super) fn constant(&self, source: AluSource) -> Option<ConstantWord> {
        let (set, index) = source.locked()?;
        let Kcache { bank, line, mode } = self.kcache[set];
        (index < mode * LINE).then_some(ConstantWord { bank, word: (line * LINE + index) * 4 + source.chan })
    }
}

impl fmt::Display for ClauseHeader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ALU {}, @{}", self.count, self.addr)?;
        self.kcache.iter().enumerate().try_for_each(|(set, &Kcache { bank, line, mode })| match mode {
            0 => write!(f, ", KC{set}[]"),
            _ => write!(f, ", KC{set}[CB{bank}:{}-{}]", line * LINE, (line + mode) * LINE),
        })
    }
}

pub(super) struct Group<'a> {
    pub words: Vec<AluWord>,
    pub literals: &'a [u32],
}

pub(super) fn decode(mut words: &[u32]) -> Option<(ClauseHeader, Vec<Group<'_>>)> {
    let slot = |words: &mut &[u32]| words.split_off(..2).map(|pair| u64::from(pair[0]) | u64::from(pair[1]) << 32);
    let header = ClauseHeader::decode(slot(&mut words)?);
    (words.len() == 2 * (header.count as usize + 1)).then_some(())?;
    let mut groups = Vec::new();
    while !words.is_empty() {
        let mut group: Vec<AluWord> = Vec::new();
        while group.last().is_none_or(|word| word.last == 0) {
            group.push(AluWord::decode(slot(&mut words)?));
        }
        let literals = group.iter().flat_map(AluWord::sources).filter(|source| source.sel == LITERAL);
        let count = literals.map(|source| source.chan as usize + 1).max().unwrap_or(0);
        groups.push(Group { words: group, literals: words.split_off(..count.next_multiple_of(2))? });
    }
    Some((header, groups))
}

/// A line for the header, and one for each instruction. The last of a group shows the literals too.
pub(super) fn list(words: &[u32]) -> Option<Vec<String>> {
    let (header, groups) = decode(words)?;
    let line = |text: String, bits: u64| format!("{text:<72} ; {:08x} {:08x}", bits as u32, bits >> 32);
    let mut lines = vec![line(header.to_string(), header.encode())];
    for group in &groups {
        for word in &group.words {
            let is_float = word.row()?.float_sources[0];
            let known = |source: AluSource| match source.sel {
                LITERAL => Some(match f32::from_bits(group.literals[source.chan as usize]) {
                    float if is_float && float.is_normal() => format!("{float:?}"),
                    other => format!("{:#x}", other.to_bits()),
                }),
                _ => header
                    .constant(source)
                    .map(|word| Source::new(Operand::Constant(word), nir::Scalar::U32).to_string()),
            };
            lines.push(line(format!("  {}", word.text(known)), word.encode()));
        }
        lines.last_mut()?.extend(group.literals.iter().map(|literal| format!(" {literal:08x}")));
    }
    Some(lines)
}
