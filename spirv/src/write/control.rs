//! Control flow, with as few labels, merges and branches as SPIR-V allows.
//!
//! A block of the IR goes on in the open SPIR-V block wherever only one edge leads to it. A
//! construct that nothing leaves early is *flattened*: it has no merge instruction.

use nir::{AttrsId, BlockId, ConstructId, ConstructKind, Flags, InstId, Jump, TypeId, Value};
use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::function::FunctionWriter;
use super::globals::literal;
use super::{Problem, Result, Words, unsupported};
use crate::binary::Id;
use crate::grammar::Op;
use crate::mapping::Code;
use crate::mapping::attrs::{LOOP_CONTROL, SELECTION_CONTROL};

/// A branch that has been written.
#[derive(Clone, Copy)]
struct Edge {
    /// The IR block whose jump it stands for; `None` for one that is never taken.
    from: Option<BlockId>,
    /// The label of the block that it ends.
    label: Id,
}

#[derive(Default)]
pub struct Flow {
    /// The label of the open block, or 0 between blocks.
    pub label: Id,
    /// Whether the open block is a merge block, which cannot be a continue target too.
    is_merge: bool,
    /// Whether the open block has ended a loop's body, and waits for its continue part.
    awaits_continue: bool,
    labels: SecondaryMap<BlockId, Id>,
    edges: SecondaryMap<BlockId, SmallVec<[Edge; 2]>>,
    flattened: SecondaryMap<ConstructId, ()>,
    /// The loop whose header is the open block, and so still lacks its `OpLoopMerge`.
    open_header: Option<ConstructId>,
    /// Where in the code each loop's continue target is named.
    continue_slots: SecondaryMap<ConstructId, usize>,
}

/// The constructs around a region that have merge instructions.
#[derive(Clone, Copy, Default)]
struct Context {
    innermost: Option<ConstructId>,
    /// The innermost switch, scope or loop.
    breakable: Option<ConstructId>,
    innermost_loop: Option<ConstructId>,
    /// Whether this is in the continue part of the innermost loop.
    in_continue: bool,
    /// Whether this is in the continue part of any loop.
    under_continue: bool,
    /// The case that this region may fall into.
    next_case: Option<BlockId>,
}

impl Context {
    fn allows(self, jump: Jump) -> bool {
        match jump {
            Jump::Break(left) | Jump::Continue(left) if self.innermost_loop == Some(left) => !self.in_continue,
            Jump::Break(left) => self.innermost == Some(left) || self.breakable == Some(left),
            Jump::Repeat(repeated) => self.innermost == Some(repeated),
            Jump::Fallthrough(case) => self.next_case == Some(case),
            _ => false,
        }
    }

    /// Whether this is the chain of a continue part, with no merge instruction between.
    fn ends_in_back_edge(self) -> bool {
        self.in_continue && self.innermost == self.innermost_loop
    }
}

const BAD_EXIT: Problem = Problem::NotPrepared("a jump out of several constructs, or out of a continue part,");

impl FunctionWriter<'_, '_> {
    pub(super) fn write_body(&mut self) -> Result {
        self.write_chain(self.body.entry(), Context::default())
    }

    /// Writes a region, or nothing if no branch names it.
    fn write_region(&mut self, first: BlockId, cx: Context) -> Result {
        if self.enter(first, cx)? { self.write_chain(first, cx) } else { Ok(()) }
    }

    /// Writes the rest of a region, from a block that has been entered.
    fn write_chain(&mut self, mut block: BlockId, cx: Context) -> Result {
        loop {
            self.write_instructions(block)?;
            if self.flow.label == 0 {
                return Ok(());
            }
            self.locate(self.body.jump_inst(block))?;
            let Jump::Enter(construct) = self.body.jump(block) else { return self.write_exit(block, cx) };
            match self.body[construct].kind {
                ConstructKind::If => self.write_if(construct, cx)?,
                ConstructKind::Loop => self.write_loop(construct, cx)?,
                _ => self.write_switch(construct, cx)?,
            }
            block = self.body[construct].merge;
            if self.flow.awaits_continue || !self.enter(block, cx)? {
                return Ok(());
            }
            self.flow.is_merge |= !self.flow.flattened.contains_key(construct);
        }
    }

    fn label(&mut self, block: BlockId) -> Id {
        if !self.flow.labels.contains_key(block) {
            self.flow.labels.insert(block, self.writer.fresh_id());
        }
        self.flow.labels[block]
    }

    fn open(&mut self, label: Id) {
        self.code.emit(Op::Label, &[label]);
        (self.flow.label, self.flow.is_merge, self.location) = (label, false, Default::default());
    }

    fn record_edge(&mut self, from: Option<BlockId>, to: BlockId) {
        let edge = Edge { from, label: self.flow.label };
        self.flow.edges.entry(to).into_iter().for_each(|edges| edges.or_default().push(edge));
    }

    /// Records that the open block is about to branch for `from`'s jump, and gives the target's label.
    fn edge(&mut self, from: BlockId, to: BlockId) -> Id {
        self.record_edge(Some(from), to);
        self.label(to)
    }

    /// Ends the open block with a branch that may follow `OpLoopMerge`.
    fn branch(&mut self, op: Op, operands: &[u32]) {
        if let Some(construct) = self.flow.open_header.take() {
            let (merge, hints) =
                (self.label(self.body[construct].merge), self.writer.hints(&LOOP_CONTROL, self.body[construct].attrs));
            self.flow.continue_slots.insert(construct, self.code.words.len() + 2);
            self.code.emit_with(Op::LoopMerge, &[merge, 0], hints);
        }
        self.code.emit(op, operands);
        self.flow.label = 0;
    }

    /// Makes sure that the open block is no loop's header, so that it may end in any way.
    fn leave_header(&mut self) {
        if self.flow.open_header.is_some() {
            let next = self.writer.fresh_id();
            self.branch(Op::Branch, &[next]);
            self.open(next);
        }
    }

    pub(super) fn end_invocation(&mut self, inst: InstId, op: Op, operands: &[u32]) -> Result {
        if self.body.next(inst).map(|next| self.body[next].op) != Some(Jump::Unreachable.into()) {
            return Err(unsupported(format!("{} must be followed by `unreachable`", op.name())));
        }
        self.leave_header();
        self.branch(op, operands);
        Ok(())
    }

    /// Starts a block, with its phis. False if nothing reaches it; then it is ended too.
    #[inline(never)]
    fn enter(&mut self, block: BlockId, cx: Context) -> Result<bool> {
        let edges = self.flow.edges.remove(block).unwrap_or_default();
        if self.flow.label == 0 {
            let Some(&label) = self.flow.labels.get(block) else { return Ok(false) };
            self.open(label);
            if edges.iter().all(|edge| edge.from.is_none()) {
                self.write_unreachable(cx);
                return Ok(false);
            }
            self.write_phis(block, &edges)?;
        } else {
            self.body.phis(block).try_for_each(|phi| self.forward_phi(phi))?;
        }
        Ok(true)
    }

    /// A continue part must lead to its back edge, even from blocks that never run.
    fn write_unreachable(&mut self, cx: Context) {
        let onward = cx.innermost.filter(|_| cx.under_continue).and_then(|construct| {
            self.body.target(self.body.natural_exit(construct, usize::from(cx.ends_in_back_edge())))
        });
        match onward {
            Some(target) => {
                self.record_edge(None, target);
                let label = self.label(target);
                self.branch(Op::Branch, &[label]);
            }
            None => self.branch(Op::Unreachable, &[]),
        }
    }

    fn phi_value(&mut self, phi: InstId, source: Option<usize>) -> Result<Id> {
        let value = source.map_or(Value::Undef(self.body[phi].ty), |at| self.body.srcs(phi)[at].value);
        match value.inst().filter(|&inst| !self.ids.contains_key(inst)) {
            Some(_) => Err(unsupported("SPIR-V cannot pass a `combine_sampler` through a phi")),
            None => self.value(value),
        }
    }

    fn write_phis(&mut self, block: BlockId, edges: &[Edge]) -> Result {
        if self.body.phis(block).next().is_none() {
            return Ok(());
        }
        let mut sources: SmallVec<[(BlockId, usize); 4]> = self.body.predecessors(block).zip(0..).collect();
        sources.sort_unstable();
        let source = |edge: &Edge| Some(sources[sources.binary_search_by_key(&edge.from?, |source| source.0).ok()?].1);
        for phi in self.body.phis(block) {
            let mut operands = Words::new();
            for edge in edges {
                operands.extend([self.phi_value(phi, source(edge))?, edge.label]);
            }
            self.finish(phi, Code::Core(Op::Phi), &operands)?;
        }
        Ok(())
    }

    /// A phi of a block that has no label of its own has one source, and is that.
    fn forward_phi(&mut self, phi: InstId) -> Result {
        let id = self.value(self.body.srcs(phi)[0].value)?;
        if self.body[phi].flags.contains(Flags::NONUNIFORM) {
            return self.finish(phi, Code::Core(Op::CopyObject), &[id]);
        }
        self.ids.insert(phi, id);
        Ok(())
    }

    #[inline(never)]
    fn write_exit(&mut self, block: BlockId, cx: Context) -> Result {
        let jump = self.body.jump(block);
        let op = match (jump, self.body.target(jump)) {
            (Jump::Break(left), _) if self.flow.flattened.contains_key(left) => return Ok(()),
            (_, Some(_)) if !cx.allows(jump) => return Err(BAD_EXIT),
            (Jump::Continue(construct), _) if self.can_be_continue_target(construct, cx) => {
                self.flow.awaits_continue = true;
                return Ok(());
            }
            (_, Some(target)) => {
                let label = self.edge(block, target);
                self.branch(Op::Branch, &[label]);
                return Ok(());
            }
            (Jump::Unreachable, _) if cx.ends_in_back_edge() => {
                self.write_unreachable(cx);
                return Ok(());
            }
            _ if cx.under_continue => return Err(Problem::NotPrepared("a way out of a continue part")),
            (Jump::Return, _) if self.body.srcs(self.body.jump_inst(block)).is_empty() => Op::Return,
            (Jump::Return, _) => Op::ReturnValue,
            (Jump::Discard, _) => Op::Kill,
            (Jump::Terminate, _) => Op::TerminateInvocation,
            _ => Op::Unreachable,
        };
        self.leave_header();
        let operands = self.values(self.body.srcs(self.body.jump_inst(block)))?;
        self.branch(op, &operands);
        Ok(())
    }

    /// Whether the open block, which ends a loop's body, may hold its continue part too.
    fn can_be_continue_target(&self, construct: ConstructId, cx: Context) -> bool {
        let part = self.body[construct].regions[1];
        let is_one_block = match self.body.jump(part) {
            Jump::Enter(test) => {
                self.body[test].regions.iter().any(|&arm| self.bare_jump(arm) == Some(Jump::Break(construct)))
            }
            _ => true,
        };
        let is_alone = cx.innermost == Some(construct) && self.body.edges(part).len() == 1;
        is_alone && !self.flow.is_merge && (self.flow.open_header.is_none() || is_one_block)
    }

    /// The jump of a block that only passes control on.
    fn bare_jump(&self, block: BlockId) -> Option<Jump> {
        Some(self.body.jump(block)).filter(|&jump| self.body.is_empty(block) && self.body.target(jump).is_some())
    }

    /// Whether nothing but the end of this region leaves a construct for its merge block.
    fn is_left_only_by(&self, construct: ConstructId, region: BlockId) -> bool {
        match self.body.edges(self.body[construct].merge) {
            [] => true,
            &[only] => only == self.body.jump_inst(self.body.region_end(region)),
            _ => false,
        }
    }

    fn selection_merge(&mut self, construct: ConstructId) {
        let merge = self.label(self.body[construct].merge);
        let hints = self.writer.hints(&SELECTION_CONTROL, self.body[construct].attrs);
        self.code.emit(Op::SelectionMerge, &[merge, hints[0]]);
    }

    fn selector(&mut self, construct: ConstructId) -> Result<Id> {
        match self.body.selector(construct) {
            Some(value) => self.value(value),
            None => self.writer.u32(0),
        }
    }

    fn write_if(&mut self, construct: ConstructId, cx: Context) -> Result {
        let inner = if self.branch_without_merge(construct, cx)? { cx } else { self.branch_with_merge(construct, cx)? };
        for &arm in &self.body[construct].regions {
            if self.flow.labels.contains_key(arm) {
                self.write_region(arm, inner)?;
            }
        }
        Ok(())
    }

    /// Branches straight to the target of an arm that only passes control on. Gives the arms' context.
    #[inline(never)]
    fn branch_with_merge(&mut self, construct: ConstructId, cx: Context) -> Result<Context> {
        self.leave_header();
        let inner = Context { innermost: Some(construct), next_case: None, ..cx };
        let (header, mut operands, mut taken) = (self.body.header(construct), [self.selector(construct)?, 0, 0], None);
        for (side, &arm) in self.body[construct].regions.iter().enumerate().rev() {
            let target = self.bare_jump(arm).filter(|&jump| inner.allows(jump)).and_then(|jump| self.body.target(jump));
            operands[1 + side] = match target.filter(|_| target != taken) {
                Some(target) => self.edge(arm, target),
                None => self.edge(header, arm),
            };
            taken = target;
        }
        self.selection_merge(construct);
        self.branch(Op::BranchConditional, &operands);
        Ok(inner)
    }

    /// An `if` needs no merge instruction when one of its arms is only a jump out of another construct.
    #[inline(never)]
    fn branch_without_merge(&mut self, construct: ConstructId, cx: Context) -> Result<bool> {
        let (arms, merge) = (&self.body[construct].regions, self.body[construct].merge);
        let exit = |block| self.bare_jump(block).filter(|&jump| jump != Jump::Break(construct));
        let is_loop_test = |jump| cx.ends_in_back_edge() && cx.innermost.map(Jump::Break) == Some(jump);
        let is_plain = |jump| self.body[construct].attrs == AttrsId::NONE && cx.allows(jump);
        let leaves = |side: usize| Some((side, exit(arms[side]).filter(|&jump| is_plain(jump) || is_loop_test(jump))?));
        let Some((side, jump)) =
            (0..2).find_map(leaves).filter(|&(side, _)| self.is_left_only_by(construct, arms[1 - side]))
        else {
            return Ok(false);
        };
        let other = arms[1 - side];
        let last = if self.bare_jump(other) == Some(Jump::Break(construct)) { merge } else { other };
        let onward = exit(last).filter(|&onward| onward != jump && cx.allows(onward));
        let (from, to) = match onward {
            Some(Jump::Repeat(repeated)) => (last, self.body[repeated].regions[0]),
            _ if is_loop_test(jump) => return Err(BAD_EXIT),
            Some(Jump::Continue(continued)) if jump == Jump::Break(continued) && self.only_repeats(continued, cx) => {
                (self.body[continued].regions[1], self.body[continued].regions[0])
            }
            Some(onward) => (last, self.body.target(onward).unwrap_or(merge)),
            None => (self.body.header(construct), other),
        };
        let mut operands = [self.selector(construct)?, 0, 0];
        operands[1 + side] = self.edge(arms[side], self.body.target(jump).unwrap_or(merge));
        operands[2 - side] = self.edge(from, to);
        self.flow.flattened.insert(construct, ());
        self.branch(Op::BranchConditional, &operands);
        Ok(true)
    }

    fn only_repeats(&self, construct: ConstructId, cx: Context) -> bool {
        self.bare_jump(self.body[construct].regions[1]).is_some() && self.can_be_continue_target(construct, cx)
    }

    /// A scope is a switch that has only a default.
    fn write_switch(&mut self, construct: ConstructId, cx: Context) -> Result {
        let regions = &self.body[construct].regions;
        if regions.len() == 1 && self.is_left_only_by(construct, regions[0]) {
            self.flow.flattened.insert(construct, ());
            return self.write_region(regions[0], cx);
        }
        self.branch_to_cases(construct)?;
        let inner = Context { innermost: Some(construct), breakable: Some(construct), ..cx };
        (0..regions.len()).try_for_each(|at| {
            self.write_region(regions[at], Context { next_case: regions.get(at + 1).copied(), ..inner })
        })
    }

    #[inline(never)]
    fn branch_to_cases(&mut self, construct: ConstructId) -> Result {
        self.leave_header();
        let (header, merge) = (self.body.header(construct), self.body[construct].merge);
        let cases = if let ConstructKind::Switch(cases) = &self.body[construct].kind { &cases[..] } else { &[] };
        let scalar = self.body.selector(construct).map_or(TypeId::U32, |value| self.type_of(value)).scalar();
        let mut operands = Words::from_slice(&[self.selector(construct)?, 0]);
        // A phi has one entry for the header, so with phis only one case can go straight to the merge block.
        let (has_phis, mut goes_straight) = (self.body.phis(merge).next().is_some(), true);
        for (at, &region) in self.body[construct].regions.iter().enumerate() {
            let is_bare = self.bare_jump(region) == Some(Jump::Break(construct)) && self.body.edges(region).len() == 1;
            let label = if is_bare && goes_straight { self.edge(region, merge) } else { self.edge(header, region) };
            goes_straight &= !(is_bare && has_phis);
            if cases.get(at).is_none_or(|case| case.is_default) {
                operands[1] = label;
            }
            for (&bits, scalar) in cases.get(at).iter().flat_map(|case| &case.values).zip(scalar.into_iter().cycle()) {
                operands.extend(literal(scalar, bits).chain([label]));
            }
        }
        self.selection_merge(construct);
        self.branch(Op::Switch, &operands);
        Ok(())
    }

    fn write_loop(&mut self, construct: ConstructId, cx: Context) -> Result {
        let (top, part) = (self.body[construct].regions[0], self.body[construct].regions[1]);
        let phi_slots = self.open_header(construct)?;
        let this = Some(construct);
        let inner = Context {
            innermost: this,
            breakable: this,
            innermost_loop: this,
            in_continue: false,
            next_case: None,
            ..cx
        };
        self.write_chain(top, inner)?;
        self.flow.awaits_continue = false;
        let continue_label = match (self.flow.label, self.flow.edges.get(top)) {
            (0, Some(back_edge)) => back_edge[0].label,
            (0, None) => self.label(part),
            (open, _) => open,
        };
        self.write_region(part, Context { in_continue: true, under_continue: true, ..inner })?;
        self.close_loop(construct, continue_label, &phi_slots)
    }

    /// Starts a loop's header, and gives where each phi's entry for the back edge is to go.
    #[inline(never)]
    fn open_header(&mut self, construct: ConstructId) -> Result<Vec<usize>> {
        let (top, before) = (self.body[construct].regions[0], self.flow.label);
        let (label, source) = (self.label(top), self.body.edge_index(self.body.header(construct), top));
        self.branch(Op::Branch, &[label]);
        self.open(label);
        self.flow.open_header = Some(construct);
        let phis = self.body.phis(top);
        let write = |phi| {
            let first = self.phi_value(phi, source)?;
            self.finish(phi, Code::Core(Op::Phi), &[first, before, 0, 0])?;
            Ok(self.code.words.len() - 2)
        };
        phis.map(write).collect()
    }

    #[inline(never)]
    fn close_loop(&mut self, construct: ConstructId, continue_label: Id, phi_slots: &[usize]) -> Result {
        let top = self.body[construct].regions[0];
        let (Some(&[back_edge]), Some(&slot)) =
            (self.flow.edges.remove(top).as_deref(), self.flow.continue_slots.get(construct))
        else {
            return Err(Problem::NotPrepared("a continue part that does not end with `repeat`"));
        };
        self.code.words[slot] = continue_label;
        let source = back_edge.from.and_then(|from| self.body.edge_index(from, top));
        for (phi, &slot) in self.body.phis(top).zip(phi_slots) {
            (self.code.words[slot], self.code.words[slot + 1]) = (self.phi_value(phi, source)?, back_edge.label);
        }
        Ok(())
    }
}
