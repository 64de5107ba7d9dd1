//! What all methods share of one call: its seed, threads, file names and header.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};
use stan_ls::{Density, Error, Findings, Init, Model, Profile, RunOptions};
use stan_posterior::Provenance;
use stan_program::BlockKind;

use super::arguments::Arguments;
use super::table::Table;
use crate::cmdstan::compile::Compiled;
use crate::cmdstan::messages::report_warnings;
use crate::cmdstan::number::general;
use crate::cmdstan::{VERSION, refusal, stanc, write};

/// The arguments that name files to read.
const INPUTS: [&str; 7] = [
    "data file",
    "init",
    "metric_file",
    "fitted_params",
    "mode",
    "constrained_params",
    "unconstrained_params",
];

/// How many of a run's draws serve to time `profile` blocks.
pub const PROFILED_POINTS: usize = 100;

pub struct Call {
    pub compiled: Compiled,
    pub arguments: Arguments,
    started: String,
    /// The comments that our own readers use.
    provenance: Vec<(&'static str, String)>,
}

impl Call {
    pub fn new(compiled: Compiled, mut arguments: Arguments) -> Result<Call, Error> {
        if arguments.text("seed") == "-1" {
            arguments.decide("seed", RunOptions::default().fix_seed());
        }
        if let Ok(text) = std::env::var("STAN_NUM_THREADS")
            && !arguments.is_given("num_threads")
        {
            arguments.decide("num_threads", text.parse::<i32>().unwrap_or(0));
        }
        if !matches!(arguments.get("num_threads"), -1 | 1..) {
            return refusal(
                "num_threads and STAN_NUM_THREADS take 1 or more, or -1 for every core",
            );
        }
        Ok(Call { compiled, arguments, started: now(), provenance: Vec::new() })
    }

    pub fn describe(&mut self, model: &Model) {
        let program = model.engine().program();
        let is_parameter = |name: &&str| {
            program
                .declarations(BlockKind::Parameters)
                .any(|it| &*program[it.variable].name == *name)
        };
        let derived =
            model.variables().filter(|name| !is_parameter(name)).map(str::to_owned).collect();
        let provenance = Provenance { derived, ..Provenance::default() };
        self.provenance = stan_posterior::csv::comments_on(model.labels(), &provenance);
    }

    pub fn seed(&self) -> u64 {
        self.arguments.get("seed")
    }

    pub fn figures(&self) -> usize {
        self.arguments.find("sig_figs").unwrap_or(6)
    }

    /// Of the chains, or of Pathfinder's paths.
    pub fn ids(&self) -> Range<u32> {
        let count = self.arguments.find("num_chains").or(self.arguments.find("num_paths"));
        let first: u32 = self.arguments.get("id");
        first..first + count.unwrap_or(1)
    }

    /// For the chain or path with this number.
    pub fn options(&self, id: u32) -> Result<RunOptions, Error> {
        let init = match self.arguments.text("init").parse() {
            _ if !self.arguments.is_given("init") || self.arguments.text("init").is_empty() => None,
            Ok(radius) => Some(Init::Radius(radius)),
            Err(_) => Some(Init::File(self.input("init", id)?)),
        };
        Ok(RunOptions {
            seed: Some(self.seed()),
            threads: self.arguments.find("num_threads"),
            first_chain_id: Some(id as usize),
            init,
            ..RunOptions::default()
        })
    }

    /// One chain's file: its own in a list with commas, or else the name with the chain's number.
    fn file_of(&self, argument: &str, id: u32) -> Result<PathBuf, Error> {
        let (text, ids) = (self.arguments.text(argument), self.ids());
        let names = Vec::from_iter(text.split(','));
        match names.len() {
            _ if ids.len() == 1 => Ok(text.into()),
            1 => Ok(tagged(text.as_ref(), &format!("_{id}"), None)),
            count if count == ids.len() => Ok(names[(id - ids.start) as usize].into()),
            count => refusal(format!("{argument} names {count} files for {} chains", ids.len())),
        }
    }

    /// Chains share a file unless each has its own.
    pub fn input(&self, argument: &str, id: u32) -> Result<PathBuf, Error> {
        let shared = Path::new(self.arguments.text(argument));
        let has_own = |id| self.file_of(argument, id).is_ok_and(|path| path.exists());
        match self.ids().all(has_own) || !shared.exists() {
            true => self.file_of(argument, id),
            false => Ok(shared.into()),
        }
    }

    /// For a method that writes a file for each chain.
    pub fn output(&self, argument: &str, id: u32) -> Result<PathBuf, Error> {
        self.writable(tagged(&self.file_of(argument, id)?, "", None))
    }

    /// Refuses a file that this call reads.
    pub fn writable(&self, path: PathBuf) -> Result<PathBuf, Error> {
        let Ok(existing) = path.canonicalize() else { return Ok(path) };
        for argument in INPUTS {
            let own = self.ids().filter_map(|id| self.file_of(argument, id).ok());
            let mut read = own.chain([self.arguments.text(argument).into()]);
            if read.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
                let path = path.display();
                return refusal(format!(
                    "{path} is read as {argument}, so it cannot also be written"
                ));
            }
        }
        Ok(path)
    }

    /// The comments at the top of a file. `additions` are settings that CmdStan does not have.
    pub fn header(&self, id: u32, additions: &[(&str, String)]) -> String {
        let [major, minor, patch] = VERSION;
        let mut arguments = self.arguments.clone();
        arguments.decide("id", id);
        let mut lines = vec![
            format!("stan_version_major = {major}"),
            format!("stan_version_minor = {minor}"),
            format!("stan_version_patch = {patch}"),
            format!("model = {}", self.compiled.name),
            format!("start_datetime = {}", self.started),
        ];
        lines.extend(arguments.lines());
        lines.push(format!("stanc_version = {}", stanc::version()));
        lines.push(format!("stancflags = {}", self.compiled.stancflags));
        lines.push(format!("generator = stan-ls {}", env!("CARGO_PKG_VERSION")));
        let ours = additions.iter().chain(&self.provenance);
        lines.extend(ours.map(|(name, value)| format!("{name} = {value}")));
        lines.iter().map(|line| format!("# {}\n", line.replace(['\n', '\r'], " "))).collect()
    }

    /// Beside the first file of results, if it is asked for.
    pub fn save_configuration(&self) -> Result<(), Error> {
        if !self.arguments.get::<bool>("save_cmdstan_config") {
            return Ok(());
        }
        let [major, minor, patch] = VERSION;
        let mut configuration = json!({
            "stan_major_version": major,
            "stan_minor_version": minor,
            "stan_patch_version": patch,
            "model_name": self.compiled.name,
            "start_datetime": self.started,
            "mpi_enabled": false,
            "stanc_version": stanc::version(),
            "stancflags": self.compiled.stancflags,
        });
        self.arguments.json().into_iter().for_each(|(name, value)| configuration[name] = value);
        let files = self.arguments.text("output file");
        let first = files.split(',').next().filter(|_| self.ids().len() > 1).unwrap_or(files);
        self.write_json(first.as_ref(), "_config", &configuration)
    }

    /// Writes `name{tag}.json` for `name.csv`.
    pub fn write_json(&self, beside: &Path, tag: &str, content: &Value) -> Result<(), Error> {
        let path = self.writable(tagged(beside, tag, Some("json")))?;
        Ok(write(&path, format!("{content:#}\n"))?)
    }

    /// Where the program has `profile` blocks, times them at some of the run's points.
    pub fn write_profiles(&self, model: &Model, points: &[Vec<f64>]) -> Result<(), Error> {
        if !model.has_profiles() || self.arguments.text("profile_file").is_empty() {
            return Ok(());
        }
        let mut text = "name,thread_id,total_time,forward_time,reverse_time,chain_stack,\
                        no_chain_stack,autodiff_calls,no_autodiff_calls\n"
            .to_owned();
        for profile in model.profile(&points[..points.len().min(PROFILED_POINTS)])? {
            let Profile { name, nodes, autodiff_calls, plain_calls, .. } = &profile;
            let (forward, reverse) = (profile.forward_seconds, profile.reverse_seconds);
            let times = [forward + reverse, forward, reverse].map(|it| general(it, self.figures()));
            // A name holds no quotation mark, but may hold a comma.
            let (name, times) = (format!("\"{name}\""), times.join(","));
            text += &format!("{name},1,{times},{nodes},0,{autodiff_calls},{plain_calls}\n");
        }
        Ok(write(&self.writable(self.arguments.text("profile_file").into())?, text)?)
    }

    /// The file of results of one chain, or of a method that has none.
    pub fn table(&self, id: u32) -> Result<Table, Error> {
        Ok(Table::create(self.output("output file", id)?, self.header(id, &[]), self.figures())?)
    }

    /// Chains have one seed, and must not have the same random numbers.
    pub fn reseed(&self, density: &mut Density, id: u32) {
        density.reseed(u64::from(id) << u32::BITS | self.seed());
    }

    pub fn required(&self, argument: &str) -> Result<&Path, Error> {
        match self.arguments.text(argument) {
            "" => refusal(format!("{} needs {argument}=FILE", self.arguments.text("method"))),
            path => Ok(path.as_ref()),
        }
    }

    pub fn diagnostic_file(&self) -> Option<&Path> {
        self.required("diagnostic_file").ok()
    }

    pub fn report(&self, findings: Findings) {
        report_warnings(&self.compiled.with_shown_path(findings));
    }
}

/// The path with a tag before its extension, which is `.csv` where it has none.
pub fn tagged(path: &Path, tag: &str, extension: Option<&str>) -> PathBuf {
    let extension = extension.map(AsRef::as_ref).or(path.extension()).unwrap_or("csv".as_ref());
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.extend([tag.as_ref(), ".".as_ref(), extension]);
    path.with_file_name(name)
}

fn now() -> String {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let (mut day, mut year, mut month) = (seconds / 86_400, 1970u64, 1);
    loop {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + u64::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day < days {
            let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
            return format!(
                "{year}-{month:02}-{:02} {hour:02}:{minute:02}:{second:02} UTC",
                day + 1
            );
        }
        (day, year, month) = (day - days, year + month / 12, month % 12 + 1);
    }
}
