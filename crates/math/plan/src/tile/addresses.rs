//! Checking, in debug builds, the addresses that a tile program uses without bounds checks.

use super::{Extent, Instruction, Place, Program, TILE};
use crate::memory::LANES;

impl Program {
    /// Whether it stays within so many numbers of memory and of data, and never writes the data.
    pub fn stays_in_bounds(&self, memory: usize, data: usize) -> bool {
        // Temporaries and sums are furthest on for the last part.
        let last_part = self.division.parts().saturating_sub(1) * self.part_stride;
        let reads = |place: Place| {
            let length = match place.extent {
                Extent::Uniform => LANES,
                Extent::Temporary => last_part + TILE,
                Extent::Column => self.division.rows().next_multiple_of(LANES),
            };
            place.start as usize + length <= if place.is_data { data } else { memory }
        };
        let writes = |place: Place| !place.is_data && reads(place);
        self.prologue.iter().chain(&self.body).all(|instruction| match *instruction {
            Instruction::Apply { result, a, b, .. }
            | Instruction::ApplyExactly { result, a, b, .. }
            | Instruction::Accumulate { result, a, b } => writes(result) && reads(a) && reads(b),
            Instruction::MulAdd { result, a, b, c } => {
                writes(result) && [a, b, c].into_iter().all(reads)
            }
            Instruction::Splat { result, slot } => writes(result) && (slot as usize) < memory,
            Instruction::Gather { result, ref from } => {
                writes(result) && from.span().end as usize <= memory
            }
            Instruction::Scatter { amounts, factor, ref to, shift } => {
                let end = last_part + shift as usize + to.span().end as usize;
                reads(amounts) && reads(factor) && end <= memory
            }
            Instruction::Dot { slot, factor, a, b }
            | Instruction::SumLogarithms { slot, factor, a, b, .. } => {
                last_part + (slot as usize) < memory && [factor, a, b].into_iter().all(reads)
            }
            Instruction::Require { x, .. } => reads(x),
        })
    }
}
