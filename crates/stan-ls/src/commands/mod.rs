//! One module for each command.

mod assess;
mod calibrate;
mod check;
mod compare;
mod completions;
mod data;
mod diagnose;
mod editor_assessment;
mod editor_run;
mod explain;
mod format;
mod graph;
mod import;
mod log_density;
mod marginalize;
mod optimize;
pub mod predict;
mod run;
pub mod serve;
mod simulate;
mod summary;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report the mistakes in Stan files and folders
    Check(check::Arguments),
    /// Format Stan files in place
    Format(format::Arguments),
    /// Sample from a model and print the summary table
    Run(Box<run::Arguments>),
    /// Find the mode of a model
    #[command(alias = "optimise")]
    Optimize(optimize::Arguments),
    /// Summarise Stan CSV files
    Summary(summary::Arguments),
    /// Compute log likelihoods, replicates and generated quantities for saved draws
    Predict(predict::Arguments),
    /// Check a fit: its predictions against the data, and the influence of its priors
    Assess(Box<assess::Arguments>),
    /// Rank models or saved runs by cross-validation
    Compare(Box<compare::Arguments>),
    /// Print a model's data as Stan JSON, from tables or any other source
    Data(data::Arguments),
    /// Print a data file whose observations are simulated from the model
    Simulate(simulate::Arguments),
    /// Fit many simulated data sets, and say how well the parameters are recovered
    Calibrate(Box<calibrate::Arguments>),
    /// Print the log density and its gradient at unconstrained points
    LogDensity(log_density::Arguments),
    /// Check a model's gradient, and time its `profile` blocks
    Diagnose(diagnose::Arguments),
    /// Print a program with its integer parameters summed out
    #[command(alias = "marginalise")]
    Marginalize(marginalize::Arguments),
    /// Print a BUGS or JAGS model as Stan
    Import(import::Arguments),
    /// Print a model's dependency graph
    Graph(graph::Arguments),
    /// Write a folder that cmdstanr, cmdstanpy and brms take for CmdStan
    Cmdstan(crate::cmdstan::install::Arguments),
    /// Explain a diagnostic's code
    Explain(explain::Arguments),
    /// Print a script that lets a shell complete commands and options
    Completions(completions::Arguments),
    #[command(hide = true)]
    EditorRun(editor_run::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Command::Check(arguments) => check::run(arguments),
            Command::Format(arguments) => format::run(arguments),
            Command::Run(arguments) => run::run(*arguments),
            Command::Optimize(arguments) => optimize::run(arguments),
            Command::Summary(arguments) => summary::run(arguments),
            Command::Predict(arguments) => predict::run(arguments),
            Command::Assess(arguments) => assess::run(*arguments),
            Command::Compare(arguments) => compare::run(*arguments),
            Command::Data(arguments) => data::run(arguments),
            Command::Simulate(arguments) => simulate::run(arguments),
            Command::Calibrate(arguments) => calibrate::run(*arguments),
            Command::LogDensity(arguments) => log_density::run(arguments),
            Command::Diagnose(arguments) => diagnose::run(arguments),
            Command::Marginalize(arguments) => marginalize::run(arguments),
            Command::Import(arguments) => import::run(arguments),
            Command::Graph(arguments) => graph::run(arguments),
            Command::Cmdstan(arguments) => crate::cmdstan::install::run(arguments),
            Command::Explain(arguments) => explain::run(arguments),
            Command::Completions(arguments) => completions::run(arguments),
            Command::EditorRun(arguments) => editor_run::run(arguments),
        }
    }
}
