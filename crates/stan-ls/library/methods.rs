//! Modes and approximations, which are quicker than sampling and tell less.

use stan_fit::{Approximation, Details, DrawsFrom, Fit, Job, Mode, Optimizing, Progress};
use stan_optimize::Iteration;
use stan_run_options::{Approximate, Init, RunOptions};

use crate::{Error, Findings, Model};

/// Of all paths together. They take 50 bytes each.
const MOST_PATH_DRAWS: usize = 100_000_000;

pub struct Optimized {
    pub mode: Mode,
    /// The model's warnings, and what speaks against the mode.
    pub findings: Findings,
}

pub struct Approximated {
    /// Its summary has the Pareto k.
    pub fit: Fit,
    pub findings: Findings,
    pub details: Details,
}

impl Model {
    /// Finds the mode. Of the options it reads `seed`, `init` and `first_chain_id`.
    pub fn optimize(
        &self,
        options: RunOptions,
        settings: &Optimizing,
        observe: &mut dyn FnMut(&Iteration),
    ) -> Result<Optimized, Error> {
        let options = options.or(self.0.loaded.run.clone());
        let found = self.with_job(&options, &[], self.warnings(), |job, diagnostics| {
            let mode = stan_fit::optimize(job, settings, observe, diagnostics);
            // The sums over integers are judged at the mode, as a run's are at its means.
            let names = if job.checked.is_empty() { Vec::new() } else { self.columns() };
            let named = |mode: &Mode| names.iter().map(String::as_str).zip(mode.values.clone());
            let warnings = self.0.loaded.review(job.model, mode.as_ref().map(named), diagnostics);
            diagnostics.extend(stan_fit::labelled(warnings, self.labels()));
            Ok(mode)
        });
        found.map(|(mode, findings)| Optimized { mode, findings })
    }

    /// Draws from an approximation and summarises. It says itself how many draws there are, so the
    /// options for chains are not read. `inits` may give each of Pathfinder's paths its own start.
    pub fn approximate(
        &self,
        options: RunOptions,
        approximation: &Approximation,
        inits: &[Init],
        probabilities: &[f64],
        progress: &mut dyn FnMut(&[Progress]),
    ) -> Result<Approximated, Error> {
        match approximation {
            Approximation::Laplace(laplace) => {
                laplace.mode.iter().try_for_each(|mode| self.require_point(mode))?;
            }
            Approximation::Pathfinder(it)
                if it.paths.saturating_mul(it.path_draws) > MOST_PATH_DRAWS =>
            {
                return Err(Error::Call(format!(
                    "the paths may have {MOST_PATH_DRAWS} draws in all"
                )));
            }
            Approximation::Pathfinder(it) if it.paths == 0 || it.path_draws == 0 => {
                return Err(Error::Call("Pathfinder needs a path, and a draw from it".to_owned()));
            }
            _ => {}
        }
        let options = RunOptions {
            chains: Some(1),
            draws: Some(approximation.draws()),
            thin: Some(1),
            ..options.or(self.0.loaded.run.clone())
        };
        let (mut findings, mut starts) = (self.warnings(), Vec::new());
        for (init, number) in inits.iter().zip(1..) {
            match self.start(Some(init), number, &mut findings)? {
                Some(start) => starts.push(start),
                None => return Err(Error::Model(findings)),
            }
        }
        let (mut fit, findings) =
            self.with_job(&options, probabilities, findings, |job, found| {
                let draws_from = DrawsFrom::Approximation(approximation, &starts);
                let outcome = self.run_reviewed(&Job { draws_from, ..job.clone() }, progress)?;
                found.extend(outcome.diagnostics);
                Ok(outcome.fit)
            })?;
        let details = fit.details.take().expect("an approximation has its details");
        Ok(Approximated { fit, findings, details })
    }

    /// An approximation as `run` has it, for the model's own options.
    pub fn usual_approximation(&self, method: Approximate) -> Approximation {
        Approximation::usual(method, &self.0.loaded.run)
    }

    /// A valid point, as the options' `seed` and `init` choose it.
    pub fn starting_point(&self, options: RunOptions) -> Result<Vec<f64>, Error> {
        let options = options.or(self.0.loaded.run.clone());
        let findings = self.findings(Vec::new());
        let found = self.with_job(&options, &[], findings, |job, diagnostics| {
            Ok(stan_fit::starting_point(job, diagnostics))
        });
        found.map(|(point, _)| point)
    }
}
