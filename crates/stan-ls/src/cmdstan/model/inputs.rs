//! The files that methods read beside the data: points, draws and metrics.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use stan_data::DataFile;
use stan_diagnostics::{FileId, Span};
use stan_ls::{Error, Findings, Model};
use stan_value::Shape;

use crate::cmdstan::refusal;
use crate::commands::predict::in_file;

const INPUT_FILE: FileId = FileId(u32::MAX - 16);

/// Numbers from JSON or an R dump, row by row.
pub struct Array {
    pub sizes: Vec<usize>,
    pub numbers: Vec<f64>,
}

fn values_in(path: &Path, findings: &mut Findings) -> Result<DataFile, Error> {
    let (source, parsed) = stan_project::read_data(path, INPUT_FILE)?;
    findings.sources.insert(INPUT_FILE, source);
    parsed.map_err(|diagnostics| Error::Model(Findings { diagnostics, ..findings.clone() }))
}

pub fn array_in(path: &Path, name: &str) -> Result<Array, Error> {
    let file = values_in(path, &mut Findings::default())?;
    let array = file.summary(name).and_then(|summary| {
        let nested = |inner, &size| Shape::Array(size, Box::new(inner));
        let shape = summary.sizes.iter().rev().fold(Shape::Real, nested);
        let value = file.read(name, &shape, Span::default(), &mut Vec::new())?;
        let numbers = value.numbers().iter().map(|number| number.value()).collect();
        Some(Array { sizes: summary.sizes, numbers })
    });
    array
        .map_or_else(|| refusal(format!("{} has no array of numbers `{name}`", path.display())), Ok)
}

/// The point of every row of Stan CSV, warm-up included, or the one point in JSON or an R dump.
pub fn points_in(path: &Path, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    let shown = path.display();
    if path.extension().is_none_or(|extension| extension != "csv") {
        return Ok(vec![point_in(path, model)?]);
    }
    let rows =
        File::open(path).and_then(|file| stan_posterior::csv::read_rows(BufReader::new(file)));
    let rows = rows.map_err(|error| stan_project::failure("read", path, error))?;
    let rows =
        rows.or_else(|wrong| refusal(format!("{shown}:{}: {}", wrong.line, wrong.message)))?;
    if rows.values.is_empty() {
        return refusal(format!("{shown} holds no draws"));
    }
    model.points_in(&rows.names, &rows.values).map_err(|error| in_file(error, path))
}

fn point_in(path: &Path, model: &Model) -> Result<Vec<f64>, Error> {
    let (engine, mut findings) = (model.engine(), model.warnings());
    let file = values_in(path, &mut findings)?;
    let parameters = engine.parameters().iter().filter(|it| !it.coordinates.is_empty());
    let mut names = parameters.map(|it| &*engine.program()[it.variable].name);
    if let Some(absent) = names.find(|name| !file.contains(name)) {
        return refusal(format!("{} has no value for the parameter `{absent}`", path.display()));
    }
    let mut point = vec![0.0; model.dimension()];
    match engine.read_initial_values(&file, &mut point, &mut findings.diagnostics) {
        true => Ok(point),
        false => Err(Error::Model(findings)),
    }
}
