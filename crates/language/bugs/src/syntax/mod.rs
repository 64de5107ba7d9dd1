//! The parser: blocks and relations here, and expressions beside it.

mod expressions;
mod lexer;

use rustc_hash::FxHashMap;
use stan_diagnostics::{Diagnostic, FileId, Span, TextRange, is_utf16};
use stan_syntax::{MAX_ERRORS, MAX_NESTING, MAX_SOURCE_BYTES};

use crate::codes::{CALL, Fallible, SIZE, SYNTAX, UNSUPPORTED, advised, error};
use crate::model::*;
use crate::vocabulary::{distribution, inverse_link, unknown};
use lexer::{Class, Token};

struct Parser<'t> {
    file: FileId,
    /// With the comments. The last is the end.
    tokens: Vec<Token<'t>>,
    at: usize,
    /// The token that was taken last.
    previous: TextRange,
    /// Those that have been passed, and that no statement has yet taken.
    comments: Vec<Token<'t>>,
    model: Model,
    names: FxHashMap<&'t str, VariableId>,
    open_loops: Vec<LoopId>,
    is_in_data_block: bool,
    depth: usize,
    /// In the current statement.
    operations: usize,
    errors: Vec<Diagnostic>,
}

/// Gives the model, or every mistake that its text alone shows.
pub fn parse(file: FileId, text: &str) -> Result<Model, Vec<Diagnostic>> {
    let start = Span::new(file, TextRange::default());
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("the model is over {} MB long", MAX_SOURCE_BYTES / 1_000_000);
        return Err(vec![*error(&UNSUPPORTED, start, message)]);
    } else if is_utf16(text) {
        return Err(vec![*advised(&SYNTAX, start, "the model is in UTF-16", "save it as UTF-8")]);
    }
    let mut parser = Parser {
        file,
        tokens: lexer::tokens(text),
        at: 0,
        previous: TextRange::default(),
        comments: Vec::new(),
        model: Model::default(),
        names: FxHashMap::default(),
        open_loops: Vec::new(),
        is_in_data_block: false,
        depth: 0,
        operations: 0,
        errors: Vec::new(),
    };
    parser.pass_comments();
    if let Err(mistake) = parser.file() {
        parser.errors.push(*mistake);
    }
    parser.errors.dedup_by_key(|mistake| mistake.span);
    if parser.errors.is_empty() { Ok(parser.model) } else { Err(parser.errors) }
}

impl<'t> Parser<'t> {
    fn peek(&self) -> Token<'t> {
        self.tokens[self.at]
    }

    /// The text of the token so many after the next.
    fn ahead(&self, count: usize) -> &'t str {
        let mut rest = self.tokens[self.at..].iter().filter(|it| it.class != Class::Comment);
        rest.nth(count).map_or("", |token| token.text)
    }

    fn pass_comments(&mut self) {
        while self.peek().class == Class::Comment {
            self.comments.push(self.peek());
            self.at += 1;
        }
    }

    fn take(&mut self) -> Token<'t> {
        let token = self.peek();
        self.previous = token.range;
        self.at += usize::from(token.class != Class::End);
        self.pass_comments();
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        (self.peek().text == text).then(|| self.take()).is_some()
    }

    fn expect(&mut self, text: &str) -> Fallible<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self, wanted: &str) -> Fallible<Token<'t>> {
        if self.peek().class == Class::Name { Ok(self.take()) } else { Err(self.expected(wanted)) }
    }

    fn expected(&self, wanted: &str) -> Box<Diagnostic> {
        let Token { class, text, range, .. } = self.peek();
        let (range, found) = match class {
            Class::End => (self.previous, "the end of the file".to_owned()),
            _ => (range, format!("`{}`", &text[..text.floor_char_boundary(40)])),
        };
        error(&SYNTAX, Span::new(self.file, range), format!("expected {wanted}, but found {found}"))
    }

    fn since(&self, first: Token) -> Span {
        Span::new(self.file, first.range.cover(self.previous))
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.depth >= MAX_NESTING {
            let message =
                format!("more than {MAX_NESTING} brackets and loops are inside one another");
            return Err(error(&UNSUPPORTED, Span::new(self.file, self.peek().range), message));
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }

    /// The lines of the comments so far, up to the end of the line that was read last.
    fn take_comments(&mut self) -> Vec<String> {
        let is_later = |it: &Token| it.starts_line && it.range.start() > self.previous.start();
        let count = self.comments.iter().position(is_later).unwrap_or(self.comments.len());
        let lines = self.comments.drain(..count).flat_map(|comment| {
            let text = comment.text.trim_start_matches('#');
            text.trim_start_matches("/*").trim_end_matches("*/").split(['\r', '\n'])
        });
        lines.map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    fn file(&mut self) -> Fallible<()> {
        if matches!(self.ahead(1), "<-" | "=") {
            (0..2).for_each(|_| _ = self.take());
        }
        if self.eat("var") {
            self.declarations()?;
        }
        if self.eat("data") {
            self.is_in_data_block = true;
            self.block()?;
            self.is_in_data_block = false;
            self.eat(";");
        }
        let keyword = self.peek();
        self.model.keyword = Span::new(self.file, keyword.range);
        if self.eat("nimbleCode") {
            self.expect("(")?;
            self.block()?;
            self.expect(")")?;
        } else if self.eat("model") {
            self.eat(";");
            self.block()?;
        } else {
            return Err(self.expected("`model {`"));
        }
        self.eat(";");
        if self.peek().class != Class::End {
            let mistake = self.expected("the end of the file");
            return Err(mistake
                .with_help("data and initial values go in files of their own")
                .into());
        }
        self.take();
        let last = self.take_comments();
        self.model.heading.extend(last);
        Ok(())
    }

    fn declarations(&mut self) -> Fallible<()> {
        loop {
            let name = self.name("the name of a variable")?;
            let indices = self.indices()?;
            let variable = self.variable(name, indices.len())?;
            let sizes: Option<Vec<Expr>> = indices.into_iter().collect();
            self.model.variables[variable].declared = sizes.filter(|sizes| !sizes.is_empty());
            if !self.eat(",") {
                self.eat(";");
                return Ok(());
            }
        }
    }

    fn variable(&mut self, name: Token<'t>, indices: usize) -> Fallible<VariableId> {
        let (span, variables) = (self.since(name), &mut self.model.variables);
        let id = *self.names.entry(name.text).or_insert_with(|| {
            let (name, span) = (name.text.to_owned(), Span { range: name.range, ..span });
            variables.push(Variable { name, span, rank: None, declared: None });
            variables.len() - 1
        });
        let variable = &mut variables[id];
        if indices > 0 && *variable.rank.get_or_insert(indices) != indices {
            let (name, rank) = (&variable.name, variable.rank.unwrap_or(0));
            let message =
                format!("the number of indices of `{name}` is {indices} here, and {rank} before");
            return Err(error(&SIZE, span, message)
                .with_related(variable.span, "its first use")
                .into());
        }
        Ok(id)
    }

    fn block(&mut self) -> Fallible<()> {
        if self.open_loops.is_empty() {
            let heading = self.take_comments();
            self.model.heading.extend(heading);
        }
        self.expect("{")?;
        while !self.eat("}") {
            if self.peek().class == Class::End {
                return Err(self.expected("`}`"));
            }
            let start = self.at;
            match self.statement() {
                Ok(()) => {}
                Err(last) if last.code == &UNSUPPORTED || self.errors.len() + 1 >= MAX_ERRORS => {
                    return Err(last);
                }
                Err(mistake) => {
                    self.errors.push(*mistake);
                    self.recover(start)?;
                }
            }
        }
        Ok(())
    }

    /// Goes on to the next line that may start a statement.
    fn recover(&mut self, start: usize) -> Fallible<()> {
        loop {
            let next = self.peek();
            let is_fresh = next.starts_line && next.class == Class::Name && self.at > start;
            if next.text == "{" {
                return self.nested(Self::block);
            } else if is_fresh || next.text == "}" || next.class == Class::End {
                return Ok(());
            }
            self.take();
        }
    }

    fn statement(&mut self) -> Fallible<()> {
        self.operations = 0;
        let first = self.peek();
        if self.eat(";") {
            return Ok(());
        } else if first.text == "if" && self.ahead(1) == "(" {
            let help = "choose between values with `ifelse(condition, a, b)`";
            return Err(advised(
                &SYNTAX,
                Span::new(self.file, first.range),
                "BUGS has no `if`",
                help,
            ));
        } else if !self.eat("for") {
            return self.relation();
        }
        self.expect("(")?;
        let counter = self.name("the name of a counter")?.text.to_owned();
        self.expect("in")?;
        let over = self.expression()?;
        self.expect(")")?;
        let (span, comments) = (self.since(first), self.take_comments());
        self.open_loops.push(self.model.loops.len());
        self.model.loops.push(Loop { counter, span, over, comments });
        let body = self.nested(if self.peek().text == "{" { Self::block } else { Self::statement });
        self.open_loops.pop();
        body
    }

    fn relation(&mut self) -> Fallible<()> {
        let first = self.peek();
        let link = (first.class == Class::Name && self.ahead(1) == "(").then(|| {
            (0..2).for_each(|_| _ = self.take());
            let help = "the links are `log`, `logit`, `probit` and `cloglog`";
            let span = Span::new(self.file, first.range);
            inverse_link(first.text).ok_or_else(|| {
                advised(&CALL, span, format!("`{}` is not a link", first.text), help)
            })
        });
        let link = link.transpose()?;
        let name = self.name("a relation or a loop")?;
        let target = self.reference(name)?;
        let Some(variable) = target.variable() else {
            return Err(error(&SYNTAX, target.span, "a loop's counter cannot be defined"));
        };
        if link.is_some() {
            self.expect(")")?;
        }
        let definition = if self.eat("<-") || self.eat("=") {
            let value = self.expression()?;
            Definition::Logical(match link {
                Some(inverse) => Expr::call(self.since(first), inverse, vec![value]),
                None => value,
            })
        } else if link.is_none() && self.eat("~") {
            Definition::Stochastic(Box::new(self.stochastic()?))
        } else {
            return Err(self.expected(if link.is_some() { "`<-`" } else { "`<-` or `~`" }));
        };
        let (span, loops) = (self.since(first), self.open_loops.clone());
        self.eat(";");
        let (comments, is_in_data_block) = (self.take_comments(), self.is_in_data_block);
        let relation =
            Relation { span, loops, variable, target, definition, is_in_data_block, comments };
        self.model.relations.push(relation);
        Ok(())
    }

    fn stochastic(&mut self) -> Fallible<Stochastic> {
        let first = self.name("a distribution")?;
        // NIMBLE writes `T(dnorm(0, 1), 0, )`.
        let is_wrapped = first.text == "T" && self.eat("(");
        let name = if is_wrapped { self.name("a distribution")? } else { first };
        let distribution =
            distribution(name.text).ok_or_else(|| unknown(name.text, self.since(name), true))?;
        let arguments = self.arguments_of(distribution, name)?;
        let (span, word) = (self.since(name), self.peek());
        let (mut truncation, mut old_truncation) = ([None, None], None);
        if is_wrapped || (matches!(word.text, "T" | "I" | "C") && self.ahead(1) == "(") {
            self.expect(if is_wrapped { "," } else { word.text })?;
            _ = is_wrapped || self.eat("(");
            truncation[0] = self.expression_before(&[","])?;
            self.expect(",")?;
            truncation[1] = self.expression_before(&[")"])?;
            self.expect(")")?;
            old_truncation = matches!(word.text, "I" | "C").then(|| self.since(word));
            if !distribution.has_tails() {
                let message = format!("`{}` cannot be truncated", name.text);
                return Err(error(&CALL, self.since(first), message));
            }
        }
        let (support, censoring) = ([None, None], None);
        Ok(Stochastic {
            distribution,
            span,
            arguments,
            truncation,
            old_truncation,
            support,
            censoring,
        })
    }
}
