//! Sampling from a model.

use std::path::Path;
use std::time::Instant;

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, FileId};
use stan_fit::{DrawsFrom, Fit, Job, Progress, Start};
use stan_posterior::USUAL_PROBABILITIES;
use stan_posterior::statistic::LOG_DENSITY;
use stan_run_options::{Init, RunOptions};

use crate::stack::DeepStack;
use crate::{Error, Findings, Model};

const INIT_FILE: FileId = FileId(u32::MAX - 16);

pub struct Sample {
    pub fit: Fit,
    /// The model's warnings and the sampler's. An error among them says that the run was cancelled.
    pub findings: Findings,
}

impl Model {
    /// Samples and summarises. What `options` leaves open comes from the model's own.
    pub fn sample(&self, options: RunOptions) -> Result<Sample, Error> {
        self.sample_with(options, &USUAL_PROBABILITIES, &mut |_| {})
    }

    /// As [`Model::sample`], with the quantiles to summarise, and a function that is called on this
    /// thread ten times a second.
    pub fn sample_with(
        &self,
        options: RunOptions,
        probabilities: &[f64],
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<Sample, Error> {
        self.sample_from(
            &self.0.engine,
            &options.or(self.0.loaded.run.clone()),
            probabilities,
            progress,
        )
    }

    /// Samples from this model or one derived from it, with exactly these options.
    pub(crate) fn sample_from(
        &self,
        model: &stan_engine::Model,
        options: &RunOptions,
        probabilities: &[f64],
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<Sample, Error> {
        let sampled = self.with_job(options, probabilities, self.warnings(), |job, diagnostics| {
            let outcome = self.run_reviewed(&Job { model, ..job.clone() }, progress)?;
            diagnostics.extend(outcome.diagnostics);
            Ok(outcome.fit)
        });
        sampled.map(|(fit, findings)| Sample { fit, findings })
    }

    /// As [`Model::sample_with`], without the observations. The draws are exact where the program
    /// allows, and end with statistics of the data that each predicts.
    pub fn sample_prior(
        &self,
        options: RunOptions,
        probabilities: &[f64],
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<Sample, Error> {
        self.require_bounds()?;
        let options = &options.or(self.0.loaded.run.clone());
        let sampled = self.with_job(options, probabilities, self.warnings(), |job, diagnostics| {
            let outcome = stan_fit::run_prior(job, progress)?;
            diagnostics.extend(outcome.diagnostics);
            Ok(outcome.fit)
        });
        sampled.map(|(fit, findings)| Sample { fit, findings })
    }

    /// Runs `work` on a deep stack, and adds what it finds. Where it gives nothing, that is the error.
    pub(crate) fn with_job<T>(
        &self,
        options: &RunOptions,
        probabilities: &[f64],
        mut findings: Findings,
        work: impl FnOnce(&Job, &mut Vec<Diagnostic>) -> Result<Option<T>, Error>,
    ) -> Result<(T, Findings), Error> {
        let now = Instant::now();
        options.mistakes().next().map_or(Ok(()), Err)?;
        if !probabilities.iter().all(|probability| (0.0..=1.0).contains(probability)) {
            return Err(Error::Call("a quantile's probability lies from 0 to 1".to_owned()));
        }
        self.require_variables(options.save.as_deref().unwrap_or_default())?;
        let Some(start) = self.start(options.init.as_ref(), 0, &mut findings)? else {
            return Err(Error::Model(findings));
        };
        let job = Job {
            model: &self.0.engine,
            draws_from: DrawsFrom::Posterior,
            name: &stan_project::model_name(self.path()),
            labels: self.labels(),
            sources: &self.0.loaded.program_files,
            checked: &self.0.loaded.reviewed_variables(),
            options,
            start,
            control: None,
            probabilities,
            cancel: self.0.cancel.clone(),
            started: now.checked_sub(self.0.loading_time).unwrap_or(now),
        };
        let mut diagnostics = Vec::new();
        let result = DeepStack::new()?.run(|| work(&job, &mut diagnostics))?;
        findings.diagnostics.extend(self.findings(diagnostics).diagnostics);
        match result {
            Some(result) => Ok((result, findings)),
            None => Err(Error::Model(findings)),
        }
    }

    fn require_variables(&self, saved: &[String]) -> Result<(), Error> {
        let variables: Vec<&str> = self.variables().chain([LOG_DENSITY]).collect();
        match saved.iter().find(|name| !variables.contains(&name.as_str())) {
            None => Ok(()),
            Some(name) => Err(Error::Call(format!(
                "--save takes whole variables of the draws, and `{name}` is not one; they are {}",
                variables.join(", ")
            ))),
        }
    }

    /// Each `number` keeps its own file among the findings' sources.
    pub(crate) fn start(
        &self,
        init: Option<&Init>,
        number: u32,
        findings: &mut Findings,
    ) -> Result<Option<Start>, Error> {
        Ok(match init {
            None => Some(Start::Usual),
            Some(Init::Radius(radius)) => Some(Start::Radius(*radius)),
            Some(Init::Pathfinder) => Some(Start::Pathfinder),
            Some(Init::File(path)) => {
                let id = if number == 0 { INIT_FILE } else { FileId(u32::MAX / 2 + number) };
                self.read_values(path, id, findings)?.map(|file| Start::File(file.into()))
            }
        })
    }

    /// Where a file of the parameters' values has mistakes, they join the findings and there is nothing.
    pub(crate) fn read_values(
        &self,
        path: &Path,
        id: FileId,
        findings: &mut Findings,
    ) -> Result<Option<DataFile>, Error> {
        let (source, parsed) = DeepStack::new()?.run(|| self.0.loaded.read_values(path, id))?;
        findings.sources.insert(id, source);
        Ok(parsed.map_err(|errors| findings.diagnostics.extend(errors)).ok())
    }
}
