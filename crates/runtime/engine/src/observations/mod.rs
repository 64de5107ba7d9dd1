//! Which terms of the log density belong to which observation, and what follows from knowing it:
//! log likelihoods, replicates, and models with observations left out or replaced.
//!
//! A tracked evaluation leaves a [`ledger`], from which [`attribution`] decides whose each term is.
//! One on a tape gives the [`layout`], and a traced one gives the plan of a [`route`].

mod absent;
mod attribution;
mod counting;
mod elements;
mod formulas;
mod gaps;
mod generator;
mod layout;
pub(crate) mod ledger;
pub(crate) mod outcomes;
mod partition;
mod predictor;
mod quadrature;
pub(crate) mod reads;
mod replicates;
mod route;
mod search;
mod split;
mod terms;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use stan_autodiff::{Fault, FaultKind, Real};
use stan_dataflow::Flow;
use stan_diagnostics::Severity;
use stan_program::VariableId;
use stan_value::Value;

pub(crate) use absent::Placeholders;
pub use elements::Observed;
pub use gaps::{Gap, Lack};
pub use layout::{Observation, PriorStatement};
pub use predictor::{Prediction, Predictor, Wanted, in_parallel};
pub(crate) use split::Omission;

use crate::model::Model;
use crate::worker::Stop;
use elements::Elements;
use layout::Layout;
use outcomes::{Facts, possible_outcomes};
use replicates::Recipes;
use route::Route;

pub struct Observations {
    model: Model,
    layout: Arc<Layout>,
    /// Those of the layout, and the formulas that may be likelihoods.
    gaps: Vec<Gap>,
    as_observed: Route,
    as_simulated: Route,
    recipes: OnceLock<Recipes>,
    generations: OnceLock<Result<Vec<Vec<usize>>, usize>>,
}

fn failure(fault: Fault) -> Stop {
    match fault.kind {
        FaultKind::Interrupted => Stop::Cancelled,
        _ => Stop::Failed(Box::new(crate::codes::diagnostic(&fault, Severity::Error))),
    }
}

/// What every survey of one model starts from.
struct Surveyor<'a> {
    model: &'a Model,
    flow: Flow<'a>,
    facts: Arc<Facts>,
    points: Vec<Vec<f64>>,
}

impl Surveyor<'_> {
    fn survey(&self, mut outcomes: Vec<VariableId>) -> Result<Observations, Fault> {
        outcomes.sort_unstable();
        let elements = Elements::new(self.model, &self.flow, &self.facts, &outcomes)?;
        let layout = Layout::survey(self.model, &self.flow, elements, &self.points)?;
        // A bound of a truncation, say, stands where an outcome might.
        let is_observed = |observed: &&Observed| {
            layout.observation_of[observed.elements.clone()].iter().any(Option::is_some)
        };
        let observed = Vec::from_iter(layout.elements.variables.iter().filter(is_observed));
        if observed.len() < outcomes.len() {
            return self.survey(observed.into_iter().map(|it| it.variable).collect());
        }
        Ok(Observations {
            model: self.model.copy(),
            gaps: layout.gaps.clone(),
            as_observed: Route::new(Vec::new(), true),
            as_simulated: Route::new(layout.elements_of(0..layout.observations.len()), true),
            layout: Arc::new(layout),
            recipes: OnceLock::new(),
            generations: OnceLock::new(),
        })
    }
}

impl Model {
    /// Finds the observations, at a typical point if one is known. Plans are compiled at first use.
    pub fn observations(&self, point: Option<&[f64]>) -> Result<Observations, Stop> {
        let mut model = self.copy();
        model.omission = None;
        let flow = Flow::of(model.program());
        let given = point.filter(|point| point.len() == self.dimension()).map(<[f64]>::to_vec);
        let points = given.into_iter().chain(self.random_points()).collect();
        let surveyor = Surveyor { model: &model, facts: Arc::new(Facts::of(&flow)), flow, points };
        let found = surveyor.survey(possible_outcomes(&surveyor.flow)).map_err(failure)?;
        surveyor.with_formulas(found).map_err(failure)
    }
}

impl Observations {
    pub fn variables(&self) -> &[Observed] {
        &self.layout.elements.variables
    }

    /// The elements of all observed variables, end to end.
    pub fn values(&self) -> &[f64] {
        &self.layout.elements.values
    }

    /// In the order of their first elements. An element without a term is in none.
    pub fn all(&self) -> &[Observation] {
        &self.layout.observations
    }

    pub fn priors(&self) -> &[PriorStatement] {
        &self.layout.priors
    }

    /// Where log likelihoods are lacking.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The first call checks that the terms of observations without a generator are distributions.
    pub fn replicate_gaps(&self) -> &[Gap] {
        &self.recipes().gaps
    }

    pub fn has_replicate(&self, observation: usize) -> bool {
        self.recipes().has(&self.layout, observation)
    }

    /// The columns of a draw that hold the program's own `log_lik`.
    pub fn own_log_lik(&self) -> Option<Range<usize>> {
        self.model.columns_of("log_lik")
    }

    /// The model with these observations switched off.
    pub fn without(&self, observations: &[usize]) -> Model {
        self.omitting(observations, false)
    }

    /// The model without its observations and its unassigned terms.
    pub fn prior_model(&self) -> Model {
        self.omitting(&Vec::from_iter(0..self.all().len()), true)
    }

    fn omitting(&self, observations: &[usize], with_unassigned: bool) -> Model {
        let mut model = self.model.copy();
        model.omission =
            Some(Arc::new(Omission::new(self.layout.clone(), observations, with_unassigned)));
        model
    }

    /// The model with other values of the elements, and the transformed data that follow from them.
    /// The values need not keep to the declared bounds, as the model's own replicates may not.
    pub fn with_values(&self, values: &[f64]) -> Result<Model, Stop> {
        assert_eq!(values.len(), self.values().len(), "the values are of other variables");
        self.layout.elements.model_with(&self.model, values).map_err(failure)
    }

    /// One variable's part of the elements' values, in its declared shape.
    pub fn value_of(&self, variable: usize, values: &[f64]) -> Value {
        self.variables()[variable].value(&Real::constants(values))
    }

    fn recipes(&self) -> &Recipes {
        self.recipes.get_or_init(|| self.find_recipes())
    }

    /// The order in which to simulate, or why there is none.
    fn generations(&self) -> Result<&[Vec<usize>], Gap> {
        let layout = &self.layout;
        if let Some(gap) = self.replicate_gaps().first() {
            return Err(gap.clone());
        }
        let refuse = |observation: usize, why: &str| {
            let Observation { variable, statement, .. } = layout.observations[observation];
            let reason =
                format!("`{}` cannot be simulated, since {why}", self.variables()[variable].name);
            Gap::new(statement, Lack::Replicates, reason)
        };
        let absent = self.variables().iter().filter(|observed| observed.is_absent);
        let unknown = absent.flat_map(|observed| observed.elements.clone());
        let unknown = unknown.filter(|&element| layout.observation_of[element].is_none()).collect();
        if let Some(first) = (0..self.all().len()).find(|&each| layout.reads_any(each, &unknown)) {
            return Err(refuse(
                first,
                "it starts from values that have no distribution, and the data lack them",
            ));
        }
        let generations = self.generations.get_or_init(|| layout.generations()).as_deref();
        generations.map_err(|&first| {
            refuse(first, "its elements are conditioned on each other in a circle")
        })
    }

    fn require_point(&self, point: &[f64]) -> Result<(), Stop> {
        if (self.model.settings().is_cancelled)() {
            return Err(Stop::Cancelled);
        }
        assert_eq!(point.len(), self.model.dimension(), "a point is of another model");
        Ok(())
    }
}
