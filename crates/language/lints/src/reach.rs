//! How far an expression certainly goes as the parameters move within their declared bounds.

use stan_program::{BinaryOp, Constraint, Expr, ExprKind, Type, UnaryOp, VariableId};
use stan_signatures::Domain;

use crate::context::Facts;
use crate::patterns::{argument_of, increasing, literal};

/// Values that are approached. NaN stands for an end that is not known.
#[derive(Clone, Copy)]
pub struct Reach {
    pub low: f64,
    pub high: f64,
}

const UNKNOWN: Reach = Reach { low: f64::NAN, high: f64::NAN };
const EVERYTHING: Reach = Reach { low: f64::NEG_INFINITY, high: f64::INFINITY };
/// How many parts of one expression and its definitions are looked at.
const FUEL: usize = 40;

impl Reach {
    pub fn of(facts: &Facts, expr: &Expr) -> Reach {
        Search { facts, fuel: FUEL }.reach(expr)
    }

    pub fn constant(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    fn scaled(self, factor: f64) -> Reach {
        let (low, high) = (self.low * factor, self.high * factor);
        if factor < 0.0 { Reach { low: high, high: low } } else { Reach { low, high } }
    }

    pub fn is_everything(self) -> bool {
        self.low == f64::NEG_INFINITY && self.high == f64::INFINITY
    }

    /// For parts that move independently.
    fn plus(self, other: Reach) -> Reach {
        let add = |a: f64, b: f64| {
            if a.is_infinite() {
                a
            } else if b.is_infinite() {
                b
            } else {
                a + b
            }
        };
        Reach { low: add(self.low, other.low), high: add(self.high, other.high) }
    }

    /// For parts that move independently.
    fn times(self, other: Reach) -> Reach {
        match (self.constant(), other.constant()) {
            (Some(factor), _) => other.scaled(factor),
            (_, Some(factor)) => self.scaled(factor),
            _ if self.is_everything() || other.is_everything() => EVERYTHING,
            _ if self.low >= 0.0 && other.low >= 0.0 => {
                Reach { low: self.low * other.low, high: self.high * other.high }
            }
            _ => UNKNOWN,
        }
    }
}

struct Search<'f, 'a> {
    facts: &'f Facts<'a>,
    fuel: usize,
}

impl Search<'_, '_> {
    fn reach(&mut self, expr: &Expr) -> Reach {
        let Some(fuel) = self.fuel.checked_sub(1) else { return UNKNOWN };
        self.fuel = fuel;
        if let Some(x) = literal(expr) {
            return Reach { low: x, high: x };
        }
        if let Some(variable) = expr.root_variable() {
            return self.variable(variable);
        }
        if let Some(exponent) = argument_of("exp", expr) {
            let Reach { low, high } = self.reach(exponent);
            return Reach { low: low.exp(), high: high.exp() };
        }
        if let Some((function, argument)) = increasing(expr) {
            let (reach, from, onto) =
                (self.reach(argument), function.from.ends(), function.onto.ends());
            // Where `logit` is given any number, that is the mistake to report.
            if function.from == Domain::Proportion && reach.is_everything() {
                return UNKNOWN;
            }
            let end = |is_reached: bool, value: f64| if is_reached { value } else { f64::NAN };
            return Reach {
                low: end(reach.low <= from.0, onto.0),
                high: end(reach.high >= from.1, onto.1),
            };
        }
        match &expr.unpromoted().kind {
            ExprKind::Unary(UnaryOp::Minus, inner) => self.reach(inner).scaled(-1.0),
            ExprKind::Binary(operator, left, right) => {
                let (a, b) = (self.reach(left), self.reach(right));
                let combined = match operator {
                    BinaryOp::Add => a.plus(b),
                    BinaryOp::Subtract => a.plus(b.scaled(-1.0)),
                    // A product of containers is also a sum.
                    BinaryOp::Multiply if !left.ty.is_scalar() && !right.ty.is_scalar() => {
                        if a.is_everything() || b.is_everything() { EVERYTHING } else { UNKNOWN }
                    }
                    BinaryOp::Multiply | BinaryOp::ElementMultiply => a.times(b),
                    _ => UNKNOWN,
                };
                let is_known = !(combined.low.is_nan() && combined.high.is_nan());
                if is_known && self.are_independent(left, right) { combined } else { UNKNOWN }
            }
            _ => UNKNOWN,
        }
    }

    fn are_independent(&self, left: &Expr, right: &Expr) -> bool {
        let [Some(left), Some(right)] =
            [left, right].map(|side| self.facts.parameters_behind(side))
        else {
            return false;
        };
        // A bound such as `upper=1 - p` ties two parameters together.
        let is_tied = |&parameter: &VariableId| {
            self.facts.constraint(parameter).expressions().any(|bound| literal(bound).is_none())
        };
        left.is_disjoint(&right)
            && (left.is_empty() || right.is_empty() || !left.iter().chain(&right).any(is_tied))
    }

    fn variable(&mut self, variable: VariableId) -> Reach {
        let constraint = self.facts.constraint(variable);
        if let (_, Type::Tuple(_)) = self.facts.program[variable].ty.without_arrays() {
            return UNKNOWN;
        }
        if !self.facts.is_parameter(variable) {
            // Declared bounds show that the author has thought about the range.
            let definition =
                self.facts.definition(variable).filter(|_| *constraint == Constraint::None);
            return definition.map_or(UNKNOWN, |value| self.reach(value));
        }
        match constraint {
            Constraint::None | Constraint::Affine { .. } | Constraint::Ordered => EVERYTHING,
            Constraint::PositiveOrdered => Reach { low: 0.0, high: f64::INFINITY },
            Constraint::Simplex => Reach { low: 0.0, high: 1.0 },
            Constraint::Bounds { lower, upper } => {
                let mut end = |bound: &Option<Box<Expr>>, absent| {
                    bound
                        .as_ref()
                        .map_or(absent, |bound| self.reach(bound).constant().unwrap_or(f64::NAN))
                };
                Reach { low: end(lower, f64::NEG_INFINITY), high: end(upper, f64::INFINITY) }
            }
            _ => UNKNOWN,
        }
    }
}
