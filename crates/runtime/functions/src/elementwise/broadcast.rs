//! Applies a function of scalars across containers of one shape.

use std::array::from_fn;
use std::borrow::Cow;
use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Form, Registry, Value};

use crate::elementwise::checks::length_mismatch;

pub trait Input: Copy {
    fn of_scalar(value: &Value) -> Self;

    fn of_container(value: &Value) -> Cow<'_, [Self]>;
}

impl Input for Real {
    fn of_scalar(value: &Value) -> Real {
        value.as_real()
    }

    fn of_container(value: &Value) -> Cow<'_, [Real]> {
        value.numbers()
    }
}

impl Input for Complex {
    fn of_scalar(value: &Value) -> Complex {
        value.as_complex()
    }

    fn of_container(value: &Value) -> Cow<'_, [Complex]> {
        match value {
            Value::ComplexDense(_, matrix) => Cow::Borrowed(&matrix.items),
            _ => value.numbers().iter().map(|&x| x.into()).collect(),
        }
    }
}

pub trait Output: Copy + Into<Value> {
    fn dense(form: Form, matrix: Matrix<Self>) -> Value;
}

impl Output for Real {
    fn dense(form: Form, matrix: Matrix) -> Value {
        Value::dense(form, matrix)
    }
}

impl Output for Complex {
    fn dense(form: Form, matrix: Matrix<Complex>) -> Value {
        Value::ComplexDense(form, Arc::new(matrix))
    }
}

/// A result that is an integer, which may be traced.
#[derive(Clone, Copy)]
pub struct Whole(pub Real);

impl From<Whole> for Value {
    fn from(Whole(n): Whole) -> Value {
        Value::int_from(n)
    }
}

impl Output for Whole {
    fn dense(form: Form, matrix: Matrix<Whole>) -> Value {
        Value::dense(form, matrix.map(|Whole(n)| n))
    }
}

type Function<'a, T, U, const N: usize> = &'a dyn Fn([T; N]) -> Result<U, Fault>;

/// Scalars are repeated. A fault that names a container argument is given the element too.
pub fn broadcast<T: Input, U: Output, const N: usize>(
    arguments: &[Value],
    function: Function<'_, T, U, N>,
) -> Result<Value, Fault> {
    let mut done = 0;
    walk(from_fn(|i| &arguments[i]), function, &mut done).map_err(|fault| match fault.argument {
        Some(i) if fault.kind == stan_autodiff::FaultKind::Domain && !arguments[i].is_scalar() => {
            fault.at_element(done)
        }
        _ => fault,
    })
}

fn walk<T: Input, U: Output, const N: usize>(
    arguments: [&Value; N],
    function: Function<'_, T, U, N>,
    done: &mut usize,
) -> Result<Value, Fault> {
    let Some(first) = arguments.iter().position(|value| !value.is_scalar()) else {
        let result = function(arguments.map(T::of_scalar))?;
        *done += 1;
        return Ok(result.into());
    };
    if let Some(dense) = arguments.iter().position(|value| layout(value).is_some()) {
        return walk_dense(arguments, dense, function, done);
    }
    let length = arguments[first].items().len();
    for (i, value) in arguments.iter().enumerate() {
        if !value.is_scalar() && value.items().len() != length {
            return Err(length_mismatch((first, length), (i, value.items().len())));
        }
    }
    let element = |k: usize| arguments.map(|x| if x.is_scalar() { x } else { &x.items()[k] });
    let results = (0..length).map(|k| walk(element(k), function, done));
    Ok(Value::Array(Arc::new(results.collect::<Result<_, _>>()?)))
}

fn layout(value: &Value) -> Option<(Form, usize, usize)> {
    match value {
        Value::Dense(form, matrix) => Some((*form, matrix.rows, matrix.columns)),
        Value::ComplexDense(form, matrix) => Some((*form, matrix.rows, matrix.columns)),
        _ => None,
    }
}

/// An array of integers may accompany a vector, and an array of rows of them a matrix.
fn walk_dense<T: Input, U: Output, const N: usize>(
    arguments: [&Value; N],
    dense: usize,
    function: Function<'_, T, U, N>,
    done: &mut usize,
) -> Result<Value, Fault> {
    let (form, rows, columns) = layout(arguments[dense]).unwrap_or((Form::Matrix, 0, 0));
    let mut sources: [Cow<'_, [T]>; N] = from_fn(|_| Cow::Borrowed(&[][..]));
    for (i, &value) in arguments.iter().enumerate() {
        if value.is_scalar() {
            sources[i] = vec![T::of_scalar(value)].into();
            continue;
        }
        sources[i] = T::of_container(value);
        let shape = match layout(value) {
            _ if form != Form::Matrix => {
                if sources[i].len() != rows * columns {
                    return Err(length_mismatch((dense, rows * columns), (i, sources[i].len())));
                }
                continue;
            }
            Some((_, rows, columns)) => (rows, columns),
            None => {
                let mut lengths = value.items().iter().map(|row| row.items().len());
                (lengths.len(), lengths.find(|&length| length != columns).unwrap_or(columns))
            }
        };
        if shape != (rows, columns) {
            return Err(Fault::size(format!(
                "argument {} is {rows} by {columns} and argument {} is {} by {}, but they must have the same size",
                dense + 1, i + 1, shape.0, shape.1
            ))
            .at_argument(i));
        }
        if layout(value).is_none() {
            sources[i] = Matrix::new(columns, rows, sources[i].to_vec()).transposed().items.into();
        }
    }
    let mut results = Vec::with_capacity(rows * columns);
    for k in 0..rows * columns {
        results.push(function(from_fn(|i| sources[i][k.min(sources[i].len() - 1)]))?);
        *done += 1;
    }
    Ok(U::dense(form, Matrix::new(rows, columns, results)))
}

/// Registers a function of reals that can fail, in all its vectorised forms.
pub fn add_checked<const N: usize>(
    registry: &mut Registry,
    name: &str,
    function: fn([Real; N]) -> Result<Real, Fault>,
) {
    registry.add(name, move |arguments, _| broadcast(arguments, &function));
}

/// Registers a function of reals in all its vectorised forms.
pub fn add<const N: usize>(registry: &mut Registry, name: &str, function: fn([Real; N]) -> Real) {
    registry.add(name, move |arguments, _| broadcast(arguments, &|x| Ok(function(x))));
}

pub fn is_complex(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(is_complex),
        _ => matches!(value, Value::Complex(_) | Value::ComplexDense(..)),
    }
}
