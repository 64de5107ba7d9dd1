//! The Gaussian dynamic linear model, by Kalman's filter.

use crate::Terms;
use stan_autodiff::{Domain, Fault, Real};
use stan_value::matrix::{
    About, Matrix, check, cholesky, log_diagonal, multiply, solve_lower, symmetric_eigenvalues,
};
use stan_value::{Form, Registry, Value};

use crate::multivariate::elliptical::add_normal;
use crate::multivariate::{Arguments, add_density};

pub fn register(registry: &mut Registry) {
    add_density(registry, "gaussian_dlm_obs_lpdf", filter);
}

fn filter(arguments: Arguments<'_>, terms: &mut Terms) -> Result<(), Fault> {
    let noise = check_model(arguments)?;
    let [outcomes, design, transition, _, drift, mean, covariance] =
        std::array::from_fn(|position| arguments.matrix(position));
    if outcomes.items.is_empty() {
        return Ok(());
    }
    let (observe, transposed) = (design.transposed(), transition.transposed());
    let (mut mean, mut covariance) = (mean.clone(), covariance.clone());
    for outcome in outcomes.items.chunks(outcomes.rows) {
        mean = multiply(transition, &mean);
        covariance =
            symmetric_sum(drift, 1.0, &multiply(&multiply(transition, &covariance), &transposed));
        let shared = multiply(&observe, &covariance);
        let factor = cholesky(&symmetric_sum(&noise, 1.0, &multiply(&shared, design)))
            .about("covariance of an observation", 0)?;
        let expected = multiply(&observe, &mean).items;
        let surprise = solve_lower(
            &factor,
            &Matrix::from_fn(outcome.len(), 1, |i, _| outcome[i] - expected[i]),
        );
        add_normal(terms, &surprise, -log_diagonal(&factor));

        let learned = solve_lower(&factor, &shared);
        let gain = learned.transposed();
        mean.items
            .iter_mut()
            .zip(multiply(&gain, &surprise).items)
            .for_each(|(x, shift)| *x += shift);
        covariance = symmetric_sum(&covariance, -1.0, &multiply(&gain, &learned));
    }
    Ok(())
}

/// `a + sign b`, from the lower triangles, so that rounding cannot make it lopsided.
fn symmetric_sum(a: &Matrix, sign: f64, b: &Matrix) -> Matrix {
    Matrix::from_fn(a.rows, a.rows, |i, j| {
        let place = (i.max(j), i.min(j));
        a[place] + sign * b[place]
    })
}

/// Returns the covariance of the observations' noise.
fn check_model(arguments: Arguments<'_>) -> Result<Matrix, Fault> {
    let series = (arguments.matrix(0).rows, "rows in the outcome");
    let states = (arguments.matrix(1).rows, "rows in the design matrix");
    arguments.require_size(1, "columns", arguments.matrix(1).columns, series)?;
    arguments.require_one_each(5, states)?;
    [2, 4, 6].into_iter().try_for_each(|position| arguments.require_order(position, states))?;
    arguments.require(0, Domain::FINITE, "outcome")?;
    (1..=6).try_for_each(|position| arguments.require_declared(position))?;
    require_semidefinite(arguments, 4)?;
    require_semidefinite(arguments, 6)?;
    let Value::Dense(Form::Vector, variances) = &arguments.0[3] else {
        arguments.require_order(3, series)?;
        return require_semidefinite(arguments, 3).map(|()| arguments.matrix(3).clone());
    };
    arguments.require_one_each(3, series)?;
    arguments.require(3, Domain::NON_NEGATIVE, "variance")?;
    Ok(Matrix::from_fn(
        series.0,
        series.0,
        |i, j| if i == j { variances.items[i] } else { Real::ZERO },
    ))
}

fn require_semidefinite(arguments: Arguments<'_>, position: usize) -> Result<(), Fault> {
    const ROUNDING: f64 = 1e-12;
    let matrix = arguments.matrix(position);
    let name = arguments.name(position, "covariance matrix");
    check::symmetric(matrix).about(name, position)?;
    let slack = ROUNDING * Real::total(&matrix.diagonal()).abs();
    let is_allowed = |&eigenvalue: &Real| (eigenvalue + slack).must_lie_within(0.0, f64::INFINITY);
    if matrix.rows == 0 || symmetric_eigenvalues(matrix).iter().all(is_allowed) {
        return Ok(());
    }
    Err(Fault::domain(format!("the {name} is not positive semidefinite")).at_argument(position))
}
