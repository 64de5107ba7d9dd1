//! A family's built-ins: its formulas checked, repeated over containers and added up.

use std::array::from_fn;
use std::borrow::Cow;
use std::ops::Mul;

use stan_autodiff::{Domain, Fault, Real};
use stan_functions::elementwise::{common_length, probability_from_logs, require_all};
use stan_signatures::Suffix;
use stan_special::Tail;
use stan_value::{Registry, Value};

use crate::declared::Declared;
use crate::family::{Family, Point, Relation, Tails, certain, mirrored};
use crate::{ScalarVariate, Terms};

pub fn register(registry: &mut Registry, family: &'static Family) {
    let distribution = family.declared.distribution;
    let name = |suffix: Suffix| [distribution.name, suffix.text()].concat();
    let density = name(if distribution.is_discrete() { Suffix::Lpmf } else { Suffix::Lpdf });
    registry.add(density, |arguments, context| {
        log_density(family, arguments, context.drop_constants).map(Value::from)
    });
    if let Some(tails) = &family.tails {
        registry.add(name(Suffix::Cdf), |arguments, _| {
            let rows = checked_for_tails(family, tails, arguments)?;
            let probabilities = (0..rows.count()).map(|k| {
                probability_from_logs(Tail::Lower, |tail| {
                    log_tail(family, tails, tail, rows.get(k))
                })
            });
            Ok(probabilities.reduce(Real::mul).unwrap_or(Real::ONE).into())
        });
        for (suffix, tail) in [(Suffix::Lcdf, Tail::Lower), (Suffix::Lccdf, Tail::Upper)] {
            registry.add(name(suffix), move |arguments, _| {
                let rows = checked_for_tails(family, tails, arguments)?;
                let mut terms = Terms::new(false);
                (0..rows.count())
                    .for_each(|k| terms.add(log_tail(family, tails, tail, rows.get(k))));
                Ok(terms.total().into())
            });
        }
    }
    if let Some(variate) = ScalarVariate::of(family) {
        registry.add(name(Suffix::Rng), move |arguments, context| {
            let rows = Rows::<3>::new(arguments)?;
            let mut draw = |k| {
                let parameters = &rows.get(k).map(Real::value)[..arguments.len()];
                let x =
                    variate.draw(parameters, context.rng).map_err(|fault| rows.locate(fault, k))?;
                Ok(if variate.is_integer { Value::Int(x as i32) } else { x.into() })
            };
            match rows.length {
                None => draw(0),
                Some(length) => {
                    (0..length).map(draw).collect::<Result<Vec<_>, _>>().map(Value::array)
                }
            }
        });
    }
}

/// Up to `N` arguments side by side, with scalars repeated.
pub struct Rows<'a, const N: usize> {
    arguments: &'a [Value],
    columns: [Column<'a>; N],
    /// `None` if every argument is a scalar.
    pub length: Option<usize>,
}

enum Column<'a> {
    Scalar(Real),
    Container(Cow<'a, [Real]>),
}

impl<'a, const N: usize> Rows<'a, N> {
    pub fn new(arguments: &'a [Value]) -> Result<Self, Fault> {
        let columns = from_fn(|i| match arguments.get(i) {
            Some(value) if !value.is_scalar() => Column::Container(value.numbers()),
            scalar => Column::Scalar(scalar.map_or(Real::ZERO, Value::as_real)),
        });
        Ok(Rows { arguments, columns, length: common_length(arguments)? })
    }

    pub fn count(&self) -> usize {
        self.length.unwrap_or(1)
    }

    #[inline]
    pub fn get(&self, row: usize) -> [Real; N] {
        from_fn(|i| match &self.columns[i] {
            Column::Scalar(x) => *x,
            Column::Container(items) => items[row],
        })
    }

    pub fn require(&self, position: usize, domain: Domain, role: &str) -> Result<(), Fault> {
        match &self.columns[position] {
            Column::Scalar(x) => {
                x.require(domain, role).map_err(|fault| fault.at_argument(position))
            }
            Column::Container(_) => require_all(self.arguments, position, domain, role),
        }
    }

    /// Checks the arguments after the first.
    pub fn require_declared(&self, declared: &Declared) -> Result<(), Fault> {
        let mut checks = declared.checks().iter().zip(1..);
        checks.try_for_each(|(check, position)| self.require(position, check.domain, check.name))
    }

    /// Adds the element to a fault in `row` that names a container.
    pub fn locate(&self, fault: Fault, row: usize) -> Fault {
        match fault.argument {
            Some(i) if !self.arguments[i].is_scalar() => fault.at_element(row),
            _ => fault,
        }
    }

    pub fn are_constant(&self) -> bool {
        self.columns.iter().all(|column| match column {
            Column::Scalar(x) => x.is_constant(),
            Column::Container(items) => items.iter().all(|x| x.is_constant()),
        })
    }
}

fn checked<'a>(
    family: &Family,
    outcomes: Domain,
    outcome_relation: Option<Relation>,
    arguments: &'a [Value],
) -> Result<Rows<'a, 4>, Fault> {
    let rows = Rows::new(arguments)?;
    rows.require(0, outcomes, "outcome")?;
    rows.require_declared(&family.declared)?;
    for relation in [family.parameter_relation, outcome_relation].into_iter().flatten() {
        for k in 0..rows.count() {
            relation(rows.get(k)).map_err(|fault| rows.locate(fault, k))?;
        }
    }
    Ok(rows)
}

pub fn log_density(
    family: &Family,
    arguments: &[Value],
    drop_constants: bool,
) -> Result<Real, Fault> {
    let rows = checked(family, family.outcomes, family.outcome_relation, arguments)?;
    let mut terms = Terms::new(drop_constants);
    if !(drop_constants && rows.are_constant()) {
        (0..rows.count()).for_each(|k| (family.log_density)(&mut terms, rows.get(k)));
    }
    Ok(terms.total())
}

fn checked_for_tails<'a>(
    family: &Family,
    tails: &Tails,
    arguments: &'a [Value],
) -> Result<Rows<'a, 4>, Fault> {
    // A count beyond its number of trials still has tails.
    let relation = family.outcome_relation.filter(|_| !family.declared.distribution.is_discrete());
    checked(family, tails.outcomes, relation, arguments)
}

fn log_tail(family: &Family, tails: &Tails, tail: Tail, point @ [y, ..]: Point) -> Real {
    let (start, end) = tails.ends;
    if y.usually_within(start.next_up(), end.next_down()) {
        return (tails.log_tail)(tail, point);
    }
    let (full, edge) = if y.value() <= start { (Tail::Upper, start) } else { (Tail::Lower, end) };
    if tail != full || y.is_constant() || y.value() != edge || edge.is_infinite() {
        return certain(tail, full);
    }
    // At the very end of the support the full tail's logarithm is 0, and its slope the density.
    let mut terms = Terms::new(false);
    (family.log_density)(&mut terms, point.map(|x| x.value().into()));
    let density = terms.total().exp().value();
    if density.is_finite() { mirrored(tail, y - edge) * density } else { Real::ZERO }
}
