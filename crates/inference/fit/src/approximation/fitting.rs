//! Fitting the Laplace and variational approximations, and saying why one cannot be fitted.

use stan_approximate::{Draw, Family, Laplace, Normal, Unfit, Variational};
use stan_density::{Counted, Point};
use stan_diagnostics::{Diagnostic, Severity};
use stan_engine::Model;
use stan_optimize::hessian;
use stan_posterior::Importance;

use super::{Approximation, Component, Details, Failed, Fitted, paths, target};
use crate::chains::{Counter, Setup};
use crate::codes::{MODE_AT_EDGE, NO_APPROXIMATION, NOT_CONVERGED};
use crate::mode::find_peak;
use crate::single::too_dense;
use crate::target::Target;
use crate::warnings::{self, limit_of, whole_model};
use crate::{Optimizing, Start};

/// A point that is given as the mode may lie this many standard deviations from it.
const NEAR_MODE: f64 = 0.25;

pub(super) fn fit(
    setup: &Setup,
    approximation: &Approximation,
    starts: &[Start],
    counter: &Counter,
) -> Result<Fitted, Failed> {
    let (model, mut target) = (setup.model, target(setup, &setup.job.start));
    target.worker.compare_soon();
    let refusal = match approximation {
        _ if model.dimension() == 0 => {
            let message = "this model has no parameters, so there is nothing to approximate";
            Some(Diagnostic::error(&NO_APPROXIMATION, whole_model(model.program()), message))
        }
        Approximation::Laplace(_) => too_dense(model, "the Laplace approximation", "Pathfinder"),
        Approximation::Variational(Variational { family: Family::FullRank, .. }) => {
            too_dense(model, "full-rank ADVI", "mean-field ADVI or Pathfinder")
        }
        _ => None,
    };
    refusal.map_or(Ok(()), |error| Err(vec![error]))?;
    let mut warnings = Vec::new();
    let fitted = match approximation {
        Approximation::Laplace(settings) => laplace(setup, settings, &mut target, &mut warnings),
        Approximation::Variational(settings) => variational(setup, settings, &mut target, counter),
        Approximation::Pathfinder(settings) => return paths::fit(setup, settings, starts, counter),
    };
    counter.end_warmup();
    match fitted {
        Ok(fitted) => Ok(Fitted { warnings: [warnings, fitted.warnings].concat(), ..fitted }),
        Err(unfit) => {
            Err([warnings, target.errors, Vec::from_iter(explain(unfit, model))].concat())
        }
    }
}

fn laplace(
    setup: &Setup,
    settings: &Laplace,
    target: &mut Target,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Fitted, Unfit> {
    let (model, mut gradients) = (setup.model, 0);
    let mode = match &settings.mode {
        Some(mode) => Point::at(target, mode.clone())?,
        None => {
            let peak = find_peak(setup.job, &Optimizing::thorough(), target, &mut |_| {})?;
            warnings.extend(warnings::peak(&peak, model, settings.jacobian));
            gradients = peak.gradients;
            peak.point
        }
    };
    if let Some(edge) = warnings.iter_mut().find(|warning| warning.code == &MODE_AT_EDGE) {
        edge.severity = Severity::Error;
        edge.message = format!("there is no mode to approximate around: {}", edge.message);
        return Err(Unfit::Stopped);
    }
    if !mode.is_finite() {
        warnings.extend(model.explain(&mode.position));
        return Err(Unfit::Rejected);
    }
    let density = &mut Counted { density: target, gradients: &mut gradients };
    let hessian = hessian(density, &mode.position)?;
    let normal = Normal::at_mode(mode.position, &hessian)?;
    let distance = normal.distance_to_summit(&mode.gradient);
    if distance > NEAR_MODE && warnings.is_empty() {
        let message =
            format!("the centre lies about {distance:.1} standard deviations from the mode");
        let help = "find the mode with the same data, and the same choice of the Jacobian";
        let warning = Diagnostic::warning(&NOT_CONVERGED, whole_model(model.program()), message);
        warnings.push(warning.with_help(help));
    }
    let random = &mut setup.job.random(0);
    let draws = match settings.calculate_lp {
        true => normal.draws(density, random, settings.draws)?.0,
        false => normal.unchecked_draws(random, settings.draws),
    };
    let Point { log_density, gradient, .. } = mode;
    let details = Details::Laplace { log_density, gradient, hessian: hessian.items };
    Ok(of_one(normal, draws, details, gradients))
}

fn variational(
    setup: &Setup,
    settings: &Variational,
    target: &mut Target,
    counter: &Counter,
) -> Result<Fitted, Unfit> {
    let (random, mut gradients) = (&mut setup.job.random(0), 0);
    let density = &mut Counted { density: target, gradients: &mut gradients };
    counter.plan_warmup(settings.iterations);
    let (normal, ascent) = settings.fit(density, random, &|| counter.advance())?;
    let draws = normal.draws(density, random, settings.draws)?.0;
    let warning = (!ascent.has_converged).then(|| {
        let message = format!("ADVI had not converged after {} iterations", settings.iterations);
        Diagnostic::warning(&NOT_CONVERGED, whole_model(setup.model.program()), message)
    });
    let fitted =
        of_one(normal, draws, Details::Variational { mean: Vec::new(), ascent }, gradients);
    Ok(Fitted { warnings: Vec::from_iter(warning), ..fitted })
}

fn of_one(normal: Normal, draws: Vec<Draw>, details: Details, gradients: u64) -> Fitted {
    let chosen = (0..draws.len()).map(|draw| (0, draw)).collect();
    let component = Component { normal, draws, log_constant: 0.0, path: 0 };
    let pareto_k = Importance::of(&Vec::from_iter(component.log_ratios())).map(|it| it.pareto_k);
    Fitted {
        components: vec![component],
        chosen,
        pareto_k,
        details,
        warnings: Vec::new(),
        gradients,
    }
}

impl Component {
    pub(super) fn log_ratios(&self) -> impl Iterator<Item = f64> {
        self.draws.iter().map(|draw| draw.log_density - draw.log_kernel - self.log_constant)
    }
}

pub(super) fn explain(unfit: Unfit, model: &Model) -> Option<Diagnostic> {
    let (place, message, help) = match unfit {
        Unfit::Stopped => return None,
        Unfit::Rejected => (
            whole_model(model.program()),
            "the model rejects nearly every draw of the approximation".to_owned(),
            "declare bounds that keep each parameter where the model allows it",
        ),
        Unfit::Flat(coordinate) => {
            let owner =
                model.parameters().iter().find(|it| it.coordinates.contains(&coordinate))?;
            let variable = &model.program()[owner.variable];
            let name = limit_of(model, &vec![0.5; model.dimension()], coordinate, &variable.name).0;
            (
                variable.span,
                format!("at the mode, the density does not curve downwards along `{name}`"),
                "the data and priors do not pin it down; give it a prior, or use `stan-ls run`",
            )
        }
    };
    Some(Diagnostic::error(&NO_APPROXIMATION, place, message).with_help(help))
}
