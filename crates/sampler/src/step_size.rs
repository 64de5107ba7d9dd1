//! Tuning the step size by dual averaging.

/// Beyond these the density is flat or broken, and a search would never end.
pub const SMALLEST: f64 = 1e-30;
pub const LARGEST: f64 = 1e7;

pub struct DualAveraging {
    acceptance: f64,
    /// The logarithm of the step size that the iterates are drawn towards, and how strongly.
    centre: f64,
    shrinkage: f64,
    count: f64,
    shortfall: f64,
    average: f64,
}

impl DualAveraging {
    /// Stan's constants, which swing widely and so recover quickly from a poor start.
    pub fn bold(step_size: f64, acceptance: f64) -> Self {
        Self {
            centre: (10.0 * step_size).ln(),
            shrinkage: 0.05,
            ..Self::calm(step_size, acceptance)
        }
    }

    /// For a step size that is already about right. Each swing downwards costs a long trajectory.
    pub fn calm(step_size: f64, acceptance: f64) -> Self {
        let centre = step_size.ln();
        // Near an acceptance of 1 the statistic says little, so it must count for more.
        let shrinkage = (1.0 - acceptance).min(0.2);
        Self { acceptance, centre, shrinkage, count: 0.0, shortfall: 0.0, average: centre }
    }

    /// Returns the step size to try next.
    pub fn learn(&mut self, acceptance: f64) -> f64 {
        self.count += 1.0;
        self.shortfall += (self.acceptance - acceptance - self.shortfall) / (self.count + 10.0);
        let root = self.count.sqrt();
        let next = self.centre - self.shortfall * root / self.shrinkage;
        self.average += (next - self.average) / (root * root.sqrt());
        next.exp().clamp(SMALLEST, LARGEST)
    }

    pub fn settled(&self) -> f64 {
        self.average.exp().clamp(SMALLEST, LARGEST)
    }
}
