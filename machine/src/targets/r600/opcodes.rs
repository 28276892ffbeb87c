//! Evergreen's ALU opcodes: number, slots, sources and meaning. An opcode of three sources is in the OP3 form.

use std::f32::consts::TAU;

use crate::tables::{Class, Meaning, Opcode, opcode, signed_high_product, unsigned_high_product};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slots {
    Any,
    Vector,
    Trans,
}

#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    pub number: u32,
    pub slots: Slots,
    /// Whether each source is a float, and so takes modifiers.
    pub float_sources: &'static [bool],
    pub evaluate: fn([u32; 3]) -> u32,
}

impl Row {
    pub fn is_op3(&self) -> bool {
        self.float_sources.len() == 3
    }
}

trait Word {
    const IS_FLOAT: bool;
    fn from_word(word: u32) -> Self;
    fn into_word(self) -> u32;
}

macro_rules! words {
    ($($ty:ty, $is_float:literal, $from:expr, $into:expr;)*) => {$(
        impl Word for $ty {
            const IS_FLOAT: bool = $is_float;
            fn from_word(word: u32) -> Self {
                $from(word)
            }
            fn into_word(self) -> u32 {
                $into(self)
            }
        }
    )*};
}

words! {
    f32, true, f32::from_bits, f32::to_bits;
    u32, false, u32::from, u32::from;
    i32, false, u32::cast_signed, i32::cast_unsigned;
    bool, false, |word| word != 0, |value| u32::from(value).wrapping_neg();
}

macro_rules! opcodes {
    ($($name:ident $number:literal $slots:ident ($($source:ident),+: $ty:ty) = $value:expr;)*) => {
        $(
            #[allow(dead_code, reason = "the decoder knows more than selection uses")]
            pub const $name: Opcode = opcode(stringify!($name), Class::Alu, Meaning::Words(|words| {
                let [$($source),+, ..] = words.map(<$ty>::from_word);
                Word::into_word($value)
            }));
        )*
        pub static ROWS: &[Row] = &[$(Row {
            name: $name.name,
            number: $number,
            slots: Slots::$slots,
            float_sources: &[<$ty>::IS_FLOAT; [$(stringify!($source)),+].len()],
            evaluate: match $name.meaning {
                Meaning::Words(evaluate) => evaluate,
                _ => unreachable!(),
            },
        }),*];
    };
}

fn legacy_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

opcodes! {
    ADD 0x00 Any (a, b: f32) = a + b;
    MUL 0x01 Any (a, b: f32) = legacy_product(a, b);
    MUL_IEEE 0x02 Any (a, b: f32) = a * b;
    MAX 0x03 Any (a, b: f32) = if a >= b { a } else { b };
    MIN 0x04 Any (a, b: f32) = if a < b { a } else { b };
    MAX_DX10 0x05 Any (a, b: f32) = a.max(b);
    MIN_DX10 0x06 Any (a, b: f32) = a.min(b);
    SETE 0x08 Any (a, b: f32) = f32::from(a == b);
    SETGT 0x09 Any (a, b: f32) = f32::from(a > b);
    SETGE 0x0a Any (a, b: f32) = f32::from(a >= b);
    SETNE 0x0b Any (a, b: f32) = f32::from(a != b);
    SETE_DX10 0x0c Any (a, b: f32) = a == b;
    SETGT_DX10 0x0d Any (a, b: f32) = a > b;
    SETGE_DX10 0x0e Any (a, b: f32) = a >= b;
    SETNE_DX10 0x0f Any (a, b: f32) = a != b;
    FRACT 0x10 Any (a: f32) = a - a.floor();
    TRUNC 0x11 Any (a: f32) = a.trunc();
    CEIL 0x12 Any (a: f32) = a.ceil();
    RNDNE 0x13 Any (a: f32) = a.round_ties_even();
    FLOOR 0x14 Any (a: f32) = a.floor();
    ASHR 0x15 Any (a, b: i32) = a >> (b & 31);
    LSHR 0x16 Any (a, b: u32) = a >> (b & 31);
    LSHL 0x17 Any (a, b: u32) = a << (b & 31);
    MOV 0x19 Any (a: f32) = a;
    AND_INT 0x30 Any (a, b: u32) = a & b;
    OR_INT 0x31 Any (a, b: u32) = a | b;
    XOR_INT 0x32 Any (a, b: u32) = a ^ b;
    NOT_INT 0x33 Any (a: u32) = !a;
    ADD_INT 0x34 Any (a, b: u32) = a.wrapping_add(b);
    SUB_INT 0x35 Any (a, b: u32) = a.wrapping_sub(b);
    MAX_INT 0x36 Any (a, b: i32) = a.max(b);
    MIN_INT 0x37 Any (a, b: i32) = a.min(b);
    MAX_UINT 0x38 Any (a, b: u32) = a.max(b);
    MIN_UINT 0x39 Any (a, b: u32) = a.min(b);
    SETE_INT 0x3a Any (a, b: i32) = a == b;
    SETGT_INT 0x3b Any (a, b: i32) = a > b;
    SETGE_INT 0x3c Any (a, b: i32) = a >= b;
    SETNE_INT 0x3d Any (a, b: i32) = a != b;
    SETGT_UINT 0x3e Any (a, b: u32) = a > b;
    SETGE_UINT 0x3f Any (a, b: u32) = a >= b;
    FLT_TO_INT 0x50 Vector (a: f32) = a as i32;
    EXP_IEEE 0x81 Trans (a: f32) = a.exp2();
    LOG_IEEE 0x83 Trans (a: f32) = a.log2();
    RECIP_IEEE 0x86 Trans (a: f32) = a.recip();
    RECIPSQRT_IEEE 0x89 Trans (a: f32) = a.sqrt().recip();
    SQRT_IEEE 0x8a Trans (a: f32) = a.sqrt();
    SIN 0x8d Trans (turns: f32) = (turns * TAU).sin();
    COS 0x8e Trans (turns: f32) = (turns * TAU).cos();
    MULLO_INT 0x8f Trans (a, b: u32) = a.wrapping_mul(b);
    MULHI_INT 0x90 Trans (a, b: u32) = signed_high_product([a, b, 0]);
    MULLO_UINT 0x91 Trans (a, b: u32) = a.wrapping_mul(b);
    MULHI_UINT 0x92 Trans (a, b: u32) = unsigned_high_product([a, b, 0]);
    RECIP_UINT 0x94 Trans (a: u32) = u32::MAX.checked_div(a).unwrap_or(u32::MAX);
    FLT_TO_UINT 0x9a Trans (a: f32) = a as u32;
    INT_TO_FLT 0x9b Trans (a: i32) = a as f32;
    UINT_TO_FLT 0x9c Trans (a: u32) = a as f32;

    BFI_INT 0x06 Vector (mask, a, b: u32) = a & mask | b & !mask;
    FMA 0x07 Vector (a, b, c: f32) = a.mul_add(b, c);
    MULADD 0x14 Any (a, b, c: f32) = legacy_product(a, b) + c;
    MULADD_IEEE 0x18 Any (a, b, c: f32) = a * b + c;
    CNDE 0x19 Any (a, b, c: f32) = if a == 0.0 { b } else { c };
    CNDGT 0x1a Any (a, b, c: f32) = if a > 0.0 { b } else { c };
    CNDGE 0x1b Any (a, b, c: f32) = if a >= 0.0 { b } else { c };
    CNDE_INT 0x1c Any (a, b, c: i32) = if a == 0 { b } else { c };
    CNDGT_INT 0x1d Any (a, b, c: i32) = if a > 0 { b } else { c };
    CNDGE_INT 0x1e Any (a, b, c: i32) = if a >= 0 { b } else { c };
}
