//! The folder that stands in for CmdStan, called as clients call it. `.ci/clients` has real ones.

mod install;
mod methods;
mod sample;
mod tools;

use std::process::{Command, Output};

use crate::support::Folder;

/// A normal with the variances 1 and 4 and the correlation 0.9, around 1 and -2.
const PAIR: &str = "
    parameters { vector[2] x; }
    model { x ~ multi_normal([1, -2], [[1, 1.8], [1.8, 4]]); }
    generated quantities { real noise = normal_rng(0, 1); real total = sum(x); }";

/// A scratch folder with ours in `cmdstan`.
struct Installed(Folder);

impl Installed {
    fn with(files: &[(&str, &str)]) -> Installed {
        let folder = Folder::with(files);
        succeeded(folder.call(&["cmdstan", "cmdstan"]));
        Installed(folder)
    }

    /// With the program compiled as `model`.
    fn compiled(program: &str) -> Installed {
        let installed = Installed::with(&[("model.stan", program)]);
        succeeded(installed.make("model"));
        installed
    }

    /// The words are the executable's path in the scratch folder, and then its arguments.
    fn call(&self, words: &str) -> Output {
        let mut words = words.split_whitespace();
        let mut command = Command::new(self.0.path(words.next().unwrap()));
        command.args(words).current_dir(self.0.path("")).output().unwrap()
    }

    fn make(&self, words: &str) -> Output {
        self.call(&format!("cmdstan/make/make {words}{}", std::env::consts::EXE_SUFFIX))
    }

    fn run(&self, words: &str) -> String {
        succeeded(self.call(words))
    }

    fn assert_refuses(&self, words: &str, reason: &str) {
        let output = self.call(words);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(reason), "{words}: {message}");
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// From every row of a CSV file.
    fn column(&self, file: &str, heading: &str) -> Vec<f64> {
        let text = self.read(file);
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let column = lines.next().unwrap().split(',').position(|it| it == heading).expect(heading);
        lines.map(|line| line.split(',').nth(column).unwrap().parse().unwrap()).collect()
    }
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!((found - wanted).abs() <= tolerance, "{found} is not {wanted}");
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
