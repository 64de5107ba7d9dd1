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
    assert_eq!((number(&second["elpd_diff"]), number(&second["se_diff"])), (-7.0, 3.0));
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

#[test]
fn a_log_likelihood_that_is_not_finite_is_named() {
    let folder = with_model(
        "parameters { real x; } model { x ~ std_normal(); }
         generated quantities { vector[3] log_lik; log_lik[1] = -1; }",
    );
    let (_, report) = run(&folder, "--draws 50 --output-dir out");
    let (line, message) = finding(&report, "log-lik-not-finite");
    assert!(line == 2 && message.contains("`log_lik[2]` is NaN in 200 of 200 draws, and 1 more"));
    assert!(refusal(&folder, "compare out out").contains("`log_lik[2]` is NaN"));
}

#[test]
fn runs_are_compared_and_joined_only_on_the_same_observations() {
    let folder = Folder::with(&[]);
    let fit = |name: &str, [y, x]: [&str; 2], likelihood: &str, options: &str| {
        let program = format!(
            "data {{ vector[3] y, x; }} transformed data {{ vector[3] log_y = log(y), copy = y; }}
             parameters {{ real b; }} model {{ b ~ std_normal(); x ~ normal(b, 9); }}
             generated quantities {{ vector[3] log_lik; for (n in 1:3) {{ {likelihood}; }} }}"
        );
        folder.write("model.stan", program);
        folder.write("model.json", format!(r#"{{"y": {y}, "x": {x}}}"#));
        assert_eq!(
            run(&folder, &format!("--chains 1 --draws 50 --output-dir {name} {options}")).0,
            0
        );
    };
    let (y, other) = ("[1, 2, 3]", "[1, 3, 2]");
    let direct = "log_lik[n] = normal_lpdf(y[n] | b * x[n], 9)";
    fit("first", [y, y], direct, "");
    fit("predictor", [y, other], direct, "");
    fit("renamed", [y, y], &direct.replace("(y", "(copy"), "");
    for same in ["predictor", "renamed"] {
        let (status, report) = folder.json(&["compare", "first", same]);
        assert!(status == 0 && !report.to_string().contains("other-observations"), "{same}");
    }
    fit("logged", [y, y], &direct.replace("(y", "(log_y"), "");
    let (status, report) = folder.json(&["compare", "first", "logged"]);
    assert!(status == 0 && finding(&report, "other-observations").1.contains("`log_y`"));

    fit("reordered", [other, y], direct, "");
    fit("steps", [other, y], "real l = normal_lpdf(log(y[n]) | b, 9); log_lik[n] = l", "");
    for different in ["reordered", "steps"] {
        assert!(
            refusal(&folder, &format!("compare first {different}"))
                .contains("`y` has other values")
        );
    }
    fit("first", [other, y], direct, "--first-chain-id 2");
    let joined = folder.json(&["summary", "first"]).1;
    assert!(finding(&joined, "bad-draws-file").1.contains("other values of `y`"));
}

/// Runs the model where no file can grow beyond so many blocks of 512 bytes.
#[cfg(unix)]
fn run_on_full_disk(folder: &Folder, blocks: u32, options: &str) {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run model.stan {options}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, crate::support::BINARY]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_no_file_without_draws_and_keeps_the_old_report() {
    let folder = with_model(COIN);
    for blocks in [0, 1] {
        run_on_full_disk(&folder, blocks, "--draws 50 --output-dir out");
        assert_eq!(folder.path("out").read_dir().unwrap().count(), 0);
    }
    folder.write("out/fit.html", "the old report");
    run_on_full_disk(&folder, 8, "--draws 50 --report out/fit.html");
    assert_eq!(std::fs::read_to_string(folder.path("out/fit.html")).unwrap(), "the old report");
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 1);
}
