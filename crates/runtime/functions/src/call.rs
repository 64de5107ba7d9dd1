//! Reads a built-in's arguments, checks their sizes, and gives its result the signature's type.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use stan_autodiff::{Domain, Fault, Real};
use stan_program::Type;
use stan_value::matrix::{About, Complex, Matrix, Scalar, check};
use stan_value::{Form, Registry, Shape, Value};

use crate::memory_limit;

pub type Outcome = Result<Value, Fault>;

/// What a container holds.
pub trait Element: Scalar + Into<Value> {
    fn of(scalar: &Value) -> Self;
    fn matrix(value: &Value) -> &Matrix<Self>;
    fn dense(form: Form, matrix: Matrix<Self>) -> Value;
    fn total(terms: &[Self]) -> Self;
    /// The sum of products, without conjugates.
    fn dot(a: &[Self], b: &[Self]) -> Self;
    fn product(a: &Matrix<Self>, b: &Matrix<Self>) -> Matrix<Self>;
    fn solve(matrix: &Matrix<Self>, right: &Matrix<Self>) -> Matrix<Self>;

    /// A product in which a constant zero is part of a matrix's structure.
    fn scale_sparse(self, factor: Self) -> Self {
        self * factor
    }

    /// The elements of a vector, a matrix or an array of scalars.
    fn elements(value: &Value) -> Cow<'_, [Self]> {
        match value {
            Value::Array(items) => items.iter().map(Self::of).collect(),
            _ if value.is_scalar() => vec![Self::of(value)].into(),
            _ => Cow::Borrowed(&Self::matrix(value).items),
        }
    }
}

impl Element for Real {
    fn of(scalar: &Value) -> Real {
        scalar.as_real()
    }

    fn matrix(value: &Value) -> &Matrix {
        value.as_matrix()
    }

    fn dense(form: Form, matrix: Matrix) -> Value {
        Value::dense(form, matrix)
    }

    fn total(terms: &[Real]) -> Real {
        Real::total(terms)
    }

    fn dot(a: &[Real], b: &[Real]) -> Real {
        stan_value::matrix::inner(a, b)
    }

    fn product(a: &Matrix, b: &Matrix) -> Matrix {
        stan_value::matrix::multiply(a, b)
    }

    fn solve(matrix: &Matrix, right: &Matrix) -> Matrix {
        stan_value::matrix::solve(matrix, right)
    }

    fn scale_sparse(self, factor: Real) -> Real {
        stan_value::matrix::scale_sparse(self, factor)
    }
}

impl Element for Complex {
    fn of(scalar: &Value) -> Complex {
        scalar.as_complex()
    }

    fn matrix(value: &Value) -> &Matrix<Complex> {
        match value {
            Value::ComplexDense(_, matrix) => matrix,
            _ => unreachable!("the type checker let `{value}` stand for a complex matrix"),
        }
    }

    fn dense(form: Form, matrix: Matrix<Complex>) -> Value {
        Value::ComplexDense(form, Arc::new(matrix))
    }

    fn total(terms: &[Complex]) -> Complex {
        Complex::new(terms.iter().map(|z| z.re).sum(), terms.iter().map(|z| z.im).sum())
    }

    fn dot(a: &[Complex], b: &[Complex]) -> Complex {
        Complex::total(&a.iter().zip(b).map(|(&a, &b)| a * b).collect::<Vec<_>>())
    }

    fn product(a: &Matrix<Complex>, b: &Matrix<Complex>) -> Matrix<Complex> {
        stan_value::matrix::complex_multiply(a, b)
    }

    fn solve(matrix: &Matrix<Complex>, right: &Matrix<Complex>) -> Matrix<Complex> {
        stan_value::matrix::complex_solve(matrix, right)
    }
}

/// The arguments, with the type that the result must have.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    arguments: &'a [Value],
    pub result: &'a Type,
}

impl Deref for Call<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.arguments
    }
}

pub fn add(registry: &mut Registry, name: &str, function: fn(Call<'_>) -> Outcome) {
    registry
        .add(name, move |arguments, context| function(Call { arguments, result: context.result }));
}

/// Registers a function that is generic over [`Element`], with any further arguments that it takes.
macro_rules! add_generic {
    ($registry:expr, $name:expr, $function:ident $(, $extra:expr)*) => {
        $crate::call::add($registry, $name, |call| {
            if call.is_complex() {
                $function::<stan_value::matrix::Complex>(call $(, $extra)*)
            } else {
                $function::<stan_autodiff::Real>(call $(, $extra)*)
            }
        })
    };
}
pub(crate) use add_generic;

impl<'a> Call<'a> {
    pub fn new(arguments: &'a [Value], result: &'a Type) -> Call<'a> {
        Call { arguments, result }
    }

    pub fn is_complex(self) -> bool {
        use Type::{Complex, ComplexMatrix, ComplexRowVector, ComplexVector};
        matches!(
            self.result.without_arrays().1,
            Complex | ComplexVector | ComplexRowVector | ComplexMatrix
        )
    }

    pub fn is_integer(self) -> bool {
        *self.result.without_arrays().1 == Type::Int
    }

    pub fn matrix<T: Element>(self, position: usize) -> &'a Matrix<T> {
        T::matrix(&self.arguments[position])
    }

    pub fn elements<T: Element>(self, position: usize) -> Cow<'a, [T]> {
        T::elements(&self.arguments[position])
    }

    pub fn square<T: Element>(self, position: usize) -> Result<&'a Matrix<T>, Fault> {
        let matrix = self.matrix(position);
        check::square(matrix).about("matrix", position).map(|()| matrix)
    }

    pub fn symmetric(self, position: usize) -> Result<&'a Matrix, Fault> {
        let matrix = self.matrix(position);
        check::symmetric(matrix).about("matrix", position).map(|()| matrix)
    }

    pub fn real(self, position: usize, domain: Domain, role: &str) -> Result<Real, Fault> {
        crate::elementwise::require(self[position].as_real(), position, domain, role)
    }

    pub fn count(self, position: usize, role: &str) -> Result<usize, Fault> {
        self.at_least(0, position, role)
    }

    pub fn at_least(self, least: usize, position: usize, role: &str) -> Result<usize, Fault> {
        let n = self[position].as_int();
        usize::try_from(n).ok().filter(|&n| n >= least).ok_or_else(|| {
            Fault::size(format!("the {role} is {n}, but must be at least {least}"))
                .at_argument(position)
        })
    }

    /// An index counted from 1, as a position counted from 0.
    pub fn index(self, position: usize, role: &str, size: usize) -> Result<usize, Fault> {
        offset_of(self[position].as_int(), role, size).map_err(|fault| fault.at_argument(position))
    }

    /// The matrix as the result, which can also be a scalar, a vector or an array of scalars.
    pub fn give<T: Element>(self, matrix: Matrix<T>) -> Outcome {
        match self.result {
            Type::Matrix | Type::ComplexMatrix => Ok(T::dense(Form::Matrix, matrix)),
            _ => self.give_list(matrix.items),
        }
    }

    pub fn give_list<T: Element>(self, items: Vec<T>) -> Outcome {
        let size = items.len();
        Ok(match self.result {
            Type::Vector | Type::ComplexVector => {
                T::dense(Form::Vector, Matrix::new(size, 1, items))
            }
            Type::RowVector | Type::ComplexRowVector => {
                T::dense(Form::RowVector, Matrix::new(1, size, items))
            }
            Type::Array(_) if self.is_integer() => {
                Value::array(items.iter().map(|x| x.real_value() as i32))
            }
            Type::Array(_) => Value::array(items),
            _ => items[0].into(),
        })
    }
}

pub fn offset_of(index: i32, role: &str, size: usize) -> Result<usize, Fault> {
    match usize::try_from(index) {
        Ok(index) if (1..=size).contains(&index) => Ok(index - 1),
        _ if size == 0 => {
            Err(Fault::size(format!("the {role} is {index}, but there is nothing to index")))
        }
        _ => Err(Fault::size(format!("the {role} is {index}, but must be between 1 and {size}"))),
    }
}

/// Refuses a result with these sizes if it would be too large.
pub fn require_memory_for<T: Element>(rows: usize, columns: usize) -> Result<(), Fault> {
    let numbers = rows.saturating_mul(columns).saturating_mul(1 + usize::from(T::IS_COMPLEX));
    memory_limit::require(numbers, "the result")
}

/// Each pair is a description, such as "the vector's size", and its number.
pub fn must_match(
    first: (&str, usize),
    second: (&str, usize),
    position: usize,
) -> Result<(), Fault> {
    if first.1 == second.1 {
        return Ok(());
    }
    let ((first, a), (second, b)) = (first, second);
    Err(Fault::size(format!("{first} is {a} and {second} is {b}, but they must be equal"))
        .at_argument(position))
}

/// The sizes of all dimensions, up to the first empty array.
pub fn dimensions(mut shape: &Shape) -> Vec<usize> {
    let mut sizes = Vec::new();
    while let Shape::Array(size, element) = shape {
        sizes.push(*size);
        if *size == 0 {
            return sizes;
        }
        shape = element;
    }
    match *shape {
        Shape::Dense { form: Form::Matrix, rows, columns, .. } => sizes.extend([rows, columns]),
        Shape::Dense { rows, columns, .. } => sizes.push(rows * columns),
        _ => {}
    }
    sizes
}

/// Such as "3" or "2 by 4".
pub fn size_text(shape: &Shape) -> String {
    dimensions(shape).iter().map(usize::to_string).collect::<Vec<_>>().join(" by ")
}

pub fn different_sizes(a: &Value, b: &Value) -> Fault {
    let [a, b] = [a, b].map(|value| size_text(&Shape::of(value)));
    Fault::size(format!(
        "the first has size {a} and the second has size {b}, but they must have the same size"
    ))
    .at_argument(1)
}

/// Applies `function` to each vector, matrix or scalar under any arrays.
pub fn through_arrays(value: &Value, function: &mut dyn FnMut(&Value) -> Outcome) -> Outcome {
    let Value::Array(items) = value else { return function(value) };
    let results = items.iter().map(|item| through_arrays(item, function));
    Ok(Value::Array(Arc::new(results.collect::<Result<_, _>>()?)))
}

pub fn overflow() -> Fault {
    Fault::domain(format!(
        "the result does not fit in an integer, which lies between {} and {}",
        i32::MIN,
        i32::MAX
    ))
}
