//! Hierarchies are sampled in coordinates that suit them, and keep their posterior.

use super::*;

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

/// Rubin's eight schools, with their standard errors times `noise`.
fn schools(noise: f64, parameters: &str, prior: &str) -> Folder {
    with_model(&format!(
        "transformed data {{ vector[8] y = {EFFECTS:?}'; vector[8] se = {noise:?} * {ERRORS:?}'; }}
         parameters {{ real mu; real<lower=0> tau; {parameters} }}
         model {{ mu ~ normal(0, 5); tau ~ cauchy(0, 5); {prior} y ~ normal(theta, se); }}
         generated quantities {{ real log_tau = log(tau); }}"
    ))
}

fn log_normal(x: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((x - mean).powi(2) / variance + variance.ln())
}

/// The mean and the standard deviation of `log τ`, by quadrature over it and `μ`.
fn exact_log_tau(noise: f64) -> (f64, f64) {
    let mut sums = [0.0; 3];
    for (row, column) in (-300..160).flat_map(|row| (-60..60).map(move |column| (row, column))) {
        let (log_tau, mu) = (0.05 * f64::from(row), 0.5 * f64::from(column));
        let variance = (2.0 * log_tau).exp();
        let school = |(y, se): (&f64, f64)| log_normal(*y, mu, variance + (noise * se).powi(2));
        let likelihood: f64 = EFFECTS.iter().zip(ERRORS).map(school).sum();
        let weight = (likelihood + log_normal(mu, 0.0, 25.0) + log_tau).exp() / (25.0 + variance);
        (0..3).for_each(|power| sums[power] += weight * log_tau.powi(power as i32));
    }
    let mean = sums[1] / sums[0];
    (mean, (sums[2] / sums[0] - mean * mean).sqrt())
}

/// It has no warning, took few gradients, and has these moments of one quantity.
fn assert_easy(report: &Value, name: &str, (mean, sd): (f64, f64)) {
    let findings = report["diagnostics"].as_array().unwrap();
    assert!(findings.iter().all(|found| found["group"] != "sampler"), "{findings:?}");
    let gradients = number(&report["gradient_evaluations"]);
    assert!(gradients < 130_000.0, "{gradients} gradients");
    let found = ["mean", "sd"].map(|statistic| figure(report, name, statistic));
    let are_near = (found[0] - mean).abs() < 0.1 * sd && (found[1] / sd - 1.0).abs() < 0.1;
    assert!(are_near, "{name} has {found:?}, and should have {mean} and {sd}");
}

#[test]
fn centred_eight_schools_have_the_exact_posterior_and_their_own_log_density() {
    let folder = schools(1.0, "vector[8] theta;", "theta ~ normal(mu, tau);");
    let (_, report) = run(&folder, "--output-dir out");
    assert_easy(&report, "log_tau", exact_log_tau(1.0));

    let text = read(&folder, "out/model_1.csv");
    assert!(text.contains("# standardised_coordinates = 9\n"));
    let draws = text.lines().filter(|line| !line.starts_with('#')).skip(1);
    let gaps: Vec<f64> = draws
        .map(|line| {
            let row: Vec<f64> = line.split(',').map(|it| it.parse().unwrap()).collect();
            let (mu, tau) = (row[7], row[8]);
            let school = |j: usize| {
                log_normal(row[9 + j], mu, tau * tau)
                    + log_normal(EFFECTS[j], row[9 + j], ERRORS[j].powi(2))
            };
            let priors = log_normal(mu, 0.0, 25.0) - (25.0 + tau * tau).ln() + tau.ln();
            row[0] - priors - (0..8).map(school).sum::<f64>()
        })
        .collect();
    assert!(gaps.iter().all(|gap| (gap - gaps[0]).abs() < 1e-6));
    assert_eq!(run(&folder, "--threads 1").1["summary"], report["summary"]);
}

#[test]
fn a_non_centred_program_with_much_data_is_centred() {
    let spellings = [
        ("vector[8] z;", "z ~ std_normal(); vector[8] theta = mu + tau * z;"),
        ("vector<offset=mu, multiplier=tau>[8] theta;", "theta ~ normal(mu, tau);"),
    ];
    for (parameters, prior) in spellings {
        assert_easy(&run(&schools(0.01, parameters, prior), "").1, "log_tau", exact_log_tau(0.01));
    }
}

/// Without data the scale keeps its prior, however narrow the neck.
#[test]
fn random_walks_and_correlated_effects_leave_their_scale_its_prior() {
    let effects = [
        ("vector[20] x;", "x[1] ~ std_normal(); x[2:] ~ normal(x[:19], exp(v));"),
        (
            "array[5] vector[2] x;",
            "x ~ multi_normal([0, 0]', [[exp(2 * v), 0.9 * exp(v)], [0.9 * exp(v), 1]]);",
        ),
        ("vector<lower=0>[10] x;", "x ~ lognormal(0, 0.1 * exp(v));"),
    ];
    for (declaration, prior) in effects {
        let model = format!(
            "parameters {{ real v; {declaration} }} model {{ v ~ normal(-1, 1); {prior} }}"
        );
        assert_easy(&run(&with_model(&model), "").1, "v", (-1.0, 1.0));
    }
}

#[test]
fn a_scale_that_only_one_branch_defines_cuts_nothing_off() {
    // Both branches integrate to the same constant, so `a` keeps its prior.
    let model = "parameters { real a, v; vector[10] x; vector[4] w; }
                 model { a ~ normal(1, 1); v ~ normal(-1, 1); x ~ normal(0, exp(v));
                         if (a > 0) target += normal_lpdf(w | 0, 1 + 0.1 * a * sqrt(a));
                         else target += -0.5 * dot_self(w) - 2 * log(2 * pi()); }";
    assert_easy(&run(&with_model(model), "").1, "a", (1.0, 1.0));
}

#[test]
fn a_warm_up_of_the_users_choosing_keeps_the_models_coordinates() {
    for options in ["--warmup 400", "--adaptation stan --warmup 200"] {
        let folder = schools(1.0, "vector[8] theta;", "theta ~ normal(mu, tau);");
        run(&folder, &format!("{options} --chains 1 --draws 5 --output-dir out"));
        assert!(read(&folder, "out/model_1.csv").contains("# standardised_coordinates = 0\n"));
    }
}

/// Data this precise leave each state their own mean and spread, to four digits.
#[test]
fn a_non_centred_walk_that_is_closely_observed_has_the_exact_posterior() {
    let model =
        "parameters { vector[40] z; } transformed parameters { vector[40] x = cumulative_sum(z); }
                 model { z ~ std_normal(); for (t in 1 : 40) 0.5 * t ~ normal(x[t], 0.01); }";
    assert_easy(&run(&with_model(model), "").1, "x[20]", (10.0, 0.01));
}
