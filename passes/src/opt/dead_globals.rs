//! Removes the functions and variables that nothing needs.

use nir::{Arg, FuncId};

use crate::util::globals::{args, users};
use crate::{ModuleContext, Outcome, PassResult, Preserved};

/// Removes the functions that no entry point or exported function reaches.
pub fn remove_dead_functions(cx: &mut ModuleContext) -> PassResult {
    if cx.module.functions().all(|(_, function)| function.is_root()) {
        return Ok(Outcome::Unchanged);
    }
    let named = args(cx.module).filter_map(|arg| if let Arg::Function(id) = arg { Some(id) } else { None });
    let roots = cx.module.functions().filter(|(_, function)| function.is_root()).map(|(id, _)| id);
    let live = cx.call_graph().reachable_from(roots.chain(named.filter(|&id| cx.module.function(id).is_some())));
    let dead: Vec<FuncId> = cx.module.functions().map(|(id, _)| id).filter(|&id| !live.contains(id)).collect();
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
