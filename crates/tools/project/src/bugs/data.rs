//! A BUGS model's data and initial values, as arrays by name.

use std::io;

use stan_bugs::{Array, Given, Model, UNUSED_DATA};
use stan_data::{DATA_REPEATED, DATA_SYNTAX, DataFile, FromTables};
use stan_diagnostics::{Diagnostic, Sources};

use super::tables;
use crate::data::{DataRequest, Language, Opened, on_keyword};

/// Adds the arrays that the model names. A mistake in the file is shown on the word `model`.
pub fn add_arrays(
    file: &DataFile,
    model: &Model,
    given: &mut Given,
    findings: &mut Vec<Diagnostic>,
) {
    let (inputs, mut own) = (model.inputs(), Given::new());
    for (name, place) in file.names() {
        let Some(input) = inputs.iter().find(|input| input.name == name) else {
            let message = format!("the model does not use `{name}`");
            let warning = Diagnostic::warning(&UNUSED_DATA, model.keyword, message);
            findings.extend(
                (!name.starts_with('.')).then(|| warning.with_related(place, "it is given here")),
            );
            continue;
        };
        let mistake = match file.array(name) {
            _ if given.contains_key(name) => Diagnostic::error(
                &DATA_REPEATED,
                input.span,
                format!("the data gives `{name}` twice"),
            ),
            None => Diagnostic::error(
                &DATA_SYNTAX,
                input.span,
                format!("`{name}` must be a number, or an array of numbers and `NA`"),
            ),
            Some((sizes, numbers)) => {
                own.insert(name.to_owned(), Array { sizes, numbers });
                continue;
            }
        };
        findings.push(mistake.with_related(place, "it is given here"));
    }
    given.append(&mut own);
}

impl DataRequest {
    /// Adds the files to `sources`. The result is incomplete where there is an error.
    pub(crate) fn open_for_bugs(
        &self,
        model: &Model,
        sources: &mut Sources,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<(Given, FromTables)> {
        let (options, mut given) = (&self.options.tables, Given::new());
        let program = self.has_table().then(|| tables::stand_in(model, |_| true, sources));
        let is_expected = |name: &str| program.iter().any(|program| options.expects(program, name));
        let Opened { variables, tables, mut errors } =
            self.open_each(Language::Bugs, &is_expected, sources)?;
        variables.iter().for_each(|file| add_arrays(file, model, &mut given, findings));
        let others = DataFile::joined(variables, FromTables::default());
        let filled = (errors.is_empty() && !tables.is_empty())
            .then(|| tables::fill(model, (&tables, options), &others, sources, &mut errors));
        let (files, from_tables) = filled.flatten().unwrap_or_default();
        for file in &files {
            let array = |(name, _): (&str, _)| {
                let (sizes, numbers) = file.array(name)?;
                Some((name.to_owned(), Array { sizes, numbers }))
            };
            given.extend(file.names().filter_map(array));
        }
        findings.extend(errors.into_iter().map(|error| on_keyword(Some(model.keyword), error)));
        Ok((given, from_tables))
    }
}
