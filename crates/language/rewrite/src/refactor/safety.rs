//! Whether an expression may be evaluated elsewhere, or another number of times.

use stan_dataflow::{Entry, Factor, Frame};
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, BlockKind, Callee, Constraint, Effect, Expr, ExprKind, FunctionId, Index, Origin,
    StmtKind, Type, VariableId,
};

use super::Request;
use crate::tree::*;

/// The built-ins that take any number, and any container.
const NEVER_REJECT: &[&str] = &[
    "abs",
    "atan",
    "cols",
    "cos",
    "exp",
    "expm1",
    "fmax",
    "fmin",
    "inv",
    "inv_logit",
    "inv_sqrt",
    "inv_square",
    "log",
    "log10",
    "log1m_inv_logit",
    "log1p_exp",
    "log2",
    "log_inv_logit",
    "logit",
    "num_elements",
    "pi",
    "pow",
    "rows",
    "sin",
    "size",
    "sqrt",
    "square",
    "sum",
    "tanh",
    "to_array_1d",
    "to_row_vector",
    "to_vector",
];

/// How evaluating an expression may fail.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    None,
    /// An index or a size may be wrong, which is a mistake and no part of a model.
    Mistake,
    /// It may rule out the point.
    Rejection,
}

impl Request<'_> {
    /// Whether it neither draws, prints nor touches the target.
    pub(super) fn is_pure(&self, expr: &Expr) -> bool {
        let (mut is_pure, mut called) = (true, Vec::<FunctionId>::new());
        let note = |part: &Expr, called: &mut Vec<FunctionId>| {
            if let ExprKind::Call(Callee::User { function, .. }, _)
            | ExprKind::Function(function, _) = part.kind
                && !called.contains(&function)
            {
                called.push(function);
            }
        };
        expr.walk(&mut |part| {
            let effect = part.effect();
            is_pure &= part.kind != ExprKind::Target
                && effect != Effect::Random
                && !effect.changes_target();
            note(part, &mut called);
        });
        let mut read = 0;
        while let Some(&function) = called.get(read) {
            let Some(body) = &self.checked.program[function].body else { return false };
            body.walk(&mut |stmt| is_pure &= !matches!(stmt.kind, StmtKind::Print(_)));
            for_each_part(body, &mut |_, part| note(part, &mut called));
            read += 1;
        }
        is_pure
    }

    pub(super) fn risk(&self, expr: &Expr) -> Risk {
        let mut worst = Risk::None;
        expr.walk(&mut |part| worst = worst.max(self.own_risk(part)));
        worst
    }

    fn own_risk(&self, expr: &Expr) -> Risk {
        use BinaryOp::{Divide, ElementDivide, IntDivide, LeftDivide, Modulo};
        let mut containers = 0;
        expr.for_each_child(&mut |operand| containers += usize::from(!operand.ty.is_scalar()));
        match &expr.kind {
            ExprKind::Call(Callee::Builtin(name), _)
                if NEVER_REJECT.contains(&&**name) && containers < 2 =>
            {
                Risk::None
            }
            ExprKind::Call(..) | ExprKind::Binary(LeftDivide, ..) => Risk::Rejection,
            ExprKind::Binary(Divide, _, right) if !right.ty.is_scalar() => Risk::Rejection,
            ExprKind::Binary(Divide | ElementDivide | IntDivide | Modulo, _, right)
                if expr.ty == Type::Int && self.least(right) < Some(1) =>
            {
                Risk::Rejection
            }
            ExprKind::Index(..) if !self.is_in_range(expr) => Risk::Mistake,
            _ if containers > 1 => Risk::Mistake,
            _ => Risk::None,
        }
    }

    fn is_in_range(&self, expr: &Expr) -> bool {
        let Some((variable, indices)) = access(expr) else { return false };
        indices.iter().enumerate().all(|(dimension, index)| match index {
            Index::Range(None, None) => true,
            Index::Single(index) => {
                self.least(index) >= Some(1)
                    && self
                        .declared_size(variable, dimension)
                        .is_some_and(|size| self.is_at_most(index, size))
            }
            _ => false,
        })
    }

    fn is_at_most(&self, index: &Expr, size: &Expr) -> bool {
        if let ExprKind::Int(value) = index.kind {
            return self.least(size) >= Some(value);
        }
        let Some((variable, _)) = access(index) else { return false };
        let upper = match (self.draft.flow[variable].range, self.checked_constraint(variable)) {
            (Some((_, to)), _) => to,
            (_, Constraint::Bounds { upper: Some(upper), .. }) => upper,
            _ => index,
        };
        self.is_settled(upper, self.variable(variable).span)
            && self.draft.difference(upper, size).is_some_and(|excess| excess <= 0)
    }

    /// A variable's constraint, if Stan has enforced it before the selected block runs.
    pub(super) fn checked_constraint(&self, variable: VariableId) -> &Constraint {
        match self.variable(variable).origin {
            Origin::Block(block) if Some(block) < self.region.block => {
                self.draft.flow.constraint(variable)
            }
            _ => &Constraint::None,
        }
    }

    /// A number that the integer is never below.
    pub(super) fn least(&self, expr: &Expr) -> Option<i32> {
        let is_it = |size: &&Expr| size.kind == expr.kind;
        let mut data = self.checked.program.declarations(BlockKind::Data);
        let declared = match (&expr.kind, access(expr)) {
            (ExprKind::Int(value), _) => Some(*value),
            (ExprKind::Binary(operator @ (BinaryOp::Add | BinaryOp::Subtract), left, right), _) => {
                let ExprKind::Int(step) = right.kind else { return None };
                return self.least(left)?.checked_add(if *operator == BinaryOp::Add {
                    step
                } else {
                    -step
                });
            }
            (_, Some((variable, _))) => {
                let lower =
                    match (self.draft.flow[variable].range, self.checked_constraint(variable)) {
                        (Some((from, _)), _) => Some(from),
                        (_, Constraint::Bounds { lower, .. }) => lower.as_deref(),
                        _ => None,
                    };
                lower.and_then(|lower| {
                    if let ExprKind::Int(value) = lower.kind { Some(value) } else { None }
                })
            }
            _ => stan_signatures::asks_for_sizes(expr).then_some(0),
        };
        declared.or_else(|| data.any(|each| each.ty.sizes().iter().any(is_it)).then_some(0))
    }

    /// The number of passes from `from` to `to`, as a size, and whether there is always one.
    pub(super) fn passes(&self, from: &Expr, to: &Expr) -> (Expr, bool) {
        let count = self.draft.sum(&[to], &[from], 1);
        match self.least(&count) {
            Some(least @ 0..) => (count, least > 0),
            _ => (call("max", vec![integer(0), count], Type::Int), false),
        }
    }

    /// The condition under which a loop from `from` to `to` runs at all.
    pub(super) fn runs(&self, from: &Expr, to: &Expr) -> Expr {
        match from.kind {
            ExprKind::Int(1) => test(to.clone(), BinaryOp::Greater, integer(0)),
            _ => test(to.clone(), BinaryOp::GreaterOrEqual, from.clone()),
        }
    }

    /// The size in a variable's declaration, if it still has the value that it had there.
    pub(super) fn declared_size(&self, variable: VariableId, dimension: usize) -> Option<&Expr> {
        let size = *self.draft.declared_type(variable)?.sizes().get(dimension)?;
        self.is_settled(size, self.variable(variable).span).then_some(size)
    }

    /// Whether nothing after a place in the text changes the expression's value.
    pub(super) fn is_settled(&self, expr: &Expr, since: Span) -> bool {
        let is_before = |place: &Expr| {
            place.span.file == since.file && place.span.range.start() < since.range.start()
        };
        let assignments = variables_in(expr).into_iter().flat_map(|id| self.draft.assignments(id));
        self.is_pure(expr) && assignments.filter_map(|assignment| assignment.place).all(is_before)
    }

    /// `~` and `_lupdf` leave out the terms that read only data, and a local real is never data.
    /// This says whether such terms are constants, so that it does not matter which they are.
    pub(super) fn drops_only_constants(&self) -> bool {
        let flow = &self.draft.flow;
        let is_constant = |factor: &Factor| {
            let mut operands = factor.density.arguments.iter().chain([factor.density.outcome]);
            factor.density.call.effect() != Effect::Unnormalized
                || factor.entry == Entry::Added
                    && !flow.is_guarded_by_parameter(factor)
                    && !operands.any(|operand| self.passes_for_data(operand, factor.frame))
        };
        self.region.block == Some(BlockKind::GeneratedQuantities)
            || flow.factors.iter().all(is_constant)
    }

    /// Stan takes every integer for data, even `theta > 0`.
    fn passes_for_data(&self, expr: &Expr, frame: Frame) -> bool {
        let mut reads_real = false;
        real_inputs(expr, &mut |id| reads_real |= self.draft.flow[id].varies);
        !reads_real && self.draft.flow.varies_in(expr, frame)
    }

    pub(super) fn is_never_data(&self, variable: VariableId) -> bool {
        self.draft.flow[variable].block >= Some(BlockKind::Parameters)
            && !is_integer(&self.variable(variable).ty)
    }

    /// Whether the same terms are kept, or only constants lost, with the value in a local variable
    /// as with the value written out.
    pub(super) fn may_be_named(&self, value: &Expr) -> bool {
        let mut is_never_data = false;
        real_inputs(value, &mut |id| is_never_data |= self.is_never_data(id));
        is_integer(&value.ty)
            || is_never_data
            || self.region.block == Some(BlockKind::GeneratedQuantities)
            || !self.passes_for_data(value, Frame::BLOCKS) && self.drops_only_constants()
    }
}

pub fn is_integer(ty: &Type) -> bool {
    *ty.without_arrays().1 == Type::Int
}

/// Visits the variables that reach the value without becoming integers on the way.
fn real_inputs(expr: &Expr, visit: &mut impl FnMut(VariableId)) {
    match expr.kind {
        _ if is_integer(&expr.ty) => {}
        ExprKind::Variable(variable) => visit(variable),
        _ => expr.for_each_child(&mut |child| real_inputs(child, visit)),
    }
}
