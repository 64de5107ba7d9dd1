//! Following a value back to the variables that it is computed from.

use rustc_hash::FxHashSet;
use stan_program::{Expr, ExprKind, Origin, VariableId};
use stan_signatures::asks_for_sizes;

use crate::edges::Node;
use crate::frames::UserCall;
use crate::{Flow, Frame};

/// The limit of a search that is made for each of a program's expressions.
const MOST_STEPS: usize = 300;

impl<'a> Flow<'a> {
    /// Visits each variable whose value matters to an expression. That leaves out one that is only
    /// asked for its sizes, or passed to a function whose result ignores it.
    pub fn for_each_read(&self, expr: &Expr, visit: &mut impl FnMut(VariableId)) {
        if let ExprKind::Variable(variable) = expr.kind {
            visit(variable);
        } else if let Some(call) = UserCall::of(self.program, expr) {
            for (given, argument) in call.arguments() {
                if argument.is_some_and(|argument| self.reaches_result[argument.0 as usize]) {
                    self.for_each_read(given, visit);
                }
            }
        } else if !asks_for_sizes(expr) {
            expr.for_each_child(&mut |child| self.for_each_read(child, visit));
        }
    }

    /// The blocks' variables that an expression reads, in order and as often as it reads them.
    pub fn reads(&self, expr: &Expr, frame: Frame) -> Vec<VariableId> {
        let mut found = Vec::new();
        self.for_each_read(expr, &mut |read| match self[read].block {
            Some(_) => found.push(read),
            None => {
                found.extend(self.first(vec![(read.0, frame)], |each| self[each].block.is_some()))
            }
        });
        found
    }

    /// The variables that a variable is directly computed from, with those that decide whether and
    /// where it is assigned.
    pub fn inputs(&self, variable: VariableId) -> Vec<VariableId> {
        self.first(
            self.edges.inputs(variable.0).map(|node| (node, Frame::BLOCKS)).collect(),
            |_| true,
        )
    }

    /// The first variable of a wanted kind on each path back from an expression.
    pub fn nearest(
        &self,
        expr: &Expr,
        frame: Frame,
        is_wanted: impl Fn(VariableId) -> bool,
    ) -> Vec<VariableId> {
        self.first(self.starts([(expr, frame)]), is_wanted)
    }

    /// Every variable that some of the expressions are computed from.
    pub fn all_behind<'e>(
        &self,
        expressions: impl IntoIterator<Item = (&'e Expr, Frame)>,
    ) -> FxHashSet<VariableId> {
        let mut found = FxHashSet::default();
        self.search(self.starts(expressions), usize::MAX, |variable| {
            found.insert(variable);
            true
        });
        found
    }

    /// The variables that one expression is computed from, unless there are too many.
    pub fn behind(&self, expr: &Expr, frame: Frame) -> Option<Vec<VariableId>> {
        let mut found = Vec::new();
        let is_complete = self.search(self.starts([(expr, frame)]), MOST_STEPS, |variable| {
            found.push(variable);
            true
        });
        is_complete.then_some(found)
    }

    /// Whether an expression depends on a parameter.
    pub fn varies_in(&self, expr: &Expr, frame: Frame) -> bool {
        let mut in_some_call = false;
        self.for_each_read(expr, &mut |variable| in_some_call |= self[variable].varies);
        if !in_some_call || frame == Frame::BLOCKS {
            return in_some_call;
        }
        let mut varies = false;
        let is_complete = self.search(self.starts([(expr, frame)]), MOST_STEPS, |variable| {
            let usage = &self[variable];
            varies |= usage.varies && usage.block.is_some();
            usage.varies && !varies
        });
        varies || !is_complete
    }

    pub(crate) fn first(
        &self,
        starts: Vec<(Node, Frame)>,
        is_wanted: impl Fn(VariableId) -> bool,
    ) -> Vec<VariableId> {
        let mut found = Vec::new();
        self.search(starts, usize::MAX, |variable| {
            let is_found = is_wanted(variable);
            found.extend(is_found.then_some(variable));
            !is_found
        });
        found
    }

    fn starts<'e>(&self, all: impl IntoIterator<Item = (&'e Expr, Frame)>) -> Vec<(Node, Frame)> {
        let mut starts = Vec::new();
        for (expr, frame) in all {
            self.for_each_read(expr, &mut |read| starts.push((read.0, frame)));
        }
        starts
    }

    /// Goes back, depth first, past each variable for which `visit` is true. It says whether the
    /// steps were enough.
    fn search(
        &self,
        mut pending: Vec<(Node, Frame)>,
        mut steps: usize,
        mut visit: impl FnMut(VariableId) -> bool,
    ) -> bool {
        pending.reverse();
        let mut seen = FxHashSet::default();
        while let Some((node, frame)) = pending.pop() {
            if !seen.insert((node, frame)) {
                continue;
            }
            let (variable, before) = (self.variable(node), pending.len());
            match variable.map(|variable| (variable, self.program[variable].origin)) {
                Some((variable, Origin::Argument { .. })) if frame != Frame::BLOCKS => {
                    if let Some((given, caller)) = self.argument(variable, frame) {
                        self.for_each_read(given, &mut |read| pending.push((read.0, caller)));
                        pending[before..].reverse();
                    }
                }
                Some((variable, _)) if !visit(variable) => {}
                _ => {
                    let inputs = self.edges.inputs(node).take(steps.saturating_add(1));
                    pending.extend(inputs.map(|input| (input, frame)));
                }
            }
            let Some(left) = steps.checked_sub(pending.len() - before) else { return false };
            steps = left;
        }
        true
    }
}
