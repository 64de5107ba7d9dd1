//! Complex numbers with differentiable parts.

use std::ops::{Add, Div, Mul, Neg, Sub};

use stan_autodiff::Real;
use stan_linalg::Scalar;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex {
    pub re: Real,
    pub im: Real,
}

impl Complex {
    pub const ZERO: Complex = Complex::new(Real::ZERO, Real::ZERO);
    pub const ONE: Complex = Complex::new(Real::ONE, Real::ZERO);
    pub const I: Complex = Complex::new(Real::ZERO, Real::ONE);

    pub const fn new(re: Real, im: Real) -> Complex {
        Complex { re, im }
    }

    pub fn conj(self) -> Complex {
        Complex::new(self.re, -self.im)
    }

    /// The squared magnitude.
    pub fn norm(self) -> Real {
        self.re.square() + self.im.square()
    }

    pub fn abs(self) -> Real {
        self.re.hypot(self.im)
    }

    /// 1 above the real axis and -1 below it. On it, the sign of the zero says which side of a
    /// branch cut is meant.
    pub fn side_of_axis(self) -> Real {
        match self.im.as_constant() {
            Some(im) => 1.0_f64.copysign(im).into(),
            None => 1.0 - 2.0 * (self.im + 1.0 / self.im).less(0.0),
        }
    }

    /// The root whose real part is not negative.
    pub fn sqrt(self) -> Complex {
        let is_left = self.re.less(0.0);
        let larger = (0.5 * (self.abs() + is_left.select(-self.re, self.re))).sqrt();
        let other = larger.equals(0.0).select(self.im, 0.5 * self.im / larger);
        let sign = self.side_of_axis();
        Complex::new(is_left.select(sign * other, larger), is_left.select(sign * larger, other))
    }
}

impl From<Real> for Complex {
    fn from(re: Real) -> Complex {
        Complex { re, im: Real::ZERO }
    }
}

impl Neg for Complex {
    type Output = Complex;

    fn neg(self) -> Complex {
        Complex::new(-self.re, -self.im)
    }
}

impl Add for Complex {
    type Output = Complex;

    fn add(self, other: Complex) -> Complex {
        Complex::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Complex {
    type Output = Complex;

    fn sub(self, other: Complex) -> Complex {
        Complex::new(self.re - other.re, self.im - other.im)
    }
}

impl Mul for Complex {
    type Output = Complex;

    fn mul(self, other: Complex) -> Complex {
        if other.im == Real::ZERO {
            return self * other.re;
        }
        if self.im == Real::ZERO {
            return other * self.re;
        }
        Complex::new(
            self.re * other.re - self.im * other.im,
            self.re * other.im + self.im * other.re,
        )
    }
}

impl Div for Complex {
    type Output = Complex;

    fn div(self, other: Complex) -> Complex {
        if other.im == Real::ZERO {
            return self / other.re;
        }
        // Scaled, so that the squares of the divisor's parts cannot overflow.
        let scale = other.re.abs().max(other.im.abs());
        let scaled = other / scale;
        self * scaled.conj() / (scaled.norm() * scale)
    }
}

impl Mul<Real> for Complex {
    type Output = Complex;

    fn mul(self, factor: Real) -> Complex {
        Complex::new(self.re * factor, self.im * factor)
    }
}

impl Div<Real> for Complex {
    type Output = Complex;

    fn div(self, divisor: Real) -> Complex {
        Complex::new(self.re / divisor, self.im / divisor)
    }
}

impl From<f64> for Complex {
    fn from(re: f64) -> Complex {
        Real::from(re).into()
    }
}

impl Scalar for Complex {
    const ZERO: Complex = Complex::ZERO;
    const ONE: Complex = Complex::ONE;
    const IS_COMPLEX: bool = true;

    fn conj(self) -> Complex {
        if self.im == Real::ZERO { self } else { Complex::conj(self) }
    }

    fn real_part(self) -> Complex {
        self.re.into()
    }

    fn abs(self) -> Complex {
        if self.im == Real::ZERO { self.re.abs() } else { Complex::abs(self) }.into()
    }

    fn norm(self) -> Complex {
        Complex::norm(self).into()
    }

    fn root(self) -> Complex {
        self.re.sqrt().into()
    }

    fn real_value(self) -> f64 {
        self.re.value()
    }

    fn imaginary_value(self) -> f64 {
        self.im.value()
    }
}
