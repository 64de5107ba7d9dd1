//! Work on a model that needs one density and no draws.

use std::sync::atomic::{AtomicBool, Ordering};

use rand::SeedableRng;
use stan_density::{Point, Random, Stopped};
use stan_diagnostics::Diagnostic;
use stan_engine::{Model, Settings, Terms};

use crate::Job;
use crate::codes::{INTERRUPTED, TOO_MANY_PARAMETERS};
use crate::run::given_start;
use crate::target::{Halt, Target};
use crate::warnings::whole_model;

/// A matrix of this order takes 200 MB.
const MOST_DENSE_COORDINATES: usize = 5_000;

impl Job<'_> {
    /// The random numbers of the path or start with this number, counted from 0.
    pub(crate) fn random(&self, number: usize) -> Random {
        let mut streams = stan_engine::Rng::seed_from_u64(self.seed());
        streams.set_stream(u64::from(self.options.chain_ids().start) + number as u64);
        Random::from_rng(&mut streams)
    }
}

/// Gives nothing where the work stopped, and the diagnostics then say why.
pub(crate) fn on_target<T>(
    job: &Job,
    terms: Terms,
    activity: &'static str,
    diagnostics: &mut Vec<Diagnostic>,
    mut work: impl FnMut(&mut Target) -> Result<T, Stopped>,
) -> Option<T> {
    let mut model = job.model.with_settings(Settings { terms, ..job.model.settings().clone() });
    let start = given_start(job, &model, diagnostics)?;
    model.accelerate_density(start.as_deref());
    let failed = AtomicBool::new(false);
    loop {
        let (halt, known) =
            (Halt { cancelled: &job.cancel, failed: &failed }, model.disagreements());
        let mut target = Target::new(&model, &job.start, halt, activity);
        target.worker.compare_soon();
        let outcome = work(&mut target);
        // The faulty plan is no longer used, so this happens once at most.
        if model.disagreements().len() > known.len() {
            failed.store(false, Ordering::Relaxed);
            continue;
        }
        diagnostics.extend(known);
        if outcome.is_err() && target.errors.is_empty() {
            let place = whole_model(model.program());
            diagnostics.push(Diagnostic::error(
                &INTERRUPTED,
                place,
                format!("{activity} was stopped"),
            ));
        }
        diagnostics.extend(target.errors);
        return outcome.ok();
    }
}

/// The point at which the job's first path or optimisation starts.
pub fn starting_point(job: &Job, diagnostics: &mut Vec<Diagnostic>) -> Option<Vec<f64>> {
    on_target(job, Terms::default(), "the search for a valid point", diagnostics, |target| {
        Ok(Point::start(target, &mut job.random(0))?.position)
    })
}

/// The error for a method that needs a matrix over all the coordinates, where they are too many.
pub(crate) fn too_dense(model: &Model, method: &str, instead: &str) -> Option<Diagnostic> {
    let dimension = model.dimension();
    let message = format!(
        "{method} takes at most {MOST_DENSE_COORDINATES} parameters, and this model has {dimension}"
    );
    let error = Diagnostic::error(&TOO_MANY_PARAMETERS, whole_model(model.program()), message);
    (dimension > MOST_DENSE_COORDINATES).then(|| error.with_help(format!("use {instead}")))
}
