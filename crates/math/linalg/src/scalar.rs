//! What an algorithm needs of its numbers, so that it serves plain, recorded and complex ones.

use std::ops::{Add, Div, Mul, Neg, Sub};

use stan_autodiff::Real;

pub trait Scalar:
    Copy
    + PartialEq
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const IS_COMPLEX: bool = false;

    fn conj(self) -> Self {
        self
    }

    fn real_part(self) -> Self {
        self
    }

    fn abs(self) -> Self;

    /// The squared magnitude.
    fn norm(self) -> Self {
        self * self
    }

    /// The square root of the real part.
    fn root(self) -> Self;

    /// The real part, to decide on.
    fn real_value(self) -> f64;

    /// The imaginary part, to decide on.
    fn imaginary_value(self) -> f64 {
        0.0
    }

    /// The magnitude, to decide on.
    fn magnitude(self) -> f64 {
        if Self::IS_COMPLEX {
            self.real_value().hypot(self.imaginary_value())
        } else {
            self.real_value().abs()
        }
    }

    /// The inner product, which conjugates `a`.
    fn inner(a: &[Self], b: &[Self]) -> Self {
        a.iter().zip(b).fold(Self::ZERO, |sum, (&a, &b)| sum + a.conj() * b)
    }
}

impl Scalar for f64 {
    const ZERO: f64 = 0.0;
    const ONE: f64 = 1.0;

    #[inline]
    fn abs(self) -> f64 {
        f64::abs(self)
    }

    #[inline]
    fn root(self) -> f64 {
        self.sqrt()
    }

    #[inline]
    fn real_value(self) -> f64 {
        self
    }

    #[inline]
    fn inner(a: &[f64], b: &[f64]) -> f64 {
        crate::dot(a, b)
    }
}

impl Scalar for Real {
    const ZERO: Real = Real::ZERO;
    const ONE: Real = Real::ONE;

    fn abs(self) -> Real {
        Real::abs(self)
    }

    fn norm(self) -> Real {
        self.square()
    }

    fn root(self) -> Real {
        self.sqrt()
    }

    fn real_value(self) -> f64 {
        self.value()
    }

    fn inner(a: &[Real], b: &[Real]) -> Real {
        Real::dot(a, b)
    }
}
