//! The log likelihood of the latent variables, and its derivatives up to the third.

use std::sync::Arc;

use stan_autodiff::{Fault, Graph, Real, input, symbolic_gradient, value_and_gradient};
use stan_linalg::add_multiple;
use stan_solvers::largest;

use crate::formula::{Formula, Map, as_constants, constants, opaque};

/// Its *point* is the latent variables followed by the parameters.
pub struct Likelihood {
    pub size: usize,
    /// The Hessian by the latent variables is 0 outside diagonal blocks of this size.
    pub block: usize,
    value: Formula,
    /// The gradient's first and second directional derivatives. Each takes the point and a
    /// direction.
    along: [Formula; 2],
}

impl Likelihood {
    pub fn new(map: Map, size: usize, block: usize) -> Likelihood {
        let along = [1, 2].map(|order| {
            let map = map.clone();
            Formula::new(Arc::new(move |inputs| {
                let (point, direction) = inputs.split_at(inputs.len() - size);
                match (as_constants(point), as_constants(direction)) {
                    (Some(point), Some(direction)) => {
                        numbers_along(&map, &point, &direction, order)
                    }
                    _ => formulas_along(&map, point, direction, order)?.ok_or_else(opaque),
                }
            }))
        });
        Likelihood { size, block, value: Formula::new(map), along }
    }

    pub fn value(&self, point: &[f64]) -> Result<f64, Fault> {
        let mut value = [0.0];
        self.value.run(point, &mut value).map(|()| value[0])
    }

    /// The gradient, and its derivative of order 1 or 2 along a direction of the latent variables.
    pub fn along(
        &self,
        point: &[f64],
        direction: &[f64],
        order: usize,
    ) -> Result<[Vec<f64>; 2], Fault> {
        let mut gradient = vec![0.0; 2 * point.len()];
        self.along[order - 1].run(&[point, direction].concat(), &mut gradient)?;
        let derivative = gradient.split_off(point.len());
        Ok([gradient, derivative])
    }
}

/// `None` where the function calls something that has only a first derivative.
fn formulas_along(
    map: &Map,
    point: &[Real],
    direction: &[Real],
    order: usize,
) -> Result<Option<Vec<Real>>, Fault> {
    let value = map(point)?[0];
    let differentiate = |gradient: Vec<Real>, _| {
        let seeds: Vec<(Real, Real)> =
            gradient.into_iter().zip(direction.iter().copied()).collect();
        symbolic_gradient(&seeds, point)
    };
    Ok(symbolic_gradient(&[(value, Real::ONE)], point).and_then(|gradient| {
        let derivative = (0..order).try_fold(gradient.clone(), differentiate)?;
        Some([gradient, derivative].concat())
    }))
}

/// Five-point differences of the first and second order, times 12.
const STENCILS: [[f64; 5]; 2] = [[1.0, -8.0, 0.0, 8.0, -1.0], [-1.0, 16.0, -30.0, 16.0, -1.0]];
/// Balances their error against rounding, for latent variables that act on a scale of about 1.
const DIFFERENCE_STEP: f64 = 4e-3;

/// From formulas on a tape if there are any, and otherwise from differences of the exact gradient.
fn numbers_along(
    map: &Map,
    point: &[f64],
    direction: &[f64],
    order: usize,
) -> Result<Vec<Real>, Fault> {
    let mut tape = Graph::tape();
    let exact = tape.record(|| {
        let point: Vec<Real> = point.iter().map(|&x| input(x)).collect();
        formulas_along(map, &point, &constants(direction), order)
    })?;
    if let Some(exact) = exact {
        return Ok(exact.into_iter().map(|x| tape.value(x).into()).collect());
    }
    let step = DIFFERENCE_STEP / largest(direction.iter().copied()).max(1e-100);
    let (mut gradient, mut derivative) = (Vec::new(), vec![0.0; point.len()]);
    for (offset, weight) in (-2..=2).zip(STENCILS[order - 1]) {
        let mut moved = point.to_vec();
        add_multiple(&mut moved, f64::from(offset) * step, direction);
        let (_, there) = value_and_gradient(&moved, |point| Ok(map(point)?[0]))?;
        add_multiple(&mut derivative, weight / (12.0 * step.powi(order as i32)), &there);
        if offset == 0 {
            gradient = there;
        }
    }
    Ok(constants(&[gradient, derivative].concat()))
}
