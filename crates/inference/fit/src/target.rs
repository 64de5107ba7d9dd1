//! A Stan model as the sampler's density.

use std::sync::atomic::{AtomicBool, Ordering};

use rand::RngExt;
use stan_diagnostics::Diagnostic;
use stan_engine::{Model, Stop, Worker};
use stan_nuts::{Density, Failure, Random, Stopped};

use crate::Start;
use crate::codes::NO_START;
use crate::warnings::whole_model;

const ATTEMPTS: usize = 100;
const USUAL_RADIUS: f64 = 2.0;

/// Set by the caller, or by a chain that has failed.
#[derive(Clone, Copy)]
pub struct Halt<'a> {
    pub cancelled: &'a AtomicBool,
    pub failed: &'a AtomicBool,
}

impl Halt<'_> {
    pub fn is_set(self) -> bool {
        self.cancelled.load(Ordering::Relaxed) | self.failed.load(Ordering::Relaxed)
    }
}

pub struct Target<'a> {
    pub model: &'a Model,
    pub worker: Worker<'a>,
    pub init: &'a Start,
    pub halt: Halt<'a>,
    /// Why this chain stopped, unless it was told to.
    pub errors: Vec<Diagnostic>,
}

impl Target<'_> {
    #[cold]
    pub fn failure(&mut self, stop: Stop) -> Failure {
        match stop {
            Stop::Rejected => return Failure::Rejected,
            Stop::Failed(error) => drop(self.fail([*error])),
            Stop::Cancelled => {}
        }
        Failure::Fatal
    }

    fn fail(&mut self, errors: impl IntoIterator<Item = Diagnostic>) -> Stopped {
        self.errors.extend(errors);
        self.halt.failed.store(true, Ordering::Relaxed);
        Stopped
    }

    fn is_valid(&mut self, position: &[f64]) -> Result<bool, Stopped> {
        let mut gradient = vec![0.0; position.len()];
        match self.evaluate(position, &mut gradient) {
            Ok(height) => Ok(height.is_finite() && gradient.iter().all(|slope| slope.is_finite())),
            Err(Failure::Rejected) => Ok(false),
            Err(Failure::Fatal) => Err(Stopped),
        }
    }

    fn no_start(&self, position: &[f64], attempts: usize) -> Diagnostic {
        let mut error = self.model.explain(position).unwrap_or_else(|| {
            let place = whole_model(self.model.program());
            Diagnostic::error(&NO_START, place, "the log density or its gradient is not finite")
        });
        error.message = format!("sampling cannot start: {}", error.message);
        let tried = match attempts {
            1 => "the given starting point fails; choose another with --init".to_owned(),
            _ => format!(
                "all {attempts} random starting points failed. Check the data, and declare bounds \
                 that keep each parameter where the model allows it, or give a start with --init"
            ),
        };
        error.help.get_or_insert(tried);
        error
    }
}

impl Density for Target<'_> {
    fn dimension(&self) -> usize {
        self.model.dimension()
    }

    fn nanoseconds(&self) -> f64 {
        self.model.gradient_cost()
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        if self.halt.is_set() {
            return Err(Failure::Fatal);
        }
        self.worker.log_density(position, gradient).map_err(|stop| self.failure(stop))
    }

    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        let (mut first, mut attempts) = (Vec::new(), 0);
        while attempts < ATTEMPTS {
            let radius = match self.init {
                Start::Radius(radius) => *radius,
                _ => USUAL_RADIUS * 0.9f64.powi(attempts.saturating_sub(ATTEMPTS / 2) as i32),
            };
            position.fill_with(|| radius * random.random_range(-1.0..1.0));
            let mut errors = Vec::new();
            if let Start::File(file) = self.init
                && !self.model.read_initial_values(file, position, &mut errors)
            {
                return Err(self.fail(errors));
            }
            if position == first {
                break;
            }
            if self.is_valid(position)? {
                return Ok(());
            }
            if first.is_empty() {
                first = position.to_vec();
            }
            attempts += 1;
        }
        let error = self.no_start(&first, attempts);
        Err(if self.halt.is_set() { Stopped } else { self.fail([error]) })
    }
}
