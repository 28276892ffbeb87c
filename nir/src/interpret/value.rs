//! Values as a running shader holds them.

use std::rc::Rc;

use super::memory::Address;
use crate::{Lanes, Scalar, Shape, TypeId};

/// A value of a numeric type is always [`Val::Lanes`].
#[derive(Clone, Debug)]
pub(super) enum Val {
    Lanes(Lanes),
    Aggregate(Rc<Vec<Val>>),
    Pointer(Address),
    /// A handle or a value of an opaque type, of which only the identity is known.
    Token(u64),
    /// All zeros, however large the type is.
    Zero,
    Undefined,
}

impl Val {
    pub fn undefined(ty: TypeId) -> Self {
        ty.shape().map_or(Self::Undefined, |shape| Lanes::undefined(shape).into())
    }

    pub fn zero(ty: TypeId) -> Self {
        ty.shape().map_or(Self::Zero, |shape| Lanes::splat(shape, 0).into())
    }

    /// These bits in every lane of a numeric type.
    pub fn splat(ty: TypeId, bits: Option<u64>) -> Self {
        ty.shape().map_or(Self::Undefined, |shape| Lanes::from_fn(shape, |_| bits).into())
    }

    pub fn aggregate(elements: Vec<Self>) -> Self {
        Self::Aggregate(Rc::new(elements))
    }

    /// The lanes of a numeric value; any other has one undefined lane.
    pub fn lanes(&self) -> &Lanes {
        const NONE: Lanes = Lanes::undefined(Shape::of(Scalar::U32));
        if let Self::Lanes(lanes) = self { lanes } else { &NONE }
    }

    /// The bits of the first lane.
    pub fn bits(&self) -> Option<u64> {
        self.lanes().get(0)
    }

    /// The first lane as a signed number, as SPIR-V reads an index.
    pub fn signed(&self) -> Option<i64> {
        Some(self.lanes().shape().scalar().sign_extend(self.bits()?))
    }

    /// An element, which has type `ty`.
    pub fn element(&self, index: usize, ty: TypeId) -> Self {
        match self {
            Self::Lanes(lanes) => lanes.element(index).into(),
            Self::Aggregate(elements) if index < elements.len() => elements[index].clone(),
            Self::Zero => Self::zero(ty),
            _ => Self::undefined(ty),
        }
    }
}

impl From<Lanes> for Val {
    fn from(lanes: Lanes) -> Self {
        Self::Lanes(lanes)
    }
}
