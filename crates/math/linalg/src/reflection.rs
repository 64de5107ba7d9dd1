//! Householder reflections.

use std::ops::Range;

use crate::{Matrix, Scalar, add_multiple};

/// `I - weight v v*`, acting on the coordinates from `start`.
pub struct Reflection<T> {
    start: usize,
    pub(crate) vector: Vec<T>,
    pub(crate) weight: T,
    /// The one element, always real, that is left of the vector that it was made for.
    pub image: T,
}

impl<T: Scalar> Reflection<T> {
    /// The reflection that clears all of `x` but its first element.
    pub fn clearing(x: &[T], start: usize) -> Reflection<T> {
        let (head, tail) = (x[0], T::inner(&x[1..], &x[1..]).real_part());
        let mut vector = x.to_vec();
        vector[0] = T::ONE;
        if tail.real_value() + head.imaginary_value().powi(2) <= f64::MIN_POSITIVE {
            return Reflection { start, vector, weight: T::ZERO, image: head.real_part() };
        }
        let length = (head.norm() + tail).root();
        let image = if head.real_value() >= 0.0 { -length } else { length };
        let divisor = head - image;
        vector[1..].iter_mut().for_each(|x| *x = *x / divisor);
        Reflection { start, vector, weight: (-divisor / image).conj(), image }
    }

    /// Writes what becomes of the column that it was made for.
    pub fn clear(&self, matrix: &mut Matrix<T>, column: usize) {
        let cleared = &mut matrix.column_mut(column)[self.start..][..self.vector.len()];
        cleared.fill(T::ZERO);
        cleared[0] = self.image;
    }

    /// Multiplies these columns from the left.
    pub fn apply(&self, matrix: &mut Matrix<T>, columns: Range<usize>) {
        self.reflect_columns(self.weight, matrix, columns);
    }

    fn reflect_columns(&self, weight: T, matrix: &mut Matrix<T>, columns: Range<usize>) {
        for column in columns.filter(|_| self.weight != T::ZERO) {
            let x = &mut matrix.column_mut(column)[self.start..][..self.vector.len()];
            add_multiple(x, -weight * T::inner(&self.vector, x), &self.vector);
        }
    }

    /// Multiplies the first `rows` rows from the right by the inverse.
    pub fn undo_on_right(&self, matrix: &mut Matrix<T>, rows: usize) {
        let mut images = vec![T::ZERO; rows];
        for (k, &v) in self.vector.iter().enumerate() {
            add_multiple(&mut images, v, matrix.column(self.start + k));
        }
        for (k, &v) in self.vector.iter().enumerate() {
            add_multiple(matrix.column_mut(self.start + k), -(self.weight * v).conj(), &images);
        }
    }

    /// The first columns of the matrix that undoes reflections which start ever lower.
    pub fn inverse_of_all(reflections: &[Self], rows: usize, columns: usize) -> Matrix<T> {
        let mut matrix = Matrix::identity(rows, columns);
        for reflection in reflections.iter().rev() {
            let changed = reflection.start..columns;
            reflection.reflect_columns(reflection.weight.conj(), &mut matrix, changed);
        }
        matrix
    }
}
