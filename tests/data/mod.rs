//! Models with their data files.

mod tables;
mod trial;

use std::sync::Arc;

use stan_project::{Workspace, data_skeleton};

use crate::check::{assert_finds, findings};
use crate::support::{Folder, number};

const REGRESSION: &str = "data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] X;
  vector<lower=0>[N] y;
}
parameters { vector[K] beta; }
model { y ~ normal(X * beta, 1); }";

const GOOD: &str = r#"{"N": 2, "K": 3, "X": [[1, 2, 3], [4, 5, 6]], "y": [1, 2]}"#;

#[test]
fn every_way_of_saving_gives_the_same_density() {
    let folder = Folder::with(&[("m.stan", REGRESSION), ("at.json", "[[1, 0, 0], [0, 1, 0]]")]);
    for data in [
        GOOD,
        "\u{feff}{\r\n\"N\": [2], \"K\": 3.0, \"extra\": {\"a\": null},\r\n\"X\": [[1, 2e0, 3], [4, 5, 6]], \"y\": [true, 2]}",
        "N <- 2\nK <- 3\nX <- structure(c(1, 4, 2, 5, 3, 6), .Dim = c(2, 3))\ny <- 1:2\n",
        "N <-\r\n2L\r\nK <-\r\n3\r\nX <-\r\nstructure(c(1, 4, 2, 5, 3, 6), dim = 2:3)\r\ny <-\r\nc(a = 1, b = 2)",
    ] {
        folder.write("data", data);
        let (_, report) =
            folder.json(&["log-density", "m.stan", "--data", "data", "--at", "at.json"]);
        let [first, second] = [0, 1].map(|point| number(&report["points"][point]["log_density"]));
        // The residuals are (0, -2) and (-1, -3).
        assert!((first - second - 3.0).abs() < 1e-12, "{data}");
    }
}

#[test]
fn all_wrong_variables_are_reported_with_their_places() {
    let data = "{\"N\": 2, \"K\": 3,\n\"X\": [[1, 4], [2, 5], [3, 6]],\n\"y\": [1, -2.5]}";
    let folder = Folder::with(&[("m.stan", REGRESSION), ("m.json", data)]);
    let (status, report) = folder.json(&["check"]);
    let [shape, bound] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(status, 1);
    assert!(shape["help"].as_str().unwrap().contains("transposed"));
    assert_eq!([&shape["line"], &shape["related"][0]["line"]], [4, 2]);
    assert_eq!(
        [&bound["line"], &bound["related"][0]["line"], &bound["related"][0]["column"]],
        [5, 3, 10]
    );
}

#[test]
fn a_broken_file_is_an_error_on_the_data_block() {
    let folder = Folder::with(&[("m.stan", REGRESSION), ("m.data.R", "N <- 2\nK <- c(3")]);
    assert_finds(&folder, &[], 1, &["m.stan:1 error data-syntax"]);
}

#[test]
fn data_settles_a_doubtful_size_either_way_and_reports_it_once() {
    let folder =
        Folder::with(&[("m.stan", &REGRESSION.replace("vector[K] beta", "vector[N] beta"))]);
    let severities = || {
        findings(&folder, &[])
            .1
            .iter()
            .map(|each| each.split(' ').nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(severities(), ["warning"]);
    folder.write("m.data.json", GOOD);
    assert_eq!(severities(), ["error"]);
    folder.write("m.data.json", r#"{"N": 1, "K": 1, "X": [[1]], "y": [1]}"#);
    assert!(severities().is_empty());
}

#[test]
fn an_endless_loop_does_not_hang_the_check() {
    let program = "data { int n; } transformed data { while (n) { vector[8000] v; print(v[1]); } }";
    let folder = Folder::with(&[("m.stan", program), ("m.json", r#"{"n": 1}"#)]);
    assert_finds(&folder, &[], 0, &["m.stan:1 hint trial-unfinished"]);
}

#[test]
fn a_workspace_parses_data_again_only_when_it_changes() {
    let folder = Folder::with(&[("m.stan", REGRESSION)]);
    let (model, data) = (folder.path("m.stan"), folder.path("m.data.json"));
    let mut workspace = Workspace::default();
    assert_eq!(workspace.load(&model).unwrap().data_path, None);
    folder.write("m.data.json", GOOD);
    assert_eq!(workspace.refresh(), std::slice::from_ref(&data));
    let cached_text = |workspace: &mut Workspace| {
        let analysis = workspace.analyse(&model).unwrap();
        let outcome = workspace.data_check(&analysis).unwrap().run(Arc::new(|| false)).unwrap();
        outcome.sources.get(stan_project::DATA_FILE).unwrap().text.clone()
    };
    let first = cached_text(&mut workspace);
    workspace.set_buffer(&model, Some(format!("{REGRESSION}\n").into()));
    assert!(Arc::ptr_eq(&first, &cached_text(&mut workspace)));

    workspace.set_buffer(&data, Some(GOOD.replace("[1, 2]", "[7, 9]").into()));
    let analysis = workspace.analyse(&model).unwrap();
    let values = workspace.data_check(&analysis).unwrap().run(Arc::new(|| false)).unwrap().values;
    let [columns, outcome] = [1, 3].map(stan_program::VariableId);
    assert_eq!((values.integer(columns), values.range(outcome)), (Some(3), Some((7.0, 9.0))));
}

#[test]
fn a_skeleton_has_the_declared_shapes() {
    let program =
        "data { int<lower=3> N; matrix[N - 2, 2] X; array[1] tuple(int, complex) t; real s; }";
    let folder = Folder::with(&[("m.stan", program)]);
    let skeleton =
        data_skeleton(Workspace::default().analyse(&folder.path("m.stan")).unwrap().program());
    let wanted = serde_json::json!({"N": 3, "X": [[null, null]], "t": [{"1": null, "2": [null, null]}], "s": null});
    assert_eq!(serde_json::from_str::<serde_json::Value>(&skeleton).unwrap(), wanted);
}
