//! Fitting many simulated data sets, one on each thread.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::RngExt;
use stan_diagnostics::{Diagnostic, Group, Severity};
use stan_engine::{Model, Wanted};
use stan_posterior::{Recovery, selects, statistic};
use stan_program::{BlockKind, Constraint};
use stan_run_options::RunOptions;
use stan_run_options::simulation_codes::{NOT_SIMULATED, PRIOR_READS_DATA};

use super::{Replicate, Simulator, Study};
use crate::codes::{HIGH_PARETO_K, LOG_LIK_NOT_FINITE};
use crate::run::thread_pool;
use crate::warnings::whole_model;
use crate::{FileError, Job, interruption};

impl Simulator<'_> {
    /// Studies the chosen variables or elements; by default the parameters and the log density.
    /// `finished` is called for each replicate, on any thread.
    pub fn calibrate(
        &self,
        numbers: RangeInclusive<u32>,
        choices: &[String],
        finished: &(dyn Fn() + Sync),
        findings: &mut Vec<Diagnostic>,
    ) -> Result<Study, FileError> {
        let (job, names) = (self.job, self.quantities(choices));
        let (next, last) = (AtomicU64::new((*numbers.start()).into()), u64::from(*numbers.end()));
        let is_cancelled = || job.cancel.load(Ordering::Relaxed);
        // Each fit waits on a pool of its own, so the threads take numbers and steal no work.
        let shares = thread_pool(job.options, numbers.clone().count())?.broadcast(|_| {
            let mut replicates = Vec::new();
            while let number = next.fetch_add(1, Ordering::Relaxed)
                && number <= last
            {
                let replicate = self.fit_replicate(number as u32, &names);
                if is_cancelled() {
                    break;
                }
                replicates.push(replicate);
                finished();
            }
            replicates
        });
        let mut replicates: Vec<Replicate> = shares.into_iter().flatten().collect();
        replicates.sort_by_key(|replicate| replicate.number);
        if is_cancelled() {
            let message =
                format!("the calibration was stopped after {} replicates", replicates.len());
            findings
                .push(Diagnostic { message, ..interruption(job.model.program(), job.options, 0) });
        } else if let Some(first) = replicates.iter().find(|each| each.failure.is_none()) {
            findings.extend(self.prior_reads_data(first.number));
        }
        let given = self.given.iter().map(|(id, value)| (&*job.model.program()[*id].name, value));
        let given = (!self.given.is_empty()).then(|| stan_data::to_json(given));
        Ok(Study { design: Study::design_of(job), given, names, replicates })
    }

    fn quantities(&self, choices: &[String]) -> Vec<String> {
        let model = self.job.model;
        let columns = model.columns().into_iter();
        let is_chosen = |name: &str, is_usual| match choices {
            [] => is_usual,
            _ => choices.iter().any(|choice| selects(choice, name)),
        };
        // It shows faults that no single parameter does. A unit vector's length enters it too.
        let mut declarations = model.program().declarations(BlockKind::Parameters);
        let has_density = !declarations.any(|it| *it.ty.constraint() == Constraint::UnitVector)
            && is_chosen(statistic::LOG_DENSITY, self.given.is_empty());
        let chosen = columns.filter(|it| is_chosen(&it.name, it.block == BlockKind::Parameters));
        let density = has_density.then(|| statistic::LOG_DENSITY.to_owned());
        density.into_iter().chain(chosen.map(|column| column.name)).collect()
    }

    fn fit_replicate(&self, number: u32, names: &[String]) -> Replicate {
        let failed = |error: Box<Diagnostic>| Replicate {
            failure: Some(error.message),
            ..Replicate::default()
        };
        Replicate {
            seed: self.job.seed(),
            number,
            ..self.recover(number, names).unwrap_or_else(failed)
        }
    }

    fn recover(&self, number: u32, names: &[String]) -> Result<Replicate, Box<Diagnostic>> {
        let (truth, model, mut rng) = self.replicate(number)?;
        let model = broken_on_request(model);
        if model.parameter_shapes() != self.job.model.parameter_shapes() {
            let message = "the number of parameters depends on the observations";
            let place = whole_model(model.program());
            return Err(Box::new(Diagnostic::error(&NOT_SIMULATED, place, message)));
        }
        // Bounds may follow the data, so the same values may lie at another point.
        let point = model.unconstrain(&self.job.model.constrain(&truth)?)?;
        let (mut worker, mut truths) = (model.worker(), vec![f64::NAN; model.column_count()]);
        let log_density = worker.log_density(&point, &mut point.clone()).unwrap_or(f64::NAN);
        worker.values(&point, &mut rng, &mut truths).map_err(|stop| self.stopped(stop))?;

        let options = &RunOptions {
            seed: Some(rng.random()),
            threads: Some(1),
            output_dir: None,
            overwrite: None,
            save: None,
            ..self.job.options.clone()
        };
        let (draws, findings) =
            self.draws_of(self.sample(&Job { model: &model, options, ..self.job.clone() }))?;
        let statistics = draws.names.len() - truths.len();
        // The names are in the order of the columns.
        let mut columns = draws.names.iter().enumerate();
        let recovery = |name: &String| {
            let (column, _) = columns.find(|(_, other)| *other == name)?;
            let truth = column.checked_sub(statistics).map_or(log_density, |at| truths[at]);
            Recovery::of(truth, draws.column(column).collect(), rng.random())
        };
        let is_about_sampling = |found: &&Diagnostic| {
            (found.severity, found.code.group) == (Severity::Warning, Group::Sampler)
                && ![&HIGH_PARETO_K, &LOG_LIK_NOT_FINITE].contains(&found.code)
        };
        let warnings = findings.iter().filter(is_about_sampling).map(|it| it.code.name.to_owned());
        let (recoveries, warnings) = (names.iter().map(recovery).collect(), warnings.collect());
        Ok(Replicate { recoveries, warnings, ..Replicate::default() })
    }

    /// A prior statement whose value at the truth changes with the simulated data.
    fn prior_reads_data(&self, number: u32) -> Option<Diagnostic> {
        self.given.is_empty().then_some(())?;
        let (truth, model, mut rng) = self.replicate(number).ok()?;
        let simulated = model.observations(Some(&truth)).ok()?;
        let [before, after] = [&self.observations, &simulated].map(|observations| {
            let mut predictor = observations.worker();
            let terms = predictor.predict(&truth, Wanted::Terms, &mut rng).ok()?;
            let statements = observations.priors().iter().map(|prior| prior.statement);
            Some(Vec::from_iter(statements.zip(terms.log_priors.iter().copied())))
        });
        let after = after?;
        let (statement, _) = before?.into_iter().find(|&(statement, before)| {
            let differs = |after: f64| (before - after).abs() > 1e-8 * (1.0 + before.abs());
            after.iter().any(|&(other, after)| other == statement && differs(after))
        })?;
        let message = "this prior changes with the observations, so the ranks need not be uniform";
        Some(Diagnostic::warning(&PRIOR_READS_DATA, statement, message))
    }
}

/// Debug builds fit without the Jacobian on request, so that tests can see calibration catch it.
fn broken_on_request(model: Model) -> Model {
    if !cfg!(debug_assertions) || std::env::var_os("STAN_LS_BREAK_SAMPLER").is_none() {
        return model;
    }
    let mut settings = model.settings().clone();
    settings.terms.jacobian = false;
    model.with_settings(settings)
}
