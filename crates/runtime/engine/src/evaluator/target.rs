//! What statements add to the log density.

use stan_autodiff::{Fault, Real, as_term};
use stan_diagnostics::Span;
use stan_program::{Callee, Expr, ExprKind, Tilde, Truncation, Type};
use stan_value::Value;

use super::{Evaluated, Evaluator, Mode};

impl Evaluator<'_> {
    #[inline]
    pub(super) fn add_term(&mut self, term: Real, place: Span) {
        self.terms
            .push(self.branches.condition().map_or(term, |condition| condition.select(term, 0.0)));
        if self.mode == Mode::Explaining {
            self.term_places.push(place);
        }
    }

    /// It adds only the new terms, since a loop may read it on every pass.
    pub(super) fn target(&mut self) -> Real {
        let (count, sum) = self.target_so_far;
        self.target_so_far = (self.terms.len(), sum + Real::total(&self.terms[count..]));
        self.target_so_far.1
    }

    /// The terms, for a fold that may merge and renumber them.
    pub(super) fn terms_to_fold(&mut self) -> &mut Vec<Real> {
        self.target_so_far = (0, Real::ZERO);
        &mut self.terms
    }

    pub(super) fn add_jacobian(&mut self, term: Real, place: Span) {
        if self.code.settings.terms.jacobian {
            self.add_term(term, place);
        }
    }

    pub(super) fn increment(&mut self, amount: &Expr, place: Span) -> Evaluated<()> {
        if self.mode == Mode::Tracing && self.increment_in_slices(amount, place)? {
            return Ok(());
        }
        let value = match &amount.kind {
            ExprKind::Call(callee @ Callee::Builtin(name), arguments)
                if self.mode == Mode::Tracing && self.code.builtin(name)?.is_univariate =>
            {
                let values = self.evaluate_all(arguments)?;
                as_term(|| self.call_on(callee, values, arguments, amount))?
            }
            _ => self.evaluate(amount)?,
        };
        for &term in value.numbers().iter() {
            if self.mode == Mode::Explaining && !term.current().is_finite() {
                return Err(self.not_finite(term.current(), amount, place));
            }
            self.add_term(term, place);
        }
        Ok(())
    }

    pub(super) fn tilde(&mut self, tilde: &Tilde, place: Span) -> Evaluated<()> {
        self.increment(&tilde.density, place)?;
        match (&tilde.truncation, &tilde.density.kind) {
            (Some(truncation), ExprKind::Call(_, arguments)) => {
                let masses = self.truncation_masses(truncation, &arguments[0])?;
                let term = masses.map_or(Real::NEG_INFINITY, |masses| match &masses[..] {
                    [first, rest @ ..] if rest.iter().all(|mass| mass == first) => {
                        *first * -(masses.len() as f64)
                    }
                    _ => -Real::total(&masses),
                });
                if self.mode == Mode::Explaining && !term.current().is_finite() {
                    let message = "the truncation's bounds leave no probability between them";
                    return Err(Fault::domain(message));
                }
                self.add_term(term, place);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The logarithm of the mass between the bounds, for each outcome. None if one is outside them.
    pub(super) fn truncation_masses(
        &mut self,
        truncation: &Truncation,
        outcome: &Expr,
    ) -> Evaluated<Option<Vec<Real>>> {
        let value = self.evaluate(outcome)?;
        let outcomes = value.numbers();
        for (side, sign) in [(&truncation.lower, 1.0), (&truncation.upper, -1.0)] {
            let Some((bound, _)) = side else { continue };
            let bound = self.evaluate(bound)?.as_real();
            let is_inside =
                |&y: &Real| y == bound || (sign * (y - bound)).must_lie_within(0.0, f64::INFINITY);
            match outcomes.iter().position(|y| !is_inside(y)) {
                Some(element) if self.mode == Mode::Explaining => {
                    return Err(self.outside_truncation(outcome, &value, element, bound.current()));
                }
                Some(_) => return Ok(None),
                None => {}
            }
        }
        // The lower bound is itself a possible count, so the mass left out ends just below it.
        let below = i32::from(*outcome.ty.without_arrays().1 == Type::Int);
        let masses = match (&truncation.lower, &truncation.upper, &truncation.lcdf_at_lower) {
            (_, Some((_, at_upper)), Some(at_lower)) => {
                let (upper, lower) = (self.tails(at_upper, 0)?, self.tails(at_lower, below)?);
                upper
                    .into_iter()
                    .zip(lower)
                    .map(|(upper, lower)| upper + (lower - upper).log1m_exp())
                    .collect()
            }
            (Some((_, above_lower)), ..) => self.tails(above_lower, below)?,
            (_, Some((_, at_upper)), _) => self.tails(at_upper, 0)?,
            _ => Vec::new(),
        };
        Ok(Some(if masses.len() == 1 { masses.repeat(outcomes.len()) } else { masses }))
    }

    /// A `_lcdf` or `_lccdf` call, with its bound lowered, for each element of its vectorised arguments.
    fn tails(&mut self, call: &Expr, lowered_by: i32) -> Evaluated<Vec<Real>> {
        let ExprKind::Call(callee, arguments) = &call.kind else {
            return Ok(vec![self.evaluate(call)?.as_real()]);
        };
        let mut values = self.evaluate_all(arguments)?;
        if let Value::Int(bound) = &mut values[0] {
            *bound = bound.saturating_sub(lowered_by);
        }
        let rows =
            if matches!(callee, Callee::Builtin(_)) { elementwise(&values) } else { vec![values] };
        rows.into_iter()
            .map(|row| Ok(self.call_on(callee, row, arguments, call)?.as_real()))
            .collect()
    }
}

/// The scalar arguments of each term of a vectorised univariate distribution.
pub(super) fn elementwise(arguments: &[Value]) -> Vec<Vec<Value>> {
    let length = |value: &Value| match value {
        Value::Dense(_, matrix) => Some(matrix.items.len()),
        Value::Array(items) => Some(items.len()),
        _ => None,
    };
    let rows = arguments.iter().filter_map(length).min().unwrap_or(1);
    (0..rows).map(|row| arguments.iter().map(|each| element_at(each, row)).collect()).collect()
}

/// A scalar stands for every row.
pub(super) fn element_at(argument: &Value, row: usize) -> Value {
    match argument {
        Value::Dense(_, matrix) => matrix.items[row].into(),
        Value::Array(items) => items[row].clone(),
        _ => argument.clone(),
    }
}
