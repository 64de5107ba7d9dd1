//! The sizes that a declaration asks of a table, and words for those that differ.

use stan_diagnostics::{Code, Group};
use stan_value::{Form, Shape};

pub static DATA_SHAPE: Code = Code {
    name: "data-shape",
    group: Group::Data,
    summary: "A variable in the data file has other sizes than its declaration.",
    explanation: r#"Data is never reshaped to fit. In JSON a matrix is a list of rows, so `matrix[2, 3] X` is

```json
{"X": [[1, 2, 3], [4, 5, 6]]}
```

A complex number is a list of its two parts, and a tuple is an object with the keys `"1"`, `"2"` and so on."#,
};

/// A shape down to its numbers or its tuples.
pub struct DeclaredSizes<'a> {
    /// A complex number adds a last size of 2.
    pub sizes: Vec<usize>,
    /// What is under the arrays.
    pub element: &'a Shape,
}

impl<'a> DeclaredSizes<'a> {
    pub fn of(mut shape: &'a Shape) -> Self {
        let mut sizes = Vec::new();
        while let Shape::Array(size, element) = shape {
            sizes.push(*size);
            shape = element;
        }
        if let Shape::Dense { form, rows, columns, .. } = *shape {
            sizes.extend((form != Form::RowVector).then_some(rows));
            sizes.extend((form != Form::Vector).then_some(columns));
        }
        let mut layout = DeclaredSizes { sizes, element: shape };
        layout.sizes.extend(layout.is_complex().then_some(2));
        layout
    }

    fn is_complex(&self) -> bool {
        matches!(self.element, Shape::Complex | Shape::Dense { complex: true, .. })
    }

    /// What to try where the file has the sizes `found`.
    pub fn advice(&self, found: &[usize]) -> Option<&'static str> {
        let count = |sizes: &[usize]| sizes.iter().copied().fold(1, usize::saturating_mul);
        if self.is_complex() && found.last() != Some(&2) {
            Some("each complex number is a list of its real and imaginary parts")
        } else if found.iter().rev().eq(&self.sizes) {
            Some("it looks transposed: swap the declared sizes, or transpose it before saving")
        } else if count(found) != count(&self.sizes) {
            None
        } else if found.len() < self.sizes.len() {
            Some("the count is right: save it with its dimensions, as a matrix or an array")
        } else if self.sizes.len() == 1 {
            Some(
                "the count is right: save it flat, with `as.vector()` in R or `.ravel()` in Python",
            )
        } else {
            Some("the count is right, but the dimensions differ in their sizes or their order")
        }
    }
}

pub fn describe(sizes: &[usize]) -> String {
    match sizes {
        [] => "a single number".to_owned(),
        [1] => "1 element".to_owned(),
        [length] => format!("{length} elements"),
        _ => {
            let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
            format!("{} elements", sizes.join(" × "))
        }
    }
}

/// `name[1, 2]` for indices that count from 0.
pub fn indexed(name: &str, indices: &[usize]) -> String {
    let indices: Vec<String> = indices.iter().map(|index| (index + 1).to_string()).collect();
    if indices.is_empty() { name.to_owned() } else { format!("{name}[{}]", indices.join(", ")) }
}

/// How many containers and numbers a value is built of. Saturates.
pub fn parts(shape: &Shape) -> usize {
    match shape {
        Shape::Array(size, element) => size.saturating_mul(parts(element)).saturating_add(1),
        Shape::Tuple(members) => members.iter().map(parts).fold(1, usize::saturating_add),
        _ => shape.numbers().max(1),
    }
}
