//! The data that draws from the prior predict, beside the data that were observed.

use rayon::prelude::*;
use stan_diagnostics::{Diagnostic, Severity};
use stan_engine::{Model, Observations, Observed, PriorDraw, Stop};
use stan_posterior::table::rounded;
use stan_posterior::{Chain, Draws, Method, Row, Summary, quantiles};
use stan_run_options::simulation_codes::IMPLAUSIBLE_PRIOR;

use crate::prior::{random, stopped};
use crate::simulation::{obstacle, parameter_points};
use crate::{Fit, Job};

const PREDICTING_STREAMS: u64 = 3 << 32;
const STATISTICS: [&str; 4] = ["mean", "sd", "min", "max"];
/// The data are far out if fewer than this share of the predictions lie beyond them.
const RARE: f64 = 0.001;
/// Predictions are far too wide at this multiple of the data's standard deviation.
const FAR_WIDER: f64 = 100.0;
/// Fewer observations than this say too little about their own spread.
const FEWEST_FOR_SPREAD: usize = 5;
const FEWEST_FOR_VARIETY: usize = 20;

type Statistics = [f64; 4];

/// Simulates a data set from each draw, and adds its statistics to the draws and the summary.
pub fn predict(
    job: &Job,
    observations: &Observations,
    exact: Option<&[Vec<PriorDraw>]>,
    fit: &mut Fit,
) -> Vec<Diagnostic> {
    let variables =
        Vec::from_iter(observations.variables().iter().filter(|it| !it.elements.is_empty()));
    if variables.is_empty() {
        return Vec::new();
    }
    if let Some(obstacle) = obstacle(observations) {
        let message = format!("there are no predictions from the prior: {}", obstacle.message);
        return vec![Diagnostic { severity: Severity::Hint, message, ..obstacle }];
    }
    let points = match exact {
        Some(chains) => chains.iter().flatten().map(|draw| draw.point.clone()).collect(),
        None => parameter_points(job.model, &fit.draws),
    };
    if points.is_empty() {
        return Vec::new();
    }
    let simulated: Vec<Result<Vec<Statistics>, Stop>> = (points.par_iter().enumerate())
        .map_init(
            || observations.worker(),
            |predictor, (draw, point)| {
                let rng = &mut random(job, PREDICTING_STREAMS + draw as u64);
                let values = predictor.simulate(point, rng)?;
                Ok(variables.iter().map(|it| statistics(&values[it.elements.clone()])).collect())
            },
        )
        .collect();
    if simulated.iter().any(|outcome| matches!(outcome, Err(Stop::Cancelled))) {
        return vec![stopped(job, Stop::Cancelled)];
    }
    let succeeded = Vec::from_iter(simulated.iter().flatten());
    let mut findings = Vec::from_iter(failures(&simulated));
    if succeeded.is_empty() {
        return findings;
    }
    for (position, variable) in variables.iter().enumerate().filter(|(_, it)| !it.is_absent) {
        let predicted = Vec::from_iter(succeeded.iter().map(|all| all[position]));
        let observed = statistics(&observations.values()[variable.elements.clone()]);
        findings.extend(contrast(job.model, variable, observed, &predicted));
    }
    add_columns(job, &variables, &simulated, fit);
    findings
}

fn statistics(values: &[f64]) -> Statistics {
    let (count, all) = (values.len() as f64, || values.iter().copied());
    let mean = all().sum::<f64>() / count;
    let variance = all().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0);
    [mean, variance.sqrt(), all().fold(f64::NAN, f64::min), all().fold(f64::NAN, f64::max)]
}

/// A draw without a data set has NaN, and is left out of these rows of the summary.
fn add_columns(
    job: &Job,
    variables: &[&Observed],
    simulated: &[Result<Vec<Statistics>, Stop>],
    fit: &mut Fit,
) {
    let (mut names, mut sources) = (Vec::new(), Vec::new());
    for (position, Observed { name, elements, .. }) in variables.iter().enumerate() {
        let shown = if elements.len() == 1 { 1 } else { STATISTICS.len() };
        names.extend(STATISTICS[..shown].iter().map(|it| format!("{it}({name}_rep)")));
        sources.extend((0..shown).map(|statistic| (position, statistic)));
    }
    let row = |all: &Vec<Statistics>| Vec::from_iter(sources.iter().map(|&(at, it)| all[at][it]));
    let values = simulated.iter().flatten().flat_map(row).collect();
    let chains = vec![Chain { values, ..Chain::default() }];
    let added = Draws { method: Method::ExactPrior, names, chains, ..Draws::default() };
    let width = fit.draws.names.len();
    let rows = Summary::of(&added, job.probabilities).rows.into_iter();
    fit.summary.rows.extend(rows.map(|row| Row { column: width + row.column, ..row }));
    let mut rows =
        simulated.iter().map(|it| it.as_ref().map_or(vec![f64::NAN; sources.len()], row));
    for chain in &mut fit.draws.chains {
        let draws = chain.values.chunks_exact(width).zip(&mut rows);
        chain.values = draws.flat_map(|(draw, added)| [draw, &added].concat()).collect();
    }
    fit.draws.names.extend(added.names);
}

fn failures(simulated: &[Result<Vec<Statistics>, Stop>]) -> Option<Diagnostic> {
    let errors = || simulated.iter().filter_map(|outcome| outcome.as_ref().err());
    let first =
        errors().find_map(|stop| if let Stop::Failed(it) = stop { Some(it) } else { None })?;
    let (failed, all) = (errors().count(), simulated.len());
    let message = format!(
        "{failed} of {all} draws from the prior give no data, and are left out of the predictions: {}",
        first.message
    );
    let severity = if 100 * failed > all { Severity::Warning } else { Severity::Hint };
    let finding = Diagnostic::new(&IMPLAUSIBLE_PRIOR, severity, first.span, message);
    Some(finding.with_help("narrower priors avoid such extreme values"))
}

fn contrast(
    model: &Model,
    variable: &Observed,
    observed: Statistics,
    predicted: &[Statistics],
) -> Option<Diagnostic> {
    let (name, count) = (&variable.name, variable.elements.len());
    let column =
        |at: usize| Vec::from_iter(predicted.iter().map(|it| it[at]).filter(|x| !x.is_nan()));
    let (mut means, mut spreads) = (column(0), column(1));
    let shown = |x: f64| rounded(x, x);
    let warning = |message: String, help: &str| {
        let place = model.program()[variable.variable].span;
        Some(Diagnostic::warning(&IMPLAUSIBLE_PRIOR, place, message).with_help(help))
    };
    if count >= FEWEST_FOR_SPREAD && observed[1] > 0.0 && !spreads.is_empty() {
        let narrow = "narrow the priors to values that you could believe, on the scale of any link";
        let ([from, to], [spread]) =
            (quantiles(&mut means, [0.25, 0.75]), quantiles(&mut spreads, [0.5]));
        let width = spread.max(to - from);
        if width > FAR_WIDER * observed[1].max(observed[0].abs()) {
            let message = format!(
                "the prior predicts values of `{name}` far outside the data: they typically vary \
                 by {}, and the data lie from {} to {}",
                shown(width),
                shown(observed[2]),
                shown(observed[3])
            );
            return warning(message, narrow);
        }
        let constant = spreads.iter().filter(|&&spread| spread == 0.0).count();
        if count >= FEWEST_FOR_VARIETY && 2 * constant > spreads.len() {
            let message = format!(
                "in {}% of the data sets that the prior predicts, all {count} values of `{name}` are the same",
                100 * constant / spreads.len()
            );
            return warning(message, narrow);
        }
    }
    let compared = [("mean", observed[0], means), ("standard deviation", observed[1], spreads)];
    compared.into_iter().find_map(|(statistic, observed, mut predicted)| {
        let below = predicted.iter().filter(|&&x| x <= observed).count();
        let above = predicted.iter().filter(|&&x| x >= observed).count();
        // The data count as one more draw, so that a short run claims nothing.
        if (below.min(above) + 1) as f64 > RARE * (predicted.len() + 1) as f64 || observed.is_nan()
        {
            return None;
        }
        let [from, to] = quantiles(&mut predicted, [0.005, 0.995]).map(shown);
        let message = format!(
            "the data lie far outside what the prior allows: `{name}` has a {statistic} of {}, and \
             99% of the predicted data sets have one from {from} to {to}",
            shown(observed)
        );
        warning(message, "check the priors against the units of the data, or rescale the data")
    })
}
