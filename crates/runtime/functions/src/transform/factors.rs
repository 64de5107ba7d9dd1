//! Cholesky factors, from and to their free numbers.

use stan_autodiff::Real;
use stan_value::matrix::{Matrix, scale_sparse};

/// The order in which free numbers fill the triangle below the diagonal. A factor that is itself
/// the variable goes by rows, and the factor of a correlation matrix by columns.
#[derive(Clone, Copy)]
pub enum Order {
    Rows,
    Columns,
}

fn below_diagonal(size: usize, order: Order) -> Vec<(usize, usize)> {
    match order {
        Order::Rows => (0..size).flat_map(|i| (0..i).map(move |j| (i, j))).collect(),
        Order::Columns => (0..size).flat_map(|j| (j + 1..size).map(move |i| (i, j))).collect(),
    }
}

/// Each free number gives a partial correlation, which takes its share of what is left of its row.
pub fn correlation_factor(
    free: &[Real],
    size: usize,
    order: Order,
    log_jacobian: &mut Vec<Real>,
) -> Matrix {
    let mut factor = Matrix::identity(size, size);
    for ((i, j), x) in below_diagonal(size, order).into_iter().zip(free) {
        let (partial, left) = (x.tanh(), factor[(i, i)]);
        let unexplained = 1.0 - partial.square();
        factor[(i, j)] = scale_sparse(partial, left);
        factor[(i, i)] = scale_sparse(unexplained.sqrt(), left);
        let twice_power = match order {
            Order::Rows => i - j + 1,
            Order::Columns => size - j,
        };
        log_jacobian.push(scale_sparse((0.5 * twice_power as f64).into(), unexplained.ln()));
    }
    factor
}

pub fn free_correlation_factor(factor: &Matrix, order: Order) -> Vec<Real> {
    let mut left = vec![Real::ONE; factor.rows];
    let free = |(i, j): (usize, usize)| {
        let partial = factor[(i, j)] / left[i].sqrt();
        left[i] -= factor[(i, j)].square();
        0.5 * (partial.ln_1p() - (-partial).ln_1p())
    };
    below_diagonal(factor.rows, order).into_iter().map(free).collect()
}

fn by_rows(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |i| (0..columns.min(i + 1)).map(move |j| (i, j)))
}

/// `on_diagonal` is given each row and the logarithm of its diagonal element.
pub fn factor(
    free: &[Real],
    rows: usize,
    columns: usize,
    mut on_diagonal: impl FnMut(usize, Real),
) -> Matrix {
    let mut factor = Matrix::zeros(rows, columns);
    for ((i, j), &x) in by_rows(rows, columns).zip(free) {
        if i == j {
            on_diagonal(i, x);
        }
        factor[(i, j)] = if i == j { x.exp() } else { x };
    }
    factor
}

pub fn free_factor(factor: &Matrix) -> Vec<Real> {
    let free = |(i, j)| if i == j { factor[(i, j)].ln() } else { factor[(i, j)] };
    by_rows(factor.rows, factor.columns).map(free).collect()
}
