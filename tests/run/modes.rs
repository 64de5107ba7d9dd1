//! Hard densities with known answers. Under default settings each run is right, or warns.

use super::*;

const SEEDS: [u32; 2] = [1, 2];

/// The share of the draws in which `event` holds must be `probability`, unless the sampler warns.
/// Gives the reports.
fn right_or_warned(parameters: &str, model: &str, event: &str, probability: f64) -> Vec<Value> {
    let folder = with_model(&format!(
        "parameters {{ {parameters} }} model {{ {model} }}
         generated quantities {{ int event = {event}; }}"
    ));
    let run = |seed: u32| {
        let (status, report) = folder.json(&["run", "model.stan", "--seed", &seed.to_string()]);
        assert_eq!(status, 0, "{}", report["diagnostics"]);
        // Four standard errors, at the least ESS that passes without a warning.
        let tolerance = 4.0 * (probability * (1.0 - probability) / 400.0).sqrt();
        let share = figure(&report, "event", "mean");
        let is_right = (share - probability).abs() <= tolerance;
        assert!(is_right || !warnings(&report).is_empty(), "seed {seed}: {share} in silence");
        report
    };
    SEEDS.map(run).into()
}

fn warnings(report: &Value) -> Vec<&str> {
    let all = report["diagnostics"].as_array().unwrap().iter();
    let found = all.filter(|found| found["group"] == "sampler" && found["severity"] == "warning");
    found.map(|found| found["code"].as_str().unwrap()).collect()
}

fn assert_none_says(code: &str, reports: Vec<Value>) {
    for report in reports {
        assert!(!warnings(&report).contains(&code), "{}", report["diagnostics"]);
    }
}

fn assert_all_name(parts: &[&str], reports: Vec<Value>) {
    for report in reports {
        let (_, text) = finding(&report, "several-modes");
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn a_funnel_is_one_mode() {
    let model = "v ~ normal(0, 1); x ~ normal(0, exp(v));";
    let reports = right_or_warned("real v; vector[2] x;", model, "v < -1.2816", 0.1);
    assert_none_says("several-modes", reports);
}

#[test]
fn heavy_tails_are_one_mode() {
    let reports = right_or_warned("vector[2] x;", "x ~ cauchy(0, 1);", "x[1] > 3.0777", 0.1);
    assert_none_says("several-modes", reports);
}

#[test]
fn a_curved_ridge_is_one_mode() {
    let model = "x ~ std_normal(); y ~ normal(square(x), 0.5);";
    assert_none_says("several-modes", right_or_warned("real x, y;", model, "x > 1.2816", 0.1));
}

#[test]
fn a_wall_at_the_peak_is_one_mode() {
    let model = "x ~ std_normal(); if (x < 0) target += negative_infinity();";
    assert_none_says("several-modes", right_or_warned("real x;", model, "x > 1.6449", 0.1));
}

#[test]
fn a_wall_parts_two_modes() {
    let model = "x ~ normal(0, 0.5); if (x > -0.2 && x < 1) target += negative_infinity();";
    right_or_warned("real x;", model, "x > 0", 0.02275 / (0.02275 + 0.34458));
}

#[test]
fn modes_that_the_chains_move_between_need_no_warning() {
    let model = "target += log_mix(0.3, normal_lpdf(x | -2, 1), normal_lpdf(x | 2, 1));";
    let below_zero = 0.3 * 0.97725 + 0.7 * 0.02275;
    assert_none_says("several-modes", right_or_warned("real x;", model, "x < 0", below_zero));
}

#[test]
fn a_mode_that_no_chain_starts_near_is_named_in_constrained_terms() {
    let model = "other ~ std_normal();
        target += log_mix(0.5, lognormal_lpdf(rate | log(2), 0.002),
                               lognormal_lpdf(rate | log(3000), 0.002));";
    let reports = right_or_warned("real other; real<lower=0> rate;", model, "rate > 100", 0.5);
    assert_all_name(&["`rate` near 2.0", "(4 chains) and near ", "(no chain)"], reports);
}

#[test]
fn a_mode_with_heavy_tails_is_not_set_aside() {
    // At its peak, height times volume puts the first mode's mass far below what it is.
    let model = "target += log_mix(0.9, normal_lpdf(side | -3, 0.01) + student_t_lpdf(b | 2, 0, 1),
                                        normal_lpdf(side | 3, 0.01) + std_normal_lpdf(b));";
    let reports = right_or_warned("real side; vector[24] b;", model, "side < 0", 0.9);
    assert_all_name(&["`side` near -", "and near "], reports);
}

#[test]
fn a_mode_that_is_slow_to_climb_is_not_set_aside() {
    let model = "x ~ std_normal();
        if (side < 0) target += normal_lpdf(side | -2, 0.2) + std_normal_lpdf(y);
        else target += normal_lpdf(side | 2, 0.2) + normal_lpdf(y | [x, y[1]]' + 40, 0.01);";
    let reports = right_or_warned("real side, x; vector[2] y;", model, "side < 0", 0.5);
    assert_all_name(&["separate modes"], reports);
}

#[test]
fn parallel_ridges_are_two_modes() {
    let model = "x ~ std_normal();
        target += log_mix(0.5, normal_lpdf(y | x - 0.5, 0.02), normal_lpdf(y | x + 0.5, 0.02));";
    assert_all_name(&["separate modes"], right_or_warned("real x, y;", model, "y > x", 0.5));
}

#[test]
fn chains_leave_a_negligible_mode_for_one_that_none_of_them_found() {
    let model = "target += log_mix(1e-12, normal_lpdf(x | 0, 0.1), normal_lpdf(x | 9, 0.1));";
    for report in right_or_warned("real x;", model, "x > 9", 0.5) {
        assert_eq!(warnings(&report), [""; 0]);
        assert!(finding(&report, "stranded-chain").1.contains("4 of 4"));
    }
}

#[test]
fn a_sparse_prior_does_not_run_away() {
    let model = "w ~ beta(0.05, 1); side ~ std_normal(); 4 ~ normal(square(side), 0.1);";
    let parameters = "real<lower=0, upper=1> w; real side;";
    let short = with_model(&format!("parameters {{ {parameters} }} model {{ {model} }}"));
    assert_none_says("runaway-chains", vec![run(&short, "--max-treedepth 1 --draws 300").1]);
}

#[test]
fn a_density_without_limit_is_never_summarised_in_silence() {
    let folder = with_model(
        "parameters { real m; real<lower=0> s; }
         model { m ~ std_normal(); s ~ exponential(1); [1, 1, 1, 1] ~ normal(m, s); }",
    );
    for seed in ["3", "5"] {
        let call = ["run", "model.stan", "--max-treedepth", "3", "--draws", "100", "--seed", seed];
        assert!(!warnings(&folder.json(&call).1).is_empty(), "seed {seed}");
    }
    let still = Folder::with(&[("a.csv", &format!("energy__,a\n{}", "1,2\n".repeat(50)))]);
    assert!(finding(&still.json(&["summary", "a.csv"]).1, "low-ess").1.contains("never moved"));
}

#[test]
fn a_failure_where_only_the_search_goes_does_not_end_the_run() {
    let model = "x ~ normal(0, 0.5); if (x > 7 && x < 16) fatal_error(\"far out\");";
    for report in right_or_warned("real x;", model, "x > 0", 0.5) {
        assert_eq!(report["diagnostics"].to_string(), "[]");
    }
}

#[test]
fn the_threads_do_not_change_what_is_found() {
    let folder = with_model("parameters { real a; } model { 4 ~ normal(square(a), 0.1); }");
    let found = |threads: u32| {
        let mut report = run(&folder, &format!("--draws 50 --threads {threads}")).1;
        finding(&report, "several-modes");
        ["diagnostics", "summary", "gradient_evaluations"].map(|key| report[key].take())
    };
    assert_eq!(found(1), found(3));
}
