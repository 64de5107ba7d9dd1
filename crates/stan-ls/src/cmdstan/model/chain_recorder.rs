//! One chain's files and lines of progress.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rand::SeedableRng;
use serde_json::json;
use stan_engine::{Model, Rng, Worker};
use stan_fit::Recorder;
use stan_ls::{Adaptation, Error};
use stan_nuts::{Chain, Transition};
use stan_posterior::csv::END_OF_WARMUP;
use stan_posterior::statistic;

use super::call::{Call, PROFILED_POINTS};
use super::table::Table;
use crate::cmdstan::messages::say;

/// Sets warm-up's generated quantities apart, so that saving them does not change the draws.
const WARMUP_STREAMS: u64 = 1 << 33;

/// What is left to say of a chain once the run's warnings are out.
pub struct Ending {
    pub id: u32,
    pub last_progress: Option<String>,
    pub phases: Vec<(&'static str, f64)>,
    pub points: Vec<Vec<f64>>,
}

pub struct Progress {
    prefix: String,
    refresh: usize,
    pub warmup: usize,
    total: usize,
    done: usize,
}

impl Progress {
    pub fn new(call: &Call, id: u32, has_warmup: bool) -> Progress {
        let warmup = if has_warmup { call.arguments.get("num_warmup") } else { 0 };
        Progress {
            prefix: if call.ids().len() > 1 { format!("Chain [{id}] ") } else { String::new() },
            refresh: call.arguments.get("refresh"),
            warmup,
            total: warmup + call.arguments.get::<usize>("num_samples"),
            done: 0,
        }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        let in_phase = if self.done > self.warmup { self.done - self.warmup } else { self.done };
        if self.refresh > 0
            && self.done < self.total
            && (in_phase == 1 || in_phase % self.refresh == 0)
        {
            say(&self.line(self.done));
        }
    }

    pub fn last(&self) -> Option<String> {
        (self.refresh > 0 && self.total > 0).then(|| self.line(self.total))
    }

    fn line(&self, done: usize) -> String {
        let Progress { prefix, total, .. } = self;
        let (width, percent) = (total.to_string().len(), 100 * done as u64 / *total as u64);
        let phase = if done > self.warmup { "Sampling" } else { "Warmup" };
        format!("{prefix}Iteration: {done:width$} / {total} [{percent:3}%]  ({phase})")
    }
}

/// The file of draws, and that of unconstrained positions, momenta and gradients if it is asked for.
pub struct ChainFiles {
    path: PathBuf,
    statistics: usize,
    draws: Table,
    dynamics: Option<Table>,
}

impl ChainFiles {
    pub fn create(
        call: &Call,
        model: &Model,
        id: u32,
        statistics: usize,
        additions: &[(&str, String)],
    ) -> Result<ChainFiles, Error> {
        let table = |path, names: Vec<String>| {
            let mut table = Table::create(path, call.header(id, additions), call.figures())?;
            let leading = statistic::ALL[..statistics].iter().copied();
            table.headings(leading.chain(names.iter().map(String::as_str)));
            io::Result::Ok(table)
        };
        let path = call.output("output file", id)?;
        let draws = table(path.clone(), model.columns().into_iter().map(|it| it.name).collect())?;
        let mut dynamics = None;
        if call.diagnostic_file().is_some() {
            let names = model.coordinate_names();
            let prefixed = |prefix| names.iter().map(move |name| format!("{prefix}{name}"));
            let names = ["", "p_", "g_"].into_iter().flat_map(prefixed).collect();
            dynamics = Some(table(call.output("diagnostic_file", id)?, names)?);
        }
        Ok(ChainFiles { path, statistics, draws, dynamics })
    }

    pub fn row(&mut self, draw: &[f64], motion: &[f64]) -> io::Result<()> {
        if let Some(dynamics) = &mut self.dynamics {
            dynamics.row(&[&draw[..self.statistics], motion].concat())?;
        }
        self.draws.row(draw)
    }

    /// With all their digits, since a rounded matrix may not be positive definite.
    pub fn tuning(
        &mut self,
        call: &Call,
        step_size: f64,
        inverse_metric: &[f64],
    ) -> Result<(), Error> {
        let kind = call.arguments.text("metric");
        let is_dense = kind == "dense_e";
        let width = if is_dense { inverse_metric.len().isqrt() } else { inverse_metric.len() };
        let rows = Vec::from_iter(inverse_metric.chunks(width.max(1)));
        let line = |row: &&[f64]| Vec::from_iter(row.iter().map(|it| format!("{it:?}"))).join(", ");
        let lines = Vec::from_iter(rows.iter().map(line)).join("\n");
        let metric = match kind {
            "unit_e" => "No free parameters for unit metric".to_owned(),
            "dense_e" => format!("Elements of inverse mass matrix:\n{lines}"),
            _ => format!("Diagonal elements of inverse mass matrix:\n{lines}"),
        };
        let comments = format!("{END_OF_WARMUP}\nStep size = {step_size:?}\n{metric}");
        self.tables().for_each(|table| table.comments(&comments));
        if !call.arguments.get::<bool>("save_metric") {
            return Ok(());
        }
        let inverse_metric = if is_dense { json!(rows) } else { json!(inverse_metric) };
        let saved =
            json!({"stepsize": step_size, "metric_type": kind, "inv_metric": inverse_metric});
        call.write_json(&self.path, "_metric", &saved)
    }

    pub fn finish(mut self, phases: &[(&str, f64)]) -> io::Result<()> {
        self.dynamics.take().map_or(Ok(()), |dynamics| dynamics.finish(phases))?;
        self.draws.finish(phases)
    }

    fn tables(&mut self) -> impl Iterator<Item = &mut Table> {
        [&mut self.draws].into_iter().chain(&mut self.dynamics)
    }
}

pub struct ChainRecorder<'a> {
    call: Arc<Call>,
    model: &'a Model,
    id: u32,
    adaptation: Adaptation,
    progress: Progress,
    thin: usize,
    /// Present where warm-up is saved.
    generator: Option<(Worker<'a>, Rng)>,
    /// Each draw and its motion. They wait for the header, which tells how warm-up ended.
    warmup: Vec<(Vec<f64>, Vec<f64>)>,
    files: Option<ChainFiles>,
    points: Vec<Vec<f64>>,
    endings: Arc<Mutex<Vec<Ending>>>,
}

impl<'a> ChainRecorder<'a> {
    pub fn new(
        call: Arc<Call>,
        model: &'a Model,
        id: u32,
        adaptation: Adaptation,
        endings: Arc<Mutex<Vec<Ending>>>,
    ) -> Self {
        let mut random = Rng::seed_from_u64(call.seed());
        random.set_stream(WARMUP_STREAMS + u64::from(id));
        // Left by an attempt that was given up.
        endings.lock().unwrap_or_else(PoisonError::into_inner).clear();
        ChainRecorder {
            model,
            id,
            adaptation,
            progress: Progress::new(&call, id, true),
            thin: call.arguments.get("thin"),
            generator: call.arguments.get::<bool>("save_warmup").then(|| (model.worker(), random)),
            warmup: Vec::new(),
            files: None,
            points: Vec::new(),
            endings,
            call,
        }
    }

    fn open_files(&mut self, chain: &Chain) -> Result<ChainFiles, Error> {
        let adaptation = match self.adaptation {
            _ if !self.call.arguments.get::<bool>("engaged") => "none",
            Adaptation::Fisher => "fisher",
            Adaptation::Stan => "stan",
        };
        let additions = [
            ("adaptation", adaptation.to_owned()),
            ("acceptance_aimed_at", chain.acceptance().to_string()),
            ("metric_shape", chain.metric_shape().to_owned()),
            ("transitions_per_draw", chain.transitions().to_string()),
        ];
        let statistics = statistic::ALL.len();
        let mut files =
            ChainFiles::create(&self.call, self.model, self.id, statistics, &additions)?;
        self.warmup.drain(..).try_for_each(|(draw, motion)| files.row(&draw, &motion))?;
        let is_dense = self.call.arguments.text("metric") == "dense_e";
        let metric = if is_dense { chain.inverse_metric() } else { chain.variances() };
        files.tuning(&self.call, chain.step_size(), &metric)?;
        Ok(files)
    }
}

/// The position, the momentum and the gradient of the potential, where momenta are kept.
fn motion(chain: &Chain) -> Vec<f64> {
    let Some(momentum) = chain.momentum() else { return Vec::new() };
    let slopes = chain.gradient().iter().map(|slope| -slope);
    chain.position().iter().copied().chain(momentum).chain(slopes).collect()
}

impl Recorder for ChainRecorder<'_> {
    fn warming_up(&mut self, chain: &Chain, transition: &Transition) {
        if let Some((worker, random)) = &mut self.generator
            && self.progress.done.is_multiple_of(self.thin)
        {
            let mut draw = vec![transition.log_density, transition.acceptance];
            draw.extend(transition.dynamics(chain.step_size()));
            draw.resize(statistic::ALL.len() + self.model.column_count(), f64::NAN);
            // Warm-up goes to absurd places, and what fails there stays NaN.
            let _ = worker.values(chain.position(), random, &mut draw[statistic::ALL.len()..]);
            self.warmup.push((draw, motion(chain)));
        }
        self.progress.advance();
    }

    fn adapted(&mut self, chain: &Chain) -> io::Result<()> {
        let files = self.open_files(chain).map_err(|error| io::Error::other(error.to_string()))?;
        self.files = Some(files);
        Ok(())
    }

    fn drawn(&mut self, chain: &Chain, kept: Option<&[f64]>) -> io::Result<()> {
        if self.points.len() < PROFILED_POINTS {
            self.points.push(chain.position().to_vec());
        }
        self.progress.advance();
        match (kept, &mut self.files) {
            (Some(draw), Some(files)) if self.progress.done <= self.progress.total => {
                files.row(draw, &motion(chain))
            }
            _ => Ok(()),
        }
    }

    fn finish(&mut self, phases: &[(&'static str, f64)]) -> io::Result<()> {
        let (last_progress, points) = (self.progress.last(), std::mem::take(&mut self.points));
        let ending = Ending { id: self.id, last_progress, phases: phases.to_vec(), points };
        self.endings.lock().unwrap_or_else(PoisonError::into_inner).push(ending);
        self.files.take().map_or(Ok(()), |files| files.finish(phases))
    }
}
