//! Draws whose accuracy the checks on chains cannot judge.

use stan_diagnostics::{Diagnostic, Span};
use stan_posterior::{Draws, reliable_k};

use super::Evidence;
use crate::codes::{NOT_CHAINS, POOR_APPROXIMATION};

impl Evidence<'_> {
    pub(super) fn unchecked_method(&self) -> Option<Diagnostic> {
        let place = self.place(self.draws.names.first()?).map_or_else(Span::default, |it| it.span);
        if self.draws.method.is_approximate() {
            return Some(approximation(self.draws, self.summary.pareto_k, place));
        }
        let message = format!(
            "these are draws {}, and only the fit behind them can show whether they converged",
            self.draws.method.origin()
        );
        let help = "summarise the files that were given as `fitted_params`";
        Some(Diagnostic::hint(&NOT_CHAINS, place, message).with_help(help))
    }
}

/// Every approximation gets one, since even a low Pareto k says nothing of where no draw went.
pub fn approximation(draws: &Draws, pareto_k: Option<f64>, place: Span) -> Diagnostic {
    let (origin, limit) = (draws.method.origin(), reliable_k(draws.count()));
    let help = "check them against Markov chains, which `stan-ls run` gives by default";
    match pareto_k {
        None => {
            let doubt = "which may be far from the posterior; R-hat and ESS cannot tell";
            let message = format!("these are draws {origin}, {doubt}");
            Diagnostic::warning(&NOT_CHAINS, place, message).with_help(help)
        }
        Some(k) if k > limit => {
            let message = format!(
                "do not trust these draws {origin}: its Pareto k is {k:.3}, above {limit:.3}, so it \
                 misses much of the posterior"
            );
            let help = "sample with Markov chains, which `stan-ls run` does by default";
            Diagnostic::warning(&POOR_APPROXIMATION, place, message).with_help(help)
        }
        Some(k) => {
            let message = format!(
                "these are draws {origin}. Its Pareto k of {k:.2} shows no fault, but cannot show \
                 a mode or a tail that no draw came near"
            );
            Diagnostic::hint(&NOT_CHAINS, place, message).with_help(help)
        }
    }
}
