//! Finding where the sum over a count with no upper bound may end.
//!
//! Loading raises the cut-off until the data are possible, and then until a short run stays clear of
//! it. A full run checks it again, and starts anew if its draws come too near.

use std::sync::Arc;

use stan_diagnostics::Diagnostic;
use stan_engine::{Settings, Stop};
use stan_fit::{Fit, Job, Progress, RunOutcome};
use stan_posterior::statistic::LOG_DENSITY;
use stan_project::Cutoff;
use stan_run_options::RunOptions;

use crate::{Error, Model};

/// The most weight that a cut-off may have. A short run sees less of the tail, so it allows less.
const IN_SHORT_RUN: f64 = 1e-5;
const IN_FULL_RUN: f64 = 1e-3;
/// Each rise is by half, so the search covers a factor of about 130.
const MOST_RISES: usize = 12;
/// Past this cut-off, data that are still impossible after so many steps are taken to be wrong.
const MODEST_CUTOFF: i32 = 200;
const MOST_STEPS: usize = 3_000_000;

const UNSETTLED: &str = "its posterior reaches every cut-off that was tried";

/// The posterior means of a fit's columns, saved or not.
pub(crate) fn means(fit: &Fit) -> Vec<(&str, f64)> {
    fit.summary.rows.iter().chain(&fit.unsaved).map(|row| (row.name.as_str(), row.mean)).collect()
}

fn raise(cutoff: &mut Cutoff) {
    cutoff.value = cutoff.value.saturating_add(cutoff.value / 2);
}

impl Model {
    /// For each count with no upper bound, its name and the value at which its sum ends.
    pub fn cutoffs(&self) -> Vec<(String, i32)> {
        self.0.loaded.cutoffs(&self.0.engine).into_iter().map(|it| (it.count, it.value)).collect()
    }

    /// The same cut-offs are found whatever the seed.
    pub(crate) fn with_cutoffs_found(mut self) -> Result<Model, Error> {
        let cutoffs = self.0.loaded.cutoffs(&self.0.engine);
        if cutoffs.is_empty() {
            return Ok(self);
        } else if self.0.loaded.with_cutoffs(&self.0.engine, &cutoffs).is_err() {
            self.require_bounds()?;
        }
        let Some(possible) = self.with_possible_data() else { return Ok(self) };
        let options = RunOptions {
            chains: Some(1),
            warmup: Some(120),
            draws: Some(100),
            max_treedepth: Some(7),
            seed: Some(1),
            threads: Some(1),
            save: Some(vec![LOG_DENSITY.to_owned()]),
            ..RunOptions::default()
        };
        let quiet = Settings { print: Arc::new(|_| {}), ..self.0.engine.settings().clone() };
        let possible = possible.with_settings(quiet);
        let (found, _) = self.with_job(&options, &[], self.warnings(), |job, diagnostics| {
            let job = Job { model: &possible, control: Default::default(), ..job.clone() };
            let (outcome, raised) = self.run_clear_of_cutoffs(&job, IN_SHORT_RUN, &mut |_| {})?;
            let is_refused = |found: &Diagnostic| found.code == &stan_rewrite::CANNOT_REWRITE;
            diagnostics.extend(outcome.diagnostics.into_iter().filter(is_refused));
            Ok(diagnostics.is_empty().then_some(raised))
        })?;
        self.0.engine = found.unwrap_or(possible).with_settings(self.0.engine.settings().clone());
        Ok(self)
    }

    /// With cut-offs one rise above the first that allow the data. `None` leaves a run to say why
    /// nothing does.
    fn with_possible_data(&self) -> Option<stan_engine::Model> {
        let (loaded, own) = (&self.0.loaded, &self.0.engine);
        let mut cutoffs = loaded.cutoffs(own);
        while cutoffs[0].value < i32::MAX {
            let budget = (cutoffs[0].value > MODEST_CUTOFF).then_some(MOST_STEPS);
            let settings = Settings { budget, print: Arc::new(|_| {}), ..own.settings().clone() };
            let model = loaded.with_cutoffs(own, &cutoffs).ok()?.with_settings(settings);
            cutoffs.iter_mut().for_each(raise);
            for seed in [0.0, 1.0] {
                let point: Vec<f64> =
                    (0..model.dimension()).map(|axis| ((axis + 1) as f64 * seed).sin()).collect();
                match model.worker().log_density(&point, &mut vec![0.0; point.len()]) {
                    Ok(f64::MIN..=f64::MAX) => return loaded.with_cutoffs(own, &cutoffs).ok(),
                    Ok(_) | Err(Stop::Rejected) => {}
                    Err(_) => return None,
                }
            }
        }
        None
    }

    /// Runs the job with ever higher cut-offs, until none has more than `most` weight. It also gives
    /// the model of the last run, if that is not the job's.
    fn run_clear_of_cutoffs(
        &self,
        job: &Job,
        most: f64,
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<(RunOutcome, Option<stan_engine::Model>), Error> {
        let (mut outcome, mut raised) = (stan_fit::run(job, progress)?, None);
        let mut cutoffs = self.0.loaded.cutoffs(job.model);
        // What is now in the output folder is this job's own.
        let options = &RunOptions { overwrite: Some(true), ..job.options.clone() };
        for rises in 0.. {
            let is_whole = !outcome.diagnostics.iter().any(Diagnostic::is_error);
            let Some(means) = outcome.fit.as_ref().filter(|_| is_whole).map(means) else { break };
            let cuts = |cutoff: &Cutoff| cutoff.weight(&means) > most;
            let Some(refusal) = cutoffs.iter().find(|it| cuts(it)).map(|it| it.refusal(UNSETTLED))
            else {
                break;
            };
            cutoffs.iter_mut().filter(|it| cuts(it)).for_each(raise);
            let model = self.0.loaded.with_cutoffs(job.model, &cutoffs);
            let Some(model) = model.ok().filter(|_| rises < MOST_RISES) else {
                return Ok((RunOutcome { diagnostics: vec![refusal], fit: None }, None));
            };
            outcome = stan_fit::run(
                &Job { model: raised.insert(model), options, ..job.clone() },
                progress,
            )?;
        }
        Ok((outcome, raised))
    }

    /// Samples as the job says, and adds what the sums over integers call for.
    pub(crate) fn run_reviewed(
        &self,
        job: &Job,
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<RunOutcome, Error> {
        // A model that leaves out observations cannot be loaded again.
        let (mut outcome, raised) = match std::ptr::eq(job.model, &self.0.engine) {
            true => self.run_clear_of_cutoffs(job, IN_FULL_RUN, progress)?,
            false => (stan_fit::run(job, progress)?, None),
        };
        let (model, means) =
            (raised.as_ref().unwrap_or(job.model), outcome.fit.as_ref().map(means));
        let warnings =
            self.0.loaded.review(model, means.map(Vec::into_iter), &mut outcome.diagnostics);
        outcome.diagnostics.splice(0..0, stan_fit::labelled(warnings, self.labels()));
        Ok(outcome)
    }

    /// For work without the observations, for which a cut-off that suits them would be wrong.
    pub(crate) fn require_bounds(&self) -> Result<(), Error> {
        let cutoffs = self.0.loaded.cutoffs(&self.0.engine);
        let refusal = |it: &Cutoff| it.refusal("only observations can show where its sum may end");
        cutoffs.first().map_or(Ok(()), |cutoff| Err(self.error(Some(refusal(cutoff).into()))))
    }
}
