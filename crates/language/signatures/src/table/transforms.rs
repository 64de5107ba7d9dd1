//! The transforms between constrained and unconstrained values.

use crate::entry::{Entry, Family, Section, section};

static ONE_BOUND: Family = Family::new(&[&[
    "real $1, real $2 -> real",
    "array[...] T $1, real|array[...] T $2 -> array[...] T; T = dense",
    "array[n, ...] real $1, real|array[n, ...] real $2 -> array[n, ...] real",
]]);
static TWO_BOUNDS: Family = Family::new(&[&[
    "real $1, real $2, real $3 -> real",
    "array[...] T $1, real|array[...] T $2, real|array[...] T $3 -> array[...] T; T = dense",
    "array[n, ...] real $1, real|array[n, ...] real $2, real|array[n, ...] real $3 -> array[n, ...] real",
]]);
const LONGER: &str = "array[...] vector[n] $1 -> array[...] vector[n + 1]";
const SHORTER: &str = "array[...] vector[n] $1 -> array[...] vector[n - 1]";
static SAME_LENGTH: Family = Family::new(&[&["array[...] vector[n] $1 -> array[...] vector[n]"]]);
static ONE_LONGER: Family = Family::new(&[&[LONGER]]);
static ONE_SHORTER: Family = Family::new(&[&[SHORTER]]);
static ZERO_SUM: Family =
    Family::new(&[&[LONGER, "array[...] matrix[m, n] $1 -> array[...] matrix[m + 1, n + 1]"]]);
static FREE_ZERO_SUM: Family =
    Family::new(&[&[SHORTER, "array[...] matrix[m, n] $1 -> array[...] matrix[m - 1, n - 1]"]]);
static CORRELATION: Family =
    Family::new(&[&["array[...] vector[K * (K - 1) / 2] $1, int K -> array[...] matrix[K, K]"]]);
static FREE_CORRELATION: Family =
    Family::new(&[&["array[...] matrix[K, K] $1 -> array[...] vector[K * (K - 1) / 2]"]]);
static COVARIANCE: Family =
    Family::new(&[&["array[...] vector[K * (K + 1) / 2] $1, int K -> array[...] matrix[K, K]"]]);
static FREE_COVARIANCE: Family =
    Family::new(&[&["array[...] matrix[K, K] $1 -> array[...] vector[K * (K + 1) / 2]"]]);
static FACTOR: Family = Family::new(&[&[
    "array[...] vector[n * (n + 1) / 2 + (m - n) * n] $1, int m, int n -> array[...] matrix[m, n]",
]]);
static FREE_FACTOR: Family = Family::new(&[&[
    "array[...] matrix[m, n] $1 -> array[...] vector[n * (n + 1) / 2 + (m - n) * n]",
]]);
static ROW_MORE: Family =
    Family::new(&[&["array[...] matrix[m, n] $1 -> array[...] matrix[m + 1, n]"]]);
static ROW_FEWER: Family =
    Family::new(&[&["array[...] matrix[m, n] $1 -> array[...] matrix[m - 1, n]"]]);
static COLUMN_MORE: Family =
    Family::new(&[&["array[...] matrix[m, n] $1 -> array[...] matrix[m, n + 1]"]]);
static COLUMN_FEWER: Family =
    Family::new(&[&["array[...] matrix[m, n] $1 -> array[...] matrix[m, n - 1]"]]);

/// A transform's three functions, from its name, families, further arguments and what it gives.
macro_rules! transform {
    ($name:literal, $forward:ident, $back:ident, $arguments:literal, $value:literal) => {
        section(
            "transform_functions",
            &[
                $forward.entry(
                    concat!($name, "_constrain"),
                    concat!("y ", $arguments),
                    concat!("The unconstrained `y` turned into ", $value, "."),
                ),
                $forward.entry(
                    concat!($name, "_jacobian"),
                    concat!("y ", $arguments),
                    concat!(
                        "The unconstrained `y` turned into ",
                        $value,
                        ", adding the log Jacobian to the target."
                    ),
                ),
                $back.entry(
                    concat!($name, "_unconstrain"),
                    concat!("x ", $arguments),
                    concat!("The unconstrained form of `x`, ", $value, "."),
                ),
            ],
        )
    };
}

pub static SECTIONS: &[Section<Entry>] = &[
    transform!("lower_bound", ONE_BOUND, ONE_BOUND, "lower", "a value above `lower`"),
    transform!("upper_bound", ONE_BOUND, ONE_BOUND, "upper", "a value below `upper`"),
    transform!(
        "lower_upper_bound",
        TWO_BOUNDS,
        TWO_BOUNDS,
        "lower upper",
        "a value between the bounds"
    ),
    transform!(
        "offset_multiplier",
        TWO_BOUNDS,
        TWO_BOUNDS,
        "offset multiplier",
        "a shifted and scaled value"
    ),
    transform!("ordered", SAME_LENGTH, SAME_LENGTH, "", "an increasing vector"),
    transform!("positive_ordered", SAME_LENGTH, SAME_LENGTH, "", "a positive, increasing vector"),
    transform!("simplex", ONE_LONGER, ONE_SHORTER, "", "a simplex"),
    transform!("sum_to_zero", ZERO_SUM, FREE_ZERO_SUM, "", "a vector or matrix that sums to 0"),
    transform!("unit_vector", SAME_LENGTH, SAME_LENGTH, "", "a vector of length 1"),
    transform!(
        "cholesky_factor_corr",
        CORRELATION,
        FREE_CORRELATION,
        "",
        "a correlation's Cholesky factor"
    ),
    transform!("cholesky_factor_cov", FACTOR, FREE_FACTOR, "", "a covariance's Cholesky factor"),
    transform!("corr_matrix", CORRELATION, FREE_CORRELATION, "", "a correlation matrix"),
    transform!("cov_matrix", COVARIANCE, FREE_COVARIANCE, "", "a covariance matrix"),
    transform!("stochastic_column", ROW_MORE, ROW_FEWER, "", "a matrix of simplex columns"),
    transform!("stochastic_row", COLUMN_MORE, COLUMN_FEWER, "", "a matrix of simplex rows"),
];
