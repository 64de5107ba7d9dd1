//! The hidden command that does a run for the language server, as its child process.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use stan_diagnostics::{Diagnostic, Group, Sources};
use stan_fit::{Hooks, Progress, Report};
use stan_html_report::{Destination, Model, Page};
use stan_ide::{Estimate, Posterior};
use stan_lsp::wire::{self, Finding, RunEvent, RunRequest, RunResult};
use stan_posterior::{Row, USUAL_PROBABILITIES};
use stan_project::{Options, RunSettings, Workspace};

use super::run::Sampling;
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
    let started = Instant::now();
    let RunRequest { model, buffers, include_paths, data, chosen, usual, output_dir, .. } = request;
    let destination = request.report.map(Destination::new).transpose()?;
    let mut workspace = Workspace::new(Options { include_paths, data, ..Options::default() });
    buffers.into_iter().for_each(|(path, text)| workspace.set_buffer(&path, Some(text.into())));
    let mut loaded = workspace.load(&model)?;
    fill_in(&mut loaded.run, usual);
    let wire::Sampling { chains, warmup, draws, seed, adapt_delta, max_treedepth } = chosen;
    let sampling = Sampling {
        chains,
        warmup,
        draws,
        seed,
        adapt_delta,
        max_treedepth,
        output_dir,
        ..Sampling::default()
    };

    let printed = AtomicUsize::new(0);
    let hooks = Hooks {
        print: Arc::new(move |line| print(line, printed.fetch_add(1, Ordering::Relaxed))),
        cancel: Arc::default(),
        progress: &mut |chains| _ = send(&progress(chains)),
    };
    let report = sampling.run(&model, &mut loaded, &USUAL_PROBABILITIES, started, hooks)?;

    let mut reply = report.json(&loaded.sources, &[]);
    let mut table = table(&report, &loaded.sources);
    let model = Model::of(&model, &loaded.program, &loaded.data_path);
    let page = Page::of(&report, &loaded.sources, model, &[]);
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
    let findings =
        report.diagnostics.iter().filter_map(|found| Finding::new(found, &loaded.sources));
    let rows = report.fit.iter().flat_map(|fit| &fit.summary.rows);
    let posterior: Posterior = rows.filter_map(estimate).collect();
    Ok(RunResult { reply, findings: findings.collect(), posterior })
}

/// Uses the editor's settings for what `stan-ls.toml` leaves open.
fn fill_in(settings: &mut RunSettings, usual: wire::Sampling) {
    settings.chains = settings.chains.or(usual.chains.map(NonZeroUsize::get));
    settings.draws = settings.draws.or(usual.draws.map(NonZeroUsize::get));
    settings.warmup = settings.warmup.or(usual.warmup);
    settings.seed = settings.seed.or(usual.seed);
    settings.adapt_delta = settings.adapt_delta.or(usual.adapt_delta);
    settings.max_treedepth = settings.max_treedepth.or(usual.max_treedepth);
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
fn table(report: &Report, sources: &Sources) -> String {
    let is_news = |found: &&Diagnostic| {
        found.is_error() || matches!(found.code.group, Group::Sampler | Group::Runtime)
    };
    let news: Vec<Diagnostic> = report.diagnostics.iter().filter(is_news).cloned().collect();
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
    is_finite.then(|| Estimate { name: row.name.clone(), mean: row.mean, sd, interval })
}
