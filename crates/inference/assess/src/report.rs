//! An assessment as text and as JSON.

use serde_json::{Value, json};
use stan_diagnostic_formats::{number, printable};
use stan_diagnostics::Sources;
use stan_posterior::Loo;
use stan_posterior::table::{self, Line, align};

use crate::{Assessment, Check, Influence, Influential, Outcome, Prior};

const LONGEST_STATEMENT: usize = 44;

impl Influence {
    pub fn name(self) -> &'static str {
        match self {
            Influence::Slight => "slight",
            Influence::Informative => "informative",
            Influence::Dominant => "dominant",
            Influence::Conflict(_) => "conflict",
        }
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    let mut names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    names.dedup();
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}

fn cells<const N: usize>(cells: [&str; N]) -> Line {
    Line::Cells(cells.map(printable).into())
}

impl Assessment {
    /// A few sentences.
    pub fn verdict(&self) -> String {
        let outcomes = |is_wanted: fn(&Outcome) -> bool| {
            listed(self.outcomes.iter().filter(|it| is_wanted(it)).map(|it| &it.name))
        };
        let priors = |is_wanted: fn(Influence) -> bool| {
            listed(self.priors.iter().filter(|it| is_wanted(it.influence)).map(|it| &it.parameter))
        };
        let missed = outcomes(|it| it.failures().next().is_some());
        let matched = outcomes(|it| it.unchecked.is_none() && it.failures().next().is_none());
        let mut sentences: Vec<String> = Vec::new();
        sentences.extend(missed.map(|names| format!("The model does not reproduce {names}.")));
        sentences.extend(
            matched.map(|names| format!("No check tells {names} from the model's replicates.")),
        );
        sentences.extend(self.outcomes.iter().filter_map(|Outcome { name, unchecked, .. }| {
            Some(format!("`{name}` is not checked, since {}.", (*unchecked)?))
        }));
        if self.outcomes.is_empty() {
            sentences.push("No observations were found to check.".to_owned());
        }
        let conflicts = priors(|it| matches!(it, Influence::Conflict(_)));
        let (dominant, informative) =
            (priors(|it| it == Influence::Dominant), priors(|it| it == Influence::Informative));
        let count = sentences.len();
        sentences.extend(
            conflicts.map(|names| format!("The prior conflicts with the data for {names}.")),
        );
        sentences.extend(
            dominant.map(|names| format!("The prior says more than the data about {names}.")),
        );
        sentences
            .extend(informative.map(|names| format!("Both the prior and the data shape {names}.")));
        if sentences.len() == count && !self.priors.is_empty() {
            sentences.push("The priors have little influence.".to_owned());
        }
        sentences.join("\n")
    }

    /// The verdict, with a caution where the sampler's warnings [doubt the draws](crate::doubts_draws).
    pub fn qualified_verdict(&self, is_doubtful: bool) -> String {
        let doubt = "The sampler warned, so what follows may be wrong.\n";
        format!("{}{}", if is_doubtful { doubt } else { "" }, self.verdict())
    }

    /// The tables behind the verdict. `loo` is the estimate to show, which may be the program's own.
    pub fn tables(&self, loo: Option<&Loo>, sources: &Sources) -> String {
        let checked = self.outcomes.iter().filter(|outcome| !outcome.checks.is_empty());
        let mut parts: Vec<String> = checked.map(Outcome::table).collect();
        if !self.priors.is_empty() {
            let heading = cells(["Prior", "moves most", "by prior", "by data", "influence"]);
            let line = |prior: &Prior| {
                cells([
                    &sources.excerpt(prior.statement, LONGEST_STATEMENT),
                    &prior.parameter,
                    &format!("{:.3}", prior.sensitivity),
                    &format!("{:.3}", prior.likelihood_sensitivity),
                    prior.influence.name(),
                ])
            };
            parts.push(align(&Vec::from_iter(
                [heading].into_iter().chain(self.priors.iter().map(line)),
            )));
        }
        let mut validation = loo.map(table::loo).unwrap_or_default();
        if !self.influential.is_empty() {
            let row = |row: &Influential| format!("{} ({:.2})", printable(&row.name), row.pareto_k);
            let rows: Vec<String> = self.influential.iter().map(row).collect();
            validation += &format!("Most influential, by Pareto k: {}.\n", rows.join(", "));
        }
        parts.extend((!validation.is_empty()).then_some(validation));
        parts.join("\n")
    }

    pub fn json(&self, sources: &Sources) -> Value {
        let check = |check: &Check| {
            json!({
                "name": check.feature.title().replace('`', ""),
                "observed": number(check.observed),
                "q5": number(check.expected.start),
                "q95": number(check.expected.end),
                "p_value": number(check.p_value),
                "fails": check.fails,
            })
        };
        let outcome = |outcome: &Outcome| {
            json!({
                "name": outcome.name,
                "unchecked": outcome.unchecked,
                "checks": Value::from_iter(outcome.checks.iter().map(check)),
                "loo_pit": Value::from_iter(outcome.pit.iter().copied().map(number)),
            })
        };
        let row = |row: &Influential| json!({"name": row.name, "pareto_k": number(row.pareto_k), "elpd_loo": number(row.elpd)});
        let prior = |prior: &Prior| {
            json!({
                "statement": sources.text(prior.statement),
                "parameter": prior.parameter,
                "sensitivity": number(prior.sensitivity),
                "likelihood_sensitivity": number(prior.likelihood_sensitivity),
                "influence": prior.influence.name(),
            })
        };
        json!({
            "verdict": self.verdict(),
            "outcomes": Value::from_iter(self.outcomes.iter().map(outcome)),
            "influential": Value::from_iter(self.influential.iter().map(row)),
            "priors": Value::from_iter(self.priors.iter().map(prior)),
        })
    }
}

impl Outcome {
    fn table(&self) -> String {
        let mut lines = vec![cells([&self.name, "data", "90% of replicates", ""])];
        for check in &self.checks {
            let (observed, expected) = check.figures();
            let title = format!("  {}", check.feature.title().replace('`', ""));
            lines.push(cells([
                &title,
                &observed,
                &expected,
                if check.fails { "misses" } else { "" },
            ]));
        }
        align(&lines)
    }
}
