//! Bounds, offsets and multipliers, which act on each scalar alone.

use std::borrow::Cow;

use stan_autodiff::{Domain, Fault, Real};
use stan_value::matrix::check::precisely;
use stan_value::{Shape, Value};

use crate::call::{dimensions, size_text};

/// The two settings of a variable: each is one number for all its scalars, or one for each.
pub struct Limits<'a> {
    settings: [Cow<'a, [Real]>; 2],
    limit: fn(Real, Real) -> Limit,
}

#[derive(Clone, Copy)]
pub enum Limit {
    Bounds { lower: Real, upper: Real },
    Affine { offset: Real, multiplier: Real },
}

impl<'a> Limits<'a> {
    pub fn bounds(
        shape: &Shape,
        lower: Option<&'a Value>,
        upper: Option<&'a Value>,
    ) -> Result<Self, Fault> {
        let lower = setting(shape, lower, &[Real::NEG_INFINITY], "lower bound")?;
        let upper = setting(shape, upper, &[Real::INFINITY], "upper bound")?;
        Ok(Limits {
            settings: [lower, upper],
            limit: |lower, upper| Limit::Bounds { lower, upper },
        })
    }

    pub fn affine(
        shape: &Shape,
        offset: Option<&'a Value>,
        multiplier: Option<&'a Value>,
    ) -> Result<Self, Fault> {
        let offset = setting(shape, offset, &[Real::ZERO], "offset")?;
        let multiplier = setting(shape, multiplier, &[Real::ONE], "multiplier")?;
        Ok(Limits {
            settings: [offset, multiplier],
            limit: |offset, multiplier| Limit::Affine { offset, multiplier },
        })
    }

    pub fn map<T>(
        &self,
        numbers: &[Real],
        mut change: impl FnMut(Limit, Real) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut results = Vec::with_capacity(numbers.len());
        for (k, &x) in numbers.iter().enumerate() {
            let [first, second] = self.settings.each_ref().map(|all| all[k.min(all.len() - 1)]);
            results
                .push(change((self.limit)(first, second), x).map_err(|fault| fault.at_element(k))?);
        }
        Ok(results)
    }
}

fn setting<'a>(
    shape: &Shape,
    value: Option<&'a Value>,
    absent: &'a [Real],
    role: &str,
) -> Result<Cow<'a, [Real]>, Fault> {
    let Some(value) = value else { return Ok(absent.into()) };
    if !value.is_scalar() && dimensions(&Shape::of(value)) != dimensions(shape) {
        let (own, other) = (size_text(shape), size_text(&Shape::of(value)));
        return Err(Fault::size(format!(
            "has size {own} and its {role} has size {other}, but they must have the same size"
        )));
    }
    Ok(value.numbers())
}

/// A bound that is infinite on its own side is no bound.
fn present(bound: Real, absent: Real) -> Option<Real> {
    (bound.usually_within(f64::MIN, f64::MAX) || bound.value() != absent.value()).then_some(bound)
}

fn sides(lower: Real, upper: Real) -> (Option<Real>, Option<Real>) {
    (present(lower, Real::NEG_INFINITY), present(upper, Real::INFINITY))
}

fn width(lower: Real, upper: Real) -> Result<Real, Fault> {
    let width = if lower == Real::ZERO { upper } else { upper - lower };
    if width.must_lie_within(Domain::POSITIVE.lower, f64::INFINITY) {
        return Ok(width);
    }
    let (lower, upper) = (precisely(lower), precisely(upper));
    Err(Fault::domain(format!(
        "has the lower bound {lower} and the upper bound {upper}, but the lower must be less"
    )))
}

fn check_affine(offset: Real, multiplier: Real) -> Result<(), Fault> {
    for (x, domain, role) in
        [(offset, Domain::FINITE, "offset"), (multiplier, Domain::POSITIVE_FINITE, "multiplier")]
    {
        if !x.must_lie_within(domain.lower, domain.upper) {
            return Err(Fault::domain(format!(
                "has the {role} {}, which must be {}",
                precisely(x),
                domain.wording
            )));
        }
    }
    Ok(())
}

fn shifted(x: Real, offset: Real) -> Real {
    if offset == Real::ZERO { x } else { x + offset }
}

fn stretched(x: Real, factor: Real, log_jacobian: &mut Vec<Real>) -> Real {
    if factor == Real::ONE {
        return x;
    }
    log_jacobian.push(factor.ln());
    x * factor
}

impl Limit {
    pub fn constrain(self, x: Real, log_jacobian: &mut Vec<Real>) -> Result<Real, Fault> {
        let (lower, upper) = match self {
            Limit::Bounds { lower, upper } => sides(lower, upper),
            Limit::Affine { offset, multiplier } => {
                check_affine(offset, multiplier)?;
                return Ok(shifted(stretched(x, multiplier, log_jacobian), offset));
            }
        };
        let (value, term) = match (lower, upper) {
            (None, None) => return Ok(x),
            (Some(lower), None) => (shifted(x.exp(), lower), x),
            (None, Some(upper)) => (upper - x.exp(), x),
            (Some(lower), Some(upper)) => {
                let inside = stretched(x.inv_logit(), width(lower, upper)?, log_jacobian);
                (shifted(inside, lower), x - 2.0 * x.log1p_exp())
            }
        };
        log_jacobian.push(term);
        Ok(value)
    }

    pub fn unconstrain(self, x: Real) -> Result<Real, Fault> {
        Ok(match self {
            Limit::Affine { offset, multiplier } => {
                check_affine(offset, multiplier)?;
                (x - offset) / multiplier
            }
            Limit::Bounds { lower, upper } => match sides(lower, upper) {
                (None, None) => x,
                (Some(lower), None) => (x - lower).ln(),
                (None, Some(upper)) => (upper - x).ln(),
                (Some(lower), Some(upper)) => ((x - lower) / (upper - x)).ln(),
            },
        })
    }

    pub fn check(self, x: Real) -> Result<(), Fault> {
        let Limit::Bounds { lower, upper } = self else { return Ok(()) };
        let holds = match (lower.as_constant(), upper.as_constant()) {
            (Some(lower), Some(upper)) => x.must_lie_within(lower, upper),
            _ => (lower.less_or_equal(x) * x.less_or_equal(upper)).must_lie_within(1.0, 1.0),
        };
        if holds {
            return Ok(());
        }
        let [mut value, least, most] = [x, lower, upper].map(precisely);
        if value == least || value == most {
            value = x.current().to_string();
        }
        Err(Fault::domain(match (lower == Real::NEG_INFINITY, upper == Real::INFINITY) {
            (true, true) => format!("is {value}, but must be a number"),
            (false, true) => format!("is {value}, but must be at least {least}"),
            (true, false) => format!("is {value}, but must be at most {most}"),
            (false, false) => format!("is {value}, but must be between {least} and {most}"),
        }))
    }
}
