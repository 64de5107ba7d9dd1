//! The normal distribution that has the density's curvature at its mode.

use stan_linalg::{Matrix, cholesky, first_largest, symmetric_spectrum};

use crate::normal::Factor;
use crate::{Normal, Unfit};

/// Finite differences cannot tell a coordinate that keeps less of its curvature than this, given
/// the others, from one that keeps none.
const LEAST_SHARE: f64 = 1e-10;

/// The names and defaults are CmdStan's.
#[derive(Clone, Debug, PartialEq)]
pub struct Laplace {
    /// Unconstrained. Without one, the mode is found first.
    pub mode: Option<Vec<f64>>,
    pub jacobian: bool,
    pub draws: usize,
    /// Without the log density at the draws there is no Pareto k.
    pub calculate_lp: bool,
}

impl Default for Laplace {
    fn default() -> Laplace {
        Laplace { mode: None, jacobian: true, draws: 1000, calculate_lp: true }
    }
}

impl Normal {
    pub fn at_mode(mode: Vec<f64>, hessian: &Matrix) -> Result<Normal, Unfit> {
        let (order, curvatures) = (mode.len(), hessian.diagonal());
        let is_bad = |index: usize| {
            !(curvatures[index] < 0.0 && hessian.column(index).iter().all(|x| x.is_finite()))
        };
        if let Some(coordinate) = (0..order).find(|&index| is_bad(index)) {
            return Err(Unfit::Flat(coordinate));
        }
        let scales: Vec<f64> = curvatures.iter().map(|curvature| (-curvature).powf(-0.5)).collect();
        let entry =
            |row: usize, other: usize| -hessian.column(other)[row] * scales[row] * scales[other];
        let scaled = || Matrix::from_fn(order, order, entry).items;
        let mut lower = scaled();
        if cholesky(&mut lower, order)
            && lower.iter().step_by(order + 1).all(|x| x * x > LEAST_SHARE)
        {
            let factors = vec![Factor::InverseUpper(lower), Factor::Diagonal(scales)];
            return Ok(Normal { centre: mode, factors });
        }
        let spectrum = symmetric_spectrum(&scaled(), order, true);
        Err(Unfit::Flat(first_largest(spectrum.vectors.column(0).iter().map(|x| x.abs()))))
    }
}
