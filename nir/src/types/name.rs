//! Short names of types, for messages.

use std::fmt;

use crate::{Length, Module, Type, TypeId};

impl Module {
    /// A type as a message names it. Attributes are left out; the text format has them.
    pub fn type_name(&self, ty: TypeId) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut fmt::Formatter<'_>, ty: TypeId) -> fmt::Result {
        match self.ty(ty) {
            Type::Void => f.write_str("void"),
            Type::Numeric(shape) => write!(f, "{shape}"),
            Type::Array(array) => match array.length {
                Length::Fixed(length) => write!(f, "[{}; {length}]", self.type_name(array.element)),
                Length::Spec(_) => write!(f, "[{}; a specialization constant]", self.type_name(array.element)),
                Length::Runtime => write!(f, "[{}]", self.type_name(array.element)),
            },
            Type::Struct(id) => write!(f, "struct {}", self[id].name.map_or("(unnamed)", |name| &self[name])),
            Type::Pointer(pointer) => write!(f, "ptr<{}, {}>", pointer.mode, self.type_name(pointer.pointee)),
            Type::Image(image) => write!(f, "a {} image of {}", image.dim, image.texel),
            Type::Sampler => f.write_str("sampler"),
            Type::SampledImage(image) => write!(f, "a sampled {} image of {}", image.dim, image.texel),
            Type::Opaque(id) => f.write_str(&self[self[id].name]),
        }
    }
}
