//! A template's value and derivatives, recorded in the current graph with its operands given.

use stan_autodiff::{Node, Op, Part, Real, Template};

/// Adjoints pass from one part to an earlier one, times the partial derivative.
#[derive(Clone, Copy)]
pub(crate) struct Edge<T = Real> {
    pub from: u32,
    pub to: u32,
    pub partial: T,
}

pub(crate) struct Formula {
    pub value: Real,
    pub checks: Vec<(Real, f64, f64)>,
    pub edges: Vec<Edge>,
}

impl Formula {
    pub fn record(template: &Template, operands: &[Real]) -> Formula {
        let mut operands = operands.iter().copied();
        let (mut values, mut checks, mut edges) =
            (Vec::with_capacity(template.parts.len()), Vec::new(), Vec::new());
        for (from, &part) in (0..).zip(&template.parts) {
            values.push(match part {
                Part::Stored | Part::Constant => operands.next().unwrap_or(Real::NAN),
                Part::Require(part, lower, upper) => {
                    checks.push((values[part as usize], lower.current(), upper.current()));
                    Real::ZERO
                }
                Part::Apply(op, first, second) => {
                    let (a, b): (Real, Real) = (values[first as usize], values[second as usize]);
                    let b = if op.is_binary() { b } else { Real::ZERO };
                    let value = match op {
                        Op::Exact => a,
                        _ if template.is_exact => Real::apply(op, a, b),
                        _ => split(op, a, b),
                    };
                    for (side, (to, is_smooth)) in
                        [first, second].into_iter().zip(op.differentiable()).enumerate()
                    {
                        if is_smooth
                            && template.is_differentiated()
                            && template.parts[to as usize] != Part::Constant
                        {
                            edges.push(Edge { from, to, partial: partial(op, side, a, b, value) });
                        }
                    }
                    value
                }
            });
        }
        Formula { value: values[template.result as usize], checks, edges }
    }
}

/// The adjoint of each operand, given the result's. Factors that are the same for every row
/// are kept apart, so that they are applied once.
pub(crate) fn pull_back(
    template: &Template,
    edges: &[Edge],
    seed: Real,
    is_uniform: &dyn Fn(Real) -> bool,
) -> Vec<Scaled> {
    let mut adjoints: Vec<Option<Scaled>> = vec![None; template.parts.len()];
    adjoints[template.result as usize] = Some(Scaled::of(seed, is_uniform));
    for &Edge { from, to, partial } in edges.iter().rev().filter(|edge| edge.partial != Real::ZERO)
    {
        let Some(adjoint) = adjoints[from as usize] else { continue };
        let may_leak = template.is_masked && !partial.as_constant().is_some_and(f64::is_finite);
        let amount = match may_leak && adjoint.rest != Real::ONE {
            true => Scaled { rest: adjoint.rest.scale(partial), ..adjoint },
            false if may_leak => Scaled { rest: partial, ..adjoint },
            false => adjoint.times(Scaled::of(partial, is_uniform)),
        };
        adjoints[to as usize] = Some(adjoints[to as usize].map_or(amount, |sum| sum.plus(amount)));
    }
    let is_operand = |part: &Part| matches!(part, Part::Stored | Part::Constant);
    let operands = template.parts.iter().zip(adjoints).filter(|(part, _)| is_operand(part));
    operands.map(|(_, adjoint)| adjoint.unwrap_or(Scaled::ZERO)).collect()
}

/// As `pull_back`, for a single row.
pub(crate) fn adjoints(template: &Template, edges: &[Edge], seed: Real) -> Vec<Real> {
    pull_back(template, edges, seed, &Real::is_constant).into_iter().map(Scaled::product).collect()
}

/// A product whose first factor is the same for every row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scaled {
    pub factor: Real,
    pub rest: Real,
}

impl Scaled {
    pub const ZERO: Scaled = Scaled { factor: Real::ZERO, rest: Real::ZERO };

    pub fn of(x: Real, is_uniform: &dyn Fn(Real) -> bool) -> Scaled {
        let uniform = |factor: Real| Scaled { factor, rest: Real::ONE };
        match x.definition() {
            _ if is_uniform(x) => uniform(x),
            Some(Node::Operation(Op::Neg, a, _)) => {
                uniform((-1.0).into()).times(Scaled::of(a, is_uniform))
            }
            // Only a constant is split off a product, which has been computed anyway if it is a value.
            Some(Node::Operation(Op::Mul, a, b)) if a.is_constant() => {
                uniform(a).times(Scaled::of(b, is_uniform))
            }
            _ => Scaled { factor: Real::ONE, rest: x },
        }
    }

    pub fn times(self, other: Scaled) -> Scaled {
        Scaled {
            factor: simplified(Op::Mul, self.factor, other.factor),
            rest: simplified(Op::Mul, self.rest, other.rest),
        }
    }

    pub fn plus(self, other: Scaled) -> Scaled {
        let add = |a, b| simplified(Op::Add, a, b);
        match (self, other) {
            (Scaled::ZERO, only) | (only, Scaled::ZERO) => only,
            _ if self.factor == other.factor => Scaled { rest: add(self.rest, other.rest), ..self },
            _ => Scaled { factor: Real::ONE, rest: add(self.product(), other.product()) },
        }
    }

    pub fn product(self) -> Real {
        simplified(Op::Mul, self.factor, self.rest)
    }
}

fn decay(x: Real) -> Real {
    Real::apply(Op::Decay, negated(x).unwrap_or(x), Real::ZERO)
}

fn logistic(x: Real) -> Real {
    Real::apply(Op::InvLogitGiven, x, decay(x))
}

/// a − b, but 0 for equal infinities.
fn gap(a: Real, b: Real) -> Real {
    let is_finite = |x: Real| x.as_constant().is_some_and(f64::is_finite);
    if is_finite(a) || is_finite(b) {
        simplified(Op::Sub, a, b)
    } else {
        Real::apply(Op::Unless, a.equals(b), a - b)
    }
}

/// Records an operation in steps that its derivatives can reuse, such as one exponential.
fn split(op: Op, a: Real, b: Real) -> Real {
    match op {
        Op::Log1pExp => Real::apply(Op::Log1pExpGiven, a, decay(a)),
        Op::InvLogit => logistic(a),
        Op::LogSumExp => a.max(b) + Real::apply(Op::Log1pExpGiven, Real::ZERO, decay(gap(a, b))),
        _ => simplified(op, a, b),
    }
}

fn partial(op: Op, side: usize, a: Real, b: Real, value: Real) -> Real {
    match op {
        Op::Log1pExp => logistic(a),
        Op::LogNormalCdf => Real::apply(Op::NormalHazardGiven, a, value),
        Op::LogSumExp => {
            logistic(if side == 0 { gap(a, b) } else { simplified(Op::Neg, gap(a, b), Real::ZERO) })
        }
        _ => op.partial(side, a, b, value),
    }
}

fn negated(x: Real) -> Option<Real> {
    match x.definition()? {
        Node::Operation(Op::Neg, inner, _) => Some(inner),
        _ => None,
    }
}

/// A constant factor, and the rest.
fn factored(x: Real) -> (f64, Real) {
    match x.definition() {
        Some(Node::Operation(Op::Neg, inner, _)) => (-1.0, inner),
        Some(Node::Operation(Op::Mul, factor, inner)) if factor.is_constant() => {
            (factor.current(), inner)
        }
        _ => (1.0, x),
    }
}

/// Records an operation, simplified where an operand is a constant such as 1. It may round
/// differently from the operation as written.
pub(crate) fn simplified(op: Op, a: Real, b: Real) -> Real {
    match (op, a.as_constant(), b.as_constant()) {
        (_, Some(_), Some(_)) => Real::apply(op, a, b),
        (Op::Add, Some(0.0), _) => b,
        (Op::Add | Op::Sub, _, Some(0.0)) => a,
        (Op::Sub, Some(0.0), _) => simplified(Op::Mul, (-1.0).into(), b),
        (Op::Neg, ..) => simplified(Op::Mul, (-1.0).into(), a),
        (Op::Div, _, Some(divisor)) if divisor.is_normal() && divisor.recip().is_normal() => {
            simplified(Op::Mul, divisor.recip().into(), a)
        }
        (Op::Mul, None, Some(_)) => simplified(Op::Mul, b, a),
        (Op::Mul, Some(outer), None) => {
            let (inner, rest) = factored(b);
            match outer * inner {
                1.0 => rest,
                -1.0 => -rest,
                factor if factor.is_normal() => factor * rest,
                _ => a * b,
            }
        }
        (Op::Add | Op::Sub, ..) => match (negated(a), negated(b)) {
            (_, Some(b)) => Real::apply(if op == Op::Add { Op::Sub } else { Op::Add }, a, b),
            (Some(a), None) if op == Op::Add => b - a,
            _ => Real::apply(op, a, b),
        },
        _ => Real::apply(op, a, b),
    }
}
