//! What a run found, as JSON and as text.

use serde_json::{Map, Value, json};
use stan_diagnostic_formats::number;
use stan_diagnostics::{Diagnostic, Sources};
use stan_posterior::{Draws, Fingerprints, Labels, Loo, Provenance, Row, Summary, selects, table};

use crate::Details;

#[derive(Default)]
pub struct RunOutcome {
    pub diagnostics: Vec<Diagnostic>,
    /// Absent where an error left no draws.
    pub fit: Option<Fit>,
}

pub struct Fit {
    /// The chains are of one length.
    pub draws: Draws,
    pub summary: Summary,
    /// The summaries of what `save` left out and the warnings still needed.
    pub unsaved: Vec<Row>,
    /// Known only where draws with a `log_lik` are saved.
    pub observations: Fingerprints,
    pub provenance: Provenance,
    pub seed: Option<u64>,
    /// Absent for saved draws.
    pub effort: Option<Effort>,
    /// Present for an approximation that has just been fitted.
    pub details: Option<Details>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// In all chains, warm-up included.
    pub gradient_evaluations: u64,
    /// Iterations in the chain that had most, and 0 for a method without warm-up.
    pub warmup: usize,
    /// From one draw to the next, and 1 for a method without chains.
    pub transitions: u32,
    pub prepare_seconds: f64,
    pub sample_seconds: f64,
    pub total_seconds: f64,
}

/// The warnings, with labels for the elements of draws that they name.
pub fn labelled(
    warnings: impl IntoIterator<Item = Diagnostic>,
    labels: &Labels,
) -> impl Iterator<Item = Diagnostic> {
    warnings.into_iter().map(|warning| Diagnostic {
        message: labels.in_message(&warning.message),
        help: warning.help.as_deref().map(|help| labels.in_message(help)),
        ..warning
    })
}

impl RunOutcome {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// `choices` are the variables or elements to show; none means all.
    pub fn json(&self, sources: &Sources, choices: &[String]) -> Value {
        let mut report = Map::new();
        report.insert(
            "diagnostics".into(),
            stan_diagnostic_formats::json(&self.diagnostics, sources).into(),
        );
        report.extend(self.fit.iter().flat_map(|fit| fit.json(choices)));
        report.into()
    }
}

impl Fit {
    pub fn rows(&self, choices: &[String]) -> Vec<&Row> {
        let is_chosen = |row: &&Row| choices.iter().any(|choice| selects(choice, &row.name));
        self.summary.rows.iter().filter(|row| choices.is_empty() || is_chosen(row)).collect()
    }

    /// The summary as aligned text, with a line on how it came about.
    pub fn table(&self, choices: &[String]) -> String {
        let (method, probabilities) = (self.draws.method, &self.summary.probabilities);
        let shortened_by = choices.is_empty().then_some(&self.provenance);
        let mut text = table::summary(&self.rows(choices), probabilities, method, shortened_by);
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        text += &if method.has_chains() {
            let chains = counted(self.draws.chains.len(), "chain");
            let origin = if method.is_prior() { " from the prior" } else { "" };
            format!("\n{chains} of {}{origin}", counted(self.draws.length(), "draw"))
        } else {
            format!("\n{} {}", counted(self.draws.count(), "draw"), method.origin())
        };
        if let Some(Effort { warmup, transitions, total_seconds, .. }) = self.effort {
            if transitions > 1 {
                text += &format!(", {transitions} transitions apart,");
            }
            if warmup > 0 {
                text += &format!(" after {warmup} of warm-up");
            }
            text += &format!(", in {} s", table::rounded(total_seconds, 10.0 * total_seconds));
        }
        text += &self.seed.map_or(".\n".to_owned(), |seed| format!(", with seed {seed}.\n"));
        if let Some(k) = self.summary.pareto_k {
            text += &format!("Pareto k of the approximation: {k:.2}\n");
        }
        text + &self.summary.loo.as_ref().map(table::loo).unwrap_or_default()
    }

    fn json(&self, choices: &[String]) -> Map<String, Value> {
        let keys = table::figure_names(&self.summary.probabilities);
        let row = |row: &Row| {
            let fields = keys.iter().map(String::as_str).zip(row.figures().map(number));
            let names = [("name", Some(&row.name)), ("label", row.label.as_ref())];
            let names = names.into_iter().filter_map(|(key, name)| Some((key, json!(name?))));
            Value::from_iter(names.chain(fields))
        };
        let (effort, has_chains) =
            (self.effort.unwrap_or_default(), self.draws.method.has_chains());
        let seconds = json!({
            "prepare": effort.prepare_seconds,
            "sample": effort.sample_seconds,
            "total": effort.total_seconds,
        });
        let fields = [
            ("summary", self.rows(choices).into_iter().map(row).collect()),
            ("method", self.draws.method.name().into()),
            ("seed", self.seed.into()),
            ("chains", self.draws.chains.len().into()),
            ("draws", self.draws.length().into()),
            ("warmup", self.effort.filter(|_| has_chains).map(|effort| effort.warmup).into()),
            (
                "transitions_per_draw",
                self.effort.filter(|_| has_chains).map(|effort| effort.transitions).into(),
            ),
            ("divergences", has_chains.then(|| self.draws.divergences()).into()),
            ("pareto_k", self.summary.pareto_k.map(number).into()),
            ("gradient_evaluations", effort.gradient_evaluations.into()),
            ("seconds", seconds),
        ];
        let loo = self.summary.loo.iter().map(|loo| ("loo", loo_json(loo)));
        let is_recorded = self.effort.is_none() && !self.provenance.program.is_empty();
        let recorded = is_recorded.then(|| ("run", self.provenance.json()));
        fields
            .into_iter()
            .chain(loo)
            .chain(recorded)
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }
}

fn loo_json(loo: &Loo) -> Value {
    json!({
        "elpd_loo": number(loo.elpd),
        "se": number(loo.standard_error),
        "p_loo": number(loo.parameters),
        "pareto_k": Value::from_iter(loo.pointwise.iter().map(|point| number(point.pareto_k))),
    })
}
