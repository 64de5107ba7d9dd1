//! Programs that stanc 2.40 accepts or rejects, and the one error that each mistake gives.

use super::{check, codes};

/// Functions for the cases to call.
const FUNCTIONS: &str = "functions {
  real fixed(data real x) { return x; }
  real either(int a, real b) { return 1; }
  real either(real a, int b) { return 2; }
  void add_lp(real x) { x ~ std_normal(); }
  real own_lpdf(real y, real mu) { return normal_lupdf(y | mu, 1); }
  vector slope(real t, vector y, real rate) { return -rate * y; }
  real part_lpmf(array[] int n, int first, int last, real mu) { return poisson_lupmf(n | mu); }
  real fit(vector theta, real a) { return a; }
  matrix kernel(real a) { return [[a]]; }
  real area(real x, real xc, array[] real t, array[] real r, array[] int i) { return x; }
}
data { int N; array[N] int n; vector[N] y; matrix[N, N] X; }
parameters { real mu; vector[N] v; }";

fn in_model(body: &str) -> String {
    format!("{FUNCTIONS}\nmodel {{ {body} }}")
}

#[test]
fn accepts_valid_statements() {
    for body in [
        "y ~ normal(X * v + mu, 1) T[0, 5]; n ~ poisson(1) T[1, ]; mu ~ own(0); add_lp(1);",
        "real a = fixed(y[1] * rows(v)); int k; a = fixed(k); a = fixed((mu, 1.0).2);",
        "real exp = 1; real normal = exp(exp); normal ~ normal(0, 1);",
        "tuple(real, complex) t = (1, 2); real a; (a, t.2) = t; t.2 .*= 2;",
        "array[1] vector[N] z = ode_rk45_tol(slope, v, 0, {1}, 1e-6, 1e-6, 100, 1);",
        "target += reduce_sum(part_lupmf, n, 1, mu) + integrate_1d(area, 0, 1, {mu}, {1}, n);",
        "real kernel; target += laplace_marginal(fit, (1,), 1, kernel, (mu,));",
        "row_vector[2] r = X[1, {1, 2}]; vector[N] c = X[:, 1]; for (x in X) print(x, \"!\");",
        "if (1 < 2 < 3) real a; real a = N ? 1 : 2.5;",
    ] {
        assert_eq!(codes(&in_model(body)), [""; 0], "{body}");
    }
}

#[test]
fn each_mistake_in_a_statement_gives_one_error() {
    for (body, code) in [
        ("real a = missing + 1; a = exp(missing[1]) * v;", "unknown-variable"),
        ("y ~ nromal(0, 1); y ~ nromal(1, 1);", "unknown-function"),
        ("for (N in 1:2) { }", "duplicate-name"),
        ("real var; var = 1;", "reserved-name"),
        ("real test_model;", "reserved-name"),
        ("real a = fixed;", "invalid-function-use"),
        ("real a = add_lp(1);", "invalid-function-use"),
        ("real a = fmax(y, X) + 1;", "no-overload"),
        ("real a = either(1, 1);", "ambiguous-call"),
        ("real a; a = fixed(a);", "data-only"),
        ("print(fixed(mu > 0));", "data-only"),
        ("print(ode_rk45_tol(slope, v, 0, {1}, mu, 1, 1, 1));", "data-only"),
        ("print(ode_rk45(slope, v, 0, {1}));", "invalid-callback"),
        ("print(ode_rk45(slope, v, 0, {1}, v));", "invalid-callback"),
        ("target += laplace_marginal(fit, 1, 1, kernel, (1,));", "no-overload"),
        ("target += normal_lpdf(y, 0, 1);", "vertical-bar"),
        ("int k = 1.5;", "type-mismatch"),
        ("print({1, v});", "type-mismatch"),
        ("vector[N] w = v * v + 1;", "invalid-operands"),
        ("int k; k += 0.5;", "invalid-operands"),
        ("real a = y[mu] + v[1];", "invalid-index"),
        ("real a = y[1, 2];", "invalid-index"),
        ("mu = 1;", "invalid-assignment"),
        ("vector[2] w; (w[1], w[2]) = (1, 2);", "invalid-assignment"),
        ("vector[2] w; w[rows(w)] = 1;", "invalid-assignment"),
        ("n ~ poisson(1) T[0.5, ];", "invalid-truncation"),
        ("mu ~ own(0) T[0, ];", "invalid-truncation"),
        ("print(2147483648);", "integer-too-large"),
        ("print(normal_rng(0, 1));", "wrong-block"),
        ("jacobian += 1;", "wrong-block"),
        ("break;", "outside-loop"),
        ("return;", "invalid-return"),
        ("exp(1);", "unused-value"),
        ("real ; a = 1;", "unexpected-token"),
        ("array[2 2] real a; a[1, 1] = 1;", "unexpected-token"),
        ("double a; a = 1; y ~ normal(a, 1);", "invalid-declaration"),
        ("real a = exp(mu, ; a ~ normal(0, 1);", "unexpected-token"),
    ] {
        assert_eq!(codes(&in_model(body)), [code], "{body}");
    }
}

#[test]
fn declarations_follow_the_rules_of_their_block() {
    for (text, expected) in [
        ("parameters { array[2] int z; } model { z ~ poisson(1); }", &["integer-parameter"][..]),
        ("transformed parameters { tuple(real, int) t; }", &["integer-transformed-parameter"]),
        ("generated quantities { int n; vector[n] v; { vector[n] w; } }", &["invalid-size"]),
        ("data { int<lower=0.5> n; array[2] int<lower=0.5> k; }", &["invalid-bound"]),
        ("data { vector[2] v; array[3] vector<lower=v>[2] w; }", &["invalid-bound"]),
        ("model { real a; } generated quantities { real b = a; }", &["unknown-variable"]),
        ("generated quantities { real a = normal_lupdf(1 | 0, 1); }", &["wrong-block"]),
        ("functions { real f(real x) { if (x > 0) return 1; } }", &["invalid-return"]),
        ("functions { real f() { while (1) { } } real g() { reject(\"no\"); } }", &[]),
        ("functions { real f() { while (1) { if (1) break; return 1; } } }", &["invalid-return"]),
        ("functions { real f(real x); }", &["undefined-function"]),
        ("functions { real f(); real f() { return 1; } }", &["deprecated"]),
        ("functions { real exp(real x) { return x; } }", &["duplicate-name"]),
        ("functions { real f_lpdf(int n) { return 1; } }", &["invalid-density"]),
        ("functions {\n#include absent\n} model { print(lost(1)); }", &["include-not-found"]),
    ] {
        assert_eq!(codes(text), expected, "{text}");
    }
}

#[test]
fn help_speaks_to_a_learner() {
    for (body, words) in [
        ("y ~ dnorm(mu, 4);", "takes a precision"),
        ("n[1] ~ multinomial(v);", "use `categorical`"),
        ("y ~ normal(X, 1);", "reals mu, reals sigma"),
        ("y ~ bernoulli(0.5);", "for integers"),
        ("real sigma; print(sigam);", "did you mean `sigma`?"),
        ("print(TRUE);", "1 for true"),
        ("print(c(1, 2));", "`{1, 2, 3}`"),
        ("print(rnorm(0, 1));", "`normal_rng`"),
        ("print(poisson_lpdf(1 | 1));", "`poisson_lpmf`"),
        ("print(v * v);", "`.*`"),
        ("real p; logit(p) = mu;", "inv_logit"),
    ] {
        let help = check(&in_model(body)).diagnostics[0].help.clone().unwrap_or_default();
        assert!(help.contains(words), "{body}: {help}");
    }
}
