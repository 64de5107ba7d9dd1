//! Givens rotations.

use std::ops::Range;

use crate::{Matrix, Scalar};

/// The matrix with rows `[cos, conj(sin)]` and `[-sin, conj(cos)]`.
#[derive(Clone, Copy)]
pub struct Rotation<T> {
    pub cos: T,
    pub sin: T,
}

impl<T: Scalar> Rotation<T> {
    /// The rotation whose inverse clears the second of two numbers. Its cosine is real.
    pub fn clearing(kept: T, cleared: T) -> Rotation<T> {
        let sign = T::from(if kept.real_value() < 0.0 { -1.0 } else { 1.0 });
        if cleared.magnitude() == 0.0 {
            return Rotation { cos: sign, sin: T::ZERO };
        }
        let larger = kept.magnitude().max(cleared.magnitude());
        // Scaled only where the squares could leave the range, since division is slow.
        let length = if (1e-100..1e100).contains(&larger) {
            (kept.norm() + cleared.norm()).root()
        } else {
            let scale = T::from(larger);
            ((kept / scale).norm() + (cleared / scale).norm()).root() * scale
        };
        if !T::IS_COMPLEX || kept.magnitude() == 0.0 {
            return Rotation { cos: kept / length, sin: -cleared / length };
        }
        let (size, length) = (kept.abs(), sign * length);
        Rotation { cos: size / length, sin: -(kept / size).conj() * (cleared / length) }
    }

    pub fn inverse(self) -> Rotation<T> {
        Rotation { cos: self.cos.conj(), sin: -self.sin }
    }

    /// Multiplies rows `p` and `q` of these columns from the left.
    pub fn mix_rows(self, matrix: &mut Matrix<T>, p: usize, q: usize, columns: Range<usize>) {
        for column in columns {
            let (x, y) = (matrix[(p, column)], matrix[(q, column)]);
            matrix[(p, column)] = self.cos * x + self.sin.conj() * y;
            matrix[(q, column)] = self.cos.conj() * y - self.sin * x;
        }
    }

    /// Multiplies columns `p` and `q` of the first `rows` rows from the right.
    pub fn mix_columns(self, matrix: &mut Matrix<T>, p: usize, q: usize, rows: usize) {
        let ranges = [p, q].map(|column| column * matrix.rows..column * matrix.rows + rows);
        let Ok([first, second]) = matrix.items.get_disjoint_mut(ranges) else { return };
        for (x, y) in first.iter_mut().zip(second) {
            (*x, *y) = (self.cos * *x - self.sin * *y, self.sin.conj() * *x + self.cos.conj() * *y);
        }
    }
}
