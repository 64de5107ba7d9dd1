//! The thin singular value decomposition, by two-sided Jacobi rotations after a pivoted QR.

use crate::{Matrix, Qr, Rotation, Scalar, first_largest};

/// Convergence is quadratic, and takes about ten sweeps.
const MOST_SWEEPS: usize = 200;

/// `A = U diag(values) V*`
pub struct Svd<T = f64> {
    pub u: Matrix<T>,
    /// Real, and in decreasing order.
    pub values: Vec<T>,
    pub v: Matrix<T>,
}

impl<T: Scalar> Svd<T> {
    /// Gives NaN if the matrix is not finite.
    pub fn new(matrix: &Matrix<T>) -> Svd<T> {
        let (rows, columns) = (matrix.rows, matrix.columns);
        let rank = rows.min(columns);
        let Some(scale) = matrix.scale().map(T::from) else {
            let unknown = |rows| Matrix::filled(rows, rank, T::from(f64::NAN));
            return Svd { u: unknown(rows), values: unknown(1).items, v: unknown(columns) };
        };
        let mut work = Work::square(matrix.map(|x| x / scale));
        work.diagonalise();
        let Work { mut u, core, mut v, .. } = work;
        let mut values = core.diagonal();
        for (i, value) in values.iter_mut().enumerate() {
            if value.magnitude() > 0.0 {
                scale_column(&mut u, i, *value / value.abs());
            }
            *value = value.abs() * scale;
        }
        for i in 0..rank {
            let largest = i + first_largest(values[i..].iter().map(|value| value.real_value()));
            values.swap(i, largest);
            u.swap_columns(i, largest);
            v.swap_columns(i, largest);
        }
        Svd { u, values, v }
    }
}

/// `A = U core V*`
struct Work<T> {
    u: Matrix<T>,
    core: Matrix<T>,
    v: Matrix<T>,
    largest_diagonal: f64,
}

impl<T: Scalar> Work<T> {
    fn square(matrix: Matrix<T>) -> Work<T> {
        let rank = matrix.rows.min(matrix.columns);
        let factors = |tall: Matrix<T>| {
            let (qr, order) = Qr::pivoted(tall);
            let permutation = Matrix::from_fn(rank, rank, |i, j| T::from(f64::from(order[j] == i)));
            (qr.q(rank), qr.r(rank), permutation)
        };
        let (u, core, v) = if matrix.rows > rank {
            factors(matrix)
        } else if matrix.columns > rank {
            let (v, core, u) = factors(matrix.adjoint());
            (u, core.adjoint(), v)
        } else {
            (Matrix::identity(rank, rank), matrix, Matrix::identity(rank, rank))
        };
        let largest_diagonal = core.diagonal().into_iter().map(T::magnitude).fold(0.0, f64::max);
        Work { u, core, v, largest_diagonal }
    }

    fn diagonalise(&mut self) {
        for _ in 0..MOST_SWEEPS {
            let mut finished = true;
            for p in 1..self.core.rows {
                for q in 0..p {
                    if self.is_coupled(p, q, 2.0) {
                        finished = false;
                        if T::IS_COMPLEX {
                            self.make_real(p, q);
                        }
                        if self.is_coupled(p, q, 1.0) {
                            self.decouple(p, q);
                        }
                    }
                }
            }
            if finished {
                return;
            }
        }
    }

    fn is_coupled(&mut self, p: usize, q: usize, roundings: f64) -> bool {
        let size = |i, j| self.core[(i, j)].magnitude();
        self.largest_diagonal = self.largest_diagonal.max(size(p, p)).max(size(q, q));
        let threshold = f64::MIN_POSITIVE.max(roundings * f64::EPSILON * self.largest_diagonal);
        size(p, q).max(size(q, p)) > threshold
    }

    fn rotate_rows(&mut self, rotation: Rotation<T>, p: usize, q: usize) {
        let (order, rows) = (self.core.rows, self.u.rows);
        rotation.mix_rows(&mut self.core, p, q, 0..order);
        rotation.inverse().mix_columns(&mut self.u, p, q, rows);
    }

    /// Makes the block at rows and columns `p` and `q` real.
    fn make_real(&mut self, p: usize, q: usize) {
        let (first, second) = (self.core[(p, p)], self.core[(q, p)]);
        let length = (first.norm() + second.norm()).root();
        if length.real_value() == 0.0 {
            self.make_real_by_row(p, q);
        } else {
            self.rotate_rows(Rotation { cos: first.conj() / length, sin: second / length }, p, q);
            if let Some(phase) = phase_to_real(self.core[(p, q)]) {
                scale_column(&mut self.core, q, phase);
                scale_column(&mut self.v, q, phase);
            }
        }
        self.make_real_by_row(q, q);
    }

    fn make_real_by_row(&mut self, row: usize, column: usize) {
        if let Some(phase) = phase_to_real(self.core[(row, column)]) {
            (0..self.core.columns).for_each(|j| self.core[(row, j)] = self.core[(row, j)] * phase);
            scale_column(&mut self.u, row, phase.conj());
        }
    }

    /// Makes a real block symmetric by one rotation, and then diagonal by a pair.
    fn decouple(&mut self, p: usize, q: usize) {
        let mut block = Matrix::from_fn(2, 2, |i, j| self.core[([p, q][i], [p, q][j])].real_part());
        let (trace, skew) = (block[(0, 0)] + block[(1, 1)], block[(1, 0)] - block[(0, 1)]);
        let mut first = Rotation { cos: T::ONE, sin: T::ZERO };
        if skew.magnitude() >= f64::MIN_POSITIVE {
            let cotangent = trace / skew;
            let sin = T::ONE / (T::ONE + cotangent.norm()).root();
            first = Rotation { cos: cotangent * sin, sin };
        }
        first.mix_rows(&mut block, 0, 1, 0..2);
        let right = jacobi_rotation(block[(0, 0)], block[(0, 1)], block[(1, 1)]);
        let left = Rotation {
            cos: first.cos * right.cos + first.sin * right.sin,
            sin: first.sin * right.cos - first.cos * right.sin,
        };
        self.rotate_rows(left, p, q);
        for matrix in [&mut self.core, &mut self.v] {
            right.mix_columns(matrix, p, q, matrix.rows);
        }
    }
}

/// The smaller rotation that makes the real symmetric block `[a b; b d]` diagonal.
fn jacobi_rotation<T: Scalar>(a: T, b: T, d: T) -> Rotation<T> {
    if b.magnitude() < f64::MIN_POSITIVE {
        return Rotation { cos: T::ONE, sin: T::ZERO };
    }
    let ratio = (a - d) / (b + b).abs();
    let radius = (ratio.norm() + T::ONE).root();
    let tangent = T::ONE / (ratio + if ratio.real_value() > 0.0 { radius } else { -radius });
    let cos = T::ONE / (tangent.norm() + T::ONE).root();
    Rotation { cos, sin: T::from(-b.real_value().signum()) * tangent * cos }
}

fn phase_to_real<T: Scalar>(z: T) -> Option<T> {
    (z.imaginary_value().abs() > f64::MIN_POSITIVE).then(|| z.abs() / z)
}

fn scale_column<T: Scalar>(matrix: &mut Matrix<T>, column: usize, factor: T) {
    matrix.column_mut(column).iter_mut().for_each(|x| *x = *x * factor);
}
