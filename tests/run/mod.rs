//! The `run`, `optimize`, `diagnose`, `summary`, `compare`, `simulate` and `calibrate` commands.

mod approximating;
mod assess;
mod coordinates;
mod files;
mod labels;
mod methods;
mod modes;
mod optimizing;
mod prior;
mod prolonging;
mod sampling;
mod saving;
mod simulating;
mod warnings;

use serde_json::Value;

use crate::support::{Folder, number};

/// Seven successes in ten trials under a flat prior: the posterior is Beta(8, 4).
const COIN: &str = "parameters {
  real<lower=0, upper=1> theta;
}
model {
  7 ~ binomial(10, theta);
}
generated quantities {
  int next = bernoulli_rng(theta);
}
";

fn with_model(source: &str) -> Folder {
    Folder::with(&[("model.stan", source)])
}

/// Runs `model.stan` with a fixed seed. The options are separated by spaces.
fn run(folder: &Folder, options: &str) -> (i32, Value) {
    let fixed = ["run", "model.stan", "--seed", "1"];
    folder.json(&fixed.into_iter().chain(options.split_whitespace()).collect::<Vec<_>>())
}

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.path(name)).unwrap()
}

fn figure(report: &Value, name: &str, statistic: &str) -> f64 {
    let rows = report["summary"].as_array().unwrap_or_else(|| panic!("no summary in {report}"));
    number(&rows.iter().find(|row| row["name"] == name).unwrap()[statistic])
}

/// The only diagnostic with this code: its line, and its message with its help.
fn finding(report: &Value, code: &str) -> (u64, String) {
    let all = report["diagnostics"].as_array().unwrap();
    let [found] = all.iter().filter(|found| found["code"] == code).collect::<Vec<_>>()[..] else {
        panic!("expected one {code} in {}", report["diagnostics"]);
    };
    (found["line"].as_u64().unwrap(), format!("{} {}", found["message"], found["help"]))
}

/// What a wrong call says.
fn refusal(folder: &Folder, call: &str) -> String {
    let output = folder.call(&call.split_whitespace().collect::<Vec<_>>());
    assert_eq!(output.status.code(), Some(2), "{call}");
    String::from_utf8(output.stderr).unwrap()
}
