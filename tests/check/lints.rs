//! Each lint on programs with its mistake, and on similar ones without.

use crate::support::Folder;

const START: &str = "data { int N; vector[N] x; vector[N] y; array[N] int z; }
    parameters { real a; real b; real<lower=0> s; real<lower=0, upper=1> p;";
const PRIORS: &str = "a ~ normal(0, 1); b ~ normal(0, 1); s ~ exponential(1); p ~ beta(2, 2);";

/// Each case is more parameters, statements of the model block, and the severity if it is flagged.
#[track_caller]
fn holds(code: &str, cases: &[(&str, &str, &str)]) {
    let folder = Folder::with(&[]);
    for (number, (parameters, model, _)) in cases.iter().enumerate() {
        folder.write(
            &format!("{number}.stan"),
            format!("{START} {parameters} }} model {{ {PRIORS} {model} }}"),
        );
    }
    let (status, found) = super::findings(&folder, &[]);
    assert_eq!(status, 0, "{found:?}");
    for (number, (_, model, wanted)) in cases.iter().enumerate() {
        let own = found
            .iter()
            .filter(|each| each.starts_with(&format!("{number}.stan")) && each.ends_with(code));
        let severities: Vec<&str> = own.filter_map(|each| each.split(' ').nth(1)).collect();
        assert_eq!(severities.join(" "), *wanted, "{model}");
    }
}

#[test]
fn unused_parameter() {
    holds(
        "unused-parameter",
        &[
            ("real c;", "", "warning"),
            ("real c;", "real d = 2 * c; print(d);", "warning"),
            ("vector[2] c;", "y ~ normal(size(c), 1);", "warning"),
            ("simplex[3] c;", "", "hint"),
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
            ("real<lower=0, upper=8> c;", "c ~ uniform(0, 10);", ""),
            ("real<lower=a, upper=a + s> c;", "c ~ uniform(a, a + s);", ""),
        ],
    );
}

#[test]
fn unassigned() {
    holds(
        "unassigned",
        &[
            ("", "real t; for (n in 1:N) t += y[n]; target += t;", "warning"),
            ("", "vector[N] m; for (n in 1:N) { y[n] ~ normal(m[n], 1); m[n] = a; }", "warning"),
            ("", "vector[N] m; for (n in 2:N) m[n] = m[n - 1] + a;", "warning"),
            ("", "real t; for (n in 1:N) { if (n > 1) target += t; t = a; }", ""),
            ("", "vector[N] m; for (n in 1:N) m[n] = n == 1 ? a : m[n - 1];", ""),
            (
                "",
                "vector[N] m; for (n in 1:N) { for (k in 1:n - 1) target += m[k]; m[n] = a; }",
                "",
            ),
            ("", "vector[N] m; for (n in 1:rows(m)) m[n] = a + sum(m[1:n - 1]);", ""),
        ],
    );
}

#[test]
fn partly_filled() {
    holds(
        "partly-filled",
        &[
            ("", "vector[N] m; for (n in 2:N) m[n] = a; y ~ normal(m, 1);", "warning"),
            (
                "",
                "matrix[2, N] m; for (n in 1:N - 1) m[:, n] = [a, b]'; target += sum(m);",
                "warning",
            ),
            ("", "vector[N] m; m[1] = b; for (n in 1:N - 1) m[n + 1] = a; y ~ normal(m, 1);", ""),
            ("", "vector[N] m; for (n in 2:N) m[n] = a; y[2:] ~ normal(m[2:], 1);", ""),
        ],
    );
}

#[test]
fn integer_division() {
    holds(
        "integer-division",
        &[
            ("", "target += 1 / 2 * a;", "warning"),
            ("", "y ~ normal(z[1] / N, 1);", "warning"),
            ("", "target += pow(s, 1 / 3);", "warning"),
            ("", "if (p > 1 / 2) target += fmin(p, 1 / 3);", "warning warning"),
            ("", "target += inv_logit(z[1] / N) + (N > 1 ? 1 / 2 : a);", "warning warning"),
            ("", "array[2] real t = {1 / 2, 1 / 2}; y ~ normal(t, 1);", "warning warning"),
            ("real<lower=0, upper=1 / 2> c;", "c ~ normal(0, 1) T[, 1 / 2];", "warning warning"),
            ("", "target += floor(N / 2) + lchoose(N, N / 2) + (N / 2 > 1) + y[abs(N / 2)];", ""),
            ("", "target += 4 / 2 * a + N * (N - 1) / 2 * b + y[N / 2] + N %/% 2 * a;", ""),
            ("", "z ~ binomial(N / 2, p); target += sum(head(y, N / 2));", ""),
        ],
    );
}

#[test]
fn chained_comparison() {
    holds(
        "chained-comparison",
        &[
            ("", "if (0 < a < 1) target += 1;", "warning"),
            ("", "if ((0 < a) < 1 || a < 0 == b < 0) target += 1;", ""),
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
            ("real<lower=0> c;", "log(c) ~ normal(0, 1); target += -log(c);", ""),
            ("real c;", "2 * c - a ~ normal(0, 1); log(y) ~ normal(a, s);", ""),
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
fn ratios_of_products() {
    holds(
        "unstable-form",
        &[
            ("", "target += prod(x) / (prod(x) + prod(y));", "hint"),
            ("", "real u = exp(sum(log(x))); real v = prod(y); target += u / (u + v);", "hint"),
            ("", "target += prod(x) / s;", ""),
        ],
    );
}

#[test]
fn a_link_that_may_be_given_infinity_stays() {
    holds(
        "unstable-form",
        &[
            ("", "z ~ categorical(softmax(a * x));", "hint"),
            ("", "z ~ categorical(softmax(a * x + log(y)));", ""),
            (
                "",
                "vector[N] u = a * x; u[1] = negative_infinity(); z ~ multinomial(softmax(u));",
                "",
            ),
        ],
    );
}

#[test]
fn unused_variable() {
    holds(
        "unused-variable",
        &[
            ("", "real t; t = a; z ~ poisson_log(x + y);", "hint"),
            ("", "for (n in 1:N) z ~ poisson_log(x + y);", ""),
        ],
    );
}

#[test]
fn a_run_shows_warnings_that_are_not_allowed_and_no_hints() {
    let program = "generated quantities {\nreal a = 1 / 2;\n{ real unused; }\n\
                   real b = 1 / 2;  // stan-ls: allow(integer-division)\n}";
    let (status, report) = Folder::with(&[("m.stan", program)]).json(&["run", "m.stan"]);
    let [found] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(status == 0 && found["code"] == "integer-division" && found["line"] == 2);
}
