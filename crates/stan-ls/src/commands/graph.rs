//! `stan-ls graph`: a model's dependency graph.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use stan_model_graph::{Format, Graph};
use stan_project::{Options, Workspace, is_bugs};

use super::import::imported;
use crate::inputs::Inputs;
use crate::outcome::{Outcome, Verdict};
use crate::terminal::{complain, emit};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    /// A picture, or the source of one for Graphviz or Mermaid
    #[arg(long, default_value = Format::default().name(), value_parser = formats())]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    /// Accept functions that are declared and never defined
    #[arg(long)]
    allow_undefined: bool,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| name.parse())
}

pub fn run(Arguments { model, format, inputs, allow_undefined }: Arguments) -> Outcome {
    let options = Options { allow_undefined, ..inputs.options() };
    let (front, sources) = if is_bugs(&model) {
        let Some(stan) = imported(&model, options)? else { return Ok(Verdict::Failed) };
        (stan.front.clone(), stan.front.sources.clone())
    } else {
        let analysis = Workspace::new(options).analyse(&model)?;
        (analysis.front, analysis.sources)
    };
    let graph = Graph::of_checked(&front);
    match &graph {
        Ok(graph) => emit(graph.write(format)?)?,
        Err(errors) => complain(errors, &sources),
    }
    Ok(Verdict::failed_if(graph.is_err()))
}
