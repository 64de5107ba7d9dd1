//! Drawing integers from their log probabilities, by adding those up in order.

use super::search::{Goal, Progress};

/// The probability that may be left unseen, and by which the whole may exceed 1.
const NEGLIGIBLE: f64 = 1e-7;
const MOST_STEPS: usize = 100_000;
/// After this many values running that add nothing, past the observed one, no more are expected.
const MOST_IDLE_STEPS: usize = 100;

pub(super) struct Counting {
    /// The next values to try. The first runs fastest.
    pub values: Vec<f64>,
    ranges: Vec<[f64; 2]>,
    observed: Vec<f64>,
    has_passed_observed: bool,
    goal: Goal,
    mass: f64,
    steps: usize,
    idle_steps: usize,
}

impl Counting {
    pub fn new(ranges: Vec<[f64; 2]>, observed: Vec<f64>, goal: Goal) -> Counting {
        Counting {
            values: ranges.iter().map(|range| range[0]).collect(),
            ranges,
            observed,
            has_passed_observed: false,
            goal,
            mass: 0.0,
            steps: 0,
            idle_steps: 0,
        }
    }

    pub fn take(&mut self, log_probability: f64) -> Progress {
        let probability = log_probability.exp();
        self.mass += probability;
        self.has_passed_observed |= self.values == self.observed;
        let is_done = match self.goal {
            Goal::Check => self.has_passed_observed && self.mass >= 1.0 - NEGLIGIBLE,
            Goal::Quantile(share) => self.mass >= share * (1.0 - 2.0 * NEGLIGIBLE),
        };
        let is_idle = self.has_passed_observed && probability < 1e-6 * NEGLIGIBLE * self.mass;
        (self.steps, self.idle_steps) =
            (self.steps + 1, if is_idle { self.idle_steps + 1 } else { 0 });
        let is_endless = self.ranges[0][1].is_infinite() && self.idle_steps > MOST_IDLE_STEPS;
        if !(self.mass <= 1.0 + NEGLIGIBLE) || self.steps > MOST_STEPS || is_endless {
            return Progress::Failed;
        } else if is_done {
            return Progress::Done;
        }
        for (value, &[first, last]) in self.values.iter_mut().zip(&self.ranges) {
            if *value < last {
                *value += 1.0;
                return Progress::Going;
            }
            *value = first;
        }
        Progress::Failed
    }
}
