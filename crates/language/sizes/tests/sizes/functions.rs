//! User functions, at their calls and alone.

use crate::support::{Checked, in_model};

fn check(functions: &str, model: &str) -> Checked {
    Checked::new(&format!("functions {{ {functions} }} {}", in_model(model)))
}

#[test]
fn a_call_gives_its_result_a_size() {
    let flat = "vector flat(real level, int n) { vector[n] v = rep_vector(level, n); return v; }";
    assert_eq!(
        check(flat, "vector[N] a = flat(1, K);").findings(),
        ["warning: `a` has N elements, but `flat(1, K)` has K elements"]
    );
    assert_eq!(check(flat, "print(flat(1, K + 1));").shape("flat(1, K + 1)"), "vector[K + 1]");
}

#[test]
fn wrong_arguments_are_reported_on_the_call() {
    let checked =
        check("vector fit(matrix A, vector w) { return A * w; }", "print(fit(X, b), fit(X, y));");
    assert_eq!(
        checked.findings(),
        ["warning: in `fit`, `A` has K columns, but `w` has N elements"]
    );
    assert_eq!(checked.sources.text(checked.diagnostics()[0].span), "fit(X, y)");
}

#[test]
fn a_function_that_is_always_wrong_is_reported_once_inside() {
    let last = "real last(vector v) { return v[size(v) + 1]; }";
    let message = "the index is size(v) + 1, but `v` has size(v) elements";
    assert_eq!(check(last, "").findings(), [format!("warning: {message}")]);
    assert_eq!(check(last, "print(last(y), last(b));").findings(), [format!("error: {message}")]);
}

#[test]
fn early_returns_and_recursion_are_respected() {
    let before = "real before(vector v, int n) { if (n == 1) return 0; return v[n - 1]; }";
    assert!(check(before, "for (n in 1:N) print(before(y, n));").findings().is_empty());
    let total = "real total(vector v) { if (size(v) == 0) return 0; return v[1] + total(v[2:]); }";
    assert!(check(total, "print(total(y));").findings().is_empty());
    let either = "vector either(int c, vector a, vector b) { if (c) return a; return b; }";
    assert_eq!(
        check(either, "print(either(flag, y, b));").shape("either(flag, y, b)"),
        "vector[?]"
    );
    assert_eq!(check(either, "print(either(0, y, b));").shape("either(0, y, b)"), "vector[K]");
}

#[test]
fn solvers_and_reduce_sum_call_their_function() {
    let slope = "vector slope(real t, vector state, vector rate) { return rate; }";
    let solve =
        |rate| check(slope, &format!("print(ode_rk45(slope, b, 0, {{1.0, 2.0}}, {rate}));"));
    assert_eq!(solve("b").shape("ode_rk45(slope, b, 0, {1.0, 2.0}, b)"), "array[2] vector[K]");
    assert_eq!(solve("y").findings(), ["warning: `b` has K elements, but `slope` has N elements"]);
    let part = "real part(array[] int s, int from, int to, vector mu) { return poisson_lpmf(s | mu[from:to]); }";
    assert!(check(part, "target += reduce_sum(part, g, 1, y);").findings().is_empty());
    assert_eq!(
        check(part, "target += reduce_sum(part, g, 1, b);").findings(),
        ["warning: in `part`, `to` runs up to N, but `mu` has K elements"]
    );
}

#[test]
fn calls_that_double_at_each_level_are_not_all_followed() {
    let level = |n: u32| {
        format!(
            "vector f{n}(vector v) {{ return {}; }}",
            vec![format!("f{}(v)", n - 1); 8].join(" + ")
        )
    };
    let functions: String = (1..30).map(level).collect();
    let checked =
        check(&format!("vector f0(vector v) {{ return v; }} {functions}"), "print(f29(y), y + b);");
    assert_eq!(checked.findings().len(), 1);
}

#[test]
fn a_slice_is_not_indexed_by_the_rows_of_the_whole() {
    let summed = |body: &str| {
        let part = format!("real part(array[] int s, int from, int to) {{ {body} return 0; }}");
        check(&part, "target += reduce_sum(part, g, 1);").findings()
    };
    assert_eq!(
        summed("for (n in from:to) print(s[n]);"),
        ["warning: in `part`, `n` runs up to to, but `s` has to - from + 1 elements"]
    );
    assert_eq!(summed("print(s[from:to]);").len(), 1);
    assert!(summed("for (n in from:to) print(s[n - from + 1]);").is_empty());
    assert!(summed("for (n in 1:size(s)) print(s[n]); if (from == 1) print(s[to]);").is_empty());
}
