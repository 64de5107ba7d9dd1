//! What is found about a fit, as plain data, and the order in which it is found.

use std::ops::Range;

use rand::{RngExt, SeedableRng};
use stan_diagnostics::Span;
use stan_engine::{Model, Observations, Rng, Stop};
use stan_posterior::{Draws, Labels, Loo};

use crate::outcomes::{Subject, observation_name, subjects};
use crate::own_replicates::OwnReplicates;
use crate::pass::Pass;
use crate::priors::priors;

/// The chance of any false alarm from replicates, and again of any from priors. Bonferroni's rule
/// shares each among its checks.
pub(crate) const FALSE_ALARMS: f64 = 0.025;
/// The sensitivity from which a part of the density counts as shaping a parameter.
pub(crate) const SENSITIVE: f64 = 0.05;
const MOST_INFLUENTIAL: usize = 5;

/// A model with draws from its posterior.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub model: &'a Model,
    pub observations: &'a Observations,
    pub draws: &'a Draws,
    /// Of each draw, chain after chain. There is at least one.
    pub points: &'a [Vec<f64>],
    pub labels: &'a Labels,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub outcomes: Vec<Outcome>,
    /// From the model's own terms, in the order of its observations.
    pub loo: Option<Loo>,
    /// By decreasing Pareto k.
    pub influential: Vec<Influential>,
    pub priors: Vec<Prior>,
}

/// An observed variable beside its replicates.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub name: String,
    /// The statements that give it a likelihood, that of most observations first.
    pub statements: Vec<Span>,
    pub is_integer: bool,
    /// Why it has no checks.
    pub unchecked: Option<&'static str>,
    pub checks: Vec<Check>,
    /// The positions, among all observed values, of those that have a likelihood.
    pub elements: Vec<usize>,
    /// For each element, as are the next two: the mean of its replicates.
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    /// LOO-PIT. Empty where observations have several elements, or too many have a high Pareto k.
    pub pit: Vec<f64>,
    /// The element that lies furthest from its replicates, by its label.
    pub furthest: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Feature {
    Mean,
    /// The standard deviation.
    Spread,
    ResidualSpread,
    /// How many there are.
    Zeros,
    /// The largest residual.
    Outlier,
    Maximum,
    Minimum,
    /// The share of the residuals' variance between the groups that this names.
    GroupMeans(String),
    GroupSpreads(String),
    SerialCorrelation,
    /// How far the LOO-PIT values' distribution function strays from the uniform one.
    Calibration,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub feature: Feature,
    pub observed: f64,
    /// The central 90% of the replicates' values.
    pub expected: Range<f64>,
    pub p_value: f64,
    /// Whether the difference is beyond chance, given all the checks, and large enough to matter.
    pub fails: bool,
}

#[derive(Clone, Debug)]
pub struct Influential {
    /// With its labels.
    pub name: String,
    pub statement: Span,
    pub pareto_k: f64,
    pub elpd: f64,
}

/// A prior statement, and the parameter that it moves most or conflicts with.
#[derive(Clone, Debug)]
pub struct Prior {
    pub statement: Span,
    /// With its labels.
    pub parameter: String,
    pub sensitivity: f64,
    /// That parameter's sensitivity to the likelihood.
    pub likelihood_sensitivity: f64,
    pub influence: Influence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Influence {
    Slight,
    /// Both the prior and the data shape the posterior.
    Informative,
    /// The data say little about the parameter.
    Dominant,
    /// The data lie so many standard deviations above what the prior predicts.
    Conflict(f64),
}

/// Call it on a deep stack, in a pool of such threads.
pub fn assess(fitted: Fitted) -> Result<Assessment, Stop> {
    let own = OwnReplicates::of(fitted);
    let subjects = subjects(fitted, &own)?;
    let pass = Pass::over(fitted, &subjects, &own)?;
    let loo = pass.loo(fitted.observations);

    let mut rng = Rng::seed_from_u64(fitted.seed);
    let count = fitted.points.len();
    let pit: Vec<f64> = pass.left_out.iter().map(|it| it.pit(rng.random(), count)).collect();
    let outcome = |(subject, replicated): (Subject, &Vec<Vec<f64>>)| {
        subject.outcome(fitted, replicated, loo.as_ref(), &pit)
    };
    let mut outcomes: Vec<Outcome> =
        subjects.into_iter().zip(&pass.statistics).map(outcome).collect();
    let checks: usize = outcomes.iter().map(|outcome| outcome.checks.len()).sum();
    for check in outcomes.iter_mut().flat_map(|outcome| &mut outcome.checks) {
        check.fails &= check.p_value * checks as f64 <= FALSE_ALARMS;
    }

    let influential = loo.as_ref().map_or(Vec::new(), |loo| influential(fitted, loo));
    Ok(Assessment { outcomes, influential, priors: priors(fitted, &pass)?, loo })
}

fn influential(fitted: Fitted, loo: &Loo) -> Vec<Influential> {
    let mut points: Vec<_> = loo.pointwise.iter().collect();
    points.sort_by(|a, b| b.pareto_k.total_cmp(&a.pareto_k));
    let describe = |point: &stan_posterior::Pointwise| Influential {
        name: observation_name(fitted.observations, point.column, fitted.labels),
        statement: fitted.observations.all()[point.column].statement,
        pareto_k: point.pareto_k,
        elpd: point.elpd,
    };
    points.into_iter().take(MOST_INFLUENTIAL).map(describe).collect()
}
