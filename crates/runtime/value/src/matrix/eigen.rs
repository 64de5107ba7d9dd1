//! Eigenvalues and eigenvectors of general matrices, in Stan's order and with its phases.

use stan_autodiff::Real;
use stan_linalg::{Scalar, add_multiple, first_largest};

use crate::matrix::{Complex, Matrix, Schur};

pub struct Eigen {
    /// In the order of the triangle's diagonal.
    values: Vec<Complex>,
    schur: Schur<Complex>,
    /// The positions of the values, in the order that they are given.
    order: Vec<usize>,
}

impl Eigen {
    /// The values come as they are found, and conjugates with the positive part first.
    pub fn real(matrix: &Matrix) -> Eigen {
        let schur = Schur::real(matrix);
        let t = &schur.triangle;
        let mut values: Vec<Complex> = t.diagonal().into_iter().map(Complex::from).collect();
        for last in (1..t.rows).filter(|&i| t[(i, i - 1)] != Real::ZERO) {
            let (half_gap, square) = schur.gaps(last);
            values[last - 1] = Complex::new(t[(last, last)] + half_gap, square.abs().sqrt());
            values[last] = values[last - 1].conj();
        }
        let schur = Schur { basis: schur.basis.map(Complex::from), triangle: t.map(Complex::from) };
        Eigen { values, schur, order: (0..matrix.rows).collect() }
    }

    /// The values come by increasing magnitude.
    pub fn complex(matrix: &Matrix<Complex>) -> Eigen {
        let schur = Schur::complex(matrix);
        let values = schur.triangle.diagonal();
        let mut order: Vec<usize> = (0..matrix.rows).collect();
        for i in 0..order.len() {
            let least = i + first_largest(order[i..].iter().map(|&k| -values[k].magnitude()));
            order.swap(i, least);
        }
        Eigen { values, schur, order }
    }

    pub fn values(&self) -> Vec<Complex> {
        self.order.iter().map(|&k| self.values[k]).collect()
    }

    /// One column of unit length for each value.
    pub fn vectors(&self) -> Matrix<Complex> {
        let smallest_gap = f64::EPSILON * self.schur.triangle.scale().unwrap_or(1.0);
        let items = self.order.iter().flat_map(|&k| self.vector(k, smallest_gap));
        Matrix::new(self.order.len(), self.order.len(), items.collect())
    }

    fn ends_pair(&self, row: usize) -> bool {
        (1..self.values.len()).contains(&row)
            && self.schur.triangle[(row, row - 1)].magnitude() > 0.0
    }

    fn vector(&self, k: usize, smallest_gap: f64) -> Vec<Complex> {
        if self.ends_pair(k) {
            return self.vector(k - 1, smallest_gap).into_iter().map(Complex::conj).collect();
        }
        let mut vector = vec![Complex::ZERO; self.values.len()];
        for (j, weight) in self.triangle_vector(k, smallest_gap).into_iter().enumerate() {
            add_multiple(&mut vector, weight, self.schur.basis.column(j));
        }
        let length = vector.iter().map(|z| z.norm()).sum::<Real>().sqrt();
        vector.into_iter().map(|z| z / length).collect()
    }

    /// An eigenvector of the triangle, up to its last element that is not zero.
    fn triangle_vector(&self, k: usize, smallest_gap: f64) -> Vec<Complex> {
        let (t, value) = (&self.schur.triangle, self.values[k]);
        let nonzero = |z: Complex| if z.magnitude() == 0.0 { smallest_gap.into() } else { z };
        let mut x = vec![Complex::ONE; k + 1];
        if self.ends_pair(k + 1) {
            x[k] = (value - t[(k + 1, k + 1)]) * Complex::I / t[(k + 1, k)];
            x.push(Complex::I);
        }
        let mut known = k;
        while known > 0 {
            let rest =
                |i: usize| (known..x.len()).fold(Complex::ZERO, |sum, j| sum - t[(i, j)] * x[j]);
            let i = known - 1;
            let (d, lower) = (t[(i, i)] - value, rest(i));
            if self.ends_pair(i) {
                let (a, b, c) = (t[(i - 1, i - 1)] - value, t[(i - 1, i)], t[(i, i - 1)]);
                let (upper, determinant) = (rest(i - 1), nonzero(a * d - b * c));
                x[i - 1] = (upper * d - b * lower) / determinant;
                x[i] = (a * lower - c * upper) / determinant;
                known -= 2;
            } else {
                x[i] = lower / nonzero(d);
                known -= 1;
            }
        }
        x
    }
}
