//! `stan-ls diagnose`: a model's gradient against finite differences, and its `profile` blocks' times.

use std::path::PathBuf;

use serde_json::{Value, json};
use stan_diagnostic_formats::{number, printable};
use stan_ls::{Error, Findings, GradientCheck, Model, Profile, RunOptions};
use stan_posterior::table::{Line, align, rounded};

use super::optimize::six_digits;
use super::summary::Format;
use crate::console::Console;
use crate::inputs::{Inputs, Starting};
use crate::outcome::{Outcome, Verdict};
use crate::terminal::{complain, emit};

const STEP: f64 = 1e-6;
const TIMED_PASSES: usize = 100;
/// Beyond this many rows, the table shows only the coordinates that disagree.
const MOST_ROWS: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    starting: Starting,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

struct Diagnosis {
    names: Vec<String>,
    point: Vec<f64>,
    check: GradientCheck,
    profiles: Vec<Profile>,
}

pub fn run(Arguments { model, inputs, starting, format }: Arguments) -> Outcome {
    let model =
        Console::new().loader(inputs.loader(model), starting.options())?.without_lints().load();
    let outcome = model.and_then(|model| Diagnosis::of(&model));
    let (diagnosis, Findings { diagnostics, sources }) = match outcome {
        Ok((diagnosis, findings)) => (Some(diagnosis), findings),
        Err(Error::Model(findings)) => (None, findings),
        Err(error) => return Err(error.into()),
    };
    if format == Format::Json {
        let mut report = diagnosis.as_ref().map_or(json!({}), Diagnosis::json);
        report["diagnostics"] = stan_diagnostic_formats::json(&diagnostics, &sources).into();
        emit(format!("{report}\n"))?;
    } else {
        diagnosis.iter().try_for_each(|diagnosis| emit(diagnosis.text()))?;
        complain(&diagnostics, &sources);
    }
    Ok(Verdict::failed_if(diagnosis.is_none()))
}

impl Diagnosis {
    fn of(model: &Model) -> Result<(Diagnosis, Findings), Error> {
        let point = model.starting_point(RunOptions::default())?;
        let check = model.check_gradient(&point, STEP)?;
        let mut findings = model.warnings();
        findings.diagnostics.extend(check.findings.diagnostics.iter().cloned());
        let passes = if model.has_profiles() { TIMED_PASSES } else { 0 };
        let profiles = model.profile(&vec![point.clone(); passes])?;
        Ok((Diagnosis { names: model.coordinates(), point, check, profiles }, findings))
    }

    fn figures(&self, coordinate: usize) -> [f64; 3] {
        [&self.point, &self.check.gradient, &self.check.differences].map(|all| all[coordinate])
    }

    fn json(&self) -> Value {
        let coordinate = |(index, name): (usize, &String)| {
            let [value, gradient, difference] = self.figures(index).map(number);
            json!({"name": name, "value": value, "gradient": gradient, "finite_difference": difference})
        };
        let profile = |profile: &Profile| {
            json!({
                "name": profile.name,
                "forward_seconds": profile.forward_seconds,
                "reverse_seconds": profile.reverse_seconds,
                "autodiff_calls": profile.autodiff_calls,
                "plain_calls": profile.plain_calls,
            })
        };
        json!({
            "log_density": number(self.check.log_density),
            "coordinates": Value::from_iter(self.names.iter().enumerate().map(coordinate)),
            "profiles": Value::from_iter(self.profiles.iter().map(profile)),
        })
    }

    fn text(&self) -> String {
        let (count, wrong) = (self.names.len(), &self.check.mismatches);
        let shown = if count > MOST_ROWS { wrong.clone() } else { Vec::from_iter(0..count) };
        let row = |&index: &usize| line(&self.names[index], self.figures(index).map(six_digits));
        let heading =
            line("", ["unconstrained", "gradient", "finite difference"].map(String::from));
        let lines =
            Vec::from_iter([heading].into_iter().chain(shown.iter().take(MOST_ROWS).map(row)));
        let mut text = if shown.is_empty() { String::new() } else { align(&lines) + "\n" };
        text += &format!(
            "The gradient agrees with finite differences in {} of {count} coordinates, at a log density of {}.\n",
            count - wrong.len(),
            six_digits(self.check.log_density)
        );
        if !self.profiles.is_empty() {
            let heading = line("profile", ["calls", "forward ms", "reverse ms"].map(String::from));
            let row = |it: &Profile| {
                let [forward, reverse] = [it.forward_seconds, it.reverse_seconds]
                    .map(|time| rounded(1e3 * time, 1e3 * time));
                line(
                    &printable(&it.name),
                    [(it.autodiff_calls + it.plain_calls).to_string(), forward, reverse],
                )
            };
            let lines = Vec::from_iter([heading].into_iter().chain(self.profiles.iter().map(row)));
            text += &format!(
                "\n{}\nTimed statement by statement. A run compiles the model, and is quicker.\n",
                align(&lines)
            );
        }
        text
    }
}

fn line(name: &str, cells: [String; 3]) -> Line {
    Line::Cells([name.to_owned()].into_iter().chain(cells).collect())
}
