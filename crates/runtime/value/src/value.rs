//! A value of any Stan type. Containers are shared, and copied when written to.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::matrix::{Complex, Matrix};
use stan_autodiff::Real;

use crate::Callable;

#[derive(Clone)]
pub enum Value {
    Int(i32),
    /// In a trace, an integer that varies with the point. Built-ins are never given one.
    TracedInt(Real),
    Real(Real),
    Complex(Arc<Complex>),
    Dense(Form, Arc<Matrix>),
    ComplexDense(Form, Arc<Matrix<Complex>>),
    Array(Arc<Vec<Value>>),
    Tuple(Arc<Vec<Value>>),
    Function(Arc<Arc<dyn Callable>>),
}

/// A vector is stored as one column, and a row vector as one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Vector,
    RowVector,
    Matrix,
}

impl Value {
    pub fn vector(items: Vec<Real>) -> Value {
        Value::dense(Form::Vector, Matrix::new(items.len(), 1, items))
    }

    pub fn row_vector(items: Vec<Real>) -> Value {
        Value::dense(Form::RowVector, Matrix::new(1, items.len(), items))
    }

    pub fn matrix(matrix: Matrix) -> Value {
        Value::dense(Form::Matrix, matrix)
    }

    pub fn dense(form: Form, matrix: Matrix) -> Value {
        Value::Dense(form, Arc::new(matrix))
    }

    pub fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
        Value::Array(Arc::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn tuple(members: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(Arc::new(members.into_iter().collect()))
    }

    #[inline]
    pub fn as_int(&self) -> i32 {
        match self {
            Value::Int(n) => *n,
            Value::TracedInt(n) => n.value() as i32,
            _ => self.mistyped("an integer"),
        }
    }

    /// An integer or a real.
    #[inline]
    pub fn as_real(&self) -> Real {
        match self {
            Value::Int(n) => f64::from(*n).into(),
            Value::Real(x) | Value::TracedInt(x) => *x,
            _ => self.mistyped("a real"),
        }
    }

    /// Any scalar.
    pub fn as_complex(&self) -> Complex {
        match self {
            Value::Complex(z) => **z,
            _ => self.as_real().into(),
        }
    }

    /// A vector, a row vector or a matrix.
    #[inline]
    pub fn as_matrix(&self) -> &Matrix {
        match self {
            Value::Dense(_, matrix) => matrix,
            _ => self.mistyped("a vector or a matrix"),
        }
    }

    /// The elements of an array or the members of a tuple.
    #[inline]
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) | Value::Tuple(items) => items,
            _ => self.mistyped("an array or a tuple"),
        }
    }

    pub fn as_function(&self) -> &Arc<dyn Callable> {
        match self {
            Value::Function(function) => function,
            _ => self.mistyped("a function"),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Value::Int(_) | Value::TracedInt(_) | Value::Real(_) | Value::Complex(_))
    }

    /// Every number in the order of storage: arrays by element, matrices by column, and a complex
    /// number as its two parts.
    pub fn numbers(&self) -> Cow<'_, [Real]> {
        match self {
            Value::Real(x) => Cow::Borrowed(std::slice::from_ref(x)),
            Value::Dense(_, matrix) => Cow::Borrowed(&matrix.items),
            _ => {
                let mut numbers = Vec::new();
                self.append_numbers(true, &mut numbers);
                Cow::Owned(numbers)
            }
        }
    }

    /// Appends the numbers that can vary with the parameters, which leaves out plain integers.
    pub fn append_reals(&self, reals: &mut Vec<Real>) {
        self.append_numbers(false, reals);
    }

    fn append_numbers(&self, with_ints: bool, numbers: &mut Vec<Real>) {
        match self {
            Value::Int(_) if with_ints => numbers.push(self.as_real()),
            Value::Int(_) | Value::Function(_) => {}
            Value::Real(x) | Value::TracedInt(x) => numbers.push(*x),
            Value::Complex(z) => numbers.extend([z.re, z.im]),
            Value::Dense(_, matrix) => numbers.extend_from_slice(&matrix.items),
            Value::ComplexDense(_, matrix) => {
                numbers.extend(matrix.items.iter().flat_map(|z| [z.re, z.im]))
            }
            Value::Array(items) | Value::Tuple(items) => {
                items.iter().for_each(|item| item.append_numbers(with_ints, numbers));
            }
        }
    }

    /// The same shape with each number that `append_reals` visits changed, in that order.
    /// A traced integer that becomes constant is a plain one again.
    pub fn map_reals(&self, change: &mut dyn FnMut(Real) -> Real) -> Value {
        let mut change_parts = |z: Complex| Complex { re: change(z.re), im: change(z.im) };
        match self {
            Value::Int(_) | Value::Function(_) => self.clone(),
            Value::Complex(z) => change_parts(**z).into(),
            Value::ComplexDense(form, matrix) => {
                Value::ComplexDense(*form, Arc::new(matrix.map(change_parts)))
            }
            Value::TracedInt(n) => Value::int_from(change(*n)),
            Value::Real(x) => Value::Real(change(*x)),
            Value::Dense(form, matrix) => Value::dense(*form, matrix.map(change)),
            Value::Array(items) => Value::array(items.iter().map(|item| item.map_reals(change))),
            Value::Tuple(members) => {
                Value::tuple(members.iter().map(|member| member.map_reals(change)))
            }
        }
    }

    /// Visits the numbers that `append_reals` does, to change them in place.
    pub fn visit_reals_mut(&mut self, visit: &mut dyn FnMut(&mut [Real])) {
        let mut visit_parts = |z: &mut Complex| {
            [&mut z.re, &mut z.im].into_iter().map(std::slice::from_mut).for_each(&mut *visit)
        };
        match self {
            Value::Int(_) | Value::Function(_) => {}
            Value::Complex(z) => visit_parts(Arc::make_mut(z)),
            Value::ComplexDense(_, matrix) => {
                Arc::make_mut(matrix).items.iter_mut().for_each(visit_parts)
            }
            Value::Real(x) | Value::TracedInt(x) => visit(std::slice::from_mut(x)),
            Value::Dense(_, matrix) => visit(&mut Arc::make_mut(matrix).items),
            Value::Array(items) | Value::Tuple(items) => {
                Arc::make_mut(items).iter_mut().for_each(|item| item.visit_reals_mut(visit))
            }
        }
    }

    /// A whole number as an integer, traced if it is recorded.
    pub fn int_from(whole: Real) -> Value {
        whole.as_constant().map_or(Value::TracedInt(whole), |n| Value::Int(n as i32))
    }

    #[cold]
    fn mistyped(&self, wanted: &str) -> ! {
        unreachable!("the type checker let `{self}` stand for {wanted}")
    }
}

impl From<i32> for Value {
    fn from(n: i32) -> Value {
        Value::Int(n)
    }
}

impl From<bool> for Value {
    fn from(holds: bool) -> Value {
        Value::Int(holds.into())
    }
}

impl From<f64> for Value {
    fn from(x: f64) -> Value {
        Value::Real(x.into())
    }
}

impl From<Real> for Value {
    fn from(x: Real) -> Value {
        Value::Real(x)
    }
}

impl From<Complex> for Value {
    fn from(z: Complex) -> Value {
        Value::Complex(Arc::new(z))
    }
}

/// Six significant digits, spelled as C's `%g` spells them.
fn printed(x: f64) -> String {
    let scientific = format!("{x:.5e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    match exponent.parse().unwrap_or(0) {
        -4..6 => scientific.parse().unwrap_or(x).to_string(),
        exponent => {
            format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

/// As `print` shows it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(items: impl Iterator<Item = String>) -> String {
            items.collect::<Vec<String>>().join(",")
        }
        fn table<T: Copy + Into<Value>>(form: Form, matrix: &Matrix<T>) -> String {
            let line = |items: &[T]| {
                format!("[{}]", list(items.iter().map(|&item| item.into().to_string())))
            };
            match form {
                Form::Matrix => {
                    format!("[{}]", list((0..matrix.rows).map(|row| line(&matrix.row(row)))))
                }
                _ => line(&matrix.items),
            }
        }
        match self {
            Value::Int(n) => write!(f, "{n}"),
            Value::TracedInt(n) => write!(f, "{}", n.current()),
            Value::Real(x) => f.write_str(&printed(x.current())),
            Value::Complex(z) => {
                write!(f, "({},{})", printed(z.re.current()), printed(z.im.current()))
            }
            Value::Dense(form, matrix) => f.write_str(&table(*form, matrix)),
            Value::ComplexDense(form, matrix) => f.write_str(&table(*form, matrix)),
            Value::Array(items) => write!(f, "[{}]", list(items.iter().map(Value::to_string))),
            Value::Tuple(members) => write!(f, "({})", list(members.iter().map(Value::to_string))),
            Value::Function(_) => f.write_str("a function"),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
