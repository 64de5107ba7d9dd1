//! A nonlinear transform of a parameter on the left of `~`.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::{Code, Diagnostic, Group, Severity};
use stan_program::{BinaryOp, Expr, ExprKind, StmtKind, VariableId};
use stan_signatures::for_each_read;

use crate::facts::Facts;
use crate::patterns::{builtin, literal};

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

Where the parameters also have priors of their own, the statement may be a deliberate penalty, and
gets a hint.",
};

const NONLINEAR: &[&str] = &[
    "log",
    "log2",
    "log10",
    "log1p",
    "log1m",
    "exp",
    "exp2",
    "expm1",
    "sqrt",
    "cbrt",
    "square",
    "pow",
    "inv",
    "inv_sqrt",
    "inv_square",
    "logit",
    "inv_logit",
    "Phi",
    "inv_Phi",
    "tanh",
    "atanh",
    "softmax",
    "inverse",
    "inverse_spd",
];

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let mut curvature = Curvature { facts, of_variables: FxHashMap::default() };
    let mut others = None;
    for density in facts.densities.iter().filter(|density| density.tilde.is_some()) {
        let Dependence::Nonlinear(transform) = curvature.of(density.outcome) else { continue };
        let (adjusted, with_priors) =
            others.get_or_insert_with(|| (adjusted(facts), with_priors(facts)));
        let parameters = facts.parameters_behind(transform);
        let Some(parameters) = parameters.filter(|all| all.is_disjoint(adjusted)) else { continue };
        let is_penalty = parameters.is_subset(with_priors);
        let severity = if is_penalty { Severity::Hint } else { Severity::Warning };
        let message = format!(
            "{} is a nonlinear transform of a parameter, so without a Jacobian it will not have this distribution",
            facts.quote(density.outcome)
        );
        let mut finding = Diagnostic::new(&MISSING_JACOBIAN, severity, density.outcome.span, message)
            .with_help("put the prior on the parameter itself, or add the log of the transform's absolute derivative to `target`");
        if transform.span != density.outcome.span {
            finding = finding.with_related(transform.span, "the transform");
        }
        findings.push(finding);
    }
}

/// The variables behind any term that could be a Jacobian adjustment.
fn adjusted(facts: &Facts) -> FxHashSet<VariableId> {
    let densities: FxHashSet<*const Expr> =
        facts.densities.iter().map(|density| density.call as _).collect();
    let mut read = Vec::new();
    for stmt in facts.contributions.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Tilde(_))) {
        stmt.for_each_expression(&mut |term| {
            if !densities.contains(&(term as *const Expr)) {
                for_each_read(term, &mut |variable| read.push(variable));
            }
        });
    }
    facts.with_all_inputs(read).collect()
}

fn with_priors(facts: &Facts) -> FxHashSet<VariableId> {
    let priors = facts.densities.iter().filter(|density| facts.is_in_target(density));
    priors.filter_map(|density| facts.parameter_in(density.outcome)).collect()
}

#[derive(Clone, Copy)]
enum Dependence<'a> {
    Constant,
    /// Linear, or not understood.
    Other,
    Nonlinear(&'a Expr),
}

struct Curvature<'f, 'a> {
    facts: &'f Facts<'a>,
    of_variables: FxHashMap<VariableId, Dependence<'a>>,
}

impl<'a> Curvature<'_, 'a> {
    fn of(&mut self, expr: &'a Expr) -> Dependence<'a> {
        if let Some(variable) = expr.root_variable() {
            return self.of_variable(variable);
        }
        let mut varying = Vec::new();
        let mut position = 0;
        expr.for_each_child(&mut |child| {
            match self.of(child) {
                Dependence::Constant => {}
                dependence => varying.push((position, dependence)),
            }
            position += 1;
        });
        let Some(&(last_position, _)) = varying.last() else { return Dependence::Constant };
        let is_nonlinear = match &expr.kind {
            ExprKind::Binary(BinaryOp::Power | BinaryOp::ElementPower, _, exponent) => {
                literal(exponent) != Some(1.0)
            }
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::ElementDivide, ..) => last_position == 1,
            ExprKind::Binary(BinaryOp::Multiply | BinaryOp::ElementMultiply, ..) => {
                varying.len() == 2
            }
            _ => builtin(expr).is_some_and(|(name, _)| NONLINEAR.contains(&name)),
        };
        if is_nonlinear {
            return Dependence::Nonlinear(expr);
        }
        let mut inner = varying.into_iter().map(|(_, dependence)| dependence);
        inner.find(|each| matches!(each, Dependence::Nonlinear(_))).unwrap_or(Dependence::Other)
    }

    fn of_variable(&mut self, variable: VariableId) -> Dependence<'a> {
        if !self.facts[variable].varies {
            return Dependence::Constant;
        }
        let Some(value) = self.facts.definition(variable) else { return Dependence::Other };
        if let Some(&known) = self.of_variables.get(&variable) {
            return known;
        }
        // A definition may read its own variable.
        self.of_variables.insert(variable, Dependence::Other);
        let found = self.of(value);
        self.of_variables.insert(variable, found);
        found
    }
}
