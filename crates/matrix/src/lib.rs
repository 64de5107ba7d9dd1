//! Differentiable complex numbers and matrix algebra.

mod complex;
mod matrix;

pub use complex::Complex;
pub use matrix::Matrix;
