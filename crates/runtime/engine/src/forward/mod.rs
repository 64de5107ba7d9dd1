//! Exact draws from a prior: each parameter in turn, given those that its distribution reads.
//!
//! A trace says which distribution each number of the parameters has, and how the arguments are
//! computed. That reading is then put to the test: at every draw, the density of what was drawn
//! must be the same multiple of the program's own prior density.

mod computation;
mod conditional;
mod flat;
mod order;
mod reading;

use stan_autodiff::{Fault, FaultKind, Real, Rng};
use stan_dataflow::Flow;
use stan_diagnostics::{Severity, Span};
use stan_program::{BlockKind, VariableId};
use stan_value::Value;

use crate::codes::diagnostic;
use crate::{Model, Stop, Worker};
pub use flat::FlatPrior;
use order::{Order, Strategy};
use reading::{Element, Reading};

/// The draws on which a strategy is tested before it is chosen.
const TRIAL_DRAWS: usize = 500;
/// A strategy that keeps fewer than one draw in this many is too slow.
const TRIES_PER_DRAW: usize = 50;
const MOST_TRIES: usize = 100_000;

/// Why a prior cannot be drawn forwards.
pub enum NotForward {
    /// It is no distribution, so no method can draw from it.
    Flat(Vec<FlatPrior>),
    /// Markov chains may still draw from it. The reason follows "because".
    Obstacle {
        place: Option<Span>,
        reason: String,
    },
    Stopped(Stop),
}

impl NotForward {
    fn because(place: impl Into<Option<Span>>, reason: impl Into<String>) -> NotForward {
        NotForward::Obstacle { place: place.into(), reason: reason.into() }
    }
}

/// Why one attempt gave no draw.
enum Miss {
    /// The prior gives these values no probability.
    Rejected,
    /// This statement drew a number too large, or too near a bound, to be held.
    Overflow(Span),
    Failed(NotForward),
}

impl From<Fault> for Miss {
    fn from(fault: Fault) -> Miss {
        match fault.kind {
            FaultKind::Domain => Miss::Rejected,
            FaultKind::Interrupted => Miss::Failed(NotForward::Stopped(Stop::Cancelled)),
            _ => Miss::Failed(NotForward::because(fault.place, &fault.message)),
        }
    }
}

pub struct ForwardSampler {
    /// Each parameter's value, in nodes of the trace unless it was given.
    parameters: Vec<Value>,
    order: Order,
    /// The prior's log density less that of the draws, and how much rounding may have changed it.
    log_ratio: (f64, f64),
    overflow: Option<(Span, f64)>,
}

pub struct PriorDraw {
    pub point: Vec<f64>,
    pub log_density: f64,
}

impl Model {
    /// `prior` is this model without its observations. The `given` parameters are not drawn.
    pub fn forward_sampler(
        &self,
        prior: &Model,
        given: &[(VariableId, Value)],
    ) -> Result<ForwardSampler, NotForward> {
        let flow = Flow::of(self.program());
        let reading = Reading::of(self, given);
        let flat = flat::flat_priors(self, &flow, given, reading.as_ref().ok());
        if !flat.is_empty() {
            return Err(NotForward::Flat(flat));
        }
        let reading = reading?;
        let orders = [Strategy::Truncate, Strategy::Reject]
            .map(|strategy| Order::of(&reading, self, &flow, strategy));
        let parameters = reading.parameters;
        let (order, log_ratio) = (Order::default(), (0.0, 0.0));
        let mut sampler = ForwardSampler { parameters, order, log_ratio, overflow: None };
        let mut first_obstacle = None;
        for order in orders {
            let outcome = order.and_then(|order| {
                sampler.order = order;
                sampler.test(prior)
            });
            match outcome {
                Ok(()) => return Ok(sampler),
                Err(stopped @ NotForward::Stopped(_)) => return Err(stopped),
                Err(obstacle) => _ = first_obstacle.get_or_insert(obstacle),
            }
        }
        Err(first_obstacle.expect("a strategy was tried"))
    }

    /// The value of each parameter at a point.
    pub fn parameter_values(&self, point: &[f64]) -> Result<Vec<Value>, Stop> {
        let mut rng = self.fixed_rng();
        let mut evaluator = self.quiet_evaluator(&mut rng);
        self.run_parameters(&mut evaluator, &Real::constants(point))
            .map_err(|fault| Stop::Failed(Box::new(diagnostic(&fault, Severity::Error))))?;
        Ok(self.parameters().iter().map(|each| evaluator.variable(each.variable).clone()).collect())
    }

    /// Each parameter with its shape.
    pub fn parameter_shapes(&self) -> &[(VariableId, stan_value::Shape)] {
        &self.outputs[..self.parameters().len()]
    }
}

impl ForwardSampler {
    /// `prior` is a worker of the prior's model.
    pub fn draw(&self, prior: &mut Worker<'_>, rng: &mut Rng) -> Result<PriorDraw, NotForward> {
        for _ in 0..MOST_TRIES {
            match self.attempt(prior, rng) {
                Ok((draw, log_ratio)) => return self.require_same(log_ratio).map(|()| draw),
                Err(Miss::Failed(failure)) => return Err(failure),
                Err(_) => {}
            }
        }
        Err(too_many_rejections())
    }

    /// Where the prior reaches beyond what floating point holds, and roughly the share of it that
    /// the draws leave out for that reason.
    pub fn overflow(&self) -> Option<(Span, f64)> {
        self.overflow
    }

    fn test(&mut self, prior: &Model) -> Result<(), NotForward> {
        let (mut worker, mut rng) = (prior.worker(), prior.fixed_rng());
        let (mut log_ratios, mut overflows, mut tries) = (Vec::new(), Vec::new(), 0);
        while log_ratios.len() < TRIAL_DRAWS {
            tries += 1;
            match self.attempt(&mut worker, &mut rng) {
                Ok((_, log_ratio)) => {
                    // The most precise one is the reference.
                    if log_ratios.is_empty() || log_ratio.1 < self.log_ratio.1 {
                        self.log_ratio = log_ratio;
                    }
                    log_ratios.push(log_ratio);
                }
                Err(Miss::Failed(failure)) => return Err(failure),
                Err(Miss::Overflow(place)) => overflows.push(place),
                Err(Miss::Rejected) => {}
            }
            if tries > TRIES_PER_DRAW * (log_ratios.len() + 10) {
                return Err(too_many_rejections());
            }
        }
        let share = overflows.len() as f64 / (overflows.len() + TRIAL_DRAWS) as f64;
        self.overflow = overflows.first().map(|&place| (place, share));
        log_ratios.into_iter().try_for_each(|log_ratio| self.require_same(log_ratio))
    }

    fn require_same(&self, (log_ratio, rounding): (f64, f64)) -> Result<(), NotForward> {
        if (log_ratio - self.log_ratio.0).abs() <= rounding + self.log_ratio.1 {
            return Ok(());
        }
        Err(NotForward::because(None, "it is more than one distribution for each parameter"))
    }

    fn attempt(
        &self,
        prior: &mut Worker<'_>,
        rng: &mut Rng,
    ) -> Result<(PriorDraw, (f64, f64)), Miss> {
        let (numbers, log_drawn) = self.order.run(rng)?;
        let (point, log_jacobian) = self.unconstrain(prior.model(), &numbers)?;
        let mut gradient = vec![0.0; point.len()];
        let log_density = match prior.log_density(&point, &mut gradient) {
            Ok(log_density) if log_density.is_finite() => log_density,
            Ok(_) | Err(Stop::Rejected) => return Err(Miss::Rejected),
            Err(stop) => return Err(Miss::Failed(NotForward::Stopped(stop))),
        };
        // In the neck of a funnel, the last bit of a coordinate changes the density a lot.
        let sensitivity = gradient.iter().zip(&point).map(|(g, x)| g.abs() * (1.0 + x.abs()));
        let sensitivity: f64 = sensitivity.filter(|each| !each.is_nan()).sum();
        let rounding = 1e-5 + 1e-9 * (log_density.abs() + log_jacobian.abs()) + 1e-13 * sensitivity;
        let log_ratio = log_density - log_jacobian - log_drawn;
        Ok((PriorDraw { point, log_density }, (log_ratio, rounding)))
    }

    /// The point, and the log Jacobian of the declared constraints there.
    fn unconstrain(&self, model: &Model, numbers: &[f64]) -> Result<(Vec<f64>, f64), Miss> {
        let mut rng = model.fixed_rng();
        let mut evaluator = model.quiet_evaluator(&mut rng);
        let mut point = Vec::with_capacity(model.dimension());
        let declarations = model.program().declarations(BlockKind::Parameters);
        for (declaration, traced) in declarations.zip(&self.parameters) {
            let coordinates = evaluator.unconstrain(declaration, &at(traced, numbers))?;
            if !coordinates.iter().all(|x| x.current().is_finite()) {
                return Err(Miss::Overflow(model.program()[declaration.variable].span));
            }
            evaluator.constrain(declaration, &coordinates)?;
            point.extend(coordinates.iter().map(|x| x.current()));
        }
        Ok((point, Real::total(&evaluator.terms).current()))
    }
}

fn too_many_rejections() -> NotForward {
    NotForward::because(None, "its constraints rule out nearly all that its distributions draw")
}

/// A traced number, where the trace's nodes have these values.
fn number_at(x: Real, numbers: &[f64]) -> f64 {
    x.node().map_or_else(|| x.current(), |node| numbers[node as usize])
}

fn at(traced: &Value, numbers: &[f64]) -> Value {
    traced.map_reals(&mut |x| number_at(x, numbers).into())
}

fn nodes_of(value: &Value) -> Vec<usize> {
    value.numbers().iter().filter_map(|x| Some(x.node()? as usize)).collect()
}
