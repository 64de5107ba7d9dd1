//! Reading parts of containers.

use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_diagnostics::Span;
use stan_functions::memory_limit;
use stan_program::{Expr, ExprKind, Index};
use stan_value::matrix::Matrix;
use stan_value::{Form, Value};

use super::{Evaluated, Evaluator, at};

/// An evaluated index, counted from 1, or a tuple's member, counted from 0.
#[derive(Clone)]
pub(super) enum Selector {
    One(i32),
    /// Replaced by each of its possible values before it is used.
    Traced(Real),
    Several(Value),
    Range(Option<i32>, Option<i32>),
    Member(usize),
}

/// An index outside its container.
pub(super) struct OutOfRange {
    pub index: i32,
    pub size: usize,
    /// How many selectors follow the offending one.
    pub remaining: usize,
    pub unit: &'static str,
}

pub(super) enum Misfit {
    OutOfRange(OutOfRange),
    /// Within `part`, such as "element 2 of ", the place and the value have these sizes.
    Sizes {
        part: String,
        wanted: Vec<usize>,
        given: Vec<usize>,
    },
}

impl Misfit {
    pub fn sizes(wanted: Vec<usize>, given: Vec<usize>) -> Misfit {
        Misfit::Sizes { part: String::new(), wanted, given }
    }

    /// Says that the sizes are those of one element or member, counted from 0.
    pub fn within(mut self, unit: &str, position: usize) -> Misfit {
        if let Misfit::Sizes { part, .. } = &mut self {
            *part += &format!("{unit} {} of ", position + 1);
        }
        self
    }
}

impl From<OutOfRange> for Misfit {
    fn from(error: OutOfRange) -> Misfit {
        Misfit::OutOfRange(error)
    }
}

#[inline]
pub(super) fn position(
    index: i32,
    size: usize,
    remaining: usize,
    unit: &'static str,
) -> Result<usize, OutOfRange> {
    let position = (index as usize).wrapping_sub(1);
    if position < size { Ok(position) } else { Err(OutOfRange { index, size, remaining, unit }) }
}

impl Selector {
    pub fn is_one(&self) -> bool {
        matches!(self, Selector::One(_))
    }

    pub fn positions(
        &self,
        size: usize,
        remaining: usize,
        unit: &'static str,
    ) -> Result<Vec<usize>, OutOfRange> {
        let checked = |index| position(index, size, remaining, unit);
        match self {
            Selector::One(index) => Ok(vec![checked(*index)?]),
            Selector::Traced(index) => Ok(vec![checked(index.value() as i32)?]),
            Selector::Member(member) => Ok(vec![*member]),
            Selector::Several(indices) => {
                indices.items().iter().map(|index| checked(index.as_int())).collect()
            }
            // As in Stan, `a[i:]` may start just past the end, and `a[i:j]` anywhere if it is empty.
            Selector::Range(Some(from), None) if *from > size as i32 + 1 => {
                Err(OutOfRange { index: *from, size, remaining, unit })
            }
            Selector::Range(from, to) => match (from.unwrap_or(1), to.unwrap_or(size as i32)) {
                (from, to) if from > to => Ok(Vec::new()),
                (from, to) => Ok((checked(from)?..=checked(to)?).collect()),
            },
        }
    }

    /// In a vector or a matrix, unlike an array, `v[i:]` cannot be empty.
    fn dense_positions(
        &self,
        size: usize,
        remaining: usize,
        unit: &'static str,
    ) -> Result<Vec<usize>, OutOfRange> {
        if let Selector::Range(Some(from), None) = self {
            position(*from, size, remaining, unit)?;
        }
        self.positions(size, remaining, unit)
    }
}

/// The part of a vector or matrix that selectors choose.
pub(super) enum Window {
    Item(usize),
    Block { form: Form, rows: Vec<usize>, columns: Vec<usize> },
}

impl Window {
    #[inline]
    pub fn of<T>(
        form: Form,
        matrix: &Matrix<T>,
        selectors: &[Selector],
    ) -> Result<Window, OutOfRange> {
        let (rows, columns) = (matrix.rows, matrix.columns);
        Ok(match (form, selectors) {
            (Form::Matrix, [Selector::One(row), Selector::One(column)]) => Window::Item(
                position(*row, rows, 1, "row")? + rows * position(*column, columns, 0, "column")?,
            ),
            (Form::Matrix, _) => {
                let column_selector = selectors.get(1).unwrap_or(&Selector::Range(None, None));
                let form = match (selectors[0].is_one(), column_selector.is_one()) {
                    (true, _) => Form::RowVector,
                    (_, true) => Form::Vector,
                    _ => Form::Matrix,
                };
                let rows = selectors[0].dense_positions(rows, selectors.len() - 1, "row")?;
                Window::Block {
                    form,
                    rows,
                    columns: column_selector.dense_positions(columns, 0, "column")?,
                }
            }
            (_, [Selector::One(index)]) => {
                Window::Item(position(*index, matrix.items.len(), 0, "element")?)
            }
            (Form::Vector, _) => Window::Block {
                form,
                rows: selectors[0].dense_positions(rows, 0, "element")?,
                columns: vec![0],
            },
            (Form::RowVector, _) => Window::Block {
                form,
                rows: vec![0],
                columns: selectors[0].dense_positions(columns, 0, "element")?,
            },
        })
    }
}

#[inline]
fn select_dense<T: Copy + Into<Value>>(
    form: Form,
    matrix: &Matrix<T>,
    selectors: &[Selector],
    wrap: fn(Form, Arc<Matrix<T>>) -> Value,
) -> Result<Value, OutOfRange> {
    Ok(match Window::of(form, matrix, selectors)? {
        Window::Item(position) => matrix.items[position].into(),
        Window::Block { form, rows, columns } => wrap(
            form,
            Arc::new(Matrix::from_fn(rows.len(), columns.len(), |i, j| {
                matrix[(rows[i], columns[j])]
            })),
        ),
    })
}

pub(super) fn select(value: &Value, selectors: &[Selector]) -> Result<Value, OutOfRange> {
    let Some((first, rest)) = selectors.split_first() else { return Ok(value.clone()) };
    match (value, first) {
        (Value::Dense(form, matrix), _) => select_dense(*form, matrix, selectors, Value::Dense),
        (Value::ComplexDense(form, matrix), _) => {
            select_dense(*form, matrix, selectors, Value::ComplexDense)
        }
        (_, Selector::Member(member)) => select(&value.items()[*member], rest),
        (_, Selector::One(index)) => select(
            &value.items()[position(*index, value.items().len(), rest.len(), "element")?],
            rest,
        ),
        _ => {
            let items = value.items();
            let chosen = first.positions(items.len(), rest.len(), "element")?.into_iter();
            Ok(Value::Array(Arc::new(
                chosen.map(|at| select(&items[at], rest)).collect::<Result<_, _>>()?,
            )))
        }
    }
}

/// The words that a selection takes, with each range counted as its whole dimension.
fn selection_words(value: &Value, selectors: &[Selector]) -> usize {
    let count = |position: usize, size: usize| match selectors.get(position) {
        Some(Selector::Several(indices)) => indices.items().len(),
        Some(Selector::Range(..)) | None => size,
        Some(_) => 1,
    };
    let dense = |form, rows: usize, columns| match form {
        Form::Matrix => count(0, rows).saturating_mul(count(1, columns)),
        _ => count(0, rows * columns),
    };
    match (value, selectors) {
        (Value::Dense(form, matrix), [_, ..]) => dense(*form, matrix.rows, matrix.columns),
        (Value::ComplexDense(form, matrix), [_, ..]) => {
            dense(*form, matrix.rows, matrix.columns).saturating_mul(2)
        }
        (Value::Array(items), [_, rest @ ..]) => {
            let each = items.first().map_or(0, |item| selection_words(item, rest));
            count(0, items.len()).saturating_mul(each.max(2))
        }
        _ => 0,
    }
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn selector(&mut self, index: &Index) -> Evaluated<Selector> {
        Ok(match index {
            Index::Single(index) if !self.has_traced_ints => Selector::One(self.integer(index)?),
            Index::Single(index) => match self.evaluate(index)? {
                Value::TracedInt(index) => Selector::Traced(index),
                index => Selector::One(index.as_int()),
            },
            Index::Multiple(indices) => Selector::Several(self.evaluate(indices)?),
            Index::Range(from, to) => {
                let mut end =
                    |end: &Option<Expr>| end.as_ref().map(|end| self.integer(end)).transpose();
                Selector::Range(end(from)?, end(to)?)
            }
        })
    }

    pub(super) fn indexed(&mut self, base: &Expr, indices: &[Index], span: Span) -> Evaluated {
        match indices {
            [only] => {
                let selectors = [self.selector(only)?];
                self.select_from(base, &selectors, indices, span)
            }
            [first, second] => {
                let selectors = [self.selector(first)?, self.selector(second)?];
                self.select_from(base, &selectors, indices, span)
            }
            _ => {
                let selectors: Vec<Selector> = indices
                    .iter()
                    .map(|index| self.selector(index))
                    .collect::<Result<_, Fault>>()?;
                self.select_from(base, &selectors, indices, span)
            }
        }
    }

    #[inline]
    fn select_from(
        &mut self,
        base: &Expr,
        selectors: &[Selector],
        indices: &[Index],
        span: Span,
    ) -> Evaluated {
        let has_several = selectors.iter().any(|selector| matches!(selector, Selector::Several(_)));
        // Borrowing spares the chains from contending for the data's reference counts.
        let selected = match base.kind {
            _ if self.has_traced_index(selectors) => {
                let container = self.evaluate(base)?;
                self.select_traced(&container, selectors)
            }
            // Indices may repeat, so that the result can far outgrow the container.
            _ if has_several => {
                let container = self.evaluate(base)?;
                let words = selection_words(&container, selectors);
                memory_limit::require(words, "the selection").map_err(|fault| at(fault, span))?;
                self.spend(words / 8)?;
                select(&container, selectors)
            }
            ExprKind::Variable(id) => select(self.variable(id), selectors),
            _ => select(&self.evaluate(base)?, selectors),
        };
        let selected = selected.map_err(|error| self.out_of_range(&error, base, indices, span))?;
        if !has_several && selectors.iter().any(|selector| matches!(selector, Selector::Range(..)))
        {
            self.spend_on(&selected)?;
        }
        Ok(selected)
    }
}
