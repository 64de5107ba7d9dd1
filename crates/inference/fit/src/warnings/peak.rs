//! Where an optimiser ended somewhere other than at the one mode.

use stan_diagnostics::Diagnostic;
use stan_engine::{Model, Parameter};
use stan_optimize::Ending;
use stan_program::{BlockKind, Constraint};

use super::whole_model;
use crate::codes::{LOWER_MODES, MODE_AT_EDGE, NOT_CONVERGED};
use crate::mode::Peak;

/// A gain in log density that moves no estimate by more than a seventh of its standard error.
const NEGLIGIBLE_GAIN: f64 = 0.01;
/// Every bounded transform has reached its limit here, and a lower bound's has not overflowed.
const FAR_OUT: f64 = 700.0;
/// A bounded coordinate below this is within a ten-thousandth of its bound.
const NEAR_BOUND: f64 = -9.0;

pub fn peak(peak: &Peak, model: &Model, has_jacobian: bool) -> Vec<Diagnostic> {
    let mut warnings = edges(peak, &peak.runaways, model, has_jacobian, "is highest where");
    if warnings.is_empty() {
        let rises = "seems to rise without limit as";
        warnings = edges(peak, &in_funnel(peak, model), model, has_jacobian, rises);
    }
    if warnings.is_empty() {
        warnings.extend(unconverged(peak, model).or_else(|| lower_modes(peak, model)));
    }
    warnings
}

/// In a funnel the optimiser stalls on a slope, once rounding no longer lets it follow the neck.
fn in_funnel(peak: &Peak, model: &Model) -> Vec<usize> {
    let (position, gradient) = (&peak.beyond.position, &peak.beyond.gradient);
    let declarations = model.program().declarations(BlockKind::Parameters).zip(model.parameters());
    let bounded =
        declarations.filter(|(it, _)| matches!(it.ty.constraint(), Constraint::Bounds { .. }));
    let coordinates = bounded.flat_map(|(_, parameter)| parameter.coordinates.clone());
    coordinates.filter(|&at| position[at] < NEAR_BOUND && gradient[at].abs() > 0.1).collect()
}

/// One warning for each parameter that holds some of the coordinates.
fn edges(
    peak: &Peak,
    coordinates: &[usize],
    model: &Model,
    has_jacobian: bool,
    verb: &str,
) -> Vec<Diagnostic> {
    let warning = |parameter: &Parameter| {
        let mut own = coordinates.iter().filter(|at| parameter.coordinates.contains(at));
        let (first, others) = (*own.next()?, own.count());
        let variable = &model.program()[parameter.variable];
        let (subject, limit) = limit_of(model, &peak.beyond.position, first, &variable.name);
        let goal = match limit {
            Some(limit) if limit > 1e100 => "goes to infinity".to_owned(),
            Some(limit) if limit < -1e100 => "goes to minus infinity".to_owned(),
            Some(bound) => format!("reaches its bound of {bound}"),
            None => "goes to the edge of what its type allows".to_owned(),
        };
        let more = match others {
            1.. if limit.is_some() => format!(", with {others} more of its elements"),
            _ => String::new(),
        };
        let help = if limit.is_some_and(|limit| limit.abs() > 1e100) {
            "the value shown is only where the optimizer stopped; give it a proper prior"
        } else if has_jacobian {
            "a point does not sum up such a posterior; sample from it with `stan-ls run`"
        } else {
            "--jacobian keeps most modes off their bounds, and `stan-ls run` shows the uncertainty"
        };
        let message = format!("the density {verb} `{subject}` {goal}{more}");
        Some(Diagnostic::warning(&MODE_AT_EDGE, variable.span, message).with_help(help))
    };
    model.parameters().iter().filter_map(warning).collect()
}

/// The one column of a variable that a coordinate moves, and where it goes as the coordinate grows
/// without limit. Otherwise the variable's name.
pub fn limit_of(model: &Model, at: &[f64], coordinate: usize, name: &str) -> (String, Option<f64>) {
    let element = || {
        let columns = model.columns_of(name)?;
        let values_at = |size: f64| {
            let mut point = at.to_vec();
            point[coordinate] = size.copysign(at[coordinate]);
            model.constrain(&point).ok()
        };
        let (near, far) = (values_at(1.0)?, values_at(FAR_OUT)?);
        let mut moved = columns.filter(|&column| near[column] != far[column]);
        let column = moved.next().filter(|_| moved.next().is_none())?;
        let limit = values_at(f64::MAX).unwrap_or(far)[column];
        Some((model.columns().swap_remove(column).name, Some(limit)))
    };
    element().unwrap_or_else(|| (name.to_owned(), None))
}

fn unconverged(peak: &Peak, model: &Model) -> Option<Diagnostic> {
    let gain = peak.beyond.log_density - peak.point.log_density;
    let (message, help) = match peak.ending {
        Ending::Iterations => (
            format!("the optimizer had not converged by iteration {}", peak.iterations),
            "allow more iterations, or bring the parameters to similar scales",
        ),
        ending if ending == Ending::LineSearch || peak.is_at_wall => (
            "the optimizer stopped on a slope, since no step uphill was accepted".to_owned(),
            "the mode may lie where the model begins to reject points; declare that limit as a bound",
        ),
        _ if gain > NEGLIGIBLE_GAIN => (
            format!(
                "the optimizer met its tolerances {gain:.2} or more below the mode's log density"
            ),
            "tighten the tolerances, or bring the parameters to similar scales",
        ),
        _ => return None,
    };
    Some(Diagnostic::warning(&NOT_CONVERGED, whole_model(model.program()), message).with_help(help))
}

fn lower_modes(peak: &Peak, model: &Model) -> Option<Diagnostic> {
    let depth = peak.lower_modes.first()?;
    let message = format!("another start ended at a mode whose log density is {depth:.1} lower");
    let help = "this is the highest that was found; try other seeds, or give a start with --init";
    Some(Diagnostic::warning(&LOWER_MODES, whole_model(model.program()), message).with_help(help))
}
