//! The ways to parse, and their result.

use std::sync::Arc;

use rowan::GreenNode;
use rustc_hash::FxHashSet;
use stan_diagnostics::{Diagnostic, FileId, Span, TextRange, TextSize};

use crate::SyntaxNode;
use crate::codes::{BLOCK_STRUCTURE, INCLUDE_NOT_FOUND, UNBALANCED_BRACE};
use crate::parser::Parser;
use crate::splice::{Include, Resolver, SpanMap, Spliced};
use crate::view::Node;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Blocks: a whole program or some of one.
    Program,
    /// The inside of a `functions` block, as in a `.stanfunctions` file.
    Functions,
    /// The inside of any other block.
    Statements,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parse {
    pub entry: Entry,
    /// Syntax errors, and warnings for the removed syntax that can be told without types.
    pub diagnostics: Vec<Diagnostic>,
    /// Nested ones too, in the order met.
    pub includes: Vec<Include>,
    pub(crate) green: GreenNode,
    pub(crate) text: Arc<str>,
    pub(crate) map: SpanMap,
    pub(crate) recovery: Recovery,
}

/// What the parser passed over, so that later checks do not report its consequences.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Recovery {
    /// The starts of the statements and functions with a mistake of their own.
    pub damaged: FxHashSet<TextSize>,
    pub lost_names: FxHashSet<String>,
    pub nameless_declarations: usize,
    pub past_limit: bool,
    /// Whether a keyword is declared as a name, which changes how all that follows is read.
    pub has_keyword_names: bool,
}

/// Parses a file with its includes spliced in after their directives.
pub fn parse(file: FileId, text: &str, entry: Entry, resolver: &mut Resolver) -> Parse {
    Parse::new(Spliced::new(file, text, Some(resolver)), entry)
}

/// Parses one file by itself, its `#include` lines being trivia. It is read as a program, as
/// functions or as statements, whichever fits best.
pub fn parse_alone(file: FileId, text: &str) -> Parse {
    let attempt = |entry| Parse::new(Spliced::new(file, text, None), entry);
    let program = attempt(Entry::Program);
    if !program.has_errors() || program.root().nodes().any(|node| node.kind().is_program_block()) {
        return program;
    }
    let first_error = |parse: &Parse| {
        let errors = parse.diagnostics.iter().filter(|found| found.is_error());
        errors.map(|error| error.span.range.start()).min().unwrap_or(TextSize::new(u32::MAX))
    };
    std::cmp::max_by_key(attempt(Entry::Statements), attempt(Entry::Functions), first_error)
}

impl Parse {
    pub(crate) fn new(spliced: Spliced, entry: Entry) -> Self {
        let (green, mut found, recovery) = Parser::new(&spliced).run(entry);
        let Spliced { text, map, includes, mut diagnostics, .. } = spliced;
        // The missing file may open or close a block.
        if diagnostics.iter().any(|error| error.code == &INCLUDE_NOT_FOUND) {
            found.retain(|error| ![&UNBALANCED_BRACE, &BLOCK_STRUCTURE].contains(&error.code));
        }
        diagnostics.extend(found);
        diagnostics.sort_by_key(|found| (found.span.file, found.span.range.start()));
        Self { entry, diagnostics, includes, green, text: text.into(), map, recovery }
    }

    /// The tree with parents and siblings, for walking outwards from a place.
    pub fn syntax(&self) -> SyntaxNode {
        SyntaxNode::new_root(self.green.clone())
    }

    /// The tree for walking downwards, which allocates nothing.
    pub fn root(&self) -> Node<'_> {
        Node::root(&self.green)
    }

    /// The text of the whole tree.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where a range of the tree comes from. One that ends in another file is cut short.
    #[inline]
    pub fn span(&self, range: TextRange) -> Span {
        self.map.span(range)
    }

    /// Where a place in a file first is in the tree.
    pub fn offset(&self, file: FileId, offset: TextSize) -> Option<TextSize> {
        self.map.offset(file, offset)
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether the source is past a limit, so that the tree is not worth checking.
    pub fn is_past_limit(&self) -> bool {
        self.recovery.past_limit
    }

    /// Whether a statement or function has a syntax error outside the statements in it.
    pub fn is_damaged(&self, node: Node) -> bool {
        self.recovery.damaged.contains(&node.range().start())
    }

    /// Whether text inside a node was misread or is absent.
    pub fn has_errors_in(&self, node: Node) -> bool {
        let span = self.span(node.range());
        let key = |span: Span| (span.file, span.range.start());
        let first = self.diagnostics.partition_point(|found| key(found.span) < key(span));
        let is_inside = |at: Span| at.file == span.file && at.range.start() < span.range.end();
        let mut inside = self.diagnostics[first..].iter().take_while(|found| is_inside(found.span));
        inside.any(Diagnostic::is_error)
    }

    /// How many variables have a type and no name yet. Each may account for one unknown name.
    pub fn nameless_declarations(&self) -> usize {
        self.recovery.nameless_declarations
    }

    /// Whether a name could be declared in text that was misread or could not be included.
    pub fn may_have_lost(&self, name: &str) -> bool {
        self.recovery.lost_names.contains(name) || self.lacks_include()
    }

    pub fn lacks_include(&self) -> bool {
        self.includes.iter().any(|include| include.target.is_none())
    }
}
