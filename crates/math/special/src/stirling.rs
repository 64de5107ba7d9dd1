//! Ratios of gamma functions, without the cancellation of their large parts.

use crate::gamma::BERNOULLI;
use crate::{Dual, lgamma};

/// From here, `stirling_error` is exact to rounding.
pub(crate) const LARGE: f64 = 10.0;

/// Below this, a shape is lost in the rounding of the log gamma function of 1 plus it.
pub(crate) const TINY_SHAPE: f64 = 0.01;

/// The coefficients of 1 / x, 1 / x³, … in Stirling's series.
fn coefficients() -> impl DoubleEndedIterator<Item = f64> {
    let terms = BERNOULLI.iter().enumerate();
    terms.map(|(k, bernoulli)| bernoulli / ((2 * k + 2) * (2 * k + 1)) as f64)
}

/// What Stirling's formula leaves of `lgamma`.
pub(crate) fn stirling_error<const N: usize>(x: Dual<N>) -> Dual<N> {
    let step = (1.0 / x).square();
    coefficients().rev().fold(Dual::from(0.0), |sum, coefficient| sum * step + coefficient) / x
}

/// log(1 + x) − x
pub(crate) fn log1p_excess(x: f64) -> f64 {
    if x.abs() > 0.1 {
        return x.ln_1p() - x;
    }
    -x * x * (2..20).rev().fold(0.0, |rest, k| 1.0 / f64::from(k) - x * rest)
}

/// log Γ(x + n) − log Γ(x)
pub fn log_rising_factorial<const N: usize>(x: Dual<N>, n: Dual<N>) -> Dual<N> {
    if n.value > 0.0 && n.value < TINY_SHAPE && x.value > 0.0 {
        return log_slight_rise(x, n);
    }
    let end = x + n;
    if x.value < LARGE || end.value < LARGE {
        return end.lgamma() - x.lgamma();
    }
    (x - 0.5) * (n / x).ln_1p() + n * (end.ln() - 1.0) + (stirling_error(end) - stirling_error(x))
}

/// `log_rising_factorial` in terms that are each proportional to a tiny `n`, so that none cancel.
fn log_slight_rise<const N: usize>(mut x: Dual<N>, n: Dual<N>) -> Dual<N> {
    let mut sum = Dual::from(0.0);
    while x.value < LARGE {
        sum += -(n / x).ln_1p();
        x += 1.0;
    }
    let (growth, mut power) = ((n / x).ln_1p(), x.recip());
    for (k, coefficient) in coefficients().enumerate() {
        sum += coefficient * power * (-((2 * k + 1) as f64) * growth).exp_m1();
        power = power / x.square();
    }
    sum + (x - 0.5) * growth + n * ((x + n).ln() - 1.0)
}

pub(crate) fn log_beta<const N: usize>(a: Dual<N>, b: Dual<N>) -> Dual<N> {
    let (low, high) = if a.value < b.value { (a, b) } else { (b, a) };
    low.lgamma() - log_rising_factorial(high, low)
}

pub fn lbeta(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() {
        f64::NAN
    } else if a.min(b) == 0.0 {
        lgamma(0.0)
    } else if a.max(b) == f64::INFINITY {
        f64::NEG_INFINITY
    } else {
        log_beta::<0>(a.into(), b.into()).value
    }
}
