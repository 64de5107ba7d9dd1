//! The standard normal distribution's tails and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

pub const LOG_SQRT_TWO_PI: f64 = 0.918_938_533_204_672_8;
/// Below this, the asymptotic series is exact to rounding.
const FAR_TAIL: f64 = -20.0;

pub(crate) fn normal_above(x: f64) -> f64 {
    0.5 * libm::erfc(x * FRAC_1_SQRT_2)
}

pub fn log_normal_cdf(x: f64) -> f64 {
    if x > 0.0 {
        (-normal_above(x)).ln_1p()
    } else if x > FAR_TAIL {
        normal_above(-x).ln()
    } else {
        -0.5 * x * x - LOG_SQRT_TWO_PI + (tail_series(x) / -x).ln()
    }
}

/// The density over the distribution function: the derivative of `log_normal_cdf`.
pub fn normal_hazard(x: f64) -> f64 {
    if x > FAR_TAIL {
        (-0.5 * x * x - LOG_SQRT_TWO_PI).exp() / normal_above(-x)
    } else {
        -x / tail_series(x)
    }
}

/// 1 − 1/x² + 3/x⁴ − …
fn tail_series(x: f64) -> f64 {
    (1..=10).rev().fold(1.0, |rest, k| 1.0 - f64::from(2 * k - 1) / (x * x) * rest)
}

/// The numerators and denominators of Wichura's three rational approximations to the quantile
/// (algorithm AS 241, 1988), from the highest power. They are exact to rounding.
const CENTRE: [[f64; 8]; 2] = [
    [
        2509.0809287301227,
        33430.57558358813,
        67265.7709270087,
        45921.95393154987,
        13731.69376550946,
        1971.5909503065513,
        133.14166789178438,
        3.3871328727963665,
    ],
    [
        5226.495278852854,
        28729.085735721943,
        39307.89580009271,
        21213.794301586597,
        5394.196021424751,
        687.1870074920579,
        42.31333070160091,
        1.0,
    ],
];
const FLANK: [[f64; 8]; 2] = [
    [
        0.0007745450142783414,
        0.022723844989269184,
        0.2417807251774506,
        1.2704582524523684,
        3.6478483247632045,
        5.769497221460691,
        4.630337846156546,
        1.4234371107496835,
    ],
    [
        1.0507500716444169e-09,
        0.0005475938084995345,
        0.015198666563616457,
        0.14810397642748008,
        0.6897673349851,
        1.6763848301838038,
        2.053191626637759,
        1.0,
    ],
];
const TAIL: [[f64; 8]; 2] = [
    [
        2.0103343992922881e-07,
        2.7115555687434876e-05,
        0.0012426609473880784,
        0.026532189526576124,
        0.29656057182850487,
        1.7848265399172913,
        5.463784911164114,
        6.657904643501103,
    ],
    [
        2.0442631033899397e-15,
        1.421511758316446e-07,
        1.8463183175100548e-05,
        0.0007868691311456133,
        0.014875361290850615,
        0.1369298809227358,
        0.599832206555888,
        1.0,
    ],
];
/// How far from ½ the first of them reaches.
const CENTRE_REACH: f64 = 0.425;

fn rational(polynomials: &[[f64; 8]; 2], x: f64) -> f64 {
    let [above, below] = polynomials.map(|all| all[1..].iter().fold(all[0], |sum, c| sum * x + c));
    above / below
}

pub fn normal_quantile(p: f64) -> f64 {
    if (p - 0.5).abs() <= CENTRE_REACH {
        central_quantile(p - 0.5)
    } else if p < 0.5 {
        lower_quantile(p.ln())
    } else {
        -lower_quantile((1.0 - p).ln())
    }
}

/// The quantile at the probability whose logarithm is given.
pub fn normal_log_quantile(log_p: f64) -> f64 {
    let excess = 0.5 * (log_p + LN_2).exp_m1();
    if excess.abs() <= CENTRE_REACH {
        central_quantile(excess)
    } else if excess < 0.0 {
        lower_quantile(log_p)
    } else {
        -lower_quantile(crate::log1m_exp(log_p))
    }
}

pub fn inv_erfc(x: f64) -> f64 {
    -FRAC_1_SQRT_2 * normal_quantile(0.5 * x)
}

/// The quantile at ½ + `excess`.
fn central_quantile(excess: f64) -> f64 {
    excess * rational(&CENTRE, 0.180625 - excess * excess)
}

fn lower_quantile(log_p: f64) -> f64 {
    let depth = (-log_p).sqrt();
    if depth <= 5.0 {
        return -rational(&FLANK, depth - 1.6);
    }
    if depth <= 27.0 {
        return -rational(&TAIL, depth - 5.0);
    }
    // Beyond the approximation's range, Newton's method from the start of the asymptotic series.
    let leading = depth / FRAC_1_SQRT_2;
    if leading > 1e10 {
        return -leading;
    }
    let start = (leading.ln() + LOG_SQRT_TWO_PI) / leading - leading;
    (0..3).fold(start, |x, _| x - (log_normal_cdf(x) - log_p) / normal_hazard(x))
}
