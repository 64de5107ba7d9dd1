//! Which elements of a state the model uses. Only the data can tell, so the new program notes it.
//!
//! An element that no statement uses would multiply the likelihood by its number of values.

use stan_dataflow::Dependents;
use stan_diagnostics::Span;
use stan_program::{BlockKind, Expr, ExprKind, Index, Stmt, StmtKind, Type, VariableId};

use super::latent::Latent;
use super::limits::is_limit;
use super::member::Member;
use crate::draft::Draft;
use crate::sites::{Site, Sites};
use crate::slice::slice;
use crate::tree::*;

/// Whether some statement stands in loops over all the elements, and always uses one.
pub fn is_evidently_all_used(draft: &Draft, latent: &Latent, body: &[Stmt]) -> bool {
    let covers = |site: &Site, indices: Vec<&Expr>| {
        let mut axes: Vec<_> = indices.into_iter().zip(&latent.sizes).collect();
        let is_whole = site.path.iter().all(|frame| match &frame.stmt.kind {
            // A scalar has no `log_lik` to correct, and a loop that never runs is rare.
            StmtKind::For { .. } if latent.sizes.is_empty() => true,
            StmtKind::For { variable, from, to, .. } => {
                let runs_over = |(index, size): &(&Expr, &Expr)| {
                    draft.are_equal(index, &counter(*variable)) && draft.are_equal(size, to)
                };
                axes.iter().position(runs_over).map(|axis| axes.remove(axis)).is_some()
                    && draft.are_equal(from, &integer(1))
                    && jump_out(bodies(frame.stmt)[0]).is_none()
            }
            kind => matches!(kind, StmtKind::Block(_) | StmtKind::Profile { .. }),
        });
        is_whole && axes.is_empty()
    };
    Sites::of(body).all.iter().any(|site| {
        let mut found = false;
        for whole in expressions(site.stmt) {
            for_each_access(whole, &mut |used, variable, indices| {
                found |= variable == latent.variable
                    && !is_optional(whole, used)
                    && covers(site, singles(indices))
                    && !is_limit(draft, site.stmt);
            });
        }
        found
    })
}

/// Before each statement, notes the elements that it is about to read.
pub fn record(draft: &Draft, group: &[Member], body: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(body) {
        if !is_limit(draft, &stmt) {
            let mut notes = Vec::new();
            for expr in expressions(&stmt) {
                note(draft, group, expr, stmt.span, &mut notes);
            }
            body.extend(notes);
            bodies_mut(&mut stmt).into_iter().for_each(|inner| record(draft, group, inner));
        }
        body.push(stmt);
    }
}

/// The statement that notes the use of an element, or of several.
pub fn used(draft: &Draft, flags: VariableId, indices: &[Index], span: Span) -> Stmt {
    let mut place = draft.read(flags);
    let dimensions = place.ty.without_arrays().0 - indices.iter().filter_map(single).count();
    if !indices.is_empty() {
        let kind = ExprKind::Index(place.into(), indices.to_vec());
        place = expression(kind, Type::Int.array_of(dimensions));
    }
    let size = call("size", vec![place.clone()], Type::Int);
    let ones = call("rep_array", vec![integer(1), size], place.ty.clone());
    assign(place, None, if dimensions == 0 { integer(1) } else { ones }, span)
}

fn note(draft: &Draft, group: &[Member], expr: &Expr, span: Span, notes: &mut Vec<Stmt>) {
    if let Some((variable, indices)) = access(expr) {
        let member = group.iter().find(|member| member.latent.variable == variable);
        notes.extend(member.and_then(|it| it.used).map(|flags| used(draft, flags, indices, span)));
        let inner = indices.iter().flat_map(Index::expressions);
        return inner.for_each(|index| note(draft, group, index, span, notes));
    }
    let Some((condition, arms)) = guarded_arms(expr) else {
        return expr.for_each_child(&mut |child| note(draft, group, child, span, notes));
    };
    note(draft, group, condition, span, notes);
    let [then, otherwise] = arms.map(|arm| {
        let mut inner = Vec::new();
        arm.into_iter().for_each(|arm| note(draft, group, arm, span, &mut inner));
        inner
    });
    if !then.is_empty() || !otherwise.is_empty() {
        notes.push(branch(condition.clone(), then, otherwise, span));
    }
}

/// An integer parameter of which the model may leave some elements unused.
pub struct PartlyUsed {
    pub variable: VariableId,
    /// The generated quantities and transformed parameters that follow from it. The span is where
    /// each reads it, or its own name where there is no one such place.
    pub readers: Vec<(VariableId, Span)>,
}

impl PartlyUsed {
    /// See [`probe`](super::probe).
    pub fn choice(&self) -> f64 {
        super::choice_of(self.variable)
    }

    pub(super) fn new(draft: &Draft, variable: VariableId) -> PartlyUsed {
        let blocks = [BlockKind::TransformedParameters, BlockKind::GeneratedQuantities];
        let body = regular(&blocks.map(|block| draft.program.body(block)).concat());
        let dependence = Dependents::of(&body, &[variable].into());
        let outputs = blocks.into_iter().flat_map(|block| draft.program.declarations(block));
        let reader = |output: VariableId| {
            let mut reads = Vec::new();
            for stmt in slice(&body, &Variables::new(), &|stmt| written_by(stmt).contains(&output))
            {
                stmt.walk(&mut |inner| {
                    inner.for_each_expression(&mut |expr| {
                        for_each_access(expr, &mut |read, used, _| {
                            reads.extend((used == variable).then_some(read.span))
                        })
                    })
                });
            }
            (output, if let [only] = reads[..] { only } else { draft.variable(output).span })
        };
        let outputs = outputs.map(|declaration| declaration.variable);
        let readers = outputs.filter(|output| dependence.variables.contains(output)).map(reader);
        PartlyUsed { variable, readers: readers.collect() }
    }
}
