//! A run that falls short of R-hat or ESS goes on, unless its length was given.

use super::*;

/// Each mode holds half the mass, and the chains cross the valley only now and then.
const VALLEY: &str = "parameters { real x; } model { target += -3.5 * square(square(x) - 1); }";

fn is_short(report: &Value) -> bool {
    let findings = report["diagnostics"].as_array().unwrap();
    findings.iter().any(|found| found["code"] == "low-ess" || found["code"] == "high-r-hat")
}

#[test]
fn a_short_run_goes_on_and_saves_the_draws_that_it_summarises() {
    let folder = with_model(VALLEY);
    let (_, given) = run(&folder, "--draws 1000");
    let (_, report) = run(&folder, "--output-dir out");
    assert!(is_short(&given) && !is_short(&report), "{given}\n{report}");
    assert!(figure(&report, "x", "mean").abs() < 0.15);

    let transitions = report["transitions_per_draw"].as_u64().unwrap();
    assert!(transitions > given["transitions_per_draw"].as_u64().unwrap());
    let header = format!("# transitions_per_draw = {transitions}\n");
    assert!(read(&folder, "out/model_1.csv").contains(&header));
    let (_, saved) = folder.json(&["summary", "out"]);
    assert_eq!((&saved["draws"], &saved["summary"]), (&1000.into(), &report["summary"]));
}
