//! What the HTML report plots of an assessment, or of a prior.

use stan_assess::plots::{self, Plots, PriorDraws};
use stan_assess::{Assessment, Fitted, doubts_draws};
use stan_engine::NotForward;
use stan_fit::Fit;

use crate::stack::DeepStack;
use crate::{Error, Model, RunOptions, Sample};

impl Model {
    #[doc(hidden)]
    pub fn assessment_plots(&self, fit: &Fit, assessment: &Assessment) -> Result<Plots, Error> {
        self.with_fitted(&fit.draws, |fitted| {
            let mut plots =
                plots::posterior_plots(fitted, assessment).map_err(|it| self.stopped(it))?;
            let (priors, omission) = self.prior_draws(fitted, assessment);
            plots.priors = priors;
            plots.omissions.extend(omission);
            Ok(plots)
        })
    }

    /// For a fit of [`Model::sample_prior`], which has warned already if nothing can be predicted.
    #[doc(hidden)]
    pub fn prior_plots(&self, fit: &Fit) -> Result<Plots, Error> {
        let (engine, observations) = (&self.0.engine, self.observations(None)?);
        let plots = DeepStack::new()?.run(|| match stan_fit::obstacle(&observations) {
            Some(_) => Ok(Plots::default()),
            None => {
                let points = stan_fit::parameter_points(engine, &fit.draws);
                plots::prior_plots((engine, &observations, self.labels()), &points)
            }
        });
        plots.map_err(|stop| self.stopped(stop))
    }

    /// With a sentence on any that are missing.
    fn prior_draws(
        &self,
        fitted: Fitted,
        assessment: &Assessment,
    ) -> (Vec<PriorDraws>, Option<String>) {
        let wanted = plots::plotted_parameters(fitted, assessment);
        if wanted.is_empty() || fitted.observations.all().is_empty() {
            return (Vec::new(), None);
        }
        let mut prior = fitted.observations.prior_model();
        prior.accelerate(None);
        let (draws, flat) = match plots::exact_prior_draws(fitted, &prior, &wanted) {
            Ok(found) => found,
            Err(NotForward::Stopped(_)) => return (Vec::new(), Some(UNFINISHED.to_owned())),
            Err(_) => match self.prior_draws_by_chains(&prior, &wanted) {
                Some(draws) => (draws, Vec::new()),
                None => return (Vec::new(), Some(UNFINISHED.to_owned())),
            },
        };
        let omission = (!flat.is_empty()).then(|| {
            format!(
                "A flat prior has no plot, nor has one that depends on it: `{}`.",
                flat.join("`, `")
            )
        });
        (draws, omission)
    }

    fn prior_draws_by_chains(
        &self,
        prior: &stan_engine::Model,
        wanted: &[(usize, String)],
    ) -> Option<Vec<PriorDraws>> {
        let variables = wanted.iter().map(|(_, name)| stan_posterior::variable_of(name).to_owned());
        let RunOptions { seed, threads, .. } = self.0.loaded.run;
        let options =
            RunOptions { seed, threads, save: Some(variables.collect()), ..RunOptions::default() };
        let Sample { fit, findings } = self.sample_from(prior, &options, &[], &mut |_| {}).ok()?;
        if findings.diagnostics.iter().any(|found| found.is_error() || doubts_draws(found)) {
            return None;
        }
        let column = |(_, name): &(usize, String)| {
            Some(PriorDraws {
                name: name.clone(),
                draws: fit.draws.column(fit.draws.find(name)?).collect(),
            })
        };
        wanted.iter().map(column).collect()
    }
}

const UNFINISHED: &str =
    "The priors have no plots, since no reliable draws from them were at hand.";
