//! The algebraic solvers, differentiated by the implicit function theorem.

use stan_autodiff::{Domain, Fault, Forward, Real, call_with};
use stan_functions::elementwise::require_all;
use stan_linalg::Lu;
use stan_solvers::{Equations, RootControl, RootMethod, find_root};
use stan_value::{Registry, Value};

use crate::arguments::{Bound, most_steps, setting};
use crate::formula::{Caller, Formula, pull_back_jacobian};

pub fn register(registry: &mut Registry) {
    for (name, old_name, method, old_steps) in [
        ("solve_newton", "algebra_solver_newton", RootMethod::Newton, 200),
        ("solve_powell", "algebra_solver", RootMethod::Dogleg, 1000),
    ] {
        let default = RootControl { tolerance: 1e-6, most_steps: 200 };
        registry.add(name, move |arguments, _| solve(method, default, arguments, &arguments[2..]));
        registry.add(format!("{name}_tol"), move |arguments, _| {
            solve(method, root_control(arguments, 2)?, arguments, &arguments[5..])
        });
        registry.add(old_name, move |arguments, _| {
            let control = match arguments.len() {
                5 => RootControl { most_steps: old_steps, ..default },
                _ => root_control(arguments, 5)?,
            };
            solve(method, control, arguments, &arguments[2..5])
        });
    }
}

fn root_control(arguments: &[Value], first: usize) -> Result<RootControl, Fault> {
    require_all(arguments, first, Domain::NON_NEGATIVE, "tolerance for the step")?;
    Ok(RootControl {
        tolerance: setting(arguments, first + 1, Domain::NON_NEGATIVE, "function tolerance")?,
        most_steps: most_steps(arguments, first + 2)?,
    })
}

fn solve(
    method: RootMethod,
    control: RootControl,
    arguments: &[Value],
    trailing: &[Value],
) -> Result<Value, Fault> {
    require_all(arguments, 1, Domain::FINITE, "initial guess")?;
    let guess = arguments[1].numbers();
    let n = guess.len();
    if n == 0 {
        return Ok(arguments[1].clone());
    }
    let function = Bound::new(arguments[0].as_function(), trailing);
    let inputs = [&guess[..], &function.parameters].concat();
    let map = function.into_map(|unknowns: &[Real]| vec![Value::vector(unknowns.to_vec())], n);
    let (linearized, plain) = (Formula::with_jacobian(&map, 0..inputs.len()), Formula::new(map));

    let forward = move |call: Forward<'_>| {
        let mut system = System {
            plain: plain.caller(call.inputs.to_vec(), n),
            linearized: linearized.caller(call.inputs.to_vec(), n * (1 + call.inputs.len())),
            derivatives: vec![0.0; n * (1 + call.inputs.len())],
        };
        call.outputs.copy_from_slice(&call.inputs[..n]);
        find_root(&mut system, method, control, call.outputs)?;
        if call.active[n..].contains(&true) {
            let (mut jacobian, mut factors) = (vec![0.0; n * n], Lu::default());
            system.jacobian(call.outputs, &mut jacobian)?;
            factors.factor(&jacobian, n);
            // The root does not move with the guess.
            call.memory.numbers.clear();
            call.memory.numbers.resize(n * n, 0.0);
            call.memory.numbers.extend(system.derivatives[n + n * n..].iter().map(|x| -x));
            factors.solve(&mut call.memory.numbers[n * n..]);
        }
        Ok(())
    };
    call_with(&inputs, n, forward, pull_back_jacobian).map(Value::vector)
}

/// The callers take the unknowns, and then the parameters.
struct System<'a> {
    plain: Caller<'a>,
    linearized: Caller<'a>,
    derivatives: Vec<f64>,
}

impl Equations for System<'_> {
    fn residual(&mut self, at: &[f64], residual: &mut [f64]) -> Result<(), Fault> {
        self.plain.numbers[..at.len()].copy_from_slice(at);
        self.plain.call(residual)
    }

    fn jacobian(&mut self, at: &[f64], jacobian: &mut [f64]) -> Result<(), Fault> {
        self.linearized.numbers[..at.len()].copy_from_slice(at);
        self.linearized.call(&mut self.derivatives)?;
        jacobian.copy_from_slice(&self.derivatives[at.len()..][..jacobian.len()]);
        Ok(())
    }
}
