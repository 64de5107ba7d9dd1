//! The observed variables as one list of numbers, and starting a tracked evaluation from them.

use std::ops::Range;
use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_dataflow::Flow;
use stan_program::{BlockKind, Constraint, Type, VariableId};
use stan_value::{Form, Shape, Value};

use super::outcomes::{Facts, is_computed_from};
use crate::evaluator::{Evaluator, Mode, Printing, Tagged, Tracker};
use crate::model::Model;

/// Data, or transformed data, that the program gives a distribution.
#[derive(Clone, Debug)]
pub struct Observed {
    pub variable: VariableId,
    pub name: Arc<str>,
    /// Empty for a scalar.
    pub sizes: Vec<usize>,
    pub is_integer: bool,
    /// Its place among the elements of all observed variables. Its last index runs fastest.
    pub elements: Range<usize>,
    /// The columns of a draw that hold the program's own `NAME_rep`.
    pub own_replicate: Option<Range<usize>>,
    /// Whether the data lacked it, so that its values are placeholders.
    pub is_absent: bool,
    shape: Shape,
}

impl Observed {
    /// From 1.
    pub fn indices(&self, element: usize) -> Vec<usize> {
        let mut rest = element - self.elements.start;
        let mut indices = vec![0; self.sizes.len()];
        for (index, size) in indices.iter_mut().zip(&self.sizes).rev() {
            (*index, rest) = (rest % size + 1, rest / size);
        }
        indices
    }

    /// Its elements in the order in which a value stores them: a matrix by columns.
    fn stored(&self) -> impl Iterator<Item = usize> {
        let mut leaf = &self.shape;
        while let Shape::Array(_, inner) = leaf {
            leaf = inner;
        }
        let (rows, columns) = match *leaf {
            Shape::Dense { form: Form::Matrix, rows, columns, .. } => (rows, columns),
            _ => (1, 1),
        };
        (0..self.elements.len()).map(move |position| {
            let within = position % (rows * columns);
            self.elements.start + position - within + within % rows * columns + within / rows
        })
    }

    /// Its elements in the order of Stan's columns, in which the first index runs fastest.
    pub fn in_column_order(&self) -> Vec<usize> {
        let mut elements = Vec::from_iter(self.elements.clone());
        elements
            .sort_by_cached_key(|&element| Vec::from_iter(self.indices(element).into_iter().rev()));
        elements
    }

    pub(super) fn value(&self, all: &[Real]) -> Value {
        let mut stored = self.stored();
        self.shape.fill(&mut || stored.next().map_or(Real::NAN, |element| all[element]))
    }

    /// Copies a value of its shape, or one number for all, to its elements.
    fn scatter(&self, value: &Value, mut place: impl FnMut(usize, f64)) {
        let numbers = value.numbers();
        self.stored().zip(numbers.iter().cycle()).for_each(|(at, x)| place(at, x.current()));
    }
}

pub(crate) struct Elements {
    pub variables: Vec<Observed>,
    pub values: Vec<f64>,
    /// The declared bounds of each.
    pub bounds: Vec<[f64; 2]>,
    facts: Arc<Facts>,
    /// The transformed data that is computed from the observed variables.
    derived: Vec<VariableId>,
    /// Whether the log density reads any of it.
    derived_reaches_target: bool,
    /// The tracker for the values that were observed.
    pub start: Tracker,
}

impl Elements {
    pub fn new(
        model: &Model,
        flow: &Flow<'_>,
        facts: &Arc<Facts>,
        outcomes: &[VariableId],
    ) -> Result<Elements, Fault> {
        let (program, mut rng) = (model.program(), model.data_rng());
        let mut evaluator = model.quiet_evaluator(&mut rng);
        let (mut variables, mut values, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for &variable in outcomes {
            let (declared, value) = (&program[variable], evaluator.variable(variable).clone());
            let shape = Shape::of(&value);
            let observed = Observed {
                variable,
                name: declared.name.clone(),
                sizes: crate::evaluator::sizes(&value),
                is_integer: *declared.ty.without_arrays().1 == Type::Int,
                elements: values.len()..values.len() + shape.numbers(),
                own_replicate: model.columns_of(&format!("{}_rep", declared.name)),
                is_absent: model.absent.contains(&variable)
                    || is_computed_from(flow, variable, &model.absent),
                shape,
            };
            values.resize(observed.elements.end, 0.0);
            bounds.resize(observed.elements.end, [f64::NEG_INFINITY, f64::INFINITY]);
            observed.scatter(&value, |element, x| values[element] = x);
            if let Constraint::Bounds { lower, upper } = flow.constraint(variable) {
                for (side, bound) in [lower, upper].into_iter().enumerate() {
                    let Some(bound) = bound else { continue };
                    observed.scatter(&evaluator.evaluate(bound)?, |at, x| bounds[at][side] = x);
                }
            }
            variables.push(observed);
        }
        let transformed = program.declarations(BlockKind::TransformedData).map(|it| it.variable);
        let is_derived = |&each: &VariableId| {
            !outcomes.contains(&each) && is_computed_from(flow, each, outcomes)
        };
        let derived: Vec<VariableId> = transformed.filter(is_derived).collect();
        let mut elements = Elements {
            start: Tracker::new(facts.clone(), 0),
            derived_reaches_target: derived.iter().any(|&each| flow[each].reaches_target),
            facts: facts.clone(),
            variables,
            values,
            bounds,
            derived,
        };
        // Where a statement read an observed variable before its last change, it cannot run again.
        let observed = Real::constants(&elements.values);
        let start = elements.replace(&mut evaluator, model, &observed, true).ok();
        let is_same = |&each: &VariableId| {
            model.data(each).is_some_and(|old| old.numbers() == evaluator.variable(each).numbers())
        };
        elements.start = match start.filter(|_| elements.derived.iter().all(is_same)) {
            Some(start) => start,
            None => {
                elements.derived.clear();
                elements.replace(&mut evaluator, model, &observed, true)?
            }
        };
        Ok(elements)
    }

    pub fn variable_of(&self, element: usize) -> usize {
        self.variables.partition_point(|observed| observed.elements.end <= element)
    }

    /// Gives the observed variables these values, computes what follows from them again, and gives
    /// the tracker to go on with. The evaluator's random numbers must be those of transformed data.
    pub fn replace(
        &self,
        evaluator: &mut Evaluator<'_>,
        model: &Model,
        values: &[Real],
        needs_all_derived: bool,
    ) -> Result<Tracker, Fault> {
        let program = model.program();
        let mut tracker = Tracker::new(self.facts.clone(), program.variables.len());
        for (position, observed) in self.variables.iter().enumerate() {
            let tags =
                Vec::from_iter(observed.stored().map(|at| tracker.ledger.element(position, at)));
            let Tagged { value, tags } = Tagged::new(observed.value(values), &tags);
            evaluator.set_traced(observed.variable, value);
            tracker.tags[observed.variable.0 as usize] = tags;
        }
        if self.derived.is_empty() || !needs_all_derived && !self.derived_reaches_target {
            return Ok(tracker);
        }
        tracker.pinned = self.variables.iter().map(|observed| observed.variable).collect();
        let body = program.body(BlockKind::TransformedData);
        evaluator.scalings = (!model.settings().scalings.is_empty()).then(Default::default);
        let mut tracker = evaluator.tracked(tracker, |evaluator| evaluator.run(body).map(drop))?;
        evaluator.scalings = None;
        let pinned = std::mem::take(&mut tracker.pinned);
        for each in program.declarations(BlockKind::TransformedData).map(|it| it.variable) {
            if !pinned.contains(&each) && !self.derived.contains(&each) {
                evaluator.set(each, model.data(each).cloned().unwrap_or(Value::Int(0)));
                tracker.tags[each.0 as usize] = None;
            }
        }
        Ok(tracker)
    }

    pub fn model_with(&self, model: &Model, values: &[f64]) -> Result<Model, Fault> {
        let mut rng = model.data_rng();
        let mut evaluator = model.evaluator(Mode::Plain, &mut rng);
        evaluator.printing = Printing::Silent;
        self.replace(&mut evaluator, model, &Real::constants(values), true)?;
        Model::sized(&model.code, evaluator)
    }
}
