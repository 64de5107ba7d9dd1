//! Mathematical functions of real numbers and integers.

use super::vectorized::{
    BINARY, INT_INT, INT_REAL, NUMBER_INT, POWER, REAL_BINARY, REAL_INT, UNARY, UNARY_OR_COMPLEX,
};
use crate::Domain::*;
use crate::Trait::*;
use crate::entry::{Entry, Section, entry, section};

const CONSTANT: &[&str] = &["-> real"];

pub static SECTIONS: &[Section<Entry>] = &[
    section("real-valued_basic_functions#built-in-constants", &[
        entry("pi", "The constant π, about 3.14159.", CONSTANT),
        entry("e", "The base of the natural logarithm, about 2.71828.", CONSTANT),
        entry("sqrt2", "The square root of 2.", CONSTANT),
    ]),
    section("real-valued_basic_functions#special-values", &[
        entry("not_a_number", "The value NaN, which stands for an undefined result.", CONSTANT),
        entry("positive_infinity", "A value above every finite number.", CONSTANT),
        entry("negative_infinity", "A value below every finite number.", CONSTANT),
        entry("machine_precision", "The gap between 1 and the next real number, about 2.2e-16.", CONSTANT),
    ]),
    section("real-valued_basic_functions#logical-functions", &[
        entry("step", "0 where `x` is negative, else 1.", &["real x -> real"]).is(&[Discontinuous]).within(Binary),
        entry("is_inf", "1 if `x` is infinite, of either sign, else 0.", &["real x -> int"]),
        entry("is_nan", "1 if `x` is NaN, else 0.", &["real x -> int"]),
    ]),
    section("integer-valued_basic_functions#absolute-functions", &[
        entry("int_step", "1 where `x` is positive, else 0.", &["int|real x -> int"]).is(&[Discontinuous]),
    ]),
    section("integer-valued_basic_functions#casting-functions", &[
        entry("to_int", "`x` as an integer, without its fractional part.", &["array[...] int x -> array[...] int", "data array[...] real x -> array[...] int"]).is(&[Discontinuous, Truncates]),
    ]),
    section("real-valued_basic_functions#step-functions", &[
        entry("abs", "The absolute value; of a complex number, its distance from 0.", &[
            "array[...] T x -> array[...] T; T = int|real|dense",
            "array[...] complex(T) z -> array[...] T; T = real|dense",
        ]).is(&[Elementwise, TreatsIntsAsReals]).within(NonNegative),
        BINARY.entry("fdim", "x y", "`x - y` where that is positive, else 0."),
        BINARY.entry("fmin", "x y", "The smaller of two reals, ignoring a NaN."),
        BINARY.entry("fmax", "x y", "The larger of two reals, ignoring a NaN."),
        BINARY.entry("fmod", "x y", "The remainder of `x / y`, with the sign of `x`.").is(&[Discontinuous]),
        UNARY.entry("floor", "x", "`x` rounded down, as a real.").is(&[Discontinuous, Truncates]),
        UNARY.entry("ceil", "x", "`x` rounded up, as a real.").is(&[Discontinuous]),
        UNARY.entry("round", "x", "The nearest whole number, as a real; halves go away from 0.").is(&[Discontinuous]),
        UNARY.entry("trunc", "x", "`x` rounded towards 0, as a real.").is(&[Discontinuous, Truncates]),
    ]),
    section("real-valued_basic_functions#power-and-logarithm-functions", &[
        UNARY_OR_COMPLEX.entry("sqrt", "x", "The square root.").is(&[FailsBelowZero, Nonlinear]).increases(NonNegative, NonNegative, None),
        UNARY.entry("cbrt", "x", "The cube root.").is(&[Nonlinear]),
        UNARY.entry("square", "x", "`x` times itself, element by element.").is(&[Nonlinear]).within(NonNegative),
        UNARY_OR_COMPLEX.entry("exp", "x", "e to the power `x`.").is(&[StaysInsideRange, Nonlinear]).increases(Real, Positive, Some("log")),
        UNARY.entry("exp2", "x", "2 to the power `x`.").is(&[Nonlinear]).increases(Real, Positive, Some("log2")),
        UNARY_OR_COMPLEX.entry("log", "x", "The natural logarithm.").is(&[FailsBelowZero, Nonlinear]).increases(Positive, Real, Some("exp")),
        UNARY.entry("log2", "x", "The logarithm to base 2; with no argument, `log(2)`.").is(&[FailsBelowZero, Nonlinear]).increases(Positive, Real, Some("exp2")).and(CONSTANT),
        UNARY_OR_COMPLEX.entry("log10", "x", "The logarithm to base 10; with no argument, `log(10)`.").is(&[FailsBelowZero, Nonlinear]).increases(Positive, Real, None).and(CONSTANT),
        POWER.entry("pow", "x y", "`x` to the power `y`, element by element.").is(&[Nonlinear]),
        UNARY.entry("inv", "x", "`1 / x`, element by element.").is(&[Nonlinear]),
        UNARY.entry("inv_sqrt", "x", "`1 / sqrt(x)`.").is(&[FailsBelowZero, Nonlinear]),
        UNARY.entry("inv_square", "x", "`1 / square(x)`.").is(&[Nonlinear]),
    ]),
    section("real-valued_basic_functions#trigonometric-functions", &[
        BINARY.entry("hypot", "x y", "`sqrt(x^2 + y^2)`, without overflow."),
        UNARY_OR_COMPLEX.entry("cos", "x", "The cosine of an angle in radians."),
        UNARY_OR_COMPLEX.entry("sin", "x", "The sine of an angle in radians."),
        UNARY_OR_COMPLEX.entry("tan", "x", "The tangent of an angle in radians."),
        UNARY_OR_COMPLEX.entry("acos", "x", "The angle in radians whose cosine is `x`."),
        UNARY_OR_COMPLEX.entry("asin", "x", "The angle in radians whose sine is `x`."),
        UNARY_OR_COMPLEX.entry("atan", "x", "The angle in radians whose tangent is `x`."),
        BINARY.entry("atan2", "y x", "The angle of the point (`x`, `y`), from -π to π."),
    ]),
    section("real-valued_basic_functions#hyperbolic-trigonometric-functions", &[
        UNARY_OR_COMPLEX.entry("cosh", "x", "The hyperbolic cosine."),
        UNARY_OR_COMPLEX.entry("sinh", "x", "The hyperbolic sine."),
        UNARY_OR_COMPLEX.entry("tanh", "x", "The hyperbolic tangent.").is(&[Nonlinear]),
        UNARY_OR_COMPLEX.entry("acosh", "x", "The inverse of `cosh`."),
        UNARY_OR_COMPLEX.entry("asinh", "x", "The inverse of `sinh`."),
        UNARY_OR_COMPLEX.entry("atanh", "x", "The inverse of `tanh`.").is(&[Nonlinear]),
    ]),
    section("real-valued_basic_functions#link-functions", &[
        UNARY.entry("logit", "p", "The log odds of a probability, `log(p / (1 - p))`.").is(&[Nonlinear]).increases(Proportion, Real, Some("inv_logit")),
        UNARY.entry("inv_logit", "x", "The probability with log odds `x`, `1 / (1 + exp(-x))`.").is(&[StaysInsideRange, Nonlinear]).increases(Real, Proportion, Some("logit")),
        UNARY.entry("inv_cloglog", "x", "The inverse complementary log-log link, `1 - exp(-exp(x))`.").increases(Real, Proportion, None),
    ]),
    section("real-valued_basic_functions#Phi-function", &[
        UNARY.entry("erf", "x", "The error function."),
        UNARY.entry("erfc", "x", "`1 - erf(x)`, accurate for large `x`."),
        UNARY.entry("inv_erfc", "x", "The inverse of `erfc`."),
        UNARY.entry("Phi", "x", "The probability that a standard normal value is below `x`.").is(&[StaysInsideRange, Nonlinear]).increases(Real, Proportion, Some("inv_Phi")),
        UNARY.entry("inv_Phi", "p", "The standard normal quantile at probability `p`.").is(&[Nonlinear]).increases(Proportion, Real, Some("Phi")),
        UNARY.entry("Phi_approx", "x", "A quick logistic approximation of `Phi`.").increases(Real, Proportion, None),
        INT_REAL.entry("binary_log_loss", "y y_hat", "Minus the log probability that the prediction `y_hat` gives to the outcome `y`, 0 or 1."),
        REAL_BINARY.entry("owens_t", "h a", "Owen's T function."),
    ]),
    section("real-valued_basic_functions#betafun", &[
        BINARY.entry("beta", "alpha beta", "The beta function, the constant that normalises the beta distribution."),
        BINARY.entry("lbeta", "alpha beta", "The log of the beta function.").is(&[FailsBelowZero]),
        entry("inc_beta", "The regularised incomplete beta function, which is the beta distribution's CDF at `x`.", &["real alpha, real beta, real x -> real"]),
        entry("inv_inc_beta", "The `x` at which `inc_beta` is `p`.", &["real alpha, real beta, real p -> real"]),
        UNARY.entry("tgamma", "x", "The gamma function; `tgamma(n + 1)` is the factorial of `n`."),
        UNARY.entry("lgamma", "x", "The log of the gamma function.").is(&[FailsBelowZero, Factorial]),
        UNARY.entry("digamma", "x", "The first derivative of `lgamma`."),
        UNARY.entry("trigamma", "x", "The second derivative of `lgamma`."),
        INT_REAL.entry("lmgamma", "n x", "The log of the multivariate gamma function in `n` dimensions."),
        REAL_BINARY.entry("gamma_p", "a z", "The regularised lower incomplete gamma function."),
        REAL_BINARY.entry("gamma_q", "a z", "The regularised upper incomplete gamma function, `1 - gamma_p(a, z)`."),
        INT_INT.entry("choose", "n k", "The number of ways to pick `k` things from `n`.").is(&[FailsBelowZero, Factorial]),
        BINARY.entry("lchoose", "n k", "The log of `choose`, extended to real numbers.").is(&[Factorial]),
        INT_REAL.entry("bessel_first_kind", "v x", "The Bessel function J of order `v`."),
        INT_REAL.entry("bessel_second_kind", "v x", "The Bessel function Y of order `v`."),
        INT_REAL.entry("modified_bessel_first_kind", "v z", "The modified Bessel function I of order `v`."),
        BINARY.entry("log_modified_bessel_first_kind", "v z", "The log of the modified Bessel function I, whose order may be real."),
        INT_REAL.entry("modified_bessel_second_kind", "v z", "The modified Bessel function K of order `v`."),
        NUMBER_INT.entry("falling_factorial", "x n", "The product of `n` terms, `x * (x - 1) * …`.").is(&[ComputesReal]),
        NUMBER_INT.entry("rising_factorial", "x n", "The product of `n` terms, `x * (x + 1) * …`.").is(&[ComputesReal]),
        BINARY.entry("log_falling_factorial", "x n", "The log of `falling_factorial`."),
        BINARY.entry("log_rising_factorial", "x n", "The log of `rising_factorial`."),
    ]),
    section("real-valued_basic_functions#composed-functions", &[
        UNARY.entry("expm1", "x", "`exp(x) - 1`, accurate near 0.").is(&[Nonlinear]),
        entry("fma", "`x * y + z`, element by element.", &[
            "real x, real y, real z -> real",
            "T x, real|T y, real|T z -> T; T = dense",
            "real x, T y, real|T z -> T; T = dense",
            "real x, real y, T z -> T; T = dense",
        ]).is(&[Elementwise]),
        REAL_INT.entry("ldexp", "x y", "`x` times 2 to the power `y`."),
        BINARY.entry("lmultiply", "x y", "`x * log(y)`, taken as 0 where both are 0."),
        UNARY.entry("log1p", "x", "`log(1 + x)`, accurate near 0.").is(&[Nonlinear]),
        UNARY.entry("log1m", "x", "`log(1 - x)`, accurate near 0.").is(&[Nonlinear]),
        UNARY.entry("log1p_exp", "x", "`log(1 + exp(x))`, without overflow.").increases(Real, Positive, None),
        UNARY.entry("log1m_exp", "x", "`log(1 - exp(x))`: the log probability of the opposite event."),
        BINARY.entry("log_diff_exp", "x y", "`log(exp(x) - exp(y))`, without overflow."),
        BINARY.entry("log_sum_exp", "x y", "The log of the sum of exponentials, without overflow: it adds probabilities held as logs.").is(&[Mixes]).and(&["array[_] real|dense x -> real"]),
        entry("log_mix", "The log density of a mixture, from its weights and its components' log densities.", &[
            "real theta, real lp1, real lp2 -> real",
            "array[K] real|vector[K]|row_vector[K] theta, array[K] real|vectors lp -> real",
        ]).is(&[Mixes]),
        UNARY.entry("log_inv_logit", "x", "`log(inv_logit(x))`, without underflow."),
        UNARY.entry("log1m_inv_logit", "x", "`log(1 - inv_logit(x))`, without underflow."),
        BINARY.entry("log_inv_logit_diff", "x y", "`log(inv_logit(x) - inv_logit(y))`, without underflow."),
    ]),
    section("real-valued_basic_functions#special-functions", &[
        UNARY.entry("lambert_w0", "x", "The solution `w` of `w * exp(w) = x` that is at least -1."),
        UNARY.entry("lambert_wm1", "x", "The solution `w` of `w * exp(w) = x` that is at most -1."),
    ]),
    section("real-valued_basic_functions#hypergeometric-functions", &[
        entry("hypergeometric_1F0", "The hypergeometric function 1F0, which is `(1 - z)^-a`.", &["real a, real z -> real"]),
        entry("hypergeometric_2F1", "Gauss's hypergeometric function 2F1.", &["real a1, real a2, real b, real z -> real"]),
        entry("hypergeometric_3F2", "The hypergeometric function 3F2.", &["array[3] real|vector[3]|row_vector[3] a, array[2] real|vector[2]|row_vector[2] b, real z -> real"]),
        entry("hypergeometric_pFq", "The generalised hypergeometric function, with numerator terms `a` and denominator terms `b`.", &["array[_] real|vector|row_vector a, array[_] real|vector|row_vector b, real z -> real"]),
    ]),
];
