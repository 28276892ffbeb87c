//! A function's blocks as a graph, and what must be known of it before it can become a tree.

use std::num::NonZeroU32;
use std::ops::{self, Range};

use smallvec::SmallVec;

use super::ids::{Def, Ids};
use super::{Problem, Result, split};
use crate::binary::{Id, Instruction};
use crate::grammar::Op;

/// Where a block's parts lie.
pub struct Block<'a> {
    pub label: Id,
    /// From the word after its label to the end of its last phi.
    pub phis: Range<usize>,
    /// The opcode and operands of its merge instruction.
    pub merge: Option<(Op, &'a [u32])>,
    pub terminator: Instruction<'a>,
    /// Whether each literal of its `OpSwitch` takes two words.
    pub has_wide_cases: bool,
}

impl<'a> Block<'a> {
    pub fn new(label: Instruction<'a>) -> Self {
        Self { label: label.id, phis: label.end..label.end, merge: None, terminator: label, has_wide_cases: false }
    }

    /// The literal and the label of each case of its `OpSwitch`.
    pub fn cases(&self) -> impl Iterator<Item = (u64, Id)> + use<'a> {
        let width = if self.has_wide_cases { 2 } else { 1 };
        let words = self.terminator.operands.get(2..).unwrap_or_default();
        words.chunks_exact(width + 1).map(move |case| (literal(&case[..width]), case[width]))
    }
}

/// A number of one or two words, the low one first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// A block's place in its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Index(NonZeroU32);

impl Index {
    pub const ENTRY: Self = Self::at(0);

    const fn at(place: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(place))
    }

    fn place(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl<T> ops::Index<Index> for [T] {
    type Output = T;

    fn index(&self, block: Index) -> &T {
        &self[block.place()]
    }
}

impl<T> ops::IndexMut<Index> for [T] {
    fn index_mut(&mut self, block: Index) -> &mut T {
        &mut self[block.place()]
    }
}

/// A block's edges, and its part in the structure.
#[derive(Default)]
pub struct Node {
    /// For a conditional branch: true, then false. For a switch: each case, then the default.
    pub successors: SmallVec<[Index; 4]>,
    pub merge: Option<Index>,
    pub continue_target: Option<Index>,
    /// For a header: the blocks of its construct where branches meet although no merge instruction
    /// names them, each before those that it leads to.
    pub joins: Vec<Index>,
    /// For the first block of a case: that of the case that it falls into.
    pub falls_into: Option<Index>,
}

/// What the walk in [`Graph::classify`] knows of a block.
#[derive(Clone, Copy, Default)]
struct Seen {
    is_reachable: bool,
    /// Whether it is a merge block, a continue target or a case.
    has_role: bool,
    forward_edges: u32,
    /// The header of the `if` or loop that directly holds it.
    header: Option<Index>,
    /// The innermost switch that holds it, and the first block of its case.
    case: Option<(Index, Index)>,
}

pub struct Graph {
    pub nodes: Box<[Node]>,
    /// The place of the function's first block among all of the module's.
    first: u32,
}

impl Graph {
    pub fn new(ids: &Ids, blocks: &[Block], first: u32) -> Result<Self> {
        let mut graph = Self { nodes: blocks.iter().map(|_| Node::default()).collect(), first };
        for (at, block) in blocks.iter().enumerate() {
            graph.nodes[at] = graph.node(ids, block).map_err(|problem| block.terminator.error(problem))?;
        }
        if blocks.len() > 1 {
            graph.classify(blocks);
        }
        Ok(graph)
    }

    /// A table with this entry for each block.
    pub fn table<T: Clone>(&self, entry: T) -> Box<[T]> {
        vec![entry; self.nodes.len()].into()
    }

    pub fn index(&self, ids: &Ids, label: Id) -> Result<Index> {
        match ids.get(label) {
            Def::Block(at) if (at.wrapping_sub(self.first) as usize) < self.nodes.len() => {
                Ok(Index::at(at - self.first))
            }
            _ => Err(Problem::Other(format!("%{label} is not a block of this function").into())),
        }
    }

    fn node(&self, ids: &Ids, block: &Block) -> Result<Node> {
        let operands = block.terminator.operands;
        let labels: SmallVec<[Id; 4]> = match block.terminator.op {
            Op::Branch => split::<1>(operands)?.0[..].into(),
            Op::BranchConditional => split::<3>(operands)?.0[1..].into(),
            Op::Switch => block.cases().map(|(_, label)| label).chain([split::<2>(operands)?.0[1]]).collect(),
            _ => SmallVec::new(),
        };
        let successors = labels.into_iter().map(|label| self.index(ids, label)).collect::<Result<_>>()?;
        let mut node = Node { successors, ..Node::default() };
        match (block.merge, block.terminator.op) {
            (None, Op::Switch) => return Err(Problem::Rule("it has no OpSelectionMerge")),
            (None, _) => {}
            (Some((Op::SelectionMerge, &[merge, _])), Op::BranchConditional | Op::Switch) => {
                node.merge = Some(self.index(ids, merge)?);
            }
            (Some((Op::LoopMerge, &[merge, continue_target, _, ..])), Op::Branch | Op::BranchConditional) => {
                node.merge = Some(self.index(ids, merge)?);
                node.continue_target = Some(self.index(ids, continue_target)?);
            }
            _ => return Err(Problem::Rule("the merge instruction before it is malformed, or is not for this branch")),
        }
        Ok(node)
    }

    /// Reverse postorder, with a construct before its continue target and both before its merge block.
    fn structured_order(&self) -> Vec<Index> {
        let (mut order, mut visited) = (Vec::with_capacity(self.nodes.len()), self.table(false));
        let mut pending = vec![(Index::ENTRY, false)];
        while let Some((at, is_done)) = pending.pop() {
            if is_done {
                order.push(at);
            } else if !std::mem::replace(&mut visited[at], true) {
                let node = &self.nodes[at];
                let next = node.successors.iter().copied().chain(node.continue_target).chain(node.merge);
                pending.push((at, true));
                pending.extend(next.map(|next| (next, false)));
            }
        }
        order.reverse();
        order
    }

    /// Finds the joins and the cases that fall through.
    fn classify(&mut self, blocks: &[Block]) {
        let mut seen = self.table(Seen::default());
        seen[Index::ENTRY].is_reachable = true;
        for at in self.structured_order() {
            let here = seen[at];
            if !here.is_reachable {
                continue;
            }
            if let (2.., Some(header)) = (here.forward_edges, here.header) {
                self.nodes[header].joins.push(at);
            }
            let node = &self.nodes[at];
            let mut give_role = |block: Index, header, case| {
                if !seen[block].has_role {
                    seen[block] = Seen { has_role: true, header, case, ..seen[block] };
                }
            };
            node.merge.into_iter().for_each(|merge| give_role(merge, here.header, here.case));
            node.continue_target.into_iter().for_each(|target| give_role(target, None, here.case));
            if blocks[at].terminator.op == Op::Switch {
                node.successors.iter().for_each(|&case| give_role(case, None, Some((at, case))));
            }
            let header = if node.merge.is_some() { Some(at) } else { here.header };
            let successors = node.successors.clone();
            for (nth, &next) in successors.iter().enumerate() {
                let there = &mut seen[next];
                there.is_reachable = true;
                if let Some((switch, case)) = here.case.filter(|&(_, case)| case != next)
                    && there.case == Some((switch, next))
                {
                    self.nodes[case].falls_into = Some(next);
                } else if !there.has_role && (nth == 0 || next != successors[0]) {
                    // A back edge counts too, but its target has been visited.
                    *there = Seen { forward_edges: there.forward_edges + 1, header, case: here.case, ..*there };
                }
            }
        }
    }
}
