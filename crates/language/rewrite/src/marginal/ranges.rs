//! Loops and slices that start or end at a scalar state, as a change point's often do.
//!
//! `y[1:s] ~ poisson(a)` becomes `for (i in 1:T) if (i <= s) y[i] ~ poisson(a)`. The state then
//! stands in one comparison, which `change_point` sums in linear time.

use stan_dataflow::Dependents;
use stan_diagnostics::{Span, TextRange};
use stan_program::{BinaryOp, Expr, ExprKind, Index, Stmt, StmtKind, Type};

use super::latent::Latent;
use crate::draft::Draft;
use crate::split::split_where;
use crate::tree::*;

pub fn as_comparisons(draft: &mut Draft, body: &mut Vec<Stmt>, latents: &[Latent]) {
    for latent in latents.iter().filter(|latent| latent.sizes.is_empty()) {
        // A rejection may be all that keeps a range inside its container.
        let (dependence, mut rejects) = (Dependents::of(body, &[latent.variable].into()), false);
        for stmt in body.iter() {
            stmt.walk(&mut |inner| {
                rejects |= matches!(inner.kind, StmtKind::Reject(_)) && dependence.involves(inner);
            });
        }
        if !rejects {
            change_ranges(draft, body, latent);
        }
    }
}

fn change_ranges(draft: &mut Draft, body: &mut Vec<Stmt>, latent: &Latent) {
    for mut stmt in std::mem::take(body) {
        let uses_state = |expr: &Expr| variables_in(expr).contains(&latent.variable);
        if !expressions(&stmt).into_iter().any(uses_state) {
            bodies_mut(&mut stmt).into_iter().for_each(|inner| change_ranges(draft, inner, latent));
            body.push(stmt);
            continue;
        }
        let changed = match stmt.kind {
            StmtKind::For { .. } => widened(draft, &stmt, latent, &integer(0)).map(|one| vec![one]),
            StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) => unsliced(draft, &stmt, latent),
            _ => None,
        };
        body.extend(changed.unwrap_or_else(|| vec![stmt]));
    }
}

/// A term as loops over the elements of its slices, if each of them can be widened.
fn unsliced(draft: &mut Draft, term: &Stmt, latent: &Latent) -> Option<Vec<Stmt>> {
    let mut parts = vec![term.clone()];
    change_expressions(&mut parts, &mut |expr| {
        change_upwards(expr, &mut |part| {
            if let Some(slice) = as_slice(draft, part) {
                *part = slice;
            }
        });
    });
    let mut parts = regular(&parts);
    let starts = slice_starts(&parts[0], latent);
    split_where(draft, &mut parts, &|_, part| !slice_starts(part, latent).is_empty());
    let apart = Span::new(term.span.file, TextRange::empty(term.span.range.start()));
    let widen = |part: Stmt| {
        let mut shifts = starts.iter().map(|start| draft.sum(&[start], &[], -1));
        match is_loop(&part) {
            true => shifts.find_map(|shift| widened(draft, &part, latent, &shift)),
            // `Dependents` knows statements by their spans, and this one is under no test.
            false => slice_starts(&part, latent).is_empty().then_some(Stmt { span: apart, ..part }),
        }
    };
    if starts.is_empty() { None } else { parts.into_iter().map(widen).collect() }
}

/// `head(y, n)` as `y[1:n]`, and likewise `tail` and `segment`.
fn as_slice(draft: &Draft, expr: &Expr) -> Option<Expr> {
    let (whole, start, count) = match builtin_call(expr)? {
        ("head", [whole, count]) => (whole, integer(1), count),
        ("tail", [whole, count]) => (whole, draft.sum(&[&draft.length(whole)], &[count], 1), count),
        ("segment", [whole, start, count]) => (whole, start.clone(), count),
        _ => return None,
    };
    let end = draft.sum(&[&start, count], &[], -1);
    let range = Index::Range(Some(start), Some(end));
    Some(expression(ExprKind::Index(whole.clone().into(), vec![range]), expr.ty.clone()))
}

/// Where each slice starts that has the state in one of its ends.
fn slice_starts(stmt: &Stmt, latent: &Latent) -> Vec<Expr> {
    let mut starts = Vec::new();
    for_each_part(stmt, &mut |_, part| {
        let ExprKind::Index(_, indices) = &part.kind else { return };
        for index in indices {
            if let Index::Range(from, _) = index
                && index.expressions().any(|end| variables_in(end).contains(&latent.variable))
            {
                starts.push(from.clone().unwrap_or(integer(1)));
            }
        }
    });
    starts
}

/// A loop with `shift` added to its counter, over all that any state reaches, around a test of the
/// one end that follows the state. `None` if the body would still use the state.
fn widened(draft: &Draft, stmt: &Stmt, latent: &Latent, shift: &Expr) -> Option<Stmt> {
    let StmtKind::For { variable, from, to, .. } = &stmt.kind else { return None };
    let (position, state) = (counter(*variable), counter(latent.variable));
    let mut body = bodies(stmt)[0].to_vec();
    if shift.kind != ExprKind::Int(0) {
        change_expressions(&mut body, &mut |expr| {
            change_upwards(expr, &mut |part| match part.kind {
                _ if part.kind == position.kind => *part = draft.sum(&[&position], &[shift], 0),
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..)
                    if part.ty == Type::Int =>
                {
                    *part = draft.sum(&[part], &[], 0);
                }
                _ => {}
            });
        });
    }
    let uses_state = |inner: &Stmt| variables_under(inner).contains(&latent.variable);
    if body.iter().any(uses_state) || jump_out(&body).is_some() {
        return None;
    }
    let [from, to] = [from, to].map(|end| draft.sum(&[end, shift], &[], 0));
    let furthest = |end: &Expr, extreme: &Expr| draft.sum(&[end, extreme], &[&state], 0);
    let (is_inside, from, to) = if draft.is_fixed(&from) {
        (test(position, BinaryOp::LessOrEqual, to.clone()), from, furthest(&to, &latent.upper))
    } else {
        (test(position, BinaryOp::GreaterOrEqual, from.clone()), furthest(&from, &latent.lower), to)
    };
    let inner = vec![branch(is_inside, body, Vec::new(), stmt.span)];
    (draft.is_fixed(&from) && draft.is_fixed(&to))
        .then(|| repeat(*variable, from, to, inner, stmt.span))
}
