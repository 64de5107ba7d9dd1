//! The names of a variable's parts, and the order of its columns in the output.

use std::fmt::Write;

use stan_value::{Form, Shape};

/// The indices, from 0, of the number at a position in storage. Without `into_matrices` they end
/// at the vector or matrix that holds it.
pub(crate) fn element_indices(
    mut shape: &Shape,
    mut element: usize,
    into_matrices: bool,
) -> Vec<usize> {
    let mut indices = Vec::new();
    loop {
        match shape {
            Shape::Array(_, inner) => {
                let stride = inner.numbers().max(1);
                indices.push(element / stride);
                (shape, element) = (inner, element % stride);
            }
            Shape::Tuple(members) if !members.is_empty() => {
                let mut member = 0;
                while member + 1 < members.len() && element >= members[member].numbers() {
                    element -= members[member].numbers();
                    member += 1;
                }
                indices.push(member);
                shape = &members[member];
            }
            Shape::Dense { form, rows, complex, .. } if into_matrices => {
                let item = element >> usize::from(*complex);
                match form {
                    Form::Matrix => indices.extend([item % rows.max(&1), item / rows.max(&1)]),
                    _ => indices.push(item),
                }
                return indices;
            }
            _ => return indices,
        }
    }
}

/// Indices as a program would write them: `[2, 1].3[4]`.
pub(crate) fn subscript(mut shape: &Shape, indices: &[usize]) -> String {
    let mut text = String::new();
    for &index in indices {
        if let Shape::Tuple(members) = shape {
            text += &format!(".{}", index + 1);
            shape = &members[index];
            continue;
        }
        text = match text.strip_suffix(']') {
            Some(open) => format!("{open}, {}]", index + 1),
            None => format!("{text}[{}]", index + 1),
        };
        if let Shape::Array(_, inner) = shape {
            shape = inner;
        }
    }
    text
}

/// Visits each number's column name and position in storage, in Stan's order: the first index
/// runs fastest, through arrays and matrices alike. Tuples' members follow a colon.
pub(crate) fn for_each_column(
    shape: &Shape,
    name: &mut String,
    start: usize,
    visit: &mut dyn FnMut(&str, usize),
) {
    // Each dimension's size and its stride in storage.
    let mut dimensions = Vec::new();
    let mut leaf = shape;
    while let Shape::Array(size, inner) = leaf {
        dimensions.push((*size, inner.numbers()));
        leaf = inner;
    }
    if let Shape::Dense { form, rows, columns, complex } = *leaf {
        let unit = 1 + usize::from(complex);
        match form {
            Form::Matrix => dimensions.extend([(rows, unit), (columns, unit * rows)]),
            _ => dimensions.push((rows * columns, unit)),
        }
    }
    let stem = name.len();
    for mut counter in 0..dimensions.iter().map(|(size, _)| size).product() {
        let mut position = start;
        for (dimension, (size, stride)) in dimensions.iter().enumerate() {
            let _ =
                write!(name, "{}{}", if dimension == 0 { '[' } else { ',' }, counter % size + 1);
            position += counter % size * stride;
            counter /= size;
        }
        if !dimensions.is_empty() {
            name.push(']');
        }
        match leaf {
            Shape::Complex | Shape::Dense { complex: true, .. } => {
                visit(&format!("{name}.real"), position);
                visit(&format!("{name}.imag"), position + 1);
            }
            Shape::Tuple(members) => {
                for (index, member) in members.iter().enumerate() {
                    for_each_column(member, &mut format!("{name}:{}", index + 1), position, visit);
                    position += member.numbers();
                }
            }
            _ => visit(name, position),
        }
        name.truncate(stem);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(rows: usize) -> Shape {
        Shape::Dense { form: Form::Vector, rows, columns: 1, complex: false }
    }

    fn columns(shape: &Shape) -> String {
        let mut found = Vec::new();
        for_each_column(shape, &mut "x".to_owned(), 0, &mut |name, position| {
            found.push(format!("{name}@{position}"))
        });
        found.join(" ")
    }

    #[test]
    fn the_first_index_runs_fastest() {
        assert_eq!(
            columns(&Shape::Array(2, Box::new(vector(2)))),
            "x[1,1]@0 x[2,1]@2 x[1,2]@1 x[2,2]@3"
        );
        assert_eq!(
            columns(&Shape::Tuple(vec![Shape::Complex, vector(1)])),
            "x:1.real@0 x:1.imag@1 x:2[1]@2"
        );
        assert_eq!(columns(&Shape::Array(0, Box::new(Shape::Real))), "");
    }

    #[test]
    fn a_position_is_named_as_a_program_would() {
        let shape = Shape::Array(
            2,
            Box::new(Shape::Tuple(vec![Shape::Int, Shape::Array(2, Box::new(vector(3)))])),
        );
        assert_eq!(subscript(&shape, &element_indices(&shape, 12, true)), "[2].2[2, 2]");
        assert_eq!(subscript(&shape, &element_indices(&shape, 12, false)), "[2].2[2]");
    }
}
