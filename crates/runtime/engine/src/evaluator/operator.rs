//! Operators. Those on scalars are done here, and the rest by their built-in functions.

use stan_autodiff::{Fault, Real};
use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, Type, UnaryOp};
use stan_value::Value;

use super::builtin::Site;
use super::{Evaluated, Evaluator, Mode, at};
use crate::unassigned;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOp, operand: &Expr, whole: &Expr) -> Evaluated {
        let value = self.evaluate(operand)?;
        self.unary_on(operator, value, operand, whole)
    }

    #[inline]
    pub(super) fn unary_on(
        &mut self,
        operator: UnaryOp,
        value: Value,
        operand: &Expr,
        whole: &Expr,
    ) -> Evaluated {
        match (operator, &value) {
            (UnaryOp::Plus, _) => Ok(value),
            (UnaryOp::Minus, Value::Real(x)) => Ok((-*x).into()),
            (UnaryOp::Minus, Value::TracedInt(n)) => Ok(Value::TracedInt(0.0 - *n)),
            (UnaryOp::Not, _) => Ok(self.whole_number(self.compared(&value).equals(0.0))),
            _ => {
                let symbol = if operator == UnaryOp::Minus { "-" } else { "'" };
                let site = Site {
                    name: symbol,
                    arguments: &[operand],
                    result: &whole.ty,
                    span: whole.span,
                };
                self.call_builtin(operator.function(), &[value], &site)
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
        whole: &Expr,
    ) -> Evaluated {
        let first = self.evaluate(left)?;
        if matches!(operator, BinaryOp::And | BinaryOp::Or) {
            return self.short_circuit(operator == BinaryOp::Or, self.compared(&first), right);
        }
        let second = self.evaluate(right)?;
        self.operate(operator, [first, second], [left, right], &whole.ty, whole.span)
    }

    #[inline]
    pub(super) fn operate(
        &mut self,
        operator: BinaryOp,
        values: [Value; 2],
        operands: [&Expr; 2],
        result: &Type,
        span: Span,
    ) -> Evaluated {
        let is_number =
            |value: &Value| matches!(value, Value::Int(_) | Value::Real(_) | Value::TracedInt(_));
        if let [Value::Int(a), Value::Int(b)] = values
            && let Some(outcome) = on_integers(operator, a, b)
        {
            return outcome.map(Value::Int).map_err(|fault| at(fault, span));
        }
        if values.iter().all(is_number) {
            let (a, b) = (values[0].as_real(), values[1].as_real());
            if let Some(compare) = comparison(operator) {
                let truth = compare(self.compared(&values[0]), self.compared(&values[1]));
                // A probe that has skipped a rejection could only guess the way on from NaN.
                if self.mode == Mode::Probing && (a.current().is_nan() || b.current().is_nan()) {
                    return Err(Fault::domain("a comparison with NaN"));
                }
                return Ok(self.whole_number(truth));
            }
            match (on_reals(operator, a, b, *result == Type::Int), result) {
                (Some(n), Type::Int) => {
                    n.usually_within(i32::MIN.into(), i32::MAX.into());
                    return Ok(self.whole_number(n));
                }
                (Some(x), _) => return Ok(x.into()),
                (None, _) => {}
            }
        }
        let divides_by_matrix =
            operator == BinaryOp::Divide && !values.iter().any(Value::is_scalar);
        let function = if divides_by_matrix { "mdivide_right" } else { operator.function() };
        self.call_builtin(
            function,
            &values,
            &Site { name: operator.symbol(), arguments: &operands, result, span },
        )
    }

    /// An integer from a whole `Real`: traced in a trace, and otherwise its value.
    #[inline]
    pub(super) fn whole_number(&mut self, n: Real) -> Value {
        if self.mode == Mode::Tracing && !n.is_constant() {
            self.has_traced_ints = true;
            Value::TracedInt(n)
        } else {
            Value::Int(n.current() as i32)
        }
    }
}

#[inline]
fn on_integers(operator: BinaryOp, a: i32, b: i32) -> Option<Evaluated<i32>> {
    let exact = match operator {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Subtract => a.checked_sub(b),
        BinaryOp::Multiply => a.checked_mul(b),
        BinaryOp::Divide | BinaryOp::IntDivide => a.checked_div(b),
        BinaryOp::Modulo => a.checked_rem(b),
        _ => return None,
    };
    Some(exact.ok_or_else(|| match b {
        0 => Fault::domain(format!("{a} {} 0 divides an integer by zero", operator.symbol())),
        _ if [a, b].contains(&unassigned::INTEGER) => {
            Fault::domain("an integer is used here before it is given a value")
        }
        _ => Fault::domain(format!(
            "{a} {} {b} is too large for an integer, which ends at {}; multiply by 1.0 first to \
             compute in reals",
            operator.symbol(),
            i32::MAX
        )),
    }))
}

#[inline]
fn on_reals(operator: BinaryOp, a: Real, b: Real, is_integer: bool) -> Option<Real> {
    match operator {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Subtract => Some(a - b),
        BinaryOp::Multiply => Some(a * b),
        BinaryOp::Divide if !is_integer => Some(a / b),
        _ => None,
    }
}

#[inline]
fn comparison(operator: BinaryOp) -> Option<fn(Real, Real) -> Real> {
    match operator {
        BinaryOp::Equal => Some(Real::equals),
        BinaryOp::NotEqual => Some(|a, b| 1.0 - a.equals(b)),
        BinaryOp::Less => Some(Real::less),
        BinaryOp::LessOrEqual => Some(Real::less_or_equal),
        BinaryOp::Greater => Some(|a, b| b.less(a)),
        BinaryOp::GreaterOrEqual => Some(|a, b| b.less_or_equal(a)),
        _ => None,
    }
}
