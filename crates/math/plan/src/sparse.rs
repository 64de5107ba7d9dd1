//! Long sums that share nothing.

use stan_autodiff::{Graph, Node};

use crate::group::Group;
use crate::memory::Layout;

#[derive(Default)]
pub(crate) struct Sparse {
    rows: Vec<SparseRow>,
    entries: Vec<(u32, f64)>,
}

struct SparseRow {
    result: usize,
    constant: f64,
    entries: std::ops::Range<usize>,
}

impl Sparse {
    pub fn new(graph: &Graph, layout: &Layout, group: &Group, rows: &[u32]) -> Sparse {
        let mut sparse = Sparse::default();
        for &row in rows {
            let Node::Linear { terms, .. } = group.definitions[row as usize] else { continue };
            let (weights, start, mut constant) =
                (group.weights(graph, row), sparse.entries.len(), 0.0);
            for (position, &term) in graph.lists[terms].iter().enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[position].current());
                match layout.slot(term) {
                    Some(slot) => sparse.entries.extend((weight != 0.0).then_some((slot, weight))),
                    None => constant += weight * term.current(),
                }
            }
            sparse.rows.push(SparseRow {
                result: layout.slots[group.nodes[row as usize] as usize] as usize,
                constant,
                entries: start..sparse.entries.len(),
            });
        }
        sparse
    }

    pub fn forward(&self, memory: &mut [f64]) {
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
            memory[row.result] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
    }

    pub fn reverse(&self, adjoints: &mut [f64]) {
        for row in &self.rows {
            let seed = adjoints[row.result];
            self.entries[row.entries.clone()]
                .iter()
                .for_each(|&(slot, weight)| adjoints[slot as usize] += weight * seed);
        }
    }

    pub fn cost(&self) -> f64 {
        5.0 + 2.0 * self.rows.len() as f64 + 0.4 * self.entries.len() as f64
    }
}
