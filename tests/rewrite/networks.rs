//! Networks too large to enumerate, whose order of summing matters.

use serde_json::json;

use super::running::{finding, run};
use crate::support::{Folder, number};

#[test]
fn a_tree_is_summed_from_its_leaves_however_it_is_numbered() {
    // Each link adds a factor of 1 + exp(a), and the root one of 2.
    let program = "data { int N; array[N] int parent; }
        parameters { real a; array[N] int<lower=0, upper=1> z; }
        model { for (i in 1:N) if (parent[i]) target += a * (z[i] == z[parent[i]]); }";
    let trees: [fn(usize) -> usize; 3] = [|i| i / 2, |i| usize::from(i > 1), |i| (i + 1) % 201];
    for parent in trees {
        let data = json!({"N": 200, "parent": (1..=200).map(parent).collect::<Vec<_>>()});
        let folder = Folder::with(&[
            ("model.stan", program),
            ("model.data.json", &data.to_string()),
            ("at.json", "[[0.3]]"),
        ]);
        let (_, report) = folder.json(&["log-density", "model.stan", "--at", "at.json"]);
        let wanted = 2f64.ln() + 199.0 * 0.3f64.exp().ln_1p();
        assert!((number(&report["points"][0]["log_density"]) - wanted).abs() < 1e-9, "{report}");
    }
}

#[test]
fn a_sum_that_is_too_large_is_refused_on_the_statement_to_blame() {
    for model in [
        "p ~ beta(1 + sum(z), 1); // here",
        "for (i in 1:N) for (j in 1:i - 1)\n target += p * z[i] * z[j]; // here",
    ] {
        let program = format!(
            "data {{ int N; }}
             parameters {{ real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; }}
             model {{ z ~ bernoulli(p);\n{model}\n}}"
        );
        let (status, report) = run(&program, &json!({"N": 30}));
        let message = finding(&program, &report, |found| found["severity"] == "error");
        assert!(status == 1 && message.contains("so many elements of `z`"), "{message}");
        let folder = Folder::with(&[("model.stan", &program)]);
        let status =
            |size| folder.call(&["marginalize", "model.stan", "--set", size]).status.code();
        assert_eq!([status("N=30"), status("N=4")], [Some(1), Some(0)]);
    }
}

#[test]
fn each_unit_of_a_nested_sum_is_an_observation_with_a_replicate() {
    // The second index may fail for an impossible state, which the sum then skips.
    for chance in ["p * a[i]", "{p, 0}[2 - a[i]]"] {
        let program = format!(
            "data {{ array[2, 2] int<lower=0, upper=1> y; }}
             parameters {{ real<lower=0, upper=1> p; array[2] int<lower=0, upper=1> z, a; }}
             model {{
               z ~ bernoulli(0.5);
               for (i in 1:2) {{ a[i] ~ bernoulli(0.8 * z[i]); y[i] ~ bernoulli({chance}); }}
             }}"
        );
        let folder = Folder::with(&[
            ("model.stan", &program),
            ("model.data.json", r#"{"y": [[0, 0], [1, 0]]}"#),
            ("draws.csv", "p\n0.3\n"),
        ]);
        let output =
            folder.call(&["predict", "model.stan", "--from", "draws.csv", "--output-dir", "out"]);
        assert!(output.status.success(), "{output:?}");
        let written = std::fs::read_to_string(folder.path("out/draws.csv")).unwrap();
        let rows = written.lines().filter(|line| !line.starts_with('#'));
        let [names, values] =
            &rows.map(|row| row.split(',').collect()).collect::<Vec<Vec<_>>>()[..]
        else {
            panic!("{written}")
        };
        let value = |name: &str| -> f64 {
            values[names.iter().position(|it| *it == name).expect(&written)].parse().unwrap()
        };
        for (unit, wanted) in [(1, 0.6 + 0.4 * 0.49), (2, 0.4 * 0.21)] {
            for column in [format!("log_lik.{unit}"), format!("y_log_lik.{unit}")] {
                assert!((value(&column).exp() - wanted).abs() < 1e-12, "{column} in {written}");
            }
            assert!([0.0, 1.0].contains(&value(&format!("y_rep.{unit}.1"))), "{written}");
        }
    }
}
