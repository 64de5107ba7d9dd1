//! Short texts for nodes and plates, in the user's own words.

use stan_diagnostics::{Sources, Span};
use stan_program::{Constraint, ExprKind, SizedType, Stmt, StmtKind};

use crate::facts::Use;
use crate::influence::{Density, Distributed, Factor};

const LONGEST_LINE: usize = 40;
const MOST_DISTRIBUTIONS: usize = 3;

pub struct Labels<'a>(pub &'a Sources);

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

impl Labels<'_> {
    /// On one line, and no longer than is needed to tell that it is too long.
    fn text(&self, span: Span) -> String {
        let is_gap = |letter: char| letter.is_whitespace() || letter.is_control();
        let words = self.0.text(span).split(is_gap).filter(|word| !word.is_empty());
        words.take(LONGEST_LINE).collect::<Vec<_>>().join(" ")
    }

    fn density(&self, &Density { name, outcome, arguments }: &Density) -> String {
        let arguments: Vec<String> =
            arguments.iter().map(|argument| self.text(argument.span)).collect();
        let left = match outcome.root_variable() {
            Some(_) => String::new(),
            None => shortened(&self.text(outcome.span)) + " ",
        };
        let call = shortened(&format!("~ {name}({})", arguments.join(", ")));
        // The distribution's name is never cut.
        left + &if call.contains('(') { call } else { format!("~ {name}(…)") }
    }

    pub fn distributions(&self, distributed: &Distributed) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for line in distributed.densities.iter().map(|density| self.density(density)) {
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

    pub fn formula(&self, assignments: &[Use]) -> Option<String> {
        let [only] = assignments else { return None };
        Some(shortened(&format!("= {}", self.text(only.value.span))))
    }

    pub fn factor(&self, factor: &Factor) -> String {
        match &factor.density {
            Some(density) => self.density(density),
            None => shortened(&format!("+= {}", self.text(factor.increment.value.span))),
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
