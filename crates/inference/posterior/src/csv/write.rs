//! Writing one chain as it is drawn.

use std::io::{BufWriter, Result, Write};

use serde_json::{Value, json};

use super::END_OF_WARMUP;
use crate::names::to_csv;

/// What readers of Stan CSV look for above the draws.
pub struct Header<'a> {
    pub model: &'a str,
    pub names: &'a [String],
    pub chain: u32,
    pub seed: u64,
    pub warmup: usize,
    /// Before thinning.
    pub draws: usize,
    pub thin: usize,
    /// What warm-up came to, where the adaptation decides it.
    pub warmup_done: usize,
    pub transitions_per_draw: u32,
    pub max_depth: u32,
    pub acceptance: f64,
    pub step_size: f64,
    /// The diagonal of the inverse metric. Empty for a model without parameters.
    pub variances: &'a [f64],
}

impl Header<'_> {
    fn model_name(&self) -> String {
        self.model.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_") + "_model"
    }

    fn algorithm(&self) -> &'static str {
        if self.variances.is_empty() { "fixed_param" } else { "hmc" }
    }

    /// The same settings as CmdStan saves them beside a file, where cmdstanpy 2 looks for them.
    pub fn configuration(&self, file_name: &str) -> Value {
        let nuts = json!({"value": "nuts", "nuts": {"max_depth": self.max_depth}});
        let sample = json!({
            "num_samples": self.draws,
            "num_warmup": self.warmup,
            "save_warmup": false,
            "thin": self.thin,
            "algorithm": {"value": self.algorithm(), "hmc": {"engine": nuts}},
            "num_chains": 1,
        });
        json!({
            "stan_major_version": "2",
            "stan_minor_version": "40",
            "stan_patch_version": "0",
            "model_name": self.model_name(),
            "method": {"value": "sample", "sample": sample},
            "id": self.chain,
            "random": {"seed": self.seed},
            "output": {"file": file_name},
        })
    }
}

pub struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    pub fn start(output: W, header: &Header) -> Result<Writer<W>> {
        let Header { chain, seed, warmup, draws, thin, max_depth, acceptance, step_size, .. } =
            header;
        let (model, algorithm) = (header.model_name(), header.algorithm());
        let headings: Vec<String> = header.names.iter().map(|name| to_csv(name)).collect();
        let mut writer = Writer(BufWriter::with_capacity(1 << 16, output));
        // Flags are 0 and 1, since rstan cannot read `true` and `false`.
        writeln!(
            writer.0,
            "\
# stan_version_major = 2
# stan_version_minor = 40
# stan_version_patch = 0
# model = {model}
# method = sample
#   sample
#     num_samples = {draws}
#     num_warmup = {warmup}
#     save_warmup = 0
#     thin = {thin}
#     adapt
#       engaged = 1
#       delta = {acceptance}
#     algorithm = {algorithm}
#       hmc
#         engine = nuts
#           nuts
#             max_depth = {max_depth}
#         metric = diag_e
#     num_chains = 1
# id = {chain}
# random
#   seed = {seed}
# generator = stan-ls {}
# warmup_done = {}
# transitions_per_draw = {}
{}",
            env!("CARGO_PKG_VERSION"),
            header.warmup_done,
            header.transitions_per_draw,
            headings.join(",")
        )?;
        if !header.variances.is_empty() {
            writeln!(writer.0, "# {END_OF_WARMUP}\n# Step size = {step_size}")?;
            write!(writer.0, "# Diagonal elements of inverse mass matrix:\n# ")?;
            writer.numbers(header.variances, b", ")?;
        }
        Ok(writer)
    }

    pub fn draw(&mut self, values: &[f64]) -> Result<()> {
        self.numbers(values, b",")
    }

    /// Takes the seconds spent in warm-up and in sampling.
    pub fn finish(mut self, warmup: f64, sampling: f64) -> Result<()> {
        writeln!(self.0, "# \n#  Elapsed Time: {warmup:.3} seconds (Warm-up)")?;
        writeln!(self.0, "#                {sampling:.3} seconds (Sampling)")?;
        writeln!(self.0, "#                {:.3} seconds (Total)\n# ", warmup + sampling)?;
        self.0.flush()
    }

    /// With the fewest digits that read back exactly.
    fn numbers(&mut self, values: &[f64], separator: &[u8]) -> Result<()> {
        let mut digits = zmij::Buffer::new();
        for (index, &value) in values.iter().enumerate() {
            if index > 0 {
                self.0.write_all(separator)?;
            }
            let text = if value.is_nan() { "nan" } else { digits.format(value) };
            self.0.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())?;
        }
        self.0.write_all(b"\n")
    }
}
