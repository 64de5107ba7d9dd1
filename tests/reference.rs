//! Each folder under `tests/cmdstan` holds a program, its data and CmdStan's answers for it.
//! `STAN_CASE=text` keeps the cases whose path contains the text.

use std::path::Path;

use serde_json::Value;

use crate::support::{Folder, agrees, number, repository};

fn differences(case: &Path) -> Vec<String> {
    let reference: Value =
        serde_json::from_slice(&std::fs::read(case.join("density.json")).unwrap()).unwrap();
    let wanted = reference["points"].as_array().unwrap();
    // Adaptive solvers agree only to about their own tolerances.
    let tolerance = if case.parent().unwrap().ends_with("solvers") { 1e-4 } else { 1e-6 };
    let at: Value = wanted.iter().map(|point| point["at"].clone()).collect();
    let (model, data) = (case.join("model.stan"), case.join("data.json"));
    let (status, report) = Folder::with(&[("at.json", &at.to_string())]).json(&[
        "log-density",
        model.to_str().unwrap(),
        "--data",
        data.to_str().unwrap(),
        "--at",
        "at.json",
    ]);
    if status != 0 {
        return vec![report["diagnostics"].to_string()];
    }

    let mut found = Vec::new();
    let mut compare = |what: &str, got: f64, want: f64, tolerance: f64| {
        if !agrees(got, want, tolerance) {
            found.push(format!("{what} is {got}, expected {want}"));
        }
    };
    let points = report["points"].as_array().unwrap();
    let dropped = number(&wanted[0]["log_density"]) - number(&points[0]["log_density"]);
    let shift = if reference["up_to_constant"] == true { dropped } else { 0.0 };
    assert_eq!(points.len(), wanted.len());
    for (got, want) in points.iter().zip(wanted) {
        compare(
            "log density",
            number(&got["log_density"]) + shift,
            number(&want["log_density"]),
            tolerance / 100.0,
        );
        for (index, slope) in want["gradient"].as_array().unwrap().iter().enumerate() {
            compare(
                &format!("gradient[{index}]"),
                number(&got["gradient"][index]),
                number(slope),
                tolerance,
            );
        }
        for (name, value) in want["values"].as_object().into_iter().flatten() {
            compare(
                name,
                got["values"].get(name).map_or(f64::MAX, number),
                number(value),
                tolerance,
            );
        }
    }
    found
}

#[test]
fn densities_gradients_and_values_are_cmdstans() {
    let folders = |path: &Path| {
        std::fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
    };
    let only = std::env::var("STAN_CASE").unwrap_or_default();
    let cases: Vec<_> = folders(&repository("tests/cmdstan"))
        .flat_map(|family| folders(&family).collect::<Vec<_>>())
        .filter(|case| case.to_string_lossy().contains(&only))
        .collect();
    assert!(!cases.is_empty());
    let failures: Vec<String> = cases
        .iter()
        .flat_map(|case| {
            differences(case)
                .into_iter()
                .take(12)
                .map(move |line| format!("{}: {line}", case.display()))
        })
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
