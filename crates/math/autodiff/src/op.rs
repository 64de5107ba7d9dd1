//! The primitive operations: each one's value and derivatives.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

use crate::Real;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    /// A product that is 0 where the first factor is, even if the second is not finite.
    Scale,
    Pow,
    /// NaN loses to any number, as in C's `fmin`.
    Min,
    Max,
    /// Comparisons give 1 or 0.
    Less,
    LessOrEqual,
    Equal,
    /// The second operand where the first is not 0, and otherwise 0.
    When,
    /// The second operand where the first is 0, and otherwise 0.
    Unless,
    LogSumExp,
    Atan2,
    Hypot,
    /// C's `fmod`, which is exact.
    Remainder,
    /// The second operand is the order.
    Polygamma,
    /// `log1p_exp` and `inv_logit` of the first operand, given its `Decay`. Plans split those two
    /// so that they share one exponential; the pieces are never differentiated.
    Log1pExpGiven,
    InvLogitGiven,
    /// Likewise `NormalHazard`, given the first operand's `LogNormalCdf`.
    NormalHazardGiven,
    Neg,
    /// The operand itself, which a plan must compute as written. See [`Real::exact`].
    Exact,
    /// exp(−|x|).
    Decay,
    Abs,
    Sign,
    Floor,
    Square,
    Sqrt,
    Cbrt,
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Log1pExp,
    Log1mExp,
    InvLogit,
    Lgamma,
    Digamma,
    Erf,
    Erfc,
    LogNormalCdf,
    NormalHazard,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
}

impl Op {
    pub fn is_binary(self) -> bool {
        self < Op::Neg
    }

    /// Whether the operation can discard an operand, whose derivative may then be NaN.
    pub fn is_mask(self) -> bool {
        matches!(self, Op::When | Op::Unless | Op::Scale | Op::LogSumExp)
    }

    /// Unary operations ignore `b`.
    #[inline(always)]
    pub fn value(self, a: f64, b: f64) -> f64 {
        let when = |condition: bool, x: f64| if condition { x } else { 0.0 };
        match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Scale => when(a != 0.0, a * b),
            Op::Pow => a.powf(b),
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Less => when(a < b, 1.0),
            Op::LessOrEqual => when(a <= b, 1.0),
            Op::Equal => when(a == b, 1.0),
            Op::When => when(a != 0.0, b),
            Op::Unless => when(a == 0.0, b),
            Op::LogSumExp => stan_special::log_sum_exp(a, b),
            Op::Atan2 => a.atan2(b),
            Op::Hypot => a.hypot(b),
            Op::Remainder => a % b,
            Op::Polygamma => stan_special::polygamma(b as i32, a),
            // The correction makes up for the rounding of 1 + b, and is quicker than `ln_1p`.
            Op::Log1pExpGiven => {
                when(a > 0.0, a) + ((1.0 + b).ln() + (b - ((1.0 + b) - 1.0)) / (1.0 + b))
            }
            Op::InvLogitGiven => (if a < 0.0 { b } else { 1.0 }) / (1.0 + b),
            Op::Neg => -a,
            Op::Exact => a,
            Op::Decay => (-a.abs()).exp(),
            Op::Abs => a.abs(),
            Op::Sign => when(a > 0.0, 1.0) - when(a < 0.0, 1.0),
            Op::Floor => a.floor(),
            Op::Square => a * a,
            Op::Sqrt => a.sqrt(),
            Op::Cbrt => a.cbrt(),
            Op::Exp => a.exp(),
            Op::Exp2 => a.exp2(),
            Op::Expm1 => a.exp_m1(),
            Op::Log => a.ln(),
            Op::Log2 => a.log2(),
            Op::Log10 => a.log10(),
            Op::Log1p => a.ln_1p(),
            Op::Log1pExp => stan_special::log1p_exp(a),
            Op::Log1mExp => stan_special::log1m_exp(a),
            Op::InvLogit => stan_special::inv_logit(a),
            Op::Lgamma => stan_special::lgamma(a),
            Op::Digamma => stan_special::digamma(a),
            Op::Erf => libm::erf(a),
            Op::Erfc => libm::erfc(a),
            Op::LogNormalCdf => stan_special::log_normal_cdf(a),
            Op::NormalHazard | Op::NormalHazardGiven => stan_special::normal_hazard(a),
            Op::Sin => a.sin(),
            Op::Cos => a.cos(),
            Op::Tan => a.tan(),
            Op::Asin => a.asin(),
            Op::Acos => a.acos(),
            Op::Atan => a.atan(),
            Op::Sinh => a.sinh(),
            Op::Cosh => a.cosh(),
            Op::Tanh => a.tanh(),
        }
    }

    /// Whether the result varies smoothly with the first operand and with the second.
    pub fn differentiable(self) -> [bool; 2] {
        match self {
            Op::Less | Op::LessOrEqual | Op::Equal | Op::Sign | Op::Floor => [false, false],
            Op::Log1pExpGiven | Op::InvLogitGiven | Op::NormalHazardGiven | Op::Decay => {
                [false, false]
            }
            Op::When | Op::Unless => [false, true],
            Op::Polygamma => [true, false],
            _ => [true, self.is_binary()],
        }
    }

    /// The derivative of `result` by the first operand (`side` 0) or the second. On constants it
    /// serves the tape; on recorded values it records the derivative's own formula.
    #[inline]
    pub fn partial(self, side: usize, a: Real, b: Real, result: Real) -> Real {
        let (this, other) = if side == 0 { (a, b) } else { (b, a) };
        match self {
            Op::Add | Op::Exact => Real::ONE,
            Op::Sub => Real::from(if side == 0 { 1.0 } else { -1.0 }),
            Op::Mul | Op::Scale => other,
            Op::Div if side == 0 => 1.0 / b,
            Op::Div => -(result * (1.0 / b)),
            // Stan gives both derivatives as 0 where the base is 0.
            Op::Pow if side == 0 => Real::apply(Op::When, a, b * result / a),
            Op::Pow => Real::apply(Op::When, a, result * a.ln()),
            Op::Min | Op::Max if side == 1 => result.equals(b),
            Op::Min | Op::Max => 1.0 - result.equals(b),
            Op::When => 1.0 - a.equals(0.0),
            Op::Unless => a.equals(0.0),
            Op::Less | Op::LessOrEqual | Op::Equal | Op::Sign | Op::Floor => Real::ZERO,
            Op::Log1pExpGiven | Op::InvLogitGiven | Op::NormalHazardGiven | Op::Decay => Real::NAN,
            Op::LogSumExp => (this - other).inv_logit(),
            Op::Atan2 => (if side == 0 { b } else { -a }) / (a.square() + b.square()),
            Op::Hypot => Real::apply(Op::When, result, this / result),
            Op::Remainder if side == 0 => Real::ONE,
            Op::Remainder => -(a / b).trunc(),
            Op::Polygamma => Real::apply(Op::Polygamma, a, b + 1.0),
            Op::Neg => Real::from(-1.0),
            Op::Abs => a.sign(),
            Op::Square => 2.0 * a,
            // As in Stan, so that a variance that underflows to 0 does not stop the sampler.
            Op::Sqrt => Real::apply(Op::When, result, 0.5 / result),
            Op::Cbrt => Real::apply(Op::When, result, 1.0 / (3.0 * result.square())),
            Op::Exp => result,
            Op::Exp2 => LN_2 * result,
            Op::Expm1 => a.exp(),
            Op::Log => 1.0 / a,
            Op::Log2 => LOG2_E / a,
            Op::Log10 => LOG10_E / a,
            Op::Log1p => 1.0 / (1.0 + a),
            Op::Log1pExp => a.inv_logit(),
            Op::Log1mExp => -1.0 / (-a).exp_m1(),
            Op::InvLogit => result * (1.0 - result),
            Op::Lgamma => a.digamma(),
            Op::Digamma => a.trigamma(),
            Op::Erf => FRAC_2_SQRT_PI * (-a.square()).exp(),
            Op::Erfc => -FRAC_2_SQRT_PI * (-a.square()).exp(),
            Op::LogNormalCdf => Real::apply(Op::NormalHazard, a, Real::ZERO),
            Op::NormalHazard => -(result * (a + result)),
            Op::Sin => a.cos(),
            Op::Cos => -a.sin(),
            Op::Tan => 1.0 + result.square(),
            Op::Asin => 1.0 / (1.0 - a.square()).sqrt(),
            Op::Acos => -1.0 / (1.0 - a.square()).sqrt(),
            Op::Atan => 1.0 / (1.0 + a.square()),
            Op::Sinh => a.cosh(),
            Op::Cosh => a.sinh(),
            Op::Tanh => 1.0 - result.square(),
        }
    }
}
