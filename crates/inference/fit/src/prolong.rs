//! Going on with a run that falls short of R-hat or ESS, where that is cheap.
//!
//! Each time, the chains run as far again and keep every second draw.

use std::collections::HashSet;

use stan_posterior::{Draws, Row, Summary, statistic, variable_of};

use crate::Job;
use crate::chains::Runner;
use crate::warnings::shortfall;

/// What a chain's draws may cost in all, by the estimate that also chooses the metric. No clock is
/// read, so that a seed fixes the draws.
const MOST_NANOSECONDS: f64 = 2e10;
const MOST_DOUBLINGS: u32 = 4;
/// Where more of the draws than this diverge, more draws are no cure.
const MOST_DIVERGENT: f64 = 0.01;

pub fn is_due(
    job: &Job,
    runners: &[Runner],
    draws: &Draws,
    summary: &Summary,
    doublings: u32,
) -> bool {
    if !is_allowed(job) || draws.divergences() as f64 > MOST_DIVERGENT * draws.count() as f64 {
        return false;
    }
    let (program, parameters) = (job.model.program(), job.model.parameters());
    let names: HashSet<&str> = parameters.iter().map(|it| &*program[it.variable].name).collect();
    let is_sampled = |row: &&Row| names.contains(variable_of(&row.name));
    let rows: Vec<&Row> = summary.rows.iter().filter(is_sampled).collect();
    shortfall(&rows, runners.len()).is_some_and(|it| is_affordable(runners, doublings, it))
}

/// Whether the user has left the length of the run to us.
fn is_allowed(job: &Job) -> bool {
    let options = job.options;
    job.has_sampler()
        && job.sampler().responds()
        && job.control.is_none()
        && options.draws.is_none()
        && options.thin.is_none()
}

/// Whether to double a run that has been doubled so often, and would have to be `shortfall` times
/// as long. The estimate is rough, so it is enough to afford half of that.
fn is_affordable(runners: &[Runner], doublings: u32, shortfall: f64) -> bool {
    let cost = |runner: &Runner| {
        let mapping = runner.mapping.as_ref().map_or(0.0, |it| it.coordinates().nanoseconds());
        let gradient = runner.target.model.gradient_cost() + mapping;
        runner.chain.as_ref().map_or(0.0, |chain| chain.nanoseconds_drawing(gradient))
    };
    let spent = runners.iter().map(cost).sum::<f64>() / runners.len() as f64;
    let growth = (0.5 * shortfall).max(2.0);
    growth * spent <= MOST_NANOSECONDS
        && growth * f64::from(1 << doublings) <= f64::from(1 << MOST_DOUBLINGS)
}

/// Keeps the second of each pair of draws, with statistics that cover both. So a divergence is
/// never thinned away.
pub fn halve(values: &mut Vec<f64>, width: usize) {
    let pairs = values.len() / (2 * width);
    for pair in 0..pairs {
        let (first, second) = (2 * pair * width, (2 * pair + 1) * width);
        for (column, name) in statistic::ALL.into_iter().enumerate() {
            let (dropped, kept) = (values[first + column], values[second + column]);
            values[second + column] = match name {
                statistic::ACCEPTANCE => 0.5 * (dropped + kept),
                statistic::STEP_SIZE => dropped.min(kept),
                statistic::DEPTH | statistic::DIVERGENT => dropped.max(kept),
                statistic::STEPS => dropped + kept,
                _ => kept,
            };
        }
        values.copy_within(second..second + width, pair * width);
    }
    values.truncate(pairs * width);
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_draw_that_is_dropped_leaves_its_divergence_and_its_steps() {
        let mut values = [
            [-1.0, 0.5, 0.25, 3.0, 7.0, 1.0, 4.0, 10.0],
            [-2.0, 1.0, 0.5, 2.0, 3.0, 0.0, 5.0, 20.0],
        ]
        .concat()
        .repeat(2);
        super::halve(&mut values, 8);
        assert_eq!(values, [-2.0, 0.75, 0.25, 3.0, 10.0, 1.0, 5.0, 20.0].repeat(2));
    }
}
