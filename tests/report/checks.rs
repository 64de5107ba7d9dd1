//! The numbers behind the plots of an assessment and of a prior, against closed forms.

use serde_json::{Value, json};

use super::page::{page, unpack};
use crate::support::{Folder, number};

/// The standard normal's 5%, 25%, 50%, 75% and 95% points.
const NORMAL_BAND: [f64; 5] = [-1.645, -0.674, 0.0, 0.674, 1.645];

fn checks(command: &[&str], model: &str, data: &Value) -> Value {
    let folder = Folder::with(&[("model.stan", model), ("model.data.json", &data.to_string())]);
    let rest = ["model.stan", "--seed", "1", "--chains", "2", "--report", "fit.html"];
    let output = folder.call(&[command, &rest].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    page(&folder, "fit.html").1["checks"].take()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_normal(band: &[f64], mean: f64, sd: f64) {
    let is_near = |(found, z): (&f64, f64)| ((found - mean) / sd - z).abs() < 0.35;
    assert!(band.iter().zip(NORMAL_BAND).all(is_near), "{band:?} is not normal({mean}, {sd})");
}

fn band_of(packed: &Value) -> [f64; 5] {
    let sorted = unpack(packed);
    [5, 25, 50, 75, 95].map(|percent| sorted[sorted.len() * percent / 100])
}

const MEAN: &str =
    "data { int N, M; array[N] int<lower=1, upper=2> group; vector[N] x, y; vector[M] other; }
    parameters { real mu; } model { mu ~ normal(3, 2); y ~ normal(mu, 1); }";

fn data_of_mean() -> Value {
    let column = |value: fn(f64) -> f64| Vec::from_iter((0..16).map(|row| value(f64::from(row))));
    let group = Vec::from_iter((0..16).map(|row| 1 + row / 12));
    json!({"N": 16, "M": 16, "group": group, "x": column(f64::sqrt), "other": column(f64::cos), "y": column(|row| row % 4.0)})
}

#[test]
fn intervals_and_densities_are_those_of_a_conjugate_model() {
    let checks = checks(&["assess"], MEAN, &data_of_mean());
    let variance: f64 = 1.0 / 16.25;
    let mean = (0.75 + 24.0) * variance;
    let intervals = &checks["outcomes"][0]["intervals"];
    assert_eq!(texts(intervals, "title"), ["group", "x", ""], "`other` has a size of its own");
    assert_eq!(numbers(&intervals[0]["observed"]), [1.5, 1.5]);
    for (group, size) in [12.0, 4.0].into_iter().enumerate() {
        assert_normal(
            &numbers(&intervals[0]["bands"][group]),
            mean,
            (variance + 1.0 / size).sqrt(),
        );
    }
    assert_eq!([&intervals[1]["places"][9], &intervals[1]["observed"][9]].map(number), [3.0, 1.0]);
    assert_normal(&numbers(&intervals[1]["bands"][9]), mean, (variance + 1.0).sqrt());
    assert_normal(&band_of(&checks["priors"][0]["prior"]), 3.0, 2.0);
    assert_normal(&band_of(&checks["priors"][0]["posterior"]), mean, variance.sqrt());
    // The four zeros lie 1.6 below the mean of the others, and so have a PIT of about 0.06.
    let excess = numbers(&checks["outcomes"][0]["pit"]["excess"]);
    assert!(excess[2] == -0.02 && (excess[15] - 0.10).abs() < 1e-12, "{excess:?}");
}

#[test]
fn the_prior_predicts_with_or_without_the_outcome() {
    let mut data = data_of_mean();
    for is_observed in [true, false] {
        let outcome = checks(&["run", "--prior"], MEAN, &data)["outcomes"][0].take();
        assert_normal(&numbers(&outcome["intervals"][1]["bands"][0]), 3.0, 5f64.sqrt());
        assert_eq!(outcome["distribution"]["observed"].is_null(), !is_observed);
        data.as_object_mut().unwrap().remove("y");
    }
}

#[test]
fn counts_get_a_rootogram_and_binary_values_their_calibration() {
    let model = "data { array[400] int y, z; vector[400] p; } parameters { real tiny; }
        model { tiny ~ normal(0, 1e-5); y ~ poisson(4 + tiny); z ~ bernoulli(p + tiny); }";
    let column = |value: fn(i32) -> i32| Vec::from_iter((0..400).map(value));
    let p = Vec::from_iter((0..400).map(|row| if row < 200 { 0.2 } else { 0.8 }));
    let data = json!({"y": column(|row| row % 8), "z": column(|row| i32::from(row < 200)), "p": p});
    let checks = checks(&["assess"], model, &data);
    let (counts, binary) = (&checks["outcomes"][0]["distribution"], &checks["outcomes"][1]);
    assert_eq!([&counts["kind"], &binary["distribution"]["kind"]], ["rootogram", "bars"]);
    assert_eq!(numbers(&counts["observed"])[6..9], [50.0, 50.0, 0.0]);
    let chance_of_two = 8.0 * (-4f64).exp();
    let spread = (400.0 * chance_of_two * (1.0 - chance_of_two)).sqrt();
    assert_normal(&numbers(&counts["bands"][2]), 400.0 * chance_of_two, spread);
    // The data are the reverse of their chances.
    let [chances, shares] = ["places", "observed"].map(|key| numbers(&binary["calibration"][key]));
    for (bin, chance, share) in [(0, 0.2, 1.0), (chances.len() - 1, 0.8, 0.0)] {
        assert!(
            (chances[bin] - chance).abs() < 0.02 && shares[bin] == share,
            "{chances:?} {shares:?}"
        );
    }
}

#[test]
fn a_prior_is_drawn_unless_it_is_flat_or_rests_on_one() {
    let model = "data { real y; } parameters { real flat, child, own; }
        model { child ~ normal(flat, 1); own ~ normal(5, 1); y ~ normal(child + own, 1); }";
    let found = checks(&["assess"], model, &json!({"y": 1}));
    assert_eq!(texts(&found["priors"], "name"), ["own"]);
    assert_normal(&band_of(&found["priors"][0]["prior"]), 5.0, 1.0);
    assert!(found["omissions"].to_string().contains("`flat`"));

    let by_formula = "data { real y; } parameters { real a; }
        model { target += -square(a - 2) / 2; y ~ normal(a, 0.1); }";
    let found = checks(&["assess"], by_formula, &json!({"y": 1}));
    assert_normal(&band_of(&found["priors"][0]["prior"]), 2.0, 1.0);
}

#[test]
fn censored_data_are_not_set_beside_replicates() {
    let model = "data { vector[12] y; } parameters { real mu; } model { mu ~ normal(0, 1);
        for (n in 1:12) target += n < 9 ? normal_lpdf(y[n] | mu, 1) : normal_lccdf(y[n] | mu, 1); }";
    let found = checks(&["assess"], model, &json!({"y": Vec::from_iter((0..12).map(|it| it % 3))}));
    assert!(
        found["outcomes"] == json!([]) && found["verdict"].to_string().contains("censored"),
        "{found}"
    );
}
