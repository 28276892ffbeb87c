//! The pass manager and the passes of the nir shader IR.
//!
//! A [`Pass`] is a plain function with a name. A [`Registry`] knows passes by name and turns text such as
//! `inline,fixpoint(cse,dce)` into a [`Pipeline`], which runs them on a module while [`Listener`]s watch.

pub mod attributes;
mod builtin;
mod facts;
pub mod layout;
mod lower;
mod manager;
mod opt;
pub mod rules;
#[cfg(feature = "snapshot")]
pub mod snapshot;
mod specialize;
mod util;

pub use manager::*;
pub use opt::trip_count;
pub use specialize::{SpecValue, Specialization, SpecializeError};
