//! Moving conditions outwards and inwards, so that each statement uses fewer elements of the states.

use stan_dataflow::Dependents;
use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind};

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

/// Turns `if (w[k]) for (i in 1:N) …z[k, i]…` into a loop around the test, which then ties `w[k]`
/// to one element at a time.
pub fn sink_guard(draft: &Draft, dependence: &Dependents, stmt: &mut Stmt) {
    let StmtKind::If { condition, .. } = &stmt.kind else { return };
    let runs_over_states = |inner: &Stmt| {
        let StmtKind::For { variable, from, to, .. } = &inner.kind else { return false };
        let mut found = false;
        for_each_part(inner, &mut |_, part| {
            found |= access(part).is_some_and(|(state, _)| draft.states.contains(&state))
                && variables_in(part).contains(variable);
        });
        found && draft.is_fixed(from) && draft.is_fixed(to) && jump_out(bodies(inner)[0]).is_none()
    };
    let arms = bodies(stmt);
    let all = || arms.iter().copied().flatten();
    let comes_apart = all().all(|inner| written_by(inner).is_empty())
        && assigned_in(stmt).is_empty()
        && jump_out(std::slice::from_ref(stmt)).is_none();
    if !dependence.affects(condition) || !all().any(runs_over_states) || !comes_apart {
        return;
    }
    let mut parts = Vec::new();
    for (arm, guard) in arms.iter().zip([condition.clone(), negation(condition.clone())]) {
        for mut inner in arm.iter().cloned() {
            let guarded = |body| branch(guard.clone(), body, Vec::new(), stmt.span);
            if runs_over_states(&inner) {
                let body = bodies_mut(&mut inner).remove(0);
                *body = vec![guarded(std::mem::take(body))];
                parts.push(inner);
            } else {
                parts.push(guarded(vec![inner]));
            }
        }
    }
    *stmt = braces(parts, stmt.span);
}
