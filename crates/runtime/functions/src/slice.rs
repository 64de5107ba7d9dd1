//! Taking containers apart and joining them.

use std::borrow::Cow;
use std::ops::Range;

use stan_autodiff::Fault;
use stan_value::matrix::Matrix;
use stan_value::{Registry, Shape, Value};

use crate::call::{
    Call, Element, Outcome, add, add_generic, dimensions, must_match, require_memory_for, size_text,
};
use crate::memory_limit;

/// Chooses the positions to keep, given how many there are.
type Choice = fn(Call<'_>, usize) -> Result<Range<usize>, Fault>;

pub fn register(registry: &mut Registry) {
    add_generic!(registry, "head", part, |call, size| Ok(0..taken(call, 1, "element", size)?));
    add_generic!(registry, "tail", part, |call, size| Ok(
        size - taken(call, 1, "element", size)?..size
    ));
    add_generic!(registry, "segment", part, |call, size| span(call, [1, 2], "element", size));
    add_generic!(registry, "row", block, |call, size| one(call, 1, "row", size), all);
    add_generic!(registry, "col", block, all, |call, size| one(call, 1, "column", size));
    add_generic!(
        registry,
        "sub_row",
        block,
        |call, size| one(call, 1, "row", size),
        |call, size| { span(call, [2, 3], "column", size) }
    );
    add_generic!(
        registry,
        "sub_col",
        block,
        |call, size| span(call, [1, 3], "row", size),
        |call, size| { one(call, 2, "column", size) }
    );
    add_generic!(
        registry,
        "block",
        block,
        |call, size| span(call, [1, 3], "row", size),
        |call, size| { span(call, [2, 4], "column", size) }
    );
    add_generic!(registry, "diagonal", diagonal);
    add_generic!(registry, "reverse", reverse);
    add_generic!(registry, "append_row", append_row);
    add_generic!(registry, "append_col", append_column);
    add(registry, "append_array", append_array);
}

fn all(_: Call<'_>, size: usize) -> Result<Range<usize>, Fault> {
    Ok(0..size)
}

fn one(call: Call<'_>, position: usize, unit: &str, size: usize) -> Result<Range<usize>, Fault> {
    call.index(position, unit, size).map(|index| index..index + 1)
}

fn taken(call: Call<'_>, position: usize, unit: &str, available: usize) -> Result<usize, Fault> {
    let count = call[position].as_int();
    usize::try_from(count).ok().filter(|&count| count <= available).ok_or_else(|| {
        Fault::size(format!(
            "the number of {unit}s to take is {count}, but must be between 0 and {available}"
        ))
        .at_argument(position)
    })
}

/// From the arguments that give the first index and the count.
fn span(
    call: Call<'_>,
    [first, count]: [usize; 2],
    unit: &str,
    size: usize,
) -> Result<Range<usize>, Fault> {
    let start = call.index(first, "starting index", size)?;
    Ok(start..start + taken(call, count, unit, size - start)?)
}

fn part<T: Element>(call: Call<'_>, choose: Choice) -> Outcome {
    if let Value::Array(items) = &call[0] {
        return Ok(Value::array(items[choose(call, items.len())?].iter().cloned()));
    }
    let items = &call.matrix::<T>(0).items;
    call.give_list(items[choose(call, items.len())?].to_vec())
}

fn block<T: Element>(call: Call<'_>, rows: Choice, columns: Choice) -> Outcome {
    let matrix = call.matrix::<T>(0);
    let (rows, columns) = (rows(call, matrix.rows)?, columns(call, matrix.columns)?);
    call.give(matrix.block(rows.start, columns.start, rows.len(), columns.len()))
}

fn diagonal<T: Element>(call: Call<'_>) -> Outcome {
    call.give_list(call.matrix::<T>(0).diagonal())
}

fn reverse<T: Element>(call: Call<'_>) -> Outcome {
    match &call[0] {
        Value::Array(items) => Ok(Value::array(items.iter().rev().cloned())),
        vector => call.give_list(T::matrix(vector).items.iter().rev().copied().collect()),
    }
}

/// A scalar counts as a matrix of one element.
fn two_matrices<'a, T: Element>(call: &'a Call<'_>) -> [Cow<'a, Matrix<T>>; 2] {
    [&call[0], &call[1]].map(|value| {
        if value.is_scalar() {
            Cow::Owned(Matrix::filled(1, 1, T::of(value)))
        } else {
            Cow::Borrowed(T::matrix(value))
        }
    })
}

fn append_row<T: Element>(call: Call<'_>) -> Outcome {
    let [a, b] = two_matrices::<T>(&call);
    must_match(("the first's number of columns", a.columns), ("the second's", b.columns), 1)?;
    require_memory_for::<T>(a.rows + b.rows, a.columns.max(1))?;
    let item = |i, j| if i < a.rows { a[(i, j)] } else { b[(i - a.rows, j)] };
    call.give(Matrix::from_fn(a.rows + b.rows, a.columns, item))
}

fn append_column<T: Element>(call: Call<'_>) -> Outcome {
    let [a, b] = two_matrices::<T>(&call);
    must_match(("the first's number of rows", a.rows), ("the second's", b.rows), 1)?;
    require_memory_for::<T>(a.rows.max(1), a.columns + b.columns)?;
    call.give(Matrix::new(a.rows, a.columns + b.columns, [a.items.as_slice(), &b.items].concat()))
}

fn append_array(call: Call<'_>) -> Outcome {
    let (a, b) = (call[0].items(), call[1].items());
    if let (Some(first), Some(second)) = (a.first().map(Shape::of), b.first().map(Shape::of)) {
        if dimensions(&first) != dimensions(&second) {
            let (first, second) = (size_text(&first), size_text(&second));
            return Err(Fault::size(format!(
                "the first array's elements have size {first} and the second's have size {second}, but they must have the same size"
            ))
            .at_argument(1));
        }
        memory_limit::require(
            memory_limit::array_footprint(a.len() + b.len(), &first),
            "the result",
        )?;
    }
    Ok(Value::array(a.iter().chain(b).cloned()))
}
