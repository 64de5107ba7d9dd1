//! Products of vectors and of matrices.

use faer::{Accum, MatMut, MatRef, Par};

use crate::Matrix;

/// A slice read as a matrix, by columns.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(crate) MatRef<'a, f64>);

impl<'a> View<'a> {
    #[inline]
    pub fn new(items: &'a [f64], rows: usize, columns: usize) -> View<'a> {
        View(MatRef::from_column_major_slice(&items[..rows * columns], rows, columns))
    }

    #[inline]
    pub fn transposed(self) -> View<'a> {
        View(self.0.transpose())
    }
}

pub fn product(a: View<'_>, b: View<'_>) -> Matrix {
    let mut result = Matrix::zeros(a.0.nrows(), b.0.ncols());
    multiply(&mut result.items, a, b);
    result
}

/// A square matrix times a vector.
pub fn times(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; vector.len()];
    for (column, &factor) in matrix.chunks(vector.len().max(1)).zip(vector) {
        add_multiple(&mut product, factor, column);
    }
    product
}

/// `result = a b`
pub fn multiply(result: &mut [f64], a: View<'_>, b: View<'_>) {
    accumulate(destination(result, a, b), Accum::Replace, 1.0, a.0, b.0);
}

/// `result += scale a b`
pub fn multiply_add(result: &mut [f64], scale: f64, a: View<'_>, b: View<'_>) {
    accumulate(destination(result, a, b), Accum::Add, scale, a.0, b.0);
}

fn destination<'a>(result: &'a mut [f64], a: View<'_>, b: View<'_>) -> MatMut<'a, f64> {
    let (rows, columns) = (a.0.nrows(), b.0.ncols());
    MatMut::from_column_major_slice_mut(&mut result[..rows * columns], rows, columns)
}

pub(crate) fn accumulate(
    result: MatMut<'_, f64>,
    mode: Accum,
    scale: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) {
    faer::linalg::matmul::matmul(result, mode, a, b, scale, Par::Seq);
}

#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the compiler use vector registers.
    const LANES: usize = 4;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let whole = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    a_rest.iter().zip(b_rest).fold(whole, |sum, (a, b)| sum + a * b)
}

/// `result += scale x`
#[inline]
pub fn add_multiple<T: crate::Scalar>(result: &mut [T], scale: T, x: &[T]) {
    for (sum, &x) in result.iter_mut().zip(x) {
        *sum = *sum + scale * x;
    }
}
