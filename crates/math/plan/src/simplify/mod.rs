//! Rewrites that become possible once the data is known.

mod checks;
mod gaussian;
mod summands;
mod terms;
mod triangle;

use stan_autodiff::{Graph, Mark, Real};

pub(crate) use checks::Requirements;
pub(crate) use summands::is_linear;
pub(crate) use terms::{Objective, merge};

/// A sum as few terms as can be found, and the checks since `start` that are still needed if it
/// adds to the log density. Nodes before `start` are left whole.
pub(crate) fn simplify(graph: &mut Graph, start: Mark, sum: Real) -> (Objective, Requirements) {
    let (mut objective, is_term) = terms::flatten(graph, start.nodes, sum);
    let mut requirements = checks::requirements(graph, start, is_term);
    gaussian::shrink(graph, &mut objective);
    requirements.finish(graph, &objective.cancelled);
    (objective, requirements)
}
