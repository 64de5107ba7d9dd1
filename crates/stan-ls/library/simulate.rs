//! Simulating a model's data, and calibrating its fits.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use stan_diagnostics::{Diagnostic, FileId};
use stan_fit::{Job, Simulated, Simulator, Study};
use stan_posterior::selects;
use stan_posterior::statistic::LOG_DENSITY;

use crate::{Error, Findings, Model};

const VALUES_FILE: FileId = FileId(u32::MAX - 17);

/// What [`Model::calibrate`] is to do.
#[derive(Clone, Debug)]
pub struct Calibrating {
    /// A data file that gives some or all of the parameters. The rest are drawn from the prior.
    pub values: Option<PathBuf>,
    pub replicates: RangeInclusive<u32>,
    /// The variables or elements to study. None means the parameters and the log density.
    pub choices: Vec<String>,
}

impl Model {
    /// Draws the parameters that the file of `values` does not give, and then the observations.
    /// The model's seed and the replicate's number decide both.
    pub fn simulate(
        &self,
        values: Option<&Path>,
        replicate: u32,
    ) -> Result<(Simulated, Findings), Error> {
        self.with_simulator(values, |simulator, diagnostics| {
            Ok(simulator.simulate(replicate).map_err(|error| diagnostics.push(*error)).ok())
        })
    }

    /// Fits each replicate with the model's own options, and calls `finished` on some thread after
    /// each. An error among the findings says that it was cancelled, or that no fit succeeded.
    pub fn calibrate(
        &self,
        request: &Calibrating,
        finished: &(dyn Fn() + Sync),
    ) -> Result<(Study, Findings), Error> {
        let Calibrating { values, replicates, choices } = request;
        if replicates.is_empty() {
            return Err(Error::Call("a calibration needs at least one replicate".to_owned()));
        }
        let columns = [self.columns(), vec![LOG_DENSITY.to_owned()]].concat();
        if let Some(odd) = choices.iter().find(|it| !columns.iter().any(|name| selects(it, name))) {
            return Err(Error::Call(format!("--pars names `{odd}`, which is not among the draws")));
        }
        self.with_simulator(values.as_deref(), |simulator, diagnostics| {
            let study = simulator.calibrate(replicates.clone(), choices, finished, diagnostics)?;
            diagnostics.extend(self.verdict(&study));
            Ok(Some(study))
        })
    }

    /// Joins calibrations of this model and data, each saved as the command prints it in JSON.
    pub fn join_calibrations(&self, files: &[PathBuf]) -> Result<(Study, Findings), Error> {
        self.with_job(&self.0.loaded.run, &[], self.warnings(), |job, diagnostics| {
            let (design, mut joined) = (Study::design_of(job), None::<Study>);
            for path in files {
                let refusal =
                    |why: &str| Error::Call(format!("cannot join {}: {why}", path.display()));
                let part = Study::from_json(&stan_project::read_source(path)?.text);
                let part = part
                    .ok_or_else(|| refusal("it holds no results of `calibrate --format json`"))?;
                match &mut joined {
                    _ if part.design != design => {
                        return Err(refusal("it is of another program or other data"));
                    }
                    Some(joined) => joined.join(part).map_err(|why| refusal(&why))?,
                    None => joined = Some(part),
                }
            }
            let study = joined.ok_or(Error::Call("there are no files to join".to_owned()))?;
            diagnostics.extend(self.verdict(&study));
            Ok(Some(study))
        })
    }

    fn verdict(&self, study: &Study) -> impl Iterator<Item = Diagnostic> {
        stan_fit::labelled(study.findings(self.0.engine.program()), self.labels())
    }

    fn with_simulator<T>(
        &self,
        values: Option<&Path>,
        work: impl FnOnce(&Simulator, &mut Vec<Diagnostic>) -> Result<Option<T>, Error>,
    ) -> Result<(T, Findings), Error> {
        self.require_bounds()?;
        let mut findings = self.warnings();
        let values = match values
            .map(|path| self.read_values(path, VALUES_FILE, &mut findings))
            .transpose()?
        {
            Some(None) => return Err(Error::Model(findings)),
            values => values.flatten(),
        };
        self.with_job(&self.0.loaded.run, &[], findings, |job: &Job, diagnostics| {
            let simulator = Simulator::new(job, values.as_ref(), diagnostics);
            simulator.map_or(Ok(None), |simulator| work(&simulator, diagnostics))
        })
    }
}
