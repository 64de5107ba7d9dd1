//! The structure that a vector or a matrix must have, within Stan's tolerance.
//!
//! Each message is a predicate, and each condition is one that a trace carries to other points.

use stan_autodiff::{Domain, Fault, Real, is_tracing, show};

use crate::matrix::softmax::normaliser;
use crate::matrix::{Matrix, cholesky, dot_self};

pub const TOLERANCE: f64 = 1e-8;

pub trait About {
    /// Gives a predicate its subject, "the `role`", which is the argument at `position`.
    fn about(self, role: &str, position: usize) -> Self;
}

impl<T> About for Result<T, Fault> {
    fn about(self, role: &str, position: usize) -> Self {
        self.map_err(|mut fault| {
            fault.message = format!("the {role} {}", fault.message);
            fault.at_argument(position)
        })
    }
}

fn is_near(x: Real, target: f64) -> bool {
    x.must_lie_within(target - TOLERANCE, target + TOLERANCE)
}

fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::domain(complaint())) }
}

/// With enough digits to show a miss by the tolerance.
pub fn precisely(x: Real) -> String {
    let rounded: f64 = format!("{:.9e}", x.current()).parse().unwrap_or(f64::NAN);
    if (1e-4..1e10).contains(&rounded.abs()) { rounded.to_string() } else { show(rounded) }
}

fn holding(matrix: &Matrix, i: usize, j: usize) -> String {
    format!("{} at [{}, {}]", precisely(matrix[(i, j)]), i + 1, j + 1)
}

fn above_diagonal(matrix: &Matrix) -> impl Iterator<Item = (usize, usize)> {
    (0..matrix.columns).flat_map(|j| (0..j.min(matrix.rows)).map(move |i| (i, j)))
}

pub fn not_empty(numbers: &[Real]) -> Result<(), Fault> {
    if numbers.is_empty() { Err(Fault::size("is empty, but must have an element")) } else { Ok(()) }
}

pub fn each_within(numbers: &[Real], domain: Domain) -> Result<(), Fault> {
    let Some(i) = numbers.iter().position(|x| !x.must_lie_within(domain.lower, domain.upper))
    else {
        return Ok(());
    };
    let value = show(numbers[i].current());
    Err(Fault::domain(format!("holds {value}, but each element must be {}", domain.wording))
        .at_element(i))
}

pub fn square<T>(matrix: &Matrix<T>) -> Result<(), Fault> {
    let (rows, columns) = (matrix.rows, matrix.columns);
    if rows == columns {
        return Ok(());
    }
    Err(Fault::size(format!("is {rows} by {columns}, but must be square")))
}

pub fn symmetric(matrix: &Matrix) -> Result<(), Fault> {
    square(matrix)?;
    above_diagonal(matrix).try_for_each(|(i, j)| {
        let (a, b) = (matrix[(i, j)], matrix[(j, i)]);
        ensure((a == b && !a.is_constant()) || is_near(a - b, 0.0), || {
            format!(
                "is not symmetric: it has {} but {}",
                holding(matrix, i, j),
                holding(matrix, j, i)
            )
        })
    })
}

pub fn lower_triangular(matrix: &Matrix) -> Result<(), Fault> {
    above_diagonal(matrix).try_for_each(|(i, j)| {
        ensure(matrix[(i, j)].must_lie_within(0.0, 0.0), || {
            format!("has {}, but must be 0 above the diagonal", holding(matrix, i, j))
        })
    })
}

/// As for a covariance matrix. [`cholesky`] makes the same test, and also gives the factor.
pub fn positive_definite(matrix: &Matrix) -> Result<(), Fault> {
    cholesky(matrix)?;
    not_empty(&matrix.items)?;
    ensure(
        matrix.rows > 1 || matrix.items[0].must_lie_within(TOLERANCE.next_up(), f64::INFINITY),
        || {
            format!(
                "is not positive definite: its one element must be more than {}",
                show(TOLERANCE)
            )
        },
    )
}

pub fn correlation(matrix: &Matrix) -> Result<(), Fault> {
    square(matrix)?;
    for i in 0..matrix.rows {
        ensure(is_near(matrix[(i, i)], 1.0), || {
            format!("has {}, but a correlation matrix has 1 on its diagonal", holding(matrix, i, i))
        })?;
    }
    cholesky(matrix).map(drop)
}

pub fn cholesky_factor(matrix: &Matrix) -> Result<(), Fault> {
    let (rows, columns) = (matrix.rows, matrix.columns);
    ensure((1..=rows).contains(&columns), || {
        format!(
            "is {rows} by {columns}, but a Cholesky factor has a column, and no more columns than rows"
        )
    })?;
    triangular_with_positive_diagonal(matrix)
}

fn triangular_with_positive_diagonal(matrix: &Matrix) -> Result<(), Fault> {
    lower_triangular(matrix)?;
    (0..matrix.columns).try_for_each(|i| {
        ensure(matrix[(i, i)].must_lie_within(Domain::POSITIVE.lower, f64::INFINITY), || {
            format!("has {}, but a Cholesky factor has a positive diagonal", holding(matrix, i, i))
        })
    })
}

pub fn cholesky_factor_corr(matrix: &Matrix) -> Result<(), Fault> {
    square(matrix)?;
    triangular_with_positive_diagonal(matrix)?;
    (0..matrix.rows).try_for_each(|i| within("row", i, unit_vector(&matrix.row(i))))
}

/// Says in which row or column a check failed.
pub fn within(line: &str, index: usize, result: Result<(), Fault>) -> Result<(), Fault> {
    result.map_err(|mut fault| {
        fault.message = format!("has a {line} (number {}) that {}", index + 1, fault.message);
        fault
    })
}

pub fn unit_vector(numbers: &[Real]) -> Result<(), Fault> {
    not_empty(numbers)?;
    let squares = dot_self(numbers);
    ensure(is_near(squares, 1.0), || {
        format!("has squares that sum to {}, but they must sum to 1", precisely(squares))
    })
}

pub fn simplex(numbers: &[Real]) -> Result<(), Fault> {
    not_empty(numbers)?;
    // One check then does for all, and a plan need not compute the shares that nothing reads.
    if is_tracing()
        && let Some(total) = normaliser(numbers)
        && (1e-300..=1e300).contains(&total.current())
        && total.usually_within(1e-300, 1e300)
    {
        return Ok(());
    }
    let sum = Real::total(numbers);
    ensure(is_near(sum, 1.0), || {
        format!("sums to {}, but a simplex must sum to 1", precisely(sum))
    })?;
    numbers.iter().enumerate().try_for_each(|(i, &x)| {
        ensure(x.must_lie_within(0.0, f64::INFINITY), || {
            format!("has {} at [{}], but a simplex has no negative element", precisely(x), i + 1)
        })
    })
}

pub fn sum_to_zero(numbers: &[Real]) -> Result<(), Fault> {
    not_empty(numbers)?;
    let sum = Real::total(numbers);
    ensure(is_near(sum, 0.0), || format!("sums to {}, but must sum to 0", precisely(sum)))
}

pub fn ordered(numbers: &[Real]) -> Result<(), Fault> {
    (1..numbers.len()).try_for_each(|i| {
        let (before, this) = (numbers[i - 1], numbers[i]);
        ensure((this - before).must_lie_within(Domain::POSITIVE.lower, f64::INFINITY), || {
            let (before, this) = (precisely(before), precisely(this));
            format!("has {before} at [{i}] and {this} at [{}], but must strictly increase", i + 1)
        })
    })
}

pub fn positive_ordered(numbers: &[Real]) -> Result<(), Fault> {
    if let Some(&first) = numbers.first() {
        ensure(first.must_lie_within(0.0, f64::INFINITY), || {
            format!("starts at {}, but must not be negative", precisely(first))
        })?;
    }
    ordered(numbers)
}
