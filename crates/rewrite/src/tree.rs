//! Building, searching and changing typed expressions and statements.

use std::collections::BTreeSet;
use std::slice;

use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Callee, Constraint, Expr, ExprKind, Index, Message, SizedType, Stmt, StmtKind, Type,
    VariableId,
};

pub type Variables = BTreeSet<VariableId>;

pub fn expression(kind: ExprKind, ty: Type) -> Expr {
    Expr { kind, ty, span: Span::default(), is_data: false }
}

pub fn integer(value: i32) -> Expr {
    expression(ExprKind::Int(value), Type::Int)
}

pub fn counter(variable: VariableId) -> Expr {
    expression(ExprKind::Variable(variable), Type::Int)
}

pub fn call(name: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
    expression(ExprKind::Call(Callee::Builtin(name.into()), arguments), ty)
}

pub fn binary(operator: BinaryOp, left: Expr, right: Expr, ty: Type) -> Expr {
    expression(ExprKind::Binary(operator, Box::new(left), Box::new(right)), ty)
}

/// A comparison or a logical operation.
pub fn test(left: Expr, operator: BinaryOp, right: Expr) -> Expr {
    binary(operator, left, right, Type::Int)
}

pub fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty.clone();
    expression(ExprKind::Conditional(condition.into(), then.into(), otherwise.into()), ty)
}

pub fn impossible() -> Expr {
    call("negative_infinity", Vec::new(), Type::Real)
}

pub fn branch(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>, span: Span) -> Stmt {
    let otherwise = (!otherwise.is_empty()).then(|| block(otherwise, span));
    Stmt { kind: StmtKind::If { condition, then: block(then, span), otherwise }, span }
}

pub fn repeat(variable: VariableId, from: Expr, to: Expr, body: Vec<Stmt>, span: Span) -> Stmt {
    Stmt { kind: StmtKind::For { variable, from, to, body: block(body, span) }, span }
}

pub fn assign(place: Expr, operator: Option<BinaryOp>, value: Expr, span: Span) -> Stmt {
    Stmt { kind: StmtKind::Assign { place, operator, value }, span }
}

fn block(body: Vec<Stmt>, span: Span) -> Box<Stmt> {
    Box::new(Stmt { kind: StmtKind::Block(body), span })
}

/// The name and arguments, if the expression calls a built-in function.
pub fn builtin_call(expr: &Expr) -> Option<(&str, &[Expr])> {
    match &expr.kind {
        ExprKind::Call(Callee::Builtin(name), arguments) => Some((name, arguments)),
        _ => None,
    }
}

/// `normal` for `normal_lpdf` and `normal_lupdf`.
pub fn distribution_of(function: &str) -> Option<&str> {
    ["_lpdf", "_lupdf", "_lpmf", "_lupmf"].iter().find_map(|suffix| function.strip_suffix(suffix))
}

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
    fn roots(place: &Expr) -> Vec<VariableId> {
        match &place.kind {
            ExprKind::Tuple(places) => places.iter().flat_map(roots).collect(),
            _ => place.root_variable().into_iter().collect(),
        }
    }
    match &stmt.kind {
        StmtKind::Declare(declaration) => vec![declaration.variable],
        StmtKind::Assign { place, .. } => roots(place),
        _ => Vec::new(),
    }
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
        if let StmtKind::Block(list) = &body.kind { list } else { slice::from_ref(body) }
    }
    match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            std::iter::once(then).chain(otherwise).map(|arm| list(arm)).collect()
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => {
            vec![list(body)]
        }
        StmtKind::Block(body) | StmtKind::Profile { body, .. } => vec![body],
        _ => Vec::new(),
    }
}

/// Like `bodies`. It puts braces around a body that has none.
pub fn bodies_mut(stmt: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    fn list(body: &mut Stmt) -> &mut Vec<Stmt> {
        if !matches!(body.kind, StmtKind::Block(_)) {
            body.kind = StmtKind::Block(vec![body.clone()]);
        }
        let StmtKind::Block(list) = &mut body.kind else {
            unreachable!("it has just become a block")
        };
        list
    }
    match &mut stmt.kind {
        StmtKind::If { then, otherwise, .. } => {
            std::iter::once(then).chain(otherwise).map(|arm| list(arm)).collect()
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => {
            vec![list(body)]
        }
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
        | StmtKind::ForEach { container: only, .. } => vec![only],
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
    change_expressions(&mut body, &mut |expr| {
        change_upwards(expr, &mut |part| {
            if let ExprKind::Index(base, outer) = &mut part.kind
                && let ExprKind::Index(root, inner) = &base.kind
                && singles(inner).len() == inner.len()
            {
                part.kind = ExprKind::Index(root.clone(), [&inner[..], outer].concat());
            }
        });
    });
    body
}
