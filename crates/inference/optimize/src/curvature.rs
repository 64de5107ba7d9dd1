//! The three ways to turn a gradient into a move towards the mode.

use stan_density::{Density, Point, Secant, Secants, Stopped};
use stan_linalg::{Matrix, add_multiple, dot, symmetric_spectrum, times};

use crate::{Algorithm, Optimizer, hessian};

/// Newton's method takes no direction to be flatter than this, once the coordinates are scaled.
const LEAST_CURVATURE: f64 = 1e-12;

pub enum Curvature {
    Limited(LimitedMemory),
    /// The inverse of the negative Hessian, once a move has been made.
    Dense(Option<Vec<f64>>),
    Measured,
}

/// L-BFGS's estimate of the covariance: a diagonal, corrected by the latest secants.
pub struct LimitedMemory {
    pub variances: Vec<f64>,
    pub secants: Secants,
}

impl Curvature {
    pub fn unknown(settings: &Optimizer, dimension: usize) -> Curvature {
        match settings.algorithm {
            Algorithm::Lbfgs => {
                Curvature::Limited(LimitedMemory::new(vec![1.0; dimension], settings))
            }
            Algorithm::Bfgs => Curvature::Dense(None),
            Algorithm::Newton => Curvature::Measured,
        }
    }

    pub fn learn(&mut self, secant: Secant) {
        match self {
            Curvature::Limited(memory) => memory.learn(secant),
            Curvature::Dense(inverse) => {
                let order = secant.moved.len();
                let variance = secant.curvature / dot(&secant.fall, &secant.fall);
                let entry = |index| if index % (order + 1) == 0 { variance } else { 0.0 };
                let diagonal = || (0..order * order).map(entry).collect();
                update_inverse(inverse.get_or_insert_with(diagonal), &secant);
            }
            Curvature::Measured => {}
        }
    }

    /// The move to where the mode seems to be. Absent while nothing is known of the curvature.
    pub fn direction(
        &self,
        density: &mut dyn Density,
        point: &Point,
    ) -> Result<Option<Vec<f64>>, Stopped> {
        let gradient = &point.gradient;
        Ok(match self {
            Curvature::Limited(memory) if memory.secants.newest_first().is_empty() => None,
            Curvature::Limited(memory) => Some(memory.solve(gradient)),
            Curvature::Dense(inverse) => inverse.as_ref().map(|inverse| times(inverse, gradient)),
            Curvature::Measured => newton_step(&hessian(density, &point.position)?, gradient),
        })
    }
}

impl LimitedMemory {
    pub(crate) fn new(variances: Vec<f64>, settings: &Optimizer) -> LimitedMemory {
        LimitedMemory { variances, secants: Secants::new(settings.history_size.max(1)) }
    }

    /// The covariance times a gradient.
    pub fn solve(&self, gradient: &[f64]) -> Vec<f64> {
        let mut direction = gradient.to_vec();
        self.secants.solve(&mut direction, |direction| {
            direction.iter_mut().zip(&self.variances).for_each(|(x, variance)| *x *= variance);
        });
        direction
    }

    /// The diagonal follows Gilbert and Lemaréchal (1989), so it learns each coordinate's scale.
    fn learn(&mut self, secant: Secant) {
        let Secant { moved, fall, curvature } = &secant;
        let (mut predicted, mut length) = (0.0, 0.0);
        for ((variance, moved), fall) in self.variances.iter().zip(moved).zip(fall) {
            predicted += variance * fall * fall;
            length += moved * moved / variance;
        }
        for ((variance, moved), fall) in self.variances.iter_mut().zip(moved).zip(fall) {
            let unexplored = (1.0 - moved * moved / (*variance * length)).max(0.0);
            let updated = curvature / (predicted * unexplored / *variance + fall * fall);
            if updated.is_normal() {
                *variance = updated;
            }
        }
        self.secants.push(secant);
    }
}

fn update_inverse(inverse: &mut [f64], Secant { moved, fall, curvature }: &Secant) {
    let predicted = times(inverse, fall);
    let weight = 1.0 + dot(fall, &predicted) / curvature;
    for (index, column) in inverse.chunks_exact_mut(moved.len()).enumerate() {
        add_multiple(column, (weight * moved[index] - predicted[index]) / curvature, moved);
        add_multiple(column, -moved[index] / curvature, &predicted);
    }
}

/// Where the density curves upwards, it goes uphill as far as if it curved downwards.
fn newton_step(hessian: &Matrix, gradient: &[f64]) -> Option<Vec<f64>> {
    let order = gradient.len();
    let scale =
        |curvature: f64| if curvature.is_normal() { curvature.abs().powf(-0.5) } else { 1.0 };
    let scales: Vec<f64> = hessian.diagonal().into_iter().map(scale).collect();
    let scaled =
        |vector: &[f64]| vector.iter().zip(&scales).map(|(x, by)| x * by).collect::<Vec<_>>();
    let entry =
        |row: usize, column: usize| hessian.column(column)[row] * scales[row] * scales[column];
    let matrix = Matrix::from_fn(order, order, entry);
    matrix.scale()?;
    let (spectrum, gradient) = (symmetric_spectrum(&matrix.items, order, true), scaled(gradient));
    let mut step = vec![0.0; order];
    for (index, value) in spectrum.values.iter().enumerate() {
        let axis = spectrum.vectors.column(index);
        add_multiple(&mut step, dot(axis, &gradient) / value.abs().max(LEAST_CURVATURE), axis);
    }
    Some(scaled(&step))
}
