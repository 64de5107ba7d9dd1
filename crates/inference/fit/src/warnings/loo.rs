//! A leave-one-out estimate that is missing or unreliable.

use stan_diagnostics::Diagnostic;
use stan_posterior::{LOG_LIKELIHOOD, Row, variable_of};

use super::{Evidence, highest};
use crate::codes::{HIGH_PARETO_K, LOG_LIK_NOT_FINITE};

impl Evidence<'_> {
    pub(super) fn leave_one_out(&self) -> Option<Diagnostic> {
        let missing = || self.log_lik_not_finite().filter(|_| !self.draws.method.is_prior());
        self.pareto_k().or_else(missing)
    }

    fn log_lik_not_finite(&self) -> Option<Diagnostic> {
        let is_affected =
            |row: &&Row| variable_of(&row.name) == LOG_LIKELIHOOD && !row.mean.is_finite();
        let mut affected = self.summary.rows.iter().filter(is_affected);
        let Row { name, column, .. } = affected.next()?;
        let mut values = self.draws.column(*column).filter(|value| !value.is_finite());
        let value = if values.next()?.is_nan() { "NaN" } else { "infinite" };
        let others = match affected.count() {
            0 => String::new(),
            more => format!(", and {more} more of its elements are not finite"),
        };
        let message = format!(
            "there is no leave-one-out estimate, since `{name}` is {value} in {} of {} draws{others}",
            values.count() + 1,
            self.draws.count()
        );
        let help = "give `log_lik` one element for each observation, and assign every one";
        Some(self.warning(&LOG_LIK_NOT_FINITE, name, message).with_help(help))
    }

    fn pareto_k(&self) -> Option<Diagnostic> {
        let loo = self.summary.loo.as_ref()?;
        let worst = highest(loo.unreliable(), |point| point.pareto_k)?;
        let name = &self.draws.names[worst.column];
        let message = format!(
            "the leave-one-out estimate is unreliable for {} of {} observations; the worst is \
             `{name}`, with a Pareto k of {:.2}",
            loo.unreliable().count(),
            loo.pointwise.len(),
            worst.pareto_k
        );
        let help = "look at whether they are outliers; this affects only the comparison of models";
        Some(self.warning(&HIGH_PARETO_K, name, message).with_help(help))
    }
}
