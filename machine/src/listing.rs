//! Machine code as text.

use std::fmt;

use crate::program::{Block, File, Inst, Program, Source};

impl Program {
    pub(crate) fn text(&self, inst: &Inst) -> String {
        let spell = |source: Source| {
            let (sign, bar) = (if source.negate { "-" } else { "" }, if source.abs { "|" } else { "" });
            format!("{sign}{bar}{}{bar}", (self.target.spell)(self, source))
        };
        let width =
            |ty: Option<nir::Scalar>| ty.map_or(32, |ty| if ty.bits() == 1 { 32 } else { ty.bits() }).to_string();
        let name = inst.opcode.name.replace('#', &width(inst.dsts.first().map(|def| def.ty)));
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
        operands.extend((!inst.detail.is_empty()).then(|| inst.detail.clone()));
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
            writeln!(f, "; {} {} registers, {} words live at most", usage.registers, usage.file, usage.pressure)?;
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

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Vector { "vector" } else { "scalar" })
    }
}
