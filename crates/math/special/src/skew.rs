//! Owen's T function, and the skew normal distribution function that it gives.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, TAU};

use crate::normal::normal_above;
use crate::quadrature::integrate_decay;
use crate::{Dual, LOG_SQRT_TWO_PI, log_normal_cdf, log1m_exp, normal_hazard};

pub fn owens_t(h: f64, a: f64) -> Dual<2> {
    let by_h = -0.5 * (-0.5 * h * h - LOG_SQRT_TWO_PI).exp() * libm::erf(a * h * FRAC_1_SQRT_2);
    let by_a = (-0.5 * h * h * (1.0 + a * a)).exp() / (TAU * (1.0 + a * a));
    Dual { value: owens_t_of_positive(h.abs(), a.abs()).copysign(a), slopes: [by_h, by_a] }
}

fn owens_t_of_positive(h: f64, a: f64) -> f64 {
    if h == 0.0 || a.is_nan() {
        a.atan() / TAU
    } else if a > 1.0 {
        let (near, far) = (normal_above(h), normal_above(a * h));
        0.5 * (near + far) - near * far - owens_t_of_positive(a * h, 1.0 / a)
    } else if h > 40.0 {
        0.0
    } else {
        let integrand = |x: f64| Dual::<0>::from((-0.5 * (h * x).powi(2)).exp() / (1.0 + x * x));
        (-0.5 * h * h).exp() / TAU * integrate_decay(a, 3.0 / h, integrand).value
    }
}

pub fn log_skew_normal_cdf(z: f64, shape: f64) -> Dual<2> {
    let value =
        if z > 0.0 { log1m_exp(log_left_tail(-z, -shape)) } else { log_left_tail(z, shape) };
    let spread = 1.0 + shape * shape;
    let by_z = (log_density(z, shape) - value).exp();
    Dual { value, slopes: [by_z, -(-0.5 * z * z * spread - value).exp() / (PI * spread)] }
}

fn log_density(z: f64, shape: f64) -> f64 {
    LN_2 - 0.5 * z * z - LOG_SQRT_TWO_PI + log_normal_cdf(shape * z)
}

fn log_left_tail(z: f64, shape: f64) -> f64 {
    let unskewed = normal_above(-z);
    let direct = unskewed - 2.0 * owens_t(z, shape).value;
    let peak = log_density(z, shape);
    if direct > (0.01 * unskewed).max(1e-290) || !peak.is_finite() {
        return direct.ln();
    }
    // The difference has lost its digits, so integrate the density.
    let rate = shape * normal_hazard(shape * z) - z;
    if peak < -1e8 {
        return peak - rate.ln();
    }
    let scale = 1.0 / (rate + shape.max(0.0).hypot(1.0));
    let integrand = |step: f64| Dual::<0>::from((log_density(z - step, shape) - peak).exp());
    peak + integrate_decay(f64::INFINITY, scale, integrand).value.ln()
}
