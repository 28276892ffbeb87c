//! Passes that work out what holds for values across a whole function, and drop the code that this settles.

mod constants;
mod range;
mod ranges;
mod relation;
mod uniform;

pub use constants::{has_loop_constants, propagate_constants};
pub use ranges::{has_integer_checks, propagate_ranges};
pub use uniform::{has_subgroup_ops, simplify_uniform};
