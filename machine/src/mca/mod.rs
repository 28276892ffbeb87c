//! The cost model: an in-order pipeline that runs machine code cycle by cycle, and views that listen to it.
//!
//! Its figures are estimates for one wave on an idle processor.

mod pipeline;
mod report;
mod stages;
mod text;
mod views;

pub use pipeline::{Event, Listener, Stall};
pub use report::{BlockCost, LoopCost, Report, Share};
pub use text::Comparison;
pub use views::Moments;

use crate::Program;

impl Program {
    /// The text of each instruction, block by block. Events number instructions by their place in this list.
    pub fn instructions(&self) -> Vec<String> {
        self.insts().map(|inst| self.text(inst)).collect()
    }

    /// Runs some of [`Self::instructions`] one after another, tells the listeners, and gives the cycles taken.
    pub fn simulate(&self, sequence: &[usize], listeners: &mut [&mut dyn Listener]) -> u64 {
        pipeline::run(self.target, &self.insts().collect::<Vec<_>>(), sequence, listeners)
    }
}
