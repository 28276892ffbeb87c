//! 16-bit floats. The `half` crate would add a fifth to the time of a clean build, for these two functions.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET: u16 = 0x200;
const FRACTION_BITS: u32 = 10;
const FRACTION: u16 = (1 << FRACTION_BITS) - 1;
/// How far a fraction moves on its way to that of an `f64`.
const WIDENING: u32 = f64::MANTISSA_DIGITS - 1 - FRACTION_BITS;
const MIN_EXPONENT: i32 = -14;
const MAX_EXPONENT: i32 = 15;

/// The least positive normal value.
pub(super) const MIN_POSITIVE: f64 = 1.0 / (1 << -MIN_EXPONENT) as f64;

/// A NaN keeps its sign and payload, and becomes quiet.
pub(super) fn decode(bits: u16) -> f64 {
    let (sign, fraction) = (u64::from(bits & SIGN) << 48, bits & FRACTION);
    let scaled =
        |units: u16, field: u16| libm::ldexp(units.into(), i32::from(field) - MAX_EXPONENT - FRACTION_BITS as i32);
    let magnitude = match bits & INFINITY {
        0 => scaled(fraction, 1),
        INFINITY if fraction == 0 => f64::INFINITY,
        INFINITY => f64::from_bits(f64::INFINITY.to_bits() | u64::from(fraction | QUIET) << WIDENING),
        field => scaled(fraction | 1 << FRACTION_BITS, field >> FRACTION_BITS),
    };
    f64::from_bits(sign | magnitude.to_bits())
}

/// The nearest value, and of two the even one.
pub(super) fn encode(value: f64) -> u16 {
    let sign = (value.to_bits() >> 48) as u16 & SIGN;
    let exponent = libm::ilogb(value).max(MIN_EXPONENT);
    if value.is_nan() {
        return sign | INFINITY | QUIET | (value.to_bits() >> WIDENING) as u16 & FRACTION;
    }
    if exponent > MAX_EXPONENT {
        return sign | INFINITY;
    }
    // The leading bit, and any carry from rounding, add to the exponent's field.
    let units = libm::ldexp(value.abs(), FRACTION_BITS as i32 - exponent).round_ties_even() as u16;
    sign | ((((exponent - MIN_EXPONENT) as u16) << FRACTION_BITS) + units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_reads_as_the_half_crate_has_it() {
        for bits in 0..=u16::MAX {
            let (ours, theirs) = (decode(bits), ::half::f16::from_bits(bits).to_f64_const());
            assert_eq!(ours.to_bits(), theirs.to_bits(), "{bits:#x}");
            assert_eq!(encode(ours), if ours.is_nan() { bits | QUIET } else { bits });
        }
    }

    #[test]
    fn rounding_turns_at_each_midpoint() {
        for low in 0..INFINITY {
            let high = if low + 1 == INFINITY { 65536.0 } else { decode(low + 1) };
            let middle = (decode(low) + high) / 2.0;
            assert_eq!([middle.next_down(), middle, middle.next_up()].map(encode), [low, low + low % 2, low + 1]);
        }
        assert_eq!([1e300, -1e-300].map(encode), [INFINITY, SIGN]);
    }
}
