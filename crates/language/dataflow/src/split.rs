//! Taking each addition to the target apart, into densities and what stands beside them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stan_program::{BinaryOp, Expr, ExprKind, Index, UnaryOp, VariableId};
use stan_signatures::{Trait, asks_for_sizes, builtin_call, has_trait};

use crate::flow::Position;
use crate::frames::{Call, UserCall};
use crate::terms::Guard;
use crate::walk::{Addition, Body};
use crate::{Density, Entry, Factor, Flow, Frame, Term};

/// Calls are followed until this many times the program's operations have been looked at. Functions
/// that each call the next one twice would otherwise take exponential time.
const STEPS_PER_OPERATION: usize = 10;
const LEAST_STEPS: usize = 20_000;
const DEEPEST_CALLS: usize = 32;

pub(crate) fn find_terms<'a>(flow: &mut Flow<'a>, model: &Body<'a>) {
    let can_carry = |node| flow.variable(node).is_some_and(|variable| !flow.is_given(variable));
    let is_carrier = flow.edges.downstream(flow.with_densities.clone(), can_carry);
    let steps = LEAST_STEPS + STEPS_PER_OPERATION * flow.operations.len();
    flow.terms.reserve(model.additions.len());
    flow.factors.reserve(model.additions.len());
    let mut splitter = Splitter { flow, is_carrier, followed: FxHashMap::default(), steps };
    for &(addition, at) in &model.additions {
        let (frame, entry) = (Frame::BLOCKS, Entry::Added);
        let start = Path { at, frame, guard: None, entry, is_inner: false };
        splitter.addition(addition, at, start);
    }
}

struct Splitter<'f, 'a> {
    flow: &'f mut Flow<'a>,
    /// By variable, whether it is computed from a density.
    is_carrier: Vec<bool>,
    /// The variables whose values were taken apart. Each is followed once.
    followed: FxHashMap<(VariableId, Frame), Followed>,
    steps: usize,
}

struct Followed {
    term: usize,
    factors: Range<usize>,
    /// The least direct of the ways in which it has reached the target.
    entry: Entry,
}

/// How the search came from the target to an expression.
#[derive(Clone, Copy)]
struct Path<'a> {
    at: Position<'a>,
    frame: Frame,
    guard: Option<u32>,
    entry: Entry,
    is_inner: bool,
}

impl Path<'_> {
    fn entering(self, entry: Entry) -> Self {
        Path { entry: self.entry.max(entry), ..self }
    }
}

impl<'a> Splitter<'_, 'a> {
    fn addition(&mut self, addition: Addition<'a>, at: Position<'a>, path: Path<'a>) {
        let path = self.go_to(at, path);
        match addition {
            Addition::Increment(value) => {
                self.begin_term(value, path);
                self.split(value, path);
            }
            Addition::Call(expr) => match self.enter(expr, path) {
                Some((call, inside)) => {
                    for position in 0..self.flow.body(call.function).additions.len() {
                        let (addition, at) = self.flow.body(call.function).additions[position];
                        self.addition(addition, at, inside);
                    }
                }
                None => {
                    self.begin_term(expr, path);
                    self.term().is_opaque = true;
                    expr.for_each_child(&mut |argument| {
                        self.split(argument, path.entering(Entry::Changed))
                    });
                }
            },
        }
    }

    fn begin_term(&mut self, value: &'a Expr, Path { at, frame, guard, .. }: Path<'a>) {
        let factors = self.flow.factors.len()..self.flow.factors.len();
        let (carriers, others, shares_with, is_opaque) = Default::default();
        let term = Term {
            stmt: at.stmt,
            value,
            frame,
            factors,
            shares_with,
            carriers,
            others,
            is_opaque,
            guard,
        };
        self.flow.terms.push(term);
    }

    fn term(&mut self) -> &mut Term<'a> {
        self.flow.terms.last_mut().expect("a term has begun")
    }

    fn go_to(&mut self, at: Position<'a>, path: Path<'a>) -> Path<'a> {
        self.steps = self.steps.saturating_sub(1);
        let Some(control) = at.control else { return Path { at, ..path } };
        let varies = self.flow.control(control).varies
            || path.guard.is_some_and(|outer| self.flow.guards[outer as usize].varies);
        self.flow.guards.push(Guard { control, frame: path.frame, outer: path.guard, varies });
        Path { at, guard: Some(self.flow.guards.len() as u32 - 1), ..path }
    }

    /// Nothing for a function without a body, a recursive call, or when the steps have run out.
    fn enter(&mut self, expr: &'a Expr, path: Path<'a>) -> Option<(UserCall<'a>, Path<'a>)> {
        let flow = &mut *self.flow;
        let call = UserCall::of(flow.program, expr).filter(|_| self.steps > 0)?;
        let callers = std::iter::successors(flow.call(path.frame), |inner| flow.call(inner.caller));
        if callers
            .zip(1..)
            .any(|(outer, depth)| outer.call.function == call.function || depth == DEEPEST_CALLS)
        {
            return None;
        }
        let start = flow.statement_in_blocks(path.at.stmt, path.frame);
        flow.calls.push(Call { call, caller: path.frame, at: path.at, start });
        Some((call, Path { frame: Frame(Some(flow.calls.len() as u32 - 1)), ..path }))
    }

    fn split(&mut self, expr: &'a Expr, path: Path<'a>) {
        self.steps = self.steps.saturating_sub(1);
        let changed = path.entering(Entry::Changed);
        match &expr.kind {
            &ExprKind::Variable(variable) => self.variable(variable, path),
            ExprKind::Call(..) => self.call(expr, path),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                self.split(left, path);
                self.split(right, changed);
            }
            ExprKind::Index(base, indices) => {
                self.split(base, path);
                indices
                    .iter()
                    .flat_map(Index::expressions)
                    .for_each(|index| self.split(index, changed));
            }
            ExprKind::Binary(BinaryOp::Add, ..)
            | ExprKind::Unary(UnaryOp::Plus | UnaryOp::Transpose, _)
            | ExprKind::Promote(_)
            | ExprKind::Array(_)
            | ExprKind::Row(_) => expr.for_each_child(&mut |child| self.split(child, path)),
            _ => expr.for_each_child(&mut |child| self.split(child, changed)),
        }
    }

    fn call(&mut self, expr: &'a Expr, path: Path<'a>) {
        let callee = UserCall::of(self.flow.program, expr);
        let may_hold_more = callee.is_some_and(|call| self.may_return_density(call));
        // Most statements hold one density, which was looked up already.
        let known = self
            .flow
            .densities
            .get(path.at.first_density as usize)
            .filter(|first| std::ptr::eq(first.call, expr));
        if let Some(density) =
            known.copied().or_else(|| Density::of(self.flow.program, path.at.stmt, expr))
        {
            let Path { frame, entry, is_inner, guard, .. } = path;
            self.flow.factors.push(Factor { density, frame, entry, is_inner, guard });
            self.term().factors.end += 1;
            if may_hold_more {
                self.split_result(expr, Path { is_inner: true, ..path });
            }
        } else if !(may_hold_more && self.split_result(expr, path) || asks_for_sizes(expr)) {
            let entry = match builtin_call(expr) {
                Some(("sum", _)) => Entry::Added,
                // Densities leave the log scale to be added up.
                Some((name, _)) if name == "exp" || has_trait(name, Trait::Mixes) => Entry::Mixed,
                _ => Entry::Changed,
            };
            let is_unknown = callee.is_none() && builtin_call(expr).is_none();
            self.term().is_opaque |= may_hold_more || is_unknown;
            expr.for_each_child(&mut |argument| {
                self.term().is_opaque |=
                    callee.is_none() && matches!(argument.kind, ExprKind::Function(..));
                self.split(argument, path.entering(entry))
            });
        }
    }

    fn may_return_density(&self, call: UserCall) -> bool {
        let mut arguments = call.arguments().filter_map(|(_, argument)| argument);
        self.flow.body(call.function).may_return_density
            || arguments.any(|each| self.is_carrier[each.0 as usize])
    }

    /// Takes what a function returns apart, and says whether it could.
    fn split_result(&mut self, expr: &'a Expr, path: Path<'a>) -> bool {
        let Some((call, inside)) = self.enter(expr, path) else { return false };
        for position in 0..self.flow.body(call.function).returns.len() {
            let (value, at) = self.flow.body(call.function).returns[position];
            let path = self.go_to(at, inside);
            self.split(value, path);
        }
        true
    }

    fn variable(&mut self, variable: VariableId, path: Path<'a>) {
        let is_carrier = self.is_carrier[variable.0 as usize] && !self.flow.is_given(variable);
        let is_in_blocks = self.flow[variable].block.is_some();
        if is_in_blocks && !is_carrier {
            return self.term().others.extend((!path.is_inner).then_some(variable));
        }
        let (key, term) = ((variable, path.frame), self.flow.terms.len() - 1);
        if let Some(earlier) = self.followed.get_mut(&key) {
            let first_term = earlier.term;
            if path.entry > earlier.entry {
                earlier.entry = path.entry;
                self.spread_entry(key);
            }
            if first_term == term {
                return;
            } else if is_carrier {
                self.term().shares_with = Some(first_term);
                return;
            } else if self.steps == 0 {
                self.term().is_opaque = true;
                return;
            }
        }
        let start = self.flow.factors.len();
        self.followed.insert(key, Followed { term, factors: start..start, entry: path.entry });
        self.term().carriers.extend(is_in_blocks.then_some(variable));
        self.split_values(variable, path);
        let own = self.followed.get_mut(&key).expect("it was just inserted");
        own.factors.end = self.flow.factors.len();
        // As in `total = log_sum_exp(total, next)`.
        if own.entry > path.entry {
            self.spread_entry(key);
        }
    }

    fn spread_entry(&mut self, key: (VariableId, Frame)) {
        let Followed { factors, entry, .. } = &self.followed[&key];
        for factor in &mut self.flow.factors[factors.clone()] {
            factor.entry = factor.entry.max(*entry);
        }
    }

    fn split_values(&mut self, variable: VariableId, path: Path<'a>) {
        if let Some((given, frame)) = self.flow.argument(variable, path.frame) {
            let at = self.flow.call(path.frame).map_or(path.at, |call| call.at);
            self.split(given, Path { frame, at, ..path });
        }
        if let Some(container) = self.flow[variable].container {
            self.split(container, path);
        }
        for position in 0..self.flow[variable].assignments.len() {
            let assignment = &self.flow[variable].assignments[position];
            let (value, at) = (assignment.value, assignment.at);
            let entry = match assignment.operator {
                None | Some(BinaryOp::Add) => Entry::Added,
                _ => Entry::Changed,
            };
            let path = self.go_to(at, path.entering(entry));
            self.split(value, path);
        }
    }
}
