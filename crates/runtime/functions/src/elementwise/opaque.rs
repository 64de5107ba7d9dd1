//! Records a routine on plain numbers as one operation.

use stan_autodiff::{Backward, Fault, Forward, Real};
use stan_special::Dual;
use stan_value::Registry;
use stan_value::matrix::{is_constant, run_kernel};

use crate::elementwise::broadcast::broadcast;

/// `opaque!([a, x], active => routine(a, x))`, where `a` and `x` are reals outside and plain numbers
/// inside. The routine gives a `Dual`, whose slopes are those of the last inputs.
#[macro_export]
macro_rules! opaque {
    ([$($input:ident),+], $active:pat => $dual:expr) => {
        stan_autodiff::ScalarFunction(|inputs, $active, partials| {
            let &[$($input),+] = inputs else { unreachable!("the inputs are those listed") };
            let stan_special::Dual { value, slopes } = $dual;
            partials[inputs.len() - slopes.len()..].copy_from_slice(&slopes);
            value
        })
        .of([$($input),+])
    };
}

/// Registers a routine of one number in all its vectorised forms. A whole container is one call,
/// since a call costs a plan as much as a quick routine does.
pub fn add_opaque(
    registry: &mut Registry,
    name: &'static str,
    check: fn(Real) -> Result<Real, Fault>,
    routine: fn(f64) -> Dual<1>,
) {
    let forward = move |call: Forward<'_>| {
        call.memory.numbers.resize(call.inputs.len(), 0.0);
        for (k, slope) in call.memory.numbers.iter_mut().enumerate() {
            Dual { value: call.outputs[k], slopes: [*slope] } = routine(call.inputs[k]);
        }
    };
    let backward = |call: Backward<'_>| {
        for (k, &adjoint) in call.output_adjoints.iter().enumerate().filter(|x| *x.1 != 0.0) {
            call.input_adjoints[k] = adjoint * call.memory.numbers[k];
        }
    };
    registry.add(name, move |arguments, _| {
        let numbers = arguments[0].numbers();
        if is_constant(&numbers) {
            return broadcast(arguments, &|[x]| Ok(Real::from(routine(check(x)?.value()).value)));
        }
        let checked = broadcast(arguments, &|[x]| check(x))?;
        let mut results =
            run_kernel((name, [0; 3]), &numbers, numbers.len(), forward, backward).into_iter();
        Ok(checked.map_reals(&mut |_| results.next().unwrap_or(Real::NAN)))
    });
}
