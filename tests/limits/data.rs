//! The limits on data files and on values.

use super::{MODEL, assert_refused, diagnostics};
use crate::support::Folder;

fn transforming(statement: &str) -> Folder {
    let source = format!("data {{ int n; }} transformed data {{ {statement} }} {MODEL}");
    Folder::with(&[("model.stan", &source), ("model.data.json", r#"{"n": 1}"#)])
}

#[test]
fn data_too_deep_or_with_too_many_numbers_is_refused() {
    let folder = transforming("");
    let nested = format!(r#"{{"n": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let calls = format!("n <- {}1{}", "list(".repeat(100_000), ")".repeat(100_000));
    for (data, words) in
        [(&*nested, "64 deep"), (&calls, "64 deep"), ("n <- 1:2000000000", "50 million")]
    {
        folder.write("stan-ls.toml", "[data]\n'model.stan' = 'data'");
        folder.write("data", data);
        assert_refused(&folder, "check", words);
        assert_refused(&folder, "run", words);
    }
}

#[test]
fn data_with_too_many_tuples_is_refused() {
    let folder = transforming("");
    folder.write("model.data.json", format!(r#"{{"n": [{}{{}}]}}"#, "{},".repeat(3_000_000)));
    assert_refused(&folder, "check", "3 million tuples");
}

#[test]
fn a_container_too_large_is_refused_even_if_its_elements_are_empty() {
    for statement in [
        "vector[2000000000] v;",
        "array[100000, 100000, 0] real v;",
        "array[2000000000] vector[0] v;",
        "print(rep_matrix(0, 100000, 100000));",
    ] {
        assert_refused(&transforming(statement), "run", "800 MB");
    }
}

#[test]
fn checking_gives_up_before_it_builds_a_huge_value() {
    for statement in [
        "vector[90000000] v;",
        "array[45000000] real v;",
        "real s = sum(rep_vector(1, 90000000));",
        "int s = size(rep_array(1.0, 45000000));",
        "vector[9000] v = rep_vector(1, 9000); real s = sum(v * v');",
        "array[9000] int i = rep_array(1, 9000); matrix[1, 1] m = [[1]]; real s = sum(m[i, i]);",
    ] {
        let (status, report) = transforming(statement).json(&["check", "model.stan"]);
        let gave_up = diagnostics(&report).iter().any(|found| found["code"] == "trial-unfinished");
        assert!(status == 0 && gave_up, "{statement}: {report}");
    }
}
