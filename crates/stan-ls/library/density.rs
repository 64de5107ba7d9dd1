//! Evaluating a model at points.

use rand::SeedableRng;
use stan_engine::{Rng, Settings, Stop, Terms, Worker};

use crate::stack::DeepStack;
use crate::{Error, Findings, Model};

/// A model's log density, with the memory to evaluate it. Each thread needs its own.
pub struct Density<'a> {
    model: &'a Model,
    worker: Worker<'a>,
    stack: DeepStack,
    rng: Rng,
}

impl Model {
    /// The log density with these terms. The first call for each choice compiles the model.
    pub fn density(&self, terms: Terms) -> Result<Density<'_>, Error> {
        let (engine, mut stack) = (&self.0.engine, DeepStack::new()?);
        let slot = &self.0.compiled[usize::from(terms.jacobian)][usize::from(terms.constants)];
        let compile = || {
            let mut compiled =
                engine.with_settings(Settings { terms, ..engine.settings().clone() });
            compiled.accelerate(None);
            compiled
        };
        let compiled = slot.get_or_init(|| stack.run(compile));
        Ok(self.density_of(compiled, stack))
    }

    /// The sampler's log density, by the slow evaluator that defines the language.
    pub fn uncompiled_density(&self) -> Result<Density<'_>, Error> {
        Ok(self.density_of(&self.0.engine, DeepStack::new()?))
    }

    fn density_of<'a>(&'a self, engine: &'a stan_engine::Model, stack: DeepStack) -> Density<'a> {
        let rng = Rng::seed_from_u64(engine.settings().seed);
        Density { model: self, worker: engine.worker(), stack, rng }
    }
}

impl Density<'_> {
    /// Gives the log density at a point, and fills in its gradient. A point that the model rejects
    /// is an error that says why.
    pub fn gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, Error> {
        self.model.require_point(point)?;
        self.model.require_point(gradient)?;
        let answer = self.stack.run(|| self.worker.exact_log_density(point, gradient));
        answer.map_err(|error| self.model.error(error))
    }

    /// Every column of a draw at a point. Where generated quantities fail they are NaN, and
    /// [`Density::failures`] says why.
    pub fn draw(&mut self, point: &[f64]) -> Result<Vec<f64>, Error> {
        self.model.require_point(point)?;
        let mut columns = vec![0.0; self.model.0.engine.column_count()];
        let outcome = self.stack.run(|| self.worker.values(point, &mut self.rng, &mut columns));
        outcome.map(|()| columns).map_err(|stop| self.model.error(Stop::into_diagnostic(stop)))
    }

    /// Starts the random numbers of [`Density::draw`] afresh. They begin from the model's seed.
    pub fn reseed(&mut self, seed: u64) {
        self.rng = Rng::seed_from_u64(seed);
    }

    /// A warning for each place at which generated quantities have failed, and where the compiled
    /// model was found to disagree with the evaluator.
    pub fn failures(&self) -> Findings {
        let failures = self.worker.failures().into_iter().map(|(first, _)| first);
        self.model.findings(failures.chain(self.worker.model().disagreements()).collect())
    }

    /// The steps of the compiled model, for those who profile it.
    pub fn describe_plans(&self) -> String {
        self.worker.model().describe_plans()
    }
}
