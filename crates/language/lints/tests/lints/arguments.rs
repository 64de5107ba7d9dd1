//! The outcomes and arguments of distributions.

use crate::{holds, holds_with};

#[test]
fn outside_domain() {
    holds(
        "outside-domain",
        &[
            ("", "y ~ normal(0, b); x ~ normal(0, b);", "warning"),
            ("", "z ~ bernoulli(a + b * x);", "warning"),
            ("", "real q = 2 * p; z ~ bernoulli(q);", "warning"),
            ("", "z ~ bernoulli(exp(a));", "warning"),
            ("", "y ~ normal(a, 0);", "warning"),
            ("vector<lower=0, upper=1>[3] t;", "z ~ categorical(t);", "warning"),
            ("cholesky_factor_cov[N] L;", "y ~ multi_normal(x, L);", "warning"),
            ("", "z ~ bernoulli(1 - p); y ~ normal(a, s * exp(b)); x ~ normal(0, a * a);", ""),
            ("real<lower=0, upper=1 - p> q;", "z ~ bernoulli(p + q);", ""),
            ("", "if (b > 0) y ~ normal(0, b);", ""),
        ],
    );
}

#[test]
fn outside_support() {
    holds(
        "outside-support",
        &[
            ("real c;", "c ~ gamma(2, 2);", "warning"),
            ("real<lower=0> c;", "c ~ uniform(0, 8);", "warning"),
            ("real c;", "c ~ normal(0, 1) T[0, ];", "warning"),
            ("vector[3] t;", "t ~ dirichlet([1, 1, 1]');", "warning"),
            (
                "real c;",
                "target += log_mix(p, uniform_lpdf(c | -1, 1), normal_lpdf(c | 0, 3));",
                "",
            ),
            ("real c;", "real u = uniform_lpdf(c | -1, 1); target += log_sum_exp(u, -c^2);", ""),
            (
                "real c;",
                "target += log_mix(p, gamma_lpdf(c | 2, 2), normal_lpdf(c | 0, 3));",
                "warning",
            ),
            ("real<lower=0, upper=8> c;", "c ~ uniform(0, 10);", ""),
            ("real<lower=a, upper=a + s> c;", "c ~ uniform(a, a + s);", ""),
        ],
    );
}

#[test]
fn precision_as_scale() {
    holds(
        "precision-as-scale",
        &[
            (
                "real<lower=0> sigma;",
                "real tau = 1 / (sigma * sigma); y ~ normal(a, tau);",
                "warning",
            ),
            ("real<lower=0> tau;", "real sigma = 1 / sqrt(tau); y ~ normal(a, tau);", "warning"),
            ("real<lower=0> sigma;", "y ~ normal(a, sigma ^ 2);", "warning"),
            ("real c;", "c ~ normal(0, 1.0E-6);", "warning"),
            ("real<lower=0> tau;", "real sigma = 1 / sqrt(tau); y ~ normal(a, sigma);", ""),
            (
                "real<lower=0> tau; vector[3] v;",
                "v ~ normal(0, tau); sum(v) ~ normal(0, 0.001);",
                "",
            ),
        ],
    );
}

#[test]
fn an_argument_is_checked_where_it_is_passed_to_a_function() {
    holds_with(
        "void fit_lp(vector u, real scale) { u ~ normal(0, scale); }
         void careful_lp(vector u, real scale) { if (scale <= 0) return; u ~ normal(0, scale); }",
        "outside-domain",
        &[
            ("", "fit_lp(x, s); fit_lp(y, b);", "warning"),
            ("", "fit_lp(x, s); careful_lp(y, b);", ""),
        ],
    );
}
