//! Changing expressions and statements in place.

use stan_program::{Constraint, Expr, ExprKind, Index, Message, SizedType, Stmt, StmtKind};

use super::singles;

/// The lists of statements directly inside a statement. It puts braces around a body that has none.
pub fn bodies_mut(stmt: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    fn braced(body: &mut Stmt) -> &mut Vec<Stmt> {
        if !matches!(body.kind, StmtKind::Block(_)) {
            let kind = std::mem::replace(&mut body.kind, StmtKind::Empty);
            body.kind = StmtKind::Block(vec![Stmt { kind, span: body.span }]);
        }
        let StmtKind::Block(list) = &mut body.kind else {
            unreachable!("it has just become a block")
        };
        list
    }
    match &mut stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            std::iter::once(then).chain(otherwise).map(|arm| braced(arm)).collect()
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => vec![braced(body)],
        StmtKind::Block(body) | StmtKind::Profile { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// Changes each statement, and then those inside it.
pub fn change_statements(body: &mut [Stmt], change: &mut impl FnMut(&mut Stmt)) {
    for stmt in body {
        change(stmt);
        bodies_mut(stmt).into_iter().for_each(|inner| change_statements(inner, change));
    }
}

/// Changes each expression that a statement holds, at any depth of statements.
pub fn change_expressions(body: &mut [Stmt], change: &mut impl FnMut(&mut Expr)) {
    change_statements(body, &mut |stmt| expressions_mut(stmt).into_iter().for_each(&mut *change));
}

/// Changes the parts of an expression, and then the whole.
pub fn change_upwards(expr: &mut Expr, change: &mut impl FnMut(&mut Expr)) {
    children_mut(expr).into_iter().for_each(|child| change_upwards(child, change));
    change(expr);
}

/// Replaces the outermost parts for which there is a replacement.
pub fn replace(expr: &mut Expr, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
    match replacement(expr) {
        Some(new) => *expr = new,
        None => children_mut(expr).into_iter().for_each(|child| replace(child, replacement)),
    }
}

pub fn children_mut(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        ExprKind::Unary(_, inner) | ExprKind::Member(inner, _) | ExprKind::Promote(inner) => {
            vec![inner]
        }
        ExprKind::Binary(_, left, right) => vec![left, right],
        ExprKind::Conditional(condition, then, otherwise) => vec![condition, then, otherwise],
        ExprKind::Call(_, items)
        | ExprKind::Array(items)
        | ExprKind::Row(items)
        | ExprKind::Tuple(items) => items.iter_mut().collect(),
        ExprKind::Index(base, indices) => {
            let mut children = vec![&mut **base];
            for index in indices {
                match index {
                    Index::Single(one) | Index::Multiple(one) => children.push(one),
                    Index::Range(from, to) => children.extend(from.iter_mut().chain(to)),
                }
            }
            children
        }
        _ => Vec::new(),
    }
}

/// A declaration's sizes are among them, and its bounds are not.
pub fn expressions_mut(stmt: &mut Stmt) -> Vec<&mut Expr> {
    match &mut stmt.kind {
        StmtKind::Declare(declaration) => {
            let mut found = sizes_mut(&mut declaration.ty);
            found.extend(&mut declaration.initial);
            found
        }
        StmtKind::Assign { place: first, value: second, .. }
        | StmtKind::For { from: first, to: second, .. } => {
            vec![first, second]
        }
        StmtKind::Call(only)
        | StmtKind::TargetIncrement(only)
        | StmtKind::JacobianIncrement(only)
        | StmtKind::If { condition: only, .. }
        | StmtKind::While { condition: only, .. }
        | StmtKind::ForEach { container: only, .. }
        | StmtKind::Return(Some(only)) => vec![only],
        StmtKind::Tilde(tilde) => {
            let bounds = tilde
                .truncation
                .iter_mut()
                .flat_map(|ends| ends.lower.iter_mut().chain(&mut ends.upper));
            std::iter::once(&mut tilde.density).chain(bounds.map(|(bound, _)| bound)).collect()
        }
        StmtKind::Print(parts) | StmtKind::Reject(parts) | StmtKind::FatalError(parts) => parts
            .iter_mut()
            .filter_map(|part| if let Message::Value(value) = part { Some(value) } else { None })
            .collect(),
        _ => Vec::new(),
    }
}

fn sizes_mut(ty: &mut SizedType) -> Vec<&mut Expr> {
    match ty {
        SizedType::Vector { size, .. } | SizedType::RowVector { size, .. } => vec![size],
        SizedType::Matrix { rows, columns, .. } => vec![rows, columns],
        SizedType::Array { size, element } => {
            std::iter::once(size).chain(sizes_mut(element)).collect()
        }
        SizedType::Tuple(members) => members.iter_mut().flat_map(sizes_mut).collect(),
        _ => Vec::new(),
    }
}

pub fn remove_constraints(ty: &mut SizedType) {
    match ty {
        SizedType::Int(constraint)
        | SizedType::Real(constraint)
        | SizedType::Complex(constraint)
        | SizedType::Vector { constraint, .. }
        | SizedType::RowVector { constraint, .. }
        | SizedType::Matrix { constraint, .. } => *constraint = Constraint::None,
        SizedType::Array { element, .. } => remove_constraints(element),
        SizedType::Tuple(members) => members.iter_mut().for_each(remove_constraints),
    }
}

/// A copy in which every body has braces and `z[i][t]` is `z[i, t]`.
pub fn regular(body: &[Stmt]) -> Vec<Stmt> {
    let mut body = body.to_vec();
    change_expressions(&mut body, &mut merge_brackets);
    body
}

/// Turns `z[i][t]` into `z[i, t]`.
pub fn merge_brackets(expr: &mut Expr) {
    change_upwards(expr, &mut |part| {
        if let ExprKind::Index(base, outer) = &mut part.kind
            && let ExprKind::Index(root, inner) = &base.kind
            && singles(inner).len() == inner.len()
        {
            part.kind = ExprKind::Index(root.clone(), [&inner[..], outer].concat());
        }
    });
}
