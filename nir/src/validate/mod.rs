//! Checks every rule of the IR. Passes and writers may assume all of them.

mod code;
mod declarations;
mod error;
mod structure;
mod type_size;

pub(crate) use error::Subject;
pub use error::{Rule, ValidateError};

use crate::{Body, FuncId, Module, Nesting};

/// Checks a whole module, and gives the first broken rule.
pub fn validate(module: &Module) -> Result<(), ValidateError> {
    declarations::check(module)?;
    module.bodies().try_for_each(|(function, body)| validate_function(module, function, body))
}

/// Checks one function's code, which may be lent out of the module.
pub fn validate_function(module: &Module, function: FuncId, body: &Body) -> Result<(), ValidateError> {
    let nesting = Nesting::new(body);
    // Dominance means nothing until the jumps are known to follow the structure.
    structure::check(body, &nesting)
        .and_then(|()| code::check(module, &module[function], body, &nesting))
        .map_err(|(inst, rule)| ValidateError::in_code(module, function, body, inst, rule))
}
