//! Checking a model's gradient, and timing its `profile` blocks.

use std::sync::atomic::Ordering;

use stan_diagnostics::Diagnostic;
use stan_engine::{Parameter, Profile, Terms};
use stan_run_options::codes::GRADIENT_MISMATCH;

use crate::stack::DeepStack;
use crate::{Error, Findings, Model};

/// Relative, for a slope above 1.
const TOLERANCE: f64 = 1e-4;

pub struct GradientCheck {
    pub log_density: f64,
    pub gradient: Vec<f64>,
    /// The same by central differences. One is NaN where the model rejects a step.
    pub differences: Vec<f64>,
    /// The coordinates in which they differ by more than rounding explains.
    pub mismatches: Vec<usize>,
    /// A warning for each parameter among those.
    pub findings: Findings,
}

impl Model {
    /// The gradient at a point, beside differences of the log density a `step` to either side.
    pub fn check_gradient(&self, point: &[f64], step: f64) -> Result<GradientCheck, Error> {
        let (mut density, mut gradient) = (self.density(Terms::default())?, vec![0.0; point.len()]);
        let log_density = density.gradient(point, &mut gradient)?;
        let (mut moved, mut unused) = (point.to_vec(), gradient.clone());
        let difference = |coordinate: usize| {
            let [below, above] = [-step, step].map(|step| {
                moved[coordinate] = point[coordinate] + step;
                density.gradient(&moved, &mut unused).unwrap_or(f64::NAN)
            });
            moved[coordinate] = point[coordinate];
            (above - below) / (2.0 * step)
        };
        let differences: Vec<f64> = (0..point.len()).map(difference).collect();
        if self.0.cancel.load(Ordering::Relaxed) {
            return Err(self.error(None));
        }
        let rounding = 100.0 * f64::EPSILON * log_density.abs() / step;
        let differs = |&at: &usize| {
            let tolerance = rounding + TOLERANCE * gradient[at].abs().max(1.0);
            !((gradient[at] - differences[at]).abs() <= tolerance)
        };
        let mismatches: Vec<usize> = (0..point.len()).filter(differs).collect();
        let warning = |parameter: &Parameter| {
            let at = *mismatches.iter().find(|at| parameter.coordinates.contains(at))?;
            let variable = &self.0.engine.program()[parameter.variable];
            let message = format!(
                "the gradient by `{}` is {}, but the log density changes at a rate of {}",
                variable.name, gradient[at], differences[at]
            );
            Some(Diagnostic::warning(&GRADIENT_MISMATCH, variable.span, message))
        };
        let warnings = self.0.engine.parameters().iter().filter_map(warning);
        let findings = self.findings(warnings.chain(density.failures().diagnostics).collect());
        Ok(GradientCheck { log_density, gradient, differences, mismatches, findings })
    }

    /// A name for each coordinate of a point: its parameter's, and its number if that has several.
    pub fn coordinates(&self) -> Vec<String> {
        let names = |parameter: &Parameter| {
            let name = &self.0.engine.program()[parameter.variable].name;
            let count = parameter.coordinates.len();
            (1..=count)
                .map(move |at| if count == 1 { name.to_string() } else { format!("{name} #{at}") })
        };
        self.0.engine.parameters().iter().flat_map(names).collect()
    }

    pub fn has_profiles(&self) -> bool {
        self.0.engine.has_profiles()
    }

    /// Times the `profile` blocks in the evaluator, since a compiled model merges its statements.
    /// It runs transformed data, and a gradient and a draw at each point, for a second at most.
    pub fn profile(&self, points: &[Vec<f64>]) -> Result<Vec<Profile>, Error> {
        points.iter().try_for_each(|point| self.require_point(point))?;
        Ok(DeepStack::new()?.run(|| self.0.engine.profile(points)))
    }
}
