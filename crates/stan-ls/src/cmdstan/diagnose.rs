//! `bin/diagnose`: our warnings on saved draws, under CmdStan's verdicts, which scripts look for.

use std::ffi::OsString;
use std::path::PathBuf;

use stan_diagnostics::Code;
use stan_ls::{Error, Findings, Fit};
use stan_posterior::USUAL_PROBABILITIES;
use stan_run_options::codes::{
    DIVERGENCES, FUNNEL, HIGH_R_HAT, LOW_ENERGY_EXCHANGE, LOW_ESS, RUNAWAY, TREE_DEPTH,
};

use super::messages::{say, sentence};
use super::options_of;

/// Each verdict, and the warnings that withhold it. One warning may stand for its consequences.
static VERDICTS: [(&str, &[&Code]); 5] = [
    ("Treedepth satisfactory for all transitions.", &[&TREE_DEPTH, &RUNAWAY]),
    ("No divergent transitions found.", &[&DIVERGENCES, &FUNNEL, &RUNAWAY]),
    ("E-BFMI satisfactory.", &[&LOW_ENERGY_EXCHANGE, &RUNAWAY]),
    (
        "Rank-normalized split effective sample size satisfactory for all parameters.",
        &[&LOW_ESS, &HIGH_R_HAT, &RUNAWAY],
    ),
    (
        "Rank-normalized split R-hat values satisfactory for all parameters.",
        &[&HIGH_R_HAT, &RUNAWAY],
    ),
];

/// Checks the chains of one fit for signs of trouble.
#[derive(clap::Parser)]
#[command(name = "diagnose")]
struct Options {
    /// Stan CSV files
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: &[OsString]) -> Result<(), Error> {
    let Options { files } = options_of("diagnose", arguments);
    let (fit, Findings { diagnostics, .. }) = read_fit(&files, &USUAL_PROBABILITIES)?;
    for (verdict, codes) in VERDICTS.iter().filter(|_| fit.draws.method.has_chains()) {
        if !diagnostics.iter().any(|found| codes.contains(&found.code)) {
            say(&format!("{verdict}\n"));
        }
    }
    diagnostics.iter().for_each(|found| say(&format!("Warning: {}\n", sentence(found))));
    say(match diagnostics.is_empty() {
        true => "Processing complete, no problems detected.",
        false => "Processing complete.",
    });
    Ok(())
}

pub fn read_fit(files: &[PathBuf], probabilities: &[f64]) -> Result<(Fit, Findings), Error> {
    let (outcome, sources) = stan_fit::summarise_files(files, probabilities)?;
    let findings = Findings { diagnostics: outcome.diagnostics, sources };
    match outcome.fit {
        Some(fit) => Ok((fit, findings)),
        None => Err(Error::Model(findings)),
    }
}
