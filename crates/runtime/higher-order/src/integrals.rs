//! Integrals over one variable, differentiated by Leibniz's rule.

use stan_autodiff::{Domain, Fault, Forward, Real, call_with, show};
use stan_functions::elementwise::require_all;
use stan_solvers::{Quadrature, QuadratureControl, double_exponential, gauss_kronrod};
use stan_value::{Registry, Value};

use crate::arguments::{Bound, setting};
use crate::formula::{Formula, pull_back_jacobian};

/// The relative tolerance is the square root of the machine's precision.
const DEFAULT: QuadratureControl =
    QuadratureControl { relative: 1.0 / (1 << 26) as f64, absolute: 0.0, most_halvings: 15 };

pub fn register(registry: &mut Registry) {
    for (name, rule) in [
        ("integrate_1d_double_exponential", double_exponential as Quadrature),
        ("integrate_1d_gauss_kronrod", gauss_kronrod),
    ] {
        registry
            .add(name, move |arguments, _| integrate(rule, DEFAULT, arguments, &arguments[3..]));
        registry.add(format!("{name}_tol"), move |arguments, _| {
            let read = |position, role| setting(arguments, position, Domain::NON_NEGATIVE, role);
            let control = QuadratureControl {
                relative: read(3, "relative tolerance")?,
                absolute: read(4, "absolute tolerance")?,
                most_halvings: read(5, "largest number of refinements")? as u32,
            };
            integrate(rule, control, arguments, &arguments[6..])
        });
    }
    registry.add("integrate_1d", |arguments, _| {
        let mut control = DEFAULT;
        if arguments.len() > 6 {
            control.relative = setting(arguments, 6, Domain::NON_NEGATIVE, "relative tolerance")?;
        }
        integrate(double_exponential, control, arguments, &arguments[3..6])
    });
}

fn integrate(
    rule: Quadrature,
    control: QuadratureControl,
    arguments: &[Value],
    trailing: &[Value],
) -> Result<Value, Fault> {
    require_all(arguments, 1, Domain::NOT_NAN, "lower limit")?;
    require_all(arguments, 2, Domain::NOT_NAN, "upper limit")?;
    let function = Bound::new(arguments[0].as_function(), trailing);
    let inputs =
        [&[arguments[1].as_real(), arguments[2].as_real()], &function.parameters[..]].concat();
    let map = function.into_map(|places: &[Real]| places.iter().map(|&x| x.into()).collect(), 1);
    let (with_gradient, plain) = (Formula::with_jacobian(&map, 2..inputs.len()), Formula::new(map));

    let forward = move |call: Forward<'_>| {
        let limits = [call.inputs[0], call.inputs[1]];
        check_limits(limits)?;
        let (formula, width) = match call.active[2..].contains(&true) {
            true => (&with_gradient, call.inputs.len() - 1),
            false => (&plain, 1),
        };
        let (mut caller, mut integrals) =
            (formula.caller(call.inputs.to_vec(), width), vec![0.0; width]);
        let mut integrand = |x, gap, values: &mut [f64]| {
            caller.numbers[..2].copy_from_slice(&[x, gap]);
            caller.call(values)?;
            // Where the integrand underflows, its gradient is often 0 times infinity.
            if values[0] == 0.0 {
                values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
            }
            Ok(())
        };
        if limits[0] < limits[1] {
            rule(&mut integrand, limits, control, &mut integrals)?;
        }
        call.outputs[0] = integrals[0];
        call.memory.numbers.clear();
        for (side, sign) in [-1.0, 1.0].into_iter().enumerate() {
            let mut values = vec![0.0; width];
            if call.active[side] && limits[side].is_finite() {
                integrand(limits[side], 0.0, &mut values)?;
            }
            call.memory.numbers.push(sign * values[0]);
        }
        call.memory.numbers.extend_from_slice(&integrals[1..]);
        Ok(())
    };
    Ok(call_with(&inputs, 1, forward, pull_back_jacobian)?[0].into())
}

fn check_limits([lower, upper]: [f64; 2]) -> Result<(), Fault> {
    if lower < upper || (lower == upper && lower.is_finite()) {
        return Ok(());
    }
    let (lower, upper) = (show(lower), show(upper));
    let message = format!("the lower limit is {lower}, but must be below the upper limit, {upper}");
    Err(Fault::domain(message).at_argument(1))
}
