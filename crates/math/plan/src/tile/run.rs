//! Running a tile program.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use stan_autodiff::Op;

use super::functions::{apply, with_vector_ops};
use super::lanes::{Lanes, Mask};
use super::logarithms::Logarithms;
use super::{Extent, Instruction, Place, Program, TILE};
use crate::division::Shared;
use crate::memory::LANES;

/// The rows being worked on, and the memory that places refer to.
#[derive(Clone, Copy)]
struct Tile<S> {
    simd: S,
    memory: *mut f64,
    /// The base for temporaries and sums, which each part has to itself.
    own: *mut f64,
    data: *const f64,
    first_row: usize,
    rows: usize,
}

/// A row's number is at `start + (row & row_mask)`. A mask of 0 gives every row the same one, so
/// one loop serves both kinds of operand.
#[derive(Clone, Copy)]
struct Operand {
    start: *const f64,
    row_mask: usize,
}

/// Some instructions, and the rows to run them on.
struct Pass<'a> {
    instructions: &'a [Instruction],
    rows: Range<usize>,
    memory: &'a Shared,
    own_offset: usize,
    data: &'a [f64],
}

impl Program {
    /// Says whether every requirement held.
    ///
    /// # Safety
    /// `memory` and `data` are laid out as they were for the builder of this program.
    pub unsafe fn run(&self, vectors: Arch, memory: &mut [f64], data: &[f64]) -> bool {
        let parts = || (0..self.division.parts()).map(|part| part * self.part_stride);
        for sum in &self.partial_sums {
            parts().for_each(|offset| memory[sum.from + offset..][..sum.length].fill(0.0));
        }
        let shared = Shared::new(memory);
        let pass = |instructions, rows, own_offset| {
            run_pass(vectors, Pass { instructions, rows, memory: &shared, own_offset, data })
        };
        let holds = (self.prologue.is_empty() || pass(&self.prologue, 0..LANES, 0))
            && self.division.all(|part, rows| pass(&self.body, rows, part * self.part_stride));
        for sum in &self.partial_sums {
            for offset in parts() {
                (0..sum.length).for_each(|k| memory[sum.to + k] += memory[sum.from + offset + k]);
            }
        }
        holds
    }
}

/// Not inlined, so that the kernels are compiled once for each width.
#[inline(never)]
fn run_pass(vectors: Arch, pass: Pass<'_>) -> bool {
    vectors.dispatch(pass)
}

impl WithSimd for Pass<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let (memory, data) = (self.memory.start(), self.data.as_ptr());
        let mut tile = Tile {
            simd,
            memory,
            own: memory.wrapping_add(self.own_offset),
            data,
            first_row: self.rows.start,
            rows: 0,
        };
        let mut holds = true;
        while tile.first_row < self.rows.end {
            tile.rows = TILE.min(self.rows.end - tile.first_row);
            for instruction in self.instructions {
                // SAFETY: only `Program::run` makes a pass. The builder gave each place room for its
                // extent, and only results that it allocated in `memory` are written.
                holds &= unsafe { tile.execute(instruction) };
            }
            tile.first_row += TILE;
        }
        holds
    }
}

impl<S: Simd> Tile<S> {
    #[inline(always)]
    fn operand(&self, place: Place) -> Operand {
        let memory = if place.extent == Extent::Temporary { self.own } else { self.memory };
        let base = if place.is_data { self.data } else { memory.cast_const() };
        let row = if place.extent == Extent::Column { self.first_row } else { 0 };
        let row_mask = if place.extent == Extent::Uniform { 0 } else { usize::MAX };
        Operand { start: base.wrapping_add(place.start as usize + row), row_mask }
    }

    /// Which lanes of the vector that starts at a row are rows of the tile.
    #[inline(always)]
    fn are_rows(&self, row: usize) -> Mask<S> {
        Lanes::read(self.simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
            .less((self.rows - row) as i32 as f64)
    }

    #[inline(always)]
    fn result(&self, place: Place) -> *mut f64 {
        self.operand(place).start.cast_mut()
    }

    /// # Safety
    /// The row lies in the tile, and the operand's place has room for it.
    #[inline(always)]
    unsafe fn read(&self, operand: Operand, row: usize) -> Lanes<S> {
        // SAFETY: the caller's promise.
        unsafe { Lanes::load(self.simd, operand.start.add(row & operand.row_mask)) }
    }

    /// # Safety
    /// The instruction's places and slots lie within the tile's memory and data.
    #[inline(always)]
    unsafe fn execute(&self, instruction: &Instruction) -> bool {
        let count = Lanes::<S>::COUNT;
        let (whole, has_rest) = (self.rows / count * count, !self.rows.is_multiple_of(count));
        let starts = |rows: usize| (0..rows.div_ceil(count)).map(move |vector| vector * count);
        // SAFETY: every access below is to a row of this tile in one of those places, or to a slot.
        unsafe {
            match *instruction {
                Instruction::Apply { op, result, a, b } => {
                    let (result, a, b) = (self.result(result), self.operand(a), self.operand(b));
                    macro_rules! dispatch {
                        ($($op:ident)*) => {
                            match op {
                                $(Op::$op => self.map(Op::$op, result, a, b),)*
                                _ => redo(op, result, a, b, 0..self.rows),
                            }
                        };
                    }
                    with_vector_ops!(dispatch);
                }
                Instruction::ApplyExactly { op: Op::Pow, result, a, b }
                    if self.operand(a).row_mask == 0 =>
                {
                    powers(self.result(result), *self.operand(a).start, self.operand(b), self.rows)
                }
                Instruction::ApplyExactly { op, result, a, b } => {
                    redo(op, self.result(result), self.operand(a), self.operand(b), 0..self.rows)
                }
                Instruction::MulAdd { result, a, b, c } => {
                    let (result, a, b, c) =
                        (self.result(result), self.operand(a), self.operand(b), self.operand(c));
                    for row in starts(self.rows) {
                        self.read(a, row)
                            .mul_add(self.read(b, row), self.read(c, row))
                            .store(result.add(row));
                    }
                }
                Instruction::Accumulate { result, a, b } => {
                    let (result, a, b) = (self.result(result), self.operand(a), self.operand(b));
                    for row in starts(whole) {
                        self.read(a, row)
                            .mul_add(self.read(b, row), Lanes::load(self.simd, result.add(row)))
                            .store(result.add(row));
                    }
                    if has_rest {
                        let old = Lanes::load(self.simd, result.add(whole));
                        self.are_rows(whole)
                            .select(self.read(a, whole).mul_add(self.read(b, whole), old), old)
                            .store(result.add(whole));
                    }
                }
                Instruction::Splat { result, slot } => {
                    self.result(result)
                        .cast::<[f64; LANES]>()
                        .write([*self.memory.add(slot as usize); LANES]);
                }
                Instruction::Gather { result, ref from } => {
                    from.gather(
                        self.memory,
                        self.first_row,
                        std::slice::from_raw_parts_mut(self.result(result), self.rows),
                    );
                }
                Instruction::Scatter { amounts, factor, ref to, shift } => {
                    let amounts =
                        std::slice::from_raw_parts(self.operand(amounts).start, self.rows);
                    to.scatter(
                        self.own.add(shift as usize),
                        self.first_row,
                        *self.operand(factor).start,
                        amounts,
                    );
                }
                Instruction::Dot { slot, factor, a, b } => {
                    *self.own.add(slot as usize) +=
                        *self.operand(factor).start * self.dot(self.operand(a), self.operand(b))
                }
                Instruction::SumLogarithms { slot, factor, op, a, b } => {
                    let (a, b) = (self.operand(a), self.operand(b));
                    let mut sum = match op {
                        Op::Log => self.sum_logarithms(Op::Log, a, b),
                        Op::Log1p => self.sum_logarithms(Op::Log1p, a, b),
                        _ => self.sum_logarithms(Op::Log1pExpGiven, a, b),
                    };
                    if sum.is_nan() {
                        sum = redo_sum(op, a, b, self.rows);
                    }
                    *self.own.add(slot as usize) += *self.operand(factor).start * sum
                }
                Instruction::Require { x, lower, upper } => {
                    let (x, mut holds) = (self.operand(x), Mask::everywhere(self.simd));
                    for row in starts(whole) {
                        holds = holds.and(self.read(x, row).within(lower, upper));
                    }
                    if has_rest {
                        holds = holds.and(
                            self.are_rows(whole).implies(self.read(x, whole).within(lower, upper)),
                        );
                    }
                    return holds.all();
                }
            }
        }
        true
    }

    /// # Safety
    /// The result and the operands have room for the tile, and the result is not an operand of a
    /// costly operation.
    #[inline(always)]
    unsafe fn map(&self, op: Op, result: *mut f64, a: Operand, b: Operand) {
        // Only the last vector has lanes that are no rows, so its mask is kept apart.
        let [mut is_right, mut is_usual] = [Mask::everywhere(self.simd); 2];
        let (vectors, count) = (self.rows.div_ceil(Lanes::<S>::COUNT), Lanes::<S>::COUNT);
        // SAFETY: the rows lie in the tile.
        unsafe {
            for vector in 0..vectors {
                let (row, value);
                (row, is_right) = (vector * count, is_right.and(is_usual));
                (value, is_usual) = apply(self.simd, op, self.read(a, row), self.read(b, row));
                if crate::group::is_costly(op) { is_usual.select(value, f64::NAN) } else { value }
                    .store(result.add(row));
            }
            is_right = is_right.and(self.are_rows((vectors - 1) * count).implies(is_usual));
            if crate::group::is_costly(op) && !is_right.all() {
                redo(op, result, a, b, (0..self.rows).filter(|&row| (*result.add(row)).is_nan()));
            }
        }
    }

    /// # Safety
    /// The operands have room for the tile.
    #[inline(always)]
    unsafe fn sum_logarithms(&self, op: Op, a: Operand, b: Operand) -> f64 {
        let (mut sum, count) = (Logarithms::new(self.simd), Lanes::<S>::COUNT);
        let (last, all) = ((self.rows - 1) / count * count, Mask::everywhere(self.simd));
        // SAFETY: the rows lie in the tile.
        unsafe {
            for vector in 0..last / count {
                sum.add(op, self.read(a, vector * count), self.read(b, vector * count), all);
            }
            sum.add(op, self.read(a, last), self.read(b, last), self.are_rows(last));
        }
        sum.total(op)
    }

    /// # Safety
    /// The operands have room for the tile.
    #[inline(always)]
    unsafe fn dot(&self, a: Operand, b: Operand) -> f64 {
        let count = Lanes::<S>::COUNT;
        let (mut sums, mut row) = ([Lanes::splat(self.simd, 0.0); 4], 0);
        // SAFETY: the rows lie in the tile.
        unsafe {
            while row + 4 * count <= self.rows {
                for sum in &mut sums {
                    *sum = self.read(a, row).mul_add(self.read(b, row), *sum);
                    row += count;
                }
            }
            while row + count <= self.rows {
                sums[0] = self.read(a, row).mul_add(self.read(b, row), sums[0]);
                row += count;
            }
            if row < self.rows {
                sums[1] = self
                    .are_rows(row)
                    .select(self.read(a, row).mul_add(self.read(b, row), sums[1]), sums[1]);
            }
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
    }
}

/// Computes some rows by the scalar primitive.
///
/// # Safety
/// The result and the operands have room for those rows.
#[inline(never)]
unsafe fn redo(
    op: Op,
    result: *mut f64,
    a: Operand,
    b: Operand,
    rows: impl Iterator<Item = usize>,
) {
    for row in rows {
        // SAFETY: the caller's promise.
        unsafe {
            *result.add(row) =
                op.value(*a.start.add(row & a.row_mask), *b.start.add(row & b.row_mask))
        };
    }
}

/// # Safety
/// The operands have room for the rows.
#[cold]
unsafe fn redo_sum(op: Op, a: Operand, b: Operand, rows: usize) -> f64 {
    let mut results = [0.0; TILE];
    // SAFETY: the caller's promise, and a tile has no more rows than the results.
    unsafe { redo(op, results.as_mut_ptr(), a, b, 0..rows) };
    results.iter().sum()
}

/// Exact powers of one base. The exponents are often a few counts, so each of those is computed once.
///
/// # Safety
/// The result and the exponents have room for the rows.
#[inline(never)]
unsafe fn powers(result: *mut f64, base: f64, exponents: Operand, rows: usize) {
    let mut known = [None; 32];
    for row in 0..rows {
        // SAFETY: the caller's promise.
        let exponent = unsafe { *exponents.start.add(row & exponents.row_mask) };
        let (count, power) = (exponent as u8, || Op::Pow.value(base, exponent));
        let slot = known.get_mut(usize::from(count)).filter(|_| f64::from(count) == exponent);
        let power = slot.map_or_else(power, |slot| *slot.get_or_insert_with(power));
        // SAFETY: as above.
        unsafe { *result.add(row) = power };
    }
}
