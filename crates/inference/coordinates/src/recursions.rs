//! Non-centred recursions, as in `x = cumulative_sum(z)` or `h[t] = phi * h[t - 1] + sigma * z[t]`.
//!
//! Each *innovation* `z` moves all the later *states*, so the innovations' Hessian is dense. That of
//! the states is sparse, and they take their innovations' place as coordinates.

use stan_autodiff::{Graph, Node, Op, Real};
use stan_engine::{PriorGraph, Support};

use crate::formulas::{Formulas, Slot};

/// A shorter recursion is left to the dense block.
const SHORTEST: usize = 20;

/// A node that is `shift + factor * innovation`.
#[derive(Clone, Copy)]
pub struct State {
    pub coordinate: usize,
    pub node: Real,
    pub shift: Real,
    pub factor: Real,
}

/// The states, each after those that its shift depends on. Their factors are added to the graph.
pub fn states(source: &mut PriorGraph, is_scale: &[bool]) -> Vec<State> {
    let (graph, count) = (&mut source.graph, source.program_nodes);
    let mut users = vec![0; count];
    (0..count).flat_map(|node| operands(graph, node)).for_each(|operand| users[operand] += 1);

    // A node is fresh if it is all that has been made of an innovation, and holds no other.
    let mut fresh: Vec<Option<State>> = vec![None; count];
    let mut depths = vec![0; count];
    for (coordinates, support) in &source.variables {
        let may_innovate = *support == Support::Free && coordinates.len() >= SHORTEST;
        for coordinate in coordinates.clone().filter(|_| may_innovate) {
            let node = Real::from_node(coordinate as u32);
            fresh[coordinate] =
                Some(State { coordinate, node, shift: Real::ZERO, factor: Real::ONE });
            depths[coordinate] = 1;
        }
    }
    source.ties.iter().flat_map(|tie| &tie.coordinates).for_each(|&it| fresh[it] = None);

    let mut states = Vec::new();
    for index in 0..count {
        depths[index] = operands(graph, index).map(|it| depths[it]).fold(depths[index], usize::max);
        let Node::Operation(op, a, b) = graph.nodes[index] else { continue };
        let own = |x: Real| {
            x.node().and_then(|it| fresh[it as usize].filter(|_| users[it as usize] == 1))
        };
        let is_first = own(a).map(|it| it.coordinate) > own(b).map(|it| it.coordinate);
        let (Some(state), other) = (if is_first { (own(a), b) } else { (own(b), a) }) else {
            continue;
        };
        let scales = other.node().is_none_or(|it| is_scale[it as usize]);
        let State { shift, factor, .. } = state;
        let Some((shift, factor)) = graph.record(|| match op {
            Op::Add => Some((shift + other, factor)),
            Op::Sub if is_first => Some((shift - other, factor)),
            Op::Sub => Some((other - shift, -factor)),
            Op::Mul if scales && shift == Real::ZERO => Some((shift, factor * other)),
            Op::Div if scales && is_first && shift == Real::ZERO => Some((shift, factor / other)),
            _ => None,
        }) else {
            continue;
        };
        let state = State { node: Real::from_node(index as u32), shift, factor, ..state };
        if other.node().is_some_and(|it| depths[it as usize] > 0) {
            depths[index] += 1;
            states.push(state);
        } else {
            fresh[index] = Some(state);
        }
    }
    if depths.iter().any(|&depth| depth >= SHORTEST) { states } else { Vec::new() }
}

fn operands(graph: &Graph, node: usize) -> impl Iterator<Item = usize> {
    let (pair, list) = match graph.nodes[node] {
        Node::Operation(_, a, b) => (Some([a, b]), &[][..]),
        Node::Linear { terms, .. } => (None, &graph.lists[terms]),
        Node::Output { call } if graph.calls[call as usize].first_output as usize == node => {
            (None, &graph.lists[graph.calls[call as usize].inputs])
        }
        _ => (None, &[][..]),
    };
    let all = pair.into_iter().flatten().chain(list.iter().copied());
    all.filter_map(|x| Some(x.node()? as usize))
}

/// A state's formulas.
#[derive(Clone, Copy)]
pub struct Link {
    pub coordinate: usize,
    pub shift: Slot,
    pub factor: Slot,
}

impl Link {
    /// From now on the formulas take the coordinate to be the state. `None` where it has none.
    pub fn new(state: &State, graph: &Graph, formulas: &mut Formulas) -> Option<Link> {
        let (shift, factor) =
            (formulas.add(graph, state.shift)?, formulas.add(graph, state.factor)?);
        let deviation = formulas.step(Op::Sub, [state.coordinate, shift]);
        let innovation = formulas.step(Op::Div, [deviation, factor]);
        formulas.define(Real::from_node(state.coordinate as u32), innovation);
        formulas.define(state.node, state.coordinate);
        Some(Link { coordinate: state.coordinate, shift, factor })
    }

    /// The location and the scale of the state, from those of the innovation.
    pub fn carry(&self, [location, scale]: [Slot; 2], formulas: &mut Formulas) -> [Slot; 2] {
        let mut shifted = self.shift;
        if location != formulas.constant(0.0) {
            let scaled = formulas.step(Op::Mul, [self.factor, location]);
            shifted = formulas.step(Op::Add, [self.shift, scaled]);
        }
        [shifted, formulas.step(Op::Mul, [self.factor, scale])]
    }

    #[inline(always)]
    pub fn factor(&self, values: &[f64]) -> f64 {
        crate::mapping::invertible(values[self.factor])
    }

    #[inline(always)]
    pub fn innovation(&self, values: &[f64]) -> f64 {
        (values[self.coordinate] - values[self.shift]) / self.factor(values)
    }

    /// Passes on the innovation's adjoint, and that of the log determinant.
    #[inline(always)]
    pub fn pull_back(&self, values: &[f64], innovation: f64, adjoints: &mut [f64]) {
        let inverse = self.factor(values).recip();
        let by_state = adjoints[self.coordinate] * inverse;
        adjoints[self.coordinate] = by_state;
        adjoints[self.shift] -= by_state;
        adjoints[self.factor] -= by_state * innovation + inverse;
    }
}
