//! The distribution of an outcome's values beside its replicates': densities, bars or a rootogram.

use serde_json::{Value, json};
use stan_assess::plots::Replicated;
use stan_posterior::quantiles;

use super::band;
use crate::series::{order_statistics, pack};

/// With fewer, each value is shown by itself.
pub const FEWEST_VALUES: usize = 10;
const CURVES: usize = 40;
/// Integers that span more are counts, whose rare values need the square root to show.
pub const MOST_BARS: f64 = 10.0;
const MOST_BINS: f64 = 40.0;

pub fn of(outcome: &Replicated) -> Option<Value> {
    let plot = if outcome.is_integer { frequencies } else { densities };
    (outcome.element_names.len() >= FEWEST_VALUES).then(|| plot(outcome))
}

fn densities(Replicated { values, replicates, .. }: &Replicated) -> Value {
    let curve = |values: &Vec<f64>| pack(&order_statistics(values.iter().copied()));
    let shown = replicates.iter().step_by(replicates.len().div_ceil(CURVES));
    json!({
        "kind": "densities",
        "observed": values.as_ref().map(curve),
        "replicates": Value::from_iter(shown.map(curve)),
    })
}

/// The outer bins also hold what lies beyond them.
fn frequencies(Replicated { values, replicates, .. }: &Replicated) -> Value {
    let mut pooled = replicates.concat();
    let [least, mut from, mut to, most] = quantiles(&mut pooled, [0.0, 0.001, 0.999, 1.0]);
    if let Some(values) = values {
        let [low, high] = quantiles(&mut values.clone(), [0.0, 1.0]);
        // A wide prior must not squeeze the data into one bin.
        let reach = (high - low).max(MOST_BARS);
        (from, to) = (from.clamp(low - reach, low), to.clamp(high, high + reach));
    }
    let (from, span) = (from.floor(), to.ceil() - from.floor() + 1.0);
    let width = (span / MOST_BINS).ceil();
    let bins = (span / width).ceil();
    let count = |values: &Vec<f64>| {
        let mut counts = vec![0.0; bins as usize];
        let bin = |value: f64| ((value - from) / width).min(bins - 1.0) as usize;
        values.iter().for_each(|&value| counts[bin(value)] += 1.0);
        counts
    };
    let counts = Vec::from_iter(replicates.iter().map(count));
    json!({
        "kind": if span <= MOST_BARS { "bars" } else { "rootogram" },
        "from": from,
        "width": width,
        "isCut": least < from || most >= from + bins * width,
        "observed": values.as_ref().map(count),
        "bands": Vec::from_iter((0..bins as usize).map(|bin| band(counts.iter().map(|it| it[bin])))),
    })
}
