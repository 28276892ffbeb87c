//! Traces a vector's lanes to where they were computed, and finds the one instruction that gathers them.

use nir::{AluOp, Lanes, Op, Props, Scalar, Shape, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::util::Values;
use crate::util::rewriter::Rewriter;

/// Where a lane can be had. One with neither is undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lane {
    pub scalar: Option<Value>,
    pub vector: Option<(Value, usize)>,
}

impl Lane {
    /// Follows a lane of a scalar or vector through at most `depth` instructions that move lanes.
    pub fn trace(rw: &mut Rewriter, mut value: Value, mut lane: usize, depth: usize) -> Self {
        let mut scalar = None;
        for step in 0.. {
            let is_scalar = rw.ty(value).scalar().is_some();
            if value.is_const() {
                let element = if is_scalar { Some(value) } else { rw.module.const_element(value, lane) };
                return Self { scalar: element.filter(|element| matches!(element, Value::Const(_))), vector: None };
            }
            scalar = if is_scalar { Some(value) } else { scalar };
            match (step < depth || (is_scalar && step == depth)).then(|| source_of(rw, value, lane)).flatten() {
                Some(source) => (value, lane) = source,
                None if is_scalar => break,
                None => return Self { scalar, vector: Some((value, lane)) },
            }
        }
        Self { scalar, vector: None }
    }

    pub fn constant(self) -> Option<Value> {
        self.scalar.filter(|scalar| scalar.is_const())
    }

    fn is_free(self) -> bool {
        self == Self::default()
    }

    fn is_at(self, vector: Value, lane: usize) -> bool {
        self.is_free() || self.vector == Some((vector, lane))
    }
}

/// The operand and lane that an instruction's lane is a copy of.
fn source_of(rw: &Rewriter, value: Value, lane: usize) -> Option<(Value, usize)> {
    let moves = matches!(rw.body[value.inst()?].op, Op::Alu(op) if op.has(Props::MOVE));
    let (op, srcs) = moves.then(|| rw.body.as_alu(value))??;
    let width = |value| rw.ty(value).column().map(Shape::lanes);
    let among = |srcs: &[nir::Src], mut lane: usize| {
        for src in srcs {
            let (value, width) = (src.plain()?, width(src.value)?);
            if lane < width {
                return Some((value, lane));
            }
            lane -= width;
        }
        None
    };
    match (op, srcs) {
        (AluOp::Construct, _) => among(srcs, lane),
        (AluOp::Extract, &[_, index]) => among(&srcs[..1], rw.module.const_index(index)?),
        (AluOp::Insert, &[whole, part, index]) => {
            let index = rw.module.const_index(index).filter(|&index| Some(index) < width(value))?;
            Some(if index == lane { (part.plain()?, 0) } else { (whole.plain()?, lane) })
        }
        (AluOp::Shuffle, &[_, _, picks]) => match rw.module.lane_bits(picks.value, lane) {
            Some(pick) => among(&srcs[..2], pick as usize),
            None => Some((Value::Undef(rw.ty(value)), lane)),
        },
        _ => None,
    }
}

/// A way to have some lanes side by side.
pub enum Gather {
    Existing(Value),
    One(AluOp, Values),
}

impl Gather {
    /// A way that takes one instruction at most.
    pub fn find(rw: &mut Rewriter, lanes: &[Lane], shape: Shape) -> Option<Self> {
        if lanes.iter().all(|lane| lane.is_free() || lane.constant().is_some()) {
            let bits = Lanes::from_fn(shape, |at| rw.module.bits(lanes[at].scalar?));
            return Some(Self::Existing(rw.module.numeric(&bits)));
        }
        if let [lane] = *lanes {
            let Some((vector, at)) = lane.vector else { return lane.scalar.map(Self::Existing) };
            let is_other = |&scalar: &Value| scalar != rw.inst.into();
            let extract = |rw: &mut Rewriter| Self::One(AluOp::Extract, smallvec![vector, rw.module.u32(at as u32)]);
            return Some(lane.scalar.filter(is_other).map_or_else(|| extract(rw), Self::Existing));
        }
        let strays = |vector| (0..lanes.len()).filter(move |&at| !lanes[at].is_at(vector, at));
        let bases = lanes.iter().filter_map(|lane| lane.vector).map(|(vector, _)| vector);
        let base = bases.filter(|&vector| rw.ty(vector) == shape.into()).min_by_key(|&vector| strays(vector).count());
        let strays: SmallVec<[usize; 4]> = base.into_iter().flat_map(strays).collect();
        if let (Some(base), []) = (base, &strays[..]) {
            return Some(Self::Existing(base));
        }
        shuffle(rw, lanes, shape.scalar()).or_else(|| {
            let (Some(base), &[at]) = (base, &strays[..]) else { return construct(rw, lanes, shape.scalar()) };
            Some(Self::One(AluOp::Insert, smallvec![base, lanes[at].scalar?, rw.module.u32(at as u32)]))
        })
    }
}

/// The lanes come from two vectors at most, all constants counting as one.
fn shuffle(rw: &mut Rewriter, lanes: &[Lane], scalar: Scalar) -> Option<Gather> {
    let mut vectors = Values::new();
    for lane in lanes.iter().filter(|lane| !lane.is_free() && lane.constant().is_none()) {
        let (vector, _) = lane.vector?;
        if !vectors.contains(&vector) {
            vectors.push(vector);
        }
    }
    let has_constants = lanes.iter().any(|lane| lane.constant().is_some());
    // A construct says `(v, 1.0)` more plainly, if it takes no lane on its own.
    let plainer = construct(rw, lanes, scalar).filter(|plainer| {
        matches!(plainer, Gather::One(_, parts) if parts.iter().all(|&part| part.is_const() || vectors.contains(&part)))
    });
    if plainer.is_some() || vectors.len() + usize::from(has_constants) > 2 {
        return plainer;
    }
    let shape = Shape::vector(scalar, lanes.len())?;
    if has_constants {
        let constants =
            Lanes::from_fn(shape, |at| lanes[at].constant().and_then(|value| rw.module.bits(value)).or(Some(0)));
        vectors.push(rw.module.numeric(&constants));
    }
    let (first, second) = (*vectors.first()?, *vectors.last()?);
    let first_width = rw.ty(first).column()?.lanes();
    let pick = |at: usize| match lanes[at].vector {
        Some((vector, lane)) => lane + if vector == first { 0 } else { first_width },
        None if lanes[at].is_free() => 0,
        None => first_width + at,
    };
    let picks = rw.module.numeric(&Lanes::from_fn(shape.with_scalar(Scalar::U32), |at| Some(pick(at) as u64)));
    Some(Gather::One(AluOp::Shuffle, smallvec![first, second, picks]))
}

/// Each lane is a scalar, or part of a whole vector in order.
fn construct(rw: &Rewriter, mut lanes: &[Lane], scalar: Scalar) -> Option<Gather> {
    let mut parts = Values::new();
    while let [lane, ..] = *lanes {
        let whole = lane.vector.and_then(|(vector, _)| {
            let run = lanes.get(..rw.ty(vector).column()?.lanes())?;
            run.iter().enumerate().all(|(at, lane)| lane.is_at(vector, at)).then_some((vector, run.len()))
        });
        let alone = if lane.is_free() { Some(Value::Undef(TypeId::from(scalar))) } else { lane.scalar };
        let (part, width) = whole.or(alone.map(|scalar| (scalar, 1)))?;
        parts.push(part);
        lanes = &lanes[width..];
    }
    Some(Gather::One(AluOp::Construct, parts))
}
