//! Machine code: blocks of instructions on registers, which are virtual until they are allocated.

use std::sync::Arc;

use nir::Scalar;
use smallvec::SmallVec;

use crate::tables::{Class, Meaning, Opcode, Order, Service, Timing};
use crate::target::{Registers, Target};

/// A file of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RegisterFile {
    /// A word for each lane.
    Vector,
    /// One word for the whole wave. A boolean there is a mask, with a bit for each lane.
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg {
    pub file: RegisterFile,
    pub index: u32,
}

/// A register and the type of what it holds. True is all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Def {
    pub reg: Reg,
    pub ty: Scalar,
}

impl Def {
    /// A 64-bit value takes two allocated registers, and any other takes one.
    pub fn words(self) -> impl ExactSizeIterator<Item = Reg> {
        let Reg { file, index } = self.reg;
        (index..index + self.ty.bits().div_ceil(32)).map(move |index| Reg { file, index })
    }
}

/// A word of a constant buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstantWord {
    pub bank: u32,
    pub word: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Reg(Reg),
    Immediate(u64),
    Constant(ConstantWord),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub operand: Operand,
    pub ty: Scalar,
    pub abs: bool,
    pub negate: bool,
}

impl Source {
    pub const fn new(operand: Operand, ty: Scalar) -> Self {
        Self { operand, ty, abs: false, negate: false }
    }

    pub const fn immediate(ty: Scalar, bits: u64) -> Self {
        Self::new(Operand::Immediate(bits), ty)
    }

    pub const fn word(value: u32) -> Self {
        Self::immediate(Scalar::U32, value as u64)
    }

    pub fn def(self) -> Option<Def> {
        if let Operand::Reg(reg) = self.operand { Some(Def { reg, ty: self.ty }) } else { None }
    }

    pub fn bits(self) -> Option<u64> {
        if let Operand::Immediate(bits) = self.operand { Some(bits) } else { None }
    }

    pub fn is_in(self, file: RegisterFile) -> bool {
        self.def().is_some_and(|def| def.reg.file == file)
    }

    /// What the modifiers make of these bits.
    pub fn modify(self, bits: u64) -> u64 {
        let sign = 1 << (self.ty.bits() - 1);
        let negate = |bits: u64| if self.ty.is_float() { bits ^ sign } else { bits.wrapping_neg() & self.ty.mask() };
        let bits = if self.abs && bits & sign != 0 { negate(bits) } else { bits };
        if self.negate { negate(bits) } else { bits }
    }

    /// The same under further modifiers. An immediate takes them into its bits.
    pub fn modified(self, abs: bool, negate: bool) -> Self {
        let source = Self { abs: abs || self.abs, negate: negate ^ (self.negate && !abs), ..self };
        self.bits().map_or(source, |bits| Self::immediate(self.ty, source.modify(bits)))
    }
}

impl From<Def> for Source {
    fn from(def: Def) -> Self {
        Self::new(Operand::Reg(def.reg), def.ty)
    }
}

/// The memory that an instruction reaches: consecutive values in one of the program's spaces.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub space: usize,
    pub offset: u32,
    /// Whether the last source is added to the offset.
    pub is_indexed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub opcode: &'static Opcode,
    /// Several lie in consecutive registers.
    pub dsts: SmallVec<[Def; 1]>,
    pub srcs: SmallVec<[Source; 3]>,
    pub saturate: bool,
    pub order: Order,
    pub address: Option<Address>,
    /// The block that it jumps to.
    pub target: Option<usize>,
    /// What else the listing says of it.
    pub detail: String,
    /// Its file and line in the source program.
    pub line: Option<Arc<str>>,
    pub slot: Option<Slot>,
}

/// An instruction's place in a group that issues as one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub unit: usize,
    pub is_last: bool,
}

impl Inst {
    pub fn new(opcode: &'static Opcode, dsts: &[Def], srcs: &[Source]) -> Self {
        Self {
            opcode,
            dsts: dsts.into(),
            srcs: srcs.into(),
            saturate: false,
            order: opcode.service().map_or(Order::Free, Service::order),
            address: None,
            target: None,
            detail: String::new(),
            line: None,
            slot: None,
        }
    }

    pub fn service(&self) -> Option<Service> {
        self.opcode.service()
    }

    pub fn reads(&self) -> impl Iterator<Item = Def> {
        self.srcs.iter().filter_map(|source| source.def())
    }

    /// The register that it copies unchanged, if that is all that it does.
    pub fn copied(&self) -> Option<Reg> {
        let is_copy = matches!(self.opcode.meaning, Meaning::Copy) && !self.saturate;
        let source = self.srcs.first().filter(|source| is_copy && !source.abs && !source.negate)?;
        source.def().map(|def| def.reg).filter(|reg| reg.file == self.dsts[0].reg.file)
    }

    /// Whether it copies nothing, or a register to itself.
    pub fn is_idle_copy(&self) -> bool {
        matches!(self.opcode.meaning, Meaning::Copy)
            && (self.srcs.is_empty() || self.copied() == Some(self.dsts[0].reg))
    }

    pub fn timing(&self, target: &Target) -> Timing {
        let mut types = self.dsts.iter().map(|def| def.ty).chain(self.srcs.iter().map(|source| source.ty));
        let class = match (self.opcode.class, types.find(|ty| ty.bits() == 64)) {
            (Class::Alu, Some(Scalar::F64)) => Class::Double,
            (Class::Transcendental, Some(Scalar::F64)) => Class::DoubleTranscendental,
            (Class::Alu, Some(_)) => Class::Wide,
            (class, _) => class,
        };
        let timing = Timing::of(class, target.units);
        Timing { unit: self.slot.map_or(timing.unit, |slot| slot.unit), ..timing }
    }
}

/// A run of a block's instructions in their binary form.
#[derive(Clone, Debug)]
pub(crate) struct Encoded {
    pub insts: std::ops::Range<usize>,
    pub words: Vec<u32>,
}

/// Lanes that take none of a block's jumps go on to the next block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub insts: Vec<Inst>,
    pub encoded: Vec<Encoded>,
    /// How often it is taken to run.
    pub weight: f64,
    pub innermost_loop: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub blocks: std::ops::Range<usize>,
    pub parent: Option<usize>,
    pub trips: u32,
    pub is_counted: bool,
}

/// The memory of one variable.
#[derive(Clone, Debug, Default)]
pub(crate) struct Space {
    pub name: String,
    /// Whether each lane has its own.
    pub is_own: bool,
    pub bank: Option<u32>,
    /// The offset and value of each scalar that it holds at first.
    pub init: Vec<(u32, Source)>,
}

/// How much of a file of registers a program needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterUsage {
    /// The file.
    pub file: RegisterFile,
    /// The most words that are live at once.
    pub pressure: u32,
    /// The registers up to the highest one in use, those that the hardware fills included.
    pub used: u32,
    /// The registers that there are.
    pub limit: u32,
}

/// A shader as allocated machine code. It displays as its listing.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) target: &'static Target,
    pub(crate) blocks: Vec<Block>,
    pub(crate) loops: Vec<Loop>,
    pub(crate) spaces: Vec<Space>,
    /// The words of constant buffers that are operands, in the order of their first use.
    pub(crate) constants: indexmap::IndexSet<ConstantWord>,
    pub(crate) usage: Vec<RegisterUsage>,
}

impl Program {
    /// The target that it is for.
    pub fn target(&self) -> &'static Target {
        self.target
    }

    /// What it needs of each file of registers.
    pub fn registers(&self) -> &[RegisterUsage] {
        &self.usage
    }

    /// The binary form of each run of instructions that has one: on `r600`, an ALU clause after its header.
    pub fn encoded(&self) -> impl Iterator<Item = &[u32]> {
        self.blocks.iter().flat_map(|block| &block.encoded).map(|run| &run.words[..])
    }

    /// How many waves its vector registers leave room for.
    pub(crate) fn waves(&self) -> u32 {
        let Registers { pool, granule, max_waves, .. } = self.target.registers;
        let used = self.usage.iter().find(|usage| usage.file == RegisterFile::Vector).map_or(0, |usage| usage.used);
        (pool / used.max(1).next_multiple_of(granule)).min(max_waves)
    }

    /// How many vector registers the hardware fills before the shader starts.
    pub(crate) fn payload(&self) -> u32 {
        let registers = &self.target.registers;
        registers.reserved + registers.constants_in_each.map_or(0, |each| (self.constants.len() as u32).div_ceil(each))
    }

    pub(crate) fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }
}
