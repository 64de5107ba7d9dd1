//! Assignments, and what may be assigned to.

use rustc_hash::FxHashSet;
use stan_diagnostics::{Diagnostic, TextRange};
use stan_program::{BinaryOp, Expr, ExprKind, Index, Origin, StmtKind, Type, VariableId};
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Expression, Node, Token};

use super::types::{a, fits, has_error, promote};
use super::{Checker, Context, error_expr};
use crate::advice;
use crate::codes::{INVALID_ASSIGNMENT, INVALID_OPERANDS, TYPE_MISMATCH};

/// The way from a variable to a part of it: a tuple's member, or `None` for any element.
type Path = (VariableId, Vec<Option<usize>>);

fn path(place: &Expr) -> Option<Path> {
    let (base, step) = match &place.kind {
        ExprKind::Variable(variable) => return Some((*variable, Vec::new())),
        ExprKind::Index(base, _) => (base, None),
        ExprKind::Member(base, member) => (base, Some(*member)),
        _ => return None,
    };
    let (variable, mut steps) = path(base)?;
    if step.is_some() || steps.last() != Some(&None) {
        steps.push(step);
    }
    Some((variable, steps))
}

fn for_each_place<'e>(place: &'e Expr, visit: &mut impl FnMut(&'e Expr)) {
    match &place.kind {
        ExprKind::Tuple(places) => places.iter().for_each(|place| for_each_place(place, visit)),
        _ => visit(place),
    }
}

fn for_each_index<'e>(place: &'e Expr, visit: &mut impl FnMut(&'e Expr)) {
    match &place.kind {
        ExprKind::Index(base, indices) => {
            indices.iter().flat_map(Index::expressions).for_each(|index| index.walk(visit));
            for_each_index(base, visit);
        }
        _ => place.for_each_child(&mut |part| for_each_index(part, visit)),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn assignment(
        &mut self,
        node: Node<'a>,
        operator: Token<'a>,
        value: Node<'a>,
    ) -> StmtKind {
        if self.text(node) == "lp__" && self.scope.get("lp__").is_none() {
            return self.old_target_assignment(node, operator, value);
        }
        let place = self.places(node);
        self.check_overlap(&place);
        let operator = match operator.kind {
            SyntaxKind::PlusEqual => BinaryOp::Add,
            SyntaxKind::MinusEqual => BinaryOp::Subtract,
            SyntaxKind::StarEqual => BinaryOp::Multiply,
            SyntaxKind::SlashEqual => BinaryOp::Divide,
            SyntaxKind::DotStarEqual => BinaryOp::ElementMultiply,
            SyntaxKind::DotSlashEqual => BinaryOp::ElementDivide,
            _ => {
                let value = self.expression(value);
                let value = self.assignable(value, &place.ty, node.range());
                return StmtKind::Assign { place, operator: None, value };
            }
        };
        self.compound_assignment(place, operator, value)
    }

    /// Promotes a value to the type of its destination, or reports that it cannot be.
    pub(super) fn assignable(&mut self, value: Expr, to: &Type, destination: TextRange) -> Expr {
        if !fits(&value.ty, to) {
            let message = format!(
                "{} is {}, and cannot be given {}",
                self.quote(destination, "the left side"),
                a(to),
                a(&value.ty)
            );
            self.error(&TYPE_MISMATCH, value.span, message, advice::conversion(&value.ty, to));
        }
        promote(value, to)
    }

    pub(super) fn compound_assignment(
        &mut self,
        place: Expr,
        operator: BinaryOp,
        value: Node<'a>,
    ) -> StmtKind {
        let mut value = self.expression(value);
        let is_excluded = match operator {
            BinaryOp::Divide => matches!(value.ty, Type::Matrix | Type::ComplexMatrix),
            BinaryOp::ElementMultiply | BinaryOp::ElementDivide => {
                matches!(place.ty, Type::Int | Type::Real)
            }
            _ => false,
        };
        match self.builtins.binary(operator, &place.ty, &value.ty) {
            Some([_, right, result]) if result == place.ty && !is_excluded => {
                value = promote(value, &right)
            }
            _ if has_error(&place.ty) || has_error(&value.ty) => {}
            found => {
                let symbol = operator.symbol();
                let message =
                    format!("`{symbol}=` cannot update {} with {}", a(&place.ty), a(&value.ty));
                let help = match found {
                    Some([.., result]) if result != place.ty => {
                        Some(format!("the result would be {}", a(&result)))
                    }
                    Some(_) => Some(format!("write it out, as in `x = x {symbol} y`")),
                    None => advice::operands(operator, &place.ty, &value.ty).map(str::to_owned),
                };
                self.error(
                    &INVALID_OPERANDS,
                    place.span.cover(value.span),
                    message,
                    help.as_deref(),
                );
            }
        }
        StmtKind::Assign { place, operator: Some(operator), value }
    }

    fn places(&mut self, node: Node<'a>) -> Expr {
        match node.expression() {
            Some(Expression::Tuple(nodes)) => {
                let places = nodes.map(|node| self.places(node)).collect();
                super::expressions::tuple(places, self.span(node.range()))
            }
            _ => self.place(node),
        }
    }

    fn place(&mut self, node: Node<'a>) -> Expr {
        let span = self.span(node.range());
        match node.expression() {
            Some(Expression::Name(name)) => {
                let variable = self.variable(name);
                self.check_writable(&variable);
                variable
            }
            Some(Expression::Member(base, member)) => {
                let base = self.place(base);
                self.member(base, member, span)
            }
            Some(Expression::Indexed(base_node, indices)) => {
                let base = self.place(base_node);
                let indices = self.indices(indices);
                let (base, indices) = self.flatten_old_indices(node, base_node, base, indices);
                self.indexed(base, indices, span)
            }
            view => {
                self.expression(node);
                let help = match view {
                    Some(Expression::Call(call))
                        if matches!(call.name.text, "logit" | "log" | "cloglog" | "probit") =>
                    {
                        "Stan has no link functions on the left: apply the inverse on the \
                         right, as \
                         in `p = inv_logit(…)` or `mu = exp(…)`"
                    }
                    Some(Expression::Call(_)) => "an index goes in square brackets",
                    _ => "the left side must be a variable, or a part of one",
                };
                let message = format!("{} cannot be assigned to", self.quote(node.range(), "this"));
                self.error(&INVALID_ASSIGNMENT, span, message, Some(help));
                error_expr(span)
            }
        }
    }

    fn check_writable(&mut self, place: &Expr) {
        use stan_program::BlockKind::{Data, Parameters};
        let ExprKind::Variable(id) = place.kind else { return };
        let variable = &self.program[id];
        let (what, help) = match variable.origin {
            Origin::Loop => ("a loop's variable".to_owned(), "copy it to a local variable"),
            Origin::Argument { .. } => {
                ("a function's argument".to_owned(), "copy it to a local variable")
            }
            Origin::Block(block) if self.context != Context::Block(block) => (
                format!("declared in `{}`", block.name()),
                match block {
                    Data => "data never change: declare a copy in `transformed data`",
                    Parameters => {
                        "the sampler chooses a parameter's value. Give it a distribution with `~`, \
                         or if it is computed, declare it in `transformed parameters`"
                    }
                    _ => "a variable is only assigned in the block that declares it",
                },
            ),
            _ => return,
        };
        let message = format!("`{}` cannot be assigned to here, as it is {what}", variable.name);
        self.report(
            Diagnostic::error(&INVALID_ASSIGNMENT, place.span, message)
                .with_related(variable.span, "it is declared here")
                .with_help(help),
        );
    }

    /// Stan refuses a left side whose meaning could depend on the order of its writes.
    fn check_overlap(&mut self, place: &Expr) {
        let mut written = FxHashSet::default();
        if let ExprKind::Tuple(_) = place.kind {
            let mut paths = Vec::new();
            for_each_place(place, &mut |place| paths.extend(path(place)));
            paths.sort();
            written.extend(paths.iter().map(|path| path.0));
            let overlaps =
                |pair: &&[Path]| pair[0].0 == pair[1].0 && pair[1].1.starts_with(&pair[0].1);
            if let Some(pair) = paths.windows(2).find(overlaps) {
                let message =
                    format!("`{}` is assigned to twice at once", self.program[pair[0].0].name);
                self.error(
                    &INVALID_ASSIGNMENT,
                    place.span,
                    message,
                    Some("use separate statements"),
                );
            }
        }
        let (root, mut culprit) = (place.root_variable(), None);
        for_each_index(place, &mut |part| match part.kind {
            ExprKind::Variable(id) if root == Some(id) || written.contains(&id) => {
                culprit = Some((id, part.span))
            }
            _ => {}
        });
        if let Some((id, span)) = culprit {
            let message = format!(
                "`{}` is both assigned to and used in an index on the left",
                self.program[id].name
            );
            self.error(
                &INVALID_ASSIGNMENT,
                span,
                message,
                Some("compute the index in a statement before"),
            );
        }
    }
}
