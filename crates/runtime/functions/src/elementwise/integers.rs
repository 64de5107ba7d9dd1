//! Comparisons, tests and the other functions that give integers.

use stan_autodiff::{Domain, Fault, Real, show};
use stan_program::Type;
use stan_value::matrix::Complex;
use stan_value::{Context, Registry, Value};

use crate::elementwise::broadcast::{Whole, broadcast, is_complex};
use crate::elementwise::checks::require;

const INTEGERS: Domain =
    Domain::new(i32::MIN as f64, i32::MAX as f64, "between -2147483648 and 2147483647");

pub fn register(registry: &mut Registry) {
    fn add<const N: usize>(registry: &mut Registry, name: &str, test: fn([Real; N]) -> Real) {
        registry.add(name, move |arguments, _| broadcast(arguments, &|x| Ok(Whole(test(x)))));
    }
    add(registry, "logical_lt", |[a, b]| a.less(b));
    add(registry, "logical_lte", |[a, b]| a.less_or_equal(b));
    add(registry, "logical_gt", |[a, b]| b.less(a));
    add(registry, "logical_gte", |[a, b]| b.less_or_equal(a));
    add(registry, "logical_negation", |[a]| a.equals(0.0));
    add(registry, "logical_and", |[a, b]| 1.0 - a.equals(0.0).max(b.equals(0.0)));
    add(registry, "logical_or", |[a, b]| 1.0 - a.equals(0.0).min(b.equals(0.0)));
    add(registry, "is_nan", |[x]| 1.0 - x.equals(x));
    add(registry, "is_inf", |[x]| x.abs().equals(f64::INFINITY));
    add(registry, "int_step", |[x]| Real::ZERO.less(x));
    registry.add("logical_eq", |arguments, _| Ok(Value::int_from(equal(arguments))));
    registry.add("logical_neq", |arguments, _| Ok(Value::int_from(1.0 - equal(arguments))));

    registry.add("to_int", |arguments, _| {
        broadcast(arguments, &|[x]| Ok(Whole(require(x, 0, INTEGERS, "argument")?.trunc())))
    });
    registry.add("modulus", |arguments, _| match arguments[1].as_int() {
        0 => Err(Fault::domain("the divisor is 0, so there is no remainder").at_argument(1)),
        divisor => Ok(arguments[0].as_int().wrapping_rem(divisor).into()),
    });
    registry.add("abs", |arguments, context| {
        if is_complex(&arguments[0]) {
            broadcast(arguments, &|[z]: [Complex; 1]| Ok(z.abs()))
        } else {
            real_or_whole(arguments, context, |[x]| Ok(x.abs()))
        }
    });
}

fn equal(arguments: &[Value]) -> Real {
    if arguments.iter().any(is_complex) {
        let (a, b) = (arguments[0].as_complex(), arguments[1].as_complex());
        a.re.equals(b.re) * a.im.equals(b.im)
    } else {
        arguments[0].as_real().equals(arguments[1].as_real())
    }
}

/// For a function that gives integers where its signature says so, if they fit.
pub fn real_or_whole<const N: usize>(
    arguments: &[Value],
    context: &Context<'_>,
    function: fn([Real; N]) -> Result<Real, Fault>,
) -> Result<Value, Fault> {
    if *context.result.without_arrays().1 != Type::Int {
        return broadcast(arguments, &function);
    }
    broadcast(arguments, &|x| {
        let result = function(x)?;
        if result.must_lie_within(INTEGERS.lower, INTEGERS.upper) {
            Ok(Whole(result))
        } else {
            Err(Fault::domain(format!(
                "the result is {}, but an integer must be {}",
                show(result.current()),
                INTEGERS.wording
            )))
        }
    })
}
