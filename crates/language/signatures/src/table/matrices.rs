//! Building, slicing and multiplying vectors and matrices.

use crate::Domain::Simplex;
use crate::Trait::*;
use crate::entry::{Entry, Section, entry, section};

const COUNT: &[&str] = &["vector|row_vector|matrix x -> int; complex too"];
const QUADRATIC: &[&str] =
    &["matrix[m, m] A, vector[m] b -> real", "matrix[m, m] A, matrix[m, n] B -> matrix[n, n]"];
const NORMALIZED: &[&str] = &["array[...] T x -> array[...] T; T = vector|row_vector; depth 1"];
const STATIONARY: &[&str] = &[
    "array[n] real|array[n] vector x, real sigma, real length_scale -> matrix[n, n]",
    "array[n] vector[d] x, real sigma, array[d] real length_scale -> matrix[n, n]",
    "array[m] T x1, array[n] T x2, real sigma, real length_scale -> matrix[m, n]; T = real|vector",
    "array[m] vector[d] x1, array[n] vector[d] x2, real sigma, array[d] real length_scale -> matrix[m, n]",
];

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "matrix_operations#integer-valued-matrix-size-functions",
        &[
            entry("rows", "The number of rows.", COUNT).is(&[ReadsSizes]),
            entry("cols", "The number of columns.", COUNT).is(&[ReadsSizes]),
        ],
    ),
    section(
        "matrix_operations#dot-products-and-specialized-products",
        &[
            entry(
                "dot_product",
                "The sum of the products of matching elements.",
                &[
                    "vector[n]|row_vector[n] x, vector[n]|row_vector[n] y -> real; complex too",
                    "array[n] real x, array[n] real y -> real; complex too",
                ],
            ).is(&[AddsUp]),
            entry(
                "dot_self",
                "The sum of the squared elements.",
                &["vector|row_vector x -> real; complex too"],
            ),
            entry(
                "columns_dot_product",
                "The dot product of each column of `x` with the same column of `y`.",
                &[
                    "matrix[m, n] x, matrix[m, n] y -> row_vector[n]; complex too",
                    "vector[m] x, vector[m] y -> row_vector[1]; complex too",
                    "row_vector[n] x, row_vector[n] y -> row_vector[n]; complex too",
                ],
            ),
            entry(
                "rows_dot_product",
                "The dot product of each row of `x` with the same row of `y`.",
                &[
                    "matrix[m, n] x, matrix[m, n] y -> vector[m]; complex too",
                    "vector[m] x, vector[m] y -> vector[m]; complex too",
                    "row_vector[n] x, row_vector[n] y -> vector[1]; complex too",
                ],
            ),
            entry(
                "columns_dot_self",
                "The sum of squares of each column.",
                &[
                    "matrix[m, n]|row_vector[n] x -> row_vector[n]; complex too",
                    "vector x -> row_vector[1]; complex too",
                ],
            ),
            entry(
                "rows_dot_self",
                "The sum of squares of each row.",
                &[
                    "matrix[m, n]|vector[m] x -> vector[m]; complex too",
                    "row_vector x -> vector[1]; complex too",
                ],
            ),
            entry("crossprod", "`x' * x`.", &["matrix[m, n] x -> matrix[n, n]"]),
            entry("tcrossprod", "`x * x'`.", &["matrix[m, n] x -> matrix[m, m]"]),
            entry("quad_form", "`B' * A * B`.", QUADRATIC),
            entry(
                "quad_form_sym",
                "`B' * A * B` for a symmetric `A`, with an exactly symmetric result.",
                QUADRATIC,
            ),
            entry(
                "quad_form_diag",
                "`diag_matrix(v) * A * diag_matrix(v)`: a covariance from a correlation and scales.",
                &["matrix[n, n] A, vector[n]|row_vector[n] v -> matrix[n, n]"],
            ),
            entry(
                "trace_dot",
                "`trace(A * B)`, without forming the product.",
                &["matrix[m, n] A, matrix[n, m] B -> real"],
            ),
            entry(
                "trace_quad_form",
                "`trace(B' * A * B)`.",
                &["matrix[m, m] A, matrix[m, n]|vector[m] B -> real"],
            ),
            entry(
                "trace_gen_quad_form",
                "`trace(D * B' * A * B)`.",
                &["matrix[n, n] D, matrix[m, m] A, matrix[m, n] B -> real"],
            ),
            entry(
                "multiply_lower_tri_self_transpose",
                "`L * L'`, reading only the lower triangle of `L`.",
                &["matrix[m, n] L -> matrix[m, m]"],
            ),
            entry(
                "diag_pre_multiply",
                "`diag_matrix(v) * A`: each row of `A` scaled by an element of `v`.",
                &["vector[m]|row_vector[m] v, matrix[m, n] A -> matrix[m, n]; complex too"],
            ),
            entry(
                "diag_post_multiply",
                "`A * diag_matrix(v)`: each column of `A` scaled by an element of `v`.",
                &["matrix[m, n] A, vector[n]|row_vector[n] v -> matrix[m, n]; complex too"],
            ),
        ],
    ),
    section(
        "matrix_operations#matrix-broadcast",
        &[
            entry(
                "rep_vector",
                "A vector of `n` copies of `x`.",
                &["real x, int n -> vector[n]; complex too"],
            ).is(&[KeepsElements, Repeats]),
            entry(
                "rep_row_vector",
                "A row vector of `n` copies of `x`.",
                &["real x, int n -> row_vector[n]; complex too"],
            ).is(&[KeepsElements, Repeats]),
            entry(
                "rep_matrix",
                "A matrix filled with one number, or with copies of a column or a row.",
                &[
                    "real x, int m, int n -> matrix[m, n]; complex too",
                    "vector[m] column, int n -> matrix[m, n]; complex too",
                    "row_vector[n] row, int m -> matrix[m, n]; complex too",
                ],
            ).is(&[KeepsElements, Repeats]),
            entry(
                "symmetrize_from_lower_tri",
                "`A` with its lower triangle mirrored into the upper.",
                &["matrix[n, n] A -> matrix[n, n]; complex too"],
            ),
        ],
    ),
    section(
        "matrix_operations#diagonal-matrix-functions",
        &[
            entry(
                "add_diag",
                "`A` with `d` added to its diagonal.",
                &[
                    "matrix[m, n] A, real|vector[min(m, n)]|row_vector[min(m, n)] d -> matrix[m, n]; complex too",
                ],
            ),
            entry(
                "diagonal",
                "The diagonal of a matrix, as a vector.",
                &["matrix[m, n] A -> vector[min(m, n)]; complex too"],
            ).is(&[KeepsElements]),
            entry(
                "diag_matrix",
                "The square matrix with `v` on its diagonal and 0 elsewhere.",
                &["vector[n] v -> matrix[n, n]; complex too"],
            ),
            entry(
                "identity_matrix",
                "The square matrix with 1 on its diagonal and 0 elsewhere.",
                &["int n -> matrix[n, n]"],
            ),
        ],
    ),
    section(
        "matrix_operations#container-construction",
        &[
            entry(
                "linspaced_array",
                "`n` evenly spaced reals from `lower` to `upper`.",
                &["int n, data real lower, data real upper -> array[n] real"],
            ).is(&[Sequential]),
            entry(
                "linspaced_int_array",
                "`n` evenly spaced integers from `lower` to at most `upper`.",
                &["int n, int lower, int upper -> array[n] int"],
            ).is(&[Sequential]),
            entry(
                "linspaced_vector",
                "A vector of `n` evenly spaced values from `lower` to `upper`.",
                &["int n, data real lower, data real upper -> vector[n]"],
            ).is(&[Sequential]),
            entry(
                "linspaced_row_vector",
                "A row vector of `n` evenly spaced values from `lower` to `upper`.",
                &["int n, data real lower, data real upper -> row_vector[n]"],
            ).is(&[Sequential]),
            entry(
                "one_hot_array",
                "`n` reals, all 0 but for a 1 at position `k`.",
                &["int n, int k -> array[n] real; needs 1 <= k, k <= n"],
            ),
            entry(
                "one_hot_int_array",
                "`n` integers, all 0 but for a 1 at position `k`.",
                &["int n, int k -> array[n] int; needs 1 <= k, k <= n"],
            ),
            entry(
                "one_hot_vector",
                "A vector that is all 0 but for a 1 at position `k`.",
                &["int n, int k -> vector[n]; needs 1 <= k, k <= n"],
            ),
            entry(
                "one_hot_row_vector",
                "A row vector that is all 0 but for a 1 at position `k`.",
                &["int n, int k -> row_vector[n]; needs 1 <= k, k <= n"],
            ),
            entry("ones_array", "`n` reals, all 1.", &["int n -> array[n] real"]),
            entry("ones_int_array", "`n` integers, all 1.", &["int n -> array[n] int"]),
            entry("ones_vector", "A vector of `n` ones.", &["int n -> vector[n]"]),
            entry("ones_row_vector", "A row vector of `n` ones.", &["int n -> row_vector[n]"]),
            entry("zeros_array", "`n` reals, all 0.", &["int n -> array[n] real"]),
            entry("zeros_int_array", "`n` integers, all 0.", &["int n -> array[n] int"]),
            entry("zeros_vector", "A vector of `n` zeros.", &["int n -> vector[n]"]),
            entry("zeros_row_vector", "A row vector of `n` zeros.", &["int n -> row_vector[n]"]),
            entry(
                "uniform_simplex",
                "A vector of `n` equal probabilities.",
                &["int n -> vector[n]"],
            ),
        ],
    ),
    section(
        "matrix_operations#slicing-and-blocking-functions",
        &[
            entry(
                "col",
                "Column `j` of a matrix.",
                &["matrix[m, n] A, int j -> vector[m]; complex too; needs 1 <= j, j <= n"],
            ).is(&[KeepsElements]),
            entry(
                "row",
                "Row `i` of a matrix.",
                &["matrix[m, n] A, int i -> row_vector[n]; complex too; needs 1 <= i, i <= m"],
            ).is(&[KeepsElements]),
            entry(
                "block",
                "The part of `A` with this many rows and columns that starts at `A[i, j]`.",
                &[
                    "matrix[m, n] A, int i, int j, int rows, int cols -> matrix[rows, cols]; complex too; needs 1 <= i, 1 <= j, i + rows - 1 <= m, j + cols - 1 <= n",
                ],
            ).is(&[KeepsElements, Slices]),
            entry(
                "sub_col",
                "The part of column `j` with this many rows that starts at row `i`.",
                &[
                    "matrix[m, n] A, int i, int j, int rows -> vector[rows]; complex too; needs 1 <= i, 1 <= j, i + rows - 1 <= m, j <= n",
                ],
            ).is(&[KeepsElements, Slices]),
            entry(
                "sub_row",
                "The part of row `i` with this many columns that starts at column `j`.",
                &[
                    "matrix[m, n] A, int i, int j, int cols -> row_vector[cols]; complex too; needs 1 <= i, 1 <= j, i <= m, j + cols - 1 <= n",
                ],
            ).is(&[KeepsElements, Slices]),
        ],
    ),
    section(
        "matrix_operations#matrix-concatenation",
        &[
            entry(
                "append_col",
                "`x` and `y` side by side.",
                &[
                    "matrix[m, n] x, matrix[m, p] y -> matrix[m, n + p]; complex too",
                    "matrix[m, n] x, vector[m] y -> matrix[m, n + 1]; complex too",
                    "vector[m] x, matrix[m, n] y -> matrix[m, n + 1]; complex too",
                    "vector[m] x, vector[m] y -> matrix[m, 2]; complex too",
                    "row_vector[m] x, row_vector[n] y -> row_vector[m + n]; complex too",
                    "real x, row_vector[n] y -> row_vector[n + 1]; complex too",
                    "row_vector[n] x, real y -> row_vector[n + 1]; complex too",
                ],
            ),
            entry(
                "append_row",
                "`x` on top of `y`.",
                &[
                    "vector[m] x, vector[n] y -> vector[m + n]; complex too",
                    "real x, vector[n] y -> vector[n + 1]; complex too",
                    "vector[n] x, real y -> vector[n + 1]; complex too",
                    "matrix[m, n] x, matrix[p, n] y -> matrix[m + p, n]; complex too",
                    "matrix[m, n] x, row_vector[n] y -> matrix[m + 1, n]; complex too",
                    "row_vector[n] x, matrix[m, n] y -> matrix[m + 1, n]; complex too",
                    "row_vector[n] x, row_vector[n] y -> matrix[2, n]; complex too",
                ],
            ),
        ],
    ),
    section(
        "matrix_operations#softmax",
        &[
            entry("softmax", "The probabilities that are proportional to `exp(x)`.", NORMALIZED).is(&[Nonlinear, StaysInsideRange]).within(Simplex),
            entry("log_softmax", "`log(softmax(x))`, without underflow.", NORMALIZED),
            entry(
                "cumulative_sum",
                "The running totals.",
                &[
                    "T x -> T; T = vector|row_vector; complex too",
                    "array[n] T x -> array[n] T; T = int|real|complex",
                ],
            ).is(&[Sequential]),
        ],
    ),
    section(
        "matrix_operations#gaussian-process-covariance-functions",
        &[
            entry(
                "gp_exp_quad_cov",
                "The covariance matrix of the exponentiated quadratic (squared exponential) kernel.",
                STATIONARY,
            ),
            entry(
                "gp_exponential_cov",
                "The covariance matrix of the exponential kernel.",
                STATIONARY,
            ),
            entry("gp_matern32_cov", "The covariance matrix of the Matérn 3/2 kernel.", STATIONARY),
            entry("gp_matern52_cov", "The covariance matrix of the Matérn 5/2 kernel.", STATIONARY),
            entry(
                "gp_dot_prod_cov",
                "The covariance matrix of the dot product kernel.",
                &[
                    "array[n] real|array[n] vector x, real sigma -> matrix[n, n]",
                    "array[m] T x1, array[n] T x2, real sigma -> matrix[m, n]; T = real|vector",
                ],
            ),
            entry(
                "gp_periodic_cov",
                "The covariance matrix of the periodic kernel.",
                &[
                    "array[n] real|array[n] vector x, real sigma, real length_scale, real period -> matrix[n, n]",
                    "array[m] T x1, array[n] T x2, real sigma, real length_scale, real period -> matrix[m, n]; T = real|vector",
                ],
            ),
        ],
    ),
];
