//! Distributions of vectors and matrices.

use crate::Domain::*;
use crate::Role::*;
use crate::Suffix::{self, *};
use crate::Trait::*;
use crate::distribution::{Argument, Distribution, define, outcome, typed};
use crate::entry::{Section, section};

pub const PREDICTORS: Argument =
    typed("matrix[length, K]|row_vector[K]|vector", "x", "predictor", Real).role(Predictors);
pub const INTERCEPT: Argument = typed("real|vector[length]", "alpha", "intercept", Real);
pub const COEFFICIENTS: Argument = typed("vector[K]", "beta", "coefficient", Real);

const DRAWN: &[Suffix] = &[Lpdf, Rng];
const SQUARE: &str = "matrix[K, K]";
const VECTORS: Argument = outcome("vectors", Real);
const COUNTS: Argument = outcome("array[K] int", Count);
const MEAN: Argument = typed("vectors", "mu", "mean", Real);
const LOCATION: Argument = typed("vectors", "mu", "location", Real);
const FREEDOM: Argument = typed("real", "nu", "number of degrees of freedom", Positive);
const SCALE: Argument = typed(SQUARE, "Sigma", "scale matrix", Covariance);
const SCALE_FACTOR: Argument =
    typed(SQUARE, "L", "Cholesky factor of the scale matrix", CholeskyCovariance);
const CONCENTRATION: Argument = typed("real", "eta", "concentration", Positive).or_infinite();
const WEIGHTS: Argument = typed("vector[K]", "w", "inverse scale", Positive);
const CORRELATION_DRAW: &[(Suffix, &[&str])] = &[(Rng, &["int K, real eta -> matrix[K, K]"])];

pub static SECTIONS: &[Section<Distribution>] = &[
    section("unbounded_continuous_distributions#normal-id-glm", &[
        define("normal_id_glm", "Linear regression: a quicker `normal(alpha + x * beta, sigma)`.", &[Lpdf], outcome("real|vector[length]", Real), &[PREDICTORS, INTERCEPT, COEFFICIENTS, typed("real|vector[length]", "sigma", "standard deviation", Positive)]).regresses("normal"),
    ]),
    section("multivariate_discrete_distributions#multinomial-distribution", &[
        define("multinomial", "The counts in each of K categories that have probabilities `theta`.", &[Lpmf, Rng], COUNTS, &[typed("vector[K]", "theta", "vector of probabilities", Simplex)])
            .with(&[(Rng, &["vector[K] theta, int N -> array[K] int"])]),
    ]),
    section("multivariate_discrete_distributions#multinomial-distribution-logit-parameterization", &[
        define("multinomial_logit", "The counts in each of K categories that have probabilities `softmax(gamma)`.", &[Lpmf, Rng], COUNTS, &[typed("vector[K]", "gamma", "log odds", Real).role(Linked)]).links("multinomial", "softmax")
            .with(&[(Rng, &["vector[K] gamma, int N -> array[K] int"])]),
    ]),
    section("multivariate_discrete_distributions#dirichlet-multinomial-distribution", &[
        define("dirichlet_multinomial", "The counts in each of K categories whose probabilities are drawn from `dirichlet(alpha)`.", &[Lpmf, Rng], COUNTS, &[typed("vector[K]", "alpha", "concentration", Positive).role(Concentration)])
            .with(&[(Rng, &["vector[K] alpha, int N -> array[K] int"])]),
    ]),
    section("distributions_over_unbounded_vectors#multivariate-normal-distribution", &[
        define("multi_normal", "The multivariate normal distribution with mean `mu` and covariance matrix `Sigma`.", DRAWN, VECTORS, &[MEAN.role(Location), typed(SQUARE, "Sigma", "covariance matrix", Covariance).role(Scale)]).traits(&[Gaussian, ShapesNoise])
            .with(&[(Rng, &["array[...] vector[K]|array[...] row_vector[K] mu, matrix[K, K] Sigma -> array[...] vector[K]; depth 1"])]),
    ]),
    section("distributions_over_unbounded_vectors#multivariate-normal-distribution-precision-parameterization", &[
        define("multi_normal_prec", "The multivariate normal distribution with mean `mu` and covariance matrix `inverse(Omega)`.", &[Lpdf], VECTORS, &[MEAN, typed(SQUARE, "Omega", "precision matrix", Covariance)]),
    ]),
    section("distributions_over_unbounded_vectors#multi-normal-cholesky-fun", &[
        define("multi_normal_cholesky", "The multivariate normal distribution with mean `mu` and covariance matrix `L * L'`.", DRAWN, VECTORS, &[MEAN.role(Location), typed(SQUARE, "L", "Cholesky factor of the covariance", CholeskyCovariance).role(Scale)]).traits(&[Gaussian, ShapesNoise])
            .with(&[(Rng, &["array[...] vector[K]|array[...] row_vector[K] mu, matrix[K, K] L -> array[...] vector[K]; depth 1"])]),
    ]),
    section("distributions_over_unbounded_vectors#multivariate-gaussian-process-distribution", &[
        define("multi_gp", "Rows that are each normal with mean 0 and covariance matrix `Sigma / w[k]`.", &[Lpdf], outcome("matrix[K, N]", Real), &[typed("matrix[N, N]", "Sigma", "kernel matrix", Covariance), WEIGHTS]),
    ]),
    section("distributions_over_unbounded_vectors#multivariate-gaussian-process-distribution-cholesky-parameterization", &[
        define("multi_gp_cholesky", "Rows that are each normal with mean 0 and covariance matrix `L * L' / w[k]`.", &[Lpdf], outcome("matrix[K, N]", Real), &[typed("matrix[N, N]", "L", "Cholesky factor of the kernel matrix", CholeskyCovariance), WEIGHTS]),
    ]),
    section("distributions_over_unbounded_vectors#multivariate-student-t-distribution", &[
        define("multi_student_t", "The multivariate t distribution with `nu` degrees of freedom, location `mu` and scale matrix `Sigma`.", DRAWN, VECTORS, &[FREEDOM.role(TailWeight), LOCATION, SCALE])
            .with(&[(Rng, &["real nu, array[...] vector[K]|array[...] row_vector[K] mu, matrix[K, K] Sigma -> array[...] vector[K]; depth 1"])]),
    ]),
    section("distributions_over_unbounded_vectors#multi-student-t-cholesky-fun", &[
        define("multi_student_t_cholesky", "The multivariate t distribution with `nu` degrees of freedom, location `mu` and scale matrix `L * L'`.", DRAWN, VECTORS, &[FREEDOM.role(TailWeight), LOCATION, SCALE_FACTOR])
            .with(&[(Rng, &["real nu, array[...] vector[K]|array[...] row_vector[K] mu, matrix[K, K] L -> array[...] vector[K]; depth 1"])]),
    ]),
    section("distributions_over_unbounded_vectors#gaussian-dynamic-linear-models", &[
        define("gaussian_dlm_obs", "The observations of a linear Gaussian state-space model, one column for each time, with the states integrated out.", &[Lpdf], outcome("matrix[r, times]", Real), &[
            typed("matrix[n, r]", "F", "design matrix", Real),
            typed("matrix[n, n]", "G", "transition matrix", Real),
            typed("matrix[r, r]|vector[r]", "V", "observation covariance", Real),
            typed("matrix[n, n]", "W", "state covariance", Real),
            typed("vector[n]", "m0", "mean of the first state", Real),
            typed("matrix[n, n]", "C0", "covariance of the first state", Covariance),
        ]),
    ]),
    section("simplex_distributions#dirichlet-distribution", &[
        define("dirichlet", "The distribution of a simplex with concentrations `alpha`, and so mean `alpha / sum(alpha)`.", DRAWN, outcome("vectors", Simplex), &[typed("vectors", "alpha", "concentration", Positive).role(Concentration).or_infinite()])
            .with(&[(Rng, &["vector[K] alpha -> vector[K]"])]),
    ]),
    section("correlation_matrix_distributions#lkj-correlation", &[
        define("lkj_corr", "The LKJ distribution of a correlation matrix: flat where `eta` is 1, and nearer the identity above that.", DRAWN, outcome(SQUARE, Correlation), &[CONCENTRATION]).with(CORRELATION_DRAW),
    ]),
    section("correlation_matrix_distributions#cholesky-lkj-correlation-distribution", &[
        define("lkj_corr_cholesky", "The distribution of a Cholesky factor `y` for which `y * y'` follows `lkj_corr(eta)`.", DRAWN, outcome(SQUARE, CholeskyCorrelation), &[CONCENTRATION]).with(CORRELATION_DRAW),
    ]),
    section("deprecated_functions", &[
        define("lkj_cov", "A covariance matrix with LKJ correlations and lognormal standard deviations.", &[Lpdf], outcome(SQUARE, Covariance), &[
            typed("vector[K]", "mu", "mean of a log scale", Real), typed("vector[K]", "sigma", "standard deviation of a log scale", Positive), CONCENTRATION,
        ]),
    ]),
    section("covariance_matrix_distributions#wishart-distribution", &[
        define("wishart", "The Wishart distribution with `nu` degrees of freedom and mean `nu * Sigma`.", DRAWN, outcome(SQUARE, Covariance), &[FREEDOM, SCALE]),
    ]),
    section("covariance_matrix_distributions#wishart-cholesky-distribution", &[
        define("wishart_cholesky", "The distribution of a Cholesky factor `y` for which `y * y'` follows `wishart(nu, L * L')`.", DRAWN, outcome(SQUARE, CholeskyCovariance), &[FREEDOM, SCALE_FACTOR]),
    ]),
    section("covariance_matrix_distributions#inverse-wishart-distribution", &[
        define("inv_wishart", "The inverse Wishart distribution with `nu` degrees of freedom and scale matrix `Sigma`.", DRAWN, outcome(SQUARE, Covariance), &[FREEDOM, SCALE]),
    ]),
    section("covariance_matrix_distributions#inverse-wishart-cholesky-distribution", &[
        define("inv_wishart_cholesky", "The distribution of a Cholesky factor `y` for which `y * y'` follows `inv_wishart(nu, L * L')`.", DRAWN, outcome(SQUARE, CholeskyCovariance), &[FREEDOM, SCALE_FACTOR]),
    ]),
];
