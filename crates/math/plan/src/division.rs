//! Sharing a long step among idle threads.
//!
//! The parts follow from the number of rows alone, and their sums are added in order, so the result
//! is the same however many threads take part.

use std::ops::Range;

use rayon::prelude::*;

/// Fewer rows than this are done before another thread would have woken.
const FEWEST_ROWS: usize = 16_384;
const MOST_PARTS: usize = 32;
/// Parts begin on whole tiles.
const GRAIN: usize = 256;

#[derive(Clone, Copy, Default)]
pub(crate) struct Division {
    rows: usize,
    rows_in_part: usize,
}

/// A workspace's memory, of which each part writes only its own rows and its own scratch space.
#[derive(Clone, Copy)]
pub(crate) struct Shared(*mut f64);

// SAFETY: whoever divides a step gives its parts disjoint places to write, and they read nothing
// that another part writes.
unsafe impl Sync for Shared {}

impl Shared {
    pub fn new(memory: &mut [f64]) -> Shared {
        Shared(memory.as_mut_ptr())
    }

    pub fn start(&self) -> *mut f64 {
        self.0
    }
}

impl Division {
    pub fn whole(rows: usize) -> Division {
        Division { rows, rows_in_part: rows.max(1) }
    }

    pub fn of(rows: usize) -> Division {
        let parts = (rows / FEWEST_ROWS).clamp(1, MOST_PARTS);
        Division { rows, rows_in_part: rows.div_ceil(parts).next_multiple_of(GRAIN) }
    }

    pub fn rows(self) -> usize {
        self.rows
    }

    pub fn parts(self) -> usize {
        self.rows.div_ceil(self.rows_in_part)
    }

    /// Runs every part on its rows, in the current thread pool, and says whether all succeeded.
    #[inline]
    pub fn all(self, work: impl Fn(usize, Range<usize>) -> bool + Sync) -> bool {
        if self.rows <= self.rows_in_part {
            return work(0, 0..self.rows);
        }
        let rows =
            |part: usize| part * self.rows_in_part..self.rows.min((part + 1) * self.rows_in_part);
        (0..self.parts()).into_par_iter().all(|part| work(part, rows(part)))
    }
}
