//! The generalised hypergeometric function.

use crate::Dual;

type Number = Dual<1>;

const MOST_TERMS: u32 = 5_000_000;
/// A sum this much smaller than its largest term has too few digits left.
const MOST_CANCELLATION: f64 = 1e10;
/// Beyond this, the series of ₂F₁ is slower than following its differential equation.
const NEAR_ONE: f64 = 0.99;

/// ₚFᵩ with one derivative, or NaN where it diverges or cannot be summed.
pub fn hypergeometric(upper: &[Number], lower: &[Number], z: Number) -> Number {
    if upper.iter().any(|a| a.value <= 0.0 && a.value == a.value.floor()) {
        let is_varied = |a: &Number| a.value <= 0.0 && a.slopes != [0.0];
        let polynomial = series(upper, lower, z);
        // Once its degree varies, a polynomial is an infinite series again.
        return if upper.iter().any(is_varied) && !polynomial.slopes[0].is_finite() {
            Dual { value: series(&values(upper), lower, z).value, ..Dual::NAN }
        } else {
            polynomial
        };
    }
    let power = |exponent: Number| (-exponent * (-z).ln_1p()).exp();
    match (upper, lower) {
        ([], []) => z.exp(),
        (&[a], []) if z.value < 1.0 => power(a),
        // Kummer's and Pfaff's transformations avoid terms that alternate.
        (&[a], &[b]) if z.value < 0.0 => z.exp() * series(&[b - a], lower, -z),
        (&[a, b], &[c]) if z.value < 0.0 => {
            let (a, b) = if a.value < b.value { (b, a) } else { (a, b) };
            power(b) * gauss(c - a, b, c, z / (z - 1.0), 1.0 / (1.0 - z))
        }
        (&[a, b], &[c]) if z.value < 1.0 => gauss(a, b, c, z, 1.0 - z),
        _ if upper.len() <= lower.len() || z.value == 0.0 => series(upper, lower, z),
        _ if upper.len() > lower.len() + 1 || z.value.abs() > 1.0 => Dual::NAN,
        _ if z.value.abs() == 1.0 => on_unit_circle(upper, lower, z),
        _ => series(upper, lower, z),
    }
}

fn values(numbers: &[Number]) -> Vec<Number> {
    numbers.iter().map(|x| x.value.into()).collect()
}

/// The ratio of term k + 1 to term k.
fn ratio(upper: &[Number], lower: &[Number], z: Number, k: f64) -> Number {
    let rising = upper.iter().fold(z / (k + 1.0), |product, &a| product * (a + k));
    lower.iter().fold(rising, |quotient, &b| quotient / (b + k))
}

fn series(upper: &[Number], lower: &[Number], z: Number) -> Number {
    // Terms can grow again where a negative lower parameter passes 0.
    let settled = lower.iter().fold(0.0, |most: f64, b| most.max(-b.value));
    let (mut term, mut sum, mut largest) = (Number::from(1.0), Number::from(1.0), 1.0_f64);
    for k in (0..MOST_TERMS).map(f64::from) {
        if upper.iter().any(|&a| a + k == 0.0.into()) {
            return sum;
        }
        let ratio = ratio(upper, lower, z, k);
        term *= ratio;
        sum += term;
        largest = largest.max(term.value.abs());
        let has_vanished = term.value.abs().max(term.slopes[0].abs()) < f64::MIN_POSITIVE;
        let is_falling = k > settled && ratio.value.abs() < 1.0;
        if has_vanished || (is_falling && term.is_negligible_beside(sum)) {
            let is_lost = largest > MOST_CANCELLATION * sum.value.abs().max(1.0);
            return if is_lost { Dual::NAN } else { sum };
        }
        if !(sum.value.is_finite() && sum.slopes[0].is_finite()) {
            return sum;
        }
    }
    Dual::NAN
}

/// At ±1 the error of a partial sum is a series in powers of its length, which Richardson's
/// extrapolation removes one by one.
fn on_unit_circle(upper: &[Number], lower: &[Number], z: Number) -> Number {
    const LEVELS: usize = 8;
    let total = |numbers: &[Number]| numbers.iter().fold(Number::from(0.0), |sum, &x| sum + x);
    let excess = total(lower) - total(upper) + f64::from(z.value < 0.0);
    if z.slopes[0] != 0.0 {
        let raised =
            |numbers: &[Number]| values(numbers).iter().map(|&x| x + 1.0).collect::<Vec<_>>();
        let at = Number::from(z.value);
        let slope = ratio(upper, lower, 1.0.into(), 0.0)
            * hypergeometric(&raised(upper), &raised(lower), at);
        return z.through(on_unit_circle(upper, lower, at).value, slope.value);
    }
    let largest = upper.iter().chain(lower).fold(4.0, |most: f64, x| most.max(x.value.abs()));
    let shortest = 2.0 * (largest * largest).ceil().min(10_000.0);
    if !(excess.value > 0.0) {
        return Dual::NAN;
    }
    let (mut term, mut sum, mut k) = (Number::from(1.0), Number::from(0.0), 0.0);
    let mut sums: [Number; LEVELS] = std::array::from_fn(|level| {
        while k < shortest * f64::from(1 << level) {
            sum += term;
            term *= ratio(upper, lower, z, k);
            k += 1.0;
        }
        sum
    });
    for pass in 1..LEVELS {
        let shrinkage = (-(excess + (pass - 1) as f64) * std::f64::consts::LN_2).exp();
        for level in (pass..LEVELS).rev() {
            sums[level] += (sums[level] - sums[level - 1]) * shrinkage / (1.0 - shrinkage);
        }
    }
    sums[LEVELS - 1]
}

/// ₂F₁ between 0 and 1, where `rest` is 1 − z.
fn gauss(a: Number, b: Number, c: Number, z: Number, rest: Number) -> Number {
    if !(z.value > NEAR_ONE && rest.value > 0.0) {
        return series(&[a, b], &[c], z);
    }
    let mut left = Number::from(1.0 - NEAR_ONE);
    let mut value = series(&[a, b], &[c], NEAR_ONE.into());
    // The derivative times the distance left, which stays in range.
    let mut rise = a * b / c * series(&[a + 1.0, b + 1.0], &[c + 1.0], NEAR_ONE.into()) * left;
    loop {
        // Taylor's series, whose radius is the distance left, for a step of at most half of it.
        let is_last = rest.value >= 0.5 * left.value;
        let share = if is_last { 1.0 - rest / left } else { 0.5.into() };
        let (mut previous, mut current, mut power) = (value, rise, share);
        value += rise * share;
        for k in (0..10_000).map(f64::from) {
            let bend = (2.0 * left - 1.0) * k + c - (a + b + 1.0) * (1.0 - left);
            let next = ((a + k) * (b + k) * left * previous - bend * (k + 1.0) * current)
                / ((1.0 - left) * ((k + 1.0) * (k + 2.0)));
            let change = next * power * (k + 2.0);
            rise += change;
            power *= share;
            value += next * power;
            if k > 4.0 && change.is_negligible_beside(rise) {
                break;
            }
            (previous, current) = (current, next);
        }
        if is_last {
            return value;
        }
        (left, rise) = (0.5 * left, 0.5 * rise);
    }
}
