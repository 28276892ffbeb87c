//! Known values, and specialization constants, which are not known.

use std::ops::Index;

use crate::macros::handle;
use crate::{AttrsId, InstData, Lanes, List, Module, Scalar, Src, Symbol, TypeId, Value};

handle! {
    /// A constant of a [`Module`]. Equal constants have equal handles.
    ConstId
}

/// A known value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Constant {
    /// Its type.
    pub ty: TypeId,
    /// Its contents.
    pub kind: ConstKind,
}

/// The contents of a [`Constant`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstKind {
    /// A scalar's bits, zero-extended.
    Scalar(u64),
    /// Each lane, column, element or member: a constant or undefined.
    Composite(List<Value>),
    /// All zeros, of a type that is not numeric. It takes no room however long an array is.
    Zero,
}

handle! {
    /// A specialization constant of a [`Module`], or an expression over some.
    SpecId
}

/// A value that is fixed when the pipeline is created.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spec {
    /// Its name, if it has one.
    pub name: Option<Symbol>,
    /// Its `id`, by which an application sets it, and any `builtin` that it stands for.
    pub attrs: AttrsId,
    /// Where its value comes from.
    pub kind: SpecKind,
}

/// Where the value of a [`Spec`] comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SpecKind {
    /// The application, or else this default.
    Default(ConstId),
    /// An ALU or opaque op on constants and earlier specialization constants.
    Expr(InstData, Vec<Src>),
}

impl Spec {
    /// A specialization constant with no name and no attributes.
    pub const fn new(kind: SpecKind) -> Self {
        Self { name: None, attrs: AttrsId::NONE, kind }
    }
}

impl Module {
    fn intern_constant(&mut self, ty: TypeId, kind: ConstKind) -> Value {
        Value::Const(ConstId::at(self.constants.insert_full(Constant { ty, kind }).0))
    }

    /// The scalar with these bits, cut to its width.
    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> Value {
        match u32::try_from(bits) {
            Ok(value) if scalar == Scalar::U32 => self.u32(value),
            _ => self.intern_constant(scalar.into(), ConstKind::Scalar(bits & scalar.mask())),
        }
    }

    /// `true` or `false`.
    pub fn bool(&mut self, value: bool) -> Value {
        self.scalar(Scalar::Bool, value.into())
    }

    /// A `u32`.
    pub fn u32(&mut self, value: u32) -> Value {
        if let Some(&Some(known)) = self.small_numbers.get(value as usize) {
            return known;
        }
        let number = self.intern_constant(TypeId::U32, ConstKind::Scalar(value.into()));
        if let Some(slot) = self.small_numbers.get_mut(value as usize) {
            *slot = Some(number);
        }
        number
    }

    /// An `i32`.
    pub fn i32(&mut self, value: i32) -> Value {
        self.scalar(Scalar::I32, value as u64)
    }

    /// An `f32`.
    pub fn f32(&mut self, value: f32) -> Value {
        self.scalar(Scalar::F32, value.to_bits().into())
    }

    /// The composite of these elements, each a constant or undefined.
    pub fn composite(&mut self, ty: TypeId, elements: &[Value]) -> Value {
        self.intern_constant(ty, ConstKind::Composite(elements.into()))
    }

    /// The value of this type that is all zeros.
    pub fn zero(&mut self, ty: TypeId) -> Value {
        match ty.shape() {
            Some(shape) => self.numeric(&Lanes::splat(shape, 0)),
            None => self.intern_constant(ty, ConstKind::Zero),
        }
    }

    /// The scalar, vector or matrix with these lanes.
    pub fn numeric(&mut self, lanes: &Lanes) -> Value {
        let shape = lanes.shape();
        match (shape.elements(), lanes.get(0)) {
            _ if lanes.iter().all(|lane| lane.is_none()) => Value::Undef(shape.into()),
            (Some((_, count)), _) => {
                let element = |at| match lanes.get(at) {
                    Some(bits) if shape.is_vector() => self.scalar(shape.scalar(), bits),
                    _ => self.numeric(&lanes.element(at)),
                };
                let elements = (0..count).map(element).collect();
                self.intern_constant(shape.into(), ConstKind::Composite(elements))
            }
            (None, bits) => self.scalar(shape.scalar(), bits.unwrap_or_default()),
        }
    }

    /// The lanes of a numeric value that is constant or undefined.
    pub fn lanes(&self, value: Value) -> Option<Lanes> {
        let shape = self.type_of(value).filter(|_| value.is_const())?.shape()?;
        Some(Lanes::from_fn(shape, |lane| self.lane_bits(value, lane)))
    }

    /// The bits of a scalar constant, zero-extended.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        let Value::Const(id) = value else { return None };
        match self[id].kind {
            ConstKind::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits of one lane of a numeric constant, column by column, unless it is undefined.
    #[inline]
    pub fn lane_bits(&self, value: Value, lane: usize) -> Option<u64> {
        let Value::Const(id) = value else { return None };
        match &self[id].kind {
            &ConstKind::Scalar(bits) => (lane == 0).then_some(bits),
            ConstKind::Composite(elements) => match self[id].ty.shape()? {
                shape if shape.is_matrix() => self.lane_bits(*elements.get(lane / shape.rows())?, lane % shape.rows()),
                _ => self.bits(*elements.get(lane)?),
            },
            ConstKind::Zero => None,
        }
    }

    /// An operand's value as an index, if it is a scalar constant that is read as it is.
    #[inline]
    pub fn const_index(&self, src: Src) -> Option<usize> {
        self.bits(src.plain()?)?.try_into().ok()
    }

    /// An element of a composite that is constant or undefined.
    pub fn const_element(&mut self, value: Value, index: usize) -> Option<Value> {
        let ty = self.type_of(value)?;
        let element = self.element_type(ty, Some(index))?;
        if self.element_count(ty).is_some_and(|count| index >= count) {
            return None;
        }
        match value {
            Value::Undef(_) => Some(Value::Undef(element)),
            Value::Const(id) => match &self[id].kind {
                ConstKind::Composite(elements) => elements.get(index).copied(),
                ConstKind::Zero => Some(self.zero(element)),
                ConstKind::Scalar(_) => None,
            },
            _ => None,
        }
    }

    /// Every constant, each after its elements.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = ConstId> + use<> {
        (0..self.constants.len()).map(ConstId::at)
    }

    /// Adds a specialization constant, after all that it refers to.
    pub fn add_spec(&mut self, spec: Spec) -> SpecId {
        self.specs.push(spec);
        SpecId::at(self.specs.len() - 1)
    }

    /// Gives a specialization constant another default of the same type. An expression has none, and stays as it is.
    pub fn set_spec_default(&mut self, spec: SpecId, default: ConstId) {
        if let SpecKind::Default(old) = &mut self.specs[spec.index()].kind {
            *old = default;
        }
    }

    /// Every specialization constant, in the order they were added.
    pub fn specs(&self) -> impl ExactSizeIterator<Item = SpecId> + use<> {
        (0..self.specs.len()).map(SpecId::at)
    }

    /// The type of any value but an instruction's, which [`Body::type_of`](crate::Body::type_of) knows.
    #[inline]
    pub fn type_of(&self, value: Value) -> Option<TypeId> {
        match value {
            Value::Inst(_) => None,
            Value::Const(id) => Some(self[id].ty),
            Value::Undef(ty) => Some(ty),
            Value::Var(id) => self.variable(id).map(|variable| variable.pointer_type()),
            Value::Spec(id) => match &self[id].kind {
                SpecKind::Default(default) => Some(self[*default].ty),
                SpecKind::Expr(data, _) => Some(data.ty),
            },
        }
    }
}

impl Index<ConstId> for Module {
    type Output = Constant;

    #[inline]
    fn index(&self, id: ConstId) -> &Constant {
        &self.constants[id.index()]
    }
}

impl Index<SpecId> for Module {
    type Output = Spec;

    fn index(&self, id: SpecId) -> &Spec {
        &self.specs[id.index()]
    }
}
