//! Which variables and statements depend on the states.

use std::collections::HashSet;

use stan_diagnostics::Span;
use stan_program::{Expr, ExprKind, Stmt, StmtKind};

use super::is_term;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::slice::hidden_term;
use crate::tree::*;

pub struct Dependence {
    /// The integer parameters.
    pub states: Variables,
    /// The states, and every variable whose value follows from one.
    pub variables: Variables,
    /// The simple statements that run, or not, according to a state.
    governed: HashSet<Span>,
}

impl Dependence {
    pub fn of(body: &[Stmt], states: &Variables) -> Self {
        let mut dependence = Dependence {
            states: states.clone(),
            variables: states.clone(),
            governed: HashSet::new(),
        };
        loop {
            let known = dependence.variables.len();
            dependence.spread(body, false);
            if dependence.variables.len() == known {
                return dependence;
            }
        }
    }

    fn spread(&mut self, body: &[Stmt], is_governed: bool) {
        for stmt in body {
            let depends = is_governed || self.steers(stmt);
            if depends {
                self.variables.extend(written_by(stmt).into_iter().chain(declared_by(stmt)));
            }
            if is_governed && bodies(stmt).is_empty() {
                self.governed.insert(stmt.span);
            }
            bodies(stmt).into_iter().for_each(|inner| self.spread(inner, depends));
        }
    }

    pub fn affects(&self, expr: &Expr) -> bool {
        mentions(expr, &self.variables)
    }

    /// Whether a state enters the statement itself, or decides where its loop jumps.
    pub fn steers(&self, stmt: &Stmt) -> bool {
        expressions(stmt).into_iter().any(|expr| self.affects(expr))
            || written_by(stmt).iter().any(|variable| self.variables.contains(variable))
            || is_loop(stmt) && self.decides_jump(bodies(stmt)[0])
    }

    fn decides_jump(&self, body: &[Stmt]) -> bool {
        body.iter().filter(|stmt| !is_loop(stmt)).any(|stmt| {
            let is_steered = self.steers(stmt);
            bodies(stmt).into_iter().any(|inner| {
                if is_steered { jump_out(inner).is_some() } else { self.decides_jump(inner) }
            })
        })
    }

    /// Whether a simple statement uses a state, or runs according to one.
    pub fn involves(&self, stmt: &Stmt) -> bool {
        self.steers(stmt) || self.governed.contains(&stmt.span)
    }

    /// Whether a simple statement makes some states likelier than others.
    pub fn decides_states(&self, stmt: &Stmt) -> bool {
        (is_term(stmt) || matches!(stmt.kind, StmtKind::Call(_))) && self.involves(stmt)
    }
}

/// For statements that run more often after the rewrite than before.
pub fn forbid_hidden_terms(draft: &Draft, body: &[Stmt]) -> Result<(), Refusal> {
    hidden_term(draft, body).map_or(Ok(()), |(stmt, name)| {
        let reason =
            format!("`{name}` adds to `target` by itself, where each state needs its own terms");
        Err(refusal(
            stmt.span,
            reason,
            "make it return its log density, and add that with `target +=`",
        ))
    })
}

/// The sum changes when terms reach `target`, so nothing may read it.
pub fn forbid_reading_target(model: &[Stmt]) -> Result<(), Refusal> {
    let mut reader = None;
    for stmt in model {
        for_each_part(stmt, &mut |inner, part| {
            if part.kind == ExprKind::Target && !matches!(inner.kind, StmtKind::Print(_)) {
                reader = Some(inner.span);
            }
        });
    }
    reader.map_or(Ok(()), |span| {
        Err(refusal(
            span,
            "`target()` has a different value for each state",
            "keep the terms that you need in a variable",
        ))
    })
}
