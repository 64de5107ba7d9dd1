//! New expressions and statements.

use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Callee, Expr, ExprKind, Message, Stmt, StmtKind, Type, UnaryOp, VariableId,
};

pub fn expression(kind: ExprKind, ty: Type) -> Expr {
    Expr { kind, ty, span: Span::default(), is_data: false }
}

pub fn integer(value: i32) -> Expr {
    expression(ExprKind::Int(value), Type::Int)
}

pub fn counter(variable: VariableId) -> Expr {
    expression(ExprKind::Variable(variable), Type::Int)
}

pub fn call(name: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
    expression(ExprKind::Call(Callee::Builtin(name.into()), arguments), ty)
}

pub fn binary(operator: BinaryOp, left: Expr, right: Expr, ty: Type) -> Expr {
    expression(ExprKind::Binary(operator, Box::new(left), Box::new(right)), ty)
}

/// A comparison or a logical operation.
pub fn test(left: Expr, operator: BinaryOp, right: Expr) -> Expr {
    binary(operator, left, right, Type::Int)
}

pub fn negation(condition: Expr) -> Expr {
    expression(ExprKind::Unary(UnaryOp::Not, condition.into()), Type::Int)
}

pub fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty.clone();
    expression(ExprKind::Conditional(condition.into(), then.into(), otherwise.into()), ty)
}

pub fn impossible() -> Expr {
    call("negative_infinity", Vec::new(), Type::Real)
}

pub fn branch(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>, span: Span) -> Stmt {
    let otherwise = (!otherwise.is_empty()).then(|| block(otherwise, span));
    Stmt { kind: StmtKind::If { condition, then: block(then, span), otherwise }, span }
}

pub fn repeat(variable: VariableId, from: Expr, to: Expr, body: Vec<Stmt>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::For { variable, from, to, body: block(body, span) }, span }
}

pub fn assign(place: Expr, operator: Option<BinaryOp>, value: Expr, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Assign { place, operator, value }, span }
}

/// Stops the program with this message where the condition holds.
pub fn fail_if(condition: Expr, message: Vec<Message>, span: Span) -> Stmt {
    branch(condition, vec![Stmt { kind: StmtKind::FatalError(message), span }], Vec::new(), span)
}

pub fn braces(body: Vec<Stmt>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Block(body), span }
}

fn block(body: Vec<Stmt>, span: Span) -> Box<Stmt> {
    Box::new(braces(body, span))
}
