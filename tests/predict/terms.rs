//! Whose each term is.

use super::{Case, assert_close, normal, poisson};

const ROWS: &str = r#"{"N": 3, "x": [0.5, -1, 2], "y": [1.5, 0.2, 3]}"#;

fn regression(functions: &str, likelihood: &str) -> Case {
    let program = format!(
        "functions {{ {functions} }} data {{ int N; vector[N] x, y; }}
         parameters {{ real a, b; real<lower=0> s; }}
         model {{ vector[N] mu = a + b * x; a ~ normal(0, 3); {likelihood} }}"
    );
    Case::new(&program, ROWS, &[0.3, 1.1, 0.7])
}

fn regression_terms() -> [f64; 3] {
    [(1.5, 0.5), (0.2, -1.0), (3.0, 2.0)].map(|(y, x)| normal(y, 0.3 + 1.1 * x, 0.7))
}

#[test]
fn a_regression_has_the_same_terms_however_it_is_written() {
    let functions = "
        real one_lpdf(real y, real m, real s) { return normal_lupdf(y | m, s); }
        real all_lpdf(vector y, vector m, real s) {
          real total = 0;
          for (n in 1:size(y)) total += normal_lupdf(y[n] | m[n], s);
          return total;
        }
        real part(array[] real y, int start, int end, vector m, real s) {
          return normal_lpdf(y | m[start:end], s);
        }
        void add_lp(real y, real m, real s) { y ~ normal(m, s); }";
    for likelihood in [
        "y ~ normal(mu, s);",
        "for (n in 1:N) target += normal_lpdf(y[N + 1 - n] | mu[N + 1 - n], s);",
        "y ~ normal_id_glm(to_matrix(x), a, [b]', s);",
        "y - mu ~ normal(0, s);",
        "head(y, 1) ~ normal(mu[1], s); y[{3, 2}] ~ normal(mu[{3, 2}], s);",
        "append_row(y[2:3], y[1]) ~ normal(append_row(mu[2:3], mu[1]), s);",
        "int n = 0; for (each in y) { n += 1; each ~ normal(mu[n], s); }",
        "for (n in 1:N) y[n] ~ one(mu[n], s);",
        "y ~ all(mu, s);",
        "target += reduce_sum(part, to_array_1d(y), 1, mu, s);",
        "for (n in 1:N) add_lp(y[n], mu[n], s);",
        "vector[N] each; for (n in 1:N) each[n] = normal_lpdf(y[n] | mu[n], s); target += sum(each);",
        "for (n in 1:N) { real lp = -log(s); lp += std_normal_lpdf((y[n] - mu[n]) / s); target += lp; }",
        "for (n in 1:N) { if (mu[n] > 0) y[n] ~ normal(mu[n], s); else target += normal_lpdf(y[n] | mu[n], s); }",
        "for (n in 1:N) target += -0.5 * square((y[n] - mu[n]) / s) - log(s) - 0.5 * log(2 * pi());",
    ] {
        let case = regression(functions, likelihood);
        assert_eq!(case.reasons(), "", "{likelihood}");
        assert_close(&case.terms().log_likelihoods, &regression_terms());
        assert_close(&case.terms().log_priors, &[normal(0.3, 0.0, 3.0)]);
    }
}

#[test]
fn weights_censoring_and_truncation_are_in_the_log_likelihood() {
    let rate = 0.8;
    let times = |likelihood: &str| {
        let program = format!(
            "data {{ vector[2] t, w, least; }} parameters {{ real<lower=0> r; }} model {{ {likelihood} }}"
        );
        let case =
            Case::new(&program, r#"{"t": [2, 3], "w": [0.5, 2], "least": [1, 0.25]}"#, &[rate]);
        assert_eq!((case.observations.variables().len(), case.reasons().as_str()), (1, ""));
        case.terms().log_likelihoods
    };
    let density = |t: f64| rate.ln() - rate * t;
    for (likelihood, wanted) in [
        (
            "for (n in 1:2) target += w[n] * exponential_lpdf(t[n] | r);",
            [0.5 * density(2.0), 2.0 * density(3.0)],
        ),
        (
            "target += dot_product(w, [exponential_lpdf(t[1] | r), exponential_lpdf(t[2] | r)]);",
            [0.5 * density(2.0), 2.0 * density(3.0)],
        ),
        (
            "t[1] ~ exponential(r); target += exponential_lccdf(t[2] | r);",
            [density(2.0), -rate * 3.0],
        ),
        ("t ~ exponential(r) T[1, ];", [density(1.0), density(2.0)]),
        (
            "t ~ exponential(r); target += -2 * exponential_lccdf(1 | r);",
            [density(1.0), density(2.0)],
        ),
        (
            "target += exponential_lpdf(t | r) - exponential_lccdf(least | r);",
            [density(1.0), density(2.75)],
        ),
    ] {
        assert_close(&times(likelihood), &wanted);
    }
}

#[test]
fn each_prior_statement_has_its_own_density_and_a_jacobian_has_none() {
    let program = "data { array[2] int y; } parameters { real<lower=0> rate; vector[2] u; }
        transformed parameters { real lprior = normal_lpdf(u | mean(y), 2); lprior += exponential_lpdf(rate | 3); }
        model { target += lprior; target += -square(u[1] - u[2]); y ~ poisson(rate * exp(u)); }";
    let case = Case::new(program, r#"{"y": [1, 4]}"#, &[1.5, 0.0, 0.5]);
    let of_u = normal(0.0, 2.5, 2.0) + normal(0.5, 2.5, 2.0);
    assert_close(&case.terms().log_priors, &[of_u, 3f64.ln() - 4.5, -0.25]);
    assert_close(&case.terms().log_likelihoods, &[poisson(1, 1.5), poisson(4, 1.5 * 0.5f64.exp())]);
    let kinds = case.observations.priors().iter().map(|prior| prior.is_density);
    assert_eq!(Vec::from_iter(kinds), [true, true, false]);
}

#[test]
fn the_visits_to_a_site_are_one_observation_whether_or_not_we_sum_its_state_out() {
    let declarations = "data { array[3, 2] int<lower=0, upper=1> y; }";
    let by_hand = "transformed data { array[3] int seen; for (i in 1:3) seen[i] = max(y[i]); }
        parameters { real<lower=0, upper=1> psi, p; }
        model { for (i in 1:3) {
          if (seen[i]) { 1 ~ bernoulli(psi); y[i] ~ bernoulli(p); }
          else target += log_sum_exp(log(psi) + 2 * log1m(p), log1m(psi));
        } }";
    let latent = "parameters { real<lower=0, upper=1> psi, p; array[3] int<lower=0, upper=1> z; }
        model { for (i in 1:3) { z[i] ~ bernoulli(psi); for (j in 1:2) y[i, j] ~ bernoulli(p * z[i]); } }";
    for rest in [by_hand, latent] {
        let case = Case::new(
            &[declarations, rest].concat(),
            r#"{"y": [[1, 0], [0, 0], [1, 1]]}"#,
            &[0.6, 0.3],
        );
        let wanted = [0.6 * 0.3 * 0.7, 0.6 * 0.49 + 0.4, 0.6 * 0.09].map(f64::ln);
        assert_close(&case.terms().log_likelihoods, &wanted);
        assert_eq!(case.observations.all()[1].indices, [2]);
        assert_eq!(case.reasons(), "");
    }
}

#[test]
fn a_formula_is_about_the_data_whose_probabilities_add_up_to_one() {
    let program = "data { array[3] int<lower=1, upper=2> group, choice; } parameters { array[2] simplex[2] p; }
        model { for (n in 1:3) target += log(p[group[n], choice[n]]); }";
    let case =
        Case::new(program, r#"{"group": [1, 2, 2], "choice": [2, 2, 1]}"#, &[0.1, 0.3, 0.9, 0.7]);
    assert_eq!(&*case.observations.variables()[0].name, "choice");
    assert_close(&case.terms().log_likelihoods, &[0.9, 0.7, 0.3].map(f64::ln));
}

#[test]
fn data_among_imputed_values_are_observations_and_the_rest_a_prior() {
    let program = "data { vector[2] seen; } parameters { real m, missing; }
        model { vector[3] y; y[{1, 3}] = seen; y[2] = missing; y ~ normal(m, 2); }";
    let terms = Case::new(program, r#"{"seen": [1, 4]}"#, &[0.5, 3.0]).terms();
    assert_close(&terms.log_likelihoods, &[normal(1.0, 0.5, 2.0), normal(4.0, 0.5, 2.0)]);
    assert_close(&terms.log_priors, &[normal(3.0, 0.5, 2.0)]);
}

#[test]
fn what_cannot_be_told_apart_is_named_and_not_guessed() {
    let whole =
        regression("", "target += log_mix(0.5, normal_lpdf(y | mu, s), normal_lpdf(y | 0, 1));");
    assert!(whole.reasons().contains("one log likelihood in all"), "{}", whole.reasons());
    assert_eq!(whole.observations.all().len(), 1);

    for (likelihood, reason) in [
        ("target += std_normal_lpdf((y - mu) / s) - N * log(s);", "several observations share"),
        ("y ~ normal(mu, s); target += -N * normal_lccdf(0 | a, s);", "matches no density"),
        ("y ~ normal(mu, s); target += -0.5 * target();", "`target()`"),
    ] {
        let case = regression("", likelihood);
        assert!(case.reasons().contains(reason), "{likelihood}: {}", case.reasons());
        assert!(case.terms().log_likelihoods.iter().all(|x| x.is_nan()), "{likelihood}");
    }

    let apart = regression("", "y ~ normal(mu, s); 3 ~ poisson(s);");
    assert!(apart.reasons().contains("no element of the data"));
    assert_close(&apart.terms().log_likelihoods, &regression_terms());
    assert_close(&[apart.terms().log_unassigned], &[poisson(3, 0.7)]);
}

#[test]
fn terms_add_up_to_within_a_solvers_tolerance() {
    let case = Case::new(
        "functions { vector decay(real t, vector y, real k) { return -k * y; } }
         data { array[2] real y; } parameters { real<lower=0> k; }
         model { y ~ normal(ode_rk45_tol(decay, [9]', 0, {1, 3}, 1e-4, 1e-4, 1000, k)[, 1], 1); }",
        r#"{"y": [5, 1]}"#,
        &[0.5],
    );
    for (term, (y, time)) in case.terms().log_likelihoods.iter().zip([(5.0, 1.0), (1.0, 3.0)]) {
        assert!((term - normal(y, 9.0 * f64::exp(-0.5 * time), 1.0)).abs() < 1e-2);
    }
}

#[test]
fn data_that_index_an_assignment_are_tried_as_outcomes_without_harm() {
    let case = Case::new(
        "data { array[2] int last, y; } parameters { real<lower=0, upper=1> q; }
         model {
           array[2, 2] real p;
           for (n in 1:2) {
             for (k in 1:last[n]) p[n, k] = 1 - q;
             p[n, last[n]] = q;
             target += log(p[n, y[n]]);
           }
         }",
        r#"{"last": [2, 2], "y": [2, 1]}"#,
        &[0.3],
    );
    assert_close(&case.terms().log_likelihoods, &[0.3_f64.ln(), 0.7_f64.ln()]);
}
