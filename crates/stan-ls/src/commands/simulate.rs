//! `stan-ls simulate`: a data file whose observations come from the model itself.

use std::path::PathBuf;

use serde_json::{Value, json};
use stan_ls::{Error, Findings, RunOptions};

use super::summary::Format;
use crate::inputs::Inputs;
use crate::outcome::{Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// A data file with values for some or all of the parameters [default: draw them from the prior]
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The same seed gives the same data [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Which of the seed's data sets, as `calibrate` numbers them
    #[arg(long, value_name = "N", default_value_t = 1)]
    replicate: u32,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

pub fn run(Arguments { model, inputs, values, seed, replicate, format }: Arguments) -> Outcome {
    let loader = inputs.loader(model).options(RunOptions { seed, ..RunOptions::default() });
    let outcome = loader.outcomes_optional().without_lints().on_print(remark).load();
    let outcome = outcome.and_then(|model| model.simulate(values.as_deref(), replicate));
    let (simulated, Findings { diagnostics, sources }) = match outcome {
        Ok((simulated, findings)) => (Some(simulated), findings),
        Err(Error::Model(findings)) => (None, findings),
        Err(error) => return Err(error.into()),
    };
    if format == Format::Json {
        let mut report =
            json!({"diagnostics": stan_diagnostic_formats::json(&diagnostics, &sources)});
        if let Some(simulated) = &simulated {
            report["data"] = serde_json::from_str::<Value>(&simulated.data)?;
            report["truth"] = serde_json::from_str::<Value>(&simulated.truth)?;
            (report["seed"], report["replicate"]) = (simulated.seed.into(), replicate.into());
        }
        emit(format!("{report}\n"))?;
    } else {
        complain(&diagnostics, &sources);
        if let Some(simulated) = &simulated {
            emit(&simulated.file)?;
            remark(&format!("Replicate {replicate} of seed {}.", simulated.seed));
        }
    }
    Ok(Verdict::failed_if(simulated.is_none()))
}
