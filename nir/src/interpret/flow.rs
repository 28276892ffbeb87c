//! One invocation, which runs until it ends or needs its neighbours.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::memory::ObjectId;
use super::value::Val;
use super::{RunError, Setup, alu, cross_lane};
use crate::{
    BlockId, Body, ConstructId, ConstructKind, FuncId, IdMap, InstData, InstId, Jump, Mode, Module, Op, Props, Traits,
    TypeId,
};

pub(super) type Operands = Vec<Val>;

/// A loop that is under way, by the positions of its first instruction and of the one after it.
struct Trip {
    start: u32,
    end: u32,
    count: u32,
}

struct Frame<'m> {
    function: FuncId,
    body: &'m Body,
    positions: Rc<IdMap<InstId, u32>>,
    values: FxHashMap<InstId, Val>,
    at: InstId,
    trips: Vec<Trip>,
}

#[derive(Default)]
pub(super) struct Invocation<'m> {
    /// Its place among all of the run's.
    pub number: u32,
    pub group: u32,
    pub group_id: [u32; 3],
    /// Its place in its group.
    pub index: u32,
    pub is_helper: bool,
    /// How many effects it has had, and how many of those wrote memory.
    pub effects: u32,
    pub writing_effects: u32,
    /// How often it has read the clock.
    pub clock_reads: u32,
    /// Its own outputs and payloads, which an effect may read.
    pub handed_on: Vec<(Mode, ObjectId)>,
    /// While it waits for others, where it stands. Those that have come further compare greater.
    pub waits_at: Option<Vec<u32>>,
    frames: Vec<Frame<'m>>,
}

impl<'m> Invocation<'m> {
    pub fn new(number: u32, group: u32, group_id: [u32; 3], index: u32) -> Self {
        Self { number, group, group_id, index, ..Self::default() }
    }

    pub fn value(&self, inst: InstId) -> &Val {
        self.frames.last().and_then(|frame| frame.values.get(&inst)).unwrap_or(&Val::Undefined)
    }

    /// The instruction that it runs next, unless it has ended.
    pub fn current(&self) -> Option<(&'m Body, InstId)> {
        self.frames.last().map(|frame| (frame.body, frame.at))
    }

    /// Gives the current instruction its result, and goes on to the next.
    pub fn complete(&mut self, result: Val) {
        self.waits_at = None;
        let Some(frame) = self.frames.last_mut() else { return };
        if frame.body.is_used(frame.at) {
            frame.values.insert(frame.at, result);
        }
        frame.at = frame.body.next(frame.at).unwrap_or(frame.at);
    }

    pub fn end(&mut self) {
        self.frames = Vec::new();
    }

    pub fn describe_place(&self, module: &Module) -> String {
        let Some(frame) = self.frames.last() else { return format!("in invocation {}", self.number) };
        let function =
            module[frame.function].name.map_or("a function".to_owned(), |name| format!("@{}", &module[name]));
        format!("at instruction {} of {function}, in invocation {}", frame.positions[frame.at] + 1, self.number)
    }

    /// Invocations are converged exactly when they agree in every call, loop and trip.
    fn position(&self) -> Vec<u32> {
        let trips = |frame: &Frame| frame.trips.iter().flat_map(|trip| [trip.start, trip.count]).collect::<Vec<_>>();
        self.frames.iter().flat_map(|frame| trips(frame).into_iter().chain([frame.positions[frame.at]])).collect()
    }
}

impl<'m> Machine<'m> {
    /// Starts a function that has a body.
    pub fn enter(&mut self, invocation: &mut Invocation<'m>, function: FuncId, args: &[Val]) -> Result<(), RunError> {
        let Some(body) = self.module[function].body.as_deref() else { return Ok(()) };
        if invocation.frames.len() >= Setup::MAX_CALL_DEPTH {
            return Err(RunError::CallDepth);
        }
        if !self.positions.contains_key(function) {
            self.positions.insert(function, Rc::new(body.all_insts().into_iter().zip(0..).collect()));
        }
        let (positions, values) = (self.positions[function].clone(), body.params().zip(args.iter().cloned()).collect());
        let at = body.first_after_phis(body.entry());
        invocation.frames.push(Frame { function, body, positions, values, at, trips: Vec::new() });
        Ok(())
    }

    /// Fills a list with the values of the current instruction's sources, before their modifiers.
    /// Values are large, so the list is used again and not returned.
    pub fn read_operands(&mut self, invocation: &mut Invocation, operands: &mut Operands) -> Result<(), RunError> {
        let srcs = invocation.current().map_or(&[][..], |(body, inst)| body.srcs(inst));
        operands.clear();
        srcs.iter().try_for_each(|src| self.push_operand(invocation, src.value, operands))
    }

    /// The type of one of the current instruction's sources.
    pub fn source_type(&self, invocation: &Invocation, at: usize) -> TypeId {
        let src = invocation.current().and_then(|(body, inst)| Some((body, body.srcs(inst).get(at)?.value)));
        src.map_or(TypeId::VOID, |(body, value)| body.type_of(self.module, value))
    }

    pub fn advance(&mut self, invocation: &mut Invocation<'m>) -> Result<(), RunError> {
        let mut operands = Operands::new();
        while let Some((body, inst)) = invocation.current() {
            let data = &body[inst];
            self.charge(1 + body.srcs(inst).len() as u64 / 8)?;
            if cross_lane::needs_others(self.module, data, self.entry.stage) {
                invocation.waits_at = Some(invocation.position());
                return self.charge(invocation.frames.len() as u64);
            }
            self.read_operands(invocation, &mut operands)?;
            match data.op {
                Op::Jump(jump) => self.jump(invocation, body, body.block_of(inst), jump, &mut operands)?,
                Op::Call(callee) if self.module[callee].body.is_some() => self.enter(invocation, callee, &operands)?,
                _ => {
                    let result = self.execute(invocation, body, inst, data, &operands)?;
                    invocation.complete(result);
                    if matches!(data.op, Op::Intrinsic(_))
                        && data.ty == TypeId::VOID
                        && body.effects(self.module, inst).has(Traits::NO_RETURN)
                    {
                        invocation.end();
                    }
                }
            }
        }
        Ok(())
    }

    fn execute(
        &mut self,
        invocation: &mut Invocation<'m>,
        body: &Body,
        inst: InstId,
        data: &InstData,
        operands: &[Val],
    ) -> Result<Val, RunError> {
        match data.op {
            Op::Alu(op) => {
                let result = self.alu(op, data, body.srcs(inst), self.source_type(invocation, 0), operands)?;
                if op.has(Props::MAY_FAULT) && alu::faults(body.srcs(inst), operands, &result) {
                    self.note_fault(invocation, "a division by zero, or one that overflows,");
                }
                Ok(result)
            }
            Op::Deref(deref) => self.deref(invocation, deref, data.ty, operands),
            Op::Intrinsic(intrinsic) => self.intrinsic(invocation, intrinsic, data, operands),
            Op::Tex(tex) => self.texture(invocation, tex, data, operands, None),
            Op::Call(_) => self.opaque(invocation, data, operands),
            _ => Ok(operands.last().cloned().unwrap_or(Val::Undefined)),
        }
    }

    fn jump(
        &mut self,
        invocation: &mut Invocation<'m>,
        body: &Body,
        from: BlockId,
        jump: Jump,
        operands: &mut Operands,
    ) -> Result<(), RunError> {
        let target = match jump {
            Jump::Enter(construct) => Some(self.choose(invocation, body, construct, operands.first())),
            _ => body.target(jump),
        };
        match (target, jump) {
            (Some(target), _) => self.go_to(invocation, body, from, target, jump, operands)?,
            (_, Jump::Return) => {
                invocation.frames.pop();
                invocation.complete(operands.pop().unwrap_or(Val::Undefined));
            }
            (_, Jump::Unreachable) => {
                self.note_fault(invocation, "`unreachable` is reached");
                invocation.end();
            }
            _ => {
                self.drop_fragment(invocation);
                invocation.end();
            }
        }
        Ok(())
    }

    fn choose(
        &mut self,
        invocation: &Invocation,
        body: &Body,
        construct: ConstructId,
        selector: Option<&Val>,
    ) -> BlockId {
        let bits = selector.map_or(Some(0), Val::bits).unwrap_or_else(|| {
            self.note_fault(invocation, "a branch on an undefined value");
            0
        });
        if let ConstructKind::Switch(cases) = &body[construct].kind {
            self.steps += cases.len() as u64 / 16;
        }
        body[construct].regions[body[construct].region_for(bits)]
    }

    fn go_to(
        &mut self,
        invocation: &mut Invocation,
        body: &Body,
        from: BlockId,
        to: BlockId,
        jump: Jump,
        incoming: &mut Operands,
    ) -> Result<(), RunError> {
        incoming.clear();
        body.edge_values(from, to).into_iter().try_for_each(|value| self.push_operand(invocation, value, incoming))?;
        self.charge(incoming.len() as u64)?;
        let Some(frame) = invocation.frames.last_mut() else { return Ok(()) };
        frame.values.extend(body.phis(to).zip(incoming.drain(..)));
        frame.at = body.first_after_phis(to);
        let position = |block| frame.positions[body.first_inst(block)];
        while frame.trips.pop_if(|trip| trip.end <= position(to)).is_some() {}
        match (jump, frame.trips.last_mut()) {
            (Jump::Repeat(_), Some(trip)) => trip.count += 1,
            (Jump::Enter(construct), _) if body[construct].kind == ConstructKind::Loop => {
                frame.trips.push(Trip { start: position(to), end: position(body[construct].merge), count: 0 });
            }
            _ => {}
        }
        Ok(())
    }
}
