//! A flat prior on a parameter that the likelihood cannot hold.

use std::collections::BTreeMap;

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, VariableId};

use crate::facts::{Density, Facts};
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
    let densities = facts.densities.iter().filter(|density| facts.is_in_target(density));
    let mut escapes: Vec<Escape> = densities.filter_map(|density| limit(facts, density)).collect();
    let may_mix = |stmt: &&&Stmt| !matches!(stmt.kind, StmtKind::Tilde(_));
    for stmt in facts.contributions.iter().filter(may_mix) {
        stmt.for_each_expression(&mut |root| {
            root.walk(&mut |expr| escapes.extend(components(expr)))
        });
    }

    // A parameter is free where it occurs nowhere else in the model.
    let mut counts = BTreeMap::<VariableId, usize>::new();
    for argument in escapes.iter().flat_map(|escape| escape.arguments) {
        factors(facts, argument)
            .into_iter()
            .for_each(|factor| *counts.entry(factor).or_default() += 1);
    }
    counts.retain(|&parameter, count| {
        *count >= facts[parameter].mentions_in_model && !has_upper_bound(facts, parameter)
    });
    let free = |argument| {
        factors(facts, argument).into_iter().filter(|factor| counts.contains_key(factor))
    };
    let mut reported = BTreeMap::new();
    for escape in &escapes {
        if escape.arguments.iter().all(|argument| free(argument).next().is_some()) {
            for parameter in escape.arguments.iter().flat_map(free) {
                reported.entry(parameter).or_insert(escape);
            }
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
    reason: &'static str,
    prior: &'static str,
}

fn limit<'a>(facts: &Facts, density: &Density<'a>) -> Option<Escape<'a>> {
    let is_latent = facts.parameter_in(density.outcome).is_some();
    let all = density.arguments;
    let arguments = match density.name() {
        "dirichlet" | "beta" | "gamma" | "inv_gamma" if is_latent => all,
        "beta_proportion" if is_latent => all.get(1..)?,
        "dirichlet_multinomial" | "neg_binomial" => all,
        "beta_binomial" | "neg_binomial_2" | "neg_binomial_2_log" => all.get(1..)?,
        "neg_binomial_2_log_glm" => all.get(3..)?,
        "student_t" | "multi_student_t" | "multi_student_t_cholesky" => all.get(..1)?,
        _ => return None,
    };
    let reason = "this distribution fits about as well at any very large value";
    Some(Escape { arguments, reason, prior: "gamma(2, 0.1)" })
}

/// The arguments of the components of `log_mix(weight, first, second)`, each on its own.
fn components(expr: &Expr) -> Vec<Escape<'_>> {
    let (ExprKind::Call(..), Some(("log_mix", [_, first, second]))) = (&expr.kind, builtin(expr))
    else {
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
        reason,
        prior: "normal(0, 10)",
    })
    .collect()
}

/// The parameters that an expression is proportional to.
fn factors(facts: &Facts, expr: &Expr) -> Vec<VariableId> {
    match (&expr.unpromoted().kind, builtin(expr)) {
        (ExprKind::Binary(BinaryOp::Multiply | BinaryOp::ElementMultiply, left, right), _) => {
            let mut all = factors(facts, left);
            all.extend(factors(facts, right));
            all
        }
        (_, Some(("rep_vector", [element, _]))) => factors(facts, element),
        _ => facts.parameter_in(expr).into_iter().collect(),
    }
}

fn has_upper_bound(facts: &Facts, parameter: VariableId) -> bool {
    let constraint = facts.constraint(parameter);
    constraint.is_compact()
        || matches!(constraint, stan_program::Constraint::Bounds { upper: Some(_), .. })
}
