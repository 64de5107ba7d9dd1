//! The options that say where a model's includes and data are.

use std::path::PathBuf;

use stan_ls::Loader;
use stan_project::Options;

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

    pub fn loader(self, model: PathBuf) -> Loader {
        let loader = Loader::from_file(model).include_paths(self.includes.folders);
        self.data.into_iter().fold(loader, Loader::data_file)
    }
}
