//! Values as Stan JSON.

use std::fmt::Write;

use stan_autodiff::Real;
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Form, Value};

/// A data file that CmdStan reads, with a line for each variable.
pub fn to_json<'a>(variables: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let mut text = "{".to_owned();
    for (position, (name, value)) in variables.into_iter().enumerate() {
        _ = write!(text, "{}\n  \"{name}\": ", if position > 0 { "," } else { "" });
        write_value(&mut text, value);
    }
    text + "\n}\n"
}

fn write_value(text: &mut String, value: &Value) {
    match value {
        Value::Int(whole) => _ = write!(text, "{whole}"),
        Value::Real(real) | Value::TracedInt(real) => write_real(text, *real),
        Value::Complex(complex) => write_complex(text, **complex),
        Value::Dense(form, matrix) => write_dense(text, *form, matrix, write_real),
        Value::ComplexDense(form, matrix) => write_dense(text, *form, matrix, write_complex),
        Value::Array(items) => write_list(text, items.iter(), write_value),
        Value::Tuple(members) => {
            for (member, number) in members.iter().zip(1..) {
                _ = write!(text, "{}\"{number}\": ", if number > 1 { ", " } else { "{" });
                write_value(text, member);
            }
            text.push('}');
        }
        Value::Function(_) => unreachable!("no variable holds a function"),
    }
}

fn write_list<T>(
    text: &mut String,
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    text.push('[');
    for (position, item) in items.enumerate() {
        text.push_str(if position > 0 { ", " } else { "" });
        write(text, item);
    }
    text.push(']');
}

fn write_dense<T: Copy>(
    text: &mut String,
    form: Form,
    matrix: &Matrix<T>,
    write: fn(&mut String, T),
) {
    let write_row = |text: &mut String, row| {
        write_list(text, (0..matrix.columns).map(|column| matrix[(row, column)]), write)
    };
    match form {
        Form::Matrix => write_list(text, 0..matrix.rows, write_row),
        _ => write_list(text, matrix.items.iter().copied(), write),
    }
}

fn write_complex(text: &mut String, complex: Complex) {
    write_list(text, [complex.re, complex.im].into_iter(), write_real)
}

fn write_real(text: &mut String, real: Real) {
    match real.current() {
        x if x.is_nan() => text.push_str("\"NaN\""),
        f64::INFINITY => text.push_str("\"Inf\""),
        f64::NEG_INFINITY => text.push_str("\"-Inf\""),
        x => _ = write!(text, "{x:?}"),
    }
}
