//! `simulate` and `calibrate`.

use serde_json::{Value, json};

use crate::support::{Folder, number};

/// Gamma and Poisson, whose posterior is far from symmetric.
const COUNTS: &str = "data { int N; array[N] int<lower=0> y; }
    parameters { real<lower=0> rate; }
    model { rate ~ gamma(2, 1); y ~ poisson(rate); }";
const SHORT_FITS: [&str; 4] = ["--seed=1", "--chains=1", "--warmup=150", "--draws=300"];

fn folder(program: &str, data: &str) -> Folder {
    Folder::with(&[("m.stan", program), ("m.data.json", data)])
}

fn calibrate(folder: &Folder, more: &[&str]) -> Value {
    folder.json(&[&["calibrate", "m.stan"], &SHORT_FITS[..], more].concat()).1
}

fn codes(report: &Value) -> Vec<&str> {
    report["diagnostics"].as_array().unwrap().iter().flat_map(|it| it["code"].as_str()).collect()
}

#[test]
fn a_simulated_file_holds_its_truth_and_can_be_fitted() {
    let folder = folder(COUNTS, r#"{"N": 2000}"#);
    let output = folder.call(&["simulate", "m.stan", "--seed=3"]);
    folder.write("new.json", &output.stdout);
    let truth = number(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["rate"]);
    let (_, report) = folder.json(&["run", "m.stan", "--data=new.json", "--seed=1"]);
    assert_eq!(codes(&report), [""; 0]);
    let rate = &report["summary"][1];
    assert!((number(&rate["mean"]) - truth).abs() < 4.0 * number(&rate["sd"]), "{truth} {rate}");
    assert_eq!(folder.call(&["simulate", "m.stan", "--seed=3"]).stdout, output.stdout);
    assert_ne!(
        folder.call(&["simulate", "m.stan", "--seed=3", "--replicate=2"]).stdout,
        output.stdout
    );
}

#[test]
fn a_series_feeds_on_its_simulated_past() {
    let program = "data { vector[5] y; } parameters { real step; real<lower=0> sigma; }
        model { sigma ~ exponential(1e6); for (t in 2:5) y[t] ~ normal(2 * y[t - 1] + step, sigma); }";
    let folder = folder(program, r#"{"y": [1, 0, 0, 0, 0]}"#);
    assert_eq!(codes(&folder.json(&["simulate", "m.stan"]).1), ["improper-prior"]);
    folder.write("values.json", r#"{"step": 1}"#);
    let (_, report) = folder.json(&["simulate", "m.stan", "--values=values.json", "--seed=1"]);
    let series = report["data"]["y"].as_array().unwrap().iter().map(|y| number(y).round());
    assert_eq!(Vec::from_iter(series), [1.0, 3.0, 7.0, 15.0, 31.0]);
    assert_eq!(report["truth"]["step"], json!(1.0));
    folder.write("values.json", r#"{"step": 1, "sgima": 1}"#);
    assert_eq!(folder.json(&["simulate", "m.stan", "--values=values.json"]).0, 1);
}

#[test]
fn censored_data_are_not_made_up() {
    let program = "data { vector[2] t; array[2] int seen; } parameters { real<lower=0> rate; }
        model {
          rate ~ gamma(2, 1);
          for (n in 1:2) {
            if (seen[n]) t[n] ~ exponential(rate); else target += exponential_lccdf(t[n] | rate);
          }
        }";
    let folder = folder(program, r#"{"t": [1, 2], "seen": [1, 0]}"#);
    assert_eq!(codes(&folder.json(&["simulate", "m.stan"]).1), ["not-simulated"]);
}

#[test]
fn the_sampler_is_calibrated_and_a_broken_one_is_not() {
    let folder = folder(COUNTS, r#"{"N": 1}"#);
    let report = calibrate(&folder, &["--replicates=100"]);
    assert!(!codes(&report).contains(&"miscalibrated"), "{}", report["calibration"]);
    // The posterior's variance is on average 1.
    let rate = &report["calibration"][1];
    assert!(
        (number(&rate["rmse"]) - 1.0).abs() < 0.3 && number(&rate["coverage_90"]) > 0.8,
        "{rate}"
    );
    if cfg!(debug_assertions) {
        let arguments = ["calibrate", "m.stan", "--replicates=100"];
        let mut command = folder.command(&[&arguments[..], &SHORT_FITS].concat());
        let output = command.env("STAN_LS_BREAK_SAMPLER", "1").output().unwrap();
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert!(warnings.contains("the posterior of `rate` lies too low"), "{warnings}");
    }
}

#[test]
fn given_values_show_the_bias_there() {
    let folder = folder(COUNTS, r#"{"N": 1}"#);
    folder.write("values.json", r#"{"rate": 20}"#);
    let report = calibrate(&folder, &["--replicates=20", "--values=values.json"]);
    // The posterior mean is (2 + y) / 2.
    let rate = &report["calibration"][0];
    assert!((number(&rate["bias"]) + 9.0).abs() < 2.0 && rate["ranks"].is_null(), "{rate}");
}

#[test]
fn parts_join_into_the_whole() {
    let folder = folder(COUNTS, r#"{"N": 3}"#);
    folder.write("a.json", calibrate(&folder, &["--replicates=2", "--threads=1"]).to_string());
    let rest = calibrate(&folder, &["--replicates=3", "--first-replicate=3"]);
    folder.write("b.json", rest.to_string());
    let joined = folder.json(&["calibrate", "m.stan", "--join", "b.json", "a.json"]).1;
    assert_eq!(joined, calibrate(&folder, &["--replicates=5"]));
    let (_, third) = folder.json(&["simulate", "m.stan", "--seed=1", "--replicate=3"]);
    assert_eq!(third["truth"]["rate"], rest["study"]["replicates"][0]["recoveries"][1][0]);

    let status = |files: &[&str]| {
        folder.call(&[&["calibrate", "m.stan", "--join"], files].concat()).status.code()
    };
    assert_eq!([status(&["a.json", "a.json"]), status(&["m.data.json"])], [Some(2); 2]);
    folder.write("m.data.json", r#"{"N": 4}"#);
    assert_eq!(status(&["a.json"]), Some(2));
}

#[test]
fn a_prior_that_reads_the_observations_is_pointed_out() {
    let program = "data { vector[2] y; } parameters { real mu; }
        model { mu ~ normal(mean(y), 1); y ~ normal(mu, 1); }";
    let report = calibrate(&folder(program, r#"{"y": [1, 2]}"#), &["--replicates=2"]);
    assert!(codes(&report).contains(&"prior-reads-data"), "{report}");
}
