//! Distributions of one real number.

use super::vectorized::UNARY;
use crate::Domain::*;
use crate::Role::*;
use crate::Suffix::{self, *};
use crate::Trait::*;
use crate::distribution::{Argument, Distribution, define, outcome, reals, typed};
use crate::entry::{Entry, Section, entry, section};

const ALL: &[Suffix] = &[Lpdf, Cdf, Lcdf, Lccdf, Rng];
const UNBOUNDED: Argument = outcome("reals", Real);
const POSITIVE: Argument = outcome("reals", Positive);
const NON_NEGATIVE: Argument = outcome("reals", NonNegative);
const LOCATION: Argument = reals("mu", "location", Real);
const SCALE: Argument = reals("sigma", "scale", Positive);
const SHAPE: Argument = reals("alpha", "shape", Positive);
const FREEDOM: Argument = reals("nu", "number of degrees of freedom", Positive);

const WIENER_FULL: &str = "T y, T alpha, T tau, T beta, T delta, T var_delta, T var_beta, T var_tau -> real; T = real|vector";
const WIENER_PRECISE: &str = "T y, T alpha, T tau, T beta, T delta, T var_delta, T var_beta, T var_tau, data real precision -> real; T = real|vector";
const WIENER_TAIL: &[&str] = &[
    "T y, T alpha, T tau, T beta, T delta -> real; T = real|vector",
    "T y, T alpha, T tau, T beta, T delta, data real precision -> real; T = real|vector",
    WIENER_FULL,
    WIENER_PRECISE,
];

/// The functions of these distributions whose names end in no usual suffix.
pub static FUNCTIONS: &[Section<Entry>] = &[
    section(
        "unbounded_continuous_distributions#normal-distribution",
        &[UNARY.entry(
            "std_normal_log_qf",
            "log_p",
            "The standard normal quantile at a probability given as its log.",
        )],
    ),
    section(
        "positive_lower-bounded_distributions#wiener-first-passage-time-distribution",
        &[
            entry(
                "wiener_lcdf_unnorm",
                "The log probability that the diffusion reaches the upper boundary by time `y`.",
                WIENER_TAIL,
            ),
            entry(
                "wiener_lccdf_unnorm",
                "The log probability that the diffusion reaches the upper boundary after time `y`.",
                WIENER_TAIL,
            ),
        ],
    ),
];

pub static SECTIONS: &[Section<Distribution>] = &[
    section("unbounded_continuous_distributions#normal-distribution", &[
        define("normal", "The normal distribution with mean `mu` and standard deviation `sigma` (not a variance or a precision).", ALL, UNBOUNDED, &[reals("mu", "mean", Real).role(Location), reals("sigma", "standard deviation", Positive).role(Scale).or_infinite()]).traits(&[Gaussian]),
        define("std_normal", "The normal distribution with mean 0 and standard deviation 1.", &[Lpdf, Cdf, Lcdf, Lccdf, Qf, Rng], UNBOUNDED, &[])
            .with(&[(Rng, &["-> real"]), (Qf, &["array[...] T p -> array[...] real(T); T = int|real|dense"])]),
    ]),
    section("unbounded_continuous_distributions#exponentially-modified-normal-distribution", &[
        define("exp_mod_normal", "The sum of a normal with mean `mu` and standard deviation `sigma`, and an exponential with rate `lambda`.", ALL, UNBOUNDED, &[LOCATION, SCALE, reals("lambda", "rate", Positive)]),
    ]),
    section("unbounded_continuous_distributions#skew-normal-distribution", &[
        define("skew_normal", "The skew normal distribution with location `xi`, scale `omega` and slant `alpha`.", ALL, UNBOUNDED, &[reals("xi", "location", Real).role(Location), reals("omega", "scale", Positive).role(Scale).or_infinite(), reals("alpha", "slant", Real)]),
    ]),
    section("unbounded_continuous_distributions#student-t-distribution", &[
        define("student_t", "Student's t distribution with `nu` degrees of freedom, location `mu` and scale `sigma`.", &[Lpdf, Cdf, Lcdf, Lccdf, Qf, Rng], UNBOUNDED, &[FREEDOM.role(TailWeight), LOCATION.role(Location), SCALE.role(Scale)])
            .with(&[(Qf, &["reals p, reals nu, reals mu, reals sigma -> real|vector[length]"])]),
    ]),
    section("unbounded_continuous_distributions#cauchy-distribution", &[
        define("cauchy", "The Cauchy distribution with median `mu` and scale `sigma`.", ALL, UNBOUNDED, &[LOCATION.role(Location), SCALE.role(Scale)]),
    ]),
    section("unbounded_continuous_distributions#double-exponential-laplace-distribution", &[
        define("double_exponential", "The Laplace distribution with location `mu` and scale `sigma`.", ALL, UNBOUNDED, &[LOCATION.role(Location), SCALE.role(Scale)]),
    ]),
    section("unbounded_continuous_distributions#logistic-distribution", &[
        define("logistic", "The logistic distribution with location `mu` and scale `sigma`.", ALL, UNBOUNDED, &[LOCATION.role(Location), SCALE.role(Scale)]),
    ]),
    section("unbounded_continuous_distributions#gumbel-distribution", &[
        define("gumbel", "The Gumbel distribution of maxima, with mode `mu` and scale `beta`.", ALL, UNBOUNDED, &[LOCATION.role(Location), reals("beta", "scale", Positive).role(Scale).or_infinite()]),
    ]),
    section("unbounded_continuous_distributions#skew-double-exponential-distribution", &[
        define("skew_double_exponential", "The asymmetric Laplace distribution with scale `sigma`, whose `tau` quantile is `mu`.", ALL, UNBOUNDED, &[LOCATION.role(Location), SCALE.role(Scale), reals("tau", "skewness", Probability)]),
    ]),
    section("positive_continuous_distributions#lognormal", &[
        define("lognormal", "The distribution whose log is normal with mean `mu` and standard deviation `sigma`.", ALL, POSITIVE, &[reals("mu", "mean of the log", Real).role(Location), reals("sigma", "standard deviation of the log", Positive).role(Scale)]).traits(&[Gaussian]),
    ]),
    section("positive_continuous_distributions#chi-square-distribution", &[
        define("chi_square", "The chi-square distribution with `nu` degrees of freedom.", ALL, POSITIVE, &[FREEDOM]),
    ]),
    section("positive_continuous_distributions#inverse-chi-square-distribution", &[
        define("inv_chi_square", "The reciprocal of a chi-square with `nu` degrees of freedom.", ALL, POSITIVE, &[FREEDOM]),
    ]),
    section("positive_continuous_distributions#scaled-inverse-chi-square-distribution", &[
        define("scaled_inv_chi_square", "An inverse chi-square with `nu` degrees of freedom, times `nu * sigma^2`.", ALL, POSITIVE, &[FREEDOM, SCALE]),
    ]),
    section("positive_continuous_distributions#exponential-distribution", &[
        define("exponential", "The exponential distribution with rate `beta`, and so mean `1 / beta`.", ALL, NON_NEGATIVE, &[reals("beta", "rate", Positive)]),
    ]),
    section("positive_continuous_distributions#gamma-distribution", &[
        define("gamma", "The gamma distribution with shape `alpha` and rate `beta`, and so mean `alpha / beta`.", ALL, POSITIVE, &[SHAPE.role(Concentration), reals("beta", "rate", Positive).role(Concentration)]),
    ]),
    section("positive_continuous_distributions#inverse-gamma-distribution", &[
        define("inv_gamma", "The inverse gamma distribution with shape `alpha` and scale `beta`.", ALL, POSITIVE, &[SHAPE.role(Concentration), reals("beta", "scale", Positive).role(Concentration)]),
    ]),
    section("positive_continuous_distributions#weibull-distribution", &[
        define("weibull", "The Weibull distribution with shape `alpha` and scale `sigma`.", ALL, NON_NEGATIVE, &[SHAPE, SCALE]),
    ]),
    section("positive_continuous_distributions#frechet-distribution", &[
        define("frechet", "The Fréchet distribution with shape `alpha` and scale `sigma`.", ALL, POSITIVE, &[SHAPE, SCALE]),
    ]),
    section("positive_continuous_distributions#rayleigh-distribution", &[
        define("rayleigh", "The Rayleigh distribution with mode `sigma`.", ALL, NON_NEGATIVE, &[SCALE.or_infinite()]),
    ]),
    section("positive_continuous_distributions#log-logistic-distribution", &[
        define("loglogistic", "The log-logistic distribution with median `alpha` and shape `beta`.", &[Lpdf, Cdf, Rng], POSITIVE, &[reals("alpha", "scale", Positive), reals("beta", "shape", Positive)]),
    ]),
    section("positive_lower-bounded_distributions#pareto-distribution", &[
        define("pareto", "The Pareto distribution with minimum `y_min` and shape `alpha`.", ALL, outcome("reals", AtLeast("y_min")), &[reals("y_min", "minimum", Positive), SHAPE]),
    ]),
    section("positive_lower-bounded_distributions#pareto-type-2-distribution", &[
        define("pareto_type_2", "The Pareto type 2 distribution with minimum `mu`, scale `lambda` and shape `alpha`.", ALL, outcome("reals", AtLeast("mu")), &[LOCATION.role(Location), reals("lambda", "scale", Positive).role(Scale), SHAPE]),
    ]),
    section("positive_lower-bounded_distributions#wiener-first-passage-time-distribution", &[
        define("wiener", "The time at which a drifting diffusion first reaches its upper boundary.", &[Lpdf], outcome("reals", Above("tau")), &[
            reals("alpha", "boundary separation", Positive), reals("tau", "non-decision time", NonNegative), reals("beta", "starting point", Probability), reals("delta", "drift rate", Real),
        ]).with(&[(Lpdf, &[
            "reals y, reals alpha, reals tau, reals beta, reals delta -> real",
            "T y, T alpha, T tau, T beta, T delta, T var_delta -> real; T = real|vector",
            "T y, T alpha, T tau, T beta, T delta, T var_delta, data real precision -> real; T = real|vector",
            WIENER_FULL,
            WIENER_PRECISE,
        ])]),
    ]),
    section("continuous_distributions_on_0_1#beta-distribution", &[
        define("beta", "The beta distribution with shapes `alpha` and `beta`, and so mean `alpha / (alpha + beta)`.", ALL, outcome("reals", Probability), &[reals("alpha", "first shape", Positive).role(Concentration), reals("beta", "second shape", Positive).role(Concentration)]),
    ]),
    section("continuous_distributions_on_0_1#beta-proportion-distribution", &[
        define("beta_proportion", "The beta distribution with mean `mu` and precision `kappa`.", &[Lpdf, Lcdf, Lccdf, Rng], outcome("reals", Probability), &[reals("mu", "mean", Proportion), typed("numbers", "kappa", "precision", Positive).role(Concentration)])
            .with(&[(Rng, &["reals mu, numbers kappa -> real|array[length] real"])]),
    ]),
    section("circular_distributions#von-mises-distribution", &[
        define("von_mises", "The distribution of an angle with mean direction `mu` and concentration `kappa`.", ALL, UNBOUNDED, &[reals("mu", "mean direction", Real), reals("kappa", "concentration", NonNegative)]),
    ]),
    section("bounded_continuous_distributions#uniform-distribution", &[
        define("uniform", "The flat distribution from `alpha` to `beta`.", ALL, outcome("reals", Between("alpha", "beta")), &[reals("alpha", "lower bound", Real), reals("beta", "upper bound", Above("alpha"))]),
    ]),
];
