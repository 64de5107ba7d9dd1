//! Tracing an expression of long vectors a few rows at a time, so that it folds as a loop does.

use std::ops::Range;

use stan_autodiff::{Real, as_term, is_exact_trace};
use stan_diagnostics::Span;
use stan_program::{BinaryOp, Callee, Expr, ExprKind, Index, Type, UnaryOp};
use stan_signatures::{Argument, Distribution, Domain, Role};
use stan_value::matrix::Matrix;
use stan_value::{Form, Value};

use super::fold::Stretch;
use super::{Evaluated, Evaluator};

/// A slice has this fraction of a piece's length in rows, and a long container several slices.
const SLICES_IN_PIECE: usize = 64;
const SLICES_IN_LONG: usize = 4;
/// How far into an expression a long container is looked for.
const SEARCH_DEPTH: usize = 4;

/// An expression with everything evaluated that cannot be done row by row.
enum Rowwise<'e> {
    /// The same for all rows.
    Shared(Value),
    /// A container with an element or a row for each.
    Rows(Value),
    Apply(&'e Expr, Vec<Rowwise<'e>>),
}

impl Rowwise<'_> {
    fn for_each_length(&self, visit: &mut impl FnMut(usize)) {
        match self {
            Rowwise::Shared(_) => {}
            Rowwise::Rows(container) => visit(length(container)),
            Rowwise::Apply(_, operands) => operands.iter().for_each(|x| x.for_each_length(visit)),
        }
    }

    /// One slice of everything where the lengths disagree, so that it fails as usual.
    fn slices(&self, rows_in_slice: usize) -> Vec<Option<Range<usize>>> {
        let (mut least, mut most) = (usize::MAX, 0);
        self.for_each_length(&mut |length| (least, most) = (least.min(length), most.max(length)));
        if least != most || most <= rows_in_slice {
            return vec![None];
        }
        let slice = |start: usize| Some(start..most.min(start + rows_in_slice));
        (0..most).step_by(rows_in_slice).map(slice).collect()
    }
}

pub(super) fn length(container: &Value) -> usize {
    match container {
        Value::Dense(Form::RowVector, row) => row.columns,
        Value::Dense(_, matrix) => matrix.rows,
        Value::Array(items) => items.len(),
        _ => 0,
    }
}

pub(super) fn slice(container: &Value, rows: Range<usize>) -> Value {
    match container {
        Value::Dense(Form::RowVector, row) => Value::row_vector(row.items[rows].to_vec()),
        Value::Dense(form, matrix) => Value::dense(
            *form,
            Matrix::from_fn(rows.len(), matrix.columns, |i, j| matrix[(rows.start + i, j)]),
        ),
        _ => Value::array(container.items()[rows].iter().cloned()),
    }
}

/// For a regression's or an ordinal density, which arguments are containers shared by all rows.
fn shared_arguments(distribution: &Distribution, arguments: &[Expr]) -> Option<Range<usize>> {
    let declared = || distribution.outcome_and_arguments().zip(arguments);
    let has_rows = match distribution.position(Role::Predictors) {
        Some(predictors) => arguments[predictors + 1].ty == Type::Matrix,
        None => declared().any(|(declared, _)| declared.domain == Domain::Ordered),
    };
    let is_shared = |(declared, argument): (&Argument, &Expr)| {
        !argument.ty.is_scalar() && !declared.is_vectorised_by(&argument.ty)
    };
    // The shared arguments stand side by side.
    let start = declared().position(is_shared).unwrap_or(0);
    has_rows.then(|| start..start + declared().filter(|&pair| is_shared(pair)).count())
}

impl Evaluator<'_> {
    /// Whether a vector or a density is computed row by row, and which operands all rows share
    /// although they are containers.
    fn shared_operands(&self, expr: &Expr) -> Option<Range<usize>> {
        use BinaryOp::*;
        let none = 0..0;
        match (&expr.kind, &expr.ty) {
            (ExprKind::Unary(UnaryOp::Minus, _), Type::Vector) => Some(none),
            (ExprKind::Binary(operator, left, _), Type::Vector) => match operator {
                Multiply if left.ty == Type::Matrix => Some(1..2),
                Add | Subtract | Multiply | Divide => Some(none),
                ElementMultiply | ElementDivide | ElementPower | Power => Some(none),
                _ => None,
            },
            (ExprKind::Call(Callee::Builtin(name), _), Type::Vector) => {
                self.code.builtin(name).ok()?.is_elementwise.then_some(none)
            }
            (ExprKind::Call(Callee::Builtin(name), arguments), Type::Real) => {
                let builtin = self.code.builtin(name).ok()?;
                match builtin.is_univariate {
                    true => Some(none),
                    false => shared_arguments(builtin.distribution?, arguments),
                }
            }
            _ => None,
        }
    }

    /// A guess from the sizes of the variables that a container is made of.
    fn looks_long(&self, expr: &Expr, rows: usize, depth: usize) -> bool {
        let mut found = false;
        let mut search = |part: &Expr| {
            found |= !part.ty.is_scalar() && depth > 0 && self.looks_long(part, rows, depth - 1)
        };
        match &expr.kind {
            ExprKind::Variable(id) => return length(self.variable(*id)) > rows,
            ExprKind::Index(base, indices) => match indices.first() {
                Some(Index::Range(..)) => search(base),
                Some(Index::Multiple(chosen)) => search(chosen),
                _ => {}
            },
            _ => expr.for_each_child(&mut search),
        }
        found
    }

    /// `None` unless the expression looks long, in a trace that folds.
    #[inline]
    fn rows_in_slice(&self, expr: &Expr) -> Option<usize> {
        let rows = self.begin_stretch()?.piece.longest().div_ceil(SLICES_IN_PIECE);
        self.looks_long(expr, SLICES_IN_LONG * rows, SEARCH_DEPTH).then_some(rows)
    }

    /// Begins to trace an expression in slices, if it is long and can be.
    #[inline]
    fn sliced<'e>(&mut self, expr: &'e Expr) -> Evaluated<Option<(Rowwise<'e>, Stretch, usize)>> {
        let rows = self.rows_in_slice(expr).filter(|_| self.shared_operands(expr).is_some());
        let Some(rows_in_slice) = rows else { return Ok(None) };
        // The operands are traced before the stretch begins, so that they stay where they are.
        let rowwise = self.rowwise(expr)?;
        Ok(self.begin_stretch().map(|stretch| (rowwise, stretch, rows_in_slice)))
    }

    fn rowwise<'e>(&mut self, expr: &'e Expr) -> Evaluated<Rowwise<'e>> {
        let Some(shared) = self.shared_operands(expr) else {
            return Ok(Rowwise::Rows(self.evaluate(expr)?));
        };
        let mut operands = Vec::new();
        expr.for_each_child(&mut |operand| operands.push(operand));
        let operands = operands.into_iter().enumerate().map(|(position, operand)| {
            match operand.ty.is_scalar() || shared.contains(&position) {
                true => self.evaluate(operand).map(Rowwise::Shared),
                false => self.rowwise(operand),
            }
        });
        Ok(Rowwise::Apply(expr, operands.collect::<Evaluated<_>>()?))
    }

    fn evaluate_rows(&mut self, rowwise: &Rowwise<'_>, rows: &Option<Range<usize>>) -> Evaluated {
        let (whole, operands) = match (rowwise, rows) {
            (Rowwise::Rows(container), Some(rows)) => return Ok(slice(container, rows.clone())),
            (Rowwise::Rows(value) | Rowwise::Shared(value), _) => return Ok(value.clone()),
            (Rowwise::Apply(whole, operands), _) => (whole, operands),
        };
        let values = operands.iter().map(|operand| self.evaluate_rows(operand, rows));
        let values = values.collect::<Evaluated<Vec<Value>>>()?;
        match (&whole.kind, &values[..]) {
            (ExprKind::Unary(operator, operand), [value]) => {
                self.unary_on(*operator, value.clone(), operand, whole)
            }
            (ExprKind::Binary(operator, left, right), [first, second]) => {
                let values = [first.clone(), second.clone()];
                self.operate(*operator, values, [left, right], &whole.ty, whole.span)
            }
            (ExprKind::Call(callee, arguments), _) => {
                self.call_on(callee, values, arguments, whole)
            }
            _ => unreachable!("nothing else is computed row by row"),
        }
    }

    /// The value of a long vector or of a density of long vectors. `None` for anything else.
    pub(super) fn evaluate_in_slices(&mut self, expr: &Expr) -> Evaluated<Option<Value>> {
        // Adding up a density slice by slice would round otherwise than the evaluator does.
        if expr.ty == Type::Real && is_exact_trace() {
            return Ok(None);
        }
        let Some((rowwise, mut stretch, rows_in_slice)) = self.sliced(expr)? else {
            return Ok(None);
        };
        let (mut items, mut total, mut settled) = (Vec::new(), Real::ZERO, 0);
        for rows in rowwise.slices(rows_in_slice) {
            match self.evaluate_rows(&rowwise, &rows)? {
                Value::Real(density) => total += density,
                vector => items.extend_from_slice(&vector.numbers()),
            }
            if stretch.piece.is_full() {
                let total = (expr.ty == Type::Real).then_some(&mut total);
                stretch
                    .fold(self.terms_to_fold(), total, &mut |visit| visit(&mut items[settled..]));
                settled = items.len();
            }
        }
        Ok(Some(if expr.ty == Type::Real { total.into() } else { Value::vector(items) }))
    }

    /// The new value of a long vector in a statement such as `mu += x`. `None` for anything else.
    #[inline]
    pub(super) fn update_in_slices(
        &mut self,
        place: &Expr,
        operator: BinaryOp,
        source: &Expr,
        span: Span,
    ) -> Evaluated<Option<Value>> {
        if place.ty != Type::Vector || self.rows_in_slice(place).is_none() {
            return Ok(None);
        }
        let kind = ExprKind::Binary(operator, Box::new(place.clone()), Box::new(source.clone()));
        self.evaluate_in_slices(&Expr { kind, ty: Type::Vector, span, is_data: false })
    }

    /// Adds a density of long vectors to the log density, and says whether it was one.
    pub(super) fn increment_in_slices(&mut self, density: &Expr, place: Span) -> Evaluated<bool> {
        let sliced = if density.ty == Type::Real { self.sliced(density)? } else { None };
        let Some((rowwise, mut stretch, rows_in_slice)) = sliced else { return Ok(false) };
        for rows in rowwise.slices(rows_in_slice) {
            let term = as_term(|| self.evaluate_rows(&rowwise, &rows))?;
            self.add_term(term.as_real(), place);
            if stretch.piece.is_full() {
                stretch.fold(self.terms_to_fold(), None, &mut |_| {});
            }
        }
        Ok(true)
    }
}
