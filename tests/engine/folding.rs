//! A trace that is folded while it is recorded gives the evaluator's answers, and as good a plan.

use rand::{RngExt, SeedableRng};
use serde_json::json;
use stan_engine::{Model, Rng, Settings};
use stan_project::Workspace;

use crate::support::{Folder, agrees};

const ROWS: usize = 2500;
const PRELUDE: &str = "
functions {
  real mixture_lpdf(vector y, real a, real p) {
    real total = 0;
    for (n in 1:rows(y)) total = total + log_mix(p, normal_lpdf(y[n] | a, 1), std_normal_lpdf(y[n]));
    return total;
  }
  real part_lpdf(array[] real y, int from, int to, matrix X, vector b, real s) {
    return normal_lupdf(y | X[from:to] * b, s);
  }
}
data { int N; vector[N] x; vector[N] y; matrix[N, 6] X; array[N] int g; array[N] int z; }
parameters { real a; real<lower=0> s; real<lower=0, upper=1> p; vector[6] b; ordered[2] c; }";

/// A model that is traced in pieces of `longest_piece` operations, or else left to the evaluator.
pub fn model(source: &str, data: &str, longest_piece: Option<usize>) -> Model {
    let folder = Folder::with(&[("model.stan", source), ("model.data.json", data)]);
    let mut loaded = Workspace::default().load(&folder.path("model.stan")).unwrap();
    let settings = Settings { longest_piece, ..Settings::default() };
    let program = loaded.program.unwrap_or_else(|| panic!("{:?}", loaded.diagnostics));
    let mut model =
        Model::new(program, loaded.sources, &loaded.data, settings, &mut loaded.diagnostics)
            .unwrap();
    if longest_piece.is_some() {
        model.accelerate(None);
    }
    model
}

/// The log density and its gradient, and a draw. Both are empty for a point that is rejected: a new
/// worker takes a plan's word for that.
fn answer(model: &Model, point: &[f64]) -> [Vec<f64>; 2] {
    let (mut gradient, mut values) = (vec![0.0; point.len()], vec![0.0; model.column_count()]);
    let mut worker = model.worker();
    match worker.log_density(point, &mut gradient) {
        Ok(log_density) if log_density.is_finite() => {
            worker.values(point, &mut Rng::seed_from_u64(3), &mut values).unwrap();
            [[vec![log_density], gradient].concat(), values]
        }
        _ => Default::default(),
    }
}

/// Holds plans to the evaluator at eight points: they must refuse the same ones, and give the very
/// same values. Gives the traced model, and how many of the points are valid.
pub fn assert_folds_rightly(source: &str, data: &str, longest_piece: usize) -> (Model, usize) {
    let [folded, evaluated] = [Some(longest_piece), None].map(|piece| model(source, data, piece));
    let (mut rng, mut valid) = (Rng::seed_from_u64(2), 0);
    for _ in 0..8 {
        let point: Vec<f64> =
            (0..folded.dimension()).map(|_| rng.random_range(-1.0..1.0)).collect();
        let (got, want) = (answer(&folded, &point), answer(&evaluated, &point));
        for ((got, want), tolerance) in got.iter().zip(&want).zip([1e-8, 0.0]) {
            assert_eq!(got.is_empty(), want.is_empty(), "only one refuses {point:?}\n{source}");
            let odd = got.iter().zip(want).position(|(&x, &y)| !agrees(x, y, tolerance));
            let odd = odd.map(|position| (position, got[position], want[position]));
            assert_eq!(odd, None, "with tolerance {tolerance} at {point:?}\n{source}");
        }
        valid += usize::from(!want[0].is_empty());
    }
    (folded, valid)
}

fn data() -> String {
    let mut rng = Rng::seed_from_u64(1);
    let mut reals = |count| (0..count).map(|_| rng.random_range(-1.5..1.5)).collect::<Vec<f64>>();
    let (x, y, rows) = (reals(ROWS), reals(ROWS), (0..ROWS).map(|_| reals(6)).collect::<Vec<_>>());
    let g: Vec<i32> = (0..ROWS).map(|_| rng.random_range(1..=6)).collect();
    let z: Vec<i32> = (0..ROWS).map(|_| rng.random_range(1..=3)).collect();
    json!({"N": ROWS, "x": x, "y": y, "X": rows, "g": g, "z": z}).to_string()
}

/// How many times costlier the plan is for having been folded.
fn cost_of_folding(statements: &str) -> f64 {
    let (source, data) = (format!("{PRELUDE} model {{ {statements} }}"), data());
    let (folded, valid) = assert_folds_rightly(&source, &data, 5000);
    assert!(valid > 0 && !folded.describe_plans().contains("the evaluator"), "{statements}");
    folded.gradient_cost() / model(&source, &data, Some(1 << 30)).gradient_cost()
}

#[test]
fn gaussians_still_shrink_however_they_are_written() {
    for statements in [
        "y ~ normal(a + X * b, s);",
        "y ~ normal_id_glm(X, a + p * b[g], b, s);",
        "for (n in 1:N) y[n] ~ normal(a + p * b[g[n]], s);",
        "vector[N] mu = rep_vector(0, N); mu += a + c[1] * x;
         for (n in 1:N) mu[n] += b[g[n]] * X[n, 1] / 2;
         target += normal_lpdf(y | mu, s);",
        "target += reduce_sum(part_lupdf, to_array_1d(y), 1, X, b, s);",
    ] {
        // Without the QR factor it would be tens of times.
        let cost = cost_of_folding(statements);
        assert!(cost < 3.0, "{cost} for {statements}");
    }
}

#[test]
fn other_long_likelihoods_keep_their_plans() {
    for statements in [
        "vector[N] mu = a + c[1] * x; for (n in 1:N) mu[n] += b[g[n]]; z ~ poisson_log(mu);",
        "z ~ neg_binomial_2(exp(-(X * b) ./ (2 + x)), s);",
        "z ~ ordered_logistic(a * x, c);",
        "z ~ ordered_logistic_glm(X, b, c);",
        "z ~ binomial_logit_glm(rep_array(3, N), X, a, b);",
        "y ~ mixture(a, p);",
        "vector[N] v; v[1] = 1;
         for (t in 2:N) v[t] = sqrt(s + p * square(y[t - 1] - a) + 0.3 * square(v[t - 1]));
         y ~ normal(a, v);",
        "for (n in 1:N) target += a * x[n] > 0 ? log(a * x[n]) : -square(y[n] - b[1]);",
        "for (j in 1:2) for (n in 1:N) y[n] ~ student_t(3, b[j] * x[n], s);",
    ] {
        let cost = cost_of_folding(statements);
        assert!(cost < 1.5, "{cost} for {statements}");
    }
}

#[test]
fn a_sum_that_is_not_simply_a_term_is_traced_again() {
    for statements in [
        "real total = 0; for (n in 1:N) total += exp(a * x[n]); target += -log(total);",
        "target += log_sum_exp(logistic_lpdf(y | a * x, s), normal_lpdf(y | X * b, s));",
        "y ~ logistic(a * x, s); target += -square(target() / N);",
        "if (a > 0) y ~ mixture(b[1], p);",
    ] {
        assert!(cost_of_folding(statements) < 3.0, "{statements}");
    }
}

#[test]
fn checks_outlast_folding() {
    for statements in [
        "for (n in 1:N) y[n] ~ normal(0, 0.8 + a * x[n]);",
        "vector[N] v = 0.8 + a * x; y ~ normal(0, v);",
        "real unused = normal_lpdf(y | 0, 0.8 + a * x);",
        "for (n in 1:N) if (a * x[n] > 0.8) reject(n);",
        "for (n in 1:N) target += 0.1 * fmin(exponential_lccdf(1 | 0.8 + a * x[n]), 0);",
    ] {
        let source = format!("{PRELUDE} model {{ {statements} }}");
        let (_, valid) = assert_folds_rightly(&source, &data(), 2000);
        assert!((1..8).contains(&valid), "{valid} valid points for {statements}");
    }
}

#[test]
fn generated_quantities_keep_their_order_of_draws() {
    let source = format!(
        "{PRELUDE} generated quantities {{
           vector[N] v = inv_logit(a + X * b) .* to_vector(normal_rng(x, s));
           int count = 0;
           for (n in 2:N) {{ v[n] += 0.5 * normal_rng(v[n - 1], p); count += poisson_log_rng(tanh(v[n])); }}
         }}"
    );
    let (folded, valid) = assert_folds_rightly(&source, &data(), 2000);
    assert!(valid == 8 && !folded.describe_plans().contains("the evaluator"));
}
