//! Listing the densities of a trace, in place of computing them.

use stan_diagnostics::Span;
use stan_signatures::Distribution;
use stan_value::Value;

use super::target::elementwise;

/// The distribution that a call gives to one outcome. A vectorised call has one for each row.
pub(crate) struct Stated {
    pub call: Span,
    pub distribution: &'static Distribution,
    pub outcome: Value,
    pub arguments: Vec<Value>,
}

/// Lists the rows whose outcome depends on a parameter.
pub(super) fn list_rows(
    list: &mut Vec<Stated>,
    call: Span,
    distribution: &'static Distribution,
    values: Vec<Value>,
) {
    let varies = |value: &Value| value.numbers().iter().any(|x| !x.is_constant());
    let rows = match &values[0] {
        outcome if !varies(outcome) => return,
        _ if distribution.is_univariate() => elementwise(&values),
        Value::Array(outcomes) => {
            let part = |value: &Value, row: usize| match value {
                Value::Array(items) => items.get(row).unwrap_or(value).clone(),
                _ => value.clone(),
            };
            let row = |row| values.iter().map(|value| part(value, row)).collect();
            (0..outcomes.len()).map(row).collect()
        }
        _ => vec![values],
    };
    for mut arguments in rows.into_iter().filter(|row| varies(&row[0])) {
        list.push(Stated { call, distribution, outcome: arguments.remove(0), arguments });
    }
}
