//! Statements and control flow.

use stan_diagnostics::Span;
use stan_program::{Effect, Expr, Message, Origin, Stmt, StmtKind, Type};
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Node, Nodes, Statement, Token};

use super::indexing::element_of;
use super::types::{a, fits, has_error, promote};
use super::{Checker, Context};
use crate::advice;
use crate::codes::{INVALID_RETURN, OUTSIDE_LOOP, TYPE_MISMATCH, UNUSED_VALUE};

fn unquoted(text: &str) -> String {
    text.trim_matches('"').to_owned()
}

impl<'a> Checker<'a> {
    pub(super) fn statements(&mut self, nodes: Nodes<'a>, origin: Origin) -> Vec<Stmt> {
        let mut statements = Vec::with_capacity(nodes.clone().count());
        nodes.for_each(|node| self.statement(node, origin, &mut statements));
        statements
    }

    pub(super) fn local_statements(&mut self, nodes: Nodes<'a>) -> Vec<Stmt> {
        self.scoped(|checker| checker.statements(nodes, Origin::Local))
    }

    /// The one statement of a branch, a loop or a function.
    pub(super) fn body(&mut self, node: Node<'a>) -> Stmt {
        let span = self.span(node.range());
        self.muted = self.parse.is_damaged(node);
        let kind = match node.statement() {
            Some(Statement::Declaration(..)) => {
                let mut declared = Vec::new();
                self.scoped(|checker| checker.statement(node, Origin::Local, &mut declared));
                StmtKind::Block(declared)
            }
            view => self.statement_kind(node, view, span),
        };
        Stmt { kind, span }
    }

    fn statement(&mut self, node: Node<'a>, origin: Origin, statements: &mut Vec<Stmt>) {
        if node.kind() == SyntaxKind::Declaration
            && let Some(Statement::Declaration(ty, declarators)) = node.statement()
        {
            self.muted = self.parse.is_damaged(node);
            self.declaration((ty, declarators), origin, self.span(node.range()), statements);
        } else {
            statements.push(self.body(node));
        }
    }

    fn statement_kind(
        &mut self,
        node: Node<'a>,
        view: Option<Statement<'a>>,
        span: Span,
    ) -> StmtKind {
        match view {
            None | Some(Statement::Declaration(..)) => StmtKind::Error(Vec::new()),
            Some(Statement::Assignment { place, operator, value }) => {
                self.assignment(place, operator, value)
            }
            Some(Statement::Increment(keyword, value)) => self.increment(keyword, value),
            Some(Statement::Call(call)) => self.call_statement(call),
            Some(Statement::Tilde { outcome, distribution, truncation }) => {
                self.tilde(node, outcome, distribution, truncation)
            }
            Some(Statement::Message(keyword, parts)) => self.message(keyword, parts),
            Some(Statement::If { condition, then, otherwise }) => StmtKind::If {
                condition: self.condition(condition),
                then: Box::new(self.body(then)),
                otherwise: otherwise.map(|node| Box::new(self.body(node))),
            },
            Some(Statement::While { condition, body }) => {
                StmtKind::While { condition: self.condition(condition), body: self.loop_body(body) }
            }
            Some(Statement::For { variable, from, to, body }) => {
                self.scoped(|checker| checker.for_loop(variable, from, to, body))
            }
            Some(Statement::Block(nodes)) => StmtKind::Block(self.local_statements(nodes)),
            Some(Statement::Profile { name, body }) => StmtKind::Profile {
                name: name.map_or_else(String::new, |name| unquoted(name.text)),
                body: match self.body(body) {
                    Stmt { kind: StmtKind::Block(statements), .. } => statements,
                    single => vec![single],
                },
            },
            Some(Statement::Return(value)) => self.return_statement(value, span),
            Some(Statement::Jump(keyword)) => {
                if self.loops == 0 {
                    let message = format!("`{}` can only be used inside a loop", keyword.text);
                    self.error(&OUTSIDE_LOOP, span, message, None);
                }
                if keyword.kind == SyntaxKind::Break { StmtKind::Break } else { StmtKind::Continue }
            }
            Some(Statement::Empty) => StmtKind::Empty,
        }
    }

    fn loop_body(&mut self, node: Node<'a>) -> Box<Stmt> {
        self.loops += 1;
        let body = self.body(node);
        self.loops -= 1;
        Box::new(body)
    }

    fn for_loop(
        &mut self,
        name: Option<Token<'a>>,
        from: Node<'a>,
        to: Option<Node<'a>>,
        body: Node<'a>,
    ) -> StmtKind {
        let declare = |checker: &mut Self, ty| match name {
            Some(name) => checker.declare(name, ty, Origin::Loop),
            None => checker.new_variable("", checker.span(from.range()), ty, Origin::Loop),
        };
        if let Some(to) = to {
            let (from, to) =
                (self.integer(from, "a loop's start"), self.integer(to, "a loop's end"));
            let variable = declare(self, Type::Int);
            return StmtKind::For { variable, from, to, body: self.loop_body(body) };
        }
        let container = self.expression(from);
        let element = element_of(&container.ty).unwrap_or_else(|| {
            let help = format!("to count, give a range: `1:{}`", self.text(from));
            let message = format!("a loop cannot run over {}", a(&container.ty));
            self.error(
                &TYPE_MISMATCH,
                container.span,
                message,
                (container.ty == Type::Int).then_some(&help),
            );
            Type::Error
        });
        let variable = declare(self, element);
        StmtKind::ForEach { variable, container, body: self.loop_body(body) }
    }

    fn increment(&mut self, keyword: Token<'a>, value: Node<'a>) -> StmtKind {
        let span = self.span(keyword.range);
        if self.scope.get(keyword.text).is_some() && keyword.text == "jacobian" {
            let place = self.variable(keyword);
            return self.compound_assignment(place, stan_program::BinaryOp::Add, value);
        }
        let value = self.expression(value);
        if keyword.text == "target" {
            self.require_model("`target +=`", span);
            StmtKind::TargetIncrement(value)
        } else {
            self.require_jacobian("`jacobian +=`", span);
            StmtKind::JacobianIncrement(value)
        }
    }

    fn call_statement(&mut self, node: Node<'a>) -> StmtKind {
        if let Some(statement) = node.call().and_then(|call| self.old_increment(call)) {
            return statement;
        }
        let value = match node.call() {
            Some(call) => self.call(call),
            None => self.expression(node),
        };
        if value.ty == Type::Void {
            return StmtKind::Call(value);
        }
        if !has_error(&value.ty) {
            let is_density = node.call().is_some_and(|call| Effect::of(call.name.text).takes_bar());
            let help = match is_density {
                true => "to add it to the log density, write `target +=` before it",
                false => "assign it to a variable; only a `void` function is a statement by itself",
            };
            let message =
                format!("the value of {} is not used", self.quote(node.range(), "this expression"));
            self.error(&UNUSED_VALUE, value.span, message, Some(help));
        }
        StmtKind::Error(vec![value])
    }

    fn message(&mut self, keyword: Token, parts: Nodes<'a>) -> StmtKind {
        let part = |node: Node<'a>| match node.token(SyntaxKind::Text) {
            Some(text) => Message::Text(unquoted(text.text)),
            None => Message::Value(self.expression(node)),
        };
        let parts = parts.map(part).collect();
        match keyword.text {
            "print" => StmtKind::Print(parts),
            "reject" => StmtKind::Reject(parts),
            _ => StmtKind::FatalError(parts),
        }
    }

    fn return_statement(&mut self, value: Option<Node<'a>>, span: Span) -> StmtKind {
        let value: Option<Expr> = value.map(|node| self.expression(node));
        let Context::Function(id) = self.context else {
            self.error(&INVALID_RETURN, span, "`return` can only be used in a function", None);
            return StmtKind::Return(value);
        };
        let (name, result) = (&self.program[id].name, self.program[id].result.clone());
        let (message, help) = match &value {
            None if matches!(result, Type::Void | Type::Error) => return StmtKind::Return(None),
            None => (format!("`{name}` must return {}", a(&result)), None),
            Some(_) if result == Type::Void => {
                (format!("`{name}` is `void`, so it cannot return a value"), None)
            }
            Some(given) if !fits(&given.ty, &result) => (
                format!("`{name}` returns {}, but this is {}", a(&result), a(&given.ty)),
                advice::conversion(&given.ty, &result),
            ),
            Some(_) => return StmtKind::Return(value.map(|value| promote(value, &result))),
        };
        self.error(&INVALID_RETURN, span, message, help);
        StmtKind::Return(value)
    }
}
