//! What defines a distribution, for one observation.

use stan_autodiff::{Domain, Fault, Real, Rng, show};
use stan_special::Tail;

use crate::Terms;
use crate::declared::{Declared, declared};

/// The outcome, then the parameters. Unused places hold 0.
pub type Point = [Real; 4];

/// The parameters of one draw.
pub type Parameters = [f64; 3];

pub type Draw = fn(&mut Rng, Parameters) -> Result<f64, Fault>;

/// A draw as noise that knows no parameters, and a formula that shapes it. A plan draws all the
/// noise first, and shapes many draws at once.
#[derive(Clone, Copy)]
pub struct Shaping {
    pub noise: fn(&mut Rng) -> f64,
    pub formula: fn(Real, [Real; 3]) -> Real,
}

/// A condition between a point's numbers. Its fault names a position in the point.
pub type Relation = fn(Point) -> Result<(), Fault>;

pub struct Family {
    /// Its name, and the names and domains of its parameters.
    pub declared: Declared,
    /// The outcomes that the density accepts, which may be more than its support.
    pub outcomes: Domain,
    /// Between the parameters, for every function of the family.
    pub parameter_relation: Option<Relation>,
    /// Between the outcome and the parameters, for the density.
    pub outcome_relation: Option<Relation>,
    pub log_density: fn(&mut Terms, Point),
    pub tails: Option<Tails>,
    pub draw: Option<Draw>,
    /// In place of `draw`, where there is one.
    pub shaping: Option<Shaping>,
}

/// The usual values of a family's fields.
pub const USUAL: Family = Family {
    declared: declared("std_normal"),
    outcomes: Domain::NOT_NAN,
    parameter_relation: None,
    outcome_relation: None,
    log_density: |terms, _| terms.rule_out(),
    tails: None,
    draw: None,
    shaping: None,
};

pub struct Tails {
    pub outcomes: Domain,
    /// The distribution function is 0 up to the first and 1 from the second.
    pub ends: (f64, f64),
    /// Called only between the ends.
    pub log_tail: fn(Tail, Point) -> Real,
}

impl Tails {
    pub const fn on_line(log_tail: fn(Tail, Point) -> Real) -> Option<Tails> {
        Some(Tails {
            outcomes: Domain::NOT_NAN,
            ends: (f64::NEG_INFINITY, f64::INFINITY),
            log_tail,
        })
    }

    pub const fn on_half_line(log_tail: fn(Tail, Point) -> Real) -> Option<Tails> {
        Some(Tails { outcomes: Domain::NON_NEGATIVE, ends: (0.0, f64::INFINITY), log_tail })
    }

    pub const fn on_counts(log_tail: fn(Tail, Point) -> Real) -> Option<Tails> {
        Some(Tails { outcomes: Domain::NOT_NAN, ends: (-1.0, i32::MAX as f64), log_tail })
    }
}

/// The least positive number.
pub const TINIEST: f64 = Domain::POSITIVE.lower;

pub const PROPORTION: Domain =
    Domain::new(TINIEST, 1.0_f64.next_down(), "strictly between 0 and 1");

pub fn standardised(y: Real, location: Real, scale: Real) -> Real {
    (y - location) * (1.0 / scale)
}

/// For a symmetric distribution, the point whose lower tail is this tail of `z`.
pub fn mirrored(tail: Tail, z: Real) -> Real {
    if tail == Tail::Lower { z } else { -z }
}

/// The logarithm of `tail`, from that of the `known` one.
pub fn tail_from(tail: Tail, known: Tail, log: Real) -> Real {
    if tail == known { log } else { log.log1m_exp() }
}

/// The logarithm of `tail` where the `full` one holds all the probability.
pub fn certain(tail: Tail, full: Tail) -> Real {
    if tail == full { Real::ZERO } else { Real::NEG_INFINITY }
}

/// Whether `low` ≤ `high`, as a trace expects it to be.
pub fn usually_ordered(low: Real, high: Real) -> bool {
    are_ordered(low, high, Real::usually_within)
}

/// Whether `low` ≤ `high`, where the density is otherwise 0.
pub fn ordered_in_support(low: Real, high: Real) -> bool {
    are_ordered(low, high, Real::within_support)
}

fn are_ordered(low: Real, high: Real, within: fn(Real, f64, f64) -> bool) -> bool {
    match (low.as_constant(), high.as_constant()) {
        (Some(low), _) => within(high, low, f64::INFINITY),
        (_, Some(high)) => within(low, f64::NEG_INFINITY, high),
        _ => within(high - low, 0.0, f64::INFINITY),
    }
}

/// "the `role` is …, but must be `relation` (…)", for the number at `position`.
#[cold]
pub fn unrelated(
    point: &[Real],
    position: usize,
    role: &str,
    relation: &str,
    other: Real,
) -> Fault {
    let (value, other) = (show(point[position].current()), show(other.current()));
    Fault::domain(format!("the {role} is {value}, but must be {relation} ({other})"))
        .at_argument(position)
}
