//! Tuning the step size towards a mean acceptance statistic.

use crate::StanTuning;

/// Beyond these the density is flat or broken, and a search would never end.
pub const SMALLEST: f64 = 1e-30;
pub const LARGEST: f64 = 1e7;

pub trait Tuner {
    /// Returns the step size to try next.
    fn learn(&mut self, acceptance: f64) -> f64;
}

/// Leaves the step size as it is.
pub struct Held(pub f64);

impl Tuner for Held {
    fn learn(&mut self, _: f64) -> f64 {
        self.0
    }
}

/// Stan's method, which swings widely and so recovers from any start.
pub struct DualAveraging {
    target: f64,
    /// The logarithm of the step size that the iterates are drawn towards.
    centre: f64,
    count: f64,
    shortfall: f64,
    average: f64,
    gamma: f64,
    kappa: f64,
    t0: f64,
}

impl DualAveraging {
    pub fn new(step_size: f64, target: f64, tuning: &StanTuning) -> Self {
        let StanTuning { gamma, kappa, t0, .. } = *tuning;
        let (centre, average) = ((10.0 * step_size).ln(), step_size.ln());
        Self { target, centre, count: 0.0, shortfall: 0.0, average, gamma, kappa, t0 }
    }

    pub fn settled(&self) -> f64 {
        self.average.exp().clamp(SMALLEST, LARGEST)
    }
}

impl Tuner for DualAveraging {
    fn learn(&mut self, acceptance: f64) -> f64 {
        self.count += 1.0;
        self.shortfall += (self.target - acceptance - self.shortfall) / (self.count + self.t0);
        let next = self.centre - self.shortfall * self.count.sqrt() / self.gamma;
        self.average += (next - self.average) * self.count.powf(-self.kappa);
        next.exp().clamp(SMALLEST, LARGEST)
    }
}

/// Ever smaller corrections to a step size that is about right. It wastes no long trajectories on
/// swings, and its energy errors foretell those of the draws.
pub struct RobbinsMonro {
    pub target: f64,
    pub step_size: f64,
    /// How many iterations the present step size is worth.
    pub weight: f64,
}

impl Tuner for RobbinsMonro {
    fn learn(&mut self, acceptance: f64) -> f64 {
        // Rejections grow about as the square of the step size, which calls for a gain near ½.
        const GAIN: f64 = 0.7;
        let error = (acceptance - self.target) / (1.0 - self.target);
        self.weight += 1.0;
        let factor = (GAIN * error / self.weight).exp().max(0.5);
        self.step_size = (self.step_size * factor).clamp(SMALLEST, LARGEST);
        self.step_size
    }
}
