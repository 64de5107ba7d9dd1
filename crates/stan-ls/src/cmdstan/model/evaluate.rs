//! The methods that evaluate a model at points: `generate_quantities`, `log_prob`, `diagnose`.

use std::time::Instant;

use stan_ls::{Error, GradientCheck, Model, Terms};
use stan_posterior::csv::elapsed_time;
use stan_posterior::statistic::LOG_DENSITY;
use stan_program::BlockKind;

use super::call::Call;
use super::inputs::{Array, array_in, points_in};
use crate::cmdstan::messages::say;
use crate::cmdstan::number::general;
use crate::cmdstan::refusal;

/// Like every method, it gives the points at which to time `profile` blocks.
pub fn generate_quantities(call: &Call, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    call.required("fitted_params")?;
    let columns = model.engine().columns();
    let first = columns.partition_point(|column| column.block != BlockKind::GeneratedQuantities);
    if first == columns.len() {
        return refusal("the model has no generated quantities");
    }
    let (mut density, mut points) = (model.density(Terms::default())?, Vec::new());
    for id in call.ids() {
        points = points_in(&call.input("fitted_params", id)?, model)?;
        let (mut table, started) = (call.table(id)?, Instant::now());
        table.headings(columns[first..].iter().map(|column| &column.name));
        call.reseed(&mut density, id);
        for point in &points {
            table.row(&density.draw(point)?[first..])?;
        }
        let phases = [("Generated Quantities", started.elapsed().as_secs_f64())];
        table.finish(&phases)?;
        say(&elapsed_time(&phases));
    }
    call.report(model.warnings());
    call.report(density.failures());
    Ok(points)
}

pub fn log_prob(call: &Call, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    let (arguments, dimension) = (&call.arguments, model.dimension());
    let points = match ["constrained_params", "unconstrained_params"].map(|it| arguments.text(it)) {
        [path, ""] if !path.is_empty() => points_in(path.as_ref(), model)?,
        ["", path] if !path.is_empty() => {
            let Array { sizes, numbers } = array_in(path.as_ref(), "params_r")?;
            let found = sizes.last().copied().unwrap_or(1);
            if found != dimension || sizes.len() > 2 {
                return refusal(format!(
                    "the model has {dimension} unconstrained parameters, but `params_r` in {path} \
                     has the sizes {sizes:?}"
                ));
            }
            numbers.chunks(dimension.max(1)).map(<[f64]>::to_vec).collect()
        }
        _ => return refusal("log_prob needs either constrained_params or unconstrained_params"),
    };
    let jacobian = arguments.get("jacobian");
    let mut density = model.density(Terms { jacobian, constants: false })?;
    let (mut table, mut row) = (call.table(call.ids().start)?, vec![0.0; 1 + dimension]);
    let slopes = model.engine().coordinate_names().into_iter().map(|name| format!("g_{name}"));
    table.headings([LOG_DENSITY.to_owned()].into_iter().chain(slopes));
    for point in &points {
        row[0] = density.gradient(point, &mut row[1..])?;
        table.row(&row)?;
    }
    table.finish(&[])?;
    call.report(model.warnings());
    Ok(points)
}

pub fn diagnose(call: &Call, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    let id = call.ids().start;
    let point = model.starting_point(call.options(id)?)?;
    let GradientCheck { log_density, gradient, differences, findings, .. } =
        model.check_gradient(&point, call.arguments.get("epsilon"))?;
    let (figures, tolerance) = (call.figures(), call.arguments.get::<f64>("error"));
    let mut text = format!("\n Log probability={}\n\n param idx", general(log_density, figures));
    text.extend(["value", "model", "finite diff", "error"].map(|it| format!(" {it:>15}")));
    let mut failures = 0;
    for (index, (slope, difference)) in gradient.into_iter().zip(differences).enumerate() {
        let error = slope - difference;
        failures += usize::from(!(error.abs() <= tolerance));
        text += &format!("\n{index:10}");
        let cells = [point[index], slope, difference, error];
        text.extend(cells.map(|it| format!(" {:>15}", general(it, figures))));
    }
    let mut table = call.table(id)?;
    table.comments(&text);
    table.finish(&[])?;
    say(&format!("TEST GRADIENT MODE\n{text}"));
    call.report(findings);
    match failures {
        0 => Ok(vec![point]),
        _ => {
            refusal(format!("{failures} slopes differ from finite differences by over {tolerance}"))
        }
    }
}
