//! Orthogonal decompositions of real matrices.

use stan_autodiff::{Backward, Real};
use stan_linalg::{self as linalg, Qr, Scalar, Svd, SymmetricEigen, View, product};

use crate::matrix::kernel::run;
use crate::matrix::{Matrix, crossprod, inverse, is_constant, multiply, solve};

/// The first `kept` columns of Q and rows of R, whose diagonal is never negative.
pub fn qr(matrix: &Matrix, kept: usize) -> (Matrix, Matrix) {
    if is_constant(&matrix.items) {
        let (q, r) = signed_qr(matrix.map(Real::current), kept);
        return (q.map(Real::from), r.map(Real::from));
    }
    signed_qr(matrix.clone(), kept)
}

fn signed_qr<T: Scalar>(matrix: Matrix<T>, kept: usize) -> (Matrix<T>, Matrix<T>) {
    let qr = Qr::new(matrix);
    let (mut q, mut r) = (qr.q(kept), qr.r(kept));
    for i in 0..kept.min(r.columns) {
        if r[(i, i)].real_value() < 0.0 {
            q.column_mut(i).iter_mut().for_each(|x| *x = -*x);
            (i..r.columns).for_each(|j| r[(i, j)] = -r[(i, j)]);
        }
    }
    (q, r)
}

/// Equal eigenvalues do no harm where nothing depends on their vectors.
fn ratio(numerator: f64, gap: f64) -> f64 {
    if numerator == 0.0 { 0.0 } else { numerator / gap }
}

pub fn symmetric_eigenvalues(matrix: &Matrix) -> Vec<Real> {
    let order = matrix.rows;
    run(
        ("symmetric eigenvalues", [order, 0, 0]),
        &matrix.items,
        order,
        move |call| {
            let SymmetricEigen { values, vectors } =
                linalg::symmetric_spectrum(call.inputs, order, call.active.contains(&true));
            call.outputs.copy_from_slice(&values);
            call.memory.numbers = vectors.items;
        },
        move |call| {
            let vectors = &call.memory.numbers;
            pull_back_spectrum(vectors, vectors, call.output_adjoints, call.input_adjoints);
        },
    )
}

pub fn singular_values(matrix: &Matrix) -> Vec<Real> {
    let (rows, columns) = (matrix.rows, matrix.columns);
    run(
        ("singular values", [rows, columns, 0]),
        &matrix.items,
        rows.min(columns),
        move |call| {
            let matrix = Matrix::new(rows, columns, call.inputs.to_vec());
            let Svd { u, values, v } =
                linalg::singular_spectrum(&matrix, call.active.contains(&true));
            call.outputs.copy_from_slice(&values);
            call.memory.numbers = [u.items, v.items].concat();
        },
        move |call| {
            let (u, v) = call.memory.numbers.split_at(rows * call.outputs.len());
            pull_back_spectrum(u, v, call.output_adjoints, call.input_adjoints);
        },
    )
}

/// Each value's derivative by the matrix is the outer product of its left and right vectors.
fn pull_back_spectrum(left: &[f64], right: &[f64], adjoints: &[f64], matrix_adjoint: &mut [f64]) {
    let rank = adjoints.len();
    let (rows, columns) = (left.len() / rank, right.len() / rank);
    let weighted = Matrix::from_fn(rows, rank, |i, j| left[j * rows + i] * adjoints[j]);
    linalg::multiply(matrix_adjoint, weighted.view(), View::new(right, columns, rank).transposed());
}

pub fn symmetric_eigen(matrix: &Matrix) -> SymmetricEigen<Real> {
    let order = matrix.rows;
    let mut values = run(
        ("symmetric eigenvectors", [order, 0, 0]),
        &matrix.items,
        order + order * order,
        move |call| {
            let SymmetricEigen { values, vectors } = SymmetricEigen::new(call.inputs, order);
            call.outputs.copy_from_slice(&[values, vectors.items].concat());
        },
        move |call| {
            let (values, vectors) = call.outputs.split_at(order);
            let vectors = View::new(vectors, order, order);
            let adjoint = View::new(&call.output_adjoints[order..], order, order);
            let turn = product(vectors.transposed(), adjoint);
            let core = Matrix::from_fn(order, order, |i, j| {
                let across = || ratio(turn[(i, j)] - turn[(j, i)], 2.0 * (values[j] - values[i]));
                if i == j { call.output_adjoints[i] } else { across() }
            });
            let left = product(vectors, core.view());
            linalg::multiply(call.input_adjoints, left.view(), vectors.transposed());
        },
    );
    let vectors = Matrix::new(order, order, values.split_off(order));
    SymmetricEigen { values, vectors }
}

pub fn svd(matrix: &Matrix) -> Svd<Real> {
    let (rows, columns) = (matrix.rows, matrix.columns);
    let outputs = run(
        ("singular vectors", [rows, columns, 0]),
        &matrix.items,
        rows.min(columns) * (1 + rows + columns),
        move |call| {
            let Svd { u, values, v } = Svd::new(&Matrix::new(rows, columns, call.inputs.to_vec()));
            call.outputs.copy_from_slice(&[u.items, values, v.items].concat());
        },
        move |call| pull_back_svd(call, rows, columns),
    );
    split_svd(&outputs, rows, columns)
}

fn split_svd<T: Copy>(numbers: &[T], rows: usize, columns: usize) -> Svd<T> {
    let rank = rows.min(columns);
    let (u, rest) = numbers.split_at(rows * rank);
    let (values, v) = rest.split_at(rank);
    Svd {
        u: Matrix::new(rows, rank, u.to_vec()),
        values: values.to_vec(),
        v: Matrix::new(columns, rank, v.to_vec()),
    }
}

fn pull_back_svd(call: Backward<'_>, rows: usize, columns: usize) {
    let Svd { u, values, v } = split_svd(call.outputs, rows, columns);
    let adjoint = split_svd(call.output_adjoints, rows, columns);
    let rank = values.len();
    // An adjoint's turn within its basis, and its part outside the basis over the singular values.
    let resolve = |basis: &Matrix<f64>, mut adjoint: Matrix<f64>| {
        let turn = product(basis.view().transposed(), adjoint.view());
        linalg::multiply_add(&mut adjoint.items, -1.0, basis.view(), turn.view());
        let outside =
            |i, j| if basis.rows == rank { 0.0 } else { ratio(adjoint[(i, j)], values[j]) };
        (turn, Matrix::from_fn(basis.rows, rank, outside))
    };
    let (u_turn, mut left) = resolve(&u, adjoint.u);
    let (v_turn, right) = resolve(&v, adjoint.v);
    let core = Matrix::from_fn(rank, rank, |i, j| {
        let skew = |turn: &Matrix<f64>| turn[(i, j)] - turn[(j, i)];
        let gap = (values[j] - values[i]) * (values[j] + values[i]);
        let across = ratio(skew(&u_turn) * values[j] + values[i] * skew(&v_turn), gap);
        if i == j { adjoint.values[i] } else { across }
    });
    linalg::multiply_add(&mut left.items, 1.0, u.view(), core.view());
    linalg::multiply(call.input_adjoints, left.view(), v.view().transposed());
    linalg::multiply_add(call.input_adjoints, 1.0, u.view(), right.view().transposed());
}

/// The Moore-Penrose inverse.
pub fn generalized_inverse(matrix: &Matrix) -> Matrix {
    if matrix.rows < matrix.columns {
        return generalized_inverse(&matrix.transposed()).transposed();
    }
    let Svd { u, values, v } = svd(matrix);
    let negligible =
        |value: Real| value.value() <= values[0].value() * matrix.rows as f64 * f64::EPSILON;
    let rank = values.iter().take_while(|&&value| !negligible(value)).count();
    // The derivative of singular vectors fails at equal values, which these formulas do not mind.
    if rank == matrix.rows {
        inverse(matrix)
    } else if rank == matrix.columns && !is_constant(&matrix.items) {
        solve(&crossprod(matrix), &matrix.transposed())
    } else {
        let scaled = Matrix::from_fn(v.rows, rank, |i, j| v[(i, j)] / values[j]);
        multiply(&scaled, &u.block(0, 0, u.rows, rank).transposed())
    }
}
