//! Finds the values behind a NaN or a term that is not finite.

use stan_autodiff::{Fault, show};
use stan_diagnostics::{Related, Span};
use stan_program::{Callee, Expr, ExprKind, VariableId};
use stan_value::{Shape, Value};

use super::target::elementwise;
use super::{Evaluator, Mode, at};
use crate::names::{element_indices, subscript};
use crate::unassigned;

fn first_bad(value: &Value, is_bad: fn(f64) -> bool) -> Option<usize> {
    value.numbers().iter().position(|x| is_bad(x.current()))
}

impl Evaluator<'_> {
    /// Names the element that was never assigned, or else points to where NaN first arose.
    pub(super) fn note_cause_of_nan(&self, fault: &mut Fault, nan: f64) {
        let Some((id, element)) = unassigned::origin(nan) else {
            return fault.notes.extend(self.first_nan.clone());
        };
        let Some(variable) = self.code.program.variables.get(id.0 as usize) else { return };
        let subscript = self.shape_holding(id, element).map_or(String::new(), |shape| {
            subscript(&shape, &element_indices(&shape, element, true))
        });
        fault.message +=
            &format!(", because `{}{subscript}` is used before it is given a value", variable.name);
        self.note_declaration(fault, Some(id));
    }

    fn shape_holding(&self, id: VariableId, element: usize) -> Option<Shape> {
        let remembered = self.shapes.get(id.0 as usize).cloned().flatten();
        // The slot may be another function's, so it must show the very same NaN.
        let in_frame = || {
            let value = self.frame.get(self.code.slot(id))?;
            let origin = unassigned::origin(value.numbers().get(element)?.current());
            (origin == Some((id, element))).then(|| Shape::of(value))
        };
        remembered.or_else(in_frame).filter(|shape| element < shape.numbers())
    }

    /// When explaining, remembers where a value that is assigned or returned went wrong.
    #[inline]
    pub(super) fn watch(&mut self, value: &Value, source: &Expr) {
        if self.mode == Mode::Explaining {
            self.watch_closely(value, source);
        }
    }

    #[cold]
    fn watch_closely(&mut self, value: &Value, source: &Expr) {
        let is_log_zero = |x: f64| x == f64::NEG_INFINITY;
        if first_bad(value, is_log_zero).is_some() {
            let mut is_passed_on = false;
            source.walk(&mut |part| match &part.kind {
                ExprKind::Variable(id) => {
                    is_passed_on |= first_bad(self.variable(*id), is_log_zero).is_some()
                }
                ExprKind::Call(Callee::User { .. }, _) => is_passed_on = true,
                _ => {}
            });
            if !is_passed_on {
                self.latest_log_zero = Some(source.span);
            }
        }
        let is_computed_nan = |x: f64| x.is_nan() && unassigned::origin(x).is_none();
        if self.first_nan.is_none() && first_bad(value, is_computed_nan).is_some() {
            // Set first, since finding the witnesses evaluates the source again.
            self.first_nan = Some(Related { span: source.span, message: String::new() });
            let culprit = self.innermost(source, f64::is_nan);
            let message = format!("NaN first arises here{}", self.witnesses(culprit, f64::is_nan));
            self.first_nan = Some(Related { span: culprit.span, message });
        }
    }

    /// For a term of the log density that is log(0), infinite or NaN.
    #[cold]
    pub(super) fn not_finite(&mut self, term: f64, amount: &Expr, place: Span) -> Fault {
        let outcome = if term == f64::NEG_INFINITY { "log(0)".to_owned() } else { show(term) };
        let mut fault = Fault::domain(format!("this statement adds {outcome} to the log density"));
        if unassigned::origin(term).is_none() {
            let is_bad: fn(f64) -> bool = |x| !x.is_finite();
            let culprit = self.innermost(amount, is_bad);
            if culprit.span != amount.span && !is_leaf(culprit) {
                fault.message += &format!(" through {}", self.quoted(culprit));
            }
            fault.message += &self.witnesses(culprit, is_bad);
        }
        if term.is_nan() {
            self.note_cause_of_nan(&mut fault, term);
        } else if let Some(span) = self.latest_log_zero {
            fault.notes.push(Related { span, message: "log(0) last arose here".to_owned() });
        }
        at(fault, place)
    }

    #[cold]
    pub(super) fn outside_truncation(
        &self,
        outcome: &Expr,
        value: &Value,
        element: usize,
        bound: f64,
    ) -> Fault {
        let number = value.numbers()[element].current();
        Fault::domain(format!(
            "this statement adds log(0) to the log density, since {} is {}, {} the truncation at {}",
            self.quoted_element(outcome, value, Some(element)),
            show(number),
            if number < bound { "below" } else { "above" },
            show(bound)
        ))
    }

    /// The operation that gives a bad number, although none inside it does.
    fn innermost<'e>(&mut self, expr: &'e Expr, is_bad: fn(f64) -> bool) -> &'e Expr {
        let expr = expr.unpromoted();
        let gives_bad_number = |operand: &&Expr| {
            !is_leaf(operand)
                && self.evaluate(operand).is_ok_and(|value| first_bad(&value, is_bad).is_some())
        };
        match operands(expr).into_iter().find(gives_bad_number) {
            Some(operand) => self.innermost(operand, is_bad),
            None => expr,
        }
    }

    /// The values behind a bad number, as ", where `y[3]` is -1".
    fn witnesses(&mut self, expr: &Expr, is_bad: fn(f64) -> bool) -> String {
        let operands = if is_leaf(expr) { vec![expr] } else { operands(expr) };
        let values = operands.iter().map(|operand| self.evaluate(operand).ok());
        let Some(values) = values.collect::<Option<Vec<Value>>>() else { return String::new() };
        let row = self.bad_row(expr, &values, is_bad);
        let witness = |(operand, value): (&&Expr, &Value)| {
            let element = match value.is_scalar() {
                true => 0,
                false => first_bad(value, is_bad).or(row)?,
            };
            let number = show(value.numbers().get(element)?.current());
            let mut is_literal = true;
            operand.walk(&mut |part| is_literal &= part.root_variable().is_none());
            let name = self.quoted_element(operand, value, Some(element));
            (!is_literal).then(|| format!("{name} is {number}"))
        };
        let witnesses: Vec<String> = operands.iter().zip(&values).filter_map(witness).collect();
        if witnesses.is_empty() {
            String::new()
        } else {
            format!(", where {}", witnesses.join(" and "))
        }
    }

    /// The element of its containers for which a vectorised operation gives a bad number.
    fn bad_row(&mut self, expr: &Expr, values: &[Value], is_bad: fn(f64) -> bool) -> Option<usize> {
        if let ExprKind::Call(callee @ Callee::Builtin(name), arguments) = &expr.kind
            && self.code.builtin(name).is_ok_and(|builtin| builtin.is_univariate)
        {
            return elementwise(values).into_iter().position(|row| {
                self.call_on(callee, row, arguments, expr)
                    .is_ok_and(|term| is_bad(term.as_real().current()))
            });
        }
        let result = self.evaluate(expr).ok()?;
        let is_alike = |value: &Value| value.is_scalar() || Shape::of(value) == Shape::of(&result);
        first_bad(&result, is_bad).filter(|_| values.iter().all(is_alike))
    }
}

/// A variable or a part of one.
fn is_leaf(expr: &Expr) -> bool {
    expr.root_variable().is_some()
}

fn operands(expr: &Expr) -> Vec<&Expr> {
    let mut operands = Vec::new();
    expr.for_each_child(&mut |operand| operands.push(operand));
    operands
}
