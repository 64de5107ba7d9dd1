//! Error functions, incomplete integrals, Bessel functions and their like.

use std::f64::consts::{E, FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use stan_autodiff::{Domain, Fault, Real};
use stan_special::{self as plain, Dual, LOG_SQRT_TWO_PI, Tail};
use stan_value::Registry;

use crate::elementwise::broadcast::{add, add_checked};
use crate::elementwise::checks::{FROM_MINUS_ONE, require, require_or_nan};
use crate::elementwise::formulas::{probability_from_logs, side};
use crate::elementwise::opaque::add_opaque;
use crate::opaque;

pub fn register(registry: &mut Registry) {
    register_normal(registry);
    register_incomplete(registry);
    register_bessel(registry);

    const PRINCIPAL: Domain = Domain::new(-1.0 / E, f64::INFINITY, "-1/e or more");
    const LOWER: Domain = Domain::new(-1.0 / E, 0.0, "between -1/e and 0");
    fn lambert(w: f64) -> Dual<1> {
        Dual { value: w, slopes: [(-w).exp() / (1.0 + w)] }
    }
    let principal = |x| require_or_nan(x, 0, PRINCIPAL, "argument");
    add_opaque(registry, "lambert_w0", principal, |x| lambert(plain::lambert_w0(x)));
    let lower = |x| require_or_nan(x, 0, LOWER, "argument");
    add_opaque(registry, "lambert_wm1", lower, |x| lambert(plain::lambert_wm1(x)));
}

fn register_normal(registry: &mut Registry) {
    add(registry, "erf", |[x]| x.erf());
    add(registry, "erfc", |[x]| x.erfc());
    let up_to_two = |x| require_or_nan(x, 0, Domain::new(0.0, 2.0, "between 0 and 2"), "argument");
    add_opaque(registry, "inv_erfc", up_to_two, |x| {
        let value = plain::inv_erfc(x);
        Dual { value, slopes: [-(value * value).exp() / FRAC_2_SQRT_PI] }
    });
    add_checked(registry, "Phi", |[x]| {
        require(x, 0, Domain::NOT_NAN, "argument")?;
        let outside = (side(x) * x * FRAC_1_SQRT_2).erfc();
        // Rounded as Stan's (1 + erf) / 2 is, since `1 - Phi(x)` magnifies the last bit.
        Ok(0.5 * x.less(0.0).select(outside, 1.0 + (1.0 - outside)))
    });
    add(registry, "Phi_approx", |[x]| (x * (0.07056 * x.square() + 1.5976)).inv_logit());
    let probability = |p| require(p, 0, Domain::PROBABILITY, "probability");
    for name in ["inv_Phi", "std_normal_qf"] {
        add_opaque(registry, name, probability, |p| {
            let value = normal_quantile(p);
            Dual { value, slopes: [(0.5 * value * value + LOG_SQRT_TWO_PI).exp()] }
        });
    }
    const UP_TO_ZERO: Domain = Domain::new(f64::NEG_INFINITY, 0.0, "0 or less");
    let log_probability = |log_p| require(log_p, 0, UP_TO_ZERO, "log probability");
    add_opaque(registry, "std_normal_log_qf", log_probability, |log_p| {
        let value = plain::normal_log_quantile(log_p);
        Dual { value, slopes: [1.0 / plain::normal_hazard(value)] }
    });
    add(registry, "owens_t", |[h, a]| opaque!([h, a], _ => plain::owens_t(h, a)));
}

/// Near 1, Stan scales the probability before taking its complement. That moves it by no more than
/// its own rounding, but visibly in the quantile, so the same step is taken here.
fn normal_quantile(p: f64) -> f64 {
    const SCALE: f64 = 2e9;
    if p < 0.9999 {
        plain::normal_quantile(p)
    } else {
        -plain::normal_quantile((SCALE - SCALE * p) / SCALE)
    }
}

/// A tail of the gamma distribution of rate 1.
pub fn log_gamma_tail(tail: Tail, shape: Real, x: Real) -> Real {
    match tail {
        Tail::Lower => {
            opaque!([shape, x], active => plain::log_gamma_tail(Tail::Lower, shape, x, active[0]))
        }
        Tail::Upper => {
            opaque!([shape, x], active => plain::log_gamma_tail(Tail::Upper, shape, x, active[0]))
        }
    }
}

/// A tail of the beta distribution, at the point with this logit.
pub fn log_beta_tail(tail: Tail, a: Real, b: Real, logit: Real) -> Real {
    let (a, b, logit) = if tail == Tail::Lower { (a, b, logit) } else { (b, a, -logit) };
    opaque!([a, b, logit], active => {
        plain::log_beta_tail(Tail::Lower, a, b, logit, active[0] || active[1])
    })
}

/// The same at a point that may be 0 or 1.
pub fn log_beta_tail_at(tail: Tail, a: Real, b: Real, x: Real) -> Real {
    match tail {
        Tail::Lower => opaque!([a, b, x], active => {
            plain::log_beta_tail_at(Tail::Lower, a, b, x, active[0] || active[1])
        }),
        Tail::Upper => opaque!([a, b, x], active => {
            plain::log_beta_tail_at(Tail::Upper, a, b, x, active[0] || active[1])
        }),
    }
}

fn register_incomplete(registry: &mut Registry) {
    fn incomplete_gamma(tail: Tail, [shape, x]: [Real; 2]) -> Result<Real, Fault> {
        require_or_nan(shape, 0, Domain::POSITIVE, "shape")?;
        require_or_nan(x, 1, Domain::NON_NEGATIVE, "second argument")?;
        Ok(probability_from_logs(tail, |tail| log_gamma_tail(tail, shape, x)))
    }
    add_checked(registry, "gamma_p", |point| incomplete_gamma(Tail::Lower, point));
    add_checked(registry, "gamma_q", |point| incomplete_gamma(Tail::Upper, point));
    add_checked(registry, "inc_beta", |[a, b, x]| {
        require(a, 0, Domain::NON_NEGATIVE, "first shape")?;
        require(b, 1, Domain::NON_NEGATIVE, "second shape")?;
        require(x, 2, Domain::PROBABILITY, "third argument")?;
        if a.min(b).usually_within(Domain::POSITIVE.lower, f64::INFINITY) {
            return Ok(probability_from_logs(Tail::Lower, |tail| log_beta_tail_at(tail, a, b, x)));
        }
        require(a + b, 1, Domain::POSITIVE, "sum of the shapes")?;
        Ok(a.equals(0.0))
    });
    add_checked(registry, "inv_inc_beta", |[a, b, p]| {
        require(a, 0, Domain::POSITIVE, "first shape")?;
        require(b, 1, Domain::POSITIVE, "second shape")?;
        require(p, 2, Domain::PROBABILITY, "probability")?;
        Ok(opaque!([a, b, p], _ => beta_quantile_logit(a, b, p)).inv_logit())
    });
}

fn beta_quantile_logit(a: f64, b: f64, p: f64) -> Dual<3> {
    let value = plain::beta_quantile_logit(a, b, p);
    let (tail, signed_mass) = if p < 0.5 { (Tail::Lower, p) } else { (Tail::Upper, p - 1.0) };
    let [by_a, by_b, by_logit] = plain::log_beta_tail(tail, a, b, value, true).slopes;
    Dual { value, slopes: [-by_a, -by_b, 1.0 / signed_mass].map(|slope| slope / by_logit) }
}

pub fn log_bessel_i(order: Real, x: Real) -> Real {
    opaque!([order, x], _ => plain::log_bessel_i(order, x))
}

fn register_bessel(registry: &mut Registry) {
    /// A Bessel function's derivative is the weighted sum of the two of neighbouring order.
    fn bessel(
        function: impl Fn(f64) -> f64,
        order: f64,
        weights: [f64; 2],
        active: bool,
    ) -> Dual<1> {
        let slope = || weights[0] * function(order - 1.0) + weights[1] * function(order + 1.0);
        Dual { value: function(order), slopes: [if active { slope() } else { 0.0 }] }
    }
    fn first_kind(order: f64, x: f64) -> f64 {
        // The library takes a step for each order, even where the result underflows.
        if order.abs() > (2.0 * x.abs()).max(2000.0) { 0.0 } else { libm::jn(order as i32, x) }
    }
    add_checked(registry, "bessel_first_kind", |[order, x]| {
        require(x, 1, Domain::NOT_NAN, "second argument")?;
        Ok(opaque!([order, x], active => {
            bessel(|order| first_kind(order, x), order, [0.5, -0.5], active[1])
        }))
    });
    add_checked(registry, "bessel_second_kind", |[order, x]| {
        require_or_nan(x, 1, Domain::NON_NEGATIVE, "second argument")?;
        Ok(opaque!([order, x], active => {
            bessel(|order| libm::yn(order as i32, x), order, [0.5, -0.5], active[1])
        }))
    });
    add_checked(registry, "modified_bessel_first_kind", |[order, x]| {
        require(x, 1, Domain::NOT_NAN, "second argument")?;
        Ok(opaque!([order, x], active => {
            bessel(|order| plain::bessel_i(order, x), order, [0.5, 0.5], active[1])
        }))
    });
    add_checked(registry, "modified_bessel_second_kind", |[order, x]| {
        require_or_nan(x, 1, Domain::NON_NEGATIVE, "second argument")?;
        Ok(opaque!([order, x], _ => plain::bessel_k(order, x)))
    });
    add_checked(registry, "log_modified_bessel_first_kind", |[order, x]| {
        require(order, 0, FROM_MINUS_ONE, "order")?;
        Ok(log_bessel_i(order, require(x, 1, Domain::NON_NEGATIVE, "second argument")?))
    });
}
