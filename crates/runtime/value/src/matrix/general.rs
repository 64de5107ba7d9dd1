//! Systems, determinants and exponentials of general square matrices.

use stan_autodiff::Real;
use stan_linalg::{self as linalg, Exponential, Lu, View};

use crate::matrix::kernel::{joined, run};
use crate::matrix::product::{embedded, from_stacked, stacked};
use crate::matrix::{Complex, Matrix, is_constant};

/// `matrix \ right`, which is not finite if the matrix is singular.
pub fn solve(matrix: &Matrix, right: &Matrix) -> Matrix {
    let (order, columns, area) = (matrix.rows, right.columns, matrix.items.len());
    if order <= 1 || columns == 0 {
        return right.map(|x| x / matrix.items[0]);
    }
    let is_fixed = is_constant(&matrix.items);
    let items = run(
        ("solution", [order, columns, 0]),
        &joined(matrix, right),
        right.items.len(),
        move |call| {
            if !is_fixed || call.memory.other.is_none() {
                call.memory.kept::<Lu>().factor(call.inputs, order);
            }
            call.outputs.copy_from_slice(&call.inputs[area..]);
            call.memory.kept::<Lu>().solve(call.outputs);
        },
        move |call| {
            let (matrix_adjoint, right_adjoint) = call.input_adjoints.split_at_mut(area);
            right_adjoint.copy_from_slice(call.output_adjoints);
            call.memory.kept::<Lu>().solve_transposed(right_adjoint);
            if !is_fixed {
                let [a, x] = [&*right_adjoint, call.outputs].map(|x| View::new(x, order, columns));
                linalg::multiply_add(matrix_adjoint, -1.0, a, x.transposed());
            }
        },
    );
    Matrix::new(order, columns, items)
}

pub fn complex_solve(matrix: &Matrix<Complex>, right: &Matrix<Complex>) -> Matrix<Complex> {
    from_stacked(&solve(&embedded(matrix), &stacked(right)))
}

pub fn inverse(matrix: &Matrix) -> Matrix {
    solve(matrix, &Matrix::identity(matrix.rows, matrix.rows))
}

pub fn determinant(matrix: &Matrix) -> Real {
    match matrix.items[..] {
        [] => Real::ONE,
        [only] => only,
        [a, c, b, d] => a * d - b * c,
        _ => from_factors(matrix, Lu::determinant, |determinant| determinant),
    }
}

pub fn log_abs_determinant(matrix: &Matrix) -> Real {
    from_factors(matrix, Lu::log_abs_determinant, |_| 1.0)
}

/// A function whose derivative is `weight` of its value, times the transposed inverse.
fn from_factors(matrix: &Matrix, value: fn(&Lu) -> f64, weight: fn(f64) -> f64) -> Real {
    let order = matrix.rows;
    run(
        ("function of factors", [order, value as usize, 0]),
        &matrix.items,
        1,
        move |call| {
            let lu = call.memory.kept::<Lu>();
            lu.factor(call.inputs, order);
            call.outputs[0] = value(lu);
        },
        move |call| {
            let scale = call.output_adjoints[0] * weight(call.outputs[0]);
            call.input_adjoints.iter_mut().step_by(order + 1).for_each(|x| *x = scale);
            call.memory.kept::<Lu>().solve_transposed(call.input_adjoints);
        },
    )[0]
}

pub fn exponential(matrix: &Matrix) -> Matrix {
    let order = matrix.rows;
    if order <= 1 {
        return matrix.map(Real::exp);
    }
    let items = run(
        ("exponential", [order, 0, 0]),
        &matrix.items,
        matrix.items.len(),
        move |call| call.memory.kept::<Exponential>().compute(call.inputs, order, call.outputs),
        move |call| {
            call.input_adjoints.copy_from_slice(call.output_adjoints);
            call.memory.kept::<Exponential>().pull_back(call.input_adjoints);
        },
    );
    Matrix::new(order, order, items)
}
