//! Numeric values as evaluation sees them.

use crate::{Shape, Src};

/// The bits of a scalar, vector or matrix, column by column. A lane may be undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    shape: Shape,
    defined: u16,
    bits: [u64; 16],
}

impl Lanes {
    /// No lane is defined.
    pub const fn undefined(shape: Shape) -> Self {
        Self { shape, defined: 0, bits: [0; 16] }
    }

    /// Every lane has these bits.
    pub fn splat(shape: Shape, bits: u64) -> Self {
        Self::from_fn(shape, |_| Some(bits))
    }

    /// Each lane has the bits that `lane` gives for its position.
    pub fn from_fn(shape: Shape, mut lane: impl FnMut(usize) -> Option<u64>) -> Self {
        let mut lanes = Self::undefined(shape);
        (0..shape.lanes()).for_each(|at| lanes.set(at, lane(at)));
        lanes
    }

    /// Its type.
    pub const fn shape(&self) -> Shape {
        self.shape
    }

    /// A lane's bits, zero-extended; `None` if it is undefined or does not exist.
    pub const fn get(&self, at: usize) -> Option<u64> {
        if at < 16 && self.defined >> at & 1 == 1 { Some(self.bits[at]) } else { None }
    }

    /// A float lane's value.
    pub fn float(&self, at: usize) -> Option<f64> {
        Some(self.shape.scalar().decode_float(self.get(at)?))
    }

    /// Sets a lane, cutting the bits to its width. A lane that does not exist is ignored.
    pub fn set(&mut self, at: usize, bits: Option<u64>) {
        if at < self.shape.lanes() {
            self.defined = self.defined & !(1 << at) | u16::from(bits.is_some()) << at;
            self.bits[at] = bits.unwrap_or(0) & self.shape.scalar().mask();
        }
    }

    /// Every lane.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<u64>> + Clone {
        (0..self.shape.lanes()).map(|at| self.get(at))
    }

    /// Whether no lane is undefined.
    pub const fn is_defined(&self) -> bool {
        self.defined.count_ones() as usize == self.shape.lanes()
    }

    /// A matrix's column or a vector's lane; undefined if there is none at that place.
    pub fn element(&self, at: usize) -> Self {
        let shape = self.shape.elements().map_or(self.shape, |(element, _)| element);
        Self::from_fn(shape, |lane| self.get(at.min(16) * shape.lanes() + lane))
    }

    /// Sets a matrix's column or a vector's lane.
    pub(crate) fn set_element(&mut self, at: usize, element: &Self) {
        let first = at.min(16) * element.shape.lanes();
        element.iter().enumerate().for_each(|(lane, bits)| self.set(first + lane, bits));
    }

    /// What an instruction reads of these lanes through a source's swizzle, `abs` and `negate`.
    #[inline]
    pub fn modified(&self, src: Src) -> Self {
        if src.plain().is_some() { *self } else { self.apply_modifiers(src) }
    }

    fn apply_modifiers(&self, src: Src) -> Self {
        let scalar = self.shape.scalar();
        let sign = 1 << (scalar.bits() - 1);
        let negate = |bits: u64| if scalar.is_float() { bits ^ sign } else { bits.wrapping_neg() };
        let shape = src.swizzle.and_then(|swizzle| Shape::vector(scalar, swizzle.count())).unwrap_or(self.shape);
        Self::from_fn(shape, |at| {
            let bits = self.get(src.swizzle.map_or(at, |swizzle| swizzle.lane(at)))?;
            let bits = if src.abs && bits & sign != 0 { negate(bits) } else { bits };
            Some(if src.negate { negate(bits) } else { bits })
        })
    }

    /// Each float lane clamped to 0..=1, NaN to 0.
    pub fn saturated(&self) -> Self {
        let saturate = |value: f64| if value > 0.0 { value.min(1.0) } else { 0.0 };
        Self::from_fn(self.shape, |at| Some(self.shape.scalar().encode_float(saturate(self.float(at)?))))
    }
}
