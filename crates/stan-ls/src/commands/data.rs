//! `stan-ls data`: a model's data as Stan JSON, from whatever it was given.

use std::path::PathBuf;

use stan_ls::Error;

use crate::inputs::Inputs;
use crate::outcome::{Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(Arguments { model, inputs }: Arguments) -> Outcome {
    let (findings, verdict) = match inputs.loader(model).without_lints().load() {
        Ok(model) => {
            emit(model.data_as_json())?;
            model.inferences().iter().for_each(|line| remark(&format!("note: {line}")));
            (model.warnings(), Verdict::Passed)
        }
        Err(Error::Model(findings)) => (findings, Verdict::Failed),
        Err(error) => return Err(error.into()),
    };
    complain(&findings.diagnostics, &findings.sources);
    Ok(verdict)
}
