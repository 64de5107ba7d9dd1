//! Drawing from an approximation in place of Markov chains.

mod fitting;
mod header;
mod paths;

use std::sync::atomic::Ordering;
use std::time::Instant;

use rand::SeedableRng;
use stan_approximate::{Ascent, Draw, Family, Laplace, Normal, PathStep, Pathfinder, Variational};
use stan_density::Stopped;
use stan_diagnostics::Diagnostic;
use stan_engine::{Rng, Terms};
use stan_optimize::{Ending, Optimizer};
use stan_posterior::csv::Header;
use stan_posterior::{Chain, Draws, Method, Summary, statistic};
use stan_run_options::{Approximate, RunOptions};

use crate::chains::{ChainSlot, GENERATING_STREAMS, Setup};
use crate::run::interruption;
use crate::target::Target;
use crate::{Effort, FileError, Fit, RunOutcome, Start, labelled, warnings};

#[derive(Clone, Debug, PartialEq)]
pub enum Approximation {
    Laplace(Laplace),
    Pathfinder(Pathfinder),
    Variational(Variational),
}

/// What an approximation found besides its draws.
#[derive(Clone, Debug)]
pub enum Details {
    /// At the mode. The Hessian is stored by columns.
    Laplace {
        log_density: f64,
        gradient: Vec<f64>,
        hessian: Vec<f64>,
    },
    Pathfinder(Vec<PathDetails>),
    /// `mean` is laid out as a draw.
    Variational {
        mean: Vec<f64>,
        ascent: Ascent,
    },
}

#[derive(Clone, Debug)]
pub struct PathDetails {
    pub id: u32,
    pub steps: Vec<PathStep>,
    /// Among the steps. Absent where the path gave no approximation.
    pub best: Option<usize>,
    pub ending: Ending,
    /// The path's own draws, if they are saved.
    pub values: Vec<f64>,
}

impl Approximation {
    /// As `run` has it, with as many paths as the options have chains.
    pub fn usual(method: Approximate, options: &RunOptions) -> Approximation {
        let draws = options.draws();
        let variational = |family| {
            let usual = Variational::default();
            Approximation::Variational(Variational {
                family,
                draws,
                grad_samples: 4,
                tol_rel_obj: 1e-4,
                ..usual
            })
        };
        match method {
            Approximate::Laplace => Approximation::Laplace(Laplace { draws, ..Laplace::default() }),
            Approximate::Meanfield => variational(Family::MeanField),
            Approximate::Fullrank => variational(Family::FullRank),
            Approximate::Pathfinder => {
                let usual = Pathfinder {
                    paths: options.chains(),
                    path_draws: draws,
                    draws,
                    ..Pathfinder::default()
                };
                let optimizer = Optimizer { history_size: 16, ..usual.optimizer };
                Approximation::Pathfinder(Pathfinder { optimizer, ..usual })
            }
        }
    }

    pub fn method(&self) -> Method {
        match self {
            Approximation::Laplace(_) => Method::Laplace,
            Approximation::Pathfinder(_) => Method::Pathfinder,
            Approximation::Variational(_) => Method::Variational,
        }
    }

    /// How many it gives, unless a path fails.
    pub fn draws(&self) -> usize {
        match self {
            Approximation::Laplace(laplace) => laplace.draws,
            Approximation::Pathfinder(paths) if paths.resamples() => paths.draws,
            Approximation::Pathfinder(paths) => paths.paths.saturating_mul(paths.path_draws),
            Approximation::Variational(variational) => variational.draws,
        }
    }

    /// As CmdStan's columns have them.
    pub(crate) fn terms(&self) -> Terms {
        match self {
            Approximation::Laplace(laplace) => {
                Terms { jacobian: laplace.jacobian, constants: false }
            }
            _ => Terms { jacobian: true, constants: true },
        }
    }

    pub(crate) fn statistics(&self) -> &'static [&'static str] {
        use statistic::{LOG_APPROXIMATION, LOG_DENSITY, LOG_G, LOG_P, LOG_Q, PATH};
        match self {
            Approximation::Laplace(_) => &[LOG_P, LOG_Q],
            Approximation::Pathfinder(_) => &[LOG_APPROXIMATION, LOG_DENSITY, PATH],
            Approximation::Variational(_) => &[LOG_DENSITY, LOG_P, LOG_G],
        }
    }
}

/// Draws of one normal distribution.
struct Component {
    normal: Normal,
    draws: Vec<Draw>,
    /// What a draw's kernel lacks of its log density.
    log_constant: f64,
    path: u32,
}

/// An approximation whose draws are chosen, and not yet turned into the model's values.
struct Fitted {
    components: Vec<Component>,
    /// A component, and one of its draws.
    chosen: Vec<(usize, usize)>,
    pareto_k: Option<f64>,
    details: Details,
    warnings: Vec<Diagnostic>,
    gradients: u64,
}

/// The errors that ended the work. There are none where it was cancelled.
type Failed = Vec<Diagnostic>;

/// Turns points into rows of a run's held columns.
struct Rows<'a> {
    setup: &'a Setup<'a>,
    target: Target<'a>,
    random: Rng,
}

impl Rows<'_> {
    fn append(
        &mut self,
        statistics: &[f64],
        at: &[f64],
        rows: &mut Vec<f64>,
    ) -> Result<(), Stopped> {
        let mut values = self.target.values(at, &mut self.random)?;
        self.setup.columns.select(&mut values, 0);
        rows.extend(statistics.iter().chain(&values));
        Ok(())
    }

    fn append_draw(
        &mut self,
        of: &Component,
        draw: &Draw,
        rows: &mut Vec<f64>,
    ) -> Result<(), Stopped> {
        let (log_p, log_q) = (draw.log_density, draw.log_kernel);
        let statistics: &[f64] = match self.setup.job.method() {
            Method::Laplace => &[log_p, log_q],
            Method::Variational => &[0.0, log_p, log_q],
            _ => &[log_q + of.log_constant, log_p, of.path.into()],
        };
        self.append(statistics, &of.normal.position(draw), rows)
    }

    fn fill(&mut self, fitted: &mut Fitted, slot: &mut ChainSlot) -> Result<(), Stopped> {
        let Fitted { components, chosen, details, .. } = fitted;
        for &(component, draw) in &*chosen {
            let component = &components[component];
            self.append_draw(component, &component.draws[draw], &mut slot.values)?;
            slot.counter.advance();
        }
        match details {
            Details::Variational { mean, .. } => {
                self.append(&[0.0; 3], &components[0].normal.centre, mean)?;
            }
            // Only a path that is saved keeps its positions.
            Details::Pathfinder(paths) => {
                let saved = paths.iter_mut().filter(|path| path.best.is_some());
                for (path, component) in saved.zip(&*components) {
                    for draw in
                        component.draws.iter().filter(|_| !path.steps[0].position.is_empty())
                    {
                        self.append_draw(component, draw, &mut path.values)?;
                    }
                }
            }
            Details::Laplace { .. } => {}
        }
        Ok(())
    }
}

/// `None` where a plan was found to disagree with the evaluator. `starts` may give each path its own.
pub(crate) fn draw(
    setup: &Setup,
    approximation: &Approximation,
    starts: &[Start],
    mut slot: ChainSlot,
) -> Result<Option<RunOutcome>, FileError> {
    let (&Setup { job, model, halt, .. }, prepared) = (setup, Instant::now());
    let disagreements = model.disagreements().len();
    let mut rows =
        Rows { setup, target: target(setup, &job.start), random: Rng::seed_from_u64(job.seed()) };
    rows.random.set_stream(GENERATING_STREAMS + u64::from(slot.id));
    let fitted = fitting::fit(setup, approximation, starts, slot.counter).and_then(|mut fitted| {
        let filled = rows.fill(&mut fitted, &mut slot);
        filled.map(|()| fitted).map_err(|Stopped| std::mem::take(&mut rows.target.errors))
    });
    if model.disagreements().len() > disagreements {
        return Ok(None);
    }
    let Fitted { pareto_k, details, warnings: mut found, gradients, .. } = match fitted {
        Ok(fitted) => fitted,
        Err(mut diagnostics) => {
            if diagnostics.is_empty() && halt.cancelled.load(Ordering::Relaxed) {
                diagnostics.push(interruption(model.program(), job.options, 0));
            }
            let diagnostics = labelled(diagnostics, job.labels).collect();
            return Ok(Some(RunOutcome { diagnostics, fit: None }));
        }
    };
    let sample_seconds = prepared.elapsed().as_secs_f64();
    if let Some(file) = &mut slot.file {
        let header = Header {
            model: job.name,
            names: &setup.names[..setup.columns.saved],
            chain: slot.id,
            seed: job.seed(),
            observations: setup.observations,
            labels: job.labels,
            provenance: setup.provenance,
            inference: header::inference(approximation, pareto_k),
        };
        let mean = if let Details::Variational { mean, .. } = &details { &mean[..] } else { &[] };
        let mut lines =
            [mean, &slot.values].into_iter().flat_map(|it| it.chunks(setup.columns.held));
        file.start(&header)
            .and_then(|()| lines.try_for_each(|line| file.draw(&line[..setup.columns.saved])))
            .and_then(|()| file.finish(&[("Approximation", sample_seconds)]))
            .map_err(|error| FileError::new("write", &file.path, &error))?;
    }

    let chains = vec![Chain { id: slot.id, values: slot.values, e_bfmi: None }];
    let mut draws = Draws {
        method: job.method(),
        names: setup.names.to_vec(),
        labels: job.labels.clone(),
        chains,
    };
    let mut summary = Summary { pareto_k, ..Summary::of(&draws, job.probabilities) };
    found.extend(warnings::failures([&rows.target.worker]));
    found.push(warnings::approximation(&draws, pareto_k, warnings::whole_model(model.program())));
    let unsaved = setup.columns.keep_saved(&mut draws, &mut summary);
    let effort = Effort {
        gradient_evaluations: gradients,
        warmup: 0,
        transitions: 1,
        prepare_seconds: (prepared - job.started).as_secs_f64(),
        sample_seconds,
        total_seconds: job.started.elapsed().as_secs_f64(),
    };
    let fit = Fit {
        draws,
        summary,
        unsaved,
        observations: setup.observations.clone(),
        provenance: setup.provenance.clone(),
        seed: Some(job.seed()),
        effort: Some(effort),
        details: Some(details),
    };
    Ok(Some(RunOutcome { diagnostics: labelled(found, job.labels).collect(), fit: Some(fit) }))
}

fn target<'a>(setup: &Setup<'a>, start: &'a Start) -> Target<'a> {
    Target::new(setup.model, start, setup.halt, "the approximation")
}
