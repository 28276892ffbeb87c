//! Bounds how long a type is when written out, so that whatever spells one may simply recurse.

use rustc_hash::FxHashMap;

use crate::{Arg, AttrsId, Module, Type, TypeId};

/// Room for the deepest array and a pointer to it.
pub(super) const MAX_PARTS: usize = TypeId::MAX_DEPTH + 1;

/// The first type that is made of more than [`MAX_PARTS`] arrays, pointers and opaque types.
/// A struct counts for nothing, since it is written as its name.
pub(super) fn first_too_large(module: &Module) -> Option<TypeId> {
    let mut sizes: FxHashMap<TypeId, usize> = FxHashMap::default();
    // A type is interned after its parts.
    module.types().find(|&ty| {
        let (inner, attrs, args) = match module.ty(ty) {
            Type::Array(array) => (array.element, array.attrs, &[][..]),
            Type::Pointer(pointer) => (pointer.pointee, pointer.attrs, &[][..]),
            Type::Opaque(id) => (TypeId::VOID, AttrsId::NONE, &module[id].args[..]),
            _ => return false,
        };
        let named = module[attrs].iter().flat_map(|attr| &attr.args).chain(args).filter_map(|arg| match *arg {
            Arg::Type(part) => Some(part),
            Arg::Value(value) if value.is_const() => module.type_of(value),
            _ => None,
        });
        let size = 1 + named.chain([inner]).filter_map(|part| sizes.get(&part)).sum::<usize>();
        sizes.insert(ty, size);
        size > MAX_PARTS
    })
}
