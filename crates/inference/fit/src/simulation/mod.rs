//! Data sets that a model simulates for itself, and fits of them.
//!
//! A *replicate* is one draw of the parameters with the data that follow from it. The seed and its
//! number decide it, whichever other replicates are made.

mod calibrate;
mod outcome;

use rand::RngExt;
use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Severity};
use stan_engine::{ForwardSampler, Model, NotForward, Observations, Rng, Stop};
use stan_posterior::Draws;
use stan_program::{BlockKind, Origin, VariableId};
use stan_run_options::RunOptions;
use stan_run_options::simulation_codes::{IMPROPER_PRIOR, NOT_SIMULATED};
use stan_value::Value;

use crate::codes::RUNAWAY;
use crate::job::DrawsFrom;
use crate::prior::{by_chains, formulas_of_data, improper, is_in_prior, overflow, random, stopped};
use crate::warnings::whole_model;
use crate::{Job, RunOutcome, Start, run};
pub use outcome::{Replicate, Study};

const REPLICATE_STREAMS: u64 = 4 << 32;
/// A chain that draws one truth goes on for this long after its warm-up.
const DRAWS_BEFORE_TRUTH: usize = 200;

pub struct Simulator<'a> {
    job: &'a Job<'a>,
    observations: Observations,
    prior: Model,
    truths: Truths,
    given: Vec<(VariableId, Value)>,
}

/// Where the parameters' values come from.
enum Truths {
    Given(Vec<f64>),
    Forward(Box<ForwardSampler>),
    Chains,
}

/// A replicate as the text of data files.
pub struct Simulated {
    /// All the data, and after them the parameters.
    pub file: String,
    pub data: String,
    pub truth: String,
    pub seed: u64,
}

impl<'a> Simulator<'a> {
    /// `values` gives some or all of the parameters, and the rest are drawn from the prior. Call it
    /// on a deep stack. With `None`, there is an error among the findings.
    pub fn new(
        job: &'a Job<'a>,
        values: Option<&DataFile>,
        findings: &mut Vec<Diagnostic>,
    ) -> Option<Simulator<'a>> {
        let model = job.model;
        let (given, point) = match values {
            Some(file) => read_given(model, file, findings).map(|(all, at)| (all, Some(at)))?,
            None => (Vec::new(), None),
        };
        let point = point.filter(|_| {
            model.parameter_shapes().iter().all(|(variable, shape)| {
                shape.numbers() == 0 || given.iter().any(|(each, _)| each == variable)
            })
        });
        let observations = model.observations(point.as_deref());
        let observations = observations.map_err(|stop| findings.push(stopped(job, stop))).ok()?;
        if observations.all().is_empty() {
            let message =
                "the program gives no data a distribution, so there is nothing to simulate";
            findings.push(Diagnostic::error(&NOT_SIMULATED, whole_model(model.program()), message));
            return None;
        }
        if let Some(obstacle) = obstacle(&observations) {
            let message = format!("the data cannot be simulated: {}", obstacle.message);
            findings.push(Diagnostic { message, ..obstacle });
            return None;
        }
        findings.extend(formulas_of_data(&observations));
        let prior = observations.prior_model();
        let mut simulator = Simulator { job, observations, prior, truths: Truths::Chains, given };
        simulator.truths = match point {
            Some(point) => Truths::Given(point),
            None => simulator.choose_truths(findings)?,
        };
        Some(simulator)
    }

    fn choose_truths(&mut self, findings: &mut Vec<Diagnostic>) -> Option<Truths> {
        let model = self.job.model;
        self.prior.accelerate(None);
        let errors = match model.forward_sampler(&self.prior, &self.given) {
            Ok(sampler) => {
                findings.extend(overflow(&sampler));
                return Some(Truths::Forward(Box::new(sampler)));
            }
            Err(NotForward::Obstacle { place, reason }) if self.given.is_empty() => {
                findings.push(by_chains(model, place, &reason));
                // One chain cannot show whether chains converge.
                let options = RunOptions { seed: Some(self.job.seed()), ..RunOptions::default() };
                let RunOutcome { mut diagnostics, .. } = self.sample_prior(&options);
                for found in diagnostics.iter_mut().filter(|found| found.code == &RUNAWAY) {
                    let message = format!("the prior is probably improper: {}", found.message);
                    *found = Diagnostic::error(&IMPROPER_PRIOR, found.span, message);
                }
                let has_errors = diagnostics.iter().any(Diagnostic::is_error);
                findings.extend(diagnostics);
                return (!has_errors).then_some(Truths::Chains);
            }
            Err(failure) => self.errors(failure),
        };
        findings.extend(errors);
        None
    }

    fn errors(&self, failure: NotForward) -> Vec<Diagnostic> {
        match failure {
            NotForward::Flat(flat) => improper(flat, ", or a value with --values"),
            NotForward::Stopped(stop) => vec![stopped(self.job, stop)],
            NotForward::Obstacle { place, .. } => {
                let place = place.unwrap_or(whole_model(self.job.model.program()));
                let message = "the parameters that have no given value cannot be drawn exactly";
                let help = "give them values too, above all those that the given ones depend on";
                vec![Diagnostic::error(&NOT_SIMULATED, place, message).with_help(help)]
            }
        }
    }

    fn sample_prior(&self, options: &RunOptions) -> RunOutcome {
        let (model, start) = (&self.prior, Start::Usual);
        self.sample(&Job {
            model,
            options,
            start,
            draws_from: DrawsFrom::Prior,
            ..self.job.clone()
        })
    }

    /// For a job that writes no files.
    fn sample(&self, job: &Job) -> RunOutcome {
        run(job, &mut |_| {}).unwrap_or_else(|error| {
            let place = whole_model(job.model.program());
            let diagnostics = vec![Diagnostic::error(&NOT_SIMULATED, place, error.to_string())];
            RunOutcome { diagnostics, fit: None }
        })
    }

    fn truth(&self, rng: &mut Rng) -> Result<Vec<f64>, Box<Diagnostic>> {
        match &self.truths {
            Truths::Given(point) => return Ok(point.clone()),
            Truths::Forward(sampler) => match sampler.draw(&mut self.prior.worker(), rng) {
                Ok(draw) => return Ok(draw.point),
                Err(NotForward::Obstacle { .. }) if self.given.is_empty() => {}
                Err(failure) => return Err(Box::new(self.errors(failure).swap_remove(0))),
            },
            Truths::Chains => {}
        }
        let outcome = self.sample_prior(&RunOptions {
            chains: Some(1),
            draws: Some(DRAWS_BEFORE_TRUTH),
            seed: Some(rng.random()),
            threads: Some(1),
            ..RunOptions::default()
        });
        let draws = self.draws_of(outcome)?.0;
        parameter_points(&self.prior, &draws).pop().ok_or_else(|| {
            let message = "the prior's chain ended on the edge of a constraint";
            Box::new(Diagnostic::error(&NOT_SIMULATED, whole_model(self.prior.program()), message))
        })
    }

    /// With the warnings of the run, or else its first error.
    fn draws_of(&self, outcome: RunOutcome) -> Result<(Draws, Vec<Diagnostic>), Box<Diagnostic>> {
        match (outcome.diagnostics.iter().find(|found| found.is_error()), outcome.fit) {
            (Some(error), _) => Err(Box::new(error.clone())),
            (None, Some(fit)) => Ok((fit.draws, outcome.diagnostics)),
            (None, None) => Err(self.stopped(Stop::Cancelled)),
        }
    }

    fn stopped(&self, stop: Stop) -> Box<Diagnostic> {
        Box::new(stopped(self.job, stop))
    }

    /// The truth, the model with the simulated data, and the replicate's generator.
    fn replicate(&self, number: u32) -> Result<(Vec<f64>, Model, Rng), Box<Diagnostic>> {
        let mut rng = random(self.job, REPLICATE_STREAMS + u64::from(number));
        let truth = self.truth(&mut rng)?;
        let values = self.observations.worker().simulate(&truth, &mut rng);
        let model = values.and_then(|values| self.observations.with_values(&values));
        Ok((truth, model.map_err(|stop| self.stopped(stop))?, rng))
    }

    pub fn simulate(&self, number: u32) -> Result<Simulated, Box<Diagnostic>> {
        let program = self.job.model.program();
        let mut observed = self.observations.variables().iter().map(|it| &program[it.variable]);
        if let Some(derived) = observed.find(|it| it.origin != Origin::Block(BlockKind::Data)) {
            let message = format!(
                "the model describes `{}`, which is transformed data and has no place in a data file",
                derived.name
            );
            let help = "give the distribution to a variable of the `data` block";
            let error = Diagnostic::error(&NOT_SIMULATED, derived.span, message).with_help(help);
            return Err(Box::new(error));
        }
        let (truth, model, _) = self.replicate(number)?;
        let values = self.job.model.parameter_values(&truth).map_err(|stop| self.stopped(stop))?;
        let name = |variable: VariableId| &*program[variable].name;
        let data = || {
            let variables = program.declarations(BlockKind::Data).map(|it| it.variable);
            variables.filter_map(|variable| Some((name(variable), model.data(variable)?)))
        };
        // A given value is written as it came, and not as its transform rounds it.
        let truth = || {
            self.job.model.parameters().iter().zip(&values).map(|(parameter, value)| {
                let given = self.given.iter().find(|(each, _)| *each == parameter.variable);
                (name(parameter.variable), given.map_or(value, |(_, given)| given))
            })
        };
        Ok(Simulated {
            file: stan_data::to_json(data().chain(truth())),
            data: stan_data::to_json(data()),
            truth: stan_data::to_json(truth()),
            seed: self.job.seed(),
        })
    }
}

type Given = Vec<(VariableId, Value)>;

/// The values in a file, and a point that has them.
fn read_given(
    model: &Model,
    file: &DataFile,
    findings: &mut Vec<Diagnostic>,
) -> Option<(Given, Vec<f64>)> {
    let (program, mut point) = (model.program(), vec![0.0; model.dimension()]);
    // A misspelt name would have its parameter drawn from the prior.
    let unknown = crate::warnings::unused_initial_values(program, file);
    let is_read = unknown.is_empty() && model.read_initial_values(file, &mut point, findings);
    findings.extend(unknown.into_iter().map(|found| Diagnostic {
        severity: Severity::Error,
        message: found.message.replace(", so this initial value is ignored", ""),
        ..found
    }));
    is_read.then_some(())?;
    let read = |(variable, shape): &(VariableId, _)| {
        let declared = &program[*variable];
        let value = file
            .contains(&declared.name)
            .then_some(())
            .and_then(|()| file.read(&declared.name, shape, declared.span, &mut Vec::new()));
        Some((*variable, value?))
    };
    Some((model.parameter_shapes().iter().filter_map(read).collect(), point))
}

/// Why simulated values would not be data from this model. The message has no subject of its own.
pub fn obstacle(observations: &Observations) -> Option<Diagnostic> {
    let error = |place, reason: &str| Diagnostic::error(&NOT_SIMULATED, place, reason);
    let unassigned = observations.gaps().iter().filter(|gap| !is_in_prior(observations, gap));
    if let Some(gap) = observations.replicate_gaps().iter().chain(unassigned).next() {
        return Some(error(gap.statement, &gap.reason));
    }
    let odd = observations.all().iter().find(|each| each.is_censored || each.is_weighted)?;
    let reason = match odd.is_censored {
        true => "some values are censored here, and the program does not say how that comes about",
        false => "this likelihood is weighted, so it is not the distribution of the data",
    };
    Some(error(odd.statement, reason))
}

/// The point of each draw, chain after chain. Empty unless every draw has one.
pub fn parameter_points(model: &Model, draws: &Draws) -> Vec<Vec<f64>> {
    let (columns, count) = (model.columns(), model.parameter_column_count());
    let first = draws.names.iter().take_while(|name| name.ends_with("__")).count();
    let held = draws.names[first..].iter().take(count);
    if !held.eq(columns[..count].iter().map(|column| &column.name)) {
        return Vec::new();
    }
    let rows = draws.chains.iter().flat_map(|chain| chain.values.chunks_exact(draws.names.len()));
    let unconstrain = model.unconstrainer();
    let points = rows.map(|row| unconstrain(&row[first..][..count]).ok());
    points.collect::<Option<_>>().unwrap_or_default()
}
