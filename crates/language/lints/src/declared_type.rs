//! Whether a parameter's declared type has the structure that a distribution asks for.

use stan_program::{Constraint, Expr, ExprKind, Type, UnaryOp, VariableId};
use stan_signatures::{Domain, Trait, call_with};

use crate::context::Facts;
use crate::patterns::{builtin, literal};

/// How many conversions and copies are followed.
const MOST_STEPS: usize = 8;

/// A parameter that is used as a simplex, say, and is not declared as one.
pub struct Misfit {
    pub parameter: VariableId,
    /// Completes a sentence whose subject is the expression.
    pub problem: String,
    pub help: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Row,
    Column,
}

pub fn misfit(facts: &Facts, expr: &Expr, domain: Domain) -> Option<Misfit> {
    use Constraint::*;
    let (wanted, fitting): (_, &[Constraint]) = match domain {
        Domain::Simplex => ("simplex", &[Simplex]),
        Domain::Ordered => ("ordered", &[Ordered, PositiveOrdered]),
        Domain::Covariance => ("cov_matrix", &[Covariance, Correlation]),
        Domain::Correlation => ("corr_matrix", &[Correlation]),
        Domain::CholeskyCovariance => ("cholesky_factor_cov", &[CholeskyCov, CholeskyCorr]),
        Domain::CholeskyCorrelation => ("cholesky_factor_corr", &[CholeskyCorr]),
        _ => return Option::None,
    };
    let is_vector = matches!(domain, Domain::Simplex | Domain::Ordered);
    let (parameter, part) = if is_vector { vector_in(facts, expr) } else { part_of(facts, expr) }?;
    let sizes = facts[parameter].declaration?.ty.sizes();
    let length = sizes.iter().nth_back(usize::from(part == Part::Column))?;
    if literal(length) == Some(1.0) {
        return Option::None;
    }
    let (name, constraint) = (facts.name(parameter), facts.constraint(parameter));
    let (line, stochastic) = match part {
        Part::Whole => {
            return (!fitting.contains(constraint)).then(|| Misfit {
                parameter,
                problem: format!("is not declared `{wanted}`"),
                help: format!("declare `{name}` with the type `{wanted}`"),
            });
        }
        Part::Row => ("row", StochasticRows),
        Part::Column => ("column", StochasticColumns),
    };
    let other = match domain {
        Domain::Simplex if *constraint == stochastic => return Option::None,
        Domain::Simplex => format!(", or with the type `{line}_stochastic_matrix`"),
        _ => String::new(),
    };
    Some(Misfit {
        parameter,
        problem: format!("is a {line} of `{name}`, whose {line}s are not declared `{wanted}`"),
        help: format!("declare `{name}` as an array of `{wanted}`, one for each {line}{other}"),
    })
}

/// The part of a parameter that a vector holds, under any conversions and copies.
fn vector_in<'a>(facts: &Facts<'a>, mut expr: &'a Expr) -> Option<(VariableId, Part)> {
    let is_matrix = |expr: &Expr| *expr.ty.without_arrays().1 == Type::Matrix;
    for _ in 0..MOST_STEPS {
        expr = expr.unpromoted();
        let copied = expr
            .root_variable()
            .filter(|&variable| *facts.constraint(variable) == Constraint::None)
            .and_then(|variable| facts.definition(variable))
            .filter(|value| !is_matrix(value) && !value.ty.is_scalar());
        expr = match (&expr.kind, builtin(expr), call_with(Trait::Reshapes, expr)) {
            (ExprKind::Unary(UnaryOp::Transpose, inner), ..) => inner,
            (_, _, Some([inner])) => inner,
            (_, Some((line @ ("row" | "col"), [matrix, _])), _) => {
                let part = if line == "row" { Part::Row } else { Part::Column };
                let (parameter, whole) = part_of(facts, matrix)?;
                return (whole == Part::Whole).then_some((parameter, part));
            }
            _ => match copied {
                Some(value) => value,
                None => return part_of(facts, expr),
            },
        };
    }
    None
}

fn part_of(facts: &Facts, expr: &Expr) -> Option<(VariableId, Part)> {
    let parameter = facts.parameter_in(expr).filter(|_| !expr.ty.is_scalar())?;
    let part = match (facts.program[parameter].ty.without_arrays().1, expr.ty.without_arrays().1) {
        (Type::Matrix, Type::RowVector) => Part::Row,
        (Type::Matrix, Type::Vector) => Part::Column,
        (declared, used) if declared == used => Part::Whole,
        _ => return None,
    };
    Some((parameter, part))
}
