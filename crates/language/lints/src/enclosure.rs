//! What the declarations guarantee about an expression's values.

use stan_program::BinaryOp::{Add, ElementMultiply, Multiply, Subtract};
use stan_program::{BlockKind, Constraint, Expr, ExprKind, Origin, Type, UnaryOp, VariableId};

use crate::context::Facts;
use crate::patterns::{builtin, increasing, literal};

/// An interval that holds every value but NaN. An end that is itself NaN guarantees nothing.
#[derive(Clone, Copy)]
pub struct Enclosure {
    pub low: f64,
    pub high: f64,
}

const ANYTHING: Enclosure = Enclosure { low: f64::NEG_INFINITY, high: f64::INFINITY };
const PROBABILITY: Enclosure = Enclosure { low: 0.0, high: 1.0 };
const NOT_NEGATIVE: Enclosure = Enclosure { low: 0.0, ..ANYTHING };

impl Enclosure {
    pub fn of(facts: &Facts, expr: &Expr) -> Enclosure {
        if let Some(x) = literal(expr) {
            return Enclosure { low: x, high: x };
        }
        if let Some(variable) = expr.root_variable() {
            return Enclosure::declared(facts, variable);
        }
        if let Some((function, _)) = increasing(expr) {
            let (low, high) = function.onto.ends();
            return Enclosure { low, high };
        }
        match (builtin(expr), &expr.unpromoted().kind) {
            (Some(("square", _)), _) => NOT_NEGATIVE,
            (_, ExprKind::Unary(UnaryOp::Minus, inner)) => {
                let Enclosure { low, high } = Enclosure::of(facts, inner);
                Enclosure { low: -high, high: -low }
            }
            (_, ExprKind::Binary(operator, left, right)) => {
                let (a, b) = (Enclosure::of(facts, left), Enclosure::of(facts, right));
                // A product of two containers is also a sum.
                let is_product = *operator == ElementMultiply
                    || *operator == Multiply && (left.ty.is_scalar() || right.ty.is_scalar());
                match operator {
                    Add => Enclosure { low: a.low + b.low, high: a.high + b.high },
                    Subtract => Enclosure { low: a.low - b.high, high: a.high - b.low },
                    _ if is_product && a.low >= 0.0 && b.low >= 0.0 => {
                        Enclosure { low: a.low * b.low, high: a.high * b.high }
                    }
                    _ => ANYTHING,
                }
            }
            _ => ANYTHING,
        }
    }

    fn declared(facts: &Facts, variable: VariableId) -> Enclosure {
        // Other variables may break their bounds until their block ends.
        let origin = facts.program[variable].origin;
        if !matches!(origin, Origin::Block(BlockKind::Data | BlockKind::Parameters)) {
            return ANYTHING;
        }
        match facts.constraint(variable) {
            Constraint::Simplex => PROBABILITY,
            Constraint::PositiveOrdered => NOT_NEGATIVE,
            Constraint::Bounds { lower, upper } => Enclosure {
                low: lower.as_deref().and_then(literal).unwrap_or(ANYTHING.low),
                high: upper.as_deref().and_then(literal).unwrap_or(ANYTHING.high),
            },
            _ => ANYTHING,
        }
    }
}

/// Whether only overflow can make it infinite. Real data without bounds may hold an infinity.
pub fn is_finite(facts: &Facts, expr: &Expr) -> bool {
    let expr = expr.unpromoted();
    match &expr.kind {
        _ if *expr.ty.without_arrays().1 == Type::Int => true,
        ExprKind::Unary(_, inner) => is_finite(facts, inner),
        ExprKind::Binary(Add | Subtract | Multiply | ElementMultiply, left, right) => {
            is_finite(facts, left) && is_finite(facts, right)
        }
        _ => {
            let Enclosure { low, high } = Enclosure::of(facts, expr);
            facts.parameter_in(expr).is_some() || low.is_finite() && high.is_finite()
        }
    }
}
