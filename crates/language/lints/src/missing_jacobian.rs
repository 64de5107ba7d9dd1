//! A nonlinear transform of a parameter as the outcome of a density.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_dataflow::{Entry, Factor, Frame, Side};
use stan_diagnostics::{Code, Diagnostic, Group, Severity};
use stan_program::{BinaryOp, Expr, ExprKind, VariableId};
use stan_signatures::{Trait, asks_for_sizes, call_with};

use crate::context::Facts;
use crate::patterns::literal;

pub static MISSING_JACOBIAN: Code = Code {
    name: "missing-jacobian",
    group: Group::Lint,
    summary: "A nonlinear transform of a parameter is given a distribution, with no Jacobian.",
    explanation: "`log(sigma) ~ normal(0, 1)` does not make `log(sigma)` normal, because Stan samples `sigma` and the
transform stretches its density. Declare the transformed value as the parameter, use the matching
distribution (here `sigma ~ lognormal(0, 1)`), or add the log of the transform's absolute derivative:

```stan
log(sigma) ~ normal(0, 1);
target += -log(sigma);
```

The same holds for `target += normal_lpdf(log(sigma) | 0, 1)`. A residual such as `y - exp(mu)` needs
no Jacobian, since it is the data that gets the distribution. Where the parameters also have priors
of their own, the statement may be a deliberate penalty, and gets a hint.",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let mut curvature = Curvature { facts, of_variables: FxHashMap::default() };
    let (mut others, mut reported) = (None, FxHashSet::default());
    for factor in facts.factors.iter().filter(|factor| is_whole_distribution(factor)) {
        let Dependence::Nonlinear(transform, frame) =
            curvature.of(factor.density.outcome, factor.frame)
        else {
            continue;
        };
        if has_outcome_as_location(facts, factor) {
            continue;
        }
        // Any formula in the target that reads the parameters could be the adjustment.
        let (adjusted, with_priors) =
            others.get_or_insert_with(|| (facts.behind_formulas(), with_own_priors(facts)));
        let Some(mut parameters) = facts.behind(transform, frame) else { continue };
        parameters.retain(|&each| facts.is_parameter(each));
        let (outcome, _) = facts.as_passed(factor.density.outcome, factor.frame);
        if parameters.iter().any(|each| adjusted.contains(each)) || !reported.insert(outcome.span) {
            continue;
        }
        let is_penalty = parameters.iter().all(|each| with_priors.contains(each));
        let severity = if is_penalty { Severity::Hint } else { Severity::Warning };
        let message = format!(
            "{} is a nonlinear transform of a parameter, so without a Jacobian it will not have this distribution",
            facts.quote(outcome)
        );
        let mut finding = Diagnostic::new(&MISSING_JACOBIAN, severity, outcome.span, message)
            .with_help("put the prior on the parameter itself, or add the log of the transform's absolute derivative to `target`");
        if transform.span != outcome.span {
            finding = finding.with_related(transform.span, "the transform");
        }
        findings.push(finding);
    }
}

/// A user's own density may hold its Jacobian, and one that is weighted or mixed is a part of a
/// longer derivation.
fn is_whole_distribution(factor: &Factor) -> bool {
    factor.entry == Entry::Added && !factor.is_inner && !factor.density.is_tail
}

/// As in `normal_lpdf(prediction | y, sigma)`, which equals the likelihood of `y`. A prediction is
/// told from a transformed parameter by the data that it is computed from.
fn has_outcome_as_location(facts: &Facts, &Factor { density, frame, .. }: &Factor) -> bool {
    let has_data = |behind: Vec<VariableId>| behind.into_iter().any(|each| facts.is_series(each));
    density
        .location_and_scale()
        .is_some_and(|(location, _)| facts.is_observation(location, frame, Side::Right))
        && facts.behind(density.outcome, frame).is_some_and(has_data)
}

fn with_own_priors(facts: &Facts) -> FxHashSet<VariableId> {
    let subjects = facts.factors.iter().map(|each| facts.subject(each.density.outcome, each.frame));
    subjects.flatten().collect()
}

#[derive(Clone, Copy)]
enum Dependence<'a> {
    Constant,
    /// Data less a prediction. It is the data that gets the distribution, and linearly.
    Residual,
    /// Linear, or not understood.
    Other,
    Nonlinear(&'a Expr, Frame),
}

struct Curvature<'f, 'a> {
    facts: &'f Facts<'a>,
    of_variables: FxHashMap<(VariableId, Frame), Dependence<'a>>,
}

impl<'a> Curvature<'_, 'a> {
    fn of(&mut self, expr: &'a Expr, frame: Frame) -> Dependence<'a> {
        use Dependence::*;
        if let Some(variable) = expr.root_variable() {
            return self.of_variable(expr, variable, frame);
        }
        let mut parts = Vec::new();
        if !asks_for_sizes(expr) {
            expr.for_each_child(&mut |child| parts.push(self.of(child, frame)));
        }
        if parts.iter().all(|part| matches!(part, Constant)) {
            return Constant;
        }
        let is_nonlinear = match (&expr.kind, &parts[..]) {
            (ExprKind::Binary(BinaryOp::Subtract, left, _), [Constant, _])
                if self.facts.is_observation(left, frame, Side::Left) =>
            {
                return Residual;
            }
            (ExprKind::Binary(BinaryOp::Subtract, _, right), [_, Constant])
                if self.facts.is_observation(right, frame, Side::Right) =>
            {
                return Residual;
            }
            (
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..),
                [Residual, _] | [_, Residual],
            ) => return Residual,
            (ExprKind::Binary(BinaryOp::Power | BinaryOp::ElementPower, _, exponent), _) => {
                literal(exponent) != Some(1.0)
            }
            (ExprKind::Binary(BinaryOp::Divide | BinaryOp::ElementDivide, ..), [_, divisor]) => {
                !matches!(divisor, Constant)
            }
            (ExprKind::Binary(BinaryOp::Multiply | BinaryOp::ElementMultiply, ..), _) => {
                !parts.iter().any(|part| matches!(part, Constant))
            }
            _ => call_with(Trait::Nonlinear, expr).is_some(),
        };
        if is_nonlinear {
            return Nonlinear(expr, frame);
        }
        parts.into_iter().find(|part| matches!(part, Nonlinear(..) | Residual)).unwrap_or(Other)
    }

    fn of_variable(&mut self, read: &Expr, variable: VariableId, frame: Frame) -> Dependence<'a> {
        if !self.facts[variable].varies {
            return Dependence::Constant;
        }

        let Some((value, from)) = self.facts.source(variable, frame) else {
            let varies = self.facts.varies_in(read, frame);
            return if varies { Dependence::Other } else { Dependence::Constant };
        };
        if let Some(&known) = self.of_variables.get(&(variable, frame)) {
            return known;
        }
        // A definition may read its own variable.
        self.of_variables.insert((variable, frame), Dependence::Other);
        let found = self.of(value, from);
        self.of_variables.insert((variable, frame), found);
        found
    }
}
