//! What uses a module's variables and functions.

use nir::{Arg, Body, FuncId, IdMap, InstId, Mode, Module, Op, Type, Value, VarId};

/// Who uses a variable that no pipeline sees.
pub enum Users {
    /// These sources of one function's instructions.
    One(FuncId, Vec<(InstId, usize)>),
    Many,
}

pub fn users(module: &Module) -> IdMap<VarId, Users> {
    let mut users = IdMap::new();
    if module.variables().all(|(_, variable)| variable.mode().is_interface()) {
        return users;
    }
    let named = args(module).filter_map(|arg| if let Arg::Value(value) = arg { Some(value) } else { None });
    for value in named.chain(module.variables().filter_map(|(_, variable)| variable.init)) {
        if let Value::Var(id) = value {
            users.insert(id, Users::Many);
        }
    }
    for (function, body) in module.bodies() {
        for inst in body.unordered_insts() {
            for (index, src) in body.srcs(inst).iter().enumerate() {
                let Value::Var(id) = src.value else { continue };
                if !module[id].mode().is_interface() {
                    match users.get_or_insert_with(id, || Users::One(function, Vec::new())) {
                        Users::One(owner, uses) if *owner == function => uses.push((inst, index)),
                        shared => *shared = Users::Many,
                    }
                }
            }
        }
    }
    users
}

/// The arguments of every attribute and opaque op, which keep alive what they name. Debug nodes do not.
pub fn args(module: &Module) -> impl Iterator<Item = Arg> {
    let of_attrs = module.attr_lists().flat_map(|attrs| attrs.iter()).flat_map(|attr| &attr.args);
    of_attrs.chain(module.opaques().flat_map(|opaque| &opaque.args)).copied()
}

/// Gives the pointers that derive from one another mode.
pub fn retarget_derefs(body: &mut Body, module: &mut Module, root: InstId, mode: Mode) {
    let mut pending: Vec<InstId> = body.uses(root).map(|found| found.user).collect();
    while let Some(user) = pending.pop() {
        let mut data = body[user];
        if let (Op::Deref(_), Some(pointer)) = (data.op, module.as_pointer(data.ty)) {
            data.ty = module.intern_type(Type::Pointer(pointer.with_mode(mode)));
            body.set_data(user, data);
            pending.extend(body.uses(user).map(|found| found.user));
        }
    }
}
