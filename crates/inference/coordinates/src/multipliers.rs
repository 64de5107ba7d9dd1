//! Finding the scales by which a program multiplies its standardised effects.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, Node, Op, Real};
use stan_engine::{PriorGraph, Support};

use crate::hierarchy::FEW;
use crate::recursions::State;

/// Correlated effects meet several scales, and their own first. With more, none is theirs.
const MOST_RIVALS: u8 = 4;
/// A longer product belongs to a recursion, and is no scale.
const MOST_FACTORS: u8 = 4;

/// What multiplies a node on its way into the model.
#[derive(Clone, Copy, Default)]
enum Use {
    #[default]
    Plain,
    Scaled {
        product: Real,
        factors: u8,
        rivals: u8,
    },
    Mixed,
}

impl Use {
    fn joined(self, earlier: Use) -> Use {
        match (self, earlier) {
            (Use::Plain, only) | (only, Use::Plain) => only,
            (Use::Scaled { product: a, .. }, Use::Scaled { product: b, .. }) if a == b => self,
            (Use::Scaled { rivals, .. }, Use::Scaled { product, factors, .. })
                if rivals < MOST_RIVALS =>
            {
                Use::Scaled { product, factors, rivals: rivals + 1 }
            }
            _ => Use::Mixed,
        }
    }

    fn times(self, scale: Real, graph: &mut Graph) -> Use {
        match self {
            Use::Plain => Use::Scaled { product: scale, factors: 1, rivals: 0 },
            Use::Scaled { product, factors, rivals } if factors < MOST_FACTORS => {
                let product = graph.operation(Op::Mul, product, scale);
                Use::Scaled { product, factors: factors + 1, rivals }
            }
            _ => Use::Mixed,
        }
    }
}

/// For each coordinate, or the state in its place. The products are added to the graph.
pub fn multipliers(
    priors: &mut PriorGraph,
    is_scale: &[bool],
    states: &[State],
) -> Vec<Option<Real>> {
    let coordinate_of = |state: &State| Some((state.node.node()? as usize, state.coordinate));
    let states: FxHashMap<usize, usize> = states.iter().filter_map(coordinate_of).collect();
    let (graph, mut uses) = (&mut priors.graph, vec![Use::Plain; priors.program_nodes]);
    for node in (0..uses.len()).rev() {
        let own = uses[node];
        if let Some(&coordinate) = states.get(&node) {
            uses[coordinate] = own;
            continue;
        }
        let mut pass = |x: Real, passed: Use| {
            if let Some(operand) = x.node().filter(|&operand| !is_scale[operand as usize]) {
                uses[operand as usize] = uses[operand as usize].joined(passed);
            }
        };
        let scales = |x: Real| x.node().is_some_and(|node| is_scale[node as usize]);
        match graph.nodes[node] {
            _ if is_scale[node] => {}
            Node::Operation(Op::Mul, a, b) if scales(a) => pass(b, own.times(a, graph)),
            Node::Operation(Op::Mul, a, b) if scales(b) => pass(a, own.times(b, graph)),
            Node::Operation(Op::Div, a, b) if scales(b) => {
                let reciprocal = graph.operation(Op::Div, Real::ONE, b);
                pass(a, own.times(reciprocal, graph));
            }
            Node::Operation(Op::Mul, a, b) if !a.is_constant() && !b.is_constant() => {}
            Node::Operation(Op::Div, _, b) if !b.is_constant() => {}
            Node::Operation(Op::Add | Op::Sub | Op::Neg | Op::Mul | Op::Div, a, b) => {
                pass(a, own);
                pass(b, own);
            }
            Node::Linear { terms, .. } => graph.lists[terms].iter().for_each(|&x| pass(x, own)),
            _ => {}
        }
    }
    let of_variable = |(coordinates, _): &(std::ops::Range<usize>, Support)| {
        let is_group = coordinates.len() > 1;
        uses[coordinates.clone()].iter().map(move |found| match found {
            Use::Scaled { product, .. } if is_group => Some(*product),
            _ => None,
        })
    };
    priors.variables.iter().flat_map(of_variable).collect()
}

/// Whether each node is computed from constrained parameters, and exponentials of short ones.
pub fn scales(priors: &PriorGraph) -> Vec<bool> {
    let (graph, mut is_scale, mut is_short) = (&priors.graph, Vec::new(), Vec::new());
    for (coordinates, support) in &priors.variables {
        is_scale.resize(coordinates.end, *support != Support::Free);
        is_short.resize(coordinates.end, coordinates.len() <= FEW);
    }
    for node in &graph.nodes[is_scale.len()..priors.program_nodes] {
        let all = |flags: &[bool]| {
            let holds = |x: &Real| x.node().is_none_or(|node| flags[node as usize]);
            match node {
                Node::Operation(_, a, b) => holds(a) && holds(b),
                Node::Linear { terms, .. } => graph.lists[*terms].iter().all(holds),
                _ => false,
            }
        };
        let short = all(&is_short);
        is_scale.push(all(&is_scale) || short && matches!(node, Node::Operation(Op::Exp, ..)));
        is_short.push(short);
    }
    is_scale
}
