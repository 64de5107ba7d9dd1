//! A run's estimates, in words for hints and hover.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use stan_posterior::statistic::LOG_DENSITY;
use stan_posterior::table::rounded;
use stan_posterior::variable_of;

use crate::levels::short_label;
use crate::markdown;

/// A container with more elements is summed up in its hint.
const MOST_IN_HINT: usize = 3;
const MOST_IN_TABLE: usize = 20;
const MOST_MOVED_LISTED: usize = 6;
/// A difference between two runs counts from this many of its standard errors.
const STANDARD_ERRORS: f64 = 4.0;

/// The estimates of each variable's elements.
#[derive(Default, Deserialize, Serialize)]
pub struct Posterior(HashMap<String, Vec<Estimate>>);

/// A posterior as the editor shows it.
#[derive(Clone, Copy)]
pub struct Estimates<'a> {
    pub posterior: &'a Posterior,
    /// From before the edits, where it has followed them.
    pub earlier: Option<&'a Posterior>,
    pub is_outdated: bool,
}

/// Its numbers are finite.
#[derive(Deserialize, Serialize)]
pub struct Estimate {
    /// Such as `beta[2]`.
    pub name: String,
    /// Such as `beta[rainfall]`, where a table labels an index.
    pub label: Option<String>,
    pub mean: f64,
    pub sd: f64,
    /// The effective sample size.
    pub ess: f64,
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
        label + &self.numbers()
    }

    fn numbers(&self) -> String {
        format!("{} {}", self.show(self.mean), self.interval())
    }

    fn title(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }

    /// How far it has moved, in standard deviations, if that is more than chance would bring.
    fn shift_from(&self, earlier: &Estimate) -> Option<f64> {
        let variance_of_mean = |it: &Estimate| it.sd * it.sd / it.ess;
        let noise = STANDARD_ERRORS * (variance_of_mean(self) + variance_of_mean(earlier)).sqrt();
        let [low, high] = [0, 1].map(|end| (self.interval[end] - earlier.interval[end]).abs());
        let (centre, ends) = ((self.mean - earlier.mean).abs(), low.max(high));
        // A quantile has twice the error of a mean. That of a count jumps, and the sd of heavy
        // tails does, so a change of width must show in both.
        let has_new_width = ends > 2.0 * noise && (self.sd - earlier.sd).abs() > noise;
        let has_moved = (centre > noise || has_new_width) && self.numbers() != earlier.numbers();
        has_moved.then(|| centre.max(ends) / self.sd.max(earlier.sd))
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

/// An element that has moved: by how much, what it is, and what it was.
type Move<'a> = (f64, &'a Estimate, &'a Estimate);

fn furthest<'a>(moves: &[Move<'a>]) -> Option<Move<'a>> {
    moves.iter().copied().max_by(|one, other| one.0.total_cmp(&other.0))
}

impl<'a> Estimates<'a> {
    fn moves(&self, variable: &str) -> Vec<Move<'a>> {
        let elements = |posterior: &'a Posterior| posterior.0.get(variable).into_iter().flatten();
        let earlier = self.earlier.filter(|_| !self.is_outdated).into_iter().flat_map(elements);
        let earlier: HashMap<_, _> = earlier.map(|each| (each.title(), each)).collect();
        let moved = |now: &'a Estimate| {
            let was = *earlier.get(now.title())?;
            Some((now.shift_from(was)?, now, was))
        };
        elements(self.posterior).filter_map(moved).collect()
    }

    /// A line for each of the variables that have moved most. `None` with nothing to compare.
    pub fn moved(&self) -> Option<Vec<String>> {
        self.earlier.filter(|earlier| !earlier.0.is_empty())?;
        let line = |variable: &String| {
            let moves = self.moves(variable);
            let (shift, now, was) = furthest(&moves)?;
            let more = match moves.len() - 1 {
                0 => String::new(),
                others => format!(", and {others} more of {variable}"),
            };
            Some((shift, format!("{}: {} → {}{more}", now.title(), was.numbers(), now.numbers())))
        };
        let variables = self.posterior.0.keys().filter(|name| *name != LOG_DENSITY);
        let mut lines = Vec::from_iter(variables.filter_map(line));
        lines.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
        let unlisted = lines.len().saturating_sub(MOST_MOVED_LISTED);
        let rest = (unlisted > 0).then(|| format!("… and {unlisted} more."));
        Some(lines.into_iter().take(MOST_MOVED_LISTED).map(|line| line.1).chain(rest).collect())
    }

    pub(crate) fn explanation(&self) -> &'static str {
        match (self.is_outdated, self.earlier) {
            (true, _) => "The posterior mean and 90% interval before the model or its data changed",
            (_, Some(_)) => {
                "The posterior mean and 90% interval, and what they were in your last run"
            }
            _ => "The posterior mean and 90% interval in the last run",
        }
    }

    pub(crate) fn hint(&self, variable: &str) -> Option<String> {
        let (elements, moves) = (self.posterior.0.get(variable)?, self.moves(variable));
        // The mark comes first, since an editor may cut a long hint short.
        let start = format!("{}{variable} ≈", if self.is_outdated { "out of date: " } else { "" });
        if elements.len() <= MOST_IN_HINT {
            let element = |each: &Estimate| match moves.iter().find(|it| it.1.name == each.name) {
                Some((_, _, was)) => format!("{}, was {}", each.in_hint(), was.numbers()),
                None => each.in_hint(),
            };
            let all = Vec::from_iter(elements.iter().map(element));
            return Some(format!("{start} {}", all.join("; ")));
        }
        let by_mean = |a: &&Estimate, b: &&Estimate| a.mean.total_cmp(&b.mean);
        let [least, most] = [elements.iter().min_by(by_mean)?, elements.iter().max_by(by_mean)?]
            .map(Estimate::in_hint);
        Some(match moves.len() {
            0 => format!("{start} from {least} to {most}"),
            moved => format!("{start} from {least} to {most}; {moved} of {} moved", elements.len()),
        })
    }

    /// As Markdown.
    pub(crate) fn table(&self, variable: &str) -> Option<String> {
        let elements = self.posterior.0.get(variable)?;
        let row = |each: &Estimate| {
            [each.title().to_owned(), each.show(each.mean), each.show(each.sd), each.interval()]
        };
        let mut rows = vec![["Posterior", "Mean", "SD", "90% interval"].map(String::from)];
        rows.extend(elements.iter().take(MOST_IN_TABLE).map(row));
        let mut table = markdown::table(&rows);
        if self.is_outdated {
            table.insert_str(0, "Out of date, since the model or its data has changed:\n\n");
        }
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
            ess: 1000.0,
            interval: [mean - sd, mean + sd],
        };
        means.iter().enumerate().map(estimate).collect()
    }

    fn shown<'a>(posterior: &'a Posterior, earlier: Option<&'a Posterior>) -> Estimates<'a> {
        Estimates { posterior, earlier, is_outdated: false }
    }

    #[test]
    fn hints_keep_the_digits_that_matter_and_sum_up_large_containers() {
        let hint = |means, sd, name| shown(&posterior(means, sd), None).hint(name);
        assert_eq!(hint(&[1000.1234], 0.05, "b").unwrap(), "b ≈ 1000.123 [1000.073, 1000.173]");
        let many = [3.0, -1.0, 7.0, 2.0];
        assert_eq!(hint(&many, 2.0, "b").unwrap(), "b ≈ from -1.0 [-3.0, 1.0] to 7.0 [5.0, 9.0]");
        assert_eq!(hint(&many, 2.0, "c"), None);
    }

    #[test]
    fn a_new_centre_or_width_has_moved_and_noise_has_not() {
        // The difference of two means has a standard error of 2 √(2 / 1000) = 0.09.
        let earlier = posterior(&[0.0, 0.0], 2.0);
        let moved = |means, sd| shown(&posterior(means, sd), Some(&earlier)).moved().unwrap();
        assert_eq!(moved(&[0.2, -0.2], 2.1), [""; 0]);
        assert_eq!(moved(&[0.2, 1.0], 2.0), ["b[2]: 0.0 [-2.0, 2.0] → 1.0 [-1.0, 3.0]"]);
        let wider = "b[2]: 0.0 [-2.0, 2.0] → 0.0 [-3.0, 3.0], and 1 more of b";
        assert_eq!(moved(&[0.0, 0.0], 3.0), [wider]);
    }
}
