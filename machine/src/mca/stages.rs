//! The four stages.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::pipeline::{Event, NoRoom, Rest, Stage, Stall, Ticket, has_room};
use crate::program::Reg;

/// Offers the instructions in order, and tells why the next one waits.
pub struct Fetch {
    queue: VecDeque<Ticket>,
    is_announced: bool,
}

impl Fetch {
    pub fn new(tickets: Vec<Ticket>) -> Self {
        Self { queue: tickets.into(), is_announced: false }
    }
}

impl Stage for Fetch {
    fn has_work(&self) -> bool {
        !self.queue.is_empty()
    }

    fn cycle_start(&mut self, rest: &mut Rest) {
        let waiting = self.queue.len();
        while let Some(ticket) = self.queue.pop_front() {
            if !std::mem::replace(&mut self.is_announced, true) {
                rest.tell(ticket.inst, Event::Fetched);
            }
            let Err(no_room) = has_room(rest.stages, &ticket, rest.cycle) else {
                self.execute(ticket, rest);
                continue;
            };
            if let (NoRoom::Stall(stall, awaited), true) = (no_room, self.queue.len() + 1 == waiting) {
                rest.tell(awaited, Event::Stalled(stall));
            }
            return self.queue.push_front(ticket);
        }
    }

    fn execute(&mut self, ticket: Ticket, rest: &mut Rest) {
        self.is_announced = false;
        rest.hand_on(ticket);
    }
}

/// Lets so many instructions through in a cycle, each once its operands are ready.
pub struct Dispatch {
    width: u32,
    room: u32,
    /// When each register is ready, and the unit and instruction that it comes from.
    ready: FxHashMap<Reg, (u64, usize, usize)>,
}

impl Dispatch {
    pub fn new(width: u32) -> Self {
        Self { width, room: width, ready: FxHashMap::default() }
    }
}

impl Stage for Dispatch {
    fn cycle_end(&mut self, _: &mut Rest) {
        self.room = self.width;
    }

    fn is_available(&self, ticket: &Ticket, rest: &[Box<dyn Stage>], cycle: u64) -> Result<(), NoRoom> {
        match ticket.reads.iter().filter_map(|reg| self.ready.get(reg)).max() {
            _ if self.room == 0 => Err(NoRoom::Width),
            Some(&(ready, unit, inst)) if ready > cycle => Err(NoRoom::Stall(Stall::Operand(unit), inst)),
            _ => has_room(rest, ticket, cycle),
        }
    }

    fn execute(&mut self, ticket: Ticket, rest: &mut Rest) {
        self.room = if ticket.ends_group { 0 } else { self.room - 1 };
        let ready = (rest.cycle + u64::from(ticket.timing.latency), ticket.timing.unit, ticket.inst);
        self.ready.extend(ticket.writes.iter().map(|&reg| (reg, ready)));
        rest.tell(ticket.inst, Event::Dispatched);
        rest.hand_on(ticket);
    }
}

/// The units, and the instructions that are under way in them.
pub struct Execute {
    free_at: Vec<u64>,
    /// By the cycle in which each ends, and its turn.
    running: BTreeMap<(u64, usize), Ticket>,
    still_to_come: usize,
}

impl Execute {
    pub fn new(units: usize, instructions: usize) -> Self {
        Self { free_at: vec![0; units], running: BTreeMap::new(), still_to_come: instructions }
    }
}

impl Stage for Execute {
    fn has_work(&self) -> bool {
        !self.running.is_empty()
    }

    fn cycle_start(&mut self, rest: &mut Rest) {
        if let (0, Some((_, last))) = (self.still_to_come, self.running.last_key_value()) {
            rest.tell(last.inst, Event::Stalled(Stall::Drain(last.timing.unit)));
        }
        while let Some(first) = self.running.first_entry().filter(|first| first.key().0 <= rest.cycle) {
            rest.tell(first.get().inst, Event::Executed);
            rest.hand_on(first.remove());
        }
    }

    fn is_available(&self, ticket: &Ticket, _: &[Box<dyn Stage>], cycle: u64) -> Result<(), NoRoom> {
        let unit = ticket.timing.unit;
        if self.free_at[unit] <= cycle { Ok(()) } else { Err(NoRoom::Stall(Stall::Busy(unit), ticket.inst)) }
    }

    fn execute(&mut self, ticket: Ticket, rest: &mut Rest) {
        let timing = ticket.timing;
        self.free_at[timing.unit] = rest.cycle + u64::from(timing.busy);
        self.still_to_come -= 1;
        rest.tell(ticket.inst, Event::Issued { unit: timing.unit, busy: timing.busy });
        self.running.insert((rest.cycle + u64::from(timing.latency), ticket.turn), ticket);
    }
}

/// Lets instructions go in the order in which they came.
#[derive(Default)]
pub struct Retire {
    done: BTreeMap<usize, usize>,
    turn: usize,
}

impl Stage for Retire {
    fn has_work(&self) -> bool {
        !self.done.is_empty()
    }

    fn cycle_end(&mut self, rest: &mut Rest) {
        while let Some(inst) = self.done.remove(&self.turn) {
            rest.tell(inst, Event::Retired);
            self.turn += 1;
        }
    }

    fn execute(&mut self, ticket: Ticket, _: &mut Rest) {
        self.done.insert(ticket.turn, ticket.inst);
    }
}
