//! The graphs of small models, and of the examples.

mod pictures;
mod structure;

use std::path::{Path, PathBuf};

use stan_model_graph::{Format, Graph, TooLarge};
use stan_typecheck::{Database, Options};

fn try_graph(model: &str, format: Format) -> Result<String, TooLarge> {
    let path = PathBuf::from("model.stan");
    let database = Database::from_sources([(path.clone(), model.into())]);
    let checked = database.check(&path, &Options::default()).unwrap();
    Graph::of_checked(&checked).unwrap().write(format)
}

fn graph(model: &str, format: Format) -> String {
    try_graph(model, format).unwrap()
}

fn example(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../../examples/{name}.stan"));
    std::fs::read_to_string(path).unwrap()
}
