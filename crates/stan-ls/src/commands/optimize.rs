//! `stan-ls optimize`: the mode of a model.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use stan_diagnostic_formats::{condense, number, wants_colour};
use stan_diagnostics::Diagnostic;
use stan_ls::{
    Algorithm, Error, Findings, Mode, Model, Optimized, Optimizer, Optimizing, RunOptions,
};
use stan_posterior::table::{self, Line};
use stan_posterior::{selects, variable_of};

use super::summary::{Format, check_variables};
use crate::console::Console;
use crate::inputs::{Inputs, Starting};
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::emit;

/// A table longer than this shows only the first elements of a container.
const MOST_ROWS: usize = 200;
const ELEMENTS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// Find the mode of the unconstrained density, which the Laplace approximation is centred on
    #[arg(long)]
    jacobian: bool,
    /// How to climb
    #[arg(long, value_enum, default_value = "lbfgs")]
    algorithm: Climbing,
    /// The most iterations from one start
    #[arg(long, value_name = "N", default_value_t = Optimizing::thorough().optimizer.iterations)]
    iterations: usize,
    #[command(flatten)]
    starting: Starting,
    /// Show only these variables or elements, such as `mu,theta[1,2],u[Ross]`
    #[arg(long, value_name = "NAMES")]
    pars: Vec<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Climbing {
    Lbfgs,
    Bfgs,
    Newton,
}

/// A mode, or the errors that left none.
pub struct Found {
    mode: Option<(Model, Mode)>,
    pub findings: Findings,
    has_jacobian: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { model, inputs, jacobian, algorithm, iterations, starting, pars, format } =
        arguments;
    let model = Console::new().loader(inputs.loader(model), starting.options())?.load();
    let mut choices = Vec::new();
    if let Ok(model) = &model {
        choices = model.labels().choices(&pars.join(","));
        check_variables(&choices, &Vec::from_iter(model.variables()))?;
    }
    let algorithm = match algorithm {
        Climbing::Lbfgs => Algorithm::Lbfgs,
        Climbing::Bfgs => Algorithm::Bfgs,
        Climbing::Newton => Algorithm::Newton,
    };
    let usual = Optimizing::thorough();
    let optimizer = Optimizer { algorithm, iterations, ..usual.optimizer };
    let found = Found::of(model, &Optimizing { optimizer, jacobian, ..usual })?;
    let Findings { diagnostics, sources } = &found.findings;
    if format == Format::Json {
        emit(format!("{}\n", found.json(&choices)))?;
    } else {
        let colour = wants_colour(&std::io::stdout());
        let warnings =
            stan_diagnostic_formats::text(&condense(diagnostics, sources), sources, colour);
        let parts =
            found.table(&choices).into_iter().chain((!warnings.is_empty()).then_some(warnings));
        emit(Vec::from_iter(parts).join("\n"))?;
    }
    Ok(Verdict::failed_if(diagnostics.iter().any(Diagnostic::is_error)))
}

impl Found {
    pub fn of(model: Result<Model, Error>, settings: &Optimizing) -> Result<Found, Misuse> {
        let outcome = model.and_then(|model| {
            Ok((model.optimize(RunOptions::default(), settings, &mut |_| {})?, model))
        });
        let (mode, findings) = match outcome {
            Ok((Optimized { mode, findings }, model)) => (Some((model, mode)), findings),
            Err(Error::Model(findings)) => (None, findings),
            Err(error) => return Err(error.into()),
        };
        Ok(Found { mode, findings, has_jacobian: settings.jacobian })
    }

    pub fn json(&self, choices: &[String]) -> Value {
        let Findings { diagnostics, sources } = &self.findings;
        let mut report =
            json!({"diagnostics": stan_diagnostic_formats::json(diagnostics, sources)});
        if let Some((model, mode)) = &self.mode {
            let values = chosen(model, mode, choices).map(|(name, value)| (name, number(value)));
            report["values"] = Map::from_iter(values).into();
            report["log_density"] = number(mode.log_density);
            report["jacobian"] = self.has_jacobian.into();
            report["converged"] = mode.is_summit.into();
            report["iterations"] = mode.iterations.into();
            report["gradient_evaluations"] = mode.gradient_evaluations.into();
            report["seed"] = mode.seed.into();
            report["seconds"] = json!({"total": mode.seconds});
        }
        report
    }

    pub fn table(&self, choices: &[String]) -> Option<String> {
        let (model, mode) = self.mode.as_ref()?;
        let rows = Vec::from_iter(chosen(model, mode, choices));
        let most =
            if rows.len() > MOST_ROWS && choices.is_empty() { ELEMENTS_SHOWN } else { usize::MAX };
        let line = |name: String, value| Line::Cells(vec![name, six_digits(value)]);
        let heading = if mode.is_summit { "mode" } else { "last value" };
        let mut lines = vec![Line::Cells(vec![String::new(), heading.to_owned()])];
        for variable in rows.chunk_by(|a, b| variable_of(&a.0) == variable_of(&b.0)) {
            let (shown, hidden) = variable.split_at(most.min(variable.len()));
            lines
                .extend(shown.iter().map(|(name, value)| line(model.labels().shown(name), *value)));
            lines.extend(hidden.first().map(|(name, _)| {
                let variable = variable_of(name);
                Line::Note(format!("  … {} more (--pars {variable} shows all)", hidden.len()))
            }));
        }
        lines.push(line(stan_posterior::statistic::LOG_DENSITY.to_owned(), mode.log_density));
        Some(format!(
            "{}\n{} the Jacobian, after {} iterations, in {} s, with seed {}.\n",
            table::align(&lines),
            if self.has_jacobian { "With" } else { "Without" },
            mode.iterations,
            table::rounded(mode.seconds, 10.0 * mode.seconds),
            mode.seed
        ))
    }
}

fn chosen(model: &Model, mode: &Mode, choices: &[String]) -> impl Iterator<Item = (String, f64)> {
    let is_chosen = |name: &str| choices.is_empty() || choices.iter().any(|it| selects(it, name));
    let all = model.columns().into_iter().zip(mode.values.iter().copied());
    let labels = model.labels();
    all.filter(move |(name, _)| {
        is_chosen(name) && !labels.is_made_up(name) && !labels.is_undefined(name)
    })
}

pub fn six_digits(value: f64) -> String {
    match value.abs() {
        size if size < 1e15 && size.fract() == 0.0 => format!("{}", value as i64),
        _ => table::rounded(value, value / 1e3),
    }
}
