//! Recognising the forms of expressions.

use stan_diagnostics::{Edit, Fix, Span};
use stan_program::{BinaryOp, Callee, Expr, ExprKind, UnaryOp, VariableId};
use stan_signatures::Increasing;

/// The name and the arguments of a call of a built-in function, under any promotion.
pub fn builtin(expr: &Expr) -> Option<(&str, &[Expr])> {
    stan_signatures::builtin_call(expr.unpromoted())
}

/// The `x` of `function(x)`.
pub fn argument_of<'a>(function: &str, expr: &'a Expr) -> Option<&'a Expr> {
    match builtin(expr)? {
        (name, [only]) if name == function => Some(only.unpromoted()),
        _ => None,
    }
}

/// What the table says of the increasing function that an expression calls, and its argument.
pub fn increasing(expr: &Expr) -> Option<(Increasing, &Expr)> {
    let (name, [only]) = builtin(expr)? else { return None };
    Some((stan_signatures::function(name)?.increasing()?, only.unpromoted()))
}

pub fn operands(wanted: BinaryOp, expr: &Expr) -> Option<(&Expr, &Expr)> {
    match &expr.unpromoted().kind {
        ExprKind::Binary(operator, left, right) if *operator == wanted => {
            Some((left.unpromoted(), right.unpromoted()))
        }
        _ => None,
    }
}

/// The two sides of `/` or `./`.
pub fn quotient(expr: &Expr) -> Option<(&Expr, &Expr)> {
    operands(BinaryOp::Divide, expr).or_else(|| operands(BinaryOp::ElementDivide, expr))
}

/// The base and the exponent of a power, however it is written.
pub fn power(expr: &Expr) -> Option<(&Expr, f64)> {
    let (base, exponent) = match builtin(expr) {
        Some(("pow", [base, exponent])) => (base, exponent),
        Some(("square", [base])) => return Some((base, 2.0)),
        Some(("sqrt", [base])) => return Some((base, 0.5)),
        Some(("inv", [base])) => return Some((base, -1.0)),
        Some(("inv_square", [base])) => return Some((base, -2.0)),
        Some(("inv_sqrt", [base])) => return Some((base, -0.5)),
        _ => operands(BinaryOp::Power, expr).or_else(|| operands(BinaryOp::ElementPower, expr))?,
    };
    Some((base, literal(exponent)?))
}

/// A number, with any sign.
pub fn literal(expr: &Expr) -> Option<f64> {
    match &expr.unpromoted().kind {
        ExprKind::Int(n) => Some(f64::from(*n)),
        ExprKind::Real(x) => Some(*x),
        ExprKind::Unary(UnaryOp::Minus, inner) => Some(-literal(inner)?),
        _ => None,
    }
}

/// A variable with no index.
pub fn plain_variable(expr: &Expr) -> Option<VariableId> {
    match expr.unpromoted().kind {
        ExprKind::Variable(variable) => Some(variable),
        _ => None,
    }
}

/// Whether a user's function, which may ignore what it is given, gets this call's arguments.
pub fn is_opaque_call(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(Callee::User { .. }, _) => true,
        ExprKind::Call(_, arguments) => {
            arguments.iter().any(|argument| matches!(argument.kind, ExprKind::Function(..)))
        }
        _ => false,
    }
}

pub fn replacement(title: String, span: Span, text: String, keeps_meaning: bool) -> Fix {
    Fix { title, edits: vec![Edit { span, text }], keeps_meaning }
}
