//! Intrinsics and texture instructions.

use nir::{AluOp, Arg, HardwareRegister, Index, InstId, Intrinsic, Known, Scalar, Tex, TexOp, Traits, Value};

use super::{Result, Selected, Selector};
use crate::program::{Def, Inst, Source};
use crate::target::Service;

impl Selector<'_> {
    pub fn intrinsic(&mut self, inst: InstId, intrinsic: Intrinsic) -> Result<Selected> {
        use Intrinsic::*;
        let leaves = match intrinsic {
            Load if self.reads_lane_id(inst) => self.read_register(HardwareRegister::LaneId)?,
            Load | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => return self.load(inst),
            TexelPointer => return self.texel_pointer(inst),
            CombineSampler | ImageOf => {
                return Ok(Selected { leaves: self.operands(inst, 0)?, ..self.operand(inst, 0)? });
            }
            Store => {
                let (place, values) = (self.place(inst)?, self.operands(inst, 1)?);
                self.store_at(&place, &values).map(|()| Vec::new())?
            }
            LoadUniform => self.load_uniform(inst)?,
            AtomicLoad | AtomicStore | Atomic | AtomicCompareExchange => self.atomic(inst)?,
            ArrayLength => {
                let (place, types) = (self.place(inst)?, self.leaf_types(self.body[inst].ty)?);
                self.access(Service::Query, &place, &types, &[])?.0
            }
            SparseResident => {
                let code = self.operands(inst, 0)?[0];
                vec![self.apply(AluOp::Ieq, 0, Scalar::Bool, &[code, Source::immediate(code.ty, 0)], false, false)?]
            }
            ReadRegister => {
                let kind = self.body[inst].index(self.module, Index::REGISTER).unwrap_or(0);
                self.read_register(HardwareRegister::ALL[kind as usize])?
            }
            Region => self.region(inst, 1, 0)?,
            SubgroupBroadcast | SubgroupShuffle => self.region(inst, 0, 1)?,
            Ddx | Ddy => self.derivatives(inst, &self.body[inst].op.name(self.module))?,
            Fwidth => {
                let pairs = self.derivatives(inst, "ddx")?.into_iter().zip(self.derivatives(inst, "ddy")?);
                let sum =
                    |(x, y): (Source, Source)| self.compute(AluOp::Fadd, &[x, y].map(|it| it.modified(true, false)));
                pairs.map(sum).collect::<Result<_>>()?
            }
            SubgroupAny => self.plain(inst, Service::Any)?,
            SubgroupAll => self.plain(inst, Service::All)?,
            ControlBarrier | MemoryBarrier => self.plain(inst, Service::Barrier)?,
            Demote | IsHelper => self.plain(inst, Service::Demote)?,
            EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => self.plain(inst, Service::Emit)?,
            Opaque(id) => {
                let text = |arg: &Arg| if let Arg::Text(text) | Arg::Word(text) = *arg { Some(text) } else { None };
                let words = [self.module[id].name].into_iter().chain(self.module[id].args.iter().find_map(text));
                return Err(
                    self.lacks(format!("`{}`", words.map(|word| &self.module[word]).collect::<Vec<_>>().join(" ")))
                );
            }
            _ if !matches!(intrinsic, Custom(_)) && intrinsic.info(self.module).effects.has(Traits::CROSS_LANE) => {
                self.plain(inst, Service::Subgroup)?
            }
            _ => return Err(self.lacks(format!("`{}`", intrinsic.info(self.module).name))),
        };
        Ok(leaves.into())
    }

    fn reads_lane_id(&self, load: InstId) -> bool {
        let Value::Var(variable) = self.body.srcs(load)[0].value else { return false };
        let builtin = self.module[self.module[variable].attrs].get(Known::BuiltIn);
        matches!(builtin, Some(&[Arg::Word(name)]) if &self.module[name] == "SubgroupLocalInvocationId")
            && self.body[load].ty.scalar().is_some_and(|ty| ty.bits() == 32)
    }

    fn data(&mut self, inst: InstId, first: usize) -> Result<Vec<Source>> {
        Ok(self.operands(inst, first)?.into_iter().map(|source| self.in_register(source)).collect())
    }

    /// One instruction with all of the sources and results, which the listing names after the intrinsic.
    fn plain(&mut self, inst: InstId, service: Service) -> Result<Vec<Source>> {
        let (types, data, name) =
            (self.leaf_types(self.body[inst].ty)?, self.data(inst, 0)?, self.body[inst].op.name(self.module));
        let (results, served) = self.serve(service, &types, &data)?;
        served.detail = name;
        Ok(results)
    }

    fn derivatives(&mut self, inst: InstId, axis: &str) -> Result<Vec<Source>> {
        let mut results = Vec::new();
        for value in self.data(inst, 0)? {
            let (result, served) = self.serve(Service::Derivative, &[value.ty], &[value])?;
            served.detail = axis.into();
            results.extend(result);
        }
        Ok(results)
    }

    /// Gives one vector register, or the scalar registers that the words went to and then a zero.
    fn read_register(&mut self, kind: HardwareRegister) -> Result<Vec<Source>> {
        let read = self.target.hardware_registers.iter().find(|read| read.kind == kind);
        let read = read.ok_or_else(|| self.lacks(format!("a `{kind}` register")))?;
        let is_scalar = read.scalar_words.is_some();
        let dsts: Vec<Def> = (0..read.scalar_words.unwrap_or(1)).map(|_| self.def(Scalar::U32, is_scalar)).collect();
        self.push(Inst::new(&read.opcode, &dsts, &[])).detail = read.operand.into();
        Ok(dsts.into_iter().map(Source::from).chain(is_scalar.then_some(Source::word(0))).collect())
    }

    fn region(&mut self, inst: InstId, value_at: usize, offset_at: usize) -> Result<Vec<Source>> {
        let (values, offset) = (self.operand(inst, value_at)?.leaves, self.operand(inst, offset_at)?.leaves[0]);
        if values.len() > self.leaf_types(self.body[inst].ty)?.len() {
            let word = offset.bits().ok_or_else(|| self.lacks("indirect addressing of scalar registers"))?;
            return Ok(vec![values[(word as usize).min(values.len() - 1)]]);
        }
        let (service, offset) = match offset.bits() {
            Some(_) => (Service::Region, offset),
            None => (Service::IndirectRegion, self.in_register(offset)),
        };
        let mut results = Vec::new();
        for value in values {
            let value = self.in_register(value);
            results.extend(self.serve(service, &[value.ty], &[value, offset])?.0);
        }
        Ok(results)
    }

    pub fn texture(&mut self, inst: InstId, tex: Tex) -> Result<Vec<Source>> {
        let service = match tex.op() {
            TexOp::Read => Service::LoadImage,
            TexOp::Write => Service::StoreImage,
            TexOp::Size | TexOp::Levels | TexOp::Samples => Service::Query,
            _ => Service::Sample,
        };
        let (image, types) = (self.operand(inst, 0)?, self.leaf_types(self.body[inst].ty)?);
        let name = image.place.map_or("", |place| &self.program.spaces[place.space].name);
        let tags: String = tex.tags().skip(1).map(|tag| format!(" {tag}")).collect();
        let detail = format!("@{name} ({}{tags})", tex.op());
        let data = [self.data(inst, 1)?, image.leaves].concat();
        let (results, served) = self.serve(service, &types, &data)?;
        served.detail = detail;
        Ok(results)
    }
}
