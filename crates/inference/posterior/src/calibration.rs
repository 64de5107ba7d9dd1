//! How well fits recover the values that their data were simulated from.
//!
//! Where the truth is drawn from the prior and the sampler is right, its rank among independent
//! draws of the posterior is uniform (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018).

use std::f64::consts::LN_2;

use stan_special::{Tail, log_gamma_tail, log_normal_cdf, normal_quantile};

use crate::{BINS, Histogram};

/// The truth is ranked among this many draws, far enough apart to be nearly independent.
const RANKED_DRAWS: usize = 99;

/// What one fit made of one quantity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recovery {
    pub truth: f64,
    pub mean: f64,
    /// At 5%, 25%, 75% and 95%.
    pub quantiles: [f64; 4],
    /// The share of the posterior below the truth, spread evenly over ties and over its step.
    pub rank: f64,
}

impl Recovery {
    /// `jitter` is a uniform random number. `None` where a number is not finite.
    pub fn of(truth: f64, mut draws: Vec<f64>, jitter: f64) -> Option<Recovery> {
        if draws.is_empty() || !draws.iter().chain([&truth]).all(|x| x.is_finite()) {
            return None;
        }
        let count = draws.len().min(RANKED_DRAWS);
        let ranked = || (0..count).map(|at| draws[at * draws.len() / count]);
        let below = ranked().filter(|&draw| draw < truth).count();
        let ties = ranked().filter(|&draw| draw == truth).count();
        let rank = (below as f64 + jitter * (ties + 1) as f64) / (count + 1) as f64;
        let quantiles = quantiles(&mut draws, [0.05, 0.25, 0.75, 0.95]);
        Some(Recovery { truth, mean: mean(draws.into_iter()), quantiles, rank })
    }
}

/// What many fits made of one quantity.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    pub replicates: usize,
    /// The average of the posterior mean less the truth.
    pub bias: f64,
    pub bias_standard_error: f64,
    pub root_mean_square_error: f64,
    /// How often the central 50% and 90% intervals hold the truth.
    pub coverage: [f64; 2],
    /// By what share the median 90% interval is narrower than that of the truths.
    pub narrowing: f64,
    /// Uniform ranks look this uneven with at most this probability.
    pub uniformity: f64,
    /// The way in which they look most uneven.
    pub departure: Departure,
    pub ranks: Histogram,
}

/// Of the posterior.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    TooHigh,
    TooLow,
    TooNarrow,
    TooWide,
    Misshapen,
}

impl Calibration {
    /// There must be at least one.
    pub fn of(recoveries: &[Recovery]) -> Calibration {
        let (all, count) = (|| recoveries.iter(), recoveries.len() as f64);
        let errors = || all().map(|each| each.mean - each.truth);
        let bias = mean(errors());
        let coverage = [(1, 2), (0, 3)].map(|(from, to)| {
            let covers =
                |it: &&Recovery| (it.quantiles[from]..=it.quantiles[to]).contains(&it.truth);
            all().filter(covers).count() as f64 / count
        });
        let mut widths = Vec::from_iter(all().map(|each| each.quantiles[3] - each.quantiles[0]));
        let [width] = quantiles(&mut widths, [0.5]);
        let [from, to] = quantiles(&mut Vec::from_iter(all().map(|it| it.truth)), [0.05, 0.95]);
        let mut ranks = Histogram { from: 0.0, to: 1.0, counts: [0; BINS] };
        all().for_each(|it| ranks.counts[((it.rank * BINS as f64) as usize).min(BINS - 1)] += 1);
        let (uniformity, departure) = test_uniformity(all().map(|each| each.rank).collect());
        Calibration {
            replicates: recoveries.len(),
            bias,
            bias_standard_error: (mean(errors().map(|x| (x - bias).powi(2))) / (count - 1.0))
                .sqrt(),
            root_mean_square_error: mean(errors().map(|error| error * error)).sqrt(),
            coverage,
            narrowing: if to > from { 1.0 - width / (to - from) } else { f64::NAN },
            uniformity,
            departure,
            ranks,
        }
    }
}

/// Three tests that hold for any number of ranks, joined by Bonferroni's bound. The normal scores
/// of uniform ranks have a normal mean and a chi-square spread; the third test is Kolmogorov's,
/// by the inequality of Dvoretzky, Kiefer and Wolfowitz.
fn test_uniformity(mut ranks: Vec<f64>) -> (f64, Departure) {
    ranks.sort_by(f64::total_cmp);
    let count = ranks.len() as f64;
    let scores = || ranks.iter().map(|rank| normal_quantile(rank.clamp(1e-12, 1.0 - 1e-12)));
    let centre = mean(scores());
    let squares: f64 = scores().map(|score| (score - centre).powi(2)).sum();
    let log_spread = |tail| match ranks.len() {
        1 => 0.0,
        _ => log_gamma_tail(tail, (count - 1.0) / 2.0, squares / 2.0, false).value,
    };
    let gap = |(at, rank): (usize, &f64)| (rank - (at as f64 + 0.5) / count).abs() + 0.5 / count;
    let distance = ranks.iter().enumerate().map(gap).fold(0.0, f64::max);
    // Each is half of a two-sided probability.
    let tests = [
        (log_normal_cdf(centre * count.sqrt()), Departure::TooHigh),
        (log_normal_cdf(-centre * count.sqrt()), Departure::TooLow),
        (log_spread(Tail::Upper), Departure::TooNarrow),
        (log_spread(Tail::Lower), Departure::TooWide),
        (-2.0 * count * distance * distance, Departure::Misshapen),
    ];
    let (least, departure) = tests.into_iter().fold(tests[0], |a, b| if b.0 < a.0 { b } else { a });
    ((3.0 * (least + LN_2).exp()).min(1.0), departure)
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Sorts the values.
pub fn quantiles<const N: usize>(values: &mut [f64], probabilities: [f64; N]) -> [f64; N] {
    values.sort_unstable_by(f64::total_cmp);
    probabilities.map(|probability| crate::ranks::quantile(values, probability))
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The truth is standard normal and is seen once with noise 1, so the posterior is normal with
    /// mean `y / 2` and variance 1/2. These fits are shifted and stretched from that.
    fn study(seed: u64, replicates: usize, shift: f64, stretch: f64) -> Calibration {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let recovery = |_| {
            let jitter = rng.random();
            let mut normal = || normal_quantile(rng.random());
            let truth = normal();
            let centre = (truth + normal()) / 2.0 + shift;
            let draws = (0..200).map(|_| centre + stretch * 0.5f64.sqrt() * normal());
            Recovery::of(truth, draws.collect(), jitter).unwrap()
        };
        Calibration::of(&Vec::from_iter((0..replicates).map(recovery)))
    }

    #[test]
    fn exact_fits_have_the_known_error_coverage_and_narrowing() {
        let found = study(1, 3000, 0.0, 1.0);
        let sd = 0.5f64.sqrt();
        assert!(found.bias.abs() < 0.04, "{found:?}");
        assert!((found.bias_standard_error * 3000f64.sqrt() - sd).abs() < 0.03, "{found:?}");
        assert!((found.root_mean_square_error - sd).abs() < 0.03, "{found:?}");
        assert!((found.coverage[0] - 0.5).abs() < 0.03 && (found.coverage[1] - 0.9).abs() < 0.025);
        assert!((found.narrowing - (1.0 - sd)).abs() < 0.04, "{found:?}");
    }

    #[test]
    fn exact_fits_raise_no_more_alarms_than_the_level() {
        let alarms = (0..300).filter(|&seed| study(seed, 10, 0.0, 1.0).uniformity < 0.1).count();
        assert!((5..=36).contains(&alarms), "{alarms}");
    }

    #[test]
    fn each_kind_of_wrong_fit_is_found_and_named() {
        for (shift, stretch, departure) in [
            (0.3, 1.0, Departure::TooHigh),
            (-0.3, 1.0, Departure::TooLow),
            (0.0, 0.7, Departure::TooNarrow),
            (0.0, 1.4, Departure::TooWide),
        ] {
            let found = study(2, 200, shift, stretch);
            assert!(found.uniformity < 1e-3 && found.departure == departure, "{found:?}");
        }
    }

    #[test]
    fn ties_are_broken_over_their_whole_share() {
        let draws = [vec![0.0; 29], vec![1.0; 70]].concat();
        let rank = |truth, jitter| Recovery::of(truth, draws.clone(), jitter).unwrap().rank;
        assert_eq!([rank(0.0, 0.0), rank(0.0, 1.0), rank(1.0, 1.0)], [0.0, 0.3, 1.0]);
    }
}
