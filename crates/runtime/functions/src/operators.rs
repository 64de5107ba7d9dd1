//! The arithmetic operators, and other functions that pair elements.

use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_value::{Registry, Value};

use crate::call::{
    Call, Element, Outcome, add, add_generic, different_sizes, overflow, through_arrays,
};
use crate::products::checked_product;

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

pub fn register(registry: &mut Registry) {
    add_generic!(registry, "add", elementwise, Operator::Add);
    add_generic!(registry, "subtract", elementwise, Operator::Subtract);
    add_generic!(registry, "elt_multiply", elementwise, Operator::Multiply);
    add_generic!(registry, "elt_divide", elementwise, Operator::Divide);
    add_generic!(registry, "divide", elementwise, Operator::Divide);
    add_generic!(registry, "multiply", multiply);
    add_generic!(registry, "transpose", transpose);
    add(registry, "plus", |call| Ok(call[0].clone()));
    add(registry, "minus", |call| through_arrays(&call[0], &mut negate));
    add(registry, "log_sum_exp", |call| match &*call {
        [a, b] => pair(a, b, &|a: Real, b: Real| a.log_sum_exp(b)),
        _ => Ok(stan_value::matrix::log_sum_exp(&call[0].numbers()).into()),
    });
}

fn negate(value: &Value) -> Outcome {
    match value {
        Value::Int(n) => n.checked_neg().map(Value::Int).ok_or_else(overflow),
        _ => Ok(value.map_reals(&mut |x| -x)),
    }
}

fn elementwise<T: Element>(call: Call<'_>, operator: Operator) -> Outcome {
    let (a, b) = (&call[0], &call[1]);
    match operator {
        _ if call.is_integer() => on_integers(operator, a.as_int(), b.as_int()),
        Operator::Add if call.iter().any(has_structural_zeros) => pair(a, b, &add_sparse::<T>),
        Operator::Add => pair(a, b, &|a: T, b: T| a + b),
        Operator::Subtract => pair(a, b, &|a: T, b: T| a - b),
        Operator::Multiply => pair(a, b, &|a: T, b: T| a * b),
        Operator::Divide => pair(a, b, &|a: T, b: T| a / b),
    }
}

/// Zeros in a square matrix or a whole vector of them need not be recorded. Those scattered in
/// data are, so that every element has one formula.
fn has_structural_zeros(value: &Value) -> bool {
    let Value::Dense(_, matrix) = value else { return false };
    (matrix.rows > 1 && matrix.rows == matrix.columns) || is_zero(value)
}

fn is_zero(value: &Value) -> bool {
    value.numbers().iter().all(|&x| x == Real::ZERO)
}

fn add_sparse<T: Element>(a: T, b: T) -> T {
    match (a == T::ZERO, b == T::ZERO) {
        (true, _) => b,
        (_, true) => a,
        _ => a + b,
    }
}

fn on_integers(operator: Operator, a: i32, b: i32) -> Outcome {
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide if b == 0 => {
            return Err(Fault::domain(format!("the integer {a} is divided by 0")).at_argument(1));
        }
        Operator::Divide => a.checked_div(b),
    };
    result.map(Value::Int).ok_or_else(overflow)
}

/// Combines containers of one size, or a scalar with each element of a container.
fn pair<T: Element>(a: &Value, b: &Value, combine: &impl Fn(T, T) -> T) -> Outcome {
    let container = if a.is_scalar() { b } else { a };
    let form = match (container, b) {
        (Value::Dense(form, _) | Value::ComplexDense(form, _), _) => *form,
        (Value::Array(_), _) if a.is_scalar() => {
            return through_arrays(b, &mut |b| pair(a, b, combine));
        }
        (Value::Array(first), Value::Array(second)) if first.len() == second.len() => {
            let results = first.iter().zip(second.iter()).map(|(a, b)| pair(a, b, combine));
            return Ok(Value::Array(Arc::new(results.collect::<Result<_, _>>()?)));
        }
        (Value::Array(_), Value::Array(_)) => return Err(different_sizes(a, b)),
        (Value::Array(_), _) => return through_arrays(a, &mut |a| pair(a, b, combine)),
        _ => return Ok(combine(T::of(a), T::of(b)).into()),
    };
    let result = if a.is_scalar() {
        let a = T::of(a);
        T::matrix(b).map(|b| combine(a, b))
    } else if b.is_scalar() {
        let b = T::of(b);
        T::matrix(a).map(|a| combine(a, b))
    } else {
        let (first, second) = (T::matrix(a), T::matrix(b));
        if (first.rows, first.columns) != (second.rows, second.columns) {
            return Err(different_sizes(a, b));
        }
        first.zip(second, combine)
    };
    Ok(T::dense(form, result))
}

fn multiply<T: Element>(call: Call<'_>) -> Outcome {
    if !call.iter().any(Value::is_scalar) {
        call.give(checked_product::<T>(call.matrix(0), call.matrix(1))?)
    } else if call.iter().any(has_structural_zeros) && !call.iter().any(is_zero) {
        // A factor that is NaN still shows, in the elements that are not 0.
        pair(&call[0], &call[1], &T::scale_sparse)
    } else {
        elementwise::<T>(call, Operator::Multiply)
    }
}

fn transpose<T: Element>(call: Call<'_>) -> Outcome {
    call.give(call.matrix::<T>(0).transposed())
}
