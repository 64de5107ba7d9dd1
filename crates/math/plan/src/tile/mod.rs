//! Wide batches, a tile of rows at a time, with one SIMD loop for each operation.

mod addresses;
mod build;
mod divide;
mod emit;
mod functions;
mod lanes;
mod logarithms;
mod lookup;
mod run;

use stan_autodiff::Op;

pub(crate) use build::Tiler;
pub(crate) use lanes::Lanes;
use lookup::Lookup;
pub(crate) use lookup::total;

use crate::division::Division;

/// Rows in a tile: few enough that its temporaries stay in the nearest cache.
const TILE: usize = 256;

/// Where an instruction finds an operand, or leaves its result, for each row of a tile.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    start: u32,
    is_data: bool,
    extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// The same number for every row, held as one SIMD vector.
    Uniform,
    /// Scratch space for the current tile's rows, which the next tile reuses.
    Temporary,
    /// A number for each row.
    Column,
}

enum Instruction {
    Apply {
        op: Op,
        result: Place,
        a: Place,
        b: Place,
    },
    /// Computes each row by the scalar function, since the SIMD one may round differently.
    ApplyExactly {
        op: Op,
        result: Place,
        a: Place,
        b: Place,
    },
    /// `a * b + c`.
    MulAdd {
        result: Place,
        a: Place,
        b: Place,
        c: Place,
    },
    Splat {
        result: Place,
        slot: u32,
    },
    Gather {
        result: Place,
        from: Lookup,
    },
    /// The three that follow add to adjoints. This adds `a * b` to a column.
    Accumulate {
        result: Place,
        a: Place,
        b: Place,
    },
    /// Adds multiples of the amounts to what the lookup names, moved on by `shift`.
    Scatter {
        amounts: Place,
        factor: Place,
        to: Lookup,
        shift: u32,
    },
    /// Adds a multiple of the sum of the products to one number.
    Dot {
        slot: u32,
        factor: Place,
        a: Place,
        b: Place,
    },
    /// Likewise for the sum of an operation that is a logarithm.
    SumLogarithms {
        slot: u32,
        factor: Place,
        op: Op,
        a: Place,
        b: Place,
    },
    Require {
        x: Place,
        lower: f64,
        upper: f64,
    },
}

#[derive(Default)]
pub(crate) struct Program {
    /// The last line is computed whole, but lanes past the last row have no effect.
    division: Division,
    /// How far apart the parts' temporaries and sums lie.
    part_stride: usize,
    partial_sums: Vec<divide::PartialSum>,
    /// What is the same for all rows runs once, on one line.
    prologue: Vec<Instruction>,
    body: Vec<Instruction>,
}

impl Program {
    /// Rough nanoseconds.
    pub fn cost(&self) -> f64 {
        let row_cost = |instruction: &Instruction| match instruction {
            Instruction::Apply { op, .. } if crate::group::is_costly(*op) => 0.5,
            Instruction::ApplyExactly { .. } => 7.0,
            Instruction::Gather { .. } | Instruction::Scatter { .. } => 0.5,
            Instruction::SumLogarithms { .. } => 0.2,
            _ => 0.06,
        };
        3.0 * (self.prologue.len() + self.body.len()) as f64
            + self.division.rows() as f64 * self.body.iter().map(row_cost).sum::<f64>()
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} rows:", self.division.rows())?;
        self.body.iter().try_for_each(|instruction| match instruction {
            Instruction::Apply { op, .. } => write!(f, " {op:?}"),
            Instruction::ApplyExactly { op, .. } => write!(f, " Exact{op:?}"),
            Instruction::MulAdd { .. } => write!(f, " MulAdd"),
            Instruction::Accumulate { .. } => write!(f, " Accumulate"),
            Instruction::Splat { .. } => write!(f, " Splat"),
            Instruction::Gather { from: Lookup::Indices(_), .. } => write!(f, " Gather"),
            Instruction::Gather { .. } => write!(f, " Copy"),
            Instruction::Scatter { .. } => write!(f, " Scatter"),
            Instruction::Dot { .. } => write!(f, " Dot"),
            Instruction::SumLogarithms { op, .. } => write!(f, " Sum{op:?}"),
            Instruction::Require { .. } => write!(f, " Require"),
        })
    }
}
