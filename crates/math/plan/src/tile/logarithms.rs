//! A sum of logarithms as the logarithm of a product, which takes one for a whole tile.

use std::f64::consts::LN_2;

use pulp::Simd;
use stan_autodiff::{Node, Op, Real};

use super::functions::{exponent_and_fraction, ln, ln_1p};
use super::lanes::{Lanes, Mask};
use crate::formula::{Scaled, simplified};

/// Fewer rows do not repay the logarithm at the end.
pub(super) const FEWEST_ROWS: usize = 48;
/// While each `x` is this small, a product of `1 + x` would round away too many of its digits.
const SMALL: f64 = 0.01;
/// Shared parts would make a deeper search take exponential time.
const DEEPEST: usize = 8;

/// A sum's parts, each with a factor that all rows share.
pub(super) enum Summand {
    Plain(Scaled),
    /// The factor, and an operation that [`Logarithms`] takes with its operands.
    Logarithm(Real, Op, Real, Real),
}

/// Takes a sum apart as far as that frees logarithms.
pub(super) fn summands(sum: Scaled, is_uniform: &dyn Fn(Real) -> bool) -> Vec<Summand> {
    search(sum, is_uniform, 0)
}

fn search(sum: Scaled, is_uniform: &dyn Fn(Real) -> bool, depth: usize) -> Vec<Summand> {
    let of = |factor: Real, x: Real| {
        let factor = simplified(Op::Mul, sum.factor, factor);
        let part = Scaled { factor, rest: Real::ONE }.times(Scaled::of(x, is_uniform));
        search(part, is_uniform, depth + 1)
    };
    let parts = match sum.rest.definition().filter(|_| depth < DEEPEST) {
        Some(Node::Operation(op @ (Op::Log | Op::Log1p | Op::Log1pExpGiven), a, b)) => {
            vec![Summand::Logarithm(sum.factor, op, a, b)]
        }
        Some(Node::Operation(op @ (Op::Add | Op::Sub), a, b)) => {
            let sign = if op == Op::Add { 1.0 } else { -1.0 };
            of(Real::ONE, a).into_iter().chain(of(sign.into(), b)).collect()
        }
        Some(Node::Operation(Op::Mul, a, b)) if is_uniform(a) => of(a, b),
        Some(Node::Operation(Op::Mul, a, b)) if is_uniform(b) => of(b, a),
        _ => Vec::new(),
    };
    let has_logarithm = parts.iter().any(|part| matches!(part, Summand::Logarithm(..)));
    if has_logarithm { parts } else { vec![Summand::Plain(sum)] }
}

/// A running sum over the rows of one tile, whose length keeps the products within range.
#[derive(Clone, Copy)]
pub(super) struct Logarithms<S: Simd> {
    /// The product's power of two, or for `Log1pExpGiven` the sum of the positive operands.
    whole: Lanes<S>,
    fraction: Lanes<S>,
    /// The product less 1.
    excess: Lanes<S>,
    is_small: Mask<S>,
    is_usual: Mask<S>,
}

impl<S: Simd> Logarithms<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (zero, all) = (Lanes::splat(simd, 0.0), Mask::everywhere(simd));
        Self { whole: zero, fraction: zero + 1.0, excess: zero, is_small: all, is_usual: all }
    }

    /// Adds those lanes that are `rows`.
    #[inline(always)]
    pub fn add(&mut self, op: Op, a: Lanes<S>, b: Lanes<S>, rows: Mask<S>) {
        if op == Op::Log1pExpGiven {
            let b = rows.select(b, 0.0);
            self.whole = self.whole + rows.and(a.like(0.0).less(a)).select(a, 0.0);
            self.excess = self.excess.mul_add(1.0 + b, b);
            return;
        }
        let factor = rows.select(if op == Op::Log { a } else { 1.0 + a }, 1.0);
        let (exponent, fraction) = exponent_and_fraction(factor);
        (self.whole, self.fraction) = (self.whole + exponent, self.fraction * fraction);
        self.is_usual = self.is_usual.and(factor.within(f64::MIN_POSITIVE, f64::MAX));
        if op == Op::Log1p {
            let a = rows.select(a, 0.0);
            self.excess = self.excess.mul_add(factor, a);
            self.is_small = self.is_small.and(a.abs().at_most(SMALL));
        }
    }

    /// NaN where the rows must be computed one by one.
    #[inline(always)]
    pub fn total(self, op: Op) -> f64 {
        if op == Op::Log1pExpGiven {
            return (self.whole + ln_1p(self.excess)).sum();
        }
        let mut sums = self.whole.mul_add(LN_2, ln(self.fraction));
        if op == Op::Log1p {
            sums = self.is_small.select(ln_1p(self.excess), sums);
        }
        self.is_usual.select(sums, f64::NAN).sum()
    }
}
