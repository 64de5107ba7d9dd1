//! Models with observations left out, replaced or simulated.

use rand::SeedableRng;
use stan_engine::{Model, Rng, Settings, Terms};

use super::{Case, assert_close, normal};

/// The log density and its slope in the only parameter, by the evaluator and by a plan.
fn assert_density(model: &Model, at: f64, wanted: [f64; 2]) {
    let terms = Terms { jacobian: true, constants: true };
    let mut model = model.with_settings(Settings { terms, ..Settings::default() });
    for _ in 0..2 {
        let mut slope = [0.0];
        let density = model.worker().log_density(&[at], &mut slope).unwrap();
        assert_close(&[density, slope[0]], &wanted);
        model.accelerate(None);
    }
    assert!(!model.describe_plans().starts_with("log density:\nthe evaluator"));
}

#[test]
fn observations_are_switched_off_and_the_prior_stays() {
    let program = "data { vector[3] y; } parameters { real m; }
        model { m ~ normal(0, 2); target += 2 * normal_lpdf(y | m, 1); 1 ~ normal(m, 1); }";
    let Case { observations, .. } = Case::new(program, r#"{"y": [1, 2, 4]}"#, &[0.5]);
    let (prior, slope) = (normal(0.5, 0.0, 2.0), -0.125);
    assert_density(&observations.prior_model(), 0.5, [prior, slope]);
    let kept = 2.0 * normal(2.0, 0.5, 1.0) + normal(1.0, 0.5, 1.0);
    assert_density(&observations.without(&[0, 2]), 0.5, [prior + kept, slope + 3.0 + 0.5]);
}

#[test]
fn the_prior_is_not_cut_off_where_the_likelihood_would_reject() {
    let program =
        "data { int y; } parameters { real m; } model { m ~ normal(0, 1); y ~ poisson(m); }";
    let Case { observations, .. } = Case::new(program, r#"{"y": 2}"#, &[0.5]);
    assert_density(&observations.prior_model(), -1.0, [normal(-1.0, 0.0, 1.0), 1.0]);
}

#[test]
fn other_values_carry_on_into_the_transformed_data() {
    let program =
        "data { vector[2] raw; } transformed data { vector[2] y = log(raw); real first = y[1]; }
        parameters { real m; } model { m ~ normal(first, 1); y ~ normal(m, 1); }";
    let Case { observations, .. } = Case::new(program, r#"{"raw": [1, 2]}"#, &[0.5]);
    let wanted = normal(0.5, 3.0, 1.0) + normal(3.0, 0.5, 1.0) + normal(-1.0, 0.5, 1.0);
    assert_density(&observations.with_values(&[3.0, -1.0]).unwrap(), 0.5, [wanted, 3.5]);
}

#[test]
fn a_simulated_series_feeds_on_its_own_past() {
    let program = "data { vector[4] y; } parameters { real b; }
        model { y[2:] ~ normal(b * y[:3], 1e-12); }";
    let case = Case::new(program, r#"{"y": [1, 0, 0, 0]}"#, &[2.0]);
    let simulated = case.observations.worker().simulate(&case.point, &mut Rng::seed_from_u64(1));
    assert_close(&simulated.unwrap(), &[1.0, 2.0, 4.0, 8.0]);

    let absent = Case::new(program, "{}", &[2.0]);
    let refusal = absent.observations.worker().simulate(&absent.point, &mut Rng::seed_from_u64(1));
    assert!(refusal.unwrap_err().into_diagnostic().unwrap().message.contains("the data lack them"));
    assert!(
        absent
            .model
            .predictions(None)
            .unwrap()
            .names()
            .iter()
            .all(|name| name.starts_with("y_rep"))
    );
}
