//! Keeping a long trace short.
//!
//! A loop's newest nodes are simplified and grouped as a whole trace would be. Its wide groups then
//! stay as tables, and only the values that something else may read are still nodes. Memory so
//! follows the data and the carried values, and not the number of operations.

mod rebuild;

use stan_autodiff::{Folding, Graph, Mark, Node, Real, Sums, with_graph};

use crate::group::{Scope, groups};
use crate::simplify::simplify;
use rebuild::Rebuilder;

/// Visits every number, apart from the sum, that can still name a node of the piece.
pub type LiveNumbers<'a> = dyn FnMut(&mut dyn FnMut(&mut [Real])) + 'a;

/// What the current trace records from some moment on.
pub struct Piece {
    start: Mark,
    folding: Folding,
}

impl Piece {
    /// `None` unless the current graph is a trace that folds.
    #[inline]
    pub fn begin() -> Option<Piece> {
        with_graph(|graph| Some(Piece { folding: graph.folding?, start: graph.mark() }))
    }

    pub fn longest(&self) -> usize {
        self.folding.longest_piece
    }

    pub fn sums(&self) -> Sums {
        self.folding.sums
    }

    /// Whether the piece is due to be folded. What inner loops have folded no longer belongs to it.
    #[inline]
    pub fn is_full(&mut self) -> bool {
        with_graph(|graph| {
            self.start = self.start.max(graph.settled);
            graph.nodes.len() - self.start.nodes as usize > self.longest() && !graph.peeked
        })
    }

    #[inline]
    pub fn holds(&self, x: Real) -> bool {
        x.node().is_some_and(|node| node >= self.start.nodes)
    }

    /// Folds a full piece and begins the next, renumbering the live numbers and `sum`, which must
    /// end up as a term of the log density and nothing else.
    pub fn fold(&mut self, sum: Option<&mut Real>, live: &mut LiveNumbers<'_>) {
        let (mut outputs, mut visited) = (Vec::new(), 0);
        live(&mut |numbers| {
            visited += numbers.len();
            outputs.extend(numbers.iter().filter(|&&x| self.holds(x)));
        });
        // Every fold visits them all, which would take quadratic time if pieces did not grow.
        self.folding.longest_piece = self.longest().max(visited / 8);

        let mut graph = with_graph(std::mem::take);
        let rebuilt = self.replace(&mut graph, sum, outputs);
        graph.settled = graph.mark();
        with_graph(|current| *current = graph);
        live(&mut |numbers| {
            numbers.iter_mut().filter(|x| self.holds(**x)).for_each(|x| *x = rebuilt.renamed(*x))
        });
    }

    fn replace(
        &self,
        graph: &mut Graph,
        sum: Option<&mut Real>,
        mut outputs: Vec<Real>,
    ) -> Rebuilder {
        let nodes = self.start.nodes..graph.nodes.len() as u32;
        let whole = sum.as_deref().copied().unwrap_or(Real::ZERO);
        let value = graph.value(whole);
        let (objective, requirements) = simplify(graph, self.start, whole);

        // What simplifying has added stays as it is, to be simplified again with later pieces'.
        let added = nodes.end..graph.nodes.len() as u32;
        for node in added.clone() {
            match graph.nodes[node as usize] {
                Node::Operation(_, a, b) => outputs.extend([a, b]),
                Node::Linear { terms, .. } => outputs.extend(&graph.lists[terms]),
                _ => {}
            }
        }
        outputs.retain(|x| x.node().is_some_and(|node| nodes.contains(&node)));
        let (own_terms, other_terms): (Vec<_>, Vec<_>) =
            objective.terms.into_iter().partition(|(node, _)| nodes.contains(node));
        let scope = Scope {
            graph,
            nodes,
            terms: &own_terms,
            bounds: &requirements.bounds,
            outputs: &outputs,
            is_piece: true,
        };
        let groups = groups(&scope).unwrap_or_else(|| unreachable!("a piece holds no total")).all;

        graph.has_folded_assumptions |= requirements.has_assumptions;
        let mut rebuilder =
            Rebuilder::new(self.start, self.folding.inputs, requirements.has_assumptions);
        rebuilder.rebuild_values(graph, &groups, added);
        if let Some(sum) = sum {
            let rest =
                other_terms.into_iter().map(|(node, weight)| (Real::from_node(node), weight));
            *sum = rebuilder.rebuild_sum(
                graph,
                &groups,
                rest.chain([(Real::ONE, objective.constant)]),
                value,
            );
        }
        rebuilder.add_tables(graph, groups);
        rebuilder
    }
}
