//! Short names of types, for messages.

use std::fmt;

use crate::{AttrsId, Known, Length, Module, Symbol, Type, TypeId};

impl Module {
    /// A type as a message names it. Attributes other than a stride are left out; the text format has them.
    pub fn type_name(&self, ty: TypeId) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut fmt::Formatter<'_>, ty: TypeId) -> fmt::Result {
        let name = |name: Option<Symbol>| name.map_or("(unnamed)", |name| &self[name]);
        let close = |f: &mut fmt::Formatter<'_>, attrs: AttrsId| match self[attrs].number(Known::Stride) {
            Some(stride) => write!(f, ", stride={stride}>"),
            None => f.write_str(">"),
        };
        match self.ty(ty) {
            Type::Void => f.write_str("void"),
            Type::Numeric(shape) => write!(f, "{shape}"),
            Type::Array(array) => {
                write!(f, "array<{}", self.type_name(array.element))?;
                match array.length {
                    Length::Fixed(length) => write!(f, ", {length}")?,
                    Length::Spec(spec) => write!(f, ", @{}", name(self[spec].name))?,
                    Length::Runtime => {}
                }
                close(f, array.attrs)
            }
            Type::Struct(id) => write!(f, "${}", name(self[id].name)),
            Type::Pointer(pointer) => {
                write!(f, "ptr<{}, {}", pointer.mode, self.type_name(pointer.pointee))?;
                close(f, pointer.attrs)
            }
            Type::Image(image) => write!(f, "a {} image of {}", image.dim, image.texel),
            Type::Sampler => f.write_str("sampler"),
            Type::SampledImage(image) => write!(f, "a sampled {} image of {}", image.dim, image.texel),
            Type::Opaque(id) => f.write_str(&self[self[id].name]),
        }
    }
}
