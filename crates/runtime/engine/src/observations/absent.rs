//! Data that lack the outcome, as new data to predict for do.

use std::ops::Range;
use std::sync::Arc;

use stan_autodiff::{Fault, Real};
use stan_data::DataFile;
use stan_dataflow::Flow;
use stan_diagnostics::{Diagnostic, Sources};
use stan_program::{BlockKind, Constraint, Declaration, Program, Type, VariableId};

use super::Observations;
use super::outcomes::{is_computed_from, possible_outcomes};
use crate::evaluator::Evaluator;
use crate::{Model, Settings};

/// An integer and an unconstrained real to stand in for an outcome. They are tried in turn, since
/// a distribution may allow less than the declaration does.
const STAND_INS: [(f64, f64); 3] = [(1.0, 0.5), (0.0, -0.5), (2.0, 3.0)];

/// What stands in for the variables that a data file lacks.
#[derive(Default)]
pub(crate) struct Placeholders {
    pub variables: Vec<VariableId>,
    attempt: usize,
}

impl Placeholders {
    pub fn fill(
        &self,
        evaluator: &mut Evaluator<'_>,
        declaration: &Declaration,
        ty: &Type,
    ) -> Result<(), Fault> {
        let (mut integer, real) = STAND_INS[self.attempt];
        if *ty.without_arrays().1 != Type::Int {
            // They differ, so that a program can divide by their standard deviation.
            let free =
                (0..evaluator.free_size(declaration)?).map(|at| real + 0.2 * (at as f64).sin());
            evaluator.constrain(declaration, &Real::constants(&Vec::from_iter(free)))?;
            return Ok(());
        }
        if let Constraint::Bounds { lower, upper } = declaration.ty.constraint() {
            for (bound, limit) in [(lower, f64::max as fn(f64, f64) -> f64), (upper, f64::min)] {
                let Some(bound) = bound else { continue };
                integer = evaluator
                    .evaluate(bound)?
                    .numbers()
                    .iter()
                    .map(|x| x.current())
                    .fold(integer, limit);
            }
        }
        let value = evaluator.shape(declaration)?.fill(&mut || integer.into());
        evaluator.set(declaration.variable, value);
        Ok(())
    }
}

/// The variables that the file lacks, and that the model needs only as outcomes or to compute them.
fn absent_outcomes(flow: &Flow<'_>, data: &DataFile) -> Vec<VariableId> {
    let (program, outcomes) = (flow.program, possible_outcomes(flow));
    let only_makes_outcomes = |source: VariableId| {
        let transformed = program.declarations(BlockKind::TransformedData).map(|it| it.variable);
        let mut made =
            transformed.filter(|&each| is_computed_from(flow, each, &[source])).peekable();
        let is_harmless = |each: VariableId| {
            outcomes.contains(&each)
                || flow[each].mentions_in_model == 0
                || is_computed_from(flow, each, &outcomes)
        };
        made.peek().is_some() && made.all(is_harmless)
    };
    let may_be_absent = |&each: &VariableId| match outcomes.contains(&each) {
        true => !flow.is_size(each),
        false => {
            flow.is_series(each) && flow[each].mentions_in_model == 0 && only_makes_outcomes(each)
        }
    };
    let declared = program.declarations(BlockKind::Data).map(|it| it.variable);
    declared.filter(|&each| !data.contains(&program[each].name)).filter(may_be_absent).collect()
}

impl Model {
    /// As [`Model::new`], but the data may lack observed variables. Placeholders stand in for them.
    pub fn with_optional_outcomes(
        program: Arc<Program>,
        sources: Sources,
        data: &DataFile,
        settings: Settings,
        findings: &mut Vec<Diagnostic>,
    ) -> Option<Model> {
        let flow = Flow::of(&program);
        let load = |placeholders: &Placeholders, findings: &mut Vec<Diagnostic>| {
            Model::load(
                program.clone(),
                sources.clone(),
                data,
                placeholders,
                settings.clone(),
                findings,
            )
        };
        let (variables, mut failures) = (absent_outcomes(&flow, data), Vec::new());
        for attempt in 0..if variables.is_empty() { 0 } else { STAND_INS.len() } {
            let mut found = Vec::new();
            let Some(mut model) =
                load(&Placeholders { variables: variables.clone(), attempt }, &mut found)
            else {
                failures.push(found);
                continue;
            };
            let has_elements =
                |each: &VariableId| model.data(*each).is_some_and(|it| !it.numbers().is_empty());
            model.absent = variables.iter().copied().filter(has_elements).collect();
            let is_outcome = |observations: &Observations, absent: VariableId| {
                let mut observed = observations.variables().iter().map(|it| it.variable);
                observed.any(|each| each == absent || is_computed_from(&flow, each, &[absent]))
            };
            if model
                .observations(None)
                .is_ok_and(|it| model.absent.iter().all(|&each| is_outcome(&it, each)))
            {
                findings.append(&mut found);
                return Some(model);
            }
        }
        // Where the rest of the data is wrong, the outcome is not to blame.
        if failures.len() == STAND_INS.len() {
            findings.append(&mut failures[0]);
            return None;
        }
        load(&Placeholders::default(), findings)
    }

    /// The columns of a draw that are computed from placeholders, and so mean nothing.
    pub fn columns_from_placeholders(&self) -> Vec<Range<usize>> {
        if self.absent.is_empty() {
            return Vec::new();
        }
        let flow = Flow::of(self.program());
        let outputs = self.outputs.iter().map(|(variable, _)| *variable);
        let computed = outputs.filter(|&each| is_computed_from(&flow, each, &self.absent));
        computed.filter_map(|each| self.columns_of(&self.program()[each].name)).collect()
    }
}

impl Observations {
    fn reads_absent(&self, observation: usize, with_own: bool) -> bool {
        let layout = &self.layout;
        let is_own = |element: &usize| layout.observation_of[*element] == Some(observation);
        layout.reads[observation].ranges().any(|range| {
            self.variables()[layout.elements.variable_of(*range.start())].is_absent
                && (with_own || ![range.start(), range.end()].into_iter().all(is_own))
        })
    }

    /// Whether all its terms are known, and none is computed from a placeholder.
    pub fn has_log_likelihood(&self, observation: usize) -> bool {
        self.all()[observation].is_complete && !self.reads_absent(observation, true)
    }

    /// Whether some observation is conditioned on a placeholder, so that only simulating gives replicates.
    pub fn needs_simulation(&self) -> bool {
        (0..self.all().len()).any(|each| self.reads_absent(each, false))
    }
}
