//! The additions to the target, and the densities in them.

use std::ops::Range;

use stan_program::{Expr, Stmt, VariableId};

use crate::edges::Node;
use crate::{Density, Flow, Frame};

/// A `~`, `target +=` or `jacobian +=` statement, or a call that adds something unknown.
pub struct Term<'a> {
    pub stmt: &'a Stmt,
    pub value: &'a Expr,
    pub frame: Frame,
    /// Its densities, as positions in `factors`.
    pub factors: Range<usize>,
    /// An earlier term that reads the same stored densities, and lists them.
    pub shares_with: Option<usize>,
    /// The blocks' variables that only carry densities to it.
    pub carriers: Vec<VariableId>,
    /// The blocks' variables that it reads outside any density, such as a mixture's weights.
    pub others: Vec<VariableId>,
    /// Whether it runs a function that was not followed, and so may hold more densities.
    pub is_opaque: bool,
    pub(crate) guard: Option<u32>,
}

/// A density that reaches the target.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    pub density: Density<'a>,
    pub frame: Frame,
    pub entry: Entry,
    /// Whether it is a part of a user's own density, which is a factor too.
    pub is_inner: bool,
    pub(crate) guard: Option<u32>,
}

/// How a density's value gets into the target. Of several ways, the last in this list counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// As it is, by sums alone.
    Added,
    /// Weighted, subtracted, chosen by `?:` or passed through a function.
    Changed,
    /// As a component of a mixture.
    Mixed,
}

/// One control on the way from the target to a density.
pub(crate) struct Guard {
    pub control: Node,
    pub frame: Frame,
    pub outer: Option<u32>,
    /// Whether this one or an outer one depends on a parameter.
    pub varies: bool,
}

impl<'a> Flow<'a> {
    pub fn factors_of(&self, term: &Term) -> &[Factor<'a>] {
        &self.factors[term.factors.clone()]
    }

    /// Whether the parameters decide if the density is evaluated at all.
    pub fn is_guarded_by_parameter(&self, factor: &Factor) -> bool {
        factor.guard.is_some_and(|guard| self.guards[guard as usize].varies)
    }

    /// The branches and loops on the way from the target to a density, the innermost first.
    pub fn around_factor(&self, factor: &Factor) -> impl Iterator<Item = (&'a Stmt, Frame)> {
        self.around(factor.guard)
    }

    pub fn around_term(&self, term: &Term) -> impl Iterator<Item = (&'a Stmt, Frame)> {
        self.around(term.guard)
    }

    /// The blocks' variables that decide whether and how often a density is evaluated.
    pub fn controlling_factor(&self, factor: &Factor) -> Vec<VariableId> {
        self.controlling(factor.guard)
    }

    pub fn controlling_term(&self, term: &Term) -> Vec<VariableId> {
        self.controlling(term.guard)
    }

    fn guards_from(&self, guard: Option<u32>) -> impl Iterator<Item = &Guard> {
        let get = |guard: Option<u32>| Some(&self.guards[guard? as usize]);
        std::iter::successors(get(guard), move |inner| get(inner.outer))
    }

    fn around(&self, guard: Option<u32>) -> impl Iterator<Item = (&'a Stmt, Frame)> {
        self.guards_from(guard)
            .flat_map(|guard| self.enclosing(Some(guard.control)).map(|stmt| (stmt, guard.frame)))
    }

    fn controlling(&self, guard: Option<u32>) -> Vec<VariableId> {
        let controls = self.guards_from(guard).map(|guard| (guard.control, guard.frame));
        self.first(controls.collect(), |variable| self[variable].block.is_some())
    }
}
