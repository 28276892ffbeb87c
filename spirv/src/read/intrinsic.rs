//! Intrinsics and texture instructions. One whose operands the IR cannot hold, such as a scope
//! that is a specialization constant, gives `false` and is read as an opaque op.

use nir::{Access, Index, InstData, Scope, Tex, TexOp, TexSrc, Value};

use super::inst::Draft;
use super::{Problem, Reader, Result, split};
use crate::binary::Id;
use crate::grammar::MemoryAccess;
use crate::mapping::intrinsics::{self, MEMORY_BITS, SCANS, SCOPES, SEMANTICS_BITS, Slot};
use crate::mapping::texture::{self, ACCESS_BITS, FLAG_BITS, PARAMS, Param};

fn take(operands: &mut &[u32]) -> Result<u32> {
    operands.split_off_first().copied().ok_or(Problem::TooFewOperands)
}

impl Reader<'_> {
    fn constant(&self, id: Id) -> Result<Option<u32>> {
        Ok(self.module.bits(self.ids.value(id)?).and_then(|bits| bits.try_into().ok()))
    }

    fn scope(&self, id: Id) -> Result<Option<u32>> {
        Ok(self.constant(id)?.and_then(|scope| SCOPES.to_ir(scope)))
    }

    fn set_index(&mut self, data: &mut InstData, index: Index, value: u32) {
        *data = data.with_index(&mut self.module, index, value).unwrap_or(*data);
    }

    pub(super) fn intrinsic(
        &mut self,
        row: &intrinsics::Row,
        mut operands: &[u32],
        Draft { data, srcs }: &mut Draft,
    ) -> Result<bool> {
        data.op = row.intrinsic.into();
        if let (Some(variant), &[first, ..]) = (row.variant, data.op.indices(&self.module)) {
            self.set_index(data, first, variant);
        }
        for &slot in row.slots {
            match slot {
                Slot::Src | Slot::Lane => srcs.push(self.ids.value(take(&mut operands)?)?.into()),
                Slot::One => srcs.extend(data.ty.scalar().map(|scalar| self.module.scalar(scalar, 1).into())),
                Slot::Memory(_) | Slot::Cluster if operands.is_empty() => {}
                Slot::Memory(coherent_bit) => match self.memory_operands(operands, coherent_bit, data)? {
                    Some(rest) => operands = rest,
                    None => return Ok(false),
                },
                _ => match self.index(slot, take(&mut operands)?)? {
                    (Some(index), Some(value)) => self.set_index(data, index, value),
                    (None, Some(_)) => {}
                    (_, None) => return Ok(false),
                },
            }
        }
        if operands.is_empty() { Ok(true) } else { Err(Problem::TooManyOperands) }
    }

    /// The index that a slot sets, and its value if the IR can hold it.
    fn index(&self, slot: Slot, word: u32) -> Result<(Option<Index>, Option<u32>)> {
        let semantics = |mask| match SEMANTICS_BITS.flags_of(mask) {
            (semantics, 0) => Some(semantics.bits()),
            _ => None,
        };
        Ok(match slot {
            Slot::Literal(index) => (Some(index), Some(word)),
            Slot::Constant(index) => (Some(index), self.constant(word)?),
            Slot::Scope(index) => (Some(index), self.scope(word)?),
            Slot::Semantics(index) => (Some(index), self.constant(word)?.and_then(semantics)),
            Slot::Scan => (Some(Index::SCAN), SCANS.to_ir(word)),
            Slot::Cluster => (Some(Index::CLUSTER_SIZE), self.constant(word)?.filter(|&size| size != 0)),
            _ => (None, self.scope(word)?.filter(|&scope| scope == Scope::Subgroup as u32)),
        })
    }

    /// Reads one set of memory operands, and gives what follows it.
    pub(super) fn memory_operands<'w>(
        &mut self,
        mut operands: &'w [u32],
        coherent_bit: u32,
        data: &mut InstData,
    ) -> Result<Option<&'w [u32]>> {
        let (mut access, mut rest) = MEMORY_BITS.flags_of(operands.split_off_first().copied().unwrap_or(0));
        if rest & MemoryAccess::Aligned != 0 {
            self.set_index(data, Index::ALIGN, take(&mut operands)?);
        }
        if rest & coherent_bit != 0 {
            let Some(scope) = self.scope(take(&mut operands)?)? else { return Ok(None) };
            self.set_index(data, Index::SCOPE, scope);
            access |= Access::COHERENT;
        }
        rest &= !(MemoryAccess::Aligned | coherent_bit);
        self.set_index(data, Index::ACCESS, access.bits());
        Ok((rest == 0).then_some(operands))
    }

    pub(super) fn texture(
        &mut self,
        row: &texture::Row,
        operands: &[u32],
        Draft { data, srcs }: &mut Draft,
    ) -> Result<bool> {
        let ([image], mut operands) = split(operands)?;
        let mut by_tag: [Option<Value>; TexSrc::ALL.len()] = Default::default();
        by_tag[TexSrc::Texture as usize] = Some(self.ids.value(image)?);
        for &tag in row.fixed {
            by_tag[tag as usize] = Some(self.ids.value(take(&mut operands)?)?);
        }
        let (mut access, mask) = ACCESS_BITS.flags_of(operands.split_off_first().copied().unwrap_or(0));
        let ((flags, mask), mut scope) = (FLAG_BITS.flags_of(mask), Some(0));
        let mut unknown = mask;
        for &(bit, param) in PARAMS.iter().filter(|&&(bit, _)| mask & bit != 0) {
            let id = take(&mut operands)?;
            unknown &= !bit;
            match param {
                Param::Src(tag) | Param::Constant(tag) | Param::Varying(tag) => {
                    by_tag[tag as usize] = Some(self.ids.value(id)?)
                }
                Param::Scope(is_write) => {
                    scope = self.scope(id)?.filter(|_| is_write == (row.op == TexOp::Write));
                    access |= Access::COHERENT;
                }
            }
        }
        let (Some(scope), 0, []) = (scope, unknown, operands) else { return Ok(false) };
        let tags = TexSrc::ALL.iter().copied().filter(|&tag| by_tag[tag as usize].is_some());
        (data.op, data.flags) = (Tex::new(row.op, tags).into(), row.flags | flags);
        if !access.is_empty() {
            self.set_index(data, Index::ACCESS, access.bits());
            self.set_index(data, Index::SCOPE, scope);
        }
        srcs.extend(by_tag.into_iter().flatten().map(Into::into));
        Ok(true)
    }
}
