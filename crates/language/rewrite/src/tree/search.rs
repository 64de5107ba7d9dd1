//! What expressions and statements contain.

use std::collections::BTreeSet;

use stan_program::{Expr, ExprKind, Index, SizedType, Stmt, StmtKind, VariableId};

use super::bodies;

pub type Variables = BTreeSet<VariableId>;

/// A variable under at most one pair of brackets.
pub fn access(expr: &Expr) -> Option<(VariableId, &[Index])> {
    match &expr.kind {
        ExprKind::Variable(variable) => Some((*variable, &[])),
        ExprKind::Index(base, indices) => match base.kind {
            ExprKind::Variable(variable) => Some((variable, indices)),
            _ => None,
        },
        _ => None,
    }
}

/// The indices before the first slice.
pub fn singles(indices: &[Index]) -> Vec<&Expr> {
    indices
        .iter()
        .map_while(|index| if let Index::Single(one) = index { Some(one) } else { None })
        .collect()
}

/// Visits each use of a variable, together with its indices.
pub fn for_each_access<'a>(
    expr: &'a Expr,
    visit: &mut impl FnMut(&'a Expr, VariableId, &'a [Index]),
) {
    match access(expr) {
        Some((variable, indices)) => {
            visit(expr, variable, indices);
            indices
                .iter()
                .flat_map(Index::expressions)
                .for_each(|index| for_each_access(index, visit));
        }
        None => expr.for_each_child(&mut |child| for_each_access(child, visit)),
    }
}

pub fn variables_in(expr: &Expr) -> Variables {
    let mut found = Variables::new();
    for_each_access(expr, &mut |_, variable, _| _ = found.insert(variable));
    found
}

pub fn mentions(expr: &Expr, variables: &Variables) -> bool {
    !variables_in(expr).is_disjoint(variables)
}

pub fn type_mentions(ty: &SizedType, variables: &Variables) -> bool {
    let mut found = false;
    ty.for_each_expression(&mut |part| found |= mentions(part, variables));
    found
}

/// Those of the statement itself, and not of the statements in it.
pub fn expressions(stmt: &Stmt) -> Vec<&Expr> {
    let mut found = Vec::new();
    stmt.for_each_expression(&mut |expr| found.push(expr));
    found
}

/// Visits every part of every expression in a statement, at any depth.
pub fn for_each_part<'a>(stmt: &'a Stmt, visit: &mut impl FnMut(&'a Stmt, &'a Expr)) {
    stmt.walk(&mut |inner| {
        inner.for_each_expression(&mut |expr| expr.walk(&mut |part| visit(inner, part)));
    });
}

/// Every variable that the statement reads, assigns or declares, at any depth.
pub fn variables_under(stmt: &Stmt) -> Variables {
    let mut found = Variables::new();
    stmt.walk(&mut |inner| {
        found.extend(declared_by(inner));
        inner.for_each_expression(&mut |expr| found.extend(variables_in(expr)));
    });
    found
}

pub fn declared_by(stmt: &Stmt) -> Option<VariableId> {
    match &stmt.kind {
        StmtKind::Declare(declaration) => Some(declaration.variable),
        StmtKind::For { variable, .. } | StmtKind::ForEach { variable, .. } => Some(*variable),
        _ => None,
    }
}

pub fn declared_under(body: &[Stmt]) -> Variables {
    let mut found = Variables::new();
    body.iter().for_each(|stmt| stmt.walk(&mut |inner| found.extend(declared_by(inner))));
    found
}

/// The variables that a declaration or an assignment sets.
pub fn written_by(stmt: &Stmt) -> Vec<VariableId> {
    let mut written = Vec::new();
    match &stmt.kind {
        StmtKind::Declare(declaration) => written.push(declaration.variable),
        StmtKind::Assign { place, .. } => place.for_each_written(&mut |id| written.push(id)),
        _ => {}
    }
    written
}

pub fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::For { .. } | StmtKind::ForEach { .. } | StmtKind::While { .. })
}

/// A `break` or `continue` that belongs to a loop around these statements.
pub fn jump_out(body: &[Stmt]) -> Option<&Stmt> {
    body.iter().find_map(|stmt| match stmt.kind {
        StmtKind::Break | StmtKind::Continue => Some(stmt),
        _ if is_loop(stmt) => None,
        _ => bodies(stmt).into_iter().find_map(jump_out),
    })
}
