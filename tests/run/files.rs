//! Saving draws, and summarising and comparing saved ones.

use super::*;

#[test]
fn chains_saved_in_two_runs_join_into_the_same_summary() {
    let folder = with_model(COIN);
    let options = "--draws 100 --warmup 100";
    let (_, whole) = run(&folder, options);
    run(&folder, &format!("{options} --chains 2 --output-dir out"));
    assert!(
        refusal(&folder, "run model.stan --output-dir out").contains("model_1.csv already exists")
    );
    run(&folder, &format!("{options} --chains 2 --output-dir out --first-chain-id 3"));
    let configuration = std::fs::read(folder.path("out/model_3_config.json")).unwrap();
    let configuration: Value = serde_json::from_slice(&configuration).unwrap();
    assert!(configuration["id"] == 3 && configuration["output"]["file"] == "model_3.csv");
    let (status, joined) = folder.json(&["summary", "out"]);
    assert_eq!((status, &joined["summary"]), (0, &whole["summary"]));
}

#[test]
fn a_run_that_cannot_start_leaves_no_files() {
    let folder = with_model("parameters { real x; } model { x ~ uniform(50, 60); }");
    assert_eq!(run(&folder, "--output-dir out").0, 1);
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 0);
}

#[test]
fn files_that_do_not_belong_together_are_named() {
    let folder = Folder::with(&[
        ("a.csv", "# comment\nlp__,mu\n1,2\n3,4\n"),
        ("other.csv", "lp__,sigma\n1,2\n"),
        ("broken.csv", "lp__,mu\n1,2\n1,two\n"),
    ]);
    let (status, report) = folder.json(&["summary", "a.csv", "other.csv"]);
    assert!(
        status == 1
            && finding(&report, "bad-draws-file").1.contains("`sigma` here, but `mu` in a.csv")
    );
    assert_eq!(finding(&folder.json(&["summary", "broken.csv"]).1, "bad-draws-file").0, 3);
    assert_eq!(finding(&folder.json(&["summary", "a.csv", "a.csv"]).1, "repeated-chain").0, 2);
    assert!(refusal(&folder, "summary missing.csv").contains("missing.csv"));
}

#[test]
fn the_model_that_predicts_better_ranks_first() {
    // Without parameters, leaving an observation out changes nothing.
    let folder = Folder::with(&[
        ("worse.csv", "log_lik.1,log_lik.2\n-3,-7\n-3,-7\n"),
        ("better.csv", "log_lik.1,log_lik.2\n-1,-2\n-1,-2\n"),
        ("fewer.csv", "log_lik.1\n-1\n-1\n"),
        ("none.csv", "mu\n1\n"),
    ]);
    let (_, report) = folder.json(&["compare", "worse.csv", "better.csv"]);
    let (first, second) = (&report["comparison"][0], &report["comparison"][1]);
    assert_eq!((first["run"].as_str(), number(&first["elpd_loo"])), (Some("better.csv"), -3.0));
    assert_eq!((number(&second["elpd_diff"]), number(&second["se_diff"])), (-7.0, 4.5f64.sqrt()));
    assert!(refusal(&folder, "compare better.csv fewer.csv").contains("same data"));
    assert!(refusal(&folder, "compare better.csv none.csv").contains("`log_lik`"));
}

#[test]
fn leave_one_out_matches_refitting_a_conjugate_model() {
    let folder = with_model(
        "transformed data { array[10] int y = {1, 1, 1, 1, 1, 1, 1, 0, 0, 0}; }
         parameters { real<lower=0, upper=1> theta; }
         model { y ~ bernoulli(theta); }
         generated quantities {
           vector[10] log_lik;
           for (n in 1:10) log_lik[n] = bernoulli_lpmf(y[n] | theta);
         }",
    );
    let exact = 7.0 * (7.0f64 / 11.0).ln() + 3.0 * (3.0f64 / 11.0).ln();
    assert!((number(&run(&folder, "").1["loo"]["elpd_loo"]) - exact).abs() < 0.15);
}
