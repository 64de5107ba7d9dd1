//! Tables as a BUGS model's data. They fill a `data` block that is written for the purpose.

use std::fmt::Write;
use std::path::Path;

use stan_bugs::{Input, Model, UNUSED_DATA};
use stan_data::{DataFile, FromTables};
use stan_diagnostics::{Diagnostic, Sources};
use stan_program::Program;
use stan_rewrite::translation::{Translation, written_for};
use stan_tables::{Missing, Table, TableOptions, numbered};
use stan_typecheck::{Database, Options};

/// Declares the chosen inputs and their sizes, under the model's own names and spans.
pub fn stand_in(model: &Model, is_chosen: impl Fn(&Input) -> bool, sources: &Sources) -> Program {
    let inputs = model.inputs();
    let mut names: Vec<String> = inputs.iter().map(|input| input.name.to_owned()).collect();
    let size_named = |name: Option<&str>| {
        inputs.iter().position(|it| Some(it.name) == name && it.is_required && it.sizes.is_empty())
    };
    let is_size = |input: &Input| inputs.iter().any(|it| it.sizes.contains(&Some(input.name)));
    let (mut scalars, mut arrays, mut uses) = (String::new(), String::new(), String::new());
    for (id, input) in inputs.iter().enumerate() {
        let name = written_for(input.span, &format!("v{id}"));
        if input.sizes.is_empty() && input.is_required {
            _ = writeln!(scalars, "{} {name};", if is_size(input) { "int" } else { "real" });
        } else if matches!(input.sizes.len(), 1 | 2) && is_chosen(input) {
            let mut size = |(name, role): (&Option<&str>, &str)| {
                let id = size_named(*name).unwrap_or_else(|| {
                    names.push(format!("{role} of {}", input.name));
                    _ = writeln!(scalars, "int v{};", names.len() - 1);
                    names.len() - 1
                });
                format!("v{id}")
            };
            let sizes = Vec::from_iter(input.sizes.iter().zip(["rows", "columns"]).map(&mut size));
            let mut ty = "real".to_owned();
            if let Some(groups) = size_named(input.counts_to).filter(|_| input.is_required) {
                let element = format!("v{id}[{}]", vec!["1"; sizes.len()].join(", "));
                ty = format!("int<lower=1, upper=v{groups}>");
                _ = writeln!(uses, "print(zeros_vector(v{groups})[{element}]);");
                if let Some(place) = model.numbering_matters(input) {
                    _ = writeln!(uses, "if ({}) {{}}", written_for(place, &element));
                }
            }
            _ = writeln!(arrays, "array[{}] {ty} {name};", sizes.join(", "));
        }
    }
    let marked = format!("data {{\n{scalars}{arrays}}}\nmodel {{\n{uses}}}\n");
    let translation = Translation::new(&marked, model.keyword, sources);
    let path = Path::new("/inputs.stan");
    let database = Database::from_sources([(path.to_owned(), translation.text.as_str().into())]);
    let checked = database.check(path, &Options::default()).expect("the file is in memory");
    let mut program = translation.relocate(&checked.program, checked.root);
    for variable in &mut program.variables {
        let id: usize = variable.name[1..].parse().expect("it was numbered above");
        variable.name = names[id].as_str().into();
    }
    program
}

/// As [`stan_tables::fill`], where a missing cell is a missing value.
pub fn fill(
    model: &Model,
    (tables, options): (&[Table], &TableOptions),
    given: &DataFile,
    sources: &Sources,
    findings: &mut Vec<Diagnostic>,
) -> Option<(Vec<DataFile>, FromTables)> {
    let has_column = |input: &Input, is_same: fn(&str, &str) -> bool| {
        tables.iter().flat_map(|table| &table.names).any(|column| {
            let stem = numbered(column, input.name.len()).filter(|_| input.sizes.len() == 2);
            is_same(stem.map_or(column, |(stem, _)| stem), input.name)
        })
    };
    // A column turns an unknown into data, so a column `n` must not be taken for `N`.
    let is_chosen = |input: &Input| {
        input.is_required || options.columns.contains_key(input.name) || has_column(input, str::eq)
    };
    for input in model.inputs().iter().filter(|it| !it.sizes.is_empty() && !is_chosen(it)) {
        if has_column(input, str::eq_ignore_ascii_case) {
            let message =
                format!("`{}` is not observed: its column has other capitals", input.name);
            findings.push(Diagnostic::warning(&UNUSED_DATA, input.span, message));
        }
    }
    let own = TableOptions { missing: options.missing.or(Some(Missing::Nan)), ..options.clone() };
    let (program, mut found) = (stand_in(model, is_chosen, sources), Vec::new());
    let filled = stan_tables::fill(&program, tables, given, &own, &mut found);
    // The hints would speak of NaN, which the user never sees.
    found.retain(|it| options.missing.is_some() || it.severity != stan_diagnostics::Severity::Hint);
    findings.append(&mut found);
    filled
}
