//! What Khronos's grammar says of each instruction and enumerant.

use smallvec::SmallVec;

/// Declares [`Op`]. A row is: name, opcode, result, operands (required, optional, repeated), capabilities.
macro_rules! instructions {
    ($($name:ident $code:literal $result:ident ($($once:ident)*) ($($optional:ident)*) ($($repeated:ident)*) ($($capability:ident)*);)*) => {
        use super::{Enumerant, Extension, Layout, ResultForm};

        /// An opcode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        #[allow(clippy::enum_variant_names, reason = "the specification's own names")]
        pub enum Op {
            $($name = $code,)*
        }

        /// Each op and its result, by opcode. A `match` would be a jump that is hard to predict.
        static BY_CODE: [Option<(Op, ResultForm)>; 1 + *[$($code),*].last().unwrap()] = {
            let mut table = [None; _];
            $(table[$code] = Some((Op::$name, ResultForm::$result));)*
            table
        };

        impl Op {
            #[inline]
            pub fn from_code(code: u32) -> Option<Self> {
                BY_CODE.get(code as usize)?.map(|(op, _)| op)
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name.strip_prefix("Op")? {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("Op", stringify!($name)),)*
                }
            }

            #[inline]
            pub fn result(self) -> ResultForm {
                BY_CODE[self as usize].map_or(ResultForm::Absent, |(_, result)| result)
            }

            pub fn layout(self) -> Layout {
                match self {
                    $(Self::$name => Layout {
                        required: &[$(Kind::$once),*],
                        optional: &[$(Kind::$optional),*],
                        repeated: &[$(Kind::$repeated),*],
                    },)*
                }
            }

            /// Any one of these allows it.
            pub fn capabilities(self) -> &'static [u32] {
                match self {
                    $(Self::$name => &[$(Capability::$capability),*],)*
                }
            }
        }
    };
}

/// Declares [`Kind`], and a module of constants for each enumeration.
/// A row is: name, value, parameters, capabilities, extension, the version that took it in.
macro_rules! enumerations {
    ($($kind:ident $is_mask:literal {
        $($name:ident $value:literal ($($param:ident)*) ($($capability:ident)*) $($extension:ident $($minor:literal)?)?;)*
    })*) => {
        /// What an operand is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            Id,
            Number,
            Text,
            $($kind,)*
        }

        impl Kind {
            pub fn is_mask(self) -> bool {
                match self {
                    Self::Id | Self::Number | Self::Text => false,
                    $(Self::$kind => $is_mask,)*
                }
            }

            /// Sorted by value.
            pub fn enumerants(self) -> &'static [Enumerant] {
                match self {
                    Self::Id | Self::Number | Self::Text => &[],
                    $(Self::$kind => &[$(Enumerant {
                        name: stringify!($name),
                        value: $value,
                        params: &[$(Kind::$param),*],
                        capabilities: &[$(Capability::$capability),*],
                        extension: optional!($(Extension { name: stringify!($extension), core_in: optional!($($minor)?) })?),
                    }),*],)*
                }
            }
        }

        $(
            #[allow(non_snake_case, non_upper_case_globals, dead_code, reason = "the specification's own names")]
            pub mod $kind {
                $(pub const $name: u32 = $value;)*
            }
        )*
    };
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

#[rustfmt::skip]
mod table;
pub use table::*;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
/// The words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// Which ids open an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultForm {
    Absent,
    /// The result's id.
    Untyped,
    /// The id of the result's type, then the result's.
    Typed,
}

/// The operands after the result.
#[derive(Clone, Copy)]
pub struct Layout {
    pub required: &'static [Kind],
    pub optional: &'static [Kind],
    pub repeated: &'static [Kind],
}

impl Layout {
    /// The operands of an extended instruction, and of a debug node.
    pub const IDS: Self = Self { required: &[], optional: &[], repeated: &[Kind::Id] };
}

/// One value of an enumeration, or one bit of a mask.
pub struct Enumerant {
    pub name: &'static str,
    pub value: u32,
    /// The operands that follow it.
    pub params: &'static [Kind],
    /// Any one of these allows it. For a capability, those that it implies.
    pub capabilities: &'static [u32],
    pub extension: Option<Extension>,
}

impl Enumerant {
    pub fn layout(&self) -> Layout {
        Layout { required: self.params, optional: &[], repeated: &[] }
    }
}

pub struct Extension {
    pub name: &'static str,
    /// The minor version of SPIR-V that no longer needs it.
    pub core_in: Option<u8>,
}

impl Kind {
    pub fn by_value(self, value: u32) -> Option<&'static Enumerant> {
        let all = self.enumerants();
        all.binary_search_by_key(&value, |enumerant| enumerant.value).ok().map(|at| &all[at])
    }

    pub fn by_name(self, name: &str) -> Option<&'static Enumerant> {
        self.enumerants().iter().find(|enumerant| enumerant.name == name)
    }

    /// The enumerant that an operand names, or one for each of a mask's bits; `None` for an unknown one.
    pub fn decode(self, word: u32) -> impl DoubleEndedIterator<Item = Option<&'static Enumerant>> {
        let bits = (0..if self.is_mask() { u32::BITS - word.leading_zeros() } else { 0 }).map(|bit| 1 << bit);
        let whole = (!self.is_mask() && !self.enumerants().is_empty()).then_some(word);
        bits.filter(move |bit| word & bit != 0).chain(whole).map(move |value| self.by_value(value))
    }
}

/// Tells what each operand of an instruction is, given the enumerants before it.
pub struct Operands {
    /// The parameters of the last enumerants, the next one last.
    pending: SmallVec<[Kind; 16]>,
    rest: Layout,
}

impl Operands {
    pub fn new(layout: Layout) -> Self {
        Self { pending: SmallVec::new(), rest: layout }
    }

    pub fn next_kind(&mut self) -> Option<Kind> {
        let Layout { required, optional, repeated } = &mut self.rest;
        if self.pending.is_empty() && required.is_empty() && optional.is_empty() {
            *required = repeated;
        }
        self.pending.pop().or_else(|| required.split_off_first().or_else(|| optional.split_off_first()).copied())
    }

    /// Whether the instruction may end here.
    pub fn is_complete(&self) -> bool {
        self.pending.is_empty() && self.rest.required.is_empty()
    }

    /// Expects the parameters of the operand just seen. False if the grammar does not know its value.
    pub fn follow(&mut self, kind: Kind, word: u32) -> bool {
        kind.decode(word)
            .rev()
            .all(|known| known.map(|it| self.pending.extend(it.params.iter().rev().copied())).is_some())
    }
}

impl Op {
    pub fn declares_type(self) -> bool {
        self.name().starts_with("OpType")
    }

    pub fn declares_constant(self) -> bool {
        self.name().starts_with("OpConstant") || self.name().starts_with("OpSpecConstant")
    }

    /// Whether it computes or does something inside a block, and so may be an opaque op.
    #[rustfmt::skip]
    pub fn is_operation(self) -> bool {
        use Op::*;
        let is_structural = matches!(
            self,
            Capability | Extension | MemoryModel | EntryPoint | ExecutionMode | ExecutionModeId | Source
                | SourceContinued | SourceExtension | ModuleProcessed | Name | MemberName | Decorate | DecorateId
                | DecorateString | MemberDecorate | MemberDecorateIdEXT | MemberDecorateString | GroupDecorate
                | GroupMemberDecorate | Function | FunctionParameter | FunctionEnd | FunctionCall | Variable | Phi
                | SelectionMerge | LoopMerge | Branch | BranchConditional | Switch | Return | ReturnValue | Kill
                | TerminateInvocation | Unreachable | Line | NoLine | Undef
        );
        !is_structural && !self.declares_type() && !self.declares_constant() && self.result() != ResultForm::Untyped
    }

    /// Whether a shader may have it in `OpSpecConstantOp`.
    #[rustfmt::skip]
    pub fn can_specialize(self) -> bool {
        use Op::*;
        matches!(
            self,
            SConvert | UConvert | FConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod
                | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd
                | VectorShuffle | CompositeExtract | CompositeInsert | LogicalOr | LogicalAnd | LogicalNot
                | LogicalEqual | LogicalNotEqual | Select | IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan
                | SGreaterThan | ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual | QuantizeToF16
        )
    }

    /// Whether it ends a block and the invocation, and is not one of the IR's jumps.
    pub fn ends_invocation(self) -> bool {
        matches!(self, Self::IgnoreIntersectionKHR | Self::TerminateRayKHR | Self::EmitMeshTasksEXT | Self::AbortKHR)
    }
}

/// Whether declaring one capability declares another.
pub fn implies(declared: u32, needed: u32) -> bool {
    let implied = Kind::Capability.by_value(declared).map_or(&[][..], |known| known.capabilities);
    declared == needed || implied.iter().any(|&next| implies(next, needed))
}
