//! `stan-ls log-density`: the log density, gradient and constrained values at given points.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use rand::SeedableRng;
use serde_json::{Map, Value, json};
use stan_diagnostics::Diagnostic;
use stan_engine::{Model, Rng, Settings};
use stan_project::Workspace;

use super::summary::Format;
use crate::inputs::{Inputs, explain_absent_data};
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
    let mut loaded = Workspace::new(arguments.inputs.options()).load(&arguments.model)?;

    let mut diagnostics = loaded.diagnostics.clone();
    let settings = Settings { print: Arc::new(remark), ..Settings::default() };
    let model = loaded.program.clone().and_then(|program| {
        Model::new(program, loaded.sources.clone(), &loaded.data, settings, &mut diagnostics)
    });
    explain_absent_data(&arguments.model, &loaded, &mut diagnostics);
    std::mem::take(&mut loaded.data).withdraw(&mut loaded.sources, &diagnostics);
    let (mut names, mut answers) = (Vec::new(), Vec::new());
    if let Some(mut model) = model {
        if let Some(odd) = points.iter().position(|point| point.len() != model.dimension()) {
            let (given, wanted) = (points[odd].len(), model.dimension());
            return Err(Misuse::new(format!(
                "point {} has {given} coordinates, but the model has {wanted}",
                odd + 1
            )));
        }
        if !arguments.evaluator {
            model.accelerate(None);
        }
        names = model.columns().into_iter().map(|column| column.name).collect();
        answers = evaluate(&model, &points, &mut diagnostics);
    }

    match arguments.format {
        Format::Json => {
            let points: Vec<Value> = answers.iter().map(|answer| answer.json(&names)).collect();
            emit(format!(
                "{}\n",
                json!({ "diagnostics": stan_diagnostic_formats::json(&diagnostics, &loaded.sources), "points": points })
            ))?;
        }
        Format::Human => {
            complain(&diagnostics, &loaded.sources);
            let texts: Vec<String> = answers.iter().map(|answer| answer.text(&names)).collect();
            emit(texts.join("\n"))?;
        }
    }
    Ok(Verdict::failed_if(diagnostics.iter().any(Diagnostic::is_error)))
}

/// Stops at the first point that fails.
fn evaluate(model: &Model, points: &[Vec<f64>], diagnostics: &mut Vec<Diagnostic>) -> Vec<Answer> {
    let (mut worker, mut rng) = (model.worker(), Rng::seed_from_u64(1));
    let mut answers = Vec::new();
    for point in points {
        let mut answer = Answer {
            log_density: 0.0,
            gradient: vec![0.0; point.len()],
            values: vec![0.0; model.column_count()],
        };
        let outcome =
            worker.exact_log_density(point, &mut answer.gradient).and_then(|log_density| {
                answer.log_density = log_density;
                worker
                    .values(point, &mut rng, &mut answer.values)
                    .map_err(|stop| stop.into_diagnostic())
            });
        match outcome {
            Ok(()) => answers.push(answer),
            Err(failure) => {
                diagnostics.extend(failure.map(|failure| *failure));
                break;
            }
        }
    }
    diagnostics.extend(worker.failures().into_iter().map(|(warning, _)| warning));
    answers
}

impl Answer {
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
