//! The standard normal distribution's tails and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

pub const LOG_SQRT_TWO_PI: f64 = 0.918_938_533_204_672_8;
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

pub fn normal_quantile(p: f64) -> f64 {
    if (0.25..=0.75).contains(&p) {
        central_quantile(p - 0.5)
    } else if p < 0.5 {
        lower_quantile(p.ln())
    } else {
        -lower_quantile((1.0 - p).ln())
    }
}

/// The quantile at the probability whose logarithm is given.
pub fn normal_log_quantile(log_p: f64) -> f64 {
    if log_p < -2.0 * LN_2 {
        lower_quantile(log_p)
    } else if log_p < -0.3 {
        central_quantile(0.5 * (log_p + LN_2).exp_m1())
    } else {
        -lower_quantile(crate::log1m_exp(log_p))
    }
}

pub fn inv_erfc(x: f64) -> f64 {
    -FRAC_1_SQRT_2 * normal_quantile(0.5 * x)
}

/// The quantile at ½ + `excess`, by Halley's method from the start of its series.
fn central_quantile(excess: f64) -> f64 {
    let linear = excess * LOG_SQRT_TWO_PI.exp();
    let start = linear * (1.0 + linear * linear * (1.0 / 6.0 + linear * linear * 7.0 / 120.0));
    (0..2).fold(start, |x, _| {
        let miss = 0.5 * libm::erf(x * FRAC_1_SQRT_2) - excess;
        let step = miss * (0.5 * x * x + LOG_SQRT_TWO_PI).exp();
        x - step / (1.0 + 0.5 * x * step)
    })
}

/// Halley's method from Hastings's approximation, which is good to three places.
fn lower_quantile(log_p: f64) -> f64 {
    let t = (-log_p).sqrt() / FRAC_1_SQRT_2;
    if t > 1e10 {
        return -t;
    }
    let start = (2.515517 + t * (0.802853 + t * 0.010328))
        / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
        - t;
    (0..2).fold(start, |x, _| {
        let hazard = normal_hazard(x);
        let step = (log_normal_cdf(x) - log_p) / hazard;
        x - step / (1.0 + 0.5 * step * (x + hazard))
    })
}
