//! What every lint is given: the program's flow and its text.

use std::ops::Deref;

use rustc_hash::FxHashSet;
use stan_dataflow::{Flow, Frame};
use stan_diagnostics::{Sources, Span};
use stan_program::{BlockKind, Expr, SizedType, StmtKind, Type, VariableId};

use crate::patterns::{literal, plain_variable};

pub struct Facts<'a> {
    pub flow: Flow<'a>,
    pub sources: &'a Sources,
}

impl<'a> Deref for Facts<'a> {
    type Target = Flow<'a>;

    fn deref(&self) -> &Flow<'a> {
        &self.flow
    }
}

impl<'a> Facts<'a> {
    pub fn name(&self, variable: VariableId) -> &'a str {
        &self.program[variable].name
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.sources.text(span)
    }

    /// An expression in backticks, on one line and short enough for a message.
    pub fn quote(&self, expr: &Expr) -> String {
        format!("`{}`", self.sources.excerpt(expr.span, 50))
    }

    /// The parameter that an expression is, or is a part of. Tuples are left out.
    pub fn parameter_in(&self, expr: &Expr) -> Option<VariableId> {
        let variable = expr.root_variable().filter(|&variable| self.is_parameter(variable))?;
        let (_, element) = self.program[variable].ty.without_arrays();
        (!matches!(element, Type::Tuple(_))).then_some(variable)
    }

    /// An expression as the blocks would write it, if it is a number or is passed down from them.
    pub fn in_blocks(&self, expr: &'a Expr, frame: Frame) -> Option<&'a Expr> {
        let (passed, from) = self.as_passed(expr, frame);
        (from == Frame::BLOCKS || literal(passed).is_some()).then_some(passed)
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        self.varies_in(expr, Frame::BLOCKS)
    }

    /// The variables that an expression is computed from, unless there are too many.
    pub fn variables_behind(&self, expr: &Expr) -> Option<Vec<VariableId>> {
        self.behind(expr, Frame::BLOCKS)
    }

    pub fn parameters_behind(&self, expr: &Expr) -> Option<FxHashSet<VariableId>> {
        let behind = self.variables_behind(expr)?;
        Some(behind.into_iter().filter(|&each| self.is_parameter(each)).collect())
    }

    /// Whether a variable has no elements, whatever the data.
    pub fn is_empty(&self, variable: VariableId) -> bool {
        self[variable].declaration.is_some_and(|declared| self.has_zero_size(&declared.ty))
    }

    fn has_zero_size(&self, ty: &SizedType) -> bool {
        let is_zero = |size: &Expr| {
            let named = plain_variable(size).and_then(|name| self.definition(name));
            literal(named.unwrap_or(size)) == Some(0.0)
        };
        match ty {
            SizedType::Vector { size, .. } | SizedType::RowVector { size, .. } => is_zero(size),
            SizedType::Matrix { rows, columns, .. } => is_zero(rows) || is_zero(columns),
            SizedType::Array { size, element } => is_zero(size) || self.has_zero_size(element),
            _ => false,
        }
    }

    /// Whether the program defines no posterior, as when it only computes generated quantities
    /// from earlier draws.
    pub fn has_no_model(&self) -> bool {
        let is_blank = |kind: &StmtKind| match kind {
            StmtKind::Block(inner) => inner.is_empty(),
            _ => *kind == StmtKind::Empty,
        };
        self.factors.is_empty()
            && self.program.body(BlockKind::Model).iter().all(|stmt| is_blank(&stmt.kind))
    }
}
