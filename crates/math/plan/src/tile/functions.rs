//! The primitives on vectors, without branches.
//!
//! Each is right on its usual arguments, and says where those are. The scalar primitive redoes the
//! other lanes, so infinities, NaN and subnormal numbers have one definition.
//! The polynomials are Chebyshev fits, with errors below 4e-16 on their intervals.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use pulp::Simd;
use stan_autodiff::Op;
use stan_special::LOG_SQRT_TWO_PI;

use super::lanes::{Lanes, Mask};

/// ln 2 in two parts, the first short enough to be multiplied by an exponent exactly.
const LN_2_HIGH: f64 = 45_426.0 / 65_536.0;
const LN_2_LOW: f64 = 1.428_606_820_309_417_3e-6;
/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
const LARGEST_EXPONENT: f64 = 708.0;

/// (exp(r) − 1 − r) / r² for |r| up to ln(2) / 2.
const EXP: [f64; 10] = [
    2.510038319586702e-8,
    2.7620085455018414e-7,
    2.7557268464831627e-6,
    2.4801521302241082e-5,
    1.9841269863050506e-4,
    1.388888891720967e-3,
    8.333333333330063e-3,
    4.1666666666624136e-2,
    0.16666666666666669,
    0.5000000000000001,
];
/// (2 atanh(s) / s − 2) / s², in s² up to 0.0295.
const ATANH: [f64; 7] = [
    0.14616576421644387,
    0.15331711346672997,
    0.18182889433757515,
    0.22222211130560726,
    0.28571428626001427,
    0.3999999999989945,
    0.666666666666667,
];
/// Mills's ratio at x times (x + 4), in (x − 4) / (x + 4), for x from 0 to 40.
const MILLS: [f64; 22] = [
    5.357426641094633e-9,
    2.914693793361548e-8,
    1.8428477915693677e-8,
    -1.880929123538556e-7,
    -3.594704356201071e-7,
    6.639650805378966e-7,
    2.5333473089084225e-6,
    -1.5725873379983252e-6,
    -1.482458365109362e-5,
    1.7959223562702533e-6,
    8.808949202476542e-5,
    -4.783607768950517e-6,
    -5.792679953293444e-4,
    3.3424474025514205e-4,
    4.087855515250203e-3,
    -8.722295291920453e-3,
    -1.8900450850078247e-2,
    0.15139176231356827,
    -0.46754096299870923,
    0.9704095548675623,
    -1.5237709108199797,
    1.8932190633084856,
];
/// The asymptotic series of lgamma and of digamma, in 1 / x², which serve from 10.
const STIRLING: [f64; 7] = [
    1.0 / 156.0,
    -691.0 / 360_360.0,
    1.0 / 1188.0,
    -1.0 / 1680.0,
    1.0 / 1260.0,
    -1.0 / 360.0,
    1.0 / 12.0,
];
const DIGAMMA: [f64; 7] = [
    1.0 / 12.0,
    -691.0 / 32_760.0,
    1.0 / 132.0,
    -1.0 / 240.0,
    1.0 / 252.0,
    -1.0 / 120.0,
    1.0 / 12.0,
];

/// Calls a macro with every operation that [`apply`] has a formula for.
macro_rules! with_vector_ops {
    ($then:ident) => {
        $then!(
            Add Sub Mul Div Scale Pow Min Max Less LessOrEqual Equal When Unless Log1pExpGiven InvLogitGiven Neg Decay Abs Sign Floor
            Square Sqrt Exp Expm1 Log Log1p Log1mExp Lgamma Digamma Erfc LogNormalCdf NormalHazard NormalHazardGiven Tanh
        )
    };
}
pub(super) use with_vector_ops;

/// The result, and the lanes where it is right.
#[inline(always)]
pub(super) fn apply<S: Simd>(simd: S, op: Op, a: Lanes<S>, b: Lanes<S>) -> (Lanes<S>, Mask<S>) {
    let all = Mask::everywhere(simd);
    match op {
        Op::Add => (a + b, all),
        Op::Sub => (a - b, all),
        Op::Mul => (a * b, all),
        Op::Div => (a / b, all),
        Op::Scale => (a.equals(0.0).select(0.0, a * b), all),
        Op::Min => (b.equals(b).select(a.less(b).select(a, b), a), all),
        Op::Max => (b.equals(b).select(b.less(a).select(a, b), a), all),
        Op::Less => (a.less(b).select(1.0, 0.0), all),
        Op::LessOrEqual => (a.at_most(b).select(1.0, 0.0), all),
        Op::Equal => (a.equals(b).select(1.0, 0.0), all),
        Op::When => (a.equals(0.0).select(0.0, b), all),
        Op::Unless => (a.equals(0.0).select(b, 0.0), all),
        Op::InvLogitGiven => (a.less(0.0).select(b, 1.0) / (1.0 + b), all),
        Op::Neg => (-a, all),
        Op::Abs => (a.abs(), all),
        Op::Sign => (a.less(0.0).select(-1.0, a.like(0.0).less(a).select(1.0, 0.0)), all),
        Op::Floor => (floor(a), all),
        Op::Square => (a * a, all),
        Op::Sqrt => (a.sqrt(), all),
        Op::Exp => (exp(a), a.abs().at_most(LARGEST_EXPONENT)),
        Op::Decay => (exp(-a.abs()), a.abs().at_most(LARGEST_EXPONENT)),
        Op::Expm1 => (exp_m1(a), a.abs().at_most(LARGEST_EXPONENT)),
        Op::Log => {
            // Negative numbers are usual too, in the arm of a branch that is not taken.
            let is_normal = a.within(f64::MIN_POSITIVE, f64::MAX);
            (is_normal.select(ln(a), f64::NAN), a.like(0.0).at_most(a).implies(is_normal))
        }
        Op::Log1p => (ln_1p(a), a.within(-1.0 + f64::EPSILON, f64::MAX)),
        Op::Log1pExpGiven => {
            (a.like(0.0).less(a).select(a, 0.0) + ln_1p_of_fraction(b), b.within(0.0, 1.0))
        }
        Op::Log1mExp => {
            let is_near = a.like(-0.693).less(a);
            (is_near.select(ln(-exp_m1(a)), ln_1p(-exp(a))), a.within(-LARGEST_EXPONENT, -1e-300))
        }
        Op::Pow => {
            // The logarithm's rounding error grows with the exponent, so large results are redone.
            let exponent = b * ln(a);
            (exp(exponent), a.within(f64::MIN_POSITIVE, f64::MAX).and(exponent.abs().at_most(64.0)))
        }
        Op::Tanh => {
            let grown = exp_m1(2.0 * a);
            (grown / (grown + 2.0), a.abs().at_most(300.0))
        }
        Op::Lgamma => (lgamma(a), a.within(1e-290, 1e25)),
        Op::Digamma => (digamma(a), a.within(1e-290, 1e25)),
        Op::Erfc => {
            let x = a / FRAC_1_SQRT_2;
            let tail = 2.0 * normal_density(x) * mills(x.abs());
            (a.less(0.0).select(2.0 - tail, tail), a.abs().at_most(8.0))
        }
        Op::LogNormalCdf => {
            let (ratio, is_low) = (mills(a.abs()), a.less(0.0));
            let logarithm = ln_1p(is_low.select(ratio - 1.0, -(normal_density(a) * ratio)));
            (
                logarithm + is_low.select(a.mul_add(-0.5 * a, -LOG_SQRT_TWO_PI), 0.0),
                a.abs().at_most(37.0),
            )
        }
        Op::NormalHazard => {
            let (ratio, density, is_low) = (mills(a.abs()), normal_density(a), a.less(0.0));
            (
                is_low.select(1.0, density) / is_low.select(ratio, 1.0 - density * ratio),
                a.abs().at_most(37.0),
            )
        }
        Op::NormalHazardGiven => {
            (exp(a.mul_add(-0.5 * a, -LOG_SQRT_TWO_PI - b)), a.abs().at_most(37.0))
        }
        _ => (a, a.less(f64::NEG_INFINITY)),
    }
}

#[inline(always)]
fn floor<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // From here on, every number is whole.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let shift = x.less(0.0).select(-WHOLE, WHOLE);
    let nearest = (x + shift) - shift;
    let has_fraction = x.abs().within(0.0_f64.next_up(), WHOLE);
    has_fraction.select(x.less(nearest).select(nearest - 1.0, nearest), x)
}

/// A power of two, and the rest of the exponential less 1.
#[inline(always)]
fn reduce<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let rounded = x.mul_add(LOG2_E, ROUNDER + 1023.0);
    let exponent = rounded - (ROUNDER + 1023.0);
    let r = exponent.mul_add(-LN_2_LOW, exponent.mul_add(-LN_2_HIGH, x));
    (rounded.map_bits(|bits| bits << 52), (r * r).mul_add(r.polynomial(EXP), r))
}

#[inline(always)]
fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (power, rest) = reduce(x);
    power.mul_add(rest, power)
}

#[inline(always)]
fn exp_m1<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (power, rest) = reduce(x);
    power.mul_add(rest, power - 1.0)
}

/// ln((1 + s) / (1 − s)) plus a multiple of ln 2.
#[inline(always)]
fn ln_from_ratio<S: Simd>(s: Lanes<S>, exponent: Lanes<S>) -> Lanes<S> {
    let square = s * s;
    exponent.mul_add(
        LN_2_HIGH,
        s.mul_add(square.mul_add(square.polynomial(ATANH), 2.0), exponent * LN_2_LOW),
    )
}

/// Of a positive normal number: a power of two, and a factor between √½ and √2.
#[inline(always)]
pub(super) fn exponent_and_fraction<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // Shifting the bits by those of √½ centres the fraction on 1.
    const CENTRE: u64 = FRAC_1_SQRT_2.to_bits();
    let shifted = x.map_bits(|bits| bits.wrapping_add(1.0_f64.to_bits() - CENTRE));
    let exponent = shifted.map_bits(|bits| bits >> 52 | ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    (exponent, shifted.map_bits(|bits| (bits & ((1 << 52) - 1)) + CENTRE))
}

#[inline(always)]
pub(super) fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (exponent, fraction) = exponent_and_fraction(x);
    ln_from_ratio((fraction - 1.0) / (fraction + 1.0), exponent)
}

#[inline(always)]
pub(super) fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let sum = 1.0 + x;
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// For x from 0 to 1, with one division.
#[inline(always)]
fn ln_1p_of_fraction<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let exponent = x.less(0.414).select(0.0, 1.0);
    ln_from_ratio((x - exponent) / (x + exponent + 2.0), exponent)
}

/// x(x + 1)…(x + 9) and its derivative, by pairing factors: (x + k)(x + 9 − k) = x(x + 9) + k(9 − k).
#[inline(always)]
fn rising<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let pair = x * (x + 9.0);
    let product = pair * pair.polynomial([1.0, 60.0, 1308.0, 12_176.0, 40_320.0]);
    (product, x.mul_add(2.0, 9.0) * pair.polynomial([5.0, 240.0, 3924.0, 24_352.0, 40_320.0]))
}

#[inline(always)]
fn lgamma<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let is_small = x.less(10.0);
    let y = is_small.select(x + 10.0, x);
    let inverse = 1.0 / y;
    let series = inverse.mul_add((inverse * inverse).polynomial(STIRLING), LOG_SQRT_TWO_PI);
    (y - 0.5).mul_add(ln(y), series - y) - ln(is_small.select(rising(x).0, 1.0))
}

#[inline(always)]
fn digamma<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (y, (product, slope)) = (x + 10.0, rising(x));
    let inverse = 1.0 / y;
    let square = inverse * inverse;
    ln(y) - inverse.mul_add(0.5, square * square.polynomial(DIGAMMA)) - slope / product
}

#[inline(always)]
fn normal_density<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    exp(x.mul_add(-0.5 * x, -LOG_SQRT_TWO_PI))
}

#[inline(always)]
fn mills<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let inverse = 1.0 / (x + 4.0);
    ((x - 4.0) * inverse).polynomial(MILLS) * inverse
}
