//! Sizes that the code which writes the data may well make fit.

use crate::support::{Checked, in_model};

fn severities(source: &str) -> Vec<&'static str> {
    Checked::new(source).diagnostics().iter().map(|found| found.severity.name()).collect()
}

#[test]
fn a_branch_that_the_data_turn_on_gets_a_hint() {
    for (statements, wanted) in [
        ("if (flag) a = y;", "hint"),
        ("if (!flag) a = y; else a = b;", "hint"),
        ("if (!flag) a = y;", "warning"),
        ("if (flag) a = y; a = y;", "warning"),
    ] {
        assert_eq!(severities(&in_model(&format!("vector[K] a; {statements}"))), [wanted]);
    }
}

#[test]
fn sizes_that_no_one_slip_explains_get_hints() {
    let two = "vector[K] a = y; vector[N] c = b;";
    assert_eq!(severities(&in_model(two)), ["hint", "hint"]);
    let one = "vector[N] c; vector[K] a = y; a = c;";
    assert_eq!(severities(&in_model(one)), ["warning", "warning"]);
}

#[test]
fn a_length_that_belongs_to_one_container_of_data_gets_a_hint() {
    let source =
        "data { int N; int M; vector[N] x; vector[N] z; vector[M] y; } model { y ~ normal(x, 1); }";
    assert_eq!(severities(source), ["hint"]);
}
