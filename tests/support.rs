//! Calling the binary in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_stan-ls");

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// On Windows, spelt as VS Code spells it: with backslashes, and its drive in lower case.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        match path.to_str().unwrap().split_once(':').filter(|_| cfg!(windows)) {
            Some((drive, rest)) => {
                format!("{}:{}", drive.to_lowercase(), rest.replace('/', "\\")).into()
            }
            None => path,
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The exit status and the output of a call with `--format json`.
    pub fn json(&self, arguments: &[&str]) -> (i32, Value) {
        let output = self.call(&[arguments, &["--format", "json"]].concat());
        let report = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}", String::from_utf8_lossy(&output.stderr)));
        (output.status.code().unwrap(), report)
    }
}

/// A number in a report, where those that are not finite are strings.
pub fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .or_else(|| value.as_str()?.parse().ok())
        .unwrap_or_else(|| panic!("{value} is no number"))
}

/// Within a tolerance, which is relative beyond 1. What is not finite agrees only with itself.
pub fn agrees(got: f64, wanted: f64, tolerance: f64) -> bool {
    got == wanted
        || (got.is_nan() && wanted.is_nan())
        || (wanted.is_finite() && (got - wanted).abs() <= tolerance * wanted.abs().max(1.0))
}

/// The fenced blocks in one language of a Markdown page.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}
