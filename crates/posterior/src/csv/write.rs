//! Writing one chain as it is drawn.

use std::io::{BufWriter, Result, Write};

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

pub struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    pub fn start(output: W, header: &Header) -> Result<Writer<W>> {
        let Header { chain, seed, warmup, draws, thin, max_depth, acceptance, step_size, .. } =
            header;
        let model = header.model.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let has_parameters = !header.variances.is_empty();
        let algorithm = if has_parameters { "hmc" } else { "fixed_param" };
        let headings: Vec<String> = header.names.iter().map(|name| to_csv(name)).collect();
        let mut writer = Writer(BufWriter::with_capacity(1 << 16, output));
        writeln!(
            writer.0,
            "\
# stan_version_major = 2
# stan_version_minor = 40
# stan_version_patch = 0
# model = {model}_model
# method = sample
#   sample
#     num_samples = {draws}
#     num_warmup = {warmup}
#     save_warmup = false
#     thin = {thin}
#     adapt
#       engaged = true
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
        if has_parameters {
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
