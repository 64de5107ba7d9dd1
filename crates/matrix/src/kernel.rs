//! What the kernels of this crate share.

use stan_autodiff::{Backward, Forward, Real, call_with};

use crate::Matrix;

/// Calls a kernel that cannot fail.
pub fn run(
    inputs: &[Real],
    outputs: usize,
    forward: impl Fn(Forward<'_>) + Send + Sync + 'static,
    backward: impl Fn(Backward<'_>) + Send + Sync + 'static,
) -> Vec<Real> {
    let forward = move |call: Forward<'_>| {
        forward(call);
        Ok(())
    };
    call_with(inputs, outputs, forward, backward).unwrap_or_else(|_| vec![Real::NAN; outputs])
}

pub fn joined(a: &Matrix, b: &Matrix) -> Vec<Real> {
    [a.items.as_slice(), &b.items].concat()
}

pub fn owned(items: &[f64], rows: usize, columns: usize) -> Matrix<f64> {
    Matrix::new(rows, columns, items[..rows * columns].to_vec())
}
