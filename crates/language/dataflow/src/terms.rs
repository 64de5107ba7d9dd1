//! Taking each addition to the target apart, into densities and what stands beside them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stan_program::{BinaryOp, Expr, ExprKind, Index, Stmt, UnaryOp, VariableId};
use stan_signatures::{Trait, asks_for_sizes, builtin_call, has_trait};

use crate::edges::Node;
use crate::flow::Position;
use crate::frames::{Call, UserCall};
use crate::walk::{Addition, Body};
use crate::{Density, Flow, Frame};

/// Calls are followed until this many times the program's operations have been looked at. Functions
/// that each call the next one twice would otherwise take exponential time.
const STEPS_PER_OPERATION: usize = 40;
const LEAST_STEPS: usize = 20_000;
const DEEPEST_CALLS: usize = 32;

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
    guard: Option<u32>,
}

/// A density that reaches the target.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    pub density: Density<'a>,
    pub frame: Frame,
    pub entry: Entry,
    /// Whether it is a part of a user's own density, which is a factor too.
    pub is_inner: bool,
    guard: Option<u32>,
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
    control: Node,
    frame: Frame,
    outer: Option<u32>,
    /// Whether this one or an outer one depends on a parameter.
    varies: bool,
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

pub(crate) fn find<'a>(flow: &mut Flow<'a>, model: &Body<'a>, with_densities: Vec<Node>) {
    let can_carry = |node| flow.variable(node).is_some_and(|variable| !flow.is_given(variable));
    let is_carrier = flow.edges.downstream(with_densities, can_carry);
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
        let may_hold_more =
            callee.is_some_and(|call| self.flow.body(call.function).may_return_density);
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
                Some((name, _)) if has_trait(name, Trait::Mixes) => Entry::Mixed,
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
