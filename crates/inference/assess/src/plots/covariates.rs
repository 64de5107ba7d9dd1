//! The data that have a value for each element of an outcome: its predictors and its groups.

use std::collections::BTreeSet;

use stan_engine::{Model, Observations, Observed};
use stan_posterior::Labels;
use stan_program::{BlockKind, Constraint, ExprKind, SizedType, Type};
use stan_value::Value;

const MOST_COVARIATES: usize = 24;

pub struct Covariate {
    /// Such as `x`, or `X[, light]` for a column.
    pub name: String,
    /// By element.
    pub values: Vec<f64>,
    /// Where the values number groups from 1, their names.
    pub groups: Option<Vec<String>>,
}

/// Groups come first.
pub fn of(
    (model, observations, labels): (&Model, &Observations, &Labels),
    observed: &Observed,
    elements: &[usize],
) -> Vec<Covariate> {
    let (program, own_sizes) = (model.program(), labels.sizes_of(&observed.name));
    let indices = Vec::from_iter(elements.iter().map(|&element| observed.indices(element)));
    let Some(&rows) = observed.sizes.first() else { return Vec::new() };
    let mut found = Vec::new();
    for dimension in (0..observed.sizes.len()).filter(|_| observed.sizes.len() > 1) {
        let size = own_sizes.get(dimension).map_or("", String::as_str);
        let name =
            if size.is_empty() { format!("index {}", dimension + 1) } else { size.to_owned() };
        let values = Vec::from_iter(indices.iter().map(|it| it[dimension] as f64));
        found.push(Covariate { name, groups: Some(group_names(labels, size, &values)), values });
    }
    for declaration in program.declarations(BlockKind::Data) {
        let variable = &program[declaration.variable];
        let Some(value) = model.data(declaration.variable) else { continue };
        let (lengths, sizes) = (stan_engine::sizes(value), labels.sizes_of(&variable.name));
        // Sizes of different names are equal only by chance.
        let is_same_size = |dimension: usize| match (sizes.get(dimension), own_sizes.get(dimension))
        {
            (Some(one), Some(other)) => one == other || one.is_empty() || other.is_empty(),
            _ => true,
        };
        let is_observed =
            observations.variables().iter().any(|it| it.variable == declaration.variable);
        if is_observed || lengths.first() != Some(&rows) || !is_same_size(0) {
            continue;
        }
        let is_integer = *variable.ty.without_arrays().1 == Type::Int;
        let mut add = |name: String, place: &dyn Fn(&[usize]) -> Vec<usize>| {
            let values = indices.iter().map(|it| element(value, &place(it)));
            let Some(values) = values.collect::<Option<Vec<f64>>>() else { return };
            let size = upper_bound(&declaration.ty).map_or("", |it| &program[it].name);
            let groups =
                (is_integer && are_groups(&values)).then(|| group_names(labels, size, &values));
            found.push(Covariate { name, values, groups });
        };
        if lengths.len() == 1 {
            add(variable.name.to_string(), &|it| vec![it[0]]);
        } else if lengths == observed.sizes && is_same_size(1) {
            add(variable.name.to_string(), &<[usize]>::to_vec);
        } else if let [_, columns] = lengths[..] {
            for column in 1..=columns.min(MOST_COVARIATES + 1) {
                let label = level(labels, sizes.get(1).map_or("", String::as_str), column);
                add(format!("{}[, {label}]", variable.name), &|it| vec![it[0], column]);
            }
        }
    }
    found.retain(|it| it.values.iter().any(|&value| value != it.values[0]));
    found.sort_by_key(|it| it.groups.is_none());
    found.truncate(MOST_COVARIATES);
    found
}

/// For indices from 1. Absent unless it is a finite number.
fn element(value: &Value, indices: &[usize]) -> Option<f64> {
    let number = match (value, indices) {
        (Value::Array(items), [index, rest @ ..]) => return element(items.get(index - 1)?, rest),
        (Value::Dense(_, vector), [index]) => vector.items.get(index - 1)?.value(),
        (Value::Dense(_, matrix), [row, column]) => matrix.column(column - 1)[row - 1].value(),
        (Value::Int(_) | Value::Real(_), []) => value.numbers()[0].value(),
        _ => return None,
    };
    number.is_finite().then_some(number)
}

/// The `J` of `array[N] int<upper=J>`.
fn upper_bound(ty: &SizedType) -> Option<stan_program::VariableId> {
    match ty {
        SizedType::Array { element, .. } => upper_bound(element),
        SizedType::Int(Constraint::Bounds { upper: Some(upper), .. }) => match upper.kind {
            ExprKind::Variable(variable) => Some(variable),
            _ => None,
        },
        _ => None,
    }
}

/// Whether integers count from 1 with few gaps, unlike years or numbers of trials.
fn are_groups(values: &[f64]) -> bool {
    let levels = BTreeSet::from_iter(values.iter().map(|&value| value as i64));
    levels.first() >= Some(&1) && levels.last() <= Some(&(2 * levels.len() as i64))
}

fn group_names(labels: &Labels, size: &str, values: &[f64]) -> Vec<String> {
    let count = values.iter().copied().fold(0.0, f64::max) as usize;
    (1..=count).map(|index| level(labels, size, index)).collect()
}

fn level(labels: &Labels, size: &str, index: usize) -> String {
    let number = index.to_string();
    labels.name(size, &number).cloned().unwrap_or(number)
}
