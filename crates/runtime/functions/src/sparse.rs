//! Matrices in compressed sparse rows: values, their columns, and where each row starts.

use std::borrow::Cow;

use stan_autodiff::{Fault, Real};
use stan_value::matrix::Matrix;
use stan_value::{Registry, Value};

use crate::call::{Call, Outcome, add, must_match, offset_of, require_memory_for};

pub fn register(registry: &mut Registry) {
    add(registry, "csr_extract", |call| Ok(Value::tuple(extract(call))));
    add(registry, "csr_extract_w", |call| Ok(extract(call)[0].clone()));
    add(registry, "csr_extract_v", |call| Ok(extract(call)[1].clone()));
    add(registry, "csr_extract_u", |call| Ok(extract(call)[2].clone()));
    add(registry, "csr_to_dense_matrix", to_dense);
    add(registry, "csr_matrix_times_vector", times_vector);
}

fn extract(call: Call<'_>) -> [Value; 3] {
    let matrix: &Matrix = call.matrix(0);
    let (mut values, mut columns, mut starts) = (Vec::new(), Vec::new(), vec![1]);
    for i in 0..matrix.rows {
        for j in (0..matrix.columns).filter(|&j| matrix[(i, j)].value() != 0.0) {
            values.push(matrix[(i, j)]);
            columns.push(j as i32 + 1);
        }
        starts.push(values.len() as i32 + 1);
    }
    [Value::vector(values), Value::array(columns), Value::array(starts)]
}

/// Indices count from 0.
struct Sparse<'a> {
    width: usize,
    values: Cow<'a, [Real]>,
    columns: Vec<usize>,
    starts: Vec<usize>,
}

impl<'a> Sparse<'a> {
    fn read(call: Call<'a>) -> Result<Sparse<'a>, Fault> {
        let height = call.at_least(1, 0, "number of rows")?;
        let width = call.at_least(1, 1, "number of columns")?;
        let values = call.elements::<Real>(2);
        let offsets = |position: usize, role: &str, size: usize| -> Result<Vec<usize>, Fault> {
            let offset = |(k, index): (usize, &Value)| {
                offset_of(index.as_int(), role, size)
                    .map_err(|fault| fault.at_argument(position).at_element(k))
            };
            call[position].items().iter().enumerate().map(offset).collect()
        };
        let count = ("the number of values", values.len());
        must_match(("the number of column indices", call[3].items().len()), count, 3)?;
        let wanted = ("the number of rows plus 1", height + 1);
        must_match(("the number of row starts", call[4].items().len()), wanted, 4)?;
        let (columns, starts) =
            (offsets(3, "column index", width)?, offsets(4, "row start", values.len() + 1)?);
        must_match(("the last row start less 1", starts[height]), count, 4)?;
        if !starts.is_sorted() {
            return Err(Fault::size(
                "a row starts before the row above it, but the starts must never decrease",
            )
            .at_argument(4));
        }
        Ok(Sparse { width, values, columns, starts })
    }

    fn rows(&self) -> impl ExactSizeIterator<Item = (&[Real], &[usize])> {
        self.starts
            .windows(2)
            .map(|ends| (&self.values[ends[0]..ends[1]], &self.columns[ends[0]..ends[1]]))
    }
}

fn to_dense(call: Call<'_>) -> Outcome {
    let sparse = Sparse::read(call)?;
    require_memory_for::<Real>(sparse.rows().len(), sparse.width)?;
    let mut matrix = Matrix::zeros(sparse.rows().len(), sparse.width);
    for (i, (values, columns)) in sparse.rows().enumerate() {
        values.iter().zip(columns).for_each(|(&value, &j)| matrix[(i, j)] = value);
    }
    call.give(matrix)
}

fn times_vector(call: Call<'_>) -> Outcome {
    let (sparse, vector) = (Sparse::read(call)?, call.elements::<Real>(5));
    must_match(("the vector's size", vector.len()), ("the number of columns", sparse.width), 5)?;
    let row = |(values, columns): (&[Real], &[usize])| {
        Real::dot(values, &columns.iter().map(|&j| vector[j]).collect::<Vec<Real>>())
    };
    call.give_list(sparse.rows().map(row).collect())
}
