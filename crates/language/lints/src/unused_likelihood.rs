//! A likelihood that is computed and never added to the target.

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BlockKind, Origin};

use crate::facts::{Density, Facts};
use crate::patterns::is_opaque_call;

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
    let observed = |density: &Density| {
        let variable = density.outcome.root_variable()?;
        let origin = facts.program[variable].origin;
        matches!(origin, Origin::Block(BlockKind::Data | BlockKind::TransformedData))
            .then_some(variable)
    };
    // With any other likelihood, the stored one may be that of held-out data.
    let mut has_likelihood = facts
        .densities
        .iter()
        .any(|density| facts.is_in_target(density) && observed(density).is_some());
    for stmt in &facts.contributions {
        if has_likelihood {
            break;
        }
        stmt.for_each_expression(&mut |root| {
            root.walk(&mut |expr| has_likelihood |= is_opaque_call(expr))
        });
    }
    let unused = |density: &Density| {
        let (store, data) = (density.stored_in?, observed(density)?);
        if facts[store].reaches_target || facts[data].reaches_target || !facts[store].varies {
            return None;
        }
        let (store_name, data_name) = (facts.name(store), facts.name(data));
        let help = match density.block? {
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
    if !has_likelihood {
        findings.extend(facts.densities.iter().find_map(unused));
    }
}
