//! Types without sizes or constraints.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int,
    Real,
    Complex,
    Vector,
    RowVector,
    Matrix,
    ComplexVector,
    ComplexRowVector,
    ComplexMatrix,
    /// One dimension; `array[,] real` is an array of arrays.
    Array(Arc<Type>),
    Tuple(Arc<[Type]>),
    Function(Arc<FunctionType>),
    Void,
    /// The type of something already reported. It fits everywhere, so that no error cascades.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// Each argument's type, and whether it is qualified `data`.
    pub arguments: Vec<(Type, bool)>,
    pub result: Type,
}

impl Type {
    pub fn array_of(self, dimensions: usize) -> Type {
        (0..dimensions).fold(self, |element, _| Type::Array(Arc::new(element)))
    }

    /// The number of array dimensions, and the type under them.
    pub fn without_arrays(&self) -> (usize, &Type) {
        let (mut dimensions, mut element) = (0, self);
        while let Type::Array(inner) = element {
            (dimensions, element) = (dimensions + 1, inner);
        }
        (dimensions, element)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Int | Type::Real | Type::Complex)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Int => f.write_str("int"),
            Type::Real => f.write_str("real"),
            Type::Complex => f.write_str("complex"),
            Type::Vector => f.write_str("vector"),
            Type::RowVector => f.write_str("row_vector"),
            Type::Matrix => f.write_str("matrix"),
            Type::ComplexVector => f.write_str("complex_vector"),
            Type::ComplexRowVector => f.write_str("complex_row_vector"),
            Type::ComplexMatrix => f.write_str("complex_matrix"),
            Type::Array(_) => {
                let (dimensions, element) = self.without_arrays();
                write!(f, "array[{}] {element}", ",".repeat(dimensions - 1))
            }
            Type::Tuple(members) => {
                let members: Vec<String> = members.iter().map(Type::to_string).collect();
                write!(f, "tuple({})", members.join(", "))
            }
            Type::Function(function) => {
                let show =
                    |(ty, data): &(Type, bool)| format!("{}{ty}", if *data { "data " } else { "" });
                let arguments: Vec<String> = function.arguments.iter().map(show).collect();
                write!(f, "({}) => {}", arguments.join(", "), function.result)
            }
            Type::Void => f.write_str("void"),
            Type::Error => f.write_str("unknown"),
        }
    }
}
