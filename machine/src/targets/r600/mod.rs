//! AMD's Evergreen. ALU code gets its real binary form; all else is listed as pseudo-instructions.

mod clause;
mod opcodes;
mod pack;
mod word;

use std::f64::consts::TAU;

pub use clause::{ClauseHeader, Kcache};
use opcodes::*;
pub use word::{AluSource, AluWord};

use crate::program::{Inst, Operand, Program, Source};
use crate::target::{Pick::*, *};

const BANKS: u32 = 16;
const WORDS_IN_BANK: u32 = 4 * 4096;

pub(crate) static TARGET: Target = Target {
    name: "r600",
    doc: "AMD Evergreen",
    lanes: 64,
    widths: &[1, 32],
    rules: RULES,
    copy: COPY,
    services: SERVICES,
    hardware_registers: &[],
    scalar_unit: None,
    takes_constant: |constant, _| constant.bank < BANKS && constant.word < WORDS_IN_BANK,
    misfit,
    registers: Registers {
        count: 124,
        channels: 4,
        reserved: 0,
        constants_in_each: None,
        pool: 248,
        granule: 1,
        max_waves: 24,
    },
    units: &[
        "slot x",
        "slot y",
        "slot z",
        "slot w",
        "slot t",
        "interpolator",
        "fetch",
        "local memory",
        "export",
        "branch",
    ],
    dispatch_width: 5,
    timing,
    spell,
    saturation: ["_SAT", ""],
    encoder: Some(Encoder { encode: pack::pack, list: clause::list, run: clause::run }),
};

/// A wave passes through a unit in four cycles, and two waves take turns. An ALU instruction's unit is its slot.
fn timing(class: Class) -> Timing {
    let (unit, latency, busy) = match class {
        Class::Alu | Class::Wide | Class::Double | Class::Multiply | Class::Transcendental => (0, 8, 8),
        Class::Scalar | Class::Reduction => (5, 8, 2),
        Class::Constant | Class::Load | Class::Sample => (6, 200, 16),
        Class::Shared => (7, 32, 8),
        Class::Store | Class::Export => (8, 16, 16),
        Class::Branch => (9, 40, 4),
    };
    Timing { unit, latency, busy }
}

const COPY: Opcode = Opcode { meaning: Meaning::Copy, ..MOV };

const RULES: &[Rule] = rules! {
    Mov => MOV[A];
    Fneg => MOV[NegA];
    Fabs => MOV[AbsA];
    Fadd => ADD[A, B];
    Fsub => ADD[A, NegB];
    Fmul => MUL_IEEE[A, B];
    Ffma => MULADD_IEEE[A, B, C];
    Fmin | Nmin => MIN_DX10[A, B];
    Fmax | Nmax => MAX_DX10[A, B];
    Fclamp | Nclamp => MAX_DX10[A, B], MIN_DX10[Last, C];
    Step => SETGE[B, A];
    Floor => FLOOR[A];
    Ceil => CEIL[A];
    Trunc => TRUNC[A];
    RoundEven => RNDNE[A];
    Fract => FRACT[A];
    Fdiv => RECIP_IEEE[B];
    Sqrt => SQRT_IEEE[A];
    Rsqrt => RECIPSQRT_IEEE[A];
    Exp2 => EXP_IEEE[A];
    Log2 => LOG_IEEE[A];
    Sin => MULADD_IEEE[A, Number(1.0 / TAU), Number(0.5)], FRACT[Last], ADD[Last, Number(-0.5)], SIN[Last];
    Cos => MULADD_IEEE[A, Number(1.0 / TAU), Number(0.5)], FRACT[Last], ADD[Last, Number(-0.5)], COS[Last];
    Feq => SETE_DX10[A, B];
    Fneu => SETNE_DX10[A, B];
    Flt => SETGT_DX10[B, A];
    Fle => SETGE_DX10[B, A];
    Fgt => SETGT_DX10[A, B];
    Fge => SETGE_DX10[A, B];
    Iadd => ADD_INT[A, B];
    Isub => SUB_INT[A, B];
    Imul | UmulWide | SmulWide => MULLO_INT[A, B];
    UmulWide => MULHI_UINT[A, B];
    SmulWide => MULHI_INT[A, B];
    Smin => MIN_INT[A, B];
    Smax => MAX_INT[A, B];
    Umin => MIN_UINT[A, B];
    Umax => MAX_UINT[A, B];
    Inot | Not => NOT_INT[A];
    Iand | And => AND_INT[A, B];
    Ior | Or => OR_INT[A, B];
    Ixor | Bne => XOR_INT[A, B];
    Shl => LSHL[A, B];
    Ushr => LSHR[A, B];
    Sshr => ASHR[A, B];
    Ieq | Beq => SETE_INT[A, B];
    Ine => SETNE_INT[A, B];
    Slt => SETGT_INT[B, A];
    Sle => SETGE_INT[B, A];
    Sgt => SETGT_INT[A, B];
    Sge => SETGE_INT[A, B];
    Ult => SETGT_UINT[B, A];
    Ule => SETGE_UINT[B, A];
    Ugt => SETGT_UINT[A, B];
    Uge => SETGE_UINT[A, B];
    Select => CNDE_INT[A, C, B];
    F2s => TRUNC[A], FLT_TO_INT[Last];
    F2u => TRUNC[A], FLT_TO_UINT[Last];
    S2f => INT_TO_FLT[A];
    U2f => UINT_TO_FLT[A];
};

const SERVICES: &[Opcode] = &[
    service(Service::Attribute, "vertex_input", Class::Scalar),
    service(Service::Interpolate, "interpolate", Class::Scalar),
    service(Service::SystemValue, "system_value", Class::Scalar),
    service(Service::Export, "export", Class::Export),
    service(Service::LoadUniform, "fetch_constant", Class::Constant),
    service(Service::LoadBuffer, "fetch", Class::Load),
    service(Service::StoreBuffer, "mem_rat_store", Class::Store),
    service(Service::LoadShared, "lds_read", Class::Shared),
    service(Service::StoreShared, "lds_write", Class::Shared),
    service(Service::LoadPrivate, "scratch_read", Class::Load),
    service(Service::StorePrivate, "scratch_write", Class::Store),
    service(Service::Atomic, "mem_rat_atomic", Class::Load),
    service(Service::AtomicShared, "lds_atomic", Class::Shared),
    service(Service::Query, "get_resinfo", Class::Sample),
    service(Service::Sample, "sample", Class::Sample),
    service(Service::LoadImage, "fetch_image", Class::Load),
    service(Service::StoreImage, "mem_rat_store_typed", Class::Store),
    service(Service::Derivative, "get_gradients", Class::Sample),
    service(Service::Emit, "emit", Class::Export),
    service(Service::Barrier, "group_barrier", Class::Branch),
    service(Service::Demote, "kill", Class::Scalar),
    service(Service::Jump, "jump", Class::Branch),
    service(Service::BranchIf, "jump_if", Class::Branch),
    service(Service::BranchUnless, "jump_unless", Class::Branch),
    service(Service::SplitIf, "jump_if", Class::Branch),
    service(Service::SplitUnless, "jump_unless", Class::Branch),
    service(Service::End, "end", Class::Scalar),
];

/// An instruction of three sources has no `abs`, and may need more ports for constants than a group has.
fn misfit(inst: &Inst) -> Option<usize> {
    let needs_abs = inst.srcs.iter().position(|source| source.abs).filter(|_| inst.srcs.len() == 3);
    needs_abs.or((!pack::has_constant_ports(&[inst])).then_some(2))
}

fn spell(_: &Program, source: Source) -> String {
    match source.operand {
        Operand::Reg(reg) => format!("T{}.{}", reg.index / 4, word::channel(reg.index).to_ascii_uppercase()),
        Operand::Immediate(bits) => super::number(source.ty, bits),
        Operand::Constant(constant) => constant.to_string(),
    }
}

impl std::fmt::Display for crate::program::ConstantWord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CONST[{}, {}].{}", self.bank, self.word / 4, word::channel(self.word))
    }
}
