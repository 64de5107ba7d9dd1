//! Differentiable complex numbers and matrix algebra.
//!
//! Small problems are scalar formulas, which a plan fuses with their neighbours, and large ones are
//! kernels. Callers see to it that sizes agree. A fault's message is a predicate, such as "is not
//! positive definite", to which [`About::about`] gives a subject.

pub mod check;
mod complex;
mod decompose;
mod eigen;
mod fourier;
mod general;
mod kernel;
mod product;
mod schur;
mod softmax;
mod sort;
#[cfg(test)]
mod tests;
mod triangular;

pub use check::About;
pub use complex::Complex;
pub use decompose::{
    generalized_inverse, qr, singular_values, svd, symmetric_eigen, symmetric_eigenvalues,
};
pub use eigen::Eigen;
pub use fourier::fourier;
pub use general::{complex_solve, determinant, exponential, inverse, log_abs_determinant, solve};
pub use kernel::run as run_kernel;
pub use product::{
    complex_multiply, crossprod, dot_self, inner, is_constant, multiply, scale_sparse, tcrossprod,
};
pub use schur::Schur;
pub use softmax::{log_softmax, log_sum_exp, softmax};
pub use sort::{Direction, sorted, sorted_positions};
pub use stan_linalg::{Scalar, Svd, SymmetricEigen};
pub use triangular::{
    cholesky, cholesky_inverse, cholesky_solve, log_diagonal, solve_lower, solve_lower_transposed,
};

pub type Matrix<T = stan_autodiff::Real> = stan_linalg::Matrix<T>;

/// Up to this order, scalar formulas beat kernels.
const SMALL: usize = 6;
/// The same in a trace, for a matrix and one vector.
const LARGEST_WRITTEN_OUT: usize = 16;
