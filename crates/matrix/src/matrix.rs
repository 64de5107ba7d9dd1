//! Dense storage by columns.

use std::ops::{Index, IndexMut};

use stan_autodiff::Real;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T = Real> {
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

    pub fn column(&self, column: usize) -> &[T] {
        &self.items[column * self.rows..][..self.rows]
    }

    pub fn row(&self, row: usize) -> Vec<T> {
        (0..self.columns).map(|column| self[(row, column)]).collect()
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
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
