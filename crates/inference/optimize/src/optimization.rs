//! The iterations that all three algorithms share.

use stan_density::{Counted, Density, Point, Secant, Stopped};
use stan_linalg::dot;

use crate::curvature::Curvature;
use crate::line_search::{Outcome, search_line};
use crate::scales::scales;
use crate::{Ending, LimitedMemory, Optimizer};

/// A search's first trial moves a coordinate by at most its own size and this. A longer leap may
/// land where a transform has saturated, and no gradient leads back.
const REACH: f64 = 3.0;
/// That of a move by a thousandth of a standard deviation.
const WORTHWHILE_GAIN: f64 = 1e-6;

/// A line of the optimiser's log.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Iteration {
    /// The start is 0.
    pub number: usize,
    pub log_density: f64,
    pub step_norm: f64,
    pub gradient_norm: f64,
    /// The multiple of the direction that was taken, and the one that was tried first.
    pub alpha: f64,
    pub alpha0: f64,
    /// Since the start.
    pub evaluations: usize,
    /// The line search failed, and was repeated along the gradient.
    pub was_reset: bool,
}

pub struct Optimization {
    pub settings: Optimizer,
    pub point: Point,
    pub iteration: Iteration,
    curvature: Curvature,
    direction: Option<Vec<f64>>,
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

impl Optimization {
    pub fn new(settings: Optimizer, point: Point) -> Optimization {
        let iteration = Iteration {
            log_density: point.log_density,
            gradient_norm: norm(&point.gradient),
            evaluations: 1,
            ..Iteration::default()
        };
        let curvature = Curvature::unknown(&settings, point.position.len());
        Optimization { settings, point, iteration, curvature, direction: None }
    }

    /// Present for L-BFGS.
    pub fn memory(&self) -> Option<&LimitedMemory> {
        if let Curvature::Limited(memory) = &self.curvature { Some(memory) } else { None }
    }

    /// Iterates to the end, and calls `visit` after each move. It can go on with other settings.
    pub fn run(
        &mut self,
        density: &mut dyn Density,
        visit: &mut dyn FnMut(&Optimization, &mut dyn Density) -> Result<(), Stopped>,
    ) -> Result<Ending, Stopped> {
        if self.iteration.gradient_norm == 0.0 {
            return Ok(Ending::Gradient);
        }
        while self.iteration.number < self.settings.iterations {
            let (before, mut gradients) = (self.iteration, 0);
            let stuck = self.advance(&mut Counted { density, gradients: &mut gradients })?;
            self.iteration.evaluations += gradients as usize;
            if let Some(ending) = stuck {
                return Ok(ending);
            }
            visit(self, density)?;
            if let Some(ending) = self.tolerance_met(before.log_density) {
                return Ok(ending);
            }
        }
        Ok(Ending::Iterations)
    }

    /// Measures the coordinates' scales. If they show that there is more to gain, it says so, and
    /// will go on from them by L-BFGS.
    pub fn rescale(&mut self, density: &mut dyn Density) -> Result<bool, Stopped> {
        let variances = scales(density, &self.point)?.iter().map(|scale| scale * scale).collect();
        let memory = LimitedMemory::new(variances, &self.settings);
        let direction = memory.solve(&self.point.gradient);
        let has_more = dot(&direction, &self.point.gradient) > WORTHWHILE_GAIN;
        if has_more {
            (self.curvature, self.direction) = (Curvature::Limited(memory), Some(direction));
        }
        Ok(has_more)
    }

    /// Moves uphill, or says why it cannot.
    fn advance(&mut self, density: &mut dyn Density) -> Result<Option<Ending>, Stopped> {
        if self.iteration.number == 0 && self.direction.is_none() {
            self.direction = self.curvature.direction(density, &self.point)?;
        }
        let mut was_reset = false;
        let (next, alpha, alpha0) = loop {
            let direction = self.direction.as_ref().unwrap_or(&self.point.gradient);
            let wanted = if self.direction.is_some() { 1.0 } else { self.settings.init_alpha };
            let room = |(at, along): (&f64, &f64)| (REACH + at.abs()) / along.abs();
            let alpha0 = self.point.position.iter().zip(direction).map(room).fold(wanted, f64::min);
            match search_line(density, &self.point, direction, alpha0)? {
                Outcome::Moved(next, alpha) => break (next, alpha, alpha0),
                _ if self.direction.is_some() => (self.direction, was_reset) = (None, true),
                Outcome::AtTop => return Ok(Some(Ending::Objective)),
                Outcome::Failed => return Ok(Some(Ending::LineSearch)),
            }
        };
        self.iteration = Iteration {
            number: self.iteration.number + 1,
            log_density: next.log_density,
            step_norm: alpha * norm(self.direction.as_ref().unwrap_or(&self.point.gradient)),
            gradient_norm: norm(&next.gradient),
            alpha,
            alpha0,
            was_reset,
            ..self.iteration
        };
        if was_reset {
            self.curvature = Curvature::unknown(&self.settings, next.position.len());
        }
        if let Some(secant) = Secant::between(&self.point, &next) {
            self.curvature.learn(secant);
        }
        self.point = next;
        self.direction = self.curvature.direction(density, &self.point)?;
        Ok(None)
    }

    fn tolerance_met(&self, earlier_height: f64) -> Option<Ending> {
        let (settings, now) = (&self.settings, &self.iteration);
        let gain = now.log_density - earlier_height;
        let rounding = f64::EPSILON * now.log_density.abs().max(1.0);
        let promise = self.direction.as_ref().map(|along| dot(along, &self.point.gradient));
        let promises_little = promise.is_some_and(|it| it.abs() < settings.tol_rel_grad * rounding);
        let tests = [
            (gain < settings.tol_obj, Ending::Objective),
            (now.gradient_norm < settings.tol_grad || now.gradient_norm == 0.0, Ending::Gradient),
            (now.step_norm < settings.tol_param, Ending::Step),
            (gain < settings.tol_rel_obj * rounding, Ending::RelativeObjective),
            (promises_little, Ending::RelativeGradient),
        ];
        tests.into_iter().find_map(|(is_met, ending)| is_met.then_some(ending))
    }
}
