//! What several passes share.

pub mod demote;
pub mod exits;
pub mod floats;
pub mod place;
pub mod rewriter;
pub mod scalars;
pub mod ssa;

use nir::{Arg, Body, Deref, InstData, InstId, Intrinsic, Jump, Known, Module, Note, Op, Src, TypeId, Value};
use smallvec::SmallVec;

use crate::Preserved;

/// What an edit of instructions alone leaves intact, unless it removes a call.
pub const SHAPE: Preserved = Preserved::CONTROL_FLOW.union(Preserved::CALL_GRAPH);

/// A few values, with no allocation.
pub type Values = SmallVec<[Value; 4]>;

/// The values that an instruction reads, whatever their modifiers.
pub fn operands(body: &Body, inst: InstId) -> Values {
    body.srcs(inst).iter().map(|src| src.value).collect()
}

pub fn plain_srcs(values: &[Value]) -> SmallVec<[Src; 4]> {
    values.iter().map(|&value| Src::new(value)).collect()
}

/// Adds an instruction before another, whose source location it shares.
pub fn emit(body: &mut Body, before: InstId, op: impl Into<Op>, ty: TypeId, values: &[Value]) -> InstId {
    let inst = body.insert(before, InstData::new(op, ty), &plain_srcs(values));
    if let Some(location) = body.note(before).location {
        let mut note = Note::default();
        note.location = Some(location);
        body.set_note(inst, note);
    }
    inst
}

pub fn emit_store(body: &mut Body, before: InstId, pointer: Value, value: Value) -> InstId {
    emit(body, before, Intrinsic::Store, TypeId::VOID, &[pointer, value])
}

/// The instruction that gives a value, if it has this op.
pub fn given_by(body: &Body, value: Value, op: impl Into<Op>) -> Option<InstId> {
    value.inst().filter(|&inst| body[inst].op == op.into())
}

pub fn is_local(body: &Body, inst: InstId) -> bool {
    body[inst].op == Op::Deref(Deref::Local)
}

/// Every local, in no particular order.
pub fn locals(body: &Body) -> impl Iterator<Item = InstId> {
    body.unordered_insts()
        .take(if body.may_have(Deref::Local) { usize::MAX } else { 0 })
        .filter(|&inst| is_local(body, inst))
}

/// What a pointer type points to; void for any other type.
pub fn pointee(module: &Module, ty: TypeId) -> TypeId {
    module.as_pointer(ty).map_or(TypeId::VOID, |pointer| pointer.pointee)
}

/// Whether the target can only load, store and convert this type, so that no pass may make a constant of it
/// or take it apart.
pub fn is_storage_only(module: &Module, ty: TypeId) -> bool {
    let Some(scalar) = ty.shape().map(|shape| shape.scalar()).filter(|scalar| matches!(scalar.bits(), 8 | 16)) else {
        return false;
    };
    let listed = module[module.attrs].iter().filter(|attr| attr.key == Known::StorageOnly.into());
    listed.flat_map(|attr| &attr.args).any(|&arg| arg == Arg::Type(scalar.into()))
}

/// Whether a jump ends the function or the invocation.
pub fn leaves_function(jump: Jump) -> bool {
    matches!(jump, Jump::Return | Jump::Discard | Jump::Terminate)
}
