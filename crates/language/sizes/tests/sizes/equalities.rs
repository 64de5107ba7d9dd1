//! Sizes that must agree.

use crate::support::{Checked, assert_finds, assert_quiet, in_model};

#[test]
fn unrelated_sizes_are_a_warning_that_points_to_both() {
    let checked = Checked::new(&in_model("y ~ normal(X * y, 1);"));
    let [found] = &checked.diagnostics()[..] else { panic!("one finding") };
    assert_eq!(checked.findings(), ["warning: `X` has K columns, but `y` has N elements"]);
    assert_eq!(checked.sources.text(found.span), "X * y");
    let places: Vec<_> = found.related.iter().map(|each| checked.sources.text(each.span)).collect();
    assert_eq!(places, ["K", "N"]);
}

#[test]
fn a_certain_mismatch_is_an_error() {
    assert_finds("vector[N + 1] a = y;", "error: `a` has N + 1 elements, but `y` has N elements");
    assert_finds(
        "vector[3] a = [1, 2]';",
        "error: `a` has 3 elements, but `[1, 2]'` has 2 elements",
    );
    assert_finds(
        "print([[1, 2], [3]]);",
        "error: `[1, 2]` has 2 elements, but `[3]` has 1 element",
    );
    assert_finds(
        "vector[K] a; a += append_row(b, 1);",
        "error: `a` has K elements, but `append_row(b, 1)` has K + 1 elements",
    );
    assert_finds(
        "int M = K - 1; vector[M] a = b;",
        "error: `a` has M = K - 1 elements, but `b` has K elements",
    );
    assert_finds(
        "print(to_matrix(y, N + 1, 1));",
        "error: `y` has N elements, but the call needs N + 1",
    );
}

#[test]
fn a_failure_that_may_never_be_reached_is_a_warning() {
    assert_finds(
        "if (flag) { vector[N + 1] a = y; }",
        "warning: `a` has N + 1 elements, but `y` has N elements",
    );
    assert_quiet("if (0) { vector[N + 1] a = y; }");
}

#[test]
fn distributions_compare_their_arguments() {
    assert_finds("y ~ normal(0, b);", "warning: `y` has N elements, but `b` has K elements");
    assert_finds(
        "b ~ multi_normal(b, X * X');",
        "warning: `b` has K elements, but `X * X'` has N rows",
    );
    assert_finds(
        "y ~ normal_id_glm(X, 0, y, 1);",
        "warning: `X` has K columns, but `y` has N elements",
    );
    assert_quiet("y ~ normal_id_glm(X, y, b, 1); g ~ categorical_logit(rep_vector(0, J));");
}

#[test]
fn arithmetic_is_normalised() {
    assert_quiet("vector[(N + 1) * K - K] a = to_vector(X');");
    assert_quiet("vector[(2 * N + 2) %/% 2] a = append_row(y, 0);");
    assert_quiet("vector[choose(K, 2)] a = rep_vector(0, K * (K - 1) %/% 2);");
}

#[test]
fn guards_and_rejections_relate_sizes() {
    assert_quiet("if (N == K) print(y + b);");
    assert_quiet("if (N != K) reject(\"no\"); print(y + b);");
    assert_quiet("vector[flag ? N : K] a; if (flag) a = y; else a = b;");
    assert_quiet("vector[flag * N] a; if (flag == 1) a = y;");
    assert_finds(
        "vector[flag ? K : 0] a; if (flag) a = y;",
        "hint: `a` has K elements, but `y` has N elements",
    );
}

#[test]
fn what_is_unknown_is_silent() {
    assert_quiet("int n = N; if (flag) n = K; vector[n] a = b;");
    assert_quiet("int n = N; for (i in 1:3) n += 1; vector[n] a = append_row(y, [1, 2, 3]');");
    assert_quiet("vector[J + K] a = y;");
    assert_quiet("vector[0] a; a = [1, 2]'; print(a[2]);");
    assert_quiet("vector[0] a; for (n in 1:N) { if (n > 1) print(a[n - 1]); a = y[1:n]; }");
}

#[test]
fn a_size_that_changes_cannot_match_one_that_does_not() {
    assert_finds(
        "for (n in 1:N) y[1:n] ~ normal(y, 1);",
        "warning: `y[1:n]` has n elements, but `y` has N elements",
    );
    assert_quiet("for (n in 1:N) if (n == K) y[1:n] ~ normal(b, 1);");
    assert_quiet("for (n in 1:N) y[1:n] ~ normal(rep_vector(0, g[n]), 1);");
    let summed = |mean: &str| {
        Checked::new(&format!(
            "functions {{ real part(array[] real y, int from, int to, vector mu) {{ return normal_lpdf(y | {mean}, 1); }} }}
             data {{ int N; array[N] real y; vector[N] mu; }} model {{ target += reduce_sum(part, y, 1, mu); }}"
        ))
    };
    assert_eq!(
        summed("mu").findings(),
        ["warning: in `part`, `y` has to - from + 1 elements, but `mu` has N elements"]
    );
    assert!(summed("mu[from:to]").findings().is_empty());
}

#[test]
fn one_mistake_is_reported_once() {
    assert_finds(
        "vector[K] a = y; a += y; a = y;",
        "warning: `a` has K elements, but `y` has N elements",
    );
}

#[test]
fn a_size_cannot_be_negative() {
    assert_finds(
        "int n = 2; vector[n - 3] a;",
        "error: `n - 3` comes to -1, but a size cannot be negative",
    );
    assert_quiet("vector[N - 3] a;");
}

#[test]
fn data_settle_a_doubt() {
    let checked = Checked::new(&in_model("print(y + b);"));
    assert!(checked.sizes.diagnostics(&checked.values(&[("N", 3), ("K", 3)])).is_empty());
    let found = checked.sizes.diagnostics(&checked.values(&[("N", 5), ("K", 3)]));
    assert!(found[0].message.ends_with("(5 and 3 in the data)"));
}

#[test]
fn other_mistakes_neither_hide_a_mismatch_nor_cause_one() {
    let source =
        in_model("vector[Q] a = y; print(a + b, missing * y, X[nope, 1, 2]); y = ; print(y + b);");
    assert_eq!(
        Checked::allowing_errors(&source).findings(),
        ["warning: `y` has N elements, but `b` has K elements"]
    );
}
