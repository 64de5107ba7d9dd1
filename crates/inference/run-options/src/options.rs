//! One type for the command line, `stan-ls.toml`, the protocol and the library.

use std::convert::Infallible;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_CHAINS: usize = 1024;
/// A billion steps.
const DEEPEST_TREE: usize = 30;
/// Readers of Stan CSV hold counts in 32 bits.
const LARGEST_COUNT: usize = i32::MAX as usize;

/// How to sample. An option that is `None` comes from `stan-ls.toml`, or has its default.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize, Serialize)]
#[command(next_help_heading = "Sampling", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "the table `[run]`")]
pub struct RunOptions {
    /// How many chains to run [default: 4]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub chains: Option<usize>,
    /// Warm-up iterations a chain [default: 400, and more where the chains have not settled]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub warmup: Option<usize>,
    /// Draws a chain, before thinning [default: 1000]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub draws: Option<usize>,
    /// Keep one draw in this many
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub thin: Option<usize>,
    /// The same seed gives the same draws [default: a random one]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many threads to use, which does not change the draws [default: one a core]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub threads: Option<usize>,
    /// A radius around zero on the unconstrained scale, a file of values, or `pathfinder` [default: 2]
    #[arg(long, value_name = "RADIUS-OR-FILE")]
    pub init: Option<Init>,
    /// How warm-up tunes the sampler [default: fisher]
    #[arg(long, value_name = "METHOD", value_enum)]
    pub adaptation: Option<Adaptation>,
    /// The acceptance rate to aim at; higher takes smaller steps [default: 0.8, or more if needed]
    #[arg(long, value_name = "RATE")]
    pub adapt_delta: Option<f64>,
    /// A trajectory has at most 2 to this power steps [default: 10]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub max_treedepth: Option<usize>,
    /// The number of the first chain, so that runs with one seed can be joined [default: 1]
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub first_chain_id: Option<usize>,
    /// Save one Stan CSV file a chain in this folder
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Store and summarise only these variables, such as `mu,sigma` [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = trimmed)]
    pub save: Option<Vec<String>>,
    /// Replace an earlier run of this model in the output folder, and no other file
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", hide_possible_values = true)]
    pub overwrite: Option<bool>,
}

/// Where the chains start.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(from = "WrittenInit", into = "WrittenInit")]
pub enum Init {
    /// Within this distance of zero on the unconstrained scale.
    Radius(f64),
    /// A data file with constrained values for some or all of the parameters.
    File(PathBuf),
    /// At a draw of Pathfinder.
    Pathfinder,
}

const PATHFINDER: &str = "pathfinder";

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a radius or the name of a file")]
enum WrittenInit {
    Number(f64),
    Text(PathBuf),
}

impl From<WrittenInit> for Init {
    fn from(written: WrittenInit) -> Init {
        match written {
            WrittenInit::Number(radius) => Init::Radius(radius),
            WrittenInit::Text(word) if word.as_os_str() == PATHFINDER => Init::Pathfinder,
            WrittenInit::Text(path) => Init::File(path),
        }
    }
}

impl From<Init> for WrittenInit {
    fn from(init: Init) -> WrittenInit {
        match init {
            Init::Radius(radius) => WrittenInit::Number(radius),
            Init::File(path) => WrittenInit::Text(path),
            Init::Pathfinder => WrittenInit::Text(PATHFINDER.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Adaptation {
    /// Learn the metric from draws and gradients
    #[default]
    Fisher,
    /// Stan's 1,000 iterations and diagonal metric
    Stan,
}

/// An option whose value is out of range.
#[derive(Clone, Debug, PartialEq)]
pub struct InvalidOption {
    /// As in `stan-ls.toml`, such as `adapt-delta`.
    pub name: &'static str,
    /// What follows "must".
    pub requirement: String,
}

impl RunOptions {
    /// These options, with `others` for what they leave open.
    pub fn or(self, others: RunOptions) -> RunOptions {
        RunOptions {
            chains: self.chains.or(others.chains),
            warmup: self.warmup.or(others.warmup),
            draws: self.draws.or(others.draws),
            thin: self.thin.or(others.thin),
            seed: self.seed.or(others.seed),
            threads: self.threads.or(others.threads),
            init: self.init.or(others.init),
            adaptation: self.adaptation.or(others.adaptation),
            adapt_delta: self.adapt_delta.or(others.adapt_delta),
            max_treedepth: self.max_treedepth.or(others.max_treedepth),
            first_chain_id: self.first_chain_id.or(others.first_chain_id),
            output_dir: self.output_dir.or(others.output_dir),
            save: self.save.or(others.save),
            overwrite: self.overwrite.or(others.overwrite),
        }
    }

    /// Every option that is out of range. A run starts only where there is none.
    pub fn mistakes(&self) -> impl Iterator<Item = InvalidOption> {
        let within = |name, value: Option<usize>, least, most| {
            let requirement = format!("be a whole number from {least} to {most}");
            value.filter(|value| !(least..=most).contains(value))?;
            Some(InvalidOption { name, requirement })
        };
        let unless = |holds: bool, name, requirement: &str| {
            (!holds).then(|| InvalidOption { name, requirement: requirement.to_owned() })
        };
        let is_rate = self.adapt_delta.is_none_or(|rate| 0.0 < rate && rate < 1.0);
        let is_start = match self.init {
            Some(Init::Radius(radius)) => radius >= 0.0 && radius.is_finite(),
            _ => true,
        };
        let saves = self.save.as_ref().is_none_or(|names| !names.is_empty());
        let found = [
            within("chains", self.chains, 1, MOST_CHAINS),
            within("warmup", self.warmup, 0, LARGEST_COUNT),
            within("draws", self.draws, 1, LARGEST_COUNT),
            within("thin", self.thin, 1, LARGEST_COUNT),
            within("threads", self.threads, 1, LARGEST_COUNT),
            within("max-treedepth", self.max_treedepth, 1, DEEPEST_TREE),
            within("first-chain-id", self.first_chain_id, 0, LARGEST_COUNT),
            unless(is_rate, "adapt-delta", "lie strictly between 0 and 1"),
            unless(is_start, "init", "be a radius of 0 or more, or a file"),
            unless(saves, "save", "name at least one variable"),
        ];
        found.into_iter().flatten()
    }

    /// Replaces each path, for options that were written somewhere other than the current folder.
    pub fn resolve_paths(&mut self, resolve: impl Fn(&Path) -> PathBuf) {
        let init = match &mut self.init {
            Some(Init::File(path)) => Some(path),
            _ => None,
        };
        init.into_iter().chain(&mut self.output_dir).for_each(|path| *path = resolve(path));
    }

    /// The seed, which is chosen now if there is none.
    pub fn fix_seed(&mut self) -> u64 {
        *self.seed.get_or_insert_with(|| RandomState::new().hash_one(0) % 1_000_000_000)
    }

    pub fn chains(&self) -> usize {
        self.chains.unwrap_or(4)
    }

    pub fn chain_ids(&self) -> std::ops::Range<u32> {
        let first = self.first_chain_id.unwrap_or(1);
        first as u32..(first + self.chains()) as u32
    }

    /// In each chain, before thinning.
    pub fn draws(&self) -> usize {
        self.draws.unwrap_or(1000)
    }

    pub fn thin(&self) -> usize {
        self.thin.unwrap_or(1)
    }

    /// In each chain, after thinning.
    pub fn kept_draws(&self) -> usize {
        self.draws().div_ceil(self.thin())
    }
}

fn whole_number(text: &str) -> Result<usize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, in digits")
}

fn trimmed(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().to_owned())
}

impl FromStr for Init {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Init, Infallible> {
        Ok(text.parse().map_or_else(|_| WrittenInit::Text(text.into()).into(), Init::Radius))
    }
}

impl fmt::Display for InvalidOption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` must {}", self.name, self.requirement)
    }
}

impl std::error::Error for InvalidOption {}
