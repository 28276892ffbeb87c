//! Arithmetic, by the target's rules.

use nir::{AluOp, Flags, InstId, Scalar};

use super::{Result, Selected, Selector};
use crate::program::{Inst, RegisterFile, Source};
use crate::tables::{Class, Meaning, Pick, Rule};

impl Selector<'_> {
    pub fn alu_inst(&mut self, inst: InstId, op: AluOp) -> Result<Selected> {
        let (data, srcs) = (self.body[inst], self.body.srcs(inst));
        let saturate = data.flags.contains(Flags::SAT);
        if matches!(op, AluOp::Mov | AluOp::CopyLogical) && !saturate {
            return self.operand(inst, 0);
        }
        let (types, sources) = (self.leaf_types(data.ty)?, self.operands(inst, 0)?);
        let leaves = match op {
            AluOp::Construct => sources,
            AluOp::Bitcast => vec![Source { ty: types[0], ..sources[0] }],
            AluOp::Extract => {
                let (mut ty, mut first) = (self.body.type_of(self.module, srcs[0].value), 0);
                for index in srcs[1..].iter().filter_map(|&index| self.module.const_index(index)) {
                    for before in (0..index).filter_map(|at| self.module.element_type(ty, Some(at))) {
                        first += self.leaf_types(before)?.len();
                    }
                    ty = self.module.element_type(ty, Some(index)).unwrap_or(ty);
                }
                sources
                    .get(first..first + types.len())
                    .map_or_else(|| self.zeros(data.ty), |leaves| Ok(leaves.to_vec()))?
            }
            _ => {
                let is_uniform = self.is_uniform(inst);
                let result = |(member, &ty)| self.apply(op, member, ty, &sources, is_uniform, saturate);
                types.iter().enumerate().map(result).collect::<Result<_>>()?
            }
        };
        Ok(leaves.into())
    }

    /// An op that the IR does not spell out, such as a step of an address. Its result is like its first source.
    pub fn compute(&mut self, op: AluOp, sources: &[Source]) -> Result<Source> {
        self.apply(op, 0, sources[0].ty, sources, true, false)
    }

    pub fn convert(&mut self, op: AluOp, source: Source, ty: Scalar) -> Result<Source> {
        if source.ty.bits() == ty.bits() {
            Ok(Source { ty, ..source })
        } else {
            self.apply(op, 0, ty, &[source], true, false)
        }
    }

    pub fn apply(
        &mut self,
        op: AluOp,
        member: usize,
        ty: Scalar,
        sources: &[Source],
        is_uniform: bool,
        saturate: bool,
    ) -> Result<Source> {
        let find = |rules: &'static [Rule]| rules.iter().filter(|rule| rule.ops.contains(&op)).nth(member);
        let types = || sources.iter().map(|source| source.ty).chain([ty]);
        let are_words = types().all(|ty| matches!(ty.bits(), 1 | 32));
        let are_scalar = sources.iter().all(|source| !source.is_in(RegisterFile::Vector));
        let suits_scalar_unit =
            types().all(|ty| ty == Scalar::Bool) || (self.uses_scalar_unit && is_uniform && are_words && are_scalar);
        let scalar_rule =
            self.target.scalar_unit.as_ref().filter(|_| suits_scalar_unit).and_then(|unit| find(unit.rules));
        let has_width =
            |rule: &&Rule| are_words || !rule.steps.iter().any(|step| matches!(step.0.meaning, Meaning::Words(_)));
        let rule = scalar_rule.or(find(self.target.rules)).filter(has_width);
        let rule = rule.ok_or_else(|| self.lacks(format!("an instruction for `{op}` on {}", sources[0].ty)))?;
        let (like, mut last) = (sources[0].ty, sources[0]);
        for (at, (opcode, picks)) in rule.steps.iter().enumerate() {
            let pick = |pick: &Pick| match *pick {
                Pick::A => sources[0],
                Pick::B => sources[1],
                Pick::C => sources[2],
                Pick::NegA => sources[0].modified(false, true),
                Pick::NegB => sources[1].modified(false, true),
                Pick::AbsA => sources[0].modified(true, false),
                Pick::Last => last,
                Pick::Number(number) => Source::immediate(like, like.encode_float(number)),
            };
            let is_final = at + 1 == rule.steps.len();
            let def = self.def(if is_final { ty } else { like }, scalar_rule.is_some());
            let mut inst = Inst::new(opcode, &[def], &picks.iter().map(pick).collect::<Vec<_>>());
            inst.saturate = saturate && is_final;
            self.make_fit(&mut inst)?;
            self.push(inst);
            last = def.into();
        }
        Ok(last)
    }

    /// Moves sources to registers, only for as long as the target cannot read them as they stand.
    fn make_fit(&mut self, inst: &mut Inst) -> Result {
        while let Some(at) = (self.target.misfit)(inst) {
            let (source, plain) = (inst.srcs[at], Source::new(inst.srcs[at].operand, inst.srcs[at].ty));
            let moved = if source.abs {
                self.compute(AluOp::Fabs, &[plain])?
            } else {
                let def = self.def(source.ty, inst.opcode.class == Class::Scalar);
                self.copy(def, plain);
                def.into()
            };
            for same in
                inst.srcs.iter_mut().filter(|it| (it.operand, it.abs, it.ty) == (source.operand, source.abs, source.ty))
            {
                *same = Source { negate: same.negate, ..moved };
            }
        }
        Ok(())
    }
}
