//! The module: the owner of everything that functions share.

use std::ops::Index;

use rustc_hash::FxBuildHasher;
use slotmap::SlotMap;

use crate::macros::handle;
use crate::{
    Attrs, AttrsId, Constant, DebugNode, FuncId, Function, IntrinsicInfo, Location, Opaque, Spec, Struct, Type, VarId,
    Variable,
};

pub(crate) type Interner<T> = indexmap::IndexSet<T, FxBuildHasher>;

handle! {
    /// A string of a [`Module`]. Equal strings have equal handles.
    Symbol
}

/// A whole shader or library.
///
/// Index it with a handle to see what that stands for: `module[function]`, `module[symbol]`.
/// Handles belong to the module that made them.
#[derive(Clone, Debug)]
pub struct Module {
    /// What the module needs of its target: a version, capabilities, a memory model.
    pub attrs: AttrsId,
    pub(crate) functions: SlotMap<FuncId, Function>,
    pub(crate) variables: SlotMap<VarId, Variable>,
    pub(crate) structs: Vec<Struct>,
    pub(crate) specs: Vec<Spec>,
    pub(crate) debug_nodes: Vec<DebugNode>,
    pub(crate) custom_intrinsics: Vec<&'static IntrinsicInfo>,
    pub(crate) types: Interner<Type>,
    pub(crate) constants: Interner<Constant>,
    pub(crate) attr_lists: Interner<Attrs>,
    pub(crate) opaques: Interner<Opaque>,
    pub(crate) locations: Interner<Location>,
    symbols: Interner<Box<str>>,
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self {
            attrs: AttrsId::NONE,
            functions: SlotMap::default(),
            variables: SlotMap::default(),
            structs: Vec::new(),
            specs: Vec::new(),
            debug_nodes: Vec::new(),
            custom_intrinsics: Vec::new(),
            types: Interner::default(),
            constants: Interner::default(),
            attr_lists: [Attrs::default()].into_iter().collect(),
            opaques: Interner::default(),
            locations: Interner::default(),
            symbols: Interner::default(),
        }
    }

    /// The one handle of a string.
    pub fn symbol(&mut self, text: &str) -> Symbol {
        self.find_symbol(text).unwrap_or_else(|| Symbol::at(self.symbols.insert_full(text.into()).0))
    }

    /// The handle of a string, if the module has it.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.get_index_of(text).map(Symbol::at)
    }
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Index<Symbol> for Module {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.symbols[symbol.index()]
    }
}
