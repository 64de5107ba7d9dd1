//! Differentiable complex numbers and matrix algebra.

mod complex;

pub use complex::Complex;

pub type Matrix<T = stan_autodiff::Real> = stan_linalg::Matrix<T>;
