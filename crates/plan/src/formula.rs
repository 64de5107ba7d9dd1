//! A template's value and derivatives, recorded in the current graph with its operands given.

use stan_autodiff::{Node, Op, Real};

use crate::group::{Part, Role, Template};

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

impl Template {
    pub fn is_differentiated(&self) -> bool {
        matches!(self.role, Role::Term | Role::Value { differentiated: true })
    }

    pub fn record(&self, operands: &[Real]) -> Formula {
        let mut operands = operands.iter().copied();
        let (mut values, mut checks, mut edges) =
            (Vec::with_capacity(self.parts.len()), Vec::new(), Vec::new());
        for (from, &part) in (0..).zip(&self.parts) {
            values.push(match part {
                Part::Stored | Part::Constant => operands.next().unwrap_or(Real::NAN),
                Part::Require(part, lower, upper) => {
                    checks.push((values[part as usize], lower.current(), upper.current()));
                    Real::ZERO
                }
                Part::Apply(op, first, second) => {
                    let (a, b): (Real, Real) = (values[first as usize], values[second as usize]);
                    let b = if op.is_binary() { b } else { Real::ZERO };
                    let value = split(op, a, b);
                    for (side, (to, is_smooth)) in
                        [first, second].into_iter().zip(op.differentiable()).enumerate()
                    {
                        if is_smooth
                            && self.is_differentiated()
                            && self.parts[to as usize] != Part::Constant
                        {
                            edges.push(Edge { from, to, partial: partial(op, side, a, b, value) });
                        }
                    }
                    value
                }
            });
        }
        Formula { value: values[self.result as usize], checks, edges }
    }

    /// The adjoint of each operand, given the result's. `has_masks` says whether an adjoint may be
    /// 0 because its arm was not taken, with NaN for a partial.
    pub fn pull_back(&self, edges: &[Edge], seed: Real, has_masks: bool) -> Vec<Real> {
        let mut adjoints = vec![Real::ZERO; self.parts.len()];
        adjoints[self.result as usize] = seed;
        for &Edge { from, to, partial } in edges.iter().rev() {
            let adjoint = adjoints[from as usize];
            if adjoint != Real::ZERO && partial != Real::ZERO {
                let may_leak = has_masks
                    && !adjoint.is_constant()
                    && !partial.as_constant().is_some_and(f64::is_finite);
                let amount = if may_leak {
                    adjoint.scale(partial)
                } else {
                    simplified(Op::Mul, adjoint, partial)
                };
                adjoints[to as usize] = simplified(Op::Add, adjoints[to as usize], amount);
            }
        }
        let is_operand = |part: &Part| matches!(part, Part::Stored | Part::Constant);
        self.parts
            .iter()
            .zip(adjoints)
            .filter(|(part, _)| is_operand(part))
            .map(|(_, adjoint)| adjoint)
            .collect()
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

/// An operation in pieces that its derivatives share.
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

/// An operation without what constants make needless.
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
