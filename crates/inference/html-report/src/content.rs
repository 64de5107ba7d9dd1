//! A run's results as the JSON that the page's scripts read.

use std::iter::empty;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use stan_diagnostic_formats::number;
use stan_diagnostics::{Diagnostic, Group, Source};
use stan_fit::{ESS_PER_CHAIN, GOOD_E_BFMI, GOOD_R_HAT};
use stan_posterior::table::{figures, rounded};
use stan_posterior::{BINS, Chain, Draws, Loo, Row, statistic};

use crate::selection::{Held, Interest, select};
use crate::series::{exact, pack};
use crate::{Checks, Page};

const MOST_WARNINGS: usize = 200;
const LONGEST_EXCERPT: usize = 200;
const MOST_MARKED_DRAWS: usize = 40_000;
const MOST_PLOTTED_OBSERVATIONS: usize = 5_000;

pub fn of(page: &Page) -> Value {
    let (fit, draws) = (page.fit, &page.fit.draws);
    let (divergent, warnings) = (divergent_draws(draws), listed_warnings(page));
    let texts =
        warnings.iter().flat_map(|found| [Some(&found.message), found.help.as_ref()]).flatten();
    let interest = Interest {
        named: texts.flat_map(|text| text.split('`').skip(1).step_by(2)).collect(),
        choices: page.choices,
        provenance: &fit.provenance,
    };
    let shape = [draws.chains.len(), draws.length(), divergent.len()];
    let selection = select(&fit.summary.rows, &interest, shape);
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
        "seconds": fit.effort.map(|effort| rounded(effort.total_seconds, 10.0 * effort.total_seconds)),
        "chains": Value::from_iter(draws.chains.iter().map(|chain| chain_facts(draws, chain))),
        "probabilities": fit.summary.probabilities,
        "rowCount": fit.summary.rows.len(),
        "sampler": sampler(draws, selection.stride, &divergent),
    });
    content["rows"] = rows(&selection.rows, draws, &divergent);
    content
}

/// What an assessment changes. It is apart so that an editor can update an open page.
pub fn findings(page: &Page) -> Value {
    let draws = &page.fit.draws;
    let loo = match (&page.fit.summary.loo, page.checks) {
        (Some(own), _) => {
            Some(leave_one_out(own, |column| draws.labels.shown(&draws.names[column])))
        }
        (None, Some(Checks::Fit(assessment, plots))) => (assessment.loo.as_ref())
            .map(|loo| leave_one_out(loo, |index| plots.observation_names[index].clone())),
        _ => None,
    };
    let is_doubtful = page.diagnostics.iter().any(stan_assess::doubts_draws);
    json!({
        "warnings": warnings(page),
        "warningCount": page.diagnostics.len(),
        "loo": loo,
        "checks": page.checks.map(|checks| checks.json(draws, is_doubtful)),
    })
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
fn listed_warnings(page: &Page) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = page.diagnostics.to_vec();
    found.sort_by_key(|found| {
        !matches!(found.code.group, Group::Sampler | Group::Runtime | Group::Fit)
    });
    found.truncate(MOST_WARNINGS);
    found
}

fn warnings(page: &Page) -> Vec<Value> {
    let found = listed_warnings(page);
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

/// Each one's chain and place in it. Only a vast number are thinned.
fn divergent_draws(draws: &Draws) -> Vec<[usize; 2]> {
    let (flags, length) = (draws.find(statistic::DIVERGENT), draws.length());
    let flags = flags.into_iter().flat_map(|column| draws.column(column)).enumerate();
    let found = flags.filter(|&(_, flag)| flag != 0.0).map(|(at, _)| [at / length, at % length]);
    found.step_by(draws.divergences().div_ceil(MOST_MARKED_DRAWS).max(1)).collect()
}

fn rows(held: &[Held], draws: &Draws, divergent: &[[usize; 2]]) -> Value {
    let series = |&Held { row, stride }: &Held| {
        let value = |&[chain, draw]: &[usize; 2]| {
            draws.chains[chain].values[draw * draws.names.len() + row.column]
        };
        let series = |chain| draws.series(chain, row.column);
        Some(thinned(draws, stride?, series, divergent.iter().map(value)))
    };
    let not_finite = |(place, Held { row, .. }): (usize, &Held)| {
        let count =
            |is_odd: fn(f64) -> bool| draws.column(row.column).filter(|&it| is_odd(it)).count();
        (!row.mean.is_finite())
            .then(|| (place.to_string(), json!([count(f64::is_nan), count(f64::is_infinite)])))
    };
    let unlabelled = |(place, Held { row, .. }): (usize, &Held)| {
        row.label.as_ref().map(|_| (place.to_string(), row.name.clone()))
    };
    let heights: Vec<u8> = held.iter().flat_map(|held| bar_heights(held.row)).collect();
    Value::from_iter([
        ("names", held.iter().map(|held| held.row.shown()).collect()),
        ("unlabelled", held.iter().enumerate().filter_map(unlabelled).collect()),
        ("numbers", exact(held.iter().flat_map(|held| held.row.figures()))),
        ("texts", held.iter().map(|held| figures(held.row).join(" ")).collect()),
        ("notFinite", held.iter().enumerate().filter_map(not_finite).collect()),
        ("histograms", BASE64_STANDARD.encode(heights).into()),
        ("draws", held.iter().map(series).collect()),
    ])
}

fn bar_heights(row: &Row) -> [u8; BINS] {
    let tallest = row.histogram.counts.iter().fold(1, |tallest, &count| count.max(tallest));
    row.histogram.counts.map(|count| (255 * u64::from(count) / u64::from(tallest)) as u8)
}

/// One draw in `stride`, chain after chain, and then the `marked` ones.
fn thinned<'a, Series: Iterator<Item = f64>>(
    draws: &'a Draws,
    stride: usize,
    series: impl Fn(&'a Chain) -> Series,
    marked: impl Iterator<Item = f64>,
) -> Value {
    let values = draws.chains.iter().flat_map(|chain| series(chain).step_by(stride));
    let mut packed = pack(&Vec::from_iter(values.chain(marked)));
    packed["stride"] = stride.into();
    packed
}

/// The change from each draw to the next, after a NaN for the first.
fn changes(series: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    series.scan(f64::NAN, |last, value| Some(value - std::mem::replace(last, value)))
}

fn sampler(draws: &Draws, stride: usize, divergent: &[[usize; 2]]) -> Value {
    let column = draws.find(statistic::ENERGY);
    let energy = |chain| column.into_iter().flat_map(move |column| draws.series(chain, column));
    let split = |chain| draws.were_split(chain).into_iter().flatten().map(f64::from);
    let has_splits = draws.chains.iter().flat_map(split).any(|flag| flag > 0.0);
    json!({
        "divergent": draws.find(statistic::DIVERGENT).map(|_| divergent),
        "split": has_splits.then(|| thinned(draws, stride, split, empty())),
        "energy": column.map(|_| thinned(draws, stride, energy, empty())),
        "energyChange": column.map(|_| thinned(draws, stride, |chain| changes(energy(chain)), empty())),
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
        "stepSize": mean(statistic::STEP_SIZE).filter(|&size| size > 0.0).map(|size| rounded(size, size)),
        "acceptance": mean(statistic::ACCEPTANCE),
        "steps": mean(statistic::STEPS),
        "deepest": series(statistic::DEPTH).map(|depths| depths.fold(0.0, f64::max)),
    })
}

fn leave_one_out(loo: &Loo, name: impl Fn(usize) -> String) -> Value {
    let mut worst: Vec<_> = loo.pointwise.iter().zip(1..).collect();
    worst.sort_by(|(a, _), (b, _)| b.pareto_k.total_cmp(&a.pareto_k));
    let points = worst.iter().take(MOST_PLOTTED_OBSERVATIONS).map(|(point, place)| {
        json!([place, name(point.column), number((point.pareto_k * 1e3).round() / 1e3)])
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
