//! The written `log_lik` and `y_rep` are those that `predict` finds by running the model.

use stan_ls::{Loader, Model, Wanted};

use super::offer;
use crate::support::agrees;

const DATA: &str = r#"{"N": 3, "x": [0.5, -1, 2], "y": [1.5, 0.2, 3], "w": [1, 2, 0.5], "k": [0, 2, 1],
    "seen": [[0, 0], [1, 0], [1, 1]], "pairs": [[0.1, 1], [2, -1], [0, 0.4]]}"#;

fn program(likelihood: &str) -> String {
    format!(
        "functions {{ real blur_lpdf(real y, real m) {{ return normal_lupdf(y | m, 2); }} }}
data {{ int N; vector[N] x, y, w; array[N] int k; array[N, 2] int seen; array[N] vector[2] pairs; }}
parameters {{ real a, b; real<lower=0> s; real<lower=0, upper=1> p; }}
$model {{
  vector[N] mu = a + b * x;
  a ~ normal(0, 3);
  target += -log(s);
  {likelihood}
}}
"
    )
}

fn load(program: &str) -> Model {
    Loader::from_source(program).buffer("data.json", DATA).data_file("data.json").load().unwrap()
}

fn columns(model: &Model, draw: &[f64], suffix: &str) -> Vec<f64> {
    let is_wanted = |name: &String| name.split('[').next().unwrap().ends_with(suffix);
    model.columns().iter().zip(draw).filter(|each| is_wanted(each.0)).map(|each| *each.1).collect()
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    values
}

/// The mean of each element's replicates, and the variance of that mean, from the least.
fn means(draws: &[Vec<f64>]) -> Vec<(f64, f64)> {
    let count = draws.len() as f64;
    let of_element = |at: usize| {
        let mean = draws.iter().map(|draw| draw[at]).sum::<f64>() / count;
        (mean, draws.iter().map(|draw| ((draw[at] - mean) / count).powi(2)).sum())
    };
    let mut all: Vec<(f64, f64)> = (0..draws[0].len()).map(of_element).collect();
    all.sort_by(|one, other| one.0.total_cmp(&other.0));
    all
}

#[test]
fn log_likelihoods_and_replicates_are_those_of_predict() {
    let (both, counts, alone) = ("`log_lik` and `y_rep`", "`log_lik` and `k_rep`", "`log_lik`");
    for (likelihood, names) in [
        ("y ~ normal(mu, s);", both),
        ("if (N > 1) target += student_t_lupdf(y | 9, mu, s);", both),
        ("y ~ normal_id_glm(to_matrix(x), a, [b]', s);", both),
        ("for (n in 1:N) target += w[n] * normal_lpdf(y[n] | mu[n], s);", both),
        ("y[1] ~ normal(a, s); for (n in 2:N) y[n] ~ normal(b * y[n - 1], s);", both),
        ("for (n in 1:N) { if (k[n]) y[n] ~ normal(mu[n], s); else target += normal_lccdf(y[n] | mu[n], s); }", both),
        ("k ~ binomial_logit(4, mu);", counts),
        ("for (n in 1:N) { real rate = exp(mu[n]); k[n] ~ poisson(rate); }", counts),
        ("for (n in 1:N) seen[n] ~ bernoulli_logit(mu[n]);", "`log_lik` and `seen_rep`"),
        ("pairs ~ multi_normal([a, b]', [[1 + s, p], [p, 1]]);", "`log_lik` and `pairs_rep`"),
        ("y ~ normal(mu, s); k ~ poisson(s);", "`y_log_lik`, `y_rep`, `k_log_lik` and `k_rep`"),
        ("y ~ normal(mu, s) T[0, ];", alone),
        ("for (n in 1:N) k[n] ~ poisson(s * w[n]) T[0, 3];", alone),
        ("for (n in 1:N) (k[n]) ~ poisson(s) T[k[n] > 0, ];", alone),
        ("for (n in 1:N) y[n] ~ blur(mu[n]);", alone),
        ("for (n in 1:N) { vector[2] lp = log([p, 1 - p]'); for (j in 1:2) lp[j] += normal_lpdf(y[n] | j * a, s); target += log_sum_exp(lp); }", alone),
        ("for (n in 1:N) { if (sum(seen[n]) > 0) { 1 ~ bernoulli(p); seen[n] ~ bernoulli_logit(mu[n]); }
          else target += log_mix(p, bernoulli_logit_lpmf(seen[n] | mu[n]), 0); }", alone),
        ("for (n in 1:N) { if (k[n] == 0) target += log_mix(p, 0, -s); else target += log1m(p) + poisson_lpmf(k[n] | s); }", alone),
    ] {
        let marked = program(likelihood);
        let (title, edited) = offer(&marked, "Write").expect(likelihood);
        let edited = edited.expect(likelihood);
        assert_eq!(title, format!("Write {names} into `generated quantities`"), "{likelihood}");

        let (old, new) = (load(&marked.replace('$', "")), load(&edited));
        let points = vec![vec![0.3, 0.8, -0.4, 0.2]; if names == alone { 1 } else { 300 }];
        let wanted = if names == alone { Wanted::Terms } else { Wanted::TermsAndReplicates };
        let observations = old.observations(None).unwrap();
        let predicted = observations.map(&points, wanted, 1, |_, each| each.clone()).unwrap();
        let mut density = new.uncompiled_density().unwrap();
        let draws = Vec::from_iter(points.iter().map(|point| density.draw(point).unwrap()));

        // The two list a table's elements in different orders.
        let got = sorted(columns(&new, &draws[0], "log_lik"));
        let wanted = sorted(predicted[0].log_likelihoods.clone());
        let is_close = got.iter().zip(&wanted).all(|(&got, &wanted)| agrees(got, wanted, 1e-10));
        assert!(is_close && got.len() == wanted.len(), "{got:?}, not {wanted:?}\n{edited}");

        let [got, wanted] = [
            Vec::from_iter(draws.iter().map(|draw| columns(&new, draw, "_rep"))),
            Vec::from_iter(predicted.into_iter().map(|each| each.replicates)),
        ]
        .map(|replicates| means(&replicates));
        let is_near = |(one, other): (&(f64, f64), &(f64, f64))| {
            (one.0 - other.0).abs() < 4.0 * (one.1 + other.1).sqrt()
        };
        assert!(got.len() == wanted.len() && got.iter().zip(&wanted).all(is_near), "{got:?}, not {wanted:?}\n{edited}");
    }
}

#[test]
fn a_term_that_may_belong_to_any_observation_is_refused() {
    for (likelihood, reason) in [
        ("k ~ poisson(s); target += -N * log1m_exp(-s);", "unclear whose"),
        ("y ~ normal(a, s); for (n in 1:N) target += -normal_lccdf(w[n] | a, s);", "unclear whose"),
        ("log(y) ~ normal(mu, s);", "unclear whose"),
        ("target += log_mix(p, normal_lpdf(y | a, s), normal_lpdf(y | b, s));", "one term for all"),
        (
            "for (n in 1:N) target += normal_lpdf(y[n] | b, s) + normal_lpdf(b | 0, 1);",
            "mixes a prior",
        ),
    ] {
        let refusal =
            offer(&program(likelihood), "Write").expect(likelihood).1.expect_err(likelihood);
        assert!(refusal.contains(reason), "{likelihood}: {refusal}");
    }
}

#[test]
fn only_what_the_program_lacks_is_written() {
    let title = |own: &str| {
        let whole = format!("{}generated quantities {{ {own} }}", program("y ~ normal(mu, s);"));
        offer(&whole, "Write").map(|offer| offer.0)
    };
    assert_eq!(title("real log_lik, mu;").unwrap(), "Write `y_rep` into `generated quantities`");
    assert_eq!(title("real log_lik, y_rep;"), None);
}
