//! Checking a fit against its data and its priors.

use stan_assess::{Assessment, Fitted};
use stan_diagnostics::{Diagnostic, FileId, Severity, Sources};
use stan_engine::Gap;
use stan_fit::{Fit, RunOutcome};
use stan_posterior::statistic::LOG_DENSITY;
use stan_program::{BlockKind, STACK_BYTES};
use stan_run_options::codes::HIGH_PARETO_K;

use crate::{Draws, Error, Findings, Model, RunOptions, Sample};

/// With fewer, no check could fail, and silence would pass for a good fit.
const FEWEST_DRAWS: usize = 100;
const COMPARED_DRAWS: usize = 20;
/// Clear of the numbers of the program's files and its data's.
const FIRST_FILE_OF_DRAWS: u32 = 1 << 30;

pub struct Assessed {
    pub assessment: Assessment,
    /// Warnings of the group `fit`, and hints on what could not be checked.
    pub findings: Findings,
}

impl Model {
    /// Checks draws from this model's posterior, which must hold all its parameters.
    pub fn assess(&self, fit: &Fit) -> Result<Assessed, Error> {
        self.with_fitted(&fit.draws, |fitted| {
            if fit.effort.is_none() {
                self.require_own_draws(fitted)?;
            }
            let assessment = stan_assess::assess(fitted).map_err(|stop| self.stopped(stop))?;
            let mut diagnostics = assessment.diagnostics();
            // The fit has warned already where the program has a `log_lik` of its own.
            diagnostics.retain(|found| found.code != &HIGH_PARETO_K || fit.summary.loo.is_none());
            let gaps =
                fitted.observations.gaps().iter().chain(fitted.observations.replicate_gaps());
            let hint = |gap: &Gap| Diagnostic { severity: Severity::Hint, ..gap.diagnostic() };
            diagnostics.extend(gaps.map(hint));
            Ok(Assessed { assessment, findings: self.findings(diagnostics) })
        })
    }

    /// Saved draws of this posterior have an `lp__` that is the model's, but for a constant and rounding.
    fn require_own_draws(&self, Fitted { draws, points, .. }: Fitted) -> Result<(), Error> {
        let Some(column) = draws.find(LOG_DENSITY) else { return Ok(()) };
        let (mut density, mut gradient) = (self.uncompiled_density()?, vec![0.0; self.dimension()]);
        let (mut saved, mut differences) = (Vec::new(), Vec::new());
        for (value, point) in
            draws.column(column).zip(points).step_by(points.len() / COMPARED_DRAWS)
        {
            saved.push(value);
            differences.push(value - density.gradient(point, &mut gradient)?);
        }
        let rounding = 1e-5 * saved[0].abs();
        let [spread, disagreement] = [saved, differences].map(|mut values| {
            values.sort_by(f64::total_cmp);
            values[values.len() * 3 / 4] - values[values.len() / 4]
        });
        match spread > 0.0 && disagreement > 0.1 * spread + rounding {
            true => Err(Error::Call(
                "the draws are not from this model's posterior, since their `lp__` is not its log \
                 density; the program or the data have changed, or they are draws of the prior"
                    .to_owned(),
            )),
            false => Ok(()),
        }
    }

    /// Options under which a run keeps the parameters, whatever else the model's own leave out.
    pub fn saving_parameters(&self) -> RunOptions {
        let (engine, program) = (&self.0.engine, self.0.engine.program());
        let mut save = self.0.loaded.run.save.clone();
        let names = engine.parameters().iter().map(|it| program[it.variable].name.to_string());
        save.iter_mut().for_each(|save| save.extend(names.clone()));
        RunOptions { save, ..RunOptions::default() }
    }

    /// What `summarise_files` read, as if this model had just sampled it. Draws that are known to be of
    /// other data are refused.
    pub fn saved_sample(&self, outcome: RunOutcome, sources: &Sources) -> Result<Sample, Error> {
        let mut findings = self.warnings();
        let moved = |file: FileId| FileId(FIRST_FILE_OF_DRAWS + file.0);
        sources
            .iter()
            .for_each(|(file, source)| findings.sources.insert(moved(file), source.clone()));
        findings.diagnostics.extend(outcome.diagnostics.into_iter().map(|mut found| {
            found.span.file = moved(found.span.file);
            found
        }));
        let Some(fit) = outcome.fit else { return Err(Error::Model(findings)) };
        let engine = &self.0.engine;
        let data = engine.program().declarations(BlockKind::Data).map(|it| it.variable);
        if let Some(variable) = fit.provenance.data.conflict(&stan_fit::fingerprints(engine, data))
        {
            return Err(Error::Call(format!(
                "the draws were fitted to other values of `{variable}`"
            )));
        }
        Ok(Sample { fit, findings })
    }

    /// Does the work on the model's threads, which have deep stacks.
    pub(crate) fn with_fitted<T: Send>(
        &self,
        draws: &Draws,
        work: impl FnOnce(Fitted) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        if !draws.method.may_be_posterior() {
            let origin = draws.method.origin();
            return Err(Error::Call(format!(
                "these draws are {origin}, and not from the posterior"
            )));
        }
        if draws.count() < FEWEST_DRAWS {
            let count = draws.count();
            return Err(Error::Call(format!(
                "{count} draws are too few; take at least {FEWEST_DRAWS}"
            )));
        }
        let (model, labels) = (&self.0.engine, self.labels());
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
        let pool = pool.num_threads(self.0.loaded.run.threads.unwrap_or(0)).build();
        pool.map_err(|error| Error::Call(format!("cannot start threads: {error}")))?.install(|| {
            let points = &self.points(draws)?.concat();
            let observations = &self.observations(Some(&points[0]))?;
            work(Fitted { model, observations, draws, points, labels, seed: model.settings().seed })
        })
    }
}
