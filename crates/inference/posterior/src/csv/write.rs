//! Writing one file of draws as they are made.

use std::io::{BufRead, BufWriter, Result, Write};

use serde_json::{Value, json};

use super::comments;
use crate::names::headings;
use crate::{Fingerprints, Labels, Method, Provenance};

/// Where the JSON beside a file holds the run's provenance.
pub const PROVENANCE_KEY: &str = "stan_ls";
const GENERATOR: &str = "# generator = stan-ls ";

/// What readers of Stan CSV look for above the draws.
pub struct Header<'a> {
    pub model: &'a str,
    pub names: &'a [String],
    pub chain: u32,
    pub seed: u64,
    pub observations: &'a Fingerprints,
    pub labels: &'a Labels,
    pub provenance: &'a Provenance,
    pub inference: Inference,
}

/// The part of a header that depends on the method.
pub struct Inference {
    pub method: Method,
    /// The lines of CmdStan's tree of arguments below the method's name.
    pub arguments: String,
    /// The same tree as CmdStan saves it in JSON.
    pub configuration: Value,
    /// Settings that CmdStan does not have.
    pub additions: Vec<(&'static str, String)>,
    /// The lines of comment between the column names and the draws.
    pub tuning: String,
}

fn model_name(model: &str) -> String {
    model.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_") + "_model"
}

/// Whether a file's header says that stan-ls sampled it from a model of this name.
pub fn is_our_chain(input: impl BufRead, model: &str) -> Result<bool> {
    let mut wanted = vec![GENERATOR.to_owned(), format!("# model = {}", model_name(model))];
    let mut is_fit = false;
    for line in input.split(b'\n') {
        let line = line?;
        if !line.starts_with(b"#") {
            break;
        }
        wanted.retain(|start| !line.starts_with(start.as_bytes()));
        if let Some(name) = String::from_utf8_lossy(&line).strip_prefix("# method = ") {
            let method = name.split_whitespace().next().and_then(Method::named);
            is_fit = method.is_some_and(|it| it == Method::Sample || it.is_approximate());
        }
    }
    Ok(is_fit && wanted.is_empty())
}

impl Header<'_> {
    /// The same settings as CmdStan saves them beside a file, where cmdstanpy 2 looks for them.
    pub fn configuration(&self, file_name: &str) -> Value {
        let method = self.inference.method.name();
        json!({
            "stan_major_version": "2",
            "stan_minor_version": "40",
            "stan_patch_version": "0",
            "model_name": model_name(self.model),
            "method": {"value": method, method: self.inference.configuration},
            "id": self.chain,
            "random": {"seed": self.seed},
            "output": {"file": file_name},
            PROVENANCE_KEY: self.provenance.json(),
        })
    }

    fn write(&self, output: &mut impl Write) -> Result<()> {
        let Inference { method, arguments, additions, tuning, .. } = &self.inference;
        let (model, method) = (model_name(self.model), method.name());
        writeln!(output, "# stan_version_major = 2\n# stan_version_minor = 40")?;
        writeln!(output, "# stan_version_patch = 0\n# model = {model}")?;
        writeln!(output, "# method = {method}\n#   {method}")?;
        arguments.lines().try_for_each(|line| writeln!(output, "#     {line}"))?;
        writeln!(output, "# id = {}\n# random\n#   seed = {}", self.chain, self.seed)?;
        writeln!(output, "{GENERATOR}{}", env!("CARGO_PKG_VERSION"))?;
        for (name, value) in additions.iter().chain(&comments::write(self.labels, self.provenance))
        {
            writeln!(output, "# {name} = {value}")?;
        }
        if !self.observations.is_empty() {
            writeln!(output, "# observations = {}", self.observations)?;
        }
        let (headings, renamed) = headings(self.names);
        if !renamed.is_empty() {
            writeln!(output, "# {} = {}", comments::RENAMED, comments::write_lists(&renamed))?;
        }
        writeln!(output, "{}", headings.join(","))?;
        tuning.lines().try_for_each(|line| writeln!(output, "# {line}"))
    }
}

pub struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    /// The header has reached `output` when this returns.
    pub fn start(output: W, header: &Header) -> Result<Writer<W>> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        header.write(&mut output)?;
        output.flush()?;
        Ok(Writer(output))
    }

    /// With the fewest digits that read back exactly.
    pub fn draw(&mut self, values: &[f64]) -> Result<()> {
        let mut digits = zmij::Buffer::new();
        for (index, &value) in values.iter().enumerate() {
            if index > 0 {
                self.0.write_all(b",")?;
            }
            let text = if value.is_nan() { "nan" } else { digits.format(value) };
            self.0.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())?;
        }
        self.0.write_all(b"\n")
    }

    /// Takes the name of each phase, such as `Warm-up`, and the seconds spent in it.
    pub fn finish(mut self, phases: &[(&str, f64)]) -> Result<()> {
        elapsed_time(phases).split('\n').try_for_each(|line| writeln!(self.0, "# {line}"))?;
        self.0.flush()
    }
}

/// The lines that end a file, between two empty ones.
pub fn elapsed_time(phases: &[(&str, f64)]) -> String {
    let total = ("Total", phases.iter().map(|(_, seconds)| seconds).sum());
    let (mut text, mut label) = ("\n".to_owned(), "Elapsed Time:");
    for (phase, seconds) in phases.iter().chain([&total]) {
        text += &format!(" {label:13} {seconds:.3} seconds ({phase})\n");
        label = "";
    }
    text
}
