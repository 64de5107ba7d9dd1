//! The transforms that act on a whole vector or matrix.

use stan_autodiff::{Fault, Real};
use stan_program::Constraint;
use stan_value::matrix::{Matrix, check, cholesky, tcrossprod};
use stan_value::{Form, Shape};

use super::factors::{self, Order};
use super::{Transform, vectors};

/// The form and size of one vector or matrix.
#[derive(Clone, Copy)]
pub struct DenseShape {
    pub form: Form,
    pub rows: usize,
    pub columns: usize,
}

impl DenseShape {
    pub fn of(shape: &Shape) -> DenseShape {
        match *shape {
            Shape::Dense { form, rows, columns, .. } => DenseShape { form, rows, columns },
            _ => DenseShape::vector(shape.numbers()),
        }
    }

    pub fn vector(size: usize) -> DenseShape {
        DenseShape { form: Form::Vector, rows: size, columns: 1 }
    }

    pub fn size(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }
}

/// Replaces each column by one of `rows` elements.
fn by_columns(
    matrix: &Matrix,
    rows: usize,
    mut change: impl FnMut(&[Real]) -> Vec<Real>,
) -> Matrix {
    Matrix::new(
        rows,
        matrix.columns,
        (0..matrix.columns).flat_map(|j| change(matrix.column(j))).collect(),
    )
}

fn by_rows(matrix: &Matrix, columns: usize, change: impl FnMut(&[Real]) -> Vec<Real>) -> Matrix {
    by_columns(&matrix.transposed(), columns, change).transposed()
}

fn check_lines(
    line: &str,
    columns: &Matrix,
    test: fn(&[Real]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    (0..columns.columns).try_for_each(|j| check::within(line, j, test(columns.column(j))))
}

impl Transform {
    /// How many fewer rows and columns the free numbers have, where they keep the value's form.
    pub(super) fn lost(&self, form: Form) -> (usize, usize) {
        match self.0 {
            Constraint::SumToZero if form == Form::Matrix => (1, 1),
            Constraint::SumToZero | Constraint::Simplex | Constraint::StochasticColumns => (1, 0),
            Constraint::StochasticRows => (0, 1),
            _ => (0, 0),
        }
    }

    pub(super) fn free_shape(
        &self,
        DenseShape { form, rows, columns }: DenseShape,
    ) -> Result<DenseShape, Fault> {
        let below_diagonal = columns * columns.saturating_sub(1) / 2;
        match self.0 {
            Constraint::CholeskyCorr | Constraint::Correlation => {
                Ok(DenseShape::vector(below_diagonal))
            }
            Constraint::CholeskyCov if rows < columns => Err(Fault::size(format!(
                "is {rows} by {columns}, but a Cholesky factor has no more columns than rows"
            ))),
            Constraint::CholeskyCov | Constraint::Covariance => {
                Ok(DenseShape::vector(rows * columns - below_diagonal))
            }
            _ => match self.lost(form) {
                (down, across) if down <= rows && across <= columns => {
                    Ok(DenseShape { form, rows: rows - down, columns: columns - across })
                }
                _ => Err(Fault::size("is empty, but must have an element to meet its constraint")),
            },
        }
    }

    pub(super) fn constrain_part(
        &self,
        layout: DenseShape,
        free: &[Real],
        log_jacobian: &mut Vec<Real>,
    ) -> Result<Matrix, Fault> {
        let (DenseShape { form, rows, columns }, inner) = (layout, self.free_shape(layout)?);
        let block = || Matrix::new(inner.rows, inner.columns, free.to_vec());
        let vector = |items| Matrix::new(rows, 1, items);
        Ok(match self.0 {
            Constraint::None | Constraint::Bounds { .. } | Constraint::Affine { .. } => block(),
            Constraint::Ordered => vector(vectors::ordered(free, false, log_jacobian)),
            Constraint::PositiveOrdered => vector(vectors::ordered(free, true, log_jacobian)),
            Constraint::UnitVector => vector(vectors::unit(free, log_jacobian)?),
            Constraint::Simplex | Constraint::StochasticColumns => {
                by_columns(&block(), rows, |free| vectors::simplex(free, log_jacobian))
            }
            Constraint::StochasticRows => {
                by_rows(&block(), columns, |free| vectors::simplex(free, log_jacobian))
            }
            Constraint::SumToZero if form == Form::Matrix => by_rows(
                &by_columns(&block(), rows, vectors::zero_sum_line),
                columns,
                vectors::zero_sum_line,
            ),
            Constraint::SumToZero => vector(vectors::zero_sum(free)),
            Constraint::CholeskyCorr => {
                factors::correlation_factor(free, rows, Order::Rows, log_jacobian)
            }
            Constraint::Correlation => {
                let mut matrix = tcrossprod(&factors::correlation_factor(
                    free,
                    rows,
                    Order::Columns,
                    log_jacobian,
                ));
                (0..rows).for_each(|i| matrix[(i, i)] = Real::ONE);
                matrix
            }
            Constraint::CholeskyCov => {
                factors::factor(free, rows, columns, |_, x| log_jacobian.push(x))
            }
            Constraint::Covariance => {
                log_jacobian.push((rows as f64 * std::f64::consts::LN_2).into());
                let weigh = |i, x| log_jacobian.push((rows - i + 1) as f64 * x);
                tcrossprod(&factors::factor(free, rows, rows, weigh))
            }
        })
    }

    /// The value must have passed its check.
    pub(super) fn unconstrain_part(&self, form: Form, matrix: &Matrix) -> Result<Vec<Real>, Fault> {
        let inner =
            self.free_shape(DenseShape { form, rows: matrix.rows, columns: matrix.columns })?;
        Ok(match self.0 {
            Constraint::None
            | Constraint::Bounds { .. }
            | Constraint::Affine { .. }
            | Constraint::UnitVector => matrix.items.clone(),
            Constraint::Ordered => vectors::free_ordered(&matrix.items, false),
            Constraint::PositiveOrdered => vectors::free_ordered(&matrix.items, true),
            Constraint::Simplex | Constraint::StochasticColumns => {
                by_columns(matrix, inner.rows, vectors::free_simplex).items
            }
            Constraint::StochasticRows => {
                by_rows(matrix, inner.columns, vectors::free_simplex).items
            }
            Constraint::SumToZero if form == Form::Matrix => {
                let free = vectors::free_zero_sum_line;
                by_rows(&by_columns(matrix, inner.rows, free), inner.columns, free).items
            }
            Constraint::SumToZero => vectors::free_zero_sum(&matrix.items),
            Constraint::CholeskyCorr => factors::free_correlation_factor(matrix, Order::Rows),
            Constraint::Correlation => {
                factors::free_correlation_factor(&cholesky(matrix)?, Order::Columns)
            }
            Constraint::CholeskyCov => factors::free_factor(matrix),
            Constraint::Covariance => factors::free_factor(&cholesky(matrix)?),
        })
    }

    pub(super) fn check_part(&self, form: Form, matrix: &Matrix) -> Result<(), Fault> {
        match self.0 {
            Constraint::None | Constraint::Bounds { .. } | Constraint::Affine { .. } => Ok(()),
            Constraint::Ordered => check::ordered(&matrix.items),
            Constraint::PositiveOrdered => check::positive_ordered(&matrix.items),
            Constraint::Simplex => check::simplex(&matrix.items),
            Constraint::UnitVector => check::unit_vector(&matrix.items),
            Constraint::StochasticColumns => check_lines("column", matrix, check::simplex),
            Constraint::StochasticRows => check_lines("row", &matrix.transposed(), check::simplex),
            Constraint::SumToZero if form == Form::Matrix => {
                check_lines("row", &matrix.transposed(), check::sum_to_zero)?;
                check_lines("column", matrix, check::sum_to_zero)
            }
            Constraint::SumToZero => check::sum_to_zero(&matrix.items),
            Constraint::CholeskyCorr => check::cholesky_factor_corr(matrix),
            Constraint::Correlation => check::correlation(matrix),
            Constraint::CholeskyCov => check::cholesky_factor(matrix),
            Constraint::Covariance => check::positive_definite(matrix),
        }
    }
}
