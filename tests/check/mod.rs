//! `stan-ls check` and `stan-ls explain`.

mod command;
mod explain;
mod fix;
mod generated;
mod includes;
mod lints;
mod messages;
mod settings;

use serde_json::Value;

use crate::support::Folder;

/// The exit status of `check`, and each diagnostic as `file:line severity code`.
pub fn findings(folder: &Folder, arguments: &[&str]) -> (i32, Vec<String>) {
    let (status, report) = folder.json(&[&["check"], arguments].concat());
    let brief = |each: &Value| {
        let [file, severity, code] =
            ["file", "severity", "code"].map(|key| each[key].as_str().unwrap());
        format!("{}:{} {severity} {code}", file.replace('\\', "/"), each["line"])
    };
    (status, report["diagnostics"].as_array().unwrap().iter().map(brief).collect())
}

#[track_caller]
pub fn assert_finds(folder: &Folder, arguments: &[&str], status: i32, wanted: &[&str]) {
    let found = findings(folder, arguments);
    assert_eq!(found, (status, wanted.iter().map(ToString::to_string).collect()));
}

/// Has one warning, `integer-division`.
const TRUNCATES: &str = "generated quantities { real half = 1 / 2; }";
