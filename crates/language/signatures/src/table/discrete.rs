//! Distributions of one integer, and the regressions built on them.

use super::multivariate::{COEFFICIENTS, INTERCEPT, PREDICTORS};
use crate::Domain::*;
use crate::Role::*;
use crate::Suffix::{self, *};
use crate::Trait::*;
use crate::distribution::{Argument, Distribution, define, outcome, reals, typed};
use crate::entry::{Section, section};

const ALL: &[Suffix] = &[Lpmf, Cdf, Lcdf, Lccdf, Rng];
const DRAWN: &[Suffix] = &[Lpmf, Rng];
const BINARY: Argument = outcome("ints", Binary);
const COUNT: Argument = outcome("ints", Count);
const SUCCESSES: Argument = outcome("ints", CountUpTo("N"));
const CATEGORY: Argument = outcome("ints", Category);
const TRIALS: Argument = typed("ints", "N", "number of trials", Count);
const CHANCE: Argument = reals("theta", "probability of success", Probability);
const LOG_ODDS: Argument = reals("alpha", "log odds of success", Real).role(Linked);
const FIRST_SHAPE: Argument = reals("alpha", "first shape", Positive);
const SECOND_SHAPE: Argument = reals("beta", "second shape", Positive);
const PRECISION: Argument = reals("phi", "precision", Positive).role(Concentration);
const PREDICTOR: Argument = reals("eta", "linear predictor", Real);
const CUTPOINTS: Argument = typed("vector[C]", "c", "vector of cut points", Ordered);
const ROWS: Argument =
    typed("matrix[length, K]|row_vector[K]", "x", "predictor", Real).role(Predictors);

const REGRESSION: (Suffix, &[&str]) = (
    Lpmf,
    &[
        "ints y, matrix[length, K] x, real|vector[length] alpha, vector[K] beta -> real",
        "array[length] int y, row_vector[K] x, real|vector[length] alpha, vector[K] beta -> real",
    ],
);
const ORDINAL_DRAW: (Suffix, &[&str]) = (Rng, &["real eta, vector c -> int"]);
const ORDINAL_VECTORS: &str = "array[N] int y, vector[N] eta, vector[C]|array[N] vector[C] c -> real; needs 1 <= y, y <= C + 1";

pub static SECTIONS: &[Section<Distribution>] = &[
    section("binary_distributions#bernoulli-distribution", &[
        define("bernoulli", "One trial that gives 1 with probability `theta`, else 0.", ALL, BINARY, &[CHANCE]),
    ]),
    section("binary_distributions#bernoulli-logit-distribution", &[
        define("bernoulli_logit", "One trial that gives 1 with probability `inv_logit(alpha)`, else 0.", DRAWN, BINARY, &[LOG_ODDS.or_infinite()]).links("bernoulli", "inv_logit"),
    ]),
    section("binary_distributions#bernoulli-logit-glm", &[
        define("bernoulli_logit_glm", "Logistic regression: a quicker `bernoulli_logit(alpha + x * beta)`.", DRAWN, BINARY, &[PREDICTORS, INTERCEPT, COEFFICIENTS]).regresses("bernoulli_logit").with(&[
            REGRESSION,
            (Rng, &["matrix[N, K] x, vector[N] alpha, vector[K] beta -> array[N] int", "row_vector[K] x, vector alpha, vector[K] beta -> array[_] int"]),
        ]),
    ]),
    section("bounded_discrete_distributions#binomial-distribution", &[
        define("binomial", "The successes in `N` trials that each succeed with probability `theta`.", ALL, SUCCESSES, &[TRIALS, CHANCE]),
    ]),
    section("bounded_discrete_distributions#binomial-distribution-logit-parameterization", &[
        define("binomial_logit", "The successes in `N` trials that each succeed with probability `inv_logit(alpha)`.", &[Lpmf], SUCCESSES, &[TRIALS, LOG_ODDS]).links("binomial", "inv_logit"),
    ]),
    section("bounded_discrete_distributions#binomial-logit-glm", &[
        define("binomial_logit_glm", "Binomial regression: a quicker `binomial_logit(N, alpha + x * beta)`.", &[Lpmf], SUCCESSES, &[TRIALS, PREDICTORS, INTERCEPT, COEFFICIENTS]).regresses("binomial_logit").with(&[(Lpmf, &[
            "ints y, ints N, matrix[length, K] x, real alpha, vector[K] beta -> real",
            "int y, int N, matrix[M, K] x, vector[M] alpha, vector[K] beta -> real",
            "array[M] int y, array[M] int N, matrix[M, K] x, vector[M] alpha, vector[K] beta -> real",
            "array[M] int y, array[M] int N, row_vector[K] x, real|vector[M] alpha, vector[K] beta -> real",
        ])]),
    ]),
    section("bounded_discrete_distributions#beta-binomial-distribution", &[
        define("beta_binomial", "The successes in `N` trials whose shared probability is drawn from `beta(alpha, beta)`.", ALL, SUCCESSES, &[TRIALS, FIRST_SHAPE.role(Concentration), SECOND_SHAPE.role(Concentration)]),
    ]),
    section("bounded_discrete_distributions#hypergeometric-distribution", &[
        define("hypergeometric", "The successes in `N` draws without replacement from `a` successes and `b` failures.", DRAWN, outcome("int", CountUpTo("N")), &[
            typed("int", "N", "number of draws", Count), typed("int", "a", "number of successes in the population", Count), typed("int", "b", "number of failures in the population", Count),
        ]),
    ]),
    section("bounded_discrete_distributions#categorical-distribution", &[
        define("categorical", "One of the categories 1 to K, with probabilities `theta`.", DRAWN, CATEGORY, &[typed("vector[K]", "theta", "vector of probabilities", Simplex)]).traits(&[ShapesNoise])
            .needs("1 <= y, y <= K").with(&[(Rng, &["vector theta -> int"])]),
        define("categorical_logit", "One of the categories 1 to K, with probabilities `softmax(beta)`.", DRAWN, CATEGORY, &[typed("vector[K]", "beta", "log odds", Real).role(Linked)]).links("categorical", "softmax").traits(&[ShapesNoise])
            .needs("1 <= y, y <= K").with(&[(Rng, &["vector beta -> int"])]),
    ]),
    section("bounded_discrete_distributions#categorical-logit-glm", &[
        define("categorical_logit_glm", "Softmax regression: a quicker `categorical_logit` of `alpha + (x * beta)'` for each row of `x`.", &[Lpmf], CATEGORY, &[
            ROWS, typed("vector[C]", "alpha", "intercept", Real), typed("matrix[K, C]", "beta", "coefficient", Real),
        ]).needs("1 <= y, y <= C"),
    ]),
    section("bounded_discrete_distributions#discrete-range-distribution", &[
        define("discrete_range", "Any integer from `lower` to `upper`, each as likely.", ALL, outcome("ints", Between("lower", "upper")), &[typed("ints", "lower", "lower bound", Integer), typed("ints", "upper", "upper bound", AtLeast("lower"))]),
    ]),
    section("bounded_discrete_distributions#ordered-logistic-distribution", &[
        define("ordered_logistic", "The interval between the cutpoints `c` in which `eta` plus logistic noise falls.", DRAWN, CATEGORY, &[PREDICTOR, CUTPOINTS]).traits(&[ShapesNoise])
            .with(&[(Lpmf, &["int y, real eta, vector[C] c -> real; needs 1 <= y, y <= C + 1", ORDINAL_VECTORS]), ORDINAL_DRAW]),
    ]),
    section("bounded_discrete_distributions#ordered-logistic-generalized-linear-model-ordinal-regression", &[
        define("ordered_logistic_glm", "Ordinal regression: a quicker `ordered_logistic(x * beta, c)`.", &[Lpmf], CATEGORY, &[ROWS, COEFFICIENTS, CUTPOINTS]).needs("1 <= y, y <= C + 1"),
    ]),
    section("bounded_discrete_distributions#ordered-probit-distribution", &[
        define("ordered_probit", "The interval between the cutpoints `c` in which `eta` plus standard normal noise falls.", DRAWN, CATEGORY, &[PREDICTOR, CUTPOINTS]).traits(&[ShapesNoise]).with(&[
            (Lpmf, &["ints y, real eta, vector[C] c -> real; needs 1 <= y, y <= C + 1", ORDINAL_VECTORS, "array[N] int y, real eta, array[N] vector[C] c -> real; needs 1 <= y, y <= C + 1"]),
            ORDINAL_DRAW,
        ]),
    ]),
    section("bounded_discrete_distributions", &[
        define("poisson_binomial", "The successes in trials that each have their own probability in `theta`.", ALL, COUNT, &[typed("array[_] real|vector|row_vector", "theta", "probability of success", Probability)])
            .with(&[(Rng, &["array[_] real|vector|row_vector theta -> int"])]),
    ]),
    section("unbounded_discrete_distributions#negative-binomial-distribution", &[
        define("neg_binomial", "The negative binomial distribution with shape `alpha` and inverse scale `beta`, and so mean `alpha / beta`.", ALL, COUNT, &[reals("alpha", "shape", Positive).role(Concentration), reals("beta", "inverse scale", Positive).role(Concentration)]),
    ]),
    section("unbounded_discrete_distributions#nbalt", &[
        define("neg_binomial_2", "The negative binomial distribution with mean `mu` and variance `mu + mu^2 / phi`.", ALL, COUNT, &[reals("mu", "mean", Positive).role(MeanCount), PRECISION]),
    ]),
    section("unbounded_discrete_distributions#neg-binom-2-log", &[
        define("neg_binomial_2_log", "The negative binomial distribution with mean `exp(eta)` and precision `phi`.", DRAWN, COUNT, &[reals("eta", "log of the mean", Real).role(Linked), PRECISION]).links("neg_binomial_2", "exp"),
    ]),
    section("unbounded_discrete_distributions#neg-binom-2-log-glm", &[
        define("neg_binomial_2_log_glm", "Negative binomial regression: a quicker `neg_binomial_2_log(alpha + x * beta, phi)`.", &[Lpmf], COUNT, &[PREDICTORS, INTERCEPT, COEFFICIENTS, PRECISION]).regresses("neg_binomial_2_log").with(&[(Lpmf, &[
            "ints y, matrix[length, K] x, real|vector[length] alpha, vector[K] beta, real phi -> real",
            "array[length] int y, row_vector[K] x, real|vector[length] alpha, vector[K] beta, real phi -> real",
        ])]),
    ]),
    section("unbounded_discrete_distributions#poisson", &[
        define("poisson", "The Poisson distribution of counts with mean `lambda`.", ALL, COUNT, &[reals("lambda", "rate", NonNegative).role(MeanCount).or_infinite()]),
    ]),
    section("unbounded_discrete_distributions#poisson-distribution-log-parameterization", &[
        define("poisson_log", "The Poisson distribution of counts with mean `exp(alpha)`.", DRAWN, COUNT, &[reals("alpha", "log of the rate", Real).role(Linked).or_infinite()]).links("poisson", "exp"),
    ]),
    section("unbounded_discrete_distributions#poisson-log-glm", &[
        define("poisson_log_glm", "Poisson regression: a quicker `poisson_log(alpha + x * beta)`.", &[Lpmf], COUNT, &[PREDICTORS, INTERCEPT, COEFFICIENTS]).regresses("poisson_log").with(&[REGRESSION]),
    ]),
    section("unbounded_discrete_distributions#beta-neg-binomial", &[
        define("beta_neg_binomial", "The failures before `r` successes, where the probability of success is drawn from `beta(alpha, beta)`.", ALL, COUNT, &[reals("r", "number of successes", Positive), FIRST_SHAPE, SECOND_SHAPE]),
    ]),
    section("unbounded_discrete_distributions", &[
        define("yule_simon", "The Yule-Simon distribution, a power law over 1, 2, 3… with shape `alpha`.", ALL, outcome("ints", PositiveInteger), &[reals("alpha", "shape", Positive)]),
    ]),
];
