//! Containers made from a few numbers.

use stan_autodiff::{Domain, Fault, Real, show};
use stan_value::matrix::Matrix;
use stan_value::{Form, Registry, Shape, Value};

use crate::call::{Call, Element, Outcome, add, add_generic, must_match, require_memory_for};
use crate::memory_limit;

pub fn register(registry: &mut Registry) {
    for [zeros, ones, one_hot_name] in [
        ["zeros_vector", "ones_vector", "one_hot_vector"],
        ["zeros_row_vector", "ones_row_vector", "one_hot_row_vector"],
        ["zeros_array", "ones_array", "one_hot_array"],
        ["zeros_int_array", "ones_int_array", "one_hot_int_array"],
    ] {
        add(registry, zeros, |call| call.give_list(vec![Real::ZERO; length(call, 0)?]));
        add(registry, ones, |call| call.give_list(vec![Real::ONE; length(call, 0)?]));
        add(registry, one_hot_name, one_hot);
    }
    for name in
        ["linspaced_vector", "linspaced_row_vector", "linspaced_array", "linspaced_int_array"]
    {
        add(registry, name, evenly_spaced);
    }
    add(registry, "uniform_simplex", |call| {
        let size = length(call, 1)?;
        call.give_list(vec![Real::from(1.0 / size as f64); size])
    });
    add(registry, "identity_matrix", |call| {
        let size = length(call, 0)?;
        require_memory_for::<Real>(size, size)?;
        call.give(Matrix::<Real>::identity(size, size))
    });
    add(registry, "rep_array", repeat_in_array);
    add_generic!(registry, "rep_vector", repeat_in_vector);
    add_generic!(registry, "rep_row_vector", repeat_in_vector);
    add_generic!(registry, "rep_matrix", repeat_in_matrix);
    add_generic!(registry, "diag_matrix", diagonal_matrix);
    add_generic!(registry, "add_diag", add_to_diagonal);
    add_generic!(registry, "symmetrize_from_lower_tri", symmetrize);
}

/// The size that the first argument gives.
fn length(call: Call<'_>, least: usize) -> Result<usize, Fault> {
    let size = call.at_least(least, 0, "size")?;
    require_memory_for::<Real>(size, 1).map(|()| size)
}

fn one_hot(call: Call<'_>) -> Outcome {
    let mut items = vec![Real::ZERO; length(call, 1)?];
    let hot = call.index(1, "index", items.len())?;
    items[hot] = Real::ONE;
    call.give_list(items)
}

fn evenly_spaced(call: Call<'_>) -> Outcome {
    let size = length(call, 0)?;
    let low = call.real(1, Domain::FINITE, "lower end")?.value();
    let high = call.real(2, Domain::FINITE, "upper end")?.value();
    if high < low {
        let (high, low) = (show(high), show(low));
        let message = format!("the upper end is {high}, but must be at least the lower end, {low}");
        return Err(Fault::domain(message).at_argument(2));
    }
    let (count, width) = (size as f64, high - low);
    let step = width / (count - 1.0);
    let item = |i: f64| match call.is_integer() {
        _ if size == 1 => high,
        // Integers are spaced or repeated evenly, and so can stop short of the upper end.
        true if step >= 1.0 => low + i * step.floor(),
        true => low + (i / ((count + width) / (width + 1.0)).floor()).floor(),
        false if i == count - 1.0 => high,
        false => low + i * step,
    };
    call.give_list((0..size).map(|i| Real::from(item(i as f64))).collect())
}

fn repeat_in_array(call: Call<'_>) -> Outcome {
    let sizes =
        (1..call.len()).map(|i| call.count(i, "size")).collect::<Result<Vec<usize>, Fault>>()?;
    // What lies inside an empty array is never built.
    let outer = sizes.iter().take_while(|&&size| size > 0).count();
    let innermost = if outer < sizes.len() { Value::array::<Value>([]) } else { call[0].clone() };
    let nested = |element, &size| Shape::Array(size, Box::new(element));
    let shape = sizes[..outer].iter().rev().fold(Shape::of(&innermost), nested);
    memory_limit::require(memory_limit::footprint(&shape), "the result")?;
    Ok(sizes[..outer]
        .iter()
        .rev()
        .fold(innermost, |item, &size| Value::array(std::iter::repeat_n(item, size))))
}

fn repeat_in_vector<T: Element>(call: Call<'_>) -> Outcome {
    let size = call.count(1, "size")?;
    require_memory_for::<T>(size, 1)?;
    call.give_list(vec![T::of(&call[0]); size])
}

fn repeat_in_matrix<T: Element>(call: Call<'_>) -> Outcome {
    let items = call.elements::<T>(0);
    let (rows, columns, strides) = match call[0] {
        Value::Dense(Form::Vector, _) | Value::ComplexDense(Form::Vector, _) => {
            (items.len(), call.count(1, "number of columns")?, [1, 0])
        }
        Value::Dense(..) | Value::ComplexDense(..) => {
            (call.count(1, "number of rows")?, items.len(), [0, 1])
        }
        _ => (call.count(1, "number of rows")?, call.count(2, "number of columns")?, [0, 0]),
    };
    require_memory_for::<T>(rows, columns)?;
    call.give(Matrix::from_fn(rows, columns, |i, j| items[i * strides[0] + j * strides[1]]))
}

fn diagonal_matrix<T: Element>(call: Call<'_>) -> Outcome {
    let items = call.elements::<T>(0);
    require_memory_for::<T>(items.len(), items.len())?;
    call.give(Matrix::from_fn(
        items.len(),
        items.len(),
        |i, j| if i == j { items[i] } else { T::ZERO },
    ))
}

fn add_to_diagonal<T: Element>(call: Call<'_>) -> Outcome {
    let (mut matrix, amounts) = (call.matrix::<T>(0).clone(), call.elements::<T>(1));
    let size = matrix.rows.min(matrix.columns);
    if !call[1].is_scalar() {
        must_match(("the vector's size", amounts.len()), ("the diagonal's", size), 1)?;
    }
    for (i, &amount) in (0..size).zip(amounts.iter().cycle()) {
        matrix[(i, i)] = matrix[(i, i)] + amount;
    }
    call.give(matrix)
}

fn symmetrize<T: Element>(call: Call<'_>) -> Outcome {
    call.give(call.square::<T>(0)?.mirrored())
}
