//! `stan-ls summary`, and the presentation that it shares with `run`.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use stan_diagnostic_formats::{condense, printable, wants_colour};
use stan_diagnostics::{Diagnostic, Sources};
use stan_fit::{Fit, RunOutcome};
use stan_html_report::{Checks, Page, SampledProgram};
use stan_posterior::{Labels, USUAL_PROBABILITIES, export, selects, statistic, table, variable_of};

use crate::destination::{Destination, TidyFile};
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{emit, write_to_standard_error};

const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Stan CSV files with one chain each, or folders of them
    #[arg(required = true, value_name = "CSV")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum SummaryFormat {
    Human,
    Json,
    Csv,
    Markdown,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub struct Presentation {
    /// Show only these variables or elements, such as `mu,theta[1,2],u[Ross]`
    #[arg(long, value_name = "NAMES")]
    pars: Vec<String>,
    /// The quantiles to show, such as `0.025,0.975`
    #[arg(long, value_delimiter = ',', value_parser = probability, default_values_t = USUAL_PROBABILITIES)]
    pub probs: Vec<f64>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = SummaryFormat::Human)]
    format: SummaryFormat,
    /// Also write a report with plots, to open in a browser
    #[arg(long, value_name = "FILE.html", value_parser = PathBufValueParser::new().try_map(Destination::new))]
    report: Option<Destination>,
    /// Also write the draws with a row for each value, for ggplot2 or pandas
    #[arg(long, value_name = "FILE.csv", value_parser = PathBufValueParser::new().try_map(TidyFile::new))]
    tidy: Option<TidyFile>,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a probability from 0 to 1, such as 0.025")
}

fn not_drawn(choice: &str, instead: &str) -> Misuse {
    Misuse::new(format!("--pars names `{choice}`, which is not among the draws; {instead}"))
}

pub fn check_variables(choices: &[String], variables: &[&str]) -> Result<(), Misuse> {
    let is_unknown = |choice: &&String| !variables.contains(&variable_of(choice));
    let Some(choice) = choices.iter().find(is_unknown) else { return Ok(()) };
    let more = if variables.len() > MOST_LISTED { ", …" } else { "" };
    let listed = variables[..variables.len().min(MOST_LISTED)].join(", ");
    Err(not_drawn(choice, &format!("the variables are {listed}{more}")))
}

impl Presentation {
    /// Stan's names for what `--pars` chooses.
    fn choices(&self, labels: &Labels) -> Vec<String> {
        labels.choices(&self.pars.join(","))
    }

    pub fn has_report(&self) -> bool {
        self.report.is_some()
    }

    /// Before a run, only the variables are known.
    pub fn check_variables(&self, variables: &[&str], labels: &Labels) -> Result<(), Misuse> {
        check_variables(&self.choices(labels), variables)
    }

    fn check_elements(&self, fit: &Fit) -> Result<(), Misuse> {
        let labels = &fit.draws.labels;
        let names = || fit.summary.rows.iter().map(|row| row.name.as_str());
        let is_unknown = |choice: &String| !names().any(|name| selects(choice, name));
        let Some(choice) = self.choices(labels).into_iter().find(is_unknown) else { return Ok(()) };
        let mut variables: Vec<&str> = names().map(variable_of).collect();
        variables.dedup();
        let last = names().rfind(|name| variable_of(name) == variable_of(&choice));
        match last {
            Some(last) => {
                let instead = format!("the last element is `{}`", labels.shown(last));
                Err(not_drawn(&labels.shown(&choice), &instead))
            }
            None => self.check_variables(&variables, labels),
        }
    }

    /// Prints the results. `draw` gives diagnostics as text, with colour or without.
    pub fn show(
        &self,
        outcome: &RunOutcome,
        sources: &Sources,
        (model, checks): (Option<SampledProgram>, Option<Checks>),
        draw: fn(&[Diagnostic], &Sources, bool) -> String,
    ) -> Outcome {
        let checked = outcome.fit.as_ref().map_or(Ok(()), |fit| self.check_elements(fit));
        // A wrong choice shows only now, and must not lose the results of a long run.
        let chosen = outcome.fit.as_ref().filter(|_| checked.is_ok());
        let choices = chosen.map_or(Vec::new(), |fit| self.choices(&fit.draws.labels));
        // Neither a closed pipe nor a file that cannot be written loses the other output.
        let page = self.report.as_ref().zip(Page::of(outcome, sources, model, &choices));
        let written =
            page.map(|(destination, page)| destination.write(&page.with_checks(checks).html()));
        let tidied = self.tidy.as_ref().zip(outcome.fit.as_ref()).map(|(file, fit)| {
            let mut rows = fit.rows(&choices);
            rows.retain(|row| row.name != statistic::LOG_DENSITY || choices.contains(&row.name));
            file.write(&fit.draws, &rows)
        });
        let warnings = |colour| draw(&condense(&outcome.diagnostics, sources), sources, colour);
        match (self.format, &outcome.fit) {
            (SummaryFormat::Json, _) => emit(format!("{}\n", outcome.json(sources, &choices)))?,
            (SummaryFormat::Human, Some(fit)) => {
                let warnings = warnings(wants_colour(&std::io::stdout()));
                let gap = if warnings.is_empty() { "" } else { "\n" };
                emit(fit.table(&choices) + gap + &warnings)?;
            }
            (_, fit) => {
                write_to_standard_error(&warnings(wants_colour(&std::io::stderr())));
                fit.iter().try_for_each(|fit| self.export(fit, &choices))?;
            }
        }
        written.transpose()?;
        tidied.transpose()?;
        checked?;
        Ok(Verdict::failed_if(outcome.has_errors()))
    }

    /// Prints the table alone, for another program to read.
    fn export(&self, fit: &Fit, choices: &[String]) -> Result<(), Misuse> {
        let (rows, probabilities) = (fit.rows(choices), &fit.summary.probabilities);
        if self.format == SummaryFormat::Markdown {
            return emit(table::markdown(&rows, probabilities, fit.draws.method));
        }
        let mut text = Vec::new();
        export::summary(&rows, probabilities, &mut text)?;
        emit(text)
    }
}

/// Diagnostics on saved draws, where an excerpt of the file would show nothing of use.
pub fn without_excerpts(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let places = stan_diagnostic_formats::json(diagnostics, sources);
    let text = |(diagnostic, place): (&Diagnostic, serde_json::Value)| {
        let Diagnostic { severity, code, message, help, .. } = diagnostic;
        let file = place["file"].as_str().unwrap_or_default();
        let place = if diagnostic.is_error() {
            format!("{file}:{}: ", place["line"])
        } else {
            String::new()
        };
        let help = help.as_ref().map_or(String::new(), |help| format!("  help: {help}\n"));
        printable(&format!("{}[{}]: {place}{message}\n{help}", severity.name(), code.name))
    };
    diagnostics.iter().zip(places).map(text).collect()
}

pub fn run(Arguments { files, presentation }: Arguments) -> Outcome {
    let (outcome, sources) = stan_fit::summarise_files(&files, &presentation.probs)?;
    presentation.show(&outcome, &sources, (None, None), |found, sources, _| {
        without_excerpts(found, sources)
    })
}
