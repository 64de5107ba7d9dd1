//! What expressions and statements contain, read from them alone.

use std::collections::BTreeSet;

use stan_program::{BinaryOp, Expr, ExprKind, Index, SizedType, Stmt, StmtKind, Type, VariableId};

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
    let mut found = false;
    for_each_access(expr, &mut |_, variable, _| found |= variables.contains(&variable));
    found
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

/// The lists of statements directly inside a statement.
pub fn bodies(stmt: &Stmt) -> Vec<&[Stmt]> {
    fn list(body: &Stmt) -> &[Stmt] {
        if let StmtKind::Block(list) = &body.kind { list } else { std::slice::from_ref(body) }
    }
    match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            std::iter::once(then).chain(otherwise).map(|arm| list(arm)).collect()
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => vec![list(body)],
        StmtKind::Block(body) | StmtKind::Profile { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// The variables from outside a statement that it assigns to, at any depth.
pub fn assigned_in(stmt: &Stmt) -> Variables {
    let mut assigned = Variables::new();
    stmt.walk(&mut |inner| assigned.extend(written_by(inner)));
    &assigned - &declared_under(std::slice::from_ref(stmt))
}

/// The variables from outside a statement that it reads or assigns to, at any depth.
pub fn named_in(stmt: &Stmt) -> Variables {
    &variables_under(stmt) - &declared_under(std::slice::from_ref(stmt))
}

/// Whether a statement does nothing with a real but add to it, as in `total += x` or
/// `total = total - x`.
pub fn is_running_total(stmt: &Stmt, variable: VariableId) -> bool {
    let is_total = |expr: &Expr| expr.kind == ExprKind::Variable(variable) && expr.ty == Type::Real;
    let mut in_updates = 0;
    stmt.walk(&mut |inner| match &inner.kind {
        StmtKind::Assign { place, operator, value } if is_total(place) => {
            let mut first = value;
            while let ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, _) = &first.kind {
                first = left;
            }
            in_updates += match operator {
                Some(BinaryOp::Add | BinaryOp::Subtract) => 1,
                None if is_total(first) => 2,
                _ => 0,
            };
        }
        _ => {}
    });
    let mut in_all = 0;
    for_each_part(stmt, &mut |_, part| {
        in_all += usize::from(part.kind == ExprKind::Variable(variable))
    });
    in_updates == in_all
}
