//! The data beside intervals of their replicates: one by one, by group, or in bins of a predictor.

use serde_json::{Value, json};
use stan_assess::plots::{Covariate, Replicated};

use super::band;
use super::distribution::{FEWEST_VALUES, MOST_BARS};

const MOST_INTERVALS: usize = 200;
const MOST_NAMED: usize = 30;
const MOST_BINS: usize = 20;

/// Positions among the plotted elements.
type Members = Vec<usize>;

fn mean(values: &[f64], members: &Members) -> f64 {
    members.iter().map(|&it| values[it]).sum::<f64>() / members.len() as f64
}

/// The mean of each set of elements, in the data and in the replicates.
fn compared(values: Option<&Vec<f64>>, replicates: &[Vec<f64>], sets: &[Members]) -> Value {
    let band = |members: &Members| band(replicates.iter().map(|it| mean(it, members)));
    json!({
        "observed": values.map(|values| Vec::from_iter(sets.iter().map(|it| mean(values, it)))),
        "bands": Vec::from_iter(sets.iter().map(band)),
        "sizes": Vec::from_iter(sets.iter().map(Vec::len)),
    })
}

/// Runs of about equal size in increasing order. Equal values stay together.
fn bins(keys: &[f64], most: usize) -> Vec<Members> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    let ties = || order.chunk_by(|&a, &b| keys[a] == keys[b]);
    let usual = (keys.len() / most).max(FEWEST_VALUES.min(keys.len() / 4));
    let size = if ties().count() <= FEWEST_VALUES { 1 } else { usual };
    let (mut bins, mut left) = (Vec::<Members>::new(), keys.len());
    for tie in ties() {
        match bins.last_mut().filter(|last| last.len() < size || 2 * left < size) {
            Some(last) => last.extend(tie),
            None => bins.push(tie.to_vec()),
        }
        left -= tie.len();
    }
    bins
}

fn against(outcome: &Replicated, title: &str, keys: &[f64], is_coarse: bool) -> Value {
    let (count, bins) = (keys.len(), bins(keys, MOST_BINS));
    // One by one, small integers show little, and those at one place hide each other.
    let are_tied =
        bins.len() < count && bins.iter().all(|it| keys[it[0]] == keys[it[it.len() - 1]]);
    let is_binned = count > MOST_INTERVALS || count >= FEWEST_VALUES && (is_coarse || are_tied);
    let sets = if is_binned { bins } else { (0..count).map(|it| vec![it]).collect() };
    let mut plot = compared(outcome.values.as_ref(), &outcome.replicates, &sets);
    plot["title"] = title.into();
    plot["places"] = sets.iter().map(|it| mean(keys, it)).collect();
    if !is_binned {
        plot["names"] = outcome.element_names.clone().into();
    }
    plot
}

fn by_group(outcome: &Replicated, covariate: &Covariate, names: &[String]) -> Value {
    let mut sets = vec![Members::new(); names.len()];
    (0..).zip(&covariate.values).for_each(|(place, &group)| sets[group as usize - 1].push(place));
    let (mut sets, mut names): (Vec<Members>, Vec<&String>) =
        sets.into_iter().zip(names).filter(|(members, _)| !members.is_empty()).unzip();
    let count = sets.len();
    sets.truncate(MOST_INTERVALS);
    names.truncate(MOST_INTERVALS);
    let mut plot = compared(outcome.values.as_ref(), &outcome.replicates, &sets);
    (plot["title"], plot["names"]) = (json!(covariate.name), json!(names));
    plot["groups"] = count.into();
    plot
}

/// A plot for each covariate, and one in the order of the data, which has no title.
pub fn all(outcome: &Replicated) -> Vec<Value> {
    let typical = outcome.values.as_ref().unwrap_or(&outcome.replicates[0]);
    let is_coarse = outcome.is_integer && typical.iter().all(|value| value.abs() < MOST_BARS);
    let plot = |covariate: &Covariate| match &covariate.groups {
        Some(names) => by_group(outcome, covariate, names),
        None => against(outcome, &covariate.name, &covariate.values, is_coarse),
    };
    let count = outcome.element_names.len();
    let spacing = outcome.size as f64 / count as f64;
    let rows = Vec::from_iter((1..=count).map(|row| row as f64 * spacing));
    let mut in_order = against(outcome, "", &rows, is_coarse);
    if count <= MOST_NAMED && !in_order["names"].is_null() {
        in_order["places"].take();
    }
    outcome.covariates.iter().map(plot).chain([in_order]).collect()
}

/// The share of ones against their probability. One half of the replicates sorts the values into
/// bins and the other predicts each bin, so that chance in the sorting does not pass for a slope.
pub fn calibration(outcome: &Replicated) -> Option<Value> {
    let (sorting, predicting) = outcome.replicates.split_at(outcome.replicates.len() / 2);
    let chances = |half: &[Vec<f64>]| {
        let chance = |it: usize| half.iter().map(|draw| draw[it]).sum::<f64>() / half.len() as f64;
        Vec::from_iter((0..outcome.element_names.len()).map(chance))
    };
    (outcome.element_names.len() >= FEWEST_VALUES).then(|| {
        let (sets, predicted) = (bins(&chances(sorting), MOST_BINS / 2), chances(predicting));
        let mut plot = compared(outcome.values.as_ref(), predicting, &sets);
        plot["places"] = sets.iter().map(|it| mean(&predicted, it)).collect();
        plot
    })
}
