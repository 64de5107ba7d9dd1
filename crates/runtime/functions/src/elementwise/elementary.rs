//! Constants, rounding, powers, and the circular and hyperbolic functions.

use std::f64::consts::{E, LN_2, LN_10, PI, SQRT_2};

use stan_autodiff::{Domain, Fault, Real, is_exact_trace};
use stan_value::Registry;
use stan_value::matrix::Complex;

use crate::elementwise::broadcast::{add, broadcast, is_complex};
use crate::elementwise::checks::require_or_nan;
use crate::elementwise::complex;
use crate::elementwise::formulas::{branch, side};

pub fn register(registry: &mut Registry) {
    for (name, value) in [
        ("pi", PI),
        ("e", E),
        ("sqrt2", SQRT_2),
        ("not_a_number", f64::NAN),
        ("positive_infinity", f64::INFINITY),
        ("negative_infinity", f64::NEG_INFINITY),
        ("machine_precision", f64::EPSILON),
    ] {
        registry.add(name, move |_, _| Ok(value.into()));
    }
    register_rounding(registry);
    register_powers(registry);
    register_circular(registry);
}

fn register_rounding(registry: &mut Registry) {
    add(registry, "floor", |[x]| x.floor());
    add(registry, "ceil", |[x]| -(-x).floor());
    add(registry, "trunc", |[x]| x.trunc());
    add(registry, "round", |[x]| {
        let whole = x.abs().floor();
        side(x) * (whole + Real::from(0.5).less_or_equal(x.abs() - whole))
    });
    add(registry, "step", |[x]| 1.0 - x.less(0.0));
    add(registry, "fdim", |[x, y]| x.less_or_equal(y).select(0.0, x - y));
    add(registry, "fmod", |[x, y]| x.remainder(y));
    // At a tie the derivative goes to the second operand, which in Stan is never the constant.
    add(registry, "fmin", |[x, y]| if y.is_constant() { y.min(x) } else { x.min(y) });
    add(registry, "fmax", |[x, y]| if y.is_constant() { y.max(x) } else { x.max(y) });
    add(registry, "fma", |[x, y, z]| x * y + z);
}

fn register_powers(registry: &mut Registry) {
    add(registry, "square", |[x]| x.square());
    add(registry, "inv", |[x]| 1.0 / x);
    add(registry, "inv_sqrt", |[x]| 1.0 / x.sqrt());
    add(registry, "inv_square", |[x]| 1.0 / x.square());
    add(registry, "cbrt", |[x]| x.cbrt());
    add(registry, "exp2", |[x]| x.exp2());
    add(registry, "expm1", |[x]| x.exp_m1());
    add(registry, "hypot", |[x, y]| x.hypot(y));
    add(registry, "ldexp", |[x, n]| {
        // In two steps, since the power alone may be out of range.
        let n = n.value() as i32;
        x * libm::ldexp(1.0, n / 2) * libm::ldexp(1.0, n - n / 2)
    });
    add_with_complex(registry, "sqrt", |x| Ok(x.sqrt()), Complex::sqrt);
    add_with_complex(registry, "exp", |x| Ok(x.exp()), complex::exp);
    add_with_complex(registry, "log", |x| Ok(x.ln()), complex::log);
    registry.add("pow", |arguments, _| {
        if arguments.iter().any(is_complex) {
            broadcast(arguments, &|[base, exponent]| Ok(complex::pow(base, exponent)))
        } else {
            broadcast(arguments, &|[base, exponent]| Ok(pow(base, exponent)))
        }
    });
    let logarithms =
        [("log2", LN_2, Real::log2 as fn(Real) -> Real), ("log10", LN_10, Real::log10)];
    for (name, log_base, of_real) in logarithms {
        registry.add(name, move |arguments, _| match arguments {
            [] => Ok(log_base.into()),
            [z] if is_complex(z) => {
                Ok((complex::log(z.as_complex()) / Real::from(log_base)).into())
            }
            _ => broadcast(arguments, &|[x]| Ok(of_real(x))),
        });
    }
}

fn pow(base: Real, exponent: Real) -> Real {
    match exponent.as_constant().filter(|_| !base.is_constant() && !is_exact_trace()) {
        Some(0.5) => base.sqrt(),
        Some(-0.5) => 1.0 / base.sqrt(),
        Some(-1.0) => 1.0 / base,
        Some(-2.0) => 1.0 / base.square(),
        Some(3.0) => base.square() * base,
        Some(4.0) => base.square().square(),
        _ => base.pow(exponent),
    }
}

fn register_circular(registry: &mut Registry) {
    const FROM_ONE: Domain = Domain::new(1.0, f64::INFINITY, "1 or more");
    const WITHIN_ONE: Domain = Domain::new(-1.0, 1.0, "between -1 and 1");
    add(registry, "atan2", |[y, x]| y.atan2(x));
    add_with_complex(registry, "sin", |x| Ok(x.sin()), |z| complex::rotated(complex::sinh, z));
    add_with_complex(registry, "cos", |x| Ok(x.cos()), |z| complex::cosh(complex::times_i(z)));
    add_with_complex(registry, "tan", |x| Ok(x.tan()), |z| complex::rotated(complex::tanh, z));
    add_with_complex(registry, "asin", |x| Ok(x.asin()), |z| complex::rotated(complex::asinh, z));
    add_with_complex(registry, "acos", |x| Ok(x.acos()), complex::acos);
    add_with_complex(registry, "atan", |x| Ok(x.atan()), |z| complex::rotated(complex::atanh, z));
    add_with_complex(registry, "sinh", |x| Ok(x.sinh()), complex::sinh);
    add_with_complex(registry, "cosh", |x| Ok(x.cosh()), complex::cosh);
    add_with_complex(registry, "tanh", |x| Ok(x.tanh()), complex::tanh);
    add_with_complex(registry, "asinh", |x| Ok(asinh(x)), complex::asinh);
    add_with_complex(
        registry,
        "acosh",
        |x| require_or_nan(x, 0, FROM_ONE, "argument").map(acosh),
        complex::acosh,
    );
    add_with_complex(
        registry,
        "atanh",
        |x| require_or_nan(x, 0, WITHIN_ONE, "argument").map(|x| 0.5 * (x.ln_1p() - (-x).ln_1p())),
        complex::atanh,
    );
}

/// Beyond this, 1 vanishes beside the square, which may overflow.
const HUGE: f64 = 1e9;

pub fn asinh(x: Real) -> Real {
    let size = side(x) * x;
    let moderate = || (size + size.square() / (1.0 + (1.0 + size.square()).sqrt())).ln_1p();
    side(x) * branch(size.less(HUGE), moderate, || size.ln() + LN_2)
}

fn acosh(x: Real) -> Real {
    let moderate = || ((x - 1.0) + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p();
    branch(x.less(HUGE), moderate, || x.ln() + LN_2)
}

fn add_with_complex(
    registry: &mut Registry,
    name: &str,
    of_real: fn(Real) -> Result<Real, Fault>,
    of_complex: fn(Complex) -> Complex,
) {
    registry.add(name, move |arguments, _| {
        if is_complex(&arguments[0]) {
            broadcast(arguments, &|[z]| Ok(of_complex(z)))
        } else {
            broadcast(arguments, &|[x]| of_real(x))
        }
    });
}
