//! A typed SSA shader IR in the style of Mesa's NIR.
//!
//! A [`Module`] owns types, constants, variables and functions. A function's [`Body`] is a tree of
//! constructs over blocks of instructions, and each op is one row of a table: [`AluOp`],
//! [`Intrinsic`] or [`TexOp`].

mod analysis;
mod attr;
mod body;
mod builder;
mod constant;
mod debug;
mod effects;
mod function;
mod inst;
pub mod interpret;
mod macros;
mod module;
mod opaque;
mod ops;
pub mod reflect;
mod substitute;
pub mod text;
mod types;
mod validate;
mod value;
mod variable;

pub use analysis::{CallGraph, Divergence, Dominance, Liveness, Nesting};
pub use attr::{Arg, Attr, Attrs, AttrsId, Key, Known};
pub use body::{BlockId, Body, Case, Construct, ConstructId, ConstructKind, Exit, Pasted, Template, Use};
pub use builder::{BuildError, Builder, Input, Inputs};
pub use constant::{ConstId, ConstKind, Constant, Spec, SpecId, SpecKind};
pub use debug::{DebugId, DebugNode, Location, LocationId, Note};
pub use effects::{Access, Effects, Memory, Origin, Traits};
pub use function::{Entry, FuncId, Function, Stage};
pub use inst::{Flags, InstData, InstId, Jump, Op};
pub use module::{Module, Symbol};
pub use opaque::{Opaque, OpaqueId};
pub use ops::*;
pub use substitute::Substitute;
pub use types::{
    Array, Aspect, Class, Dim, Image, ImageUsage, Length, Member, Pointer, Scalar, Shape, Struct, StructId, Type,
    TypeId,
};
pub use validate::{Rule, ValidateError, validate, validate_function};
pub use value::{Src, Swizzle, Value};
pub use variable::{Interpolation, Mode, VarId, Variable};
