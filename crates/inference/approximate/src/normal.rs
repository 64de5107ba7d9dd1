//! A normal distribution as a map from standard normal noise, and its draws.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use stan_density::{Density, Random, Stopped, evaluate};
use stan_linalg::{add_multiple, dot, solve_lower, solve_lower_transposed};

use crate::Unfit;

/// How many draws in a row the density may reject.
const MOST_REJECTIONS: usize = 1000;

/// A square matrix, in a form that is cheap to multiply by.
#[derive(Clone)]
pub(crate) enum Factor {
    Diagonal(Vec<f64>),
    /// The identity plus `left` times the transpose of `right`.
    RankOne {
        left: Vec<f64>,
        right: Vec<f64>,
    },
    /// By columns.
    Lower(Vec<f64>),
    /// The inverse of the transpose of this lower triangle.
    InverseUpper(Vec<f64>),
}

impl Factor {
    pub fn multiply(&self, vector: &mut [f64]) {
        let order = vector.len();
        match self {
            Factor::Diagonal(scales) => vector.iter_mut().zip(scales).for_each(|(x, by)| *x *= by),
            Factor::RankOne { left, right } => add_multiple(vector, dot(right, vector), left),
            Factor::Lower(lower) => {
                for column in (0..order).rev() {
                    let weight = std::mem::take(&mut vector[column]);
                    let entries = &lower[column * order..][column..order];
                    add_multiple(&mut vector[column..], weight, entries);
                }
            }
            Factor::InverseUpper(lower) => solve_lower_transposed(lower, order, vector),
        }
    }

    pub fn multiply_transposed(&self, vector: &mut [f64]) {
        let order = vector.len();
        match self {
            Factor::Diagonal(_) => self.multiply(vector),
            Factor::RankOne { left, right } => add_multiple(vector, dot(left, vector), right),
            Factor::Lower(lower) => {
                for column in 0..order {
                    vector[column] =
                        dot(&lower[column * order..][column..order], &vector[column..]);
                }
            }
            Factor::InverseUpper(lower) => solve_lower(lower, order, vector),
        }
    }

    fn log_determinant(&self, order: usize) -> f64 {
        let of_triangle = |lower: &[f64]| lower.iter().step_by(order + 1).map(|x| x.ln()).sum();
        match self {
            Factor::Diagonal(scales) => scales.iter().map(|scale| scale.ln()).sum(),
            Factor::RankOne { left, right } => dot(left, right).ln_1p(),
            Factor::Lower(lower) => of_triangle(lower),
            Factor::InverseUpper(lower) => -of_triangle(lower),
        }
    }
}

#[derive(Clone)]
pub struct Normal {
    pub centre: Vec<f64>,
    /// Noise is multiplied by each in turn.
    pub(crate) factors: Vec<Factor>,
}

/// It holds the seed of its noise and not its position, so that many draws take little memory.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub seed: u64,
    /// NaN where it was not asked for.
    pub log_density: f64,
    /// The approximation's log density, less its value at the centre.
    pub log_kernel: f64,
}

pub(crate) fn noise(random: &mut Random, dimension: usize) -> Vec<f64> {
    (0..dimension).map(|_| random.sample(StandardNormal)).collect()
}

impl Normal {
    /// Half that of the covariance.
    pub fn log_determinant(&self) -> f64 {
        self.factors.iter().map(|factor| factor.log_determinant(self.centre.len())).sum()
    }

    /// The log density at the centre.
    pub fn log_peak(&self) -> f64 {
        -self.log_determinant() - 0.5 * self.centre.len() as f64 * std::f64::consts::TAU.ln()
    }

    pub(crate) fn transform(&self, noise: &mut [f64]) {
        self.factors.iter().for_each(|factor| factor.multiply(noise));
        add_multiple(noise, 1.0, &self.centre);
    }

    /// Turns a gradient by the position into one by the noise.
    pub(crate) fn whiten(&self, gradient: &[f64]) -> Vec<f64> {
        let mut whitened = gradient.to_vec();
        self.factors.iter().rev().for_each(|factor| factor.multiply_transposed(&mut whitened));
        whitened
    }

    /// In standard deviations, for a density of this shape that has this gradient.
    pub fn distance_to_summit(&self, gradient: &[f64]) -> f64 {
        let whitened = self.whiten(gradient);
        dot(&whitened, &whitened).sqrt()
    }

    pub fn position(&self, draw: &Draw) -> Vec<f64> {
        self.position_and_kernel(draw.seed).0
    }

    fn position_and_kernel(&self, seed: u64) -> (Vec<f64>, f64) {
        let mut position = noise(&mut Random::seed_from_u64(seed), self.centre.len());
        let log_kernel = -0.5 * dot(&position, &position);
        self.transform(&mut position);
        (position, log_kernel)
    }

    fn draw(&self, density: &mut dyn Density, seed: u64) -> Result<Option<Draw>, Stopped> {
        let (position, log_kernel) = self.position_and_kernel(seed);
        let log_density = evaluate(density, &position, &mut vec![0.0; position.len()])?;
        Ok(log_density.is_finite().then_some(Draw { seed, log_density, log_kernel }))
    }

    /// Draws, and the share of all tries that they are: one that the density rejects is made again.
    pub fn draws(
        &self,
        density: &mut dyn Density,
        random: &mut Random,
        count: usize,
    ) -> Result<(Vec<Draw>, f64), Unfit> {
        let (mut draws, mut tries, mut rejections) = (Vec::new(), 0u64, 0);
        while draws.len() < count {
            let draw = self.draw(density, random.random())?;
            (tries, rejections) = (tries + 1, if draw.is_some() { 0 } else { rejections + 1 });
            if rejections == MOST_REJECTIONS {
                return Err(Unfit::Rejected);
            }
            draws.extend(draw);
        }
        Ok((draws, count as f64 / tries as f64))
    }

    /// Draws that the density has not seen.
    pub fn unchecked_draws(&self, random: &mut Random, count: usize) -> Vec<Draw> {
        let draw = |seed| Draw {
            seed,
            log_density: f64::NAN,
            log_kernel: self.position_and_kernel(seed).1,
        };
        (0..count).map(|_| draw(random.random())).collect()
    }

    /// The evidence lower bound of the part that the density does not reject. Approximations that
    /// are scored with one seed share their noise, so that it cancels when they are compared.
    pub(crate) fn elbo(
        &self,
        density: &mut dyn Density,
        seed: u64,
        count: usize,
    ) -> Result<f64, Stopped> {
        let (log_peak, mut random) = (self.log_peak(), Random::seed_from_u64(seed));
        if !log_peak.is_finite() {
            return Ok(f64::NEG_INFINITY);
        }
        let (mut sum, mut accepted) = (0.0, 0.0);
        for _ in 0..count {
            if let Some(draw) = self.draw(density, random.random())? {
                (sum, accepted) = (sum + draw.log_density - draw.log_kernel, accepted + 1.0);
            }
        }
        let elbo = sum / accepted - log_peak + (accepted / count as f64).ln();
        Ok(if elbo.is_finite() { elbo } else { f64::NEG_INFINITY })
    }
}
