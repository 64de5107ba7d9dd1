//! Warnings from the sampler's own statistics: divergences, tree depth and energy.

use stan_diagnostics::Diagnostic;
use stan_posterior::{Row, statistic, variable_of};

use super::{Evidence, highest};
use crate::codes::{DIVERGENCES, LOW_ENERGY_EXCHANGE, TREE_DEPTH};

pub const GOOD_E_BFMI: f64 = 0.3;
/// Fewer trajectories than this share may be cut off without a word.
const TOLERATED_CUTS: f64 = 0.01;

impl Evidence<'_> {
    pub(super) fn divergences(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let (count, flag) = (self.draws.divergences(), self.draws.find(statistic::DIVERGENT)?);
        if count == 0 {
            return None;
        }
        let diverged = format!("{count} of {} draws diverged", self.draws.count());
        let flags: Vec<bool> = self.draws.column(flag).map(|flag| flag != 0.0).collect();
        if let Some(warning) = self.divergent_funnel(&flags, &diverged) {
            return Some(warning);
        }
        let row = self.most_related(rows, flag).or(rows.first().copied())?;
        let rank = self.mean_rank(row, &flags);
        let side = if rank < 0.5 { "low" } else { "high" };
        let place = match (rank - 0.5).abs() > 0.2 && count > 2 {
            true => format!(", mostly where `{}` is {side}", row.name),
            false => String::new(),
        };
        let message = format!("{diverged}{place}, so the estimates may be biased");
        let help = if self.has_rejections {
            "a path that ends at a rejected point counts as a divergence: declare bounds that keep \
             the parameters where the model allows them"
        } else if self.acceptance.is_some_and(|acceptance| acceptance >= 0.99) {
            "the steps are already small, so change the model: tighten priors that allow absurd \
             values, and avoid jumps in the density"
        } else {
            "take smaller steps with --adapt-delta 0.99; if divergences remain, tighten priors that \
             allow absurd values"
        };
        Some(self.warning(&DIVERGENCES, &row.name, message).with_help(help))
    }

    /// The share of all draws that lie below a flagged one, on average.
    pub(super) fn mean_rank(&self, row: &Row, flags: &[bool]) -> f64 {
        let mut sorted: Vec<f64> = self.draws.column(row.column).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let ranks = self.flagged(row, flags).map(|value| {
            sorted.partition_point(|&other| other < value)
                + sorted.partition_point(|&other| other <= value)
        });
        ranks.sum::<usize>() as f64 / (2 * sorted.len() * self.flagged(row, flags).count()) as f64
    }

    pub(super) fn flagged(&self, row: &Row, flags: &[bool]) -> impl Iterator<Item = f64> {
        self.draws.column(row.column).zip(flags).filter_map(|(value, flag)| flag.then_some(value))
    }

    /// The row that is most correlated with another column, found in one pass through the draws.
    fn most_related<'a>(&self, rows: &[&'a Row], other: usize) -> Option<&'a Row> {
        let mut sums = vec![0.0; rows.len()];
        let draws = self
            .draws
            .chains
            .iter()
            .flat_map(|chain| chain.values.chunks_exact(self.draws.names.len()));
        for draw in draws.filter(|draw| draw[other] != 0.0) {
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum += (draw[row.column] - row.mean) * draw[other];
            }
        }
        highest(rows.iter().zip(sums), |(row, sum)| sum.abs() / row.sd).map(|(row, _)| *row)
    }

    pub(super) fn tree_depth(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let (limit, total) = (self.max_depth?, self.draws.count());
        let depths = self.draws.column(self.draws.find(statistic::DEPTH)?);
        let count = depths.filter(|&depth| depth >= f64::from(limit)).count();
        if count as f64 <= TOLERATED_CUTS * total as f64 {
            return None;
        }
        let row = highest(rows, |row| -row.ess_bulk)?;
        let message = format!(
            "{count} of {total} draws reached the greatest tree depth, {limit}, which slows sampling; \
             `{}` moves slowest",
            row.name
        );
        let help = format!(
            "check that the data or a prior determine `{}` apart from the other parameters, or allow \
             longer paths with --max-treedepth {}",
            variable_of(&row.name),
            limit.saturating_add(2)
        );
        Some(self.warning(&TREE_DEPTH, &row.name, message).with_help(help))
    }

    pub(super) fn energy(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let column = self.draws.find(statistic::ENERGY)?;
        let ratios = self.draws.chains.iter().filter_map(|chain| chain.e_bfmi);
        let low: Vec<f64> = ratios.filter(|&ratio| ratio < GOOD_E_BFMI).collect();
        let lowest = low.iter().copied().reduce(f64::min)?;
        let row = self.most_related(rows, column)?;
        let message = format!(
            "{} of {} chains may have missed the tails of `{}`: E-BFMI is as low as {lowest:.2}, and \
             should be at least {GOOD_E_BFMI}",
            low.len(),
            self.draws.chains.len(),
            row.name
        );
        let lighter = || format!("give `{}` a prior with lighter tails", variable_of(&row.name));
        let help = self.advice_on_hierarchy(row).unwrap_or_else(lighter);
        Some(self.warning(&LOW_ENERGY_EXCHANGE, &row.name, message).with_help(help))
    }
}
