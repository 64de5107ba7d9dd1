//! The statistics of one column.

use crate::Method;
use crate::autocorrelation::Centred;
use crate::ranks::{Scores, Sorted, quantile};
use crate::summary::{BINS, Histogram, Row};

/// Scratch space for columns of one shape.
pub struct Analyst<'a> {
    length: usize,
    probabilities: &'a [f64],
    scores: &'a Scores,
    sorted: Sorted,
    /// For chains of odd length, whose halves leave out the middle draw.
    sorted_halves: Sorted,
    folded: Sorted,
    normalised: Vec<f64>,
    chains: Centred,
    halves: Centred,
}

/// The least and the most, where all are finite.
fn finite_range(values: &[f64]) -> Option<(f64, f64)> {
    const LANES: usize = 8;
    let (mut least, mut most, mut zero) = ([values[0]; LANES], [values[0]; LANES], [0.0; LANES]);
    let (chunks, rest) = values.as_chunks::<LANES>();
    let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&values[0]));
    for chunk in chunks.iter().chain([&last]) {
        for lane in 0..LANES {
            least[lane] = if chunk[lane] < least[lane] { chunk[lane] } else { least[lane] };
            most[lane] = if chunk[lane] > most[lane] { chunk[lane] } else { most[lane] };
            zero[lane] += 0.0 * chunk[lane];
        }
    }
    let range = (least.into_iter().reduce(f64::min)?, most.into_iter().reduce(f64::max)?);
    (zero == [0.0; LANES]).then_some(range)
}

/// A power of two near the largest size, in which squares neither overflow nor vanish.
fn unit_for((least, most): (f64, f64)) -> f64 {
    2f64.powi(most.max(-least).log2().clamp(-1000.0, 1000.0) as i32)
}

impl<'a> Analyst<'a> {
    /// `scores` are for the draws in all the half chains.
    pub fn new(chains: usize, length: usize, probabilities: &'a [f64], scores: &'a Scores) -> Self {
        Analyst {
            length,
            probabilities,
            scores,
            sorted: Sorted::default(),
            sorted_halves: Sorted::default(),
            folded: Sorted::default(),
            normalised: vec![0.0; 2 * chains * (length / 2)],
            chains: Centred::new(chains, length),
            halves: Centred::new(2 * chains, length / 2),
        }
    }

    /// The values of the latest column in increasing order.
    pub fn sorted(&self) -> &[f64] {
        &self.sorted.values
    }

    /// `values` come chain after chain.
    pub fn analyse(&mut self, values: &[f64], method: Method) -> Row {
        let mut row = Row::undefined();
        match finite_range(values) {
            Some(range) if range.0 < range.1 => {
                let is_binary = self.sorted.sort_binary(values, range);
                if !is_binary {
                    self.sorted.sort(values, range);
                }
                let unit = unit_for(range);
                let inverse = unit.recip();
                let chains = self.chains.load(values, |value| value * inverse);
                (row.mean, row.sd) = (chains.mean() * unit, chains.variance().sqrt() * unit);
                if method.has_chains() {
                    row.mcse = row.sd / chains.effective_size().sqrt();
                }
                row.histogram = histogram(self.sorted());
                if method.has_chains() && self.length >= 4 {
                    self.diagnose(values, range, is_binary, &mut row);
                }
            }
            range => {
                values.clone_into(&mut self.sorted.values);
                self.sorted.values.sort_unstable_by(f64::total_cmp);
                row.mean = range.map_or_else(|| values.iter().sum(), |range| range.0);
                row.sd = range.map_or(f64::NAN, |_| 0.0);
            }
        }
        let sorted = self.sorted();
        let has_nan = sorted[0].is_nan() || sorted[sorted.len() - 1].is_nan();
        let at = |&probability| if has_nan { f64::NAN } else { quantile(sorted, probability) };
        row.quantiles = self.probabilities.iter().map(at).collect();
        row
    }

    fn diagnose(&mut self, values: &[f64], range: (f64, f64), is_binary: bool, row: &mut Row) {
        let (is_even, half) = (self.length.is_multiple_of(2), self.length / 2);
        let without_middles;
        let values = if is_even {
            values
        } else {
            let chains = values.chunks_exact(self.length);
            let halves = chains.flat_map(|chain| [&chain[..half], &chain[half + 1..]]);
            without_middles = halves.collect::<Vec<_>>().concat();
            &without_middles[..]
        };
        if is_binary {
            // Ranks, folded ranks and tails all tell the same two values apart, or nothing.
            let halves = self.halves.load(values, |value| f64::from(value == range.1));
            (row.ess_bulk, row.r_hat) = (halves.effective_size(), halves.r_hat());
            row.ess_tail = row.ess_bulk;
            return;
        }
        let sorted = if is_even {
            &mut self.sorted
        } else {
            self.sorted_halves.sort(values, range);
            &mut self.sorted_halves
        };

        sorted.normalise(self.scores, &mut self.normalised);
        let bulk = self.halves.load(&self.normalised, |score| score);
        (row.ess_bulk, row.r_hat) = (bulk.effective_size(), bulk.r_hat());

        self.folded.fold(sorted);
        self.folded.normalise(self.scores, &mut self.normalised);
        row.r_hat = row.r_hat.max(self.halves.load(&self.normalised, |score| score).r_hat());

        let (low, high) = (quantile(&sorted.values, 0.05), quantile(&sorted.values, 0.95));
        let lower = self.halves.load(values, |value| f64::from(value <= low)).effective_size();
        let upper = self.halves.load(values, |value| f64::from(value >= high)).effective_size();
        row.ess_tail = lower.min(upper);
    }
}

/// Leaves out the farthest draws, which would squeeze the rest into one bin.
fn histogram(sorted: &[f64]) -> Histogram {
    let outliers = sorted.len() / 200;
    let inner = &sorted[outliers..sorted.len() - outliers];
    let inner = if inner.first() == inner.last() { sorted } else { inner };
    let (from, to) = (inner[0], inner[inner.len() - 1]);
    let below = |bin: usize| match bin {
        BINS => inner.len(),
        _ => inner.partition_point(|value| (value - from) / (to - from) < bin as f64 / BINS as f64),
    };
    let edges: [usize; BINS + 1] = std::array::from_fn(below);
    Histogram { from, to, counts: std::array::from_fn(|bin| (edges[bin + 1] - edges[bin]) as u32) }
}
