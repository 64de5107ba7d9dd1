//! A plan that is broken on purpose is caught, and the run's results are the evaluator's.

use std::process::Output;

use serde_json::Value;

use crate::support::{Folder, number};

const MODEL: &str = "parameters { real a; } model { a ~ std_normal(); }";

fn call_broken(folder: &Folder, part: &str, arguments: &[&str]) -> Output {
    let mut command = folder.command(&[arguments, &["--format", "json"]].concat());
    command.env("STAN_LS_BREAK_PLAN", part).output().unwrap()
}

fn report(output: &Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn codes(report: &Value) -> Vec<&str> {
    let diagnostics = report["diagnostics"].as_array().unwrap();
    diagnostics.iter().map(|found| found["code"].as_str().unwrap()).collect()
}

fn draws(folder: &Folder, chain: u32) -> Vec<f64> {
    let text = std::fs::read_to_string(folder.path(&format!("out/model_{chain}.csv"))).unwrap();
    let rows = text.lines().filter(|line| !line.starts_with('#')).skip(1);
    rows.map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn a_run_starts_again_without_a_faulty_plan() {
    // These would move the mean to 1, 0.8 and 1. A wrong gradient would only slow the chains.
    for part in ["density", "refusals", "values", "gradient", "nothing"] {
        let [one, four] = ["1", "4"].map(|threads| {
            let folder = Folder::with(&[("model.stan", MODEL)]);
            let arguments =
                ["run", "model.stan", "--seed", "1", "--output-dir", "out", "--threads"];
            let report =
                report(&call_broken(&folder, part, &[&arguments[..], &[threads]].concat()));
            let wanted = if part == "nothing" { &[][..] } else { &["fast-path-fault"] };
            assert_eq!(codes(&report), wanted, "{part}");
            (1..=4).flat_map(|chain| draws(&folder, chain)).collect::<Vec<f64>>()
        });
        let mean = one.iter().sum::<f64>() / 4000.0;
        assert!(one.len() == 4000 && mean.abs() < 0.1, "mean {mean} with broken {part}");
        assert!(one == four, "the draws depend on the threads with broken {part}");
    }
}

#[test]
fn a_plan_that_refuses_nearly_every_start_is_caught() {
    let source = "parameters { real a; } model { a ~ normal(-3, 1) T[, 0.02]; }";
    let folder = Folder::with(&[("model.stan", source)]);
    let report = report(&call_broken(&folder, "refusals", &["run", "model.stan", "--seed", "1"]));
    assert!(codes(&report).contains(&"fast-path-fault"), "{report}");
}

#[test]
fn log_density_says_when_its_plan_refuses_a_valid_point() {
    let folder = Folder::with(&[("model.stan", MODEL), ("at.json", "[[-2]]")]);
    let arguments = ["log-density", "model.stan", "--at", "at.json"];
    let report = report(&call_broken(&folder, "refusals", &arguments));
    assert_eq!(codes(&report), ["fast-path-fault"]);
    assert_eq!(number(&report["points"][0]["log_density"]), -2.0);
}

#[test]
fn a_panic_while_tracing_ends_the_run() {
    let output =
        call_broken(&Folder::with(&[("model.stan", MODEL)]), "tracing", &["run", "model.stan"]);
    assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
}
