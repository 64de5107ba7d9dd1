//! A Stan model as the sampler's density.

use std::sync::atomic::{AtomicBool, Ordering};

use stan_approximate::Pathfinder;
use stan_density::{Density, Failure, NoStart, Point, Random, Stopped, find_start};
use stan_diagnostics::Diagnostic;
use stan_engine::{Model, Rng, Stop, Worker};

use crate::Start;
use crate::codes::NO_START;
use crate::warnings::whole_model;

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

impl Start {
    /// Looks for a valid point of this kind. Mistakes in a file of values go to `errors`.
    pub(crate) fn find(
        &self,
        density: &mut dyn Density,
        model: &Model,
        random: &mut Random,
        errors: &mut Vec<Diagnostic>,
    ) -> Result<Result<Point, NoStart>, Stopped> {
        let radius = if let Start::Radius(radius) = self { Some(*radius) } else { None };
        find_start(density, random, radius, &mut |position| match self {
            Start::File(file) if !model.read_initial_values(file, position, errors) => Err(Stopped),
            _ => Ok(()),
        })
    }
}

pub struct Target<'a> {
    pub model: &'a Model,
    pub worker: Worker<'a>,
    pub init: &'a Start,
    pub halt: Halt<'a>,
    /// Why this chain stopped, unless it was told to.
    pub errors: Vec<Diagnostic>,
    /// What the density is for, such as "sampling".
    activity: &'static str,
}

impl<'a> Target<'a> {
    pub fn new(model: &'a Model, init: &'a Start, halt: Halt<'a>, activity: &'static str) -> Self {
        Target { model, worker: model.worker(), init, halt, errors: Vec::new(), activity }
    }

    /// The model's columns at a point. Those that fail are NaN.
    pub fn values(&mut self, position: &[f64], random: &mut Rng) -> Result<Vec<f64>, Stopped> {
        let mut values = vec![f64::NAN; self.model.column_count()];
        let outcome = self.worker.values(position, random, &mut values);
        let is_fatal = outcome.is_err_and(|stop| self.failure(stop) == Failure::Fatal);
        if is_fatal || self.halt.is_set() { Err(Stopped) } else { Ok(values) }
    }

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

    fn no_start(&self, position: &[f64], attempts: usize) -> Diagnostic {
        let mut error = self.model.explain(position).unwrap_or_else(|| {
            let place = whole_model(self.model.program());
            Diagnostic::error(&NO_START, place, "the log density or its gradient is not finite")
        });
        error.message = format!("{} cannot start: {}", self.activity, error.message);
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
        let (model, start, mut errors) = (self.model, self.init, Vec::new());
        match start.find(self, model, random, &mut errors) {
            Ok(Ok(point)) if matches!(start, Start::Pathfinder) => {
                position.copy_from_slice(&Pathfinder::default().one_draw(self, point, random)?);
                return Ok(());
            }
            Ok(Ok(point)) => {
                position.copy_from_slice(&point.position);
                return Ok(());
            }
            Ok(Err(NoStart { first, attempts })) => errors = vec![self.no_start(&first, attempts)],
            Err(Stopped) => {}
        }
        Err(if self.halt.is_set() { Stopped } else { self.fail(errors) })
    }
}
