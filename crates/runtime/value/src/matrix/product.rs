//! Products of vectors and matrices.

use stan_autodiff::{Real, is_exact_trace, is_tracing};
use stan_linalg::{self as linalg, View};

use crate::matrix::kernel::{joined, run_columnwise};
use crate::matrix::{Complex, LARGEST_WRITTEN_OUT, Matrix, SMALL};

pub fn is_constant(numbers: &[Real]) -> bool {
    numbers.iter().all(|x| x.is_constant())
}

/// The inner product. Between two recorded vectors a constant zero is structure, and is skipped.
/// In data it is chance, and is kept so that every row has one shape.
pub fn inner(a: &[Real], b: &[Real]) -> Real {
    if is_constant(a) || is_constant(b) { Real::dot(a, b) } else { sparse_inner(a, b) }
}

pub(crate) fn sparse_inner(a: &[Real], b: &[Real]) -> Real {
    a.iter().zip(b).map(|(&a, &b)| scale_sparse(a, b)).filter(|&term| term != Real::ZERO).sum()
}

/// A product that records nothing for the constant zeros and ones of a structured matrix.
pub fn scale_sparse(a: Real, b: Real) -> Real {
    match (a.as_constant(), b.as_constant()) {
        (Some(0.0), None) if b.vanishes_times_zero() => Real::ZERO,
        (None, Some(0.0)) if a.vanishes_times_zero() => Real::ZERO,
        (Some(1.0), None) => b,
        (None, Some(1.0)) => a,
        _ if a == b => a.square(),
        _ => a * b,
    }
}

pub fn dot_self(numbers: &[Real]) -> Real {
    numbers.iter().filter(|&&x| x != Real::ZERO).map(|x| x.square()).sum()
}

pub fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    let (rows, depth, columns) = (a.rows, a.columns, b.columns);
    let constant = [is_constant(&a.items), is_constant(&b.items)];
    let is_exact = constant == [true, true] || is_exact_trace();
    let is_scalar_work = match constant {
        _ if depth <= 1 || rows * columns <= 1 => true,
        // With one column the kernel adds in the same order.
        [true, false] if columns == 1 => true,
        _ if is_exact => rows.max(depth).max(columns) <= SMALL,
        [false, false]
            if columns == 1 && rows.max(depth) <= LARGEST_WRITTEN_OUT && is_tracing() =>
        {
            true
        }
        [true, false] if columns <= SMALL => true,
        [false, true] if rows <= SMALL => true,
        _ => depth <= SMALL && rows.min(columns) <= SMALL,
    };
    if !is_scalar_work {
        return kernel_product(a, b, is_exact && columns == 1);
    }
    let dot = if constant == [false, false] { sparse_inner } else { Real::dot };
    let (mut result, mut row) = (Matrix::zeros(rows, columns), Vec::with_capacity(depth));
    for i in 0..rows {
        row.clear();
        row.extend((0..depth).map(|k| a[(i, k)]));
        (0..columns).for_each(|j| result[(i, j)] = dot(&row, b.column(j)));
    }
    result
}

/// A matrix times a vector, with the very bits of each row's inner product.
fn multiply_in_order(results: &mut [f64], matrix: &[f64], vector: &[f64]) {
    results.fill(-0.0);
    for (column, factor) in matrix.chunks_exact(results.len()).zip(vector) {
        results.iter_mut().zip(column).for_each(|(sum, x)| *sum += x * factor);
    }
}

fn kernel_product(a: &Matrix, b: &Matrix, in_order: bool) -> Matrix {
    let (rows, depth, columns) = (a.rows, a.columns, b.columns);
    let items = run_columnwise(
        ("product", [rows, depth, columns]),
        (!in_order).then_some(rows * depth),
        &joined(a, b),
        rows * columns,
        move |call| {
            let (a, b) = call.inputs.split_at(rows * depth);
            if in_order {
                return multiply_in_order(call.outputs, a, b);
            }
            let b = View::new(b, depth, b.len() / depth);
            linalg::multiply(call.outputs, View::new(a, rows, depth), b);
        },
        move |call| {
            let (a, b) = call.inputs.split_at(rows * depth);
            let (a_adjoint, b_adjoint) = call.input_adjoints.split_at_mut(rows * depth);
            let (a_active, b_active) = call.active.split_at(rows * depth);
            let columns = b.len() / depth;
            let adjoint = View::new(call.output_adjoints, rows, columns);
            if a_active.contains(&true) {
                linalg::multiply(a_adjoint, adjoint, View::new(b, depth, columns).transposed());
            }
            if b_active.contains(&true) {
                linalg::multiply(b_adjoint, View::new(a, rows, depth).transposed(), adjoint);
            }
        },
    );
    Matrix::new(rows, columns, items)
}

/// `A' A`, exactly symmetric.
pub fn crossprod(a: &Matrix) -> Matrix {
    let lower = if a.rows.max(a.columns) <= SMALL {
        let item = |i, j| if i < j { Real::ZERO } else { sparse_inner(a.column(i), a.column(j)) };
        Matrix::from_fn(a.columns, a.columns, item)
    } else {
        multiply(&a.transposed(), a)
    };
    lower.mirrored()
}

/// `A A'`, exactly symmetric.
pub fn tcrossprod(a: &Matrix) -> Matrix {
    crossprod(&a.transposed())
}

pub fn complex_multiply(a: &Matrix<Complex>, b: &Matrix<Complex>) -> Matrix<Complex> {
    from_stacked(&multiply(&embedded(a), &stacked(b)))
}

/// The real matrix that acts on [`stacked`] columns as this one acts on complex ones.
pub(crate) fn embedded(matrix: &Matrix<Complex>) -> Matrix {
    Matrix::from_fn(2 * matrix.rows, 2 * matrix.columns, |i, j| {
        let z = matrix[(i / 2, j / 2)];
        match (i % 2, j % 2) {
            (0, 1) => -z.im,
            (1, 0) => z.im,
            _ => z.re,
        }
    })
}

/// With each real part above its imaginary part.
pub(crate) fn stacked(matrix: &Matrix<Complex>) -> Matrix {
    let parts = matrix.items.iter().flat_map(|z| [z.re, z.im]);
    Matrix::new(2 * matrix.rows, matrix.columns, parts.collect())
}

pub(crate) fn from_stacked(parts: &Matrix) -> Matrix<Complex> {
    let item = |i, j| Complex::new(parts[(2 * i, j)], parts[(2 * i + 1, j)]);
    Matrix::from_fn(parts.rows / 2, parts.columns, item)
}
