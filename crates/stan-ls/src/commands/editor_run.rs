//! The hidden command that does a run for the language server, as its child process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};
use stan_diagnostics::{Diagnostic, Group, Sources};
use stan_fit::{Progress, RunOutcome};
use stan_html_report::{Checks, Page};
use stan_ide::{Estimate, Posterior};
use stan_ls::{Loader, Model, Optimizing};
use stan_lsp::wire::{Finding, RunEvent, RunKind, RunRequest, RunResult};
use stan_posterior::{Row, USUAL_PROBABILITIES};

use super::editor_assessment;
use super::optimize::Found;
use super::run::Source;
use crate::destination::Destination;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::emit;

const MOST_PRINTED_LINES: usize = 10_000;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let request: RunRequest = serde_json::from_str(&line)?;
    #[cfg(unix)]
    if request.is_live {
        // SAFETY: it only lowers the priority of this thread and of those that it starts.
        unsafe { libc::nice(10) };
    }
    // The server holds our input open for as long as it lives.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    match request.task.kind {
        RunKind::Sample => sample(&request, Source::Posterior)?,
        RunKind::Prior => sample(&request, Source::Prior)?,
        RunKind::Approximate => sample(&request, Source::Approximation(request.task.method))?,
        RunKind::Optimize => optimize(&request)?,
        RunKind::Assess => assess(&request)?,
        RunKind::Compare => compare(request)?,
    }
    Ok(Verdict::Passed)
}

fn send(event: &RunEvent) -> Result<(), Misuse> {
    emit(serde_json::to_string(event)? + "\n")
}

fn loader(request: &RunRequest, model: &Path, data: &[PathBuf]) -> Loader {
    let RunRequest { buffers, include_paths, chosen, usual, .. } = request;
    let loader = Loader::from_file(model).include_paths(include_paths.clone()).without_lints();
    let loader = data.iter().fold(loader, Loader::data_file);
    let loader = buffers.iter().fold(loader, |loader, (path, text)| loader.buffer(path, text));
    let loader = loader.options(chosen.clone()).usual_options(usual.clone());
    if request.is_live {
        return loader.without_saving().on_print(|_| {});
    }
    let printed = AtomicUsize::new(0);
    loader.on_print(move |line| print(line, printed.fetch_add(1, Ordering::Relaxed)))
}

fn sample(request: &RunRequest, source: Source) -> Result<(), Misuse> {
    let (report, cancel) = (Report::of(request)?, Arc::new(AtomicBool::new(false)));
    let from_prior = request.task.kind == RunKind::Prior;
    let loader = loader(request, &request.model, &request.data).cancel_with(cancel.clone());
    let model = if from_prior { loader.outcomes_optional() } else { loader }.load();
    let (model, mut outcome, sources) =
        super::run::sample(model, source, &USUAL_PROBABILITIES, &mut send_progress)?;
    if request.is_live && !outcome.has_errors() {
        send(&RunEvent::Estimated(posterior(&outcome)))?;
    }
    let described = model.as_ref().and_then(Model::for_report);
    let is_assessing = editor_assessment::follows(&request.task, &outcome);

    let mut reply = outcome.json(&sources, &[]);
    reply["table"] = table(&outcome, &sources).into();
    reply["isAssessing"] = is_assessing.into();
    let plots = super::run::prior_plots(model.as_ref().filter(|_| report.is_wanted()), &outcome);
    let pending = is_assessing.then_some(Checks::Absent("The fit has not been assessed yet."));
    let html = |outcome: &RunOutcome, checks: Option<Checks>| {
        Page::of(outcome, &sources, described, &[]).map(|page| page.with_checks(checks).html())
    };
    report.add(&mut reply, || html(&outcome, plots.as_ref().map(Checks::Prior).or(pending)));
    let (findings, posterior) = (findings(&outcome.diagnostics, &sources), posterior(&outcome));
    send(&RunEvent::Finished(Box::new(RunResult { reply, findings, posterior })))?;
    let Some(model) = model.as_ref().filter(|_| is_assessing) else { return Ok(()) };

    let budget = (request.task.assess_seconds, cancel);
    let assessed = editor_assessment::within_budget(model, &outcome, report.is_wanted(), budget);
    let (mut reply, found, checks) = match &assessed {
        Ok((assessed, plots)) => (
            editor_assessment::reply(assessed, &outcome.diagnostics, &sources),
            &assessed.findings.diagnostics[..],
            Checks::Fit(&assessed.assessment, plots),
        ),
        Err(reason) => (json!({"skipped": reason}), &[][..], Checks::Absent(reason)),
    };
    outcome.diagnostics.extend_from_slice(found);
    report.add(&mut reply, || html(&outcome, Some(checks)));
    let (findings, posterior) = (self::findings(found, &sources), Posterior::default());
    send(&RunEvent::Assessed(Box::new(RunResult { reply, findings, posterior })))
}

fn assess(request: &RunRequest) -> Result<(), Misuse> {
    let report = Report::of(request)?;
    let model = loader(request, &request.model, &request.data).load();
    let (assessed, outcome, sources) = super::assess::assess(model, None, &mut send_progress)?;
    let (findings, posterior) = (findings(&outcome.diagnostics, &sources), posterior(&outcome));
    let mut reply = json!({"table": table(&outcome, &sources)});
    let results = match &assessed {
        Some(assessed @ (_, assessment)) => {
            reply["table"] = super::assess::text(&outcome, assessment, &sources, false).into();
            let html = report
                .is_wanted()
                .then(|| super::assess::html(assessed, &outcome, &sources))
                .transpose()?;
            report.add(&mut reply, || html);
            super::assess::json(outcome, assessment, &sources)
        }
        None => outcome.json(&sources, &[]),
    };
    if let (Value::Object(reply), Value::Object(results)) = (&mut reply, results) {
        reply.extend(results);
    }
    send(&RunEvent::Finished(Box::new(RunResult { reply, findings, posterior })))
}

fn optimize(request: &RunRequest) -> Result<(), Misuse> {
    let model = loader(request, &request.model, &request.data).load();
    let settings = Optimizing { jacobian: request.task.jacobian, ..Optimizing::thorough() };
    let found = Found::of(model, &settings)?;
    let (diagnostics, sources) = (&found.findings.diagnostics, &found.findings.sources);
    let mut reply = found.json(&[]);
    reply["table"] = with_news(found.table(&[]), diagnostics, sources).into();
    let (findings, posterior) = (findings(diagnostics, sources), Posterior::default());
    send(&RunEvent::Finished(Box::new(RunResult { reply, findings, posterior })))
}

fn compare(mut request: RunRequest) -> Result<(), Misuse> {
    // With one seed, transformed data that is random is the same for all.
    request.usual.fix_seed();
    let others = request.task.against.iter().map(|(model, data)| (model, data));
    let models = [(&request.model, &request.data)].into_iter().chain(others);
    let loaders = models.map(|(model, data)| (model, loader(&request, model, data)));
    let reply = super::compare::for_editor(loaders.collect())?;
    let (findings, posterior) = (Vec::new(), Posterior::default());
    send(&RunEvent::Finished(Box::new(RunResult { reply, findings, posterior })))
}

/// Where the HTML report is wanted.
struct Report {
    file: Option<Destination>,
    is_in_reply: bool,
}

impl Report {
    fn of(request: &RunRequest) -> Result<Report, Misuse> {
        let file = request.report.clone().map(Destination::new).transpose()?;
        Ok(Report { file, is_in_reply: request.html })
    }

    fn is_wanted(&self) -> bool {
        self.is_in_reply || self.file.is_some()
    }

    fn add(&self, reply: &mut Value, html: impl FnOnce() -> Option<String>) {
        let Some(html) = self.is_wanted().then(html).flatten() else { return };
        // The results of a long run are not lost with their report.
        if let Some(Err(error)) = self.file.as_ref().map(|file| file.write(&html)) {
            let table = reply["table"].as_str().unwrap_or_default();
            reply["table"] = format!("error: {error}\n\n{table}").into();
        }
        if self.is_in_reply {
            reply["html"] = html.into();
        }
    }
}

fn findings(diagnostics: &[Diagnostic], sources: &Sources) -> Vec<Finding> {
    diagnostics.iter().filter_map(|found| Finding::new(found, sources)).collect()
}

/// Draws from the prior or an approximation give none, since hints would show them as the posterior.
fn posterior(outcome: &RunOutcome) -> Posterior {
    let fits = outcome.fit.iter().filter(|fit| fit.draws.method.may_be_posterior());
    fits.flat_map(|fit| &fit.summary.rows).filter_map(estimate).collect()
}

fn print(line: &str, earlier_lines: usize) {
    let line = match earlier_lines {
        0..MOST_PRINTED_LINES => line.to_owned(),
        MOST_PRINTED_LINES => {
            format!("(Only the first {MOST_PRINTED_LINES} printed lines are shown.)")
        }
        _ => return,
    };
    let _ = send(&RunEvent::Printed(line));
}

fn send_progress(chains: &[Progress]) {
    let done: usize = chains.iter().map(|chain| chain.done).sum();
    let total: usize = chains.iter().map(|chain| chain.total).sum();
    let is_warming_up = chains.iter().any(|chain| chain.is_warming_up && chain.done > 0);
    let _ =
        send(&RunEvent::Progress { percentage: (100 * done / total.max(1)) as u32, is_warming_up });
}

fn table(report: &RunOutcome, sources: &Sources) -> String {
    with_news(report.fit.as_ref().map(|fit| fit.table(&[])), &report.diagnostics, sources)
}

/// Warnings about the source are left out, since the editor shows them already.
fn with_news(table: Option<String>, diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let is_news = |found: &&Diagnostic| {
        found.is_error() || matches!(found.code.group, Group::Sampler | Group::Runtime | Group::Fit)
    };
    let news: Vec<Diagnostic> = diagnostics.iter().filter(is_news).cloned().collect();
    let news = stan_diagnostic_formats::condense(&news, sources);
    let parts = table.into_iter().chain([stan_diagnostic_formats::text(&news, sources, false)]);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn estimate(row: &Row) -> Option<Estimate> {
    let interval = [*row.quantiles.first()?, *row.quantiles.last()?];
    let sd = if row.sd.is_finite() { row.sd } else { 0.0 };
    let is_finite = interval.iter().chain([&row.mean]).all(|number| number.is_finite());
    is_finite.then(|| Estimate {
        name: row.name.clone(),
        label: row.label.clone(),
        mean: row.mean,
        sd,
        ess: row.ess_bulk.min(row.ess_tail).max(1.0),
        interval,
    })
}
