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
