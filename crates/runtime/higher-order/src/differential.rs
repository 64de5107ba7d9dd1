//! The built-ins for ordinary and algebraic differential equations, old and new.

use std::sync::Arc;

use stan_autodiff::{Domain, Fault, Kernel, Real, call, show};
use stan_functions::elementwise::require_all;
use stan_solvers::{CASH_KARP, DORMAND_PRINCE, StepControl};
use stan_value::{Registry, Value};

use crate::adjoint::{Adjoint, BackwardPass};
use crate::arguments::{Bound, choice, most_steps, setting};
use crate::evolution::{Evolution, Method};

const LOOSE: StepControl = StepControl { relative: 1e-6, absolute: 1e-6, most_steps: 1_000_000 };
const TIGHT: StepControl =
    StepControl { relative: 1e-10, absolute: 1e-10, most_steps: 100_000_000 };
const NON_STIFF: Method = Method::RungeKutta(&DORMAND_PRINCE);

pub fn register(registry: &mut Registry) {
    for (name, method, default) in [
        ("ode_rk45", NON_STIFF, LOOSE),
        ("ode_ckrk", Method::RungeKutta(&CASH_KARP), LOOSE),
        ("ode_adams", Method::Adams, TIGHT),
        ("ode_bdf", Method::Bdf, TIGHT),
        ("dae", Method::Residual, TIGHT),
    ] {
        let after = start_position(method) + 2;
        registry.add(name, move |arguments, _| {
            solve(method, default, None, arguments, &arguments[after..])
        });
        registry.add(format!("{name}_tol"), move |arguments, _| {
            solve(
                method,
                step_control(arguments, after, after + 2)?,
                None,
                arguments,
                &arguments[after + 3..],
            )
        });
    }
    for (name, method, default) in [
        ("integrate_ode", NON_STIFF, LOOSE),
        ("integrate_ode_rk45", NON_STIFF, LOOSE),
        ("integrate_ode_adams", Method::Adams, TIGHT),
        ("integrate_ode_bdf", Method::Bdf, TIGHT),
    ] {
        registry.add(name, move |arguments, _| {
            let control =
                if arguments.len() > 7 { step_control(arguments, 7, 9)? } else { default };
            solve(method, control, None, arguments, &arguments[4..7])
        });
    }
    registry.add("ode_adjoint_tol_ctl", |arguments, _| adjoint(arguments));
}

/// Where the initial time stands among the arguments. The output times follow it.
fn start_position(method: Method) -> usize {
    if matches!(method, Method::Residual) { 3 } else { 2 }
}

fn step_control(arguments: &[Value], first: usize, steps: usize) -> Result<StepControl, Fault> {
    Ok(StepControl {
        relative: setting(arguments, first, Domain::POSITIVE_FINITE, "relative tolerance")?,
        absolute: setting(arguments, first + 1, Domain::POSITIVE_FINITE, "absolute tolerance")?,
        most_steps: most_steps(arguments, steps)?,
    })
}

/// Each pass is held to the tightest of its absolute tolerances.
fn adjoint(arguments: &[Value]) -> Result<Value, Fault> {
    for position in [5, 7] {
        require_one_per_state(arguments, position, "absolute tolerances")?;
    }
    let control = |first| step_control(arguments, first, 10);
    let (forward, backward, quadrature) = (control(4)?, control(6)?, control(8)?);
    require_all(arguments, 11, Domain::POSITIVE, "number of steps between checkpoints")?;
    choice(arguments, 12, 1..=2, "kind of interpolation")?;
    let is_stiff = |position, role| choice(arguments, position, 1..=2, role).map(|it| it == 2);
    let method = if is_stiff(13, "forward solver")? { Method::Bdf } else { Method::Adams };
    let pass =
        BackwardPass { is_stiff: is_stiff(14, "backward solver")?, control: backward, quadrature };
    solve(method, forward, Some(pass), arguments, &arguments[15..])
}

fn require_one_per_state(arguments: &[Value], position: usize, what: &str) -> Result<(), Fault> {
    let (states, found) = (arguments[1].numbers().len(), arguments[position].numbers().len());
    if found == states {
        return Ok(());
    }
    Err(Fault::size(format!("there are {found} {what}, but {states} states")).at_argument(position))
}

fn solve(
    method: Method,
    control: StepControl,
    adjoint: Option<BackwardPass>,
    arguments: &[Value],
    trailing: &[Value],
) -> Result<Value, Fault> {
    let start = start_position(method);
    check_problem(arguments, start)?;
    let function = Bound::new(arguments[0].as_function(), trailing);
    for parameter in &function.parameters {
        parameter.require(Domain::FINITE, "parameter of the differential equation")?;
    }
    let mut inputs: Vec<Real> =
        arguments[1..=start].iter().flat_map(|argument| argument.numbers().into_owned()).collect();
    inputs.extend_from_slice(&function.parameters);

    let states = arguments[1].numbers().len();
    let container: fn(&[Real]) -> Value = match arguments[1] {
        Value::Array(_) => |state| Value::array(state.iter().copied()),
        _ => |state| Value::vector(state.to_vec()),
    };
    let leading = move |variables: &[Real]| {
        let (vectors, time) = variables.split_at(variables.len() - 1);
        std::iter::once(time[0].into()).chain(vectors.chunks(states).map(container)).collect()
    };
    let map = function.into_map(leading, states);
    let evolution = Evolution::new(method, control, map.clone(), states, &inputs);
    let kernel: Arc<dyn Kernel> = match adjoint {
        Some(pass) => Arc::new(Adjoint::new(evolution, pass, map)),
        None => Arc::new(evolution),
    };
    let times = arguments[start + 1].numbers();
    inputs.extend_from_slice(&times);
    let solution = call(kernel, &inputs, times.len() * states)?;
    Ok(Value::array(solution.chunks(states).map(container)))
}

fn check_problem(arguments: &[Value], start: usize) -> Result<(), Fault> {
    for (position, what) in [(1, "initial state"), (start + 1, "array of output times")] {
        if arguments[position].numbers().is_empty() {
            return Err(Fault::size(format!("the {what} is empty")).at_argument(position));
        }
    }
    require_all(arguments, 1, Domain::FINITE, "initial state")?;
    if start == 3 {
        require_one_per_state(arguments, 2, "initial derivatives")?;
        require_all(arguments, 2, Domain::FINITE, "initial derivative")?;
    }
    require_all(arguments, start, Domain::FINITE, "initial time")?;
    require_all(arguments, start + 1, Domain::FINITE, "output time")?;
    let mut earlier = arguments[start].as_real();
    for (element, &time) in arguments[start + 1].numbers().iter().enumerate() {
        let (gap, rule) = match element {
            0 => (Domain::POSITIVE, "after the initial time"),
            _ => (Domain::NON_NEGATIVE, "no earlier than the one before it"),
        };
        if !(time - earlier).must_lie_within(gap.lower, gap.upper) {
            let (time, earlier) = (show(time.current()), show(earlier.current()));
            let message = format!("the output time is {time}, but must be {rule}, {earlier}");
            return Err(Fault::domain(message).at_argument(start + 1).at_element(element));
        }
        earlier = time;
    }
    Ok(())
}
