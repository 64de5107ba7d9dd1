//! From an unconstrained point to the parameters' values, and back.

use stan_autodiff::{Fault, Real};
use stan_diagnostics::{Diagnostic, Severity};
use stan_program::BlockKind;

use crate::codes::diagnostic;
use crate::model::Model;

fn as_error(fault: Fault) -> Box<Diagnostic> {
    Box::new(diagnostic(&fault, Severity::Error))
}

impl Model {
    /// How many of a draw's columns, from the first, are the parameters'.
    pub fn parameter_column_count(&self) -> usize {
        self.outputs[..self.parameters().len()].iter().map(|(_, shape)| shape.numbers()).sum()
    }

    /// The parameters' columns at a point.
    pub fn constrain(&self, point: &[f64]) -> Result<Vec<f64>, Box<Diagnostic>> {
        let (mut rng, mut numbers) = (self.fixed_rng(), Vec::new());
        let mut evaluator = self.quiet_evaluator(&mut rng);
        for (declaration, parameter) in
            self.program().declarations(BlockKind::Parameters).zip(self.parameters())
        {
            let coordinates = Real::constants(&point[parameter.coordinates.clone()]);
            evaluator.constrain(declaration, &coordinates).map_err(as_error)?;
            numbers.extend_from_slice(&evaluator.variable(declaration.variable).numbers());
        }
        let positions = self.column_positions().into_iter().take(numbers.len());
        Ok(positions.map(|position| numbers[position].current()).collect())
    }

    /// The point at which the parameters have these columns. It is infinite where a value lies on
    /// the edge of its constraint.
    pub fn unconstrain(&self, columns: &[f64]) -> Result<Vec<f64>, Box<Diagnostic>> {
        self.unconstrain_at(columns, &self.column_positions(), false)
    }

    /// As [`Model::unconstrain`] for many draws, which may have been saved with few digits.
    pub fn unconstrainer(&self) -> impl Fn(&[f64]) -> Result<Vec<f64>, Box<Diagnostic>> + Sync {
        let positions = self.column_positions();
        move |columns| {
            self.unconstrain_at(columns, &positions, false)
                .or_else(|_| self.unconstrain_at(columns, &positions, true))
        }
    }

    fn unconstrain_at(
        &self,
        columns: &[f64],
        positions: &[usize],
        is_rounded: bool,
    ) -> Result<Vec<f64>, Box<Diagnostic>> {
        let mut numbers = vec![Real::NAN; columns.len()];
        for (&column, &position) in columns.iter().zip(positions) {
            numbers[position] = Real::constant(column);
        }
        let (mut rng, mut numbers, mut point) = (self.fixed_rng(), numbers.into_iter(), Vec::new());
        let mut evaluator = self.quiet_evaluator(&mut rng);
        for (declaration, (_, shape)) in
            self.program().declarations(BlockKind::Parameters).zip(&self.outputs)
        {
            let mut value = shape.fill(&mut || numbers.next().unwrap_or(Real::NAN));
            if is_rounded {
                value = crate::rounded::restored(&value, declaration.ty.constraint());
            }
            evaluator.set(declaration.variable, value.clone());
            if let Some(broken) = evaluator.broken_constraint(declaration).map_err(as_error)? {
                return Err(as_error(broken.fault));
            }
            let coordinates = evaluator.unconstrain(declaration, &value).map_err(as_error)?;
            point.extend(coordinates.iter().map(|coordinate| coordinate.current()));
        }
        Ok(point)
    }
}
