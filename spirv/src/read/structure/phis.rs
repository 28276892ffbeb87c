//! Phis, which are made only where several edges meet.

use nir::{BlockId, InstId, Src, Value};
use smallvec::SmallVec;

use super::{Arrival, Builder, Index, Problem, Result, Values};
use crate::binary::{Instruction, instructions};
use crate::grammar::Op;

impl<'a> Builder<'_, 'a> {
    fn phis(&self, block: Index) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let (words, range) = (self.reader.words, &self.blocks[block].phis);
        instructions(&words[..range.end], range.start).flatten().filter(|inst| inst.op == Op::Phi)
    }

    /// What a block's phis are when it is entered from these blocks. Several make new phis in `at`.
    pub(super) fn phi_values(&mut self, block: Index, at: BlockId, origins: &[Index]) -> Result<Values> {
        let (mut values, branch) = (Values::new(), self.reader.at);
        for phi in self.phis(block) {
            self.reader.at = phi.at;
            let entries = phi.operands.as_chunks().0;
            for &[value, label] in entries {
                self.incoming[self.graph.index(&self.reader.ids, label)?] = value;
            }
            let value = |&origin: &Index| match self.incoming[origin] {
                0 => Err(Problem::Rule("it lacks a value for one of its block's predecessors")),
                id => self.reader.ids.value(id).map(Src::new),
            };
            let srcs = origins.iter().map(value).collect::<Result<SmallVec<[Src; 4]>>>()?;
            for &[_, label] in entries {
                self.incoming[self.graph.index(&self.reader.ids, label)?] = 0;
            }
            values.push(if let [only] = srcs[..] { only.value } else { self.add_phi(phi, at, &srcs)?.into() });
        }
        self.reader.at = branch;
        Ok(values)
    }

    /// Adds a phi to a block that holds nothing else yet.
    fn add_phi(&mut self, phi: Instruction, at: BlockId, srcs: &[Src]) -> Result<InstId> {
        let inst = self.reader.body.add_phi_before(self.reader.body.jump_inst(at), self.reader.ids.ty(phi.ty)?);
        self.reader.body.set_srcs(inst, srcs);
        Ok(inst)
    }

    pub(super) fn define_phis(&mut self, arrival: &Arrival) -> Result {
        self.reader.debug.leave_block();
        for (phi, &value) in self.phis(arrival.block).zip(&arrival.phis) {
            self.reader.at = phi.at;
            match value {
                Value::Inst(inst) if arrival.is_join => self.reader.adopt(inst, phi.id)?,
                _ => self.reader.copy(value, phi.id, arrival.at)?,
            }
        }
        Ok(())
    }

    pub(super) fn define_loop_phis(&mut self, arrival: &Arrival, top: BlockId) -> Result {
        self.reader.debug.leave_block();
        for (phi, &value) in self.phis(arrival.block).zip(&arrival.phis) {
            self.reader.at = phi.at;
            let inst = self.add_phi(phi, top, &[value.into()])?;
            self.reader.adopt(inst, phi.id)?;
        }
        Ok(())
    }
}
