//! Reading one file of draws, line by line.

use std::collections::HashMap;
use std::io::BufRead;

use super::recognise::{ELBO_HEADINGS, has_momenta, is_profile, method_by_columns};
use super::{END_OF_WARMUP, PARETO_K, comments};
use crate::names::from_heading;
use crate::provenance::FORMAT_VERSION;
use crate::{Fingerprints, Labels, Method, Provenance, Successive, export, statistic};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct File {
    /// The text up to the end of the line of column names.
    pub head: String,
    pub method: Method,
    pub observations: Fingerprints,
    pub labels: Labels,
    /// Without what is kept beside the file.
    pub provenance: Provenance,
    pub names: Vec<String>,
    /// Draw after draw, without warm-up.
    pub values: Vec<f64>,
    pub chain: Option<u32>,
    pub seed: Option<u64>,
    pub max_depth: Option<u32>,
    pub transitions_per_draw: Option<u32>,
    pub pareto_k: Option<f64>,
    /// How many draws the header promises.
    pub promised: Option<usize>,
    /// The file ends before its last draw.
    pub is_truncated: bool,
}

impl File {
    /// It is an estimate where a draw took several transitions, since only the last is saved.
    pub fn e_bfmi(&self) -> Option<f64> {
        let column = self.names.iter().position(|name| name == statistic::ENERGY)?;
        let mut energies = Successive::default();
        energies.extend(self.values.chunks_exact(self.names.len()).map(|draw| draw[column]));
        Some(energies.ratio_before_thinning(self.transitions_per_draw.unwrap_or(1)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotDraws {
    /// From 1.
    pub line: usize,
    pub message: String,
    /// It is one of the logs that CmdStan writes beside its draws, or one of our exports.
    pub is_log: bool,
}

#[derive(Default)]
struct Reader {
    file: File,
    /// The first value of each `name = value` comment.
    settings: HashMap<String, String>,
    /// Rows read, warm-up included.
    rows: usize,
    takes_every_row: bool,
    is_log: bool,
}

pub fn read(input: impl BufRead) -> std::io::Result<Result<File, NotDraws>> {
    read_with(Reader::default(), input)
}

/// Every row of any method's file, whatever its comments say: warm-up too, or a mode.
pub fn read_rows(input: impl BufRead) -> std::io::Result<Result<File, NotDraws>> {
    read_with(Reader { takes_every_row: true, ..Reader::default() }, input)
}

fn read_with(
    mut reader: Reader,
    mut input: impl BufRead,
) -> std::io::Result<Result<File, NotDraws>> {
    let (mut bytes, mut line) = (Vec::new(), 0);
    while input.read_until(b'\n', &mut bytes)? > 0 {
        line += 1;
        let text = String::from_utf8_lossy(&bytes);
        if let Err(message) = reader.line(text.trim_start_matches('\u{feff}')) {
            return Ok(Err(NotDraws { line, message, is_log: reader.is_log }));
        }
        bytes.clear();
    }
    Ok(reader.finish().map_err(|message| NotDraws { line: line.max(1), message, is_log: false }))
}

impl Reader {
    fn setting<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.settings.get(name)?.parse().ok()
    }

    fn thinned(&self, name: &str) -> Option<usize> {
        Some(self.setting::<usize>(name)?.div_ceil(self.setting("thin").unwrap_or(1usize).max(1)))
    }

    fn promised(&self) -> Option<usize> {
        match self.file.method {
            Method::Sample | Method::Prior | Method::ExactPrior => self.thinned("num_samples"),
            Method::Laplace => self.setting("draws"),
            Method::Variational => self.setting("output_samples"),
            Method::Pathfinder | Method::GenerateQuantities => None,
        }
    }

    fn warmup_rows(&self) -> usize {
        let is_saved = self.settings.get("save_warmup").is_some_and(|on| on == "1" || on == "true");
        let is_fixed = self.settings.get("algorithm").is_some_and(|name| name == "fixed_param");
        self.thinned("num_warmup").filter(|_| is_saved && !is_fixed).unwrap_or(0)
    }

    fn line(&mut self, line: &str) -> Result<(), String> {
        if self.file.names.is_empty() {
            self.file.head += line;
        }
        match line.trim().strip_prefix('#') {
            Some(_) if self.takes_every_row => Ok(()),
            Some(comment) => self.comment(comment.trim()),
            None if line.trim().is_empty() => Ok(()),
            None if self.file.names.is_empty() => self.headings(line),
            None => self.draw(line),
        }
    }

    fn comment(&mut self, comment: &str) -> Result<(), String> {
        if comment == END_OF_WARMUP {
            self.file.values.clear();
            self.rows = self.warmup_rows();
        }
        if comment == ELBO_HEADINGS {
            return self.log("the progress of `variational`");
        }
        let Some((name, value)) = comment.split_once('=') else { return Ok(()) };
        let (name, value) = (name.trim(), value.split_whitespace().next().unwrap_or_default());
        if matches!(name, "method" | comments::PRIOR_METHOD) && !self.settings.contains_key(name) {
            self.set_method(value)?;
        }
        if name == comments::VERSION && value.parse().is_ok_and(|it: u32| it > FORMAT_VERSION) {
            return Err(format!(
                "this file has format version {value}, which needs a newer stan-ls"
            ));
        }
        self.settings.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        Ok(())
    }

    fn set_method(&mut self, name: &str) -> Result<(), String> {
        // rstan has its own word.
        let method = if name == "sampling" { Some(Method::Sample) } else { Method::named(name) };
        self.file.method = method.ok_or_else(|| {
            format!("this is the output of `{}`, which holds no draws", excerpt(name))
        })?;
        Ok(())
    }

    fn log(&mut self, content: &str) -> Result<(), String> {
        self.is_log = true;
        Err(format!("this file holds {content}, and no draws"))
    }

    fn recognise_columns(&mut self) -> Result<(), String> {
        let names = &self.file.names;
        // A model may have the variables `x`, `p_x` and `g_x` itself.
        let may_be_diagnostic = match self.settings.get("diagnostic_file") {
            Some(path) => !matches!(path.as_str(), "" | "(Default)"),
            None => !self.settings.contains_key("method"),
        };
        if is_profile(names) {
            self.log("the timings of `profile` blocks")
        } else if may_be_diagnostic && has_momenta(names) {
            self.log("the sampler's unconstrained positions, momenta and gradients")
        } else {
            method_by_columns(names).map_or(Ok(()), |method| self.set_method(method))
        }
    }

    fn headings(&mut self, line: &str) -> Result<(), String> {
        if export::is_tidy(line) || export::is_summary(line) {
            self.is_log = true;
            return Err("this file was exported from a run, and is not Stan CSV".to_owned());
        }
        let renamed =
            comments::read_lists(&self.setting::<String>(comments::RENAMED).unwrap_or_default());
        for heading in line.split(',').map(|heading| heading.trim().trim_matches('"')) {
            let is_allowed =
                |letter: char| letter.is_ascii_alphanumeric() || "_.:".contains(letter);
            if !heading.starts_with(char::is_alphabetic) || !heading.chars().all(is_allowed) {
                let found = excerpt(heading);
                return Err(format!(
                    "expected column names such as `lp__,theta.1`, but found `{found}`"
                ));
            }
            self.file.names.push(from_heading(heading, &renamed));
        }
        if self.takes_every_row { Ok(()) } else { self.recognise_columns() }
    }

    fn draw(&mut self, line: &str) -> Result<(), String> {
        let start = self.file.values.len();
        let parsed = self.numbers(line);
        self.rows += 1;
        // A last line that is cut off may even end within a number.
        let is_early = || {
            let draws = start / self.file.names.len() + 1;
            self.promised().is_some_and(|promised| draws < promised)
        };
        let is_cut = !line.ends_with('\n') && (parsed.is_err() || is_early());
        // The first row of `variational` is the approximation's mean.
        let is_mean = self.file.method == Method::Variational && self.rows == 1;
        if is_cut || is_mean || self.rows <= self.warmup_rows() {
            self.file.values.truncate(start);
        }
        self.file.is_truncated = is_cut;
        if is_cut { Ok(()) } else { parsed }
    }

    fn numbers(&mut self, line: &str) -> Result<(), String> {
        let File { names, values, .. } = &mut self.file;
        let start = values.len();
        for (column, field) in line.split(',').map(str::trim).enumerate() {
            values.push(field.parse().map_err(|_| {
                let name = names.get(column).map_or("", String::as_str);
                format!("`{}` in column {} (`{name}`) is not a number", excerpt(field), column + 1)
            })?);
        }
        match values.len() - start {
            found if found == names.len() => Ok(()),
            found => Err(format!("this draw has {found} values for {} columns", names.len())),
        }
    }

    fn finish(self) -> Result<File, String> {
        if self.file.names.is_empty() {
            return Err("the file ends before the line of column names".to_owned());
        }
        let promised = self.promised();
        let draws = self.file.values.len() / self.file.names.len();
        let (labels, provenance) = comments::read(&self.settings);
        Ok(File {
            labels,
            provenance,
            chain: self.setting("id"),
            seed: self.setting("seed"),
            max_depth: self.setting("max_depth"),
            transitions_per_draw: self.setting("transitions_per_draw"),
            pareto_k: self.setting(PARETO_K),
            observations: Fingerprints::parse(
                self.settings.get("observations").map_or("", String::as_str),
            ),
            promised,
            is_truncated: self.file.is_truncated || promised.is_some_and(|all| draws < all),
            ..self.file
        })
    }
}

fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
