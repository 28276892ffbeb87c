//! Fixes the values of specialization constants, as a pipeline's creation would.

use std::str::FromStr;

use nir::{
    AluOp, Class, ConstId, Known, Lanes, Length, Module, Op, Scalar, SpecId, SpecKind, Substitute, Type, ValidateError,
    Value,
};

use crate::util::is_storage_only;

/// The value to give a specialization constant. It reads from text such as `true`, `-3`, `0xff` or `1.5`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a boolean.
    Bool(bool),
    /// For an integer or a float that can hold it; 0 and 1 also for a boolean.
    Int(i128),
    /// For a float, rounded to its width.
    Float(f64),
    /// The bits of any type, as an application's buffer of constants holds them.
    Bits(u64),
}

/// Why a module was not specialized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpecializeError {
    /// This text is no [`SpecValue`].
    #[error("`{0}` is not `true`, `false` or a number")]
    NotAValue(String),
    /// A constant's type cannot hold the value that it is given.
    #[non_exhaustive]
    #[error("{value} does not fit specialization constant {id}, of type {ty}")]
    DoesNotFit {
        /// The constant's id.
        id: u32,
        /// The value.
        value: SpecValue,
        /// Its type.
        ty: String,
    },
    /// An array would have this length, which is not positive or is too large.
    #[error("with these specialization constants an array would have {0} elements")]
    Length(i128),
    /// The code names more elements than an array now has.
    #[error("with these specialization constants the module is invalid: {0}")]
    Invalid(#[from] ValidateError),
}

/// The specialization constants to freeze, or to give new defaults. The passes that run afterwards prune all that
/// the frozen ones decide.
///
/// ```
/// use nir_passes::Specialization;
///
/// let read_once = nir::text::parse("spec @n: u32 [id=3] = 4\nvar @cache: workgroup array<f32, @n>", "a.nir")?;
/// let mut variant = read_once.clone();
/// Specialization::new().with(3, 64).apply(&mut variant)?;
/// assert_eq!(nir::text::print(&variant), "var @cache: workgroup array<f32, 64>\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specialization {
    values: Vec<(u32, SpecValue)>,
    defaults: Vec<(u32, SpecValue)>,
    freezes_rest: bool,
    folds: bool,
}

impl Specialization {
    /// Changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Freezes the constant that has this id. As in Vulkan, an id that a module lacks does nothing.
    #[must_use]
    pub fn with(mut self, id: u32, value: impl Into<SpecValue>) -> Self {
        self.values.push((id, value.into()));
        self
    }

    /// Gives the constant that has this id a new default, which an application can still override.
    #[must_use]
    pub fn with_default(mut self, id: u32, value: impl Into<SpecValue>) -> Self {
        self.defaults.push((id, value.into()));
        self
    }

    /// Whether the expressions over plain constants are evaluated even if nothing else is asked for.
    #[must_use]
    pub fn fold_expressions(self, folds: bool) -> Self {
        Self { folds, ..self }
    }

    /// Whether every other constant is frozen too, at its default.
    #[must_use]
    pub fn freeze_rest(self, freezes_rest: bool) -> Self {
        Self { freezes_rest, ..self }
    }

    /// The ids that were given a value and that a module lacks.
    pub fn missing_ids(&self, module: &Module) -> impl Iterator<Item = u32> {
        let is_missing = |&id: &u32| module.specs().all(|spec| id_of(module, spec) != Some(id));
        self.values.iter().chain(&self.defaults).map(|&(id, _)| id).filter(is_missing)
    }

    /// Replaces the frozen constants and the expressions over them, in array lengths and work-group sizes too.
    /// After [`SpecializeError::Invalid`] the module is of no further use; other errors leave it as it was.
    pub fn apply(&self, module: &mut Module) -> Result<(), SpecializeError> {
        if *self == Self::default() {
            return Ok(());
        }
        let (mut frozen, mut defaults) = (Vec::new(), Vec::new());
        for spec in module.specs() {
            let value = match module[spec].kind {
                SpecKind::Default(old) => {
                    let default = given(&self.defaults, module, spec, old)?.unwrap_or(old);
                    defaults.push((spec, default));
                    given(&self.values, module, spec, old)?.or(self.freezes_rest.then_some(default))
                }
                _ => evaluate(module, spec, &frozen).and_then(constant),
            };
            frozen.push(value);
        }
        let sizes_arrays = check_lengths(module, &frozen)?;
        defaults.into_iter().for_each(|(spec, default)| module.set_spec_default(spec, default));
        let substitute = |spec: SpecId| match frozen[spec.index()] {
            Some(value) if module[module[spec].attrs].has(Known::Builtin) => Substitute::ReplaceUses(value),
            Some(value) => Substitute::Replace(value),
            None => Substitute::Keep,
        };
        let substitutes: Vec<Substitute> = module.specs().map(substitute).collect();
        module.substitute_specs(|spec| substitutes[spec.index()]);
        // The code may name more elements than an array now has.
        Ok(if sizes_arrays { nir::validate(module) } else { Ok(()) }?)
    }
}

/// The last of some values that is for this constant, with the type of its default.
fn given(
    values: &[(u32, SpecValue)],
    module: &mut Module,
    spec: SpecId,
    default: ConstId,
) -> Result<Option<ConstId>, SpecializeError> {
    let Some(&(id, value)) = values.iter().rfind(|&&(id, _)| id_of(module, spec) == Some(id)) else { return Ok(None) };
    let ty = module[default].ty;
    match ty.scalar().and_then(|scalar| Some((scalar, value.bits(scalar)?))) {
        Some((scalar, bits)) => Ok(constant(module.scalar(scalar, bits))),
        None => Err(SpecializeError::DoesNotFit { id, value, ty: module.type_name(ty).to_string() }),
    }
}

fn constant(value: Value) -> Option<ConstId> {
    if let Value::Const(id) = value { Some(id) } else { None }
}

fn id_of(module: &Module, spec: SpecId) -> Option<u32> {
    module[module[spec].attrs].number(Known::Id)
}

/// The value of an expression over frozen constants. One that has none is left to the driver.
fn evaluate(module: &mut Module, spec: SpecId, frozen: &[Option<ConstId>]) -> Option<Value> {
    let SpecKind::Expr(data, srcs) = module[spec].kind.clone() else { return None };
    let Op::Alu(op) = data.op else { return None };
    let known = |value| match value {
        Value::Spec(earlier) => frozen[earlier.index()].map(Value::Const),
        _ => Some(value),
    };
    let values: Vec<Value> = srcs.iter().map(|src| known(src.value)).collect::<Option<_>>()?;
    let inputs = values.iter().zip(&srcs).map(|(&value, &src)| Some(module.lanes(value)?.modified(src)));
    match (inputs.collect::<Option<Vec<Lanes>>>(), data.ty.shape()) {
        _ if is_storage_only(module, data.ty) => None,
        (Some(inputs), Some(shape)) => {
            Some(op.evaluate(&inputs, shape)).filter(Lanes::is_defined).map(|lanes| module.numeric(&lanes))
        }
        _ if srcs.iter().any(|src| src.plain().is_none()) => None,
        _ if op == AluOp::Construct => Some(module.composite(data.ty, &values)),
        _ => crate::opt::peephole::fold_aggregate(module, op, data.ty, &values),
    }
}

/// Whether the length of some array is frozen.
fn check_lengths(module: &Module, frozen: &[Option<ConstId>]) -> Result<bool, SpecializeError> {
    let length_of = |ty| {
        let Type::Array(nir::Array { length: Length::Spec(spec), .. }) = module.ty(ty) else { return None };
        let length = frozen[spec.index()]?;
        let (scalar, bits) = (module[length].ty.scalar()?, module.bits(Value::Const(length))?);
        Some(if scalar.class() == Class::Sint { scalar.sign_extend(bits).into() } else { i128::from(bits) })
    };
    module.types().filter_map(length_of).try_fold(false, |_, length| match u32::try_from(length) {
        Ok(1..) => Ok(true),
        _ => Err(SpecializeError::Length(length)),
    })
}

impl SpecValue {
    fn bits(self, scalar: Scalar) -> Option<u64> {
        let fits = |bits: &u64| *bits <= scalar.mask();
        match (self, scalar.class()) {
            (Self::Bool(value), Class::Bool) => Some(value.into()),
            (Self::Bits(bits), Class::Bool) => Some((bits != 0).into()),
            (Self::Bits(bits), _) => Some(bits).filter(fits),
            (Self::Int(value), Class::Bool | Class::Uint) => value.try_into().ok().filter(fits),
            (Self::Int(value), Class::Sint) => {
                Some(value as u64 & scalar.mask()).filter(|&bits| i128::from(scalar.sign_extend(bits)) == value)
            }
            (Self::Int(value), Class::Float) => Self::Float(value as f64).bits(scalar),
            (Self::Float(value), Class::Float) => Some(scalar.encode_float(value))
                .filter(|&bits| scalar.decode_float(bits).is_finite() == value.is_finite()),
            _ => None,
        }
    }
}

macro_rules! from_numbers {
    ($($variant:ident: $($ty:ty)*;)*) => {$($(
        impl From<$ty> for SpecValue {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

from_numbers! {
    Bool: bool;
    Int: i32 u32 i64 u64;
    Float: f32 f64;
}

impl FromStr for SpecValue {
    type Err = SpecializeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let value = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).map(Self::Bits).ok(),
            None => (text.parse().map(Self::Bool).ok())
                .or_else(|| text.parse().map(Self::Int).ok())
                .or_else(|| text.parse().map(Self::Float).ok()),
        };
        value.ok_or_else(|| SpecializeError::NotAValue(text.to_owned()))
    }
}

impl std::fmt::Display for SpecValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
        }
    }
}
