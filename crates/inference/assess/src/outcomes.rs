//! Each observed variable beside its replicates.
//!
//! Checks are by variable and not by statement, since the value often decides which statement
//! counts, as in zero inflation.

use std::collections::HashSet;

use stan_diagnostics::Span;
use stan_engine::{Model, Observations, Observed, Prediction, Stop, Wanted};
use stan_posterior::{Labels, Loo};
use stan_program::{BlockKind, Expr, ExprKind, StmtKind, VariableId};
use stan_value::Value;

use crate::discrepancy::{Discrepancies, FEWEST_FOR_PATTERNS, Grouping};
use crate::leave_one_out::Side;
use crate::own_replicates::OwnReplicates;
use crate::pass::in_batches;
use crate::{Check, Feature, Fitted, Outcome, p_values};

/// The draws whose replicates give each value's mean and standard deviation.
const PILOT_DRAWS: usize = 400;
const MOST_GROUPINGS: usize = 6;
/// The share of observations with a high Pareto k from which LOO-PIT is not to be trusted.
const MOST_UNRELIABLE: f64 = 0.05;

/// An observed variable that is being checked.
pub struct Subject {
    variable: usize,
    elements: Vec<usize>,
    /// The observation of each element.
    owners: Vec<usize>,
    values: Vec<f64>,
    /// Or why there are none.
    discrepancies: Result<Discrepancies, &'static str>,
}

pub fn observation_name(observations: &Observations, index: usize, labels: &Labels) -> String {
    let observation = &observations.all()[index];
    labels.element(&observations.variables()[observation.variable].name, &observation.indices)
}

/// The values of data that is an array of integers with one dimension.
pub fn integers(model: &Model, variable: VariableId) -> Option<Vec<i32>> {
    let Value::Array(items) = model.data(variable)? else { return None };
    items.iter().map(|item| if let Value::Int(key) = item { Some(*key) } else { None }).collect()
}

pub fn subjects(fitted: Fitted, own: &OwnReplicates) -> Result<Vec<Subject>, Stop> {
    let Fitted { observations, points, .. } = fitted;
    let mut owners = vec![None; observations.values().len()];
    for (index, observation) in observations.all().iter().enumerate() {
        observation.elements.iter().for_each(|&element| owners[element] = Some(index));
    }
    let (means, variances, is_selected) = pilot(fitted, own)?;
    let (mut subjects, keys) = (Vec::new(), grouping_variables(fitted));
    for (variable, observed) in observations.variables().iter().enumerate() {
        let (elements, owners): (Vec<usize>, Vec<usize>) =
            observed.elements.clone().filter_map(|it| Some((it, owners[it]?))).unzip();
        let select = |all: &[f64]| elements.iter().map(|&it| all[it]).collect::<Vec<f64>>();
        let values = select(observations.values());
        let obstacle = obstacle(observations, &owners, own.covers(variable), is_selected);
        let discrepancies = obstacle.map_or(Ok(()), Err).map(|()| {
            // A count that never varied among the pilot's draws may still do so.
            let least =
                if observed.is_integer { 1.0 / points.len().min(PILOT_DRAWS) as f64 } else { 0.0 };
            let deviations = select(&variances).iter().map(|it| it.max(least).sqrt()).collect();
            let groupings = groupings(observed, &elements, &values, &keys);
            Discrepancies::new(
                &values,
                observed.is_integer,
                (select(&means), deviations),
                groupings,
            )
        });
        if !elements.is_empty() {
            subjects.push(Subject { variable, elements, owners, values, discrepancies });
        }
    }
    Ok(subjects)
}

/// Why replicates would differ from the data even in a true model.
fn obstacle(
    observations: &Observations,
    owners: &[usize],
    has_own: bool,
    is_selected: bool,
) -> Option<&'static str> {
    if !has_own && !owners.iter().all(|&owner| observations.has_replicate(owner)) {
        Some("some of its values have no replicates")
    } else if owners.iter().any(|&owner| observations.all()[owner].is_weighted) {
        Some("its observations are weighted, and replicates are not")
    } else if observations.all().iter().any(|observation| observation.is_censored) {
        // The values that were not censored are a selection too, even in a variable of their own.
        Some("the data are censored, and replicates are not")
    } else {
        is_selected.then_some("a part of the likelihood belongs to no observation")
    }
}

/// The mean and variance of each element's replicates, and whether some terms have no observation.
fn pilot(
    Fitted { observations, points, seed, .. }: Fitted,
    own: &OwnReplicates,
) -> Result<(Vec<f64>, Vec<f64>, bool), Stop> {
    let spacing = points.len().div_ceil(PILOT_DRAWS);
    let spaced: Vec<Vec<f64>> = points.iter().step_by(spacing).cloned().collect();
    let mut means = vec![0.0; observations.values().len()];
    let (mut squares, mut count, mut unassigned) = (means.clone(), 0.0, Vec::new());
    let each = |draw, it: &Prediction| (own.or(draw * spacing, it).into_owned(), it.log_unassigned);
    in_batches(observations, &spaced, (Wanted::TermsAndReplicates, !seed), each, |batch| {
        for (replicates, term) in batch {
            count += 1.0;
            unassigned.push(term);
            for ((mean, squares), value) in means.iter_mut().zip(&mut squares).zip(replicates) {
                let change = value - *mean;
                *mean += change / count;
                *squares += change * (value - *mean);
            }
        }
    })?;
    let varies = unassigned.iter().any(|term| (term - unassigned[0]).abs() > 1e-6);
    Ok((means, squares.iter().map(|sum| sum / count).collect(), varies))
}

/// The integer arrays of the `data` block that may name groups. Those that steer a branch or a loop
/// are left out, since they are often computed from the outcome.
fn grouping_variables(Fitted { model, observations, .. }: Fitted) -> Vec<(String, Vec<i32>)> {
    let program = model.program();
    let mut excluded: HashSet<VariableId> =
        observations.variables().iter().map(|observed| observed.variable).collect();
    let mut exclude = |expr: &Expr| {
        if let ExprKind::Variable(variable) = expr.kind {
            excluded.insert(variable);
        }
    };
    program.walk(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::If { .. } | StmtKind::For { .. } | StmtKind::While { .. })
        {
            stmt.for_each_expression(&mut |root| root.walk(&mut exclude));
        }
    });
    let variables = program.declarations(BlockKind::Data).map(|declaration| declaration.variable);
    let named = |variable: VariableId| {
        Some((format!("`{}`", program[variable].name), integers(model, variable)?))
    };
    variables.filter(|variable| !excluded.contains(variable)).filter_map(named).collect()
}

fn groupings(
    observed: &Observed,
    elements: &[usize],
    values: &[f64],
    variables: &[(String, Vec<i32>)],
) -> Vec<Grouping> {
    let Some(&rows) = observed.sizes.first() else { return Vec::new() };
    let index = |dimension: usize| -> Vec<i32> {
        elements.iter().map(|&element| observed.indices(element)[dimension] as i32).collect()
    };
    let (row_of, dimensions) = (index(0), observed.sizes.len());
    let by_data = variables.iter().filter(|(_, keys)| keys.len() == rows).map(|(name, keys)| {
        (name.clone(), row_of.iter().map(|&row| keys[row as usize - 1]).collect())
    });
    let by_index = (0..dimensions).map(|it| (format!("index {}", it + 1), index(it)));
    let groupings =
        by_data.chain(by_index).filter_map(|(name, keys)| Grouping::new(name, &keys, values));
    groupings.take(MOST_GROUPINGS).collect()
}

impl Subject {
    pub fn is_checked(&self) -> bool {
        self.discrepancies.is_ok()
    }

    /// The statistics of one draw's replicate. Also notes each observation's side.
    pub fn compare(&self, replicates: &[f64], sides: &mut [Side]) -> Vec<f64> {
        let Ok(discrepancies) = &self.discrepancies else { return Vec::new() };
        let replicate: Vec<f64> = self.elements.iter().map(|&it| replicates[it]).collect();
        for ((&owner, &replicated), &value) in self.owners.iter().zip(&replicate).zip(&self.values)
        {
            sides[owner] = Side::of(replicated, value);
        }
        match replicate.iter().any(|value| value.is_nan()) {
            true => Vec::new(),
            false => discrepancies.of(&replicate),
        }
    }

    /// `replicated` is what [`Subject::compare`] gave for each draw, and `pit` is by observation.
    /// A check fails so far if its difference is large enough to matter.
    pub fn outcome(
        self,
        fitted: Fitted,
        replicated: &[Vec<f64>],
        loo: Option<&Loo>,
        pit: &[f64],
    ) -> Outcome {
        let observed = &fitted.observations.variables()[self.variable];
        let mut outcome = Outcome {
            name: observed.name.to_string(),
            statements: self.statements(fitted.observations),
            is_integer: observed.is_integer,
            unchecked: self.discrepancies.as_ref().err().copied(),
            checks: Vec::new(),
            elements: self.elements.clone(),
            means: Vec::new(),
            deviations: Vec::new(),
            pit: Vec::new(),
            furthest: String::new(),
        };
        let has_pit = loo.is_some_and(|loo| self.has_pit(fitted.observations, loo));
        let Ok(discrepancies) = self.discrepancies else { return outcome };
        // Replicates that fail in some draws would be a selection of them.
        if replicated.iter().any(Vec::is_empty) {
            return Outcome { unchecked: Some("its replicates are NaN in some draws"), ..outcome };
        }
        let features = discrepancies.features.iter().zip(discrepancies.of(&self.values));
        for (index, (feature, value)) in features.enumerate() {
            let replicates = replicated.iter().map(|statistics| statistics[index]);
            outcome.checks.extend(check(feature, value, replicates));
        }
        if has_pit {
            outcome.pit = self.owners.iter().map(|&owner| pit[owner]).collect();
            outcome.checks.extend(calibration(&outcome.pit));
        }
        let distances = discrepancies.residuals(&self.values).map(f64::abs).zip(&self.elements);
        if let Some((_, &element)) = distances.max_by(|a, b| a.0.total_cmp(&b.0)) {
            outcome.furthest = fitted.labels.element(&observed.name, &observed.indices(element));
        }
        Outcome { means: discrepancies.means, deviations: discrepancies.deviations, ..outcome }
    }

    fn has_pit(&self, observations: &Observations, loo: &Loo) -> bool {
        let is_unreliable = |&&owner: &&usize| loo.pointwise[owner].pareto_k > loo.reliable_k;
        let unreliable = self.owners.iter().filter(is_unreliable).count();
        self.owners.iter().all(|&owner| observations.all()[owner].elements.len() == 1)
            && unreliable as f64 <= MOST_UNRELIABLE * self.owners.len() as f64
    }

    fn statements(&self, observations: &Observations) -> Vec<Span> {
        let mut counts: Vec<(Span, usize)> = Vec::new();
        for statement in self.owners.iter().map(|&owner| observations.all()[owner].statement) {
            match counts.iter_mut().find(|(known, _)| *known == statement) {
                Some((_, count)) => *count += 1,
                None => counts.push((statement, 1)),
            }
        }
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts.into_iter().map(|(statement, _)| statement).collect()
    }
}

fn check(feature: &Feature, observed: f64, replicates: impl Iterator<Item = f64>) -> Option<Check> {
    let mut sorted: Vec<f64> = replicates.filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = sorted.len().checked_sub(1).filter(|_| observed.is_finite())?;
    let quantile = |probability: f64| sorted[(probability * last as f64).round() as usize];
    let p_value = match feature {
        Feature::Mean | Feature::Spread | Feature::Zeros | Feature::Maximum | Feature::Minimum => {
            p_values::two_sided(&sorted, observed)
        }
        _ => p_values::upper(&sorted, observed),
    };
    // With enough data, every model misses by some amount that is certain and of no consequence.
    let trifle = match feature {
        Feature::Spread | Feature::ResidualSpread => 0.05 * quantile(0.5),
        Feature::SerialCorrelation => 0.05,
        Feature::GroupMeans(_) => 0.005,
        Feature::GroupSpreads(_) => 0.05,
        _ => 0.0,
    };
    let (expected, fails) =
        (quantile(0.05)..quantile(0.95), (observed - quantile(0.5)).abs() > trifle);
    Some(Check { feature: feature.clone(), observed, expected, p_value, fails })
}

fn calibration(pit: &[f64]) -> Option<Check> {
    let (mut sorted, root) = (pit.to_vec(), (pit.len() as f64).sqrt());
    sorted.sort_unstable_by(f64::total_cmp);
    let observed = p_values::distance_from_uniform(&sorted);
    (pit.len() >= FEWEST_FOR_PATTERNS).then(|| Check {
        feature: Feature::Calibration,
        observed,
        // The 5% and 95% points of Kolmogorov's distribution.
        expected: 0.52 / root..1.36 / root,
        p_value: p_values::uniformity(&sorted),
        fails: observed > 0.02,
    })
}
