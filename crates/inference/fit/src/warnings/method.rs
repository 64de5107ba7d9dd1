//! Draws whose accuracy the checks on chains cannot judge.

use stan_diagnostics::{Diagnostic, Severity};

use super::Evidence;
use crate::codes::NOT_CHAINS;

impl Evidence<'_> {
    pub(super) fn unchecked_method(&self) -> Option<Diagnostic> {
        let method = self.draws.method;
        let (severity, consequence, help) = if method.is_approximate() {
            let consequence = "which may be far from the posterior; R-hat and ESS cannot tell";
            (Severity::Warning, consequence, "check them against `stan-ls run`")
        } else {
            let consequence = "and only the fit behind them can show whether they converged";
            (Severity::Hint, consequence, "summarise the files that were given as `fitted_params`")
        };
        let message = format!("these are draws {}, {consequence}", method.origin());
        let finding = self.warning(&NOT_CHAINS, self.draws.names.first()?, message);
        Some(Diagnostic { severity, ..finding }.with_help(help))
    }
}
