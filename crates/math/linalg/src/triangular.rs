//! Cholesky factors and triangular systems. `right` holds one or more columns, and is overwritten.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

use crate::product::accumulate;
use crate::{View, add_multiple, dot};

/// Up to this order, plain loops beat blocked routines.
const SMALL: usize = 12;

/// Replaces `matrix`, of which only the lower triangle is read, by its lower Cholesky factor.
/// Says whether it was positive definite.
#[must_use]
pub fn cholesky(matrix: &mut [f64], order: usize) -> bool {
    let matrix = &mut matrix[..order * order];
    if order > SMALL && !blocked_cholesky(matrix, order) {
        return false;
    }
    for j in 0..order {
        let (done, rest) = matrix.split_at_mut(j * order);
        let (above, column) = rest[..order].split_at_mut(j);
        above.fill(0.0);
        if order <= SMALL {
            for earlier in done.chunks_exact(order) {
                add_multiple(column, -earlier[j], &earlier[j..]);
            }
            let root = column[0].sqrt();
            column.iter_mut().for_each(|x| *x /= root);
            column[0] = root;
        }
        if !(column[0] > 0.0) {
            return false;
        }
    }
    true
}

fn blocked_cholesky(matrix: &mut [f64], order: usize) -> bool {
    let need = cholesky_in_place_scratch::<f64>(order, Par::Seq, Default::default());
    cholesky_in_place(
        MatMut::from_column_major_slice_mut(matrix, order, order),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(need)),
        Default::default(),
    )
    .is_ok()
}

/// Replaces the adjoint of a Cholesky factor by that of its matrix's lower triangle.
/// What lies above the diagonal of `adjoint` is scratch.
pub fn cholesky_pullback(lower: &[f64], order: usize, adjoint: &mut [f64]) {
    let adjoint = MatMut::from_column_major_slice_mut(adjoint, order, order);
    pull_back_halves(View::new(lower, order, order).0, adjoint);
}

/// Reverses `D = chol(A11)`, `C = A21 / D'`, `E = chol(A22 - C C')`.
fn pull_back_halves(lower: MatRef<'_, f64>, adjoint: MatMut<'_, f64>) {
    if lower.nrows() <= SMALL {
        return pull_back_columns(lower, adjoint);
    }
    let half = (lower.nrows() / 2).next_multiple_of(8);
    let (d, _, c, e) = lower.split_at(half, half);
    let (mut d_adjoint, _, mut c_adjoint, mut e_adjoint) = adjoint.split_at_mut(half, half);
    pull_back_halves(e, e_adjoint.rb_mut());
    for j in 0..e.nrows() {
        (0..j).for_each(|i| e_adjoint[(i, j)] = e_adjoint[(j, i)]);
        e_adjoint[(j, j)] *= 2.0;
    }
    accumulate(c_adjoint.rb_mut(), Accum::Add, -1.0, e_adjoint.rb(), c);
    (0..e.nrows()).for_each(|j| e_adjoint[(j, j)] /= 2.0);
    blocked_solve_transposed(d, c_adjoint.rb_mut().transpose_mut());
    accumulate(d_adjoint.rb_mut(), Accum::Add, -1.0, c_adjoint.rb().transpose(), c);
    pull_back_halves(d, d_adjoint);
}

fn pull_back_columns(lower: MatRef<'_, f64>, mut adjoint: MatMut<'_, f64>) {
    let order = lower.nrows();
    for j in (0..order).rev() {
        let reciprocal = 1.0 / lower[(j, j)];
        for i in j + 1..order {
            adjoint[(i, j)] *= reciprocal;
            adjoint[(j, j)] -= adjoint[(i, j)] * lower[(i, j)];
        }
        adjoint[(j, j)] *= 0.5 * reciprocal;
        for k in 0..j {
            let mut along_row = 0.0;
            for i in j..order {
                adjoint[(i, k)] -= adjoint[(i, j)] * lower[(j, k)];
                along_row += adjoint[(i, j)] * lower[(i, k)];
            }
            adjoint[(j, k)] -= along_row;
        }
    }
}

/// Solves `L x = right`, reading only the lower triangle.
pub fn solve_lower(lower: &[f64], order: usize, right: &mut [f64]) {
    if is_large(order, right) {
        return blocked_solve(View::new(lower, order, order).0, columns_of(right, order));
    }
    for x in right.chunks_exact_mut(order.max(1)) {
        for j in 0..order {
            let column = &lower[j * order..][..order];
            x[j] /= column[j];
            let known = x[j];
            add_multiple(&mut x[j + 1..], -known, &column[j + 1..]);
        }
    }
}

/// Solves `L' x = right`, reading only the lower triangle.
pub fn solve_lower_transposed(lower: &[f64], order: usize, right: &mut [f64]) {
    if is_large(order, right) {
        return blocked_solve_transposed(
            View::new(lower, order, order).0,
            columns_of(right, order),
        );
    }
    for x in right.chunks_exact_mut(order.max(1)) {
        for j in (0..order).rev() {
            let column = &lower[j * order..][..order];
            x[j] = (x[j] - dot(&column[j + 1..], &x[j + 1..])) / column[j];
        }
    }
}

/// Solves `L L' x = right`.
pub fn cholesky_solve(lower: &[f64], order: usize, right: &mut [f64]) {
    solve_lower(lower, order, right);
    solve_lower_transposed(lower, order, right);
}

fn is_large(order: usize, right: &[f64]) -> bool {
    order > SMALL && right.len() >= 4 * order
}

fn columns_of(right: &mut [f64], order: usize) -> MatMut<'_, f64> {
    let columns = right.len() / order;
    MatMut::from_column_major_slice_mut(right, order, columns)
}

fn blocked_solve(lower: MatRef<'_, f64>, right: MatMut<'_, f64>) {
    solve_lower_triangular_in_place(lower, right, Par::Seq);
}

fn blocked_solve_transposed(lower: MatRef<'_, f64>, right: MatMut<'_, f64>) {
    blocked_solve(lower.transpose().reverse_rows_and_cols(), right.reverse_rows_mut());
}
