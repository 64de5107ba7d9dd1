//! Turning each region into loops over the states that add to a table.

use stan_program::{BinaryOp, Callee, Effect, Expr, ExprKind, Stmt, StmtKind, Tilde, Type};

use super::change_point;
use super::dependence::Dependence;
use super::groups::Group;
use super::guards::{Guards, may_fail};
use super::regions::{Footprint, change_regions};
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::tree::*;

pub fn lower(
    draft: &mut Draft,
    dependence: &Dependence,
    groups: &mut [Group],
    guards: &mut Guards,
    body: Vec<Stmt>,
) -> Result<Vec<Stmt>, Refusal> {
    let mut body = change_regions(draft, dependence, body, &mut |draft, region, footprint| {
        let holds = |group: &&mut Group| {
            footprint.variables.iter().all(|&variable| group.member(variable).is_some())
        };
        let group = groups.iter_mut().find(holds).expect("groups are made from the footprints");
        let mut region = as_increments(draft, region)?;
        if let Some(cases) = change_point::cases(draft, dependence, group, &region) {
            return Ok(cases.into_statements(
                |draft, case, cell| {
                    guards.protect(draft, case);
                    add_to_cell(dependence, case, cell, false);
                },
                draft,
            ));
        }
        guards.protect(draft, &mut region);
        let whole = over_states(draft, dependence, group, region.clone(), &footprint);
        let Some(axis) = footprint.step.filter(|_| footprint.may_overrun) else {
            return Ok(vec![whole]);
        };
        // Past the last step the later neighbour is never read, so any value may stand for it.
        let (later, mut last) =
            (&footprint.indices[axis], Footprint { step: None, ..footprint.clone() });
        last.indices[axis] = draft.sum(&[later], &[], -1);
        change_expressions(&mut region, &mut |expr| {
            replace(expr, &mut |part| {
                let (variable, indices) = access(part)?;
                let latent = &group.member(variable)?.latent;
                draft.are_equal(singles(indices).get(axis)?, later).then(|| latent.lower.clone())
            });
        });
        let is_inside = test(later.clone(), BinaryOp::LessOrEqual, group.sizes()[axis].clone());
        let at_end = over_states(draft, dependence, group, region, &last);
        Ok(vec![branch(is_inside, vec![whole], vec![at_end], footprint.span)])
    })?;
    // A density kept in a variable is copied to generated quantities, which allow no `_lupdf`.
    change_statements(&mut body, &mut |stmt| {
        if !written_by(stmt).is_empty() || !bodies(stmt).is_empty() {
            expressions_mut(stmt).into_iter().for_each(|expr| change_upwards(expr, &mut normalise));
        }
    });
    Ok(body)
}

fn over_states(
    draft: &Draft,
    dependence: &Dependence,
    group: &Group,
    mut region: Vec<Stmt>,
    footprint: &Footprint,
) -> Stmt {
    let mut indices = group.arrange(&footprint.indices);
    let table = match group.chain.as_ref().filter(|_| footprint.step.is_some()) {
        Some(chain) => {
            indices.push(group.position(draft, |member| member.previous));
            chain.table
        }
        None => group.table,
    };
    indices.push(group.position(draft, |member| member.current));
    add_to_cell(dependence, &mut region, &draft.element_at(&draft.read(table), &indices), true);
    change_expressions(&mut region, &mut |expr| {
        replace(expr, &mut |part| {
            let (variable, indices) = access(part)?;
            let member = group.member(variable)?;
            let is_previous = footprint.step.is_some_and(|axis| {
                !draft.are_equal(singles(indices)[axis], &footprint.indices[axis])
            });
            Some(counter(if is_previous { member.previous } else { member.current }))
        });
    });
    let previous = group
        .members
        .iter()
        .filter(|_| footprint.step.is_some())
        .map(|member| (member.previous, member));
    for (variable, member) in
        previous.chain(group.members.iter().map(|member| (member.current, member))).rev()
    {
        region = vec![repeat(
            variable,
            member.latent.lower.clone(),
            member.latent.upper.clone(),
            region,
            footprint.span,
        )];
    }
    region.remove(0)
}

/// Sends the terms to `cell`. Where `can_skip`, `continue` goes on to the next state.
fn add_to_cell(dependence: &Dependence, body: &mut Vec<Stmt>, cell: &Expr, can_skip: bool) {
    for mut stmt in std::mem::take(body) {
        let span = stmt.span;
        let is_risky = expressions(&stmt).into_iter().any(|expr| may_fail(dependence, expr));
        let is_ruled_out = test(cell.clone(), BinaryOp::Equal, impossible());
        let skip = Stmt { kind: StmtKind::Continue, span };
        if is_risky && can_skip {
            body.push(branch(is_ruled_out, vec![skip.clone()], Vec::new(), span));
        }
        match &stmt.kind {
            StmtKind::TargetIncrement(term) => {
                let term = if term.ty.is_scalar() { term.clone() } else { total(term) };
                let add = assign(cell.clone(), Some(BinaryOp::Add), term, span);
                let is_possible = test(cell.clone(), BinaryOp::NotEqual, impossible());
                body.push(if is_risky && !can_skip {
                    branch(is_possible, vec![add], Vec::new(), span)
                } else {
                    add
                });
            }
            StmtKind::Reject(_) => {
                body.push(assign(cell.clone(), None, impossible(), span));
                body.extend(can_skip.then_some(skip));
            }
            _ => {
                let can_skip = can_skip && !is_loop(&stmt);
                bodies_mut(&mut stmt)
                    .into_iter()
                    .for_each(|inner| add_to_cell(dependence, inner, cell, can_skip));
                body.push(stmt);
            }
        }
    }
}

fn total(terms: &Expr) -> Expr {
    let flat = match terms.ty.without_arrays() {
        (0, _) | (1, Type::Int | Type::Real) => terms.clone(),
        _ => call("to_array_1d", vec![terms.clone()], Type::Real.array_of(1)),
    };
    call("sum", vec![flat], Type::Real)
}

/// A constant that `~` may drop can differ between the states, so the tables need whole densities.
fn normalise(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Call(Callee::User { effect: effect @ Effect::Unnormalized, .. }, _) => {
            *effect = Effect::Density
        }
        ExprKind::Call(Callee::Builtin(name), _) => {
            *name = stan_signatures::normalized(name).into()
        }
        _ => {}
    }
}

/// Writes each `~` as `target +=`.
fn as_increments(draft: &Draft, mut region: Vec<Stmt>) -> Result<Vec<Stmt>, Refusal> {
    let mut outcome = Ok(());
    change_statements(&mut region, &mut |stmt| {
        expressions_mut(stmt).into_iter().for_each(|expr| change_upwards(expr, &mut normalise));
        if let StmtKind::Tilde(tilde) = &stmt.kind {
            match truncated(draft, tilde) {
                Some(term) => stmt.kind = StmtKind::TargetIncrement(term),
                None => {
                    outcome = Err(refusal(
                        stmt.span,
                        "this truncates many values at once",
                        "write it as a loop",
                    ))
                }
            }
        }
    });
    outcome.map(|()| region)
}

/// The density, divided by the probability of the truncation's range.
fn truncated(draft: &Draft, tilde: &Tilde) -> Option<Expr> {
    let Some(ends) =
        tilde.truncation.as_ref().filter(|ends| ends.lower.is_some() || ends.upper.is_some())
    else {
        return Some(tilde.density.clone());
    };
    let ExprKind::Call(_, arguments) = &tilde.density.kind else { return None };
    let outcome =
        arguments.iter().all(|argument| argument.ty.is_scalar()).then(|| &arguments[0])?;
    let [lower, upper] = [&ends.lower, &ends.upper].map(|end| end.as_ref().map(|(bound, _)| bound));
    let tail = |suffix: &str, at: Expr| {
        call(&format!("{}_{suffix}", tilde.name), [&[at], &arguments[1..]].concat(), Type::Real)
    };
    let below = |lower: &Expr| {
        if outcome.ty == Type::Int { draft.sum(&[lower], &[], -1) } else { lower.clone() }
    };
    let mass = match (lower, upper) {
        (Some(lower), Some(upper)) => call(
            "log_diff_exp",
            vec![tail("lcdf", upper.clone()), tail("lcdf", below(lower))],
            Type::Real,
        ),
        (Some(lower), None) => tail("lccdf", below(lower)),
        (None, upper) => tail("lcdf", upper?.clone()),
    };
    let beyond = [(lower, BinaryOp::Less), (upper, BinaryOp::Greater)].into_iter();
    let beyond = beyond
        .filter_map(|(bound, operator)| Some(test(outcome.clone(), operator, bound?.clone())));
    let is_outside = beyond.reduce(|left, right| test(left, BinaryOp::Or, right))?;
    Some(conditional(
        is_outside,
        impossible(),
        binary(BinaryOp::Subtract, tilde.density.clone(), mass, Type::Real),
    ))
}
