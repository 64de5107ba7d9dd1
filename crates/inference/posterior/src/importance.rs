//! Pareto-smoothed importance weights, which tell how far an approximation is from the posterior.

use crate::{Draws, Method, SmoothTail, statistic};

/// Log ratios that agree this closely differ by rounding, whose tail means nothing.
const EQUAL: f64 = 0.01;

pub struct Importance {
    /// Up to a factor.
    pub weights: Vec<f64>,
    pub pareto_k: f64,
}

/// The largest Pareto k at which this many draws give a reliable estimate.
pub fn reliable_k(draws: usize) -> f64 {
    (1.0 - 1.0 / (draws as f64).log10()).clamp(0.0, 0.7)
}

impl Importance {
    /// From the posterior's log density less the approximation's, at each draw of the latter.
    /// Absent where no ratio is known.
    pub fn of(log_ratios: &[f64]) -> Option<Importance> {
        let highest = log_ratios.iter().copied().reduce(f64::max).filter(|it| it.is_finite())?;
        let weight = |log_ratio: &f64| (log_ratio - highest).exp().max(0.0);
        let mut weights: Vec<f64> = log_ratios.iter().map(weight).collect();
        if weights.len() > 1 && weights.iter().all(|&weight| weight > 1.0 - EQUAL) {
            return Some(Importance { weights, pareto_k: 0.0 });
        }
        let mut order: Vec<usize> = (0..weights.len()).collect();
        order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        order.truncate(SmoothTail::reach(weights.len()));
        let largest: Vec<f64> = order.iter().map(|&draw| weights[draw]).collect();
        let SmoothTail { ratios, pareto_k } = SmoothTail::of(&largest);
        order.into_iter().zip(ratios).for_each(|(draw, ratio)| weights[draw] = ratio);
        Some(Importance { weights, pareto_k })
    }
}

impl Draws {
    /// The Pareto k of an approximation whose draws cannot have been resampled.
    pub(crate) fn pareto_k(&self) -> Option<f64> {
        let own = match self.method {
            Method::Laplace => self.find(statistic::LOG_Q).or(self.find(statistic::LOG_G)),
            Method::Variational => self.find(statistic::LOG_G),
            _ => None,
        };
        let pairs = self.column(self.find(statistic::LOG_P)?).zip(self.column(own?));
        Some(Importance::of(&pairs.map(|(p, q)| p - q).collect::<Vec<_>>())?.pareto_k)
    }
}
