//! Conditions on values, which a trace carries to other points.

use crate::graph::{is_tracing, with_graph};
use crate::{Fault, Real, show};

/// A closed interval, which never holds NaN, and the words that follow "must be".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Domain {
    pub lower: f64,
    pub upper: f64,
    pub wording: &'static str,
}

const TINIEST: f64 = 0.0_f64.next_up();

impl Domain {
    pub const NOT_NAN: Domain = Domain::new(f64::NEG_INFINITY, f64::INFINITY, "a number");
    pub const FINITE: Domain = Domain::new(f64::MIN, f64::MAX, "finite");
    pub const POSITIVE: Domain = Domain::new(TINIEST, f64::INFINITY, "positive");
    pub const POSITIVE_FINITE: Domain = Domain::new(TINIEST, f64::MAX, "positive and finite");
    pub const NON_NEGATIVE: Domain = Domain::new(0.0, f64::INFINITY, "0 or more");
    pub const NON_NEGATIVE_FINITE: Domain = Domain::new(0.0, f64::MAX, "finite, and 0 or more");
    pub const PROBABILITY: Domain = Domain::new(0.0, 1.0, "between 0 and 1");

    pub const fn new(lower: f64, upper: f64, wording: &'static str) -> Domain {
        Domain { lower, upper, wording }
    }
}

/// A traced node must lie in a closed interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    pub node: u32,
    pub lower: f64,
    pub upper: f64,
    pub kind: CheckKind,
}

/// What it means when a check fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// The point is invalid.
    Requirement,
    /// The point may be valid, but the trace does not describe it.
    Assumption,
    /// The assumption that a number is finite, so that its product with 0 is 0 and not NaN.
    FiniteFactor,
}

const RECENT: usize = 32;

#[derive(Default)]
pub struct Checks {
    pub all: Vec<Check>,
    /// Where recent nodes were last checked, since a shared scale is checked for every observation.
    recent: [u32; RECENT],
}

impl Checks {
    fn push(&mut self, check: Check) {
        let recent = &mut self.recent[check.node as usize % RECENT];
        if self.all.get(*recent as usize) != Some(&check) {
            *recent = self.all.len() as u32;
            self.all.push(check);
        }
    }
}

/// Traces `work` as code that runs only where `condition` is not 0, so that its checks apply only there.
pub fn under_condition<T>(condition: Real, work: impl FnOnce() -> T) -> T {
    let outer = with_graph(|graph| graph.condition);
    let both = outer.map_or(condition, |outer| outer.select(condition, 0.0));
    with_graph(|graph| graph.condition = Some(both));
    let result = work();
    with_graph(|graph| graph.condition = outer);
    result
}

/// Whether the code being traced is in an arm that this point does not take.
pub fn is_skipped() -> bool {
    with_graph(|graph| graph.condition.is_some_and(|condition| graph.value(condition) == 0.0))
}

/// Traces a density that is added straight to the log density, so that leaving its support rejects
/// the point.
pub fn as_term<T>(work: impl FnOnce() -> T) -> T {
    let outer = with_graph(|graph| std::mem::replace(&mut graph.is_term, true));
    let result = work();
    with_graph(|graph| graph.is_term = outer);
    result
}

impl Real {
    /// Fails with "the `role` is …, but must be …" outside the domain.
    #[inline]
    pub fn require(self, domain: Domain, role: &str) -> Result<(), Fault> {
        if self.must_lie_within(domain.lower, domain.upper) {
            Ok(())
        } else {
            Err(self.outside(domain, role))
        }
    }

    #[cold]
    fn outside(self, domain: Domain, role: &str) -> Fault {
        Fault::domain(format!(
            "the {role} is {}, but must be {}",
            show(self.current()),
            domain.wording
        ))
    }

    /// For a check with a message of its own. The caller must fail with a domain fault on `false`.
    #[inline]
    pub fn must_lie_within(self, lower: f64, upper: f64) -> bool {
        self.as_constant().map_or_else(
            || self.watch(lower, upper, CheckKind::Requirement),
            |x| lower <= x && x <= upper,
        )
    }

    /// For a branch that nearly always goes one way.
    /// A plan is made for `true`, and hands any other point to the evaluator.
    #[inline]
    pub fn usually_within(self, lower: f64, upper: f64) -> bool {
        self.as_constant().map_or_else(
            || self.watch(lower, upper, CheckKind::Assumption),
            |x| lower <= x && x <= upper,
        )
    }

    /// Whether 0 times this number is 0. Where it is not, the caller must record the product.
    pub fn vanishes_times_zero(self) -> bool {
        self.current().is_finite()
            && (self.is_constant()
                || !is_tracing()
                || self.watch(f64::MIN, f64::MAX, CheckKind::FiniteFactor))
    }

    /// For a density's support. The caller must give log(0) on `false`.
    #[inline]
    pub fn within_support(self, lower: f64, upper: f64) -> bool {
        match self.is_constant() || !with_graph(|graph| graph.is_term) {
            true => self.usually_within(lower, upper),
            false => self.must_lie_within(lower, upper),
        }
    }

    fn watch(self, lower: f64, upper: f64, kind: CheckKind) -> bool {
        let condition = with_graph(|graph| graph.condition);
        let watched = condition
            .map_or(self, |condition| condition.select(self, 0.0_f64.max(lower).min(upper)));
        with_graph(|graph| {
            let holds = (lower..=upper).contains(&graph.value(watched));
            match watched.node() {
                Some(node) if holds && graph.tracing => {
                    graph.checks.push(Check { node, lower, upper, kind })
                }
                _ if kind == CheckKind::Requirement => graph.has_failed_check |= !holds,
                _ => graph.peeked |= !holds,
            }
            holds
        })
    }
}
