//! The module: the owner of everything that functions share.

use std::ops::Index;

use rustc_hash::FxBuildHasher;
use string_interner::StringInterner;
use string_interner::backend::StringBackend;

use crate::macros::handle;
use crate::{
    Attrs, AttrsId, Constant, DebugNode, FuncId, Function, IdMap, InstData, IntrinsicInfo, Location, Opaque, Spec,
    Struct, Type, Value, VarId, Variable,
};

pub(crate) type Interner<T> = indexmap::IndexSet<T, FxBuildHasher>;

/// Room for what a typical shader needs saves growing an interner four times.
const TYPICAL_COUNT: usize = 28;

fn small_interner<T>() -> Interner<T> {
    Interner::with_capacity_and_hasher(TYPICAL_COUNT, FxBuildHasher)
}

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
    pub(crate) functions: IdMap<FuncId, Function>,
    pub(crate) variables: IdMap<VarId, Variable>,
    pub(crate) structs: Vec<Struct>,
    pub(crate) specs: Vec<Spec>,
    pub(crate) debug_nodes: Vec<DebugNode>,
    pub(crate) custom_intrinsics: Vec<&'static IntrinsicInfo>,
    pub(crate) types: Interner<Type>,
    pub(crate) constants: Interner<Constant>,
    /// Indices and lanes are asked for again and again, and this saves hashing them.
    pub(crate) small_numbers: [Option<Value>; 16],
    pub(crate) attr_lists: Interner<Attrs>,
    pub(crate) index_lists: Interner<[u32; InstData::MAX_INDICES]>,
    pub(crate) opaques: Interner<Opaque>,
    pub(crate) locations: Interner<Location>,
    symbols: StringInterner<StringBackend<usize>, FxBuildHasher>,
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let mut attr_lists = small_interner();
        attr_lists.insert(Attrs::default());
        Self {
            attrs: AttrsId::NONE,
            functions: IdMap::default(),
            variables: IdMap::with_capacity(15),
            structs: Vec::new(),
            specs: Vec::new(),
            debug_nodes: Vec::new(),
            custom_intrinsics: Vec::new(),
            types: small_interner(),
            constants: small_interner(),
            small_numbers: [None; _],
            attr_lists,
            index_lists: Interner::from_iter([[0; _]]),
            opaques: Interner::default(),
            locations: Interner::default(),
            symbols: StringInterner::with_capacity(TYPICAL_COUNT),
        }
    }

    /// The one handle of a string.
    pub fn symbol(&mut self, text: &str) -> Symbol {
        Symbol::at(self.symbols.get_or_intern(text))
    }

    /// The handle of a string, if the module has it.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.get(text).map(Symbol::at)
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
        self.symbols.resolve(symbol.index()).expect("the symbol is of this module")
    }
}
