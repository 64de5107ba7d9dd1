//! What reaches the target: priors, likelihoods and Jacobians.

use crate::{findings, holds, holds_with};

#[test]
fn unused_parameter() {
    holds(
        "unused-parameter",
        &[
            ("real c;", "", "warning"),
            ("real c;", "real d = 2 * c; print(d);", "warning"),
            ("vector[2] c;", "y ~ normal(size(c), 1);", "warning"),
            ("vector[2] c;", "for (each in c) print(each);", "warning"),
            ("simplex[3] c;", "", "hint"),
            ("vector[0] c; array[2, 0] real d;", "", ""),
            ("real c;", "real d = 2 * c; vector[N] e = d * x; y ~ normal(e, 1);", ""),
            ("real c;", "if (c > 0) target += 1;", ""),
        ],
    );
}

#[test]
fn missing_prior() {
    holds(
        "missing-prior",
        &[
            ("vector<lower=0>[3] c; simplex[3] t;", "t ~ dirichlet(c);", "warning"),
            (
                "real<lower=0> k; real<lower=0, upper=1> t;",
                "t ~ beta(k * p, k * (1 - p));",
                "warning",
            ),
            ("real<lower=1> nu;", "y ~ student_t(nu, a, s);", "warning"),
            (
                "real c;",
                "target += log_mix(p, normal_lpdf(y[1] | a, s), normal_lpdf(y[1] | c, s));",
                "warning",
            ),
            ("real<lower=1> nu;", "nu ~ gamma(2, 0.1); y ~ student_t(nu, a, s);", ""),
            ("real<lower=1, upper=50> nu;", "y ~ student_t(nu, a, s);", ""),
            ("real c; real<lower=0> d;", "y ~ normal(c, d);", ""),
        ],
    );
}

#[test]
fn unused_likelihood() {
    holds(
        "unused-likelihood",
        &[
            ("", "real l = normal_lpdf(y | a, s);", "warning"),
            ("", "real l = normal_lpdf(y | a, s); target += l;", ""),
            ("", "real l = normal_lpdf(y | a, s); x ~ normal(a, s);", ""),
        ],
    );
}

#[test]
fn missing_jacobian() {
    holds(
        "missing-jacobian",
        &[
            ("real<lower=0> c;", "log(c) ~ normal(0, 1);", "warning"),
            ("real<lower=0> c;", "real d = 1 / c; d ~ gamma(2, 2);", "warning"),
            ("", "log(s) ~ normal(0, 1);", "hint"),
            ("real<lower=0> c;", "target += normal_lpdf(log(c) | 0, 1);", "warning"),
            ("real<lower=0> c;", "real l = normal_lpdf(log(c) | 0, 1); target += l;", "warning"),
            ("real<lower=0> c;", "target += normal_lpdf(log(c) | 0, 1) - log(c);", ""),
            ("real<lower=0> c;", "print(normal_lpdf(log(c) | 0, 1));", ""),
            ("real<lower=0> c;", "log(c) ~ normal(0, 1); target += -log(c);", ""),
            ("real c;", "2 * c - a ~ normal(0, 1); log(y) ~ normal(a, s);", ""),
        ],
    );
}

#[test]
fn a_residual_needs_no_jacobian_unless_a_parameter_scales_it() {
    holds(
        "missing-jacobian",
        &[
            ("real c;", "y - exp(c) * x ~ normal(0, s);", ""),
            ("real c;", "vector[N] e = exp(c * x) - log(y); e / 2 ~ normal(0, s);", ""),
            ("real c;", "for (n in 2:N) y[n] - a - c * (y[n - 1] - a) ~ normal(0, s);", ""),
            ("real c;", "target += normal_lpdf(exp(c * x) | y, s);", ""),
            ("vector<lower=0>[N] c;", "log(c) ~ normal(x, 1);", "warning"),
            ("real<lower=0> c;", "(y - a) / c ~ std_normal();", "warning"),
            ("real<lower=0> c;", "log(c) - N ~ std_normal();", "warning"),
        ],
    );
}

#[test]
fn functions_are_followed_with_the_arguments_of_each_call() {
    let functions = "
        void on_log_lp(real u) { log(u) ~ std_normal(); }
        void adjusted_lp(real u) { log(u) ~ std_normal(); target += -log(u); }
        real own_lpdf(real u) { return std_normal_lpdf(log(u)) - log(u); }
        void robust_lp(vector u, real nu) { u ~ student_t(nu, 0, 1); }
        void both_lp(vector u, real nu) { nu ~ gamma(2, 0.1); robust_lp(u, nu); }
        real first(real kept, real ignored) { return kept; }";
    let positive = "real<lower=0> c;";
    holds_with(
        functions,
        "missing-jacobian",
        &[
            (positive, "on_log_lp(c);", "warning"),
            (positive, "on_log_lp(y[1]); adjusted_lp(c);", ""),
            (positive, "c ~ own();", ""),
        ],
    );
    holds_with(
        functions,
        "missing-prior",
        &[(positive, "robust_lp(y, c);", "warning"), (positive, "both_lp(y, c);", "")],
    );
    holds_with(
        functions,
        "unused-parameter",
        &[
            (positive, "y ~ normal(first(a, c), 1);", "warning"),
            (positive, "y ~ normal(first(c, a), 1);", ""),
        ],
    );
}

#[test]
fn a_program_without_a_model_has_no_posterior_to_warn_of() {
    let with = |model: &str| {
        findings(&format!(
            "data {{ real y; }} parameters {{ real mu; }} {model}
             generated quantities {{ real log_lik = normal_lpdf(y | mu, 1); }}"
        ))
    };
    assert!(with("").is_empty() && with("model { }").is_empty());
    assert_eq!(with("model { print(mu); }").len(), 2);
}

#[test]
fn repeated_likelihood() {
    holds_with(
        "void fit_lp(vector u, real m) { u ~ normal(m, 1); }",
        "repeated-likelihood",
        &[
            ("", "y ~ normal(a, s); target += normal_lpdf(y | a, s);", "warning"),
            ("", "y ~ normal(a * x, s); for (n in 1:N) y[n] ~ normal(a * x[n], s);", "warning"),
            ("", "log(y) ~ normal(a, s); log(y) ~ normal(a, s);", "warning"),
            ("", "real m = a; m += b; y ~ normal(m, s); y ~ normal(m, s);", "warning"),
            ("", "fit_lp(y, a); y ~ normal(a, 1.0);", "warning"),
            ("", "if (N > 1) { y ~ normal(a, s); y ~ normal(a, s); }", "warning"),
            (
                "",
                "for (i in 2:N) y[i] ~ normal(a, s); for (j in 2:N) y[j] ~ normal(a, s);",
                "warning",
            ),
            (
                "",
                "vector[N] l; for (n in 1:N) l[n] = normal_lpdf(y[n] | a, s);
                 target += sum(l); y ~ normal(a, s);",
                "warning",
            ),
            ("", "for (n in 1:N) y ~ normal(a + b * x[n], s);", "warning"),
            ("", "for (n in 1:N) if (n == 1) y ~ normal(a, s);", ""),
            ("", "fit_lp(y, a); fit_lp(x, a); y[1] ~ normal(a, s); y[2] ~ normal(a, s);", ""),
            ("", "y[:2] ~ normal(a, s); y[2:] ~ normal(a, s);", ""),
            ("", "if (N > 1) y ~ normal(a, s); else y ~ normal(a, s);", ""),
            ("", "real m = a; y ~ normal(m, s); m = b; y ~ normal(m, s);", ""),
            ("", "y ~ normal(a, s); target += -normal_lpdf(y | a, s);", ""),
            ("", "target += log_mix(p, normal_lpdf(y | a, s), normal_lpdf(y | a, s));", ""),
            (
                "",
                "for (n in 1:N) { if (z[n]) continue; y[n] ~ normal(a, s); }
                 for (n in 1:N) { if (!z[n]) continue; y[n] ~ normal(a, s); }",
                "",
            ),
        ],
    );
}
