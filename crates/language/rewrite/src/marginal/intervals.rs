//! Whether a variable's values evidently keep to a bound, which then rules out no state
//! and needs no check.

use stan_dataflow::Assignment;
use stan_program::{BinaryOp, Constraint, Expr, ExprKind, Type, UnaryOp, VariableId};
use stan_signatures::{Function, Trait, call_with, function};

use crate::draft::Draft;
use crate::tree::*;

/// How far the definitions of variables are followed.
const DEPTH: usize = 4;
const MOST_SPLITS: usize = 3;

/// The least and the greatest value of any element.
type Interval = [f64; 2];

const ANY: Interval = [f64::NEG_INFINITY, f64::INFINITY];

pub fn keeps_to(draft: &Draft, variable: VariableId, bound: &Expr, is_lower: bool) -> bool {
    let ([least, most], limit) = (assigned(draft, variable, DEPTH), of(draft, bound, DEPTH));
    if is_lower {
        return least >= limit[1];
    }
    // A number of ones is at most the number of elements.
    let counts_up_to_bound = |Assignment { operator, value, .. }: &Assignment| {
        matches!(builtin_call(value.unpromoted()), Some(("sum", [terms]))
            if operator.is_none()
                && terms.ty != Type::Matrix
                && of(draft, terms, DEPTH)[1] <= 1.0
                && draft.are_equal(&draft.length(terms), bound))
    };
    let assignments = draft.assignments(variable);
    most <= limit[0] || !assignments.is_empty() && assignments.iter().all(counts_up_to_bound)
}

pub fn lies_in(draft: &Draft, expr: &Expr, [lowest, highest]: Interval) -> bool {
    let [least, most] = by_cases(draft, expr, DEPTH, MOST_SPLITS);
    least >= lowest && most <= highest
}

/// Tries both values of each binary state, since `z * a + (1 - z) * b` is never `a + b`.
fn by_cases(draft: &Draft, expr: &Expr, depth: usize, splits: usize) -> Interval {
    let mut state = None;
    for_each_access(expr, &mut |read, variable, _| {
        if splits > 0 && read.ty == Type::Int && draft.states.contains(&variable) {
            state = state.or((of(draft, read, depth) == [0.0, 1.0]).then_some(read));
        }
    });
    let Some(state) = state.map(|read| draft.text(read)) else { return of(draft, expr, depth) };
    hull([0, 1].map(|value| {
        let mut case = expr.clone();
        replace(&mut case, &mut |part| {
            (access(part).is_some() && draft.text(part) == state).then(|| integer(value))
        });
        by_cases(draft, &case, depth, splits - 1)
    }))
}

fn power([least, most]: Interval, exponent: Interval) -> Interval {
    match least >= 0.0 {
        true if most <= 1.0 && exponent[0] >= 0.0 => [0.0, 1.0],
        true => [0.0, ANY[1]],
        false => ANY,
    }
}

fn of(draft: &Draft, expr: &Expr, depth: usize) -> Interval {
    let inner = |expr: &Expr| of(draft, expr, depth);
    match &expr.kind {
        ExprKind::Int(value) => [f64::from(*value); 2],
        ExprKind::Real(value) => [*value; 2],
        ExprKind::Variable(variable) => of_variable(draft, *variable, depth),
        ExprKind::Promote(same) | ExprKind::Index(same, _) => inner(same),
        ExprKind::Unary(UnaryOp::Transpose | UnaryOp::Plus, same) => inner(same),
        ExprKind::Unary(UnaryOp::Minus, operand) => negated(inner(operand)),
        ExprKind::Unary(UnaryOp::Not, _) => [0.0, 1.0],
        ExprKind::Conditional(_, then, otherwise) => hull([inner(then), inner(otherwise)]),
        ExprKind::Array(items) | ExprKind::Row(items) => hull(items.iter().map(inner)),
        ExprKind::Binary(operator, left, right) => {
            let ([a, b], [c, d]) = (inner(left), inner(right));
            // Zero times an end that is never reached is zero.
            let times = |x: f64, y: f64| [if x == 0.0 || y == 0.0 { 0.0 } else { x * y }; 2];
            let product = |c, d| hull([times(a, c), times(a, d), times(b, c), times(b, d)]);
            use BinaryOp::*;
            match operator {
                Add => [a + c, b + d],
                Subtract => [a - d, b - c],
                Multiply if !left.ty.is_scalar() && !right.ty.is_scalar() => summed(product(c, d)),
                Multiply | ElementMultiply => product(c, d),
                Divide if right.ty.is_scalar() && a >= 0.0 && c >= 0.0 => [0.0, ANY[1]],
                Power => power([a, b], [c, d]),
                Or | And | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => {
                    [0.0, 1.0]
                }
                _ => ANY,
            }
        }
        _ => match builtin_call(expr) {
            Some((name, [_])) if let Some(range) = function(name).and_then(Function::range) => {
                range.ends().into()
            }
            Some(("pow", [base, exponent])) => power(inner(base), inner(exponent)),
            Some(("sum", [terms])) => summed(inner(terms)),
            Some(("mean", [terms])) => inner(terms),
            _ => {
                call_with(Trait::KeepsElements, expr).map_or(ANY, |arguments| inner(&arguments[0]))
            }
        },
    }
}

fn of_variable(draft: &Draft, variable: VariableId, depth: usize) -> Interval {
    let Some(depth) = depth.checked_sub(1) else { return ANY };
    let end = |bound: &Option<Box<Expr>>, side: usize| {
        bound.as_ref().map_or(ANY[side], |bound| of(draft, bound, depth)[side])
    };
    // A transformed parameter need keep to its bounds only at the end of its block.
    match draft.declared_type(variable).map(|ty| ty.constraint()) {
        _ if !draft.assignments(variable).is_empty() && !draft.is_fixed(&draft.read(variable)) => {
            assigned(draft, variable, depth)
        }
        Some(Constraint::Bounds { lower, upper }) => [end(lower, 0), end(upper, 1)],
        Some(Constraint::Simplex) => [0.0, 1.0],
        Some(Constraint::PositiveOrdered) => [0.0, ANY[1]],
        _ => ANY,
    }
}

fn assigned(draft: &Draft, variable: VariableId, depth: usize) -> Interval {
    let (mut values, mut changes) = (Vec::new(), [0.0; 2]);
    for Assignment { operator, value, is_indirect, .. } in draft.assignments(variable) {
        let value = if *is_indirect { ANY } else { by_cases(draft, value, depth, MOST_SPLITS) };
        match operator {
            None => values.push(value),
            Some(BinaryOp::Add) => changes = hull([changes, summed(value)]),
            Some(_) => changes = ANY,
        }
    }
    let [least, most] = hull(values);
    [least + changes[0], most + changes[1]]
}

fn hull(intervals: impl IntoIterator<Item = Interval>) -> Interval {
    intervals.into_iter().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or(ANY)
}

fn negated([least, most]: Interval) -> Interval {
    [-most, -least]
}

/// A sum of any number of such values.
fn summed([least, most]: Interval) -> Interval {
    [if least >= 0.0 { 0.0 } else { ANY[0] }, if most <= 0.0 { 0.0 } else { ANY[1] }]
}
