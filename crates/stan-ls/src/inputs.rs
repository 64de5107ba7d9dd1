//! The options that say where a model's includes and data are, and where work on it starts.

use std::path::PathBuf;

use stan_ls::{Init, Loader, Missing, RunOptions};
use stan_project::Options;

#[derive(Clone, clap::Args)]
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

#[derive(Clone, clap::Args)]
pub struct Inputs {
    /// The data, as CSV, a spreadsheet, JSON or an R dump; repeat it to join several files
    /// [default: from stan-ls.toml, or NAME.data.csv or NAME.data.json beside NAME.stan]
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Give one variable of the data, such as K=5
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Leave out a table's rows that have missing cells, or read such cells as NaN
    #[arg(long, value_name = "drop|nan", value_parser = missing)]
    missing: Option<Missing>,
    #[command(flatten)]
    includes: Includes,
}

/// The options of a run that a command without draws has too.
#[derive(clap::Args)]
pub struct Starting {
    /// A radius around zero on the unconstrained scale, or a file of values [default: 2]
    #[arg(long, value_name = "RADIUS-OR-FILE")]
    init: Option<Init>,
    /// The same seed gives the same start [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Starting {
    pub fn options(self) -> RunOptions {
        RunOptions { init: self.init, seed: self.seed, ..RunOptions::default() }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| {
        name.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
    };
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| is_name(name))
        .ok_or("expected a name and its value, as in K=5")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn missing(text: &str) -> Result<Missing, &'static str> {
    match text {
        "drop" => Ok(Missing::Drop),
        "nan" => Ok(Missing::Nan),
        _ => Err("expected `drop` or `nan`"),
    }
}

impl Inputs {
    pub fn options(self) -> Options {
        let mut options = self.includes.options();
        options.data.files = self.data;
        options.data.set.extend(self.set);
        options.data.tables.missing = self.missing;
        options
    }

    pub fn loader(self, model: PathBuf) -> Loader {
        let loader = Loader::from_file(model).include_paths(self.includes.folders);
        let loader = self.data.into_iter().fold(loader, Loader::data_file);
        let loader = self.set.iter().fold(loader, |loader, (name, value)| loader.set(name, value));
        self.missing.into_iter().fold(loader, Loader::missing)
    }
}
