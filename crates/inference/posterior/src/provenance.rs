//! What a saved run says of where it came from.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fingerprints::hash;
use crate::{Fingerprints, LOG_LIKELIHOOD};

/// Of saved runs. Version 1 had no number, no labels and no provenance.
pub const FORMAT_VERSION: u32 = 2;

/// Each part is empty where it is not known, as for CmdStan's files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Provenance {
    /// The variables of the draws that are computed from the parameters.
    pub derived: Vec<String>,
    /// Of the variables of the `data` block.
    pub data: Fingerprints,
    /// The means and the like that centre or scale the data, under the text of their calls.
    pub scalings: BTreeMap<String, Vec<f64>>,
    pub program_fingerprint: Option<u64>,
    /// The program, and then its includes.
    pub program: Vec<ProgramFile>,
    /// The options of the run, named as in `stan-ls.toml`.
    pub settings: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramFile {
    /// From the program's folder, or only the name of a file that lies elsewhere.
    pub path: String,
    pub text: String,
}

impl ProgramFile {
    /// White space does not count, so that a formatted program is still the same one.
    pub fn fingerprint(files: &[ProgramFile]) -> Option<u64> {
        let bytes = files.iter().flat_map(|file| file.text.bytes());
        (!files.is_empty()).then(|| hash(bytes.filter(|byte| !byte.is_ascii_whitespace())))
    }
}

impl Provenance {
    /// Where the run does not say, only `log_lik` is taken to be.
    pub fn is_derived(&self, variable: &str) -> bool {
        variable == LOG_LIKELIHOOD || self.derived.iter().any(|derived| derived == variable)
    }

    /// What is too long for the comments of a CSV file, and is kept beside it.
    pub fn json(&self) -> Value {
        let file = |file: &ProgramFile| json!({"path": file.path, "text": file.text});
        json!({
            "format_version": FORMAT_VERSION,
            "program": Value::from_iter(self.program.iter().map(file)),
            "settings": self.settings,
            "data_fingerprint": self.data.to_string(),
        })
    }

    /// Takes the program and settings from what [`Provenance::json`] wrote, if that is of this run.
    pub fn complete(&mut self, saved: &Value) {
        let file = |file: &Value| {
            let [path, text] = ["path", "text"].map(|key| file[key].as_str().map(str::to_owned));
            Some(ProgramFile { path: path?, text: text? })
        };
        let files = saved["program"].as_array().into_iter().flatten();
        let program: Vec<ProgramFile> = files.filter_map(file).collect();
        if ProgramFile::fingerprint(&program) == self.program_fingerprint {
            (self.program, self.settings) = (program, saved["settings"].clone());
        }
    }
}
