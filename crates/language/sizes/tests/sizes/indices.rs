//! Indices that must stay in range.

use crate::support::{Checked, assert_finds, assert_quiet};

#[test]
fn a_fixed_index_outside_is_an_error() {
    assert_finds("print(y[0]);", "error: the index is 0, but Stan counts from 1");
    assert_finds("print(X[1, K + 1]);", "error: the index is K + 1, but `X` has K columns");
    assert_finds(
        "vector[2] a; print(a[{1, 3}]);",
        "error: `{1, 3}` runs up to 3, but `a` has 2 elements",
    );
    assert_quiet("print(y[3], y[N], y[J]);");
}

#[test]
fn a_loop_is_followed_to_its_ends() {
    assert_finds(
        "for (n in 1:N) print(y[n + 1]);",
        "error: `n + 1` runs up to N + 1, but `y` has N elements",
    );
    assert_finds(
        "for (n in 1:N) print(y[N - n]);",
        "error: `N - n` goes down to 0, but Stan counts from 1",
    );
    assert_finds(
        "for (n in 1:N) print(b[n]);",
        "warning: `n` runs up to N, but `b` has K elements",
    );
    assert_finds(
        "for (i in 1:N) for (j in 1:i) print(b[j]);",
        "warning: `j` runs up to N, but `b` has K elements",
    );
    assert_finds(
        "vector[N * K] a; for (n in 1:N) for (k in 1:K) a[n * K + k] = 0;",
        "error: `n * K + k` runs up to K + N * K, but `a` has N * K elements",
    );
    assert_quiet("vector[N * K] a; for (n in 1:N) for (k in 1:K) a[(n - 1) * K + k] = 0;");
}

#[test]
fn guards_and_exits_keep_an_index_in_range() {
    assert_quiet("for (n in 1:N) if (n < N) print(y[n + 1]);");
    assert_quiet("for (n in 1:N) print(n == 1 ? 0 : y[n - 1]);");
    assert_quiet("for (n in 1:N) if (n > 1 && y[n - 1] > 0) print(n);");
    assert_quiet("for (n in 1:N) { if (n == N) continue; print(y[n + 1]); }");
    assert_quiet("for (n in 1:N) { print(y[n + 1]); if (y[n] > 0) break; }");
    assert_quiet("for (n in 1:N) if (y[n] > 0) print(y[n + 1]);");
    assert_quiet("for (i in 1:N) for (j in (i + 1):N) print(y[i + 1]);");
    assert_quiet("for (n in 1:N) for (later in y[(n + 1):N]) print(y[n + 1]);");
    assert_quiet("for (n in 1:min(N, K)) print(y[n], b[n]);");
    assert_finds(
        "for (n in 1:N) if (n > 1) print(y[n + 1]);",
        "warning: `n + 1` runs up to N + 1, but `y` has N elements",
    );
}

#[test]
fn a_declared_bound_past_the_size_is_a_hint() {
    assert_finds("print(b[g]);", "hint: `g` may be as large as J, but `b` has K elements");
    assert_finds(
        "for (n in 1:N) print(b[g[n]]);",
        "hint: `g[n]` may be as large as J, but `b` has K elements",
    );
    assert_finds("g ~ categorical(b);", "hint: `g` may be as large as J, but `b` has K elements");
    assert_quiet("vector[J] a; for (n in 1:N) print(a[g[n]], a[g[n] - 1], a[g[n] + 1]);");
}

#[test]
fn zeros_and_ones_are_no_indices() {
    let with_groups = |statement: &str| {
        Checked::new(&format!(
            "data {{ int N; array[N] int<lower=0, upper=1> male; vector[2] mu; }} model {{ for (n in 1:N) {statement} }}"
        ))
    };
    assert_eq!(
        with_groups("print(mu[male[n]], mu[male]);").findings(),
        ["warning: `male[n]` is declared to be 0 or 1, but Stan counts from 1"]
    );
    assert!(
        with_groups("print(mu[male[n] + 1], male[n] ? mu[male[n]] : 0);").findings().is_empty()
    );
}

#[test]
fn slices_may_be_empty_or_partial() {
    assert_quiet("for (n in 1:N) print(zeros_vector(size(y[(n + 2):N])));");
    assert_quiet("for (n in 1:N) print(y[(n + 1):N], y[1:(n - 1)], y[1:K], head(y, K), y[0:-1]);");
    assert_finds("print(y[2:(N + 1)]);", "error: the index is N + 1, but `y` has N elements");
    assert_finds(
        "print(segment(y, 2, N));",
        "error: `segment(y, 2, N)` comes to N + 1, but `y` has N elements",
    );
}

#[test]
fn a_size_supplied_only_to_shape_transformed_data_is_trusted() {
    let centred = |filled: &str| {
        Checked::new(&format!(
            "data {{ int K; int Kc; vector[K] x; }} transformed data {{ vector[Kc] a; vector[Kc] b; for (k in 1:K) {{ {filled} }} }}"
        ))
    };
    assert!(centred("a[k] = x[k]; b[k] = 0;").findings().is_empty());
    assert_eq!(centred("a[k] = x[k];").findings().len(), 1);
}

#[test]
fn sizes_that_the_program_orders_are_related() {
    assert_quiet("for (k in 1:K) print(y[k]); for (n in (K + 1):N) print(y[n]);");
    assert_quiet("vector[N - K] rest; for (k in 1:K) print(y[k]);");
    assert_quiet("vector[J] a; for (k in 2:K) a[k - 1] = b[k];");
}

#[test]
fn dims_gives_a_vector_both_rows_and_columns() {
    assert_quiet("print(dims(y)[2], dims({y})[3]); vector[dims(y')[2]] a = y;");
    assert_finds("print(dims(y)[3]);", "error: the index is 3, but `dims(y)` has 2 elements");
    assert_finds(
        "vector[dims(y')[1]] a = [1, 2]';",
        "error: `a` has 1 element, but `[1, 2]'` has 2 elements",
    );
}
