//! `stan-ls assess`: a fit checked against its data and its priors.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde_json::Value;
use stan_diagnostic_formats::{printable, wants_colour};
use stan_diagnostics::{Diagnostic, Sources};
use stan_fit::RunOutcome;
use stan_html_report::{Checks, Page};
use stan_ls::{Assessed, Assessment, Error, Findings, Fit, Model, Progress, RunOptions, Sample};
use stan_posterior::USUAL_PROBABILITIES;

use super::summary::Format;
use crate::console::Console;
use crate::destination::Destination;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    /// Read a Stan CSV file, or a folder of them, and do not sample
    #[arg(long, value_name = "DRAWS", conflicts_with_all = ["output_dir", "chains", "draws", "warmup", "thin"])]
    from: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Also write a report with plots, to open in a browser
    #[arg(long, value_name = "FILE.html", value_parser = PathBufValueParser::new().try_map(Destination::new))]
    report: Option<Destination>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: RunOptions,
}

type AssessedModel = (Model, Assessment);

/// Fits a model, if it has loaded and nothing is saved, and assesses it unless there are errors.
pub fn assess(
    model: Result<Model, Error>,
    saved: Option<(RunOutcome, Sources)>,
    progress: &mut dyn FnMut(&[Progress]),
) -> Result<(Option<AssessedModel>, RunOutcome, Sources), Misuse> {
    let assessed = model.and_then(|model| {
        let mut sample = match saved {
            Some((outcome, sources)) => model.saved_sample(outcome, &sources)?,
            None => model.sample_with(model.saving_parameters(), &USUAL_PROBABILITIES, progress)?,
        };
        if sample.findings.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::Model(sample.findings));
        }
        let Assessed { assessment, findings } = model.assess(&sample.fit)?;
        sample.findings.diagnostics.extend(findings.diagnostics);
        Ok((sample, (model, assessment)))
    });
    let (fit, Findings { diagnostics, sources }, assessed) = match assessed {
        Ok((Sample { fit, findings }, assessed)) => (Some(fit), findings, Some(assessed)),
        Err(Error::Model(findings)) => (None, findings, None),
        Err(error) => return Err(error.into()),
    };
    Ok((assessed, RunOutcome { diagnostics, fit }, sources))
}

/// `found` holds the sampler's warnings.
pub fn verdict(assessment: &Assessment, found: &[Diagnostic]) -> String {
    printable(&assessment.qualified_verdict(found.iter().any(stan_assess::doubts_draws))) + "\n"
}

pub fn text(
    outcome: &RunOutcome,
    assessment: &Assessment,
    sources: &Sources,
    colour: bool,
) -> String {
    let own = outcome.fit.as_ref().and_then(|fit| fit.summary.loo.as_ref());
    let tables = assessment.tables(own.or(assessment.loo.as_ref()), sources);
    let warnings = stan_diagnostic_formats::text(&outcome.diagnostics, sources, colour);
    let mut parts = vec![verdict(assessment, &outcome.diagnostics), tables, warnings];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

pub fn html(
    (model, assessment): &AssessedModel,
    outcome: &RunOutcome,
    sources: &Sources,
) -> Result<String, Misuse> {
    let page = Page::of(outcome, sources, model.for_report(), &[]);
    let (page, fit) = page.zip(outcome.fit.as_ref()).expect("an assessment is of a fit");
    let plots = model.assessment_plots(fit, assessment)?;
    Ok(page.with_checks(Some(Checks::Fit(assessment, &plots))).html())
}

pub fn json(mut outcome: RunOutcome, assessment: &Assessment, sources: &Sources) -> Value {
    if let Some(Fit { summary, .. }) = &mut outcome.fit {
        summary.loo = summary.loo.take().or_else(|| assessment.loo.clone());
    }
    let mut report = outcome.json(sources, &[]);
    report["assessment"] = assessment.json(sources);
    report
}

pub fn run(Arguments { model, from, format, report, inputs, mut options }: Arguments) -> Outcome {
    let console = Console::new();
    let saved =
        from.map(|path| stan_fit::summarise_files(&[path], &USUAL_PROBABILITIES)).transpose()?;
    let mut loader = inputs.loader(model);
    if let Some((RunOutcome { fit: Some(fit), .. }, _)) = &saved {
        // Transformed data must draw the random numbers that it drew for the fit.
        options.seed = fit.seed.or(options.seed);
        loader = loader.fitted_levels(fit.draws.labels.levels().clone());
    }
    let model = console.loader(loader, options)?.load();
    let (assessed, outcome, sources) =
        console.with_bars(|progress| assess(model, saved, progress))?;
    // A report that cannot be written loses no other output.
    let write = |(file, assessed): (Destination, _)| -> Result<(), Misuse> {
        Ok(file.write(&html(assessed, &outcome, &sources)?)?)
    };
    let written = report.zip(assessed.as_ref()).map(write);
    match (format, &assessed) {
        (Format::Json, Some((_, it))) => emit(format!("{}\n", json(outcome, it, &sources)))?,
        (Format::Json, None) => emit(format!("{}\n", outcome.json(&sources, &[])))?,
        (Format::Human, Some((_, it))) => {
            emit(text(&outcome, it, &sources, wants_colour(&std::io::stdout())))?;
        }
        (Format::Human, None) => complain(&outcome.diagnostics, &sources),
    }
    written.transpose()?;
    Ok(Verdict::failed_if(assessed.is_none()))
}
