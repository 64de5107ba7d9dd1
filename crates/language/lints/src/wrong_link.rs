//! A link function where its inverse is meant, and an inverse link that is applied twice.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use stan_dataflow::Density;
use stan_diagnostics::{Code, Diagnostic, Fix, Group, Span, TextRange, TextSize};
use stan_program::{Expr, ExprKind, Program, StmtKind, Type, VariableId};
use stan_signatures::{Domain, Role, Shorthand};

use crate::context::Facts;
use crate::patterns::{argument_of, builtin, increasing, replacement};
use crate::reach::Reach;

pub static WRONG_LINK: Code = Code {
    name: "wrong-link",
    group: Group::Lint,
    summary: "A link function stands where its inverse is meant, or is applied twice.",
    explanation: "`logit` takes a probability and gives log odds. A linear predictor is on the scale of log odds
already, so it needs `inv_logit`. Distributions such as `bernoulli_logit` and `poisson_log` apply the
inverse link themselves.

| Instead of | Write |
|---|---|
| `bernoulli(logit(a + b * x))` | `bernoulli_logit(a + b * x)` |
| `p = logit(a + b * x)` | `p = inv_logit(a + b * x)` |
| `poisson_log(exp(a + b * x))` | `poisson_log(a + b * x)` |",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let tested = LazyCell::new(|| tested_variables(facts.program));
    for call in &facts.operations {
        let Some((function, argument)) = increasing(call) else { continue };
        if function.from == Domain::Proportion
            && Reach::of(facts, argument).is_everything()
            && facts
                .variables_behind(argument)
                .is_some_and(|all| !all.iter().any(|it| tested.contains(it)))
            && let Some((name, _)) = builtin(call)
            && let Some(inverse) = function.inverse
        {
            let quoted = facts.quote(argument);
            let message = format!("{quoted} can be any number, but `{name}` takes a probability");
            let mut warning = Diagnostic::warning(&WRONG_LINK, call.span, message).with_help(format!(
                "to turn it into a probability, use `{inverse}`; if it is one, declare its bounds"
            ));
            warning.fixes.extend(use_inverse(call));
            findings.push(warning);
        }
    }
    findings.extend(facts.densities.iter().filter_map(|density| applied_twice(facts, density)));
}

/// Replaces the function in a call by its inverse.
pub fn use_inverse(call: &Expr) -> Option<Fix> {
    let ((name, _), inverse) = (builtin(call)?, increasing(call)?.0.inverse?);
    let span =
        Span::new(call.span.file, TextRange::at(call.span.range.start(), TextSize::of(name)));
    Some(replacement(format!("Use `{inverse}`"), span, inverse.to_owned(), false))
}

/// The real variables in any condition. A program that tests a value may know that it is in range.
fn tested_variables(program: &Program) -> FxHashSet<VariableId> {
    let mut tested = FxHashSet::default();
    let mut note = |condition: &Expr| {
        stan_signatures::for_each_read(condition, &mut |read| _ = tested.insert(read))
    };
    program.walk(&mut |stmt| {
        if let StmtKind::If { condition, .. } = &stmt.kind {
            note(condition);
        }
        stmt.for_each_expression(&mut |root| {
            root.walk(&mut |expr| {
                if let ExprKind::Conditional(condition, ..) = &expr.kind {
                    note(condition);
                }
            })
        });
    });
    tested.retain(|&variable| *program[variable].ty.without_arrays().1 != Type::Int);
    tested
}

fn applied_twice(facts: &Facts, density: &Density) -> Option<Diagnostic> {
    let distribution = density.distribution?;
    let Some(Shorthand::Link { base, inverse_link }) = distribution.shorthand else { return None };
    let argument = density.arguments.get(distribution.position(Role::Linked)?)?;
    let defined = argument.root_variable().and_then(|variable| facts.definition(variable));
    let predictor = argument_of(inverse_link, defined.unwrap_or(argument))?;
    let (name, quoted) = (distribution.name, facts.quote(argument));
    let message =
        format!("{quoted} has been through `{inverse_link}`, which `{name}` applies again");
    let help = format!("give `{name}` {} itself, or use `{base}`", facts.quote(predictor));
    Some(Diagnostic::warning(&WRONG_LINK, argument.span, message).with_help(help))
}
