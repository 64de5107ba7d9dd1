//! NUTS and its adaptation over any density.
//!
//! Warm up every [`Chain`], let [`review`] decide whether they need more, and repeat until it says
//! no. To learn of other modes, let each [`Chain::seek_summits`] and make a [`Survey`]. Then take
//! draws from each.

mod boundary;
mod budget;
mod chain;
mod cost;
mod fisher;
mod history;
mod mass;
mod metric;
mod modes;
mod passes;
mod pilot;
mod review;
mod rows;
mod schedule;
mod search;
mod split;
mod stan;
mod step_size;
mod trajectory;

#[cfg(test)]
mod tests;

pub use chain::Chain;
pub use modes::{Crossings, Mode, Modes, Survey};
pub use pilot::{Pace, pilot_draws};
pub use review::review;
pub use stan::{MetricKind, StanTuning};
pub use trajectory::Transition;

/// Is shown each iteration of warm-up, before the step size changes.
pub type Iterated<'a> = dyn FnMut(&Chain, &Transition) + 'a;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Adaptation {
    /// A short warm-up that learns from gradients too, and goes on where it has not settled.
    #[default]
    Fisher,
    /// Stan's windows and diagonal metric.
    Stan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NutsSettings {
    pub adaptation: Adaptation,
    /// Exactly this many warm-up iterations, or as many as the adaptation needs.
    pub warmup: Option<usize>,
    /// The mean acceptance statistic to aim at, or one that suits the density.
    pub acceptance: Option<f64>,
    /// From 1 to 30.
    pub max_depth: u32,
}

impl Default for NutsSettings {
    fn default() -> Self {
        Self { adaptation: Adaptation::default(), warmup: None, acceptance: None, max_depth: 10 }
    }
}

impl NutsSettings {
    /// Whether warm-up goes on, or starts again, where the chains need it.
    pub fn responds(&self) -> bool {
        self.adaptation == Adaptation::Fisher && self.warmup.is_none()
    }
}
