//! Division by matrices, inverses and determinants.

use stan_autodiff::{Fault, Real};
use stan_value::Registry;
use stan_value::matrix::{
    About, Matrix, check, cholesky, cholesky_inverse, cholesky_solve, determinant,
    generalized_inverse, inverse, log_abs_determinant, log_diagonal, solve_lower,
    solve_lower_transposed,
};

use crate::call::{Call, Element, Outcome, add, add_generic, must_match};

pub fn register(registry: &mut Registry) {
    add(registry, "mdivide_left", |call| divide_left(call, call.square(0)?, Real::solve));
    add(registry, "mdivide_left_tri_low", |call| divide_left(call, call.square(0)?, solve_lower));
    add(registry, "mdivide_left_spd", |call| divide_left(call, &factor(call, 0)?, cholesky_solve));
    add_generic!(registry, "mdivide_right", divide_right_by_any);
    add(registry, "mdivide_right_tri_low", |call| {
        divide_right(call, call.square(1)?, solve_lower_transposed)
    });
    add(registry, "mdivide_right_spd", |call| {
        divide_right(call, &factor(call, 1)?, cholesky_solve)
    });

    add(registry, "cholesky_decompose", |call| call.give(factor(call, 0)?));
    add(registry, "inverse", |call| call.give(inverse(call.square(0)?)));
    add(registry, "inverse_spd", |call| call.give(cholesky_inverse(&factor(call, 0)?)));
    add(registry, "chol2inv", |call| {
        let lower = call.square(0)?;
        check::lower_triangular(lower).about("Cholesky factor", 0)?;
        call.give(cholesky_inverse(lower))
    });
    add(registry, "generalized_inverse", |call| call.give(generalized_inverse(call.matrix(0))));

    add(registry, "determinant", |call| Ok(determinant(call.square(0)?).into()));
    add(registry, "log_determinant", |call| Ok(log_abs_determinant(call.square(0)?).into()));
    add(registry, "log_determinant_spd", |call| Ok((2.0 * log_diagonal(&factor(call, 0)?)).into()));
}

type Solver<T> = fn(&Matrix<T>, &Matrix<T>) -> Matrix<T>;

fn factor(call: Call<'_>, position: usize) -> Result<Matrix, Fault> {
    cholesky(call.matrix(position)).about("matrix", position)
}

fn divide_left(call: Call<'_>, divisor: &Matrix, solve: Solver<Real>) -> Outcome {
    let right: &Matrix = call.matrix(1);
    let rows = ("the number of rows on the right", right.rows);
    must_match(("the number of rows on the left", divisor.rows), rows, 1)?;
    call.give(solve(divisor, right))
}

/// `solve` must solve with the transpose of the second argument.
fn divide_right<T: Element>(call: Call<'_>, divisor: &Matrix<T>, solve: Solver<T>) -> Outcome {
    let left = call.matrix::<T>(0);
    let columns = ("the number of columns on the right", divisor.columns);
    must_match(("the number of columns on the left", left.columns), columns, 1)?;
    call.give(solve(divisor, &left.transposed()).transposed())
}

fn divide_right_by_any<T: Element>(call: Call<'_>) -> Outcome {
    divide_right(call, &call.square::<T>(1)?.transposed(), T::solve)
}
