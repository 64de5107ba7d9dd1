//! The embedded Laplace approximation: its built-ins and their arguments.

mod families;
mod likelihood;
mod mode;

use std::sync::Arc;

use stan_autodiff::{Domain, Fault, Forward, Real, call_with};
use stan_distributions::variate;
use stan_functions::elementwise::require_all;
use stan_functions::memory_limit;
use stan_linalg::{Matrix, add_multiple, times};
use stan_value::{Callable, Context, Registry, Value};

use crate::arguments::{Bound, choice, most_steps, setting};
use crate::formula::{constants, pull_back_jacobian};
use families::Family;
use likelihood::Likelihood;
use mode::{Mode, Search};

const DEFAULT_TOLERANCE: f64 = 1.49012e-8;
const DEFAULT_STEPS: i32 = 500;

type Use = fn(Problem, &mut Context<'_>) -> Result<Value, Fault>;

pub fn register(registry: &mut Registry) {
    let mut add = |name: String, family: Option<Family>, purpose: Use| {
        registry.add(name, move |arguments, context| {
            purpose(Problem::new(family, arguments)?, context)
        });
    };
    for tol in ["", "_tol"] {
        add(format!("laplace_marginal{tol}"), None, marginal);
        add(format!("laplace_latent{tol}_rng"), None, draw);
        add(format!("laplace_latent_solve{tol}"), None, mean_and_factor);
        for family in Family::ALL {
            let name = family.name();
            add(format!("laplace_marginal{tol}_{name}_lpmf"), Some(family), marginal);
            add(format!("laplace_latent{tol}_{name}_rng"), Some(family), draw);
        }
    }
    registry.add("generate_laplace_options", |arguments, _| {
        let guess = match arguments[0] {
            Value::Int(size) => {
                require_all(arguments, 0, Domain::NON_NEGATIVE, "size")?;
                memory_limit::require(size as usize, "the initial guess")?;
                Value::vector(vec![Real::ZERO; size as usize])
            }
            _ => arguments[0].clone(),
        };
        // The solver, the steps of the line search, and whether other solvers may take over.
        let whole_numbers = [DEFAULT_STEPS, 1, 1000, 1].map(Value::Int);
        Ok(Value::tuple([guess, DEFAULT_TOLERANCE.into()].into_iter().chain(whole_numbers)))
    });
}

struct Problem {
    likelihood: Likelihood,
    search: Search,
    /// The initial guess, the prior covariance, and the likelihood's parameters.
    inputs: Vec<Real>,
}

impl Problem {
    fn new(family: Option<Family>, arguments: &[Value]) -> Result<Problem, Fault> {
        let (function, block) = match family {
            None => (Bound::new(arguments[0].as_function(), arguments[1].items()), 2),
            Some(family) => {
                let (function, count): (Arc<dyn Callable>, _) =
                    (Arc::new(family), family.arguments());
                (Bound::new(&function, &arguments[..count]), count)
            }
        };
        let covariance =
            arguments[block + 1].as_function().call(arguments[block + 2].items(), false)?;
        let covariance = covariance.as_matrix();
        let size = covariance.rows;
        if size == 0 || covariance.columns != size {
            let columns = covariance.columns;
            let message = format!(
                "the covariance matrix is {size} by {columns}, but must be square and not empty"
            );
            return Err(Fault::size(message).at_argument(block + 1));
        }
        let block_size = arguments[block].as_int();
        if block_size < 1 || size % block_size as usize != 0 {
            let message = format!(
                "the Hessian's block size is {block_size}, but must divide the number of latent variables, {size}"
            );
            return Err(Fault::size(message).at_argument(block));
        }
        let (guess, search) = match arguments.get(block + 3) {
            Some(options) => read_options(options.items(), size).map_err(|mut fault| {
                fault.element = None;
                fault.at_argument(block + 3)
            })?,
            None => (
                vec![Real::ZERO; size],
                Search { tolerance: DEFAULT_TOLERANCE, most_steps: DEFAULT_STEPS as u64 },
            ),
        };
        let inputs = [&guess[..], &covariance.items, &function.parameters].concat();
        let map = function.into_map(|latent: &[Real]| vec![Value::vector(latent.to_vec())], 1);
        Ok(Problem { likelihood: Likelihood::new(map, size, block_size as usize), search, inputs })
    }

    /// The approximation's mean, and the Cholesky factor of its covariance.
    fn moments(&self) -> Result<(Vec<f64>, Matrix), Fault> {
        let inputs: Vec<f64> = self.inputs.iter().map(|x| x.value()).collect();
        let mode = Mode::find(&self.likelihood, self.search, &inputs)?;
        Ok((mode.latent().to_vec(), mode.covariance_factor()))
    }
}

fn read_options(options: &[Value], size: usize) -> Result<(Vec<Real>, Search), Fault> {
    let guess = options[0].numbers().into_owned();
    if guess.len() != size {
        let found = guess.len();
        let message = format!(
            "the initial guess has {found} elements, but there are {size} latent variables"
        );
        return Err(Fault::size(message));
    }
    require_all(options, 0, Domain::FINITE, "initial guess")?;
    let tolerance = setting(options, 1, Domain::NON_NEGATIVE, "tolerance")?;
    choice(options, 3, 1..=3, "solver")?;
    require_all(options, 4, Domain::NON_NEGATIVE, "number of steps in the line search")?;
    Ok((guess, Search { tolerance, most_steps: most_steps(options, 2)? }))
}

fn marginal(problem: Problem, _: &mut Context<'_>) -> Result<Value, Fault> {
    let Problem { likelihood, search, inputs } = problem;
    let forward = move |call: Forward<'_>| {
        let mode = Mode::find(&likelihood, search, call.inputs)?;
        call.outputs[0] = mode.log_marginal();
        if call.active.contains(&true) {
            call.memory.numbers = mode.gradient()?;
        }
        Ok(())
    };
    Ok(call_with(&inputs, 1, forward, pull_back_jacobian)?[0].into())
}

fn draw(problem: Problem, context: &mut Context<'_>) -> Result<Value, Fault> {
    let (mut latent, factor) = problem.moments()?;
    let noise: Vec<f64> = latent.iter().map(|_| variate::normal(context.rng)).collect();
    add_multiple(&mut latent, 1.0, &times(&factor.items, &noise));
    Ok(Value::vector(constants(&latent)))
}

fn mean_and_factor(problem: Problem, _: &mut Context<'_>) -> Result<Value, Fault> {
    let (mean, factor) = problem.moments()?;
    Ok(Value::tuple([Value::vector(constants(&mean)), Value::matrix(factor.map(Real::from))]))
}
