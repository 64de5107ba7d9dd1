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

/// Whether evaluating `whole` may skip `part`.
pub fn is_optional(whole: &Expr, part: &Expr) -> bool {
    let mut found = false;
    whole.walk(&mut |inner| {
        for arm in guarded_arms(inner).into_iter().flat_map(|(_, arms)| arms).flatten() {
            arm.walk(&mut |within| found |= std::ptr::eq(within, part));
        }
    });
    found
}
