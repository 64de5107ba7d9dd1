//! Warnings from the summary: chains that run away, disagree or move slowly.

use std::cell::LazyCell;
use std::collections::HashSet;

use stan_dataflow::Flow;
use stan_diagnostics::Diagnostic;
use stan_linalg::dot;
use stan_posterior::{Row, Successive, statistic, variable_of};

use super::chance::disagreeing;
use super::hierarchy::hierarchies;
use super::{Evidence, highest};
use crate::codes::{HIGH_R_HAT, LOW_ESS, RUNAWAY};

pub const GOOD_R_HAT: f64 = 1.01;
/// Beyond this the chains are in different places, and not merely slow.
const HOPELESS_R_HAT: f64 = 1.2;
/// Beyond this the chains have stopped, as they do where rounding swamps the density.
const FROZEN_R_HAT: f64 = 5.0;
pub const ESS_PER_CHAIN: f64 = 100.0;
/// A size that suggests a runaway where a parameter has no prior, and one that does so anyway.
const FAR: f64 = 1e5;
const ABSURD: f64 = 1e15;
/// Of squared changes to squared deviations. Independent draws give 2, and a random walk near 0.
const UNSETTLED_RATIO: f64 = 0.5;
/// A correlation that chance, or modes of different heights, would not give.
const IN_STEP: f64 = 0.9;

/// How many times as long the chains should have been, if they are slow and in one place.
pub fn shortfall(rows: &[&Row], chains: usize) -> Option<f64> {
    let least = rows.iter().map(|row| row.ess_bulk.min(row.ess_tail)).fold(f64::INFINITY, f64::min);
    let shortfall = ESS_PER_CHAIN * chains as f64 / least;
    let is_short = shortfall > 1.0 || !disagreeing(rows, chains).is_empty();
    (is_short && !rows.iter().any(|row| row.r_hat > HOPELESS_R_HAT)).then_some(shortfall)
}

impl Evidence<'_> {
    /// One warning for each variable that has run away.
    pub(super) fn runaways(&self, rows: &[&Row]) -> Vec<Diagnostic> {
        let flat_parameters = LazyCell::new(|| self.flat_parameters());
        let runaway = |elements: &[&Row]| {
            // Saved draws include generated quantities, which may well be infinite.
            let has_overflowed = |row: &Row| self.program.is_some() && !row.sd.powi(2).is_finite();
            let is_adrift =
                |row: &&&Row| row.r_hat > 1.05 || row.ess_bulk < 20.0 || has_overflowed(row);
            let (row, reach) = highest(
                elements.iter().filter(is_adrift).map(|row| (row, self.reach(row))),
                |item| item.1.abs().ln().abs(),
            )?;
            let variable = variable_of(&row.name);
            let is_flat = flat_parameters.contains(variable);
            if reach.abs().max(reach.abs().recip()) < if is_flat { FAR } else { ABSURD } {
                return None;
            }
            // A proper prior may reach any size, as a sparse one does near zero. Only a density
            // that grows without limit overcomes it.
            let may_be_proper = reach.abs() < 1.0 || self.program.is_some() && !is_flat;
            let has_run_away = row.r_hat > FROZEN_R_HAT
                || match may_be_proper {
                    true => self.density_rises_outwards(row, reach),
                    false => has_overflowed(row) || self.has_unsettled_chain(row),
                };
            if !has_run_away {
                return None;
            }
            let message = format!(
                "the chains ran away: `{}` reached {reach:.1e} and never settled",
                row.name
            );
            let cause = if is_flat {
                "has no prior, which means a flat one,"
            } else {
                "has too weak a prior,"
            };
            let help = format!(
                "`{variable}` {cause} and the data do not bound it, so the table means nothing. Give it \
                 a prior that covers its plausible values"
            );
            Some(self.warning(&RUNAWAY, &row.name, message).with_help(help))
        };
        rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name))
            .filter_map(runaway)
            .collect()
    }

    /// Chains that have settled in different modes disagree too, but each moves freely.
    fn has_unsettled_chain(&self, row: &Row) -> bool {
        self.draws.chains.iter().any(|chain| {
            let mut changes = Successive::default();
            changes.extend(self.draws.series(chain, row.column));
            !(changes.ratio() > UNSETTLED_RATIO)
        })
    }

    /// Whether the log density is in step with the order of magnitude, rising towards `reach`.
    fn density_rises_outwards(&self, row: &Row, reach: f64) -> bool {
        let Some(height) = self.draws.find(statistic::LOG_DENSITY) else { return false };
        let outwards = reach.abs().ln().signum();
        let centred = |values: Vec<f64>| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.into_iter().map(|value| value - mean).collect::<Vec<_>>()
        };
        let size = |value: f64| outwards * value.abs().clamp(f64::MIN_POSITIVE, f64::MAX).ln();
        let sizes = centred(self.draws.column(row.column).map(size).collect());
        let heights = centred(self.draws.column(height).collect());
        dot(&sizes, &heights) > IN_STEP * (dot(&sizes, &sizes) * dot(&heights, &heights)).sqrt()
    }

    /// The most extreme draw, which for a positive quantity may be the one nearest zero. It is 1
    /// where the draws move about one size, as they are for a quantity in large or small units.
    fn reach(&self, row: &Row) -> f64 {
        let values = self.draws.column(row.column);
        let (least, most) = values
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), value| {
                (least.min(value), most.max(value))
            });
        let largest = if most > -least { most } else { least };
        let is_frozen = row.r_hat > FROZEN_R_HAT;
        let ordinary = if is_frozen { 1.0 } else { most.min(1.0) };
        match largest.abs() {
            size if most - least < 0.5 * size && !is_frozen => 1.0,
            size if size > FAR => largest,
            _ if least > 0.0 && least * ABSURD < ordinary => least,
            _ => 1.0,
        }
    }

    /// R-hat and ESS say nothing of draws that are all the same.
    pub(super) fn standstill(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let has_sampled = self.draws.find(statistic::ENERGY).is_some() && self.draws.count() > 10;
        let row = rows.first().filter(|_| has_sampled && rows.iter().all(|row| row.sd == 0.0))?;
        let message = format!("the chains never moved: `{}` is the same in every draw", row.name);
        let help = "look for a scale that the data drive to zero, where the density has no limit, \
                    and give it a prior that keeps it away from there";
        Some(self.warning(&LOW_ESS, &row.name, message).with_help(help))
    }

    pub(super) fn r_hat(&self, rows: &[&Row], has_divergences: bool) -> Option<Diagnostic> {
        let high = disagreeing(rows, self.draws.chains.len());
        let row = highest(&high, |row| row.r_hat)?;
        let message = format!(
            "the chains disagree about `{}`: R-hat is {}, and should be at most {GOOD_R_HAT}{}",
            row.name,
            stan_posterior::show_r_hat(row.r_hat),
            others(high.len())
        );
        let variable = variable_of(&row.name);
        let is_hopeless = row.r_hat > HOPELESS_R_HAT && self.draws.length() >= 200;
        let help = if is_hopeless && self.flat_parameters().contains(variable) {
            format!("`{variable}` has no prior, and the data may not determine it: give it one")
        } else if has_divergences {
            "deal with the divergences first, since they hold chains back".to_owned()
        } else if is_hopeless {
            "the chains are in different places. Look for parameters that can swap roles, such as \
             the components of a mixture, and tell them apart by an ordering or by their priors"
                .to_owned()
        } else {
            self.advice_on_slowness(row)
        };
        Some(self.warning(&HIGH_R_HAT, &row.name, message).with_help(help))
    }

    pub(super) fn effective_size(&self, rows: &[&Row]) -> Option<Diagnostic> {
        let wanted = ESS_PER_CHAIN * self.draws.chains.len() as f64;
        let size = |row: &Row| row.ess_bulk.min(row.ess_tail);
        let low = rows.iter().filter(|row| size(row) < wanted);
        let row = highest(low.clone(), |row| -size(row))?;
        let (part, kind) =
            if row.ess_bulk < wanted { ("mean", "bulk") } else { ("interval", "tail") };
        let found = if row.ess_bulk < wanted { row.ess_bulk } else { row.ess_tail };
        let message = format!(
            "the {part} of `{}` is imprecise: its {kind} ESS is {found:.0}, and should be at least {wanted}{}",
            row.name,
            others(low.count())
        );
        Some(self.warning(&LOW_ESS, &row.name, message).with_help(self.advice_on_slowness(row)))
    }

    /// The names of the parameters that are unbounded and have no prior.
    fn flat_parameters(&self) -> HashSet<&str> {
        let Some(flow) = self.program.map(Flow::of) else { return HashSet::new() };
        let with_priors = flow.parameters_with_priors();
        let flat = flow.variables().filter(|&each| {
            flow.is_parameter(each)
                && !flow.constraint(each).is_compact()
                && !with_priors.contains(&each)
        });
        flat.map(|each| &*flow.program[each].name).collect()
    }

    fn advice_on_slowness(&self, row: &Row) -> String {
        let shortfall =
            2.0 * ESS_PER_CHAIN * self.draws.chains.len() as f64 / row.ess_bulk.min(row.ess_tail);
        let longer =
            format!("take about {:.0} times as many draws, with --draws", shortfall.max(2.0));
        match self.advice_on_hierarchy(row) {
            Some(advice) => format!("{longer}; or {advice}"),
            None => longer,
        }
    }

    /// Where the row is the scale of a centred hierarchy.
    pub(super) fn advice_on_hierarchy(&self, row: &Row) -> Option<String> {
        let mut all = hierarchies(self.program?).into_iter();
        all.find(|hierarchy| hierarchy.scale == variable_of(&row.name)).map(|found| found.advice())
    }
}

fn others(count: usize) -> String {
    match count {
        0 | 1 => String::new(),
        2 => " (1 other value falls short too)".to_owned(),
        _ => format!(" ({} other values fall short too)", count - 1),
    }
}
