//! Cholesky factors and triangular systems. `right` holds one or more columns, and is overwritten.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, MatRef, Par};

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
        let reversed = View::new(lower, order, order).0.transpose().reverse_rows_and_cols();
        return blocked_solve(reversed, columns_of(right, order).reverse_rows_mut());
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
