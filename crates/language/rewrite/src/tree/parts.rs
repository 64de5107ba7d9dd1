//! Taking expressions apart.

use stan_program::{BinaryOp, Expr, ExprKind, Index};

pub fn single(index: &Index) -> Option<&Expr> {
    if let Index::Single(one) = index { Some(one) } else { None }
}

/// For `? :`, `&&` and `||`: the condition, what is evaluated where it holds, and what elsewhere.
pub fn guarded_arms(expr: &Expr) -> Option<(&Expr, [Option<&Expr>; 2])> {
    match &expr.kind {
        ExprKind::Conditional(condition, then, otherwise) => {
            Some((condition, [Some(then), Some(otherwise)]))
        }
        ExprKind::Binary(BinaryOp::And, left, right) => Some((left, [Some(right), None])),
        ExprKind::Binary(BinaryOp::Or, left, right) => Some((left, [None, Some(right)])),
        _ => None,
    }
}
