//! The outcomes and arguments of distributions.

use crate::{PRIORS, START, findings, holds, holds_with};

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
fn a_row_or_a_copy_needs_the_structure_too() {
    let rows = "for (n in 1:N) z[n] ~ categorical(t[n]');";
    let columns = "for (n in 1:N) z[n] ~ categorical(t[:, n]);";
    let chain = "target += hmm_marginal(rep_matrix(0, 2, N), t, [0.5, 0.5]');";
    holds(
        "outside-domain",
        &[
            ("matrix<lower=0>[2, 2] t;", chain, "warning"),
            ("row_stochastic_matrix[2, 2] t;", chain, ""),
            ("matrix<lower=0, upper=1>[N, 3] t;", rows, "warning"),
            ("matrix[3, N] t;", columns, "warning"),
            ("column_stochastic_matrix[N, 3] t;", rows, "warning"),
            ("row_stochastic_matrix[3, N] t;", "z ~ categorical(col(t, 1));", "warning"),
            ("matrix[N, 3] t;", "vector[3] u = to_vector(t[1]); z ~ categorical(u);", "warning"),
            ("array[3] real t;", "z ~ categorical(to_vector(t));", "warning"),
            ("matrix[2, 3] c;", "z ~ ordered_logistic(x, c[1]');", "warning"),
            ("row_stochastic_matrix[N, 3] t;", rows, ""),
            ("column_stochastic_matrix[3, N] t;", columns, ""),
            ("column_stochastic_matrix[3, N] u;", &format!("matrix[N, 3] t = u'; {rows}"), ""),
            ("row_stochastic_matrix[N, 3] u;", &format!("matrix[N, 3] t = u; {rows}"), ""),
            ("matrix[N, 3] t;", "z ~ categorical(softmax(t[1]'));", ""),
            ("array[2] simplex[3] t;", "z ~ categorical(to_vector(t[1]'));", ""),
        ],
    );
}

#[test]
fn wrong_link() {
    holds(
        "wrong-link",
        &[
            ("", "z ~ bernoulli(logit(a + b * x));", "warning"),
            ("", "real q = inv_Phi(a); y ~ normal(q, 1);", "warning"),
            ("", "z ~ bernoulli_logit(inv_logit(a));", "warning"),
            ("", "vector[N] m = exp(a + b * x); z ~ poisson_log(m);", "warning"),
            ("", "y ~ normal(logit(p), s); x ~ normal(logit(y), s);", ""),
            ("", "if (a > 0 && a < 1) y ~ normal(logit(a), s);", ""),
            ("", "z ~ poisson_log(a + exp(b)); z ~ bernoulli(inv_logit(a));", ""),
        ],
    );
    holds(
        "outside-domain",
        &[("", "z ~ bernoulli(logit(a));", ""), ("", "z ~ poisson(log(1 + s));", "")],
    );
}

#[test]
fn advice_keeps_the_rest_of_the_model() {
    // The parameters, the model, a part of the help, and what the fix writes.
    let cases = [
        ("real c;", "c ~ uniform(a, a + s);", "declare `c`", "<lower=a, upper=a + s>"),
        ("vector[N] c;", "for (n in 1:N) y[n] ~ normal(0, c[n]);", "declare `c`", "<lower=0>"),
        ("vector[3] c;", "y ~ normal(0, c[z]);", "declare `c`", "<lower=0>"),
        ("vector[2] c;", "y ~ normal(c[1], c[2]);", "make `c[2]` a parameter", ""),
        ("vector[N] c;", "for (n in 2:N) c[n] ~ gamma(2, 2);", "make `c[n]` a parameter", ""),
        ("real<lower=1> c;", "c ~ uniform(0, 8);", "`<lower=1, upper=8>`", ""),
        ("real<upper=5> c;", "y ~ normal(0, c);", "`<lower=0, upper=5>`", ""),
        ("real<lower=0, upper=1> c;", "c ~ uniform(20, 30);", "`<lower=20, upper=30>`", ""),
        ("real c; real<lower=0> d;", "c ~ uniform(0, d);", "cannot stand", ""),
        ("real c;", "real top = 3; c ~ uniform(0, top);", "cannot stand", ""),
        ("vector[N] c;", "for (n in 1:N) c[n] ~ uniform(0, y[n]);", "cannot stand", ""),
        ("real c, d;", "y ~ normal(d, c);", "declare `c`", ""),
        ("ordered[2] c;", "c ~ gamma(2, 2);", "`positive_ordered`", ""),
        ("real c;", "if (N > 9) c ~ gamma(2, 2); else c ~ normal(0, 1);", "other branch", ""),
        ("real c;", "if (N > 9) y ~ normal(0, c);", "declare `c`", "<lower=0>"),
        ("", "z ~ poisson(log(a + b * x));", "its inverse, `exp`", "exp"),
        ("", "z ~ bernoulli(logit(p));", "needs no `logit`", ""),
    ];
    for (parameters, model, help, edit) in cases {
        let mut found = findings(&format!("{START} {parameters} }} model {{ {PRIORS} {model} }}"));
        found.retain(|each| each.code.name.starts_with("outside-"));
        let [only] = &found[..] else { panic!("{model}: {found:?}") };
        assert!(
            only.help.as_ref().is_some_and(|text| text.contains(help)),
            "{model}: {:?}",
            only.help
        );
        assert_eq!(only.fixes.first().map_or("", |fix| &fix.edits[0].text), edit, "{model}");
    }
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
