//! A program with its data.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use stan_data::Levels;
use stan_diagnostics::Diagnostic;
use stan_posterior::{LOG_LIKELIHOOD, Labels};
use stan_program::BlockKind;
use stan_project::Loaded;

use crate::stack::{Deep, DeepStack};
use crate::{Error, Findings};

/// A checked program with its data, which any number of threads may share.
///
/// A *point* has an unconstrained coordinate for each degree of freedom of the parameters. A
/// *draw* has a column for each number of the parameters, transformed parameters and generated
/// quantities. Both are in Stan's order.
pub struct Model(pub(crate) Deep<Parts>);

pub(crate) struct Parts {
    pub path: PathBuf,
    pub loaded: Loaded,
    pub labels: Labels,
    /// Without plans.
    pub engine: stan_engine::Model,
    /// With plans, by whether the log density has the Jacobian and the constants.
    pub compiled: [[OnceLock<stan_engine::Model>; 2]; 2],
    pub cancel: Arc<AtomicBool>,
    pub loading_time: Duration,
}

impl Model {
    pub(crate) fn new(parts: Parts) -> Model {
        Model(Deep::new(parts))
    }

    /// The warnings and hints that loading found.
    pub fn warnings(&self) -> Findings {
        let Loaded { diagnostics, sources, .. } = &self.0.loaded;
        Findings { diagnostics: diagnostics.clone(), sources: sources.clone() }
    }

    /// The labels that tables gave.
    pub fn levels(&self) -> &Levels {
        &self.0.loaded.from_tables.levels
    }

    /// A line on each size that was inferred from a table.
    pub fn inferences(&self) -> &[String] {
        &self.0.loaded.from_tables.inferences
    }

    /// The variables of the `data` block, as a file that CmdStan reads.
    pub fn data_as_json(&self) -> String {
        let (engine, program) = (&self.0.engine, self.0.engine.program());
        let variables = program.declarations(BlockKind::Data).map(|declared| declared.variable);
        stan_data::to_json(variables.filter_map(|id| Some((&*program[id].name, engine.data(id)?))))
    }

    /// How many coordinates a point has.
    pub fn dimension(&self) -> usize {
        self.0.engine.dimension()
    }

    /// The variables that a draw holds.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let all =
            stan_fit::output_variables(self.0.engine.program()).map(|variable| &*variable.name);
        all.filter(|&name| name == LOG_LIKELIHOOD || !self.labels().is_made_up(name))
    }

    /// Those of [`Model::variables`] that the model's own options keep.
    pub fn saved_variables(&self) -> impl Iterator<Item = &str> {
        let chosen = self.0.loaded.run.save.as_ref();
        self.variables()
            .filter(move |name| chosen.is_none_or(|all| all.iter().any(|it| it == name)))
    }

    /// The names of a draw's columns, such as `theta[1,2]`.
    pub fn columns(&self) -> Vec<String> {
        self.0.engine.columns().into_iter().map(|column| column.name).collect()
    }

    /// The names that a table gives to the indices of columns.
    pub fn labels(&self) -> &Labels {
        &self.0.labels
    }

    /// How many of a draw's columns, from the first, are the parameters'.
    pub fn parameter_column_count(&self) -> usize {
        self.0.engine.parameter_column_count()
    }

    /// The parameters' columns at a point.
    pub fn constrain(&self, point: &[f64]) -> Result<Vec<f64>, Error> {
        self.require_point(point)?;
        let columns = DeepStack::new()?.run(|| self.0.engine.constrain(point));
        columns.map_err(|error| self.error(Some(error)))
    }

    /// The point at which the parameters have these columns.
    pub fn unconstrain(&self, columns: &[f64]) -> Result<Vec<f64>, Error> {
        require_length(columns, self.parameter_column_count(), "columns of parameters")?;
        let point = DeepStack::new()?.run(|| self.0.engine.unconstrain(columns));
        point.map_err(|error| self.error(Some(error)))
    }

    /// What the HTML report says of the model.
    #[doc(hidden)]
    pub fn for_report(&self) -> Option<stan_html_report::SampledProgram<'_>> {
        let Parts { path, loaded, .. } = &*self.0;
        stan_html_report::SampledProgram::of(path, &loaded.written, &loaded.data_path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn require_point(&self, point: &[f64]) -> Result<(), Error> {
        require_length(point, self.dimension(), "unconstrained coordinates")
    }

    /// Without a diagnostic, the work was cancelled.
    pub(crate) fn error(&self, found: Option<Box<Diagnostic>>) -> Error {
        Error::Model(self.findings(found.into_iter().map(|found| *found).collect()))
    }

    /// What evaluating the model found, as its user should see it.
    pub(crate) fn findings(&self, mut diagnostics: Vec<Diagnostic>) -> Findings {
        self.0.loaded.silence(&mut diagnostics);
        Findings { diagnostics, sources: self.0.loaded.sources.clone() }
    }
}

fn require_length(numbers: &[f64], wanted: usize, what: &str) -> Result<(), Error> {
    match numbers.len() {
        given if given == wanted => Ok(()),
        given => Err(Error::Call(format!("the model has {wanted} {what}, but was given {given}"))),
    }
}
