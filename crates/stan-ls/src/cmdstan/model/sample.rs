//! `sample`: from its arguments to a run, and the run's last words.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use stan_fit::{Control, ESS_PER_CHAIN};
use stan_ls::{
    Adaptation, Diagnostic, Error, Findings, Fit, Model, Row, RunOptions, Sample, Terms,
};
use stan_nuts::{MetricKind, StanTuning};
use stan_posterior::csv::elapsed_time;
use stan_posterior::statistic;
use stan_run_options::codes::HIGH_R_HAT;

use super::call::Call;
use super::chain_recorder::{ChainFiles, ChainRecorder, Ending, Progress};
use super::inputs::{Array, array_in};
use crate::cmdstan::messages::say;
use crate::cmdstan::{refusal, write};

/// Giving one of these chooses Stan's adaptation, since ours has no use for it.
const STANS_OWN: [&str; 9] = [
    "metric",
    "metric_file",
    "stepsize",
    "gamma",
    "kappa",
    "t0",
    "init_buffer",
    "term_buffer",
    "window",
];
/// Our adaptation chooses each chain's shape of metric, and clients insist on one kind for all. Up
/// to this dimension the whole matrix is written, which describes any shape exactly.
const LARGEST_WRITTEN_MATRIX: usize = 100;
/// Between the halves of one sound chain, R-hat is often above the bound for several chains.
const LONE_R_HAT: f64 = 1.05;

pub fn run(mut call: Call, model: &Model) -> Result<(), Error> {
    let arguments = &call.arguments;
    if arguments.text("engine") == "static" {
        return refusal("engine=static is not supported; leave it out, and NUTS is used");
    }
    if arguments.find("stepsize_jitter").is_some_and(|jitter: f64| jitter > 0.0) {
        return refusal("stepsize_jitter is not supported; leave it out");
    }
    let has_sampler = arguments.text("algorithm") == "hmc" && model.dimension() > 0;
    if has_sampler && arguments.get("engaged") && arguments.text("num_warmup") == "0" {
        return refusal("num_warmup must be above 0 where adaptation is engaged");
    }
    let tunings = if has_sampler { tunings(&mut call, model.dimension())? } else { Vec::new() };
    // A folder that cannot be written should cost no time.
    for id in call.ids() {
        write(&call.output("output file", id)?, "")?;
    }
    call.save_configuration()?;

    let call = Arc::new(call);
    let (mut endings, findings) =
        if has_sampler { run_chains(&call, model, tunings)? } else { stand_still(&call, model)? };
    // cmdstanr shows nothing after the last line of progress, and takes that line for success.
    call.report(findings);
    endings.sort_by_key(|ending| ending.id);
    for Ending { last_progress, phases, .. } in &endings {
        last_progress.iter().for_each(|line| say(line));
        say(&elapsed_time(phases));
    }
    call.write_profiles(model, &endings[0].points)
}

/// One for each chain, or none for our own adaptation.
fn tunings(call: &mut Call, dimension: usize) -> Result<Vec<StanTuning>, Error> {
    let arguments = &call.arguments;
    if arguments.get("engaged") && !STANS_OWN.iter().any(|name| arguments.is_given(name)) {
        if (2..=LARGEST_WRITTEN_MATRIX).contains(&dimension) {
            call.arguments.decide("metric", "dense_e");
        }
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for id in call.ids().filter(|_| !arguments.text("metric_file").is_empty()) {
        let path = call.input("metric_file", id)?;
        files.push((array_in(&path, "inv_metric")?, path));
    }
    if !arguments.is_given("metric") && files.iter().any(|(array, _)| array.sizes.len() == 2) {
        call.arguments.decide("metric", "dense_e");
    }
    let arguments = &call.arguments;
    let tuning = StanTuning {
        is_engaged: arguments.get("engaged"),
        metric: match arguments.text("metric") {
            "unit_e" => MetricKind::Unit,
            "dense_e" => MetricKind::Dense,
            _ => MetricKind::Diagonal,
        },
        inverse_metric: None,
        step_size: arguments.get("stepsize"),
        gamma: arguments.get("gamma"),
        kappa: arguments.get("kappa"),
        t0: arguments.get("t0"),
        init_buffer: arguments.get("init_buffer"),
        term_buffer: arguments.get("term_buffer"),
        window: arguments.get("window"),
    };
    let mut tunings = vec![tuning; call.ids().len()];
    for (tuning, (array, path)) in tunings.iter_mut().zip(files) {
        tuning.inverse_metric = Some(inverse_metric(array, &path, tuning.metric, dimension)?);
    }
    Ok(tunings)
}

fn inverse_metric(
    Array { sizes, numbers }: Array,
    path: &Path,
    kind: MetricKind,
    dimension: usize,
) -> Result<Vec<f64>, Error> {
    let wrong = |what: &str| refusal(format!("`inv_metric` in {} must be {what}", path.display()));
    let is_mirrored = |index: usize| {
        let (entry, mirror) =
            (numbers[index], numbers[index % dimension * dimension + index / dimension]);
        (entry - mirror).abs() <= 1e-8 * entry.abs().max(1.0)
    };
    // R writes a single number without brackets.
    let has_sizes = |wanted: &[usize]| sizes == wanted || dimension == 1 && numbers.len() == 1;
    match kind {
        MetricKind::Unit => refusal("metric=unit_e takes no metric_file"),
        MetricKind::Diagonal if !has_sizes(&[dimension]) => {
            wrong(&format!("{dimension} numbers for metric=diag_e, but has the sizes {sizes:?}"))
        }
        MetricKind::Diagonal if !numbers.iter().all(|it| it.is_finite() && *it > 0.0) => {
            wrong("positive and finite")
        }
        MetricKind::Dense if !has_sizes(&[dimension, dimension]) => wrong(&format!(
            "{dimension} by {dimension} for metric=dense_e, but has the sizes {sizes:?}"
        )),
        MetricKind::Dense
            if !(0..numbers.len()).all(is_mirrored)
                || !stan_linalg::cholesky(&mut numbers.clone(), dimension) =>
        {
            wrong("symmetric and positive definite")
        }
        _ => Ok(numbers),
    }
}

fn run_chains(
    call: &Arc<Call>,
    model: &Model,
    tunings: Vec<StanTuning>,
) -> Result<(Vec<Ending>, Findings), Error> {
    let arguments = &call.arguments;
    let adaptation = if tunings.is_empty() { Adaptation::Fisher } else { Adaptation::Stan };
    let options = RunOptions {
        chains: Some(call.ids().len()),
        warmup: Some(arguments.get("num_warmup")),
        // A run needs a draw. Where none is wanted, the recorder leaves it out.
        draws: Some(arguments.get::<usize>("num_samples").max(1)),
        thin: Some(arguments.get("thin")),
        adaptation: Some(adaptation),
        adapt_delta: arguments.find("delta").filter(|_| arguments.is_given("delta")),
        max_treedepth: Some(arguments.get("max_depth")),
        // The recorder writes every column, and the warnings need only the parameters.
        save: Some(vec![statistic::LOG_DENSITY.to_owned()]),
        ..call.options(call.ids().start)?
    };
    let inits = call.ids().map(|id| Ok(call.options(id)?.init));
    let inits = inits.collect::<Result<Vec<_>, Error>>()?;
    let endings = Arc::new(Mutex::new(Vec::new()));
    let control = Control {
        starts: Vec::new(),
        tunings,
        keeps_momenta: call.diagnostic_file().is_some(),
        recorder: &|engine, id| {
            Box::new(ChainRecorder::new(call.clone(), engine, id, adaptation, endings.clone()))
        },
    };
    let Sample { fit, mut findings } = model.sample_under(control, &options, &inits)?;
    if call.ids().len() == 1 {
        judge_alone(&fit, &mut findings.diagnostics);
    }
    let endings = std::mem::take(&mut *endings.lock().unwrap_or_else(PoisonError::into_inner));
    Ok((endings, findings))
}

/// R-hat compares the halves of a lone chain.
fn judge_alone(fit: &Fit, diagnostics: &mut Vec<Diagnostic>) {
    let is_poor =
        |row: &Row| row.r_hat > LONE_R_HAT || row.ess_bulk.min(row.ess_tail) < ESS_PER_CHAIN;
    let has_poor_row = fit.unsaved.iter().any(is_poor);
    diagnostics.retain(|found| found.code != &HIGH_R_HAT || has_poor_row);
    for found in diagnostics.iter_mut().filter(|found| found.code == &HIGH_R_HAT) {
        found.message = found.message.replace("the chains", "the halves of this chain");
    }
}

/// `fixed_param`, and NUTS where there is no parameter to move.
fn stand_still(call: &Arc<Call>, model: &Model) -> Result<(Vec<Ending>, Findings), Error> {
    let arguments = &call.arguments;
    let is_nuts = arguments.text("algorithm") == "hmc";
    let step_size = arguments.find("stepsize").unwrap_or(0.0);
    let statistics = &[0.0, 0.0, step_size, 0.0, 0.0, 0.0, 0.0][..if is_nuts { 7 } else { 2 }];
    let (mut density, mut endings) = (model.density(Terms::default())?, Vec::new());
    for id in call.ids() {
        let point = match model.dimension() {
            0 => Vec::new(),
            _ => model.starting_point(call.options(id)?)?,
        };
        call.reseed(&mut density, id);
        let mut files = ChainFiles::create(call, model.engine(), id, statistics.len(), &[])?;
        let mut progress = Progress::new(call, id, is_nuts);
        let mut phases = Vec::new();
        for (phase, iterations, is_saved) in [
            ("Warm-up", progress.warmup, arguments.get("save_warmup")),
            ("Sampling", arguments.get("num_samples"), true),
        ] {
            let (started, thin) = (Instant::now(), arguments.get::<usize>("thin"));
            for iteration in 0..iterations {
                if is_saved && iteration % thin == 0 {
                    let motion = [&point[..], &vec![0.0; 2 * point.len()]].concat();
                    files.row(&[statistics, &density.draw(&point)?].concat(), &motion)?;
                }
                progress.advance();
            }
            if is_nuts && phases.is_empty() {
                files.tuning(call, step_size, &[])?;
            }
            phases.push((phase, started.elapsed().as_secs_f64()));
        }
        files.finish(&phases)?;
        endings.push(Ending { id, last_progress: progress.last(), phases, points: vec![point] });
    }
    let mut findings = model.warnings();
    findings.diagnostics.extend(density.failures().diagnostics);
    Ok((endings, findings))
}
