//! The log density as a weighted sum.
//!
//! Identical observations are one node already, so their weights add up; and weights that pass
//! through a linear predictor reach its coefficients as sufficient statistics.

use stan_autodiff::{Graph, Real};

use super::summands::for_each_summand;

#[derive(Default)]
pub(crate) struct Objective {
    pub constant: f64,
    /// Nodes and their weights, in the order of the nodes.
    pub terms: Vec<(u32, f64)>,
}

/// Dissolves the sums among the nodes from `first`. Also says which nodes are, or were dissolved
/// into, terms.
pub(super) fn flatten(graph: &Graph, first: u32, target: Real) -> (Objective, Vec<bool>) {
    let (mut constant, mut terms, mut earlier) = (0.0, Vec::new(), Vec::new());
    let mut weights = vec![0.0; graph.nodes.len() - first as usize];
    let mut is_term = vec![false; graph.nodes.len()];
    let mut add = |weights: &mut [f64], x: Real, weight: f64| match x.node() {
        Some(node) if node >= first => weights[(node - first) as usize] += weight,
        Some(node) => earlier.push((node, weight)),
        None => constant += weight * x.current(),
    };
    add(&mut weights, target, 1.0);
    for node in (first..graph.nodes.len() as u32).rev() {
        let weight = weights[(node - first) as usize];
        if weight != 0.0 {
            is_term[node as usize] = true;
            if !for_each_summand(graph, node, |x, factor| add(&mut weights, x, weight * factor)) {
                terms.push((node, weight));
            }
        }
    }
    merge(&mut earlier);
    earlier.iter().for_each(|&(node, _)| is_term[node as usize] = true);
    terms.extend(earlier.into_iter().rev());
    terms.reverse();
    (Objective { constant, terms }, is_term)
}

/// Leaves each node once, in order, unless its weights cancel.
pub(super) fn merge(terms: &mut Vec<(u32, f64)>) {
    terms.sort_by_key(|&(node, _)| node);
    terms.dedup_by(|later, earlier| {
        earlier.1 += if later.0 == earlier.0 { later.1 } else { 0.0 };
        later.0 == earlier.0
    });
    terms.retain(|&(_, weight)| weight != 0.0);
}
