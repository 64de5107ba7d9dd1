//! Rows of numbers, each padded with zeros to whole cache lines, so that SIMD loops have no tails.

use std::cell::Cell;

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

/// Numbers in a cache line, and in the widest vector.
pub const LINE: usize = 8;

pub struct Rows {
    storage: Vec<f64>,
    /// Where the first whole cache line starts.
    start: usize,
    width: usize,
    count: usize,
}

impl Rows {
    pub fn zeros(count: usize, width: usize) -> Rows {
        let storage = vec![0.0; count * width.next_multiple_of(LINE) + LINE];
        let start = storage.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LINE;
        Rows { storage, start, width, count }
    }

    pub fn from_fn(count: usize, width: usize, entry: impl Fn(usize, usize) -> f64) -> Rows {
        let mut rows = Rows::zeros(count, width);
        for row in 0..count {
            for (column, value) in rows.row_mut(row).iter_mut().enumerate() {
                *value = entry(row, column);
            }
        }
        rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn stride(&self) -> usize {
        self.width.next_multiple_of(LINE)
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.storage[self.start + index * self.stride()..][..self.width]
    }

    pub fn row_mut(&mut self, index: usize) -> &mut [f64] {
        let start = self.start + index * self.stride();
        &mut self.storage[start..][..self.width]
    }

    #[inline(always)]
    pub fn vectors<S: Simd>(&self) -> &[S::f64s] {
        cast_slice(&self.storage[self.start..][..self.count * self.stride()])
    }

    #[inline(always)]
    pub fn vectors_mut<S: Simd>(&mut self) -> &mut [S::f64s] {
        let length = self.count * self.stride();
        cast_slice_mut(&mut self.storage[self.start..][..length])
    }
}

/// A view in which a pass may read and write any rows, the same one included.
#[inline(always)]
pub fn shared<V>(vectors: &mut [V]) -> &[Cell<V>] {
    Cell::from_mut(vectors).as_slice_of_cells()
}
