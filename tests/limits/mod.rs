//! Past a limit comes a refusal that names it, and a fault loses nothing.

mod data;
#[cfg(unix)]
mod faults;
mod memory;
mod source;

use serde_json::Value;

use crate::support::Folder;

const MODEL: &str = "parameters { real x; } model { x ~ std_normal(); }";

fn diagnostics(report: &Value) -> &[Value] {
    report["diagnostics"].as_array().unwrap()
}

/// The command must fail on `model.stan`, with an error that has these words.
#[track_caller]
fn assert_refused(folder: &Folder, command: &str, words: &str) {
    let (status, report) = folder.json(&[command, "model.stan"]);
    let names_it = |found: &Value| {
        found["severity"] == "error" && found["message"].as_str().unwrap().contains(words)
    };
    assert!(
        diagnostics(&report).iter().any(names_it),
        "no `{words}` in {:.600}",
        report.to_string()
    );
    assert_eq!(status, 1);
}
