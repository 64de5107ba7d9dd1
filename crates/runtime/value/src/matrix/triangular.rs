//! Cholesky factors and triangular systems. Only the lower triangle of a factor is read.

use stan_autodiff::{Domain, Fault, Real, call_once, call_with, is_exact_trace, is_tracing};
use stan_linalg::{self as linalg, PanelCholesky, View};

use crate::matrix::kernel::{joined, run_columnwise};
use crate::matrix::product::sparse_inner;
use crate::matrix::{
    LARGEST_WRITTEN_OUT, Matrix, SMALL, check, crossprod, is_constant, scale_sparse,
};

/// Fails unless the matrix is square, symmetric and positive definite.
pub fn cholesky(matrix: &Matrix) -> Result<Matrix, Fault> {
    check::symmetric(matrix)?;
    let order = matrix.rows;
    if order > SMALL && !is_diagonal(matrix) {
        return kernel_cholesky(matrix);
    }
    // Transposed, so that the rows that meet in inner products are contiguous.
    let mut upper = Matrix::zeros(order, order);
    for j in 0..order {
        let depth = if order > SMALL { 0 } else { j };
        let remainder = |upper: &Matrix, i: usize| {
            less(matrix[(i, j)], sparse_inner(&upper.column(i)[..depth], upper.column(j)))
        };
        let pivot = remainder(&upper, j);
        if !pivot.must_lie_within(Domain::POSITIVE.lower, f64::INFINITY) {
            return Err(not_definite(matrix.items.iter().map(|x| x.current())));
        }
        upper[(j, j)] = pivot.sqrt();
        for i in j + 1..order {
            upper[(j, i)] = over(remainder(&upper, i), upper[(j, j)]);
        }
    }
    Ok(upper.transposed())
}

fn is_diagonal(matrix: &Matrix) -> bool {
    (0..matrix.rows).all(|j| matrix.column(j)[j + 1..].iter().all(|&x| x == Real::ZERO))
}

fn less(x: Real, amount: Real) -> Real {
    if amount == Real::ZERO { x } else { x - amount }
}

/// Many numbers share one divisor, and so its reciprocal.
fn over(x: Real, divisor: Real) -> Real {
    if (x.is_constant() && divisor.is_constant()) || is_exact_trace() {
        x / divisor
    } else {
        scale_sparse(x, 1.0 / divisor)
    }
}

fn not_definite(mut numbers: impl Iterator<Item = f64>) -> Fault {
    Fault::domain(if numbers.any(f64::is_nan) {
        "holds NaN, but must be positive definite"
    } else {
        "is not positive definite"
    })
}

fn pack<T: Copy>(square: &[T], order: usize, packed: &mut [T]) {
    let mut start = 0;
    for (j, column) in square.chunks_exact(order).enumerate() {
        packed[start..][..order - j].copy_from_slice(&column[j..]);
        start += order - j;
    }
}

fn unpack<T: Copy>(packed: &[T], order: usize, square: &mut [T]) {
    let mut start = 0;
    for (j, column) in square.chunks_exact_mut(order).enumerate() {
        column[j..].copy_from_slice(&packed[start..][..order - j]);
        start += order - j;
    }
}

fn kernel_cholesky(matrix: &Matrix) -> Result<Matrix, Fault> {
    let (order, area) = (matrix.rows, matrix.items.len());
    let mut inputs = vec![Real::ZERO; order * (order + 1) / 2];
    pack(&matrix.items, order, &mut inputs);
    let factorise = || {
        call_with(
            &inputs,
            inputs.len(),
            move |call| {
                let is_definite = if order <= PanelCholesky::LARGEST {
                    call.memory.kept::<PanelCholesky>().factorise(call.inputs, order, call.outputs)
                } else {
                    call.memory.numbers.resize(area, 0.0);
                    let factor = &mut call.memory.numbers;
                    unpack(call.inputs, order, factor);
                    let is_definite = linalg::cholesky(factor, order);
                    pack(factor, order, call.outputs);
                    is_definite
                };
                is_definite.then_some(()).ok_or_else(|| not_definite(call.inputs.iter().copied()))
            },
            move |call| {
                if order <= PanelCholesky::LARGEST {
                    let panels = call.memory.kept::<PanelCholesky>();
                    return panels.pull_back(call.output_adjoints, call.input_adjoints);
                }
                call.memory.numbers.resize(2 * area, 0.0);
                let (factor, adjoint) = call.memory.numbers.split_at_mut(area);
                unpack(call.output_adjoints, order, adjoint);
                linalg::cholesky_pullback(factor, order, adjoint);
                pack(adjoint, order, call.input_adjoints);
            },
        )
    };
    let outputs = call_once(("Cholesky factor", [order, 0, 0]), &inputs, factorise)?;
    let mut factor = Matrix::zeros(order, order);
    unpack(&outputs, order, &mut factor.items);
    Ok(factor)
}

/// `L \ right`
pub fn solve_lower(lower: &Matrix, right: &Matrix) -> Matrix {
    substitute(lower, right, false)
}

/// `L' \ right`
pub fn solve_lower_transposed(lower: &Matrix, right: &Matrix) -> Matrix {
    substitute(lower, right, true)
}

/// `(L L') \ right`
pub fn cholesky_solve(lower: &Matrix, right: &Matrix) -> Matrix {
    solve_lower_transposed(lower, &solve_lower(lower, right))
}

/// The inverse of `L L'`.
pub fn cholesky_inverse(lower: &Matrix) -> Matrix {
    crossprod(&solve_lower(lower, &Matrix::identity(lower.rows, lower.rows)).lower_triangle())
}

/// The sum of the logarithms of the diagonal, which is half the log determinant of `L L'`.
pub fn log_diagonal(lower: &Matrix) -> Real {
    lower.diagonal().into_iter().filter(|&x| x != Real::ONE).map(Real::ln).sum()
}

fn substitute(lower: &Matrix, right: &Matrix, transposed: bool) -> Matrix {
    let order = lower.rows;
    // A loop may solve for many vectors, one at a time. Written out, they form one batch.
    let is_exact = is_exact_trace();
    let largest =
        if right.columns == 1 && is_tracing() && !is_exact { LARGEST_WRITTEN_OUT } else { SMALL };
    if order > largest && !is_diagonal(lower) {
        return kernel_substitute(&lower.lower_triangle(), right, transposed);
    }
    let mut solution = right.clone();
    for column in 0..right.columns {
        let x = solution.column_mut(column);
        for step in 0..order {
            let i = if transposed { order - 1 - step } else { step };
            let known = if transposed { i + 1..order } else { 0..i };
            for k in known.take(largest) {
                let weight = lower[(i.max(k), i.min(k))];
                if weight != Real::ZERO {
                    x[i] = less(x[i], times(weight, x[k], right.columns == order));
                }
            }
            x[i] = match lower[(i, i)] {
                Real::ONE => x[i],
                divisor if is_exact || (divisor.is_constant() && x[i].is_constant()) => {
                    x[i] / divisor
                }
                divisor => times(x[i], 1.0 / divisor, right.columns == order),
            };
        }
    }
    solution
}

/// Zeros in a square right side are structure. In other ones they are chance, and are kept so
/// that every column has one shape.
fn times(a: Real, b: Real, is_structured: bool) -> Real {
    if is_structured { scale_sparse(a, b) } else { a * b }
}

fn kernel_substitute(lower: &Matrix, right: &Matrix, transposed: bool) -> Matrix {
    let (order, columns, area) = (lower.rows, right.columns, lower.items.len());
    let is_fixed = is_constant(&lower.items);
    let mut solvers = [linalg::solve_lower, linalg::solve_lower_transposed];
    solvers.rotate_left(usize::from(transposed));
    let items = run_columnwise(
        ("substitution", [order, columns, transposed.into()]),
        Some(area),
        &joined(lower, right),
        right.items.len(),
        move |call| {
            call.outputs.copy_from_slice(&call.inputs[area..]);
            solvers[0](call.inputs, order, call.outputs);
        },
        move |call| {
            let (lower_adjoint, right_adjoint) = call.input_adjoints.split_at_mut(area);
            right_adjoint.copy_from_slice(call.output_adjoints);
            solvers[1](call.inputs, order, right_adjoint);
            if !is_fixed {
                let mut sides =
                    [&*right_adjoint, call.outputs].map(|x| View::new(x, order, x.len() / order));
                sides.rotate_left(usize::from(transposed));
                linalg::multiply_add(lower_adjoint, -1.0, sides[0], sides[1].transposed());
            }
        },
    );
    Matrix::new(order, columns, items)
}
