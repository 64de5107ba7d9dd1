//! Conversions between arrays, vectors and matrices.

use stan_program::Type;
use stan_value::matrix::Matrix;
use stan_value::{Form, Registry, Value};

use crate::call::{Call, Element, Outcome, add_generic, must_match};

pub fn register(registry: &mut Registry) {
    add_generic!(registry, "to_vector", to_list);
    add_generic!(registry, "to_row_vector", to_list);
    add_generic!(registry, "to_array_1d", to_flat_array);
    add_generic!(registry, "to_array_2d", to_lines);
    add_generic!(registry, "to_row_vector_array", to_lines);
    add_generic!(registry, "to_vector_array", to_lines);
    add_generic!(registry, "to_matrix", to_matrix);
}

fn to_list<T: Element>(call: Call<'_>) -> Outcome {
    call.give_list(call.elements::<T>(0).into_owned())
}

fn to_flat_array<T: Element>(call: Call<'_>) -> Outcome {
    fn gather(value: &Value, scalars: &mut Vec<Value>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| gather(item, scalars)),
            _ => scalars.push(value.clone()),
        }
    }
    if !matches!(call[0], Value::Array(_)) {
        return to_list::<T>(call);
    }
    let mut scalars = Vec::new();
    gather(&call[0], &mut scalars);
    Ok(Value::Array(scalars.into()))
}

/// An array of the columns if they are wanted as vectors, and otherwise of the rows.
fn to_lines<T: Element>(call: Call<'_>) -> Outcome {
    let Type::Array(line_type) = call.result else { unreachable!("the result is an array") };
    let (matrix, line) = (call.matrix::<T>(0), Call::new(&call, line_type));
    let lines: Result<Vec<Value>, _> = if matches!(**line_type, Type::Vector | Type::ComplexVector)
    {
        (0..matrix.columns).map(|j| line.give_list(matrix.column(j).to_vec())).collect()
    } else {
        (0..matrix.rows).map(|i| line.give_list(matrix.row(i))).collect()
    };
    Ok(Value::Array(lines?.into()))
}

fn to_matrix<T: Element>(call: Call<'_>) -> Outcome {
    match &*call {
        [Value::Array(lines)] => {
            for line in lines.iter().skip(1) {
                let first = ("the size of the first element", T::elements(&lines[0]).len());
                must_match(first, ("that of another", T::elements(line).len()), 0)?;
            }
            let items: Vec<T> =
                lines.iter().flat_map(|line| T::elements(line).into_owned()).collect();
            let columns =
                Matrix::new(items.len().checked_div(lines.len()).unwrap_or(0), lines.len(), items);
            let are_columns = matches!(
                lines.first(),
                Some(Value::Dense(Form::Vector, _) | Value::ComplexDense(Form::Vector, _))
            );
            call.give(if are_columns { columns } else { columns.transposed() })
        }
        [dense] => call.give(T::matrix(dense).clone()),
        _ => reshape::<T>(call),
    }
}

fn reshape<T: Element>(call: Call<'_>) -> Outcome {
    let items = call.elements::<T>(0).into_owned();
    let (rows, columns) = (call.count(1, "number of rows")?, call.count(2, "number of columns")?);
    must_match(("the number of elements", items.len()), ("rows times columns", rows * columns), 0)?;
    let by_rows = call.get(3).is_some_and(|by_columns| by_columns.as_int() == 0);
    call.give(if by_rows {
        Matrix::new(columns, rows, items).transposed()
    } else {
        Matrix::new(rows, columns, items)
    })
}
