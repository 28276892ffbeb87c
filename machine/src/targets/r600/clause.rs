//! Clauses as bits: a header, then groups, each followed by its literals. The listing and the evaluator read only these.

use std::fmt;

use super::word::{AluSource, AluWord, Field, INLINE, LITERAL, read_fields, write_fields};
use crate::evaluate::Lane;
use crate::program::ConstantWord;

/// The vectors in a line of the constant cache.
pub(super) const LINE: u32 = 16;

/// Lines of a constant buffer that a clause locks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kcache {
    /// The buffer.
    pub bank: u32,
    /// The first line.
    pub line: u32,
    /// 0 for none, 1 for one line, 2 for two.
    pub mode: u32,
}

/// The control-flow instruction that runs an ALU clause. It displays as LLVM lists it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields have the hardware's names")]
pub struct ClauseHeader {
    pub addr: u32,
    pub kcache: [Kcache; 2],
    /// One less than the clause's 64-bit slots.
    pub count: u32,
    pub alt_const: u32,
    pub cf_inst: u32,
    pub whole_quad: u32,
    pub barrier: u32,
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

    fn constant(&self, source: AluSource) -> Option<ConstantWord> {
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

struct Group<'a> {
    words: Vec<AluWord>,
    literals: &'a [u32],
}

fn decode(mut words: &[u32]) -> Option<(ClauseHeader, Vec<Group<'_>>)> {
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

/// A line for the header, and one for each instruction.
pub(super) fn list(words: &[u32]) -> Option<Vec<String>> {
    let (header, groups) = decode(words)?;
    let line = |text: String, bits: u64| format!("{text:<72} ; {:08x} {:08x}", bits as u32, bits >> 32);
    let mut lines = vec![line(header.to_string(), header.encode())];
    for group in &groups {
        for word in &group.words {
            let is_float = word.row()?.float_sources[0];
            let known = |source: AluSource| match source.sel {
                LITERAL if is_float => Some(format!("{:?}", f32::from_bits(group.literals[source.chan as usize]))),
                LITERAL => Some(format!("{:#x}", group.literals[source.chan as usize])),
                _ => header.constant(source).map(|constant| constant.to_string()),
            };
            lines.push(line(format!("  {}", word.text(known)), word.encode()));
        }
    }
    Some(lines)
}

/// Runs a clause in one lane. All of a group's sources are read before any of its results is written.
pub(super) fn run(words: &[u32], lane: &mut Lane) -> Option<()> {
    let (header, groups) = decode(words)?;
    for group in groups {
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
