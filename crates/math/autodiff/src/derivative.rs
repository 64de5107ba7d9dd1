//! Reverse sweeps over a graph.

use crate::graph::with_graph;
use crate::{Backward, Fault, Graph, Node, Real, input};

impl Graph {
    /// Fills `adjoints` with the derivative by each node of the weighted sum of the seeds.
    /// A zero adjoint passes nothing on, so that an arm not taken cannot leak NaN.
    pub fn pull_back(
        &mut self,
        seeds: impl IntoIterator<Item = (Real, f64)>,
        adjoints: &mut Vec<f64>,
    ) {
        adjoints.clear();
        adjoints.resize(self.nodes.len(), 0.0);
        seeds.into_iter().for_each(|(seed, weight)| add_to(adjoints, seed, weight));
        self.pull_back_through(0..self.nodes.len(), adjoints);
    }

    /// One stretch of a sweep, whose later nodes have been passed.
    pub fn pull_back_through(&mut self, nodes: std::ops::Range<usize>, adjoints: &mut [f64]) {
        for index in nodes.rev() {
            let adjoint = adjoints[index];
            match self.nodes[index] {
                Node::Output { call }
                    if self.calls[call as usize].first_output as usize == index =>
                {
                    self.pull_back_call(call as usize, adjoints);
                }
                Node::Operation(op, a, b) if adjoint != 0.0 => {
                    let [x, y, result] =
                        [self.value(a), self.value(b), self.values[index]].map(Real::from);
                    for (side, (operand, smooth)) in
                        [a, b].into_iter().zip(op.differentiable()).enumerate()
                    {
                        if smooth && !operand.is_constant() {
                            add_to(
                                adjoints,
                                operand,
                                adjoint * op.partial(side, x, y, result).current(),
                            );
                        }
                    }
                }
                Node::Linear { terms, weights } if adjoint != 0.0 => {
                    let weights = weights.map(|weights| &self.lists[weights]);
                    for (k, &term) in self.lists[terms].iter().enumerate() {
                        add_to(
                            adjoints,
                            term,
                            weights.map_or(adjoint, |weights| adjoint * weights[k].current()),
                        );
                    }
                }
                _ => {}
            }
        }
    }

    fn pull_back_call(&mut self, index: usize, adjoints: &mut [f64]) {
        let call = &self.calls[index];
        let outputs = call.first_output as usize..(call.first_output + call.outputs) as usize;
        if adjoints[outputs.clone()].iter().all(|&adjoint| adjoint == 0.0) {
            return;
        }
        let operands = &self.lists[call.inputs];
        let inputs: Vec<f64> = operands.iter().map(|&x| self.value(x)).collect();
        let active: Vec<bool> = operands.iter().map(|x| !x.is_constant()).collect();
        let mut input_adjoints = vec![0.0; inputs.len()];
        let call = &mut self.calls[index];
        call.kernel.backward(Backward {
            inputs: &inputs,
            active: &active,
            outputs: &self.values[outputs.clone()],
            memory: &mut call.memory,
            output_adjoints: &adjoints[outputs],
            input_adjoints: &mut input_adjoints,
        });
        operands
            .iter()
            .zip(input_adjoints)
            .for_each(|(&operand, adjoint)| add_to(adjoints, operand, adjoint));
    }
}

#[inline]
fn add_to(adjoints: &mut [f64], x: Real, amount: f64) {
    if let Some(node) = x.node() {
        adjoints[node as usize] += amount;
    }
}

/// Differentiates `function` on a tape of its own.
pub fn value_and_gradient(
    at: &[f64],
    function: impl FnOnce(&[Real]) -> Result<Real, Fault>,
) -> Result<(f64, Vec<f64>), Fault> {
    jacobian(at, |inputs| Ok(vec![function(inputs)?]))
        .map(|(values, gradient)| (values[0], gradient))
}

/// The results of `function` and their gradients, one after another, on a tape of its own.
pub fn jacobian(
    at: &[f64],
    function: impl FnOnce(&[Real]) -> Result<Vec<Real>, Fault>,
) -> Result<(Vec<f64>, Vec<f64>), Fault> {
    let mut tape = Graph::tape();
    let results = tape.record(|| function(&at.iter().map(|&x| input(x)).collect::<Vec<Real>>()))?;
    let (mut adjoints, mut gradients) = (Vec::new(), Vec::with_capacity(results.len() * at.len()));
    for &result in &results {
        tape.pull_back([(result, 1.0)], &mut adjoints);
        gradients.extend_from_slice(&adjoints[..at.len()]);
    }
    Ok((results.iter().map(|&result| tape.value(result)).collect(), gradients))
}

/// Records the derivatives of the weighted sum of the seeds by `variables` in the current graph,
/// where they can be differentiated again. `None` where a kernel or a table lies between them.
pub fn symbolic_gradient(seeds: &[(Real, Real)], variables: &[Real]) -> Option<Vec<Real>> {
    let first = variables.iter().filter_map(|x| x.node()).min().unwrap_or(0) as usize;
    let end = seeds
        .iter()
        .filter_map(|(seed, _)| seed.node())
        .max()
        .map_or(0, |last| last as usize + 1)
        .max(first);
    let nodes: Vec<Node> = with_graph(|graph| graph.nodes[first..end].to_vec());
    let list = |list| with_graph(|graph| graph.lists[list].to_vec());
    let position = |x: Real| (x.node()? as usize).checked_sub(first).filter(|&at| at < nodes.len());

    let mut varies = vec![false; nodes.len()];
    variables.iter().filter_map(|&x| position(x)).for_each(|at| varies[at] = true);
    let mut has_masks = false;
    for (at, &node) in nodes.iter().enumerate() {
        let any_varies =
            |operands: &[Real]| operands.iter().any(|&x| position(x).is_some_and(|at| varies[at]));
        varies[at] |= match node {
            Node::Input => false,
            Node::Row { .. } | Node::Total => true,
            Node::Operation(op, a, b) => {
                has_masks |= op.is_mask();
                any_varies(&[a, b])
            }
            Node::Linear { terms, .. } => any_varies(&list(terms)),
            Node::Output { call } => {
                with_graph(|graph| any_varies(&graph.lists[graph.calls[call as usize].inputs]))
            }
        };
    }

    let mut adjoints: Vec<Option<Real>> = vec![None; nodes.len()];
    let add = |adjoints: &mut [Option<Real>], x: Real, amount: &dyn Fn() -> Real| {
        if let Some(at) = position(x).filter(|&at| varies[at]) {
            adjoints[at] = Some(adjoints[at].map_or_else(amount, |sum| sum + amount()));
        }
    };
    seeds.iter().for_each(|&(seed, weight)| add(&mut adjoints, seed, &|| weight));
    for (at, &node) in nodes.iter().enumerate().rev() {
        let Some(adjoint) = adjoints[at] else { continue };
        let this = Real::from_node((first + at) as u32);
        match node {
            Node::Input => {}
            Node::Operation(op, a, b) => {
                for (side, (operand, smooth)) in
                    [a, b].into_iter().zip(op.differentiable()).enumerate()
                {
                    if smooth {
                        add(&mut adjoints, operand, &|| {
                            chain(adjoint, op.partial(side, a, b, this), has_masks)
                        });
                    }
                }
            }
            Node::Linear { terms, weights } => {
                let weights = weights.map(list);
                for (k, term) in list(terms).into_iter().enumerate() {
                    add(&mut adjoints, term, &|| {
                        chain(adjoint, weights.as_ref().map_or(Real::ONE, |all| all[k]), false)
                    });
                }
            }
            Node::Output { .. } if variables.contains(&this) => {}
            Node::Output { .. } | Node::Row { .. } | Node::Total => return None,
        }
    }
    Some(
        variables
            .iter()
            .map(|&x| position(x).and_then(|at| adjoints[at]).unwrap_or(Real::ZERO))
            .collect(),
    )
}

fn chain(adjoint: Real, partial: Real, has_masks: bool) -> Real {
    match (adjoint.as_constant(), partial.as_constant()) {
        (Some(1.0), _) => partial,
        (_, Some(1.0)) => adjoint,
        (Some(-1.0), _) => -partial,
        (_, Some(-1.0)) => -adjoint,
        (None, None) if has_masks => adjoint.scale(partial),
        _ => adjoint * partial,
    }
}
