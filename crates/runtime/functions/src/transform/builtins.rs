//! The `_constrain`, `_jacobian` and `_unconstrain` functions.

use stan_autodiff::{Fault, Real};
use stan_program::Constraint;
use stan_value::matrix::{About, Matrix};
use stan_value::{Form, Registry, Shape, Value};

use super::Transform;
use super::structured::DenseShape;
use crate::call::{Call, Outcome, must_match, through_arrays};

/// Makes the transform from the arguments.
type Maker = fn(&[Value]) -> Constraint<Value>;

const FAMILIES: [(&str, Maker); 15] = [
    ("lower_bound", |all| Constraint::Bounds { lower: all.get(1).cloned(), upper: None }),
    ("upper_bound", |all| Constraint::Bounds { lower: None, upper: all.get(1).cloned() }),
    ("lower_upper_bound", |all| Constraint::Bounds {
        lower: all.get(1).cloned(),
        upper: all.get(2).cloned(),
    }),
    ("offset_multiplier", |all| Constraint::Affine {
        offset: all.get(1).cloned(),
        multiplier: all.get(2).cloned(),
    }),
    ("ordered", |_| Constraint::Ordered),
    ("positive_ordered", |_| Constraint::PositiveOrdered),
    ("simplex", |_| Constraint::Simplex),
    ("unit_vector", |_| Constraint::UnitVector),
    ("sum_to_zero", |_| Constraint::SumToZero),
    ("cholesky_factor_corr", |_| Constraint::CholeskyCorr),
    ("cholesky_factor_cov", |_| Constraint::CholeskyCov),
    ("corr_matrix", |_| Constraint::Correlation),
    ("cov_matrix", |_| Constraint::Covariance),
    ("stochastic_row", |_| Constraint::StochasticRows),
    ("stochastic_column", |_| Constraint::StochasticColumns),
];

pub fn register(registry: &mut Registry) {
    for (family, make) in FAMILIES {
        registry.add([family, "_constrain"].concat(), move |arguments, context| {
            constrain(
                &Transform(make(arguments)),
                Call::new(arguments, context.result),
                &mut Vec::new(),
            )
        });
        registry.add([family, "_jacobian"].concat(), move |arguments, context| {
            let mut terms = Vec::new();
            let value = constrain(
                &Transform(make(arguments)),
                Call::new(arguments, context.result),
                &mut terms,
            )?;
            context.log_jacobian = Real::total(&terms);
            Ok(value)
        });
        registry.add([family, "_unconstrain"].concat(), move |arguments, _| {
            about_value(unconstrain(&Transform(make(arguments)), &arguments[0]), &arguments[0])
        });
    }
}

fn acts_on_scalars(transform: &Transform) -> bool {
    matches!(transform.0, Constraint::Bounds { .. } | Constraint::Affine { .. })
}

/// Only a fault in one scalar of a container names an element.
fn about_value<T>(result: Result<T, Fault>, value: &Value) -> Result<T, Fault> {
    let result = result.map_err(|mut fault| {
        if value.is_scalar() || fault.argument.is_some() {
            fault.element = None;
        }
        fault
    });
    result.about("value", 0)
}

fn constrain(transform: &Transform, call: Call<'_>, log_jacobian: &mut Vec<Real>) -> Outcome {
    let whole = &call[0];
    if acts_on_scalars(transform) {
        return about_value(
            transform.constrain(&Shape::of(whole), &whole.numbers(), log_jacobian),
            whole,
        );
    }
    through_arrays(whole, &mut |free| {
        let mut layout = DenseShape::of(&Shape::of(free));
        if call.len() > 1 {
            let (rows, columns) = (call.count(1, "size")?, call.count(call.len() - 1, "size")?);
            let given = ("the vector's size", layout.size());
            layout = DenseShape { form: Form::Matrix, rows, columns };
            let needed = transform.free_shape(layout).about("result", 1)?.size();
            must_match(given, ("the number of free values in the result", needed), 0)?;
        }
        let (down, across) = transform.lost(layout.form);
        let layout =
            DenseShape { rows: layout.rows + down, columns: layout.columns + across, ..layout };
        let matrix =
            transform.constrain_part(layout, &free.numbers(), log_jacobian).about("value", 0)?;
        Ok(Value::dense(layout.form, matrix))
    })
}

fn unconstrain(transform: &Transform, value: &Value) -> Outcome {
    if acts_on_scalars(transform) {
        let mut free = transform.unconstrain(value)?.into_iter();
        return Ok(value.map_reals(&mut |_| free.next().unwrap_or(Real::NAN)));
    }
    through_arrays(value, &mut |part| {
        let free = transform.unconstrain(part)?;
        let DenseShape { form, rows, columns } =
            transform.free_shape(DenseShape::of(&Shape::of(part)))?;
        Ok(Value::dense(form, Matrix::new(rows, columns, free)))
    })
}
