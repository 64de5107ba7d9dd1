//! Random arguments of any type.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use stan_autodiff::{Real, Rng};
use stan_program::Type;
use stan_signatures::Signature;
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Form, Value};

const ODD_REALS: [f64; 10] =
    [0.0, 1.0, -1.0, 2.0, -2.5, 1e-300, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const ODD_INTEGERS: [i32; 8] = [0, 1, 2, 3, -1, -2, 7, i32::MIN];

/// How far arguments stray from those that most functions accept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    /// Every container has this size.
    Even(usize),
    /// Each size is drawn anew, so that even one array's elements differ.
    Ragged,
    /// The sizes agree, and some numbers are at or beyond the edges of domains.
    Extreme,
}

pub struct Maker<'a> {
    pub manner: Manner,
    pub rng: &'a mut Rng,
}

impl Maker<'_> {
    pub fn arguments(&mut self, signature: &Signature) -> Vec<Value> {
        signature.parameters.iter().map(|parameter| self.value(&parameter.ty)).collect()
    }

    fn value(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Int if self.is_odd() => (*ODD_INTEGERS.choose(self.rng).unwrap()).into(),
            Type::Int => self.rng.random_range(0..4).into(),
            Type::Real => self.real().into(),
            Type::Complex => self.complex().into(),
            Type::Vector => Value::vector(self.sequence()),
            Type::RowVector => Value::row_vector(self.sequence()),
            Type::Matrix => Value::matrix(self.matrix()),
            Type::ComplexVector => self.complex_dense(Form::Vector),
            Type::ComplexRowVector => self.complex_dense(Form::RowVector),
            Type::ComplexMatrix => self.complex_dense(Form::Matrix),
            // Deep arrays would be large, and show no more.
            Type::Array(element) if element.without_arrays().0 > 1 => {
                Value::array([self.value(element)])
            }
            Type::Array(element) => Value::array((0..self.size()).map(|_| self.value(element))),
            Type::Tuple(members) => Value::tuple(members.iter().map(|member| self.value(member))),
            _ => unreachable!("no argument has the type {ty}"),
        }
    }

    fn is_odd(&mut self) -> bool {
        self.manner == Manner::Extreme && self.rng.random_bool(0.3)
    }

    fn size(&mut self) -> usize {
        match self.manner {
            Manner::Even(size) => size,
            Manner::Ragged => self.rng.random_range(0..4),
            Manner::Extreme => 2,
        }
    }

    fn real(&mut self) -> Real {
        match self.is_odd() {
            true => (*ODD_REALS.choose(self.rng).unwrap()).into(),
            false if self.rng.random_bool(0.2) => self.rng.random_range(1.1..4.0).into(),
            false => self.rng.random_range(0.05..0.95).into(),
        }
    }

    fn complex(&mut self) -> Complex {
        Complex { re: self.real(), im: self.real() }
    }

    /// Half are at once ordered, positive and a simplex.
    fn sequence(&mut self) -> Vec<Real> {
        let mut items: Vec<Real> = (0..self.size()).map(|_| self.real()).collect();
        if self.rng.random_bool(0.5) {
            let total = Real::total(&items);
            items.iter_mut().for_each(|item| *item /= total);
            items.sort_by(|a, b| a.current().total_cmp(&b.current()));
        }
        items
    }

    /// Any matrix, a correlation matrix, its factor, or one whose rows and columns sum to 1.
    fn matrix(&mut self) -> Matrix {
        let (rows, columns, kind) = (self.size(), self.size(), self.rng.random_range(0..4));
        let small = self.real() / 16.0;
        Matrix::from_fn(rows, columns, |row, column| match (kind, row == column) {
            (0, _) => self.real(),
            (1, true) => Real::ONE,
            (2, true) => (1.0 - small * small * row as f64).sqrt(),
            (2, false) if column > row => Real::ZERO,
            (_, true) => 1.0 - small * (columns - 1) as f64,
            (_, false) => small,
        })
    }

    fn complex_dense(&mut self, form: Form) -> Value {
        let rows = if form == Form::RowVector { 1 } else { self.size() };
        let columns = if form == Form::Vector { 1 } else { self.size() };
        Value::ComplexDense(form, Arc::new(Matrix::from_fn(rows, columns, |_, _| self.complex())))
    }
}

pub fn has_type(value: &Value, ty: &Type) -> bool {
    let fits = |form: Form, rows, columns, [vector, row_vector, matrix]: [Type; 3]| match form {
        Form::Vector => *ty == vector && columns == 1,
        Form::RowVector => *ty == row_vector && rows == 1,
        Form::Matrix => *ty == matrix,
    };
    match (value, ty) {
        (Value::Int(_) | Value::TracedInt(_), Type::Int)
        | (Value::Real(_), Type::Real)
        | (Value::Complex(_), Type::Complex) => true,
        (Value::Dense(form, matrix), _) => {
            fits(*form, matrix.rows, matrix.columns, [Type::Vector, Type::RowVector, Type::Matrix])
        }
        (Value::ComplexDense(form, matrix), _) => {
            let types = [Type::ComplexVector, Type::ComplexRowVector, Type::ComplexMatrix];
            fits(*form, matrix.rows, matrix.columns, types)
        }
        (Value::Array(items), Type::Array(element)) => {
            items.iter().all(|item| has_type(item, element))
        }
        (Value::Tuple(members), Type::Tuple(types)) => {
            members.len() == types.len()
                && members.iter().zip(types.iter()).all(|(member, ty)| has_type(member, ty))
        }
        _ => false,
    }
}
