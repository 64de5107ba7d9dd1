//! What a name or an expression is.

use stan_diagnostics::{FileId, Span, TextRange, TextSize};
use stan_program::{BlockKind, Expr, ExprKind, Origin, Type, VariableId};
use stan_signatures::Distribution;
use stan_syntax::SyntaxKind;
use stan_syntax::view::Node;
use stan_typecheck::Target;

use crate::cursor::covering;
use crate::markdown::{code_block, escape};
use crate::signatures::{builtin_signatures, distribution_signatures, explain};
use crate::{AnalysedProgram, comments, scope};

const MOST_FORMS: usize = 12;

pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

fn paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn origin(origin: Origin) -> String {
    match origin {
        Origin::Block(block) => format!("Declared in `{}`.", block.name()),
        Origin::Local => "A local variable.".to_owned(),
        Origin::Loop => "A loop's variable.".to_owned(),
        Origin::Argument { is_data: false } => "A function's argument.".to_owned(),
        Origin::Argument { is_data: true } => {
            "A function's argument, which must be data.".to_owned()
        }
    }
}

/// With six significant digits at most.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    match number.abs() {
        size if size.fract() == 0.0 && size < 1e10 => number.to_string(),
        1e-4..1e10 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

fn parameterisation(distribution: &Distribution) -> String {
    let arguments =
        distribution.arguments.iter().map(|argument| format!("- {}\n", explain(argument)));
    format!(
        "{}\nSupport: {}.",
        arguments.collect::<String>(),
        distribution.outcome.domain.describe()
    )
}

fn builtin(function: &stan_signatures::Function, written: &str) -> String {
    let distribution = function.distribution().map(|(distribution, _)| distribution);
    let signatures = match distribution.filter(|distribution| distribution.name == written) {
        Some(distribution) => distribution_signatures(distribution),
        None => builtin_signatures(function),
    };
    let mut forms: Vec<String> =
        signatures.iter().take(MOST_FORMS).map(|each| each.form.to_string()).collect();
    if signatures.len() > MOST_FORMS {
        forms.push(format!("// and {} more", signatures.len() - MOST_FORMS));
    }
    paragraphs([
        Some(code_block(&forms.join("\n"))),
        signatures.into_iter().next().and_then(|first| first.documentation),
        distribution.map(parameterisation),
        Some(format!("[Stan Functions Reference]({})", function.url())),
    ])
}

impl<'a> AnalysedProgram<'a> {
    pub fn hover(&self, file: FileId, offset: TextSize) -> Option<Hover> {
        let is_on_name = |found: &&stan_typecheck::Occurrence| found.span.range.contains(offset);
        if let Some(found) = self.occurrence(file, offset).filter(is_on_name) {
            let markdown = match found.target {
                Target::Variable(variable) => self.variable(variable),
                Target::Function(function) => {
                    let signature = self.signature(&self.program[function]);
                    let form = code_block(&signature.form.label);
                    paragraphs([Some(form), self.result(found.span), signature.documentation])
                }
                Target::Builtin(function) => paragraphs([
                    Some(builtin(function, self.sources.text(found.span))),
                    self.result(found.span),
                ]),
            };
            return Some(Hover { range: found.span.range, markdown });
        }
        if let Some((range, target)) = self.included_at(file, offset) {
            let path = &self.sources.get(target.file)?.path;
            return Some(Hover { range, markdown: escape(&path.to_string_lossy()) });
        }
        let expression = self.expression(file, offset)?;
        Some(Hover {
            range: expression.span.range,
            markdown: code_block(&self.shown_type(expression)),
        })
    }

    /// The innermost node that declares the name at a span, and the node around it.
    fn declaring(&self, name: Span) -> Option<(Node<'a>, Node<'a>)> {
        use SyntaxKind::{Declaration, ForStatement, Function, Parameter};
        // One byte in, since a file's first offset is also the end of its `#include`.
        let inside = self.parse.offset(name.file, name.range.end())?.checked_sub(1.into())?;
        let nodes = covering(self.parse.root(), inside);
        let declares = |pair: &&[Node]| {
            matches!(pair[1].kind(), Declaration | Parameter | ForStatement | Function)
        };
        nodes.windows(2).rfind(declares).map(|pair| (pair[1], pair[0]))
    }

    /// The comments on the declaration of the name at a span, as Markdown.
    pub(crate) fn comment(&self, name: Span) -> Option<String> {
        let (node, parent) =
            self.declaring(name).filter(|(node, _)| node.kind() != SyntaxKind::ForStatement)?;
        comments::description(parent, node)
    }

    fn variable(&self, id: VariableId) -> String {
        let variable = &self.program[id];
        let written = self.declaring(variable.span).and_then(|(node, _)| {
            scope::bindings(node).find(|binding| *binding.name.text == *variable.name)?.type_text()
        });
        let ty = written.unwrap_or_else(|| variable.ty.to_string());
        let mut summary = origin(variable.origin);
        if let Some(shape) = self.analysis.sizes().of_variable(id).filter(|shape| shape.is_known())
        {
            let numbered = self.numbered(shape);
            if numbered != shape.to_string() || variable.origin == Origin::Loop {
                summary += &format!(" Its size is `{numbered}`.");
            }
        }
        let range = self
            .facts
            .range(variable)
            .filter(|_| variable.origin == Origin::Block(BlockKind::Data));
        summary += &match (self.facts.integer(variable), range) {
            (Some(value), _) => format!(" Its value is {value}."),
            (_, Some((least, _))) if variable.ty == Type::Real => {
                format!(" Its value is {}.", short(least))
            }
            (_, Some((least, most))) => {
                format!(" Its values range from {} to {}.", short(least), short(most))
            }
            _ => String::new(),
        };
        let is_sampled = matches!(variable.origin, Origin::Block(_));
        paragraphs([
            Some(code_block(&format!("{ty} {}", variable.name))),
            Some(summary),
            self.levels_in_hover(id),
            self.comment(variable.span),
            self.estimates
                .filter(|_| is_sampled)
                .and_then(|estimates| estimates.table(&variable.name)),
        ])
    }

    /// The type and size of the call whose name is at a span, where it gives a container.
    fn result(&self, name: Span) -> Option<String> {
        let call = self.expression(name.file, name.range.start())?;
        let is_call = matches!(call.kind, ExprKind::Call(..))
            && call.span.range.start() == name.range.start();
        let shape = self.analysis.sizes().of_expression(call.span).filter(|_| is_call)?;
        Some(format!("Here it gives `{}`.", self.numbered(shape)))
    }

    fn shown_type(&self, expression: &Expr) -> String {
        self.analysis
            .sizes()
            .of_expression(expression.span)
            .map_or_else(|| expression.ty.to_string(), |shape| self.numbered(shape))
    }

    /// The smallest one that holds the character at an offset.
    fn expression(&self, file: FileId, offset: TextSize) -> Option<&'a Expr> {
        let holds = |span: Span| span.file == file && span.range.contains(offset);
        let mut smallest: Option<&Expr> = None;
        self.program.walk(&mut |statement| {
            if holds(statement.span) {
                statement.for_each_expression(&mut |outermost| {
                    outermost.walk(&mut |part| {
                        let is_smaller = smallest
                            .is_none_or(|best| part.span.range.len() <= best.span.range.len());
                        if holds(part.span) && is_smaller {
                            smallest = Some(part);
                        }
                    });
                });
            }
        });
        smallest.filter(|expression| !matches!(expression.ty, Type::Error | Type::Void))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn data_ranges_are_short_and_whole_numbers_are_exact() {
        let shown = [0.123456789, -12345678.0, 0.0, 2.5e-9].map(super::short);
        assert_eq!(shown, ["0.123457", "-12345678", "0", "2.5e-9"]);
    }
}
