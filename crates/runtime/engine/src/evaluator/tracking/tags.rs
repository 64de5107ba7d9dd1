//! Values with a tag for each of their numbers.

use std::sync::Arc;

use stan_autodiff::Real;
use stan_value::Value;
use stan_value::matrix::Complex;

use crate::observations::ledger::{Operand, PLAIN, Tag};

#[derive(Clone)]
pub(crate) struct Tagged {
    pub value: Value,
    /// A value of the same type and sizes whose numbers are the tags, so that it can be indexed
    /// and assigned as the value is. Absent where all are plain.
    pub tags: Option<Value>,
}

impl From<Value> for Tagged {
    fn from(value: Value) -> Tagged {
        Tagged { value, tags: None }
    }
}

impl Tagged {
    /// `tags` has one for each of the value's numbers, in the order of storage.
    pub fn new(value: Value, tags: &[Tag]) -> Tagged {
        let mut each = tags.iter().copied();
        let is_plain = tags.iter().all(|&tag| tag == PLAIN);
        let tags = (!is_plain).then(|| shaped_like(&value, &mut || each.next().unwrap_or(PLAIN)));
        Tagged { value, tags }
    }

    pub fn all(value: Value, tag: Tag) -> Tagged {
        Tagged { tags: (tag != PLAIN).then(|| shaped_like(&value, &mut || tag)), value }
    }

    pub fn operands(&self) -> Vec<Operand> {
        let mut tags = self.tag_list().into_iter();
        let operand = |&value: &Real| Operand { value, tag: tags.next().unwrap_or(PLAIN) };
        self.value.numbers().iter().map(operand).collect()
    }

    /// Empty where all are plain.
    pub fn tag_list(&self) -> Vec<Tag> {
        self.tags.as_ref().map(list).unwrap_or_default()
    }

    pub fn tags_or_plain(&self) -> Value {
        self.tags.clone().unwrap_or_else(|| shaped_like(&self.value, &mut || PLAIN))
    }

    /// Takes the same part of the value and of its tags.
    pub fn map(&self, part: impl Fn(&Value) -> Value) -> Tagged {
        Tagged { value: part(&self.value), tags: self.tags.as_ref().map(part) }
    }
}

pub(super) fn list(tags: &Value) -> Vec<Tag> {
    tags.numbers().iter().map(|tag| tag.current() as Tag).collect()
}

/// Unlike `Shape::fill`, it follows an array whose elements differ in size.
pub(super) fn shaped_like(value: &Value, next: &mut dyn FnMut() -> usize) -> Value {
    let mut real = || Real::from(next() as f64);
    match value {
        Value::Int(_) | Value::TracedInt(_) => Value::int_from(real()),
        Value::Real(_) => real().into(),
        Value::Complex(_) => Complex { re: real(), im: real() }.into(),
        Value::Dense(form, matrix) => Value::dense(*form, matrix.map(|_| real())),
        Value::ComplexDense(form, matrix) => {
            Value::ComplexDense(*form, Arc::new(matrix.map(|_| Complex { re: real(), im: real() })))
        }
        Value::Array(items) => Value::array(items.iter().map(|item| shaped_like(item, next))),
        Value::Tuple(members) => Value::tuple(members.iter().map(|each| shaped_like(each, next))),
        Value::Function(_) => value.clone(),
    }
}
