//! On generated programs, compiled plans give the evaluator's density, gradient, refusals and draws.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use stan_engine::{Model, Rng};

use super::folding::assert_folds_rightly;

/// A piece so long that nothing is folded.
const WHOLE: usize = 1 << 30;

const PRELUDE: &str = "
functions {
  real kink(real x, real y) { if (x > y) return sqrt(x - y); if (x < -1) { real t = y; t *= x; return t; } return x; }
  real settle(real x) { real y = 1 + x ^ 2; while (y > 1.5) y = sqrt(y); return y; }
  real root(real x) { if (x < 0) reject(x); return sqrt(x + 0.1); }
  real folded(real x, real y) { if (x > 0) { if (y > x) return root(y - x); if (y <= x) return root(x); reject(x); } return -x; }
  real blur_lpdf(real y, real mean) { return normal_lupdf(y | mean, 2); }
}
data { int N; vector[N] x; matrix[N, 6] X; array[N] int g; array[N] int y; }
parameters { real a; real<lower=0> s; real<lower=0, upper=1> p; vector[6] b; simplex[5] w; vector[N] u; }";

/// `E` stands for an expression, `S` for a statement; `n` is the loop's counter.
const LEAVES: &[&str] = &[
    "a",
    "s",
    "p",
    "x[n]",
    "b[g[n]]",
    "w[g[n]]",
    "u[n]",
    "v[n]",
    "v[N + 1 - n]",
    "carry",
    "y[n]",
    "0.5",
    "X[n] * b",
];
const OPERATIONS: &[&str] = &[
    "(E + E)",
    "(E - E)",
    "(E * E)",
    "(E / (1 + square(E)))",
    "tanh(E)",
    "inv_logit(E)",
    "log1p_exp(E)",
    "log_sum_exp(E, E)",
    "fmax(E, E)",
    "abs(E)",
    "(E > E ? E : E)",
    "(E < 0.1 && E > -0.2)",
    "kink(E, E)",
    "settle(E)",
    "folded(E, E)",
    "(u[n] > 0 ? root(u[n]) : E)",
    "(a > 0 && root(a) > E)",
    "(v[n] < 0 || root(v[n]) < E)",
    "(exp(a) * g[n] / 10 > exp(a) * 3 / 10)",
    "(0.1 * (3 * (s * g[n])) == 0.3 * (s * g[n]))",
    "(exp(u[n] + X[n] * b) == exp(u[1] + X[1] * b))",
    "floor(p * g[n] / 3 / p * 3)",
    "step(log1p_exp(a * g[n]) - log1p_exp(a * 2))",
    "log_mix(p, E, E)",
    "Phi(E)",
    "lgamma(1 + exp(tanh(E)))",
    "sort_asc({1.0 * E, E})[1]",
];
const STATEMENTS: &[&str] = &[
    "v[n] = tanh(E);",
    "carry = tanh(E);",
    "v[g[n]] += 0.1 * tanh(E);",
    "if (E > 0.3) { S } else { S }",
    "if (y[n]) { S }",
    "if (E > 0) { if (E > E) { S } else if (E < 0.5) { S } } else { if (E > 0) { S } }",
    "if (u[n] > 0) { if (u[n] < 0) reject(n); S }",
    "if (b[1] > 0.3) { if (b[2] > 0) { if (E > 0) reject(n); } else { S } }",
    "if (b[3] > 0.7) { if (E > 0) reject(n); else carry = root(-1); }",
    "if (E < 0) { real t = E; carry = sin(t); }",
    "if (E > 40) continue;",
    "{ int j = 1 + (E > 0); v[j] = v[3 - j] * b[j]; }",
    "while (abs(carry) > 0.4) { real t = carry / 2; carry = t; }",
];
const DENSITIES: &[&str] = &[
    "x[n] ~ normal(E, s);",
    "x[n] ~ normal(a + b[g[n]] + X[n] * b, s);",
    "y[n] ~ bernoulli_logit(E);",
    "y[n] ~ poisson_log(tanh(E));",
    "x[n] ~ student_t(1 + s, E, 1 + p);",
    "g[n] ~ categorical(w);",
    "target += E;",
    "target += (n > 1) * log(b[4] + 0.8 + (n > 1));",
    "if (b[5] > 0) 0.5 ~ uniform(-1, b[6] + 1.1);",
    "if (E > 0) target += log_determinant(diag_matrix(rep_vector(s, 12)) + 0.1);",
    "x[n] ~ blur(E);",
    "y[n] ~ neg_binomial_2_log(tanh(E), s);",
    "if (E > 0) y[n] ~ binomial(3, p); else target += E;",
    "x[n] ~ normal(tanh(E), s) T[-3, ];",
];
const DRAWS: &[&str] = &[
    "v[n] = normal_rng(E, s);",
    "k[n] = binomial_rng(1, p); v[n] = (mean(k[:n]) > mean(y[:n])) + sum(k) / 10.0;",
    "k[n] = neg_binomial_2_rng(s, 3); v[n] = neg_binomial_2_lpmf(k[n] | s, 3) - neg_binomial_2_lpmf(y[n] | s, 3);",
    "v[n] = student_t_lpdf(x[n] | 3, E, s) + beta_lpdf(p | s, 2) + poisson_lpmf(y | s);",
    "v[n] = beta_lpdf(0 | 1 + bernoulli_rng(p), 2) > 0;",
    "v[n] = (X * b)[n] + log_sum_exp(u) + s ^ 3 + softmax(b)[g[n]] + tgamma(s);",
    "k[n] = poisson_log_rng(tanh(E));",
    "k[n] = bernoulli_logit_rng(E); carry = lognormal_rng(-k[n], p);",
    "k[n] = categorical_rng(w) * bernoulli_rng(p);",
    "k[n] = categorical_logit_rng(tanh(E) * b) - categorical_rng([0, p, 0, 1 - p, 0]');",
    "k[n] = ordered_logistic_rng(tanh(E), [-s, p]') - ordered_probit_rng(a, [0, 1]');",
    "v[1:2] = multi_normal_rng([a, tanh(E)]', [[s + 1, p], [p, 1]]);",
    "carry = categorical_logit_rng(rep_vector(a, 70)) * 0.01;",
    "carry = k[n] > 0 ? E : uniform_rng(0, 1);",
    "while (carry < 0) carry = normal_rng(0, s);",
    "if (bernoulli_rng(p)) v[n] = w[categorical_rng(w)]; else k[n] = poisson_rng(s);",
    "v[n] = (sum(k) + max(head(k, 2)) + abs(k[1] - 1)) * 0.1 + dirichlet_rng(w + 1)[2];",
];

fn expand(rng: &mut Rng, pattern: &str, depth: u32) -> String {
    let part = |letter: char| match letter {
        'E' if depth == 0 || rng.random_bool(0.3) => format!("({})", LEAVES.choose(rng).unwrap()),
        'E' => {
            let operation = OPERATIONS.choose(rng).unwrap();
            expand(rng, operation, depth - 1)
        }
        'S' => {
            let statement =
                STATEMENTS[..if depth == 0 { 3 } else { STATEMENTS.len() }].choose(rng).unwrap();
            expand(rng, statement, depth.saturating_sub(1))
        }
        _ => letter.to_string(),
    };
    pattern.chars().map(part).collect()
}

fn loops(rng: &mut Rng, special: &[&str]) -> String {
    let one_loop = |_| {
        let body = format!("S {} S", special.choose(rng).unwrap());
        format!("  for (n in 1:N) {{ {} }}\n", expand(rng, &body, 2))
    };
    (0..2).map(one_loop).collect()
}

fn has_plans(model: &Model) -> bool {
    !model.describe_plans().contains("the evaluator")
}

#[test]
fn plans_agree_with_the_evaluator() {
    let programs = std::env::var("STAN_PROGRAMS").map_or(30, |count| count.parse().unwrap());
    let (mut planned, mut valid) = (0, 0);
    for seed in 0..programs {
        let mut rng = Rng::seed_from_u64(seed);
        let n = *[2, 9, 45].choose(&mut rng).unwrap();
        let locals = "vector[N] v = 0.5 * u; real carry = a;";
        let (model, generated) = (loops(&mut rng, DENSITIES), loops(&mut rng, DRAWS));
        let source = format!(
            "{PRELUDE}\nmodel {{ {locals}\n{model} target += sum(v) * carry; }}\n\
             generated quantities {{ {locals} array[N] int k = rep_array(0, N);\n{generated} }}"
        );
        let mut reals =
            |count: usize| (0..count).map(|_| rng.random_range(-1.5..1.5)).collect::<Vec<f64>>();
        let (x, rows) = (reals(n), (0..n).map(|_| reals(6)).collect::<Vec<_>>());
        let g: Vec<i32> = (0..n).map(|_| rng.random_range(1..=n.min(5) as i32)).collect();
        let y: Vec<i32> = (0..n).map(|_| rng.random_range(0..2)).collect();
        let data = json!({"N": n, "x": x, "X": rows, "g": g, "y": y}).to_string();

        for longest_piece in [WHOLE, *[20, 150, 600].choose(&mut rng).unwrap()] {
            let (model, points) = assert_folds_rightly(&source, &data, longest_piece);
            if longest_piece == WHOLE && points > 0 {
                assert!(has_plans(&model), "no plan with seed {seed}\n{source}");
                (planned, valid) = (planned + 1, valid + points as u64);
            }
        }
    }
    assert!(10 * planned >= 9 * programs, "only {planned} programs have valid points");
    let refused = 8 * planned - valid;
    assert!(2 * refused >= planned && valid > refused, "{valid} valid points, {refused} refused");
}

/// At how many of eight points a model of `a` and `b` is valid, by its plans and by the evaluator.
fn valid_points(statements: &str) -> usize {
    let source = format!(
        "functions {{ real root(real x) {{ if (x < 0) reject(x); return sqrt(x); }} }}
         transformed data {{ vector[40] x = linspaced_vector(40, 1, 2); }}
         parameters {{ real a, b; }} model {{ {statements} }}"
    );
    let (model, valid) = assert_folds_rightly(&source, "{}", WHOLE);
    assert!(has_plans(&model), "{statements}");
    valid
}

#[test]
fn a_rejection_inside_a_branch_rules_out_only_its_own_points() {
    for sign in ["", "-"] {
        for statements in [
            "if (c > 0) { if (c < 0) reject(c); }",
            "target += c > 0 ? root(c) : 0;",
            "target += c > 0 && root(c) > 0.5;",
            "if (c > 5) { if (b > 0) reject(c); else reject(b); }",
        ] {
            assert_eq!(valid_points(&format!("real c = {sign}a; {statements}")), 8, "{statements}");
        }
    }
}

#[test]
fn leaving_the_support_in_one_arm_rules_out_only_its_own_points() {
    for sign in ["", "-"] {
        let valid = valid_points(&format!("if (a > -5) 0 ~ uniform(-2, {sign}b);"));
        assert!((1..8).contains(&valid));
    }
}

#[test]
fn zero_times_nan_is_nan() {
    for statements in [
        "target += 0 * log(a);",
        "target += b + log(a) - log(a);",
        "x ~ normal(b + 0 * x * log(a), 1);",
        "x ~ normal(b + log(a) - log(a), 1);",
        "target += tanh([0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0] * append_row(log(a), b * x[:16]));",
        "target += tanh(append_col(0 * x, diag_matrix(x)) * append_row(log(a), b * x));",
        // The zeros of a matrix that also holds parameters are not recorded at all.
        "target += tanh([0, b] * [log(a), b]');",
        "x[:2] ~ normal([[0, b], [0, 1]] * [log(a), b]', 1);",
        "x[:2] ~ normal([[0, b], [0, 1]] * [exp(1e5 * a), b]', 1);",
        "target += (diag_matrix([b, b]') * log(a))[1, 2];",
        "target += diag_pre_multiply([log(a), 1], [[b, 0], [b, b]])[1, 2];",
        "if (b < 5) target += tanh([0, b] * [log(a), b]');",
    ] {
        assert!((1..8).contains(&valid_points(statements)), "{statements}");
    }
}

#[test]
fn zero_times_nan_that_the_program_handles_rejects_no_point() {
    assert_eq!(valid_points("real z = [0, b] * [log(a), b]'; target += is_nan(z) ? a : z;"), 8);
}

#[test]
fn a_gaussian_keeps_tiny_coefficients() {
    assert_eq!(valid_points("log(x) ~ normal(a + (1e-170 * x) * exp(b + 391), 1);"), 8);
    assert_eq!(valid_points("1e-170 * log(x) ~ normal(1e-170 * a, 1e-170 * exp(b));"), 8);
}

#[test]
fn exact_powers_of_one_base_are_the_evaluators() {
    let statements = "for (n in 1:80) target += floor(1e3 * inv_logit(a) ^ (n % 9 * 0.5 - 1) + n);";
    assert_eq!(valid_points(statements), 8);
}
