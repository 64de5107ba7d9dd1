//! The normal and Student's distributions of vectors, and independent Gaussian processes.

use std::f64::consts::PI;

use crate::{Terms, variate};
use stan_autodiff::{Domain, Fault, Real, Rng};
use stan_functions::elementwise::log_rising_factorial;
use stan_special::LOG_SQRT_TWO_PI;
use stan_value::matrix::{Matrix, dot_self, log_diagonal, multiply, scale_sparse, solve_lower};
use stan_value::{Registry, Value};

use crate::multivariate::arguments::Spread;
use crate::multivariate::{Arguments, add_density, add_generator};

pub fn register(registry: &mut Registry) {
    for (suffix, spread) in Spread::BY_SUFFIX {
        add_density(registry, &format!("multi_normal{suffix}_lpdf"), move |arguments, terms| {
            if let Some((residuals, factor)) = residuals(arguments, 1, spread)? {
                add_normal(terms, &solve_lower(&factor, &residuals), -log_diagonal(&factor));
            }
            Ok(())
        });
        add_density(registry, &format!("multi_student_t{suffix}_lpdf"), move |arguments, terms| {
            student(arguments, spread, terms)
        });
        add_density(registry, &format!("multi_gp{suffix}_lpdf"), move |arguments, terms| {
            processes(arguments, spread, terms)
        });
        add_generator(registry, &format!("multi_normal{suffix}_rng"), move |arguments, rng| {
            draw(arguments, 0, spread, rng, |_| 1.0)
        });
        add_generator(registry, &format!("multi_student_t{suffix}_rng"), move |arguments, rng| {
            arguments.require_declared(0)?;
            let half = 0.5 * arguments.0[0].as_real().value();
            draw(arguments, 1, spread, rng, |rng| (half / variate::gamma(rng, half)).sqrt())
        });
    }
    add_density(registry, "multi_normal_prec_lpdf", |arguments, terms| {
        if let Some((residuals, factor)) = residuals(arguments, 1, Spread::Full)? {
            add_normal(terms, &multiply(&factor.transposed(), &residuals), log_diagonal(&factor));
        }
        Ok(())
    });
}

/// Adds columns that a map with the given log determinant has made standard normal.
pub fn add_normal(terms: &mut Terms, standardised: &Matrix, log_determinant: Real) {
    standardised.items.iter().for_each(|z| terms.add(-0.5 * z.square()));
    terms.add(standardised.columns as f64 * log_determinant);
    terms.add(-LOG_SQRT_TWO_PI * standardised.items.len() as f64);
}

/// Each outcome less its location, as a column, and the Cholesky factor of the matrix that follows
/// the locations. `None` where there is nothing to observe.
fn residuals(
    arguments: Arguments<'_>,
    location: usize,
    spread: Spread,
) -> Result<Option<(Matrix, Matrix)>, Fault> {
    let pairs = arguments.paired_vectors(0, location)?;
    let Some(size) = pairs.first().map(|(outcome, _)| outcome.len()) else { return Ok(None) };
    arguments.require_order(location + 1, (size, "elements in the outcome"))?;
    arguments.require(0, Domain::NOT_NAN, "outcome")?;
    arguments.require_declared(location)?;
    if size == 0 {
        return Ok(None);
    }
    let residual = |i: usize, n: usize| match pairs[n].1[i] {
        Real::ZERO => pairs[n].0[i],
        location => pairs[n].0[i] - location,
    };
    Ok(Some((
        Matrix::from_fn(size, pairs.len(), residual),
        arguments.factor(location + 1, spread)?,
    )))
}

fn student(arguments: Arguments<'_>, spread: Spread, terms: &mut Terms) -> Result<(), Fault> {
    arguments.require_declared(1)?;
    let Some((residuals, factor)) = residuals(arguments, 2, spread)? else { return Ok(()) };
    let (freedom, half_size, count) =
        (arguments.0[1].as_real(), 0.5 * factor.rows as f64, residuals.columns as f64);
    for column in solve_lower(&factor, &residuals).items.chunks(factor.rows) {
        terms.add((-0.5 * freedom - half_size) * (dot_self(column) * (1.0 / freedom)).ln_1p());
    }
    terms.add(-count * log_diagonal(&factor));
    terms.add_of([freedom], || {
        count
            * (log_rising_factorial(0.5 * freedom, half_size.into())
                - half_size * (PI * freedom).ln())
    });
    Ok(())
}

/// Each row is normal, with the kernel over that row's weight as its covariance.
fn processes(arguments: Arguments<'_>, spread: Spread, terms: &mut Terms) -> Result<(), Fault> {
    let (outcomes, weights) = (arguments.matrix(0), arguments.vector(2));
    arguments.require_one_each(2, (outcomes.rows, "rows in the outcome"))?;
    arguments.require_order(1, (outcomes.columns, "columns in the outcome"))?;
    arguments.require(0, Domain::FINITE, "outcome")?;
    arguments.require_declared(2)?;
    let factor = arguments.factor(1, spread)?;
    let roots: Vec<Real> = weights.iter().map(|weight| weight.sqrt()).collect();
    let scaled =
        Matrix::from_fn(outcomes.columns, outcomes.rows, |n, k| outcomes[(k, n)] * roots[k]);
    add_normal(terms, &solve_lower(&factor, &scaled), -log_diagonal(&factor));
    weights.iter().for_each(|weight| terms.add(0.5 * outcomes.columns as f64 * weight.ln()));
    Ok(())
}

/// One draw for each location, its normal noise times `scale`.
fn draw(
    arguments: Arguments<'_>,
    location: usize,
    spread: Spread,
    rng: &mut Rng,
    scale: impl Fn(&mut Rng) -> f64,
) -> Result<Value, Fault> {
    let locations = arguments.vectors(location);
    let size = locations.first().map_or(arguments.matrix(location + 1).rows, |first| first.len());
    arguments.require_lengths(location, (size, "elements in the first location"))?;
    arguments.require_order(location + 1, (size, "elements in the location"))?;
    arguments.require_declared(location)?;
    let factor = arguments.factor(location + 1, spread)?;
    let mut draw_near = |location: &[Real]| {
        let (mut draw, scale) = (location.to_vec(), scale(rng));
        for j in 0..size {
            let noise = scale_sparse(scale.into(), variate::noise(variate::normal, rng));
            (j..size).for_each(|i| draw[i] += factor[(i, j)] * noise);
        }
        Value::vector(draw)
    };
    Ok(match arguments.0[location] {
        Value::Array(_) => Value::array(locations.into_iter().map(draw_near)),
        _ => draw_near(locations[0]),
    })
}
