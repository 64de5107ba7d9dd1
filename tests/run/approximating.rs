//! `run --approximate` and `--init pathfinder`, against closed forms.

use stan_ls::{Approximation, Details, Laplace, Loader, Pathfinder, RunOptions};

use super::*;

const METHODS: [&str; 4] = ["pathfinder", "laplace", "meanfield", "fullrank"];
/// `x` has mean 3 and standard deviation 2, and its correlation with `y` is 0.995.
const RIDGE: &str = "parameters { real x, y; } model { x ~ normal(3, 2); y ~ normal(x, 0.2); }";

#[test]
fn each_approximation_is_near_a_beta_posterior_and_is_saved_with_its_pareto_k() {
    let folder = with_model(COIN);
    for method in METHODS {
        let (status, report) =
            run(&folder, &format!("--approximate {method} --output-dir out --overwrite"));
        assert!(
            status == 0 && (figure(&report, "theta", "mean") - 8.0 / 12.0).abs() < 0.025,
            "{report}"
        );
        assert!((figure(&report, "theta", "sd") - 0.1307).abs() < 0.015, "{report}");
        assert!(figure(&report, "theta", "r_hat").is_nan() && report["draws"] == 1000);
        assert!(report.to_string().contains("Pareto k"));

        let saved = folder.json(&["summary", "out"]).1;
        for key in ["method", "draws", "pareto_k", "summary"] {
            assert!(saved[key] == report[key] && !saved[key].is_null(), "{key} of {method}");
        }
    }
}

#[test]
fn mean_field_on_a_ridge_is_not_to_be_trusted_and_the_others_are() {
    let folder = with_model(RIDGE);
    for method in METHODS {
        let report =
            run(&folder, &format!("--approximate {method} --draws 4000 --report a.html")).1;
        let (sd, page) =
            (figure(&report, "x", "sd"), std::fs::read_to_string(folder.path("a.html")).unwrap());
        if method == "meanfield" {
            assert!((sd - 0.2).abs() < 0.03 && page.contains("do not trust"), "{report}");
            assert!(finding(&report, "poor-approximation").1.contains("do not trust"));
        } else {
            assert!((sd - 2.0).abs() < 0.15 && number(&report["pareto_k"]) < 0.7, "{report}");
            assert!(finding(&report, "not-chains").1.contains("shows no fault"));
        }
    }
}

#[test]
fn resampling_weighs_the_modes_that_the_paths_found() {
    let folder = with_model(
        "parameters { real x; }
         model { target += log_mix(0.2, normal_lpdf(x | -1, 0.1), normal_lpdf(x | 1, 0.1)); }",
    );
    let report = run(&folder, "--approximate pathfinder --chains 32 --draws 400").1;
    assert!((figure(&report, "x", "mean") - 0.6).abs() < 0.2, "{report}");
    let alone = run(&folder, "--approximate pathfinder --chains 32 --draws 400 --threads 1").1;
    assert_eq!(alone["summary"], report["summary"]);
}

#[test]
fn what_cannot_be_approximated_is_refused_with_its_cause() {
    for (source, code, wanted) in [
        (
            "parameters { real a, b; } model { a + b ~ normal(0, 1); }",
            "no-approximation",
            "does not curve",
        ),
        (
            "parameters { real a; } model { 1 ~ bernoulli_logit(a); }",
            "mode-at-edge",
            "`a` goes to infinity",
        ),
        ("generated quantities { real a = 1; }", "no-approximation", "no parameters"),
        (
            "parameters { vector[5001] a; } model { a ~ std_normal(); }",
            "too-many-parameters",
            "5001",
        ),
    ] {
        let (status, report) = run(&with_model(source), "--approximate laplace");
        assert!(status == 1 && finding(&report, code).1.contains(wanted), "{report}");
    }
    let folder = with_model(COIN);
    assert!(
        refusal(&folder, "run model.stan --approximate laplace --warmup 5").contains("--warmup")
    );
    assert!(refusal(&folder, "run model.stan --approximate laplace --chains 2").contains("paths"));
}

#[test]
fn chains_that_start_from_pathfinder_need_no_warm_up_to_reach_a_distant_posterior() {
    let folder = with_model("parameters { real x; } model { x ~ normal(5000, 1); }");
    let mean = |init: &str| {
        let options =
            format!("--warmup 0 --draws 1 --max-treedepth 1 --adaptation stan --init {init}");
        figure(&run(&folder, &options).1, "x", "mean")
    };
    assert!((mean("pathfinder") - 5000.0).abs() < 3.0 && (mean("2") - 5000.0).abs() > 3.0);
    folder.write("stan-ls.toml", "[run]\ninit = \"pathfinder\"\n");
    assert_eq!(run(&folder, "").0, 0);
}

#[test]
fn the_library_gives_the_columns_and_details_that_cmdstan_has() {
    let model =
        Loader::from_source("parameters { real x; } model { x ~ normal(3, 2); }").load().unwrap();
    let fit = |approximation| {
        let options = RunOptions { seed: Some(1), ..RunOptions::default() };
        model.approximate(options, &approximation, &[], &[], &mut |_| {}).unwrap()
    };
    let kernel = |x: f64| -(x - 3.0).powi(2) / 8.0;

    let laplace = fit(Approximation::Laplace(Laplace {
        mode: Some(vec![5.0]),
        draws: 3,
        ..Laplace::default()
    }));
    assert_eq!(laplace.fit.draws.names, ["log_p__", "log_q__", "x"]);
    for row in laplace.fit.draws.chains[0].values.chunks(3) {
        assert!(
            (row[0] - kernel(row[2])).abs() < 1e-6 && (row[1] - kernel(row[2] - 2.0)).abs() < 1e-6
        );
    }
    assert!(
        matches!(laplace.details, Details::Laplace { hessian, .. } if (hessian[0] + 0.25).abs() < 1e-6)
    );
    assert!(laplace.findings.to_string().contains("1.0 standard deviations from the mode"));

    let settings = Pathfinder {
        paths: 2,
        path_draws: 5,
        psis_resample: false,
        save_single_paths: true,
        ..Pathfinder::default()
    };
    let paths = fit(Approximation::Pathfinder(settings));
    let rows = &paths.fit.draws.chains[0].values;
    assert_eq!(paths.fit.draws.names, ["lp_approx__", "lp__", "path__", "x"]);
    for (index, row) in rows.chunks(4).enumerate() {
        let exact = kernel(row[3]) - (8.0 * std::f64::consts::PI).sqrt().ln();
        assert!((row[0] - exact).abs() < 1e-6 && (row[1] - exact).abs() < 1e-9, "{row:?}");
        assert_eq!(row[2], (1 + index / 5) as f64);
    }
    assert!(matches!(paths.details, Details::Pathfinder(paths) if paths[1].values == rows[20..]));
}
