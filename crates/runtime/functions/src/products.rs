//! Inner products, quadratic forms and other products of vectors and matrices.

use std::borrow::Cow;

use stan_autodiff::{Domain, Fault, Real};
use stan_value::matrix::{
    About, Matrix, Scalar, check, crossprod, dot_self, exponential, inner, multiply, tcrossprod,
};
use stan_value::{Registry, Value};

use crate::call::{
    Call, Element, Outcome, add, add_generic, different_sizes, must_match, require_memory_for,
};

#[derive(Clone, Copy, PartialEq)]
enum Lines {
    Rows,
    Columns,
}

pub fn register(registry: &mut Registry) {
    add_generic!(registry, "dot_product", dot_product);
    add_generic!(registry, "dot_self", squared_length);
    add_generic!(registry, "rows_dot_product", line_products, Lines::Rows);
    add_generic!(registry, "columns_dot_product", line_products, Lines::Columns);
    add_generic!(registry, "rows_dot_self", line_squares, Lines::Rows);
    add_generic!(registry, "columns_dot_self", line_squares, Lines::Columns);
    add(registry, "squared_distance", |call| Ok(squared_distance(call)?.into()));
    add(registry, "distance", |call| Ok(squared_distance(call)?.sqrt().into()));

    add_generic!(registry, "diag_pre_multiply", scale_lines, Lines::Rows);
    add_generic!(registry, "diag_post_multiply", scale_lines, Lines::Columns);
    add(registry, "crossprod", |call| {
        let matrix: &Matrix = call.matrix(0);
        require_memory_for::<Real>(matrix.columns, matrix.columns)?;
        call.give(crossprod(matrix))
    });
    add(registry, "tcrossprod", |call| times_transpose(call.matrix(0)));
    add(registry, "multiply_lower_tri_self_transpose", |call| {
        times_transpose(&call.matrix(0).lower_triangle())
    });

    add(registry, "quad_form", |call| call.give(quadratic_form(call.square(0)?, call.matrix(1))?));
    add(registry, "quad_form_sym", |call| {
        let form = quadratic_form(call.symmetric(0)?, call.matrix(1))?;
        call.give(
            form.zip(&form.transposed(), |a, b| if a == b { a } else { 0.5 * (a + b) }).mirrored(),
        )
    });
    add(registry, "quad_form_diag", scale_both_sides);
    add(registry, "trace_quad_form", |call| {
        let outer: &Matrix = call.matrix(1);
        Ok(inner(&outer.items, &checked_product(call.square(0)?, outer)?.items).into())
    });
    add(registry, "trace_gen_quad_form", |call| {
        let (weights, outer): (&Matrix, &Matrix) = (call.square(0)?, call.matrix(2));
        let right =
            checked_product(call.square(1)?, outer).map_err(|fault| fault.at_argument(2))?;
        let left =
            checked_product(outer, &weights.transposed()).map_err(|fault| fault.at_argument(0))?;
        Ok(inner(&left.items, &right.items).into())
    });
    add(registry, "trace_dot", |call| {
        let (a, b): (&Matrix, &Matrix) = (call.matrix(0), call.matrix(1));
        must_multiply(a, b)?;
        must_match(
            ("the first matrix's number of rows", a.rows),
            ("the second's number of columns", b.columns),
            1,
        )?;
        Ok(inner(&a.transposed().items, &b.items).into())
    });

    add(registry, "matrix_power", power);
    add(registry, "matrix_exp", |call| call.give(exponential(call.square(0)?)));
    add(registry, "matrix_exp_multiply", |call| {
        call.give(checked_product(&exponential(call.square(0)?), call.matrix(1))?)
    });
    add(registry, "scale_matrix_exp_multiply", |call| {
        let scaled = call.square(1)?.map(|x: Real| x * call[0].as_real());
        call.give(
            checked_product(&exponential(&scaled), call.matrix(2))
                .map_err(|fault| fault.at_argument(2))?,
        )
    });
}

fn must_multiply<T>(a: &Matrix<T>, b: &Matrix<T>) -> Result<(), Fault> {
    if a.columns == b.rows {
        return Ok(());
    }
    Err(Fault::size(format!(
        "the left factor is {} by {} and the right is {} by {}, but the left must have as many columns as the right has rows",
        a.rows, a.columns, b.rows, b.columns
    ))
    .at_argument(1))
}

pub fn checked_product<T: Element>(a: &Matrix<T>, b: &Matrix<T>) -> Result<Matrix<T>, Fault> {
    must_multiply(a, b)?;
    require_memory_for::<T>(a.rows, b.columns)?;
    Ok(T::product(a, b))
}

fn two_lists<T: Element>(call: Call<'_>) -> Result<[Cow<'_, [T]>; 2], Fault> {
    let (a, b) = (call.elements(0), call.elements(1));
    if a.len() == b.len() { Ok([a, b]) } else { Err(different_sizes(&call[0], &call[1])) }
}

fn dot_product<T: Element>(call: Call<'_>) -> Outcome {
    let [mut a, b] = two_lists::<T>(call)?;
    if T::IS_COMPLEX {
        a = a.iter().map(|z| z.conj()).collect();
    }
    Ok(T::dot(&a, &b).into())
}

fn sum_of_squares<T: Element>(items: &[T]) -> T {
    T::total(&items.iter().map(|&x| Scalar::norm(x)).collect::<Vec<T>>())
}

fn squared_length<T: Element>(call: Call<'_>) -> Outcome {
    Ok(sum_of_squares(&call.elements::<T>(0)).into())
}

fn squared_distance(call: Call<'_>) -> Result<Real, Fault> {
    let [a, b] = two_lists::<Real>(call)?;
    Ok(dot_self(&a.iter().zip(b.iter()).map(|(&a, &b)| a - b).collect::<Vec<Real>>()))
}

fn as_columns<T: Element>(matrix: &Matrix<T>, lines: Lines) -> Cow<'_, Matrix<T>> {
    if lines == Lines::Rows { Cow::Owned(matrix.transposed()) } else { Cow::Borrowed(matrix) }
}

fn line_products<T: Element>(call: Call<'_>, lines: Lines) -> Outcome {
    let [a, b] = [0, 1].map(|position| as_columns::<T>(call.matrix(position), lines));
    if (a.rows, a.columns) != (b.rows, b.columns) {
        return Err(different_sizes(&call[0], &call[1]));
    }
    call.give_list((0..a.columns).map(|j| T::dot(a.column(j), b.column(j))).collect())
}

fn line_squares<T: Element>(call: Call<'_>, lines: Lines) -> Outcome {
    let matrix = as_columns::<T>(call.matrix(0), lines);
    call.give_list((0..matrix.columns).map(|j| sum_of_squares(matrix.column(j))).collect())
}

fn scale_lines<T: Element>(call: Call<'_>, lines: Lines) -> Outcome {
    let vector = usize::from(lines == Lines::Columns);
    let (scales, matrix) = (call.elements::<T>(vector), call.matrix::<T>(1 - vector));
    let wanted = match lines {
        Lines::Rows => ("the matrix's number of rows", matrix.rows),
        Lines::Columns => ("the matrix's number of columns", matrix.columns),
    };
    must_match(("the vector's size", scales.len()), wanted, vector)?;
    let scale = if matrix.rows == matrix.columns { T::scale_sparse } else { T::mul };
    let item = |i, j| scale(matrix[(i, j)], scales[[i, j][vector]]);
    call.give(Matrix::from_fn(matrix.rows, matrix.columns, item))
}

fn scale_both_sides(call: Call<'_>) -> Outcome {
    let (matrix, scales) = (call.square::<Real>(0)?, call.elements::<Real>(1));
    must_match(
        ("the vector's size", scales.len()),
        ("the matrix's number of rows", matrix.rows),
        1,
    )?;
    // One order of factors for both triangles keeps a symmetric matrix exactly so.
    let item =
        |i: usize, j: usize| matrix[(i, j)].scale_sparse(scales[i.min(j)] * scales[i.max(j)]);
    call.give(Matrix::from_fn(matrix.rows, matrix.rows, item))
}

fn times_transpose(matrix: &Matrix) -> Outcome {
    require_memory_for::<Real>(matrix.rows, matrix.rows)?;
    Ok(Value::matrix(tcrossprod(matrix)))
}

fn quadratic_form(middle: &Matrix, outer: &Matrix) -> Result<Matrix, Fault> {
    checked_product(&outer.transposed(), &checked_product(middle, outer)?)
}

fn power(call: Call<'_>) -> Outcome {
    let matrix: &Matrix = call.square(0)?;
    call.real(1, Domain::NON_NEGATIVE, "power")?;
    check::each_within(&matrix.items, Domain::FINITE).about("matrix", 0)?;
    let exponent = call[1].as_int();
    let Some(highest_bit) = exponent.checked_ilog2() else {
        return call.give(Matrix::<Real>::identity(matrix.rows, matrix.rows));
    };
    call.give((0..highest_bit).rev().fold(matrix.clone(), |result, bit| {
        let square = multiply(&result, &result);
        if exponent >> bit & 1 == 1 { multiply(&square, matrix) } else { square }
    }))
}
