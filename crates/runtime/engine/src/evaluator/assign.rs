//! Writing to variables and their parts.

use std::sync::Arc;

use stan_autodiff::Real;
use stan_diagnostics::Span;
use stan_program::{BinaryOp, BlockKind, Expr, ExprKind, Origin, VariableId};
use stan_value::matrix::Matrix;
use stan_value::{Form, Value};

use super::expression::promote;
use super::index::{Misfit, Selector, Window, position, select};
use super::traced_index::cases;
use super::{Evaluated, Evaluator};

impl Evaluator<'_> {
    pub(super) fn assignment(
        &mut self,
        place: &Expr,
        operator: Option<BinaryOp>,
        source: &Expr,
        span: Span,
    ) -> Evaluated<()> {
        if let Some(operator) = operator
            && let Some(value) = self.update_in_slices(place, operator, source, span)?
        {
            return self.assign(place, value, source, span);
        }
        let mut value = self.evaluate(source)?;
        if let Some(operator) = operator {
            let values = [self.evaluate(place)?, value];
            value = self.operate(operator, values, [place, source], &place.ty, span)?;
            if place.ty.is_scalar() {
                value = promote(value, &place.ty);
            }
        }
        self.watch(&value, source);
        self.assign(place, value, source, span)
    }

    fn assign(&mut self, place: &Expr, value: Value, source: &Expr, span: Span) -> Evaluated<()> {
        if let ExprKind::Tuple(places) = &place.kind {
            return places
                .iter()
                .zip(value.items())
                .try_for_each(|(place, member)| self.assign(place, member.clone(), source, span));
        }
        let mut selectors = Vec::new();
        let variable = self.resolve(place, &mut selectors)?;
        self.write(variable, &selectors, &value)
            .map_err(|misfit| self.misfit(misfit, place, source, span))
    }

    pub(super) fn resolve(
        &mut self,
        place: &Expr,
        selectors: &mut Vec<Selector>,
    ) -> Evaluated<VariableId> {
        match &place.kind {
            ExprKind::Variable(id) => Ok(*id),
            ExprKind::Index(base, indices) => {
                let variable = self.resolve(base, selectors)?;
                for index in indices {
                    selectors.push(self.selector(index)?);
                }
                Ok(variable)
            }
            ExprKind::Member(base, member) => {
                let variable = self.resolve(base, selectors)?;
                selectors.push(Selector::Member(*member));
                Ok(variable)
            }
            _ => unreachable!("the type checker let a value stand left of `=`"),
        }
    }

    pub(super) fn write(
        &mut self,
        variable: VariableId,
        selectors: &[Selector],
        value: &Value,
    ) -> Result<(), Misfit> {
        let slot = self.code.slot(variable);
        let condition = self.branches.condition_on_writing(slot);
        if condition.is_some() || self.has_traced_index(selectors) {
            return cases(&self.frame[slot], selectors).into_iter().try_for_each(
                |(is_chosen, selectors)| {
                    let old = select(&self.frame[slot], &selectors)?;
                    fit(&old, value)?;
                    let merged = self.merge(
                        is_chosen.select(condition.unwrap_or(Real::ONE), 0.0),
                        value,
                        &old,
                    );
                    store(&mut self.frame[slot], &selectors, &merged, false)
                },
            );
        }
        // Stan lets an empty container take any size. One that has columns in the output cannot.
        let may_grow = matches!(
            self.code.program[variable].origin,
            Origin::Local | Origin::Block(BlockKind::TransformedData)
        );
        store(&mut self.frame[slot], selectors, value, may_grow)
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Dense(_, matrix) => matrix.items.is_empty(),
        Value::ComplexDense(_, matrix) => matrix.items.is_empty(),
        Value::Array(items) => items.iter().all(is_empty),
        _ => false,
    }
}

#[inline]
fn fit(place: &Value, value: &Value) -> Result<(), Misfit> {
    if same_sizes(place, value) { Ok(()) } else { Err(first_difference(place, value)) }
}

#[cold]
fn first_difference(place: &Value, value: &Value) -> Misfit {
    let (wanted, given) = (sizes(place), sizes(value));
    if wanted != given {
        return Misfit::sizes(wanted, given);
    }
    let unit = if matches!(place, Value::Tuple(_)) { "member" } else { "element" };
    let mut parts = place.items().iter().zip(value.items()).enumerate();
    parts
        .find_map(|(position, (a, b))| Some(fit(a, b).err()?.within(unit, position)))
        .unwrap_or_else(|| Misfit::sizes(wanted, given))
}

/// The sizes from the outermost array inwards, up to any tuple.
pub fn sizes(value: &Value) -> Vec<usize> {
    match value {
        Value::Dense(form, matrix) => dense_sizes(*form, matrix.rows, matrix.columns),
        Value::ComplexDense(form, matrix) => dense_sizes(*form, matrix.rows, matrix.columns),
        Value::Array(items) => {
            std::iter::once(items.len()).chain(items.first().into_iter().flat_map(sizes)).collect()
        }
        _ => Vec::new(),
    }
}

fn dense_sizes(form: Form, rows: usize, columns: usize) -> Vec<usize> {
    if form == Form::Matrix { vec![rows, columns] } else { vec![rows * columns] }
}

pub(super) fn same_sizes(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Dense(_, a), Value::Dense(_, b)) => (a.rows, a.columns) == (b.rows, b.columns),
        (Value::ComplexDense(_, a), Value::ComplexDense(_, b)) => {
            (a.rows, a.columns) == (b.rows, b.columns)
        }
        (Value::Array(a), Value::Array(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same_sizes(a, b))
        }
        _ => true,
    }
}

pub(super) fn store(
    target: &mut Value,
    selectors: &[Selector],
    value: &Value,
    may_grow: bool,
) -> Result<(), Misfit> {
    let Some((first, rest)) = selectors.split_first() else {
        if !(may_grow && is_empty(target)) {
            fit(target, value)?;
        }
        *target = value.clone();
        return Ok(());
    };
    match (target, value) {
        (Value::Dense(form, matrix), Value::Dense(_, block)) => {
            store_dense(*form, matrix, selectors, (block.rows, block.columns), &block.items)
        }
        (Value::Dense(form, matrix), _) => {
            store_dense(*form, matrix, selectors, (1, 1), &[value.as_real()])
        }
        (Value::ComplexDense(form, matrix), Value::ComplexDense(_, block)) => {
            store_dense(*form, matrix, selectors, (block.rows, block.columns), &block.items)
        }
        (Value::ComplexDense(form, matrix), _) => {
            store_dense(*form, matrix, selectors, (1, 1), &[value.as_complex()])
        }
        (Value::Array(items) | Value::Tuple(items), _) => {
            let items = Arc::make_mut(items);
            let size = items.len();
            match first {
                Selector::Member(member) => store(&mut items[*member], rest, value, may_grow),
                Selector::One(index) => store(
                    &mut items[position(*index, size, rest.len(), "element")?],
                    rest,
                    value,
                    may_grow,
                ),
                _ => {
                    let chosen = first.positions(size, rest.len(), "element")?;
                    if chosen.len() != value.items().len() {
                        return Err(Misfit::sizes(vec![chosen.len()], vec![value.items().len()]));
                    }
                    chosen.into_iter().zip(value.items()).enumerate().try_for_each(
                        |(position, (at, item))| {
                            store(&mut items[at], rest, item, may_grow)
                                .map_err(|misfit| misfit.within("element", position))
                        },
                    )
                }
            }
        }
        _ => unreachable!("the type checker let a scalar be indexed"),
    }
}

#[inline]
fn store_dense<T: Copy>(
    form: Form,
    matrix: &mut Arc<Matrix<T>>,
    selectors: &[Selector],
    (block_rows, block_columns): (usize, usize),
    block: &[T],
) -> Result<(), Misfit> {
    let matrix = Arc::make_mut(matrix);
    match Window::of(form, matrix, selectors)? {
        Window::Item(position) => matrix.items[position] = block[0],
        Window::Block { form, rows, columns } => {
            if block_rows != rows.len() || block.len() != rows.len() * columns.len() {
                return Err(Misfit::sizes(
                    dense_sizes(form, rows.len(), columns.len()),
                    dense_sizes(form, block_rows, block_columns),
                ));
            }
            let places =
                columns.iter().flat_map(|&column| rows.iter().map(move |&row| (row, column)));
            places.zip(block).for_each(|(place, &item)| matrix[place] = item);
        }
    }
    Ok(())
}
