//! The runs of statements that must be repeated for each value of a state.

use stan_dataflow::Dependents;
use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, VariableId};

use super::terms::forbid_hidden_terms;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::sites::Sites;
use crate::tree::*;

const SHAPES: &str = "each statement may use one element of an integer parameter, or two neighbours such as `z[t - 1]` and `z[t]`";

/// The elements of the states that a region uses.
#[derive(Clone)]
pub struct Footprint {
    pub span: Span,
    pub variables: Variables,
    /// The element; of two neighbours, the later one.
    pub indices: Vec<Expr>,
    /// The dimension along which the region also uses the element before.
    pub step: Option<usize>,
    /// Whether the element is used only under a condition, and so may lie outside the state.
    pub is_guarded: bool,
    /// The same for the element before.
    pub is_previous_guarded: bool,
}

/// One use of a state.
struct Use<'a> {
    span: Span,
    expr: &'a Expr,
    variable: VariableId,
    indices: Vec<&'a Expr>,
    /// Whether it is evaluated under no condition.
    is_certain: bool,
}

type Change<'c> = dyn FnMut(&mut Draft, Vec<Stmt>, Footprint) -> Result<Vec<Stmt>, Refusal> + 'c;

/// Replaces each region by what `change` makes of it.
pub fn change_regions(
    draft: &mut Draft,
    dependence: &Dependents,
    body: Vec<Stmt>,
    change: &mut Change,
) -> Result<Vec<Stmt>, Refusal> {
    let mentioned: Vec<Variables> = body.iter().map(variables_under).collect();
    let (mut result, mut start) = (Vec::new(), 0);
    while start < body.len() {
        if !dependence.steers(&body[start]) {
            let mut stmt = body[start].clone();
            for inner in bodies_mut(&mut stmt) {
                *inner = change_regions(draft, dependence, std::mem::take(inner), change)?;
            }
            result.push(stmt);
            start += 1;
            continue;
        }
        let mut end = end_of_run(&body, &mentioned, start);
        let Some(mut region) = footprint(draft, dependence, &body[start..end])? else {
            result.extend_from_slice(&body[start..end]);
            start = end;
            continue;
        };
        // Neighbouring runs on the same elements share one loop.
        while body.get(end).is_some_and(|next| dependence.steers(next)) {
            let further = end_of_run(&body, &mentioned, end);
            let Some(next) = footprint(draft, dependence, &body[end..further])? else { break };
            if next.step != region.step
                || next.is_guarded != region.is_guarded
                || next.is_previous_guarded != region.is_previous_guarded
                || draft.list(&next.indices) != draft.list(&region.indices)
                || next.variables != region.variables
            {
                break;
            }
            (end, region.span) = (further, region.span.cover(next.span));
        }
        result.extend(change(draft, body[start..end].to_vec(), region)?);
        start = end;
    }
    Ok(result)
}

/// A run takes in every use of the variables that it declares.
fn end_of_run(body: &[Stmt], mentioned: &[Variables], start: usize) -> usize {
    let (mut position, mut end) = (start, start + 1);
    while position < end {
        if let Some(variable) = declared_by(&body[position]) {
            end = end.max(
                mentioned
                    .iter()
                    .rposition(|used| used.contains(&variable))
                    .map_or(0, |last| last + 1),
            );
        }
        position += 1;
    }
    end
}

/// `None` for a copy of statements that a state governs elsewhere, and not here.
fn footprint(
    draft: &Draft,
    dependence: &Dependents,
    run: &[Stmt],
) -> Result<Option<Footprint>, Refusal> {
    let (sites, own) = (Sites::of(run), declared_under(run));
    let mut uses = Vec::new();
    for site in &sites.all {
        let is_reached = site
            .path
            .iter()
            .all(|frame| matches!(frame.stmt.kind, StmtKind::Block(_) | StmtKind::Profile { .. }));
        for whole in expressions(site.stmt) {
            for_each_access(whole, &mut |expr, variable, indices| {
                if draft.states.contains(&variable) {
                    uses.push(Use {
                        span: site.stmt.span,
                        expr,
                        variable,
                        indices: singles(indices),
                        is_certain: is_reached && !is_optional(whole, expr),
                    });
                }
            });
        }
    }
    uses.iter().try_for_each(|used| check_use(draft, used, run, &own))?;
    forbid_hidden_terms(draft, run)?;
    if let Some(jump) = jump_out(run) {
        return Err(refusal(
            jump.span,
            "this jump leaves statements that are repeated for each state",
            "use `if` and `else` instead",
        ));
    }
    for site in &sites.all {
        if let Some(outer) =
            written_by(site.stmt).into_iter().find(|variable| !own.contains(variable))
        {
            let reason = format!(
                "`{}` changes here, among statements that are repeated for each state",
                draft.name(outer)
            );
            return Err(refusal(
                site.stmt.span,
                reason,
                "set it before the first variable that depends on the integer",
            ));
        }
    }
    let Some(mut latest) = uses.first() else {
        let outer = &dependence.variables - &own;
        if run.iter().all(|stmt| variables_under(stmt).is_disjoint(&outer)) {
            return Ok(None);
        }
        return Err(refusal(
            run[0].span,
            "this depends on an integer parameter in a way that cannot be followed",
            SHAPES,
        ));
    };
    let mut step = None;
    for used in &uses {
        if let Some(Offset::Along(_, 1..)) = offset(draft, used, latest) {
            latest = used;
        }
    }
    for used in &uses {
        match offset(draft, used, latest) {
            Some(Offset::Same) => {}
            Some(Offset::Along(axis, -1)) if step.is_none_or(|known| known == axis) => {
                step = Some(axis)
            }
            _ => {
                let reason = format!(
                    "this ties `{}` to `{}`, so they cannot be summed out one at a time",
                    draft.text(used.expr),
                    draft.text(latest.expr)
                );
                return Err(refusal(used.span, reason, SHAPES));
            }
        }
    }
    let is_guarded = |is_previous: bool| {
        !uses.iter().any(|used| {
            used.is_certain
                && matches!(offset(draft, used, latest), Some(Offset::Same)) != is_previous
        })
    };
    Ok(Some(Footprint {
        span: run[0].span,
        variables: uses.iter().map(|used| used.variable).collect(),
        indices: latest.indices.iter().copied().cloned().collect(),
        step,
        is_guarded: is_guarded(false),
        is_previous_guarded: is_guarded(true),
    }))
}

/// Whether evaluating `whole` may skip `part`.
pub fn is_optional(whole: &Expr, part: &Expr) -> bool {
    let mut found = false;
    whole.walk(&mut |inner| {
        let skippable = match &inner.kind {
            ExprKind::Conditional(_, then, otherwise) => vec![then, otherwise],
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, right) => vec![right],
            _ => return,
        };
        for arm in skippable {
            arm.walk(&mut |within| found |= std::ptr::eq(within, part));
        }
    });
    found
}

fn check_use(draft: &Draft, used: &Use, run: &[Stmt], own: &Variables) -> Result<(), Refusal> {
    let (name, text) = (draft.name(used.variable), draft.text(used.expr));
    if !used.expr.ty.is_scalar() {
        return Err(refusal(
            used.span,
            format!("this uses many elements of `{name}` at once, which ties them together"),
            SHAPES,
        ));
    }
    if used.indices.iter().any(|index| mentions(index, &draft.states)) {
        return Err(refusal(
            used.span,
            format!("which element `{text}` is depends on an integer parameter"),
            SHAPES,
        ));
    }
    if used.indices.iter().any(|index| mentions(index, own)) {
        let mut tie = refusal(
            used.span,
            format!("`{text}` is tied here to the other elements of `{name}`"),
            SHAPES,
        );
        let carrier = match declared_by(&run[0]).filter(|_| !is_loop(&run[0])) {
            Some(variable) => {
                format!("`{}` carries one element's value to the others", draft.name(variable))
            }
            None => "this statement holds them all".to_owned(),
        };
        *tie = tie.with_related(run[0].span, carrier);
        return Err(tie);
    }
    Ok(())
}

enum Offset {
    Same,
    /// Apart by so many places in one dimension.
    Along(usize, i32),
}

fn offset(draft: &Draft, one: &Use, other: &Use) -> Option<Offset> {
    let mut offset = (one.indices.len() == other.indices.len()).then_some(Offset::Same)?;
    for (axis, (one, other)) in one.indices.iter().zip(&other.indices).enumerate() {
        offset = match (offset, draft.difference(one, other)?) {
            (known, 0) => known,
            (Offset::Same, distance) => Offset::Along(axis, distance),
            _ => return None,
        };
    }
    Some(offset)
}
