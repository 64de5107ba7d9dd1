//! Statements as Stan, with their comments. Those that did not change keep the user's text.

use std::collections::HashMap;
use std::ops::Range;

use stan_diagnostics::Span;
use stan_program::{Block, ExprKind, Message, Stmt, StmtKind};

use super::comments::Comments;
use crate::draft::Draft;
use crate::sites::Sites;
use crate::tree::{bodies, regular};

/// Prints statements that came from one block.
pub struct Printer<'a> {
    draft: &'a Draft<'a>,
    block: Range<usize>,
    comments: Comments<'a>,
    /// `None` where the text declares several variables.
    originals: HashMap<Span, Option<Stmt>>,
    /// Whether the comments of statements that are gone are printed too.
    keeps_all_comments: bool,
}

impl<'a> Printer<'a> {
    pub fn new(draft: &'a Draft<'a>, block: &Block) -> Self {
        let mut originals = HashMap::new();
        for site in Sites::of(&regular(&block.body)).all {
            originals
                .entry(site.stmt.span)
                .and_modify(|shared| *shared = None)
                .or_insert(Some(site.stmt.clone()));
        }
        let text = draft.sources.get(block.span.file).map_or("", |source| &source.text);
        let comments = Comments::of(text, block.span);
        Printer {
            draft,
            block: block.span.range.into(),
            comments,
            originals,
            keeps_all_comments: false,
        }
    }

    /// With the comments that belong to these statements.
    pub fn some(&mut self, body: &[Stmt]) -> String {
        let mut text = String::new();
        for (position, stmt) in body.iter().enumerate() {
            let Range { start, end } = Range::<usize>::from(stmt.span.range);
            let is_own = self.block.contains(&start);
            if is_own {
                let above = self.comments.start_above(start);
                let is_new = position > 0 && body[position - 1].span != stmt.span;
                text += if is_new && self.comments.follows_blank_line(above) { "\n" } else { "" };
                text += &self.comments.take(if self.keeps_all_comments { 0 } else { above }..start);
            }
            if self
                .originals
                .get(&stmt.span)
                .is_some_and(|original| original.as_ref() == Some(stmt))
            {
                self.comments.take(start..end);
                text += &self.draft.copy_of(stmt.span);
            } else {
                if is_own && bodies(stmt).is_empty() {
                    text += &self.comments.take(start..end);
                }
                text += &self.statement(stmt);
            }
            if let Some(comment) = is_own.then(|| self.comments.take_beside(end)).flatten() {
                text = text + " " + comment;
            }
            text += "\n";
        }
        text
    }

    /// For a second copy, without the comments around the statements.
    pub fn bare(mut self, body: &[Stmt]) -> String {
        self.comments.take(self.block.clone());
        self.some(body)
    }

    /// With every comment that has not been printed yet.
    pub fn rest(mut self, body: &[Stmt]) -> String {
        self.keeps_all_comments = true;
        self.some(body) + &self.comments.take(self.block)
    }

    fn statement(&mut self, stmt: &Stmt) -> String {
        let draft = self.draft;
        draft.written_for(stmt.span, draft.with_origins(|| self.unmarked_statement(stmt)))
    }

    fn unmarked_statement(&mut self, stmt: &Stmt) -> String {
        let (draft, inner) = (self.draft, bodies(stmt));
        let head = match &stmt.kind {
            StmtKind::If { condition, .. } => format!("if ({}) ", draft.text(condition)),
            StmtKind::While { condition, .. } => format!("while ({}) ", draft.text(condition)),
            StmtKind::For { variable, from, to, .. } => {
                format!(
                    "for ({} in {}:{}) ",
                    draft.text(&draft.read(*variable)),
                    draft.end_text(from),
                    draft.end_text(to)
                )
            }
            StmtKind::ForEach { variable, container, .. } => {
                format!(
                    "for ({} in {}) ",
                    draft.text(&draft.read(*variable)),
                    draft.text(container)
                )
            }
            StmtKind::Profile { name, .. } => format!("profile(\"{name}\") "),
            StmtKind::Block(_) => String::new(),
            _ => return draft.simple_statement(stmt) + ";",
        };
        let first = format!("{head}{{\n{}}}", self.some(inner[0]));
        match inner.get(1) {
            None | Some([]) => first,
            Some([next @ Stmt { kind: StmtKind::If { .. }, .. }]) => {
                format!("{first} else {}", self.statement(next))
            }
            Some(otherwise) => format!("{first} else {{\n{}}}", self.some(otherwise)),
        }
    }
}

impl Draft<'_> {
    /// A statement with no others inside it, without its semicolon.
    pub fn simple_statement(&self, stmt: &Stmt) -> String {
        let message = |name: &str, parts: &[Message]| {
            let part = |part: &Message| match part {
                Message::Text(text) => format!("\"{text}\""),
                Message::Value(value) => self.text(value),
            };
            format!("{name}({})", parts.iter().map(part).collect::<Vec<_>>().join(", "))
        };
        match &stmt.kind {
            StmtKind::Declare(declaration) => {
                let initial = declaration
                    .initial
                    .as_ref()
                    .map_or(String::new(), |value| format!(" = {}", self.text(value)));
                format!(
                    "{} {}{initial}",
                    self.type_text(&declaration.ty),
                    self.text(&self.read(declaration.variable))
                )
            }
            StmtKind::Assign { place, operator, value } => {
                format!(
                    "{} {}= {}",
                    self.text(place),
                    operator.map_or("", |operator| operator.symbol()),
                    self.text(value)
                )
            }
            StmtKind::Tilde(tilde) => {
                let ExprKind::Call(_, arguments) = &tilde.density.kind else {
                    return String::new();
                };
                let truncation = tilde.truncation.as_ref().map_or(String::new(), |ends| {
                    let [lower, upper] = [&ends.lower, &ends.upper]
                        .map(|end| self.list(end.iter().map(|(bound, _)| bound)));
                    format!(" T[{lower}, {upper}]")
                });
                format!(
                    "{} ~ {}({}){truncation}",
                    self.text(&arguments[0]),
                    tilde.name,
                    self.list(&arguments[1..])
                )
            }
            StmtKind::Call(call) => self.text(call),
            StmtKind::TargetIncrement(term) => format!("target += {}", self.text(term)),
            StmtKind::JacobianIncrement(term) => format!("jacobian += {}", self.text(term)),
            StmtKind::Print(parts) => message("print", parts),
            StmtKind::Reject(parts) => message("reject", parts),
            StmtKind::FatalError(parts) => message("fatal_error", parts),
            StmtKind::Break => "break".to_owned(),
            StmtKind::Continue => "continue".to_owned(),
            _ => String::new(),
        }
    }
}
