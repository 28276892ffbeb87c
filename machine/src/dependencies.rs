//! What must come before what in a block.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::program::{Inst, Reg};
use crate::tables::Order;

#[derive(Clone, Copy)]
pub struct Need {
    pub on: usize,
    /// Whether the earlier instruction only reads what this one writes.
    pub is_overwrite: bool,
}

/// What each instruction needs of earlier ones. Memory and fixed instructions count as two more registers.
pub fn dependencies(insts: &[Inst]) -> Vec<SmallVec<[Need; 4]>> {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    enum Resource {
        Register(Reg),
        Memory,
        Place,
    }
    let mut users = FxHashMap::<Resource, (Option<usize>, Vec<usize>)>::default();
    let needs_of = |(at, inst): (usize, &Inst)| {
        let mut needs = SmallVec::new();
        let reads = inst.reads().map(|def| (Resource::Register(def.reg), false));
        let writes = inst.dsts.iter().map(|def| (Resource::Register(def.reg), true));
        let memory = (inst.order != Order::Free).then_some((Resource::Memory, inst.order >= Order::Writes));
        for (resource, is_write) in
            reads.chain(writes).chain(memory).chain([(Resource::Place, inst.order == Order::Fixed)])
        {
            let (writer, readers) = users.entry(resource).or_default();
            needs.extend(writer.map(|on| Need { on, is_overwrite: false }));
            if is_write {
                needs.extend(readers.drain(..).filter(|&on| on != at).map(|on| Need { on, is_overwrite: true }));
                *writer = Some(at);
            } else {
                readers.push(at);
            }
        }
        needs
    };
    insts.iter().enumerate().map(needs_of).collect()
}
