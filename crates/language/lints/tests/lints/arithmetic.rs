//! Expressions that do not compute what they seem to.

use crate::holds;

#[test]
fn integer_division() {
    holds(
        "integer-division",
        &[
            ("", "target += 1 / 2 * a;", "warning"),
            ("", "y ~ normal(z[1] / N, 1);", "warning"),
            ("", "target += pow(s, 1 / 3);", "warning"),
            ("", "if (p > 1 / 2) target += fmin(p, 1 / 3);", "warning warning"),
            ("", "target += inv_logit(z[1] / N) + (N > 1 ? 1 / 2 : a);", "warning warning"),
            ("", "array[2] real t = {1 / 2, 1 / 2}; y ~ normal(t, 1);", "warning warning"),
            ("real<lower=0, upper=1 / 2> c;", "c ~ normal(0, 1) T[, 1 / 2];", "warning warning"),
            ("", "target += floor(N / 2) + lchoose(N, N / 2) + (N / 2 > 1) + y[abs(N / 2)];", ""),
            ("", "target += 4 / 2 * a + N * (N - 1) / 2 * b + y[N / 2] + N %/% 2 * a;", ""),
            ("", "z ~ binomial(N / 2, p); target += sum(head(y, N / 2));", ""),
        ],
    );
}

#[test]
fn chained_comparison() {
    holds(
        "chained-comparison",
        &[
            ("", "if (0 < a < 1) target += 1;", "warning"),
            ("", "if ((0 < a) < 1 || a < 0 == b < 0) target += 1;", ""),
        ],
    );
}

#[test]
fn matrix_loop_order() {
    holds(
        "matrix-loop-order",
        &[
            ("matrix[2, 3] m;", "for (each in m) target += each;", "hint"),
            ("matrix[2, 3] m;", "for (each in to_vector(m)) target += each;", ""),
            ("array[2] matrix[2, 3] m;", "for (each in m) target += each;", ""),
        ],
    );
}

#[test]
fn ratios_of_products() {
    holds(
        "unstable-form",
        &[
            ("", "target += prod(x) / (prod(x) + prod(y));", "hint"),
            ("", "real u = exp(sum(log(x))); real v = prod(y); target += u / (u + v);", "hint"),
            ("", "target += prod(x) / s;", ""),
        ],
    );
}

#[test]
fn a_link_that_may_be_given_infinity_stays() {
    holds(
        "unstable-form",
        &[
            ("", "z ~ categorical(softmax(a * x));", "hint"),
            ("", "z ~ categorical(softmax(a * x + log(y)));", ""),
            (
                "",
                "vector[N] u = a * x; u[1] = negative_infinity(); z ~ multinomial(softmax(u));",
                "",
            ),
        ],
    );
}
