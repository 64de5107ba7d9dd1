//! Sorting a column once, and turning its ranks into normal scores.

use std::hint::select_unpredictable;

use stan_special::normal_quantile;

/// The normal score of every whole and half rank, shared by all columns.
pub struct Scores(Vec<f64>);

impl Scores {
    pub fn new(count: usize) -> Scores {
        const REACH: f64 = 0.03;
        let mut scores = vec![0.0; (2 * count).saturating_sub(1)];
        let spacing = 0.5 / (count as f64 + 0.25);
        // The quantile function is slow, so most scores come from its series around an earlier one.
        let (mut anchor, mut z, mut slope) = (0, 0.0, f64::INFINITY);
        for index in 0..count.saturating_sub(1) {
            let mut u = (index - anchor) as f64 * slope;
            if !(u < REACH) {
                (anchor, z, u) = (index, normal_quantile((index as f64 + 1.25) * spacing), 0.0);
                slope = spacing * std::f64::consts::TAU.sqrt() * (0.5 * z * z).exp();
            }
            let square = z * z;
            let terms = [
                1.0,
                z / 2.0,
                (1.0 + 2.0 * square) / 6.0,
                z * (7.0 + 6.0 * square) / 24.0,
                (7.0 + square * (46.0 + 24.0 * square)) / 120.0,
            ];
            scores[index] = z + terms.iter().rev().fold(0.0, |sum, term| (sum + term) * u);
            scores[2 * count - 2 - index] = -scores[index];
        }
        Scores(scores)
    }
}

/// Values in increasing order, and where each came from.
#[derive(Default)]
pub struct Sorted {
    pub values: Vec<f64>,
    /// The low half of each is the index. The high half is left over from sorting.
    origins: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
}

fn index_of(origin: u64) -> usize {
    origin as u32 as usize
}

impl Sorted {
    /// Sorts finite values between these bounds: by radix on a fine grid, and then by comparison
    /// in the few cells of the grid that are out of order.
    pub fn sort(&mut self, values: &[f64], (least, most): (f64, f64)) {
        let bits = values.len().ilog2().clamp(6, 16) - 1;
        let digits = 1 << bits;
        let scale = ((digits * digits - 1) as f64 / (most - least)).min(f64::MAX);
        // Adding 2⁵² leaves a number's nearest integer in its low bits.
        let cell =
            |value: f64| ((value - least).min(f64::MAX) * scale + (1u64 << 52) as f64).to_bits();
        let highest = (digits * digits - 1) as u32;
        self.origins.resize(values.len(), 0);
        self.spare.resize(values.len(), 0);

        self.counts.clear();
        self.counts.resize(2 * digits, 0);
        let (low_counts, high_counts) = self.counts.split_at_mut(digits);
        let low = |origin: u64| (origin >> 32) as usize & (digits - 1);
        let high = |origin: u64| (origin >> (32 + bits)) as usize & (digits - 1);
        for (index, (origin, &value)) in self.origins.iter_mut().zip(values).enumerate() {
            *origin = u64::from((cell(value) as u32).min(highest)) << 32 | index as u64;
            low_counts[low(*origin)] += 1;
            high_counts[high(*origin)] += 1;
        }
        distribute(&self.origins, &mut self.spare, low_counts, low);
        distribute(&self.spare, &mut self.origins, high_counts, high);

        self.values.resize(values.len(), 0.0);
        for (value, &origin) in self.values.iter_mut().zip(&self.origins) {
            *value = values[index_of(origin)];
        }
        self.order_within_cells(values);
    }

    /// Sorts by counting, if each value is one of the bounds. It then keeps no origins.
    pub fn sort_binary(&mut self, values: &[f64], (least, most): (f64, f64)) -> bool {
        let count = |values: &[f64], bound| values.iter().filter(|&&it| it == bound).count();
        let mut lows = 0;
        for chunk in values.chunks(64) {
            let own = count(chunk, least);
            if own + count(chunk, most) < chunk.len() {
                return false;
            }
            lows += own;
        }
        self.values.clear();
        self.values.resize(lows, least);
        self.values.resize(values.len(), most);
        true
    }

    fn order_within_cells(&mut self, unsorted: &[f64]) {
        let mut at = 0;
        while let Some(ahead) = self.values[at..].windows(2).position(|pair| pair[0] > pair[1]) {
            at += ahead;
            let cell = self.origins[at] >> 32;
            let is_inside = |origin: &&u64| **origin >> 32 == cell;
            let start = at - self.origins[..at].iter().rev().take_while(is_inside).count();
            let end = at + self.origins[at..].iter().take_while(is_inside).count();
            let value = |origin: u64| unsorted[index_of(origin)];
            self.origins[start..end].sort_unstable_by(|&a, &b| value(a).total_cmp(&value(b)));
            for position in start..end {
                self.values[position] = value(self.origins[position]);
            }
            at = end;
        }
    }

    /// Becomes the distances of another's values from their median, by merging from both ends
    /// inwards. Each step of a merge waits for the last, so several stretches go side by side.
    pub fn fold(&mut self, other: &Sorted) {
        const STRETCHES: usize = 4;
        let (values, median) = (&other.values[..], quantile(&other.values, 0.5));
        let count = values.len();
        self.values.resize(count, 0.0);
        self.origins.resize(count, 0);
        let (distances, origins) = (&mut self.values[..count], &mut self.origins[..count]);
        let sources = &other.origins[..count];
        let length = count.div_ceil(STRETCHES);
        let starts: [usize; STRETCHES] =
            std::array::from_fn(|stretch| count - (stretch * length).min(count - length));
        let mut lows = starts.map(|left| nearest(values, median, left));
        for step in 1..=length {
            for (low, start) in lows.iter_mut().zip(starts) {
                let (place, high) = (start - step, *low + start - step);
                let (below, above) = (median - values[*low], values[high] - median);
                let takes_low = below > above;
                distances[place] = if takes_low { below } else { above };
                origins[place] = sources[select_unpredictable(takes_low, *low, high)];
                *low += usize::from(takes_low);
            }
        }
    }

    /// Writes each value's score at its original place. Ties share their mean rank.
    pub fn normalise(&mut self, scores: &Scores, normalised: &mut [f64]) {
        self.counts.resize(self.values.len(), 0);
        let (mut first, mut previous) = (0, f64::NAN);
        for ((position, &value), tie) in (0..).zip(&self.values).zip(&mut self.counts) {
            first = select_unpredictable(value == previous, first, position);
            (*tie, previous) = (first, value);
        }
        let (mut last, mut later) = (0, u32::MAX);
        for (position, (&first, &origin)) in self.counts.iter().zip(&self.origins).enumerate().rev()
        {
            last = select_unpredictable(first == later, last, position);
            later = first;
            normalised[index_of(origin)] = scores.0[first as usize + last];
        }
    }
}

/// Where the `count` values nearest to `centre` start.
fn nearest(sorted: &[f64], centre: f64, count: usize) -> usize {
    let (mut low, mut high) = (0, sorted.len() - count);
    while low < high {
        let middle = low.midpoint(high);
        if centre - sorted[middle] > sorted[middle + count] - centre {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

fn distribute(from: &[u64], to: &mut [u64], counts: &mut [u32], digit: impl Fn(u64) -> usize) {
    let mut start = 0;
    for count in counts.iter_mut() {
        start += std::mem::replace(count, start);
    }
    for &origin in from {
        let place = &mut counts[digit(origin)];
        to[*place as usize] = origin;
        *place += 1;
    }
}

/// Interpolates between the two nearest values, as Stan and R do.
pub fn quantile(sorted: &[f64], probability: f64) -> f64 {
    let position = (sorted.len() - 1) as f64 * probability;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    if below == above { below } else { (1.0 - position.fract()) * below + position.fract() * above }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn scores_are_normal_quantiles() {
        for count in [1, 2, 7, 4000] {
            for (index, score) in Scores::new(count).0.into_iter().enumerate() {
                let exact = normal_quantile((0.5 * index as f64 + 0.625) / (count as f64 + 0.25));
                assert!((score - exact).abs() < 1e-7, "{score} for {exact}");
            }
        }
    }

    #[test]
    fn sorting_survives_ties_tails_and_extreme_ranges() {
        let shapes: [fn(f64) -> f64; 7] = [
            |u| u,
            |u| (5.0 * u).floor(),
            |u| (300.0 * u).exp(),
            |u| 1e9 + 1e-6 * u,
            |u| -1e15 - u,
            |u| (2.0 * u - 1.0) * f64::MAX,
            |u| u * 1e-320,
        ];
        let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(1);
        for shape in shapes {
            let values: Vec<f64> = (0..1000).map(|_| shape(random.random())).collect();
            let mut expected = values.clone();
            expected.sort_by(f64::total_cmp);
            let mut sorted = Sorted::default();
            sorted.sort(&values, (expected[0], expected[999]));
            assert_eq!(sorted.values, expected);

            let (mut folded, median) = (Sorted::default(), quantile(&expected, 0.5));
            folded.fold(&sorted);
            let mut indices: Vec<usize> = folded.origins.iter().copied().map(index_of).collect();
            assert!(indices.is_sorted_by_key(|&index| (values[index] - median).abs()));
            indices.sort();
            assert!(indices.into_iter().eq(0..1000));
        }
    }
}
