//! `stan-ls run`: sampling from a model at a terminal.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use stan_diagnostics::FileId;
use stan_fit::{
    DEEPEST_TREE, Hooks, Init, Job, Options, Output, Progress, Report, SamplerSettings,
};
use stan_html_report::Model;
use stan_project::{Loaded, RunSettings, Workspace};

use super::summary::Presentation;
use crate::inputs::{Inputs, explain_absent_data};
use crate::outcome::{Misuse, Outcome};
use crate::terminal::remark;

const INIT_FILE: FileId = FileId(u32::MAX - 16);
const MOST_CHAINS: usize = 1024;
/// A run shorter than this shows no progress bars.
const PATIENCE: Duration = Duration::from_millis(500);
/// The status of a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    presentation: Presentation,
}

/// What is not given here comes from `stan-ls.toml`, or has its default.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Sampling")]
pub struct Sampling {
    /// How many chains to run [default: 4]
    #[arg(long, value_name = "N", value_parser = count)]
    pub chains: Option<NonZeroUsize>,
    /// Warm-up iterations a chain [default: 400, and more where the chains have not settled]
    #[arg(long, value_name = "N")]
    pub warmup: Option<usize>,
    /// Draws a chain, before thinning [default: 1000]
    #[arg(long, value_name = "N", value_parser = count)]
    pub draws: Option<NonZeroUsize>,
    /// Keep one draw in this many
    #[arg(long, value_name = "N", value_parser = count)]
    pub thin: Option<NonZeroUsize>,
    /// The same seed gives the same draws [default: a random one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many threads to use, which does not change the draws [default: one a core]
    #[arg(long, value_name = "N", value_parser = count)]
    pub threads: Option<NonZeroUsize>,
    /// A radius around zero on the unconstrained scale, or a file of values [default: 2]
    #[arg(long, value_name = "RADIUS-OR-FILE")]
    pub init: Option<PathBuf>,
    /// How warm-up tunes the sampler
    #[arg(long, value_name = "METHOD", value_enum, default_value_t)]
    pub adaptation: Adaptation,
    /// The acceptance rate to aim at; higher takes smaller steps [default: 0.8, or more if needed]
    #[arg(long, value_name = "RATE")]
    pub adapt_delta: Option<f64>,
    /// A trajectory has at most 2 to this power steps [default: 10]
    #[arg(long, value_name = "N")]
    pub max_treedepth: Option<usize>,
    /// The number of the first chain, so that runs with one seed can be joined [default: 1]
    #[arg(long, value_name = "N")]
    pub first_chain_id: Option<u32>,
    /// Save one Stan CSV file a chain in this folder
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
}

fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number from 1 up, in digits")
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Adaptation {
    /// Learn the metric from draws and gradients
    #[default]
    Fisher,
    /// Stan's 1,000 iterations and diagonal metric
    Stan,
}

impl Sampling {
    fn options(&self, model: &Path, settings: &RunSettings) -> Result<Options, Misuse> {
        let usual = Options::default();
        let chosen =
            |given: Option<NonZeroUsize>, set: Option<usize>| given.map(usize::from).or(set);
        let chains = chosen(self.chains, settings.chains).unwrap_or(usual.chains as usize);
        let first_chain_id = self.first_chain_id.unwrap_or(usual.first_chain_id);
        let depth = self.max_treedepth.or(settings.max_treedepth);
        let depth = depth.unwrap_or(usual.sampler.max_depth as usize);
        let acceptance = self.adapt_delta.or(settings.adapt_delta);
        require(chains <= MOST_CHAINS, format!("--chains is at most {MOST_CHAINS}"))?;
        require(
            first_chain_id <= i32::MAX as u32,
            format!("--first-chain-id is at most {}", i32::MAX),
        )?;
        require(
            (1..=DEEPEST_TREE as usize).contains(&depth),
            format!("--max-treedepth is from 1 to {DEEPEST_TREE}"),
        )?;
        let is_a_rate = acceptance.is_none_or(|rate| 0.0 < rate && rate < 1.0);
        require(is_a_rate, "--adapt-delta must lie strictly between 0 and 1".to_owned())?;
        let warmup = self.warmup.or(settings.warmup);
        let draws = chosen(self.draws, settings.draws).unwrap_or(usual.draws);
        let longest = draws.max(warmup.unwrap_or(0));
        require(
            longest <= i32::MAX as usize,
            format!("--warmup and --draws are at most {}", i32::MAX),
        )?;

        let adaptation = match self.adaptation {
            Adaptation::Fisher => stan_fit::Adaptation::Fisher,
            Adaptation::Stan => stan_fit::Adaptation::Stan,
        };
        let name = model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let random_seed = || RandomState::new().hash_one(0) % 1_000_000_000;
        Ok(Options {
            chains: chains as u32,
            first_chain_id,
            draws,
            thin: chosen(self.thin, settings.thin).unwrap_or(usual.thin),
            seed: self.seed.or(settings.seed).unwrap_or_else(random_seed),
            threads: chosen(self.threads, settings.threads),
            sampler: SamplerSettings { adaptation, warmup, acceptance, max_depth: depth as u32 },
            output: self.output_dir.clone().map(|folder| Output { folder, name }),
            ..usual
        })
    }

    /// Where a file of initial values has mistakes, they join the diagnostics and there is nothing.
    fn init(&self, loaded: &mut Loaded) -> Result<Option<Init>, Misuse> {
        let Some(path) = &self.init else { return Ok(Some(Init::Usual)) };
        if let Some(radius) = path.to_str().and_then(|text| text.parse::<f64>().ok()) {
            require(
                radius >= 0.0 && radius.is_finite(),
                "--init takes a radius of 0 or more, or a file".to_owned(),
            )?;
            return Ok(Some(Init::Radius(radius)));
        }
        let (source, parsed) = stan_project::read_data(path, INIT_FILE)?;
        loaded.sources.insert(INIT_FILE, source);
        Ok(parsed.map(Init::File).map_err(|errors| loaded.diagnostics.extend(errors)).ok())
    }

    /// Runs a model that began to load at `started`. The report has its diagnostics too.
    pub fn run(
        &self,
        model: &Path,
        loaded: &mut Loaded,
        probabilities: &[f64],
        started: Instant,
        hooks: Hooks,
    ) -> Result<Report, Misuse> {
        let (options, mut report) = (self.options(model, &loaded.run)?, Report::default());
        if let (Some(init), Some(program)) = (self.init(loaded)?, loaded.program.clone()) {
            let options = &Options { init, probabilities: probabilities.to_vec(), ..options };
            let (sources, data) = (&mut loaded.sources, std::mem::take(&mut loaded.data));
            report = stan_fit::run(Job { program, sources, data, options, started }, hooks)?;
        }
        loaded.silence(&mut report.diagnostics);
        explain_absent_data(model, loaded, &mut report.diagnostics);
        report.diagnostics.splice(0..0, loaded.diagnostics.iter().cloned());
        Ok(report)
    }
}

fn require(holds: bool, otherwise: String) -> Result<(), Misuse> {
    if holds { Ok(()) } else { Err(Misuse::new(otherwise)) }
}

/// The first Ctrl-C sets the flag, and a second ends the process.
fn cancel_on_interrupt() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    // Without a handler, Ctrl-C simply ends the process.
    let _ = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
    cancel
}

fn draw_bars(display: &MultiProgress, bars: &mut Vec<ProgressBar>, chains: &[Progress]) {
    let template = "{prefix} {msg:8} {bar:30} {pos}/{len} {elapsed}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bars.resize_with(chains.len(), || {
        display.add(ProgressBar::no_length().with_style(style.clone()))
    });
    for (bar, chain) in bars.iter().zip(chains) {
        bar.set_prefix(format!("chain {}", chain.id));
        bar.set_message(if chain.is_warming_up { "warm-up" } else { "sampling" });
        bar.set_length(chain.total as u64);
        bar.set_position(chain.done as u64);
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let started = Instant::now();
    let Arguments { model, inputs, sampling, presentation } = arguments;
    let mut workspace = Workspace::new(inputs.options());
    let mut loaded = workspace.load_with_lints(&model)?;
    if let Some(program) = &loaded.program {
        let outputs = stan_fit::output_variables(program).map(|variable| &*variable.name);
        let outputs: Vec<&str> = outputs.chain([stan_posterior::statistic::LOG_DENSITY]).collect();
        presentation.check_variables(&outputs)?;
    }

    let (display, mut bars) = (MultiProgress::new(), Vec::new());
    let printer = display.clone();
    let hooks = Hooks {
        print: Arc::new(move |line| printer.suspend(|| remark(line))),
        cancel: cancel_on_interrupt(),
        progress: &mut |chains| {
            if started.elapsed() > PATIENCE {
                draw_bars(&display, &mut bars, chains);
            }
        },
    };
    let report = sampling.run(&model, &mut loaded, &presentation.probs, started, hooks);
    bars.iter().for_each(ProgressBar::finish_and_clear);
    let (report, sources) = (report?, &loaded.sources);
    let model = Model::of(&model, &loaded.program, &loaded.data_path);
    let verdict = presentation.show(&report, sources, model, |colour| {
        stan_diagnostic_formats::text(&report.diagnostics, sources, colour)
    });
    // The process is about to end, which frees everything at once.
    std::mem::forget((report, loaded, workspace));
    verdict
}
