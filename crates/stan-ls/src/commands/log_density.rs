//! `stan-ls log-density`: the log density, gradient and constrained values at given points.

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use stan_diagnostics::Diagnostic;
use stan_ls::{Density, Error, Findings, Model, RunOptions, Terms};

use super::summary::Format;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    /// A JSON list of unconstrained points, each a list of numbers
    #[arg(long, value_name = "POINTS.json")]
    at: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// Answer by the slow evaluator that defines the language, and not by compiled plans
    #[arg(long)]
    evaluator: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

struct Answer {
    log_density: f64,
    gradient: Vec<f64>,
    values: Vec<f64>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let unreadable = |error: serde_json::Error| {
        Misuse::new(format!("cannot read points from {}: {error}", arguments.at.display()))
    };
    let text = stan_project::read_source(&arguments.at)?.text;
    let points: Vec<Vec<f64>> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(unreadable)?;
    // Random numbers are the same in every call.
    let options = RunOptions { seed: Some(1), ..RunOptions::default() };
    let loader = arguments.inputs.loader(arguments.model).options(options);
    let (names, answers, Findings { diagnostics, sources }) =
        match loader.without_lints().on_print(remark).load() {
            Ok(model) => {
                let (answers, findings) = evaluate(&model, &points, arguments.evaluator)?;
                (model.columns(), answers, findings)
            }
            Err(Error::Model(findings)) => (Vec::new(), Vec::new(), findings),
            Err(error) => return Err(error.into()),
        };

    match arguments.format {
        Format::Json => {
            let points: Vec<Value> = answers.iter().map(|answer| answer.json(&names)).collect();
            emit(format!(
                "{}\n",
                json!({ "diagnostics": stan_diagnostic_formats::json(&diagnostics, &sources), "points": points })
            ))?;
        }
        Format::Human => {
            complain(&diagnostics, &sources);
            let texts: Vec<String> = answers.iter().map(|answer| answer.text(&names)).collect();
            emit(texts.join("\n"))?;
        }
    }
    Ok(Verdict::failed_if(diagnostics.iter().any(Diagnostic::is_error)))
}

/// Stops at the first point that fails.
fn evaluate(
    model: &Model,
    points: &[Vec<f64>],
    by_evaluator: bool,
) -> Result<(Vec<Answer>, Findings), Misuse> {
    if let Some(odd) = points.iter().position(|point| point.len() != model.dimension()) {
        let (given, wanted) = (points[odd].len(), model.dimension());
        let message =
            format!("point {} has {given} coordinates, but the model has {wanted}", odd + 1);
        return Err(Misuse::new(message));
    }
    let mut density =
        if by_evaluator { model.uncompiled_density()? } else { model.density(Terms::default())? };
    let (mut answers, mut findings) = (Vec::new(), model.warnings());
    for point in points {
        match Answer::at(point, &mut density) {
            Ok(answer) => answers.push(answer),
            Err(Error::Model(failure)) => {
                findings.diagnostics.extend(failure.diagnostics);
                break;
            }
            Err(error) => return Err(error.into()),
        }
    }
    findings.diagnostics.extend(density.failures().diagnostics);
    Ok((answers, findings))
}

impl Answer {
    fn at(point: &[f64], density: &mut Density) -> Result<Answer, Error> {
        let mut gradient = vec![0.0; point.len()];
        let log_density = density.gradient(point, &mut gradient)?;
        Ok(Answer { log_density, gradient, values: density.draw(point)? })
    }

    fn json(&self, names: &[String]) -> Value {
        let values: Map<String, Value> = names
            .iter()
            .cloned()
            .zip(self.values.iter().map(|&x| stan_diagnostic_formats::number(x)))
            .collect();
        let gradient: Vec<Value> =
            self.gradient.iter().map(|&x| stan_diagnostic_formats::number(x)).collect();
        json!({ "log_density": stan_diagnostic_formats::number(self.log_density), "gradient": gradient, "values": values })
    }

    fn text(&self, names: &[String]) -> String {
        let mut text =
            format!("log density: {}\ngradient: {:?}\n", self.log_density, self.gradient);
        names
            .iter()
            .zip(&self.values)
            .for_each(|(name, value)| _ = writeln!(text, "{name} = {value}"));
        text
    }
}
