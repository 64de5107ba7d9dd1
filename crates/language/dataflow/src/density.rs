//! A call of a density, however it is written.

use stan_program::{Callee, Effect, Expr, ExprKind, Program, Stmt, StmtKind, Tilde, VariableId};
use stan_signatures::Distribution;

/// A `~` statement, or a call of a `_lpdf`, `_lpmf`, `_lcdf` or `_lccdf` function.
#[derive(Clone, Copy)]
pub struct Density<'a> {
    pub call: &'a Expr,
    /// The statement in which the call is written.
    pub stmt: &'a Stmt,
    /// Such as `normal`. A tail keeps its suffix.
    pub family: &'a str,
    /// Absent for a user's own, and for a tail.
    pub distribution: Option<&'static Distribution>,
    /// Whether it is the log probability of a tail.
    pub is_tail: bool,
    pub outcome: &'a Expr,
    pub arguments: &'a [Expr],
    pub tilde: Option<&'a Tilde>,
}

impl<'a> Density<'a> {
    pub(crate) fn of(program: &'a Program, stmt: &'a Stmt, call: &'a Expr) -> Option<Self> {
        let is_tail = call.effect() == Effect::LogTail;
        let called = if is_tail { program.called(call) } else { program.called_density(call) };
        let (family, [outcome, arguments @ ..]) = called? else { return None };
        let is_builtin = matches!(call.kind, ExprKind::Call(Callee::Builtin(_), _));
        let distribution = is_builtin.then(|| stan_signatures::distribution(family)).flatten();
        let tilde = match &stmt.kind {
            StmtKind::Tilde(tilde) if std::ptr::eq(&tilde.density, call) => Some(&**tilde),
            _ => None,
        };
        Some(Density { call, stmt, family, distribution, is_tail, outcome, arguments, tilde })
    }

    /// The density that is all of a `~` or `target +=` statement.
    pub fn stated_by(program: &'a Program, stmt: &'a Stmt) -> Option<Self> {
        match &stmt.kind {
            StmtKind::Tilde(tilde) => Density::of(program, stmt, &tilde.density),
            StmtKind::TargetIncrement(value) => Density::of(program, stmt, value),
            _ => None,
        }
    }

    /// The built-in distribution's name, or else nothing.
    pub fn name(&self) -> &'static str {
        self.distribution.map_or("", |distribution| distribution.name)
    }

    pub fn is_truncated(&self) -> bool {
        self.tilde.is_some_and(|tilde| tilde.truncation.is_some())
    }

    /// The variable that its statement assigns.
    pub fn stored_in(&self) -> Option<VariableId> {
        match &self.stmt.kind {
            StmtKind::Assign { place, .. } => place.root_variable(),
            StmtKind::Declare(declaration) => Some(declaration.variable),
            _ => None,
        }
    }

    /// The location and the scale, in a family that has a non-centred form.
    pub fn location_and_scale(&self) -> Option<(&'a Expr, &'a Expr)> {
        let [.., location, scale] = self.arguments else { return None };
        self.distribution?.is_location_scale().then_some((location, scale))
    }
}
