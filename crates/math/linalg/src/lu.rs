//! LU factors with partial pivoting, whose memory is kept from one matrix to the next.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};

use crate::{Matrix, add_multiple, solve_lower, solve_lower_transposed};

/// Up to this order, plain loops are quicker than faer.
const SMALL: usize = 16;

/// `P A = L U`. The solves overwrite `right`, which holds one or more columns.
#[derive(Clone, Debug, Default)]
pub struct Lu {
    lower: Matrix,
    upper_transposed: Matrix,
    /// The row that was swapped with each row in turn.
    pivots: Vec<usize>,
}

impl Lu {
    /// Says whether the matrix can be inverted. If not, solutions are not finite.
    pub fn factor(&mut self, matrix: &[f64], order: usize) -> bool {
        for part in [&mut self.lower, &mut self.upper_transposed] {
            (part.rows, part.columns) = (order, order);
            part.items.resize(order * order, 0.0);
        }
        self.lower.items.copy_from_slice(&matrix[..order * order]);
        self.pivots.clear();
        if order > SMALL && !self.factor_in_blocks() {
            self.lower.items.copy_from_slice(&matrix[..order * order]);
        }
        (self.pivots.len()..order).for_each(|column| self.eliminate(column));
        for j in 0..order {
            (0..=j).for_each(|i| self.upper_transposed[(j, i)] = self.lower[(i, j)]);
            self.lower[(j, j)] = 1.0;
        }
        self.diagonal().all(|pivot| pivot != 0.0 && pivot.is_finite())
    }

    /// Fails at a pivot of 0, which faer divides by, though the determinant is then simply 0.
    fn factor_in_blocks(&mut self) -> bool {
        let order = self.lower.rows;
        let (mut sources, mut inverse) = (vec![0; order], vec![0; order]);
        let need = lu_in_place_scratch::<usize, f64>(order, order, Par::Seq, Default::default());
        lu_in_place::<usize, f64>(
            self.lower.view_mut(),
            &mut sources,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(need)),
            Default::default(),
        );
        if !(0..order).all(|i| self.lower[(i, i)].is_normal()) {
            return false;
        }
        for (row, mut source) in sources.into_iter().enumerate() {
            // An earlier swap may have moved the source away.
            while source < row {
                source = self.pivots[source];
            }
            self.pivots.push(source);
        }
        true
    }

    /// Clears column `k` below its pivot.
    fn eliminate(&mut self, k: usize) {
        let (order, all) = (self.lower.rows, &mut self.lower);
        let larger = |best: usize, i: usize| all[(i, k)].abs() > all[(best, k)].abs();
        let pivot = (k..order).fold(k, |best, i| if larger(best, i) { i } else { best });
        self.pivots.push(pivot);
        all.items.chunks_exact_mut(order).for_each(|column| column.swap(k, pivot));
        let (column, later) = all.items[k * order..].split_at_mut(order);
        let divisor = column[k];
        if divisor != 0.0 {
            column[k + 1..].iter_mut().for_each(|x| *x /= divisor);
        }
        for other in later.chunks_exact_mut(order) {
            let factor = -other[k];
            add_multiple(&mut other[k + 1..], factor, &column[k + 1..]);
        }
    }

    /// Solves `A x = right`.
    pub fn solve(&self, right: &mut [f64]) {
        let order = self.pivots.len();
        for x in right.chunks_exact_mut(order.max(1)) {
            self.pivots.iter().enumerate().for_each(|(row, &pivot)| x.swap(row, pivot));
        }
        solve_lower(&self.lower.items, order, right);
        solve_lower_transposed(&self.upper_transposed.items, order, right);
    }

    /// Solves `A' x = right`.
    pub fn solve_transposed(&self, right: &mut [f64]) {
        let order = self.pivots.len();
        solve_lower(&self.upper_transposed.items, order, right);
        solve_lower_transposed(&self.lower.items, order, right);
        for x in right.chunks_exact_mut(order.max(1)) {
            self.pivots.iter().enumerate().rev().for_each(|(row, &pivot)| x.swap(row, pivot));
        }
    }

    pub fn determinant(&self) -> f64 {
        let swaps = self.pivots.iter().enumerate().filter(|&(row, &pivot)| row != pivot).count();
        self.diagonal().product::<f64>() * if swaps % 2 == 0 { 1.0 } else { -1.0 }
    }

    pub fn log_abs_determinant(&self) -> f64 {
        self.diagonal().map(|pivot| pivot.abs().ln()).sum()
    }

    fn diagonal(&self) -> impl Iterator<Item = f64> {
        (0..self.pivots.len()).map(|i| self.upper_transposed[(i, i)])
    }
}
