//! The op tables, and the typing and evaluation that derive from them.

mod alu;
mod deref;
mod index;
mod intrinsic;
mod lanes;
mod tex;
mod typing;

pub use alu::{AluOp, Port, Props, Size, Width};
pub use deref::Deref;
pub(crate) use index::IndicesId;
pub use index::{
    AtomicOp, HardwareRegister, Index, IndexKind, Precision, QuadDirection, ReduceOp, Scan, Scope, Semantics,
};
pub(crate) use intrinsic::Uniformity;
pub use intrinsic::{CustomId, Intrinsic, IntrinsicInfo, Operand};
pub use lanes::Lanes;
pub use tex::{Tex, TexOp, TexSrc};
pub use typing::TypeError;
