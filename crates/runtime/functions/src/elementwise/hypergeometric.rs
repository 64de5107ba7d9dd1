//! The hypergeometric functions.

use stan_autodiff::{Domain, Fault, Real, call_with, show};
use stan_special::Dual;
use stan_value::{Registry, Value};

use crate::elementwise::broadcast::add_checked;
use crate::elementwise::checks::{require, require_all};

pub fn register(registry: &mut Registry) {
    add_checked(registry, "hypergeometric_1F0", |[a, z]| {
        let below_one = 1.0_f64.next_down();
        require(z, 1, Domain::new(-below_one, below_one, "strictly between -1 and 1"), "argument")?;
        Ok((-a * (-z).ln_1p()).exp())
    });
    registry.add("hypergeometric_2F1", |arguments, _| hypergeometric(arguments, 2));
    registry.add("hypergeometric_3F2", |arguments, _| {
        for (position, wanted) in [3, 2].into_iter().enumerate() {
            let size = arguments[position].numbers().len();
            if size != wanted {
                let message = format!(
                    "argument {} has size {size}, but must have size {wanted}",
                    position + 1
                );
                return Err(Fault::size(message).at_argument(position));
            }
        }
        hypergeometric(arguments, 3)
    });
    registry.add("hypergeometric_pFq", |arguments, _| {
        hypergeometric(arguments, arguments[0].numbers().len())
    });
}

/// The arguments hold `upper` upper parameters, then the lower ones, then the variable.
fn hypergeometric(arguments: &[Value], upper: usize) -> Result<Value, Fault> {
    for position in 0..arguments.len() {
        require_all(arguments, position, Domain::FINITE, "argument")?;
    }
    let inputs: Vec<Real> = arguments.iter().flat_map(|x| x.numbers().into_owned()).collect();
    let last = inputs.len() - 1;
    let evaluate = move |inputs: &[f64], varied: Option<usize>| {
        let seed = |(i, &value)| Dual { value, slopes: [f64::from(Some(i) == varied)] };
        let numbers: Vec<Dual<1>> = inputs.iter().enumerate().map(seed).collect();
        stan_special::hypergeometric(&numbers[..upper], &numbers[upper..last], numbers[last])
    };
    let results = call_with(
        &inputs,
        1,
        move |call| {
            call.outputs[0] = evaluate(call.inputs, None).value;
            if call.outputs[0].is_nan() {
                return Err(Fault::domain(format!(
                    "the series does not converge at {} with these parameters",
                    show(call.inputs[last])
                )));
            }
            Ok(())
        },
        move |call| {
            for i in (0..=last).filter(|&i| call.active[i]) {
                call.input_adjoints[i] =
                    call.output_adjoints[0] * evaluate(call.inputs, Some(i)).slopes[0];
            }
        },
    )?;
    Ok(results[0].into())
}
