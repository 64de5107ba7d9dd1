//! What `stan-ls cmdstan` needs beyond the library's documented use.

use stan_fit::{Control, Job};
use stan_run_options::{Init, RunOptions};

use crate::{Error, Model, Sample};

#[doc(hidden)]
impl Model {
    pub fn engine(&self) -> &stan_engine::Model {
        &self.0.engine
    }

    /// Samples with exactly these options, and a start for each chain in place of the control's.
    pub fn sample_under(
        &self,
        mut control: Control<'_>,
        options: &RunOptions,
        inits: &[Option<Init>],
    ) -> Result<Sample, Error> {
        let mut findings = self.warnings();
        for (init, number) in inits.iter().zip(0..) {
            match self.start(init.as_ref(), number, &mut findings)? {
                Some(start) => control.starts.push(start),
                None => return Err(Error::Model(findings)),
            }
        }
        let sampled = self.with_job(options, &[], findings, |job, diagnostics| {
            let job = Job { control: Some(&control), ..job.clone() };
            let outcome = self.run_reviewed(&job, &mut |_| {})?;
            diagnostics.extend(outcome.diagnostics);
            Ok(outcome.fit)
        });
        sampled.map(|(fit, findings)| Sample { fit, findings })
    }
}
