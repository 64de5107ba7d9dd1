//! Short texts for nodes and plates, in the user's own words.

use stan_dataflow::{Assignment, Factor, Flow, Frame, Term};
use stan_diagnostics::{Sources, Span, TextRange};
use stan_program::{Constraint, Expr, ExprKind, SizedType, Stmt, StmtKind};

use crate::attribution::Distributed;

const LONGEST_LINE: usize = 40;
/// In bytes. Nested calls could otherwise make a label grow exponentially.
const LONGEST_EXPANSION: usize = 1000;
const MOST_DISTRIBUTIONS: usize = 3;

pub struct Labels<'a> {
    pub flow: &'a Flow<'a>,
    pub sources: &'a Sources,
}

/// No longer than is needed to tell that it is too long.
fn one_line(text: &str) -> String {
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_control();
    let words = text.split(is_gap).filter(|word| !word.is_empty());
    words.take(LONGEST_LINE).collect::<Vec<_>>().join(" ")
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_LINE - 1) {
        Some((end, _)) if text[end..].chars().count() > 1 => format!("{}…", text[..end].trim_end()),
        _ => text.to_owned(),
    }
}

/// A plate's label, such as `N × (T - 1)`.
pub fn product(sizes: &[String]) -> String {
    let factor = |size: &String| match sizes.len() > 1 && size.contains(['+', '-']) {
        true => format!("({size})"),
        false => size.clone(),
    };
    shortened(&sizes.iter().map(factor).collect::<Vec<_>>().join(" × "))
}

impl<'a> Labels<'a> {
    fn text(&self, span: Span) -> String {
        one_line(self.sources.text(span))
    }

    /// With what the call passed in the place of each of a function's arguments.
    fn text_in(&self, expr: &'a Expr, frame: Frame) -> String {
        let mut text = String::new();
        self.write_in(expr, frame, &mut text);
        one_line(&text)
    }

    fn write_in(&self, expr: &'a Expr, frame: Frame, text: &mut String) {
        let (expr, frame) = self.flow.as_passed(expr, frame);
        let (Span { file, range }, mut written) = (expr.span, expr.span.range.start());
        let up_to = |from, to| self.sources.text(Span::new(file, TextRange::new(from, to)));
        expr.walk(&mut |part| {
            let ExprKind::Variable(_) = part.kind else { return };
            let (given, from) = self.flow.as_passed(part, frame);
            let is_ahead = part.span.file == file
                && TextRange::new(written, range.end()).contains_range(part.span.range);
            if from != frame && is_ahead && text.len() < LONGEST_EXPANSION {
                let is_compound = matches!(
                    given.kind,
                    ExprKind::Binary(..) | ExprKind::Conditional(..) | ExprKind::Unary(..)
                );
                let (open, close) = if is_compound { ("(", ")") } else { ("", "") };
                text.extend([up_to(written, part.span.range.start()), open]);
                self.write_in(given, from, text);
                text.push_str(close);
                written = part.span.range.end();
            }
        });
        text.push_str(up_to(written, range.end()));
    }

    fn density(&self, &Factor { density, frame, .. }: &Factor<'a>) -> String {
        let name = density.family;
        let arguments: Vec<String> =
            density.arguments.iter().map(|argument| self.text_in(argument, frame)).collect();
        let left = match self.flow.subject(density.outcome, frame) {
            Some(variable) if self.flow[variable].block.is_some() => String::new(),
            _ => shortened(&self.text_in(density.outcome, frame)) + " ",
        };
        let call = shortened(&format!("~ {name}({})", arguments.join(", ")));
        // The distribution's name is never cut.
        left + &if call.contains('(') { call } else { format!("~ {name}(…)") }
    }

    pub fn distributions(&self, distributed: &Distributed<'a>) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for line in distributed.factors.iter().map(|factor| self.density(factor)) {
            if lines.len() <= MOST_DISTRIBUTIONS && !lines.contains(&line) {
                lines.push(line);
            }
        }
        if let Some(surplus) = lines.get_mut(MOST_DISTRIBUTIONS) {
            *surplus = "and others".to_owned();
        }
        match distributed {
            Distributed { is_mixed: true, .. } => lines.push("in a mixture".to_owned()),
            Distributed { has_other_terms: true, .. } => lines.push("with other terms".to_owned()),
            _ => {}
        }
        lines
    }

    pub fn formula(&self, assignments: &[Assignment]) -> Option<String> {
        let [only] = assignments else { return None };
        Some(shortened(&format!("= {}", self.text(only.value.span))))
    }

    pub fn term(&self, term: &Term<'a>) -> String {
        match self.flow.factors_of(term).first() {
            Some(whole) if std::ptr::eq(whole.density.call, term.value) => self.density(whole),
            _ => shortened(&format!("+= {}", self.text_in(term.value, term.frame))),
        }
    }

    /// The sizes over which a container repeats. A simplex or a covariance matrix is one thing.
    pub fn dimensions(&self, ty: &SizedType) -> Vec<String> {
        let mut sizes = ty.sizes();
        if !matches!(
            ty.constraint(),
            Constraint::None | Constraint::Bounds { .. } | Constraint::Affine { .. }
        ) {
            let arrays = std::iter::successors(Some(ty), |ty| match ty {
                SizedType::Array { element, .. } => Some(&**element),
                _ => None,
            });
            sizes.truncate(arrays.count() - 1);
        }
        sizes.iter().map(|size| self.text(size.span)).collect()
    }

    /// A loop over `1:N` shares the plate of the containers of size `N`.
    pub fn range(&self, stmt: &Stmt) -> Option<String> {
        match &stmt.kind {
            StmtKind::For { from, to, .. } if from.kind == ExprKind::Int(1) => {
                Some(self.text(to.span))
            }
            StmtKind::For { from, to, .. } => {
                Some(format!("{}:{}", self.text(from.span), self.text(to.span)))
            }
            StmtKind::ForEach { container, .. } => {
                Some(format!("each of {}", self.text(container.span)))
            }
            _ => None,
        }
    }
}
