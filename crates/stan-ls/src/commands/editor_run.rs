//! The hidden command that does a run for the language server, as its child process.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use stan_diagnostics::{Diagnostic, Group, Sources};
use stan_fit::{Progress, RunOutcome};
use stan_html_report::Page;
use stan_ide::{Estimate, Posterior};
use stan_ls::{Loader, Model};
use stan_lsp::wire::{Finding, RunEvent, RunRequest, RunResult};
use stan_posterior::{Row, USUAL_PROBABILITIES};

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
    // The server holds our input open for as long as it lives.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    send(&RunEvent::Finished(Box::new(sample(request)?)))?;
    Ok(Verdict::Passed)
}

fn send(event: &RunEvent) -> Result<(), Misuse> {
    emit(serde_json::to_string(event)? + "\n")
}

fn sample(request: RunRequest) -> Result<RunResult, Misuse> {
    let RunRequest { model, buffers, include_paths, data, chosen, usual, .. } = request;
    let destination = request.report.map(Destination::new).transpose()?;
    let loader = Loader::from_file(model).include_paths(include_paths).without_lints();
    let loader = data.into_iter().fold(loader, Loader::data_file);
    let loader = buffers.iter().fold(loader, |loader, (path, text)| loader.buffer(path, text));
    let printed = AtomicUsize::new(0);
    let loader = loader.on_print(move |line| print(line, printed.fetch_add(1, Ordering::Relaxed)));
    let model = loader.options(chosen).usual_options(usual).load();
    let (model, report, sources) =
        super::run::sample(model, false, &USUAL_PROBABILITIES, &mut |chains| {
            _ = send(&progress(chains))
        })?;

    let mut reply = report.json(&sources, &[]);
    let mut table = table(&report, &sources);
    let model = model.as_ref().and_then(Model::for_report);
    let page = Page::of(&report, &sources, model, &[]);
    if let Some(html) = page.filter(|_| request.html || destination.is_some()).map(Page::html) {
        // The results of a long run are not lost with their report.
        if let Some(Err(error)) = destination.map(|destination| destination.write(&html)) {
            table = format!("error: {error}\n\n{table}");
        }
        if request.html {
            reply["html"] = html.into();
        }
    }
    reply["table"] = table.into();
    let findings = report.diagnostics.iter().filter_map(|found| Finding::new(found, &sources));
    let rows = report.fit.iter().flat_map(|fit| &fit.summary.rows);
    let posterior: Posterior = rows.filter_map(estimate).collect();
    Ok(RunResult { reply, findings: findings.collect(), posterior })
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

fn progress(chains: &[Progress]) -> RunEvent {
    let done: usize = chains.iter().map(|chain| chain.done).sum();
    let total: usize = chains.iter().map(|chain| chain.total).sum();
    let is_warming_up = chains.iter().any(|chain| chain.is_warming_up && chain.done > 0);
    RunEvent::Progress { percentage: (100 * done / total.max(1)) as u32, is_warming_up }
}

/// Warnings about the source are left out, since the editor shows them already.
fn table(report: &RunOutcome, sources: &Sources) -> String {
    let is_news = |found: &&Diagnostic| {
        found.is_error() || matches!(found.code.group, Group::Sampler | Group::Runtime)
    };
    let news: Vec<Diagnostic> = report.diagnostics.iter().filter(is_news).cloned().collect();
    let news = stan_diagnostic_formats::condense(&news, sources);
    let parts = report
        .fit
        .iter()
        .map(|fit| fit.table(&[]))
        .chain([stan_diagnostic_formats::text(&news, sources, false)]);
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
        interval,
    })
}
