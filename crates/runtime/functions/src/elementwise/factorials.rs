//! The gamma function and those made from it.

use std::f64::consts::PI;

use stan_autodiff::{Domain, Fault, Real, is_exact_trace, show};
use stan_special::Dual;
use stan_value::Registry;

use crate::elementwise::broadcast::{add, add_checked};
use crate::elementwise::checks::{FROM_MINUS_ONE, require, require_or_nan};
use crate::elementwise::formulas::{branch, lbeta, lchoose, log_rising_factorial};
use crate::elementwise::integers::real_or_whole;
use crate::opaque;

pub fn register(registry: &mut Registry) {
    add(registry, "lgamma", |[x]| x.lgamma());
    add(registry, "digamma", |[x]| x.digamma());
    add(registry, "trigamma", |[x]| x.trigamma());
    add_checked(registry, "tgamma", |[x]| tgamma(x));
    add(registry, "lmgamma", |[dimension, x]| {
        let dimension = dimension.value();
        let terms = (0..dimension as i32).map(|j| (x - 0.5 * f64::from(j)).lgamma());
        terms.fold(Real::from(dimension * (dimension - 1.0) * 0.25 * PI.ln()), |sum, term| {
            sum + term
        })
    });
    add(registry, "beta", |[a, b]| (a.lgamma() + b.lgamma() - (a + b).lgamma()).exp());
    add_checked(registry, "lbeta", |[a, b]| {
        require_or_nan(a, 0, Domain::NON_NEGATIVE, "first argument")?;
        require_or_nan(b, 1, Domain::NON_NEGATIVE, "second argument")?;
        let limit = || a.min(b).equals(0.0).select(f64::INFINITY, f64::NEG_INFINITY);
        Ok(branch((0.5 * a + 0.5 * b).equals(f64::INFINITY), limit, || lbeta(a, b)))
    });
    add_checked(registry, "lchoose", |[n, k]| {
        const ROOM: Domain = Domain { wording: "at most 1 more than the first", ..FROM_MINUS_ONE };
        require_or_nan(n, 0, FROM_MINUS_ONE, "first argument")?;
        require_or_nan(k, 1, FROM_MINUS_ONE, "second argument")?;
        require_or_nan(n - k, 1, ROOM, "").map_err(|_| {
            let (n, k) = (show(n.current()), show(k.current()));
            Fault::domain(format!("the second argument is {k}, but must be {} ({n})", ROOM.wording))
                .at_argument(1)
        })?;
        Ok(lchoose(n, k))
    });
    add_checked(registry, "log_rising_factorial", |[x, n]| {
        Ok(log_rising_factorial(require_or_nan(x, 0, Domain::POSITIVE, "first argument")?, n))
    });
    add_checked(registry, "log_falling_factorial", |[x, n]| {
        require_or_nan(x, 0, Domain::POSITIVE, "first argument")?;
        Ok(log_rising_factorial(x - n + 1.0, n))
    });
    registry.add("choose", |arguments, context| real_or_whole(arguments, context, choose));
    registry.add("rising_factorial", |arguments, context| {
        real_or_whole(arguments, context, |[x, n]| factorial_power(x, n, 1.0))
    });
    registry.add("falling_factorial", |arguments, context| {
        real_or_whole(arguments, context, |[x, n]| factorial_power(x, n, -1.0))
    });
}

fn tgamma(x: Real) -> Result<Real, Fault> {
    if !x.is_constant()
        && !is_exact_trace()
        && x.usually_within(Domain::POSITIVE.lower, f64::INFINITY)
    {
        return Ok(x.lgamma().exp());
    }
    if x.value() <= 0.0 && x.value() == x.value().floor() {
        let x = show(x.value());
        let message = format!("the argument is {x}, but must not be 0 or a negative integer");
        return Err(Fault::domain(message).at_argument(0));
    }
    Ok(opaque!([x], _ => {
        let value = libm::tgamma(x);
        Dual { value, slopes: [value * stan_special::digamma(x)] }
    }))
}

fn choose([n, k]: [Real; 2]) -> Result<Real, Fault> {
    let n = require(n, 0, Domain::NON_NEGATIVE, "first argument")?.value();
    let k = require(k, 1, Domain::NON_NEGATIVE, "second argument")?.value();
    let mut count = f64::from(k <= n);
    for taken in (0..k.min(n - k) as i32).map(f64::from) {
        count = (count * (n - taken) / (taken + 1.0)).round();
        if count.is_infinite() {
            break;
        }
    }
    Ok(count.into())
}

/// x (x + step) (x + 2 step) …, with `count` factors.
fn factorial_power(x: Real, count: Real, step: f64) -> Result<Real, Fault> {
    /// No more factors than this can overflow on the way to a factor of 0.
    const SHORT: f64 = 170.0;
    /// Any more factors than this overflow, unless one is 0.
    const LONG: f64 = 1000.0;
    require(x, 0, Domain::NOT_NAN, "first argument")?;
    let count = require(count, 1, Domain::NON_NEGATIVE, "number of factors")?.value();
    if count > SHORT {
        let steps_to_zero = -x.value() * step;
        if (0.0..count).contains(&steps_to_zero) && steps_to_zero.fract() == 0.0 {
            return Ok(Real::ZERO);
        }
        if count > LONG {
            let before_zero = steps_to_zero.ceil().clamp(0.0, count);
            let negatives = if step > 0.0 { before_zero } else { count - before_zero };
            return Ok(((1.0 - 2.0 * (negatives % 2.0)) * f64::INFINITY).into());
        }
    }
    let factors = (0..count as i32).map(|k| x + step * f64::from(k));
    Ok(factors.reduce(|product, factor| product * factor).unwrap_or(Real::ONE))
}
