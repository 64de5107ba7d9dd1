//! Sizes, sums and other summaries of containers.

use stan_autodiff::{Fault, Real};
use stan_value::matrix::{About, check, dot_self};
use stan_value::{Registry, Value};

use crate::call::{Call, Element, Outcome, add, add_generic, overflow, through_arrays};

pub fn register(registry: &mut Registry) {
    add(registry, "rows", |call| Ok(whole(layout(&call[0]).0)));
    add(registry, "cols", |call| Ok(whole(layout(&call[0]).1)));
    add(registry, "size", |call| {
        let (rows, columns) = layout(&call[0]);
        Ok(whole(rows * columns))
    });
    add(registry, "num_elements", |call| Ok(whole(sizes(&call[0]).iter().product())));
    add(registry, "dims", |call| Ok(Value::array(sizes(&call[0]).into_iter().map(whole))));

    add_generic!(registry, "sum", sum);
    add_generic!(registry, "prod", product);
    add_generic!(registry, "cumulative_sum", cumulative_sum);
    add_generic!(registry, "trace", trace);
    add(registry, "min", |call| extreme(call, i32::min, Real::min, Real::INFINITY));
    add(registry, "max", |call| extreme(call, i32::max, Real::max, Real::NEG_INFINITY));

    add(registry, "mean", |call| Ok(mean(&call[0].numbers())?.into()));
    add(registry, "variance", |call| Ok(variance(&call[0].numbers())?.into()));
    add(registry, "sd", |call| Ok(variance(&call[0].numbers())?.sqrt().into()));
    add(registry, "norm1", |call| {
        Ok(call[0].numbers().iter().map(|x| x.abs()).sum::<Real>().into())
    });
    add(registry, "norm2", |call| Ok(dot_self(&call[0].numbers()).sqrt().into()));
    add(registry, "softmax", |call| each_vector(call, stan_value::matrix::softmax));
    add(registry, "log_softmax", |call| each_vector(call, stan_value::matrix::log_softmax));
}

fn whole(size: usize) -> Value {
    Value::Int(size as i32)
}

/// An array counts as one column, and a scalar as one element.
fn layout(value: &Value) -> (usize, usize) {
    match value {
        Value::Dense(_, matrix) => (matrix.rows, matrix.columns),
        Value::ComplexDense(_, matrix) => (matrix.rows, matrix.columns),
        Value::Array(items) => (items.len(), 1),
        _ => (1, 1),
    }
}

/// As in Stan, a vector has two dimensions, and those inside an empty array are unknown.
fn sizes(value: &Value) -> Vec<usize> {
    let (rows, columns) = layout(value);
    match value {
        Value::Array(items) => {
            [rows].into_iter().chain(items.first().into_iter().flat_map(sizes)).collect()
        }
        Value::Dense(..) | Value::ComplexDense(..) => vec![rows, columns],
        _ => Vec::new(),
    }
}

fn integers(array: &Value) -> impl Iterator<Item = i32> {
    array.items().iter().map(Value::as_int)
}

fn narrowed(wide: i64) -> Outcome {
    i32::try_from(wide).map(Value::Int).map_err(|_| overflow())
}

fn sum<T: Element>(call: Call<'_>) -> Outcome {
    if call.is_integer() {
        return narrowed(integers(&call[0]).map(i64::from).sum());
    }
    Ok(T::total(&call.elements(0)).into())
}

fn product<T: Element>(call: Call<'_>) -> Outcome {
    if call.is_integer() {
        return narrowed(integers(&call[0]).map(i64::from).fold(1, i64::saturating_mul));
    }
    Ok(call.elements::<T>(0).iter().copied().reduce(T::mul).unwrap_or(T::ONE).into())
}

fn cumulative_sum<T: Element>(call: Call<'_>) -> Outcome {
    if call.is_integer() {
        let sums = integers(&call[0]).scan(0, |sum, n| {
            *sum += i64::from(n);
            Some(narrowed(*sum))
        });
        return Ok(Value::array(sums.collect::<Result<Vec<Value>, Fault>>()?));
    }
    let mut sums = call.elements::<T>(0).into_owned();
    (1..sums.len()).for_each(|i| sums[i] = sums[i - 1] + sums[i]);
    call.give_list(sums)
}

fn trace<T: Element>(call: Call<'_>) -> Outcome {
    Ok(T::total(&call.matrix(0).diagonal()).into())
}

fn extreme(
    call: Call<'_>,
    of_integers: fn(i32, i32) -> i32,
    of_reals: fn(Real, Real) -> Real,
    of_nothing: Real,
) -> Outcome {
    if let [a, b] = &*call {
        return Ok(of_integers(a.as_int(), b.as_int()).into());
    }
    if call.is_integer() {
        let empty = || {
            Fault::size("the array of integers is empty, but must have an element").at_argument(0)
        };
        return integers(&call[0]).reduce(of_integers).map(Value::Int).ok_or_else(empty);
    }
    let numbers = call[0].numbers();
    let Some((&first, rest)) = numbers.split_first() else { return Ok(of_nothing.into()) };
    // The derivative goes to the second of equals, which here is the earlier.
    let best = rest.iter().fold(first, |best, &x| of_reals(x, best));
    // In Stan nothing beats a leading NaN, and a later one beats nothing.
    Ok(first.equals(first).select(best, first).into())
}

fn mean(numbers: &[Real]) -> Result<Real, Fault> {
    check::not_empty(numbers).about("container", 0)?;
    Ok(Real::total(numbers) / numbers.len() as f64)
}

fn variance(numbers: &[Real]) -> Result<Real, Fault> {
    let mean = mean(numbers)?;
    if numbers.len() == 1 {
        return Ok(Real::ZERO);
    }
    Ok(numbers.iter().map(|&x| (x - mean).square()).sum::<Real>() / (numbers.len() - 1) as f64)
}

fn each_vector(call: Call<'_>, function: fn(&[Real]) -> Vec<Real>) -> Outcome {
    let each = Call::new(&call, call.result.without_arrays().1);
    through_arrays(&call[0], &mut |vector| each.give_list(function(&vector.numbers())))
}
