//! Whether the data put a parameter further out in its prior than chance would.
//!
//! On the scale where the prior is standard normal, a true model's posterior mean has a variance of
//! one less the posterior's. For a normal prior and likelihood, that is Box's prior predictive check.

use stan_special::{log_sum_exp, normal_log_quantile};

/// The grid has this many steps on each side, each about a tenth longer than the last.
const STEPS: i32 = 140;
const GROWTH: f64 = 0.1;
/// The share of the prior that may lie in a cell next to where it cannot be evaluated.
const NEGLIGIBLE: f64 = 1e-4;
/// The grid ends once a cell's log mass has fallen so far, since absurd values can be slow to evaluate.
const FALL: f64 = 15.0;
/// Where the data barely narrow the prior, the mean's variance is too uncertain to divide by.
const LEAST_NARROWING: f64 = 0.2;

pub fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64)
}

/// A z-score, from one coordinate's draws and its prior's log density up to a constant.
/// Absent where the prior is improper, or cannot be evaluated over its bulk.
pub fn conflict(draws: &[f64], mut log_prior: impl FnMut(f64) -> Option<f64>) -> Option<f64> {
    let (centre, variance) = mean_and_variance(draws);
    let width = variance.sqrt();
    // The sum over cells is the midpoint rule in `t`, where the coordinate is `sinh(t)` widths out.
    let place = |draw: &f64| ((draw - centre) / width).asinh() / GROWTH;
    let reach = draws.iter().map(|draw| place(draw).abs()).fold(0.0, f64::max) + 2.0;
    let mut cells = vec![Some(f64::NEG_INFINITY); 2 * STEPS as usize + 1];
    for direction in [-1, 1] {
        let mut highest = f64::NEG_INFINITY;
        for step in 0..=STEPS {
            let t = f64::from(direction * step) * GROWTH;
            let log_density = log_prior(centre + width * t.sinh()).filter(|it| !it.is_nan());
            let cell = log_density.map(|it| it + t.cosh().ln());
            cells[(STEPS + direction * step) as usize] = cell;
            let Some(mass) = cell else { break };
            highest = highest.max(mass);
            if mass < highest - FALL && f64::from(step) > reach {
                break;
            }
        }
    }
    let accumulate = |sum: &mut f64, cell: &Option<f64>| {
        *sum = cell.filter(|it| it.is_finite()).map_or(*sum, |it| log_sum_exp(*sum, it));
        Some(*sum)
    };
    let below: Vec<f64> = cells.iter().scan(f64::NEG_INFINITY, accumulate).collect();
    let mut above: Vec<f64> = cells.iter().rev().scan(f64::NEG_INFINITY, accumulate).collect();
    above.reverse();
    let (total, last) = (above[0], cells.len() - 1);
    let is_cut_off = |index: usize| {
        let is_edge =
            index == 0 || index == last || cells[index - 1].and(cells[index + 1]).is_none();
        is_edge && cells[index].is_some_and(|mass| mass - total > NEGLIGIBLE.ln())
    };
    if (0..=last).any(is_cut_off) {
        return None;
    }

    // The normal score of the border between each cell and the next.
    let score = |index: usize| match below[index] < above[index + 1] {
        true => normal_log_quantile(below[index] - total),
        false => -normal_log_quantile(above[index + 1] - total),
    };
    let borders: Vec<f64> = (0..last).map(score).collect();
    let interpolate = |draw: &f64| {
        let place = place(draw) + f64::from(STEPS) - 0.5;
        let index = (place as usize).min(last - 2);
        borders[index] + (place - index as f64) * (borders[index + 1] - borders[index])
    };
    let (mean, variance) = mean_and_variance(&draws.iter().map(interpolate).collect::<Vec<_>>());
    Some(mean / (1.0 - variance).max(LEAST_NARROWING).sqrt()).filter(|z| z.is_finite())
}
