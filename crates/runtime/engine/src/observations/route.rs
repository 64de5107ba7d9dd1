//! Splitting the log density at many points: by a plan, or by the evaluator where that cannot answer.

use std::sync::OnceLock;

use stan_autodiff::{Fault, Graph, Real, input};
use stan_plan::{Backend, Plan, Workspace};
use stan_program::BlockKind;

use super::layout::Layout;
use super::split::{ROUNDING, TOTAL, must_add_up};
use crate::evaluator::{Mode, Printing};
use crate::model::Model;

/// One in this many of a plan's answers is compared with the evaluator's, which takes about a
/// hundred times as long.
const ANSWERS_BETWEEN_CHECKS: usize = 2000;

/// A split as a function of the point and of some elements' values.
pub(super) struct Route {
    /// The elements that may differ from their observed values.
    free: Vec<usize>,
    has_sources: bool,
    plan: OnceLock<Option<Plan>>,
}

/// One thread's way along a route.
pub(super) struct Splitter<'a> {
    model: &'a Model,
    layout: &'a Layout,
    route: &'a Route,
    workspace: Option<Workspace>,
    answers: usize,
    inputs: Vec<f64>,
    /// The latest answer.
    pub split: Vec<f64>,
}

impl Route {
    pub fn new(free: Vec<usize>, has_sources: bool) -> Route {
        Route { free, has_sources, plan: OnceLock::new() }
    }

    pub fn splitter<'a>(&'a self, model: &'a Model, layout: &'a Layout) -> Splitter<'a> {
        let (workspace, answers, inputs, split) = Default::default();
        Splitter { model, layout, route: self, workspace, answers, inputs, split }
    }
}

fn agree(planned: &[f64], evaluated: &[f64]) -> bool {
    planned.iter().zip(evaluated).all(|(&a, &b)| {
        a == b || (a - b).abs() <= 100.0 * ROUNDING * (1.0 + b.abs()) || a.is_nan() && b.is_nan()
    })
}

impl<'a> Splitter<'a> {
    /// The inputs are the point and then the free elements.
    fn run(&self, mode: Mode, inputs: &[Real]) -> Result<Vec<Real>, Fault> {
        let Splitter { model, layout, route, .. } = *self;
        let (point, free) = inputs.split_at(model.dimension());
        let mut values = Real::constants(&layout.elements.values);
        route.free.iter().zip(free).for_each(|(&element, &value)| values[element] = value);
        let mut rng = model.data_rng();
        let mut evaluator = model.evaluator(mode, &mut rng);
        evaluator.printing = Printing::Silent;
        evaluator.varies_outcomes = !free.is_empty();
        let start = match free {
            [] => layout.elements.start.clone(),
            _ => layout.elements.replace(&mut evaluator, model, &values, false)?,
        };
        let declarations = model.program().declarations(BlockKind::Parameters);
        for (declaration, (_, shape)) in declarations.zip(&model.outputs) {
            if evaluator.shape(declaration)? != *shape {
                return Err(Fault::size(
                    "other values of the data would change the parameters' sizes",
                ));
            }
        }
        layout.split(model, &mut evaluator, start, point, route.has_sources.then_some(&values))
    }

    fn evaluate(&self, inputs: &[f64]) -> Result<Vec<f64>, Fault> {
        Ok(self
            .run(Mode::Plain, &Real::constants(inputs))?
            .into_iter()
            .map(Real::current)
            .collect())
    }

    fn compile(&self) -> Option<Plan> {
        let observed = self.route.free.iter().map(|&element| self.layout.elements.values[element]);
        let mut inputs = Vec::from_iter(self.layout.point.iter().copied().chain(observed));
        let mut graph = Graph::trace();
        let outputs = graph
            .record(|| self.run(Mode::Tracing, &Vec::from_iter(inputs.iter().map(|&x| input(x)))));
        let outputs = outputs.ok().filter(|_| !graph.peeked && !graph.has_failed_check)?;
        let plan = Plan::for_values(graph, inputs.len(), &outputs, Backend::default())?;
        // At a point other than the one that was traced.
        inputs[..self.model.dimension()].iter_mut().zip(1..).for_each(|(x, position)| {
            *x += 0.01 * f64::from(position).sin();
        });
        let mut planned = vec![0.0; outputs.len()];
        let answer =
            plan.values(&mut plan.workspace(), &inputs, &mut self.model.fixed_rng(), &mut planned);
        let is_wrong =
            answer.is_ok() && self.evaluate(&inputs).is_ok_and(|it| !agree(&planned, &it));
        (!is_wrong).then_some(plan)
    }

    pub fn plan(&self) -> Option<&'a Plan> {
        self.route.plan.get_or_init(|| self.compile()).as_ref()
    }

    /// Fills `split`, and checks that it adds up. `values` has one for each element.
    pub fn split_at(&mut self, point: &[f64], values: &[f64]) -> Result<(), Fault> {
        self.inputs.clear();
        self.inputs.extend(point.iter().chain(self.route.free.iter().map(|&at| &values[at])));
        let is_planned = self.plan().is_some_and(|plan| {
            let workspace = self.workspace.get_or_insert_with(|| plan.workspace());
            self.split.resize(plan.output_count(), 0.0);
            plan.values(workspace, &self.inputs, &mut self.model.fixed_rng(), &mut self.split)
                .is_ok()
        });
        self.answers += 1;
        let terms = TOTAL + 1..self.layout.first_source();
        if !is_planned {
            self.split = self.evaluate(&self.inputs)?;
        } else if self.route.free.is_empty() && self.answers.is_multiple_of(ANSWERS_BETWEEN_CHECKS)
        {
            let log_density = self.model.untaped_log_density(point, false)?;
            must_add_up(self.split[terms.clone()].iter().copied(), log_density)?;
        }
        must_add_up(self.split[terms].iter().copied(), self.split[TOTAL])
    }
}
