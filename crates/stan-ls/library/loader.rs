//! From a program's text and its data to a model.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use stan_data::{Data, Levels};
use stan_diagnostics::Diagnostic;
use stan_posterior::{Labels, Nodes};
use stan_project::{Loaded, Loading, Workspace};
use stan_run_options::RunOptions;
use stan_tables::Missing;

use crate::model::Parts;
use crate::stack::DeepStack;
use crate::{Error, Findings, Model};

/// Says where a model comes from. What it leaves open is found as the commands find it: in
/// `stan-ls.toml`, or beside the program.
pub struct Loader {
    path: PathBuf,
    buffers: Vec<(PathBuf, Arc<str>)>,
    files: stan_project::Options,
    loading: Loading,
    chosen: RunOptions,
    usual: RunOptions,
    engine: stan_engine::Settings,
    cancel: Arc<AtomicBool>,
    are_outcomes_optional: bool,
    is_sealed: bool,
    may_save: bool,
}

impl Loader {
    pub fn from_file(path: impl Into<PathBuf>) -> Loader {
        Loader {
            path: path.into(),
            buffers: Vec::new(),
            files: stan_project::Options::default(),
            loading: Loading { with_lints: true, data: None },
            chosen: RunOptions::default(),
            usual: RunOptions::default(),
            engine: stan_engine::Settings::default(),
            cancel: Arc::default(),
            are_outcomes_optional: false,
            is_sealed: false,
            may_save: true,
        }
    }

    /// The program counts as a file in the current folder.
    pub fn from_source(text: &str) -> Loader {
        let path = "(program).stan";
        Loader::from_file(path).buffer(path, text)
    }

    /// Gives an include or any other file a text in place of that on disk.
    pub fn buffer(mut self, path: impl Into<PathBuf>, text: &str) -> Loader {
        self.buffers.push((path.into(), text.into()));
        self
    }

    /// Takes the program, its includes and its settings from buffers alone, and reads only the data
    /// files that are named.
    pub fn sealed(self) -> Loader {
        Loader { is_sealed: true, ..self }
    }

    /// Data from memory, in place of any file.
    pub fn data(mut self, data: Data) -> Loader {
        self.loading.data = Some(data);
        self
    }

    /// Adds a source of data: JSON, an R dump, CSV or a spreadsheet.
    pub fn data_file(mut self, path: impl Into<PathBuf>) -> Loader {
        self.files.data.files.push(path.into());
        self
    }

    /// Gives one variable beside the files, written as JSON.
    pub fn set(mut self, name: &str, value: &str) -> Loader {
        self.files.data.set.insert(name.to_owned(), value.to_owned());
        self
    }

    /// What becomes of a table's cells that have no value, which are otherwise errors.
    pub fn missing(mut self, missing: Missing) -> Loader {
        self.files.data.tables.missing = Some(missing);
        self
    }

    /// Numbers the groups in a table as an earlier model did. Another label is then an error.
    pub fn fitted_levels(mut self, levels: Levels) -> Loader {
        self.files.data.tables.fitted = levels;
        self
    }

    /// Centres and scales the data as an earlier model did, where `transformed data` does so.
    pub fn fitted_scalings(mut self, scalings: stan_engine::Scalings) -> Loader {
        self.engine.scalings = scalings;
        self
    }

    /// Lets the data lack observed variables, in order to predict or simulate them. Such a model
    /// is not one to sample from.
    pub fn outcomes_optional(self) -> Loader {
        Loader { are_outcomes_optional: true, ..self }
    }

    /// Also searches these folders for includes.
    pub fn include_paths(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Loader {
        self.files.include_paths.extend(folders);
        self
    }

    /// Options that come before those of `stan-ls.toml`. The seed also serves `transformed data`.
    pub fn options(mut self, options: RunOptions) -> Loader {
        self.chosen = options;
        self
    }

    /// Options that come after those of `stan-ls.toml`.
    pub fn usual_options(mut self, options: RunOptions) -> Loader {
        self.usual = options;
        self
    }

    /// Ignores any folder for the draws that the options or `stan-ls.toml` name.
    pub fn without_saving(self) -> Loader {
        Loader { may_save: false, ..self }
    }

    /// Leaves the lints' warnings out of the model's.
    pub fn without_lints(mut self) -> Loader {
        self.loading.with_lints = false;
        self
    }

    /// Receives each line that the model prints, on any thread.
    pub fn on_print(mut self, print: impl Fn(&str) + Send + Sync + 'static) -> Loader {
        self.engine.print = Arc::new(print);
        self
    }

    /// Setting the flag stops the loading, and any later work of the model.
    pub fn cancel_with(mut self, cancel: Arc<AtomicBool>) -> Loader {
        let flag = cancel.clone();
        self.engine.is_cancelled = Arc::new(move || flag.load(Ordering::Relaxed));
        Loader { cancel, ..self }
    }

    /// Checks the program, reads the data and runs `transformed data`.
    pub fn load(self) -> Result<Model, Error> {
        DeepStack::new()?.run(|| self.load_here())
    }

    fn load_here(self) -> Result<Model, Error> {
        let started = Instant::now();
        let Loader { path, chosen, mut engine, cancel, .. } = self;
        chosen.mistakes().next().map_or(Ok(()), Err)?;
        let mut workspace = Workspace::new(self.files);
        if self.is_sealed {
            workspace.seal();
        }
        self.buffers.into_iter().for_each(|(path, text)| workspace.set_buffer(&path, Some(text)));
        let mut loaded = workspace.load_as(&path, self.loading)?;
        loaded.run = chosen.or(loaded.run).or(self.usual);
        loaded.run.output_dir.take_if(|_| !self.may_save);
        engine.seed = loaded.run.fix_seed();
        match prepare(&path, &mut loaded, engine, self.are_outcomes_optional) {
            Some(engine) => {
                let (loading_time, compiled) = (started.elapsed(), Default::default());
                let labels = Labels::new(engine.program(), loaded.from_tables.levels.clone())
                    .with_nodes(loaded.columns.take().map(|it| Nodes {
                        variables: it.variables,
                        undefined: it.undefined,
                        aliases: it.nodes,
                    }));
                Model::new(Parts { path, loaded, labels, engine, compiled, cancel, loading_time })
                    .with_cutoffs_found()
            }
            None => Err(Error::Model(Findings {
                diagnostics: loaded.diagnostics,
                sources: loaded.sources,
            })),
        }
    }
}

/// Reads the data into a model and frees its file. Where that fails, the diagnostics say why.
fn prepare(
    path: &Path,
    loaded: &mut Loaded,
    settings: stan_engine::Settings,
    are_outcomes_optional: bool,
) -> Option<stan_engine::Model> {
    let (program, data) = (loaded.program.clone()?, std::mem::take(&mut loaded.data));
    let (sources, mut found) = (loaded.sources.clone(), Vec::new());
    let load = match are_outcomes_optional {
        true => stan_engine::Model::with_optional_outcomes,
        false => stan_engine::Model::new,
    };
    let model = load(program.clone(), sources, &data, settings, &mut found);
    if model.is_none() && !found.iter().any(Diagnostic::is_error) {
        found.push(stan_fit::interruption(&program, &loaded.run, 0));
    }
    loaded.silence(&mut found);
    explain_absent_data(path, loaded, &mut found);
    data.withdraw(&mut loaded.sources, &found);
    loaded.diagnostics.append(&mut found);
    model
}

/// Where a model has no data file, one error says so, in place of one for each variable.
fn explain_absent_data(model: &Path, loaded: &Loaded, diagnostics: &mut Vec<Diagnostic>) {
    let on_a_variable = |found: &Diagnostic| found.code == &stan_data::DATA_MISSING;
    let first = diagnostics.iter().position(on_a_variable);
    let Some(first) = first.filter(|_| loaded.data_path.is_none()) else { return };
    let mut error = diagnostics[first].clone();
    let usual = stan_project::beside_model(model, "data.json");
    error.message = "the model needs data, and no data file was found".to_owned();
    error.help = Some(format!(
        "save the data as `{}` beside the model, or choose a file with `--data` or in the editor",
        usual.file_name().unwrap_or_default().display()
    ));
    diagnostics.retain(|found| !on_a_variable(found));
    diagnostics.insert(first, error);
}
