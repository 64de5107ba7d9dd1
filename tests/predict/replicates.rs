//! The distributions of replicates.

use stan_ls::Wanted;

use super::{Case, poisson};

const DRAWS: usize = 600;

/// Holds the share of replicates up to each threshold to within four standard errors.
#[track_caller]
fn assert_distribution(case: &Case, element: usize, shares: &[(f64, f64)]) {
    assert_eq!(case.reasons(), "");
    let predictions = case.predictions(DRAWS, Wanted::TermsAndReplicates);
    let drawn = Vec::from_iter(predictions.iter().map(|each| each.replicates[element]));
    assert!(drawn.iter().all(|x| x.is_finite()), "{drawn:?}");
    for &(threshold, wanted) in shares {
        let got = drawn.iter().filter(|&&x| x <= threshold).count() as f64 / DRAWS as f64;
        let error = (wanted * (1.0 - wanted) / DRAWS as f64).sqrt();
        assert!((got - wanted).abs() <= 4.0 * error, "{got} up to {threshold}, not {wanted}");
    }
}

fn one(declaration: &str, y: &str, functions: &str, likelihood: &str) -> Case {
    let program = format!(
        "functions {{ {functions} }} data {{ {declaration}; }} parameters {{ real<lower=0> r; }}
         model {{ {likelihood} }}"
    );
    Case::new(&program, &format!(r#"{{"y": {y}}}"#), &[0.5])
}

fn exponential(x: f64) -> f64 {
    1.0 - (-0.5 * x).exp()
}

#[test]
fn a_truncation_holds_even_where_it_leaves_next_to_no_mass() {
    let shares = |least: f64| [0.0, 0.5, 1.5, 4.0].map(|x| (least + x, exponential(x)));
    assert_distribution(&one("real y", "2", "", "y ~ exponential(r) T[1, ];"), 0, &shares(1.0));
    assert_distribution(&one("real y", "61", "", "y ~ exponential(r) T[60, ];"), 0, &shares(60.0));
    let by_hand = "target += exponential_lpdf(y | r) - exponential_lccdf(1 | r);";
    assert_distribution(&one("real y", "2", "", by_hand), 0, &shares(1.0));
    let tail: f64 = (9..30).map(|count| poisson(count, 0.5).exp()).sum();
    let counts = one("int y", "10", "", "y ~ poisson(r) T[9, ];");
    assert_distribution(&counts, 0, &[(8.0, 0.0), (9.0, poisson(9, 0.5).exp() / tail)]);
}

#[test]
fn a_density_of_the_users_own_is_inverted_over_the_values_where_it_is_one() {
    let waiting = "real waiting_lpdf(real y, real r) { return log(r) - r * y; }";
    let shares = [0.0, 0.3, 1.4, 5.0].map(|x| (x, exponential(x)));
    assert_distribution(&one("real y", "40", waiting, "y ~ waiting(r);"), 0, &shares);

    let hurdle =
        "if (y == 0) target += log(0.3); else target += log(0.7) + exponential_lpdf(y | r);";
    let shares = [0.0, 1.0, 4.0].map(|x| (x, 0.3 + 0.7 * exponential(x)));
    assert_distribution(&one("real y", "2", "", hurdle), 0, &shares);
}

#[test]
fn a_mixture_keeps_a_narrow_component_far_from_the_observed_value() {
    let mixture = "target += log_mix(0.25, normal_lpdf(y | -20, r), normal_lpdf(y | 3, 1));";
    let shares = [(-20.0, 0.125), (-10.0, 0.25), (3.0, 0.625)];
    assert_distribution(&one("real y", "2.5", "", mixture), 0, &shares);
}

#[test]
fn inflated_counts_and_detection_histories_are_drawn_from_their_terms() {
    let inflated =
        "for (each in y) { if (each == 0) target += log_mix(0.4, 0, poisson_lpmf(0 | 4 * r));
                    else target += log(0.6) + poisson_lpmf(each | 4 * r); }";
    let up_to = |most| 0.4 + 0.6 * (0..=most).map(|count| poisson(count, 2.0).exp()).sum::<f64>();
    let case = one("array[2] int y", "[0, 3]", "", inflated);
    assert_distribution(&case, 0, &[(0.0, up_to(0)), (2.0, up_to(2))]);
    assert_distribution(&case, 1, &[(0.0, up_to(0)), (2.0, up_to(2))]);

    let sites = "for (i in 1:2) target += log_mix(0.5, bernoulli_lpmf(y[i] | r / (1 + r)), bernoulli_lpmf(y[i] | 0.9));";
    let case = one("array[2, 2] int y", "[[0, 1], [0, 0]]", "", sites);
    let predictions = case.predictions(DRAWS, Wanted::TermsAndReplicates);
    let both = predictions.iter().filter(|each| each.replicates[2..] == [1.0, 1.0]).count();
    assert!((both as f64 / DRAWS as f64 - (1.0 / 9.0 + 0.81) / 2.0).abs() < 0.08, "{both}");
}

#[test]
fn a_residual_is_drawn_given_the_observed_past_and_a_matrix_keeps_its_order() {
    let series = one("vector[3] y", "[1, 10, 2]", "", "y[2:] - r * y[:2] ~ normal(0, 0.1);");
    assert_distribution(&series, 2, &[(4.0, 0.0), (5.0, 0.5), (6.0, 1.0)]);
    assert!(series.predictions(1, Wanted::TermsAndReplicates)[0].replicates[0].is_nan());

    let grid = one(
        "matrix[2, 2] y",
        "[[1, 2], [3, 4]]",
        "",
        "to_vector(y) ~ normal([10, 30, 20, 40], r);",
    );
    assert_eq!(grid.observations.values(), [1.0, 2.0, 3.0, 4.0]);
    assert_distribution(&grid, 1, &[(15.0, 0.0), (20.0, 0.5), (25.0, 1.0)]);
}

#[test]
fn terms_that_are_no_distribution_give_no_replicate() {
    for (declaration, likelihood) in [
        ("int y", "target += y * log(r) - r + 0 * poisson_lpmf(y | r);"),
        ("real y", "log(y) ~ normal(0, r);"),
        ("int y", "y ~ poisson(r); y ~ poisson(2 * r);"),
    ] {
        let case = one(declaration, "3", "", likelihood);
        assert!(case.reasons().contains("add up to 1"), "{likelihood}: {}", case.reasons());
        assert!(case.predictions(1, Wanted::TermsAndReplicates)[0].replicates[0].is_nan());
    }
}

#[test]
fn outcomes_with_too_many_values_to_try_are_refused() {
    let case = Case::new(
        "data { array[2000] int<lower=0> y; } parameters { real<lower=0> r; }
         model { for (n in 1:2000) target += log_mix(0.5, poisson_lpmf(y[n] | r), poisson_lpmf(y[n] | 2e4)); }",
        &format!(r#"{{"y": {:?}}}"#, [20_000; 2000]),
        &[0.5],
    );
    assert!(case.reasons().contains("too many values"), "{}", case.reasons());
}
