//! Stan's own adaptation, with the settings that CmdStan has for it.

use stan_density::{Density, Stopped};
use stan_linalg::{add_multiple, cholesky};

use crate::history::History;
use crate::metric::Metric;
use crate::schedule::{self, Window};
use crate::step_size::{DualAveraging, Held};
use crate::{Chain, Iterated, fisher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    Unit,
    Diagonal,
    Dense,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StanTuning {
    /// Without it, the step size and the metric stay as they are given.
    pub is_engaged: bool,
    pub metric: MetricKind,
    /// The one to begin with: its diagonal, or all of a dense one. It is positive definite.
    pub inverse_metric: Option<Vec<f64>>,
    pub step_size: f64,
    pub gamma: f64,
    pub kappa: f64,
    pub t0: f64,
    pub init_buffer: usize,
    pub term_buffer: usize,
    /// At least 1.
    pub window: usize,
}

impl Default for StanTuning {
    fn default() -> Self {
        StanTuning {
            is_engaged: true,
            metric: MetricKind::Diagonal,
            inverse_metric: None,
            step_size: 1.0,
            gamma: 0.05,
            kappa: 0.75,
            t0: 10.0,
            init_buffer: 75,
            term_buffer: 50,
            window: 25,
        }
    }
}

impl Chain {
    /// Replaces the defaults of [`Adaptation::Stan`](crate::Adaptation::Stan), before warm-up.
    pub fn follow(&mut self, tuning: StanTuning) {
        self.windows = schedule::of_stan(self.settings().planned_warmup(), &tuning);
        self.stan = tuning;
    }

    pub(crate) fn begin_as_stan(&mut self, density: &mut dyn Density) -> Result<(), Stopped> {
        let given = self.stan.inverse_metric.clone().and_then(|given| match self.stan.metric {
            MetricKind::Dense => dense(given, self.history.dimension),
            _ => Some(Metric::diagonal(&Vec::from_iter(given.into_iter().map(f64::sqrt)))),
        });
        given.into_iter().for_each(|metric| self.trajectory.set_metric(metric));
        self.step_size = self.stan.step_size;
        if self.stan.is_engaged { self.search_step_size(density) } else { Ok(()) }
    }

    pub(crate) fn adapt_as_stan(
        &mut self,
        windows: &[Window],
        density: &mut dyn Density,
        iterated: &mut Iterated,
    ) -> Result<(), Stopped> {
        let depth = self.settings().max_depth;
        if !self.stan.is_engaged {
            let length = windows.iter().map(|window| window.length).sum();
            // A step that suits the bulk would leave the chain stuck at a start far from it.
            self.trajectory.splits = true;
            self.explore(length, depth, &mut Held(self.step_size), density, iterated)?;
            self.trajectory.splits = false;
            return Ok(());
        }
        let mut tuner = DualAveraging::new(self.step_size, self.acceptance, &self.stan);
        for window in windows {
            if window.fits {
                self.history.forget(self.history.count());
            }
            self.explore(window.length, depth, &mut tuner, density, iterated)?;
            if window.fits && self.history.count() > 1 {
                let fitted = match self.stan.metric {
                    MetricKind::Unit => continue,
                    MetricKind::Diagonal => Some(fisher::from_variances(&self.history)),
                    MetricKind::Dense => from_covariances(&self.history),
                };
                fitted.into_iter().for_each(|metric| self.trajectory.set_metric(metric));
                self.search_step_size(density)?;
                tuner = DualAveraging::new(self.step_size, self.acceptance, &self.stan);
            }
        }
        self.step_size = tuner.settled();
        Ok(())
    }
}

fn dense(mut inverse_metric: Vec<f64>, dimension: usize) -> Option<Metric> {
    cholesky(&mut inverse_metric, dimension).then_some(())?;
    let lower = |row, column| inverse_metric[column * dimension + row];
    Some(Metric::new(&vec![1.0; dimension], crate::metric::Shape::dense(dimension, lower)))
}

/// The draws' covariance, shrunk a little towards a small multiple of the identity.
fn from_covariances(history: &History) -> Option<Metric> {
    let (dimension, count) = (history.dimension, history.count() as f64);
    let means = history.position_moments(0..history.count()).means;
    let weight = count / ((count + 5.0) * (count - 1.0));
    let mut covariance = vec![0.0; dimension * dimension];
    for draw in history.draws() {
        let centred = Vec::from_iter(draw.iter().zip(&means).map(|(value, mean)| value - mean));
        for (column, &offset) in covariance.chunks_exact_mut(dimension).zip(&centred) {
            add_multiple(column, weight * offset, &centred);
        }
    }
    covariance.iter_mut().step_by(dimension + 1).for_each(|entry| *entry += 5e-3 / (count + 5.0));
    dense(covariance, dimension)
}
