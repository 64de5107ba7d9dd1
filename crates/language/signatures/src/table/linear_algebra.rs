//! Solvers, decompositions, sparse matrices and hidden Markov models.

use crate::Trait::*;
use crate::entry::{Entry, Section, entry, section};

const SQUARE: &[&str] = &["matrix[n, n] A -> matrix[n, n]"];
const OF_SQUARE: &[&str] = &["matrix[n, n] A -> real"];
const LEFT: &[&str] =
    &["matrix[n, n] A, vector[n] b -> vector[n]", "matrix[n, n] A, matrix[n, p] B -> matrix[n, p]"];
const RIGHT: &[&str] = &[
    "row_vector[n] b, matrix[n, n] A -> row_vector[n]",
    "matrix[m, n] B, matrix[n, n] A -> matrix[m, n]",
];

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "matrix_operations#linear-algebra-functions-and-solvers",
        &[
            entry("mdivide_left", "`A \\ b`: `inverse(A) * b`, without forming the inverse.", LEFT),
            entry("mdivide_left_spd", "`A \\ b` for a symmetric, positive definite `A`.", LEFT),
            entry(
                "mdivide_left_tri_low",
                "`A \\ b`, reading only the lower triangle of `A`.",
                LEFT,
            ),
            entry(
                "mdivide_right",
                "`b / A`: `b * inverse(A)`, without forming the inverse.",
                &[
                    "row_vector[n] b, matrix[n, n] A -> row_vector[n]; complex too",
                    "matrix[m, n] B, matrix[n, n] A -> matrix[m, n]; complex too",
                ],
            ),
            entry("mdivide_right_spd", "`b / A` for a symmetric, positive definite `A`.", RIGHT),
            entry(
                "mdivide_right_tri_low",
                "`b / A`, reading only the lower triangle of `A`.",
                RIGHT,
            ),
            entry("matrix_exp", "The matrix exponential.", SQUARE),
            entry(
                "matrix_exp_multiply",
                "`matrix_exp(A) * B`.",
                &["matrix[n, n] A, matrix[n, p] B -> matrix[n, p]"],
            ),
            entry(
                "scale_matrix_exp_multiply",
                "`matrix_exp(t * A) * B`.",
                &["real t, matrix[n, n] A, matrix[n, p] B -> matrix[n, p]"],
            ),
            entry(
                "matrix_power",
                "The matrix product of `k` copies of `A`.",
                &["matrix[n, n] A, int k -> matrix[n, n]"],
            ),
            entry("trace", "The sum of the diagonal.", &["matrix A -> real; complex too"]),
            entry("determinant", "The determinant.", OF_SQUARE),
            entry("log_determinant", "The log of the determinant's absolute value.", OF_SQUARE),
            entry(
                "log_determinant_spd",
                "The log determinant of a symmetric, positive definite matrix.",
                OF_SQUARE,
            ),
            entry(
                "inverse",
                "The matrix inverse; `A \\ b` is quicker and more accurate than `inverse(A) * b`.",
                SQUARE,
            )
            .is(&[Nonlinear]),
            entry("inverse_spd", "The inverse of a symmetric, positive definite matrix.", SQUARE)
                .is(&[Nonlinear]),
            entry(
                "chol2inv",
                "The inverse of `L * L'`, from the Cholesky factor `L`.",
                &["matrix[n, n] L -> matrix[n, n]"],
            ),
            entry(
                "generalized_inverse",
                "The Moore-Penrose pseudo-inverse.",
                &["matrix[m, n] A -> matrix[n, m]"],
            ),
            entry(
                "eigenvalues",
                "The eigenvalues of any square matrix.",
                &["matrix[n, n] A -> complex_vector[n]; complex too"],
            ),
            entry(
                "eigenvectors",
                "The eigenvectors of any square matrix, as columns.",
                &["matrix[n, n] A -> complex_matrix[n, n]; complex too"],
            ),
            entry(
                "eigendecompose",
                "The eigenvectors and the eigenvalues of any square matrix.",
                &["matrix[n, n] A -> tuple(complex_matrix[n, n], complex_vector[n]); complex too"],
            ),
            entry(
                "eigenvalues_sym",
                "The eigenvalues of a symmetric matrix, smallest first.",
                &["matrix[n, n] A -> vector[n]; complex too"],
            ),
            entry(
                "eigenvectors_sym",
                "The eigenvectors of a symmetric matrix, as columns.",
                &["matrix[n, n] A -> matrix[n, n]; complex too"],
            ),
            entry(
                "eigendecompose_sym",
                "The eigenvectors and the eigenvalues of a symmetric matrix.",
                &["matrix[n, n] A -> tuple(matrix[n, n], vector[n]); complex too"],
            ),
            entry(
                "qr",
                "Both factors of the full QR decomposition.",
                &["matrix[m, n] A -> tuple(matrix[m, m], matrix[m, n])"],
            ),
            entry(
                "qr_Q",
                "The orthogonal factor of the full QR decomposition.",
                &["matrix[m, n] A -> matrix[m, m]"],
            ),
            entry(
                "qr_R",
                "The upper triangular factor of the full QR decomposition.",
                &["matrix[m, n] A -> matrix[m, n]"],
            ),
            entry(
                "qr_thin",
                "Both factors of the thin QR decomposition.",
                &["matrix[m, n] A -> tuple(matrix[m, min(m, n)], matrix[min(m, n), n])"],
            ),
            entry(
                "qr_thin_Q",
                "The factor of the thin QR decomposition that has orthonormal columns.",
                &["matrix[m, n] A -> matrix[m, min(m, n)]"],
            ),
            entry(
                "qr_thin_R",
                "The upper triangular factor of the thin QR decomposition.",
                &["matrix[m, n] A -> matrix[min(m, n), n]"],
            ),
            entry(
                "cholesky_decompose",
                "The lower triangular `L` for which `L * L'` is `A`.",
                SQUARE,
            ),
            entry(
                "singular_values",
                "The singular values, largest first.",
                &["matrix[m, n]|complex_matrix[m, n] A -> vector[min(m, n)]"],
            ),
            entry(
                "svd_U",
                "The left singular vectors, as columns.",
                &["matrix[m, n] A -> matrix[m, min(m, n)]; complex too"],
            ),
            entry(
                "svd_V",
                "The right singular vectors, as columns.",
                &["matrix[m, n] A -> matrix[n, min(m, n)]; complex too"],
            ),
            entry(
                "svd",
                "The left singular vectors, the singular values and the right singular vectors.",
                &[
                    "T[m, n] A -> tuple(T[m, min(m, n)], vector[min(m, n)], T[n, min(m, n)]); T = matrix|complex_matrix",
                ],
            ),
        ],
    ),
    section(
        "sparse_matrix_operations#conversion-functions",
        &[
            entry(
                "csr_extract",
                "The values, column indices and row starts of `A` in compressed sparse row form.",
                &["matrix[m, n] A -> tuple(vector, array[_] int, array[m + 1] int)"],
            ),
            entry(
                "csr_extract_w",
                "The values of `A` that are not 0, row by row.",
                &["matrix A -> vector"],
            ),
            entry(
                "csr_extract_v",
                "The column of each value in `csr_extract_w(A)`.",
                &["matrix A -> array[_] int"],
            ),
            entry(
                "csr_extract_u",
                "Where each row starts in `csr_extract_w(A)`, and where the last ends.",
                &["matrix[m, n] A -> array[m + 1] int"],
            ),
            entry(
                "csr_to_dense_matrix",
                "The matrix with values `w`, column indices `v` and row starts `u`.",
                &["int m, int n, vector[k] w, array[k] int v, array[m + 1] int u -> matrix[m, n]"],
            ),
        ],
    ),
    section(
        "sparse_matrix_operations#sparse-matrix-arithmetic",
        &[entry(
            "csr_matrix_times_vector",
            "The product of a matrix in compressed sparse row form and the vector `b`.",
            &[
                "int m, int n, vector[k] w, array[k] int v, array[m + 1] int u, vector[n] b -> vector[m]",
            ],
        )],
    ),
    section(
        "hidden_markov_models",
        &[
            entry(
                "hmm_marginal",
                "The log density of a hidden Markov model's observations, with the states summed out.",
                &["matrix[K, N] log_omega, matrix[K, K] Gamma, vector[K] rho -> real"],
            ).is(&[TakesTransitions, LacksSecondDerivatives]),
            entry(
                "hmm_latent_rng",
                "A random draw of the hidden states, given the observations.",
                &["matrix[K, N] log_omega, matrix[K, K] Gamma, vector[K] rho -> array[N] int"],
            ).is(&[TakesTransitions]),
            entry(
                "hmm_hidden_state_prob",
                "The probability of each hidden state at each step, given the observations.",
                &[
                    "data matrix[K, N] log_omega, data matrix[K, K] Gamma, data vector[K] rho -> matrix[K, N]",
                ],
            ).is(&[TakesTransitions, LacksSecondDerivatives]),
        ],
    ),
];
