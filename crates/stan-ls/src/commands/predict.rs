//! `stan-ls predict`: generated quantities, log likelihoods and replicates for saved draws.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::json;
use stan_diagnostics::Diagnostic;
use stan_ls::{Error, Findings, Labels, Model, Observation, Predictions, RunOptions};
use stan_posterior::csv::{File, Header, Inference, Writer};
use stan_posterior::{Fingerprints, Method, Provenance, variable_of};

use super::summary::Format;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

/// About how many numbers are computed before they are written.
const NUMBERS_AT_ONCE: usize = 1 << 22;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    /// Stan CSV files, or folders of them, that hold the parameters' draws
    #[arg(long, value_name = "DRAWS", required = true)]
    from: Vec<PathBuf>,
    /// Write a file here for each one that is read, under the same name
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// The same seed gives the same replicates [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How to print what was written
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

/// The files that have been written, which are removed again unless all are finished.
#[derive(Default)]
struct Written {
    paths: Vec<PathBuf>,
    variables: Vec<String>,
    draws: usize,
    is_finished: bool,
}

impl Drop for Written {
    fn drop(&mut self) {
        if !self.is_finished {
            // At worst an unfinished file stays behind.
            self.paths.iter().for_each(|path| _ = fs::remove_file(path));
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { model, from, output_dir, inputs, seed, format } = arguments;
    let files = stan_fit::read_draws(&from)?;
    let seed = RunOptions { seed, ..RunOptions::default() }.fix_seed();
    let (first_path, first) = &files[0];
    let levels = first.labels.levels();
    if let Some((path, _)) = files.iter().find(|(_, file)| file.labels.levels() != levels) {
        let (path, first_path) = (path.display(), first_path.display());
        let message = format!("{path} has other labels than {first_path}; predict from each alone");
        return Err(Misuse::new(message));
    }
    // Transformed data must draw the random numbers that it drew for the fit.
    let options = RunOptions { seed: first.seed.or(Some(seed)), ..RunOptions::default() };
    let name = stan_project::model_name(&model);
    let loader = inputs.loader(model).options(options).fitted_levels(levels.clone());
    let loader = loader.fitted_scalings(first.provenance.scalings.clone());
    let loaded = loader.outcomes_optional().without_lints().on_print(remark).load();
    let (written, Findings { diagnostics, sources }) =
        match loaded.and_then(|model| predict(&model, &name, &files, &output_dir, seed)) {
            Ok(outcome) => outcome,
            Err(Error::Model(findings)) => (Written::default(), findings),
            Err(error) => return Err(error.into()),
        };
    let Written { paths, variables, draws, is_finished } = &written;
    match format {
        Format::Json => {
            let diagnostics = stan_diagnostic_formats::json(&diagnostics, &sources);
            let files = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
            let report = json!({
                "diagnostics": diagnostics, "files": files, "variables": variables, "draws": draws, "seed": seed,
            });
            emit(format!("{report}\n"))?;
        }
        Format::Human => {
            complain(&diagnostics, &sources);
            if *is_finished {
                let (list, folder) = (variables.join(", "), output_dir.display());
                emit(format!("Wrote {list} for {draws} draws to {folder}, with seed {seed}.\n"))?;
            }
        }
    }
    Ok(Verdict::failed_if(!is_finished || diagnostics.iter().any(Diagnostic::is_error)))
}

fn predict(
    model: &Model,
    name: &str,
    files: &[(PathBuf, File)],
    folder: &Path,
    seed: u64,
) -> Result<(Written, Findings), Error> {
    let points = files.iter().map(|(path, file)| {
        model.points_in(&file.names, &file.values).map_err(|error| in_file(error, path))
    });
    let points = points.collect::<Result<Vec<_>, _>>()?;
    let first =
        points.iter().flatten().next().ok_or(Error::Call("there are no draws".to_owned()))?;
    let mut predictions = model.predictions(Some(first))?;
    predictions.compare_with_fitted(&files[0].1.provenance.data)?;
    let (names, mut written) = (predictions.names().to_vec(), Written::default());
    if names.is_empty() {
        let Findings { diagnostics, sources } = predictions.warnings();
        complain(&diagnostics, &sources);
        let message = "there is nothing to predict: the model has no generated quantities, and no observations were found";
        return Err(Error::Call(message.to_owned()));
    }
    written.variables = names.iter().map(|name| variable_of(name).to_owned()).collect();
    written.variables.dedup();
    let (labels, derived) = (labels(model, &predictions), written.variables.clone());
    let provenance = Provenance { derived, ..Provenance::default() };
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    for (((source, file), points), number) in files.iter().zip(&points).zip(1..) {
        let path = folder.join(source.with_extension("csv").file_name().unwrap_or_default());
        let failed = |error| unwritable(&path, &error);
        let output = fs::File::create_new(&path).map_err(failed)?;
        written.paths.push(path.clone());
        let header = Header {
            model: name,
            names: &names,
            chain: file.chain.unwrap_or(number),
            seed,
            observations: &Fingerprints::default(),
            labels: &labels,
            provenance: &provenance,
            inference: Inference {
                method: Method::GenerateQuantities,
                arguments: String::new(),
                configuration: json!({}),
                additions: Vec::new(),
                tuning: String::new(),
            },
        };
        let (mut writer, started) =
            (Writer::start(output, &header).map_err(failed)?, Instant::now());
        for points in points.chunks((NUMBERS_AT_ONCE / names.len()).max(64)) {
            let rows = predictions.rows(points, seed, written.draws as u64)?;
            rows.iter().try_for_each(|row| writer.draw(row)).map_err(failed)?;
            written.draws += rows.len();
        }
        writer
            .finish(&[("Generated Quantities", started.elapsed().as_secs_f64())])
            .map_err(failed)?;
    }
    written.is_finished = true;
    let mut findings = model.warnings();
    findings.diagnostics.extend(predictions.warnings().diagnostics);
    Ok((written, findings))
}

fn labels(model: &Model, predictions: &Predictions<'_>) -> Labels {
    let mut labels = model.labels().clone();
    let observations = predictions.observations();
    for (position, observed) in observations.variables().iter().enumerate() {
        let mut own = observations.all().iter().filter(|each| each.variable == position);
        let leads =
            |each: &Observation| observed.indices(each.elements[0]).starts_with(&each.indices);
        if own.all(leads) {
            labels.label_like(&format!("{}_log_lik", observed.name), &observed.name);
        }
        for suffix in ["rep", "log_lik"] {
            labels.label_like(&format!("{}_{suffix}", observed.name), &observed.name);
        }
    }
    labels
}

pub fn in_file(error: Error, path: &Path) -> Error {
    match error {
        Error::Call(message) => Error::Call(format!("{}: {message}", path.display())),
        Error::Model(mut findings) => {
            let help = format!("the draws are those of {}", path.display());
            findings.diagnostics.iter_mut().for_each(|found| found.help = Some(help.clone()));
            Error::Model(findings)
        }
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::Call(match error.kind() {
        ErrorKind::AlreadyExists => {
            format!("{} already exists: remove it, or choose another folder", path.display())
        }
        _ => format!("cannot write {}: {error}", path.display()),
    })
}
