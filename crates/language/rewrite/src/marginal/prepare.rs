//! Reshaping the model, without changing its density, until each use of the states stands alone.

use std::collections::BTreeSet;

use stan_dataflow::Dependents;
use stan_program::{Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

use super::lifting::{lift_choice, sink_guard};
use super::regions::{Footprint, Regions};
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::elements::is_flat;
use crate::inline::inline;
use crate::sites::Sites;
use crate::slice::{hidden_term, slice};
use crate::split::{split_terms, split_where};
use crate::tree::*;

/// Each one takes a pass over the model.
const MOST_DERIVED: usize = 200;
const MOST_ROUNDS: usize = 4;

/// A regular copy in which `size(z)` and `for (one in z)` no longer seem to use all of the states.
/// `known` are the variables of earlier blocks that depend on them.
pub fn by_index(draft: &mut Draft, body: &[Stmt], known: &Variables) -> Vec<Stmt> {
    let mut body = regular(body);
    let dependence = Dependents::of(&body, known);
    change_statements(&mut body, &mut |stmt| {
        if let StmtKind::ForEach { variable, container, .. } = &stmt.kind
            && access(container).is_some_and(|(root, _)| known.contains(&root))
            && !matches!(container.ty, Type::Matrix | Type::ComplexMatrix)
        {
            let position = draft.add_counter(&variables_under(stmt));
            let (element, mut inner) =
                (draft.element(container, &counter(position)), bodies(stmt)[0].to_vec());
            change_expressions(&mut inner, &mut |expr| {
                replace(expr, &mut |part| {
                    (part.kind == ExprKind::Variable(*variable)).then(|| element.clone())
                });
            });
            *stmt =
                repeat(position, integer(1), draft.length(container), regular(&inner), stmt.span);
        }
        for expr in expressions_mut(stmt) {
            replace(expr, &mut |part| {
                let (name, [container]) = builtin_call(part)? else { return None };
                let is_length = match (name, &container.ty) {
                    ("size", Type::Array(_)) | ("rows", Type::Vector | Type::Matrix) => true,
                    ("size" | "num_elements", ty) => is_flat(ty),
                    _ => false,
                };
                draft
                    .declared_length(container)
                    .filter(|_| is_length && dependence.affects(container))
            });
        }
    });
    body
}

pub fn prepare(
    draft: &mut Draft,
    body: &[Stmt],
    states: &Variables,
) -> Result<(Vec<Stmt>, Vec<Footprint>), Refusal> {
    let mut body = body.to_vec();
    remove_continues(&Dependents::of(&body, states), &mut body);
    let dependence = Dependents::of(&body, states);
    let body = slice(&body, &Variables::new(), &|stmt| {
        written_by(stmt).is_empty()
            || !dependence.involves(stmt)
            || hidden_term(draft, std::slice::from_ref(stmt)).is_some()
    });
    // The user's names for the steps inside a loop are worth keeping, where that works.
    let sites = Sites::of(&body);
    let is_inner = |variable: &VariableId| {
        sites.writes(*variable).next().is_some_and(|site| !site.path.is_empty())
    };
    let derived: Variables = (&dependence.variables - states)
        .into_iter()
        .filter(|id| sites.writes(*id).next().is_some())
        .collect();
    if let Some(&beyond) = derived.iter().nth(MOST_DERIVED) {
        let reason = format!("more than {MOST_DERIVED} variables depend on an integer parameter");
        return Err(refusal(
            draft.variable(beyond).span,
            reason,
            "move some of the steps into functions",
        ));
    }
    let outer = derived.iter().copied().filter(|variable| !is_inner(variable)).collect();
    let first = attempt(draft, body.clone(), states, &outer);
    let is_narrow = |footprint: &Footprint| footprint.element.is_some();
    if first.as_ref().is_ok_and(|(_, footprints)| footprints.iter().all(is_narrow)) {
        return first;
    }
    attempt(draft, body.clone(), states, &derived).or_else(|refusal| first.map_err(|_| refusal))
}

fn attempt(
    draft: &mut Draft,
    mut body: Vec<Stmt>,
    states: &Variables,
    inlined: &Variables,
) -> Result<(Vec<Stmt>, Vec<Footprint>), Refusal> {
    // One variable may stand in the way of another until it is gone itself.
    let mut left: Vec<VariableId> = inlined.iter().rev().copied().collect();
    for _ in 0..MOST_ROUNDS {
        let before = left.len();
        left.retain(|&variable| inline(draft, &body, variable).map(|new| body = new).is_none());
        if left.len() == before {
            break;
        }
    }
    change_expressions(&mut body, &mut |expr| {
        change_upwards(expr, &mut |part| push_index(draft, part, states))
    });
    for &state in states {
        split_terms(draft, &mut body, state, draft.variable(state).ty.without_arrays().0);
    }
    let dependence = Dependents::of(&body, states);
    split_where(draft, &mut body, &|draft, stmt| match &stmt.kind {
        StmtKind::Tilde(tilde) => tilde.truncation.is_some() && dependence.involves(stmt),
        // A sum of terms may hold those of several elements.
        StmtKind::TargetIncrement(term) => {
            matches!(term.kind, ExprKind::Binary(..)) && elements_in(draft, term, states).len() > 1
        }
        _ => false,
    });
    change_statements(&mut body, &mut |stmt| {
        lift_choice(draft, &dependence, stmt);
        sink_guard(draft, &dependence, stmt);
    });
    let mut footprints = Vec::new();
    let body = Regions::of(&body, states).change(draft, body, &mut |_, region, footprint| {
        footprints.push(footprint);
        Ok(region)
    })?;
    Ok((body, footprints))
}

/// In a loop, `if (z[i] == 0) continue; rest` becomes `if (z[i] == 0) {} else { rest }`.
fn remove_continues(dependence: &Dependents, body: &mut [Stmt]) {
    fn restructure(dependence: &Dependents, body: &mut Vec<Stmt>) {
        let skips = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::If { otherwise: None, .. })
                && dependence.steers(stmt)
                && bodies(stmt)[0].last().is_some_and(|last| last.kind == StmtKind::Continue)
        };
        let Some(position) = body.iter().position(skips) else { return };
        let mut rest = body.split_off(position + 1);
        restructure(dependence, &mut rest);
        let stmt = &mut body[position];
        let (_, then) = bodies(stmt)[0].split_last().expect("it ends with `continue`");
        *stmt = branch(expressions(stmt)[0].clone(), then.to_vec(), rest, stmt.span);
    }
    change_statements(body, &mut |stmt| {
        if is_loop(stmt) {
            restructure(dependence, bodies_mut(stmt).remove(0));
        }
    });
}

/// `(p * to_vector(z))[i]` becomes `p * z[i]`.
fn push_index(draft: &Draft, expr: &mut Expr, states: &Variables) {
    if let ExprKind::Index(base, indices) = &expr.kind
        && singles(indices).len() == indices.len()
        && mentions(base, states)
        && !matches!(base.kind, ExprKind::Variable(_))
    {
        *expr = draft.element_at(base, singles(indices));
    }
}

pub fn elements_in(draft: &Draft, expr: &Expr, states: &Variables) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for_each_access(expr, &mut |used, variable, _| {
        found.extend(states.contains(&variable).then(|| draft.text(used)))
    });
    found
}
