//! NUTS and its adaptation over any density.
//!
//! Warm up every [`Chain`], let [`review`] decide whether they need more, and repeat until it says
//! no. Then take draws from each.

mod chain;
mod climb;
mod cost;
mod fisher;
mod history;
mod metric;
mod passes;
mod review;
mod rows;
mod schedule;
mod split;
mod step_size;
mod trajectory;

#[cfg(test)]
mod tests;

pub use chain::Chain;
pub use review::review;
pub use trajectory::Transition;

pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A log density on all of real space.
pub trait Density {
    fn dimension(&self) -> usize;

    /// A rough cost of `evaluate`. It decides the metric and so the draws: never measure it.
    fn nanoseconds(&self) -> f64;

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure>;

    /// Finds a position at which the density and its gradient are finite.
    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The density is zero here, and sampling goes on.
    Rejected,
    Fatal,
}

/// The chain cannot go on. The density knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Adaptation {
    /// A short warm-up that learns from gradients too, and goes on where it has not settled.
    #[default]
    Fisher,
    /// Stan's windows and diagonal metric.
    Stan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub adaptation: Adaptation,
    /// Exactly this many warm-up iterations, or as many as the adaptation needs.
    pub warmup: Option<usize>,
    /// The mean acceptance statistic to aim at, or one that suits the density.
    pub acceptance: Option<f64>,
    /// From 1 to 30.
    pub max_depth: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { adaptation: Adaptation::default(), warmup: None, acceptance: None, max_depth: 10 }
    }
}

/// The log density, which is minus infinity at a rejected position.
#[inline(always)]
fn evaluate(
    density: &mut dyn Density,
    position: &[f64],
    gradient: &mut [f64],
) -> Result<f64, Stopped> {
    match density.evaluate(position, gradient) {
        Ok(log_density) => Ok(log_density),
        Err(Failure::Rejected) => Ok(f64::NEG_INFINITY),
        Err(Failure::Fatal) => Err(Stopped),
    }
}
