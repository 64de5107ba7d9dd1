//! Moving a condition that does not depend on the states out of a statement, to stand around it.

use stan_dataflow::Dependents;
use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

use super::extents::Extents;
use super::prepare::elements_in;
use crate::draft::Draft;
use crate::tree::*;

/// Turns `t == 1 ? psi : phi * z[t - 1]` into an `if` around the term, since the elements that it
/// uses differ between the two cases.
pub fn lift_choice(draft: &Draft, dependence: &Dependents, stmt: &mut Stmt) {
    fn first<'a>(draft: &Draft, dependence: &Dependents, expr: &'a Expr) -> Option<&'a Expr> {
        if let ExprKind::Conditional(condition, then, otherwise) = &expr.kind {
            let elements = |arm| elements_in(draft, arm, &draft.states);
            return (!dependence.affects(condition) && elements(then) != elements(otherwise))
                .then_some(expr);
        }
        let mut found = None;
        if !matches!(expr.kind, ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)) {
            expr.for_each_child(&mut |child| {
                found = found.or_else(|| first(draft, dependence, child))
            });
        }
        found
    }
    if !matches!(stmt.kind, StmtKind::Tilde(_) | StmtKind::TargetIncrement(_)) {
        return;
    }
    let Some(ExprKind::Conditional(condition, ..)) =
        first(draft, dependence, expressions(stmt)[0]).map(|choice| &choice.kind)
    else {
        return;
    };
    let [then, otherwise] = [true, false].map(|holds| {
        let mut case = vec![stmt.clone()];
        assume(draft, &mut case, condition, holds);
        case
    });
    *stmt = branch((**condition).clone(), then, otherwise, stmt.span);
}

/// Takes the arm of each `? :` on this condition.
pub fn assume(draft: &Draft, body: &mut [Stmt], condition: &Expr, holds: bool) {
    let text = draft.text(condition);
    change_expressions(body, &mut |expr| {
        change_upwards(expr, &mut |part| {
            if let ExprKind::Conditional(tested, then, otherwise) = &part.kind
                && draft.text(tested) == text
            {
                *part = (**if holds { then } else { otherwise }).clone();
            }
        });
    });
}

/// Turns `n <= M && z[site[n]]` into an `if` around the statement, since the element's place in the
/// table cannot be computed where the guard fails.
pub fn lift_guard(draft: &Draft, dependence: &Dependents, extents: &Extents, stmt: &mut Stmt) {
    let needs_guard = |expr: &Expr| {
        let mut found = false;
        for_each_access(expr, &mut |_, variable, indices| {
            found |= draft.states.contains(&variable)
                && singles(indices).into_iter().any(|index| extents.may_fail(draft, index));
        });
        found
    };
    let is_liftable = matches!(
        stmt.kind,
        StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::If { .. }
    );
    let mut guard = None;
    let mut waiting: Vec<&Expr> = expressions(stmt).into_iter().filter(|_| is_liftable).collect();
    while let Some(expr) = waiting.pop() {
        match &expr.kind {
            ExprKind::Conditional(first, ..)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => {
                if dependence.affects(first) {
                    waiting.push(first);
                } else if needs_guard(expr) {
                    guard = Some((**first).clone());
                }
            }
            // This element is read whatever the guards say.
            _ if access(expr).is_some_and(|(variable, _)| draft.states.contains(&variable)) => {
                return;
            }
            _ => expr.for_each_child(&mut |child| waiting.push(child)),
        }
    }
    let Some(guard) = guard else { return };
    let text = draft.text(&guard);
    let [then, otherwise] = [true, false].map(|holds| {
        let mut case = stmt.clone();
        for expr in expressions_mut(&mut case) {
            change_upwards(expr, &mut |part| {
                if let Some(shorter) = given_guard(draft, part, &text, holds) {
                    *part = shorter;
                }
            });
        }
        match &case.kind {
            StmtKind::If { condition: Expr { kind: ExprKind::Int(value), .. }, .. } => {
                bodies(&case).get(usize::from(*value == 0)).map_or(Vec::new(), |arm| arm.to_vec())
            }
            _ => vec![case],
        }
    });
    *stmt = branch(guard, then, otherwise, stmt.span);
}

/// What is left of `&&`, `||` or `? :` once its first operand is known.
fn given_guard(draft: &Draft, expr: &Expr, guard: &str, holds: bool) -> Option<Expr> {
    let value = |first: &Expr| match first.kind {
        ExprKind::Int(value) => Some(value != 0),
        _ => (draft.text(first) == guard).then_some(holds),
    };
    Some(match &expr.kind {
        ExprKind::Conditional(first, then, otherwise) => {
            (**if value(first)? { then } else { otherwise }).clone()
        }
        ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), first, second) => {
            match value(first)? {
                decides if decides == (*operator == BinaryOp::Or) => integer(decides.into()),
                _ => test((**second).clone(), BinaryOp::NotEqual, integer(0)),
            }
        }
        _ => return None,
    })
}
