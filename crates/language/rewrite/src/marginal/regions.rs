//! The runs of statements that must be repeated for each value of a state.

use stan_dataflow::Dependents;
use stan_diagnostics::Span;
use stan_program::{Expr, Stmt, StmtKind, VariableId};

use super::extents::Extents;
use super::terms::forbid_hidden_terms;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::sites::Sites;
use crate::tree::*;

/// The elements of the states that a region uses.
pub struct Footprint {
    pub span: Span,
    pub variables: Variables,
    /// The indices of each use, where they are single and stay the same throughout the region.
    pub uses: Vec<(VariableId, Vec<Option<Expr>>)>,
    /// Present where it uses one element of one integer, or two neighbours.
    pub element: Option<Element>,
}

pub struct Element {
    /// Of two neighbours, the later one.
    pub indices: Vec<Expr>,
    /// The dimension along which the region also uses the element before.
    pub step: Option<usize>,
}

/// One use of a state.
struct Use<'a> {
    variable: VariableId,
    indices: Vec<Option<&'a Expr>>,
    /// Whether it is evaluated under no condition.
    is_certain: bool,
}

type Change<'c> = dyn FnMut(&mut Draft, Vec<Stmt>, Footprint) -> Result<Vec<Stmt>, Refusal> + 'c;

/// What it takes to find the regions of one list of statements.
pub struct Regions {
    pub dependence: Dependents,
    pub extents: Extents,
}

impl Regions {
    pub fn of(body: &[Stmt], states: &Variables) -> Regions {
        Regions { dependence: Dependents::of(body, states), extents: Extents::of(body) }
    }

    /// Replaces each region by what `change` makes of it.
    pub fn change(
        &self,
        draft: &mut Draft,
        body: Vec<Stmt>,
        change: &mut Change,
    ) -> Result<Vec<Stmt>, Refusal> {
        let mentioned: Vec<Variables> = body.iter().map(variables_under).collect();
        let (mut result, mut start) = (Vec::new(), 0);
        while start < body.len() {
            if !self.dependence.steers(&body[start]) {
                let mut stmt = body[start].clone();
                for inner in bodies_mut(&mut stmt) {
                    *inner = self.change(draft, std::mem::take(inner), change)?;
                }
                result.push(stmt);
                start += 1;
                continue;
            }
            let mut end = end_of_run(&body, &mentioned, start);
            let Some(mut region) = footprint(draft, self, &body[start..end])? else {
                result.extend_from_slice(&body[start..end]);
                start = end;
                continue;
            };
            // Neighbouring runs on the same elements share one loop.
            while body.get(end).is_some_and(|next| self.dependence.steers(next)) {
                let further = end_of_run(&body, &mentioned, end);
                let Some(next) = footprint(draft, self, &body[end..further])? else { break };
                let is_same = |(one, other): (&Element, &Element)| {
                    one.step == other.step && draft.list(&one.indices) == draft.list(&other.indices)
                };
                if next.variables != region.variables
                    || !next.element.as_ref().zip(region.element.as_ref()).is_some_and(is_same)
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
fn footprint(draft: &Draft, regions: &Regions, run: &[Stmt]) -> Result<Option<Footprint>, Refusal> {
    let (sites, own) = (Sites::of(run), declared_under(run));
    let (mut uses, mut whole_grid) = (Vec::new(), None);
    for site in &sites.all {
        let is_reached = site
            .path
            .iter()
            .all(|frame| matches!(frame.stmt.kind, StmtKind::Block(_) | StmtKind::Profile { .. }));
        for whole in expressions(site.stmt) {
            for_each_access(whole, &mut |expr, variable, indices| {
                if !draft.states.contains(&variable) {
                    return;
                } else if expr.ty.without_arrays().0 > 1 {
                    whole_grid.get_or_insert((site.stmt.span, draft.name(variable)));
                }
                let stays =
                    |index: &&Expr| !mentions(index, &own) && !mentions(index, &draft.states);
                let index = |axis| indices.get(axis).and_then(single).filter(stays);
                let dimensions = draft.variable(variable).ty.without_arrays().0;
                uses.push(Use {
                    variable,
                    indices: (0..dimensions).map(index).collect(),
                    is_certain: is_reached && !is_optional(whole, expr),
                });
            });
        }
    }
    if let Some((span, name)) = whole_grid {
        let reason = format!("this uses many elements of `{name}` at once, along two dimensions");
        return Err(refusal(span, reason, "use its elements or its rows, in a loop"));
    }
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
    if uses.is_empty() {
        let outer = &regions.dependence.variables - &own;
        if run.iter().all(|stmt| variables_under(stmt).is_disjoint(&outer)) {
            return Ok(None);
        }
        return Err(refusal(
            run[0].span,
            "this depends on an integer parameter in a way that cannot be followed",
            "write the term with the integer itself",
        ));
    }
    let owned = |used: &Use| (used.variable, used.indices.iter().map(|it| it.cloned()).collect());
    Ok(Some(Footprint {
        span: run[0].span,
        variables: uses.iter().map(|used| used.variable).collect(),
        uses: uses.iter().map(owned).collect(),
        element: element(draft, &regions.extents, &uses),
    }))
}

fn element(draft: &Draft, extents: &Extents, uses: &[Use]) -> Option<Element> {
    let mut latest = &uses[0];
    for used in uses {
        if let Offset::Along(_, 1..) = offset(draft, used, latest)? {
            latest = used;
        }
    }
    let (mut step, sizes) = (None, draft.declared_type(latest.variable)?.sizes());
    for used in uses {
        match offset(draft, used, latest)? {
            Offset::Same => {}
            Offset::Along(axis, -1) if step.is_none_or(|known| known == axis) => step = Some(axis),
            Offset::Along(..) => return None,
        }
        // An element under a guard may lie outside the state, where a table has no cell for it.
        let is_certain = |other: &Use| {
            other.is_certain && matches!(offset(draft, used, other), Some(Offset::Same))
        };
        let indices = || used.indices.iter().flatten().copied();
        let may_be_outside = || {
            extents.test_inside(draft, indices(), sizes.iter().copied()).is_some()
                || indices().any(|index| extents.may_fail(draft, index))
        };
        if !uses.iter().any(is_certain) && may_be_outside() {
            return None;
        }
    }
    Some(Element { indices: latest.indices.iter().flatten().copied().cloned().collect(), step })
}

enum Offset {
    Same,
    /// Apart by so many places in one dimension.
    Along(usize, i32),
}

fn offset(draft: &Draft, one: &Use, other: &Use) -> Option<Offset> {
    let mut offset = (one.variable == other.variable).then_some(Offset::Same)?;
    for (axis, (&one, &other)) in one.indices.iter().zip(&other.indices).enumerate() {
        offset = match (offset, draft.difference(one?, other?)?) {
            (known, 0) => known,
            (Offset::Same, distance) => Offset::Along(axis, distance),
            _ => return None,
        };
    }
    Some(offset)
}
