//! The units of a processor, and the time that instructions take in them.

use super::Class;

/// A part of the processor that takes one instruction at a time.
#[derive(Debug)]
pub struct Unit {
    pub(crate) name: &'static str,
    classes: &'static [(Class, u32, u32)],
}

impl Unit {
    /// A unit that runs these classes. Each comes with the cycles until its result can be read, and then those until
    /// the unit takes another instruction. A class that no unit runs is timed as [`Class::Alu`].
    pub const fn new(name: &'static str, classes: &'static [(Class, u32, u32)]) -> Self {
        Self { name, classes }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// A position in the target's units.
    pub unit: usize,
    pub latency: u32,
    pub busy: u32,
}

impl Timing {
    pub fn of(class: Class, units: &[Unit]) -> Self {
        let find = |class| {
            units.iter().enumerate().find_map(|(unit, it)| {
                it.classes.iter().find(|row| row.0 == class).map(|&(_, latency, busy)| Self { unit, latency, busy })
            })
        };
        find(class).or_else(|| find(Class::Alu)).unwrap_or(Self { unit: 0, latency: 1, busy: 1 })
    }
}
