//! What a run records of its program, settings and data.

use std::path::Path;

use serde_json::{Value, json};
use stan_diagnostics::Source;
use stan_posterior::{ProgramFile, Provenance};
use stan_program::{BlockKind, Origin};
use stan_run_options::{Init, RunOptions};

use crate::observed::fingerprints;
use crate::{Job, output_variables};

pub fn provenance(job: &Job) -> Provenance {
    let program = job.model.program();
    let derived = output_variables(program)
        .filter(|variable| variable.origin != Origin::Block(BlockKind::Parameters));
    // Hashing takes time, and serves only a run that is saved.
    let data = program.declarations(BlockKind::Data).filter(|_| job.options.output_dir.is_some());
    let folder = job.sources.first().and_then(|source| source.path.parent());
    let file = |source: &Source| ProgramFile {
        path: shortened(&source.path, folder).to_string_lossy().into_owned(),
        text: source.text.to_string(),
    };
    let files: Vec<ProgramFile> = job.sources.iter().map(file).collect();
    Provenance {
        derived: derived.map(|variable| variable.name.to_string()).collect(),
        data: fingerprints(job.model, data.map(|declaration| declaration.variable)),
        scalings: job.model.scalings().clone(),
        program_fingerprint: ProgramFile::fingerprint(&files),
        program: files,
        settings: settings(job, folder),
    }
}

/// Saved runs are shared, so they do not tell where on this machine a file was.
fn shortened<'a>(path: &'a Path, folder: Option<&Path>) -> &'a Path {
    let within = folder.and_then(|folder| path.strip_prefix(folder).ok());
    let within = within.filter(|within| within.is_relative());
    within.unwrap_or_else(|| Path::new(path.file_name().unwrap_or_default()))
}

/// The options that decide the draws.
fn settings(job: &Job, folder: Option<&Path>) -> Value {
    let given = job.options;
    let init = given.init.clone().map(|init| match init {
        Init::File(path) => Init::File(shortened(&path, folder).to_string_lossy().as_ref().into()),
        other => other,
    });
    let mut settings = json!(RunOptions {
        chains: Some(given.chains()),
        draws: Some(given.draws()),
        thin: Some(given.thin()),
        seed: Some(job.seed()),
        init,
        threads: None,
        output_dir: None,
        overwrite: None,
        ..given.clone()
    });
    if let Some(settings) = settings.as_object_mut() {
        settings.retain(|_, value| !value.is_null());
    }
    settings
}
