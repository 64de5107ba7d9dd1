//! The unknown integers of which sizes are polynomials.

use rustc_hash::FxHashMap;
use stan_diagnostics::Span;
use stan_program::VariableId;

use crate::arithmetic::{Size, TermLists};

/// Symbols are numbered as they are made, and a symbol's bounds speak only of older ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);

/// A symbol and its coefficient.
pub type Term = (Symbol, i64);

/// How a symbol follows from others. Two with the same formula are the same symbol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Product(Vec<Symbol>),
    Quotient(Size, Size),
    Min(Size, Size),
    Max(Size, Size),
    /// `condition ? then : otherwise`.
    Choice(Size, Size, Size),
    /// This and the next two are conditions, whose value is 1 or 0.
    IsNonNegative(Size),
    IsZero(Size),
    Both(Size, Size),
    /// An array's element, or its row, at an index.
    Element(Symbol, Size),
}

/// What a symbol's bounds say about the values that it really takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It lies within its bounds, but need not reach them.
    #[default]
    Computed,
    /// One value that the data supply.
    Given,
    /// It takes both bounds, unless its loop is left early or a guard skips them.
    Counter { finishes: bool, vague_guards: u32 },
    /// The elements of an array, which are expected to fill their declared range.
    Ranged,
}

#[derive(Clone, Copy, Debug)]
pub enum Name {
    Written(Span),
    /// A size of a function's argument: the function that measures it, or its place in `dims`.
    Measure(Span, &'static str),
    Dimension(Span, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Down,
    Up,
}

/// What a guard says of a symbol while it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Bound(Direction, Size),
    /// A condition limits it in this direction, but cannot be written as a bound on it alone.
    Unclear(Direction),
    /// This size, of which it is the newest symbol, is not 0.
    NonZero(Size),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub lower: Option<Size>,
    pub upper: Option<Size>,
    /// Where the upper bound is written.
    pub span: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Definition {
    pub formula: Option<Formula>,
    pub role: Role,
    pub name: Option<Name>,
    /// The variable whose value, if known, is this symbol's.
    pub variable: Option<VariableId>,
    pub bounds: Bounds,
    pub limits: Vec<Limit>,
}

#[derive(Debug, Default)]
pub struct Symbols {
    definitions: Vec<Definition>,
    by_formula: FxHashMap<Formula, Symbol>,
    pub(crate) term_lists: TermLists,
    /// The term list of each `a + scale * b` so far; proofs repeat the same few.
    pub(crate) sums: FxHashMap<(u32, i64, u32), u32>,
    /// The symbols that were given a limit, in order, so that a guard can be lifted.
    pub(crate) limited: Vec<Symbol>,
}

impl Direction {
    pub fn reversed_if(self, reverse: bool) -> Direction {
        if (self == Direction::Up) == reverse { Direction::Down } else { Direction::Up }
    }
}

impl Bounds {
    pub fn between(lower: Size, upper: Size) -> Bounds {
        Bounds { lower: Some(lower), upper: Some(upper), span: None }
    }

    pub fn toward(self, direction: Direction) -> Option<Size> {
        if direction == Direction::Up { self.upper } else { self.lower }
    }
}

impl Definition {
    /// Whether nothing at all is known of its value.
    pub fn is_free(&self) -> bool {
        self.formula.is_none()
            && self.limits.is_empty()
            && self.bounds.lower.or(self.bounds.upper).is_none()
    }
}

impl Symbols {
    fn add_symbol(&mut self, definition: Definition) -> Symbol {
        let symbol = Symbol(self.definitions.len() as u32);
        self.definitions.push(definition);
        self.term_lists.add_symbol(symbol);
        symbol
    }

    /// An integer unlike any other.
    pub fn fresh(&mut self, role: Role, name: Option<Name>, bounds: Bounds) -> Size {
        let symbol = self.add_symbol(Definition { role, name, bounds, ..Definition::default() });
        self.of_symbol(symbol)
    }

    pub fn unknown(&mut self) -> Size {
        self.fresh(Role::Computed, None, Bounds::default())
    }

    pub fn symbol_for(&mut self, formula: Formula) -> Symbol {
        if let Some(&symbol) = self.by_formula.get(&formula) {
            return symbol;
        }
        let (role, bounds) = match formula {
            Formula::IsNonNegative(_) | Formula::IsZero(_) | Formula::Both(..) => {
                (Role::Computed, Bounds::between(Size::ZERO, Size::ONE))
            }
            Formula::Element(array, _) => {
                let is_ranged = self[array].role == Role::Ranged;
                (if is_ranged { Role::Ranged } else { Role::Computed }, self[array].bounds)
            }
            _ => Default::default(),
        };
        let stored = Some(formula.clone());
        let symbol =
            self.add_symbol(Definition { formula: stored, role, bounds, ..Default::default() });
        self.by_formula.insert(formula, symbol);
        symbol
    }

    /// The formula's value: a number where its operands are.
    pub fn apply(&mut self, formula: Formula) -> Size {
        match formula.evaluate(&|size| size.as_number()) {
            Some(number) => Size::number(number),
            None => {
                let symbol = self.symbol_for(formula);
                self.of_symbol(symbol)
            }
        }
    }

    /// The symbols that a term multiplies, oldest first.
    pub fn factors<'a>(&'a self, symbol: &'a Symbol) -> &'a [Symbol] {
        match &self[*symbol].formula {
            Some(Formula::Product(factors)) => factors,
            _ => std::slice::from_ref(symbol),
        }
    }

    pub fn symbols_in(&self, size: Size) -> impl Iterator<Item = Symbol> {
        self.terms(size).iter().flat_map(|(symbol, _)| self.factors(symbol)).copied()
    }

    pub fn evaluate(&self, size: Size, values: crate::Values) -> Option<i64> {
        self.evaluate_within(size, values, &std::cell::Cell::new(MOST_EVALUATED))
    }

    fn evaluate_within(
        &self,
        size: Size,
        values: crate::Values,
        steps: &std::cell::Cell<u32>,
    ) -> Option<i64> {
        steps.set(steps.get().checked_sub(1)?);
        let value = |symbol: Symbol| {
            let known = self[symbol].variable.and_then(values);
            let operand = |size| self.evaluate_within(size, values, steps);
            known.or_else(|| self[symbol].formula.as_ref()?.evaluate(&operand))
        };
        self.terms(size).iter().try_fold(size.constant, |sum, (symbol, coefficient)| {
            let times = |product: i64, &factor| product.checked_mul(value(factor)?);
            sum.checked_add(self.factors(symbol).iter().try_fold(*coefficient, times)?)
        })
    }
}

/// Formulas share their parts, so following them all could take exponential time.
const MOST_EVALUATED: u32 = 256;

impl Formula {
    fn evaluate(&self, value: &dyn Fn(Size) -> Option<i64>) -> Option<i64> {
        Some(match *self {
            Formula::Quotient(a, b) => value(a)?.checked_div(value(b)?)?,
            Formula::Min(a, b) => value(a)?.min(value(b)?),
            Formula::Max(a, b) => value(a)?.max(value(b)?),
            Formula::Choice(condition, a, b) => value(if value(condition)? != 0 { a } else { b })?,
            Formula::IsNonNegative(a) => (value(a)? >= 0).into(),
            Formula::IsZero(a) => (value(a)? == 0).into(),
            Formula::Both(a, b) => (value(a)? != 0 && value(b)? != 0).into(),
            Formula::Product(_) | Formula::Element(..) => return None,
        })
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = Definition;

    fn index(&self, symbol: Symbol) -> &Definition {
        &self.definitions[symbol.0 as usize]
    }
}

impl std::ops::IndexMut<Symbol> for Symbols {
    fn index_mut(&mut self, symbol: Symbol) -> &mut Definition {
        &mut self.definitions[symbol.0 as usize]
    }
}
