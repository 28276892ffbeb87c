//! Facts about code that passes compute once and share.

mod dominance;
mod liveness;
mod nesting;

pub use dominance::Dominance;
pub use liveness::Liveness;
pub use nesting::Nesting;
