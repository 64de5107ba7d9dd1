//! Sums and inner products, recorded as one node.

use crate::Real;
use crate::graph::with_graph;

/// Up to this length, separate operations fuse better with their neighbours.
const SHORT: usize = 4;

impl Real {
    pub fn total(terms: &[Real]) -> Real {
        if terms.len() <= SHORT || all_constant(terms) {
            terms.iter().copied().reduce(|sum, term| sum + term).unwrap_or(Real::ZERO)
        } else {
            with_graph(|graph| graph.linear(terms, None))
        }
    }

    /// As `dot` with constant weights, but one node however short, which shares nothing with others.
    pub fn combination(weights: &[Real], terms: &[Real]) -> Real {
        with_graph(|graph| graph.linear(terms, Some(weights)))
    }

    /// Rows of data times one vector of parameters become one dense product in a plan.
    pub fn dot(a: &[Real], b: &[Real]) -> Real {
        let products = a.iter().zip(b).map(|(&a, &b)| a * b);
        match (all_constant(a), all_constant(b)) {
            (true, false) if a.len() > SHORT => with_graph(|graph| graph.linear(b, Some(a))),
            (false, true) if a.len() > SHORT => with_graph(|graph| graph.linear(a, Some(b))),
            (false, false) if a.len() > SHORT => products.sum(),
            _ => products.reduce(|sum, term| sum + term).unwrap_or(Real::ZERO),
        }
    }
}

fn all_constant(numbers: &[Real]) -> bool {
    numbers.iter().all(|x| x.is_constant())
}
