//! A likelihood that is computed and never added to the target.

use stan_dataflow::{Density, FactorKind};
use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::BlockKind;

use crate::context::Facts;

pub static UNUSED_LIKELIHOOD: Code = Code {
    name: "unused-likelihood",
    group: Group::Lint,
    summary: "The likelihood is computed, but the data never reaches the target.",
    explanation: "Storing a log density in a variable such as `log_lik` does not fit the model. Until it is added to the
target, the draws come from the prior.

```stan
model {
  target += sum(log_lik);
}
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let unused = |density: &Density| {
        let (store, data) = (density.stored_in()?, density.outcome.root_variable()?);
        if !facts.is_given(data)
            || facts[store].reaches_target
            || facts[data].reaches_target
            || !facts[store].varies
        {
            return None;
        }
        let (store_name, data_name) = (facts.name(store), facts.name(data));
        let help = match facts[store].block? {
            BlockKind::GeneratedQuantities => format!("add `{data_name} ~ …;` to the model block"),
            _ if facts.program[store].ty.is_scalar() => {
                format!("add `target += {store_name};` to the model block")
            }
            _ => format!("add `target += sum({store_name});` to the model block"),
        };
        let message = format!(
            "`{store_name}` holds the likelihood of `{data_name}`, but `{data_name}` never reaches the target, so the draws ignore it"
        );
        let warning = Diagnostic::warning(&UNUSED_LIKELIHOOD, facts.program[store].span, message);
        Some(warning.with_related(density.call.span, "computed here").with_help(help))
    };
    // With any other likelihood, the stored one may be that of held-out data.
    let first = facts.densities.iter().find_map(unused);
    findings.extend(first.filter(|_| !facts.has_no_model() && !may_have_likelihood(facts)));
}

fn may_have_likelihood(facts: &Facts) -> bool {
    facts.factors.iter().any(|factor| facts.kind_of(factor) == FactorKind::Likelihood)
        || facts.terms.iter().any(|term| term.is_opaque)
        || facts.behind_formulas().iter().any(|&each| facts.is_series(each))
}
