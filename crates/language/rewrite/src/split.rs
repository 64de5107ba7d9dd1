//! Taking vectorised terms apart, so that each part uses single elements of the states.

use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Callee, Effect, Expr, ExprKind, Index, Message, Stmt, StmtKind, Type, VariableId,
};
use stan_signatures::{Argument, Function, Role, Shorthand};

use crate::draft::Draft;
use crate::elements::{collect_paired, takes_scalars};
use crate::tree::*;

/// Splits each term for as long as it uses `variable` with fewer than `depth` single indices.
pub fn split_terms(draft: &mut Draft, body: &mut Vec<Stmt>, variable: VariableId, depth: usize) {
    let is_coarse = |expr: &Expr| {
        let mut found = false;
        for_each_access(expr, &mut |_, used, indices: &[Index]| {
            found |= used == variable && singles(indices).len() < depth
        });
        found
    };
    split_where(draft, body, &|_, stmt| expressions(stmt).into_iter().any(is_coarse));
}

pub fn split_where(
    draft: &mut Draft,
    body: &mut Vec<Stmt>,
    is_coarse: &impl Fn(&Draft, &Stmt) -> bool,
) {
    for mut stmt in std::mem::take(body) {
        match is_coarse(draft, &stmt).then(|| split(draft, &stmt)).flatten() {
            Some(mut parts) => {
                split_where(draft, &mut parts, is_coarse);
                body.extend(parts);
            }
            None => {
                bodies_mut(&mut stmt)
                    .into_iter()
                    .for_each(|inner| split_where(draft, inner, is_coarse));
                body.push(stmt);
            }
        }
    }
}

fn split(draft: &mut Draft, stmt: &Stmt) -> Option<Vec<Stmt>> {
    let term = match &stmt.kind {
        StmtKind::Tilde(tilde) => &tilde.density,
        StmtKind::TargetIncrement(term) => term.unpromoted(),
        _ => return None,
    };
    let origin = term.span;
    let with_term = |mut term: Expr| {
        let mut part = stmt.clone();
        if term.span == Span::default() {
            term.span = origin;
        }
        if let (StmtKind::Tilde(tilde), Some((name, _))) = (&mut part.kind, builtin_call(&term)) {
            tilde.name = distribution_of(name).unwrap_or(name).into();
        }
        *expressions_mut(&mut part)[0] = term;
        part
    };
    if let ExprKind::Binary(BinaryOp::Add, left, right) = &term.kind
        && term.ty.is_scalar()
    {
        return Some([left, right].map(|side| with_term((**side).clone())).into());
    }
    if let Some(simpler) = simpler(draft, term) {
        return Some(vec![with_term(simpler)]);
    }
    let position = draft.add_counter(&variables_under(stmt));
    let mut paired = Vec::new();
    let (length, part) = if term.ty.is_scalar() {
        let (name, arguments) = builtin_call(term)?;
        let vectorised = vectorised(name, arguments);
        let containers = || vectorised.iter().map(|&which| &arguments[which]);
        containers().for_each(|container| collect_paired(container, &mut paired));
        let length = containers().find_map(|container| draft.declared_length(container));
        let length = length.or_else(|| Some(draft.length(containers().next()?)))?;
        let mut arguments = arguments.to_vec();
        for &which in &vectorised {
            arguments[which] = draft.element(&arguments[which], &counter(position));
        }
        (length, call(name, arguments, Type::Real))
    } else {
        collect_paired(term, &mut paired);
        (draft.length(term), draft.element(term, &counter(position)))
    };
    let mut parts = length_checks(draft, &paired, stmt.span);
    parts.push(repeat(position, integer(1), length, vec![with_term(part)], stmt.span));
    Some(parts)
}

/// A loop would pass over the last elements of a container that is too long, where Stan stops.
fn length_checks(draft: &Draft, containers: &[&Expr], span: Span) -> Vec<Stmt> {
    let mut lengths = containers.iter().filter_map(|container| {
        let length = draft.declared_length(container).filter(|length| draft.is_fixed(length))?;
        Some((draft.text(container), length))
    });
    let Some((first, wanted)) = lengths.next() else { return Vec::new() };
    let check = |(other, given): (String, Expr)| {
        // A range that runs backwards is empty.
        let longer = call("max", vec![wanted.clone(), given.clone()], Type::Int);
        let differs = test(
            test(wanted.clone(), BinaryOp::NotEqual, given.clone()),
            BinaryOp::And,
            test(longer, BinaryOp::Greater, integer(0)),
        );
        let message = vec![
            Message::Text(format!("{first} has ")),
            Message::Value(wanted.clone()),
            Message::Text(format!(" elements, but {other} has ")),
            Message::Value(given),
        ];
        fail_if(differs, message, span)
    };
    lengths.filter(|(_, given)| !draft.are_equal(given, &wanted)).map(check).collect()
}

/// The positions of the arguments over whose elements a density is a sum.
fn vectorised(name: &str, arguments: &[Expr]) -> Vec<usize> {
    let declared = stan_signatures::function(name).and_then(Function::distribution);
    let Some((distribution, _)) = declared.filter(|(distribution, _)| {
        Effect::of(name).is_log_probability() && distribution.position(Role::Predictors).is_none()
    }) else {
        return Vec::new();
    };
    let declared: Vec<&Argument> = distribution.outcome_and_arguments().collect();
    let repeats = |which: usize, ty: &Type| match declared.get(which) {
        Some(argument) => argument.is_vectorised_by(ty),
        None => !ty.is_scalar(),
    };
    (0..arguments.len()).filter(|&which| repeats(which, &arguments[which].ty)).collect()
}

/// The same term, in a form that comes apart.
fn simpler(draft: &Draft, term: &Expr) -> Option<Expr> {
    let (name, arguments) = builtin_call(term)?;
    let regression = |x: &Expr, intercept: &Expr, slopes: &Expr| {
        let ty = if x.ty == Type::Matrix { Type::Vector } else { Type::Real };
        let sum = if intercept.ty.is_scalar() { ty.clone() } else { Type::Vector };
        binary(
            BinaryOp::Add,
            intercept.clone(),
            binary(BinaryOp::Multiply, x.clone(), slopes.clone(), ty),
            sum,
        )
    };
    let distribution = distribution_of(name).and_then(stan_signatures::distribution);
    if let Some(distribution) = distribution
        && let Some(Shorthand::Regression { base }) = distribution.shorthand
        && let (before, [x, intercept, slopes, rest @ ..]) =
            arguments.split_at(1 + distribution.position(Role::Predictors)?)
    {
        let arguments = [before, &[regression(x, intercept, slopes)], rest].concat();
        return Some(call(&name.replace(distribution.name, base), arguments, Type::Real));
    }
    match (name, arguments) {
        ("sum", [terms]) => Some(terms.clone()),
        _ if takes_scalars(name, arguments) => unflattened(draft, arguments).map(|arguments| {
            Expr { kind: ExprKind::Call(Callee::Builtin(name.into()), arguments), ..term.clone() }
        }),
        _ => None,
    }
}

/// The arguments without `to_array_1d`, where every container is so flattened from one shape.
fn unflattened(draft: &Draft, arguments: &[Expr]) -> Option<Vec<Expr>> {
    let (mut shapes, mut plain) = (Vec::new(), Vec::new());
    for argument in arguments {
        plain.push(match builtin_call(argument.unpromoted()) {
            _ if argument.ty.is_scalar() => argument.clone(),
            Some(("to_array_1d", [array]))
                if matches!(array.ty.without_arrays(), (2, Type::Int | Type::Real)) =>
            {
                let row = draft.element(array, &integer(1));
                shapes.push(
                    draft.list(&[draft.declared_length(array)?, draft.declared_length(&row)?]),
                );
                array.clone()
            }
            _ => return None,
        });
    }
    shapes.dedup();
    (shapes.len() == 1).then_some(plain)
}
