//! Dense storage by columns.

use std::ops::{Index, IndexMut};

use faer::MatMut;

use crate::{Scalar, View};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T = f64> {
    pub rows: usize,
    pub columns: usize,
    /// Column after column.
    pub items: Vec<T>,
}

impl<T: Copy> Matrix<T> {
    pub fn new(rows: usize, columns: usize, items: Vec<T>) -> Self {
        debug_assert_eq!(rows * columns, items.len());
        Self { rows, columns, items }
    }

    pub fn filled(rows: usize, columns: usize, item: T) -> Self {
        Self::new(rows, columns, vec![item; rows * columns])
    }

    pub fn from_fn(rows: usize, columns: usize, mut item: impl FnMut(usize, usize) -> T) -> Self {
        let mut items = Vec::with_capacity(rows * columns);
        for column in 0..columns {
            items.extend((0..rows).map(|row| item(row, column)));
        }
        Self::new(rows, columns, items)
    }

    pub fn map<U: Copy>(&self, change: impl FnMut(T) -> U) -> Matrix<U> {
        Matrix::new(self.rows, self.columns, self.items.iter().copied().map(change).collect())
    }

    /// Combines the elements of two matrices of one size.
    pub fn zip<U: Copy>(&self, other: &Self, mut combine: impl FnMut(T, T) -> U) -> Matrix<U> {
        let items = self.items.iter().zip(&other.items).map(|(&a, &b)| combine(a, b));
        Matrix::new(self.rows, self.columns, items.collect())
    }

    pub fn column(&self, column: usize) -> &[T] {
        &self.items[column * self.rows..][..self.rows]
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [T] {
        &mut self.items[column * self.rows..][..self.rows]
    }

    pub fn row(&self, row: usize) -> Vec<T> {
        (0..self.columns).map(|column| self[(row, column)]).collect()
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    pub fn diagonal(&self) -> Vec<T> {
        (0..self.rows.min(self.columns)).map(|i| self[(i, i)]).collect()
    }

    /// The part of this size whose first element is at `row` and `column`.
    pub fn block(&self, row: usize, column: usize, rows: usize, columns: usize) -> Self {
        Self::from_fn(rows, columns, |i, j| self[(row + i, column + j)])
    }

    pub fn swap_columns(&mut self, a: usize, b: usize) {
        (0..self.rows).for_each(|row| self.items.swap(a * self.rows + row, b * self.rows + row));
    }
}

impl<T: Scalar> Matrix<T> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::filled(rows, columns, T::ZERO)
    }

    pub fn identity(rows: usize, columns: usize) -> Self {
        Self::from_fn(rows, columns, |i, j| if i == j { T::ONE } else { T::ZERO })
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)].conj())
    }

    /// With zeros above the diagonal.
    pub fn lower_triangle(&self) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| if i < j { T::ZERO } else { self[(i, j)] })
    }

    /// With the conjugate of the lower triangle above the diagonal.
    pub fn mirrored(&self) -> Self {
        let item = |i, j| if i < j { self[(j, i)].conj() } else { self[(i, j)] };
        Self::from_fn(self.rows, self.columns, item)
    }

    /// What to divide by so that squares cannot overflow. `None` unless every element is finite.
    pub fn scale(&self) -> Option<f64> {
        let largest = self.items.iter().try_fold(0.0_f64, |largest, item| {
            Some(item.magnitude()).filter(|size| size.is_finite()).map(|size| size.max(largest))
        })?;
        Some(if largest == 0.0 { 1.0 } else { largest })
    }
}

impl Matrix<f64> {
    pub fn view(&self) -> View<'_> {
        View::new(&self.items, self.rows, self.columns)
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.items, self.rows, self.columns)
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.items[column * self.rows + row]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.items[column * self.rows + row]
    }
}
