//! A matrix of data times a list of values.

use pulp::{Arch, Simd, WithSimd};
use stan_autodiff::{Graph, ListId, Real};

use crate::division::{Division, Shared};
use crate::group::Group;
use crate::memory::{Aligned, LANES, MemoryLayout};
use crate::tile::Lanes;

/// Where less than this share of the matrix is not 0, a sparse product is quicker.
const SPARSE_SHARE: f64 = 0.08;
/// The reverse pass sums a band of rows at a time: so many lines in all, but never lower.
const BAND_LINES: usize = 512;
const LOWEST_BAND: usize = 16;

type Line = [f64; LANES];

pub(crate) struct Dense {
    /// For each line of rows, each column's coefficients in turn. The last row repeats as padding.
    coefficients: Aligned,
    operands: Vec<u32>,
    results: usize,
    division: Division,
    is_exact: bool,
    /// The operands' values, and later each part's sums for them.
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
        let scratch = layout.allocate_lines(operands.len() * division.parts()) as usize;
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
        let width = self.operands.len();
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
        let (x, mut lines) = (self.x, self.lines.as_chunks::<LANES>().0);
        for results in self.results.as_chunks_mut::<LANES>().0.chunks_mut(4) {
            let block;
            (block, lines) = lines.split_at(results.len() * x.len());
            match results.len() {
                1 => multiply_lines::<S, 1>(simd, block, x, results),
                2 => multiply_lines::<S, 2>(simd, block, x, results),
                3 => multiply_lines::<S, 3>(simd, block, x, results),
                _ => multiply_lines::<S, 4>(simd, block, x, results),
            }
        }
    }
}

/// Several lines of rows share each load of `x`. Even and odd columns are summed apart, so that an
/// addition can start before the last has finished.
#[inline(always)]
fn multiply_lines<S: Simd, const LINES: usize>(
    simd: S,
    block: &[Line],
    x: &[f64],
    results: &mut [Line],
) {
    let (pairs, last) = x.as_chunks::<2>();
    let mut lines = [&[][..]; LINES];
    for line in 0..LINES {
        lines[line] = &block[line * x.len()..].as_chunks::<2>().0[..pairs.len()];
    }
    for lane in (0..LANES).step_by(Lanes::<S>::COUNT) {
        let mut sums = [[Lanes::splat(simd, 0.0); 2]; LINES];
        for pair in 0..pairs.len() {
            for line in 0..LINES {
                for k in 0..2 {
                    let column = Lanes::read(simd, &lines[line][pair][k][lane..]);
                    sums[line][k] = column.mul_add(pairs[pair][k], sums[line][k]);
                }
            }
        }
        for line in 0..LINES {
            let [even, mut odd] = sums[line];
            if let [last] = *last {
                odd =
                    Lanes::read(simd, &block[(line + 1) * x.len() - 1][lane..]).mul_add(last, odd);
            }
            (even + odd).write(&mut results[line][lane..]);
        }
    }
}

/// Gives each column's inner product with the seeds.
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
        let width = self.sums.len();
        let height = (BAND_LINES / width).max(LOWEST_BAND);
        let bands = self.lines.as_chunks::<LANES>().0.chunks(height * width);
        let at_once = width.div_ceil(width.div_ceil(8));
        for (band, seeds) in bands.zip(self.seeds.as_chunks::<LANES>().0.chunks(height)) {
            for (block, sums) in self.sums.chunks_mut(at_once).enumerate() {
                let band = &band[block * at_once..];
                macro_rules! dispatch {
                    ($($columns:literal)*) => {
                        match sums.len() {
                            $($columns => sum_columns::<S, $columns>(simd, band, width, seeds, sums),)*
                            _ => unreachable!("a block has at most 8 columns"),
                        }
                    };
                }
                dispatch!(1 2 3 4 5 6 7 8);
            }
        }
    }
}

/// Adds the products of a band's first few columns, whose sums stay in registers.
#[inline(always)]
fn sum_columns<S: Simd, const COLUMNS: usize>(
    simd: S,
    band: &[Line],
    width: usize,
    seeds: &[Line],
    sums: &mut [f64],
) {
    let mut totals = [Lanes::splat(simd, 0.0); COLUMNS];
    for (line, seeds) in seeds.iter().enumerate() {
        let columns = &band[line * width..][..COLUMNS];
        for lane in (0..LANES).step_by(Lanes::<S>::COUNT) {
            let seed = Lanes::read(simd, &seeds[lane..]);
            for k in 0..COLUMNS {
                totals[k] = Lanes::read(simd, &columns[k][lane..]).mul_add(seed, totals[k]);
            }
        }
    }
    for k in 0..COLUMNS {
        sums[k] += totals[k].sum();
    }
}
