//! On generated programs, compiled plans give the evaluator's density, gradient and random draws.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use stan_engine::Rng;

use super::folding::assert_folds_rightly;
use super::log_density;
use crate::support::{agrees, number};

const PRELUDE: &str = "
functions {
  real kink(real x, real y) { if (x > y) return sqrt(x - y); if (x < -1) { real t = y; t *= x; return t; } return x; }
  real settle(real x) { real y = 1 + x ^ 2; while (y > 1.5) y = sqrt(y); return y; }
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
    "if (E > 0) target += log_determinant(diag_matrix(rep_vector(s, 12)) + 0.1);",
    "x[n] ~ blur(E);",
    "y[n] ~ neg_binomial_2_log(tanh(E), s);",
    "if (E > 0) y[n] ~ binomial(3, p); else target += E;",
    "x[n] ~ normal(tanh(E), s) T[-3, ];",
];
const DRAWS: &[&str] = &[
    "v[n] = normal_rng(E, s);",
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

fn numbers(answer: &Value) -> Vec<f64> {
    let values = answer["values"].as_object().unwrap().values();
    [&answer["log_density"]]
        .into_iter()
        .chain(answer["gradient"].as_array().unwrap())
        .chain(values)
        .map(number)
        .collect()
}

#[test]
fn plans_agree_with_the_evaluator() {
    let programs = std::env::var("STAN_PROGRAMS").map_or(30, |count| count.parse().unwrap());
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
        let points = json!([0; 4].map(|_| reals(13 + n)));
        let (x, rows) = (reals(n), (0..n).map(|_| reals(6)).collect::<Vec<_>>());
        let g: Vec<i32> = (0..n).map(|_| rng.random_range(1..=n.min(5) as i32)).collect();
        let y: Vec<i32> = (0..n).map(|_| rng.random_range(0..2)).collect();
        let data = json!({"N": n, "x": x, "X": rows, "g": g, "y": y}).to_string();

        assert_folds_rightly(&source, &data, *[20, 150, 600].choose(&mut rng).unwrap());
        let [fast, slow] = [&[][..], &["--evaluator"]]
            .map(|flags| log_density(&source, &data, &points.to_string(), flags));
        assert_eq!((fast.0, slow.0), (0, 0), "seed {seed}\n{source}\n{}\n{}", fast.1, slow.1);
        for point in 0..4 {
            for (got, want) in
                numbers(&fast.1["points"][point]).into_iter().zip(numbers(&slow.1["points"][point]))
            {
                assert!(
                    agrees(got, want, 1e-8),
                    "{got} for {want} at point {point} with seed {seed}\n{source}"
                );
            }
        }
    }
}
