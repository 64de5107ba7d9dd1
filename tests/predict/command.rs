//! `stan-ls predict`.

use std::collections::BTreeMap;

use super::{assert_close, normal};
use crate::support::Folder;

const LINE: &str = "data { int N; vector[N] x, y; } parameters { real a, b; }
    model { y ~ normal(a + b * x, 0.01); }
    generated quantities { real doubled = 2 * b; real miss = y[1] - a; }";
const DATA: &str = r#"{"N": 2, "x": [1, 2], "y": [3, 5.01]}"#;

fn predict(folder: &Folder, from: &str, data: &str) -> (i32, String) {
    let _ = std::fs::remove_dir_all(folder.path("out"));
    let output =
        folder.call(&["predict", "m.stan", "--from", from, "--data", data, "--output-dir", "out"]);
    (output.status.code().unwrap(), String::from_utf8_lossy(&output.stderr).into_owned())
}

fn columns(folder: &Folder, name: &str) -> BTreeMap<String, Vec<f64>> {
    let text = std::fs::read_to_string(folder.path("out").join(name)).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(','));
    let names = lines.next().unwrap();
    let rows =
        Vec::from_iter(lines.map(|row| Vec::from_iter(row.map(|x| x.parse::<f64>().unwrap()))));
    let column =
        |(at, name): (usize, &str)| (name.to_owned(), rows.iter().map(|row| row[at]).collect());
    names.enumerate().map(column).collect()
}

#[test]
fn each_file_of_draws_gets_one_of_predictions() {
    let folder = Folder::with(&[
        ("m.stan", LINE),
        ("d.json", DATA),
        ("draws/one.csv", "lp__,b,a\n0,2,1\n0,2.01,1\n"),
        ("draws/two.csv", "# a comment\na,b\n1,2\n"),
    ]);
    assert_eq!(predict(&folder, "draws", "d.json"), (0, String::new()));
    let (one, two) = (columns(&folder, "one.csv"), columns(&folder, "two.csv"));
    assert_close(&one["doubled"], &[4.0, 4.02]);
    assert_close(&one["y_log_lik.2"], &[normal(5.01, 5.0, 0.01), normal(5.01, 5.02, 0.01)]);
    assert!((two["y_rep.1"][0] - 3.0).abs() < 0.06 && two["y_rep.1"][0] != one["y_rep.1"][0]);
    assert_eq!(folder.call(&["summary", "out/one.csv"]).status.code(), Some(0));

    let again = folder.call(&[
        "predict",
        "m.stan",
        "--from",
        "draws",
        "--data",
        "d.json",
        "--output-dir",
        "draws",
    ]);
    assert!(String::from_utf8_lossy(&again.stderr).contains("already exists"));
    assert!(std::fs::read_to_string(folder.path("draws/one.csv")).unwrap().starts_with("lp__"));
}

#[test]
fn new_data_may_lack_the_outcome_but_not_a_predictor() {
    let folder = Folder::with(&[
        ("m.stan", LINE),
        ("new.json", r#"{"N": 3, "x": [10, 20, 30]}"#),
        ("new.csv", "x\n10\n20\n30\n"),
        ("bare.json", r#"{"N": 3}"#),
        ("d.csv", "a,b\n1,2\n"),
    ]);
    for data in ["new.json", "new.csv"] {
        assert_eq!(predict(&folder, "d.csv", data), (0, String::new()));
        let found = columns(&folder, "d.csv");
        assert_eq!(Vec::from_iter(found.keys()), ["doubled", "y_rep.1", "y_rep.2", "y_rep.3"]);
        assert!((found["y_rep.3"][0] - 61.0).abs() < 0.06);
    }
    let (status, errors) = predict(&folder, "d.csv", "bare.json");
    assert!(status == 1 && errors.contains("`x`") && !errors.contains("`y`"), "{errors}");
}

#[test]
fn a_programs_own_replicates_are_kept() {
    let program = LINE.replace("real miss", "vector[N] y_rep = 7 * x; real miss");
    let folder = Folder::with(&[("m.stan", &program), ("d.json", DATA), ("d.csv", "a,b\n1,2\n")]);
    predict(&folder, "d.csv", "d.json");
    assert_eq!(columns(&folder, "d.csv")["y_rep.2"], [14.0]);
}

#[test]
fn draws_may_be_rounded_but_must_be_of_the_model() {
    let program = "data { int y; } parameters { simplex[3] p; } model { y ~ categorical(p); }";
    let folder = Folder::with(&[
        ("m.stan", program),
        ("d.json", r#"{"y": 2}"#),
        ("rounded.csv", "p.1,p.2,p.3\n0.333333,0.333333,0.333333\n"),
        ("wrong.csv", "p.1,p.2,p.3\n0.2,0.3,0.5\n0.5,0.5,0.5\n"),
        ("short.csv", "p.1,p.2\n0.5,0.5\n"),
        ("long.csv", "p.1,p.2,p.3,p.4\n0.2,0.3,0.5,0\n"),
    ]);
    assert_eq!(predict(&folder, "rounded.csv", "d.json").0, 0);
    assert_close(&columns(&folder, "rounded.csv")["y_log_lik"], &[-3f64.ln()]);
    for (from, wanted, words) in
        [("wrong.csv", 1, "in draw 2"), ("short.csv", 2, "`p[3]`"), ("long.csv", 2, "`p[4]`")]
    {
        let (status, errors) = predict(&folder, from, "d.json");
        assert!(status == wanted && errors.contains(words) && errors.contains(from), "{errors}");
    }
}

const CENTRED: &str = "data { int N; vector[N] x, y; matrix[N, 2] X; }
    transformed data {
      vector[N] z = (x - mean(x)) / sd(x);
      vector[2] means;
      matrix[N, 2] by_column, by_row;
      for (k in 1:2) { means[k] = mean(X[, k]); by_column[, k] = X[, k] - means[k]; }
      for (n in 1:N) by_row[n] = X[n] - mean(X[n]);
      real largest = max(x);
    }
    parameters { real a; } model { a ~ std_normal(); y ~ normal(a + z + by_column[, 1], 1); }
    generated quantities { vector[4] seen = [z[1], by_column[1, 2], by_row[1, 1], largest]'; }";

fn fitted_to_centred_data() -> Folder {
    let folder = Folder::with(&[
        ("m.stan", CENTRED),
        ("d.json", r#"{"N": 3, "x": [1, 3, 5], "y": [3, 5, 4], "X": [[1, 10], [2, 20], [3, 60]]}"#),
        ("new.json", r#"{"N": 1, "x": [9], "X": [[4, 8]]}"#),
        ("foreign.csv", "a\n0.5\n"),
    ]);
    folder.call(&["run", "m.stan", "--data", "d.json", "--chains", "1", "--output-dir", "fit"]);
    folder
}

#[test]
fn new_data_are_centred_and_scaled_as_the_fitted_ones_were() {
    let folder = fitted_to_centred_data();
    assert_eq!(predict(&folder, "fit", "new.json"), (0, String::new()));
    let found = columns(&folder, "m_1.csv");
    let seen = [1, 2, 3, 4].map(|at| found[&format!("seen.{at}")][0]);
    assert_eq!(seen, [(9.0 - 3.0) / 2.0, 8.0 - 30.0, 4.0 - 6.0, 9.0]);
}

#[test]
fn a_mean_that_the_draws_do_not_record_is_named() {
    let folder = fitted_to_centred_data();
    folder.write("new.json", r#"{"N": 2, "x": [9, 7], "X": [[4, 8], [5, 5]]}"#);
    let (_, warnings) = predict(&folder, "foreign.csv", "new.json");
    assert!(warnings.contains("`mean` is computed from the new `x`"), "{warnings}");
}
