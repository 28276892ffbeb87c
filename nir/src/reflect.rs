//! What a pipeline needs to know about a module: its entry points and their interfaces.

use slotmap::SecondaryMap;

use crate::macros::keywords;
use crate::{
    AluOp, Arg, AttrsId, CallGraph, Dim, Entry, FuncId, ImageUsage, Known, Lanes, Length, Mode, Module, Op, SpecKind,
    Stage, Type, TypeId, Value, VarId,
};

/// A module's interface, from [`Module::reflect`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflection {
    /// Each entry point.
    pub entry_points: Vec<EntryPoint>,
    /// The specialization constants that an application can set.
    pub spec_constants: Vec<SpecConstant>,
}

/// An entry point, and the variables as it sees them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name by which a pipeline asks for it.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// The size of its work groups, if it has any.
    pub work_group_size: Option<[Extent; 3]>,
    /// The stage inputs that it lists or uses.
    pub inputs: Vec<Varying>,
    /// The stage outputs that it lists or uses.
    pub outputs: Vec<Varying>,
    /// All of the module's descriptors.
    pub bindings: Vec<Binding>,
    /// All of the module's push constants.
    pub push_constants: Vec<Resource>,
}

/// A number that a specialization constant may set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extent {
    /// The number or its default; `None` if it is computed, or known only when the shader runs.
    pub value: Option<u32>,
    /// The `id` of the specialization constant that it is.
    pub spec_id: Option<u32>,
    /// Whether nothing can change it.
    pub is_fixed: bool,
}

/// A variable of the interface.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    /// The variable, for its type and all of its attributes.
    pub variable: VarId,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Whether the entry point, or anything that it calls, names it. After `-O`, that is a real use.
    pub is_used: bool,
}

/// A stage's input or output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Varying {
    /// The variable.
    pub resource: Resource,
    /// Its first location, unless it is built in or its members have their own.
    pub location: Option<u32>,
    /// The system value that it stands for.
    pub builtin: Option<String>,
}

/// A descriptor, or an array of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding {
    /// The variable.
    pub resource: Resource,
    /// Its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
    /// What is bound there.
    pub kind: BindingKind,
    /// How many.
    pub count: Extent,
}

keywords! {
    /// The type of a descriptor.
    BindingKind {
        /// A uniform buffer.
        UniformBuffer = "uniform_buffer",
        /// A storage buffer.
        StorageBuffer = "storage_buffer",
        /// A sampler.
        Sampler = "sampler",
        /// An image that is sampled or fetched.
        SampledImage = "sampled_image",
        /// An image with its sampler.
        CombinedImageSampler = "combined_image_sampler",
        /// An image that is read or written.
        StorageImage = "storage_image",
        /// A buffer view that is fetched.
        UniformTexelBuffer = "uniform_texel_buffer",
        /// A buffer view that is read or written.
        StorageTexelBuffer = "storage_texel_buffer",
        /// An input attachment.
        InputAttachment = "input_attachment",
        /// An acceleration structure, or anything else that only its type tells.
        Opaque = "opaque",
    }
}

/// A specialization constant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The number by which it is set.
    pub id: u32,
    /// Its default, and with that its type.
    pub default: Lanes,
}

impl Module {
    /// Describes the interface.
    pub fn reflect(&self) -> Reflection {
        let graph = CallGraph::new(self);
        let entries = self.functions().flat_map(|(id, function)| function.entries.iter().map(move |entry| (id, entry)));
        let spec_constant = |spec: crate::SpecId| {
            let crate::Spec { name, attrs, kind: SpecKind::Default(default) } = self[spec] else { return None };
            let (id, default) = (self[attrs].number(Known::Id)?, self.lanes(Value::Const(default))?);
            Some(SpecConstant { name: name.map(|name| self[name].to_owned()), id, default })
        };
        Reflection {
            entry_points: entries.map(|(function, entry)| self.entry_point(&graph, function, entry)).collect(),
            spec_constants: self.specs().filter_map(spec_constant).collect(),
        }
    }

    /// The size of an entry point's work groups, if its stage has any.
    pub fn work_group_size(&self, function: FuncId) -> Option<[Extent; 3]> {
        let has_groups = |entry: &Entry| {
            matches!(entry.stage, Stage::Kernel | Stage::Task | Stage::Mesh | Stage::TaskNv | Stage::MeshNv)
        };
        self[function].entries.iter().any(has_groups).then_some(())?;
        // A specialization constant that stands for the size overrides what every kernel declares.
        let args: Vec<Arg> = match self.specs().find(|&spec| self.builtin(self[spec].attrs) == Some("WorkgroupSize")) {
            Some(spec) => match &self[spec].kind {
                SpecKind::Expr(data, srcs) if data.op == Op::Alu(AluOp::Construct) => {
                    srcs.iter().map(|src| Arg::Value(src.value)).collect()
                }
                _ => vec![Arg::Value(Value::Spec(spec)); 3],
            },
            None => self[self[function].attrs].get(Known::WorkGroupSize)?.to_vec(),
        };
        <[Arg; 3]>::try_from(args).ok().map(|args| args.map(|arg| self.extent(arg)))
    }

    fn entry_point(&self, graph: &CallGraph, function: FuncId, entry: &Entry) -> EntryPoint {
        let mut used = SecondaryMap::new();
        for body in graph.reachable_from([function]).keys().filter_map(|reached| self[reached].body.as_deref()) {
            let values = body.unordered_insts().flat_map(|inst| body.srcs(inst)).map(|src| src.value);
            used.extend(values.filter_map(|value| if let Value::Var(id) = value { Some((id, ())) } else { None }));
        }
        let listed: SecondaryMap<VarId, ()> = entry.interface.iter().map(|&id| (id, ())).collect();
        let resources = || {
            self.variables().map(|(id, variable)| {
                let name = variable.name.map(|name| self[name].to_owned());
                Resource { variable: id, name, is_used: used.contains_key(id) }
            })
        };
        let of_mode = |mode| resources().filter(move |resource| self[resource.variable].mode() == mode);
        let varyings = |mode| {
            let own = of_mode(mode).filter(|resource| resource.is_used || listed.contains_key(resource.variable));
            own.map(|resource| self.varying(resource)).collect()
        };
        EntryPoint {
            name: self[entry.name].to_owned(),
            stage: entry.stage,
            work_group_size: self.work_group_size(function),
            inputs: varyings(Mode::Input),
            outputs: varyings(Mode::Output),
            bindings: resources().filter_map(|resource| self.binding(resource)).collect(),
            push_constants: of_mode(Mode::PushConstant).collect(),
        }
    }

    fn builtin(&self, attrs: AttrsId) -> Option<&str> {
        if let &[Arg::Word(word)] = self[attrs].get(Known::BuiltIn)? { Some(&self[word]) } else { None }
    }

    fn varying(&self, resource: Resource) -> Varying {
        let attrs = self[resource.variable].attrs;
        Varying {
            location: self[attrs].number(Known::Location),
            builtin: self.builtin(attrs).map(str::to_owned),
            resource,
        }
    }

    fn binding(&self, resource: Resource) -> Option<Binding> {
        let variable = &self[resource.variable];
        let attrs = &self[variable.attrs];
        let (set, binding) = (attrs.number(Known::Set).unwrap_or(0), attrs.number(Known::Binding)?);
        let (ty, count) = match self.ty(variable.ty()) {
            Type::Array(array) => match array.length {
                Length::Fixed(length) => (array.element, self.extent(Arg::Number(length))),
                Length::Spec(spec) => (array.element, self.extent(Arg::Value(Value::Spec(spec)))),
                Length::Runtime => (array.element, Extent { value: None, spec_id: None, is_fixed: false }),
            },
            _ => (variable.ty(), self.extent(Arg::Number(1))),
        };
        Some(Binding { set, binding, kind: self.binding_kind(variable.mode(), ty), count, resource })
    }

    fn binding_kind(&self, mode: Mode, ty: TypeId) -> BindingKind {
        let is_buffer_block =
            || self.innermost_struct(ty).is_some_and(|block| self[block.attrs].has(Known::BufferBlock));
        match (mode, self.ty(ty)) {
            (Mode::Uniform, _) if !is_buffer_block() => BindingKind::UniformBuffer,
            (Mode::Uniform | Mode::Storage, _) => BindingKind::StorageBuffer,
            (_, Type::Sampler) => BindingKind::Sampler,
            (_, whole @ (Type::Image(image) | Type::SampledImage(image))) => match (image.dim, image.usage) {
                (Dim::Subpass, _) => BindingKind::InputAttachment,
                (Dim::Buffer, ImageUsage::Storage) => BindingKind::StorageTexelBuffer,
                (Dim::Buffer, _) => BindingKind::UniformTexelBuffer,
                (_, ImageUsage::Storage) => BindingKind::StorageImage,
                _ if whole == Type::Image(image) => BindingKind::SampledImage,
                _ => BindingKind::CombinedImageSampler,
            },
            _ => BindingKind::Opaque,
        }
    }

    fn extent(&self, arg: Arg) -> Extent {
        let number = |value| self.bits(value)?.try_into().ok();
        let (value, spec_id) = match arg {
            Arg::Number(number) => (Some(number), None),
            Arg::Value(Value::Spec(spec)) => match self[spec].kind {
                SpecKind::Default(default) => (number(Value::Const(default)), self[self[spec].attrs].number(Known::Id)),
                SpecKind::Expr(..) => (None, None),
            },
            Arg::Value(value) => (number(value), None),
            _ => (None, None),
        };
        Extent { value, spec_id, is_fixed: matches!(arg, Arg::Number(_) | Arg::Value(Value::Const(_))) }
    }
}
