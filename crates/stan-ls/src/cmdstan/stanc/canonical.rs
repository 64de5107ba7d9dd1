//! `stanc --auto-format` and `--canonicalize`.

use stan_diagnostics::{Edit, FileId, Group, Span, TextRange};
use stan_ls::Error;
use stan_project::{Policy, Selector, absolute, apply_edits};
use stan_syntax::SyntaxKind::{self, *};
use stan_syntax::{SyntaxElement, SyntaxNode, SyntaxToken};

use super::Options;
use crate::cmdstan::refusal;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Change {
    Deprecations,
    Parentheses,
    Braces,
    Includes,
    StripComments,
}

impl Options {
    fn asks_for(&self, change: Change) -> bool {
        self.canonicalize.contains(&change)
            || self.print_canonical && change != Change::StripComments
    }
}

pub fn formatted(options: &Options) -> Result<String, Error> {
    // Their fixes are not a matter of form.
    let allow = [Group::Lint, Group::Size].map(Selector::Group).to_vec();
    let mut workspace = options.workspace(Policy { allow, ..Policy::default() });
    let path = absolute(&options.model);
    if options.asks_for(Change::Deprecations) {
        for source in workspace.fixed(std::slice::from_ref(&path))? {
            workspace.set_buffer(&source.path, Some(source.text));
        }
    }
    let checked = options.check(&mut workspace)?;
    let parse = match options.asks_for(Change::Includes) {
        true => workspace.analyse(&path)?.front.parse.clone(),
        false => stan_syntax::parse_alone(FileId::default(), &checked.files[0].text),
    };
    let (tree, text) = (parse.syntax(), parse.text());
    let edits = Vec::from_iter(tree.descendants_with_tokens().flat_map(|it| edits_of(it, options)));
    let width = options.max_line_length.map_or(stan_fmt::DEFAULT_LINE_WIDTH, |it| it.get().into());
    stan_fmt::format(FileId::default(), &apply_edits(text, &edits), width).or_else(|_| {
        refusal("this program is whole only with its includes; add --canonicalize=includes")
    })
}

fn edits_of(element: SyntaxElement, options: &Options) -> Vec<Edit> {
    let edit =
        |range, text: &str| Edit { span: Span::new(FileId::default(), range), text: text.into() };
    let (kind, range) = (element.kind(), element.text_range());
    // An included file may end in a comment, with no end of line.
    let is_unclosed = matches!(kind, LineComment | HashComment)
        && element
            .as_token()
            .and_then(SyntaxToken::next_token)
            .is_some_and(|next| !next.text().starts_with(['\r', '\n']));
    match element.into_node() {
        // A space keeps the neighbours from becoming one token.
        None if kind.is_comment() && options.asks_for(Change::StripComments)
            || kind == Include && options.asks_for(Change::Includes) =>
        {
            vec![edit(range, " ")]
        }
        None if kind == ByteOrderMark && range.start() > 0.into() => vec![edit(range, " ")],
        None if is_unclosed => vec![edit(TextRange::empty(range.end()), "\n")],
        Some(node) if options.asks_for(Change::Braces) && lacks_braces(&node) => {
            vec![
                edit(TextRange::empty(range.start()), "{"),
                edit(TextRange::empty(range.end()), "}"),
            ]
        }
        Some(node) if options.asks_for(Change::Parentheses) && is_needless(&node) => {
            let ends = node.first_token().into_iter().chain(node.last_token());
            ends.map(|parenthesis| edit(parenthesis.text_range(), " ")).collect()
        }
        _ => Vec::new(),
    }
}

fn lacks_braces(node: &SyntaxNode) -> bool {
    let is_statement = |node: SyntaxNode| node.kind().is_statement();
    let is_else_if = node.kind() == IfStatement && node.prev_sibling().is_some_and(is_statement);
    let parent = node.parent().map(|parent| parent.kind());
    matches!(parent, Some(IfStatement | WhileStatement | ForStatement))
        && node.kind().is_statement()
        && node.kind() != BlockStatement
        && !is_else_if
}

/// Those that group operators stay, even where precedence would do, since they help a reader.
fn is_needless(node: &SyntaxNode) -> bool {
    const INDIVISIBLE: [SyntaxKind; 9] = [
        Name,
        Literal,
        Call,
        Indexed,
        Member,
        Parenthesized,
        ArrayLiteral,
        RowLiteral,
        TupleLiteral,
    ];
    const DELIMITING: [SyntaxKind; 10] = [
        Arguments,
        Assignment,
        Increment,
        Declarator,
        IfStatement,
        WhileStatement,
        ReturnStatement,
        Sizes,
        ArrayLiteral,
        RowLiteral,
    ];
    let surrounding = || node.ancestors().find(|ancestor| ancestor.kind() != Parenthesized);
    node.kind() == Parenthesized
        && (node.first_child().is_some_and(|inner| INDIVISIBLE.contains(&inner.kind()))
            || surrounding().is_some_and(|outer| DELIMITING.contains(&outer.kind())))
}
