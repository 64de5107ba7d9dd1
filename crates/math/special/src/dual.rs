//! A number that carries its derivatives through a series or an iteration.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual<const N: usize> {
    pub value: f64,
    pub slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    pub const NAN: Self = Self { value: f64::NAN, slopes: [f64::NAN; N] };

    /// The first `N` of the values become the variables, and any others are constants.
    pub fn variables<const M: usize>(values: [f64; M]) -> [Self; M] {
        from_fn(|i| Self { value: values[i], slopes: from_fn(|j| f64::from(i == j)) })
    }

    /// A function of this number, given its value and its derivative.
    pub fn through(self, value: f64, slope: f64) -> Self {
        Self { value, slopes: self.slopes.map(|own| if own == 0.0 { 0.0 } else { own * slope }) }
    }

    /// A function of several numbers, given its value and its derivatives by them.
    pub fn chain<const M: usize>(result: Dual<M>, inputs: [Self; M]) -> Self {
        let slope = |i: usize| (0..M).map(|k| result.slopes[k] * inputs[k].slopes[i]).sum();
        Self { value: result.value, slopes: from_fn(slope) }
    }

    pub fn ln(self) -> Self {
        self.through(self.value.ln(), 1.0 / self.value)
    }

    pub fn ln_1p(self) -> Self {
        self.through(self.value.ln_1p(), 1.0 / (1.0 + self.value))
    }

    pub fn exp(self) -> Self {
        let value = self.value.exp();
        self.through(value, value)
    }

    pub fn exp_m1(self) -> Self {
        self.through(self.value.exp_m1(), self.value.exp())
    }

    pub fn sqrt(self) -> Self {
        let value = self.value.sqrt();
        self.through(value, 0.5 / value)
    }

    pub fn recip(self) -> Self {
        let value = 1.0 / self.value;
        Self { value, slopes: self.slopes.map(|slope| -(slope * value) * value) }
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn lgamma(self) -> Self {
        let slope = if N == 0 { 0.0 } else { crate::digamma(self.value) };
        self.through(crate::lgamma(self.value), slope)
    }

    /// The logarithm of the complement of a probability, from its own logarithm.
    pub fn log1m_exp(self) -> Self {
        let log = if self.value > 0.0 { 0.0 } else { self.value };
        self.through(crate::log1m_exp(log), -1.0 / (-log).exp_m1())
    }

    pub fn log_normal_cdf(self) -> Self {
        self.through(crate::log_normal_cdf(self.value), crate::normal_hazard(self.value))
    }

    pub fn log_sum_exp(self, other: Self) -> Self {
        let (high, low) = if self.value > other.value { (self, other) } else { (other, self) };
        if low.value == f64::NEG_INFINITY { high } else { high + (low - high).exp().ln_1p() }
    }

    /// Whether adding this to `sum` changes neither it nor its derivatives. NaN counts as
    /// negligible, so that it ends a loop.
    pub fn is_negligible_beside(self, sum: Self) -> bool {
        let is_small = |part: f64, whole: f64| !(part.abs() > 0.25 * f64::EPSILON * whole.abs());
        is_small(self.value, sum.value) && (0..N).all(|i| is_small(self.slopes[i], sum.slopes[i]))
    }
}

impl<const N: usize> From<f64> for Dual<N> {
    #[inline]
    fn from(value: f64) -> Self {
        Self { value, slopes: [0.0; N] }
    }
}

impl<const N: usize> Neg for Dual<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { value: -self.value, slopes: self.slopes.map(|slope| -slope) }
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident |$a:ident, $b:ident, $da:ident, $db:ident| $slope:expr;)*) => {$(
        impl<const N: usize, T: Into<Dual<N>>> $op<T> for Dual<N> {
            type Output = Self;

            #[inline]
            fn $method(mut self, other: T) -> Self {
                let other = other.into();
                let ($a, $b) = (self.value, other.value);
                for i in 0..N {
                    let ($da, $db) = (self.slopes[i], other.slopes[i]);
                    self.slopes[i] = $slope;
                }
                self.value = $a.$method($b);
                self
            }
        }

        impl<const N: usize> $op<Dual<N>> for f64 {
            type Output = Dual<N>;

            #[inline]
            fn $method(self, other: Dual<N>) -> Dual<N> {
                Dual::from(self).$method(other)
            }
        }
    )*};
}

arithmetic! {
    Add add |a, b, da, db| da + db;
    Sub sub |a, b, da, db| da - db;
    Mul mul |a, b, da, db| da * b + a * db;
    Div div |a, b, da, db| (da - a / b * db) / b;
}

impl<const N: usize, T: Into<Dual<N>>> AddAssign<T> for Dual<N> {
    #[inline]
    fn add_assign(&mut self, other: T) {
        *self = *self + other;
    }
}

impl<const N: usize, T: Into<Dual<N>>> MulAssign<T> for Dual<N> {
    #[inline]
    fn mul_assign(&mut self, other: T) {
        *self = *self * other;
    }
}
