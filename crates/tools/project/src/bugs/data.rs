//! A BUGS model's data and initial values, as arrays by name.

use std::io;

use stan_bugs::{Array, Given, Model, UNUSED_DATA};
use stan_data::{DATA_REPEATED, DATA_SYNTAX, DataFile};
use stan_diagnostics::{Diagnostic, Sources};

use crate::data::DataRequest;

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

pub fn on_model(model: &Model, mut error: Diagnostic) -> Diagnostic {
    let place = std::mem::replace(&mut error.span, model.keyword);
    error.with_related(place, "in the data file")
}

impl DataRequest {
    /// Adds the files to `sources`. The result is incomplete where there is an error.
    pub(crate) fn open_for_bugs(
        &self,
        model: &Model,
        sources: &mut Sources,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<Given> {
        let mut given = Given::new();
        for (id, source) in self.texts()? {
            match DataFile::parse_for_bugs(id, &source) {
                Ok(file) => add_arrays(&file, model, &mut given, findings),
                Err(errors) => {
                    findings.extend(errors.into_iter().map(|error| on_model(model, error)))
                }
            }
            sources.insert(id, source);
        }
        Ok(given)
    }
}
