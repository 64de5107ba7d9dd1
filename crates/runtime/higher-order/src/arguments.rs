//! The arguments of a higher-order call: the function with what it is passed, and the settings.

use std::ops::RangeInclusive;
use std::sync::Arc;

use stan_autodiff::{Domain, Fault, Real};
use stan_functions::elementwise::require_all;
use stan_value::{Callable, Value};

use crate::formula::Map;

/// A function and its trailing arguments, whose recorded numbers are its *parameters*.
pub struct Bound {
    function: Arc<dyn Callable>,
    /// Each trailing argument, and whether it holds parameters. Those belong to the caller's graph,
    /// so they only mark where each call's own numbers go.
    trailing: Vec<(Value, bool)>,
    pub parameters: Vec<Real>,
}

impl Bound {
    pub fn new(function: &Arc<dyn Callable>, trailing: &[Value]) -> Bound {
        let mut parameters = Vec::new();
        let mut note = |argument: &Value| {
            let mut reals = Vec::new();
            argument.append_reals(&mut reals);
            reals.retain(|x| !x.is_constant());
            parameters.extend_from_slice(&reals);
            (argument.clone(), !reals.is_empty())
        };
        let trailing = trailing.iter().map(&mut note).collect();
        Bound { function: function.clone(), trailing, parameters }
    }

    /// The function as a map from the numbers of its `leading` arguments, followed by the
    /// parameters, to exactly `results` numbers.
    pub fn into_map(
        self,
        leading: impl Fn(&[Real]) -> Vec<Value> + Send + Sync + 'static,
        results: usize,
    ) -> Map {
        Arc::new(move |point| {
            let (variables, parameters) = point.split_at(point.len() - self.parameters.len());
            let mut parameters = parameters.iter().copied();
            let mut place =
                |x: Real| if x.is_constant() { x } else { parameters.next().unwrap_or(x) };
            let mut arguments = leading(variables);
            arguments.extend(self.trailing.iter().map(|(argument, varies)| {
                if *varies { argument.map_reals(&mut place) } else { argument.clone() }
            }));
            let found = self.function.call(&arguments, false)?.numbers().into_owned();
            if found.len() == results {
                return Ok(found);
            }
            Err(Fault::size(format!(
                "the function's result has size {}, but the number of unknowns is {results}",
                found.len()
            )))
        })
    }
}

/// A tolerance or a limit. Of a vector of them, the smallest.
pub fn setting(
    arguments: &[Value],
    position: usize,
    domain: Domain,
    role: &str,
) -> Result<f64, Fault> {
    require_all(arguments, position, domain, role)?;
    Ok(arguments[position].numbers().iter().map(|x| x.value()).fold(f64::INFINITY, f64::min))
}

pub fn most_steps(arguments: &[Value], position: usize) -> Result<u64, Fault> {
    const FROM_ONE: Domain = Domain::new(1.0, f64::INFINITY, "1 or more");
    Ok(setting(arguments, position, FROM_ONE, "largest number of steps")? as u64)
}

/// One of a few numbered options.
pub fn choice(
    arguments: &[Value],
    position: usize,
    options: RangeInclusive<i32>,
    role: &str,
) -> Result<i32, Fault> {
    let chosen = arguments[position].as_int();
    if options.contains(&chosen) {
        return Ok(chosen);
    }
    let (first, last) = options.into_inner();
    let message = format!("the {role} is {chosen}, but must be from {first} to {last}");
    Err(Fault::domain(message).at_argument(position))
}
