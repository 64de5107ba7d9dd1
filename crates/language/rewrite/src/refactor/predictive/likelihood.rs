//! Which terms of the model make its likelihood, and which observation each belongs to.
//!
//! A run finds this out from the data. Here the text alone must show it, so more is refused.

use std::collections::HashMap;

use stan_dataflow::{Density, Factor, FactorKind, Flow, Frame, Term};
use stan_diagnostics::Span;
use stan_program::{Expr, Stmt, StmtKind, VariableId};

use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::sites::{Site, Sites};
use crate::tree::*;

/// By the span of their statement.
pub type Likelihood<'f, 'a> = HashMap<Span, &'f Term<'a>>;

/// A statement that adds to the log likelihood of `variable[indices]`.
pub struct Contribution<'s> {
    pub site: &'s Site<'s>,
    pub variable: VariableId,
    pub indices: Vec<Expr>,
    /// Whether the observed values decide if it runs.
    pub is_selected: bool,
}

pub fn unclear(span: Span, reason: &str) -> Refusal {
    refusal(
        span,
        reason,
        "`stan-ls predict` works from the data, and may give them for a saved run",
    )
}

/// What a `~` or `target +=` statement adds, apart from any truncation.
pub fn added_by(stmt: &Stmt) -> Option<&Expr> {
    match &stmt.kind {
        StmtKind::Tilde(tilde) => Some(&tilde.density),
        StmtKind::TargetIncrement(value) => Some(value),
        _ => None,
    }
}

/// With those that it reads from a variable which an earlier term read too.
fn outer_factors<'f, 'a>(flow: &'f Flow<'a>, term: &Term) -> impl Iterator<Item = &'f Factor<'a>> {
    let shared = term.shares_with.map_or(&[][..], |earlier| flow.factors_of(&flow.terms[earlier]));
    flow.factors_of(term).iter().chain(shared).filter(|factor| !factor.is_inner)
}

/// Whether the variables are among `sources`, or are computed from one.
fn come_from(draft: &Draft, variables: Vec<VariableId>, sources: &Variables) -> bool {
    let reads: Vec<Expr> = variables.into_iter().map(|id| draft.read(id)).collect();
    let behind = draft.flow.all_behind(reads.iter().map(|read| (read, Frame::BLOCKS)));
    sources.iter().any(|source| behind.contains(source))
}

/// The terms that are not priors.
pub fn likelihood<'f, 'a>(draft: &'f Draft<'a>) -> Result<Likelihood<'f, 'a>, Refusal> {
    let flow = &draft.flow;
    let subject = |factor: &Factor<'a>| flow.subject(factor.density.outcome, factor.frame);
    let is_about_data = |factor: &&Factor<'a>| {
        flow.kind_of(factor) == FactorKind::Likelihood
            && !variables_in(factor.density.outcome).is_empty()
    };
    let observed: Variables =
        flow.factors.iter().filter(is_about_data).filter_map(subject).collect();
    let given: Variables = flow.variables().filter(|&id| flow.is_given(id)).collect();
    let mut terms = Likelihood::new();
    for term in flow.terms.iter().filter(|term| added_by(term.stmt).is_some() || term.is_opaque) {
        let stmt = flow.statement_in_blocks(term.stmt, term.frame);
        let has = |kind| outer_factors(flow, term).any(|factor| flow.kind_of(factor) == kind);
        let controls = flow.controlling_term(term);
        let is_prior = if term.is_opaque {
            return Err(unclear(stmt.span, "the densities in this term cannot be told apart"));
        } else if has(FactorKind::Prior) {
            if outer_factors(flow, term).any(|factor| is_about_data(&factor)) {
                return Err(unclear(stmt.span, "this term mixes a prior with the likelihood"));
            }
            true
        } else if has(FactorKind::Likelihood) {
            false
        } else if flow.varies_in(term.value, term.frame) {
            // A formula that has to do with any data, even a size, may be a part of the likelihood.
            !come_from(draft, [&term.others[..], &controls].concat(), &given)
        } else {
            !outer_factors(flow, term).filter_map(subject).any(|id| observed.contains(&id))
                && !come_from(draft, controls, &observed)
        };
        if is_prior {
            continue;
        } else if term.frame != Frame::BLOCKS {
            return Err(unclear(stmt.span, "this call adds to the likelihood by itself"));
        }
        terms.insert(stmt.span, term);
    }
    Ok(terms)
}

/// The data that stand in the outcomes of a statement's densities.
struct Outcome {
    variable: VariableId,
    /// As far as they are single, and have their value at the statement.
    indices: Vec<Expr>,
    is_tail: bool,
}

fn outcomes(draft: &Draft, site: &Site, term: &Term) -> Vec<Outcome> {
    let counters: Variables =
        site.path.iter().filter_map(|frame| declared_by(frame.stmt)).collect();
    let outcome = |expr: &Expr, density: &Density| {
        let mut expr = expr.unpromoted().clone();
        merge_brackets(&mut expr);
        let (variable, indices) = access(&expr).filter(|(id, _)| draft.flow.is_given(*id))?;
        let has_value = |index: &&Expr| {
            let is_known = |id: &VariableId| draft.flow.is_given(*id) || counters.contains(id);
            density.stmt.span == site.stmt.span || variables_in(index).iter().all(is_known)
        };
        let indices = singles(indices).into_iter().take_while(has_value).cloned().collect();
        Some(Outcome { variable, indices, is_tail: density.is_tail })
    };
    // A vectorised statement has been split since the terms were found.
    if let Some(density) = Density::stated_by(draft.program, site.stmt) {
        return Vec::from_iter(outcome(density.outcome, &density));
    }
    let passed = |factor: &Factor| match draft.flow.as_passed(factor.density.outcome, factor.frame)
    {
        (expr, Frame::BLOCKS) => outcome(expr, &factor.density),
        _ => None,
    };
    outer_factors(&draft.flow, term).filter_map(passed).collect()
}

/// The variable and the first indices that all have in common.
fn shared<'e>(
    draft: &Draft,
    mut all: impl Iterator<Item = (VariableId, &'e [Expr])>,
) -> Option<(VariableId, Vec<Expr>)> {
    let (variable, mut common) = all.next()?;
    for (other, indices) in all {
        let same =
            common.iter().zip(indices).take_while(|(one, other)| draft.are_equal(one, other));
        common = (other == variable).then_some(&common[..same.count()])?;
    }
    Some((variable, common.to_vec()))
}

/// One for each statement of the likelihood among `sites`, in their order.
pub fn contributions<'s>(
    draft: &Draft,
    terms: &Likelihood,
    sites: &'s Sites<'s>,
) -> Result<Vec<Contribution<'s>>, Refusal> {
    let additions = sites.all.iter().filter(|site| added_by(site.stmt).is_some());
    let mut all: Vec<(&Site, Vec<Outcome>)> =
        additions.map(|site| (site, outcomes(draft, site, terms[&site.stmt.span]))).collect();
    // The bound of a truncation stands in a tail, and is no observation.
    let densities = all.iter().flat_map(|each| &each.1).filter(|outcome| !outcome.is_tail);
    let observed: Variables = densities.map(|outcome| outcome.variable).collect();
    all.iter_mut().for_each(|each| each.1.retain(|outcome| observed.contains(&outcome.variable)));

    let mut found = Vec::new();
    for (site, own) in &all {
        // In the arms of `if (y[i] > 0)`, a term without an outcome goes with those that have one.
        let selects = |stmt: &Stmt| match &stmt.kind {
            StmtKind::If { condition, .. } => {
                come_from(draft, Vec::from_iter(variables_in(condition)), &observed)
            }
            _ => false,
        };
        let mut outcomes = Vec::from_iter(own);
        if own.is_empty()
            && let Some(branch) = site.path.iter().rev().find(|frame| {
                selects(frame.stmt)
                    && all.iter().any(|(other, its)| !its.is_empty() && is_under(other, frame.stmt))
            })
        {
            let siblings = all.iter().filter(|(other, _)| is_under(other, branch.stmt));
            outcomes.extend(siblings.flat_map(|each| &each.1));
        }
        let places = outcomes.iter().map(|outcome| (outcome.variable, &outcome.indices[..]));
        let Some((variable, mut indices)) = shared(draft, places) else {
            return Err(unclear(site.stmt.span, "it is unclear whose likelihood this term is"));
        };
        if own.is_empty() {
            let is_known = |id: &VariableId| {
                draft.is_own(*id) && draft.flow.is_given(*id)
                    || site.path.iter().any(|frame| declared_by(frame.stmt) == Some(*id))
            };
            let known = indices.iter().take_while(|index| variables_in(index).iter().all(is_known));
            indices.truncate(known.count());
        }
        let controls = draft.flow.controlling_term(terms[&site.stmt.span]);
        let is_selected = come_from(draft, controls, &Variables::from([variable]));
        found.push(Contribution { site, variable, indices, is_selected });
    }
    Ok(found)
}

fn is_under(site: &Site, outer: &Stmt) -> bool {
    site.path.iter().any(|frame| std::ptr::eq(frame.stmt, outer))
}
