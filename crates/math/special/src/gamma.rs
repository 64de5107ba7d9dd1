//! The logarithm of the gamma function and its derivatives.

use std::f64::consts::PI;

/// B₂, B₄, …
pub(crate) const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

pub fn lgamma(x: f64) -> f64 {
    libm::lgamma(x)
}

pub fn digamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        let fraction = x - x.round();
        return if fraction == 0.0 {
            f64::NAN
        } else {
            digamma(1.0 - x) - PI / (PI * fraction).tan()
        };
    }
    let mut shift = 0.0;
    while x < 10.0 {
        shift += 1.0 / x;
        x += 1.0;
    }
    let step = 1.0 / (x * x);
    let terms = BERNOULLI.iter().enumerate().rev();
    let series =
        terms.fold(0.0, |sum, (k, bernoulli)| (sum + bernoulli / (2 * k + 2) as f64) * step);
    x.ln() - 0.5 / x - series - shift
}

/// The derivative of `digamma` of an order from 1.
pub fn polygamma(order: i32, mut x: f64) -> f64 {
    if x <= 0.0 && x == x.floor() {
        return f64::INFINITY;
    }
    if x < 0.0 && order == 1 {
        return (PI / (PI * (x - x.round())).sin()).powi(2) - polygamma(1, 1.0 - x);
    }
    if x < -1e6 {
        return f64::NAN;
    }
    // The Hurwitz zeta function at order + 1, by Euler and Maclaurin's formula.
    let n = f64::from(order);
    let mut zeta = 0.0;
    while x < 15.0 + n {
        zeta += x.powi(-order - 1);
        x += 1.0;
    }
    let leading = x.powi(-order);
    zeta += leading / n + 0.5 * leading / x;
    let mut factor = leading * (n + 1.0) / (2.0 * x * x);
    for (k, bernoulli) in BERNOULLI.iter().enumerate() {
        zeta += bernoulli * factor;
        let m = (2 * k + 2) as f64;
        factor *= (n + m) * (n + m + 1.0) / ((m + 1.0) * (m + 2.0) * x * x);
    }
    let factorial: f64 = (1..=order).map(f64::from).product();
    if order % 2 == 1 { factorial * zeta } else { -factorial * zeta }
}
