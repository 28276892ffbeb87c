//! The optimization passes.

mod combine_stores;
mod conditions;
mod cse;
mod dce;
mod dead_control_flow;
mod dead_stores;
mod forward_loads;
mod globals;
mod if_to_select;
mod inline;
mod interface;
mod peephole;
mod promote_locals;
mod restructure;
mod split_aggregates;
mod trip_count;
mod unroll;
mod vectorize;

pub use combine_stores::combine_stores;
pub use conditions::propagate_conditions;
pub use cse::cse;
pub use dce::dce;
pub use dead_control_flow::{dead_control_flow, remove_unreachable};
pub use dead_stores::dead_stores;
pub use forward_loads::forward_loads;
pub use globals::{hoist_tables, private_to_local, remove_dead_functions, remove_dead_variables};
pub use if_to_select::if_to_select;
pub use inline::inline;
pub use interface::strip_unused_interface;
pub use peephole::{compact, fold_aggregate, fold_constants, propagate_copies, simplify, simplify_phis};
pub use promote_locals::{promote, promote_locals};
pub use restructure::restructure;
pub use split_aggregates::split_aggregates;
pub use unroll::unroll;
pub use vectorize::{has_lanes, vectorize};
