//! Marginalising, non-centring, the refactorings and the tutorial.

mod cutoffs;
mod enumeration;
mod marginal;
mod networks;
mod non_centre;
mod refactoring;
mod running;
mod tutorial;

use serde_json::{Value, json};

use crate::support::Folder;

/// The declarations of `DATA`, without the block's closing brace.
const DECLARATIONS: &str = include_str!("models/data.txt");
const DATA: &str = include_str!("models/data.json");

/// A program with the shared data block, and `more` at that block's end.
fn with_data(program: &str, more: &str) -> String {
    let (functions, rest) = program.split_at(program.find("parameters {").unwrap());
    format!("{functions}{DECLARATIONS}{more}}}\n{rest}")
}

/// The rewritten program, or the refusal.
fn marginalize(program: &str) -> Result<String, String> {
    let output = Folder::with(&[("model.stan", program)]).call(&["marginalize", "model.stan"]);
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        status => {
            let message = String::from_utf8(output.stderr).unwrap();
            assert_eq!((status, output.stdout.len()), (Some(1), 0), "{message}");
            Err(message)
        }
    }
}

fn log_density(program: &str, points: &[Vec<f64>]) -> Vec<Value> {
    let at = json!(points).to_string();
    let folder =
        Folder::with(&[("model.stan", program), ("model.data.json", DATA), ("at.json", &at)]);
    let (_, report) = folder.json(&["log-density", "model.stan", "--at", "at.json"]);
    assert_eq!(report["diagnostics"], json!([]), "{program}");
    report["points"].as_array().unwrap().clone()
}

/// An arbitrary point; each `seed` gives another.
fn point(dimension: usize, seed: usize) -> Vec<f64> {
    (0..dimension).map(|axis| ((7 * axis + 13 * seed + 1) as f64).sin()).collect()
}
