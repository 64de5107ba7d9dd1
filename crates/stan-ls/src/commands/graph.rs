//! `stan-ls graph`: a model's dependency graph.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use stan_graph::{Format, Graph};
use stan_project::{Options, Workspace};
use stan_render::wants_colour;

use crate::outcome::{Outcome, Verdict};
use crate::terminal::{emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    model: PathBuf,
    /// A picture, or the source of one for Graphviz or Mermaid
    #[arg(long, default_value = Format::default().name(), value_parser = formats())]
    format: Format,
    /// Also search this folder for includes
    #[arg(long = "include-path", value_name = "DIR")]
    include_paths: Vec<PathBuf>,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| name.parse())
}

pub fn run(Arguments { model, format, include_paths }: Arguments) -> Outcome {
    let analysis =
        Workspace::new(Options { include_paths, ..Options::default() }).analyse(&model)?;
    let graph = Graph::of_checked(&analysis.front);
    match &graph {
        Ok(graph) => emit(graph.write(format)?)?,
        Err(errors) => {
            remark(&stan_render::text(errors, &analysis.sources, wants_colour(&std::io::stderr())));
        }
    }
    Ok(Verdict::failed_if(graph.is_err()))
}
