//! What each prior statement does to the parameters.
//!
//! Sensitivity alone is no fault: an informative prior has it in a true model too. A conflict is
//! reported only where the data also lie further out in the prior than chance explains.

use rand::SeedableRng;
use rayon::prelude::*;
use stan_engine::{Column, Predictor, Rng, Stop, Wanted};

use crate::assessment::{FALSE_ALARMS, SENSITIVE};
use crate::conflict::conflict;
use crate::p_values::normal_two_sided;
use crate::pass::Pass;
use crate::sensitivity::{Marginal, PowerScaling};
use crate::{Fitted, Influence, Prior};

/// Of the parameters that a statement moves most, so many are tested for a conflict.
const MOST_TESTED: usize = 5;

pub fn priors(fitted: Fitted, pass: &Pass) -> Result<Vec<Prior>, Stop> {
    let Fitted { model, observations, draws, labels, .. } = fitted;
    let statements = observations.priors();
    let series = |statement: usize| pass.log_priors.iter().map(|it| it[statement]).collect();
    let parts: Vec<Vec<f64>> =
        (0..statements.len()).map(series).chain([pass.log_likelihoods.clone()]).collect();
    let scalings: Vec<PowerScaling> = parts.par_iter().map(|part| PowerScaling::of(part)).collect();

    let mut columns = model.columns();
    columns.truncate(model.parameter_column_count());
    let positions: std::collections::HashMap<&String, usize> =
        draws.names.iter().zip(0..).collect();
    // By parameter, then statement, with the likelihood last.
    let sensitivities: Vec<Vec<f64>> = columns
        .par_iter()
        .map(|column| {
            let values: Vec<f64> = draws.column(positions[&column.name]).collect();
            let marginal = Marginal::of(&values);
            scalings.iter().map(|scaling| marginal.sensitivity(scaling)).collect()
        })
        .collect();

    let mut profiler =
        Profiler { fitted, predictor: observations.worker(), rng: Rng::seed_from_u64(0) };
    let mut priors = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        // A constant, such as that of a truncation, and a Jacobian are no priors to judge.
        let is_constant = parts[index].iter().all(|&value| value == parts[index][0]);
        if !statement.is_density || is_constant || columns.is_empty() {
            continue;
        }
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by(|&a, &b| sensitivities[b][index].total_cmp(&sensitivities[a][index]));
        let in_conflict = |&column: &usize| {
            let is_sibling = |other: &&Column| other.variable == columns[column].variable;
            let checks = statements.len() * columns.iter().filter(is_sibling).count();
            let z = profiler.conflict(column, index)?;
            (normal_two_sided(z) * checks as f64 <= FALSE_ALARMS).then_some((column, z))
        };
        let moved = order.iter().filter(|&&column| sensitivities[column][index] >= SENSITIVE);
        let found = moved.take(MOST_TESTED).find_map(in_conflict);
        if (model.settings().is_cancelled)() {
            return Err(Stop::Cancelled);
        }
        let column = found.map_or(order[0], |(column, _)| column);
        let (sensitivity, likelihood_sensitivity) =
            (sensitivities[column][index], sensitivities[column][statements.len()]);
        let influence = match found {
            Some((_, z)) => Influence::Conflict(z),
            None if sensitivity < SENSITIVE => Influence::Slight,
            None if likelihood_sensitivity < SENSITIVE => Influence::Dominant,
            None => Influence::Informative,
        };
        let (statement, parameter) = (statement.statement, labels.shown(&columns[column].name));
        priors.push(Prior { statement, parameter, sensitivity, likelihood_sensitivity, influence });
    }
    Ok(priors)
}

/// Evaluates the prior statements along one parameter, which serves any density however written.
struct Profiler<'a> {
    fitted: Fitted<'a>,
    predictor: Predictor<'a>,
    rng: Rng,
}

impl Profiler<'_> {
    /// Absent unless the statement gives the parameter a prior that no other parameter affects.
    fn conflict(&mut self, column: usize, statement: usize) -> Option<f64> {
        let Fitted { model, points, .. } = self.fitted;
        let (first, last) = (&points[0], &points[points.len() - 1]);
        let coordinate = self.coordinate(column, first, last)?;
        let moved = |point: &[f64], to: f64| {
            let mut point = point.to_vec();
            point[coordinate] = to;
            point
        };
        let value = |point: &[f64]| Some(model.constrain(point).ok()?[column]);
        if value(&moved(first, last[coordinate]))? != value(last)? {
            return None;
        }

        // Its own statements are those that a step changes alike wherever the others are.
        let mut changes = |point: &[f64]| -> Option<Vec<f64>> {
            let [from, to] =
                [first, last].map(|end| self.log_priors(&moved(point, end[coordinate])));
            Some(from?.iter().zip(to?).map(|(from, to)| to - from).collect())
        };
        let (here, there) = (changes(first)?, changes(last)?);
        let is_own = |&it: &usize| (here[it] - there[it]).abs() < 1e-6 * here[it].abs();
        let own: Vec<usize> = (0..here.len()).filter(is_own).collect();
        if !own.contains(&statement) {
            return None;
        }

        let at = |to: f64| value(&moved(first, to));
        let draws: Vec<f64> = points.iter().map(|point| point[coordinate]).collect();
        let z = conflict(&draws, |to| {
            let step = 1e-5 * to.abs().max(1.0);
            let jacobian = ((at(to + step)? - at(to - step)?) / step).abs();
            let log_priors = self.log_priors(&moved(first, to))?;
            Some(own.iter().map(|&it| log_priors[it]).sum::<f64>() + jacobian.ln())
        })?;
        // A parameter with only an upper bound falls as its coordinate rises.
        Some(if at(first[coordinate] + 0.1)? < value(first)? { -z } else { z })
    }

    /// The one coordinate that changes with the column.
    fn coordinate(&self, column: usize, first: &[f64], last: &[f64]) -> Option<usize> {
        let model = self.fitted.model;
        let mut values = model.constrain(first).ok()?;
        let before = model.unconstrain(&values).ok()?;
        values[column] = model.constrain(last).ok()?[column];
        let after = model.unconstrain(&values).ok()?;
        let mut changed = (0..before.len()).filter(|&it| before[it] != after[it]);
        changed.next().filter(|_| changed.next().is_none())
    }

    fn log_priors(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        Some(self.predictor.predict(point, Wanted::Terms, &mut self.rng).ok()?.log_priors.clone())
    }
}
