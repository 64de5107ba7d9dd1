//! Single draws, and the standard variates from which the families make theirs.

use std::array::from_fn;

use rand::RngExt;
use rand_distr::{Beta, Binomial, Exp1, Gamma, Open01, Poisson, StandardNormal};
use stan_autodiff::{Domain, Fault, Real, Rng, show};

use crate::family::{Draw, Family};

#[derive(Clone, Copy)]
pub struct ScalarVariate {
    pub is_integer: bool,
    family: &'static Family,
    routine: Draw,
}

impl ScalarVariate {
    pub(crate) fn of(family: &'static Family) -> Option<ScalarVariate> {
        Some(ScalarVariate { is_integer: family.is_integer, family, routine: family.draw? })
    }

    /// Checks the parameters, which are those of the `_rng` function, and draws once.
    pub fn draw(&self, parameters: &[f64], rng: &mut Rng) -> Result<f64, Fault> {
        for (i, (&x, parameter)) in parameters.iter().zip(self.family.parameters).enumerate() {
            let x = Real::from(x);
            x.require(parameter.domain, parameter.role)
                .and_then(|()| x.require(Domain::FINITE, parameter.role))
                .map_err(|fault| fault.at_argument(i))?;
        }
        let [a, b, c] = from_fn(|i| parameters.get(i).copied().unwrap_or(0.0));
        if let Some(relation) = self.family.parameter_relation {
            relation([0.0, a, b, c].map(Real::from)).map_err(|mut fault| {
                fault.argument = fault.argument.map(|position| position - 1);
                fault
            })?;
        }
        (self.routine)(rng, [a, b, c])
    }
}

/// Never 0 or 1.
pub fn uniform(rng: &mut Rng) -> f64 {
    rng.sample(Open01)
}

pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

pub fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

pub fn logistic(rng: &mut Rng) -> f64 {
    let p = uniform(rng);
    (p / (1.0 - p)).ln()
}

/// Of rate 1. A shape that has underflowed gives 0.
pub fn gamma(rng: &mut Rng, shape: f64) -> f64 {
    Gamma::new(shape, 1.0).map_or(0.0, |gamma| rng.sample(gamma))
}

pub fn beta(rng: &mut Rng, a: f64, b: f64) -> f64 {
    Beta::new(a, b).map_or(f64::from(a > b), |beta| rng.sample(beta))
}

pub fn binomial(rng: &mut Rng, trials: f64, p: f64) -> f64 {
    Binomial::new(trials as u64, p).map_or(f64::NAN, |binomial| rng.sample(binomial) as f64)
}

pub fn poisson(rng: &mut Rng, rate: f64) -> Result<f64, Fault> {
    const MOST: f64 = (1 << 30) as f64;
    if !(rate < MOST) {
        return Err(Fault::domain(format!(
            "the expected count is {}, but must be less than 2^30 for the draw to fit in an integer",
            show(rate)
        )));
    }
    Ok(Poisson::new(rate).map_or(0.0, |poisson| rng.sample(poisson)))
}
