//! The 64 bits of an ALU instruction. One table of fields serves the encoder and the decoder.

use std::fmt;

use super::opcodes::{ROWS, Row};
use crate::listing::channel;

/// The first select of each set of locked constants.
pub(super) const KCACHE: [u32; 2] = [128, 160];
/// The select, the bits and the spelling of each constant that needs no literal.
pub(super) const INLINE: [(u32, u32, &str); 5] =
    [(248, 0, "0.0"), (249, 0x3f80_0000, "1.0"), (250, 1, "1"), (251, u32::MAX, "-1"), (252, 0x3f00_0000, "0.5")];
pub(super) const LITERAL: u32 = 253;
const PREVIOUS_VECTOR: u32 = 254;
const PREVIOUS_SCALAR: u32 = 255;
/// For each bank swizzle, the cycle in which each source is read.
pub(super) const VECTOR_CYCLES: &[[usize; 3]] = &[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
pub(super) const TRANS_CYCLES: &[[usize; 3]] = &[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

/// A field, its first bit and its width.
pub(super) type Field<'a> = (&'a mut u32, u32, u32);

pub(super) fn read_fields<'a>(bits: u64, fields: impl IntoIterator<Item = Field<'a>>) {
    fields.into_iter().for_each(|(field, first, width)| *field = (bits >> first & ((1 << width) - 1)) as u32);
}

pub(super) fn write_fields<'a>(fields: impl IntoIterator<Item = Field<'a>>) -> u64 {
    fields.into_iter().map(|(field, first, width)| (u64::from(*field) & ((1 << width) - 1)) << first).sum()
}

/// One source of an [`AluWord`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct AluSource {
    pub(super) sel: u32,
    pub(super) rel: u32,
    pub(super) chan: u32,
    pub(super) neg: u32,
    pub(super) abs: u32,
}

/// An ALU instruction. It displays as LLVM lists it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AluWord {
    /// Whether it has the form with three sources, and no `abs`, `omod` or `write`.
    pub(super) is_op3: bool,
    pub(super) opcode: u32,
    pub(super) src: [AluSource; 3],
    pub(super) index_mode: u32,
    pub(super) pred_sel: u32,
    pub(super) last: u32,
    pub(super) update_exec_mask: u32,
    pub(super) update_pred: u32,
    pub(super) write: u32,
    pub(super) omod: u32,
    pub(super) bank_swizzle: u32,
    pub(super) dst_gpr: u32,
    pub(super) dst_rel: u32,
    pub(super) dst_chan: u32,
    pub(super) clamp: u32,
}

impl AluWord {
    /// Bits 32 and up are the second word.
    fn fields(&mut self) -> Vec<Field<'_>> {
        let mut fields = vec![
            (&mut self.index_mode, 26, 3),
            (&mut self.pred_sel, 29, 2),
            (&mut self.last, 31, 1),
            (&mut self.bank_swizzle, 50, 3),
            (&mut self.dst_gpr, 53, 7),
            (&mut self.dst_rel, 60, 1),
            (&mut self.dst_chan, 61, 2),
            (&mut self.clamp, 63, 1),
        ];
        match self.is_op3 {
            true => fields.push((&mut self.opcode, 45, 5)),
            false => fields.extend([
                (&mut self.update_exec_mask, 34, 1),
                (&mut self.update_pred, 35, 1),
                (&mut self.write, 36, 1),
                (&mut self.omod, 37, 2),
                (&mut self.opcode, 39, 11),
            ]),
        }
        let sources = self.src.iter_mut().zip([(0, 32), (13, 33), (32, 0)]).take(2 + usize::from(self.is_op3));
        for (AluSource { sel, rel, chan, neg, abs }, (first, abs_bit)) in sources {
            fields.extend([(sel, first, 9), (rel, first + 9, 1), (chan, first + 10, 2), (neg, first + 12, 1)]);
            fields.extend((!self.is_op3).then_some((abs, abs_bit, 1)));
        }
        fields
    }

    /// Reads an instruction. The first of its two words is the low half.
    pub fn decode(bits: u64) -> Self {
        let mut word = Self { is_op3: bits >> 47 & 7 != 0, ..Self::default() };
        read_fields(bits, word.fields());
        word
    }

    /// Undoes [`Self::decode`].
    pub fn encode(mut self) -> u64 {
        write_fields(self.fields())
    }

    pub(super) fn row(&self) -> Option<&'static Row> {
        ROWS.iter().find(|row| (row.number, row.is_op3()) == (self.opcode, self.is_op3))
    }

    pub(super) fn sources(&self) -> &[AluSource] {
        &self.src[..self.row().map_or(2 + usize::from(self.is_op3), |row| row.float_sources.len())]
    }

    /// Its text, with the names that `known` has for some sources.
    pub(super) fn text(&self, known: impl Fn(AluSource) -> Option<String>) -> String {
        let name = self.row().map_or_else(|| format!("OP_{:#x}", self.opcode), |row| row.name.into());
        let mark = |holds: bool, text| if holds { text } else { "" };
        let mut text = format!(
            "{name}{}{} T{}.{}{}{}",
            mark(self.clamp == 1, "_SAT"),
            mark(self.last == 1, " *"),
            self.dst_gpr,
            channel(self.dst_chan).to_ascii_uppercase(),
            mark(!self.is_op3 && self.write == 0, " (MASKED)"),
            ["", " * 2.0", " * 4.0", " / 2.0"][self.omod as usize % 4],
        );
        for &source in self.sources() {
            let (name, bar) = (known(source).unwrap_or_else(|| source.name()), mark(source.abs == 1, "|"));
            text += &format!(", {}{bar}{name}{bar}", mark(source.neg == 1, "-"));
        }
        let swizzles = ["VEC_021/SCL_122", "VEC_120/SCL_212", "VEC_102/SCL_221", "VEC_201", "VEC_210"];
        match swizzles.get((self.bank_swizzle as usize).wrapping_sub(1)) {
            Some(swizzle) => format!("{text}, BS:{swizzle}"),
            None => text,
        }
    }
}

impl AluSource {
    /// The set of locked constants that it reads, and the vector within that.
    pub(super) fn locked(self) -> Option<(usize, u32)> {
        let set = KCACHE.iter().position(|&first| (first..first + 32).contains(&self.sel))?;
        Some((set, self.sel - KCACHE[set]))
    }

    fn name(self) -> String {
        let lane = channel(self.chan).to_ascii_uppercase();
        match (self.sel, self.locked(), INLINE.iter().find(|inline| inline.0 == self.sel)) {
            (_, Some((set, index)), _) => format!("KC{set}[{index}].{lane}"),
            (_, _, Some(inline)) => inline.2.into(),
            (gpr @ ..128, ..) => format!("T{gpr}.{lane}"),
            (LITERAL, ..) => format!("literal.{}", channel(self.chan)),
            (PREVIOUS_VECTOR, ..) => format!("PV.{lane}"),
            (PREVIOUS_SCALAR, ..) => "PS".into(),
            (sel, ..) => format!("SEL{sel}.{lane}"),
        }
    }
}

impl fmt::Display for AluWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(|_| None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_go_where_llvm_puts_them() {
        let constant = AluSource { sel: KCACHE[0] + 3, chan: 2, ..Default::default() };
        let src = [constant, AluSource { neg: 1, abs: 1, ..Default::default() }, Default::default()];
        assert_eq!(AluWord { src, last: 1, write: 1, dst_chan: 3, ..Default::default() }.encode(), 0x60000012_82000883);
    }
}
