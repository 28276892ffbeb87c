//! Passes over a module's functions and variables as a whole.

use nir::{Access, Arg, Body, Deref, FuncId, InstData, InstId, Intrinsic, Mode, Module, Op, Src, Type, Value, VarId};
use slotmap::SecondaryMap;

use crate::util::{SHAPE, is_local, pointee};
use crate::{ModuleContext, Outcome, PassResult, Preserved};

/// Removes the functions that no entry point or exported function reaches.
pub fn remove_dead_functions(cx: &mut ModuleContext) -> PassResult {
    if cx.module.functions().all(|(_, function)| function.is_root()) {
        return Ok(Outcome::Unchanged);
    }
    let named = args(cx.module).filter_map(|arg| if let Arg::Function(id) = arg { Some(id) } else { None });
    let roots = cx.module.functions().filter(|(_, function)| function.is_root()).map(|(id, _)| id);
    let live = cx.call_graph().reachable_from(roots.chain(named.filter(|&id| cx.module.function(id).is_some())));
    let dead: Vec<FuncId> = cx.module.functions().map(|(id, _)| id).filter(|&id| !live.contains_key(id)).collect();
    dead.iter().for_each(|&id| _ = cx.module.remove_function(id));
    cx.changed_functions([]);
    Ok(Outcome::changed_if(!dead.is_empty(), Preserved::NONE))
}

/// Removes the private and work-group variables that nothing uses.
pub fn remove_dead_variables(cx: &mut ModuleContext) -> PassResult {
    let (users, mut changed) = (users(cx.module), false);
    cx.module.retain_variables(|id, variable| {
        let stays = variable.mode().is_interface() || users.contains_key(id);
        changed |= !stays;
        stays
    });
    cx.changed_functions([]);
    Ok(Outcome::changed_if(changed, Preserved::ALL))
}

/// Makes a local of each private variable that only one entry point uses, and only in its own function.
pub fn private_to_local(cx: &mut ModuleContext) -> PassResult {
    if cx.module.variables().all(|(_, variable)| variable.mode() != Mode::Private) {
        return Ok(Outcome::Unchanged);
    }
    let (graph, mut owned) = (cx.call_graph(), SecondaryMap::<FuncId, Vec<(VarId, Vec<(InstId, usize)>)>>::new());
    for (id, users) in users(cx.module) {
        if let Users::One(function, uses) = users
            && let (owner, Some(body)) = (&cx.module[function], cx.module[function].body.as_deref())
            && (cx.module[id].mode(), owner.exported, graph.call_count(function)) == (Mode::Private, false, 0)
            && !cx.module[cx.module[id].attrs].access().contains(Access::VOLATILE)
            && pointee(cx.module, cx.module[id].pointer_type()) == cx.module[id].ty()
            && uses.iter().all(|&(user, index)| stays_in_function(body, user, index))
            && let Some(entry) = owned.entry(function)
        {
            entry.or_default().push((id, uses));
        }
    }
    let (mut outcome, mut moved) = (Outcome::Unchanged, SecondaryMap::new());
    for (function, variables) in owned {
        outcome |= cx.edit(function, |body, cx| {
            let first = body.first_after_phis(body.entry());
            for (id, uses) in variables {
                let local = add_local(body, cx.module, first, id);
                uses.into_iter().for_each(|(user, index)| body.set_src(user, index, local));
                retarget_derefs(body, cx.module, local, Mode::Function);
                moved.insert(id, ());
            }
            Ok(Outcome::Changed(SHAPE))
        })?;
    }
    cx.module.retain_variables(|id, _| !moved.contains_key(id));
    Ok(outcome)
}

/// Makes a private variable of each local that only ever holds one constant, so that no invocation fills it.
pub fn hoist_tables(cx: &mut ModuleContext) -> PassResult {
    let mut tables = rustc_hash::FxHashMap::default();
    let mut outcome = Outcome::Unchanged;
    for function in cx.module.bodies().map(|(id, _)| id).collect::<Vec<_>>() {
        outcome |= cx.edit(function, |body, cx| {
            let mut changed = false;
            for local in body.all_insts() {
                let Some((contents, stores)) = constant_contents(body, cx.module, local) else { continue };
                let table = *tables.entry(contents).or_insert_with(|| {
                    let table = cx.module.add_variable(Mode::Private, pointee(cx.module, body[local].ty));
                    (cx.module[table].name, cx.module[table].init) = (body.note(local).name, Some(contents));
                    table
                });
                stores.into_iter().for_each(|store| body.remove(store));
                retarget_derefs(body, cx.module, local, Mode::Private);
                body.replace(local, table.into());
                changed = true;
            }
            Ok(Outcome::changed_if(changed, SHAPE))
        })?;
    }
    Ok(outcome)
}

/// The one constant that a local is ever given, and the stores that give it. Before them it is undefined,
/// so it may as well hold that constant too.
fn constant_contents(body: &Body, module: &Module, local: InstId) -> Option<(Value, Vec<InstId>)> {
    if !body.contains(local) || !is_local(body, local) || body[local].attrs != nir::AttrsId::NONE {
        return None;
    }
    let (mut contents, mut stores) = (body.srcs(local).first().map(|init| init.value), Vec::new());
    let mut pointers = vec![local];
    while let Some(pointer) = pointers.pop() {
        for user in body.uses(pointer).map(|found| found.user) {
            match (body[user].op, body.as_store(module, user)) {
                _ if body.access(module, user).contains(Access::VOLATILE) => return None,
                (Op::Intrinsic(Intrinsic::Load), _) => {}
                (Op::Deref(Deref::Element), _) => pointers.push(user),
                (_, Some((to, value))) if to == local.into() && *contents.get_or_insert(value) == value => {
                    stores.push(user)
                }
                _ => return None,
            }
        }
    }
    contents.filter(|contents| matches!(contents, Value::Const(_))).map(|contents| (contents, stores))
}

fn add_local(body: &mut Body, module: &mut Module, before: InstId, like: VarId) -> InstId {
    let data = InstData::new(Deref::Local, module.pointer_type(Mode::Function, module[like].ty()));
    let is_relaxed = module[module[like].attrs].has(nir::Known::Relaxed);
    let flags = if is_relaxed { nir::Flags::RELAXED } else { nir::Flags::empty() };
    let local = body.insert(before, data.with_flags(flags), module[like].init.map(Src::new).as_slice());
    let mut note = body.note(local);
    note.name = module[like].name;
    body.set_note(local, note);
    local
}

/// Whether a use of a pointer, and all that derives from it, would take a pointer of another mode.
fn stays_in_function(body: &Body, user: InstId, index: usize) -> bool {
    let mut pending = vec![(user, index)];
    while let Some((user, index)) = pending.pop() {
        match (body[user].op, index) {
            (Op::Intrinsic(Intrinsic::Load | Intrinsic::Store), 0) => {}
            (Op::Deref(Deref::Element), 0) => pending.extend(body.uses(user).map(|found| (found.user, found.index))),
            _ => return false,
        }
    }
    true
}

/// Gives the pointers that derive from one another mode.
fn retarget_derefs(body: &mut Body, module: &mut Module, root: InstId, mode: Mode) {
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

/// Who uses a variable that no pipeline sees.
enum Users {
    /// These sources of one function's instructions.
    One(FuncId, Vec<(InstId, usize)>),
    Many,
}

fn users(module: &Module) -> SecondaryMap<VarId, Users> {
    let mut users = SecondaryMap::new();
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
                let entry = users.entry(id).filter(|_| !module[id].mode().is_interface());
                match entry.map(|entry| entry.or_insert(Users::One(function, Vec::new()))) {
                    Some(Users::One(owner, uses)) if *owner == function => uses.push((inst, index)),
                    Some(shared) => *shared = Users::Many,
                    None => {}
                }
            }
        }
    }
    users
}

/// The arguments of every attribute and opaque op, which keep alive what they name. Debug nodes do not.
pub(super) fn args(module: &Module) -> impl Iterator<Item = Arg> {
    let of_attrs = module.attr_lists().flat_map(|attrs| attrs.iter()).flat_map(|attr| &attr.args);
    of_attrs.chain(module.opaques().flat_map(|opaque| &opaque.args)).copied()
}
