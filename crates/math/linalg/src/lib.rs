//! Dense linear algebra on plain numbers, stored by columns.
//!
//! Products, triangular solves, Cholesky and LU factors, eigenvalues and singular values run on
//! faer, except at the small sizes where plain loops are quicker. The signs of orthogonal factors
//! depend on the algorithm, and programs can see them, so those decompositions are written here,
//! with the textbook algorithms that Stan uses.

mod exponential;
mod lu;
mod matrix;
mod panels;
mod product;
mod qr;
mod reflection;
mod rotation;
mod scalar;
mod spectrum;
mod svd;
mod symmetric;
#[cfg(test)]
mod tests;
mod triangular;

pub use exponential::Exponential;
pub use lu::Lu;
pub use matrix::Matrix;
pub use panels::PanelCholesky;
pub use product::{View, add_multiple, dot, multiply, multiply_add, product, times};
pub use qr::{Qr, first_largest};
pub use reflection::Reflection;
pub use rotation::Rotation;
pub use scalar::Scalar;
pub use spectrum::{singular_spectrum, symmetric_spectrum};
pub use svd::Svd;
pub use symmetric::SymmetricEigen;
pub use triangular::{
    cholesky, cholesky_pullback, cholesky_solve, solve_lower, solve_lower_transposed,
};
