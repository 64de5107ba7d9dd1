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
    /// Nodes whose weight came to 0. They add nothing while they are finite, and otherwise NaN.
    pub cancelled: Vec<u32>,
}

/// Dissolves the sums among the nodes from `first`. Also says which nodes are, or were dissolved
/// into, terms.
pub(super) fn flatten(graph: &Graph, first: u32, target: Real) -> (Objective, Vec<bool>) {
    let (mut constant, mut terms, mut earlier) = (0.0, Vec::new(), Vec::new());
    let mut weights = vec![0.0; graph.nodes.len() - first as usize];
    let mut is_term = vec![false; graph.nodes.len()];
    let mut add = |weights: &mut [f64], is_term: &mut [bool], x: Real, weight: f64| {
        let Some(node) = x.node() else { return constant += weight * x.current() };
        is_term[node as usize] = true;
        match node.checked_sub(first) {
            Some(position) => weights[position as usize] += weight,
            None => earlier.push((node, weight)),
        }
    };
    add(&mut weights, &mut is_term, target, 1.0);
    for node in (first..graph.nodes.len() as u32).rev() {
        if is_term[node as usize] {
            let weight = weights[(node - first) as usize];
            let visit = |x, factor: f64| add(&mut weights, &mut is_term, x, weight * factor);
            if !for_each_summand(graph, node, visit) {
                terms.push((node, weight));
            }
        }
    }
    merge(&mut earlier);
    terms.extend(earlier.into_iter().rev());
    terms.reverse();
    let cancelled = terms.extract_if(.., |term| term.1 == 0.0).map(|(node, _)| node).collect();
    (Objective { constant, terms, cancelled }, is_term)
}

/// Leaves each node once, in order.
pub(crate) fn merge(terms: &mut Vec<(u32, f64)>) {
    terms.sort_by_key(|&(node, _)| node);
    terms.dedup_by(|later, earlier| {
        earlier.1 += if later.0 == earlier.0 { later.1 } else { 0.0 };
        later.0 == earlier.0
    });
}
