//! The options that say where a model's includes and data are, and what to say without data.

use std::path::{Path, PathBuf};

use stan_diagnostics::Diagnostic;
use stan_project::{Loaded, Options};

#[derive(clap::Args)]
pub struct Includes {
    /// Also search this folder for includes
    #[arg(long = "include-path", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl Includes {
    pub fn options(self) -> Options {
        Options { include_paths: self.folders, ..Options::default() }
    }
}

#[derive(clap::Args)]
pub struct Inputs {
    /// The data, as JSON or an R dump [default: from stan-ls.toml, or NAME.data.json beside NAME.stan]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    includes: Includes,
}

impl Inputs {
    pub fn options(self) -> Options {
        Options { data: self.data, ..self.includes.options() }
    }
}

/// Where a model has no data file, one error says so, in place of one for each variable.
pub fn explain_absent_data(model: &Path, loaded: &Loaded, diagnostics: &mut Vec<Diagnostic>) {
    let on_a_variable = |found: &Diagnostic| found.code.name == "data-missing";
    let first = diagnostics.iter().position(on_a_variable);
    let Some(first) = first.filter(|_| loaded.data_path.is_none()) else { return };
    let mut error = diagnostics[first].clone();
    let usual = model.with_extension("data.json");
    error.message = "the model needs data, and no data file was found".to_owned();
    error.help = Some(format!(
        "save the data as `{}` beside the model, or choose a file with `--data` or in the editor",
        usual.file_name().unwrap_or_default().display()
    ));
    diagnostics.retain(|found| !on_a_variable(found));
    diagnostics.insert(first, error);
}
