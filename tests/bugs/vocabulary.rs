//! Each function and each distribution against JAGS's own answer, from the folder `vocabulary`.

use serde_json::Value;

use crate::support::{Folder, agrees, number};

const INPUTS: &str = include_str!("vocabulary/inputs.txt");

fn cases(text: &str) -> impl Iterator<Item = (&str, f64)> {
    text.lines().skip(1).map(|line| {
        let (case, answer) = line.split_once(" => ").unwrap();
        (case, answer.parse().unwrap())
    })
}

fn evaluate(relations: &str, data: &str, points: &str) -> Result<Value, String> {
    let model = format!("model {{\n{INPUTS}{relations}\n}}\n");
    let folder = Folder::with(&[("m.bug", &model), ("m.data.R", data), ("at.json", points)]);
    match folder.json(&["log-density", "m.bug", "--at", "at.json"]) {
        (0, report) => Ok(report["points"].clone()),
        (_, report) => Err(report["diagnostics"][0]["message"].to_string()),
    }
}

fn assert_none(faults: impl Iterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// `unknown` is the one parameter, and is 0 at the point.
fn check_functions(unknown: &str, data: &str) {
    assert_none(cases(include_str!("vocabulary/functions.txt")).filter_map(|(case, wanted)| {
        let relations = format!(
            "{unknown} ~ dnorm(0, 1)\ny ~ dnorm({unknown}, 1)\nresult <- ({case}) + {unknown}"
        );
        let got = evaluate(&relations, data, "[[0]]").map(|at| number(&at[0]["values"]["result"]));
        let is_right = got.as_ref().is_ok_and(|&got| agrees(got, wanted, 1e-8));
        (!is_right).then(|| format!("{case} is {got:?}, and {wanted} in JAGS"))
    }));
}

#[test]
fn functions_of_data() {
    check_functions("b", "a <- 0; y <- 0");
}

#[test]
fn functions_of_parameters() {
    check_functions("a", "y <- 0");
}

#[test]
fn densities() {
    assert_none(cases(include_str!("vocabulary/densities.txt")).filter_map(|(case, wanted)| {
        let (distribution, outcome) = case.split_once(" at ").unwrap();
        let relations = format!("a ~ dnorm(0.05, 1)\ny ~ {distribution}\nother ~ dnorm(a, 1)");
        // Both normals are as high at one point as at the other.
        let got = evaluate(&relations, &format!("y <- {outcome}; other <- 0.05"), "[[0], [0.1]]")
            .map(|at| number(&at[1]["log_density"]) - number(&at[0]["log_density"]));
        // JAGS prints six digits of each deviance.
        let is_right = got.as_ref().is_ok_and(|&got| agrees(got, wanted, 6e-5));
        (!is_right).then(|| format!("{case} changes by {got:?}, and by {wanted} in JAGS"))
    }));
}
