//! An assessment or a prior's predictions, reduced to what `page/checks.js` draws.

mod distribution;
mod intervals;

use serde_json::{Value, json};
use stan_assess::plots::{Plots, PriorDraws, Replicated};
use stan_assess::{Assessment, Check, Outcome};
use stan_posterior::{Draws, quantiles};

use crate::series::{order_statistics, pack};

const PIT_STEPS: u32 = 100;
/// Kolmogorov's 95% point.
const PIT_BAND: f64 = 1.36;

#[derive(Clone, Copy)]
pub enum Checks<'a> {
    /// A sentence on why there are none, or none yet.
    Absent(&'a str),
    Prior(&'a Plots),
    Fit(&'a Assessment, &'a Plots),
}

impl Checks<'_> {
    pub(crate) fn json(self, draws: &Draws, is_doubtful: bool) -> Value {
        let (assessment, plots) = match self {
            Checks::Absent(reason) => return json!({"absence": reason}),
            Checks::Prior(plots) => (None, plots),
            Checks::Fit(assessment, plots) => (Some(assessment), plots),
        };
        let outcome = |replicated: &Replicated| {
            let mut all = assessment.iter().flat_map(|it| &it.outcomes);
            outcome(replicated, all.find(|it| it.name == replicated.name))
        };
        let prior = |prior: &PriorDraws| prior_and_posterior(prior, draws, assessment?);
        json!({
            "verdict": assessment.map(|it| it.qualified_verdict(is_doubtful)),
            "outcomes": Value::from_iter(plots.outcomes.iter().map(outcome)),
            "priors": Value::from_iter(plots.priors.iter().filter_map(prior)),
            "omissions": plots.omissions,
        })
    }
}

/// The 5%, 25%, 50%, 75% and 95% points.
fn band(values: impl Iterator<Item = f64>) -> [f64; 5] {
    quantiles(&mut Vec::from_iter(values), [0.05, 0.25, 0.5, 0.75, 0.95])
}

fn is_binary(outcome: &Replicated) -> bool {
    let mut all = outcome.replicates.iter().chain(&outcome.values).flatten();
    outcome.is_integer && all.all(|&value| value == 0.0 || value == 1.0)
}

/// `assessed` is absent for the prior.
fn outcome(replicated: &Replicated, assessed: Option<&Outcome>) -> Value {
    let is_binary = is_binary(replicated);
    let check = |check: &Check| {
        let (observed, expected) = check.figures();
        json!([check.feature.title(), observed, expected, check.fails])
    };
    json!({
        "name": replicated.name,
        "size": replicated.size,
        "plotted": replicated.element_names.len(),
        "distribution": distribution::of(replicated),
        "calibration": assessed.filter(|_| is_binary).and_then(|_| intervals::calibration(replicated)),
        // Of a binary value it is mostly the random number that breaks ties.
        "pit": assessed.filter(|_| !is_binary).and_then(|it| pit(&it.pit)),
        "intervals": intervals::all(replicated),
        "checks": Value::from_iter(assessed.iter().flat_map(|it| &it.checks).map(check)),
    })
}

/// How far the values' distribution function lies above the uniform one, at even steps from 0 to 1.
fn pit(values: &[f64]) -> Option<Value> {
    let count = values.len() as f64;
    let excess = |step: u32| {
        let limit = f64::from(step) / f64::from(PIT_STEPS);
        values.iter().filter(|&&value| value <= limit).count() as f64 / count - limit
    };
    (values.len() >= distribution::FEWEST_VALUES).then(|| {
        json!({"excess": Value::from_iter((0..=PIT_STEPS).map(excess)), "band": PIT_BAND / count.sqrt()})
    })
}

fn prior_and_posterior(
    prior: &PriorDraws,
    draws: &Draws,
    assessment: &Assessment,
) -> Option<Value> {
    let posterior = order_statistics(draws.column(draws.find(&prior.name)?));
    let name = draws.labels.shown(&prior.name);
    let influence =
        assessment.priors.iter().find(|it| it.parameter == name).map(|it| it.influence.name());
    (posterior.first() < posterior.last()).then(|| {
        json!({
            "name": name,
            "influence": influence,
            "prior": pack(&order_statistics(prior.draws.iter().copied())),
            "posterior": pack(&posterior),
        })
    })
}
