//! The log density as a weighted sum.
//!
//! Identical observations are one node already, so their weights add up; and weights that pass
//! through a linear predictor reach its coefficients as sufficient statistics.

use stan_autodiff::{Graph, Real};

use super::for_each_summand;

#[derive(Default)]
pub(crate) struct Objective {
    pub constant: f64,
    /// Nodes and their weights, in the order of the nodes.
    pub terms: Vec<(u32, f64)>,
}

/// Also says which nodes are, or were dissolved into, terms.
pub(super) fn flatten(graph: &Graph, target: Real) -> (Objective, Vec<bool>) {
    let mut objective = Objective::default();
    let mut weights = vec![0.0; graph.nodes.len()];
    let mut add = |weights: &mut [f64], x: Real, weight: f64| match x.node() {
        Some(node) => weights[node as usize] += weight,
        None => objective.constant += weight * x.current(),
    };
    add(&mut weights, target, 1.0);
    let mut terms = Vec::new();
    for node in (0..graph.nodes.len() as u32).rev() {
        let weight = weights[node as usize];
        if weight != 0.0
            && !for_each_summand(graph, node, |x, factor| add(&mut weights, x, weight * factor))
        {
            terms.push((node, weight));
        }
    }
    terms.reverse();
    objective.terms = terms;
    (objective, weights.into_iter().map(|weight| weight != 0.0).collect())
}
