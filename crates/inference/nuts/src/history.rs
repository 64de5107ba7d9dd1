//! The recent warm-up draws with their gradients.

use std::ops::{Range, RangeInclusive};

/// Numbers that one window may keep of positions, and again of gradients.
const MOST_NUMBERS: usize = 1 << 23;
/// Of a squared jump to the variance. Independent draws give 2, and a random walk next to nothing.
const SMALLEST_JUMP: f64 = 0.1;
/// Moves of this share of a value are no more than jitter in its last digits.
const ROUNDING: f64 = 1e-11;

#[derive(Default)]
pub struct History {
    pub dimension: usize,
    /// Draw after draw.
    pub positions: Vec<f64>,
    pub gradients: Vec<f64>,
    pub log_densities: Vec<f64>,
}

/// The mean and the variance of each column.
pub struct Moments {
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Moments {
    pub fn of(rows: &[f64], width: usize) -> Moments {
        let count = (rows.len() / width) as f64;
        let (mut means, mut variances) = (vec![0.0; width], vec![0.0; width]);
        for row in rows.chunks_exact(width) {
            means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value);
        }
        means.iter_mut().for_each(|mean| *mean /= count);
        for row in rows.chunks_exact(width) {
            for ((variance, mean), value) in variances.iter_mut().zip(&means).zip(row) {
                *variance += (value - mean) * (value - mean);
            }
        }
        variances.iter_mut().for_each(|variance| *variance /= count - 1.0);
        Moments { means, variances }
    }
}

impl History {
    pub fn count(&self) -> usize {
        self.log_densities.len()
    }

    /// Makes room for a window, and returns how many iterations apart its draws are to be kept.
    pub fn expect(&mut self, iterations: usize) -> usize {
        let spacing = iterations.div_ceil((MOST_NUMBERS / self.dimension).clamp(20, 1000)).max(1);
        let numbers = iterations.div_ceil(spacing) * self.dimension;
        self.positions.reserve_exact(numbers);
        self.gradients.reserve_exact(numbers);
        spacing
    }

    pub fn push(&mut self, position: &[f64], gradient: &[f64], log_density: f64) {
        self.positions.extend_from_slice(position);
        self.gradients.extend_from_slice(gradient);
        self.log_densities.push(log_density);
    }

    pub fn forget(&mut self, count: usize) {
        self.positions.drain(..count * self.dimension);
        self.gradients.drain(..count * self.dimension);
        self.log_densities.drain(..count);
    }

    pub fn position_moments(&self, draws: Range<usize>) -> Moments {
        let numbers = draws.start * self.dimension..draws.end * self.dimension;
        Moments::of(&self.positions[numbers], self.dimension)
    }

    /// For each coordinate, the mean square of the change from one draw to the next.
    pub fn squared_jumps(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.dimension];
        for (draw, next) in self.draws().zip(self.draws().skip(1)) {
            for ((sum, from), to) in sums.iter_mut().zip(draw).zip(next) {
                *sum += (to - from) * (to - from);
            }
        }
        sums.iter_mut().for_each(|sum| *sum /= (self.count() - 1) as f64);
        sums
    }

    pub fn draws(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.positions.chunks_exact(self.dimension)
    }

    /// Each coordinate's median, over enough draws to find the middle of the region.
    pub fn medians(&self) -> Vec<f64> {
        let mut values = Vec::new();
        let median = |index: usize| {
            values.clear();
            values.extend(self.draws().step_by(self.count().div_ceil(64)).map(|draw| draw[index]));
            let middle = values.len() / 2;
            *values.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        (0..self.dimension).map(median).collect()
    }

    pub fn ranges(&self) -> Vec<RangeInclusive<f64>> {
        let mut least = vec![f64::INFINITY; self.dimension];
        let mut most = vec![f64::NEG_INFINITY; self.dimension];
        for draw in self.draws() {
            for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(draw) {
                (*least, *most) = (least.min(value), most.max(value));
            }
        }
        least.into_iter().zip(most).map(|(least, most)| least..=most).collect()
    }

    /// The mean and the standard deviation of the log density.
    pub fn level(&self) -> (f64, f64) {
        self.level_of(0..self.count())
    }

    fn level_of(&self, draws: Range<usize>) -> (f64, f64) {
        let moments = Moments::of(&self.log_densities[draws], 1);
        (moments.means[0], moments.variances[0].sqrt())
    }

    /// How far the log density has risen from the earlier half to the later, in units of a normal's
    /// standard deviation.
    pub fn rise(&self) -> f64 {
        let half = self.count() / 2;
        let rise = self.level_of(half..self.count()).0 - self.level_of(0..half).0;
        rise / (0.5 * self.dimension as f64).sqrt()
    }

    /// The share of the coordinates that move about a fixed place, and neither drift nor stick.
    pub fn mixing_share(&self) -> f64 {
        let Moments { means, variances } = self.position_moments(0..self.count());
        let jumps = self.squared_jumps();
        let mixing = (0..self.dimension).filter(|&index| {
            jumps[index] > SMALLEST_JUMP * variances[index]
                && jumps[index] > (ROUNDING * means[index]).powi(2)
        });
        mixing.count() as f64 / self.dimension as f64
    }

    /// The most of the log density's variance that a regression on one coordinate explains.
    pub fn most_explained_variance(&self) -> f64 {
        let (moments, mean_height) = (self.position_moments(0..self.count()), self.level().0);
        let mut covariances = vec![0.0; self.dimension];
        for (draw, height) in self.draws().zip(&self.log_densities) {
            let weight = (height - mean_height) / (self.count() - 1) as f64;
            for ((sum, value), mean) in covariances.iter_mut().zip(draw).zip(&moments.means) {
                *sum += weight * (value - mean);
            }
        }
        let explained = covariances.iter().zip(moments.variances);
        explained.map(|(covariance, variance)| covariance.powi(2) / variance).fold(0.0, f64::max)
    }

    /// Forgets the draws up to the one at which the chain reached the level of the later half.
    pub fn forget_approach(&mut self) {
        let half = self.count() / 2;
        let (mean, spread) = self.level_of(half..self.count());
        let is_far = |height: &f64| (height - mean).abs() > 2.0 * spread;
        self.forget(self.log_densities[..half].iter().take_while(|height| is_far(height)).count());
    }
}
