//! Faults, limits and results' types. Values and gradients are held to CmdStan's in `tests/cmdstan`.

use std::sync::LazyLock;

use rand::SeedableRng;
use stan_autodiff::{FaultKind, Real, Rng};
use stan_program::Type;
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Context, Form, Registry, Value};

use crate::call::Outcome;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    crate::register(&mut registry);
    registry
});

fn call(name: &str, arguments: &[Value], result: &Type) -> Outcome {
    let rng = &mut Rng::seed_from_u64(1);
    let mut context = Context { result, drop_constants: false, log_jacobian: Real::ZERO, rng };
    REGISTRY.get(name).unwrap()(arguments, &mut context)
}

fn matrix(rows: usize, columns: usize) -> Value {
    Value::matrix(Matrix::from_fn(rows, columns, |i, j| ((1 + i + rows * j) as f64).into()))
}

fn vector(size: usize) -> Value {
    Value::vector(matrix(size, 1).numbers().into_owned())
}

#[test]
fn faults_give_their_cause_and_argument() {
    use FaultKind::{Domain, Fatal, Size};
    let (int, huge) = (Value::Int, Value::Int(i32::MAX));
    let cases = [
        (
            "add",
            vec![vector(2), vector(3)],
            Type::Vector,
            Size,
            Some(1),
            "size 2 and the second has size 3",
        ),
        (
            "multiply",
            vec![matrix(2, 3), vector(2)],
            Type::Vector,
            Size,
            Some(1),
            "2 by 3 and the right is 2 by 1",
        ),
        (
            "segment",
            vec![vector(4), int(3), int(3)],
            Type::Vector,
            Size,
            Some(2),
            "is 3, but must be between 0 and 2",
        ),
        (
            "col",
            vec![matrix(2, 3), int(4)],
            Type::Vector,
            Size,
            Some(1),
            "column is 4, but must be between 1 and 3",
        ),
        (
            "inverse",
            vec![matrix(2, 3)],
            Type::Matrix,
            Size,
            Some(0),
            "is 2 by 3, but must be square",
        ),
        (
            "cholesky_decompose",
            vec![matrix(2, 2)],
            Type::Matrix,
            Domain,
            Some(0),
            "3 at [1, 2] but 2 at [2, 1]",
        ),
        (
            "corr_matrix_constrain",
            vec![vector(2), int(3)],
            Type::Matrix,
            Size,
            Some(0),
            "is 2 and the number of free",
        ),
        (
            "simplex_unconstrain",
            vec![vector(2)],
            Type::Vector,
            Domain,
            Some(0),
            "the value sums to 3",
        ),
        ("divide", vec![int(1), int(0)], Type::Int, Domain, Some(1), "divided by 0"),
        ("add", vec![huge.clone(), int(1)], Type::Int, Domain, None, "does not fit"),
        ("sum", vec![Value::array([i32::MAX, 1])], Type::Int, Domain, None, "does not fit"),
        ("identity_matrix", vec![int(20_000)], Type::Matrix, Fatal, None, "is 800 MB"),
        (
            "rep_array",
            vec![int(1), huge.clone(), huge, int(0)],
            Type::Int.array_of(3),
            Fatal,
            None,
            "limit",
        ),
        (
            "multiply",
            vec![matrix(20_000, 1), matrix(1, 20_000)],
            Type::Matrix,
            Fatal,
            None,
            "limit",
        ),
    ];
    for (name, arguments, result, kind, argument, words) in cases {
        let fault = call(name, &arguments, &result).unwrap_err();
        assert_eq!((fault.kind, fault.argument), (kind, argument), "{name}");
        assert!(fault.message.contains(words), "{name}: {fault}");
    }
}

/// These are newer than the CmdStan that answers for the other functions.
#[test]
fn functions_new_in_stan_2_40_follow_their_definitions() {
    let shown = |name, arguments: &[Value], result: Type| {
        call(name, arguments, &result).unwrap().to_string()
    };
    assert_eq!(
        shown("to_vector_array", &[matrix(2, 3)], Type::Vector.array_of(1)),
        "[[1,2],[3,4],[5,6]]"
    );
    assert_eq!(
        shown("to_row_vector_array", &[matrix(2, 3)], Type::RowVector.array_of(1)),
        "[[1,3,5],[2,4,6]]"
    );
    assert_eq!(
        shown("to_matrix", &[Value::array([vector(3), vector(3)])], Type::Matrix),
        "[[1,1],[2,2],[3,3]]"
    );
    assert_eq!(shown("trace_dot", &[matrix(2, 3), matrix(3, 2)], Type::Real), "86");
    let logits = Value::array([Value::row_vector(vec![Real::ZERO, 3.0_f64.ln().into()])]);
    assert_eq!(shown("softmax", &[logits], Type::RowVector.array_of(1)), "[[0.25,0.75]]");
}

/// CmdStan conjugates the row here, though in no other product.
#[test]
fn a_complex_row_times_a_vector_is_their_matrix_product() {
    let imaginary = |form| Value::ComplexDense(form, Matrix::filled(1, 1, Complex::I).into());
    let product = call("multiply", &[Form::RowVector, Form::Vector].map(imaginary), &Type::Complex);
    assert_eq!(product.unwrap().to_string(), "(-1,0)");
}
