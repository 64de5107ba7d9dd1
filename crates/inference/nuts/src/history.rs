//! The recent warm-up draws with their gradients.

use std::ops::Range;

/// Numbers that one window may keep of positions, and again of gradients.
const MOST_NUMBERS: usize = 1 << 23;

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
        let draws = self.positions.chunks_exact(self.dimension);
        for (draw, next) in draws.clone().zip(draws.skip(1)) {
            for ((sum, from), to) in sums.iter_mut().zip(draw).zip(next) {
                *sum += (to - from) * (to - from);
            }
        }
        sums.iter_mut().for_each(|sum| *sum /= (self.count() - 1) as f64);
        sums
    }

    /// The mean and the standard deviation of the log density.
    pub fn level(&self, draws: Range<usize>) -> (f64, f64) {
        let moments = Moments::of(&self.log_densities[draws], 1);
        (moments.means[0], moments.variances[0].sqrt())
    }

    /// The mean logarithm of height times volume, up to a constant, where each draw's gradient
    /// gives its own volume. It ignores correlations, but holds all the way down a funnel.
    pub fn local_log_mass(&self) -> f64 {
        let sharpness: f64 = self.gradients.iter().map(|slope| slope.abs().ln()).sum();
        (self.log_densities.iter().sum::<f64>() - sharpness) / self.count() as f64
    }

    /// Forgets the draws up to the one at which the chain reached the level of the later half.
    pub fn forget_approach(&mut self) {
        let half = self.count() / 2;
        let (mean, spread) = self.level(half..self.count());
        let is_far = |height: &f64| (height - mean).abs() > 2.0 * spread;
        self.forget(self.log_densities[..half].iter().take_while(|height| is_far(height)).count());
    }
}
