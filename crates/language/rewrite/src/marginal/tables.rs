//! Turning each region into loops over the states that add to a table.

use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Callee, Effect, Expr, ExprKind, Message, Stmt, StmtKind, Tilde, Type,
};

use super::change_point;
use super::groups::{Alone, Groups};
use super::network::Network;
use super::regions::{Element, Regions};
use super::safe_calls::{SafeCalls, may_fail};
use super::terms::decides_states;
use super::usage;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::slice::slice;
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
    pub regions: &'a Regions,
    /// Whether a transformed parameter's bound rules out states, for which any term may then fail.
    pub has_limits: bool,
    pub pass: Pass,
}

impl Lowering<'_> {
    pub fn lower(
        &self,
        draft: &mut Draft,
        groups: &mut Groups,
        safe_calls: &mut SafeCalls,
        body: Vec<Stmt>,
    ) -> Result<Vec<Stmt>, Refusal> {
        let (dependence, is_recovery) = (&self.regions.dependence, self.pass == Pass::Recovery);
        let mut body = self.regions.change(draft, body, &mut |draft, mut region, footprint| {
            if is_recovery {
                region = slice(&region, &Variables::new(), &|it| decides_states(dependence, it));
            }
            let (mut region, span) = (as_increments(draft, region)?, footprint.span);
            if let Some(network) = groups.networks.iter().find(|it| it.holds(&footprint)) {
                safe_calls.protect(draft, &mut region);
                return Ok(self.in_network(draft, network, region, span));
            }
            let holds = |group: &&mut Alone| footprint.variables.contains(&group.latent().variable);
            let (group, element) = (groups.alone.iter_mut().find(holds).zip(footprint.element))
                .expect("groups are made from the footprints");
            if let Some(cases) = change_point::cases(draft, group, &region) {
                let flag = group.member.used.filter(|_| is_recovery);
                let note = flag.map(|flag| usage::used(draft, flag, &[], span));
                let add = |draft: &mut Draft, case: &mut Vec<Stmt>, cell: &Expr| {
                    safe_calls.protect(draft, case);
                    self.add_to_cell(case, cell, false);
                };
                return Ok(note.into_iter().chain(cases.into_statements(add, draft)).collect());
            }
            safe_calls.protect(draft, &mut region);
            Ok(self.alone(draft, group, region, &element, span))
        })?;
        if is_recovery {
            let fills_table = |stmt: &Stmt| written_by(stmt).iter().any(|&id| !draft.is_own(id));
            body = slice(&body, &Variables::new(), &fills_table);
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

    fn in_network(
        &self,
        draft: &Draft,
        network: &Network,
        mut region: Vec<Stmt>,
        span: Span,
    ) -> Vec<Stmt> {
        if self.pass == Pass::Recovery {
            usage::record(draft, &network.members, &mut region);
        }
        self.add_to_cell(&mut region, &network.cell(draft), true);
        let mut statements = network.over_cells(draft, region, span);
        if self.pass == Pass::CheckedModel {
            let text = "this rules out every value that its integers can take within their bounds";
            let message = vec![Message::Text(text.to_owned())];
            statements.push(reject_if_impossible(network.cells(draft), message, span));
        }
        statements
    }

    fn alone(
        &self,
        draft: &Draft,
        group: &Alone,
        region: Vec<Stmt>,
        element: &Element,
        span: Span,
    ) -> Vec<Stmt> {
        let (name, mut statements) = (draft.name(group.latent().variable), Vec::new());
        if let Some(axis) = element.step
            && self.pass != Pass::Recovery
            && self.regions.extents.test_above(draft, &element.indices[axis], 2).is_some()
        {
            // The first element has a table of steps too, so no index would fail by itself.
            let is_first = test(element.indices[axis].clone(), BinaryOp::Equal, integer(1));
            let message = format!("an index into {name} is 0, but indices start at 1");
            statements.push(fail_if(is_first, vec![Message::Text(message)], span));
        }
        statements.push(self.over_states(draft, group, region, element, span));
        if self.pass == Pass::CheckedModel && element.step.is_none() {
            let cells =
                draft.element_at(&draft.read(group.table), &group.arrange(&element.indices));
            statements.push(reject_if_impossible(cells, ruled_out(name, &element.indices), span));
        }
        statements
    }

    fn over_states(
        &self,
        draft: &Draft,
        group: &Alone,
        mut region: Vec<Stmt>,
        element: &Element,
        span: Span,
    ) -> Stmt {
        if self.pass == Pass::Recovery {
            usage::record(draft, std::slice::from_ref(&group.member), &mut region);
        }
        let (latent, chain) =
            (group.latent(), group.chain.as_ref().filter(|_| element.step.is_some()));
        let counters = || chain.map(|chain| chain.previous).into_iter().chain([group.current]);
        let mut indices = group.arrange(&element.indices);
        indices.extend(counters().map(|state| group.position(draft, state)));
        let table = draft.read(chain.map_or(group.table, |chain| chain.table));
        self.add_to_cell(&mut region, &draft.element_at(&table, &indices), true);
        change_expressions(&mut region, &mut |expr| {
            replace(expr, &mut |part| {
                let (_, indices) = access(part).filter(|(id, _)| *id == latent.variable)?;
                let earlier = chain.filter(|chain| {
                    !draft.are_equal(singles(indices)[chain.axis], &element.indices[chain.axis])
                });
                let value = counter(earlier.map_or(group.current, |chain| chain.previous));
                Some(Expr { span: part.span, ..value })
            });
        });
        for state in counters().rev() {
            region = vec![repeat(state, latent.lower.clone(), latent.upper.clone(), region, span)];
        }
        region.remove(0)
    }

    /// Sends the terms to `cell`. Where `can_skip`, `continue` goes on to the next state.
    fn add_to_cell(&self, body: &mut Vec<Stmt>, cell: &Expr, can_skip: bool) {
        for mut stmt in std::mem::take(body) {
            let span = stmt.span;
            let dependence = &self.regions.dependence;
            let is_risky = expressions(&stmt).into_iter().any(|expr| {
                may_fail(dependence, expr) || self.has_limits && dependence.affects(expr)
            });
            // Unlike a comparison, it leaves a plan free to compute the cell in its quickest way.
            let is_ruled_out = call("is_inf", vec![cell.clone()], Type::Int);
            let skip = Stmt { kind: StmtKind::Continue, span };
            if is_risky && can_skip {
                body.push(branch(is_ruled_out.clone(), vec![skip.clone()], Vec::new(), span));
            }
            match &stmt.kind {
                StmtKind::TargetIncrement(term) => {
                    let term = if term.ty.is_scalar() { term.clone() } else { total(term) };
                    let add = assign(cell.clone(), Some(BinaryOp::Add), term, span);
                    body.push(if is_risky && !can_skip {
                        branch(negation(is_ruled_out), vec![add], Vec::new(), span)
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

fn ruled_out(name: &str, indices: &[Expr]) -> Vec<Message> {
    let mut message = vec![Message::Text(format!("this rules out every value of `{name}"))];
    for (axis, index) in indices.iter().enumerate() {
        let before = Message::Text(if axis == 0 { "[" } else { ", " }.to_owned());
        message.extend([before, Message::Value(index.clone())]);
    }
    let close = if indices.is_empty() { "" } else { "]" };
    message.push(Message::Text(format!("{close}` within its bounds")));
    message
}

fn reject_if_impossible(cells: Expr, message: Vec<Message>, span: Span) -> Stmt {
    let is_impossible = test(call("max", vec![cells], Type::Real), BinaryOp::Equal, impossible());
    branch(is_impossible, vec![Stmt { kind: StmtKind::Reject(message), span }], Vec::new(), span)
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
