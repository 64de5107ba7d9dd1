//! Turning a table's numbers into a value, and refusing those that do not fit its type.

use stan_autodiff::Real;
use stan_diagnostics::{Code, Diagnostic, Group, Span};
use stan_value::matrix::{Complex, Matrix};
use stan_value::{Form, Shape, Value};

use crate::DataFile;
use crate::cursor::shorten;
use crate::layout::indexed;
use crate::tree::{Node, Table, is_number, not_finite};

pub static DATA_VALUE: Code = Code {
    name: "data-value",
    group: Group::Data,
    summary: "A value in the data file does not fit the variable's type.",
    explanation: "An `int` takes whole numbers from -2147483648 to 2147483647, and a fraction is never rounded:
correct the value, or declare the variable `real`. Text must be coded as numbers.

Stan has no missing value, so `null` and `NA` are refused. Drop the incomplete rows, or pass only the
observed values with their positions:

```stan
data {
  int N_observed;
  array[N_observed] int position;
  vector[N_observed] y_observed;
}
```",
};

/// How many unfit numbers of one variable are pointed out.
const SHOWN: usize = 5;

/// One error for all the numbers that do not fit, if there are any.
pub fn unfit(
    file: &DataFile,
    (node, table): (&Node, &Table),
    name: &str,
    is_int: bool,
    declaration: Span,
) -> Option<Diagnostic> {
    let fits = |x: f64| if is_int { f64::from(x as i32) == x } else { is_number(x) };
    let mut all = (0..table.numbers.len()).filter(|&offset| !fits(table.numbers[offset]));
    let offsets: Vec<usize> = all.by_ref().take(SHOWN).collect();
    let &first = offsets.first()?;
    let others = offsets.len() - 1 + all.count();
    let ranges = file.find_numbers(node, offsets.clone());
    let statement = |offset, written: &str| {
        format!("`{}` is {}", indexed(name, &table.indices(offset)), shorten(written))
    };

    let plain = table.numbers[first].to_string();
    let written = ranges.first().map_or(&*plain, |&range| file.text(range));
    let (problem, help) = explain(table.numbers[first], written);
    let mut message = format!("{} in the data, {problem}", statement(first, written));
    match others {
        0 => {}
        1 => message += "; 1 more element does not fit",
        _ => message += &format!("; {others} more elements do not fit"),
    }
    let error = Diagnostic::error(&DATA_VALUE, declaration, message).with_help(help);
    Some(offsets.into_iter().zip(ranges).fold(error, |error, (offset, range)| {
        error.with_related(file.span(range), statement(offset, file.text(range)))
    }))
}

fn explain(number: f64, written: &str) -> (&'static str, &'static str) {
    let bare = written.trim_matches(['"', '\'']);
    let is_numeral = bare.trim().parse::<f64>().is_ok() && not_finite(bare).is_none();
    if number.is_finite() && number.fract() != 0.0 {
        ("but an `int` must be a whole number", "correct the value, or declare the variable `real`")
    } else if is_number(number) && !number.is_nan() {
        (
            "but an `int` lies between -2147483648 and 2147483647",
            "declare the variable `real`, or use larger units",
        )
    } else if is_number(number) || matches!(bare, "null" | "NA" | "") || bare.starts_with("NA_") {
        (
            "but Stan has no missing value",
            "drop the incomplete rows, or pass only the observed values and their positions",
        )
    } else if is_numeral && bare == written {
        ("which is too large for a `real`", "use larger units, or pass its logarithm")
    } else if is_numeral {
        ("which is text", "save it as a number, without the quotes")
    } else {
        (
            "which is not a number",
            "Stan reads only numbers: code categories as 1, 2, 3 and so on, with `as.integer()` in R",
        )
    }
}

/// The value whose first number is `numbers[0]`. `strides` has one entry for each size in the
/// shape's layout, and the shape holds no tuple.
pub fn build(shape: &Shape, numbers: &[f64], strides: &[usize]) -> Value {
    let real = |offset: usize| Real::constant(numbers[offset]);
    let complex =
        |offset| Complex { re: real(offset), im: real(offset + strides[strides.len() - 1]) };
    match *shape {
        Shape::Int => Value::Int(numbers[0] as i32),
        Shape::Complex => complex(0).into(),
        Shape::Array(size, ref element) => Value::array(
            (0..size).map(|index| build(element, &numbers[index * strides[0]..], &strides[1..])),
        ),
        Shape::Dense { form, rows, columns, complex: is_complex } => {
            let across = strides[usize::from(form == Form::Matrix)];
            let offset = |row, column| row * strides[0] + column * across;
            if is_complex {
                let matrix = Matrix::from_fn(rows, columns, |i, j| complex(offset(i, j)));
                Value::ComplexDense(form, matrix.into())
            } else {
                Value::dense(form, Matrix::from_fn(rows, columns, |i, j| real(offset(i, j))))
            }
        }
        Shape::Real | Shape::Tuple(_) => real(0).into(),
    }
}
