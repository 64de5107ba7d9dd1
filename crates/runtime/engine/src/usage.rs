//! What statements do with variables.

use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

/// The variables that a statement and those inside it declare, in order.
pub(crate) fn declared_in(stmt: &Stmt) -> Vec<VariableId> {
    let mut declared = Vec::new();
    stmt.walk(&mut |inner| match &inner.kind {
        StmtKind::Declare(declaration) => declared.push(declaration.variable),
        StmtKind::For { variable, .. } | StmtKind::ForEach { variable, .. } => {
            declared.push(*variable)
        }
        _ => {}
    });
    declared
}

/// The variables from outside a statement that it assigns to, each once.
pub(crate) fn assigned_in(stmt: &Stmt) -> Vec<VariableId> {
    let mut assigned = Vec::new();
    stmt.walk(&mut |inner| {
        if let StmtKind::Assign { place, .. } = &inner.kind {
            place.for_each_written(&mut |variable| assigned.push(variable));
        }
    });
    from_outside(stmt, assigned)
}

/// The variables from outside a statement that it names, each once.
pub(crate) fn named_in(stmt: &Stmt) -> Vec<VariableId> {
    from_outside(stmt, mentions(stmt))
}

fn from_outside(stmt: &Stmt, mut variables: Vec<VariableId>) -> Vec<VariableId> {
    let mut declared = declared_in(stmt);
    declared.sort();
    variables.sort();
    variables.dedup();
    variables.retain(|variable| declared.binary_search(variable).is_err());
    variables
}

fn mentions(stmt: &Stmt) -> Vec<VariableId> {
    let mut mentions = Vec::new();
    for_each_expression_in(stmt, |expr| {
        if let ExprKind::Variable(id) = expr.kind {
            mentions.push(id);
        }
    });
    mentions
}

/// Visits the expressions of a statement and of those inside it, and all their parts.
pub(crate) fn for_each_expression_in<'a>(stmt: &'a Stmt, mut visit: impl FnMut(&'a Expr)) {
    stmt.walk(&mut |inner| inner.for_each_expression(&mut |expr| expr.walk(&mut visit)));
}

/// Whether a statement does nothing with a real but add to it, as in `total += x` or
/// `total = total - x`.
pub(crate) fn is_running_total(stmt: &Stmt, variable: VariableId) -> bool {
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
    in_updates == mentions(stmt).into_iter().filter(|&id| id == variable).count()
}
