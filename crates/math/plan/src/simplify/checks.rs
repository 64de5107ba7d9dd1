//! The checks that a plan must still make.
//!
//! Most checks only ask for a number, or a finite one. Where a failure would reach the log density
//! anyway, the point is rejected without them.

use stan_autodiff::{CheckKind, Graph, Mark, Node, Op, Real};

#[derive(Default)]
pub(crate) struct Requirements {
    /// In order, each node and the closed interval that it must lie in.
    pub bounds: Vec<(u32, f64, f64)>,
    /// Whether a failure may only mean that the point needs another trace.
    pub has_assumptions: bool,
}

/// Which bad values of a node are certain to make the log density NaN or infinite.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spoils {
    None,
    Nan,
    NanAndInfinity,
}

/// `is_term` says which nodes add to the log density.
pub(super) fn requirements(graph: &Graph, start: Mark, is_term: Vec<bool>) -> Requirements {
    let spoils = spoilers(graph, start.nodes as usize, is_term);
    let mut requirements = Requirements::default();
    for check in &graph.checks.all[start.checks..] {
        let node = graph.nodes[check.node as usize];
        let (least, most) = range(node);
        let is_implied = match spoils[check.node as usize] {
            _ if check.kind == CheckKind::Assumption => false,
            // A point's own coordinates are finite.
            _ if check.kind == CheckKind::FiniteFactor && node == Node::Input => true,
            Spoils::None => false,
            Spoils::Nan => check.lower <= least && most <= check.upper,
            Spoils::NanAndInfinity => {
                check.lower <= least.max(f64::MIN) && most.min(f64::MAX) <= check.upper
            }
        };
        if !is_implied {
            requirements.bounds.push((check.node, check.lower, check.upper));
            requirements.has_assumptions |= check.kind != CheckKind::Requirement;
        }
    }
    requirements
}

impl Requirements {
    /// Adds that the `cancelled` nodes be finite, and leaves each node once, in order.
    pub(super) fn finish(&mut self, graph: &Graph, cancelled: &[u32]) {
        // A point's own coordinates are finite.
        let computed = cancelled.iter().filter(|&&node| graph.nodes[node as usize] != Node::Input);
        self.bounds.extend(computed.map(|&node| (node, f64::MIN, f64::MAX)));
        self.bounds.sort_by_key(|&(node, ..)| node);
        self.bounds.dedup_by(|&mut (node, lower, upper), kept| {
            if node == kept.0 {
                *kept = (node, lower.max(kept.1), upper.min(kept.2));
            }
            node == kept.0
        });
    }
}

/// Where a node lies unless it is NaN.
fn range(node: Node) -> (f64, f64) {
    match node {
        Node::Operation(Op::Exp | Op::Square | Op::Sqrt | Op::Abs | Op::Log1pExp, ..) => {
            (0.0, f64::INFINITY)
        }
        Node::Operation(Op::InvLogit, ..) => (0.0, 1.0),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    }
}

fn spoilers(graph: &Graph, first: usize, is_term: Vec<bool>) -> Vec<Spoils> {
    let mut spoils: Vec<Spoils> = is_term
        .into_iter()
        .map(|is_term| if is_term { Spoils::NanAndInfinity } else { Spoils::None })
        .collect();
    let mut passed_lists = vec![Spoils::None; graph.lists.count()];
    for (index, &node) in graph.nodes.iter().enumerate().skip(first).rev() {
        let own = spoils[index];
        let mut pass = |x: Real, level: Spoils| {
            if let Some(operand) = x.node().filter(|&operand| spoils[operand as usize] < level) {
                spoils[operand as usize] = level;
            }
        };
        match node {
            _ if own == Spoils::None => {}
            Node::Operation(op, a, b) => match op {
                Op::Add
                | Op::Sub
                | Op::Mul
                | Op::Neg
                | Op::Abs
                | Op::Square
                | Op::Sqrt
                | Op::Log
                | Op::Log1p
                | Op::Lgamma => {
                    pass(a, own);
                    pass(b, own);
                }
                Op::Div => {
                    pass(a, own);
                    pass(b, Spoils::Nan);
                }
                Op::Exp
                | Op::Expm1
                | Op::Log1pExp
                | Op::Log1mExp
                | Op::InvLogit
                | Op::LogSumExp
                | Op::LogNormalCdf
                | Op::Erfc
                | Op::Tanh => {
                    pass(a, Spoils::Nan);
                    pass(b, Spoils::Nan);
                }
                _ => {}
            },
            Node::Linear { terms, .. } if passed_lists[terms.0 as usize] < own => {
                passed_lists[terms.0 as usize] = own;
                graph.lists[terms].iter().for_each(|&term| pass(term, own));
            }
            _ => {}
        }
    }
    spoils
}
