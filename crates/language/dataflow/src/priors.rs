//! Which densities are priors and which are likelihoods.

use rustc_hash::FxHashSet;
use stan_program::{BinaryOp, Expr, ExprKind, Origin, Type, VariableId};

use crate::{Factor, Flow, Frame, Term};

/// How many names and operations one question looks through.
const MOST_STEPS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactorKind {
    /// The outcome depends on parameters.
    Prior,
    /// The outcome is data, or is a residual: data less a prediction.
    Likelihood,
    /// No parameter enters it, as in the constant of a truncated prior.
    Constant,
}

/// A side of `left - right`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl<'a> Flow<'a> {
    pub fn kind_of(&self, factor: &Factor<'a>) -> FactorKind {
        let Factor { density, frame, .. } = *factor;
        let varies = |expr| self.varies_in(expr, frame);
        match varies(density.outcome) {
            true if self.is_residual(density.outcome, frame) => FactorKind::Likelihood,
            true => FactorKind::Prior,
            false if density.arguments.iter().any(varies) => FactorKind::Likelihood,
            false => FactorKind::Constant,
        }
    }

    /// The variable that an expression is, or is a part of, under any other names: an argument, a
    /// loop's variable or a local copy.
    pub fn subject(&self, mut expr: &'a Expr, mut frame: Frame) -> Option<VariableId> {
        for _ in 0..MOST_STEPS {
            let variable = expr.root_variable()?;
            let is_local = self.program[variable].origin == Origin::Local;
            let copied = self
                .definition(variable)
                .filter(|value| is_local && value.root_variable().is_some());
            (expr, frame) =
                match (self.argument(variable, frame), self[variable].container.or(copied)) {
                    (Some(given), _) => given,
                    (None, Some(source)) => (source, frame),
                    (None, None) => return Some(variable),
                };
        }
        None
    }

    /// Whether it is data less something computed from parameters, perhaps shifted or scaled further.
    fn is_residual(&self, expr: &'a Expr, frame: Frame) -> bool {
        self.holds_residual(expr, frame, &mut MOST_STEPS.clone())
    }

    fn holds_residual(&self, expr: &'a Expr, frame: Frame, steps: &mut usize) -> bool {
        let Some(left) = steps.checked_sub(1) else { return false };
        *steps = left;
        let mut holds = |part, frame| self.holds_residual(part, frame, steps);
        if let Some(variable) = expr.root_variable() {
            let assignments = self[variable].assignments.iter().take(MOST_STEPS);
            let mut values = assignments.map(|each| each.value).chain(self[variable].container);
            return match self.argument(variable, frame) {
                Some((given, caller)) => holds(given, caller),
                None => self[variable].varies && values.any(|value| holds(value, frame)),
            };
        }
        use BinaryOp::*;
        match &expr.unpromoted().kind {
            ExprKind::Binary(Subtract, left, right)
                if self.is_observation(left, frame, Side::Left)
                    || self.is_observation(right, frame, Side::Right) =>
            {
                self.varies_in(expr, frame)
            }
            ExprKind::Binary(Add | Subtract | Multiply | ElementMultiply, left, right) => {
                holds(left, frame) || holds(right, frame)
            }
            ExprKind::Binary(Divide | ElementDivide, inner, _) | ExprKind::Unary(_, inner) => {
                holds(inner, frame)
            }
            ExprKind::Call(_, arguments) if arguments.len() == 1 => holds(&arguments[0], frame),
            _ => false,
        }
    }

    /// Whether one side of a difference makes it a residual: it comes from data alone.
    pub fn is_observation(&self, expr: &Expr, frame: Frame, side: Side) -> bool {
        // One number on the right is more likely a prior's mean.
        let is_data = |&each: &VariableId| {
            self.is_series(each)
                || side == Side::Left && self.is_given(each) && self.program[each].ty == Type::Real
        };
        !self.varies_in(expr, frame)
            && self.behind(expr, frame).is_some_and(|all| all.iter().any(is_data))
    }

    /// The variables behind all that the target reads outside densities.
    pub fn behind_formulas(&self) -> FxHashSet<VariableId> {
        self.behind_others(self.terms.iter())
    }

    /// The parameters that have a prior, or may have one: those behind the outcome of a prior, in a
    /// formula that is added to the target and holds no observations, or given to unknown code.
    pub fn parameters_with_priors(&self) -> FxHashSet<VariableId> {
        let series = self.variables().filter(|&each| self.is_series(each)).map(|each| each.0);
        let is_from_data = self.edges.downstream(series.collect(), |_| true);
        let mut found = self.behind_others(self.terms.iter().filter(|term| {
            let has_densities = !term.factors.is_empty() || term.shares_with.is_some();
            let has_data = term.others.iter().any(|each| is_from_data[each.0 as usize]);
            term.is_opaque || !has_densities && !has_data
        }));
        let priors = self.factors.iter().filter(|factor| self.kind_of(factor) == FactorKind::Prior);
        found.extend(self.all_behind(priors.map(|factor| (factor.density.outcome, factor.frame))));
        found.retain(|&each| self.is_parameter(each));
        found
    }

    fn behind_others<'t>(
        &self,
        terms: impl Iterator<Item = &'t Term<'t>>,
    ) -> FxHashSet<VariableId> {
        let is_behind =
            self.edges.upstream(terms.flat_map(|term| &term.others).map(|each| each.0).collect());
        self.variables().filter(|each| is_behind[each.0 as usize]).collect()
    }
}
