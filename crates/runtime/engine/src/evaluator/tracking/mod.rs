//! Evaluating while keeping a ledger of where each number of the log density comes from.
//!
//! Each number gets a tag, which says what observed elements it reads and what densities it holds.
//! Whatever touches neither is left to the usual evaluator. It works on constants, on a tape and
//! in a trace alike.

mod calls;
mod densities;
mod expressions;
mod statements;
mod tags;

use std::sync::Arc;

use stan_diagnostics::Span;
use stan_program::{Expr, ExprKind, FunctionId, VariableId};
use stan_value::Value;

pub(crate) use tags::Tagged;

use super::{Evaluated, Evaluator, Mode};
use crate::observations::ledger::{Addend, Ledger, OUTERMOST, Scope};
use crate::observations::outcomes::Facts;
use crate::observations::reads::Reads;

#[derive(Clone)]
pub(crate) struct Tracker {
    pub ledger: Ledger,
    /// By variable.
    pub tags: Vec<Option<Value>>,
    /// The variables that keep their values whatever the program assigns.
    pub pinned: Vec<VariableId>,
    /// By element, whether its densities count as 0 and need not be evaluated.
    pub skipped: Option<Arc<[bool]>>,
    facts: Arc<Facts>,
    control: Control,
    /// The address of the innermost loop's body.
    loop_body: usize,
    scope: usize,
    statement: Span,
    call: Option<Call>,
}

/// What decides whether the current statement runs.
#[derive(Clone, Default)]
struct Control {
    branch: Reads,
    /// The conditions of the `continue`, `break` and `return` statements that were passed by.
    until_next_pass: Reads,
    until_loop_ends: Reads,
    until_return: Reads,
}

/// The user's function that is running.
#[derive(Clone)]
struct Call {
    function: FunctionId,
    /// What it has returned, and under which traced condition.
    results: Vec<(Option<stan_autodiff::Real>, Tagged)>,
}

impl Tracker {
    pub fn new(facts: Arc<Facts>, variables: usize) -> Tracker {
        Tracker {
            ledger: Ledger::default(),
            tags: vec![None; variables],
            pinned: Vec::new(),
            skipped: None,
            facts,
            control: Control::default(),
            loop_body: 0,
            scope: OUTERMOST,
            statement: Span::default(),
            call: None,
        }
    }

    fn control(&self) -> Reads {
        let Control { branch, until_next_pass, until_loop_ends, until_return } = &self.control;
        branch.with(until_next_pass).with(until_loop_ends).with(until_return)
    }

    fn addend(&self) -> Addend {
        Addend { statement: self.statement, scope: self.scope }
    }

    /// Gives the scope to go back to.
    fn enter_scope(&mut self, outcome: Vec<usize>) -> usize {
        self.ledger.scopes.push(Scope { outer: self.scope, outcome });
        std::mem::replace(&mut self.scope, self.ledger.scopes.len() - 1)
    }

    fn tags_of(&mut self, variable: VariableId) -> &mut Option<Value> {
        &mut self.tags[variable.0 as usize]
    }

    /// Whether any number that the expression computes may have a tag.
    fn is_involved(&self, expr: &Expr) -> bool {
        if let ExprKind::Variable(variable) = expr.kind {
            return self.tags[variable.0 as usize].is_some();
        }
        let mut is_involved = self.facts.may_meet_density(expr);
        expr.for_each_child(&mut |child| is_involved = is_involved || self.is_involved(child));
        is_involved
    }
}

impl Evaluator<'_> {
    fn tracker(&mut self) -> &mut Tracker {
        self.tracker.as_mut().expect("only a tracked evaluation comes here")
    }

    fn ledger(&mut self) -> &mut Ledger {
        &mut self.tracker().ledger
    }

    fn untracked<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let tracker = self.tracker.take();
        let result = work(self);
        self.tracker = tracker;
        result
    }

    /// Runs `work` as code that these elements decide on.
    fn under_control<T>(&mut self, reads: &Reads, work: impl FnOnce(&mut Self) -> T) -> T {
        let branch = &mut self.tracker().control.branch;
        let outer = std::mem::replace(branch, branch.with(reads));
        let result = work(self);
        self.tracker().control.branch = outer;
        result
    }

    /// The same value, chosen according to these elements.
    fn controlled(&mut self, tagged: Tagged, control: &Reads) -> Tagged {
        if control.is_empty() {
            return tagged;
        }
        let (operands, ledger) = (tagged.operands(), self.ledger());
        let tags =
            Vec::from_iter(operands.into_iter().map(|each| ledger.controlled(each, control)));
        Tagged::new(tagged.value, &tags)
    }

    /// Gives the tracker back after the work.
    pub fn tracked(
        &mut self,
        tracker: Tracker,
        work: impl FnOnce(&mut Self) -> Evaluated<()>,
    ) -> Evaluated<Tracker> {
        self.tracker = Some(Box::new(tracker));
        let outcome = work(self);
        let tracker = self.tracker.take().expect("nothing else takes it for good");
        outcome.map(|()| *tracker)
    }

    /// Sets a variable to a value whose integers may be inputs of a trace.
    pub fn set_traced(&mut self, variable: VariableId, value: Value) {
        self.has_traced_ints |= value.numbers().iter().any(|number| !number.is_constant());
        self.set(variable, value);
    }

    /// Whether the terms may be replaced, which explaining them does not allow.
    pub fn can_omit_terms(&self) -> bool {
        matches!(self.mode, Mode::Plain | Mode::Tracing)
    }
}
