//! Variables that lack a value or a use.

use crate::holds;

#[test]
fn unassigned() {
    holds(
        "unassigned",
        &[
            ("", "real t; for (n in 1:N) t += y[n]; target += t;", "warning"),
            ("", "vector[N] m; for (n in 1:N) { y[n] ~ normal(m[n], 1); m[n] = a; }", "warning"),
            ("", "vector[N] m; for (n in 2:N) m[n] = m[n - 1] + a;", "warning"),
            ("", "real t; for (n in 1:N) { if (n > 1) target += t; t = a; }", ""),
            ("", "vector[N] m; for (n in 1:N) m[n] = n == 1 ? a : m[n - 1];", ""),
            (
                "",
                "vector[N] m; for (n in 1:N) { for (k in 1:n - 1) target += m[k]; m[n] = a; }",
                "",
            ),
            ("", "vector[N] m; for (n in 1:rows(m)) m[n] = a + sum(m[1:n - 1]);", ""),
        ],
    );
}

#[test]
fn partly_filled() {
    holds(
        "partly-filled",
        &[
            ("", "vector[N] m; for (n in 2:N) m[n] = a; y ~ normal(m, 1);", "warning"),
            (
                "",
                "matrix[2, N] m; for (n in 1:N - 1) m[:, n] = [a, b]'; target += sum(m);",
                "warning",
            ),
            ("", "vector[N] m; m[1] = b; for (n in 1:N - 1) m[n + 1] = a; y ~ normal(m, 1);", ""),
            ("", "vector[N] m; for (n in 2:N) m[n] = a; y[2:] ~ normal(m[2:], 1);", ""),
        ],
    );
}

#[test]
fn unused_variable() {
    holds(
        "unused-variable",
        &[
            ("", "real t; t = a; z ~ poisson_log(x + y);", "hint"),
            ("", "for (n in 1:N) z ~ poisson_log(x + y);", ""),
        ],
    );
}
