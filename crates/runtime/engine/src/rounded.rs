//! Putting a value that was saved with few digits back onto its constraint.

use stan_autodiff::Real;
use stan_program::Constraint;
use stan_value::matrix::Matrix;
use stan_value::{Form, Value};

/// CmdStan has long saved six digits.
const MOST_CHANGE: f64 = 1e-4;

/// A value that is further off than rounding explains stays as it is.
pub(crate) fn restored(value: &Value, constraint: &Constraint) -> Value {
    let (form, matrix) = match value {
        Value::Array(items) => {
            return Value::array(items.iter().map(|it| restored(it, constraint)));
        }
        Value::Dense(form, matrix) => (*form, matrix),
        _ => return value.clone(),
    };
    let (rows, columns) = (matrix.rows, matrix.columns);
    let mut numbers = Vec::from_iter(matrix.items.iter().map(|x| x.current()));
    let mut mend = |by_rows: bool, change: fn(&mut [f64])| {
        let (lines, length) = if by_rows { (rows, columns) } else { (columns, rows) };
        for line in 0..lines {
            let place = |at: usize| if by_rows { line + rows * at } else { at + rows * line };
            let mut part = Vec::from_iter((0..length).map(|at| numbers[place(at)]));
            change(&mut part);
            part.into_iter().enumerate().for_each(|(at, x)| numbers[place(at)] = x);
        }
    };
    match constraint {
        Constraint::Simplex | Constraint::StochasticColumns => mend(false, to_unit_sum),
        Constraint::StochasticRows => mend(true, to_unit_sum),
        Constraint::UnitVector => mend(false, to_unit_length),
        Constraint::CholeskyCorr => mend(true, to_unit_length),
        Constraint::Ordered | Constraint::PositiveOrdered => mend(false, to_increasing),
        Constraint::SumToZero => {
            mend(false, to_zero_sum);
            if form == Form::Matrix {
                mend(true, to_zero_sum);
            }
        }
        _ => {}
    }
    let size = numbers.iter().fold(0.0, |size: f64, x| size.max(x.abs()));
    let is_near = |(new, old): (&f64, &Real)| (new - old.current()).abs() <= MOST_CHANGE * size;
    match numbers.iter().zip(&matrix.items).all(is_near) {
        true => Value::dense(form, Matrix::new(rows, columns, Real::constants(&numbers))),
        false => value.clone(),
    }
}

fn to_unit_sum(numbers: &mut [f64]) {
    let sum: f64 = numbers.iter().sum();
    numbers.iter_mut().for_each(|x| *x /= sum);
}

fn to_unit_length(numbers: &mut [f64]) {
    let length = numbers.iter().map(|x| x * x).sum::<f64>().sqrt();
    numbers.iter_mut().for_each(|x| *x /= length);
}

fn to_zero_sum(numbers: &mut [f64]) {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    numbers.iter_mut().for_each(|x| *x -= mean);
}

fn to_increasing(numbers: &mut [f64]) {
    for later in 1..numbers.len() {
        numbers[later] = numbers[later].max(numbers[later - 1].next_up());
    }
}
