//! Finding a model's mode.

use rand::SeedableRng;
use stan_density::{Climb, Counted, Density, Persistence, Point, Stopped, has_valley};
use stan_diagnostics::Diagnostic;
use stan_engine::{Rng, Terms};
use stan_optimize::{Algorithm, Ending, Iteration, Optimization, Optimizer, runaways};

use crate::codes::LOWER_MODES;
use crate::search::Search;
use crate::single::{on_target, too_dense};
use crate::target::Target;
use crate::{Job, Start, labelled, warnings};

const STARTS: usize = 4;
/// Where one optimisation takes longer, a short climb first shows whether a start is on another hill.
const COSTLY_NANOSECONDS: f64 = 2e5;
/// No further start is tried once the gradients have cost this much.
const MOST_NANOSECONDS: f64 = 2e8;
const MOST_RESCALINGS: usize = 3;
/// The fewest iterations that are spent on seeing what lies beyond the tolerances.
const LOOK_AHEAD: usize = 100;
/// Two starts that end closer in log density than this have found equally good modes.
const SAME_HEIGHT: f64 = 0.1;

/// How to find a mode. The defaults are CmdStan's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Optimizing {
    pub optimizer: Optimizer,
    /// Whether it is the mode of the unconstrained density.
    pub jacobian: bool,
    pub save_iterations: bool,
    /// Takes the best of several random starts, and goes on past the tolerances to full precision.
    pub is_thorough: bool,
}

impl Optimizing {
    /// As the command `optimize` has them.
    pub fn thorough() -> Optimizing {
        let optimizer = Optimizer { iterations: 10_000, history_size: 16, ..Optimizer::default() };
        Optimizing { optimizer, is_thorough: true, ..Optimizing::default() }
    }
}

pub struct Mode {
    pub log_density: f64,
    pub point: Vec<f64>,
    /// One for each of the model's columns.
    pub values: Vec<f64>,
    pub ending: Ending,
    /// Whether it converged, and neither at a bound nor on its way to infinity.
    pub is_summit: bool,
    pub iterations: usize,
    /// If it is saved: the log density and the values at the start, and after each iteration.
    pub history: Vec<(f64, Vec<f64>)>,
    pub gradient_evaluations: u64,
    pub seed: u64,
    pub seconds: f64,
}

/// Where an optimiser ended, and what speaks against calling it the mode.
pub(crate) struct Peak {
    pub point: Point,
    pub ending: Ending,
    pub iterations: usize,
    /// The highest point that was seen beyond it.
    pub beyond: Point,
    /// The coordinates that go to infinity.
    pub runaways: Vec<usize>,
    /// Whether the model rejects the least step uphill from there.
    pub is_at_wall: bool,
    /// How far below it each other mode lies.
    pub lower_modes: Vec<f64>,
    trail: Vec<(f64, Vec<f64>)>,
    pub gradients: u64,
}

/// `observe` sees the start and each iteration, and so it does again for each further start.
pub fn optimize(
    job: &Job,
    settings: &Optimizing,
    observe: &mut dyn FnMut(&Iteration),
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Mode> {
    if settings.optimizer.algorithm != Algorithm::Lbfgs
        && let Some(error) = too_dense(job.model, "this algorithm", "L-BFGS")
    {
        diagnostics.push(error);
        return None;
    }
    let terms = Terms { jacobian: settings.jacobian, constants: false };
    let (mode, warnings) = on_target(job, terms, "optimization", diagnostics, |target| {
        let peak = find_peak(job, settings, target, observe)?;
        let mut warnings = warnings::peak(&peak, target.model, settings.jacobian);
        let is_summit = warnings.iter().all(|warning| warning.code == &LOWER_MODES);
        let mut random = Rng::seed_from_u64(job.seed());
        let mut history = Vec::new();
        for (log_density, position) in &peak.trail {
            history.push((*log_density, target.values(position, &mut random)?));
        }
        let values = match history.last() {
            Some((_, values)) => values.clone(),
            None => target.values(&peak.point.position, &mut random)?,
        };
        warnings.extend(warnings::failures([&target.worker]));
        let mode = Mode {
            log_density: peak.point.log_density,
            point: peak.point.position,
            values,
            ending: peak.ending,
            is_summit,
            iterations: peak.iterations,
            history,
            gradient_evaluations: peak.gradients,
            seed: job.seed(),
            seconds: job.started.elapsed().as_secs_f64(),
        };
        Ok((mode, warnings))
    })?;
    diagnostics.extend(labelled(warnings, job.labels));
    Some(mode)
}

/// An optimisation from one start, with the points that it has passed if they are saved.
struct Attempt {
    optimization: Optimization,
    ending: Ending,
    trail: Vec<(f64, Vec<f64>)>,
}

impl Attempt {
    fn from(
        start: Point,
        settings: &Optimizing,
        density: &mut dyn Density,
        observe: &mut dyn FnMut(&Iteration),
    ) -> Result<Attempt, Stopped> {
        let mut optimization = Optimization::new(settings.optimizer, start);
        let mut trail = Vec::new();
        let mut visit = recorder(settings, &mut trail, observe);
        visit(&optimization, density)?;
        let ending = optimization.run(density, &mut visit)?;
        drop(visit);
        Ok(Attempt { optimization, ending, trail })
    }

    fn height(&self) -> f64 {
        self.optimization.point.log_density
    }
}

fn recorder(
    settings: &Optimizing,
    trail: &mut Vec<(f64, Vec<f64>)>,
    observe: &mut dyn FnMut(&Iteration),
) -> impl FnMut(&Optimization, &mut dyn Density) -> Result<(), Stopped> {
    move |now, _| {
        observe(&now.iteration);
        if settings.save_iterations {
            trail.push((now.point.log_density, now.point.position.clone()));
        }
        Ok(())
    }
}

pub(crate) fn find_peak(
    job: &Job,
    settings: &Optimizing,
    target: &mut Target,
    observe: &mut dyn FnMut(&Iteration),
) -> Result<Peak, Stopped> {
    let mut gradients = 0;
    let density = &mut Counted { density: target, gradients: &mut gradients };
    let start = Point::start(density, &mut job.random(0))?;
    let mut attempts = vec![Attempt::from(start, settings, density, observe)?];
    let is_random =
        matches!(job.start, Start::Usual | Start::Pathfinder | Start::Radius(f64::MIN_POSITIVE..));
    let is_costly = gradients as f64 * target.nanoseconds() > COSTLY_NANOSECONDS;
    for number in (1..STARTS).filter(|_| settings.is_thorough && is_random) {
        if gradients as f64 * target.nanoseconds() > MOST_NANOSECONDS {
            break;
        }
        let (model, search) = (target.model, &mut Search::new(target));
        let density = &mut Counted { density: search, gradients: &mut gradients };
        let found = job.start.find(density, model, &mut job.random(number), &mut Vec::new())?;
        let Ok(mut start) = found else { continue };
        if is_costly {
            let persistence = Persistence::to_hilltop(model.dimension());
            start = Climb::new(start, 1.0).ascend(density, persistence, &|_| false)?.point;
            let first = &attempts[0].optimization.point;
            if start.log_density <= first.log_density && !has_valley(density, &start, first)? {
                continue;
            }
        }
        attempts.push(Attempt::from(start, settings, density, observe)?);
    }
    attempts.sort_by(|a, b| b.height().total_cmp(&a.height()));
    let Attempt { mut optimization, mut ending, mut trail } = attempts.remove(0);

    // What fails beyond the point that was asked for must not lose it.
    let density = &mut Counted { density: &mut Search::new(target), gradients: &mut gradients };
    let (mut point, mut iterations) = (optimization.point.clone(), optimization.iteration.number);
    let (last, runaways) = if settings.is_thorough {
        let visit = &mut recorder(settings, &mut trail, observe);
        go_beyond(&mut optimization, density, visit)?
    } else {
        optimization.settings.iterations = iterations + LOOK_AHEAD.max(iterations / 2);
        go_beyond(&mut optimization, density, &mut |_, _| Ok(()))?
    };
    if settings.is_thorough {
        (point, iterations) = (optimization.point.clone(), optimization.iteration.number);
        ending = if ending.has_converged() && last != Ending::Iterations { ending } else { last };
    }
    let beyond = optimization.point;
    let is_at_wall = is_at_wall(density, &beyond)?;
    let mut lower_modes: Vec<f64> = Vec::new();
    for other in attempts.iter().filter(|other| other.ending.has_converged()) {
        let depth = beyond.log_density - other.height();
        let is_new = depth > lower_modes.last().unwrap_or(&0.0) + SAME_HEIGHT;
        if is_new && has_valley(density, &other.optimization.point, &beyond)? {
            lower_modes.push(depth);
        }
    }
    // An optimisation may be over before the guard has compared any two points.
    target.worker.compare_soon();
    Point::at(target, point.position.clone())?;
    Ok(Peak {
        point,
        ending,
        iterations,
        beyond,
        runaways,
        is_at_wall,
        lower_modes,
        trail,
        gradients,
    })
}

/// Goes on until rounding hides the gains, and gives the coordinates that are running away.
fn go_beyond(
    optimization: &mut Optimization,
    density: &mut dyn Density,
    visit: &mut dyn FnMut(&Optimization, &mut dyn Density) -> Result<(), Stopped>,
) -> Result<(Ending, Vec<usize>), Stopped> {
    optimization.settings = optimization.settings.to_rounding();
    let mut rescalings = 0..MOST_RESCALINGS;
    loop {
        let earlier = optimization.point.position.clone();
        let ending = optimization.run(density, visit)?;
        let runaways = runaways(density, &earlier, &optimization.point)?;
        if !runaways.is_empty() || rescalings.next().is_none() || !optimization.rescale(density)? {
            return Ok((ending, runaways));
        }
    }
}

fn is_at_wall(density: &mut dyn Density, point: &Point) -> Result<bool, Stopped> {
    let nudged = |(at, slope): (&f64, &f64)| at + (1e-9 * at.abs().max(1e-3)).copysign(*slope);
    let position = point.position.iter().zip(&point.gradient).map(nudged).collect();
    Ok(!Point::at(density, position)?.log_density.is_finite())
}
