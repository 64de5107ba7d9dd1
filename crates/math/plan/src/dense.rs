//! A matrix of data times a list of values.

use pulp::{Arch, Simd, WithSimd};
use stan_autodiff::{Graph, ListId, Real};

use crate::division::{Division, Shared};
use crate::group::Group;
use crate::memory::{Aligned, LANES, MemoryLayout};
use crate::tile::Lanes;

/// Where less than this share of the matrix is not 0, a sparse product is quicker.
const SPARSE_SHARE: f64 = 0.08;

pub(crate) struct Dense {
    /// For each line of rows, each column's coefficients in turn. The last row repeats as padding.
    coefficients: Aligned,
    operands: Vec<u32>,
    results: usize,
    division: Division,
    is_exact: bool,
    /// The operands' values, and later for each part one line of sums for each operand.
    scratch: usize,
}

impl Dense {
    pub fn is_worthwhile(graph: &Graph, group: &Group, rows: &[u32]) -> bool {
        let coefficients =
            || rows.iter().take(1000).filter_map(|&row| group.weights(graph, row)).flatten();
        rows.len() >= LANES / 2
            && coefficients().filter(|&&x| x != Real::ZERO).count() as f64
                > SPARSE_SHARE * coefficients().count() as f64
    }

    pub fn new(
        graph: &Graph,
        layout: &mut MemoryLayout,
        terms: ListId,
        group: &Group,
        rows: &[u32],
    ) -> Dense {
        let operands: Vec<u32> =
            graph.lists[terms].iter().map(|&term| layout.place(term)).collect();
        let padded = rows.len().next_multiple_of(LANES);
        let mut coefficients = Aligned::zeroed(padded * operands.len());
        for row in 0..padded {
            let line = &mut coefficients[row / LANES * LANES * operands.len() + row % LANES..];
            let weights = group.weights(graph, rows[row.min(rows.len() - 1)]).unwrap_or_default();
            line.iter_mut()
                .step_by(LANES)
                .zip(weights)
                .for_each(|(place, weight)| *place = weight.current());
        }
        let division = Division::of(padded);
        let scratch = layout.allocate_lines(operands.len() * LANES * division.parts()) as usize;
        Dense {
            coefficients,
            operands,
            results: layout.slots[group.nodes[rows[0] as usize] as usize] as usize,
            division,
            is_exact: group.has_exact_sums,
            scratch,
        }
    }

    fn lines(&self, rows: &std::ops::Range<usize>) -> &[f64] {
        &self.coefficients[rows.start * self.operands.len()..rows.end * self.operands.len()]
    }

    pub fn forward(&self, vectors: Arch, memory: &mut [f64]) {
        let (values, scratch) = memory.split_at_mut(self.scratch);
        let x = &mut scratch[..self.operands.len()];
        x.iter_mut().zip(&self.operands).for_each(|(x, &place)| *x = values[place as usize]);
        let results = Shared::new(&mut values[self.results..][..self.division.rows()]);
        self.division.all(|_, rows| {
            // SAFETY: the parts' rows are disjoint, and lie in the slice above.
            let results = unsafe {
                std::slice::from_raw_parts_mut(results.start().add(rows.start), rows.len())
            };
            let product = Product { lines: self.lines(&rows), x, results };
            if self.is_exact {
                product.in_order()
            } else {
                vectors.dispatch(product)
            }
            true
        });
    }

    pub fn reverse(&self, vectors: Arch, memory: &mut [f64], adjoints: usize) {
        let (values, scratch) = memory.split_at_mut(self.scratch);
        let width = LANES * self.operands.len();
        let scratch = &mut scratch[..width * self.division.parts()];
        let (seeds, sums) = (&values[adjoints + self.results..], Shared::new(scratch));
        self.division.all(|part, rows| {
            // SAFETY: each part has a stretch of the scratch space to itself.
            let sums =
                unsafe { std::slice::from_raw_parts_mut(sums.start().add(part * width), width) };
            vectors.dispatch(TransposedProduct {
                lines: self.lines(&rows),
                seeds: &seeds[rows],
                sums,
            });
            true
        });
        for sums in scratch.chunks_exact(width) {
            // A constant's place lies past the values, and has no adjoint.
            for (sum, &place) in
                sums.iter().zip(&self.operands).filter(|&(_, &place)| (place as usize) < adjoints)
            {
                values[adjoints + place as usize] += sum;
            }
        }
    }

    pub fn cost(&self) -> f64 {
        10.0 + 0.06 * self.coefficients.len() as f64 + self.operands.len() as f64
    }
}

struct Product<'a> {
    lines: &'a [f64],
    x: &'a [f64],
    results: &'a mut [f64],
}

impl Product<'_> {
    /// Rounds every product and sum as the evaluator does.
    fn in_order(self) {
        let lines = self.lines.as_chunks::<LANES>().0.chunks_exact(self.x.len());
        for (results, line) in self.results.as_chunks_mut::<LANES>().0.iter_mut().zip(lines) {
            *results = line.iter().zip(self.x).fold([-0.0; LANES], |sums, (column, x)| {
                std::array::from_fn(|lane| sums[lane] + column[lane] * x)
            });
        }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (quads, rest) = self.x.as_chunks::<4>();
        let lines = self.lines.as_chunks::<LANES>().0.chunks_exact(self.x.len());
        for (results, line) in self.results.as_chunks_mut::<LANES>().0.iter_mut().zip(lines) {
            let (column_quads, last_columns) = line.as_chunks::<4>();
            for vector in 0..LANES / Lanes::<S>::COUNT {
                let lane = vector * Lanes::<S>::COUNT;
                // Four independent sums let the processor start an addition before the last has
                // finished.
                let mut sums = [Lanes::splat(simd, 0.0); 4];
                for (x, columns) in quads.iter().zip(column_quads) {
                    for k in 0..4 {
                        sums[k] = Lanes::read(simd, &columns[k][lane..]).mul_add(x[k], sums[k]);
                    }
                }
                for (&x, column) in rest.iter().zip(last_columns) {
                    sums[0] = Lanes::read(simd, &column[lane..]).mul_add(x, sums[0]);
                }
                ((sums[0] + sums[1]) + (sums[2] + sums[3])).write(&mut results[lane..]);
            }
        }
    }
}

/// Leaves each column's total at the start of `sums`.
struct TransposedProduct<'a> {
    lines: &'a [f64],
    seeds: &'a [f64],
    sums: &'a mut [f64],
}

impl WithSimd for TransposedProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.sums.fill(0.0);
        let sums = self.sums.as_chunks_mut::<LANES>().0;
        let width = sums.len();
        // Taking two lines of rows at a time halves the loads and stores of the sums.
        for (lines, seeds) in self
            .lines
            .as_chunks::<LANES>()
            .0
            .chunks(2 * width)
            .zip(self.seeds.as_chunks::<LANES>().0.chunks(2))
        {
            for vector in 0..LANES / Lanes::<S>::COUNT {
                let lane = vector * Lanes::<S>::COUNT;
                let first_seed = Lanes::read(simd, &seeds[0][lane..]);
                let second_seed = Lanes::read(simd, &seeds.get(1).unwrap_or(&[0.0; LANES])[lane..]);
                for (sum, (first, second)) in
                    sums.iter_mut().zip(lines.iter().zip(&lines[lines.len() - width..]))
                {
                    let total = Lanes::read(simd, &first[lane..])
                        .mul_add(first_seed, Lanes::read(simd, &sum[lane..]));
                    Lanes::read(simd, &second[lane..])
                        .mul_add(second_seed, total)
                        .write(&mut sum[lane..]);
                }
            }
        }
        for column in 0..width {
            let mut total = Lanes::splat(simd, 0.0);
            for vector in 0..LANES / Lanes::<S>::COUNT {
                total = total
                    + Lanes::read(simd, &self.sums[column * LANES + vector * Lanes::<S>::COUNT..]);
            }
            self.sums[column] = total.sum();
        }
    }
}
