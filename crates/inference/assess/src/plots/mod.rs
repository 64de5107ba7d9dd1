//! What the plots of a fit or a prior are drawn from: replicates, covariates and prior draws.

mod covariates;
mod prior_draws;

use rand::SeedableRng;
use stan_engine::{
    Model, Observations, Observed, Prediction, Predictor, Rng, Stop, Wanted, in_parallel,
};
use stan_posterior::Labels;

pub use self::covariates::Covariate;
pub use self::prior_draws::{PriorDraws, exact_prior_draws, plotted_parameters};
use crate::own_replicates::OwnReplicates;
use crate::{Assessment, Fitted, observation_name};

const REPLICATES: usize = 400;
const MOST_VALUES: usize = 10_000;
const MOST_OUTCOMES: usize = 8;

#[derive(Default)]
pub struct Plots {
    pub outcomes: Vec<Replicated>,
    pub priors: Vec<PriorDraws>,
    /// With their labels, in the order of [`Assessment::loo`].
    pub observation_names: Vec<String>,
    /// A sentence on each thing that has no plot.
    pub omissions: Vec<String>,
}

/// An observed variable with some of its replicates.
pub struct Replicated {
    pub name: String,
    pub is_integer: bool,
    /// How many of its elements have a likelihood. Of very many, the rest holds a random sample.
    pub size: usize,
    /// With their labels.
    pub element_names: Vec<String>,
    /// Absent where the data lack the variable.
    pub values: Option<Vec<f64>>,
    /// By draw, then element.
    pub replicates: Vec<Vec<f64>>,
    pub covariates: Vec<Covariate>,
}

/// The variables that are plotted, each with its size and its plotted elements.
struct Chosen<'a> {
    variables: Vec<(&'a Observed, usize, Vec<usize>)>,
    omitted: usize,
}

impl<'a> Chosen<'a> {
    fn among(observations: &'a Observations, is_wanted: impl Fn(&Observed) -> bool) -> Self {
        let mut has_term = vec![false; observations.values().len()];
        observations.all().iter().flat_map(|it| &it.elements).for_each(|&it| has_term[it] = true);
        let choose = |observed: &'a Observed| {
            let all = Vec::from_iter(observed.elements.clone().filter(|&it| has_term[it]));
            let (rng, count) = (&mut Rng::seed_from_u64(0), all.len().min(MOST_VALUES));
            let sample = rand::seq::index::sample(rng, all.len(), count);
            let mut elements = Vec::from_iter(sample.into_iter().map(|place| all[place]));
            elements.sort_unstable();
            (count > 0).then_some((observed, all.len(), elements))
        };
        let wanted = observations.variables().iter().filter(|it| is_wanted(it));
        let mut variables = Vec::from_iter(wanted.filter_map(choose));
        let omitted = variables.len().saturating_sub(MOST_OUTCOMES);
        variables.truncate(MOST_OUTCOMES);
        Chosen { variables, omitted }
    }

    /// Each variable's part of the values of all elements.
    fn pick(&self, all: &[f64]) -> Vec<Vec<f64>> {
        let part = |elements: &[usize]| elements.iter().map(|&it| all[it]).collect();
        self.variables.iter().map(|(_, _, elements)| part(elements)).collect()
    }

    /// `picked` is by draw.
    fn plots(
        &self,
        (model, observations, labels): (&Model, &Observations, &Labels),
        mut picked: Vec<Vec<Vec<f64>>>,
    ) -> Plots {
        let values = self.variables.iter().zip(self.pick(observations.values())).enumerate();
        let outcomes = values.map(|(place, ((observed, size, elements), values))| {
            let name =
                |&element: &usize| labels.element(&observed.name, &observed.indices(element));
            Replicated {
                name: observed.name.to_string(),
                is_integer: observed.is_integer,
                size: *size,
                element_names: elements.iter().map(name).collect(),
                values: (!observed.is_absent).then_some(values),
                replicates: picked.iter_mut().map(|it| std::mem::take(&mut it[place])).collect(),
                covariates: covariates::of((model, observations, labels), observed, elements),
            }
        });
        let omission = format!("Only the first {MOST_OUTCOMES} observed variables are plotted.");
        let omissions = Vec::from_iter((self.omitted > 0).then_some(omission));
        Plots { outcomes: outcomes.collect(), omissions, ..Plots::default() }
    }
}

/// The variables that the assessment checked, beside their replicates. It has no priors yet.
pub fn posterior_plots(fitted: Fitted, assessment: &Assessment) -> Result<Plots, Stop> {
    let Fitted { model, observations, points, labels, seed, .. } = fitted;
    let chosen = Chosen::among(observations, |observed| {
        assessment.outcomes.iter().any(|it| it.name == *observed.name && it.unchecked.is_none())
    });
    let (own, spacing) = (OwnReplicates::of(fitted), points.len().div_ceil(REPLICATES));
    let spaced = points.iter().step_by(spacing).filter(|_| !chosen.variables.is_empty());
    let pick = |draw: usize, it: &Prediction| chosen.pick(&own.or(draw * spacing, it));
    let picked = observations.map(
        &Vec::from_iter(spaced.cloned()),
        Wanted::TermsAndReplicates,
        seed,
        pick,
    )?;
    let name = |index| observation_name(observations, index, labels);
    Ok(Plots {
        observation_names: (0..observations.all().len()).map(name).collect(),
        ..chosen.plots((model, observations, labels), picked)
    })
}

/// Data sets simulated at points from the prior. A point that gives none is left out.
pub fn prior_plots(
    (model, observations, labels): (&Model, &Observations, &Labels),
    points: &[Vec<f64>],
) -> Result<Plots, Stop> {
    let chosen = Chosen::among(observations, |_| true);
    let spaced = Vec::from_iter(points.iter().step_by(points.len().div_ceil(REPLICATES).max(1)));
    let simulate = |predictor: &mut Predictor, draw: usize| {
        let mut rng = Rng::seed_from_u64(model.settings().seed);
        rng.set_stream(draw as u64);
        match predictor.simulate(spaced[draw], &mut rng) {
            Err(Stop::Cancelled) => Err(Stop::Cancelled),
            values => Ok(values.ok().map(|values| chosen.pick(&values))),
        }
    };
    let picked = in_parallel(spaced.len(), || observations.worker(), simulate)?;
    let picked = Vec::from_iter(picked.into_iter().flatten());
    Ok(match picked.is_empty() {
        true => Plots::default(),
        false => chosen.plots((model, observations, labels), picked),
    })
}
