//! Distributions of covariance and correlation matrices, and of their Cholesky factors.

use std::f64::consts::{LN_2, PI};

use crate::{Terms, variate};
use stan_autodiff::{Domain, Fault, Real, Rng, show};
use stan_functions::elementwise::times;
use stan_functions::memory_limit;
use stan_special::LOG_SQRT_TWO_PI;
use stan_value::matrix::{
    About, Matrix, check, dot_self, log_diagonal, multiply, solve_lower, tcrossprod,
};
use stan_value::{Registry, Value};

use crate::multivariate::arguments::Spread;
use crate::multivariate::{Arguments, add_density, add_generator};

pub fn register(registry: &mut Registry) {
    for (suffix, spread) in Spread::BY_SUFFIX {
        for (prefix, is_inverse) in [("", false), ("inv_", true)] {
            let name = format!("{prefix}wishart{suffix}");
            add_density(registry, &format!("{name}_lpdf"), move |arguments, terms| {
                wishart(arguments, spread, is_inverse, terms)
            });
            add_generator(registry, &format!("{name}_rng"), move |arguments, rng| {
                Ok(Value::matrix(from_factor(
                    draw_wishart(arguments, spread, is_inverse, rng)?,
                    spread,
                )))
            });
        }
        add_density(registry, &format!("lkj_corr{suffix}_lpdf"), move |arguments, terms| {
            lkj_correlation(arguments, spread, terms)
        });
        add_generator(registry, &format!("lkj_corr{suffix}_rng"), move |arguments, rng| {
            let mut matrix = from_factor(draw_lkj(arguments, rng)?, spread);
            if spread == Spread::Full {
                (0..matrix.rows).for_each(|i| matrix[(i, i)] = Real::ONE);
            }
            Ok(Value::matrix(matrix))
        });
    }
    add_density(registry, "lkj_cov_lpdf", lkj_covariance);
}

fn from_factor(factor: Matrix, spread: Spread) -> Matrix {
    if spread == Spread::Factor { factor } else { tcrossprod(&factor) }
}

/// The degrees of freedom at `position`, and the factor of the scale matrix after them.
fn wishart_parameters(
    arguments: Arguments<'_>,
    position: usize,
    spread: Spread,
) -> Result<(Real, Matrix), Fault> {
    let (freedom, scale) =
        (arguments.0[position].as_real(), arguments.factor(position + 1, spread)?);
    let least = scale.rows as f64 - 1.0;
    if freedom.must_lie_within(least.next_up(), f64::MAX) {
        return Ok((freedom, scale));
    }
    let found = show(freedom.current());
    let message = format!(
        "the number of degrees of freedom is {found}, but must be finite and above {least}"
    );
    Err(Fault::domain(message).at_argument(position))
}

fn wishart(
    arguments: Arguments<'_>,
    spread: Spread,
    is_inverse: bool,
    terms: &mut Terms,
) -> Result<(), Fault> {
    arguments.require_order(2, (arguments.matrix(0).rows, "rows in the outcome"))?;
    let (freedom, scale) = wishart_parameters(arguments, 1, spread)?;
    let outcome = arguments.factor(0, spread)?;
    let size = scale.rows as f64;
    let (ratio, power) = match is_inverse {
        false => (solve_lower(&scale, &outcome), freedom),
        true => (solve_lower(&outcome, &scale), -freedom),
    };
    terms.add(-0.5 * dot_self(&ratio.items));
    terms.add(-power * log_diagonal(&scale));
    for (i, diagonal) in outcome.diagonal().into_iter().enumerate() {
        // A factor's density has the Jacobian of the map to its matrix.
        let less = if spread == Spread::Factor { i as f64 } else { size };
        terms.add((power - (less + 1.0)) * diagonal.ln());
        terms.add_of([freedom], || -(0.5 * (freedom - i as f64)).lgamma());
    }
    terms.add(-0.5 * size * LN_2 * freedom);
    terms.add(-0.25 * size * (size - 1.0) * PI.ln());
    terms.add(if spread == Spread::Factor { size * LN_2 } else { 0.0 });
    Ok(())
}

fn draw_chi(rng: &mut Rng, freedom: f64) -> f64 {
    (2.0 * variate::gamma(rng, 0.5 * freedom)).sqrt()
}

/// A lower triangle of standard normal variates, with chi variates on its diagonal.
fn draw_triangle(size: usize, rng: &mut Rng, freedom: impl Fn(f64) -> f64) -> Matrix {
    Matrix::from_fn(size, size, |i, j| match i.cmp(&j) {
        std::cmp::Ordering::Less => Real::ZERO,
        std::cmp::Ordering::Equal => draw_chi(rng, freedom(i as f64)).into(),
        std::cmp::Ordering::Greater => variate::normal(rng).into(),
    })
}

/// The draw's Cholesky factor, by Bartlett's decomposition.
fn draw_wishart(
    arguments: Arguments<'_>,
    spread: Spread,
    is_inverse: bool,
    rng: &mut Rng,
) -> Result<Matrix, Fault> {
    let (freedom, scale) = wishart_parameters(arguments, 0, spread)?;
    let (freedom, size) = (freedom.value(), scale.rows);
    let standard = if is_inverse {
        let triangle = draw_triangle(size, rng, |i| freedom - size as f64 + 1.0 + i);
        solve_lower(&triangle, &Matrix::identity(size, size))
    } else {
        draw_triangle(size, rng, |i| freedom - i)
    };
    Ok(multiply(&scale, &standard))
}

/// The draw's Cholesky factor, whose rows are independent directions.
fn draw_lkj(arguments: Arguments<'_>, rng: &mut Rng) -> Result<Matrix, Fault> {
    arguments.require(0, Domain::NON_NEGATIVE, "size")?;
    // The size stands where the density has its outcome.
    let mut arguments = arguments;
    arguments.1.first = 1;
    arguments.require_declared_finite(1)?;
    let (size, shape) = (arguments.0[0].as_int() as usize, arguments.0[1].as_real().value());
    memory_limit::require(size.saturating_mul(size), "the result")?;
    let mut factor = draw_triangle(size, rng, |i| 2.0 * shape + size as f64 - 1.0 - i);
    for i in 0..size {
        let length = dot_self(&factor.row(i)).sqrt();
        (0..=i).for_each(|j| {
            factor[(i, j)] = if i == 0 { Real::ONE } else { factor[(i, j)] / length }
        });
    }
    Ok(factor)
}

/// Adds the density of a correlation matrix with the given log determinant.
fn add_lkj(terms: &mut Terms, size: usize, shape: Real, log_determinant: Real) {
    terms.add(times(shape - 1.0, || log_determinant));
    let half = |k: usize| 0.5 * k as f64;
    for k in 1..size {
        terms.add_of([shape], || {
            (shape + half(size - 1)).lgamma()
                - (shape + half(size - 1 - k)).lgamma()
                - half(k) * PI.ln()
        });
    }
}

fn lkj_correlation(
    arguments: Arguments<'_>,
    spread: Spread,
    terms: &mut Terms,
) -> Result<(), Fault> {
    arguments.require_declared(1)?;
    let (matrix, shape) = (arguments.matrix(0), arguments.0[1].as_real());
    if spread == Spread::Full {
        check::correlation(matrix).about("matrix", 0)?;
    }
    // The first diagonal element of a correlation's factor is 1.
    let logs: Vec<Real> =
        arguments.factor(0, spread)?.diagonal().into_iter().skip(1).map(Real::ln).collect();
    if spread == Spread::Factor {
        let jacobian = logs.iter().rev().enumerate().skip(1);
        jacobian.for_each(|(power, &log)| terms.add(power as f64 * log));
    }
    add_lkj(terms, matrix.rows, shape, 2.0 * Real::total(&logs));
    Ok(())
}

/// Lognormal standard deviations and an LKJ correlation, with no Jacobian, as in Stan.
fn lkj_covariance(arguments: Arguments<'_>, terms: &mut Terms) -> Result<(), Fault> {
    let factor = arguments.factor(0, Spread::Full)?;
    for position in [1, 2] {
        arguments.require_one_each(position, (factor.rows, "rows in the outcome"))?;
        arguments.require_declared(position)?;
    }
    arguments.require_declared(3)?;
    let logs: Vec<Real> =
        arguments.matrix(0).diagonal().iter().map(|variance| 0.5 * variance.ln()).collect();
    for ((&log, &location), &scale) in logs.iter().zip(arguments.vector(1)).zip(arguments.vector(2))
    {
        terms.add(-0.5 * ((log - location) / scale).square() - log - scale.ln() - LOG_SQRT_TWO_PI);
    }
    add_lkj(
        terms,
        factor.rows,
        arguments.0[3].as_real(),
        2.0 * (log_diagonal(&factor) - Real::total(&logs)),
    );
    Ok(())
}
