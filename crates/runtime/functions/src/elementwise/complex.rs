//! Functions of a complex number, with Kahan's formulas for the inverses and their branch cuts.

use stan_autodiff::Real;
use stan_value::matrix::Complex;
use stan_value::{Registry, Value};

use crate::elementwise::broadcast::{Output, broadcast};
use crate::elementwise::elementary;

pub fn register(registry: &mut Registry) {
    fn add<U: Output + 'static>(registry: &mut Registry, name: &str, function: fn(Complex) -> U) {
        registry.add(name, move |arguments, _| broadcast(arguments, &|[z]| Ok(function(z))));
    }
    add(registry, "get_real", |z| z.re);
    add(registry, "get_imag", |z| z.im);
    add(registry, "arg", arg);
    add(registry, "norm", Complex::norm);
    add(registry, "conj", Complex::conj);
    add(registry, "proj", |z| {
        let is_infinite = z.re.abs().max(z.im.abs()).equals(f64::INFINITY);
        let zero = 0.0 * z.side_of_axis();
        Complex::new(is_infinite.select(f64::INFINITY, z.re), is_infinite.select(zero, z.im))
    });
    registry.add("polar", |arguments, _| {
        Ok(polar(arguments[0].as_real(), arguments[1].as_real()).into())
    });
    registry.add("to_complex", |arguments, _| match arguments {
        [] => Ok(Complex::ZERO.into()),
        [re] => Ok(Value::from(re.as_complex())),
        _ => broadcast(arguments, &|[re, im]| Ok(Complex::new(re, im))),
    });
}

fn arg(z: Complex) -> Real {
    z.im.atan2(z.re)
}

fn polar(radius: Real, angle: Real) -> Complex {
    Complex::new(radius * angle.cos(), radius * angle.sin())
}

pub fn times_i(z: Complex) -> Complex {
    Complex::new(-z.im, z.re)
}

/// −i f(iz), which turns a hyperbolic function into the circular one.
pub fn rotated(hyperbolic: fn(Complex) -> Complex, z: Complex) -> Complex {
    -times_i(hyperbolic(times_i(z)))
}

pub fn exp(z: Complex) -> Complex {
    polar(z.re.exp(), z.im)
}

pub fn log(z: Complex) -> Complex {
    Complex::new(z.abs().ln(), arg(z))
}

pub fn pow(base: Complex, exponent: Complex) -> Complex {
    let is_zero = base.abs().equals(0.0);
    let power = exp(exponent * log(base));
    let if_imaginary = exponent.im.equals(0.0).select(1.0, f64::NAN);
    let if_not_positive = exponent.re.less(0.0).select(f64::INFINITY, if_imaginary);
    let at_zero = Real::ZERO.less(exponent.re).select(0.0, if_not_positive);
    Complex::new(is_zero.select(at_zero, power.re), is_zero.select(0.0, power.im))
}

pub fn sinh(z: Complex) -> Complex {
    Complex::new(z.re.sinh() * z.im.cos(), z.re.cosh() * z.im.sin())
}

pub fn cosh(z: Complex) -> Complex {
    Complex::new(z.re.cosh() * z.im.cos(), z.re.sinh() * z.im.sin())
}

pub fn tanh(z: Complex) -> Complex {
    let (real, imaginary) = (z.re.tanh(), z.im.tan());
    let denominator = 1.0 + (real * imaginary).square();
    Complex::new(real * (1.0 + imaginary.square()), imaginary / z.re.cosh().square()) / denominator
}

/// √(1 − z) and √(1 + z)
fn roots(z: Complex) -> (Complex, Complex) {
    (Complex::new(1.0 - z.re, -z.im).sqrt(), Complex::new(1.0 + z.re, z.im).sqrt())
}

pub fn asinh(z: Complex) -> Complex {
    let asin = |z: Complex| {
        let (minus, plus) = roots(z);
        Complex::new(
            z.re.atan2(minus.re * plus.re - minus.im * plus.im),
            elementary::asinh(minus.re * plus.im - minus.im * plus.re),
        )
    };
    rotated(asin, z)
}

pub fn acos(z: Complex) -> Complex {
    let (minus, plus) = roots(z);
    Complex::new(
        2.0 * minus.re.atan2(plus.re),
        elementary::asinh(plus.re * minus.im - plus.im * minus.re),
    )
}

pub fn acosh(z: Complex) -> Complex {
    times_i(acos(z)) * z.side_of_axis()
}

pub fn atanh(z: Complex) -> Complex {
    let distance = (1.0 - z.re).square() + z.im.square();
    let cosine = (1.0 - z.re) * (1.0 + z.re) - z.im.square();
    Complex::new(0.25 * (4.0 * z.re / distance).ln_1p(), 0.5 * (2.0 * z.im).atan2(cosine))
}
