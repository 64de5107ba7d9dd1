//! What a calibration found: its verdict, its table, and the JSON by which its parts are joined.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value, json};
use stan_diagnostic_formats::number;
use stan_diagnostics::{Diagnostic, Severity};
use stan_posterior::table::{Line, align, bars, rounded};
use stan_posterior::{Calibration, Departure, Labels, ProgramFile, Recovery, variable_of};
use stan_program::{BlockKind, Program};
use stan_run_options::simulation_codes::{DOUBTFUL_REPLICATES, MISCALIBRATED};

use crate::observed::fingerprints;
use crate::provenance::provenance;
use crate::warnings::whole_model;
use crate::{Job, output_variables};

/// How often a right sampler is called miscalibrated, however many quantities there are.
const FALSE_ALARMS: f64 = 0.01;
/// The table shows this many elements of a long container.
const MOST_ELEMENTS: usize = 20;

/// Fits of simulated data sets.
#[derive(Clone, Debug, PartialEq)]
pub struct Study {
    /// Fingerprints of the program and the data.
    pub design: String,
    /// The parameters that were not drawn from the prior, as a data file.
    pub given: Option<String>,
    /// The quantities that were studied.
    pub names: Vec<String>,
    pub replicates: Vec<Replicate>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replicate {
    pub seed: u64,
    pub number: u32,
    /// Why it could not be simulated or fitted.
    pub failure: Option<String>,
    /// The codes of the sampler's warnings.
    pub warnings: Vec<String>,
    /// By quantity, where it is finite. Empty after a failure.
    pub recoveries: Vec<Option<Recovery>>,
}

impl Study {
    pub fn design_of(job: &Job) -> String {
        let data = job.model.program().declarations(BlockKind::Data).map(|it| it.variable);
        let program = ProgramFile::fingerprint(&provenance(job).program).unwrap_or_default();
        format!("{program:016x};{}", fingerprints(job.model, data))
    }

    /// Adds the replicates of another part of the same study, or says why they do not belong.
    pub fn join(&mut self, part: Study) -> Result<(), String> {
        if (&part.given, &part.names) != (&self.given, &self.names) {
            return Err("it has other --values or --pars than the files before it".to_owned());
        }
        let known: HashSet<_> = self.replicates.iter().map(|it| (it.seed, it.number)).collect();
        if let Some(twin) = part.replicates.iter().find(|it| known.contains(&(it.seed, it.number)))
        {
            return Err(format!(
                "it repeats replicate {} of seed {}; give each job its own --first-replicate",
                twin.number, twin.seed
            ));
        }
        self.replicates.extend(part.replicates);
        self.replicates.sort_by_key(|replicate| (replicate.seed, replicate.number));
        Ok(())
    }

    /// For each quantity that is not a constant. Ranks mean nothing where values were given.
    pub fn rows(&self) -> Vec<(&str, Calibration)> {
        let row = |position: usize| {
            let all = self.replicates.iter().filter_map(|it| *it.recoveries.get(position)?);
            let all = Vec::from_iter(all);
            let first = all.first()?.truth;
            let is_first = |x: &f64| (x - first).abs() <= 1e-12 * first.abs();
            if all.iter().all(|it| it.quantiles.iter().chain([&it.truth]).all(is_first)) {
                return None;
            }
            let mut calibration = Calibration::of(&all);
            if self.given.is_some() {
                (calibration.uniformity, calibration.ranks) = (f64::NAN, Default::default());
            }
            Some((self.names[position].as_str(), calibration))
        };
        (0..self.names.len()).filter_map(row).collect()
    }

    fn fitted(&self) -> impl Iterator<Item = &Replicate> {
        self.replicates.iter().filter(|replicate| replicate.failure.is_none())
    }

    /// For each variable with uneven ranks, its worst element.
    fn miscalibrated(&self) -> Vec<(&str, Calibration)> {
        let rows = self.rows();
        let variables = rows.chunk_by(|a, b| variable_of(a.0) == variable_of(b.0));
        let worst = variables.filter_map(|elements| {
            elements.iter().min_by(|a, b| a.1.uniformity.total_cmp(&b.1.uniformity))
        });
        worst
            .filter(|(_, it)| it.uniformity * (rows.len() as f64) < FALSE_ALARMS)
            .cloned()
            .collect()
    }

    pub fn findings(&self, program: &Program) -> Vec<Diagnostic> {
        let uneven = self.miscalibrated().into_iter().map(|(name, calibration)| {
            let declared = output_variables(program).find(|it| &*it.name == variable_of(name));
            let manner = match calibration.departure {
                Departure::TooHigh => "lies too high",
                Departure::TooLow => "lies too low",
                Departure::TooNarrow => "is too narrow",
                Departure::TooWide => "is too wide",
                Departure::Misshapen => "has the wrong shape",
            };
            let message = format!(
                "the posterior of `{name}` {manner}: the ranks of the truth are uneven (p = {:.0e})",
                calibration.uniformity
            );
            let place = declared.map_or(whole_model(program), |variable| variable.span);
            Diagnostic::warning(&MISCALIBRATED, place, message)
        });
        uneven.chain(self.failures(program)).chain(self.warnings(program)).collect()
    }

    fn failures(&self, program: &Program) -> Option<Diagnostic> {
        let (first, reason) =
            self.replicates.iter().find_map(|it| Some((it, it.failure.as_ref()?)))?;
        let (all, fitted) = (self.replicates.len(), self.fitted().count());
        let message = format!(
            "{} of {all} replicates could not be simulated or fitted; in replicate {}, {reason}",
            all - fitted,
            first.number
        );
        let severity = if fitted == 0 { Severity::Error } else { Severity::Warning };
        Some(Diagnostic::new(&DOUBTFUL_REPLICATES, severity, whole_model(program), message))
    }

    fn warnings(&self, program: &Program) -> Option<Diagnostic> {
        let warned = Vec::from_iter(self.fitted().filter(|each| !each.warnings.is_empty()));
        let Replicate { seed, number, .. } = warned.first()?;
        let mut counts = BTreeMap::new();
        for code in warned.iter().flat_map(|replicate| &replicate.warnings) {
            *counts.entry(code).or_insert(0) += 1;
        }
        let counts = Vec::from_iter(counts.iter().map(|(code, count)| format!("`{code}` {count}")));
        let fitted = self.fitted().count();
        let message =
            format!("{} of {fitted} fits had warnings: {}", warned.len(), counts.join(", "));
        let values = if self.given.is_some() { " with the same --values" } else { "" };
        let help = format!(
            "`stan-ls simulate --seed {seed} --replicate {number}`{values} prints the data of one"
        );
        let severity = if 10 * warned.len() > fitted { Severity::Warning } else { Severity::Hint };
        let finding =
            Diagnostic::new(&DOUBTFUL_REPLICATES, severity, whole_model(program), message);
        Some(finding.with_help(help))
    }

    /// Unless `in_full`, it shows only the first elements of a long container.
    pub fn table(&self, labels: &Labels, in_full: bool) -> String {
        let heading = ["", "bias", "se", "rmse", "in 50%", "in 90%", "narrowing", "ranks p", ""];
        let (rows, mut lines) = (self.rows(), vec![Line::Cells(heading.map(String::from).into())]);
        let or_dash = |x: f64, text: String| if x.is_nan() { "-".to_owned() } else { text };
        let percent = |share: f64| or_dash(share, format!("{:.0}%", 100.0 * share));
        for variable in rows.chunk_by(|a, b| variable_of(a.0) == variable_of(b.0)) {
            let shown = if in_full { variable.len() } else { variable.len().min(MOST_ELEMENTS) };
            for (name, row) in &variable[..shown] {
                let error = row.root_mean_square_error;
                let mut cells = vec![labels.shown(name)];
                let errors = [row.bias, row.bias_standard_error, error];
                cells.extend(errors.map(|x| or_dash(x, rounded(x, error))));
                cells.extend([row.coverage[0], row.coverage[1], row.narrowing].map(percent));
                cells.push(or_dash(row.uniformity, format!("{:.3}", row.uniformity)));
                cells.push(bars(&row.ranks));
                lines.push(Line::Cells(cells));
            }
            if let [(name, _), ..] = variable[shown..] {
                let (hidden, name) = (variable.len() - shown, variable_of(name));
                lines.push(Line::Note(format!("  … {hidden} more (--pars {name} shows all)")));
            }
        }
        let seed = self.replicates.first().map(|first| first.seed);
        let seed = seed.filter(|&seed| self.replicates.iter().all(|other| other.seed == seed));
        let seed = seed.map_or(String::new(), |seed| format!(", with seed {seed}"));
        let (origin, verdict) = match &self.given {
            Some(_) => {
                ("given values", "Ranks are tested only where all values come from the prior.")
            }
            None if self.miscalibrated().is_empty() => {
                ("the prior", "The ranks show no miscalibration.")
            }
            None => ("the prior", "The fits are not calibrated."),
        };
        let (table, fitted) = (align(&lines), self.fitted().count());
        if fitted == 0 {
            return String::new();
        }
        format!("{table}\n{fitted} fits of data simulated from {origin}{seed}. {verdict}\n")
    }

    pub fn json(&self, labels: &Labels) -> Map<String, Value> {
        let row = |(name, row): (&str, Calibration)| {
            let mut fields = json!({
                "name": name,
                "replicates": row.replicates,
                "bias": number(row.bias),
                "bias_se": number(row.bias_standard_error),
                "rmse": number(row.root_mean_square_error),
                "coverage_50": row.coverage[0],
                "coverage_90": row.coverage[1],
                "narrowing": number(row.narrowing),
                "ranks_p": number(row.uniformity),
                "ranks": self.given.is_none().then_some(row.ranks.counts),
            });
            if let Some(label) = labels.of(name) {
                fields["label"] = label.into();
            }
            fields
        };
        let recovery = |it: &Recovery| [&[it.truth, it.mean, it.rank][..], &it.quantiles].concat();
        let replicate = |it: &Replicate| {
            json!({
                "seed": it.seed,
                "number": it.number,
                "failure": it.failure,
                "warnings": it.warnings,
                "recoveries": Value::from_iter(it.recoveries.iter().map(|it| it.as_ref().map(recovery))),
            })
        };
        let study = json!({
            "design": self.design,
            "given": self.given,
            "names": self.names,
            "replicates": Value::from_iter(self.replicates.iter().map(replicate)),
        });
        let rows = self.rows().into_iter().map(row).collect();
        Map::from_iter([("calibration".to_owned(), rows), ("study".to_owned(), study)])
    }

    /// Reads what [`Study::json`] wrote.
    pub fn from_json(text: &str) -> Option<Study> {
        fn list<T>(value: &Value, read: impl FnMut(&Value) -> Option<T>) -> Option<Vec<T>> {
            value.as_array()?.iter().map(read).collect()
        }
        let word = |value: &Value| value.as_str().map(str::to_owned);
        let recovery = |value: &Value| {
            if value.is_null() {
                return Some(None);
            }
            let [truth, mean, rank, quantiles @ ..] =
                <[f64; 7]>::try_from(list(value, Value::as_f64)?).ok()?;
            (0.0..=1.0).contains(&rank).then_some(Some(Recovery { truth, mean, quantiles, rank }))
        };
        let replicate = |value: &Value| {
            Some(Replicate {
                seed: value["seed"].as_u64()?,
                number: value["number"].as_u64()?.try_into().ok()?,
                failure: word(&value["failure"]),
                warnings: list(&value["warnings"], word)?,
                recoveries: list(&value["recoveries"], recovery)?,
            })
        };
        let study = &serde_json::from_str::<Value>(text).ok()?["study"];
        Some(Study {
            design: word(&study["design"])?,
            given: word(&study["given"]),
            names: list(&study["names"], word)?,
            replicates: list(&study["replicates"], replicate)?,
        })
    }
}
