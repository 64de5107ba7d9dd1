//! The statements that change the density, and those among them that no table can take.

use stan_dataflow::Dependents;
use stan_program::{ExprKind, Stmt, StmtKind};

use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::slice::hidden_term;
use crate::tree::*;

/// Whether a statement changes the density or rules out the point.
fn is_term(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::Reject(_))
}

/// Whether a simple statement makes some states likelier than others.
pub fn decides_states(dependence: &Dependents, stmt: &Stmt) -> bool {
    (is_term(stmt) || matches!(stmt.kind, StmtKind::Call(_))) && dependence.involves(stmt)
}

/// For statements that run more often after the rewrite than before.
pub fn forbid_hidden_terms(draft: &Draft, body: &[Stmt]) -> Result<(), Refusal> {
    hidden_term(draft, body).map_or(Ok(()), |(stmt, name)| {
        let reason =
            format!("`{name}` adds to `target` by itself, where each state needs its own terms");
        Err(refusal(
            stmt.span,
            reason,
            "make it return its log density, and add that with `target +=`",
        ))
    })
}

/// The sum changes when terms reach `target`, so nothing may read it.
pub fn forbid_reading_target(model: &[Stmt]) -> Result<(), Refusal> {
    let mut reader = None;
    for stmt in model {
        for_each_part(stmt, &mut |inner, part| {
            if part.kind == ExprKind::Target && !matches!(inner.kind, StmtKind::Print(_)) {
                reader = Some(inner.span);
            }
        });
    }
    reader.map_or(Ok(()), |span| {
        Err(refusal(
            span,
            "`target()` has a different value for each state",
            "keep the terms that you need in a variable",
        ))
    })
}
