//! Leave-one-out cross-validation by Pareto-smoothed importance sampling.

use crate::pareto::Pareto;
use crate::reliable_k;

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
    /// In the draws, or among the observations where the draws have no `log_lik`.
    pub column: usize,
    pub elpd: f64,
    /// The log predictive density without leaving the observation out.
    pub fitted: f64,
    pub pareto_k: f64,
}

/// What leave-one-out needs of one observation's log likelihoods, apart from the lowest of them.
#[derive(Clone, Copy, Debug)]
pub struct LikelihoodSums {
    pub count: usize,
    pub lowest: f64,
    pub highest: f64,
    /// Of the importance ratios, each divided by the largest.
    pub ratios: f64,
    /// Of the likelihoods, each divided by the largest.
    pub likelihoods: f64,
}

/// The largest importance ratios, replaced by the quantiles of a Pareto distribution.
pub struct SmoothTail {
    /// From the largest down.
    pub ratios: Vec<f64>,
    pub pareto_k: f64,
}

impl SmoothTail {
    /// How many of the largest ratios [`SmoothTail::of`] reads.
    pub fn reach(draws: usize) -> usize {
        let count = draws as f64;
        ((0.2 * count).min(3.0 * count.sqrt()).ceil() as usize + 1).min(draws)
    }

    /// `largest` are the first [`SmoothTail::reach`] ratios, in decreasing order from 1.
    pub fn of(largest: &[f64]) -> SmoothTail {
        let cutoff = largest[largest.len() - 1].max(f64::MIN_POSITIVE);
        let tail = &largest[..largest.partition_point(|&ratio| ratio > cutoff)];
        let excesses: Vec<f64> = tail.iter().rev().map(|ratio| ratio - cutoff).collect();
        let pareto = (tail.len() >= SHORTEST_TAIL).then(|| Pareto::fit(&excesses));
        let Some(pareto) = pareto.filter(|pareto| pareto.shape.is_finite()) else {
            // Where so many draws share the largest ratio, as with a step function, there is no tail.
            let is_bounded = tail.is_empty() && largest.len() > SHORTEST_TAIL;
            let pareto_k = if is_bounded { 0.0 } else { f64::INFINITY };
            return SmoothTail { ratios: Vec::new(), pareto_k };
        };
        let smooth = |rank: usize| {
            let probability = (rank as f64 + 0.5) / tail.len() as f64;
            (cutoff + pareto.quantile(probability)).min(1.0)
        };
        SmoothTail { ratios: (0..tail.len()).rev().map(smooth).collect(), pareto_k: pareto.shape }
    }
}

impl Pointwise {
    /// From one observation's log likelihoods in increasing order, so the largest ratio is first.
    pub(crate) fn of(column: usize, sorted: &[f64]) -> Pointwise {
        let (count, lowest, highest) = (sorted.len(), sorted[0], sorted[sorted.len() - 1]);
        let ratios: Vec<f64> = sorted.iter().map(|value| (lowest - value).exp()).collect();
        let smallest = ratios[count - 1];
        let likelihoods: f64 = if smallest.is_normal() {
            ratios.iter().map(|ratio| smallest / ratio).sum()
        } else {
            sorted.iter().map(|value| (value - highest).exp()).sum()
        };
        let sums =
            LikelihoodSums { count, lowest, highest, ratios: ratios.iter().sum(), likelihoods };
        Pointwise::from_tail(column, sums, &ratios[..SmoothTail::reach(count)]).0
    }

    /// `largest` is as for [`SmoothTail::of`]. Also gives the smoothed ratios.
    pub fn from_tail(
        column: usize,
        sums: LikelihoodSums,
        largest: &[f64],
    ) -> (Pointwise, Vec<f64>) {
        let LikelihoodSums { count, lowest, highest, .. } = sums;
        if !(highest - lowest).is_finite() || highest - lowest <= rounding_error(lowest) {
            let only = lowest + (highest - lowest) / 2.0;
            return (Pointwise { column, elpd: only, fitted: only, pareto_k: 0.0 }, Vec::new());
        }
        let SmoothTail { ratios, pareto_k } = SmoothTail::of(largest);
        // A raw ratio times its likelihood is the same for every draw, and counts as 1 here.
        let (mut weighted, mut weights) = (count as f64, sums.ratios);
        for (smooth, raw) in ratios.iter().zip(largest) {
            weighted += smooth / raw - 1.0;
            weights += smooth - raw;
        }
        let elpd = lowest + (weighted / weights).ln();
        let fitted = highest + (sums.likelihoods / count as f64).ln();
        (Pointwise { column, elpd, fitted, pareto_k }, ratios)
    }
}

/// How far a constant log likelihood may vary: by arithmetic, and by being saved with six digits.
fn rounding_error(value: f64) -> f64 {
    1e-10 + (1.01e-5 * value.abs()).min(1e-3)
}

/// The sum of independent terms, and its standard error from their sample variance.
fn total(terms: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) = (terms.len() as f64, terms.clone().sum::<f64>());
    let squares: f64 = terms.map(|term| (term - sum / count).powi(2)).sum();
    (sum, (squares * count / (count - 1.0)).sqrt())
}

impl Loo {
    /// Absent where there are no observations, or an estimate is not finite.
    pub fn of(pointwise: Vec<Pointwise>, draws: usize) -> Option<Loo> {
        let (elpd, standard_error) = total(pointwise.iter().map(|point| point.elpd));
        let parameters = pointwise.iter().map(|point| point.fitted - point.elpd).sum();
        let reliable_k = reliable_k(draws);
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
