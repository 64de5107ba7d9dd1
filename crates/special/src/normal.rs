//! The standard normal distribution's tails.

use std::f64::consts::FRAC_1_SQRT_2;

const LOG_SQRT_TWO_PI: f64 = 0.918_938_533_204_672_8;
/// Below this, the asymptotic series is exact to rounding.
const FAR_TAIL: f64 = -20.0;

pub fn log_normal_cdf(x: f64) -> f64 {
    if x > 0.0 {
        (-0.5 * libm::erfc(x * FRAC_1_SQRT_2)).ln_1p()
    } else if x > FAR_TAIL {
        (0.5 * libm::erfc(-x * FRAC_1_SQRT_2)).ln()
    } else {
        -0.5 * x * x - LOG_SQRT_TWO_PI + (tail_series(x) / -x).ln()
    }
}

/// The density over the distribution function: the derivative of `log_normal_cdf`.
pub fn normal_hazard(x: f64) -> f64 {
    if x > FAR_TAIL {
        (-0.5 * x * x - LOG_SQRT_TWO_PI).exp() / (0.5 * libm::erfc(-x * FRAC_1_SQRT_2))
    } else {
        -x / tail_series(x)
    }
}

/// 1 − 1/x² + 3/x⁴ − …
fn tail_series(x: f64) -> f64 {
    (1..=10).rev().fold(1.0, |rest, k| 1.0 - f64::from(2 * k - 1) / (x * x) * rest)
}
