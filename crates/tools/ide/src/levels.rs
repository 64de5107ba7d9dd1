//! The labels that a table gives to the positions along a size, in words for hints and hover.

use stan_program::{Constraint, ExprKind, StmtKind, VariableId};

use crate::AnalysedProgram;
use crate::markdown::escape;

pub(crate) const MOST_IN_HINT: usize = 3;
const MOST_IN_HOVER: usize = 30;
const MOST_LETTERS: usize = 30;

/// On one line, and cut short.
pub(crate) fn short_label(label: &str) -> String {
    let more = if label.chars().nth(MOST_LETTERS).is_some() { "…" } else { "" };
    String::from_iter(label.chars().take(MOST_LETTERS)).replace(char::is_control, " ") + more
}

fn listed(levels: &[String], most: usize) -> String {
    let shown: Vec<String> = levels.iter().take(most).map(|level| short_label(level)).collect();
    shown.join(", ") + if levels.len() > most { ", …" } else { "" }
}

impl AnalysedProgram<'_> {
    /// Empty unless the variable is a size with labels.
    pub(crate) fn levels_hint(&self, size: VariableId) -> String {
        let levels = self.facts.levels(&self.program[size]);
        levels.map_or(String::new(), |levels| format!(" ({})", listed(levels, MOST_IN_HINT)))
    }

    /// The levels of a variable, of its sizes and of its upper bound, as Markdown.
    pub(crate) fn levels_in_hover(&self, variable: VariableId) -> Option<String> {
        let mut related = vec![variable];
        self.program.walk(&mut |statement| {
            if let StmtKind::Declare(declaration) = &statement.kind
                && declaration.variable == variable
            {
                let upper = match declaration.ty.constraint() {
                    Constraint::Bounds { upper, .. } => upper.as_deref(),
                    _ => None,
                };
                for size in declaration.ty.sizes().into_iter().chain(upper) {
                    match size.kind {
                        ExprKind::Variable(size) if !related.contains(&size) => related.push(size),
                        _ => {}
                    }
                }
            }
        });
        let sentence = |each: VariableId| {
            let levels = listed(self.facts.levels(&self.program[each])?, MOST_IN_HOVER);
            Some(format!("The levels of `{}`: {}", self.program[each].name, escape(&levels)))
        };
        let sentences: Vec<String> = related.into_iter().filter_map(sentence).collect();
        (!sentences.is_empty()).then(|| sentences.join("\n\n"))
    }
}
