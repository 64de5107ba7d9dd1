//! The type checker: from a syntax tree to the typed program, in one pass.
//!
//! What has been reported gets the type `Error`, which fits everywhere, and a statement with a
//! syntax error is typed in silence. So no mistake is reported twice.

mod assignments;
mod builtins;
mod calls;
mod declarations;
mod deprecated;
mod distributions;
mod expressions;
mod functions;
mod indexing;
mod laplace;
mod mismatch;
mod names;
mod operators;
mod overloads;
mod removed;
mod renames;
mod returns;
mod statements;
pub(crate) mod suffixes;
mod types;
mod unknown;
mod variadic;

use std::ffi::OsStr;

use rustc_hash::FxHashMap;
use stan_diagnostics::{Code, Diagnostic, Edit, Span, TextRange};
use stan_program::{Block, BlockKind, Expr, ExprKind, FunctionId, Origin, Program, Type};
use stan_syntax::view::Node;
use stan_syntax::{Entry, MAX_ERRORS, Parse, SyntaxKind};

use crate::{Occurrence, Role, Target};

/// Roughly, in programs that people write.
const BYTES_PER_NAME: usize = 10;

/// What the code being checked is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Function(FunctionId),
    Block(BlockKind),
}

pub(crate) struct Checker<'a> {
    parse: &'a Parse,
    /// With `_model` after it, the name of the compiled model, which nothing in it may have.
    file_stem: &'a OsStr,
    allow_undefined: bool,
    program: Program,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    occurrences: Vec<Occurrence>,
    context: Context,
    /// Whether the current statement has a syntax error.
    muted: bool,
    loops: usize,
    scope: names::Scope<'a>,
    /// Whether each variable's value is known not to depend on parameters.
    is_data: Vec<bool>,
    user_functions: FxHashMap<&'a str, Vec<FunctionId>>,
    signatures: Vec<functions::UserSignature<'a>>,
    builtins: builtins::Builtins,
    unknown: unknown::Unknown<'a>,
    renames: renames::Renames,
    /// Functions given to a Laplace approximation as its likelihood, and where.
    likelihoods: Vec<(FunctionId, Span)>,
}

impl<'a> Checker<'a> {
    pub fn new(parse: &'a Parse, file_stem: &'a OsStr, allow_undefined: bool) -> Self {
        let names = parse.text().len() / BYTES_PER_NAME;
        Self {
            parse,
            file_stem,
            allow_undefined,
            program: Program::default(),
            diagnostics: Vec::new(),
            errors: 0,
            occurrences: Vec::with_capacity(names),
            context: Context::Block(BlockKind::Data),
            muted: false,
            loops: 0,
            scope: names::Scope::new(),
            is_data: Vec::new(),
            user_functions: Default::default(),
            signatures: Vec::new(),
            builtins: builtins::Builtins::kept(),
            unknown: Default::default(),
            renames: Default::default(),
            likelihoods: Vec::new(),
        }
    }

    pub fn run(mut self) -> (Program, Vec<Diagnostic>, Vec<Occurrence>) {
        let root = self.parse.root();
        if self.parse.entry == Entry::Functions && !self.parse.is_past_limit() {
            self.functions(root.nodes());
        } else if !self.parse.is_past_limit() {
            // Blocks out of order have been reported, and are read as if they were in order.
            let mut blocks: Vec<Node> = root.nodes().collect();
            blocks.sort_by_key(|block| block.kind());
            let functions =
                blocks.partition_point(|block| block.kind() == SyntaxKind::FunctionsBlock);
            self.functions(blocks[..functions].iter().flat_map(|block| block.nodes()));
            blocks[functions..].iter().for_each(|&block| self.block(block));
        }
        self.muted = false;
        self.check_likelihoods();
        self.report_unknown_variables();
        self.report_renames();
        self.builtins.keep();
        (self.program, self.diagnostics, self.occurrences)
    }

    fn block(&mut self, node: Node<'a>) {
        let kind = match node.kind() {
            SyntaxKind::DataBlock => BlockKind::Data,
            SyntaxKind::TransformedDataBlock => BlockKind::TransformedData,
            SyntaxKind::ParametersBlock => BlockKind::Parameters,
            SyntaxKind::TransformedParametersBlock => BlockKind::TransformedParameters,
            SyntaxKind::ModelBlock => BlockKind::Model,
            _ => BlockKind::GeneratedQuantities,
        };
        self.context = Context::Block(kind);
        let body = match kind {
            BlockKind::Model => self.local_statements(node.nodes()),
            _ => self.statements(node.nodes(), Origin::Block(kind)),
        };
        let span = self.span(node.range());
        match self.program.blocks.last_mut() {
            Some(earlier) if earlier.kind == kind => earlier.body.extend(body),
            _ => self.program.blocks.push(Block { kind, span, body }),
        }
    }

    fn span(&self, range: TextRange) -> Span {
        self.parse.span(range)
    }

    fn text(&self, node: Node) -> &'a str {
        &self.parse.text()[node.range()]
    }

    /// A piece of code for a message, or a description of it where it is long.
    fn quote(&self, range: TextRange, otherwise: &str) -> String {
        let text = &self.parse.text()[range];
        if text.len() > 40 || text.contains('\n') {
            otherwise.to_owned()
        } else {
            format!("`{text}`")
        }
    }

    fn edit(&self, range: TextRange, text: impl Into<String>) -> Edit {
        Edit { span: self.span(range), text: text.into() }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.muted || self.errors > MAX_ERRORS {
            return;
        }
        self.errors += usize::from(diagnostic.is_error());
        self.diagnostics.push(match self.errors {
            ..=MAX_ERRORS => diagnostic,
            _ => stan_syntax::too_many_errors(diagnostic.span),
        });
    }

    fn error(
        &mut self,
        code: &'static Code,
        span: Span,
        message: impl Into<String>,
        help: Option<&str>,
    ) {
        let diagnostic = Diagnostic::error(code, span, message);
        self.report(Diagnostic { help: help.map(str::to_owned), ..diagnostic });
    }

    fn note(&mut self, span: Span, target: Target, role: Role) {
        self.occurrences.push(Occurrence { span, target, role });
    }

    fn is_in(&self, block: BlockKind) -> bool {
        self.context == Context::Block(block)
    }
}

fn error_expr(span: Span) -> Expr {
    Expr { kind: ExprKind::Error, ty: Type::Error, span, is_data: true }
}
