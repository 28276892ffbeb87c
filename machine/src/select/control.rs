//! Jumps, and the copies that stand for phis.

use nir::{AluOp, BlockId, ConstructId, ConstructKind, InstId, Jump, Op, Scalar, Value};

use super::{Result, Selector};
use crate::copies::sequence;
use crate::program::{Def, Inst, RegisterFile, Source};
use crate::tables::Service;

impl Selector<'_> {
    /// The register that a phi shares with its copies. Floats stay where the instructions on them are.
    pub fn phi(&mut self, phi: InstId) -> Result<Option<Def>> {
        if !self.values.contains_key(&phi.into()) {
            let types = self.leaf_types(self.body[phi].ty)?.into_iter();
            let is_shared = self.is_uniform(phi) && !self.outlives_its_trip(phi);
            let leaves: Vec<Source> = types.map(|ty| self.def(ty, is_shared && ty.is_int()).into()).collect();
            self.values.insert(phi.into(), leaves.into());
        }
        Ok(self.values[&phi.into()].leaves.first().and_then(|leaf| leaf.def()))
    }

    pub fn jump(&mut self, inst: InstId, jump: Jump) -> Result {
        self.parallel_copy(inst)?;
        match (jump, self.body.target(jump)) {
            (Jump::Enter(construct), _) => self.enter(construct),
            (_, Some(block)) => self.go(Service::Jump, &[], block),
            _ => {
                if matches!(jump, Jump::Discard | Jump::Terminate) {
                    self.serve(Service::Demote, &[], &[])?;
                }
                self.serve(Service::End, &[], &[]).map(drop)
            }
        }
    }

    fn parallel_copy(&mut self, jump: InstId) -> Result {
        let (body, mut copies, mut undefined) = (self.body, Vec::new(), Vec::new());
        for copy in body.insts(body.block_of(jump)).filter(|&inst| body[inst].op == Op::ParallelCopy) {
            for phi in body.uses(copy).map(|used| used.user).filter(|&user| body[user].op == Op::Phi) {
                match body.srcs(copy)[0].value {
                    Value::Undef(_) => undefined.extend(self.phi(phi)?),
                    _ => copies.extend(self.phi(phi)?.zip(self.operands(copy, 0)?.first().copied())),
                }
            }
        }
        let temporary = |saved: Def| self.def(saved.ty, saved.reg.file == RegisterFile::Scalar);
        sequence(&copies, temporary).into_iter().for_each(|(to, from)| self.copy(to, from));
        // A copy of nothing starts the register's life, and goes when registers are allocated.
        self.code.extend(undefined.into_iter().map(|to| Inst::new(&self.target.copy, &[to], &[])));
        Ok(())
    }

    fn enter(&mut self, id: ConstructId) -> Result {
        let construct = &self.body[id];
        let Some(value) = self.body.selector(id) else { return self.go(Service::Jump, &[], construct.regions[0]) };
        let (selector, is_uniform) = (self.value(value)?.leaves[0], self.is_uniform(construct.enter));
        let [when, unless] = if is_uniform {
            [Service::BranchIf, Service::BranchUnless]
        } else {
            [Service::SplitIf, Service::SplitUnless]
        };
        let ConstructKind::Switch(cases) = &construct.kind else {
            let condition = self.in_register(selector);
            self.go(unless, &[condition], construct.regions[1])?;
            return self.go(Service::Jump, &[], construct.regions[0]);
        };
        for (case, &region) in cases.iter().zip(&construct.regions).filter(|(case, _)| !case.is_default) {
            for &value in &case.values {
                let sources = [selector, Source::immediate(selector.ty, value)];
                let matches = self.apply(AluOp::Ieq, 0, Scalar::Bool, &sources, is_uniform, false)?;
                self.go(when, &[matches], region)?;
            }
        }
        self.go(Service::Jump, &[], construct.regions[cases.iter().position(|case| case.is_default).unwrap_or(0)])
    }

    fn go(&mut self, how: Service, condition: &[Source], to: BlockId) -> Result {
        let target = Some(self.nesting.position(to));
        self.serve(how, &[], condition)?.1.target = target;
        Ok(())
    }
}
