//! The two real branches of the inverse of w eʷ.

use std::f64::consts::E;

/// What rounding takes from 1/e.
const INVERSE_E_ERROR: f64 = -1.242_875_367_278_836_3e-17;

pub fn lambert_w0(x: f64) -> f64 {
    if x == 0.0 || x == f64::INFINITY {
        x
    } else if x < -0.25 {
        near_branch_point(x, 1.0)
    } else {
        refine(x, x.ln_1p() * (1.0 - x.ln_1p().ln_1p() / (2.0 + x.ln_1p())))
    }
}

pub fn lambert_wm1(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < -0.25 {
        near_branch_point(x, -1.0)
    } else {
        refine(x, (-x).ln() - (-(-x).ln()).ln())
    }
}

fn near_branch_point(x: f64, side: f64) -> f64 {
    if x == -1.0 / E {
        return -1.0;
    }
    let p = side * (2.0 * E * (x + 1.0 / E + INVERSE_E_ERROR)).sqrt();
    let coefficients =
        [-1.0, 1.0, -1.0 / 3.0, 11.0 / 72.0, -43.0 / 540.0, 769.0 / 17280.0, -221.0 / 8505.0];
    let series = coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * p + coefficient);
    if p.abs() < 0.02 { series } else { refine(x, series) }
}

/// Newton's method on w + log(w / x), which cannot overflow.
fn refine(x: f64, start: f64) -> f64 {
    (0..6).fold(start, |w, _| {
        let ratio = x / w;
        let log = if ratio.is_normal() { ratio.ln() } else { x.abs().ln() - w.abs().ln() };
        w + w / (1.0 + w) * (log - w)
    })
}
