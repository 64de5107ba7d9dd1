//! A node of a trace, taken out of it to be computed at other values.

use std::sync::Arc;

use stan_autodiff::{Fault, FaultKind, Forward, Graph, Kernel, Memory, Node, Op, Real};

use super::number_at;

pub(super) enum Computation {
    Operation(Op, Real, Real),
    /// Terms and their weights.
    Sum(Vec<(Real, f64)>),
    Call {
        kernel: Arc<dyn Kernel>,
        inputs: Vec<Real>,
        results: usize,
    },
}

impl Computation {
    pub fn of(graph: &Graph, node: usize) -> Computation {
        match graph.nodes[node] {
            Node::Operation(op, a, b) => Computation::Operation(op, a, b),
            Node::Linear { terms, weights } => {
                let weight =
                    |at: usize| weights.map_or(1.0, |all| graph.value(graph.lists[all][at]));
                let terms = graph.lists[terms].iter().enumerate();
                Computation::Sum(terms.map(|(at, &term)| (term, weight(at))).collect())
            }
            Node::Output { call } => {
                let call = &graph.calls[call as usize];
                let (kernel, inputs) = (call.kernel.clone(), graph.lists[call.inputs].to_vec());
                Computation::Call { kernel, inputs, results: call.outputs as usize }
            }
            Node::Input | Node::Row { .. } | Node::Total => {
                unreachable!("every input is drawn, and the trace is not folded")
            }
        }
    }

    /// How many consecutive nodes it sets.
    pub fn results(&self) -> usize {
        if let Computation::Call { results, .. } = self { *results } else { 1 }
    }

    pub fn run(&self, node: usize, numbers: &mut [f64]) -> Result<(), Fault> {
        let number = |x: &Real| number_at(*x, numbers);
        match self {
            Computation::Operation(op, a, b) => numbers[node] = op.value(number(a), number(b)),
            Computation::Sum(terms) => {
                numbers[node] = terms.iter().map(|(term, weight)| number(term) * weight).sum()
            }
            Computation::Call { kernel, inputs, results } => {
                let inputs: Vec<f64> = inputs.iter().map(number).collect();
                let outputs = &mut numbers[node..][..*results];
                let outcome = kernel.forward(Forward {
                    inputs: &inputs,
                    active: &vec![false; inputs.len()],
                    outputs,
                    memory: &mut Memory::default(),
                    rng: None,
                });
                match outcome {
                    // The call may lie in a branch that is not taken.
                    Err(fault) if fault.kind == FaultKind::Domain => outputs.fill(f64::NAN),
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }
}
