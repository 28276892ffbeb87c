//! Turns a function's graph into a tree of constructs.
//!
//! The walk follows branches from the first block, so it never meets unreachable code. While a
//! construct is open, a branch to its merge block, continue target or next case is a jump.

mod phis;

use nir::{BlockId, Body, Case, ConstructId, ConstructKind, IdMap, Jump, Src, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cfg::{Block, Graph, Index};
use super::{Problem, Reader, Result, exactly};
use crate::binary::{Id, Instruction};
use crate::grammar::Op;
use crate::mapping::attrs::{LOOP_CONTROL, SELECTION_CONTROL};

type Values = SmallVec<[Value; 2]>;

/// A SPIR-V block whose code is to go at the end of an IR block.
struct Arrival {
    block: Index,
    at: BlockId,
    /// The value of each of its phis.
    phis: Values,
    /// Whether several edges lead here, so that those values are new phis.
    is_join: bool,
}

/// Where a region goes on, if it does.
type Next = Result<Option<Arrival>>;

/// What is left to do once the region that is being read has ended.
enum Task {
    /// Follows one edge of a block's branch, from the end of an IR block.
    Branch {
        from: Index,
        at: BlockId,
        target: Index,
    },
    /// Reads a region of a switch, which may fall into the case and region in `next`.
    Case {
        header: Index,
        target: Index,
        at: BlockId,
        next: Option<(Index, BlockId)>,
    },
    ContinuePart {
        header: Index,
        construct: ConstructId,
        target: Index,
    },
    BackEdge {
        header: Index,
        construct: ConstructId,
    },
    /// Goes on after a construct: at its merge block, if it has one of its own.
    Close {
        construct: ConstructId,
        merge: Option<Index>,
    },
}

struct Builder<'r, 'a> {
    reader: &'r mut Reader<'a>,
    blocks: &'r [Block<'a>],
    graph: Graph,
    /// The jump that stands for a branch to each block, at this point of the walk.
    exits: Box<[Option<Jump>]>,
    visited: Box<[bool]>,
    /// The SPIR-V block whose branch ends each IR block.
    origins: IdMap<BlockId, Index>,
    /// What the phi that is being read takes from each block; all 0 in between.
    incoming: Box<[Id]>,
    tasks: Vec<Task>,
    depth: usize,
}

/// Reads blocks into the reader's body. `first` is their place among all of the module's.
pub fn build<'a>(reader: &mut Reader<'a>, blocks: &[Block<'a>], first: u32) -> Result {
    let graph = Graph::new(&reader.ids, blocks, first)?;
    let (exits, visited, incoming) = (graph.table(None), graph.table(false), graph.table(0));
    let mut builder =
        Builder { reader, blocks, graph, exits, visited, origins: IdMap::new(), incoming, tasks: Vec::new(), depth: 0 };
    if !blocks[0].phis.is_empty() {
        return Err(Problem::Rule("its first block has a phi"));
    }
    let mut next =
        Some(Arrival { block: Index::ENTRY, at: builder.reader.body.entry(), phis: Values::new(), is_join: false });
    loop {
        next = match next {
            Some(arrival) => builder.visit(arrival)?,
            None if let Some(task) = builder.tasks.pop() => builder.run(task)?,
            None => return Ok(()),
        };
    }
}

impl<'a> Builder<'_, 'a> {
    fn visit(&mut self, arrival: Arrival) -> Next {
        if std::mem::replace(&mut self.visited[arrival.block], true) {
            return Err(Problem::Rule("it branches against the rules of structured control flow"));
        }
        match self.graph.nodes[arrival.block].continue_target {
            Some(continue_target) => self.read_loop(arrival, continue_target),
            None => self.read_block(arrival),
        }
    }

    fn run(&mut self, task: Task) -> Next {
        match task {
            Task::Branch { from, at, target } => self.branch(from, at, target),
            Task::Case { header, target, at, next } => {
                self.exits[target].take_if(|exit| *exit == Jump::Fallthrough(at));
                next.into_iter()
                    .for_each(|(next, region)| _ = self.exits[next].get_or_insert(Jump::Fallthrough(region)));
                if self.exits[target].is_some() { self.branch(header, at, target) } else { self.land(target, at) }
            }
            Task::ContinuePart { header, construct, target } => {
                self.exits[target] = None;
                self.exits[header] = Some(Jump::Repeat(construct));
                if target == header { Ok(None) } else { self.land(target, self.reader.body[construct].regions[1]) }
            }
            Task::BackEdge { header, construct } => {
                self.exits[header] = None;
                self.finish_back_edge(header, construct).map(|()| None)
            }
            Task::Close { construct, merge } => {
                self.depth -= 1;
                let Some(merge) = merge else { return Ok(None) };
                self.exits[merge] = None;
                self.land(merge, self.reader.body[construct].merge)
            }
        }
    }

    fn read_block(&mut self, arrival: Arrival) -> Next {
        let Arrival { block, at, .. } = arrival;
        self.define_phis(&arrival)?;
        self.read_code(block, at)?;
        match self.graph.nodes[block].merge {
            Some(merge) => self.read_selection(block, at, merge),
            None => self.read_branch(block, at),
        }
    }

    fn read_code(&mut self, block: Index, at: BlockId) -> Result {
        let Block { label, phis, terminator, .. } = &self.blocks[block];
        if self.reader.annotations.has(*label) && self.reader.body.block_name(at).is_none() {
            let name = self.reader.name(*label)?;
            self.reader.body.set_block_name(at, name);
        }
        let mut word = phis.start;
        self.reader.debug.leave_block();
        while word < terminator.at {
            let inst = self.reader.visit(word)?;
            self.reader.instruction(inst, at)?;
            word = inst.end;
        }
        self.reader.at = word;
        Ok(())
    }

    /// Reads a terminator that opens no construct of SPIR-V's.
    fn read_branch(&mut self, block: Index, at: BlockId) -> Next {
        match self.graph.nodes[block].successors[..] {
            [target, ref rest @ ..] if rest.iter().all(|&other| other == target) => self.branch(block, at, target),
            [yes, no] => self.read_conditional_exit(block, at, [yes, no]),
            _ => self.read_exit(self.blocks[block].terminator, at).map(|()| None),
        }
    }

    fn read_exit(&mut self, inst: Instruction<'a>, at: BlockId) -> Result {
        let (jump, result) = match inst.op {
            Op::Return => (Jump::Return, None),
            Op::ReturnValue => (Jump::Return, Some(Src::new(self.reader.ids.value(exactly::<1>(inst.operands)?[0])?))),
            Op::Kill => (Jump::Discard, None),
            Op::TerminateInvocation => (Jump::Terminate, None),
            Op::Unreachable => (Jump::Unreachable, None),
            _ => return self.reader.instruction(inst, at),
        };
        self.reader.body.set_jump(at, jump, result.as_slice());
        self.reader.locate(self.reader.body.jump_inst(at));
        Ok(())
    }

    /// One side leaves early, inside an `if`; the other goes on after it.
    fn read_conditional_exit(&mut self, block: Index, at: BlockId, targets: [Index; 2]) -> Next {
        let tail_rank = |target: Index| match self.exits[target] {
            None => 4,
            Some(Jump::Repeat(_) | Jump::Fallthrough(_)) => 3,
            Some(Jump::Break(left)) if self.reader.body[left].kind == ConstructKind::If => 2,
            Some(Jump::Continue(_)) => 1,
            Some(_) => 0,
        };
        let stays = usize::from(tail_rank(targets[1]) >= tail_rank(targets[0]));
        let construct = self.open(block, at, ConstructKind::If)?;
        let (arms, merge) = (self.reader.body[construct].regions.clone(), self.reader.body[construct].merge);
        self.reader.body.set_jump(arms[stays], Jump::Break(construct), &[]);
        self.tasks.push(Task::Branch { from: block, at: merge, target: targets[stays] });
        self.tasks.push(Task::Close { construct, merge: None });
        self.branch(block, arms[1 - stays], targets[1 - stays])
    }

    fn read_selection(&mut self, block: Index, at: BlockId, merge: Index) -> Next {
        let node = &self.graph.nodes[block];
        let is_one_way = node.successors.iter().all(|&target| target == node.successors[0]);
        if self.blocks[block].terminator.op == Op::Switch && !is_one_way {
            return self.read_switch(block, at, merge);
        }
        let is_scope = is_one_way || !node.joins.is_empty();
        let construct = self.open(block, at, if is_scope { ConstructKind::Scope } else { ConstructKind::If })?;
        self.claim(block, construct, merge)?;
        match (&self.reader.body[construct].regions[..], &self.graph.nodes[block].successors[..]) {
            (&[yes_arm, no_arm], &[yes, no]) => {
                self.tasks.push(Task::Branch { from: block, at: no_arm, target: no });
                self.branch(block, yes_arm, yes)
            }
            (regions, _) => self.read_joined(block, regions[0]),
        }
    }

    /// Reads a header's branch, inside one scope for each of its joins.
    fn read_joined(&mut self, header: Index, mut at: BlockId) -> Next {
        for join in std::mem::take(&mut self.graph.nodes[header].joins).into_iter().rev() {
            let construct = self.open(header, at, ConstructKind::Scope)?;
            self.exits[join] = Some(Jump::Break(construct));
            self.tasks.push(Task::Close { construct, merge: Some(join) });
            at = self.reader.body[construct].regions[0];
        }
        self.read_branch(header, at)
    }

    fn read_switch(&mut self, header: Index, at: BlockId, merge: Index) -> Next {
        let (targets, cases) = self.cases(header)?;
        let construct = self.open(header, at, ConstructKind::Switch(cases))?;
        self.claim(header, construct, merge)?;
        let mut following = None;
        for (&target, &at) in targets.iter().zip(&self.reader.body[construct].regions).rev() {
            let next =
                following.replace((target, at)).filter(|&(next, _)| self.graph.nodes[target].falls_into == Some(next));
            self.tasks.push(Task::Case { header, target, at, next });
        }
        Ok(None)
    }

    /// A switch's targets and what selects each, with a case just before the one that it falls into.
    fn cases(&self, block: Index) -> Result<(Vec<Index>, Vec<Case>)> {
        let selector = self.reader.body.type_of(&self.reader.module, self.selector(block)?);
        let mask = selector.scalar().map_or(u64::MAX, |scalar| scalar.mask());
        let successors = &self.graph.nodes[block].successors;
        let mut literals = self.blocks[block].cases().map(|(literal, _)| literal & mask);
        let mut cases: FxHashMap<Index, Case> = FxHashMap::default();
        for &target in successors {
            let case = cases.entry(target).or_default();
            literals.next().map_or_else(|| case.is_default = true, |literal| case.values.push(literal));
        }
        let falls_into = |target: Index| self.graph.nodes[target].falls_into.filter(|_| self.exits[target].is_none());
        let fallen_into: FxHashSet<Index> = successors.iter().filter_map(|&target| falls_into(target)).collect();
        let mut ordered = (Vec::new(), Vec::new());
        for &first in successors.iter().filter(|target| !fallen_into.contains(target)) {
            let chain = std::iter::successors(Some(first), |&target| falls_into(target));
            ordered.extend(chain.map_while(|target| cases.remove_entry(&target)));
        }
        if cases.is_empty() { Ok(ordered) } else { Err(Problem::Rule("its cases fall through in a cycle")) }
    }

    fn read_loop(&mut self, arrival: Arrival, target: Index) -> Next {
        let (header, merge) = (arrival.block, self.graph.nodes[arrival.block].merge.unwrap_or(Index::ENTRY));
        let construct = self.open(header, arrival.at, ConstructKind::Loop)?;
        let top = self.reader.body[construct].regions[0];
        self.define_loop_phis(&arrival, top)?;
        self.read_code(header, top)?;
        self.claim(header, construct, merge)?;
        if self.exits[target].replace(Jump::Continue(construct)).is_some() {
            return Err(Problem::Rule("its loop's continue target already ends another construct"));
        }
        self.tasks.extend([Task::BackEdge { header, construct }, Task::ContinuePart { header, construct, target }]);
        self.read_joined(header, top)
    }

    fn finish_back_edge(&mut self, header: Index, construct: ConstructId) -> Result {
        let (top, continue_part) = (self.reader.body[construct].regions[0], self.reader.body[construct].regions[1]);
        let end = self.reader.body.region_end(continue_part);
        let values = match self.reader.body.jump(end) {
            Jump::Repeat(_) => self.phi_values(header, end, &[self.origins[end]])?,
            Jump::Unreachable => {
                let is_own_target = self.graph.nodes[header].continue_target == Some(header);
                let arrival = if is_own_target { self.land(header, continue_part)? } else { None };
                self.reader.body.set_jump(end, Jump::Repeat(construct), &[]);
                arrival.map(|arrival| arrival.phis).unwrap_or_default()
            }
            _ => return Err(Problem::Rule("a loop's continue construct does not end with its back edge")),
        };
        self.reader.body.set_edge_values(end, top, &values);
        Ok(())
    }

    /// Adds a construct at the end of `at`, for the branch that ends `block`.
    fn open(&mut self, block: Index, at: BlockId, kind: ConstructKind) -> Result<ConstructId> {
        self.depth += 1;
        if self.depth > Body::MAX_NESTING {
            return Err(Problem::Rule("control flow nests deeper than SPIR-V's limit of 1023"));
        }
        let selects = matches!(kind, ConstructKind::If | ConstructKind::Switch(_));
        let selector = selects.then(|| self.selector(block)).transpose()?;
        let construct = self.reader.body.add_construct(self.reader.body.jump_inst(at), kind, selector);
        self.reader.locate(self.reader.body.jump_inst(at));
        self.origins.insert(at, block);
        Ok(construct)
    }

    fn selector(&self, block: Index) -> Result<Value> {
        self.reader.ids.value(self.blocks[block].terminator.operands[0])
    }

    /// Gives a construct the hints of a header, and its merge block unless an outer construct has that.
    fn claim(&mut self, header: Index, construct: ConstructId, merge: Index) -> Result {
        let mut hints = Vec::new();
        match self.blocks[header].merge {
            Some((Op::LoopMerge, operands)) => self.reader.hints(&LOOP_CONTROL, &operands[2..], &mut hints)?,
            Some((_, operands)) => self.reader.hints(&SELECTION_CONTROL, &operands[1..], &mut hints)?,
            None => {}
        }
        let hints = self.reader.module.intern_attrs(hints);
        self.reader.body.set_construct_attrs(construct, hints);
        self.tasks.push(Task::Close { construct, merge: self.exits[merge].is_none().then_some(merge) });
        self.exits[merge].get_or_insert(Jump::Break(construct));
        Ok(())
    }

    /// Follows one edge, from the end of `at`.
    fn branch(&mut self, from: Index, at: BlockId, target: Index) -> Next {
        self.reader.at = self.blocks[from].terminator.at;
        let Some(jump) = self.exits[target] else {
            let is_new = !self.visited[target];
            let phis = if is_new { self.phi_values(target, at, &[from])? } else { Values::new() };
            return Ok(Some(Arrival { block: target, at, phis, is_join: false }));
        };
        self.reader.body.set_jump(at, jump, &[]);
        self.origins.insert(at, from);
        Ok(None)
    }

    /// Arrives at a block by all of the edges that lead to `at`, if any do.
    fn land(&mut self, block: Index, at: BlockId) -> Next {
        let origins: SmallVec<[Index; 4]> = self.reader.body.predecessors(at).map(|from| self.origins[from]).collect();
        if origins.is_empty() {
            return Ok(None);
        }
        Ok(Some(Arrival { block, at, phis: self.phi_values(block, at, &origins)?, is_join: origins.len() > 1 }))
    }
}
