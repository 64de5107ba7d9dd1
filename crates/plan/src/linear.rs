//! Products of data with values: dense ones on vectors, and long sums that share nothing.

use pulp::Simd;
use stan_autodiff::{Graph, ListId, Node, Real};

use crate::memory::{Aligned, LANES, Layout};
use crate::tile::Lanes;

/// With fewer coefficients than this share, skipping the zeros is quicker.
const SPARSE_SHARE: f64 = 0.08;

fn weights_of(graph: &Graph, node: u32) -> Option<&[Real]> {
    match graph.nodes[node as usize] {
        Node::Linear { weights: Some(weights), .. } => Some(&graph.lists[weights]),
        _ => None,
    }
}

pub(crate) struct Dense {
    /// For each line of rows, each column's coefficients in turn. The last row repeats as padding.
    coefficients: Aligned,
    operands: Vec<u32>,
    results: usize,
    /// One line for each operand, holding its value and later its adjoint's parts.
    scratch: usize,
}

impl Dense {
    pub fn is_worthwhile(graph: &Graph, nodes: &[u32]) -> bool {
        let coefficients =
            || nodes.iter().take(1000).filter_map(|&node| weights_of(graph, node)).flatten();
        nodes.len() >= LANES / 2
            && coefficients().filter(|&&x| x != Real::ZERO).count() as f64
                > SPARSE_SHARE * coefficients().count() as f64
    }

    pub fn new(graph: &Graph, layout: &mut Layout, terms: ListId, nodes: &[u32]) -> Dense {
        let operands: Vec<u32> =
            graph.lists[terms].iter().map(|&term| layout.place(term)).collect();
        let padded = nodes.len().next_multiple_of(LANES);
        let mut coefficients = Aligned::zeroed(padded * operands.len());
        for row in 0..padded {
            let line = &mut coefficients[row / LANES * LANES * operands.len() + row % LANES..];
            let weights = weights_of(graph, nodes[row.min(nodes.len() - 1)]).unwrap_or_default();
            line.iter_mut()
                .step_by(LANES)
                .zip(weights)
                .for_each(|(place, weight)| *place = weight.current());
        }
        let scratch = layout.allocate_lines(operands.len() * LANES) as usize;
        Dense { coefficients, operands, results: layout.slots[nodes[0] as usize] as usize, scratch }
    }

    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, memory: &mut [f64]) {
        let (values, scratch) = memory.split_at_mut(self.scratch);
        let x = &mut scratch[..self.operands.len()];
        x.iter_mut().zip(&self.operands).for_each(|(x, &place)| *x = values[place as usize]);
        let lines = self.coefficients.chunks_exact(LANES * x.len());
        for (results, line) in values[self.results..].chunks_exact_mut(LANES).zip(lines) {
            for lane in (0..LANES).step_by(Lanes::<S>::COUNT) {
                // Four sums hide the latency of one.
                let mut sums = [Lanes::splat(simd, 0.0); 4];
                let (quads, rest) = x.as_chunks::<4>();
                for (x, columns) in quads.iter().zip(line.chunks_exact(4 * LANES)) {
                    for k in 0..4 {
                        sums[k] =
                            Lanes::read(simd, &columns[k * LANES + lane..]).mul_add(x[k], sums[k]);
                    }
                }
                for (&x, column) in
                    rest.iter().zip(line[quads.len() * 4 * LANES..].chunks_exact(LANES))
                {
                    sums[0] = Lanes::read(simd, &column[lane..]).mul_add(x, sums[0]);
                }
                ((sums[0] + sums[1]) + (sums[2] + sums[3])).write(&mut results[lane..]);
            }
        }
    }

    #[inline(always)]
    pub fn reverse<S: Simd>(&self, simd: S, memory: &mut [f64], adjoints: usize) {
        let (values, scratch) = memory.split_at_mut(self.scratch);
        let width = LANES * self.operands.len();
        let sums = &mut scratch[..width];
        sums.fill(0.0);
        let seeds = &values[adjoints + self.results..];
        // Two lines at a time halve the traffic through the sums.
        for (lines, seeds) in self.coefficients.chunks(2 * width).zip(seeds.chunks(2 * LANES)) {
            for lane in (0..LANES).step_by(Lanes::<S>::COUNT) {
                let has_two = lines.len() > width;
                let first_seed = Lanes::read(simd, &seeds[lane..]);
                let second_seed = if has_two {
                    Lanes::read(simd, &seeds[LANES + lane..])
                } else {
                    Lanes::splat(simd, 0.0)
                };
                let columns =
                    lines.chunks_exact(LANES).zip(lines[lines.len() - width..].chunks_exact(LANES));
                for (sum, (first, second)) in sums.chunks_exact_mut(LANES).zip(columns) {
                    let total = Lanes::read(simd, &first[lane..])
                        .mul_add(first_seed, Lanes::read(simd, &sum[lane..]));
                    Lanes::read(simd, &second[lane..])
                        .mul_add(second_seed, total)
                        .write(&mut sum[lane..]);
                }
            }
        }
        for (sum, &place) in sums
            .chunks_exact(LANES)
            .zip(&self.operands)
            .filter(|&(_, &place)| (place as usize) < adjoints)
        {
            let mut total = 0.0;
            for lane in (0..LANES).step_by(Lanes::<S>::COUNT) {
                total += Lanes::read(simd, &sum[lane..]).sum();
            }
            values[adjoints + place as usize] += total;
        }
    }

    pub fn cost(&self) -> f64 {
        10.0 + 0.06 * self.coefficients.len() as f64 + self.operands.len() as f64
    }
}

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
    pub fn new(graph: &Graph, layout: &Layout, nodes: &[u32]) -> Sparse {
        let mut sparse = Sparse::default();
        for &node in nodes {
            let Node::Linear { terms, .. } = graph.nodes[node as usize] else { continue };
            let (weights, start, mut constant) =
                (weights_of(graph, node), sparse.entries.len(), 0.0);
            for (position, &term) in graph.lists[terms].iter().enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[position].current());
                match layout.slot(term) {
                    Some(slot) => sparse.entries.extend((weight != 0.0).then_some((slot, weight))),
                    None => constant += weight * term.current(),
                }
            }
            sparse.rows.push(SparseRow {
                result: layout.slots[node as usize] as usize,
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
