//! Rewrites that become possible once the data is known.

mod checks;
mod gaussian;
mod terms;
mod triangle;

use stan_autodiff::{Graph, Node, Op, Real};

pub(crate) use checks::{Requirements, requirements};
pub(crate) use terms::Objective;

/// The log density as few terms as can be found, and the checks that it still needs.
pub(crate) fn simplify(graph: &mut Graph, target: Real) -> (Objective, Requirements) {
    let (mut objective, weighted) = terms::flatten(graph, target);
    let requirements = requirements(graph, weighted);
    gaussian::shrink(graph, &mut objective);
    (objective, requirements)
}

/// If a node is a sum of multiples of its operands, visits each with its factor.
#[inline]
fn for_each_summand(graph: &Graph, node: u32, mut visit: impl FnMut(Real, f64)) -> bool {
    let factor = |x: Real| x.as_constant().filter(|x| x.is_finite());
    match graph.nodes[node as usize] {
        Node::Operation(op @ (Op::Add | Op::Sub), a, b) => {
            visit(a, 1.0);
            visit(b, if op == Op::Add { 1.0 } else { -1.0 });
        }
        Node::Operation(Op::Neg, a, _) => visit(a, -1.0),
        Node::Operation(Op::Mul, a, b) => match (factor(a), factor(b)) {
            (Some(a), _) => visit(b, a),
            (_, Some(b)) => visit(a, b),
            _ => return false,
        },
        Node::Operation(Op::Div, a, b) => match factor(b).filter(|b| b.is_normal()) {
            Some(b) => visit(a, 1.0 / b),
            None => return false,
        },
        Node::Linear { terms, weights: None } => {
            graph.lists[terms].iter().for_each(|&term| visit(term, 1.0))
        }
        Node::Linear { terms, weights: Some(weights) } => {
            graph.lists[terms]
                .iter()
                .zip(&graph.lists[weights])
                .for_each(|(&term, weight)| visit(term, weight.current()));
        }
        _ => return false,
    }
    true
}
