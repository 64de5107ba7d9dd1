//! Pathfinder's paths in parallel, and the choice among their draws.

use rayon::prelude::*;
use stan_approximate::{Pathfinder, Unfit, resample};
use stan_density::{Counted, Point};
use stan_diagnostics::Diagnostic;
use stan_posterior::Importance;

use super::fitting::explain;
use super::{Component, Details, Failed, Fitted, PathDetails, target};
use crate::Start;
use crate::chains::{Counter, Setup};
use crate::codes::NO_APPROXIMATION;
use crate::warnings::whole_model;

struct Followed {
    details: PathDetails,
    component: Option<Component>,
    gradients: u64,
}

pub(super) fn fit(
    setup: &Setup,
    settings: &Pathfinder,
    starts: &[Start],
    counter: &Counter,
) -> Result<Fitted, Failed> {
    counter.plan_warmup(settings.paths.saturating_mul(settings.optimizer.iterations));
    let start = |number: usize| starts.get(number).unwrap_or(&setup.job.start);
    let each = |number| follow(setup, settings, start(number), number, counter);
    let outcomes: Vec<_> = (0..settings.paths).into_par_iter().with_max_len(1).map(each).collect();
    counter.end_warmup();
    // The path that failed has stopped the others, which have no errors of their own.
    if let Some(errors) =
        outcomes.iter().filter_map(|it| it.as_ref().err()).max_by_key(|it| it.len())
    {
        return Err(errors.clone());
    }
    let (mut details, mut components, mut gradients) = (Vec::new(), Vec::new(), 0);
    for path in outcomes.into_iter().flatten() {
        details.push(path.details);
        components.extend(path.component);
        gradients += path.gradients;
    }
    if components.is_empty() {
        return Err(Vec::from_iter(explain(Unfit::Rejected, setup.model)));
    }
    let lost = (components.len() < settings.paths).then(|| {
        let message = format!("only {} of {} paths gave draws", components.len(), settings.paths);
        Diagnostic::warning(&NO_APPROXIMATION, whole_model(setup.model.program()), message)
    });

    let log_ratios: Vec<f64> = components.iter().flat_map(Component::log_ratios).collect();
    let importance = Importance::of(&log_ratios);
    let indices = match importance.as_ref().filter(|_| settings.resamples()) {
        Some(by) => resample(&by.weights, settings.draws, &mut setup.job.random(settings.paths)),
        None => (0..log_ratios.len()).collect(),
    };
    let place = |index: usize| (index / settings.path_draws, index % settings.path_draws);
    Ok(Fitted {
        components,
        chosen: indices.into_iter().map(place).collect(),
        pareto_k: importance.map(|importance| importance.pareto_k),
        details: Details::Pathfinder(details),
        warnings: Vec::from_iter(lost),
        gradients,
    })
}

fn follow(
    setup: &Setup,
    settings: &Pathfinder,
    start: &Start,
    number: usize,
    counter: &Counter,
) -> Result<Followed, Failed> {
    let (mut target, random, mut gradients) =
        (target(setup, start), &mut setup.job.random(number), 0);
    if number == 0 {
        target.worker.compare_soon();
    }
    let density = &mut Counted { density: &mut target, gradients: &mut gradients };
    let start = Point::start(density, random);
    let Ok(path) = start.and_then(|at| settings.follow(density, at, random, &|| counter.advance()))
    else {
        return Err(target.errors);
    };
    let id = setup.job.options.chain_ids().start + number as u32;
    let mut details =
        PathDetails { id, steps: path.steps, best: None, ending: path.ending, values: Vec::new() };
    let mut component = None;
    if let Some((best, normal)) = path.best {
        let drawn = match settings.calculate_lp {
            true => normal.draws(density, random, settings.path_draws),
            false => Ok((normal.unchecked_draws(random, settings.path_draws), 1.0)),
        };
        match drawn {
            Ok((draws, accepted)) => {
                let log_constant = normal.log_peak() - accepted.ln();
                details.best = Some(best);
                component = Some(Component { normal, draws, log_constant, path: id });
            }
            Err(Unfit::Stopped) => return Err(target.errors),
            Err(_) => {}
        }
    }
    Ok(Followed { details, component, gradients })
}
