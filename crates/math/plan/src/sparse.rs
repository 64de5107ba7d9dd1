//! Long weighted sums, as a sparse matrix times stored values.

use std::ops::Range;

use stan_autodiff::{Graph, Node};

use crate::group::{Group, Kind};
use crate::memory::MemoryLayout;
use crate::simplify::merge;
use crate::tile::total;

/// The slot of an entry whose weight is the whole term.
const CONSTANT: u32 = u32::MAX;
/// From this length, neighbours of one weight are summed as a stretch.
const SHORTEST_STRETCH: usize = 12;

#[derive(Default)]
pub(crate) struct Sparse {
    rows: Vec<SparseRow>,
    entries: Vec<(u32, f64)>,
    stretches: Vec<(Range<usize>, f64)>,
    is_exact: bool,
    /// The values whose zero weights are left out, which is right only while they are finite.
    assumed_finite: Vec<u32>,
}

struct SparseRow {
    result: usize,
    constant: f64,
    entries: Range<usize>,
    stretches: Range<usize>,
}

impl Sparse {
    pub fn new(graph: &Graph, layout: &MemoryLayout, group: &Group, rows: &[u32]) -> Sparse {
        let mut sparse = Sparse { is_exact: group.has_exact_sums, ..Sparse::default() };
        // A zero is skipped only where all rows read the same values, so that one check covers
        // them.
        let skips_zeros = matches!(group.kind, Kind::Dense(_));
        if skips_zeros {
            let slots = group.inputs(graph, rows[0]).map(|node| layout.slots[node as usize]);
            sparse.assumed_finite = slots.collect();
        }
        for &row in rows {
            let Node::Linear { terms, .. } = group.definitions[row as usize] else { continue };
            let (weights, start, mut constant) =
                (group.weights(graph, row), sparse.entries.len(), 0.0);
            for (position, &term) in graph.lists[terms].iter().enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[position].current());
                match layout.slot(term) {
                    Some(_) if skips_zeros && weight == 0.0 => {}
                    Some(slot) => sparse.entries.push((slot, weight)),
                    None if sparse.is_exact => {
                        sparse.entries.push((CONSTANT, weight * term.current()))
                    }
                    None => constant += weight * term.current(),
                }
            }
            let first_stretch = sparse.stretches.len();
            if !sparse.is_exact {
                sparse.condense(start);
            }
            sparse.rows.push(SparseRow {
                result: layout.slots[group.nodes[row as usize] as usize] as usize,
                constant,
                entries: start..sparse.entries.len(),
                stretches: first_stretch..sparse.stretches.len(),
            });
        }
        sparse
    }

    /// Leaves each value once among the entries from `start`, and moves stretches out of them.
    fn condense(&mut self, start: usize) {
        let mut entries = self.entries.split_off(start);
        merge(&mut entries);
        for run in entries.chunk_by(|a, b| (a.0 + 1, a.1) == *b) {
            let (slot, weight) = (run[0].0 as usize, run[0].1);
            match run.len() {
                ..SHORTEST_STRETCH => self.entries.extend(run),
                length => self.stretches.push((slot..slot + length, weight)),
            }
        }
    }

    /// Says whether the sums are right.
    pub fn forward(&self, memory: &mut [f64]) -> bool {
        if self.is_exact {
            self.add_in_order(memory)
        } else {
            self.add_in_fours(memory)
        }
        self.assumed_finite.iter().all(|&slot| memory[slot as usize].is_finite())
    }

    fn add_in_order(&self, memory: &mut [f64]) {
        for row in &self.rows {
            let term = |&(slot, weight): &(u32, f64)| match slot {
                CONSTANT => weight,
                _ => weight * memory[slot as usize],
            };
            memory[row.result] = self.entries[row.entries.clone()].iter().map(term).sum();
        }
    }

    fn add_in_fours(&self, memory: &mut [f64]) {
        for row in &self.rows {
            let (quads, rest) = self.entries[row.entries.clone()].as_chunks::<4>();
            let mut sums = [row.constant, 0.0, 0.0, 0.0];
            let mut add = |entries: &[(u32, f64)]| {
                sums.iter_mut()
                    .zip(entries)
                    .for_each(|(sum, &(slot, weight))| *sum += weight * memory[slot as usize]);
            };
            quads.iter().for_each(|quad| add(quad));
            add(rest);
            for (slots, weight) in &self.stretches[row.stretches.clone()] {
                sums[0] += weight * total(&memory[slots.clone()]);
            }
            memory[row.result] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
    }

    pub fn reverse(&self, adjoints: &mut [f64]) {
        for row in &self.rows {
            let seed = adjoints[row.result];
            if seed == 0.0 {
                continue;
            }
            for (slots, weight) in &self.stretches[row.stretches.clone()] {
                adjoints[slots.clone()].iter_mut().for_each(|adjoint| *adjoint += weight * seed);
            }
            for &(slot, weight) in &self.entries[row.entries.clone()] {
                // A constant has no adjoint.
                if let Some(adjoint) = adjoints.get_mut(slot as usize) {
                    *adjoint += weight * seed;
                }
            }
        }
    }

    pub fn cost(&self) -> f64 {
        let in_stretches: usize = self.stretches.iter().map(|(slots, _)| slots.len()).sum();
        5.0 + 0.15 * in_stretches as f64
            + 2.0 * self.rows.len() as f64
            + 0.4 * self.entries.len() as f64
    }
}
