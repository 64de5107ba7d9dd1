//! A run that draws from the prior: exactly where the program allows, and else by Markov chains.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rayon::prelude::*;
use stan_dataflow::Flow;
use stan_diagnostics::{Diagnostic, Span};
use stan_engine::{
    FlatPrior, ForwardSampler, Gap, Model, NotForward, Observations, PriorDraw, Rng, Stop,
};
use stan_posterior::LOG_LIKELIHOOD;
use stan_program::BlockKind;
use stan_run_options::RunOptions;
use stan_run_options::simulation_codes::{
    IMPROPER_PRIOR, PRIOR_BY_CHAINS, PRIOR_OVERFLOW, PRIOR_READS_DATA,
};

use crate::columns::Columns;
use crate::job::DrawsFrom;
use crate::prior_predictions::predict;
use crate::run::{reserve, thread_pool};
use crate::warnings::whole_model;
use crate::{FileError, Job, Progress, RunOutcome, interruption, run};

/// Sets the streams of exact draws apart from those of the chains and of generated quantities.
const PRIOR_STREAMS: u64 = 2 << 32;

/// As [`run`], without the observations. The summary ends with statistics of the data that the
/// draws predict.
pub fn run_prior(
    job: &Job,
    progress: &mut dyn FnMut(&[Progress]),
) -> Result<RunOutcome, FileError> {
    let failure = |diagnostics| Ok(RunOutcome { diagnostics, fit: None });
    let observations = match job.model.observations(None) {
        Ok(observations) => observations,
        Err(stop) => return failure(vec![stopped(job, stop)]),
    };
    // Every exact draw is held, whatever is saved.
    let unsaved = RunOptions { save: None, ..job.options.clone() };
    let columns = Columns::of(&Job { options: &unsaved, ..job.clone() }, job.model);
    if let Err(error) = reserve(job.model, &columns, job.options) {
        return failure(vec![*error]);
    }
    let mut prior = observations.prior_model();
    prior.accelerate(None);
    let pool = thread_pool(job.options, usize::MAX)?;
    let mut notes = Vec::from_iter(formulas_of_data(&observations));
    let exact = job.model.forward_sampler(&prior, &[]).and_then(|sampler| {
        let chains = pool.install(|| draw_chains(job, &sampler, &prior))?;
        notes.extend(overflow(&sampler));
        Ok(chains)
    });
    let exact = match exact {
        Ok(chains) => Some(chains),
        Err(NotForward::Obstacle { place, reason }) => {
            notes.push(by_chains(job.model, place, &reason));
            None
        }
        Err(NotForward::Flat(flat)) => return failure(improper(flat, "")),
        Err(NotForward::Stopped(stop)) => return failure(vec![stopped(job, stop)]),
    };
    let draws_from = exact.as_deref().map_or(DrawsFrom::Prior, DrawsFrom::ExactPrior);
    let mut outcome = run(&Job { model: &prior, draws_from, ..job.clone() }, progress)?;
    if let (false, Some(fit)) = (outcome.has_errors(), &mut outcome.fit) {
        notes.extend(pool.install(|| predict(job, &observations, exact.as_deref(), fit)));
        fit.effort.iter_mut().for_each(|it| it.total_seconds = job.started.elapsed().as_secs_f64());
    }
    outcome
        .diagnostics
        .extend(notes.into_iter().chain(outputs_from_data(job.model, &observations)));
    Ok(outcome)
}

fn draw_chains(
    job: &Job,
    sampler: &ForwardSampler,
    prior: &Model,
) -> Result<Vec<Vec<PriorDraw>>, NotForward> {
    let chain = |id: u32| {
        let (mut worker, mut rng) = (prior.worker(), random(job, PRIOR_STREAMS + u64::from(id)));
        (0..job.options.kept_draws()).map(|_| sampler.draw(&mut worker, &mut rng)).collect()
    };
    job.options.chain_ids().into_par_iter().map(chain).collect()
}

pub(crate) fn is_in_prior(observations: &Observations, gap: &Gap) -> bool {
    observations.priors().iter().any(|prior| !prior.is_density && prior.statement == gap.statement)
}

/// The formulas that count as priors, but may be likelihoods.
pub(crate) fn formulas_of_data(observations: &Observations) -> impl Iterator<Item = Diagnostic> {
    observations.gaps().iter().filter(|gap| is_in_prior(observations, gap)).map(|gap| {
        Diagnostic::warning(&PRIOR_READS_DATA, gap.statement, &gap.reason)
            .with_help("if it is a likelihood, write it as a distribution of its outcome")
    })
}

/// Such as residuals, or integer parameters that are recovered from their observations.
fn outputs_from_data(model: &Model, observations: &Observations) -> Option<Diagnostic> {
    let (program, flow) = (model.program(), Flow::of(model.program()));
    let reads_observations = |&output: &_| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![output]);
        while let Some(variable) = pending.pop() {
            pending.extend(flow.inputs(variable).into_iter().filter(|&input| seen.insert(input)));
        }
        observations.variables().iter().any(|observed| seen.contains(&observed.variable))
    };
    let outputs = program.declarations(BlockKind::GeneratedQuantities).map(|it| it.variable);
    let outputs = outputs.filter(|&it| &*program[it].name != LOG_LIKELIHOOD);
    let found = Vec::from_iter(outputs.filter(reads_observations).map(|it| &program[it]));
    let names = Vec::from_iter(found.iter().map(|variable| format!("`{}`", variable.name)));
    let message = format!(
        "the observations enter {}, whose draws are therefore not from the prior alone",
        names.join(", ")
    );
    Some(Diagnostic::warning(&PRIOR_READS_DATA, found.first()?.span, message))
}

pub(crate) fn random(job: &Job, stream: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(job.seed());
    rng.set_stream(stream);
    rng
}

pub(crate) fn stopped(job: &Job, stop: Stop) -> Diagnostic {
    stop.into_diagnostic()
        .map_or_else(|| interruption(job.model.program(), job.options, 0), |it| *it)
}

/// `alternative` ends the help.
pub(crate) fn improper(flat: Vec<FlatPrior>, alternative: &str) -> Vec<Diagnostic> {
    let error = |FlatPrior { name, declaration }| {
        let message =
            format!("`{name}` has a flat prior without bounds, which cannot be drawn from");
        let help = format!("give it a prior that covers its plausible values{alternative}");
        Diagnostic::error(&IMPROPER_PRIOR, declaration, message).with_help(help)
    };
    flat.into_iter().map(error).collect()
}

pub(crate) fn by_chains(model: &Model, place: Option<Span>, reason: &str) -> Diagnostic {
    let message = format!("the prior is drawn by Markov chains and not exactly, because {reason}");
    Diagnostic::hint(&PRIOR_BY_CHAINS, place.unwrap_or(whole_model(model.program())), message)
}

pub(crate) fn overflow(sampler: &ForwardSampler) -> Option<Diagnostic> {
    let (place, share) = sampler.overflow().filter(|&(_, share)| share >= 0.005)?;
    let message = format!(
        "about {:.0}% of the prior is left out, since it is too large or too near a bound to be \
         held in a number",
        100.0 * share
    );
    let help = "choose a prior on the scale of the problem";
    Some(Diagnostic::warning(&PRIOR_OVERFLOW, place, message).with_help(help))
}
