//! What may differ between two evaluations on the same data, by a parameter or a random draw.

use rustc_hash::FxHashSet;
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Callee, Effect, Expr, ExprKind, Index, Program, Stmt, StmtKind, Type, VariableId,
};
use stan_signatures::{asks_for_sizes, builtin_call};

use crate::Flow;
use crate::statements::{bodies, declared_by, expressions, written_by};

pub struct Chance<'a> {
    flow: Flow<'a>,
    /// By node.
    varies: Vec<bool>,
    /// In the order of the text, each with whether chance decides if it runs.
    statements: Vec<(&'a Stmt, bool)>,
}

fn any_part(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= test(part));
    found
}

fn is_source(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Target)
        || matches!(expr.effect(), Effect::Random | Effect::Target)
}

fn holds(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.range.contains_range(inner.range)
}

/// The nodes that vary by themselves.
fn sources(flow: &Flow) -> Vec<u32> {
    let program = flow.program;
    let has_source = |stmt: &Stmt| expressions(stmt).iter().any(|expr| any_part(expr, &is_source));
    let mut variables: Vec<_> = flow.variables().filter(|&each| flow.is_parameter(each)).collect();
    program.walk(&mut |stmt| {
        if has_source(stmt) {
            variables.extend(written_by(stmt).into_iter().chain(declared_by(stmt)));
        }
    });
    for call in &flow.operations {
        let ExprKind::Call(callee, arguments) = &call.kind else { continue };
        if let Callee::User { function, .. } = callee {
            let given = program[*function].arguments.iter().zip(arguments);
            variables.extend(
                given.filter(|(_, value)| any_part(value, &is_source)).map(|(own, _)| *own),
            );
        }
        // A solver chooses the reals that it calls its function with.
        if let Some(ExprKind::Function(function, _)) = arguments.first().map(|first| &first.kind) {
            let is_real = |own: &&VariableId| *program[**own].ty.without_arrays().1 != Type::Int;
            variables.extend(program[*function].arguments.iter().filter(is_real));
        }
    }
    let controls = (flow.usages.len() as u32..).zip(&flow.controls);
    let drawn = controls.filter(|(_, control)| has_source(control.stmt)).map(|(node, _)| node);
    variables.iter().map(|variable| variable.0).chain(drawn).collect()
}

impl<'a> Chance<'a> {
    pub fn of(program: &'a Program) -> Self {
        let flow = Flow::of(program);
        let varies = flow.edges.downstream(sources(&flow), |_| true);
        let mut chance = Chance { flow, varies, statements: Vec::new() };
        let by_chance = chance.statements_run_by_chance();
        program.walk(&mut |stmt| chance.statements.push((stmt, by_chance.contains(&stmt.span))));
        chance.statements.sort_by_key(|(stmt, _)| (stmt.span.file, stmt.span.range.start()));
        chance
    }

    fn statements_run_by_chance(&self) -> FxHashSet<Span> {
        let program = self.flow.program;
        let controls = self.flow.controls.iter().zip(&self.varies[self.flow.usages.len()..]);
        let mut pending: Vec<&Stmt> =
            controls.filter(|(_, varies)| **varies).map(|(control, _)| control.stmt).collect();
        let chooses = |expr: &Expr| match &expr.kind {
            ExprKind::Conditional(first, ..)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => self.varies(first),
            _ => false,
        };
        program.walk(&mut |stmt| {
            if expressions(stmt).iter().any(|expr| any_part(expr, &chooses)) {
                pending.push(stmt);
            }
        });
        let mut seen = FxHashSet::default();
        let mut spans = FxHashSet::default();
        while let Some(stmt) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(stmt)) {
                continue;
            }
            spans.insert(stmt.span);
            pending.extend(bodies(stmt).into_iter().flatten());
            stmt.for_each_expression(&mut |expr| {
                expr.walk(&mut |part| {
                    if let ExprKind::Call(Callee::User { function, .. }, _)
                    | ExprKind::Function(function, _) = part.kind
                    {
                        pending.extend(&program[function].body);
                    }
                })
            });
        }
        spans
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        let mut varies = !asks_for_sizes(expr) && any_part(expr, &is_source);
        self.flow.for_each_read(expr, &mut |read| varies |= self.varies[read.0 as usize]);
        varies
    }

    fn entry(&self, place: Span) -> Option<&(&'a Stmt, bool)> {
        let start = |span: Span| (span.file, span.range.start());
        let end = self.statements.partition_point(|(stmt, _)| start(stmt.span) <= start(place));
        self.statements[..end].iter().rev().find(|(stmt, _)| holds(stmt.span, place))
    }

    /// The innermost statement around a place.
    pub fn statement(&self, place: Span) -> Option<&'a Stmt> {
        Some(self.entry(place)?.0)
    }

    /// Whether the data do not settle if a place is reached.
    pub fn decides_reaching(&self, place: Span) -> bool {
        self.entry(place).is_none_or(|entry| entry.1)
    }

    /// Whether the data do not settle some index or size in a place.
    pub fn decides_indices(&self, place: Span) -> bool {
        let Some(stmt) = self.statement(place) else { return true };
        let is_open = |integer: &Expr| {
            self.varies(integer) || any_part(integer, &|part| self.is_cut_short(part))
        };
        let sets_open_size = |expr: &Expr| match &expr.kind {
            ExprKind::Index(_, indices) => indices.iter().flat_map(Index::expressions).any(is_open),
            ExprKind::Variable(variable) => (self.flow[*variable].declaration)
                .is_some_and(|declaration| declaration.ty.sizes().into_iter().any(is_open)),
            _ => builtin_call(expr).is_some_and(|(_, arguments)| {
                !expr.ty.is_scalar()
                    && expr.effect() == Effect::None
                    && arguments.iter().any(|each| each.ty == Type::Int && is_open(each))
            }),
        };
        let is_near = |span: Span| holds(place, span) || holds(span, place);
        let test = |part: &Expr| is_near(part.span) && sets_open_size(part);
        expressions(stmt).iter().any(|expr| any_part(expr, &test))
            || matches!(&stmt.kind, StmtKind::Declare(own) if own.ty.sizes().into_iter().any(is_open))
    }

    /// Whether it is the variable of a loop that chance may leave early.
    fn is_cut_short(&self, expr: &Expr) -> bool {
        let ExprKind::Variable(variable) = expr.kind else { return false };
        let own_loop =
            self.flow[variable].range.and(self.statement(self.flow.program[variable].span));
        let mut is_left = false;
        if let Some(own_loop) = own_loop.filter(|stmt| self.decides_reaching(stmt.span)) {
            own_loop.walk(&mut |stmt| {
                is_left |= matches!(stmt.kind, StmtKind::Break | StmtKind::Return(_))
            });
        }
        is_left
    }
}
