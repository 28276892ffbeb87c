//! Pointers as addresses, and the loads and stores through them.

use nir::{AluOp, Deref, Index, InstId, Known, Mode, Scalar, Stage, Traits, Type, TypeId, Value, VarId};
use nir_passes::layout::{Laid, Layouts};

use super::{Result, Selected, Selector};
use crate::program::{Address, ConstantWord, Inst, Operand, Source, Space};
use crate::target::{Order, Service};

/// The most bytes that a variable with an initializer may have.
const MAX_INITIALIZED: u32 = 1 << 20;

#[derive(Clone)]
pub(super) struct Place {
    pub space: usize,
    mode: Mode,
    laid: Laid,
    offset: u32,
    pub index: Option<Source>,
    /// The indices that chose one of an array of buffers or handles.
    descriptor: Vec<Source>,
    is_system_value: bool,
}

impl Selector<'_> {
    fn new_place(&mut self, name: Option<nir::Symbol>, mode: Mode, ty: TypeId) -> Place {
        let (space, name) = (self.program.spaces.len(), name.map_or("", |name| &self.module[name]).escape_debug());
        let name = match (name.to_string(), mode) {
            (name, Mode::Function) => format!("{name}#{space}"),
            (name, _) if name.is_empty() => format!("{mode}#{space}"),
            (name, _) => name,
        };
        let is_own = matches!(mode, Mode::Function | Mode::Private | Mode::Input | Mode::Output);
        self.program.spaces.push(Space { name, is_own, ..Space::default() });
        Place { space, mode, laid: Laid::new(ty), offset: 0, index: None, descriptor: vec![], is_system_value: false }
    }

    pub fn variable(&mut self, id: VarId) -> Result<Selected> {
        let (variable, attrs) = (&self.module[id], &self.module[self.module[id].attrs]);
        if variable.ty() == TypeId::VOID {
            return Err(self.lacks("untyped pointers"));
        }
        let mut place = self.new_place(variable.name, variable.mode(), variable.ty());
        place.is_system_value = attrs.has(Known::BuiltIn);
        self.program.spaces[place.space].bank = attrs.number(Known::Bank);
        if let Some(init) = variable.init.filter(|init| matches!(init, Value::Const(_))) {
            if self.layouts.size(variable.ty()) > MAX_INITIALIZED {
                return Err(self.lacks(format!("room for an initializer of more than {MAX_INITIALIZED} bytes")));
            }
            let leaves = self.value(init)?.leaves;
            self.program.spaces[place.space].init = self.offsets(place.laid, 0).into_iter().zip(leaves).collect();
        }
        let selected = Selected { leaves: Vec::new(), place: Some(place) };
        self.values.insert(id.into(), selected.clone());
        Ok(selected)
    }

    /// The offset of each scalar of a type.
    fn offsets(&self, laid: Laid, base: u32) -> Vec<u32> {
        let Some(count) = self.module.element_count(laid.ty) else { return vec![base] };
        let parts = (0..count as u32).map(|at| self.layouts.element(self.module, laid, at));
        parts.flat_map(|(part, offset)| self.offsets(part, base.wrapping_add(offset))).collect()
    }

    /// What an instruction's first source points to.
    pub fn place(&mut self, inst: InstId) -> Result<Place> {
        let pointer = self.operand(inst, 0)?;
        let ty = self.body.type_of(self.module, self.body.srcs(inst)[0].value);
        match (pointer.place, self.module.as_pointer(ty), &pointer.leaves[..]) {
            (Some(place), ..) => Ok(place),
            (None, Some(pointer), &[address]) => {
                Ok(Place { index: Some(address), ..self.new_place(None, pointer.mode, pointer.pointee) })
            }
            _ => Err(self.lacks("pointers that do not lead back to a variable")),
        }
    }

    pub fn deref(&mut self, inst: InstId, deref: Deref) -> Result<Selected> {
        let (ty, srcs) = (self.body[inst].ty, self.body.srcs(inst));
        if deref == Deref::Cast {
            return self.cast(inst);
        }
        if deref == Deref::Local {
            let pointee = self.module.as_pointer(ty).map_or(TypeId::VOID, |pointer| pointer.pointee);
            let place = self.new_place(self.body.note(inst).name, Mode::Function, pointee);
            let values = self.operands(inst, 0)?;
            self.store_at(&place, &values)?;
            return Ok(Selected { leaves: Vec::new(), place: Some(place) });
        }
        let mut place = self.place(inst)?;
        for (at, src) in srcs.iter().enumerate().skip(1) {
            let (index, outer) = (self.value(src.value)?.leaves[0], place.laid);
            let is_array = matches!(self.module.ty(outer.ty), Type::Array(_));
            let is_resource = matches!(place.mode, Mode::Handle | Mode::Uniform | Mode::Storage);
            let is_whole = self.module.innermost_struct(outer.ty).is_none_or(|block| {
                self.module[block.attrs].has(Known::Block) || self.module[block.attrs].has(Known::BufferBlock)
            }) && (place.mode == Mode::Handle || self.module.innermost_struct(outer.ty).is_some());
            if deref == Deref::Offset && at == 1 {
                let pointer = self.module.as_pointer(self.body.type_of(self.module, srcs[0].value));
                let stride = pointer.and_then(|pointer| self.module[pointer.attrs].number(Known::Stride));
                self.step(&mut place, index, stride.unwrap_or(self.layouts.size(outer.ty)))?;
            } else if is_array && is_resource && is_whole {
                place.laid = self.layouts.element(self.module, outer, 0).0;
                place.descriptor.push(index);
            } else if let (Type::Struct(id), Some(member)) = (self.module.ty(outer.ty), index.bits()) {
                let (laid, offset) = self.layouts.element(self.module, outer, member as u32);
                (place.laid, place.offset) = (laid, place.offset.wrapping_add(offset));
                place.is_system_value |=
                    self.module[self.module[id].members[member as usize].attrs].has(Known::BuiltIn);
            } else {
                let (laid, stride) = self.layouts.element(self.module, outer, 1);
                place.laid = laid;
                self.step(&mut place, index, stride)?;
            }
        }
        // A device address is also a number. The sum is removed again if nothing reads it.
        let address = place.index.filter(|_| place.mode == Mode::Device);
        let offset = Source::immediate(Scalar::U64, i64::from(place.offset as i32) as u64);
        let sum = address.map(|address| self.compute(AluOp::Iadd, &[address, offset])).transpose()?;
        Ok(Selected { leaves: sum.into_iter().collect(), place: Some(place) })
    }

    fn step(&mut self, place: &mut Place, index: Source, stride: u32) -> Result {
        if let Some(index) = index.bits() {
            place.offset = place.offset.wrapping_add(stride.wrapping_mul(index as u32));
            return Ok(());
        }
        let ty = if place.mode == Mode::Device { Scalar::U64 } else { Scalar::U32 };
        let index = self.convert(AluOp::S2s, index, ty)?;
        let term = match stride.is_power_of_two() {
            true => self.compute(AluOp::Shl, &[index, Source::word(stride.ilog2())])?,
            false => self.compute(AluOp::Imul, &[index, Source::immediate(ty, stride.into())])?,
        };
        place.index = Some(place.index.map_or(Ok(term), |sum| self.compute(AluOp::Iadd, &[sum, term]))?);
        Ok(())
    }

    fn cast(&mut self, inst: InstId) -> Result<Selected> {
        let (types, sources) = (self.leaf_types(self.body[inst].ty)?, self.operands(inst, 0)?);
        let leaves = match (&types[..], &sources[..]) {
            (&[ty], &[address]) => vec![self.convert(AluOp::U2u, address, ty)?],
            (&[ty], &[low, high]) => {
                let (low, high) = (self.convert(AluOp::U2u, low, ty)?, self.convert(AluOp::U2u, high, ty)?);
                let high = self.compute(AluOp::Shl, &[high, Source::word(32)])?;
                vec![self.compute(AluOp::Ior, &[low, high])?]
            }
            (&[ty, _], &[address]) => {
                let high = self.compute(AluOp::Ushr, &[address, Source::word(32)])?;
                vec![self.convert(AluOp::U2u, address, ty)?, self.convert(AluOp::U2u, high, ty)?]
            }
            _ => return Err(self.lacks("casts of pointers that are not addresses")),
        };
        Ok(leaves.into())
    }

    /// One instruction on the memory at a place, whose sources are the data and then the address.
    pub fn access(
        &mut self,
        service: Service,
        place: &Place,
        results: &[Scalar],
        data: &[Source],
    ) -> Result<(Vec<Source>, &mut Inst)> {
        let mut srcs: Vec<Source> = data.iter().map(|&source| self.in_register(source)).collect();
        srcs.extend(&place.descriptor);
        srcs.extend(place.index.map(|index| {
            if service == Service::LoadUniform && index.def().is_some() { index } else { self.in_register(index) }
        }));
        let (results, inst) = self.serve(service, results, &srcs)?;
        inst.address = Some(Address { space: place.space, offset: place.offset, is_indexed: place.index.is_some() });
        inst.detail = if place.descriptor.is_empty() { "" } else { "chosen from an array" }.into();
        Ok((results, inst))
    }

    /// The place of each run of up to `most` scalars that lie side by side, and which scalars those are.
    fn runs(&self, place: &Place, types: &[Scalar], most: usize) -> Vec<(Place, std::ops::Range<usize>)> {
        let mut runs: Vec<(Place, std::ops::Range<usize>)> = Vec::new();
        let offsets = if types.is_empty() { Vec::new() } else { self.offsets(place.laid, place.offset) };
        for (at, &offset) in offsets.iter().enumerate().take(types.len()) {
            let follows = || offsets[at - 1].wrapping_add(Layouts::scalar_size(types[at - 1])) == offset;
            match runs.last_mut() {
                Some((_, run)) if run.len() < most && follows() => run.end += 1,
                _ => runs.push((Place { offset, ..place.clone() }, at..at + 1)),
            }
        }
        runs
    }

    pub fn load(&mut self, inst: InstId) -> Result<Selected> {
        let place = self.place(inst)?;
        if let Type::Image(_) | Type::SampledImage(_) | Type::Sampler = self.module.ty(self.body[inst].ty) {
            return Ok(Selected { leaves: place.descriptor.clone(), place: Some(place) });
        }
        let (service, most) = match place.mode {
            Mode::Input if place.is_system_value => (Service::SystemValue, 1),
            Mode::Input if self.stage == Stage::Fragment => (Service::Interpolate, 1),
            Mode::Input => (Service::Attribute, 4),
            Mode::Function | Mode::Private | Mode::Output => (Service::LoadPrivate, 4),
            Mode::Workgroup => (Service::LoadShared, 4),
            _ => (Service::LoadBuffer, 4),
        };
        let is_kept = !self.body.effects(self.module, inst).has(Traits::ELIMINATE);
        let (types, mut leaves) = (self.leaf_types(self.body[inst].ty)?, Vec::new());
        for (place, run) in self.runs(&place, &types, most) {
            let (results, load) = self.access(service, &place, &types[run], &[])?;
            load.order = if is_kept { Order::Writes } else { load.order };
            leaves.extend(results);
        }
        Ok(leaves.into())
    }

    pub fn store_at(&mut self, place: &Place, values: &[Source]) -> Result {
        let service = match place.mode {
            Mode::Output => Service::Export,
            Mode::Function | Mode::Private => Service::StorePrivate,
            Mode::Workgroup => Service::StoreShared,
            _ => Service::StoreBuffer,
        };
        for (place, run) in self.runs(place, &values.iter().map(|value| value.ty).collect::<Vec<_>>(), 4) {
            self.access(service, &place, &[], &values[run])?;
        }
        Ok(())
    }

    pub fn atomic(&mut self, inst: InstId) -> Result<Vec<Source>> {
        let (place, types, data) = (self.place(inst)?, self.leaf_types(self.body[inst].ty)?, self.operands(inst, 1)?);
        let op =
            self.body[inst].index(self.module, Index::ATOMIC_OP).map(|op| nir::AtomicOp::ALL[op as usize].to_string());
        let name = op.unwrap_or_else(|| self.body[inst].op.name(self.module));
        let service = if place.mode == Mode::Workgroup { Service::AtomicShared } else { Service::Atomic };
        let (results, atomic) = self.access(service, &place, &types, &data)?;
        atomic.detail = name;
        Ok(results)
    }

    pub fn texel_pointer(&mut self, inst: InstId) -> Result<Selected> {
        let mut place = Place { mode: Mode::Texel, ..self.place(inst)? };
        place.descriptor.extend(self.operands(inst, 1)?);
        Ok(Selected { leaves: Vec::new(), place: Some(place) })
    }

    /// At a constant offset the words become operands, if the target can read them so.
    pub fn load_uniform(&mut self, inst: InstId) -> Result<Vec<Source>> {
        let [bank, base] =
            [Index::BANK, Index::BASE].map(|index| self.body[inst].index(self.module, index).unwrap_or(0));
        let variable = self.module.variables().find(|(_, it)| self.module[it.attrs].number(Known::Bank) == Some(bank));
        let buffer = variable.map(|(id, _)| self.value(id.into())).transpose()?.and_then(|buffer| buffer.place);
        let mut place = buffer.ok_or_else(|| self.lacks(format!("a variable for bank {bank}")))?;
        let (types, offset) = (self.leaf_types(self.body[inst].ty)?, self.operands(inst, 0)?[0]);
        place.offset = base.wrapping_add(offset.bits().unwrap_or(0) as u32);
        place.index = offset.bits().is_none().then_some(offset);
        let words = (place.offset / 4..).map(|word| ConstantWord { bank, word }).take(types.len());
        let known = &mut self.program.constants;
        let is_taken = |word| known.contains(&word) || (self.target.takes_constant)(word, known.len());
        if place.index.is_none()
            && place.offset.is_multiple_of(4)
            && types[0].bits() == 32
            && words.clone().all(is_taken)
        {
            known.extend(words.clone());
            return Ok(words.map(|word| Source::new(Operand::Constant(word), types[0])).collect());
        }
        let is_shared = self.is_uniform(inst) || self.target.scalar_unit.is_none();
        if let Some(index) =
            place.index.filter(|index| is_shared && self.uses_scalar_unit && index.is_in(crate::File::Vector))
        {
            let first = self.def(index.ty, true);
            self.copy(first, index);
            place.index = Some(first.into());
        }
        let has_room = self.uses_scalar_unit || self.target.scalar_unit.is_none();
        let service = if is_shared && has_room { Service::LoadUniform } else { Service::LoadBuffer };
        let (results, load) = self.access(service, &place, &types, &[])?;
        load.order = Order::Free;
        Ok(results)
    }
}
