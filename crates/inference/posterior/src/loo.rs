//! Leave-one-out cross-validation by Pareto-smoothed importance sampling.

use crate::pareto::Pareto;

/// The fewest importance ratios that a tail can be fitted to.
const SHORTEST_TAIL: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Loo {
    /// The expected log predictive density.
    pub elpd: f64,
    pub standard_error: f64,
    /// The effective number of parameters.
    pub parameters: f64,
    /// The largest Pareto k at which this many draws give a reliable estimate.
    pub reliable_k: f64,
    pub pointwise: Vec<Pointwise>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointwise {
    /// In the draws.
    pub column: usize,
    pub elpd: f64,
    /// The log predictive density without leaving the observation out.
    pub fitted: f64,
    pub pareto_k: f64,
}

impl Pointwise {
    /// From one observation's log likelihoods in increasing order, so the largest ratio is first.
    pub(crate) fn of(column: usize, sorted: &[f64]) -> Pointwise {
        let count = sorted.len() as f64;
        let (lowest, highest) = (sorted[0], sorted[sorted.len() - 1]);
        if !(highest - lowest).is_finite() || highest - lowest <= rounding_error(lowest) {
            let only = lowest + (highest - lowest) / 2.0;
            return Pointwise { column, elpd: only, fitted: only, pareto_k: 0.0 };
        }
        let ratios: Vec<f64> = sorted.iter().map(|value| (lowest - value).exp()).collect();
        let smallest = ratios[ratios.len() - 1];
        let likelihoods: f64 = if smallest.is_normal() {
            ratios.iter().map(|ratio| smallest / ratio).sum()
        } else {
            sorted.iter().map(|value| (value - highest).exp()).sum()
        };

        let tail_length = (0.2 * count).min(3.0 * count.sqrt()).ceil() as usize;
        let cutoff = ratios[tail_length].max(f64::MIN_POSITIVE);
        let tail = &ratios[..ratios.partition_point(|&ratio| ratio > cutoff)];
        let excesses: Vec<f64> = tail.iter().rev().map(|ratio| ratio - cutoff).collect();
        let pareto = (tail.len() >= SHORTEST_TAIL).then(|| Pareto::fit(&excesses));
        let pareto = pareto.filter(|pareto| pareto.shape.is_finite());

        // A raw ratio times its likelihood is the same for every draw, and counts as 1 here.
        let (mut weighted, mut weights) = (count, ratios.iter().sum::<f64>());
        if let Some(pareto) = &pareto {
            for (rank, raw) in tail.iter().rev().enumerate() {
                let probability = (rank as f64 + 0.5) / tail.len() as f64;
                let smooth = (cutoff + pareto.quantile(probability)).min(1.0);
                weighted += smooth / raw - 1.0;
                weights += smooth - raw;
            }
        }
        // Where so many draws share the largest ratio, as with a step function, there is no tail.
        let is_bounded = tail.is_empty() && tail_length >= SHORTEST_TAIL;
        let unfitted_k = if is_bounded { 0.0 } else { f64::INFINITY };
        Pointwise {
            column,
            elpd: lowest + (weighted / weights).ln(),
            fitted: highest + (likelihoods / count).ln(),
            pareto_k: pareto.map_or(unfitted_k, |pareto| pareto.shape),
        }
    }
}

/// How far a constant log likelihood may vary: by arithmetic, and by being saved with six digits.
fn rounding_error(value: f64) -> f64 {
    1e-10 + (1.01e-5 * value.abs()).min(1e-3)
}

/// The sum of independent terms, and its standard error.
fn total(terms: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) = (terms.len() as f64, terms.clone().sum::<f64>());
    (sum, terms.map(|term| (term - sum / count).powi(2)).sum::<f64>().sqrt())
}

impl Loo {
    pub(crate) fn of(pointwise: Vec<Pointwise>, draws: usize) -> Option<Loo> {
        let (elpd, standard_error) = total(pointwise.iter().map(|point| point.elpd));
        let parameters = pointwise.iter().map(|point| point.fitted - point.elpd).sum();
        let reliable_k = (1.0 - 1.0 / (draws as f64).log10()).clamp(0.0, 0.7);
        let exists = !pointwise.is_empty() && elpd.is_finite();
        exists.then_some(Loo { elpd, standard_error, parameters, reliable_k, pointwise })
    }

    pub fn unreliable(&self) -> impl Iterator<Item = &Pointwise> {
        self.pointwise.iter().filter(|point| point.pareto_k > self.reliable_k)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    /// Among the runs compared.
    pub index: usize,
    /// This run's `elpd` less the best one's.
    pub difference: f64,
    pub standard_error: f64,
}

/// Ranks runs on the same observations, the best first.
pub fn compare(runs: &[Loo]) -> Vec<Standing> {
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_by(|&a, &b| runs[b].elpd.total_cmp(&runs[a].elpd));
    let standing = |&index: &usize| {
        let pairs = runs[index].pointwise.iter().zip(&runs[order[0]].pointwise);
        let (difference, standard_error) = total(pairs.map(|(this, best)| this.elpd - best.elpd));
        Standing { index, difference, standard_error }
    };
    order.iter().map(standing).collect()
}
