//! How much a series changes from one value to the next, beside how much it varies in all.

/// Running sums over a series.
#[derive(Default)]
pub struct Successive {
    count: f64,
    last: f64,
    mean: f64,
    squared_deviations: f64,
    squared_changes: f64,
}

impl Successive {
    /// Von Neumann's ratio, which for the energies of consecutive transitions is E-BFMI.
    pub fn ratio(&self) -> f64 {
        self.squared_changes / self.squared_deviations
    }

    /// An estimate of the ratio of the whole series, where only one value in `spacing` was seen.
    /// It takes the autocorrelation to fall by one factor at each step.
    pub fn ratio_before_thinning(&self, spacing: u32) -> f64 {
        let correlation = 1.0 - 0.5 * self.ratio();
        match spacing > 1 && correlation > 0.0 {
            true => 2.0 * (1.0 - correlation.powf(f64::from(spacing).recip())),
            false => self.ratio(),
        }
    }
}

impl Extend<f64> for Successive {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        for value in values {
            if self.count > 0.0 {
                self.squared_changes += (value - self.last).powi(2);
            }
            let deviation = value - self.mean;
            self.count += 1.0;
            self.mean += deviation / self.count;
            self.squared_deviations += deviation * (value - self.mean);
            self.last = value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_is_undone_for_a_known_autocorrelation() {
        // Successive values of a slow cosine have the cosine of its step as their correlation.
        let mut series = Successive::default();
        series.extend((0..10_000).map(|step| 7.0 + (f64::from(step) * 0.64f64.acos()).cos()));
        assert!((series.ratio() - 2.0 * (1.0 - 0.64)).abs() < 1e-3);
        assert!((series.ratio_before_thinning(2) - 2.0 * (1.0 - 0.8)).abs() < 1e-3);
    }
}
