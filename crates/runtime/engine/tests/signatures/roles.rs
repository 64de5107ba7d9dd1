//! Holds what the table says of each distribution and its arguments to the densities.

use rand::SeedableRng;
use stan_autodiff::{Fault, Real, Rng};
use stan_program::Type;
use stan_signatures::{
    Argument, Distribution, Domain, Role, Shorthand, Trait, distribution, distributions,
};
use stan_value::matrix::Matrix;
use stan_value::{Context, Value};

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, Fault> {
    let rng = &mut Rng::seed_from_u64(1);
    let result = if name == "softmax" { &Type::Vector } else { &Type::Real };
    let mut context = Context { result, drop_constants: false, log_jacobian: Real::ZERO, rng };
    stan_engine::library::builtin(name).unwrap()(arguments, &mut context)
}

fn density(distribution: &Distribution, point: &[Value]) -> f64 {
    call(distribution.density().name(), point).map_or(f64::NAN, |value| value.as_real().current())
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-9
}

fn vector(items: [f64; 2]) -> Value {
    Value::vector(items.map(Real::from).to_vec())
}

/// A value in the argument's domain, of the type that the density's simplest signature takes.
fn typical(argument: &Argument, ty: &Type, position: usize) -> Value {
    match (ty, argument.domain) {
        (Type::Int, Domain::Integer) => 0.into(),
        (Type::Int, _) => if position == 0 { 1 } else { 3 }.into(),
        (Type::Real, Domain::Above(_) | Domain::AtLeast(_)) => 2.5.into(),
        (Type::Real, Domain::Positive) if argument.name == "nu" => 3.5.into(),
        (Type::Real, _) => (0.75 - 0.125 * position as f64).into(),
        (Type::Array(element), _) => {
            Value::array([0, 1].map(|_| typical(argument, element, position)))
        }
        (Type::Vector, _) => vector([0.25, 0.75]),
        _ => Value::matrix(Matrix::identity(2, 2)),
    }
}

/// An outcome and arguments at which the density is finite.
fn point(distribution: &Distribution) -> Vec<Value> {
    let signatures = distribution.density().signatures().filter(|signature| {
        signature.parameters.len() == 1 + distribution.arguments.len()
            && signature
                .parameters
                .iter()
                .all(|each| *each.ty.without_arrays().1 != Type::RowVector)
    });
    let mut points: Vec<Vec<Value>> = signatures
        .map(|signature| {
            let typed = distribution.outcome_and_arguments().zip(signature.parameters.iter());
            typed
                .enumerate()
                .map(|(at, (argument, each))| typical(argument, &each.ty, at))
                .collect()
        })
        .collect();
    points.sort_by_key(|point| point.iter().map(|value| value.numbers().len()).sum::<usize>());
    let found = points.into_iter().find(|point| density(distribution, point).is_finite());
    found.unwrap_or_else(|| panic!("no typical point suits {}", distribution.name))
}

fn with(point: &[Value], changes: &[(usize, Value)]) -> Vec<Value> {
    let mut point = point.to_vec();
    changes.iter().for_each(|(position, value)| point[*position] = value.clone());
    point
}

#[test]
fn a_density_refuses_what_an_arguments_domain_does_and_calls_it_by_the_tables_name() {
    for each in distributions() {
        let point = point(each);
        for (argument, position) in each.arguments.iter().zip(1..) {
            let outside = match argument.domain {
                Domain::Count | Domain::Positive if matches!(point[position], Value::Int(_)) => {
                    (-1).into()
                }
                Domain::Positive
                | Domain::NonNegative
                | Domain::Probability
                | Domain::Proportion
                | Domain::Simplex
                | Domain::Ordered
                | Domain::Covariance
                | Domain::CholeskyCovariance => point[position].map_reals(&mut |x| -x),
                _ => continue,
            };
            let fault = call(each.density().name(), &with(&point, &[(position, outside)]));
            let fault =
                fault.err().unwrap_or_else(|| panic!("{} takes any {}", each.name, argument.name));
            assert_eq!(fault.argument, Some(position), "{}", each.name);
            assert!(fault.message.contains(argument.meaning), "{}: {}", each.name, fault.message);
        }
    }
}

#[test]
fn a_univariate_family_has_a_location_and_a_scale_exactly_if_they_standardise_it() {
    for each in distributions().filter(|each| each.is_univariate() && !each.is_discrete()) {
        let point = point(each);
        let number = |position: usize| point[position].as_real().current();
        let standardises = |&location: &usize| {
            let (y, shift, scale) = (number(0), number(location), number(location + 1));
            let (standard, log_slope) = match each.outcome.domain {
                Domain::Positive => {
                    let z = (y.ln() - shift) / scale;
                    (z.exp(), z - (y * scale).ln())
                }
                _ => ((y - shift) / scale, -scale.ln()),
            };
            let changes =
                [(0, standard.into()), (location, 0.0.into()), (location + 1, 1.0.into())];
            is_close(density(each, &point), density(each, &with(&point, &changes)) + log_slope)
        };
        let found = (1..each.arguments.len()).find(standardises);
        assert_eq!(found.map(|at| at - 1), each.position(Role::Location), "{}", each.name);
        assert_eq!(found, each.position(Role::Scale), "{}", each.name);
    }
}

#[test]
fn a_location_scale_family_is_gaussian_exactly_if_its_log_density_is_quadratic_in_the_location() {
    for each in distributions().filter(|each| each.is_location_scale()) {
        let (point, location) = (point(each), each.arguments.len() - 1);
        let shifted = |by: f64| point[location].map_reals(&mut |x| x + by);
        let [a, b, c, d] = [-3.0, -1.0, 1.0, 3.0]
            .map(|by| density(each, &with(&point, &[(location, shifted(by))])));
        assert_eq!(is_close(d - a, 3.0 * (c - b)), each.is(Trait::Gaussian), "{}", each.name);
    }
}

#[test]
fn a_density_has_a_limit_where_its_concentrations_or_its_tail_weight_grow() {
    for each in distributions()
        .filter(|each| each.is_discrete() || each.position(Role::TailWeight).is_some())
    {
        let grows =
            |argument: &Argument| matches!(argument.role, Role::Concentration | Role::TailWeight);
        if !each.arguments.iter().any(grows) {
            continue;
        }
        let point = point(each);
        let [large, larger] = [1e6, 1e7].map(|factor| {
            let grown = |(argument, value): (&Argument, &Value)| {
                if grows(argument) { value.map_reals(&mut |x| x * factor) } else { value.clone() }
            };
            density(each, &each.outcome_and_arguments().zip(&point).map(grown).collect::<Vec<_>>())
        });
        assert!((large - larger).abs() < 1e-3, "{}", each.name);
    }
}

#[test]
fn a_shorthand_equals_its_base() {
    for each in distributions() {
        let point = point(each);
        let (base, expanded) = match each.shorthand {
            Some(Shorthand::Link { base, inverse_link }) => {
                let at = 1 + each.position(Role::Linked).unwrap();
                (base, with(&point, &[(at, call(inverse_link, &point[at..=at]).unwrap())]))
            }
            Some(Shorthand::Regression { base }) => {
                // The typical predictors are the identity.
                let at = 1 + each.position(Role::Predictors).unwrap();
                let intercept = point[at + 1].as_real();
                let predictions = point[at + 2].map_reals(&mut |slope| intercept + slope);
                (base, [&point[..at], &[predictions], &point[at + 3..]].concat())
            }
            None => {
                let base = each.name.strip_suffix("_logit").or(each.name.strip_suffix("_log"));
                assert!(base.and_then(distribution).is_none(), "{} has a link", each.name);
                continue;
            }
        };
        let wanted = density(distribution(base).unwrap(), &expanded);
        assert!(is_close(density(each, &point), wanted), "{}", each.name);
    }
}

#[test]
fn a_count_with_a_tiny_mean_is_zero() {
    for each in distributions() {
        let Some(at) = each.position(Role::MeanCount) else { continue };
        let point = with(&point(each), &[(0, 0.into()), (1 + at, 1e-12.into())]);
        assert!(is_close(density(each, &point), 0.0), "{}", each.name);
    }
}
