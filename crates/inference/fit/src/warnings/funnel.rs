//! Naming the hierarchy at whose small scales the draws diverge or need smaller steps.

use stan_diagnostics::{Diagnostic, Severity};
use stan_posterior::{Row, variable_of};

use super::hierarchy::hierarchies;
use super::{Evidence, highest};
use crate::codes::FUNNEL;

/// Standard errors by which flagged draws must differ from the rest to be said to gather.
const SIGNIFICANT: f64 = 1.6;
/// Fewer draws than this share may need smaller steps without a word.
const TOLERATED_SPLITS: f64 = 0.01;

impl Evidence<'_> {
    pub(super) fn divergent_funnel(&self, flags: &[bool], diverged: &str) -> Option<Diagnostic> {
        let (warning, scale) = self.funnel(flags, diverged).filter(|_| !self.has_rejections)?;
        let note = format!("`{}` is probably overestimated", variable_of(&scale.name));
        Some(warning.with_related(self.place(&scale.name)?.span, note))
    }

    /// A funnel that the sampler entered by splitting its steps. That costs only time, so it is a
    /// hint unless the chains have mixed poorly.
    pub(super) fn entered_funnel(&self, has_mixed: bool) -> Option<Diagnostic> {
        let chains = self.draws.chains.iter().map(|chain| self.draws.were_split(chain));
        let flags = chains.collect::<Option<Vec<_>>>()?.concat();
        let count = flags.iter().filter(|&&flag| flag).count();
        if count as f64 <= TOLERATED_SPLITS * flags.len() as f64 {
            return None;
        }
        let symptom = format!("{count} of {} draws needed smaller steps", flags.len());
        let severity = if has_mixed { Severity::Hint } else { Severity::Warning };
        Some(Diagnostic { severity, ..self.funnel(&flags, &symptom)?.0 })
    }

    /// The warning and the scale, where the flagged draws gather at small values of one.
    fn funnel(&self, flags: &[bool], symptom: &str) -> Option<(Diagnostic, &Row)> {
        let hierarchies = hierarchies(self.program?);
        let shortfall = |row: &&Row| {
            self.flagged(row, flags).map(|value| row.mean - value).sum::<f64>() / row.sd
        };
        let candidates = hierarchies.iter().flat_map(|hierarchy| {
            let rows =
                self.summary.rows.iter().filter(|row| variable_of(&row.name) == hierarchy.scale);
            let row = highest(rows.filter(|row| row.histogram.from > 0.0), shortfall)?;
            Some((hierarchy, row, self.mean_rank(row, flags)))
        });
        let (hierarchy, row, rank) = highest(candidates, |candidate| -candidate.2)?;
        let standard_error = (12.0 * self.flagged(row, flags).count() as f64).sqrt().recip();
        if rank > (0.5 - SIGNIFICANT * standard_error).min(0.35) {
            return None;
        }
        let message = format!(
            "{symptom}, mostly where `{}` is small and squeezes `{}` into a funnel",
            row.name, hierarchy.effects
        );
        let mut help = hierarchy.advice();
        if hierarchy.has_quick_fix {
            help += "; in an editor, see the quick fix on this line";
        }
        Some((Diagnostic::warning(&FUNNEL, hierarchy.statement, message).with_help(help), row))
    }
}
