//! What a metric costs and saves, in rough nanoseconds. No clock is read, so that a seed fixes the
//! draws.

use crate::metric::{Metric, RANK_STEP, Shape};
use crate::rows::LINE;

/// The share of the time ahead that one fit may take.
const FITTING_SHARE: f64 = 0.1;
const HIGHEST_RANK: usize = 32;
/// Estimated savings are optimistic, so a richer metric must promise this much.
const REQUIRED_GAIN: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Diagonal,
    LowRank(usize),
    Dense,
}

impl Choice {
    pub fn of(metric: &Metric) -> Choice {
        match &metric.shape {
            Shape::Diagonal => Choice::Diagonal,
            Shape::LowRank { stretches, .. } => Choice::LowRank(stretches.len()),
            Shape::Dense { .. } => Choice::Dense,
        }
    }
}

/// What a fit has achieved.
#[derive(Clone, Copy)]
pub struct Benefit {
    /// How many times fewer steps a draw takes than with a diagonal metric.
    pub saving: f64,
    /// How many directions were studied to find it.
    pub directions: usize,
}

impl Benefit {
    pub const NONE: Benefit = Benefit { saving: 1.0, directions: 0 };
}

pub struct Costs {
    pub dimension: usize,
    pub gradient: f64,
    /// Leapfrog steps until the next fit, at the present rate.
    pub steps_ahead: f64,
    pub present: Benefit,
}

impl Costs {
    /// Where no fit is in question.
    pub fn of_steps(dimension: usize, gradient: f64) -> Costs {
        Costs { dimension, gradient, steps_ahead: 0.0, present: Benefit::NONE }
    }

    pub fn step(&self, choice: Choice) -> f64 {
        let lines = self.dimension.div_ceil(LINE) as f64;
        let products = match choice {
            Choice::Diagonal => 0.0,
            Choice::LowRank(rank) => 20.0 + rank as f64 * (3.0 + 1.2 * lines),
            Choice::Dense => 10.0 + 0.35 * (lines + 1.0) * self.dimension as f64,
        };
        self.gradient + 50.0 + 4.0 * lines + products
    }

    /// How many directions can be studied in this many draws, and are worth the time.
    pub fn affordable_directions(&self, draws: usize) -> Option<usize> {
        let budget = FITTING_SHARE * self.steps_ahead * self.step(Choice::Diagonal);
        let is_affordable = |&directions: &usize| {
            // Steps are few thanks to the last fit, so one like it is worth more than they are.
            let saving =
                if directions <= self.present.directions { self.present.saving } else { 1.0 };
            let (numbers, directions) = ((draws * self.dimension) as f64, directions as f64);
            5.0 * directions.powi(3) + numbers * (5.0 + 0.5 * directions) <= budget * saving
        };
        let all = Some(self.dimension).filter(|&all| all > 1 && draws >= all + 4);
        let most = HIGHEST_RANK.min(draws / 3).min(self.dimension / 2);
        let some = (1..=most / RANK_STEP).rev().map(|groups| groups * RANK_STEP);
        all.into_iter().chain(some).find(is_affordable)
    }

    /// The quickest metric, given the logarithms of the variances that a diagonal metric leaves
    /// along some directions, the worst first.
    pub fn choose(&self, log_variances: &[f64]) -> Choice {
        let time = |choice: Choice| {
            let handicap = if choice == Choice::Diagonal { 1.0 } else { REQUIRED_GAIN };
            self.step(choice) * handicap / self.saving(choice, log_variances)
        };
        let ranks = (RANK_STEP..=log_variances.len()).step_by(RANK_STEP).map(Choice::LowRank);
        let dense = Some(Choice::Dense).filter(|_| log_variances.len() == self.dimension);
        let choices = ranks.chain(dense);
        choices
            .fold(Choice::Diagonal, |best, next| if time(next) < time(best) { next } else { best })
    }

    pub fn saving(&self, choice: Choice, log_variances: &[f64]) -> f64 {
        let left = match choice {
            Choice::Diagonal => log_variances,
            Choice::LowRank(rank) => &log_variances[rank..],
            Choice::Dense => &[],
        };
        self.steps_per_draw(log_variances) / self.steps_per_draw(left)
    }

    /// A trajectory must cross the widest direction in steps that the narrow ones allow.
    fn steps_per_draw(&self, log_variances: &[f64]) -> f64 {
        let widest = log_variances.iter().fold(0.0, |widest, &next| next.max(widest));
        let stiffness: f64 = log_variances.iter().map(|log| (-2.0 * log).exp()).sum();
        let whitened = (self.dimension - log_variances.len()) as f64;
        (0.5 * widest).exp() * (stiffness + whitened).sqrt().sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_metric_is_as_rich_as_the_correlations_repay() {
        let costs = |dimension| Costs {
            dimension,
            gradient: 300.0,
            steps_ahead: 1e4,
            present: Benefit::NONE,
        };
        assert_eq!(costs(3).choose(&[0.05, -0.04, 0.0]), Choice::Diagonal);
        assert_eq!(costs(3).choose(&[3.0, -3.0, 0.0]), Choice::Dense);
        let few = [vec![4.0, -4.0, 3.0], vec![0.0; 197]].concat();
        assert_eq!(costs(200).choose(&few), Choice::LowRank(4));
    }
}
