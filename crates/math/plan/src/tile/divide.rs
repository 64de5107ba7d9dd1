//! Giving each part of a long program temporaries and sums of its own.

use rustc_hash::FxHashMap;

use super::{Extent, Instruction, Place, Program, TILE};
use crate::division::Division;
use crate::memory::{LANES, MemoryLayout};

/// A stretch of the first part's scratch space, to be added to memory once all parts are done.
pub(super) struct PartialSum {
    pub from: usize,
    pub to: usize,
    pub length: usize,
}

impl Program {
    pub(super) fn divide(&mut self, layout: &mut MemoryLayout) {
        let division = Division::of(self.division.rows());
        if division.parts() == 1 || !self.can_divide(division) {
            return;
        }
        let start = layout.allocate_lines(0);
        let mut temporaries: FxHashMap<u32, u32> = FxHashMap::default();
        for instruction in &mut self.body {
            for place in instruction.places().filter(|place| place.extent == Extent::Temporary) {
                place.start = *temporaries
                    .entry(place.start)
                    .or_insert_with(|| layout.allocate_lines(TILE + LANES));
            }
            let mut privatise = |to: u32, length: usize| {
                let from = layout.allocate(length);
                self.partial_sums.push(PartialSum { from: from as usize, to: to as usize, length });
                from
            };
            match instruction {
                Instruction::Dot { slot, .. } | Instruction::SumLogarithms { slot, .. } => {
                    *slot = privatise(*slot, 1)
                }
                Instruction::Scatter { to, shift, .. } => {
                    let slots = to.span();
                    *shift = privatise(slots.start + *shift, slots.len()) - slots.start;
                }
                _ => {}
            }
        }
        self.part_stride = (layout.allocate_lines(0) - start) as usize;
        layout.allocate(self.part_stride * (division.parts() - 1));
        self.division = division;
    }

    /// Not where the copies of scattered sums would cost more than the rows, or where columns that
    /// are added to overlap, as those of `x[t]` and `x[t - 1]` do.
    fn can_divide(&self, division: Division) -> bool {
        let mut written: Vec<usize> = Vec::new();
        self.body.iter().all(|instruction| match instruction {
            Instruction::Scatter { to, .. } => {
                to.span().len() * division.parts() <= division.rows()
            }
            Instruction::Accumulate { result: Place { start, .. }, .. } => {
                let start = *start as usize;
                written.push(start);
                written.iter().all(|&other| {
                    other == start
                        || other.abs_diff(start) >= division.rows().next_multiple_of(LANES)
                })
            }
            _ => true,
        })
    }
}

impl Instruction {
    fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let places = match self {
            Instruction::Apply { result, a, b, .. }
            | Instruction::ApplyExactly { result, a, b, .. }
            | Instruction::Accumulate { result, a, b } => {
                vec![result, a, b]
            }
            Instruction::MulAdd { result, a, b, c } => vec![result, a, b, c],
            Instruction::Dot { a, b, .. } | Instruction::SumLogarithms { a, b, .. } => vec![a, b],
            Instruction::Splat { result: only, .. }
            | Instruction::Gather { result: only, .. }
            | Instruction::Scatter { amounts: only, .. }
            | Instruction::Require { x: only, .. } => vec![only],
        };
        places.into_iter()
    }
}
