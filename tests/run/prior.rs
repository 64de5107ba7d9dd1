//! `run --prior`, against closed forms.

use std::f64::consts::PI;

use serde_json::Value;

use crate::support::{Folder, number};

fn prior_of(program: &str, data: &str) -> (i32, Value) {
    let folder = Folder::with(&[("m.stan", program), ("m.data.json", data)]);
    folder.json(&["run", "m.stan", "--prior", "--seed", "1"])
}

fn messages<'a>(report: &'a Value, code: &str) -> Vec<&'a str> {
    let all = report["diagnostics"].as_array().unwrap().iter();
    all.filter(|it| it["code"] == code).map(|it| it["message"].as_str().unwrap()).collect()
}

/// Each mean is within a tenth of a standard deviation: six standard errors of exact draws.
#[track_caller]
fn assert_means(report: &Value, method: &str, means: &[(&str, f64)]) {
    assert_eq!(report["method"], method, "{}", report["diagnostics"]);
    for (name, mean) in means {
        let row = report["summary"].as_array().unwrap().iter().find(|row| row["name"] == *name);
        let row = row.unwrap_or_else(|| panic!("no {name}: {}", report["diagnostics"]));
        assert!((number(&row["mean"]) - mean).abs() < 0.1 * number(&row["sd"]), "{mean} in {row}");
    }
}

#[test]
fn a_centred_hierarchy_is_drawn_exactly_whatever_the_order_of_statements() {
    let program = "data { vector[3] y; }
        parameters { vector[3] theta; real v; }
        transformed parameters { real tau = exp(v / 2); }
        model { y ~ normal(theta, 1); theta ~ normal(0, tau); v ~ normal(0, 3); }
        generated quantities {
          int in_neck = v < -3;
          real z2 = square(theta[2] / tau);
          vector[3] log_lik;
          for (n in 1:3) log_lik[n] = normal_lpdf(y[n] | theta[n], 1);
        }";
    let folder = Folder::with(&[("m.stan", program), ("m.data.json", r#"{"y": [1, 2, 0]}"#)]);
    let (_, report) = folder.json(&["run", "m.stan", "--prior", "--seed=1", "--output-dir=out"]);
    for report in [report, folder.json(&["summary", "out"]).1] {
        assert_means(&report, "exact_prior", &[("v", 0.0), ("in_neck", 0.1587), ("z2", 1.0)]);
        assert_eq!(report["diagnostics"], serde_json::json!([]));
        assert!(report["loo"].is_null() && report["summary"][1]["r_hat"] == "NaN", "{report}");
    }
}

#[test]
fn exact_draws_keep_to_the_declared_constraints() {
    let program = "parameters {
          vector<lower=0>[30] half; real<lower=2, upper=6> flat; real<lower=10> far;
          real<lower=0, upper=1> sliver; ordered[2] sorted; simplex[4] shares; corr_matrix[2] R;
          real<offset=3, multiplier=2> shifted; vector[4] walk; array[2] vector[2] pairs;
        }
        model {
          real lprior = normal_lpdf(half | 0, 1) - 30 * normal_lccdf(0 | 0, 1);
          target += lprior;
          far ~ std_normal(); sliver ~ normal(0, 1000); sorted ~ std_normal(); R ~ lkj_corr(2);
          shifted ~ normal(1, 1);
          walk[2:4] ~ normal(walk[1:3] + 1, 1); walk[1] ~ std_normal();
          pairs ~ multi_normal([flat, 0]', R);
        }
        generated quantities { real r2 = square(R[1, 2]); }";
    let means = [
        ("half[30]", (2.0 / PI).sqrt()),
        ("flat", 4.0),
        ("far", 10.0981),
        ("sliver", 0.5),
        ("sorted[2]", PI.sqrt().recip()),
        ("shares[1]", 0.25),
        ("r2", 0.2),
        ("shifted", 1.0),
        ("walk[4]", 3.0),
        ("pairs[2,1]", 4.0),
    ];
    assert_means(&prior_of(program, "{}").1, "exact_prior", &means);
}

#[test]
fn a_bound_changes_the_parents_unless_the_program_truncates() {
    let program = |truncation| {
        format!(
            "parameters {{ real mu; real<lower=0> x; }}
             model {{ mu ~ std_normal(); x ~ normal(mu, 1){truncation}; }}"
        )
    };
    assert_means(&prior_of(&program(" T[0, ]"), "{}").1, "exact_prior", &[("mu", 0.0)]);
    assert_means(&prior_of(&program(""), "{}").1, "exact_prior", &[("mu", PI.sqrt().recip())]);
}

#[test]
fn a_prior_that_only_looks_simple_goes_to_the_chains() {
    for (statements, mean) in [
        ("x ~ uniform(0, 2); target += log(x);", 4.0 / 3.0),
        ("target += log_sum_exp(uniform_lpdf(x | 0, 1), 0);", 5.0 / 6.0),
        ("x ~ exponential(1); x ~ exponential(9);", 0.1),
    ] {
        let program =
            format!("parameters {{ real<lower=0, upper=2> x; }} model {{ {statements} }}");
        let (_, report) = prior_of(&program, "{}");
        assert_means(&report, "prior", &[("x", mean)]);
        assert_eq!(messages(&report, "prior-by-chains").len(), 1);
    }
}

#[test]
fn flat_priors_are_named() {
    let program = "data { real y; }
        parameters { real mu; real<lower=0, upper=1> p; vector[3] walk; real a; }
        model { a ~ normal(mu, 1); walk[2:3] ~ normal(walk[1:2], p); y ~ normal(a + walk[3], 1); }";
    let (status, report) = prior_of(program, r#"{"y": 1}"#);
    let names = messages(&report, "improper-prior").into_iter().map(|it| it.split('`').nth(1));
    assert_eq!((status, names.flatten().collect()), (1, vec!["mu", "walk[1]"]));
}

#[test]
fn the_predictions_are_held_against_the_data() {
    let with_prior = |prior: &str| {
        let program = format!(
            "data {{ vector[6] y; }} parameters {{ real mu; }}
             model {{ mu ~ normal({prior}); y ~ normal(mu, 2); }}"
        );
        prior_of(&program, r#"{"y": [48, 51, 53, 49, 50, 47]}"#).1
    };
    let sound = with_prior("45, 10");
    assert_means(&sound, "exact_prior", &[("mean(y_rep)", 45.0), ("sd(y_rep)", 2.0 * 0.9515)]);
    assert_eq!(messages(&sound, "implausible-prior"), [""; 0]);
    for (prior, start) in [("0, 1", "the data lie far outside"), ("0, 1e5", "the prior predicts")] {
        assert!(messages(&with_prior(prior), "implausible-prior")[0].starts_with(start));
    }
}

#[test]
fn what_the_draws_leave_out_or_take_from_the_data_is_said() {
    let program = "data { real y; } parameters { real<lower=0> tau; }
        model { tau ~ gamma(0.001, 0.001); y ~ normal(tau, 1); }
        generated quantities { real residual = y - tau; }";
    let (_, report) = prior_of(program, r#"{"y": 1}"#);
    assert_eq!(messages(&report, "prior-overflow").len(), 1, "{report}");
    assert!(messages(&report, "prior-reads-data")[0].contains("`residual`"));
}

#[test]
fn draws_from_the_prior_are_not_assessed_as_a_posterior() {
    let program = "data { vector[2] y; } parameters { real mu; }
        model { mu ~ std_normal(); y ~ normal(mu, 1); }";
    let folder = Folder::with(&[("m.stan", program), ("m.data.json", r#"{"y": [1, 2]}"#)]);
    folder.call(&["run", "m.stan", "--prior", "--draws=100", "--output-dir=out"]);
    let refusal = folder.call(&["assess", "m.stan", "--from=out"]).stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("from the prior"));
}
