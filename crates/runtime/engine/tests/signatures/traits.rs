//! Holds the table's traits to what the implementations do. Where a trait can be seen from outside,
//! a function that behaves so and lacks it fails too.

use rand::SeedableRng;
use stan_autodiff::{Graph, Real, Rng, input};
use stan_program::{Effect, Type};
use stan_signatures::{Function, Trait, functions};
use stan_value::{Shape, Value};

use crate::Call;
use crate::arguments::{Maker, Manner};

const SIZE: usize = 4;

/// Calls that succeed, of the signatures whose parameters all pass `takes`.
fn calls(function: &'static Function, takes: fn(&Type) -> bool) -> Vec<(Call, Value)> {
    let mut rng = Rng::seed_from_u64(1);
    let mut signatures: Vec<_> = function.signatures().collect();
    signatures.retain(|signature| signature.parameters.iter().all(|each| takes(&each.ty)));
    let call = |signature: &stan_signatures::Signature| {
        let arguments = Maker { manner: Manner::Even(SIZE), rng: &mut rng }.arguments(signature);
        let call = Call { function, signature: signature.clone(), arguments };
        let result = call.on(&call.arguments).ok()?;
        Some((call, result))
    };
    signatures.iter().cycle().take(40).filter_map(call).collect()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.numbers().iter().map(|x| x.current()).collect()
}

fn are_same(left: &[f64], right: &[f64]) -> bool {
    let is_same = |(a, b): (&f64, &f64)| a == b || a.is_nan() && b.is_nan();
    left.len() == right.len() && left.iter().zip(right).all(is_same)
}

fn is_simple(ty: &Type) -> bool {
    matches!(
        ty.without_arrays(),
        (0, Type::Vector | Type::RowVector | Type::Matrix) | (0..=2, Type::Int | Type::Real)
    )
}

/// The functions for which `behaves` is not what the table says. It gives `None` where it cannot tell.
fn disagreements(
    wanted: Trait,
    behaves: impl Fn(&'static Function) -> Option<bool>,
) -> Vec<&'static str> {
    let plain = functions().filter(|function| Effect::of(function.name()) == Effect::None);
    let disagrees = |function: &&'static Function| {
        behaves(function).is_some_and(|does| does != function.has(wanted))
    };
    plain.filter(disagrees).map(Function::name).collect()
}

/// Fails unless some call of each function with the trait succeeds, and all such calls pass `holds`.
fn assert_holds(wanted: Trait, takes: fn(&Type) -> bool, holds: fn(&Call, &Value) -> bool) {
    for function in functions().filter(|function| function.has(wanted)) {
        let calls = calls(function, takes);
        assert!(!calls.is_empty(), "no call of {function:?} succeeds");
        for (call, result) in calls {
            assert!(holds(&call, &result), "{function:?} of {:?}: {wanted:?}", call.arguments);
        }
    }
}

#[test]
fn a_function_is_elementwise_exactly_if_a_slice_of_its_vectors_gives_that_slice() {
    let second_half = |value: &Value| match value.is_scalar() {
        true => value.clone(),
        false => Value::vector(value.numbers()[2..].to_vec()),
    };
    let behaves = |function| {
        let mut calls = calls(function, |ty| matches!(ty, Type::Int | Type::Real | Type::Vector));
        calls.retain(|(call, _)| {
            call.signature.result == Type::Vector && !call.arguments.iter().all(Value::is_scalar)
        });
        let commutes = |(call, whole): &(Call, Value)| {
            let part = call.on(&call.arguments.iter().map(second_half).collect::<Vec<_>>());
            whole.numbers().len() == SIZE
                && part.is_ok_and(|part| are_same(&numbers(&part), &numbers(&second_half(whole))))
        };
        (!calls.is_empty()).then(|| calls.iter().all(commutes))
    };
    let mut found = disagreements(Trait::Elementwise, behaves);
    // These are elementwise on one vector only by the way, and not on other containers.
    found.retain(|name| {
        !matches!(*name, "multiply" | "to_vector" | "rows_dot_product" | "rows_dot_self")
            && !name.ends_with("constrain")
    });
    assert_eq!(found, [""; 0]);
}

#[test]
fn a_function_reads_sizes_exactly_if_no_values_change_its_integers() {
    let behaves = |function| {
        let mut calls = calls(function, |ty| {
            is_simple(ty) && !ty.is_scalar() && *ty.without_arrays().1 != Type::Int
        });
        calls.retain(|(call, _)| {
            call.arguments.len() == 1 && *call.signature.result.without_arrays().1 == Type::Int
        });
        let ignores_values = |(call, result): &(Call, Value)| {
            [0.0, -7.0].iter().all(|&factor| {
                call.on(&[call.arguments[0].map_reals(&mut |x| x * factor)])
                    .is_ok_and(|other| numbers(&other) == numbers(result))
            })
        };
        (!calls.is_empty()).then(|| calls.iter().all(ignores_values))
    };
    assert_eq!(disagreements(Trait::ReadsSizes, behaves), [""; 0]);
}

#[test]
fn a_function_of_reals_is_discontinuous_exactly_if_it_jumps() {
    let behaves = |function| {
        let calls = calls(function, |ty| *ty == Type::Real);
        let (call, _) = calls.iter().find(|(call, _)| {
            matches!(call.arguments.len(), 1 | 2) && call.signature.result.is_scalar()
        })?;
        let value = |x: f64| {
            let arguments = [x.into(), 1.0.into()];
            call.on(&arguments[..call.arguments.len()]).map_or(f64::NAN, |it| numbers(&it)[0])
        };
        let jumps = |&x: &f64| {
            let [below, here, above] = [x - 1e-9, x, x + 1e-9].map(value);
            // A pole is no jump.
            below.abs().max(above.abs()) < 10.0 && (below - here).abs() + (above - here).abs() > 0.5
        };
        Some([0.0, 0.5, 1.0].iter().any(jumps))
    };
    assert_eq!(disagreements(Trait::Discontinuous, behaves), [""; 0]);
}

#[test]
fn selections_give_only_elements_of_their_first_argument() {
    for wanted in [Trait::KeepsElements, Trait::Slices, Trait::Reshapes, Trait::Repeats] {
        assert_holds(wanted, is_simple, |call, result| {
            let given = numbers(&call.arguments[0]);
            numbers(result).iter().all(|x| given.contains(x))
        });
    }
    assert_holds(Trait::Reshapes, is_simple, |call, result| {
        call.arguments.len() > 1 || result.numbers().len() == call.arguments[0].numbers().len()
    });
}

#[test]
fn a_transition_matrix_must_have_simplexes_as_rows() {
    assert_holds(Trait::TakesTransitions, is_simple, |call, _| {
        let mut arguments = call.arguments.clone();
        arguments[1] = arguments[1].map_reals(&mut |x| 2.0 * x);
        call.on(&arguments).is_err_and(|fault| fault.argument == Some(1))
    });
}

#[test]
fn integers_give_what_reals_do() {
    let takes = |ty: &Type| matches!(ty.without_arrays(), (0 | 1, Type::Int));
    assert_holds(Trait::TreatsIntsAsReals, takes, |call, result| {
        let mut arguments = call.arguments.clone();
        let mut signature = call.signature.clone();
        let reals = |value: &Value| Value::from(value.as_real());
        match &call.arguments[..] {
            [Value::Array(items), ..] => arguments[0] = Value::array(items.iter().map(reals)),
            [only] => arguments[0] = reals(only),
            _ => return true,
        }
        if let (dimensions, Type::Int) = call.signature.result.without_arrays() {
            signature.result = Type::Real.array_of(dimensions);
        }
        let on_reals = Call { function: call.function, signature, arguments };
        on_reals.on(&on_reals.arguments).is_ok_and(|value| numbers(&value) == numbers(result))
    });
}

fn at(name: &str, x: f64) -> f64 {
    crate::roles::call(name, &[x.into()]).map_or(f64::NAN, |value| value.as_real().current())
}

#[test]
fn truncating_and_nonlinear_functions_are_so() {
    for function in functions().filter(|function| function.has(Trait::Truncates)) {
        assert_eq!(at(function.name(), 2.75), 2.0, "{function:?}");
    }
    assert_holds(
        Trait::Nonlinear,
        |ty| is_simple(ty) && *ty.without_arrays().1 != Type::Int,
        |call, result| {
            let scaled =
                |factor: f64| call.changed(&mut |x| x * factor).map(|value| numbers(&value)[0]);
            let (Ok(below), Ok(above)) = (scaled(0.9), scaled(1.1)) else { return true };
            call.arguments.is_empty() || !((below + above - 2.0 * numbers(result)[0]).abs() < 1e-13)
        },
    );
}

#[test]
fn an_increasing_function_covers_its_range_and_its_inverse_undoes_it() {
    for (name, declared) in functions().filter_map(|it| Some((it.name(), it.increasing()?))) {
        let (low, high) = declared.from.ends();
        assert_eq!((at(name, low), at(name, high)), declared.onto.ends(), "{name}");
        assert!(
            [low, 0.1, 0.5, 0.9, high].map(|x| at(name, x)).is_sorted_by(|a, b| a < b),
            "{name}"
        );
        for outside in [low - 0.5, high + 0.5].into_iter().filter(|x| x.is_finite()) {
            assert!(at(name, outside).is_nan(), "{name}");
        }
        if let Some(inverse) = declared.inverse {
            assert!((at(inverse, at(name, 0.3)) - 0.3).abs() < 1e-12, "{name}");
        }
    }
}

#[test]
fn a_draw_that_shapes_noise_never_looks_at_its_arguments() {
    let draws = functions().filter(|function| Effect::of(function.name()) == Effect::Random);
    for function in draws.filter(|function| function.has(Trait::ShapesNoise)) {
        let calls = calls(function, is_simple);
        assert!(!calls.is_empty(), "no call of {function:?} succeeds");
        for (call, result) in calls {
            let mut trace = Graph::trace();
            let traced = trace.record(|| call.changed(&mut |x: Real| input(x.current()))).unwrap();
            assert!(
                !trace.peeked && Shape::of(&traced).numbers() == result.numbers().len(),
                "{function:?}"
            );
        }
    }
}

#[test]
fn results_lie_in_the_declared_range() {
    for (function, range) in functions().filter_map(|it| Some((it, it.range()?))) {
        let (low, high) = range.ends();
        let mut calls = calls(function, |ty| matches!(ty, Type::Real | Type::Vector));
        calls.retain(|(call, _)| call.arguments.len() == 1);
        assert!(!calls.is_empty(), "no call of {function:?} succeeds");
        for ((call, _), factor) in calls.iter().zip([-1.25, 1.25].into_iter().cycle()) {
            let Ok(result) = call.changed(&mut |x| x * factor) else { continue };
            for x in numbers(&result).into_iter().filter(|x| !x.is_nan()) {
                assert!(low <= x && x <= high, "{function:?} gives {x}");
                assert!(!function.has(Trait::StaysInsideRange) || low < x && x < high);
            }
        }
    }
}

#[test]
fn positions_lie_within_the_first_argument() {
    assert_holds(Trait::GivesPositions, is_simple, |_, result| {
        numbers(result).iter().all(|position| (1.0..=SIZE as f64).contains(position))
    });
}

#[test]
fn factorials_and_functions_that_fail_below_zero_are_so() {
    let value = |function: &'static Function, first: i32| {
        let arity = function.signatures().map(|it| it.parameters.len()).max().unwrap();
        let result = crate::roles::call(function.name(), &[first.into(), 2.into()][..arity]);
        result.map_or(f64::NAN, |value| value.as_real().current())
    };
    for function in functions().filter(|function| function.has(Trait::FailsBelowZero)) {
        assert!(value(function, 3).is_finite() && !value(function, -1).is_finite(), "{function:?}");
    }
    for function in functions().filter(|function| function.has(Trait::Factorial)) {
        // It is 4! or 5 choose 2, or the log of that.
        let x = value(function, 5);
        let is_near = |count: f64| (x - count).abs().min((x - count.ln()).abs()) < 1e-12;
        assert!(is_near(24.0) || is_near(10.0), "{function:?}");
    }
}
