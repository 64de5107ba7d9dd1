//! Analysing a snippet.

use std::path::PathBuf;
use std::sync::Arc;

use stan_diagnostics::{Diagnostic, FileId, Sources, Span, TextRange, TextSize};
use stan_program::{Program, VariableId};
use stan_sizes::Sizes;
use stan_typecheck::{Database, Options};

/// The statements as a model block, after the data that the tests share.
pub fn in_model(statements: &str) -> String {
    format!(
        "data {{
          int<lower=0> N; int<lower=0> K; int<lower=0> J; int<lower=0, upper=1> flag;
          matrix[N, K] X; vector[N] y; vector[K] b; array[N] int<lower=1, upper=J> g;
        }}
        model {{ {statements} }}"
    )
}

#[track_caller]
pub fn assert_finds(statements: &str, finding: &str) {
    assert_eq!(Checked::new(&in_model(statements)).findings(), [finding]);
}

#[track_caller]
pub fn assert_quiet(statements: &str) {
    assert_eq!(Checked::new(&in_model(statements)).findings(), [""; 0]);
}

pub struct Checked {
    pub sizes: Sizes,
    pub sources: Sources,
    root: FileId,
    program: Arc<Program>,
    is_valid: bool,
}

impl Checked {
    #[track_caller]
    pub fn new(source: &str) -> Checked {
        let checked = Checked::allowing_errors(source);
        assert!(checked.is_valid, "not valid Stan: {source}");
        checked
    }

    pub fn allowing_errors(source: &str) -> Checked {
        let path = PathBuf::from("model.stan");
        let database = Database::from_sources([(path.clone(), source.into())]);
        let checked = database.check(&path, &Options::default()).unwrap();
        Checked {
            sizes: stan_sizes::analyze(&checked.program, &checked.sources),
            sources: checked.sources.clone(),
            root: checked.root,
            program: checked.program.clone(),
            is_valid: !checked.has_errors(),
        }
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.sizes.diagnostics(&|_| None)
    }

    pub fn findings(&self) -> Vec<String> {
        let show = |found: &Diagnostic| format!("{}: {}", found.severity.name(), found.message);
        self.diagnostics().iter().map(show).collect()
    }

    /// The shape of the last expression that is written so.
    pub fn shape(&self, text: &str) -> String {
        let start = self.sources.get(self.root).unwrap().text.rfind(text).unwrap();
        let range = TextRange::at((start as u32).into(), TextSize::of(text));
        self.sizes.of_expression(Span::new(self.root, range)).unwrap().to_string()
    }

    pub fn variable(&self, name: &str) -> VariableId {
        let position = self.program.variables.iter().position(|each| &*each.name == name);
        VariableId(position.unwrap() as u32)
    }

    pub fn values(&self, known: &[(&str, i64)]) -> impl Fn(VariableId) -> Option<i64> {
        |id| known.iter().find(|(name, _)| self.variable(name) == id).map(|(_, value)| *value)
    }
}
