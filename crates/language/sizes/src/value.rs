//! What is known of a value: its sizes, and its integers.

use smallvec::SmallVec;
use stan_diagnostics::Span;
use stan_program::{Type, VariableId};

use crate::arithmetic::Size;

/// One size of a container.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dimension {
    pub size: Option<Size>,
    /// Where the user wrote it.
    pub written: Option<Span>,
    /// The variable whose declaration that is in.
    pub declared: Option<VariableId>,
}

/// The sizes of one container, on their way to the `Store`.
pub type Dimensions = SmallVec<[Dimension; 4]>;

/// Neighbouring items of one long list, such as the dimensions of a value in the `Store`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Run {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Value {
    /// Outermost first; those left off the end are unknown.
    pub dimensions: Run,
    /// An integer's value. For an array of integers, a symbol that stands for its elements.
    pub integer: Option<Size>,
    /// The members of a tuple, or of each tuple in an array.
    pub members: Run,
}

#[derive(Debug, Default)]
pub struct Store {
    dimensions: Vec<Dimension>,
    members: Vec<Value>,
}

impl Dimension {
    pub fn of(size: Option<Size>) -> Dimension {
        Dimension { size, ..Dimension::default() }
    }
}

impl Run {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn skip(self, count: usize) -> Run {
        Run { start: self.start + count.min(self.len()) as u32, ..self }
    }

    pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Run {
        let start = list.len() as u32;
        list.extend(items);
        Run { start, end: list.len() as u32 }
    }

    pub fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.start as usize..self.end as usize]
    }

    fn get<T: Copy + Default>(self, list: &[T], position: usize) -> T {
        self.of(list).get(position).copied().unwrap_or_default()
    }
}

impl Value {
    pub fn of_integer(size: Size) -> Value {
        Value { integer: Some(size), ..Value::default() }
    }
}

impl Store {
    pub fn dimension(&self, value: Value, position: usize) -> Dimension {
        value.dimensions.get(&self.dimensions, position)
    }

    pub fn dimensions(
        &self,
        value: Value,
        positions: std::ops::Range<usize>,
    ) -> impl Iterator<Item = Dimension> {
        positions.map(move |position| self.dimension(value, position))
    }

    pub fn member(&self, value: Value, position: usize) -> Value {
        value.members.get(&self.members, position)
    }

    pub fn container(&mut self, dimensions: impl IntoIterator<Item = Dimension>) -> Value {
        Value { dimensions: Run::append(&mut self.dimensions, dimensions), ..Value::default() }
    }

    /// Members can be assigned one by one, so their integers are not followed.
    pub fn tuple(&mut self, members: Vec<Value>) -> Value {
        let members = members.into_iter().map(|member| Value { integer: None, ..member });
        Value { members: Run::append(&mut self.members, members), ..Value::default() }
    }

    pub fn array_of(&mut self, length: Dimension, element: Value) -> Value {
        let start = self.dimensions.len() as u32;
        self.dimensions.push(length);
        let inner = element.dimensions;
        self.dimensions.extend_from_within(inner.start as usize..inner.end as usize);
        Value { dimensions: Run { start, end: self.dimensions.len() as u32 }, ..element }
    }

    /// What two values have in common.
    pub fn common(&mut self, a: Value, b: Value) -> Value {
        if a == b {
            return a;
        }
        let count = a.dimensions.len();
        let pairs = self.dimensions(a, 0..count).zip(self.dimensions(b, 0..count));
        let dimensions: Dimensions =
            pairs.map(|(a, b)| if a.size == b.size { a } else { Dimension::default() }).collect();
        let members = (0..a.members.len())
            .map(|i| self.common(self.member(a, i), self.member(b, i)))
            .collect();
        Value {
            dimensions: self.container(dimensions).dimensions,
            integer: a.integer.filter(|_| a.integer == b.integer),
            members: self.tuple(members).members,
        }
    }
}

/// The number of sizes that a type has, up to any tuple.
pub fn rank(ty: &Type) -> usize {
    let (arrays, element) = ty.without_arrays();
    arrays
        + match element {
            Type::Matrix | Type::ComplexMatrix => 2,
            Type::Vector | Type::RowVector | Type::ComplexVector | Type::ComplexRowVector => 1,
            _ => 0,
        }
}

pub fn has_shape(ty: &Type) -> bool {
    matches!(ty, Type::Tuple(_)) || rank(ty) > 0
}

pub fn holds_integers(ty: &Type) -> bool {
    *ty.without_arrays().1 == Type::Int
}
