//! The sizes that functions take and give, and their values as far as indices and bounds need them.

use smallvec::SmallVec;

use super::evaluate::{Reading, Value, describe, without_ones};
use super::*;
use crate::codes::{NODE, SIZE, advised, error};
use crate::vocabulary::{Distribution, Function, Meaning};

type Values = SmallVec<[Value; 3]>;

/// Holds a value to the letter of its argument.
fn require(letter: char, value: &Value, expr: &Expr) -> Fallible<()> {
    let wanted = match (letter, &without_ones(&value.sizes)[..]) {
        (_, []) | ('v' | 'a' | 'p', [_]) => return Ok(()),
        ('m', [rows, columns]) if rows == columns => return Ok(()),
        ('v' | 'a' | 'p', _) => "a vector",
        ('m', _) => "a square matrix",
        _ => "one number",
    };
    let message = format!("this must be {wanted}, but it has {}", describe(&value.sizes));
    Err(error(&SIZE, expr.span, message))
}

fn disagreement(expr: &Expr, left: &Value, right: &Value) -> Box<stan_diagnostics::Diagnostic> {
    let (left, right) = (describe(&left.sizes), describe(&right.sizes));
    error(&SIZE, expr.span, format!("the sizes do not fit: one has {left}, and the other {right}"))
}

fn each(expr: &Expr, values: &[Value], of: Option<fn(&[f64]) -> f64>) -> Fallible<Value> {
    let widest = values.iter().max_by_key(|it| (it.numbers.len() != 1, it.sizes.len()));
    let widest = widest.expect("it has an argument");
    let fits = |it: &Value| {
        it.numbers.len() == 1 || without_ones(&it.sizes) == without_ones(&widest.sizes)
    };
    if let Some(other) = values.iter().find(|value| !fits(value)) {
        return Err(disagreement(expr, other, widest));
    }
    let is_product = matches!(expr.called(), Some(("*", _)));
    let number = |at: usize| {
        let own: SmallVec<[f64; 3]> =
            values.iter().map(|it| it.numbers[at % it.numbers.len()]).collect();
        let is_settled = is_product || !own.iter().any(|number| number.is_nan());
        of.filter(|_| is_settled).map_or(f64::NAN, |of| of(&own))
    };
    Ok(Value {
        sizes: widest.sizes.clone(),
        numbers: (0..widest.numbers.len()).map(number).collect(),
    })
}

/// The positions, from 1, that put the numbers in order.
fn order(numbers: &[f64]) -> Vec<f64> {
    let mut positions: Vec<usize> = (0..numbers.len()).collect();
    positions.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    positions.into_iter().map(|at| at as f64 + 1.0).collect()
}

impl<'m> Graph<'m> {
    fn all(&mut self, arguments: &'m [Expr], reading: &mut Reading) -> Fallible<Values> {
        arguments.iter().map(|argument| self.evaluate(argument, reading)).collect()
    }

    /// The sizes of a distribution's outcome, and the values of its arguments.
    pub(super) fn outcome(
        &mut self,
        of: &Distribution,
        arguments: &'m [Expr],
        reading: &mut Reading,
    ) -> Fallible<(SmallVec<[usize; 2]>, Values)> {
        let values = self.all(arguments, reading)?;
        for ((_, letter), (value, expr)) in of.arguments().zip(values.iter().zip(arguments)) {
            require(letter, value, expr)?;
            let length = values[0].numbers.len();
            if letter == 'm' && of.outcome == 'v' && value.numbers.len() != length * length {
                return Err(disagreement(expr, &values[0], value));
            }
        }
        let sizes = if of.is_scalar() { SmallVec::new() } else { values[0].sizes.clone() };
        Ok((sizes, values))
    }

    pub(super) fn function_of(
        &mut self,
        of: &Distribution,
        arguments: &'m [Expr],
        reading: &mut Reading,
    ) -> Fallible<Value> {
        require(of.outcome, &self.evaluate(&arguments[0], reading)?, &arguments[0])?;
        self.outcome(of, &arguments[1..], reading).map(|_| Value::scalar(f64::NAN))
    }

    /// Whole numbers that the data must settle.
    pub(super) fn settled(&mut self, expr: &'m Expr, reading: &mut Reading) -> Fallible<Value> {
        let mut value = self.eagerly(expr, reading)?;
        if !value.is_known() {
            let help =
                "sizes, loops and indices on the left cannot depend on unknown or missing values";
            return Err(advised(&NODE, expr.span, "the data do not settle this", help));
        }
        for number in &mut value.numbers {
            if (*number - number.round()).abs() > 1e-8 || number.abs() > 2e9 {
                let message =
                    format!("this must be a whole number up to 2 billion, but it is {number}");
                return Err(error(&SIZE, expr.span, message));
            }
            *number = number.round();
        }
        Ok(value)
    }

    pub(super) fn whole_number(&mut self, expr: &'m Expr, reading: &mut Reading) -> Fallible<f64> {
        let value = self.settled(expr, reading)?;
        require('i', &value, expr).map(|()| value.numbers[0])
    }

    pub(super) fn call(
        &mut self,
        expr: &'m Expr,
        function: &Function,
        arguments: &'m [Expr],
        reading: &mut Reading,
    ) -> Fallible<Value> {
        match function.name() {
            ":" => {
                let first = self.whole_number(&arguments[0], reading)?;
                let count = (self.whole_number(&arguments[1], reading)? - first + 1.0) as usize;
                self.spend(&[count], expr.span)?;
                return Ok(Value::vector((0..count).map(|at| first + at as f64)));
            }
            name @ ("length" | "dim") => {
                let mut sizing =
                    Reading { parents: Vec::new(), is_eager: false, is_strict: false, ..*reading };
                let Value { sizes, numbers } = self.evaluate(&arguments[0], &mut sizing)?;
                return Ok(match name {
                    "length" => Value::scalar(numbers.len() as f64),
                    _ if sizes.is_empty() => Value::vector([1.0]),
                    _ => Value::vector(sizes.iter().map(|&size| size as f64)),
                });
            }
            "rep" => return self.repeat(expr, arguments, reading),
            _ => {}
        }
        let values = self.all(arguments, reading)?;
        let count = values.iter().map(|value| value.numbers.len()).sum();
        self.spend(&[count], expr.span)?;
        let joined = || values.iter().flat_map(|value| value.numbers.iter().copied());
        let is_known = values.iter().all(Value::is_known);
        match function.meaning {
            Meaning::Each(_, _, of) => return each(expr, &values, of),
            Meaning::Fold(of) if is_known => {
                return Ok(Value::scalar(of(&joined().collect::<Vec<_>>())));
            }
            Meaning::Fold(_) => return Ok(Value::scalar(f64::NAN)),
            Meaning::Fixed(..)
                if function.name() == "inprod" && values[0].sizes == values[1].sizes => {}
            Meaning::Fixed(letters, ..) => {
                for (letter, (value, argument)) in letters.chars().zip(values.iter().zip(arguments))
                {
                    require(letter, value, argument)?;
                }
            }
            Meaning::Shaped(_) => {}
        }
        let (first, last) = (&values[0].numbers, &values[values.len() - 1].numbers);
        Ok(match function.name() {
            "inprod" | "interp.lin" if values[values.len() - 2].numbers.len() != last.len() => {
                return Err(disagreement(
                    expr,
                    &values[values.len() - 2],
                    &values[values.len() - 1],
                ));
            }
            "inprod" => Value::scalar(first.iter().zip(last).map(|(a, b)| a * b).sum()),
            "inverse" => Value::unknown(&[first.len().isqrt(); 2]),
            "sort" | "order" | "rank" if !is_known => Value::unknown(&[first.len()]),
            "sort" => Value::vector(order(first).iter().map(|&at| first[at as usize - 1])),
            "order" => Value::vector(order(first)),
            "rank" => Value::vector(order(&order(first))),
            "dinterval" if is_known => {
                Value::scalar(last.iter().filter(|&&cut| first[0] > cut).count() as f64)
            }
            "start of interval" => Value::scalar(match first[0] as usize {
                0 => f64::NEG_INFINITY,
                at => last.get(at - 1).copied().unwrap_or(f64::INFINITY),
            }),
            "dsum" => Value::scalar(joined().sum()),
            "c" if values.iter().all(|value| value.sizes.len() < 2) => Value::vector(joined()),
            "c" => Value::unknown(&[count]),
            "t" | "%*%" => self.algebra(expr, &values)?,
            _ => Value::scalar(f64::NAN),
        })
    }

    fn repeat(
        &mut self,
        expr: &Expr,
        arguments: &'m [Expr],
        reading: &mut Reading,
    ) -> Fallible<Value> {
        let items = self.evaluate(&arguments[0], reading)?;
        let times = self.settled(&arguments[1], reading)?;
        require('v', &items, &arguments[0])?;
        if let [times] = times.numbers[..] {
            self.spend(&[items.numbers.len(), times as usize], expr.span)?;
            return Ok(Value::vector(items.numbers.repeat(times as usize)));
        } else if times.numbers.len() != items.numbers.len() {
            return Err(disagreement(expr, &items, &times));
        }
        self.spend(&[times.numbers.iter().map(|&times| times as usize).sum()], expr.span)?;
        let pairs = items.numbers.iter().zip(&times.numbers);
        Ok(Value::vector(
            pairs.flat_map(|(&item, &times)| std::iter::repeat_n(item, times as usize)),
        ))
    }

    /// A vector is a row on the left of a product, and otherwise a column.
    fn algebra(&mut self, expr: &Expr, values: &[Value]) -> Fallible<Value> {
        let as_matrix = |value: &Value, is_row: bool| match value.sizes[..] {
            [rows, columns] => Ok((rows, columns)),
            [] | [_] if is_row => Ok((1, value.numbers.len())),
            [] | [_] => Ok((value.numbers.len(), 1)),
            _ => Err(error(&SIZE, expr.span, "this takes only vectors and matrices")),
        };
        let [left, right] = values else {
            let (rows, columns) = as_matrix(&values[0], false)?;
            let numbers =
                (0..rows * columns).map(|at| values[0].numbers[at % rows * columns + at / rows]);
            return Ok(Value { sizes: [columns, rows].into(), numbers: numbers.collect() });
        };
        let is_outer = right.sizes.len() == 2 && right.sizes[0] == 1;
        let ((rows, inner), (across, columns)) =
            (as_matrix(left, !is_outer)?, as_matrix(right, false)?);
        if inner != across {
            return Err(disagreement(expr, left, right));
        }
        self.spend(&[rows, columns], expr.span)?;
        self.steps += rows * columns * inner;
        self.spend(&[], expr.span)?;
        let cell = |at: usize| {
            let term = |k: usize| {
                left.numbers[at / columns * inner + k] * right.numbers[k * columns + at % columns]
            };
            (0..inner).map(term).sum()
        };
        let kept = [(rows, left.sizes.len() == 2 || is_outer), (columns, right.sizes.len() == 2)];
        let sizes =
            kept.into_iter().filter(|(_, is_kept)| *is_kept).map(|(size, _)| size).collect();
        Ok(Value { sizes, numbers: (0..rows * columns).map(cell).collect() })
    }
}
