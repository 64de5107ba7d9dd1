//! Transforms must meet their own checks, invert, and hold at every point of a trace.

use stan_autodiff::{Graph, Real, input};
use stan_program::Constraint;
use stan_value::{Form, Shape, Value};

use super::Transform;

fn array(size: usize, form: Form, rows: usize, columns: usize) -> Shape {
    Shape::Array(size, Box::new(Shape::Dense { form, rows, columns, complex: false }))
}

fn vectors<const N: usize>(all: &[[f64; N]]) -> Value {
    Value::array(all.iter().map(|items| Value::vector(items.map(Real::from).to_vec())))
}

#[test]
fn constrained_values_pass_their_checks_and_invert() {
    let (low, high) = (Some(Value::from(-1.0)), Some(Value::from(2)));
    let of_vectors = [
        Constraint::None,
        Constraint::Bounds { lower: low.clone(), upper: None },
        Constraint::Bounds { lower: None, upper: high.clone() },
        Constraint::Bounds { lower: low.clone(), upper: high.clone() },
        Constraint::Affine { offset: low, multiplier: high },
        Constraint::Ordered,
        Constraint::PositiveOrdered,
        Constraint::Simplex,
        Constraint::SumToZero,
    ];
    let of_squares = [Constraint::CholeskyCorr, Constraint::Correlation, Constraint::Covariance];
    let of_tall = [
        Constraint::CholeskyCov,
        Constraint::SumToZero,
        Constraint::StochasticRows,
        Constraint::StochasticColumns,
    ];
    for size in [1, 2, 8] {
        let cases = (of_vectors
            .iter()
            .map(|constraint| (constraint, array(2, Form::Vector, size, 1))))
        .chain(of_squares.iter().map(|constraint| (constraint, array(2, Form::Matrix, size, size))))
        .chain(
            of_tall.iter().map(|constraint| (constraint, array(2, Form::Matrix, size + 1, size))),
        );
        for (constraint, shape) in cases {
            let transform = Transform(constraint.clone());
            let mut trace = Graph::trace();
            trace.record(|| {
                let count = transform.free_size(&shape).unwrap();
                let free: Vec<Real> =
                    (0..count).map(|k| input(0.5 * ((1 + k * k) as f64).sin())).collect();
                let value = transform.constrain(&shape, &free, &mut Vec::new()).unwrap();
                assert_eq!(Shape::of(&value), shape);
                let back = transform.unconstrain(&value).unwrap();
                assert_eq!(back.len(), count);
                assert!(
                    free.iter().zip(back).all(|(&x, y)| (x - y).abs().current() < 1e-9),
                    "{transform:?}"
                );
            });
            assert!(!trace.peeked, "{transform:?}");
        }
    }
}

#[test]
fn broken_constraints_give_the_place_and_the_value() {
    let broken = |constraint: Constraint<Value>, value: Value| {
        let fault = Transform(constraint).check(&value).unwrap_err();
        (fault.message.clone(), fault.argument, fault.element)
    };
    let at_most = |upper: Value| Constraint::Bounds { lower: None, upper: Some(upper) };
    let value = || vectors(&[[0.5, 0.5], [0.25, 0.74]]);
    assert_eq!(
        broken(Constraint::Simplex, value()),
        ("sums to 0.99, but a simplex must sum to 1".into(), Some(0), Some(2))
    );
    assert_eq!(
        broken(at_most(0.6.into()), value()),
        ("is 0.74, but must be at most 0.6".into(), None, Some(3))
    );
    assert_eq!(
        broken(at_most(1234567.into()), 1234568.into()).0,
        "is 1234568, but must be at most 1234567"
    );
    assert_eq!(
        broken(at_most(1.into()), 1.0_f64.next_up().into()).0,
        "is 1.0000000000000002, but must be at most 1"
    );
    assert_eq!(
        broken(at_most(vectors(&[[1.0, 1.0]])), value()).0,
        "has size 2 by 2 and its upper bound has size 1 by 2, but they must have the same size"
    );
}
