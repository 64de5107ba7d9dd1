//! The three requirements on sizes, and the words in which a broken one is reported.

use stan_diagnostics::{Code, Diagnostic, Severity, Span};
use stan_program::{BlockKind, Origin, Type, VariableId};

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::codes::{INDEX_OUT_OF_RANGE, NEGATIVE_SIZE, SIZE_MISMATCH};
use crate::excuses::Excuse;
use crate::findings::{Cause, Doubt, Finding};
use crate::shape::Wording;
use crate::symbols::{Direction, Role};
use crate::value::{Dimension, Value, rank};
use crate::verdict::{Reach, Verdict};

/// An expression and what is known of it.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub span: Span,
    pub ty: &'a Type,
    pub value: Value,
}

/// What a size counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Elements,
    Rows,
    Columns,
    /// A dimension, counted from 1, of an array of containers.
    Dimension(usize),
    /// An integer argument.
    Value,
    /// What a call's rule works out from its arguments.
    Needed,
    Supplied,
    Allowed,
}

/// One of the two sizes in a requirement, and whose it is.
#[derive(Clone, Copy)]
pub struct Side {
    pub span: Span,
    pub dimension: Dimension,
    pub measure: Measure,
}

/// An integer that must lie within a container.
#[derive(Clone, Copy)]
pub struct Position {
    pub size: Size,
    span: Span,
    /// The end of a slice is meant to differ from the container's size.
    is_end: bool,
}

impl Position {
    pub fn index(size: Size, span: Span) -> Position {
        Position { size, span, is_end: false }
    }

    pub fn end(size: Size, span: Span) -> Position {
        Position { size, span, is_end: true }
    }
}

impl Analysis<'_> {
    pub fn side(&self, operand: Operand, position: usize) -> Side {
        let (arrays, element) = operand.ty.without_arrays();
        let measure = match (position, arrays, rank(element)) {
            (0, 0, 2) => Measure::Rows,
            (1, 0, 2) => Measure::Columns,
            (0, ..) => Measure::Elements,
            _ => Measure::Dimension(position + 1),
        };
        let is_there = position < rank(operand.ty);
        let dimension = if is_there {
            self.store.dimension(operand.value, position)
        } else {
            Dimension::default()
        };
        Side { span: operand.span, dimension, measure }
    }

    /// Notes that the program expects `smaller` to be at most `larger`.
    pub fn note_order(&mut self, smaller: Size, larger: Size) {
        if self.symbols.terms(smaller).len() + self.symbols.terms(larger).len() >= 2 {
            let room = self.symbols.subtract(larger, smaller);
            if self.symbols.is_given(room) {
                self.findings.note_order(self.symbols.terms(room));
            }
        }
    }

    /// Returns whether the sizes may be taken to agree. Unless Stan enforces it, it is no error.
    pub fn check_equal(
        &mut self,
        first: Side,
        second: Side,
        span: Span,
        is_enforced: bool,
    ) -> bool {
        let (Some(a), Some(b)) = (first.dimension.size, second.dimension.size) else { return true };
        if a == b {
            return true;
        }
        let (a, b) = (self.symbols.settle(a), self.symbols.settle(b));
        let Some(verdict) = self.symbols.weigh_equality(a, b, self.path.vague_guards) else {
            return true;
        };
        let message = format!("{}, but {}", self.describe(first, a), self.describe(second, b));
        let mut diagnostic = self.diagnostic(
            &SIZE_MISMATCH,
            verdict == Verdict::Fails && is_enforced,
            span,
            message,
        );
        let doubt = (verdict == Verdict::Doubtful).then_some(Doubt::Equal(a, b));
        if doubt.is_some() {
            let [a, b] = [a, b].map(|size| self.wording().size(size));
            diagnostic.help = Some(format!(
                "this fails unless {a} and {b} happen to be equal; if they always are, use one name for both"
            ));
        } else if verdict == Verdict::Changes {
            diagnostic = diagnostic.with_help(
                "one size changes from pass to pass and the other does not; take the same slice of both",
            );
        }
        self.report(
            diagnostic,
            doubt,
            &[first, second],
            [(a, first.dimension.written), (b, second.dimension.written)],
        );
        false
    }

    /// Returns whether the size may be taken as valid.
    pub fn check_size(&mut self, size: Size, span: Span) -> bool {
        let Some(reach) = self.weigh(size, Direction::Down, Size::ZERO) else { return true };
        let message = format!(
            "{}, but a size cannot be negative",
            self.describe_reach("the size", span, reach, Direction::Down)
        );
        let diagnostic = self.diagnostic(&NEGATIVE_SIZE, true, span, message);
        self.report(diagnostic, None, &[], [(size, Some(span)), (Size::ZERO, None)]);
        false
    }

    pub fn check_index(&mut self, position: Position, container: Side) {
        self.check_start(position);
        self.check_end(position, container);
        let Position { size, span, .. } = position;
        if self.path.vague_guards == 0 && self.symbols.may_be_zero_of_binary(size) {
            let index = self.wording().quote(span);
            let message = format!("{index} is declared to be 0 or 1, but Stan counts from 1");
            let diagnostic = self.diagnostic(&INDEX_OUT_OF_RANGE, false, span, message);
            let diagnostic = diagnostic.with_help("add 1 to it, or code the two groups as 1 and 2");
            let declared =
                self.symbols.as_symbol(size).and_then(|one| self.symbols[one].bounds.span);
            self.report(diagnostic, None, &[], [(Size::ZERO, declared), (Size::ONE, declared)]);
        }
    }

    pub fn check_start(&mut self, Position { size, span, .. }: Position) {
        let Some(reach) = self.weigh(size, Direction::Down, Size::ONE) else { return };
        let message = format!(
            "{}, but Stan counts from 1",
            self.describe_reach("the index", span, reach, Direction::Down)
        );
        let diagnostic = self.diagnostic(&INDEX_OUT_OF_RANGE, true, span, message);
        self.report(diagnostic, None, &[], [(size, Some(span)), (Size::ONE, None)]);
    }

    pub fn check_end(&mut self, position: Position, container: Side) {
        let Some(limit) = container.dimension.size else { return };
        let Some(reach) = self.weigh(position.size, Direction::Up, limit) else { return };
        let Reach { verdict, index, limit, through } = reach;
        let mut doubt = None;
        if verdict == Verdict::Doubtful {
            if position.is_end && through.is_none() {
                return;
            }
            let is_derived = |id: &VariableId| {
                self.program[*id].origin == Origin::Block(BlockKind::TransformedData)
            };
            let filled = container.dimension.declared.filter(is_derived);
            doubt = Some(Doubt::AtMost { index, limit, is_swept: through.is_some(), filled });
        }
        let reached = self.describe_reach("the index", position.span, reach, Direction::Up);
        let message = format!("{reached}, but {}", self.describe(container, limit));
        let mut diagnostic =
            self.diagnostic(&INDEX_OUT_OF_RANGE, verdict == Verdict::Fails, position.span, message);
        if doubt.is_some() {
            let [index, limit] = [index, limit].map(|size| self.wording().size(size));
            diagnostic.help = Some(format!(
                "this fails if {index} is more than {limit}; check which of the two was meant"
            ));
        } else if verdict == Verdict::Changes {
            diagnostic = diagnostic.with_help(
                "a slice counts from 1 wherever it starts; subtract its start and add 1, as in `slice[n - start + 1]`",
            );
        }
        let through = through.map(|symbol| &self.symbols[symbol]);
        let bound = through.and_then(|definition| definition.bounds.span);
        if let Some((definition, span)) = through.zip(bound) {
            let words = if definition.role == Role::Ranged {
                "the upper bound is declared here"
            } else {
                "the loop ends here"
            };
            diagnostic = diagnostic.with_related(span, words);
            if doubt.is_some() && definition.role == Role::Ranged {
                Excuse::LooseBound.apply(&mut diagnostic);
            }
        }
        let place = if doubt.is_some() { bound } else { Some(position.span) };
        self.report(
            diagnostic,
            doubt,
            &[container],
            [(index, place), (limit, container.dimension.written)],
        );
    }

    fn weigh(&mut self, size: Size, direction: Direction, limit: Size) -> Option<Reach> {
        let (size, limit) = (self.symbols.settle(size), self.symbols.settle(limit));
        self.symbols.weigh_index(size, direction, limit, self.path.vague_guards)
    }

    fn wording(&self) -> Wording<'_> {
        Wording { symbols: &self.symbols, sources: self.sources }
    }

    fn describe(&self, side: Side, size: Size) -> String {
        let (subject, mut amount) = (self.wording().quote(side.span), self.wording().size(size));
        // A name from transformed data is shown with what it stands for.
        let written = side.dimension.written.map(|span| self.wording().text(span));
        if let Some(name) = written
            .filter(|name| *name != amount && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        {
            amount = if amount == "?" { name } else { format!("{name} = {amount}") };
        }
        let plural = if size == Size::ONE { "" } else { "s" };
        match side.measure {
            Measure::Elements => format!("{subject} has {amount} element{plural}"),
            Measure::Rows => format!("{subject} has {amount} row{plural}"),
            Measure::Columns => format!("{subject} has {amount} column{plural}"),
            Measure::Dimension(position) => {
                format!("{subject} has size {amount} in dimension {position}")
            }
            Measure::Value => format!("the call asks for {amount}"),
            Measure::Needed => format!("the call needs {amount}"),
            Measure::Supplied => format!("the argument has {amount} element{plural}"),
            Measure::Allowed => format!("the call allows at most {amount}"),
        }
    }

    fn describe_reach(&self, noun: &str, span: Span, reach: Reach, direction: Direction) -> String {
        let (subject, amount) = (self.wording().quote(span), self.wording().size(reach.index));
        match reach.through.map(|symbol| self.symbols[symbol].role) {
            None if self.wording().text(span) == amount => format!("{noun} is {amount}"),
            None => format!("{subject} comes to {amount}"),
            Some(Role::Ranged) => format!("{subject} may be as large as {amount}"),
            Some(_) if direction == Direction::Up => format!("{subject} runs up to {amount}"),
            Some(_) => format!("{subject} goes down to {amount}"),
        }
    }

    fn diagnostic(
        &self,
        code: &'static Code,
        fails: bool,
        span: Span,
        message: String,
    ) -> Diagnostic {
        let is_certain = fails && !self.path.is_conditional;
        let diagnostic = Diagnostic::new(
            code,
            if is_certain { Severity::Error } else { Severity::Warning },
            span,
            message,
        );
        if fails && !is_certain {
            diagnostic.with_help("the model stops if it ever comes here")
        } else {
            diagnostic
        }
    }

    fn report(
        &mut self,
        mut diagnostic: Diagnostic,
        doubt: Option<Doubt>,
        sides: &[Side],
        cause: Cause,
    ) {
        let site = diagnostic.span;
        if doubt.is_some() && self.path.is_optional {
            Excuse::Optional.apply(&mut diagnostic);
        }
        // Findings are merged by the place where their size is written, so this needs such a place.
        let cause = cause.map(|(size, written)| (size, written.or(Some(site))));
        if self.path.is_unreachable || !self.findings.is_new(cause, diagnostic.severity) {
            return;
        }
        for dimension in sides.iter().map(|side| side.dimension) {
            if let Some((span, variable)) = dimension.written.zip(dimension.declared) {
                let name = &self.program[variable].name;
                diagnostic = diagnostic.with_related(span, format!("`{name}` gets its size here"));
            }
        }
        if let Some((call, frame)) = self.outermost_call().zip(self.frames.last()) {
            let name = &self.program[frame.function].name;
            diagnostic.message = format!("in `{name}`, {}", diagnostic.message);
            diagnostic.span = call;
            diagnostic = diagnostic.with_related(site, format!("this is the place in `{name}`"));
        }
        let pair = doubt.and_then(|_| self.symbols.unrelated(cause[0].0, cause[1].0));
        let is_about_data = sides.iter().all(|&side| self.is_data_length(side));
        self.findings.push(Finding { diagnostic, doubt, site, cause, pair, is_about_data });
    }

    fn is_data_length(&self, side: Side) -> bool {
        let declared = side.dimension.declared;
        side.measure == Measure::Elements
            && declared.is_some_and(|id| self.program[id].origin == Origin::Block(BlockKind::Data))
    }
}
