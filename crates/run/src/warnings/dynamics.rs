//! Warnings from the sampler's own statistics: divergences, tree depth and energy.

use stan_diagnostics::Diagnostic;
use stan_posterior::{Chain, Row, statistic, variable_of};

use super::priors::hierarchies;
use super::{Evidence, highest};
use crate::codes::{DIVERGENCES, FUNNEL, LOW_ENERGY_EXCHANGE, TREE_DEPTH};

pub const GOOD_E_BFMI: f64 = 0.3;
/// Fewer trajectories than this share may be cut off without a word.
const TOLERATED_CUTS: f64 = 0.01;
/// Standard errors by which divergent draws must differ from the rest to be said to gather.
const SIGNIFICANT: f64 = 1.6;

impl Evidence<'_> {
    pub(super) fn divergences(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let (count, flag) = (self.draws.divergences(), self.draws.find(statistic::DIVERGENT)?);
        if count == 0 {
            return None;
        }
        let diverged = format!("{count} of {} draws diverged", self.draws.count());
        if let Some(warning) = self.funnel(flag, &diverged).filter(|_| !self.has_rejections) {
            return Some(warning);
        }
        let row = self.most_related(rows, flag).or(rows.first().copied())?;
        let rank = self.divergent_rank(row, flag);
        let side = if rank < 0.5 { "low" } else { "high" };
        let place = match (rank - 0.5).abs() > 0.2 && count > 2 {
            true => format!(", mostly where `{}` is {side}", row.name),
            false => String::new(),
        };
        let message = format!("{diverged}{place}, so the estimates may be biased");
        let help = if self.has_rejections {
            "each rejected point counts as a divergence: declare bounds that keep the parameters \
             where the model allows them"
        } else if self.acceptance.is_some_and(|acceptance| acceptance >= 0.99) {
            "the steps are already small, so change the model: tighten priors that allow absurd \
             values, and avoid jumps in the density"
        } else {
            "take smaller steps with --adapt-delta 0.99; if divergences remain, tighten priors that \
             allow absurd values"
        };
        Some(self.warning(&DIVERGENCES, &row.name, message).with_help(help))
    }

    fn funnel(&self, flag: usize, diverged: &str) -> Option<Diagnostic> {
        let hierarchies = hierarchies(self.program?);
        let candidates = hierarchies.iter().flat_map(|hierarchy| {
            let rows =
                self.summary.rows.iter().filter(|row| variable_of(&row.name) == hierarchy.scale);
            let rows: Vec<&Row> = rows.filter(|row| row.histogram.from > 0.0).collect();
            let row = highest(rows, |row| -self.correlation(row, flag))?;
            Some((hierarchy, row, self.divergent_rank(row, flag)))
        });
        let (hierarchy, row, rank) = highest(candidates, |candidate| -candidate.2)?;
        let standard_error = (12.0 * self.draws.divergences() as f64).sqrt().recip();
        if rank > (0.5 - SIGNIFICANT * standard_error).min(0.35) {
            return None;
        }
        let message = format!(
            "{diverged}, mostly where `{}` is small and squeezes `{}` into a funnel",
            row.name, hierarchy.effects
        );
        let warning = Diagnostic::warning(&FUNNEL, hierarchy.statement, message)
            .with_help(hierarchy.advice());
        let note = format!("`{}` is probably overestimated", hierarchy.scale);
        Some(warning.with_related(self.place(&row.name)?.span, note))
    }

    /// The share of all draws that lie below a divergent one, on average.
    fn divergent_rank(&self, row: &Row, flag: usize) -> f64 {
        let mut sorted: Vec<f64> = self.draws.column(row.column).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let flagged = self.draws.column(row.column).zip(self.draws.column(flag));
        let ranks = flagged.filter(|(_, flag)| *flag != 0.0).map(|(value, _)| {
            sorted.partition_point(|&other| other < value)
                + sorted.partition_point(|&other| other <= value)
        });
        ranks.sum::<usize>() as f64 / (2 * sorted.len() * self.draws.divergences()) as f64
    }

    /// A row's correlation with another column, up to a factor that all rows share.
    fn correlation(&self, row: &Row, other: usize) -> f64 {
        let pairs = self.draws.column(row.column).zip(self.draws.column(other));
        pairs.map(|(value, other)| (value - row.mean) * other).sum::<f64>() / row.sd
    }

    /// The row with the strongest `correlation`, found in one pass through the draws.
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
        let e_bfmi = |chain: &Chain| {
            let energies = self.draws.series(chain, column);
            let mean = energies.clone().sum::<f64>() / energies.len() as f64;
            let changes =
                energies.clone().zip(energies.clone().skip(1)).map(|(a, b)| (b - a).powi(2));
            changes.sum::<f64>() / energies.map(|energy| (energy - mean).powi(2)).sum::<f64>()
        };
        let low: Vec<f64> =
            self.draws.chains.iter().map(e_bfmi).filter(|&ratio| ratio < GOOD_E_BFMI).collect();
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
