//! Expressions other than operators, calls and indexing.

use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_program::{Expr, ExprKind, Type};
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Form, Value};

use super::{Evaluated, Evaluator, Mode, at};

impl Evaluator<'_> {
    /// Leaves are inlined into their users, which is most of the evaluator's speed.
    #[inline(always)]
    pub fn evaluate(&mut self, expr: &Expr) -> Evaluated {
        match expr.kind {
            ExprKind::Int(n) => Ok(Value::Int(n)),
            ExprKind::Variable(id) => Ok(self.variable(id).clone()),
            _ => self.evaluate_compound(expr),
        }
    }

    #[inline]
    pub fn integer(&mut self, expr: &Expr) -> Evaluated<i32> {
        match expr.kind {
            ExprKind::Variable(id) => Ok(self.variable(id).as_int()),
            _ => Ok(self.evaluate(expr)?.as_int()),
        }
    }

    pub(super) fn evaluate_all(&mut self, exprs: &[Expr]) -> Evaluated<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.evaluate(expr)?);
        }
        Ok(values)
    }

    fn evaluate_compound(&mut self, expr: &Expr) -> Evaluated {
        if self.mode == Mode::Tracing
            && matches!(
                (&expr.kind, &expr.ty),
                (_, Type::Vector) | (ExprKind::Call(..), Type::Real)
            )
            && let Some(value) = self.evaluate_in_slices(expr)?
        {
            return Ok(value);
        }
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Variable(_) => self.evaluate(expr),
            ExprKind::Real(x) => Ok((*x).into()),
            ExprKind::Imaginary(x) => Ok(Complex { re: Real::ZERO, im: (*x).into() }.into()),
            ExprKind::Function(function, effect) => Ok(self.function_value(*function, *effect)),
            ExprKind::Target => Ok(self.target().into()),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, expr),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, expr),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr),
            ExprKind::Index(base, indices) => self.indexed(base, indices, expr.span),
            ExprKind::Member(tuple, member) => Ok(self.evaluate(tuple)?.items()[*member].clone()),
            ExprKind::Array(items) => Ok(Value::Array(Arc::new(self.evaluate_all(items)?))),
            ExprKind::Tuple(members) => Ok(Value::Tuple(Arc::new(self.evaluate_all(members)?))),
            ExprKind::Row(items) => row_literal(&self.evaluate_all(items)?, &expr.ty)
                .map_err(|fault| at(fault, expr.span)),
            ExprKind::Promote(operand) => Ok(promote(self.evaluate(operand)?, &expr.ty)),
            ExprKind::Error => Err(at(Fault::fatal("this expression has an error"), expr.span)),
        }
    }
}

pub(super) fn promote(value: Value, ty: &Type) -> Value {
    match (&value, ty) {
        (Value::Int(_) | Value::TracedInt(_), Type::Real) => value.as_real().into(),
        (Value::Int(_) | Value::TracedInt(_) | Value::Real(_), Type::Complex) => {
            value.as_complex().into()
        }
        (
            Value::Dense(form, matrix),
            Type::ComplexVector | Type::ComplexRowVector | Type::ComplexMatrix,
        ) => Value::ComplexDense(*form, Arc::new(matrix.map(Complex::from))),
        (Value::Array(items), Type::Array(element)) => {
            Value::array(items.iter().map(|item| promote(item.clone(), element)))
        }
        (Value::Tuple(members), Type::Tuple(types)) => Value::tuple(
            members.iter().zip(types.iter()).map(|(member, ty)| promote(member.clone(), ty)),
        ),
        _ => value,
    }
}

pub(super) fn row_literal(items: &[Value], ty: &Type) -> Evaluated {
    match ty {
        Type::Matrix => {
            Ok(Value::matrix(stack(items.iter().map(|row| row.numbers().into_owned()).collect())?))
        }
        Type::ComplexMatrix => {
            let complex_row = |row: &Value| match row {
                Value::ComplexDense(_, row) => row.items.clone(),
                _ => row.as_matrix().map(Complex::from).items,
            };
            Ok(Value::ComplexDense(
                Form::Matrix,
                Arc::new(stack(items.iter().map(complex_row).collect())?),
            ))
        }
        Type::ComplexRowVector => {
            let row = Matrix::new(1, items.len(), items.iter().map(Value::as_complex).collect());
            Ok(Value::ComplexDense(Form::RowVector, Arc::new(row)))
        }
        _ => Ok(Value::row_vector(items.iter().map(Value::as_real).collect())),
    }
}

fn stack<T: Copy>(rows: Vec<Vec<T>>) -> Evaluated<Matrix<T>> {
    let columns = rows.first().map_or(0, Vec::len);
    match rows.iter().position(|row| row.len() != columns) {
        Some(odd) => Err(Fault::size(format!(
            "row {} of this matrix has {} elements, but row 1 has {columns}",
            odd + 1,
            rows[odd].len()
        ))),
        None => Ok(Matrix::from_fn(rows.len(), columns, |row, column| rows[row][column])),
    }
}
