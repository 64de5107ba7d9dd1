//! What the text of a program says about its observations, before it runs.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_dataflow::statements::{bodies, for_each_part};
use stan_dataflow::{FactorKind, Flow, Frame};
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, BlockKind, Callee, Expr, ExprKind, FunctionId, Origin, Program, Stmt, StmtKind, Type,
    VariableId,
};
use stan_signatures::asks_for_sizes;

/// Identifies an expression or a statement of a program that does not move.
pub(crate) fn address<T>(part: &T) -> usize {
    std::ptr::from_ref(part).addr()
}

#[derive(Default)]
pub(crate) struct Facts {
    /// By the address of a density's call.
    calls: FxHashMap<usize, CallFacts>,
    /// By function, whether running it may meet a density or the target.
    has_densities: Vec<bool>,
    /// The function of each `return`, by its address.
    returns: FxHashMap<usize, FunctionId>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct CallFacts {
    /// What it is in at least one of the ways that it reaches the target.
    pub is_prior: bool,
    pub is_likelihood: bool,
    pub is_guarded_by_parameter: bool,
}

impl Facts {
    pub fn of(flow: &Flow<'_>) -> Facts {
        let program = flow.program;
        let mut facts =
            Facts { has_densities: vec![false; program.functions.len()], ..Facts::default() };
        for factor in &flow.factors {
            let call = facts.calls.entry(address(factor.density.call)).or_default();
            let kind = flow.kind_of(factor);
            call.is_prior |= kind == FactorKind::Prior;
            call.is_likelihood |= kind == FactorKind::Likelihood;
            call.is_guarded_by_parameter |= flow.is_guarded_by_parameter(factor);
        }
        let defined = || {
            let functions = program.functions.iter().enumerate();
            functions.filter_map(|(id, function)| Some((id, function, function.body.as_ref()?)))
        };
        for (id, _, body) in defined() {
            body.walk(&mut |stmt| {
                if let StmtKind::Return(_) = stmt.kind {
                    facts.returns.insert(address(stmt), FunctionId(id as u32));
                }
            });
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (id, function, body) in defined() {
                let mut meets = function.effect.changes_target();
                for_each_part(body, &mut |_, part| meets |= facts.may_meet_density(part));
                has_grown |= meets != std::mem::replace(&mut facts.has_densities[id], meets);
            }
        }
        facts
    }

    pub fn call(&self, call: &Expr) -> CallFacts {
        self.calls.get(&address(call)).copied().unwrap_or_default()
    }

    pub fn function_of_return(&self, stmt: &Stmt) -> Option<FunctionId> {
        self.returns.get(&address(stmt)).copied()
    }

    /// Whether the expression itself, apart from its operands, may meet a density or the target.
    pub fn may_meet_density(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Target => true,
            _ if expr.effect().is_log_probability() => true,
            ExprKind::Call(Callee::User { function, .. }, _) | ExprKind::Function(function, _) => {
                self.has_densities[function.0 as usize]
            }
            _ => false,
        }
    }
}

/// The variables that the program may give a distribution, in the order of declaration.
pub(crate) fn possible_outcomes(flow: &Flow<'_>) -> Vec<VariableId> {
    let (mut direct, mut indirect) = (Vec::new(), Vec::new());
    let mut inner: Vec<VariableId> = Vec::new();
    // The densities inside a user's own come after it.
    for factor in flow.factors.iter().rev() {
        let (outcome, frame) = (factor.density.outcome, factor.frame);
        let kind = flow.kind_of(factor);
        let mut search =
            Search { flow, copies_only: kind == FactorKind::Prior, seen: <_>::default() };
        let found =
            if kind == FactorKind::Constant { Vec::new() } else { search.subjects(outcome, frame) };
        // The first argument of a user's density may be a mere list of rows.
        let is_pretext = !factor.is_inner
            && !outcome.ty.is_scalar()
            && !inner.is_empty()
            && !found.iter().any(|each| inner.contains(each));
        match (factor.is_inner, factor.density.is_tail) {
            (true, true) => {}
            (true, false) => inner.extend(&found),
            (false, _) => inner.clear(),
        }
        match flow.subject(outcome, frame).filter(|subject| found.contains(subject)) {
            _ if is_pretext => {}
            Some(subject) => direct.push(subject),
            None => indirect.extend(found.into_iter().filter(|&each| !flow.is_size(each))),
        }
    }
    // A summary of an outcome, such as the start of a sum over counts, is not another outcome.
    indirect.retain(|&each| !is_computed_from(flow, each, &direct));
    direct.extend(indirect);
    direct.retain(|&each| can_be_observed(flow.program, each));
    direct.sort_unstable();
    direct.dedup();
    direct
}

fn can_be_observed(program: &Program, variable: VariableId) -> bool {
    use Type::*;
    matches!(program[variable].ty.without_arrays().1, Int | Real | Vector | RowVector | Matrix)
}

pub(crate) fn is_computed_from(flow: &Flow<'_>, variable: VariableId, from: &[VariableId]) -> bool {
    let (mut pending, mut seen) = (flow.inputs(variable), FxHashSet::default());
    while let Some(input) = pending.pop() {
        if input != variable && from.contains(&input) {
            return true;
        } else if seen.insert(input) {
            pending.extend(flow.inputs(input));
        }
    }
    false
}

/// The containers of the `data` block that a statement reads, or that decide whether it runs.
pub(crate) fn series_behind(flow: &Flow<'_>, statement: Span) -> Vec<VariableId> {
    let mut read = Vec::new();
    for term in flow.terms.iter().filter(|term| term.stmt.span == statement) {
        read.extend(flow.reads(term.value, term.frame));
        read.extend(flow.controlling_term(term));
    }
    if read.is_empty() {
        flow.program.walk(&mut |stmt| {
            if stmt.span == statement && bodies(stmt).is_empty() {
                stmt.for_each_expression(&mut |expr| read.extend(flow.reads(expr, Frame::BLOCKS)));
            }
        });
    }
    let is_behind = |&each: &VariableId| {
        read.iter().any(|&start| start == each || is_computed_from(flow, start, &[each]))
    };
    let is_series = |&each: &VariableId| {
        flow.program[each].origin == Origin::Block(BlockKind::Data)
            && flow.is_series(each)
            && can_be_observed(flow.program, each)
    };
    flow.variables().filter(is_series).filter(is_behind).collect()
}

/// Follows an outcome back to the data in it.
struct Search<'f, 'a> {
    flow: &'f Flow<'a>,
    /// For an outcome that holds parameters, among which data may have been copied.
    copies_only: bool,
    seen: FxHashSet<(VariableId, Frame)>,
}

impl<'a> Search<'_, 'a> {
    fn subjects(&mut self, expr: &'a Expr, frame: Frame) -> Vec<VariableId> {
        let flow = self.flow;
        let varies = |part: &Expr| flow.varies_in(part, frame);
        let mut parts: Vec<&'a Expr> = Vec::new();
        match &expr.kind {
            &ExprKind::Variable(variable) => return self.in_variable(variable, frame),
            ExprKind::Index(base, _) => parts.push(base),
            ExprKind::Conditional(_, then, otherwise) => parts.extend([&**then, otherwise]),
            ExprKind::Binary(..) if self.copies_only => {}
            ExprKind::Binary(operator, left, right) => {
                let mut sides = vec![&**left, right];
                match operator {
                    BinaryOp::Add | BinaryOp::Subtract => sides.sort_by_key(|side| varies(side)),
                    // Data that multiply a parameter are predictors.
                    _ if varies(expr) => sides.retain(|side| varies(side)),
                    _ => {}
                }
                let mut found = sides.into_iter().map(|side| self.subjects(side, frame));
                return found.find(|found| !found.is_empty()).unwrap_or_default();
            }
            ExprKind::Call(Callee::User { .. }, _) if self.copies_only => {}
            _ if asks_for_sizes(expr) => {}
            ExprKind::Call(_, arguments) => {
                let is_count = |argument: &Expr| argument.ty == Type::Int && arguments.len() > 1;
                parts.extend(arguments.iter().filter(|argument| !is_count(argument)))
            }
            _ => expr.for_each_child(&mut |child| parts.push(child)),
        }
        parts.into_iter().flat_map(|part| self.subjects(part, frame)).collect()
    }

    fn in_variable(&mut self, variable: VariableId, frame: Frame) -> Vec<VariableId> {
        let flow = self.flow;
        if flow.is_given(variable) {
            return Vec::from_iter(
                (!self.copies_only || flow.is_series(variable)).then_some(variable),
            );
        } else if !self.seen.insert((variable, frame)) {
            return Vec::new();
        } else if let Some((given, caller)) = flow.argument(variable, frame) {
            return self.subjects(given, caller);
        }
        let assignments = flow[variable].assignments.iter();
        let values = assignments.filter(|each| each.operator.is_none()).map(|each| each.value);
        values
            .chain(flow[variable].container)
            .flat_map(|value| self.subjects(value, frame))
            .collect()
    }
}
