//! Multivariate distributions, regression densities and hidden Markov models.

mod arguments;
mod categories;
mod covariances;
mod elliptical;
mod hidden_markov;
mod ordinal;
mod regressions;
mod state_space;
#[cfg(test)]
mod tests;

use crate::Terms;
use stan_autodiff::{Fault, FaultKind, Real, Rng, abandon_trace, is_tracing};
use stan_signatures::{Trait, has_trait};
use stan_value::{Registry, Value};

use arguments::{Arguments, Declarations};

pub fn register(registry: &mut Registry) {
    categories::register(registry);
    covariances::register(registry);
    elliptical::register(registry);
    hidden_markov::register(registry);
    ordinal::register(registry);
    regressions::register(registry);
    state_space::register(registry);
}

fn add_density(
    registry: &mut Registry,
    name: &str,
    density: impl Fn(Arguments<'_>, &mut Terms) -> Result<(), Fault> + Send + Sync + 'static,
) {
    let declarations = Declarations::of(name);
    registry.add(name, move |arguments, context| {
        let mut terms = Terms::new(context.drop_constants);
        density(Arguments(arguments, declarations), &mut terms)?;
        Ok(terms.total().into())
    });
}

/// Each number in the last argument of a draw that shapes noise costs a few nodes in every draw's trace.
const MOST_TRACED: usize = 64;

fn add_generator(
    registry: &mut Registry,
    name: &str,
    generator: impl Fn(Arguments<'_>, &mut Rng) -> Result<Value, Fault> + Send + Sync + 'static,
) {
    let shapes_noise = has_trait(name, Trait::ShapesNoise);
    let declarations = Declarations::of(name);
    registry.add(name, move |arguments, context| {
        let arguments = Arguments(arguments, declarations);
        if shapes_noise && arguments.count(arguments.0.len() - 1) > MOST_TRACED && is_tracing() {
            abandon_trace();
            return Err(Fault::new(FaultKind::OffTrace, "the draw is too large to trace"));
        }
        generator(arguments, context.rng)
    });
}

fn values(numbers: &[Real]) -> Vec<f64> {
    numbers.iter().map(|x| x.value()).collect()
}
