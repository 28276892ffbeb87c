//! Machine code as text.

use std::fmt;

use nir::Scalar;

use crate::program::{Block, ConstantWord, Inst, Operand, Program, RegisterFile, Source};

impl Program {
    /// The text of each instruction, block by block. The cost model numbers instructions by their place in this list.
    pub fn instructions(&self) -> Vec<String> {
        self.insts().map(|inst| self.text(inst)).collect()
    }

    pub(crate) fn text(&self, inst: &Inst) -> String {
        let spell = |source: Source| {
            let (sign, bar) = (if source.negate { "-" } else { "" }, if source.abs { "|" } else { "" });
            format!("{sign}{bar}{}{bar}", (self.target.spell)(self, source))
        };
        let width = |ty: Option<Scalar>| ty.map_or(32, |ty| if ty.bits() == 1 { 32 } else { ty.bits() }).to_string();
        let (name, fixed_operands) = inst.opcode.name.split_once(' ').unwrap_or((inst.opcode.name, ""));
        let name = name.replace('#', &width(inst.dsts.first().map(|def| def.ty)));
        let name = name.replace('@', &width(inst.srcs.first().map(|source| source.ty)));
        let [suffix, ending] = if inst.saturate { self.target.saturation } else { [""; 2] };
        let mut operands: Vec<String> =
            inst.dsts.iter().map(|&def| def.into()).chain(inst.srcs.clone()).map(spell).collect();
        if let Some(address) = inst.address {
            let index = if address.is_indexed { operands.pop().map(|index| index + " + ") } else { None };
            operands.push(format!(
                "@{}[{}{}]",
                self.spaces[address.space].name,
                index.unwrap_or_default(),
                address.offset
            ));
        }
        operands.extend(inst.target.map(|block| format!("block{block}")));
        operands.extend([fixed_operands, &inst.detail].into_iter().filter(|text| !text.is_empty()).map(String::from));
        format!("{name}{suffix} {}{ending}", operands.join(", ")).trim_end().into()
    }

    fn list(&self, block: &Block, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut runs, mut at) = (block.encoded.iter().peekable(), 0);
        while let Some(inst) = block.insts.get(at) {
            let run = runs.next_if(|run| run.insts.start == at);
            let decoded = run.zip(self.target.encoder.as_ref()).and_then(|(run, encoder)| (encoder.list)(&run.words));
            let insts = run.map_or(at..at + 1, |run| run.insts.clone());
            let lines = decoded.unwrap_or_else(|| vec![self.text(inst)]);
            // A header comes before the lines of the instructions.
            let headers = std::iter::repeat_n(None, lines.len().saturating_sub(insts.len()));
            for (text, line) in
                lines.iter().zip(headers.chain(block.insts[insts.clone()].iter().map(|inst| inst.line.as_ref())))
            {
                match line {
                    Some(line) => writeln!(f, "  {text:<56} ; {line}")?,
                    None => writeln!(f, "  {text}")?,
                }
            }
            at = insts.end;
        }
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "; {}: {}", self.target.name, self.target.doc)?;
        for usage in &self.usage {
            writeln!(f, "; {} {} registers, {} words live at most", usage.used, usage.file, usage.pressure)?;
        }
        for (space, bank) in self.spaces.iter().filter_map(|space| Some((space, space.bank?))) {
            writeln!(f, "; bank {bank} is @{}", space.name)?;
        }
        let targets: rustc_hash::FxHashSet<usize> = self.insts().filter_map(|inst| inst.target).collect();
        for (number, block) in self.blocks.iter().enumerate() {
            if !block.insts.is_empty() || targets.contains(&number) {
                writeln!(f, "block{number}:")?;
                self.list(block, f)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for RegisterFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Vector { "vector" } else { "scalar" })
    }
}

/// The operand without its modifiers, where a target has no spelling of its own. A float is written as it reads, and
/// an integer in decimal if it is small.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.operand, self.ty) {
            (Operand::Reg(reg), _) => write!(f, "r{}", reg.index),
            (Operand::Constant(ConstantWord { bank, word }), _) => {
                write!(f, "CONST[{bank}, {}].{}", word / 4, channel(word))
            }
            (Operand::Immediate(bits), Scalar::F64) => write!(f, "{:?}", f64::from_bits(bits)),
            (Operand::Immediate(bits), ty) if ty.is_float() && ty.decode_float(bits).is_finite() => {
                write!(f, "{:?}", ty.decode_float(bits) as f32)
            }
            (Operand::Immediate(bits), ty) => match ty.sign_extend(bits) {
                small @ -4096..=4096 => write!(f, "{small}"),
                _ => write!(f, "{bits:#x}"),
            },
        }
    }
}

/// The letter of a word within its vector of four.
pub fn channel(word: u32) -> char {
    ['x', 'y', 'z', 'w'][word as usize % 4]
}
