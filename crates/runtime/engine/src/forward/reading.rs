//! A trace whose inputs are the parameters' constrained values, with the densities that it met.

use stan_autodiff::{Fault, FaultKind, Graph, Node, Real, input};
use stan_program::{BlockKind, Constraint, VariableId};
use stan_value::Value;

use super::{NotForward, nodes_of};
use crate::evaluator::{Evaluator, Mode, Stated};
use crate::names::{element_indices, subscript};
use crate::{Model, Stop};

#[derive(Default)]
pub(super) struct Reading {
    pub graph: Graph,
    pub parameters: Vec<Value>,
    /// In the order of their nodes.
    pub elements: Vec<Element>,
    pub stated: Vec<Stated>,
}

/// One number of a parameter that is to be drawn.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub node: usize,
    /// Among the model's parameters.
    pub parameter: usize,
    /// In the order of storage.
    pub position: usize,
    pub bounds: [Real; 2],
}

impl Element {
    pub fn variable(&self, model: &Model) -> VariableId {
        model.outputs[self.parameter].0
    }

    pub fn name(&self, model: &Model) -> String {
        let (variable, shape) = &model.outputs[self.parameter];
        let indices = subscript(shape, &element_indices(shape, self.position, true));
        format!("{}{indices}", model.program()[*variable].name)
    }

    pub fn has_both_bounds(&self) -> bool {
        self.bounds.iter().all(|bound| bound.as_constant().is_none_or(f64::is_finite))
    }
}

impl Reading {
    pub fn of(model: &Model, given: &[(VariableId, Value)]) -> Result<Reading, NotForward> {
        for point in model.random_points() {
            let (mut graph, mut reading) = (Graph::trace(), Reading::default());
            let mut rng = model.fixed_rng();
            let mut evaluator = model.evaluator(Mode::Tracing, &mut rng);
            match graph.record(|| reading.trace(model, &mut evaluator, &point, given)) {
                Ok(()) if !graph.peeked => return Ok(Reading { graph, ..reading }),
                Err(fault) if fault.kind == FaultKind::Domain => {}
                Err(fault) if fault.kind == FaultKind::Interrupted => {
                    return Err(NotForward::Stopped(Stop::Cancelled));
                }
                _ => break,
            }
        }
        Err(NotForward::because(None, "the program cannot be traced"))
    }

    fn trace(
        &mut self,
        model: &Model,
        evaluator: &mut Evaluator<'_>,
        point: &[f64],
        given: &[(VariableId, Value)],
    ) -> Result<(), Fault> {
        let declarations = model.program().declarations(BlockKind::Parameters);
        for (parameter, (declaration, own)) in declarations.zip(model.parameters()).enumerate() {
            let value = match given.iter().find(|(variable, _)| *variable == own.variable) {
                Some((_, value)) => value.clone(),
                None => {
                    let coordinates = Real::constants(&point[own.coordinates.clone()]);
                    evaluator.constrain(declaration, &coordinates)?;
                    evaluator.variable(own.variable).map_reals(&mut |x| input(x.current()))
                }
            };
            let constraint = declaration.ty.constraint();
            let (lower, upper) = match constraint.evaluated(|it| Some(evaluator.evaluate(it)))? {
                Constraint::Bounds { lower, upper } => (lower, upper),
                Constraint::PositiveOrdered => (Some(0.0.into()), None),
                _ => (None, None),
            };
            let sides = [(lower, Real::NEG_INFINITY), (upper, Real::INFINITY)]
                .map(|(bound, none)| bound.map_or(vec![none], |it| it.numbers().into_owned()));
            for (position, node) in nodes_of(&value).into_iter().enumerate() {
                let bounds = sides.each_ref().map(|side| side[position % side.len()]);
                self.elements.push(Element { node, parameter, position, bounds });
            }
            evaluator.set(own.variable, value.clone());
            self.parameters.push(value);
        }
        evaluator.stated = Some(Vec::new());
        evaluator.run(model.program().body(BlockKind::TransformedParameters))?;
        evaluator.run(model.program().body(BlockKind::Model))?;
        self.stated = evaluator.stated.take().unwrap_or_default();
        Ok(())
    }

    pub fn element_at(&self, node: usize) -> Option<&Element> {
        let position = self.elements.binary_search_by_key(&node, |element| element.node);
        position.ok().map(|position| &self.elements[position])
    }

    /// The nodes that a node is directly computed from.
    pub fn operands(&self, node: usize) -> Vec<usize> {
        let graph = &self.graph;
        let operands = match &graph.nodes[node] {
            Node::Operation(_, a, b) => &[*a, *b][..],
            Node::Linear { terms, .. } => &graph.lists[*terms],
            Node::Output { call } => &graph.lists[graph.calls[*call as usize].inputs],
            _ => &[],
        };
        operands.iter().filter_map(|x| Some(x.node()? as usize)).collect()
    }

    /// For a call's results, the first of them, which stands for all. Else the node itself.
    pub fn representative(&self, node: usize) -> usize {
        match self.graph.nodes[node] {
            Node::Output { call } => self.graph.calls[call as usize].first_output as usize,
            _ => node,
        }
    }
}
