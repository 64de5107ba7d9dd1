//! The stages of a run: preparing the model, sampling, summarising and judging the result.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use stan_diagnostics::Diagnostic;
use stan_engine::Model;
use stan_posterior::{Draws, Summary};
use stan_program::{BlockKind, Origin, Program, STACK_BYTES, Variable};
use stan_run_options::RunOptions;

use crate::approximation::{self, Approximation};
use crate::chains::{self, ChainSlot, Counter, Runner, Setup};
use crate::codes::{INTERRUPTED, TOO_MANY_DRAWS};
use crate::columns::{Columns, needs_generated_quantities};
use crate::observed::observations;
use crate::output::{ChainFile, Output};
use crate::overwrite::Replacement;
use crate::prolong;
use crate::provenance::provenance;
use crate::target::Halt;
use crate::warnings::{self, Evidence, Place, whole_model};
use crate::{DrawsFrom, Effort, FileError, Fit, Job, Progress, RunOutcome, Start, labelled};

const MOST_GIGABYTES: f64 = 16.0;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Fewer columns than this do not repay starting another thread to summarise them.
const COLUMNS_PER_THREAD: usize = 16;
/// The engine may share a gradient that takes longer than this among idle threads.
const SHAREABLE_NANOSECONDS: f64 = 1e4;

/// Call it on a thread with [`STACK_BYTES`] of stack. What goes wrong in the model is among the
/// outcome's diagnostics. `progress` is called on the caller's thread ten times a second, so never
/// in a short run.
pub fn run(job: &Job, progress: &mut dyn FnMut(&[Progress])) -> Result<RunOutcome, FileError> {
    let (options, failed) = (job.options, Arc::new(AtomicBool::new(false)));
    let halt = Halt { cancelled: &job.cancel, failed: &failed };
    let flags = (job.cancel.clone(), failed.clone());
    let mut model = job.model.with_settings(stan_engine::Settings {
        is_cancelled: Arc::new(move || Halt { cancelled: &flags.0, failed: &flags.1 }.is_set()),
        terms: job.approximation().map_or(job.model.settings().terms, Approximation::terms),
        ..job.model.settings().clone()
    });
    if !needs_generated_quantities(job) {
        model = model.without_generated_quantities();
    }
    let mut diagnostics = Vec::new();
    let columns = Columns::of(job, &model);
    let Some(storage) = prepare(job, &mut model, &columns, &mut diagnostics) else {
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.push(interruption(model.program(), options, 0));
        }
        return Ok(RunOutcome { diagnostics, fit: None });
    };

    let replacement = Replacement::plan(job)?;
    let folder = replacement.as_ref().map(Replacement::unfinished_folder);
    let folder = folder.or(options.output_dir.as_deref());
    let output = folder.map(|folder| Output { folder: folder.into(), name: job.name.into() });
    let mut storage = Ok(storage);
    let mut outcome = loop {
        let values = match storage {
            Ok(values) => values,
            Err(error) => break RunOutcome { diagnostics: vec![error], fit: None },
        };
        if let Some(outcome) =
            attempt(job, &model, &columns, output.as_ref(), halt, values, progress)?
        {
            break outcome;
        }
        // The faulty plan is no longer used, so this happens at most once for each.
        failed.store(false, Ordering::Relaxed);
        storage = reserve(&model, &columns, options).map_err(|error| *error);
    };
    if let Some(replacement) = replacement {
        match outcome.diagnostics.iter_mut().find(|found| found.is_error()) {
            None => replacement.finish()?,
            Some(error) => {
                error
                    .help
                    .get_or_insert("this run is not saved, and the earlier one is kept".into());
            }
        }
    }
    outcome.diagnostics.splice(0..0, diagnostics.into_iter().chain(model.disagreements()));
    Ok(outcome)
}

/// `None` where a plan was found to disagree with the evaluator. No draws are then left behind.
fn attempt(
    job: &Job,
    model: &Model,
    columns: &Columns,
    output: Option<&Output>,
    halt: Halt,
    storage: Vec<Vec<f64>>,
    progress: &mut dyn FnMut(&[Progress]),
) -> Result<Option<RunOutcome>, FileError> {
    let options = job.options;
    let ids = options.chain_ids();
    let counters: Vec<Counter> = ids.clone().map(|_| Counter::default()).collect();
    let slot = |((id, counter), values)| {
        let file = output.map(|output| output.create(id)).transpose()?;
        Ok(ChainSlot { id, counter, values, file })
    };
    let slots =
        ids.clone().zip(&counters).zip(storage).map(slot).collect::<Result<_, FileError>>()?;

    let (sender, receiver) = mpsc::channel();
    let outcome = pool(model, job)?.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(sample(job, model, columns, halt, slots))));
        loop {
            match receiver.recv_timeout(PROGRESS_INTERVAL) {
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    let read = |(id, counter): (u32, &Counter)| counter.read(id, options.draws());
                    progress(&ids.clone().zip(&counters).map(read).collect::<Vec<_>>());
                }
                outcome => break outcome,
            }
        }
    });
    outcome.expect("the scope passes on a panic in the pool")
}

/// Makes the model ready to sample, and gives room for each chain's draws.
fn prepare(
    job: &Job,
    model: &mut Model,
    columns: &Columns,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Vec<f64>>> {
    let storage =
        reserve(model, columns, job.options).map_err(|error| diagnostics.push(*error)).ok()?;
    let start = given_start(job, model, diagnostics)?;
    model.accelerate(start.as_deref());
    Some(storage)
}

/// The point that a file of values gives, if the job has one. Nothing where it has mistakes.
pub(crate) fn given_start(
    job: &Job,
    model: &Model,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Option<Vec<f64>>> {
    let mut start = None;
    if let Start::File(file) = &job.start {
        let start = start.insert(vec![0.0; model.dimension()]);
        diagnostics.extend(warnings::unused_initial_values(model.program(), file));
        model.read_initial_values(file, start, diagnostics).then_some(())?;
    }
    Some(start)
}

pub(crate) fn reserve(
    model: &Model,
    columns: &Columns,
    options: &RunOptions,
) -> Result<Vec<Vec<f64>>, Box<Diagnostic>> {
    let draws = options.kept_draws();
    // The last draw is computed whole before its columns are chosen.
    let unheld = model.column_count().saturating_sub(columns.of_model());
    let numbers = columns.held.saturating_mul(draws).saturating_add(unheld);
    let columns = columns.of_model();
    let gigabytes = numbers as f64 * options.chains() as f64 * 8e-9;
    let refusal = |limit: &str| {
        let message = format!(
            "{} chains of {draws} draws of {columns} numbers need {gigabytes:.1} GB, {limit}",
            options.chains()
        );
        let help = "choose the variables with --save, take fewer draws, or use --thin";
        Box::new(
            Diagnostic::error(&TOO_MANY_DRAWS, whole_model(model.program()), message)
                .with_help(help),
        )
    };
    if gigabytes > MOST_GIGABYTES {
        return Err(refusal(&format!("and the limit is {MOST_GIGABYTES} GB")));
    }
    let room = |_| {
        let mut values = Vec::new();
        values.try_reserve_exact(numbers).map(|()| values)
    };
    let storage: Result<_, _> = (0..options.chains()).map(room).collect();
    storage.map_err(|_| refusal("which is more than this machine allows"))
}

fn pool(model: &Model, job: &Job) -> Result<rayon::ThreadPool, FileError> {
    let options = job.options;
    let runs = match job.approximation() {
        Some(Approximation::Pathfinder(pathfinder)) => pathfinder.paths,
        _ => options.chains(),
    };
    let useful = runs.max(model.column_count() / COLUMNS_PER_THREAD);
    let useful = if model.gradient_cost() > SHAREABLE_NANOSECONDS {
        rayon::max_num_threads()
    } else {
        useful
    };
    thread_pool(options, useful)
}

/// With as many threads as the options allow, up to the `useful` number.
pub(crate) fn thread_pool(
    options: &RunOptions,
    useful: usize,
) -> Result<rayon::ThreadPool, FileError> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = options.threads.unwrap_or_else(cores).min(useful);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| FileError(format!("cannot start {threads} threads: {error}")))
}

fn sample(
    job: &Job,
    model: &Model,
    columns: &Columns,
    halt: Halt,
    mut slots: Vec<ChainSlot>,
) -> Result<Option<RunOutcome>, FileError> {
    let options = job.options;
    let names = columns.names(model);
    let prepared = Instant::now();
    let observations = options.output_dir.as_ref().map(|_| observations(model)).unwrap_or_default();
    let provenance = provenance(job);
    let setup = Setup {
        model,
        job,
        columns,
        names: &names,
        provenance: &provenance,
        observations: &observations,
        halt,
    };
    if let DrawsFrom::Approximation(approximation, starts) = job.draws_from {
        return approximation::draw(&setup, approximation, starts, slots.remove(0));
    }
    let disagreements = model.disagreements().len();
    let (mut runners, modes) = chains::sample(&setup, slots)?;
    let (mut doublings, mut summary_seconds) = (0, 0.0);
    let (mut draws, mut summary, interruption) = loop {
        if model.disagreements().len() > disagreements {
            runners.into_iter().filter_map(|runner| runner.slot.file).for_each(ChainFile::discard);
            return Ok(None);
        }
        if let Some(runner) = runners.iter().find(|runner| !runner.target.errors.is_empty()) {
            return Ok(Some(RunOutcome { diagnostics: runner.target.errors.clone(), fit: None }));
        }
        let sampled = Instant::now();
        let take = |runner: &mut Runner| stan_posterior::Chain {
            id: runner.slot.id,
            values: std::mem::take(&mut runner.slot.values),
            e_bfmi: runner.chain.as_ref().map(|_| runner.energies.ratio()),
        };
        let (chains, labels) = (runners.iter_mut().map(take).collect(), job.labels.clone());
        let mut draws = Draws { method: job.method(), names: names.clone(), labels, chains };
        let is_interrupted = draws.length() < options.kept_draws();
        let interruption =
            is_interrupted.then(|| interruption(model.program(), options, draws.count()));
        draws.even_out();
        if draws.chains.is_empty() {
            let diagnostics = interruption.into_iter().collect();
            return Ok(Some(RunOutcome { diagnostics, fit: None }));
        }
        let summary = Summary::of(&draws, job.probabilities);
        summary_seconds += sampled.elapsed().as_secs_f64();
        if halt.is_set() || !prolong::is_due(job, &runners, &draws, &summary, doublings) {
            break (draws, summary, interruption);
        }
        for (runner, chain) in runners.iter_mut().zip(draws.chains) {
            runner.slot.values = chain.values;
        }
        chains::prolong(&setup, &mut runners, &modes)?;
        doublings += 1;
    };
    let sample_seconds = prepared.elapsed().as_secs_f64() - summary_seconds;

    let samplers = || runners.iter().filter_map(|runner| runner.chain.as_ref());
    let mut effort = Effort {
        gradient_evaluations: samplers().map(|chain| chain.gradient_evaluations()).sum(),
        warmup: samplers().map(|chain| chain.warmup()).max().unwrap_or(0),
        transitions: samplers().next().map_or(1, |chain| chain.transitions()),
        prepare_seconds: (prepared - job.started).as_secs_f64(),
        sample_seconds,
        total_seconds: 0.0,
    };
    let acceptance = samplers().next().map(|chain| chain.acceptance());
    let rejections = warnings::rejections(&runners);
    let restarts = warnings::restarts(&runners, model.program());
    let crossings: Vec<_> = runners.iter().map(|runner| &runner.crossings).collect();
    let modes = warnings::several_modes(&modes.unmixed(&crossings), model);
    let mut diagnostics = warnings::failures(runners.iter().map(|runner| &runner.target.worker));
    diagnostics.extend(model.slow_statement(effort.gradient_evaluations));
    drop(runners);

    let evidence = Evidence {
        draws: &draws,
        summary: &summary,
        places: output_variables(model.program()).map(place).collect(),
        program: Some(model.program()),
        max_depth: Some(job.sampler().max_depth),
        acceptance,
        has_rejections: !rejections.is_empty(),
        restarts,
        modes,
    };
    let warnings = labelled(evidence.warnings(), job.labels);
    diagnostics.extend(rejections.into_iter().chain(warnings).chain(interruption));
    let unsaved = columns.keep_saved(&mut draws, &mut summary);
    effort.total_seconds = job.started.elapsed().as_secs_f64();
    let fit = Fit {
        draws,
        summary,
        unsaved,
        observations,
        provenance,
        seed: Some(job.seed()),
        effort: Some(effort),
        details: None,
    };
    Ok(Some(RunOutcome { diagnostics, fit: Some(fit) }))
}

/// The variables that a draw holds.
pub fn output_variables(program: &Program) -> impl Iterator<Item = &Variable> {
    let blocks =
        [BlockKind::Parameters, BlockKind::TransformedParameters, BlockKind::GeneratedQuantities];
    let declarations = blocks.into_iter().flat_map(|block| program.declarations(block));
    declarations.map(|declaration| &program[declaration.variable])
}

fn place(variable: &Variable) -> (&str, Place) {
    let is_sampled = variable.origin == Origin::Block(BlockKind::Parameters);
    (&variable.name, Place { span: variable.span, is_sampled })
}

/// The error of a run that was cancelled after so many draws.
pub fn interruption(program: &Program, options: &RunOptions, draws: usize) -> Diagnostic {
    let planned = options.kept_draws().saturating_mul(options.chains());
    let message = format!("the run was stopped after {draws} of {planned} draws");
    Diagnostic::error(&INTERRUPTED, whole_model(program), message)
}
