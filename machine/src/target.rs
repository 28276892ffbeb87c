//! What describes a target. Everything else in this crate works from these tables.

use nir::{AluOp, HardwareRegister};

use crate::evaluate::Lane;
use crate::program::{Block, ConstantWord, Inst, Program, Source};
use crate::targets;

/// A GPU that code can be made for.
#[derive(Debug)]
pub struct Target {
    pub(crate) name: &'static str,
    pub(crate) doc: &'static str,
    pub(crate) lanes: u32,
    /// The widths of scalar that it computes with.
    pub(crate) widths: &'static [u32],
    pub(crate) rules: &'static [Rule],
    pub(crate) copy: Opcode,
    pub(crate) services: &'static [Opcode],
    pub(crate) hardware_registers: &'static [RegisterRead],
    pub(crate) scalar_unit: Option<ScalarUnit>,
    /// Whether a word of a constant buffer can be an operand, given how many others are.
    pub(crate) takes_constant: fn(ConstantWord, usize) -> bool,
    /// A source that an ALU instruction cannot read as it stands.
    pub(crate) misfit: fn(&Inst) -> Option<usize>,
    pub(crate) registers: Registers,
    pub(crate) units: &'static [&'static str],
    pub(crate) dispatch_width: u32,
    pub(crate) timing: fn(Class) -> Timing,
    /// How the listing spells an operand, without its modifiers.
    pub(crate) spell: fn(&Program, Source) -> String,
    /// How it spells the names of instructions that saturate, and the end of their lines.
    pub(crate) saturation: [&'static str; 2],
    pub(crate) encoder: Option<Encoder>,
}

impl Target {
    /// Every target.
    pub const ALL: &[&Self] = &[&targets::r600::TARGET, &targets::intel::TARGET, &targets::gfx10::TARGET];

    /// The target that has this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().copied().find(|target| target.name == name)
    }

    /// Its name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The hardware that it stands for.
    pub const fn doc(&self) -> &'static str {
        self.doc
    }

    /// The lanes of a wave.
    pub const fn lanes(&self) -> u32 {
        self.lanes
    }
}

#[derive(Debug)]
pub(crate) struct ScalarUnit {
    pub rules: &'static [Rule],
    pub copy: Opcode,
    /// Copies a vector register whose active lanes agree.
    pub copy_from_vector: Opcode,
    pub registers: u32,
}

/// The vector registers.
#[derive(Debug)]
pub(crate) struct Registers {
    pub count: u32,
    /// The words that each has for a lane.
    pub channels: u32,
    pub reserved: u32,
    /// How many words of constant buffers fit in one, if that is where they are read from.
    pub constants_in_each: Option<u32>,
    /// How many all waves of a processor share, how many a wave gets at a time, and how many waves there can be.
    pub pool: u32,
    pub granule: u32,
    pub max_waves: u32,
}

#[derive(Debug)]
pub(crate) struct RegisterRead {
    pub kind: HardwareRegister,
    pub opcode: Opcode,
    pub operand: &'static str,
    /// How many scalar registers its words go to, unless they go to the lanes of a vector register.
    pub scalar_words: Option<usize>,
}

/// Gives allocated code its binary form, and reads that back.
#[derive(Debug)]
pub(crate) struct Encoder {
    pub encode: fn(&mut Block),
    pub list: fn(&[u32]) -> Option<Vec<String>>,
    pub run: fn(&[u32], &mut Lane) -> Option<()>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Opcode {
    /// `#` stands for the width of the result, and `@` for that of the first source.
    pub name: &'static str,
    pub class: Class,
    pub meaning: Meaning,
}

/// What an instruction does, for the evaluator.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Copy,
    Like(AluOp),
    /// As the op, with its sources from last to first.
    Reversed(AluOp),
    Float(fn(f64) -> f64),
    /// It exists for 32 bits only.
    Words(fn([u32; 3]) -> u32),
    Service(Service),
}

/// Instructions that take the same time on the same unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Alu,
    Wide,
    Double,
    Multiply,
    Transcendental,
    Scalar,
    /// Several steps across the lanes, listed as one instruction.
    Reduction,
    Constant,
    Shared,
    Load,
    Sample,
    Store,
    Export,
    Branch,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// A position in the target's units.
    pub unit: usize,
    /// The cycles until its result can be read.
    pub latency: u32,
    /// The cycles until its unit takes another.
    pub busy: u32,
}

/// What an instruction may pass when code is scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    Free,
    Reads,
    Writes,
    /// Nothing passes it.
    Fixed,
}

macro_rules! services {
    ($($service:ident $order:ident $what:literal,)*) => {
        /// All that is not arithmetic. A target has an instruction for each that it can do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Service { $($service,)* }

        impl Service {
            pub const fn order(self) -> Order {
                match self { $(Self::$service => Order::$order,)* }
            }

            pub const fn description(self) -> &'static str {
                match self { $(Self::$service => $what,)* }
            }
        }
    };
}

services! {
    Attribute Free "vertex inputs",
    Interpolate Free "interpolation",
    SystemValue Free "system values",
    Export Writes "outputs",
    LoadUniform Free "uniform buffers",
    LoadBuffer Reads "loads from buffers",
    StoreBuffer Writes "stores to buffers",
    LoadShared Reads "work-group memory",
    StoreShared Writes "work-group memory",
    LoadPrivate Reads "scratch memory",
    StorePrivate Writes "scratch memory",
    Atomic Writes "atomics",
    AtomicShared Writes "atomics on work-group memory",
    Query Free "the sizes of resources",
    Sample Free "textures",
    LoadImage Reads "storage images",
    StoreImage Writes "storage images",
    Derivative Free "derivatives",
    Any Free "subgroup votes",
    All Free "subgroup votes",
    Region Free "reads of another lane",
    IndirectRegion Free "reads of another lane",
    Subgroup Free "subgroup operations",
    Timestamp Fixed "a timestamp register",
    LaneId Free "a lane id register",
    Emit Fixed "geometry shaders",
    Barrier Fixed "barriers",
    Demote Fixed "discarding fragments",
    Jump Fixed "jumps",
    BranchIf Fixed "branches",
    BranchUnless Fixed "branches",
    SplitIf Fixed "divergent branches",
    SplitUnless Fixed "divergent branches",
    End Fixed "an end",
}

/// How an ALU op is selected. An op that gives two results has a rule for each, in order.
#[derive(Debug)]
pub(crate) struct Rule {
    pub ops: &'static [AluOp],
    pub steps: &'static [(Opcode, &'static [Pick])],
}

/// What goes in one operand position.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pick {
    /// The op's first, second and third source.
    A,
    B,
    C,
    NegA,
    NegB,
    AbsA,
    /// The result of the step before, which has the type of the first source.
    Last,
    /// A number of the type of the first source.
    Number(f64),
}

/// `Op | Op => opcode[picks], opcode[picks];` for each rule.
macro_rules! rules {
    ($($($op:ident)|+ => $($opcode:ident $(($($arg:expr),*))? [$($pick:expr),*]),+;)*) => {
        &[$($crate::target::Rule {
            ops: &[$(nir::AluOp::$op),+],
            steps: &[$(($opcode $(($($arg),*))?, &[$($pick),*])),+],
        }),*]
    };
}
pub(crate) use rules;

pub(crate) const fn opcode(name: &'static str, class: Class, meaning: Meaning) -> Opcode {
    Opcode { name, class, meaning }
}

/// A plain ALU instruction that does what an op of the IR does.
pub(crate) const fn alu(name: &'static str, op: AluOp) -> Opcode {
    opcode(name, Class::Alu, Meaning::Like(op))
}

pub(crate) const fn transcendental(name: &'static str, function: fn(f64) -> f64) -> Opcode {
    opcode(name, Class::Transcendental, Meaning::Float(function))
}

pub(crate) const fn service(service: Service, name: &'static str, class: Class) -> Opcode {
    opcode(name, class, Meaning::Service(service))
}

pub(crate) fn unsigned_high_product([a, b, _]: [u32; 3]) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

pub(crate) fn signed_high_product([a, b, _]: [u32; 3]) -> u32 {
    ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32
}
