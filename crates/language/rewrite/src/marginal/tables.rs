//! Turning each region into loops over the states that add to a table.

use stan_dataflow::Dependents;
use stan_program::{
    BinaryOp, Callee, Effect, Expr, ExprKind, Index, Message, Stmt, StmtKind, Tilde, Type,
};

use super::change_point;
use super::extents::Extents;
use super::groups::Group;
use super::latent::Latent;
use super::regions::{Footprint, change_regions};
use super::safe_calls::{SafeCalls, may_fail};
use super::terms::is_term;
use super::usage;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::slice::retain;
use crate::tree::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Model,
    /// The model, rejecting the point as soon as an element has no possible value left.
    CheckedModel,
    /// For generated quantities, which also note the elements that are used.
    Recovery,
}

pub struct Lowering<'a> {
    pub dependence: &'a Dependents,
    pub extents: &'a Extents,
    /// Whether a transformed parameter's bound rules out states, for which any term may then fail.
    pub has_limits: bool,
    pub pass: Pass,
}

impl Lowering<'_> {
    pub fn lower(
        &self,
        draft: &mut Draft,
        groups: &mut [Group],
        safe_calls: &mut SafeCalls,
        body: Vec<Stmt>,
    ) -> Result<Vec<Stmt>, Refusal> {
        let mut body =
            change_regions(draft, self.dependence, body, &mut |draft, region, footprint| {
                let holds = |group: &&mut Group| {
                    footprint.variables.iter().all(|&variable| group.member(variable).is_some())
                };
                let group =
                    groups.iter_mut().find(holds).expect("groups are made from the footprints");
                let mut region = as_increments(draft, region)?;
                if let Some(cases) = change_point::cases(draft, group, &region) {
                    let flag = group.members[0].used.filter(|_| self.pass == Pass::Recovery);
                    let note =
                        flag.map(|flag| usage::used(draft, flag, Vec::new(), footprint.span));
                    let add = |draft: &mut Draft, case: &mut Vec<Stmt>, cell: &Expr| {
                        safe_calls.protect(draft, case);
                        self.add_to_cell(case, cell, false);
                    };
                    return Ok(note.into_iter().chain(cases.into_statements(add, draft)).collect());
                }
                safe_calls.protect(draft, &mut region);
                Ok(self.region(draft, group, region, &footprint))
            })?;
        if self.pass == Pass::Recovery {
            // These are the terms of cases that turned out to use no state.
            retain(&mut body, &|stmt| !is_term(stmt));
        }
        // A density kept in a variable is copied to generated quantities, which allow no `_lupdf`.
        change_statements(&mut body, &mut |stmt| {
            if !written_by(stmt).is_empty() || !bodies(stmt).is_empty() {
                expressions_mut(stmt)
                    .into_iter()
                    .for_each(|expr| change_upwards(expr, &mut normalise));
            }
        });
        Ok(body)
    }

    /// An element under a guard may lie outside the state, where the table has no cell for it.
    fn region(
        &self,
        draft: &Draft,
        group: &Group,
        mut region: Vec<Stmt>,
        footprint: &Footprint,
    ) -> Vec<Stmt> {
        let (span, mut inside) = (footprint.span, Vec::new());
        if let Some(axis) = footprint.step.filter(|_| !footprint.is_previous_guarded)
            && self.pass != Pass::Recovery
            && self.extents.test_above(draft, &footprint.indices[axis], 2).is_some()
        {
            // The first element has a table of steps too, so no index would fail by itself.
            let is_first = test(footprint.indices[axis].clone(), BinaryOp::Equal, integer(1));
            let name = draft.name(group.first());
            let message = format!("an index into {name} is 0, but indices start at 1");
            inside.push(fail_if(is_first, vec![Message::Text(message)], span));
        }
        inside.push(self.over_states(draft, group, region.clone(), footprint));
        if self.pass == Pass::CheckedModel && footprint.step.is_none() {
            inside.push(reject_if_impossible(draft, group, footprint));
        }
        let is_inside = self.extents.test_inside(draft, &footprint.indices, group.sizes());
        let Some(is_inside) = is_inside.filter(|_| footprint.is_guarded) else { return inside };

        change_expressions(&mut region, &mut |expr| {
            replace(expr, &mut |part| {
                let (variable, indices) = access(part)?;
                let is_outside = singles(indices)
                    .iter()
                    .zip(&footprint.indices)
                    .all(|(a, b)| draft.are_equal(a, b));
                let latent =
                    &group.member(variable).filter(|_| is_outside && !indices.is_empty())?.latent;
                Some(failing_read(draft, latent, part, indices))
            });
        });
        if let Some(axis) = footprint.step {
            let is_guarded = footprint.is_previous_guarded;
            let mut previous = Footprint { step: None, is_guarded, ..footprint.clone() };
            previous.indices[axis] = draft.sum(&[&footprint.indices[axis]], &[], -1);
            region = self.region(draft, group, region, &previous);
        }
        vec![branch(is_inside, inside, region, span)]
    }

    fn over_states(
        &self,
        draft: &Draft,
        group: &Group,
        mut region: Vec<Stmt>,
        footprint: &Footprint,
    ) -> Stmt {
        if self.pass == Pass::Recovery {
            usage::record(draft, group, &mut region);
        }
        let mut indices = group.arrange(&footprint.indices);
        let table = match group.chain.as_ref().filter(|_| footprint.step.is_some()) {
            Some(chain) => {
                indices.push(group.position(draft, |member| member.previous));
                chain.table
            }
            None => group.table,
        };
        indices.push(group.position(draft, |member| member.current));
        self.add_to_cell(&mut region, &draft.element_at(&draft.read(table), &indices), true);
        change_expressions(&mut region, &mut |expr| {
            replace(expr, &mut |part| {
                let (variable, indices) = access(part)?;
                let member = group.member(variable)?;
                let is_previous = footprint.step.is_some_and(|axis| {
                    !draft.are_equal(singles(indices)[axis], &footprint.indices[axis])
                });
                let value = counter(if is_previous { member.previous } else { member.current });
                let value = Expr { span: part.span, ..value };
                let axis = footprint.step.filter(|_| is_previous && footprint.is_previous_guarded);
                let is_checked = self.pass != Pass::Recovery;
                Some(
                    match axis
                        .and_then(|axis| self.extents.test_above(draft, singles(indices)[axis], 1))
                    {
                        Some(exists) if is_checked => conditional(
                            exists,
                            value,
                            failing_read(draft, &member.latent, part, indices),
                        ),
                        _ => value,
                    },
                )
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
    fn add_to_cell(&self, body: &mut Vec<Stmt>, cell: &Expr, can_skip: bool) {
        for mut stmt in std::mem::take(body) {
            let span = stmt.span;
            let is_risky = expressions(&stmt).into_iter().any(|expr| {
                may_fail(self.dependence, expr) || self.has_limits && self.dependence.affects(expr)
            });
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
                        .for_each(|inner| self.add_to_cell(inner, cell, can_skip));
                    body.push(stmt);
                }
            }
        }
    }
}

/// Stands for an element outside the state. If its guard lets it be read, the index fails as the
/// user's would.
fn failing_read(draft: &Draft, latent: &Latent, read: &Expr, indices: &[Index]) -> Expr {
    let whole = latent.sizes.iter().rev().fold(latent.lower.clone(), |inner, size| {
        let ty = inner.ty.clone().array_of(1);
        call("rep_array", vec![inner, size.clone()], ty)
    });
    let whole = Expr { span: draft.variable(latent.variable).span, ..whole };
    Expr { kind: ExprKind::Index(whole.into(), indices.to_vec()), ..read.clone() }
}

fn reject_if_impossible(draft: &Draft, group: &Group, footprint: &Footprint) -> Stmt {
    let values = draft.element_at(&draft.read(group.table), &group.arrange(&footprint.indices));
    let is_impossible = test(call("max", vec![values], Type::Real), BinaryOp::Equal, impossible());
    let mut message = vec![Message::Text(format!(
        "this rules out every value of `{}",
        draft.name(group.first())
    ))];
    for (axis, index) in footprint.indices.iter().enumerate() {
        let before = Message::Text(if axis == 0 { "[" } else { ", " }.to_owned());
        message.extend([before, Message::Value(index.clone())]);
    }
    let close = if footprint.indices.is_empty() { "" } else { "]" };
    message.push(Message::Text(format!("{close}` within its bounds")));
    let rejection = Stmt { kind: StmtKind::Reject(message), span: footprint.span };
    branch(is_impossible, vec![rejection], Vec::new(), footprint.span)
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
        ExprKind::Call(Callee::User { effect: effect @ Effect::Unnormalized, .. }, _)
        | ExprKind::Function(_, effect @ Effect::Unnormalized) => *effect = Effect::Density,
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
