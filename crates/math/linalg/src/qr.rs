//! QR decomposition by Householder reflections.

use crate::{Matrix, Reflection, Scalar};

pub struct Qr<T = f64> {
    reflections: Vec<Reflection<T>>,
    triangle: Matrix<T>,
}

impl<T: Scalar> Qr<T> {
    pub fn new(matrix: Matrix<T>) -> Qr<T> {
        Qr::choosing_columns(matrix, |_, _| {})
    }

    /// Takes the longest remaining column at each step, and also gives the columns' new order.
    pub(crate) fn pivoted(matrix: Matrix<T>) -> (Qr<T>, Vec<usize>) {
        let mut order: Vec<usize> = (0..matrix.columns).collect();
        let qr = Qr::choosing_columns(matrix, |matrix, k| {
            let lengths = (k..matrix.columns).map(|j| &matrix.column(j)[k..]);
            let longest = k + first_largest(lengths.map(|x| T::inner(x, x).real_value()));
            matrix.swap_columns(k, longest);
            order.swap(k, longest);
        });
        (qr, order)
    }

    fn choosing_columns(
        mut matrix: Matrix<T>,
        mut choose: impl FnMut(&mut Matrix<T>, usize),
    ) -> Qr<T> {
        let columns = matrix.columns;
        let reflections = (0..matrix.rows.min(columns))
            .map(|k| {
                choose(&mut matrix, k);
                let reflection = Reflection::clearing(&matrix.column(k)[k..], k);
                reflection.clear(&mut matrix, k);
                reflection.apply(&mut matrix, k + 1..columns);
                reflection
            })
            .collect();
        Qr { reflections, triangle: matrix }
    }

    /// The first columns of the orthogonal factor.
    pub fn q(&self, columns: usize) -> Matrix<T> {
        Reflection::inverse_of_all(&self.reflections, self.triangle.rows, columns)
    }

    /// The first rows of the triangular factor, whose diagonal can be negative.
    pub fn r(&self, rows: usize) -> Matrix<T> {
        self.triangle.block(0, 0, rows, self.triangle.columns)
    }
}

/// The position of the largest number, and of the first among equals.
pub fn first_largest(numbers: impl Iterator<Item = f64>) -> usize {
    let best = numbers.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(position, _)| position)
}
