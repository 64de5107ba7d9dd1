//! Modified Bessel functions.

use crate::{Dual, LOG_SQRT_TWO_PI};

/// Where the order and the argument reach this length, Debye's expansion is exact to rounding.
const FAR: f64 = 500.0;

/// The denominators and coefficients of Debye's polynomials.
const DEBYE: [(f64, &[f64]); 4] = [
    (24.0, &[3.0, -5.0]),
    (1152.0, &[81.0, -462.0, 385.0]),
    (414720.0, &[30375.0, -369603.0, 765765.0, -425425.0]),
    (39813120.0, &[4465125.0, -94121676.0, 349922430.0, -446185740.0, 185910725.0]),
];

/// For an order from −1 and an argument from 0.
pub fn log_bessel_i(order: f64, x: f64) -> Dual<2> {
    if order == -1.0 {
        let mirrored = log_bessel_i(1.0, x);
        return Dual { slopes: [f64::NAN, mirrored.slopes[1]], ..mirrored };
    }
    if x == 0.0 || x == f64::INFINITY {
        let power = if x == 0.0 { order } else { 1.0 };
        return Dual::from(if power == 0.0 { 0.0 } else { power * x.ln() });
    }
    let length = order.hypot(x);
    let [order, x] = Dual::variables([order, x]);
    if length < FAR {
        let quarter_square = 0.25 * x * x;
        let (mut term, mut sum, mut k) = (Dual::from(1.0), Dual::from(0.0), 1.0);
        while k == 1.0 || !term.is_negligible_beside(sum) {
            term *= quarter_square / (k * (order + k));
            sum += term;
            k += 1.0;
        }
        return order * (0.5 * x).ln() - (order + 1.0).lgamma() + sum.ln_1p();
    }
    let length = Dual { value: length, slopes: [order.value / length, x.value / length] };
    let share = (order / length).square();
    let series = DEBYE.iter().rev().fold(Dual::from(0.0), |rest, (denominator, coefficients)| {
        let polynomial = coefficients.iter().rev().fold(Dual::from(0.0), |sum, &c| sum * share + c);
        (polynomial / *denominator + rest) / length
    });
    length + order * (x / (order + length)).ln() - 0.5 * length.ln() - LOG_SQRT_TWO_PI
        + series.ln_1p()
}

/// Of the first kind, for a whole order.
pub fn bessel_i(order: f64, x: f64) -> f64 {
    let size = log_bessel_i(order.abs(), x.abs()).value.exp();
    if x < 0.0 && order % 2.0 != 0.0 { -size } else { size }
}

/// Of the second kind: half the integral of exp(νt − x cosh t) over the line, for which the
/// trapezoid rule converges exponentially.
pub fn bessel_k(order: f64, x: f64) -> Dual<1> {
    let extreme = |value: f64| Dual { value, slopes: [-value] };
    if x == 0.0 || x == f64::INFINITY {
        return extreme(1.0 / x.abs());
    }
    let order = order.abs();
    let length = order.hypot(x);
    let (rising, falling) = (length + order, x * (x / (length + order)));
    let log_peak = order * (rising.ln() - x.ln()) - length;
    if !(log_peak.abs() < 800.0) {
        return extreme(log_peak.exp());
    }
    let width = (0.5 / length.sqrt()).min(0.2);
    // The sums of the integrand, and of its product with x cosh t, which gives the derivative.
    let (mut total, mut moment) = (1.0, length);
    for step in [width, -width] {
        let (up, down) = (step.exp_m1(), (-step).exp_m1());
        let (mut growth, mut decay) = (0.0, 0.0);
        for node in 1.. {
            growth += up * (1.0 + growth);
            decay += down * (1.0 + decay);
            let excess = 0.5 * (rising * growth + falling * decay);
            let height = (order * step * f64::from(node) - excess).exp();
            if !(height > 1e-18) {
                break;
            }
            (total, moment) = (total + height, moment + height * (length + excess));
        }
    }
    let value = (log_peak + (0.5 * width * total).ln()).exp();
    Dual { value, slopes: [-value * (moment / total / x)] }
}
