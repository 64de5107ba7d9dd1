//! Fingerprints of a model's data, and of the part that its `log_lik` is about.

use std::collections::BTreeSet;

use stan_engine::Model;
use stan_posterior::{Fingerprints, LOG_LIKELIHOOD};
use stan_program::{BlockKind, Expr, Stmt, StmtKind, VariableId};
use stan_signatures::for_each_read;
use stan_value::{Form, Value};

use crate::output_variables;

/// The outcomes of the densities assigned to `log_lik`, or of all densities where it is computed
/// in steps. Predictors are left out, since models of the same observations differ in them.
pub fn observations(model: &Model) -> Fingerprints {
    let program = model.program();
    if !output_variables(program).any(|variable| &*variable.name == LOG_LIKELIHOOD) {
        return Fingerprints::default();
    }
    let sets_log_lik = |stmt: &Stmt| {
        let variable = match &stmt.kind {
            StmtKind::Assign { place, .. } => place.root_variable(),
            StmtKind::Declare(declaration) => Some(declaration.variable),
            _ => None,
        };
        variable.is_some_and(|variable| &*program[variable].name == LOG_LIKELIHOOD)
    };
    let mut variables = outcomes(model, sets_log_lik);
    if variables.is_empty() {
        variables = outcomes(model, |_| true);
    }
    fingerprints(model, variables)
}

pub fn fingerprints(
    model: &Model,
    variables: impl IntoIterator<Item = VariableId>,
) -> Fingerprints {
    let mut fingerprints = Fingerprints::default();
    for (variable, value) in variables.into_iter().filter_map(|id| Some((id, model.data(id)?))) {
        let mut numbers = Vec::new();
        row_by_row(value, &mut numbers);
        fingerprints.add(&model.program()[variable].name, &sizes(value), numbers);
    }
    fingerprints
}

fn outcomes(model: &Model, is_wanted: impl Fn(&Stmt) -> bool) -> BTreeSet<VariableId> {
    let (program, mut variables) = (model.program(), BTreeSet::new());
    let mut note = |expr: &Expr| {
        if let Some((_, [outcome, ..])) = program.called_density(expr) {
            variables.extend(data_in(model, outcome));
        }
    };
    let blocks =
        [BlockKind::TransformedParameters, BlockKind::Model, BlockKind::GeneratedQuantities];
    for stmt in blocks.into_iter().flat_map(|block| program.body(block)) {
        stmt.walk(&mut |stmt| {
            if is_wanted(stmt) {
                stmt.for_each_expression(&mut |root| root.walk(&mut note));
            }
        });
    }
    variables
}

/// The `y` of `y[i]` or `log(y[i])`. Of two variables, either may be a predictor.
fn data_in(model: &Model, outcome: &Expr) -> Option<VariableId> {
    let mut read = BTreeSet::new();
    match outcome.root_variable() {
        Some(variable) => read.extend([variable]),
        None => for_each_read(outcome, &mut |variable| read.extend([variable])),
    }
    let is_parameter = |variable: &VariableId| {
        model.parameters().iter().any(|parameter| parameter.variable == *variable)
    };
    if read.iter().any(is_parameter) {
        return None;
    }
    read.retain(|&variable| model.data(variable).is_some());
    read.pop_first().filter(|_| read.is_empty())
}

/// In this order a matrix is like an array of its rows.
fn row_by_row(value: &Value, numbers: &mut Vec<f64>) {
    match value {
        Value::Array(parts) | Value::Tuple(parts) => {
            parts.iter().for_each(|part| row_by_row(part, numbers));
        }
        Value::Dense(_, matrix) => {
            for row in 0..matrix.rows {
                numbers
                    .extend((0..matrix.columns).map(|column| matrix.column(column)[row].value()));
            }
        }
        _ => numbers.extend(value.numbers().iter().map(|number| number.value())),
    }
}

fn sizes(value: &Value) -> Vec<usize> {
    match value {
        Value::Array(items) => {
            [vec![items.len()], items.first().map_or(Vec::new(), sizes)].concat()
        }
        Value::Dense(Form::Matrix, matrix) => vec![matrix.rows, matrix.columns],
        Value::Dense(_, vector) => vec![vector.items.len()],
        _ => Vec::new(),
    }
}
