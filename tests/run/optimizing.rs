//! `optimize` and `diagnose`, against closed forms.

use stan_ls::{Ending, Loader, Optimizer, Optimizing, RunOptions};

use super::*;

fn call(command: &str, source: &str, options: &str) -> (i32, Value) {
    let fixed = [command, "model.stan", "--seed", "1"];
    with_model(source).json(&Vec::from_iter(fixed.into_iter().chain(options.split_whitespace())))
}

fn assert_mode(report: &Value, name: &str, wanted: f64) {
    let found = number(&report["values"][name]);
    assert!((found / wanted - 1.0).abs() < 1e-6 && report["converged"] == true, "{report}");
}

#[test]
fn each_algorithm_finds_the_mode_with_and_without_the_jacobian() {
    for algorithm in ["lbfgs", "bfgs", "newton"] {
        let options = format!("--algorithm {algorithm}");
        assert_mode(&call("optimize", COIN, &options).1, "theta", 0.7);
        assert_mode(&call("optimize", COIN, &(options + " --jacobian")).1, "theta", 8.0 / 12.0);
    }
    let printed = with_model(COIN).call(&["optimize", "model.stan", "--pars", "theta"]).stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains("theta  0.700000\n") && !printed.contains("next"), "{printed}");
}

#[test]
fn the_units_of_the_data_do_not_matter() {
    for unit in [1e-7, 1.0, 1e7] {
        let source = format!(
            "parameters {{ real mu; real<lower=0> sigma; }} model {{ {unit:e} * [1, 2, 6] ~ normal(mu, sigma); }}"
        );
        let report = call("optimize", &source, "").1;
        assert_mode(&report, "mu", 3.0 * unit);
        assert_mode(&report, "sigma", (14.0f64 / 3.0).sqrt() * unit);
    }
}

#[test]
fn a_mode_at_a_bound_or_at_infinity_is_named() {
    for (parameters, model, wanted) in [
        (
            "vector<lower=0, upper=1>[2] p;",
            "{3, 10} ~ binomial(10, p);",
            "`p[2]` reaches its bound of 1",
        ),
        (
            "real a, b;",
            "{0, 1, 1, 1} ~ bernoulli_logit(a + b * [0, 0, -1, -1]);",
            "`b` goes to minus infinity",
        ),
        ("real<lower=0> a;", "target += log(a);", "`a` goes to infinity"),
        ("simplex[3] p;", "{3, 0, 5} ~ multinomial(p);", "`p` goes to the edge"),
        (
            "real mu; real<lower=0> tau; vector[3] u;",
            "u ~ normal(mu, tau); [1, 2, 4] ~ normal(u, 3);",
            "`tau` reaches its bound of 0",
        ),
    ] {
        let (status, report) =
            call("optimize", &format!("\nparameters {{ {parameters} }}\nmodel {{ {model} }}"), "");
        let (line, message) = finding(&report, "mode-at-edge");
        assert!(status == 0 && line == 2 && message.contains(wanted), "{message}");
        assert_eq!(report["converged"], false);
    }
}

#[test]
fn a_wall_too_few_iterations_and_other_modes_are_reported() {
    let wall = "parameters { real a; } model { a ~ uniform(-3, 3); a ~ normal(5, 1); }";
    for seed in ["1", "2", "3"] {
        let report = with_model(wall).json(&["optimize", "model.stan", "--seed", seed]).1;
        assert!(finding(&report, "not-converged").1.contains("on a slope"));
    }
    let report = call("optimize", COIN, "--iterations 1").1;
    assert!(finding(&report, "not-converged").1.contains("by iteration 1"));

    let two = "parameters { real x; }
        model { target += log_mix(0.2, normal_lpdf(x | -1, 0.2), normal_lpdf(x | 1, 0.2)); }";
    let report = call("optimize", two, "").1;
    assert_mode(&report, "x", 1.0);
    assert!(finding(&report, "lower-modes").1.contains("1.4 lower"));

    let (status, report) = call("optimize", "parameters { real x; } model { reject(\"no\"); }", "");
    assert!(status == 1 && report.to_string().contains("optimization cannot start"), "{report}");
}

#[test]
fn the_library_keeps_to_its_limits_and_saves_each_iteration() {
    let model = Loader::from_source(COIN).load().unwrap();
    let optimizer = Optimizer { iterations: 2, ..Optimizer::default() };
    let settings = Optimizing { optimizer, save_iterations: true, ..Optimizing::default() };
    let (options, mut seen) = (RunOptions { seed: Some(1), ..RunOptions::default() }, Vec::new());
    let mode =
        model.optimize(options, &settings, &mut |it| seen.push(it.log_density)).unwrap().mode;
    assert_eq!((mode.ending, seen.len()), (Ending::Iterations, 3));
    for ((log_density, values), seen) in mode.history.iter().zip(seen) {
        let wanted = 7.0 * values[0].ln() + 3.0 * (1.0 - values[0]).ln();
        assert!(*log_density == seen && (seen - wanted).abs() < 1e-12);
    }
    assert_eq!(mode.history[2].1, mode.values);
}

#[test]
fn a_wrong_plan_does_not_move_the_mode() {
    let folder = with_model(COIN);
    let mut command = folder.command(&["optimize", "model.stan", "--format", "json"]);
    let output = command.env("STAN_LS_BREAK_PLAN", "density").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_mode(&report, "theta", 0.7);
    assert_eq!(report.to_string().contains("fast-path-fault"), cfg!(debug_assertions));
}

#[test]
fn diagnose_finds_a_jump_and_counts_the_passes_through_each_profile() {
    let source = r#"transformed data { profile("once") { real unused = 1; } }
        parameters { real smooth;
          real rough; }
        model { for (n in 1:3) profile("loop") { smooth ~ normal(n, 1); }
          target += rough > 0; }"#;
    let (status, report) = call("diagnose", source, "--init 0");
    let smooth = &report["coordinates"][0];
    assert!(status == 0 && smooth["gradient"] == 6.0, "{report}");
    assert!((number(&smooth["finite_difference"]) - 6.0).abs() < 1e-6);
    assert_eq!(finding(&report, "gradient-mismatch").0, 3);
    let [once, looped] = [0, 1].map(|index| &report["profiles"][index]);
    assert!(once["name"] == "once" && once["plain_calls"] == 1 && once["autodiff_calls"] == 0);
    let passes = looped["autodiff_calls"].as_u64().unwrap();
    assert!(passes > 0 && passes % 3 == 0 && number(&looped["reverse_seconds"]) > 0.0, "{looped}");
}
