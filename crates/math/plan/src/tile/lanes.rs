//! One SIMD vector of numbers, with ordinary operators.

use std::ops::{Add, Div, Mul, Neg, Sub};

use pulp::Simd;

const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd>(S, S::f64s);

#[derive(Clone, Copy)]
pub(crate) struct Mask<S: Simd>(S, S::m64s);

/// A vector, or a number that stands for one.
pub(crate) trait Spread<S: Simd>: Copy {
    fn spread(self, simd: S) -> S::f64s;
}

impl<S: Simd> Spread<S> for f64 {
    #[inline(always)]
    fn spread(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }
}

impl<S: Simd> Spread<S> for Lanes<S> {
    #[inline(always)]
    fn spread(self, _: S) -> S::f64s {
        self.1
    }
}

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = size_of::<S::f64s>() / 8;

    #[inline(always)]
    pub fn splat(simd: S, x: f64) -> Self {
        Lanes(simd, simd.splat_f64s(x))
    }

    #[inline(always)]
    pub fn like(self, x: f64) -> Self {
        Self::splat(self.0, x)
    }

    #[inline(always)]
    pub fn read(simd: S, numbers: &[f64]) -> Self {
        Lanes(simd, bytemuck::pod_read_unaligned(bytemuck::cast_slice(&numbers[..Self::COUNT])))
    }

    #[inline(always)]
    pub fn write(self, numbers: &mut [f64]) {
        numbers[..Self::COUNT].copy_from_slice(bytemuck::cast_slice(&[self.1]));
    }

    /// # Safety
    /// A whole vector can be read there.
    #[inline(always)]
    pub unsafe fn load(simd: S, place: *const f64) -> Self {
        // SAFETY: the caller's promise; any bits are valid.
        Lanes(simd, unsafe { place.cast::<S::f64s>().read_unaligned() })
    }

    /// # Safety
    /// A whole vector can be written there.
    #[inline(always)]
    pub unsafe fn store(self, place: *mut f64) {
        // SAFETY: the caller's promise.
        unsafe { place.cast::<S::f64s>().write_unaligned(self.1) }
    }

    #[inline(always)]
    pub fn mul_add(self, factor: impl Spread<S>, term: impl Spread<S>) -> Self {
        Lanes(self.0, self.0.mul_add_e_f64s(self.1, factor.spread(self.0), term.spread(self.0)))
    }

    /// Coefficients run from the highest power down. Even and odd powers are summed apart, which
    /// halves the chain of dependent steps.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let square = self * self;
        let mut sums = [self.like(coefficients[0]), self.like(coefficients[1])];
        for k in 2..N {
            sums[k % 2] = sums[k % 2].mul_add(square, coefficients[k]);
        }
        sums[N % 2].mul_add(self, sums[(N + 1) % 2])
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        // The library's own `abs` is not inlined on every instruction set.
        self.map_bits(|bits| bits & !SIGN)
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Lanes(self.0, self.0.sqrt_f64s(self.1))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.0.reduce_sum_f64s(self.1)
    }

    #[inline(always)]
    pub fn less(self, other: impl Spread<S>) -> Mask<S> {
        Mask(self.0, self.0.less_than_f64s(self.1, other.spread(self.0)))
    }

    #[inline(always)]
    pub fn at_most(self, other: impl Spread<S>) -> Mask<S> {
        Mask(self.0, self.0.less_than_or_equal_f64s(self.1, other.spread(self.0)))
    }

    #[inline(always)]
    pub fn equals(self, other: impl Spread<S>) -> Mask<S> {
        Mask(self.0, self.0.equal_f64s(self.1, other.spread(self.0)))
    }

    /// Never true of NaN.
    #[inline(always)]
    pub fn within(self, lower: f64, upper: f64) -> Mask<S> {
        self.like(lower).at_most(self).and(self.at_most(upper))
    }

    /// Changes each lane's bits. The compiler turns simple changes into vector instructions.
    #[inline(always)]
    pub fn map_bits(self, change: impl Fn(u64) -> u64) -> Self {
        let mut vector = [self.1];
        for bits in bytemuck::cast_slice_mut::<S::f64s, u64>(&mut vector) {
            *bits = change(*bits);
        }
        Lanes(self.0, vector[0])
    }
}

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub fn everywhere(simd: S) -> Self {
        Lanes::splat(simd, 0.0).equals(0.0)
    }

    #[inline(always)]
    pub fn select(self, then: impl Spread<S>, otherwise: impl Spread<S>) -> Lanes<S> {
        Lanes(self.0, self.0.select_f64s(self.1, then.spread(self.0), otherwise.spread(self.0)))
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Mask(self.0, self.0.and_m64s(self.1, other.1))
    }

    #[inline(always)]
    pub fn implies(self, other: Self) -> Self {
        Mask(self.0, self.0.or_m64s(self.0.not_m64s(self.1), other.1))
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.first_true_m64s(self.0.not_m64s(self.1)) >= Lanes::<S>::COUNT
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $instruction:ident),*) => {$(
        impl<S: Simd, T: Spread<S>> $trait<T> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Lanes(self.0, self.0.$instruction(self.1, other.spread(self.0)))
            }
        }

        impl<S: Simd> $trait<Lanes<S>> for f64 {
            type Output = Lanes<S>;

            #[inline(always)]
            fn $method(self, other: Lanes<S>) -> Lanes<S> {
                other.like(self).$method(other)
            }
        }
    )*};
}

arithmetic!(Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s);

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map_bits(|bits| bits ^ SIGN)
    }
}
