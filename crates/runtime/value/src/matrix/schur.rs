//! Schur forms by the QR algorithm, which is differentiated step by step, as in Stan.

use stan_autodiff::Real;
use stan_linalg::{Reflection, Rotation, Scalar};

use crate::matrix::{Complex, Matrix};

const MOST_STEPS_PER_ROW: usize = 40;
/// A value that has not converged after each so many steps gets an unusual shift.
const PATIENCE: usize = 10;

/// `A = basis triangle basis*`. Both hold NaN if the matrix does, or if the algorithm stalls.
pub struct Schur<T> {
    pub basis: Matrix<T>,
    /// When real, it has a block of two rows for each pair of complex eigenvalues.
    pub triangle: Matrix<T>,
}

impl<T: Scalar> Schur<T> {
    /// `advance` works on the unreduced rows from `first` to `last`, given the steps spent on them,
    /// and says whether they are finished.
    fn iterate(matrix: &Matrix<T>, advance: fn(&mut Self, usize, usize, usize) -> bool) -> Self {
        let unknown = || matrix.map(|_| T::from(f64::NAN));
        let failed = || Schur { basis: unknown(), triangle: unknown() };
        let Some(scale) = matrix.scale().map(T::from) else { return failed() };
        let mut schur = Schur::hessenberg(matrix.map(|x| x / scale));
        let (mut end, mut steps, mut budget) = (matrix.rows, 0, MOST_STEPS_PER_ROW * matrix.rows);
        while end > 0 {
            let first = schur.deflate(end - 1);
            if first == end - 1 || advance(&mut schur, first, end - 1, steps) {
                (end, steps) = (first, 0);
            } else if budget == 0 {
                return failed();
            } else {
                (steps, budget) = (steps + 1, budget - 1);
            }
        }
        Schur { triangle: schur.triangle.map(|x| x * scale), ..schur }
    }

    fn hessenberg(mut triangle: Matrix<T>) -> Self {
        let order = triangle.rows;
        let reflections: Vec<Reflection<T>> = (1..order)
            .map(|start| {
                let reflection = Reflection::clearing(&triangle.column(start - 1)[start..], start);
                reflection.clear(&mut triangle, start - 1);
                reflection.apply(&mut triangle, start..order);
                reflection.undo_on_right(&mut triangle, order);
                reflection
            })
            .collect();
        Schur { basis: Reflection::inverse_of_all(&reflections, order, order), triangle }
    }

    /// The first row of the unreduced block that ends at `last`.
    fn deflate(&mut self, last: usize) -> usize {
        let size = |i, j| {
            let item: T = self.triangle[(i, j)];
            item.real_value().abs() + item.imaginary_value().abs()
        };
        let negligible = |&i: &usize| {
            size(i, i - 1) <= f64::EPSILON * (size(i - 1, i - 1) + size(i, i)).max(f64::EPSILON)
        };
        let Some(first) = (1..=last).rev().find(negligible) else { return 0 };
        self.triangle[(first, first - 1)] = T::ZERO;
        first
    }

    /// Turns coordinates `i` and `i + 1`, in the columns from `from` and the rows up to `last`.
    fn rotate(&mut self, rotation: Rotation<T>, i: usize, from: usize, last: usize) {
        let order = self.triangle.rows;
        rotation.inverse().mix_rows(&mut self.triangle, i, i + 1, from..order);
        rotation.mix_columns(&mut self.triangle, i, i + 1, last + 1);
        rotation.mix_columns(&mut self.basis, i, i + 1, order);
    }

    /// Half the gap between the diagonal elements of the block that ends at `last`, and the square
    /// of half the gap between its eigenvalues.
    pub(crate) fn gaps(&self, last: usize) -> (T, T) {
        let t = &self.triangle;
        let half_gap = (t[(last - 1, last - 1)] - t[(last, last)]) * T::from(0.5);
        (half_gap, half_gap * half_gap + t[(last, last - 1)] * t[(last - 1, last)])
    }
}

impl Schur<Complex> {
    pub fn complex(matrix: &Matrix<Complex>) -> Self {
        Schur::iterate(matrix, |schur, first, last, steps| {
            let shift = schur.shift(last, steps + 1);
            for i in first..last {
                let (t, from) = (&schur.triangle, first.max(i.saturating_sub(1)));
                let kept = if i == first { t[(i, i)] - shift } else { t[(i, from)] };
                schur.rotate(Rotation::clearing(kept, t[(i + 1, from)]), i, from, last.min(i + 2));
                if i > first {
                    schur.triangle[(i + 1, from)] = Complex::ZERO;
                }
            }
            false
        })
    }

    /// The eigenvalue of the last block that is nearer to its corner.
    fn shift(&self, last: usize, step: usize) -> Complex {
        let t = &self.triangle;
        if step.is_multiple_of(PATIENCE) {
            return (last.max(2) - 1..=last).map(|i| t[(i, i - 1)].re.abs()).sum::<Real>().into();
        }
        let (half_gap, square) = self.gaps(last);
        let root = square.sqrt();
        let distance = |z: Complex| z.re.value().abs() + z.im.value().abs();
        let (plus, minus) = (half_gap + root, half_gap - root);
        t[(last, last)] + if distance(plus) < distance(minus) { plus } else { minus }
    }
}

impl Schur<Real> {
    pub(crate) fn real(matrix: &Matrix) -> Self {
        Schur::iterate(matrix, |schur, first, last, steps| {
            let is_pair = last == first + 1;
            if is_pair {
                schur.split_if_real(last)
            } else {
                schur.double_step(first, last, steps)
            }
            is_pair
        })
    }

    fn split_if_real(&mut self, last: usize) {
        let (half_gap, square) = self.gaps(last);
        if square.value() >= 0.0 {
            let root = if half_gap.value() >= 0.0 { square.sqrt() } else { -square.sqrt() };
            let rotation = Rotation::clearing(half_gap + root, self.triangle[(last, last - 1)]);
            self.rotate(rotation, last - 1, last - 1, last);
            self.triangle[(last, last - 1)] = Real::ZERO;
        }
    }

    /// Francis's step, which shifts by both eigenvalues of the last block.
    fn double_step(&mut self, first: usize, last: usize, steps: usize) {
        let order = self.triangle.rows;
        let (start, bulge) = self.first_bulge(first, last, steps);
        for k in start..last {
            let t = &mut self.triangle;
            let column = if k == start { &bulge } else { &t.column(k - 1)[k..=last.min(k + 2)] };
            let reflection = Reflection::clearing(column, k);
            if k > start {
                reflection.clear(t, k - 1);
            } else if k > first {
                t[(k, k - 1)] = -t[(k, k - 1)];
            }
            reflection.apply(t, k..order);
            reflection.undo_on_right(t, last.min(k + 3) + 1);
            reflection.undo_on_right(&mut self.basis, order);
        }
    }

    /// The lowest row at which a step can start, and the shifted matrix's column there.
    fn first_bulge(&self, first: usize, last: usize, steps: usize) -> (usize, [Real; 3]) {
        let t = &self.triangle;
        let mut diagonal = [t[(last, last)], t[(last - 1, last - 1)]];
        let mut coupling = t[(last, last - 1)] * t[(last - 1, last)];
        if steps > 0 && steps.is_multiple_of(PATIENCE) {
            let size = t[(last, last - 1)].abs() + t[(last - 1, last - 2)].abs();
            (diagonal, coupling) = ([diagonal[0] + 0.75 * size; 2], -0.4375 * size.square());
        }
        let bulge_at = |m: usize| {
            let [a, b] = diagonal.map(|x| x - t[(m, m)]);
            let head = (a * b - coupling) / t[(m + 1, m)] + t[(m, m + 1)];
            (m, [head, t[(m + 1, m + 1)] - t[(m, m)] - a - b, t[(m + 2, m + 1)]])
        };
        let is_isolated = |&(m, [head, second, third]): &(usize, [Real; 3])| {
            let nearby: f64 = (m - 1..=m + 1).map(|i| t[(i, i)].magnitude()).sum();
            let spill = t[(m, m - 1)].magnitude() * (second.magnitude() + third.magnitude());
            spill < f64::EPSILON * head.value() * nearby
        };
        (first + 1..last - 1)
            .rev()
            .map(bulge_at)
            .find(is_isolated)
            .unwrap_or_else(|| bulge_at(first))
    }
}
