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

use stan_autodiff::{Fault, Real, Rng};
use stan_distributions::Terms;
use stan_value::{Registry, Value};

use arguments::Arguments;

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
    registry.add(name, move |arguments, context| {
        let mut terms = Terms::new(context.drop_constants);
        density(Arguments(arguments), &mut terms)?;
        Ok(terms.total().into())
    });
}

/// The generator is given constants, as a draw has no derivative.
fn add_generator(
    registry: &mut Registry,
    name: &str,
    generator: impl Fn(Arguments<'_>, &mut Rng) -> Result<Value, Fault> + Send + Sync + 'static,
) {
    registry.add(name, move |arguments, context| {
        let fix = |argument: &Value| argument.map_reals(&mut |x| x.value().into());
        generator(Arguments(&arguments.iter().map(fix).collect::<Vec<Value>>()), context.rng)
    });
}

fn values(numbers: &[Real]) -> Vec<f64> {
    numbers.iter().map(|x| x.value()).collect()
}
