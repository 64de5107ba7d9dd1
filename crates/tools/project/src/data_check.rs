//! What a program's data shows: the data itself is checked, and the model is tried on it.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use stan_data::DataFile;
use stan_diagnostics::{Code, Diagnostic, Group, Sources};
use stan_engine::Model;
use stan_program::{BlockKind, Program, Type, VariableId};

use crate::analysis::Analysis;
use crate::data::{DataRequest, data_keyword, is_data_file};
use crate::workspace::Workspace;

pub static TRIAL_UNFINISHED: Code = Code {
    name: "trial-unfinished",
    group: Group::Lint,
    summary: "`transformed data` takes too long for the model to be tried with its data.",
    explanation: "Checking has a budget, so that a loop such as `while (1)` cannot hang it. A run has none. If the
computation is meant to be long, nothing is wrong, but sizes and indices have been checked only as far
as the source shows them.",
};

/// The engine's steps for a model with little data. Larger data earns more, up to five times this.
const BUDGET: usize = 4_000_000;

/// The work that needs the data. It holds nothing of the workspace.
pub struct DataCheck {
    analysis: Analysis,
    data: DataRequest,
}

pub struct DataFindings {
    /// All of the program's diagnostics, in place of those of its analysis.
    pub diagnostics: Vec<Diagnostic>,
    /// Those of the analysis, and the data file.
    pub sources: Sources,
    pub values: DataValues,
}

/// The numbers that hints and hover show.
#[derive(Clone, Default)]
pub struct DataValues {
    integers: HashMap<VariableId, i32>,
    names: HashMap<VariableId, Arc<str>>,
    file: Arc<DataFile>,
}

impl Workspace {
    /// Nothing where the program has no data file, or has syntax or type errors.
    pub fn data_check(&mut self, analysis: &Analysis) -> Option<DataCheck> {
        let data = self.data_request(&analysis.path, &analysis.settings)?;
        (analysis.is_valid || analysis.bugs.is_some())
            .then(|| DataCheck { analysis: analysis.clone(), data })
    }
}

impl DataCheck {
    /// Fails only where the data file cannot be read. After cancelling, the result is incomplete.
    pub fn run(
        self,
        is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
    ) -> io::Result<DataFindings> {
        let DataCheck { analysis, data } = self;
        let program = analysis.program();
        let (mut sources, mut findings) = (analysis.sources.clone(), Vec::new());
        let (mut values, mut predicted) = (DataValues::default(), None);
        if let Some(model) = analysis.bugs.clone() {
            findings = crate::bugs::check_with_data(model, &data, &mut sources)?;
        } else if let Some(file) = data.open(program, &mut sources, &mut findings)? {
            let data_sources = sources.iter().filter(|(file, _)| is_data_file(*file));
            let data_bytes: usize = data_sources.map(|(_, source)| source.text.len()).sum();
            let settings = stan_engine::Settings {
                seed: analysis.settings.run.seed.unwrap_or(0),
                print: Arc::new(|_| {}),
                is_cancelled,
                budget: Some(BUDGET + (data_bytes / 2).min(4 * BUDGET)),
                ..Default::default()
            };
            let model =
                Model::new(program.clone(), sources.clone(), &file, settings, &mut findings);
            let trial = model.as_ref().map(Model::trial);
            match &trial {
                Some(trial) => findings.extend(trial.failure()),
                None if findings.iter().any(Diagnostic::is_error) => {}
                None => findings.extend(unfinished(program)),
            }
            // A call of a function that is defined elsewhere fails here, and is no mistake.
            if program.functions.iter().any(|function| function.body.is_none()) {
                findings.retain(|finding| finding.code.group != Group::Runtime);
            }
            values = DataValues::new(program, file, model.as_ref());
            let integer = |variable| values.integer(variable).map(i64::from);
            let never_fails = |place| trial.as_ref().is_some_and(|trial| trial.never_fails(place));
            predicted = Some(analysis.sizes().diagnostics_after_trial(&integer, &never_fails));
            findings.extend(stan_lints::lint_with_data(program, &analysis.sources, &integer));
        }
        let predicted = predicted.unwrap_or_else(|| analysis.size_findings(&|_| None));
        Ok(DataFindings {
            diagnostics: analysis.report(merge(predicted, findings)),
            sources,
            values,
        })
    }
}

fn unfinished(program: &Program) -> Option<Diagnostic> {
    let message = "the model was not tried with its data, since preparing the data takes too long";
    Some(Diagnostic::hint(&TRIAL_UNFINISHED, data_keyword(program)?, message))
}

/// A failure that was both predicted and met is one mistake. What was met has the numbers, and
/// the prediction knows the declarations.
fn merge(mut predicted: Vec<Diagnostic>, mut met: Vec<Diagnostic>) -> Vec<Diagnostic> {
    for failure in met.iter_mut().filter(|failure| failure.code.group == Group::Size) {
        let overlaps = |guess: &Diagnostic| {
            guess.span.file == failure.span.file
                && guess.span.range.intersect(failure.span.range).is_some()
        };
        let candidates = predicted.iter().enumerate().filter(|(_, guess)| overlaps(guess));
        let nearest = candidates.min_by_key(|(_, guess)| {
            u32::from(guess.span.range.len()).abs_diff(failure.span.range.len().into())
        });
        if let Some((position, _)) = nearest {
            let guess = predicted.remove(position);
            // A warning's help is about a doubt that the data has settled.
            let help = if guess.is_error() { guess.help } else { Some(guess.message) };
            failure.severity = failure.severity.min(guess.severity);
            failure.related.extend(guess.related);
            failure.fixes.extend(guess.fixes);
            failure.help = failure.help.take().or(help);
        }
    }
    predicted.extend(met);
    predicted
}

impl DataValues {
    fn new(program: &Program, file: Arc<DataFile>, model: Option<&Model>) -> DataValues {
        let variables = |block| program.declarations(block).map(|declaration| declaration.variable);
        let integer = |variable: VariableId| match model {
            Some(model) => model.data(variable).map(|value| value.as_int()),
            None => {
                let (least, most) = file.summary(&program[variable].name)?.range?;
                (least == most && f64::from(least as i32) == least).then_some(least as i32)
            }
        };
        let transformed = variables(BlockKind::TransformedData).filter(|_| model.is_some());
        let scalars = variables(BlockKind::Data)
            .chain(transformed)
            .filter(|&each| program[each].ty == Type::Int);
        let integers =
            scalars.filter_map(|variable| Some((variable, integer(variable)?))).collect();
        let names =
            variables(BlockKind::Data).map(|each| (each, program[each].name.clone())).collect();
        DataValues { integers, names, file }
    }

    pub fn levels(&self) -> &stan_data::Levels {
        &self.file.from_tables().levels
    }

    /// The value of an `int` of `data` or `transformed data`.
    pub fn integer(&self, variable: VariableId) -> Option<i32> {
        self.integers.get(&variable).copied()
    }

    /// The least and the greatest number in a variable of `data`. It is worked out on each call.
    pub fn range(&self, variable: VariableId) -> Option<(f64, f64)> {
        self.file.summary(self.names.get(&variable)?)?.range
    }
}
