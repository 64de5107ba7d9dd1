//! A type with its sizes known.

use crate::matrix::{Complex, Matrix};
use stan_autodiff::Real;

use crate::{Form, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Int,
    Real,
    Complex,
    Dense { form: Form, rows: usize, columns: usize, complex: bool },
    Array(usize, Box<Shape>),
    Tuple(Vec<Shape>),
}

impl Shape {
    /// How many numbers a value holds, a complex one counting twice. Saturates.
    pub fn numbers(&self) -> usize {
        match self {
            Shape::Int | Shape::Real => 1,
            Shape::Complex => 2,
            Shape::Dense { rows, columns, complex, .. } => {
                rows.saturating_mul(*columns).saturating_mul(1 + usize::from(*complex))
            }
            Shape::Array(size, element) => size.saturating_mul(element.numbers()),
            Shape::Tuple(members) => {
                members.iter().map(Shape::numbers).fold(0, usize::saturating_add)
            }
        }
    }

    /// A value whose numbers come from `next`, in the order of `Value::numbers`.
    pub fn fill(&self, next: &mut dyn FnMut() -> Real) -> Value {
        let mut next_complex = || Complex { re: next(), im: next() };
        match *self {
            Shape::Complex => next_complex().into(),
            Shape::Dense { form, rows, columns, complex: true } => Value::ComplexDense(
                form,
                Matrix::from_fn(rows, columns, |_, _| next_complex()).into(),
            ),
            Shape::Int => Value::int_from(next()),
            Shape::Real => next().into(),
            Shape::Dense { form, rows, columns, .. } => {
                Value::dense(form, Matrix::from_fn(rows, columns, |_, _| next()))
            }
            Shape::Array(size, ref element) => Value::array((0..size).map(|_| element.fill(next))),
            Shape::Tuple(ref members) => {
                Value::tuple(members.iter().map(|member| member.fill(next)))
            }
        }
    }

    /// What an empty array holds is unknown, and counts as `Real`.
    pub fn of(value: &Value) -> Shape {
        let dense = |form, rows, columns, complex| Shape::Dense { form, rows, columns, complex };
        match value {
            Value::Int(_) | Value::TracedInt(_) => Shape::Int,
            Value::Real(_) => Shape::Real,
            Value::Complex(_) => Shape::Complex,
            Value::Dense(form, matrix) => dense(*form, matrix.rows, matrix.columns, false),
            Value::ComplexDense(form, matrix) => dense(*form, matrix.rows, matrix.columns, true),
            Value::Array(items) => {
                Shape::Array(items.len(), Box::new(items.first().map_or(Shape::Real, Shape::of)))
            }
            Value::Tuple(members) => Shape::Tuple(members.iter().map(Shape::of).collect()),
            Value::Function(_) => Shape::Tuple(Vec::new()),
        }
    }
}
