//! Statements that a trace cannot follow.
//!
//! A trace notes the innermost statement that stops it. The next one *sets it aside*, as one call
//! of the evaluator, so that the rest of the model keeps its plan.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::{is_skipped, with_graph};
use stan_diagnostics::Span;
use stan_program::{Stmt, StmtKind};

use super::opaque_statement::can_be_opaque;
use super::statement::Flow;
use super::{Evaluated, Evaluator};
use crate::observations::outcomes::address;

/// An operation takes about this many times as long in the evaluator as in a plan.
const SLOWDOWN: usize = 100;
/// So many operations are cheap in any model.
const FEW_OPERATIONS: usize = 200;
pub(crate) const OPERATIONS_IN_A_STEP: usize = 10;
/// A statement that is set aside copies its variables each time that it runs. Beyond both limits,
/// the loop around it is set aside instead.
const MOST_RUNS: usize = 4;
const MOST_COPIED: usize = 4000;

#[derive(Default)]
pub(crate) struct Obstacles {
    /// By the statement's address, as are the next two.
    set_aside: FxHashSet<usize>,
    found: FxHashMap<usize, Obstacle>,
    copies: FxHashMap<usize, Copies>,
    /// The statements in `found`, once for each time that they were met.
    meetings: Vec<usize>,
    /// Whether an arm was assumed not to be taken, and no statement has been blamed for it yet.
    has_assumed: bool,
    /// The innermost statement that stopped the trace, whether or not it can be set aside.
    first_stop: Option<Span>,
    /// The work of each statement that was set aside.
    work_aside: FxHashMap<Span, usize>,
}

#[derive(Default)]
struct Obstacle {
    span: Span,
    is_print: bool,
    /// Whether it stopped the trace where this point leads, and where it does not.
    is_reached: bool,
    is_avoided: bool,
    operations: usize,
}

#[derive(Default)]
struct Copies {
    runs: usize,
    numbers: usize,
}

impl Obstacles {
    pub fn is_set_aside(&self, stmt: &Stmt) -> bool {
        self.set_aside.contains(&address(stmt))
    }

    pub fn mark(&self) -> usize {
        self.meetings.len()
    }

    /// For an arm that the trace, since the mark, could not follow and assumes not to be taken.
    pub fn note_assumption(&mut self, mark: usize) {
        self.has_assumed |= self.meetings.len() == mark;
    }

    /// For a function whose whole call is run by the evaluator. Without its prints it may be traced.
    pub fn forget_since(&mut self, mark: usize) {
        for met in self.meetings.split_off(mark) {
            if self.found.get(&met).is_some_and(|obstacle| !obstacle.is_print) {
                self.found.remove(&met);
            }
        }
        (self.has_assumed, self.first_stop) = (false, None);
    }

    /// For an arm that rejects, whatever else it does.
    pub fn forget_all_since(&mut self, mark: usize) {
        self.meetings.drain(mark..).for_each(|met| _ = self.found.remove(&met));
    }

    pub fn note(&mut self, stmt: &Stmt, is_reached: bool, operations: usize) {
        let obstacle = self.found.entry(address(stmt)).or_default();
        (obstacle.span, obstacle.is_print) = (stmt.span, matches!(stmt.kind, StmtKind::Print(_)));
        obstacle.is_reached |= is_reached;
        obstacle.is_avoided |= !is_reached;
        obstacle.operations += operations;
        self.meetings.push(address(stmt));
    }

    /// Counts a copy of a statement's variables, and says whether that is still worth it.
    pub fn allows_copy(&mut self, stmt: &Stmt, numbers: usize) -> bool {
        let copies = self.copies.entry(address(stmt)).or_default();
        *copies = Copies { runs: copies.runs + 1, numbers: copies.numbers + numbers };
        copies.runs <= MOST_RUNS || copies.numbers <= MOST_COPIED
    }

    pub fn note_work_aside(&mut self, stmt: &Stmt, operations: usize, steps: usize) {
        *self.work_aside.entry(stmt.span).or_default() += operations + OPERATIONS_IN_A_STEP * steps;
    }

    /// What the next trace starts from, if it would do better than this one of so many operations.
    ///
    /// An assumption costs nothing while it holds, so only a cheap statement is set aside to spare one.
    pub fn for_next_trace(&self, operations: usize, has_failed: bool) -> Option<Obstacles> {
        let is_cheap = |it: &Obstacle| it.operations <= FEW_OPERATIONS.max(operations / SLOWDOWN);
        let chosen = || self.found.iter().filter(|(_, it)| it.is_reached || is_cheap(it));
        let is_better = chosen().any(|(_, it)| has_failed || it.is_avoided || !it.is_print);
        let set_aside = chosen().map(|(stmt, _)| stmt).chain(&self.set_aside).copied().collect();
        is_better.then(|| Obstacles { set_aside, ..Obstacles::default() })
    }

    /// For another point.
    pub fn afresh(&self) -> Obstacles {
        Obstacles { set_aside: self.set_aside.clone(), ..Obstacles::default() }
    }

    /// The statement that stopped the trace, or else the costliest one that it assumes away.
    pub fn culprit(&self, has_failed: bool) -> Option<Span> {
        let avoided = self.found.values().filter(|it| it.is_avoided);
        let costliest = avoided.max_by_key(|it| (it.operations, it.span.range.start()));
        self.first_stop.filter(|_| has_failed).or(costliest.map(|it| it.span))
    }

    /// The costliest statement that was set aside, with its operations.
    pub fn costliest_aside(&self) -> Option<(Span, usize)> {
        let all = self.work_aside.iter().map(|(&span, &operations)| (span, operations));
        all.max_by_key(|(span, operations)| (*operations, span.range.start()))
    }
}

impl Evaluator<'_> {
    fn obstacles(&mut self) -> &mut Obstacles {
        self.obstacles.get_or_insert_default()
    }

    /// Whether the trace has been given up, and the work so far.
    fn progress(&self) -> (bool, usize) {
        let steps = OPERATIONS_IN_A_STEP * self.steps();
        with_graph(|graph| (graph.peeked, graph.operations + steps))
    }

    pub(super) fn trace_statement(&mut self, stmt: &Stmt) -> Evaluated<Flow> {
        let (had_stopped, start) = self.progress();
        if had_stopped {
            return self.execute_strictly(stmt);
        }
        let obstacles = self.obstacles();
        let (mark, had_assumed) = (obstacles.mark(), std::mem::take(&mut obstacles.has_assumed));
        let is_aside = obstacles.is_set_aside(stmt) && !matches!(stmt.kind, StmtKind::Print(_));
        let flow = match is_aside && self.trace_statement_opaquely(stmt)? {
            true => Flow::Next,
            false => self.execute_strictly(stmt)?,
        };
        let ((has_stopped, end), obstacles) = (self.progress(), self.obstacles());
        let is_reached = has_stopped && !is_skipped();
        if is_reached {
            obstacles.first_stop.get_or_insert(stmt.span);
        }
        let is_unexplained = has_stopped && obstacles.mark() == mark;
        if (is_unexplained || obstacles.has_assumed) && !is_aside && can_be_opaque(stmt) {
            obstacles.note(stmt, is_reached, end - start);
            obstacles.has_assumed = false;
        }
        obstacles.has_assumed |= had_assumed;
        Ok(flow)
    }
}
