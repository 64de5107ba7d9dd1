//! Failures name their line, their variable and its value.

use super::log_density;
use crate::support::Folder;

fn assert_error(report: &serde_json::Value, line: u64, words: &[&str]) {
    let error =
        report["diagnostics"].as_array().unwrap().iter().find(|found| found["severity"] == "error");
    let error = error.unwrap_or_else(|| panic!("no error in {report}"));
    assert_eq!(error["line"], line, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

fn assert_cannot_start(source: &str, data: &str, line: u64, words: &[&str]) {
    let (status, report) = Folder::with(&[("model.stan", source), ("model.data.json", data)])
        .json(&["run", "model.stan", "--seed", "1"]);
    assert_eq!(status, 1, "{report}");
    assert_error(&report, line, words);
}

#[test]
fn a_bad_element_is_named_with_its_value() {
    let source =
        "data { array[3] int y; } parameters { real<lower=0> rate; }\nmodel { y ~ poisson(rate); }";
    assert_cannot_start(source, r#"{"y": [1, -4, 2]}"#, 2, &["`y[2]`", "-4"]);
}

#[test]
fn an_element_never_assigned_is_traced_through_arithmetic() {
    let source = "data { int n; } parameters { real a; } model { matrix[2, 2] m; m[1] = [a, a]; m[2, n] = a;\n\
                  1 ~ normal(exp(2 * sum(m)), 1); }";
    assert_cannot_start(source, r#"{"n": 2}"#, 2, &["`m[2, 1]`", "before it is given a value"]);
}

#[test]
fn log_zero_names_the_observation() {
    let source = "data { vector[3] y; } parameters { real<lower=0, upper=1> top; }\nmodel { y ~ uniform(-1, top); }";
    assert_cannot_start(source, r#"{"y": [-0.5, -0.5, 7]}"#, 2, &["log(0)", "`y[3]` is 7"]);
}

#[test]
fn an_infinite_gradient_names_the_parameter() {
    let source = "parameters { vector[2] b; } model { b ~ std_normal();\ntarget += asin(1 + (b[2] - b[2])); }";
    assert_cannot_start(source, "{}", 2, &["gradient", "element 2 of `b`"]);
}

#[test]
fn an_index_from_the_data_is_reported_with_its_pass() {
    let source = "data { array[2] int g; } parameters { vector[3] a; } model { for (n in 1:2)\na[g[n]] ~ std_normal(); }";
    assert_cannot_start(source, r#"{"g": [1, 7]}"#, 2, &["`g[n]` is 7", "3 elements", "`n` is 2"]);
}

#[test]
fn integer_overflow_division_by_zero_and_limits_are_errors_on_their_line() {
    for (statement, words) in [
        ("int m = n * n;", "too large for an integer"),
        ("int m = 1 %/% (n - n);", "by zero"),
        ("int m = endless(n);", "levels deep"),
        ("vector[20000 * n] v;", "the limit for one value"),
        ("array[200 * n] vector[1] v;", "the limit for one value"),
        ("real x = sum([[1]][rep_array(1, n), rep_array(1, n)]);", "the limit for one value"),
    ] {
        let source = format!("data {{ int n; }} transformed data {{\n{statement} }}");
        let source = format!(
            "functions {{ int endless(int n) {{\nreturn endless(n) + 1; }} }} {}",
            source.replace('\n', " ")
        );
        let (status, report) = log_density(&source, r#"{"n": 100000}"#, "[]", &[]);
        assert_eq!(status, 1);
        assert_error(&report, 2, &[words]);
    }
}

#[test]
fn a_failure_in_generated_quantities_leaves_only_those_nan() {
    let source =
        "parameters { real a; } generated quantities { real b = a; real c = normal_rng(0, a); }";
    let (status, report) = log_density(source, "{}", "[[-1], [1]]", &[]);
    assert_eq!(status, 0);
    assert_eq!(report["points"][0]["values"].to_string(), r#"{"a":-1.0,"b":"NaN","c":"NaN"}"#);
    assert_eq!(report["points"][1]["values"]["b"], 1.0);
    assert!(
        report["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .any(|found| found["group"] == "runtime" && found["severity"] == "warning")
    );
}

#[test]
fn each_kind_of_failure_names_its_cause() {
    let data = "data { int k; vector[2] y; } transformed data { vector[2] z; array[2] int n; z[1] = 1; n[1] = 1; }";
    for (statements, words) in [
        ("y ~ normal(a, 1) T[0, 3];", "`y[2]` is -4, below the truncation at 0"),
        ("target += a + log(y);", "through `log(y)`, where `y[2]` is -4"),
        (
            "vector[2] m = a * sqrt(y); y ~ normal(m, 1);",
            "NaN first arises here, where `y[2]` is -4",
        ),
        ("real term = uniform_lpdf(y | 0, 2); target += a + term;", "log(0) last arose here"),
        ("20000001 ~ binomial(20000000, inv_logit(a));", "20000001, but must be at most"),
        ("a ~ normal(sum(z), 1);", "`z[2]` is used before"),
        ("n ~ poisson(exp(a));", "`n[2]`: it is used before"),
        ("vector[n[2]] v;", "`n[2]` sizes `v` before"),
        ("array[2] tuple(real, vector[4]) x; x[k].2[1] = a;", "`k` is 3, but `x` has 2 elements"),
        ("array[4, 2] real x; target += x[1, k];", "dimension 2 of `x` has size 2"),
        ("tuple(real, vector[k]) x = (a, y);", "member 2 of `x` has 3 elements"),
        ("vector[k] x = rep_vector(a, k); y ~ normal(x, 1);", "`y` has size 2 and `x` has size 3"),
    ] {
        let source = format!("{data} parameters {{ real a; }}\nmodel {{ {statements} }}");
        assert_cannot_start(&source, r#"{"k": 3, "y": [1, -4]}"#, 2, &[words]);
    }
}

#[test]
fn an_overflow_in_generated_quantities_does_not_lose_the_run() {
    let source = "generated quantities { int n = poisson_rng(1e5); int square = n * n; }";
    let (status, report) = log_density(source, "{}", "[[]]", &[]);
    assert_eq!(status, 0);
    assert!(report["diagnostics"].to_string().contains("too large for an integer"), "{report}");
}

#[test]
fn initial_values_of_an_array_of_tuples_keep_their_places() {
    let source = "parameters { array[2, 2] tuple(real, real) t; }
        model { reject(t[1, 1], t[1, 2], t[2, 1], t[2, 2]); }";
    let pair = |n: i32| serde_json::json!({"1": n, "2": -n});
    let init = serde_json::json!({"t": [[pair(1), pair(2)], [pair(3), pair(4)]]}).to_string();
    let (_, report) = Folder::with(&[("model.stan", source), ("init.json", &init)]).json(&[
        "run",
        "model.stan",
        "--init",
        "init.json",
    ]);
    assert_error(&report, 2, &["(1,-1)(2,-2)(3,-3)(4,-4)"]);
}

#[test]
fn parameters_without_initial_values_make_room_for_those_with_one() {
    let source = "parameters { real<lower=0> low; real<lower=low, upper=9> high; } model { low ~ uniform(0, 8); }";
    let (status, report) =
        Folder::with(&[("model.stan", source), ("init.json", r#"{"high": 0.5}"#)]).json(&[
            "run",
            "model.stan",
            "--init",
            "init.json",
            "--warmup=20",
            "--draws=20",
            "--seed=1",
        ]);
    assert_eq!(status, 0, "{report}");
}
