//! Signatures as people read them.

use std::fmt;
use std::ops::Range;

use crate::overload::{Binding, Overload};

/// One way to call a function, such as `real normal_lpdf(reals y | reals mu, reals sigma)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    pub label: String,
    /// The bytes of `label` that each parameter takes, its type included.
    pub parameters: Vec<Range<usize>>,
    /// What `T` stands for, and whether complex numbers are taken too.
    pub note: Option<String>,
}

impl Form {
    fn new(name: &str, parameters: impl Iterator<Item = impl AsRef<str>>, result: &str) -> Form {
        let mut form = Form { label: format!("{result} {name}("), ..Form::default() };
        for (position, parameter) in parameters.enumerate() {
            form.label += match position {
                0 => "",
                1 if stan_program::Effect::of(name).takes_bar() => " | ",
                _ => ", ",
            };
            let start = form.label.len();
            form.label += parameter.as_ref();
            form.parameters.push(start..form.label.len());
        }
        form.label.push(')');
        form
    }

    /// A line of the table, sizes included.
    pub(crate) fn of_line(name: &str, line: &str) -> Form {
        let line = &line.replace("dense", "vector|row_vector|matrix");
        let tidy = |text: &str| text.trim().replace("[_]", "[]");
        let mut clauses = line.split_once("->").map_or("", |(_, after)| after).split("; ");
        let result = tidy(clauses.next().unwrap_or_default());
        let notes: Vec<String> = clauses
            .filter_map(|clause| match clause {
                "complex too" => Some("also with complex numbers".to_owned()),
                "T = any" => Some("T is any scalar, vector or matrix type".to_owned()),
                _ => clause
                    .strip_prefix("T = ")
                    .map(|types| format!("T is {}", types.replace('|', " or "))),
            })
            .collect();
        let note = (!notes.is_empty()).then(|| notes.join("; "));
        Form { note, ..Form::new(name, parameters(line).map(tidy), &result) }
    }

    /// An overload with its `T` filled in, and without sizes.
    pub(crate) fn of_overload(name: &str, overload: &Overload, binding: Binding) -> Form {
        let types = |patterns: &[crate::Pattern]| {
            let types: Vec<_> = patterns.iter().map(|each| each.ty(binding).to_string()).collect();
            types.join("|")
        };
        let parameters = overload.slots.iter().map(|slot| {
            let ty = slot.alias.map_or_else(|| types(&slot.choices), str::to_owned);
            format!("{}{ty} {}", if slot.is_data { "data " } else { "" }, slot.name)
        });
        Form::new(name, parameters, &types(&overload.results))
    }

    /// A parameter's type and name.
    pub fn parameter(&self, position: usize) -> Option<(&str, &str)> {
        let text = &self.label[self.parameters.get(position)?.clone()];
        let name = parameter_name(text);
        Some((text[..text.len() - name.len()].trim_end(), name))
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        self.note.iter().try_for_each(|note| write!(f, "  // {note}"))
    }
}

/// The text of each parameter in a line of the table.
pub(crate) fn parameters(line: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let outer_comma = move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    };
    let list = line.split_once("->").map_or(line, |(before, _)| before);
    list.split(outer_comma).map(str::trim).filter(|text| !text.is_empty())
}

pub(crate) fn parameter_name(parameter: &str) -> &str {
    parameter.rsplit(' ').next().unwrap_or(parameter)
}
