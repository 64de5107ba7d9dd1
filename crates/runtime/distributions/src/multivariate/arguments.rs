//! A built-in's arguments, with checks whose faults say which one is wrong.

use stan_autodiff::{Domain, Fault, Real};
use stan_functions::elementwise::require_all;
use stan_signatures::{Argument, Suffix};
use stan_value::Value;
use stan_value::matrix::{About, Matrix, check, cholesky};

use crate::declared::Check;

/// The values, and what the signature table declares for them.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value], pub Declarations);

/// The table's rows for the arguments from position `first` on.
#[derive(Clone, Copy, Default)]
pub struct Declarations {
    pub first: usize,
    rows: &'static [Argument],
}

impl Declarations {
    pub fn of(function: &str) -> Declarations {
        let found = stan_signatures::function(function).and_then(|found| found.distribution());
        found.map_or_else(Declarations::default, |(distribution, suffix)| Declarations {
            first: usize::from(suffix != Suffix::Rng),
            rows: distribution.arguments,
        })
    }

    fn get(self, position: usize) -> Option<&'static Argument> {
        self.rows.get(position.checked_sub(self.first)?)
    }
}

/// A size that another argument sets, and what it counts.
pub type Wanted = (usize, &'static str);

/// How a positive definite matrix is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Full,
    /// By its Cholesky factor.
    Factor,
}

impl Spread {
    pub const BY_SUFFIX: [(&str, Spread); 2] = [("", Spread::Full), ("_cholesky", Spread::Factor)];
}

type Pair<'a> = (&'a [Real], &'a [Real]);

impl<'a> Arguments<'a> {
    pub fn matrix(self, position: usize) -> &'a Matrix {
        self.0[position].as_matrix()
    }

    pub fn vector(self, position: usize) -> &'a [Real] {
        &self.matrix(position).items
    }

    /// How many elements an array or a vector has. A scalar has one.
    pub fn count(self, position: usize) -> usize {
        match &self.0[position] {
            Value::Array(items) => items.len(),
            Value::Dense(_, vector) => vector.items.len(),
            _ => 1,
        }
    }

    /// One item, or those of an array.
    fn items(self, position: usize) -> &'a [Value] {
        match &self.0[position] {
            Value::Array(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// One vector, or those of an array.
    pub fn vectors(self, position: usize) -> Vec<&'a [Real]> {
        self.items(position).iter().map(|item| &item.as_matrix().items[..]).collect()
    }

    /// Vectors of one size from two arguments, side by side. A single one is repeated.
    pub fn paired_vectors(self, first: usize, second: usize) -> Result<Vec<Pair<'a>>, Fault> {
        let (left, right) = (self.vectors(first), self.vectors(second));
        let is_array = |position: usize| matches!(self.0[position], Value::Array(_));
        if is_array(first) && is_array(second) {
            self.require_size(second, "vectors", right.len(), (left.len(), "outcomes"))?;
        }
        if let Some(outcome) = left.first() {
            self.require_lengths(first, (outcome.len(), "elements in the first outcome"))?;
            self.require_lengths(second, (outcome.len(), "elements in the outcome"))?;
        }
        let count = if is_array(first) { left.len() } else { right.len() };
        Ok(left.into_iter().cycle().zip(right.into_iter().cycle()).take(count).collect())
    }

    /// Categories from 1 to `count`, counted from 0.
    pub fn categories(self, position: usize, count: usize) -> Result<Vec<usize>, Fault> {
        let read = |(element, item): (usize, &Value)| match item.as_int() {
            category if category >= 1 && category as usize <= count => Ok(category as usize - 1),
            category => {
                let message = format!("the category is {category}, but must be from 1 to {count}");
                let mut fault = Fault::domain(message).at_argument(position);
                fault.element = (!self.0[position].is_scalar()).then_some(element);
                Err(fault)
            }
        };
        self.items(position).iter().enumerate().map(read).collect()
    }

    /// The checked Cholesky factor of a square matrix.
    pub fn factor(self, position: usize, spread: Spread) -> Result<Matrix, Fault> {
        let matrix = self.matrix(position);
        match spread {
            Spread::Full => cholesky(matrix).about(self.name(position, "matrix"), position),
            Spread::Factor => check::square(matrix)
                .and_then(|()| check::cholesky_factor(matrix))
                .map(|()| matrix.clone())
                .about(self.name(position, "matrix"), position),
        }
    }

    pub fn require(self, position: usize, domain: Domain, role: &str) -> Result<(), Fault> {
        require_all(self.0, position, domain, role)
    }

    /// Checks every number against the domain that the table declares.
    pub fn require_declared(self, position: usize) -> Result<(), Fault> {
        let check = Check::of(self.1.get(position).expect("the table declares this argument"));
        self.require(position, check.domain, check.name)
    }

    /// For a draw, which needs finite arguments even where the density does not.
    pub fn require_declared_finite(self, position: usize) -> Result<(), Fault> {
        self.require_declared(position)?;
        self.require(position, Domain::FINITE, self.name(position, "argument"))
    }

    /// What the table calls an argument. It has no word for an outcome's structure.
    pub fn name(self, position: usize, otherwise: &'static str) -> &'static str {
        self.1.get(position).map_or(otherwise, |argument| argument.meaning)
    }

    pub fn require_size(
        self,
        position: usize,
        parts: &str,
        found: usize,
        (wanted, source): Wanted,
    ) -> Result<(), Fault> {
        if found == wanted {
            return Ok(());
        }
        let message = format!(
            "the number of {parts} in argument {} is {found}, but the number of {source} is {wanted}",
            position + 1
        );
        Err(Fault::size(message).at_argument(position))
    }

    /// A scalar serves for any number.
    pub fn require_one_each(self, position: usize, wanted: Wanted) -> Result<(), Fault> {
        let found = if self.0[position].is_scalar() { wanted.0 } else { self.count(position) };
        self.require_size(position, "elements", found, wanted)
    }

    /// Of a vector, or of each in an array.
    pub fn require_lengths(self, position: usize, wanted: Wanted) -> Result<(), Fault> {
        let check = |vector: &[Real]| self.require_size(position, "elements", vector.len(), wanted);
        self.vectors(position).into_iter().try_for_each(check)
    }

    /// Of a square matrix.
    pub fn require_order(self, position: usize, wanted: Wanted) -> Result<(), Fault> {
        self.require_size(position, "rows", self.matrix(position).rows, wanted)?;
        self.require_size(position, "columns", self.matrix(position).columns, wanted)
    }

    pub fn require_elements(self, position: usize) -> Result<(), Fault> {
        self.require_structure(position, "vector", check::not_empty)
    }

    pub fn require_simplexes(self, position: usize) -> Result<(), Fault> {
        self.require_structure(
            position,
            self.name(position, "vector of probabilities"),
            check::simplex,
        )
    }

    pub fn require_cut_points(self, position: usize) -> Result<(), Fault> {
        self.require(position, Domain::FINITE, "cut point")?;
        self.require_structure(position, self.name(position, "vector"), check::ordered)
    }

    fn require_structure(
        self,
        position: usize,
        role: &str,
        test: fn(&[Real]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let Value::Dense(_, vector) = &self.0[position] {
            return test(&vector.items).about(role, position);
        }
        let test = |(index, vector)| check::within(role, index, test(vector));
        self.vectors(position).into_iter().enumerate().try_for_each(test).about("array", position)
    }
}
