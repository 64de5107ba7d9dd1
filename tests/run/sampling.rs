//! Draws, starting points and options.

use super::*;

#[test]
fn both_adaptations_find_a_known_posterior() {
    for options in ["", "--adaptation stan"] {
        let (status, report) = run(&with_model(COIN), options);
        assert_eq!((status, report["diagnostics"].to_string().as_str()), (0, "[]"));
        assert!((figure(&report, "theta", "mean") - 2.0 / 3.0).abs() < 0.012);
        assert!((figure(&report, "theta", "sd") - 0.1307).abs() < 0.008);
        assert!((figure(&report, "next", "mean") - 2.0 / 3.0).abs() < 0.03);
        assert!(figure(&report, "lp__", "r_hat") < 1.01);
    }
}

#[test]
fn the_seed_and_not_the_threads_decide_the_draws() {
    let folder = with_model(COIN);
    let summary =
        |options: &str| run(&folder, &format!("--draws 50 {options}")).1["summary"].take();
    assert_eq!(summary("--threads 1"), summary("--threads 3"));
    assert_ne!(summary(""), summary("--first-chain-id 5"));
}

#[test]
fn a_model_without_parameters_simulates_and_thins() {
    let folder = with_model("generated quantities { real x = normal_rng(4, 1); }");
    let (status, report) = run(&folder, "--draws 1000 --thin 3 --chains 2");
    assert_eq!(
        (status, &report["draws"], &report["gradient_evaluations"]),
        (0, &334.into(), &0.into())
    );
    assert!((figure(&report, "x", "mean") - 4.0).abs() < 0.15);
}

#[test]
fn rows_and_quantiles_can_be_chosen() {
    let folder = with_model(
        "generated quantities { real a = 1; real ab = 2; matrix[2, 2] m = [[1, 2], [3, 4]]; }",
    );
    let (_, report) = run(&folder, "--draws 5 --pars a,m[1,2] --probs 0.025,0.5");
    assert_eq!(
        (report["summary"].as_array().unwrap().len(), figure(&report, "m[1,2]", "q2.5")),
        (2, 2.0)
    );
    assert!(refusal(&folder, "run model.stan --pars b").contains("`b`"));
    for wrong in [
        "--probs 95",
        "--chains 0",
        "--thin 0",
        "--adapt-delta 1",
        "--max-treedepth 99",
        "--init=-1",
    ] {
        let option = wrong.split([' ', '=']).next().unwrap();
        assert!(refusal(&folder, &format!("run model.stan {wrong}")).contains(option));
    }
}

#[test]
fn a_start_outside_the_support_is_explained_and_can_be_given() {
    let folder =
        with_model("parameters {\n  real dose;\n}\nmodel {\n  dose ~ uniform(50, 60);\n}\n");
    let (status, report) = run(&folder, "");
    let (line, text) = finding(&report, "invalid-value");
    assert_eq!((status, line), (1, 5));
    assert!(text.contains("cannot start") && text.contains("dose"), "{text}");

    folder.write("init.json", r#"{"dose": 55, "does": 1}"#);
    let (status, report) =
        run(&folder, "--init init.json --draws 20 --warmup 20 --max-treedepth 3");
    assert!(status == 0 && (50.0..60.0).contains(&figure(&report, "dose", "mean")));
    assert!(finding(&report, "unused-initial-value").1.contains("`does`"));
}

#[test]
fn draws_beyond_the_memory_limit_are_refused() {
    let (status, report) = run(&with_model(COIN), "--draws 2000000000");
    assert!(status == 1 && finding(&report, "too-many-draws").1.contains("16 GB"));
}

#[test]
fn a_fatal_error_ends_the_run_and_prints_go_to_standard_error() {
    let folder = with_model(
        "generated quantities {\n  print(\"hello \", 2);\n  fatal_error(\"enough\");\n}\n",
    );
    let output = folder.call(&["run", "model.stan", "--output-dir", "out"]);
    assert_eq!(output.status.code(), Some(1));
    let remarks = String::from_utf8_lossy(&output.stderr);
    assert!(
        remarks.contains("hello 2\n") && remarks.contains("enough") && output.stdout.is_empty()
    );
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_keeps_its_draws() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = with_model("generated quantities { real x = normal_rng(0, 1); print(x); }");
    let call = "run model.stan --chains 1 --draws 10000000 --output-dir out --format json";
    let mut command = folder.command(&call.split(' ').collect::<Vec<_>>());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(child.stderr.take().unwrap()).lines();
    printed.nth(100).unwrap().unwrap();
    assert!(
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success()
    );
    let drain = std::thread::spawn(|| printed.count());
    let output = child.wait_with_output().unwrap();
    drain.join().unwrap();

    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(finding(&report, "interrupted").1.contains("of 10000000"));
    let (_, saved) = folder.json(&["summary", "out"]);
    assert!(finding(&saved, "uneven-chains").1.contains("truncated"));
    assert_eq!(figure(&saved, "x", "mean"), figure(&report, "x", "mean"));
}
