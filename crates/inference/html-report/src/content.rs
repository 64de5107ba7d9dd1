//! A run's results as the JSON that the page's scripts read.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use stan_diagnostic_formats::number;
use stan_diagnostics::{Diagnostic, Group, Source};
use stan_fit::{ESS_PER_CHAIN, GOOD_E_BFMI, GOOD_R_HAT};
use stan_posterior::{BINS, Chain, Draws, Loo, Row, statistic};

use crate::Page;
use crate::selection::{Held, select};
use crate::series::{exact, pack};

const MOST_WARNINGS: usize = 200;
const LONGEST_EXCERPT: usize = 200;
const MOST_PLOTTED_OBSERVATIONS: usize = 5_000;

pub fn of(page: &Page) -> Value {
    let (fit, draws) = (page.fit, &page.fit.draws);
    let selection = select(&fit.summary.rows, page.choices, draws.chains.len(), draws.length());
    let mut content = json!({
        "title": title(page),
        "data": page.model.and_then(|model| model.data_path).map(name),
        "good": {"rHat": GOOD_R_HAT, "essPerChain": ESS_PER_CHAIN, "eBfmi": GOOD_E_BFMI},
        "version": env!("CARGO_PKG_VERSION"),
        // JavaScript's numbers cannot hold every seed.
        "seed": fit.seed.map(|seed| seed.to_string()),
        "hasChains": draws.method.has_chains(),
        "paretoK": fit.summary.pareto_k.map(|k| json!({"value": format!("{k:.2}"), "isHigh": k > stan_posterior::reliable_k(draws.count())})),
        "origin": draws.method.origin(),
        "length": draws.length(),
        "warmup": fit.effort.map(|effort| effort.warmup),
        "seconds": fit.effort.map(|effort| effort.total_seconds),
        "warnings": warnings(page),
        "warningCount": page.diagnostics.len(),
        "chains": Value::from_iter(draws.chains.iter().map(|chain| chain_facts(draws, chain))),
        "probabilities": fit.summary.probabilities,
        "rowCount": fit.summary.rows.len(),
        "sampler": sampler(draws, selection.stride),
        "loo": fit.summary.loo.as_ref().map(|loo| leave_one_out(loo, draws)),
    });
    content["rows"] = rows(&selection.rows, draws);
    content
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn title(page: &Page) -> String {
    if let Some(model) = page.model {
        return name(model.path);
    }
    if let Some(program) = page.fit.provenance.program.first() {
        return program.path.clone();
    }
    let first = page.sources.iter().map(|(_, source)| name(&source.path)).min().unwrap_or_default();
    match page.sources.iter().count() {
        0 | 1 => first,
        files => format!("{first} and {} more", files - 1),
    }
}

/// Those of the run come before those of the source.
fn warnings(page: &Page) -> Vec<Value> {
    let mut found: Vec<Diagnostic> = page.diagnostics.to_vec();
    found.sort_by_key(|found| !matches!(found.code.group, Group::Sampler | Group::Runtime));
    found.truncate(MOST_WARNINGS);
    let mut items = stan_diagnostic_formats::json(&found, page.sources);
    for (item, found) in items.iter_mut().zip(&found) {
        // A line of a CSV file would show nothing of use.
        let source = page.model.and(page.sources.get(found.span.file));
        item["excerpt"] = source.map(|source| line_at(source, found)).into();
    }
    items
}

fn line_at(source: &Source, found: &Diagnostic) -> String {
    let before = source.text.get(..found.span.range.start().into()).unwrap_or_default();
    let rest = &source.text[before.rfind('\n').map_or(0, |end| end + 1)..];
    rest.lines().next().unwrap_or_default().trim().chars().take(LONGEST_EXCERPT).collect()
}

fn rows(held: &[Held], draws: &Draws) -> Value {
    let numbers = |row: &Row| {
        let fixed = [row.mean, row.mcse, row.sd, row.ess_bulk, row.ess_tail, row.r_hat];
        fixed.into_iter().chain(row.quantiles.clone())
    };
    let series = |held: &Held| {
        Some(thinned(draws, held.stride?, |chain| draws.series(chain, held.row.column)))
    };
    let heights: Vec<u8> = held.iter().flat_map(|held| bar_heights(held.row)).collect();
    Value::from_iter([
        ("names", held.iter().map(|held| held.row.shown()).collect()),
        ("numbers", exact(held.iter().flat_map(|held| numbers(held.row)))),
        ("histograms", BASE64_STANDARD.encode(heights).into()),
        ("draws", held.iter().map(series).collect()),
    ])
}

fn bar_heights(row: &Row) -> [u8; BINS] {
    let tallest = row.histogram.counts.iter().fold(1, |tallest, &count| count.max(tallest));
    row.histogram.counts.map(|count| (255 * u64::from(count) / u64::from(tallest)) as u8)
}

fn thinned<'a, Series: Iterator<Item = f64>>(
    draws: &'a Draws,
    stride: usize,
    series: impl Fn(&'a Chain) -> Series,
) -> Value {
    let values = draws.chains.iter().flat_map(|chain| series(chain).step_by(stride));
    pack(&values.collect::<Vec<_>>(), stride)
}

/// The change from each draw to the next, after a NaN for the first.
fn changes(series: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    series.scan(f64::NAN, |last, value| Some(value - std::mem::replace(last, value)))
}

fn sampler(draws: &Draws, stride: usize) -> Value {
    let column = |name| {
        draws.find(name).map(|column| thinned(draws, stride, |chain| draws.series(chain, column)))
    };
    let energy_change = (draws.find(statistic::ENERGY))
        .map(|column| thinned(draws, stride, |chain| changes(draws.series(chain, column))));
    json!({
        "divergent": column(statistic::DIVERGENT),
        "energy": column(statistic::ENERGY),
        "energyChange": energy_change,
    })
}

/// What the files do not record is null.
fn chain_facts(draws: &Draws, chain: &Chain) -> Value {
    let series = |name| draws.find(name).map(|column| draws.series(chain, column));
    let mean = |name| series(name).map(|values| values.sum::<f64>() / draws.length() as f64);
    json!({
        "id": chain.id,
        "divergences": series(statistic::DIVERGENT).map(|flags| flags.filter(|&flag| flag != 0.0).count()),
        "eBfmi": chain.e_bfmi,
        "stepSize": mean(statistic::STEP_SIZE),
        "acceptance": mean(statistic::ACCEPTANCE),
        "steps": mean(statistic::STEPS),
        "deepest": series(statistic::DEPTH).map(|depths| depths.fold(0.0, f64::max)),
    })
}

fn leave_one_out(loo: &Loo, draws: &Draws) -> Value {
    let mut worst: Vec<_> = loo.pointwise.iter().zip(1..).collect();
    worst.sort_by(|(a, _), (b, _)| b.pareto_k.total_cmp(&a.pareto_k));
    let points = worst.iter().take(MOST_PLOTTED_OBSERVATIONS).map(|(point, place)| {
        let name = draws.labels.shown(&draws.names[point.column]);
        json!([place, name, number((point.pareto_k * 1e3).round() / 1e3)])
    });
    json!({
        "elpd": loo.elpd,
        "standardError": loo.standard_error,
        "parameters": loo.parameters,
        "reliableK": loo.reliable_k,
        "observations": loo.pointwise.len(),
        "unreliable": loo.unreliable().count(),
        "worstFirst": Value::from_iter(points),
    })
}
