//! Counts with no upper bound.

use serde_json::{Value, json};

use super::running::{finding, has, run};
use crate::support::{Folder, number};

/// Given `lambda`, those that were missed are Poisson with mean `0.6 * lambda`.
const THINNED: &str = "data { int S; array[S] int y; }
parameters {
  real<lower=0> lambda;
  array[S] int<lower=0> n; // here
}
model {
  lambda ~ gamma(2, 0.01);
  n ~ poisson(lambda);
  y ~ binomial(n, 0.4);
}";

fn assert_mean(report: &Value, name: &str, wanted: f64) {
    let rows = report["summary"].as_array().unwrap_or_else(|| panic!("{report}"));
    let row = rows.iter().find(|row| row["name"] == name).unwrap();
    assert!((number(&row["mean"]) - wanted).abs() < 4.0 * number(&row["mcse"]), "{row}: {wanted}");
}

#[test]
fn the_cutoff_leaves_the_posterior_whole() {
    let in_network = THINNED
        .replace("real<lower=0> lambda;", "real<lower=0> lambda; int<lower=1, upper=1> one;")
        .replace("binomial(n, 0.4)", "binomial(n, 0.4 * one)");
    let from_seen = THINNED.replace("<lower=0> n", "<lower=y> n");
    for (program, y) in
        [(THINNED, [0, 2]), (THINNED, [70, 55]), (&from_seen, [30, 9]), (&in_network, [12, 9])]
    {
        let (status, report) = run(program, &json!({"S": 2, "y": y}));
        assert!(status == 0 && !has(&report, "bound-cuts-posterior"), "{report}");
        let lambda = f64::from(2 + y[0] + y[1]) / (0.01 + 2.0 * 0.4);
        assert_mean(&report, "lambda", lambda);
        assert_mean(&report, "n[1]", f64::from(y[0]) + 0.6 * lambda);
    }
}

#[test]
fn a_run_starts_again_where_its_draws_come_near_the_cutoff() {
    // The short run does not leave the first of two modes, and this one starts in the second.
    let program = "parameters { real x; int<lower=0> n; }
        model { x ~ normal(x > 100 ? 200 : 0, 1); n ~ poisson(x > 100 ? 40 : 1); if (x > 100) target += 50; }";
    let folder = Folder::with(&[("model.stan", program), ("init.json", r#"{"x": 200}"#)]);
    let options = ["--seed", "1", "--chains", "1", "--init", "init.json", "--output-dir", "out"];
    let (status, report) = folder.json(&[&["run", "model.stan"], &options[..]].concat());
    assert_eq!(status, 0, "{report}");
    assert_mean(&report, "n", 40.0);
}

#[test]
fn a_count_that_nothing_holds_down_is_refused() {
    let program = "parameters {\n int<lower=0> n; // here\n}\nmodel { target += log(n + 1); }";
    let (status, report) = run(program, &json!({}));
    let message = finding(program, &report, |found| found["severity"] == "error");
    assert!(status == 1 && message.contains("reaches every cut-off"), "{message}");
}

#[test]
fn work_without_the_observations_needs_a_bound() {
    let program = &THINNED.replace("0.4", "inv_logit(lambda)");
    for data in [r#"{"S": 1, "y": [3]}"#, r#"{"S": 1}"#] {
        let folder = Folder::with(&[("model.stan", program), ("model.data.json", data)]);
        let (status, report) = folder.json(&["run", "model.stan", "--prior"]);
        let message = finding(program, &report, |found| found["severity"] == "error");
        assert!(status == 1 && message.contains("needs an upper bound"), "{message}");
    }
}

#[test]
fn marginalize_writes_the_cutoff_that_the_data_call_for_or_asks_for_one() {
    let folder = Folder::with(&[("model.stan", THINNED), ("seen.json", r#"{"S": 1, "y": [20]}"#)]);
    let printed = |more: &[&str]| {
        String::from_utf8(folder.call(&[&["marginalize", "model.stan"], more].concat()).stdout)
            .unwrap()
    };
    assert!(printed(&[]).contains("int<lower=1> n_cutoff;"));
    let with_data = printed(&["--data", "seen.json"]);
    let (_, rest) = with_data.split_once("int n_cutoff = ").unwrap();
    // The posterior has a mean of 52 and a standard deviation of 9.
    assert!((75..200).contains(&rest.split(';').next().unwrap().parse().unwrap()), "{with_data}");
}
