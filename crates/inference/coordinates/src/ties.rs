//! Soft constraints on a sum, as in `sum(phi) ~ normal(0, 0.001 * N)`.
//!
//! Such a *tie* makes all of a field's effects interact. It is left out of the Hessian, which is
//! then sparse, and the map ends by squeezing the field's mean as the tie would.

use stan_engine::Tie;

/// Takes the ties out of the gradient at a position.
pub fn untie(ties: &[Tie], position: &[f64], gradient: &mut [f64]) {
    for Tie { coordinates, location, scale } in ties {
        let slope = (sum(coordinates, position) - location) / (scale * scale);
        coordinates.iter().for_each(|&it| gradient[it] += slope);
    }
}

fn sum(coordinates: &[usize], values: &[f64]) -> f64 {
    coordinates.iter().map(|&it| values[it]).sum()
}

pub struct Squeeze {
    tie: Tie,
    /// Of the sum's distance from the tie's location. It is also the map's determinant.
    pub factor: f64,
}

impl Squeeze {
    /// `variance` is that of the sum without the tie.
    pub fn new(tie: &Tie, variance: f64) -> Squeeze {
        let factor = (1.0 + variance / tie.scale.powi(2)).sqrt().recip();
        Squeeze { tie: tie.clone(), factor: factor.max(1e-6) }
    }

    pub fn apply(&self, position: &mut [f64]) {
        self.scale_sum(position, self.tie.location, self.factor);
    }

    pub fn undo(&self, position: &mut [f64]) {
        self.scale_sum(position, self.tie.location, self.factor.recip());
    }

    pub fn pull_back(&self, gradient: &mut [f64]) {
        self.scale_sum(gradient, 0.0, self.factor);
    }

    fn scale_sum(&self, values: &mut [f64], origin: f64, factor: f64) {
        let coordinates = &self.tie.coordinates;
        let shift = (factor - 1.0) * (sum(coordinates, values) - origin) / coordinates.len() as f64;
        coordinates.iter().for_each(|&it| values[it] += shift);
    }
}
