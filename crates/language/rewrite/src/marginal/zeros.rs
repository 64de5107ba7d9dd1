//! Products with a state, written so that a trace sees where they are 0.
//!
//! A trace knows each state's value, but records `0 * p` like any product. As a constant, it makes
//! the terms of an empty site or a dead animal constants too, and drops impossible states from the plan.

use stan_program::{BinaryOp, Expr, ExprKind, Stmt, Type};

use crate::draft::Draft;
use crate::tree::*;

/// `z * p` becomes `z == 0 ? 0 : z * p`.
pub fn expose(draft: &Draft, region: &mut [Stmt]) {
    change_expressions(region, &mut |expr| expose_in(draft, expr));
}

fn expose_in(draft: &Draft, expr: &mut Expr) {
    let mut zeros = Vec::new();
    if expr.ty == Type::Real && matches!(expr.kind, ExprKind::Binary(BinaryOp::Multiply, ..)) {
        collect_zeros(draft, expr, &mut zeros);
    } else {
        children_mut(expr).into_iter().for_each(|child| expose_in(draft, child));
    }
    if let Some(is_zero) = zeros.into_iter().reduce(|left, right| test(left, BinaryOp::Or, right)) {
        let chosen = conditional(is_zero, integer(0), expr.clone());
        *expr = Expr { ty: Type::Real, span: expr.span, ..chosen };
    }
}

/// A test for each factor that only the states and the data decide.
fn collect_zeros(draft: &Draft, product: &mut Expr, zeros: &mut Vec<Expr>) {
    let is_settled = |id| draft.states.contains(&id) || draft.is_fixed(&draft.read(id));
    if !product.ty.is_scalar() || product.ty == Type::Complex {
        expose_in(draft, product);
    } else if variables_in(product).into_iter().all(is_settled) {
        if mentions(product, &draft.states) {
            zeros.push(test(product.clone(), BinaryOp::Equal, integer(0)));
        }
    } else if let ExprKind::Binary(BinaryOp::Multiply, left, right) = &mut product.kind {
        collect_zeros(draft, left, zeros);
        collect_zeros(draft, right, zeros);
    } else {
        expose_in(draft, product);
    }
}
