//! The table of intrinsics.

use super::typing::Operands;
use crate::macros::handle;
use crate::{Effects, Index, InstData, Memory, Module, OpaqueId, Scalar, Traits, Type, TypeError, TypeId};

/// The type of an intrinsic's source or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// This type: void or a numeric one.
    Is(TypeId),
    /// A pointer: a variable or a deref.
    Pointer,
    /// What the first source points to.
    Pointee,
    /// One scalar or vector type for the whole instruction; its lanes are `num_components`.
    Data,
    /// As [`Self::Data`], of floats.
    FloatData,
    /// An integer scalar.
    Int,
    /// A scalar or vector of integers.
    Ints,
    /// A scalar or vector of floats.
    Floats,
    /// An image.
    Image,
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    SampledImage,
    /// A struct of a `u64` tick and a `u32` event.
    Timestamp,
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Is(ty) => return ty.shape().map_or(Ok(()), |shape| shape.fmt(f)),
            Self::Pointer => "a pointer",
            Self::Pointee => "what the pointer points to",
            Self::Data => "a scalar or vector",
            Self::FloatData | Self::Floats => "a scalar or vector of floats",
            Self::Int => "an integer",
            Self::Ints => "a scalar or vector of integers",
            Self::Image => "an image",
            Self::Sampler => "a sampler",
            Self::SampledImage => "a sampled image",
            Self::Timestamp => "a struct of u64 and u32",
        })
    }
}

/// A row of the table: all that any pass knows about an intrinsic.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntrinsicInfo {
    /// Its word in the text format.
    pub name: &'static str,
    /// What it does.
    pub doc: &'static str,
    /// The name and type of each source.
    pub srcs: &'static [(&'static str, Operand)],
    /// The type of its result.
    pub result: Operand,
    /// Its constant indices.
    pub indices: &'static [Index],
    /// What may be done to it, and the memory that it touches.
    pub effects: Effects,
    /// Whether only lowering makes it, and front ends are not offered it.
    pub is_internal: bool,
}

impl IntrinsicInfo {
    /// A row with no indices.
    pub const fn new(
        name: &'static str,
        doc: &'static str,
        srcs: &'static [(&'static str, Operand)],
        result: Operand,
        effects: Effects,
    ) -> Self {
        Self { name, doc, srcs, result, indices: &[], effects, is_internal: false }
    }

    /// The same with these indices.
    ///
    /// # Panics
    /// If there are more than [`InstData::MAX_INDICES`].
    pub const fn with_indices(self, indices: &'static [Index]) -> Self {
        assert!(indices.len() <= InstData::MAX_INDICES, "too many indices");
        Self { indices, ..self }
    }

    /// The same, for lowering only.
    pub const fn internal(self) -> Self {
        Self { is_internal: true, ..self }
    }

    /// Whether it works on any number of lanes.
    pub fn is_vectorized(&self) -> bool {
        self.vectorized_operand().is_some()
    }

    /// How many lanes an instruction with this result and these source types works on.
    pub fn num_components(&self, result: TypeId, srcs: &[TypeId]) -> Option<usize> {
        let ty = std::iter::once(&result).chain(srcs).nth(self.vectorized_operand()?)?;
        Some(ty.column()?.lanes())
    }

    fn vectorized_operand(&self) -> Option<usize> {
        let mut operands = std::iter::once(self.result).chain(self.srcs.iter().map(|src| src.1));
        operands.position(|operand| matches!(operand, Operand::Data | Operand::FloatData | Operand::Pointee))
    }

    pub(super) fn result_type(&self, operands: &Operands) -> Result<TypeId, TypeError> {
        operands.expect_count(self.srcs.len())?;
        let module = operands.module;
        let pointer = operands.types.first().and_then(|&ty| module.as_pointer(ty));
        let pointee = pointer.map(|pointer| pointer.pointee).filter(|&ty| ty != TypeId::VOID);
        let is_data = |src: &(&str, Operand)| matches!(src.1, Operand::Data | Operand::FloatData);
        let data = self.srcs.iter().position(is_data).map(|at| operands.types[at]);
        let implied = |operand| match operand {
            Operand::Is(ty) => Some(ty),
            Operand::Pointee => pointee,
            Operand::Data | Operand::FloatData => data,
            _ => None,
        };
        let fits = |operand: Operand, ty| implied(operand).is_none_or(|it| it == ty) && operand.admits(module, ty);
        let expected = |operand: Operand, ty| match implied(operand) {
            Some(expected) if expected != ty => module.type_name(expected).to_string(),
            _ => operand.to_string(),
        };
        for (at, (&(_, operand), &ty)) in self.srcs.iter().zip(operands.types).enumerate() {
            if !fits(operand, ty) {
                return Err(operands.wrong_source(at, expected(operand, ty)));
            }
        }
        let ty = operands.declared.or(implied(self.result)).ok_or(TypeError::NeedsType)?;
        if fits(self.result, ty) { Ok(ty) } else { Err(operands.wrong_result(expected(self.result, ty))) }
    }
}

impl Operand {
    pub(super) fn admits(self, module: &Module, ty: TypeId) -> bool {
        let lanes = ty.column().map(|shape| shape.scalar());
        match self {
            Self::Is(expected) => ty == expected,
            Self::Pointer => module.as_pointer(ty).is_some(),
            Self::Pointee => ty != TypeId::VOID,
            Self::Data => lanes.is_some(),
            Self::FloatData | Self::Floats => lanes.is_some_and(Scalar::is_float),
            Self::Int => ty.scalar().is_some_and(Scalar::is_int),
            Self::Ints => lanes.is_some_and(Scalar::is_int),
            Self::Image => matches!(module.ty(ty), Type::Image(_)),
            Self::Sampler => module.ty(ty) == Type::Sampler,
            Self::SampledImage => matches!(module.ty(ty), Type::SampledImage(_)),
            Self::Timestamp => matches!(module.ty(ty), Type::Struct(id)
                if module[id].members.iter().map(|member| member.ty).eq([Scalar::U64.into(), TypeId::U32])),
        }
    }
}

handle! {
    /// An intrinsic that [`Module::register_intrinsic`] added.
    CustomId
}

impl Module {
    /// Makes an intrinsic of a front end or back end known. Every pass goes by its row.
    pub fn register_intrinsic(&mut self, info: &'static IntrinsicInfo) -> Intrinsic {
        let at = self.custom_intrinsics.iter().position(|&known| known == info).unwrap_or_else(|| {
            self.custom_intrinsics.push(info);
            self.custom_intrinsics.len() - 1
        });
        Intrinsic::Custom(CustomId::at(at))
    }

    /// The built-in intrinsics, and then those that were registered.
    pub fn intrinsics(&self) -> impl Iterator<Item = Intrinsic> + use<> {
        let custom = (0..self.custom_intrinsics.len()).map(|at| Intrinsic::Custom(CustomId::at(at)));
        Intrinsic::ALL.iter().copied().chain(custom)
    }
}

macro_rules! intrinsics {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident $name:literal ($($src:ident: $ty:expr),*) -> $result:expr, [$($index:ident)*], $effects:expr $(, $mark:ident)?;
    )*) => {
        /// A regular operation that is neither arithmetic nor an access to an image.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $($(#[doc = $doc])+ $variant,)*
            /// One that describes itself. It takes any sources and gives any result.
            Opaque(OpaqueId),
            /// One that a front end or back end registered.
            Custom(CustomId),
        }

        impl Intrinsic {
            /// Every built-in one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its row. An opaque op's own name and effects are in its [`Opaque`](crate::Opaque).
            #[inline]
            pub fn info(self, module: &Module) -> &'static IntrinsicInfo {
                use Operand::*;
                match self {
                    $(Self::$variant => &const {
                        let doc = concat!($($doc),+).trim_ascii();
                        IntrinsicInfo::new($name, doc, &[$((stringify!($src), $ty)),*], $result, $effects)
                            .with_indices(&[$(Index::$index),*])$(.$mark())?
                    },)*
                    Self::Opaque(_) => &OPAQUE,
                    Self::Custom(id) => module.custom_intrinsics[id.index()],
                }
            }
        }
    };
}

const OPAQUE: IntrinsicInfo = IntrinsicInfo::new("opaque", "An op that describes itself.", &[], VOID, Effects::UNKNOWN);

const VOID: Operand = Operand::Is(TypeId::VOID);
const BOOL: Operand = Operand::Is(TypeId::BOOL);
const U32: Operand = Operand::Is(TypeId::U32);
const BALLOT: Operand = Operand::Is(TypeId::vector(Scalar::U32, 4));

const KEEP: Effects = Effects::new(Traits::empty());
const QUERY: Effects = Effects::new(Traits::ELIMINATE);
const FUNCTION: Effects = Effects::new(Traits::ELIMINATE.union(Traits::REORDER));
const DERIVATIVE: Effects = Effects::new(FUNCTION.traits.union(Traits::CROSS_LANE));
const SUBGROUP: Effects = Effects::new(Traits::ELIMINATE.union(Traits::CROSS_LANE));
const FENCE: Effects = KEEP.reading(Memory::VISIBLE).writing(Memory::VISIBLE);
const ATOMIC: Effects = FENCE.reading(Memory::POINTEE).writing(Memory::POINTEE);
const MEETING: Effects = Effects { traits: Traits::CROSS_LANE, ..FENCE };
const EMIT: Effects = KEEP.reading(Memory::OUTPUT).writing(Memory::OUTPUT);

intrinsics! {
    /// Reads memory.
    Load "load" (pointer: Pointer) -> Pointee, [ACCESS ALIGN SCOPE], QUERY.reading(Memory::POINTEE);
    /// Writes memory.
    Store "store" (pointer: Pointer, value: Pointee) -> VOID, [ACCESS ALIGN SCOPE WRITE_MASK], KEEP.writing(Memory::POINTEE);
    /// The length of the run-time array that is a buffer's last member.
    ArrayLength "array_length" (buffer: Pointer) -> Int, [MEMBER], FUNCTION;
    /// A pointer to one texel of a storage image, for atomics.
    TexelPointer "texel_pointer" (image: Pointer, coord: Ints, sample: Int) -> Pointer, [], FUNCTION;

    /// Reads memory atomically.
    AtomicLoad "atomic_load" (pointer: Pointer) -> Pointee, [SCOPE SEMANTICS], ATOMIC;
    /// Writes memory atomically.
    AtomicStore "atomic_store" (pointer: Pointer, value: Pointee) -> VOID, [SCOPE SEMANTICS], ATOMIC;
    /// Combines memory with a value atomically, and gives what it held.
    Atomic "atomic" (pointer: Pointer, value: Pointee) -> Pointee, [ATOMIC_OP SCOPE SEMANTICS], ATOMIC;
    /// Writes `value` if the memory holds `expected`, atomically, and gives what it held.
    AtomicCompareExchange "atomic_compare_exchange" (pointer: Pointer, value: Pointee, expected: Pointee) -> Pointee, [SCOPE SEMANTICS UNEQUAL_SEMANTICS], ATOMIC;
    /// Waits for the invocations in `execution`, and orders memory.
    ControlBarrier "control_barrier" () -> VOID, [EXECUTION SCOPE SEMANTICS], MEETING;
    /// Orders memory.
    MemoryBarrier "memory_barrier" () -> VOID, [SCOPE SEMANTICS], FENCE;

    /// Makes this fragment a helper: it runs on, but its writes and outputs are dropped.
    Demote "demote" () -> VOID, [], MEETING;
    /// Whether this fragment is a helper now.
    IsHelper "is_helper" () -> BOOL, [], QUERY.reading(Memory::VISIBLE);
    /// The derivative along the screen's x.
    Ddx "ddx" (value: FloatData) -> FloatData, [PRECISION], DERIVATIVE;
    /// The derivative along the screen's y.
    Ddy "ddy" (value: FloatData) -> FloatData, [PRECISION], DERIVATIVE;
    /// `|ddx| + |ddy|`.
    Fwidth "fwidth" (value: FloatData) -> FloatData, [PRECISION], DERIVATIVE;
    /// An input at a point that the primitive covers.
    InterpolateAtCentroid "interpolate_at_centroid" (input: Pointer) -> Pointee, [], DERIVATIVE;
    /// An input at one of the pixel's samples.
    InterpolateAtSample "interpolate_at_sample" (input: Pointer, sample: Int) -> Pointee, [], DERIVATIVE;
    /// An input at an offset from the pixel's centre.
    InterpolateAtOffset "interpolate_at_offset" (input: Pointer, offset: Floats) -> Pointee, [], DERIVATIVE;

    /// Sends a geometry shader's outputs as a vertex, and leaves them undefined.
    EmitVertex "emit_vertex" () -> VOID, [], EMIT;
    /// Ends a geometry shader's primitive.
    EndPrimitive "end_primitive" () -> VOID, [], EMIT;
    /// As `emit_vertex`, to a numbered stream.
    EmitStreamVertex "emit_stream_vertex" (stream: Int) -> VOID, [], EMIT;
    /// As `end_primitive`, on a numbered stream.
    EndStreamPrimitive "end_stream_primitive" (stream: Int) -> VOID, [], EMIT;

    /// An image together with a sampler.
    CombineSampler "combine_sampler" (image: Image, sampler: Sampler) -> SampledImage, [], FUNCTION;
    /// A sampled image without its sampler.
    ImageOf "image_of" (sampled: SampledImage) -> Image, [], FUNCTION;
    /// Whether a sparse access found all of its texels.
    SparseResident "sparse_resident" (code: Int) -> BOOL, [], Effects::PURE;

    /// True in the lowest active lane only.
    SubgroupElect "subgroup_elect" () -> BOOL, [], SUBGROUP;
    /// Whether the condition holds in every active lane.
    SubgroupAll "subgroup_all" (condition: BOOL) -> BOOL, [], SUBGROUP;
    /// Whether the condition holds in some active lane.
    SubgroupAny "subgroup_any" (condition: BOOL) -> BOOL, [], SUBGROUP;
    /// Whether every active lane has the same value.
    SubgroupAllEqual "subgroup_all_equal" (value: Data) -> BOOL, [], SUBGROUP;
    /// The value in a lane that all lanes agree on.
    SubgroupBroadcast "subgroup_broadcast" (value: Data, lane: Int) -> Data, [], SUBGROUP;
    /// The value in the lowest active lane.
    SubgroupBroadcastFirst "subgroup_broadcast_first" (value: Data) -> Data, [], SUBGROUP;
    /// A bit for each active lane in which the condition holds.
    SubgroupBallot "subgroup_ballot" (condition: BOOL) -> BALLOT, [], SUBGROUP;
    /// This lane's bit of a ballot that all lanes agree on.
    SubgroupInverseBallot "subgroup_inverse_ballot" (ballot: BALLOT) -> BOOL, [], SUBGROUP;
    /// One bit of a ballot.
    SubgroupBallotBit "subgroup_ballot_bit" (ballot: BALLOT, lane: Int) -> BOOL, [], SUBGROUP;
    /// How many of a ballot's bits are set.
    SubgroupBallotCount "subgroup_ballot_count" (ballot: BALLOT) -> Int, [SCAN], SUBGROUP;
    /// The lowest set bit of a ballot.
    SubgroupBallotLsb "subgroup_ballot_lsb" (ballot: BALLOT) -> Int, [], SUBGROUP;
    /// The highest set bit of a ballot.
    SubgroupBallotMsb "subgroup_ballot_msb" (ballot: BALLOT) -> Int, [], SUBGROUP;
    /// The value in any lane.
    SubgroupShuffle "subgroup_shuffle" (value: Data, lane: Int) -> Data, [], SUBGROUP;
    /// The value in the lane whose number differs from this one's in the mask's bits.
    SubgroupShuffleXor "subgroup_shuffle_xor" (value: Data, mask: Int) -> Data, [], SUBGROUP;
    /// The value in the lane `delta` below this one.
    SubgroupShuffleUp "subgroup_shuffle_up" (value: Data, delta: Int) -> Data, [], SUBGROUP;
    /// The value in the lane `delta` above this one.
    SubgroupShuffleDown "subgroup_shuffle_down" (value: Data, delta: Int) -> Data, [], SUBGROUP;
    /// The value in the lane `delta` above this one, wrapping within the cluster.
    SubgroupRotate "subgroup_rotate" (value: Data, delta: Int) -> Data, [CLUSTER_SIZE], SUBGROUP;
    /// The active lanes' values, combined.
    SubgroupReduce "subgroup_reduce" (value: Data) -> Data, [REDUCE_OP SCAN CLUSTER_SIZE], SUBGROUP;
    /// The value in one lane of this quad.
    QuadBroadcast "quad_broadcast" (value: Data, lane: Int) -> Data, [], SUBGROUP;
    /// The value in a neighbour in this quad.
    QuadSwap "quad_swap" (value: Data) -> Data, [DIRECTION], SUBGROUP;
    /// Whether the condition holds in every active lane of this quad.
    QuadAll "quad_all" (condition: BOOL) -> BOOL, [], SUBGROUP;
    /// Whether the condition holds in some active lane of this quad.
    QuadAny "quad_any" (condition: BOOL) -> BOOL, [], SUBGROUP;

    /// The clock's `tick`, and an `event` that is not 0 if a context switch or a change of frequency came since
    /// the last read, which spoils a difference of ticks. Two reads never merge or change places.
    ReadTimestamp "read_timestamp" () -> Timestamp, [], KEEP;
    /// The tick of `read_timestamp` alone, as a `u64` or as two words, the low one first.
    ReadClock "read_clock" () -> Ints, [SCOPE], KEEP;
    /// A hardware register, by its kind. Each lane gets the word of its own number, active or not.
    ReadRegister "read_register" () -> U32, [REGISTER], KEEP, internal;
    /// The value in lane `offset`, active or not. A constant offset is a direct access, any other an indirect one.
    Region "region" (offset: Int, value: Data) -> Data, [], SUBGROUP, internal;
    /// Reads the uniform variable that has this `bank`, at `base + offset` bytes.
    LoadUniform "load_uniform" (offset: U32) -> Data, [BANK BASE], FUNCTION, internal;
}
