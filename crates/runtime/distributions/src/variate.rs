//! Single draws, and the standard variates from which the families make theirs.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::{Beta, Binomial, Exp1, Gamma, Open01, Poisson, StandardNormal};
use stan_autodiff::{
    Backward, Domain, Fault, FaultKind, Forward, Kernel, Memory, Real, Rng, is_skipped, is_tracing,
    record_call, show,
};

use crate::family::{Family, Shaping};

#[derive(Clone, Copy)]
pub struct ScalarVariate {
    pub is_integer: bool,
    family: &'static Family,
}

impl ScalarVariate {
    pub(crate) fn of(family: &'static Family) -> Option<ScalarVariate> {
        let can_draw = family.draw.is_some() || family.shaping.is_some();
        can_draw.then_some(ScalarVariate {
            is_integer: family.declared.distribution.is_discrete(),
            family,
        })
    }

    pub fn shaping(&self) -> Option<Shaping> {
        self.family.shaping
    }

    /// Checks the parameters, which are those of the `_rng` function, and pads them.
    #[inline]
    pub fn checked(&self, parameters: impl Iterator<Item = Real>) -> Result<[Real; 3], Fault> {
        let mut padded = [Real::ZERO; 3];
        for (i, (x, check)) in parameters.zip(self.family.declared.checks()).enumerate() {
            x.require(check.domain, check.name)
                .and_then(|()| x.require(Domain::FINITE, check.name))
                .map_err(|fault| fault.at_argument(i))?;
            padded[i] = x;
        }
        if let Some(relation) = self.family.parameter_relation {
            let [a, b, c] = padded;
            relation([Real::ZERO, a, b, c]).map_err(|mut fault| {
                fault.argument = fault.argument.map(|position| position - 1);
                fault
            })?;
        }
        Ok(padded)
    }

    pub fn draw(&self, parameters: &[f64], rng: &mut Rng) -> Result<f64, Fault> {
        let parameters = self.checked(parameters.iter().map(|&x| x.into()))?;
        match (self.family.shaping, self.family.draw) {
            (Some(Shaping { noise, formula }), _) => {
                Ok(formula(noise(rng).into(), parameters).current())
            }
            (_, draw) => draw.map_or(Ok(f64::NAN), |draw| draw(rng, parameters.map(Real::current))),
        }
    }
}

/// A draw that depends on no parameter. A trace records it, so that a plan draws it anew.
pub fn noise(source: fn(&mut Rng) -> f64, rng: &mut Rng) -> Real {
    if !is_tracing() {
        return source(rng).into();
    }
    let drawn = if is_skipped() { 0.0 } else { source(rng) };
    record_call(Arc::new(Noise(source)), &[], &[drawn], Memory::default())[0]
}

struct Noise(fn(&mut Rng) -> f64);

impl Kernel for Noise {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        call.outputs[0] = self.0(generator(call.rng)?);
        Ok(())
    }

    fn backward(&self, _: Backward<'_>) {}

    fn is_random(&self) -> bool {
        true
    }
}

/// One whole draw, from the parameters as inputs.
impl Kernel for ScalarVariate {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        call.outputs[0] = self.draw(call.inputs, generator(call.rng)?)?;
        Ok(())
    }

    fn backward(&self, _: Backward<'_>) {}

    fn is_random(&self) -> bool {
        true
    }
}

fn generator(rng: Option<&mut Rng>) -> Result<&mut Rng, Fault> {
    rng.ok_or_else(|| Fault::new(FaultKind::OffTrace, "there is no generator"))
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
