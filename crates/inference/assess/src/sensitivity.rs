//! Power-scaling sensitivity (Kallioinen, Paananen, Bürkner and Vehtari, 2024): how far a
//! parameter's posterior moves when one part of the density is raised to a power near 1.

use std::f64::consts::LN_2;

use stan_posterior::SmoothTail;

const POWERS: [f64; 2] = [0.99, 1.01];

fn increasing_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// The draws' weights under each power. They sum to 1.
pub struct PowerScaling([Vec<f64>; 2]);

impl PowerScaling {
    /// From that part's log density at each draw.
    pub fn of(log_densities: &[f64]) -> PowerScaling {
        PowerScaling(POWERS.map(|power| {
            let logs: Vec<f64> = log_densities.iter().map(|it| (power - 1.0) * it).collect();
            let mut order = increasing_order(&logs);
            order.reverse();
            order.truncate(SmoothTail::reach(logs.len()));
            let mut weights: Vec<f64> = logs.iter().map(|it| (it - logs[order[0]]).exp()).collect();
            let largest: Vec<f64> = order.iter().map(|&draw| weights[draw]).collect();
            for (&draw, smooth) in order.iter().zip(SmoothTail::of(&largest).ratios) {
                weights[draw] = smooth;
            }
            let total: f64 = weights.iter().sum();
            weights.iter().map(|weight| weight / total).collect()
        }))
    }
}

/// One parameter's draws.
pub struct Marginal {
    order: Vec<usize>,
    /// From each draw in that order to the next.
    gaps: Vec<f64>,
}

impl Marginal {
    pub fn of(draws: &[f64]) -> Marginal {
        let order = increasing_order(draws);
        let gaps = order.windows(2).map(|pair| draws[pair[1]] - draws[pair[0]]).collect();
        Marginal { order, gaps }
    }

    /// 0 for a constant, and NaN where that part of the density is not known.
    pub fn sensitivity(&self, scaling: &PowerScaling) -> f64 {
        if scaling.0[0][0].is_nan() {
            return f64::NAN;
        }
        let slopes = scaling.0.iter().zip(POWERS);
        slopes.map(|(weights, power)| self.distance(weights) / power.log2().abs()).sum::<f64>()
            / 2.0
    }

    /// The cumulative Jensen-Shannon distance to the weighted draws, from whichever end gives more.
    fn distance(&self, weights: &[f64]) -> f64 {
        let (step, mut weighted) = (1.0 / self.order.len() as f64, 0.0);
        let (mut divergences, mut bounds) = ([0.0; 2], [0.0; 2]);
        for (rank, (&draw, gap)) in self.order.iter().zip(&self.gaps).enumerate() {
            weighted += weights[draw];
            let plain = (rank + 1) as f64 * step;
            for (end, sum) in [plain + weighted, 2.0 - plain - weighted].into_iter().enumerate() {
                divergences[end] += gap * sum * divergence((weighted - plain) / sum);
                bounds[end] += gap * sum;
            }
        }
        let squared = |end: usize| divergences[end] / (2.0 * LN_2 * bounds[end]);
        squared(0).max(squared(1)).max(0.0).sqrt()
    }
}

/// `(1 + t) log(1 + t) + (1 - t) log(1 - t)`, which nearly always needs no logarithm.
fn divergence(t: f64) -> f64 {
    let square = t * t;
    if square < 1e-3 {
        return square * (1.0 + square * (1.0 / 6.0 + square / 15.0));
    }
    [1.0 + t, 1.0 - t].iter().filter(|&&side| side > 0.0).map(|side| side * side.ln()).sum()
}
