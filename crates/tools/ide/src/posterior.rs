//! A run's estimates, in words for hints and hover.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use stan_posterior::table::rounded;
use stan_posterior::variable_of;

use crate::levels::short_label;
use crate::markdown;

/// A container with more elements is summed up in its hint.
const MOST_IN_HINT: usize = 3;
const MOST_IN_TABLE: usize = 20;

/// The estimates of each variable's elements.
#[derive(Default, Deserialize, Serialize)]
pub struct Posterior(HashMap<String, Vec<Estimate>>);

/// Its numbers are finite.
#[derive(Deserialize, Serialize)]
pub struct Estimate {
    /// Such as `beta[2]`.
    pub name: String,
    /// Such as `beta[rainfall]`, where a table labels an index.
    pub label: Option<String>,
    pub mean: f64,
    pub sd: f64,
    /// The 5% and 95% quantiles.
    pub interval: [f64; 2],
}

impl Estimate {
    /// To two significant digits of the uncertainty.
    fn show(&self, value: f64) -> String {
        rounded(value, if self.sd > 0.0 { 10.0 * self.sd } else { value })
    }

    fn in_hint(&self) -> String {
        let indices =
            self.label.as_ref().and_then(|label| label.strip_suffix(']')?.split_once('['));
        let label = indices.map_or(String::new(), |(_, indices)| short_label(indices) + ": ");
        format!("{label}{} {}", self.show(self.mean), self.interval())
    }

    fn interval(&self) -> String {
        format!("[{}, {}]", self.show(self.interval[0]), self.show(self.interval[1]))
    }
}

impl FromIterator<Estimate> for Posterior {
    fn from_iter<I: IntoIterator<Item = Estimate>>(estimates: I) -> Posterior {
        let mut by_variable = HashMap::<String, Vec<Estimate>>::new();
        for estimate in estimates {
            by_variable.entry(variable_of(&estimate.name).to_owned()).or_default().push(estimate);
        }
        Posterior(by_variable)
    }
}

impl Posterior {
    pub(crate) fn hint(&self, variable: &str) -> Option<String> {
        let elements = self.0.get(variable)?;
        if elements.len() <= MOST_IN_HINT {
            return Some(format!(
                "{variable} ≈ {}",
                elements.iter().map(Estimate::in_hint).collect::<Vec<_>>().join("; ")
            ));
        }
        let by_mean = |a: &&Estimate, b: &&Estimate| a.mean.total_cmp(&b.mean);
        let [least, most] = [elements.iter().min_by(by_mean)?, elements.iter().max_by(by_mean)?]
            .map(Estimate::in_hint);
        Some(format!("{variable} ≈ from {least} to {most}"))
    }

    /// As Markdown.
    pub(crate) fn table(&self, variable: &str) -> Option<String> {
        let elements = self.0.get(variable)?;
        let row = |each: &Estimate| {
            let name = each.label.as_ref().unwrap_or(&each.name).clone();
            [name, each.show(each.mean), each.show(each.sd), each.interval()]
        };
        let mut rows = vec![["Posterior", "Mean", "SD", "90% interval"].map(String::from)];
        rows.extend(elements.iter().take(MOST_IN_TABLE).map(row));
        let mut table = markdown::table(&rows);
        if elements.len() > MOST_IN_TABLE {
            table += &format!("\n\n… and {} more.", elements.len() - MOST_IN_TABLE);
        }
        Some(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn posterior(means: &[f64], sd: f64) -> Posterior {
        let estimate = |(index, &mean): (usize, &f64)| Estimate {
            name: format!("b[{}]", index + 1),
            label: None,
            mean,
            sd,
            interval: [mean - sd, mean + sd],
        };
        means.iter().enumerate().map(estimate).collect()
    }

    #[test]
    fn hints_keep_the_digits_that_matter_and_sum_up_large_containers() {
        assert_eq!(
            posterior(&[1000.1234], 0.05).hint("b").unwrap(),
            "b ≈ 1000.123 [1000.073, 1000.173]"
        );
        let many = posterior(&[3.0, -1.0, 7.0, 2.0], 2.0);
        assert_eq!(many.hint("b").unwrap(), "b ≈ from -1.0 [-3.0, 1.0] to 7.0 [5.0, 9.0]");
        assert_eq!(many.hint("c"), None);
    }
}
