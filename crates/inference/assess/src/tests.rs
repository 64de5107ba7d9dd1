use rand::{RngExt, SeedableRng};
use stan_engine::Rng;
use stan_posterior::{Chain, Draws, Summary};
use stan_special::{log_normal_cdf, normal_quantile};

use crate::conflict::conflict;
use crate::discrepancy::Grouping;
use crate::leave_one_out::{Side, Stream};
use crate::sensitivity::{Marginal, PowerScaling};
use crate::{folds, p_values};

/// Evenly spaced quantiles of a normal distribution, out of order.
fn normal(count: usize, mean: f64, deviation: f64) -> Vec<f64> {
    let quantile = |index| normal_quantile(((index * 1237 % count) as f64 + 0.5) / count as f64);
    (0..count).map(|index| mean + deviation * quantile(index)).collect()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, tolerance: f64) {
    assert!(got == wanted || (got - wanted).abs() <= tolerance, "{got} is not {wanted}");
}

#[test]
fn a_stream_gives_the_estimate_of_all_the_draws_at_once() {
    for scale in [0.1, 1.0, 4.0, 300.0] {
        let values: Vec<f64> = normal(1000, 0.3, 1.0).iter().map(|x| 1.0 - scale * x * x).collect();
        let mut stream = Stream::new(values.len());
        for batch in values.chunks(37) {
            stream.add(&batch.iter().map(|&value| (value, Side::Equal)).collect::<Vec<_>>());
        }
        let chains = vec![Chain { values, ..Chain::default() }];
        let draws = Draws { names: vec!["log_lik".into()], chains, ..Draws::default() };
        let whole = Summary::of(&draws, &[]).loo.unwrap().pointwise[0];
        let streamed = stream.finish(0).pointwise;
        assert_near(streamed.elpd, whole.elpd, 1e-8);
        assert_near(streamed.fitted, whole.fitted, 1e-8);
        assert_near(streamed.pareto_k, whole.pareto_k, 1e-8);
    }
}

#[test]
fn the_pit_is_that_of_the_fit_without_the_observation() {
    // Three other values with a mean of 0, a known scale of 1 and a flat prior.
    let (observed, mut rng, mut stream) = (1.2, Rng::seed_from_u64(1), Stream::new(40_000));
    let draw = |mu: &f64| {
        let replicate = mu + normal_quantile(rng.random());
        (-0.5 * (observed - mu).powi(2), Side::of(replicate, observed))
    };
    stream.add(&normal(40_000, observed / 4.0, 0.5).iter().map(draw).collect::<Vec<_>>());
    let exact = log_normal_cdf(observed / (4.0f64 / 3.0).sqrt()).exp();
    assert_near(stream.finish(0).pit(0.5, 40_000), exact, 0.008);
}

#[test]
fn sensitivity_is_that_of_arviz() {
    let draws = normal(4000, 0.5, 0.8);
    let marginal = Marginal::of(&draws);
    let sensitivity = |log_density: fn(f64) -> f64| {
        marginal
            .sensitivity(&PowerScaling::of(&Vec::from_iter(draws.iter().map(|&x| log_density(x)))))
    };
    // `power_scale_sense` of arviz-stats 0.8.
    assert_near(sensitivity(|x| -0.5 * x * x), 0.098617, 2e-4);
    assert_near(sensitivity(|x| -(1.0 + (x + 2.0).powi(2)).ln()), 0.087588, 2e-4);
    assert!(sensitivity(|_| -1.0) < 1e-6);
}

#[test]
fn a_conflict_is_measured_as_by_the_prior_predictive_distribution() {
    // A standard normal prior, and an estimate with a standard error of 1.
    for estimate in [-6.0, 0.0, 2.0] {
        let draws = normal(2000, estimate / 2.0, 0.5f64.sqrt());
        let z = conflict(&draws, |x| Some(-0.5 * x * x)).unwrap();
        assert_near(z, estimate / 2f64.sqrt(), 0.05);
    }
    let draws = normal(2000, 3.0, 1.0);
    conflict(&draws, |x| {
        assert!(x.abs() < 20.0, "the prior is evaluated at {x}");
        Some(-0.5 * x * x)
    });
    assert_eq!(conflict(&draws, |x| Some(-0.1 * x)), None);
    assert_eq!(conflict(&draws, |x| (x > 0.5).then_some(-0.5 * x * x)), None);
}

#[test]
fn uniform_values_fail_the_test_of_uniformity_as_often_as_it_says() {
    let mut rng = Rng::seed_from_u64(1);
    let mut failures = |power: f64| {
        let fails = |_: &usize| {
            let mut values: Vec<f64> = (0..40).map(|_| rng.random::<f64>().powf(power)).collect();
            values.sort_by(f64::total_cmp);
            p_values::uniformity(&values) < 0.05
        };
        (0..4000).filter(fails).count()
    };
    assert!((160..240).contains(&failures(1.0)) && failures(2.0) > 3600);
}

#[test]
fn a_p_value_counts_ties_and_falls_further_beyond_the_replicates() {
    assert_eq!(p_values::upper(&[0.0, 0.1 + 0.2, 0.3, 0.4], 0.1 + 0.2), 0.8);
    let sorted: Vec<f64> = (0..999).map(f64::from).collect();
    assert_eq!(p_values::two_sided(&sorted, 3.5), 0.01);
    assert!(p_values::upper(&sorted, 999.0) > 9e-4 && p_values::upper(&sorted, 2000.0) < 1e-9);
}

#[test]
fn an_indicator_of_the_outcome_is_no_grouping() {
    let grouping = |keys: &[i32]| Grouping::new(String::new(), keys, &[0.0, 3.0, 0.0, 5.0]);
    assert!(grouping(&[0, 1, 0, 1]).is_none() && grouping(&[1, 1, 1, 1]).is_none());
    assert_eq!(grouping(&[7, 7, 2, 2]).unwrap().groups, [1, 1, 0, 0]);
}

#[test]
fn folds_hold_each_position_once_and_keep_groups_together() {
    let keys: Vec<i32> = (0..30).map(|position| position % 6).collect();
    assert_eq!(folds(&keys, usize::MAX, 1).len(), 6);
    let folds = folds(&keys, 3, 1);
    for fold in &folds {
        assert!(
            fold.len() == 10 && fold.iter().all(|position| fold.contains(&((position + 6) % 30)))
        );
    }
    let mut all = folds.concat();
    all.sort_unstable();
    assert!(all.into_iter().eq(0..30));
}
