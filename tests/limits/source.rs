//! The limits on a program's text.

use stan_syntax::{MAX_ERRORS, MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES};

use super::{MODEL, assert_refused, diagnostics};
use crate::support::{Folder, number};

fn in_model(statements: &str) -> Folder {
    let source = format!("parameters {{ real x; }} model {{ {statements} }}");
    Folder::with(&[("model.stan", &source)])
}

#[test]
fn a_program_too_long_or_too_deep_is_refused_by_every_command() {
    let nested = format!("target += {}x{};", "(".repeat(100_000), ")".repeat(100_000));
    for (statements, words) in [
        (nested, "1000 levels"),
        (format!("target += x{};", "+x".repeat(50_001)), "50000 operations"),
        (" ".repeat(MAX_SOURCE_BYTES), "4 MB"),
    ] {
        let folder = in_model(&statements);
        assert_refused(&folder, "check", words);
        assert_refused(&folder, "run", words);
        let output = folder.call(&["format", "model.stan"]);
        assert!(String::from_utf8_lossy(&output.stderr).contains(words));
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn includes_that_double_or_go_too_deep_are_refused() {
    for (levels, copies, words) in [(40, 2, "10000 includes"), (MAX_INCLUDE_DEPTH, 1, "64")] {
        let folder = Folder::with(&[("model.stan", &format!("#include 0.stan\n{MODEL}"))]);
        for level in 0..=levels {
            let line = format!("#include {}.stan\n", level + 1);
            folder
                .write(&format!("{level}.stan"), line.repeat(copies * usize::from(level < levels)));
        }
        assert_refused(&folder, "check", words);
    }
}

#[test]
fn a_sum_of_twenty_thousand_terms_is_checked_formatted_and_run() {
    let folder = in_model(&format!("x ~ std_normal(); target += 0{};", "+x*5e-4".repeat(20_000)));
    let (status, report) = folder.json(&["check", "model.stan"]);
    assert_eq!((status, diagnostics(&report).len()), (0, 0));
    assert!(folder.call(&["format", "model.stan"]).status.success());
    let formatted = std::fs::read_to_string(folder.path("model.stan")).unwrap();
    assert!(formatted.lines().all(|line| line.len() <= 78));

    // The terms add up to 10 x, which moves the mean to 10.
    let (status, report) = folder.json(&["run", "model.stan", "--seed", "1", "--chains", "1"]);
    let rows = report["summary"].as_array().unwrap();
    let mean = number(&rows.iter().find(|row| row["name"] == "x").unwrap()["mean"]);
    assert!(status == 0 && (mean - 10.0).abs() < 0.3, "{mean}");
}

#[test]
fn each_stage_says_when_it_stops_reporting_errors() {
    let lines: [fn(usize) -> String; 4] = [
        |number| format!("real _a{number};\n"),
        |_| "x = ;\n".to_owned(),
        |number| format!("int a{number} = x;\n"),
        |number| format!("print(a{number});\n"),
    ];
    for line in lines {
        let folder = in_model(&(0..MAX_ERRORS + 50).map(line).collect::<String>());
        assert_refused(&folder, "check", "limit of 1000 errors");
    }
}

#[test]
fn warnings_of_one_kind_are_counted_once_there_are_too_many_to_show() {
    let folder = in_model(&"x ~ normal(1 / 2, 1);\n".repeat(MAX_ERRORS + 7));
    let (_, report) = folder.json(&["check", "model.stan"]);
    let shown: Vec<_> =
        diagnostics(&report).iter().filter(|found| found["code"] == "integer-division").collect();
    assert_eq!(shown.len(), MAX_ERRORS);
    assert!(shown[MAX_ERRORS - 1].to_string().contains("7 more"));
}
