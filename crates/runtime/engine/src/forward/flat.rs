//! Finding the parameters whose prior is flat over an unbounded range.

use stan_dataflow::{FactorKind, Flow};
use stan_diagnostics::Span;
use stan_program::{Constraint, Type, VariableId};
use stan_value::Value;

use super::{Element, Reading, nodes_of};
use crate::Model;

pub struct FlatPrior {
    /// The variable, or its first such element where others have a prior.
    pub name: String,
    pub declaration: Span,
}

pub(super) fn flat_priors(
    model: &Model,
    flow: &Flow,
    given: &[(VariableId, Value)],
    reading: Option<&Reading>,
) -> Vec<FlatPrior> {
    let (with_priors, in_formulas) = (flow.parameters_with_priors(), flow.behind_formulas());
    let bare = reading.filter(|reading| lists_all_priors(reading, flow)).map(bare_elements);
    let flat = |(variable, shape): &(VariableId, stan_value::Shape)| {
        let (declared, constraint) = (&model.program()[*variable], flow.constraint(*variable));
        let has_bounds = matches!(constraint, Constraint::Bounds { .. });
        // A tuple's members have constraints of their own.
        if matches!(declared.ty.without_arrays().1, Type::Tuple(_))
            || shape.numbers() == 0
            || constraint.is_compact() && !has_bounds
            || given.iter().any(|(each, _)| each == variable)
        {
            return None;
        }
        let is_own = |element: &&&Element| element.variable(model) == *variable;
        let own: Vec<_> = bare.iter().flatten().filter(is_own).collect();
        let name = if !with_priors.contains(variable) && !constraint.is_compact() {
            declared.name.to_string()
        } else if own.is_empty() || with_priors.contains(variable) && in_formulas.contains(variable)
        {
            return None;
        } else if own.len() == shape.numbers() {
            declared.name.to_string()
        } else if has_bounds || matches!(constraint, Constraint::None | Constraint::Affine { .. }) {
            own[0].name(model)
        } else {
            // The other elements may bound this one.
            return None;
        };
        Some(FlatPrior { name, declaration: declared.span })
    };
    model.parameter_shapes().iter().filter_map(flat).collect()
}

/// A reading does not see a user's own density, nor what a higher-order function calls.
fn lists_all_priors(reading: &Reading, flow: &Flow) -> bool {
    let in_function = |call: Span| {
        let mut bodies = flow.program.functions.iter().filter_map(|each| each.body.as_ref());
        bodies.any(|body| body.span.file == call.file && body.span.range.contains_range(call.range))
    };
    let mut priors = flow.factors.iter().filter(|each| flow.kind_of(each) == FactorKind::Prior);
    !reading.graph.has_failed_check
        && flow.terms.iter().all(|term| !term.is_opaque)
        && priors.all(|prior| {
            prior.density.distribution.is_some() && !in_function(prior.density.call.span)
        })
}

/// The unbounded elements from which no density's outcome is computed.
fn bare_elements(reading: &Reading) -> Vec<&Element> {
    let mut is_behind_outcome = vec![false; reading.graph.nodes.len()];
    let mut pending: Vec<usize> =
        reading.stated.iter().flat_map(|stated| nodes_of(&stated.outcome)).collect();
    while let Some(node) = pending.pop().map(|node| reading.representative(node)) {
        if !std::mem::replace(&mut is_behind_outcome[node], true) {
            pending.extend(reading.operands(node));
        }
    }
    let is_bare = |each: &&Element| !is_behind_outcome[each.node] && !each.has_both_bounds();
    reading.elements.iter().filter(is_bare).collect()
}
