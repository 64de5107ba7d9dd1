//! A solution at any time, for a pass that goes back over it.

use std::f64::consts::PI;
use std::sync::LazyLock;

use stan_autodiff::Fault;
use stan_linalg::add_multiple;

/// Of each step. A polynomial through so many is well within the error of the step itself.
const SAMPLES: usize = 8;
/// A gigabyte.
const MOST_NUMBERS: usize = 1 << 27;

/// Chebyshev's points from 0 to 1.
static PLACES: LazyLock<[f64; SAMPLES]> = LazyLock::new(|| {
    std::array::from_fn(|k| 0.5 - 0.5 * (PI * k as f64 / (SAMPLES - 1) as f64).cos())
});

#[derive(Default)]
pub struct Trajectory {
    steps: Vec<[f64; 2]>,
    /// By step, then sample, then state.
    samples: Vec<f64>,
}

impl Trajectory {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.samples.clear();
    }

    pub(crate) fn add_step(
        &mut self,
        [start, end]: [f64; 2],
        states: usize,
        state_at: impl Fn(f64, &mut [f64]),
    ) -> Result<(), Fault> {
        if self.samples.len() > MOST_NUMBERS {
            return Err(Fault::domain(
                "the solution takes too many steps to keep for its gradient",
            ));
        }
        self.steps.push([start, end]);
        let first = self.samples.len();
        self.samples.resize(first + SAMPLES * states, 0.0);
        for (state, place) in self.samples[first..].chunks_exact_mut(states).zip(*PLACES) {
            state_at(start + place * (end - start), state);
        }
        Ok(())
    }

    /// By barycentric interpolation. There must be a step.
    pub fn state_at(&self, time: f64, state: &mut [f64]) {
        let step = self.steps.partition_point(|step| step[1] < time).min(self.steps.len() - 1);
        let [start, end] = self.steps[step];
        let share = (time - start) / (end - start);
        let mut weights: [f64; SAMPLES] = std::array::from_fn(|k| {
            let size = if k == 0 || k == SAMPLES - 1 { 0.5 } else { 1.0 };
            (if k % 2 == 0 { size } else { -size }) / (share - PLACES[k])
        });
        if let Some(hit) = weights.iter().position(|weight| weight.is_infinite()) {
            weights = std::array::from_fn(|k| f64::from(k == hit));
        }
        let total: f64 = weights.iter().sum();
        let samples = self.samples[step * SAMPLES * state.len()..].chunks_exact(state.len());
        state.fill(0.0);
        for (weight, sample) in weights.into_iter().zip(samples) {
            add_multiple(state, weight / total, sample);
        }
    }
}
