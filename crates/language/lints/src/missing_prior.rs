//! A flat prior on a parameter that the likelihood cannot hold.

use std::collections::BTreeMap;

use stan_dataflow::{Entry, Factor, Frame, Term};
use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BinaryOp, Constraint, Expr, ExprKind, VariableId};
use stan_signatures::{Argument, Role, Suffix, Trait, call_with};

use crate::context::Facts;
use crate::patterns::builtin;

pub static MISSING_PRIOR: Code = Code {
    name: "missing-prior",
    group: Group::Lint,
    summary: "A parameter has no prior, where that is likely to leave the posterior improper.",
    explanation: "A parameter without a prior has a flat one. That is often harmless, but the likelihood does not fall
to zero as a concentration, a dispersion or degrees of freedom grow, nor as one component of a mixture
moves away from the data. The posterior is then improper and the chains drift without end. Give the
parameter a prior:

```stan
alpha ~ gamma(2, 0.1);
theta ~ dirichlet(alpha);
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let mut escapes: Vec<Escape> =
        facts.factors.iter().filter_map(|factor| limit(facts, factor)).collect();
    let mixes = |term: &&Term| facts.factors_of(term).iter().any(|each| each.entry == Entry::Mixed);
    for term in facts.terms.iter().filter(mixes) {
        term.value.walk(&mut |expr| escapes.extend(components(expr, term.frame)));
    }

    // A parameter is free where it occurs nowhere else in the model.
    let mut counts = vec![0; facts.program.variables.len()];
    for Escape { arguments, frame, .. } in &escapes {
        for argument in *arguments {
            for_each_multiplier(facts, argument, *frame, &mut |each| counts[each.0 as usize] += 1);
        }
    }
    let is_free = |parameter: VariableId| {
        counts[parameter.0 as usize] >= facts[parameter].mentions_in_model
            && !has_upper_bound(facts, parameter)
            && !facts.is_empty(parameter)
    };
    let mut reported = BTreeMap::new();
    for escape in &escapes {
        let mut free = Vec::new();
        let can_all_grow = escape.arguments.iter().all(|argument| {
            let before = free.len();
            for_each_multiplier(facts, argument, escape.frame, &mut |each| {
                free.extend(is_free(each).then_some(each))
            });
            free.len() > before
        });
        for parameter in free.into_iter().filter(|_| can_all_grow) {
            reported.entry(parameter).or_insert(escape);
        }
    }
    for (parameter, escape) in reported {
        let name = facts.name(parameter);
        let message =
            format!("`{name}` has no prior, and the data cannot keep it from growing without end");
        findings.push(
            Diagnostic::warning(&MISSING_PRIOR, facts.program[parameter].span, message)
                .with_related(escape.arguments[0].span, escape.reason)
                .with_help(format!(
                    "give it a prior in the model block, such as `{name} ~ {};`",
                    escape.prior
                )),
        );
    }
}

/// Arguments that can grow together while the likelihood stays above zero.
struct Escape<'a> {
    arguments: &'a [Expr],
    frame: Frame,
    reason: &'static str,
    prior: &'static str,
}

fn limit<'a>(facts: &Facts<'a>, factor: &Factor<'a>) -> Option<Escape<'a>> {
    let Factor { density, frame, .. } = *factor;
    let is_latent =
        facts.subject(density.outcome, frame).is_some_and(|each| facts.is_parameter(each));
    let distribution = density.distribution?;
    // A real outcome that is observed keeps its distribution from narrowing to a point.
    let can_narrow = is_latent || distribution.has(Suffix::Lpmf);
    let is_unheld = |argument: &Argument| {
        argument.role == Role::TailWeight || argument.role == Role::Concentration && can_narrow
    };
    let first = distribution.arguments.iter().position(is_unheld)?;
    let last = distribution.arguments.iter().rposition(is_unheld)?;
    let arguments = density.arguments.get(first..=last)?;
    let reason = "this distribution fits about as well at any very large value";
    Some(Escape { arguments, frame, reason, prior: "gamma(2, 0.1)" })
}

/// The arguments of the components of `log_mix(weight, first, second)`, each on its own.
fn components(expr: &Expr, frame: Frame) -> Vec<Escape<'_>> {
    let Some([_, first, second]) = call_with(Trait::Mixes, expr) else {
        return Vec::new();
    };
    let [first, second] =
        [first, second].map(|part| builtin(part).and_then(|(_, all)| all.get(1..)).unwrap_or(&[]));
    let reason = "the other component can explain all of the data";
    // What both components share is held by the data.
    let is_own = |argument: &&Expr| {
        let is_in = |side: &[Expr]| {
            side.iter().any(|other| other.root_variable() == argument.root_variable())
        };
        !(is_in(first) && is_in(second) && matches!(argument.kind, ExprKind::Variable(_)))
    };
    let own = first.iter().chain(second).filter(is_own);
    own.map(|argument| Escape {
        arguments: std::slice::from_ref(argument),
        frame,
        reason,
        prior: "normal(0, 10)",
    })
    .collect()
}

/// Visits the parameters that an expression is proportional to. It looks through a name only if
/// nothing else uses it, since another use may be a prior.
fn for_each_multiplier(
    facts: &Facts,
    expr: &Expr,
    frame: Frame,
    visit: &mut impl FnMut(VariableId),
) {
    let expr = expr.unpromoted();
    if let ExprKind::Binary(BinaryOp::Multiply | BinaryOp::ElementMultiply, ..) = expr.kind {
        expr.for_each_child(&mut |side| for_each_multiplier(facts, side, frame, visit));
    } else if let Some([element, ..]) = call_with(Trait::Repeats, expr) {
        for_each_multiplier(facts, element, frame, visit);
    } else if let Some(parameter) = facts.parameter_in(expr) {
        visit(parameter);
    } else if let Some(name) = expr.root_variable()
        && facts[name].mentions == 1
        && !has_upper_bound(facts, name)
        && let Some((value, from)) = facts.source(name, frame)
    {
        for_each_multiplier(facts, value, from, visit);
    }
}

fn has_upper_bound(facts: &Facts, variable: VariableId) -> bool {
    let constraint = facts.constraint(variable);
    constraint.is_compact() || matches!(constraint, Constraint::Bounds { upper: Some(_), .. })
}
