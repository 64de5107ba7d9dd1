//! Sizes and shapes in the user's own names.

use std::fmt;

use stan_diagnostics::{Sources, Span};
use stan_program::Type;

use crate::arithmetic::Size;
use crate::symbols::{Formula, Name, Symbol, Symbols};
use crate::value::{Dimension, Value, rank};
use crate::{Sizes, Values};

const UNKNOWN: &str = "?";
/// Longer source text is cut short, in characters.
const LONGEST_QUOTE: usize = 48;
/// Formulas nested deeper than this are shown as unknown.
const DEEPEST_FORMULA: u32 = 3;

#[derive(Clone, Copy)]
pub(crate) struct Wording<'a> {
    pub symbols: &'a Symbols,
    pub sources: &'a Sources,
}

impl Wording<'_> {
    /// The source under a span, on one line.
    pub fn text(self, span: Span) -> String {
        self.sources.excerpt(span, LONGEST_QUOTE)
    }

    pub fn quote(self, span: Span) -> String {
        format!("`{}`", self.text(span))
    }

    pub fn size(self, size: Size) -> String {
        self.polynomial(size, DEEPEST_FORMULA).unwrap_or_else(|| UNKNOWN.to_owned())
    }

    fn polynomial(self, size: Size, depth: u32) -> Option<String> {
        if let Some(symbol) =
            self.symbols.as_symbol(size).filter(|symbol| self.symbols.factors(symbol).len() == 1)
        {
            return self.symbol(symbol, depth);
        }
        let mut parts = Vec::new();
        for (term, times) in self.symbols.terms(size) {
            let factors = self
                .symbols
                .factors(term)
                .iter()
                .map(|&factor| self.symbol(factor, depth).map(enclose));
            let coefficient = (times.abs() != 1).then(|| Some(times.abs().to_string()));
            let factors: Vec<String> =
                coefficient.into_iter().chain(factors).collect::<Option<_>>()?;
            parts.push((*times < 0, factors.join(" * ")));
        }
        if size.constant != 0 || parts.is_empty() {
            parts.push((size.constant < 0, size.constant.abs().to_string()));
        }
        let leading = parts.iter().position(|(is_negative, _)| !is_negative).unwrap_or(0);
        let (is_negative, first) = parts.remove(leading);
        let start = if is_negative { format!("-{first}") } else { first };
        let signed = |(is_negative, part): (bool, String)| {
            format!(" {} {part}", if is_negative { '-' } else { '+' })
        };
        Some(start + &parts.into_iter().map(signed).collect::<String>())
    }

    fn symbol(self, symbol: Symbol, depth: u32) -> Option<String> {
        let definition = &self.symbols[symbol];
        let inner = |size| self.polynomial(size, depth.checked_sub(1)?);
        Some(match (definition.name, &definition.formula) {
            (Some(Name::Written(span)), _) => self.text(span),
            (Some(Name::Measure(span, function)), _) => format!("{function}({})", self.text(span)),
            (Some(Name::Dimension(span, position)), _) => {
                format!("dims({})[{position}]", self.text(span))
            }
            (None, &Some(Formula::Min(a, b))) => format!("min({}, {})", inner(a)?, inner(b)?),
            (None, &Some(Formula::Max(a, b))) => format!("max({}, {})", inner(a)?, inner(b)?),
            (None, &Some(Formula::Quotient(a, b))) => {
                format!("{} %/% {}", enclose(inner(a)?), enclose(inner(b)?))
            }
            (None, _) => return None,
        })
    }
}

/// Whether the text has an operator outside all brackets.
fn is_compound(text: &str) -> bool {
    let mut depth = 0;
    text.chars().any(|c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0 && "+-*/%?<>=!&|".contains(c)
    })
}

fn enclose(text: String) -> String {
    if is_compound(&text) { format!("({text})") } else { text }
}

/// A type with its sizes. It displays as `array[J] matrix[N, K - 1]`, with `?` for an unknown size.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    sizes: &'a Sizes,
    ty: &'a Type,
    value: Value,
}

impl<'a> Shape<'a> {
    pub(crate) fn new(sizes: &'a Sizes, ty: &'a Type, value: Value) -> Self {
        Shape { sizes, ty, value }
    }

    /// Whether every size can be named.
    pub fn is_known(&self) -> bool {
        self.dimensions().all(|dimension| self.label(dimension).is_some())
            && self.members().all(|member| member.is_known())
    }

    /// As it displays, with the numbers that follow from `values`: `matrix[N=919, K=3]`.
    pub fn with_values(&self, values: Values) -> String {
        let sizes: Vec<String> =
            self.dimensions().map(|each| self.dimension(each, values)).collect();
        let (arrays, element) = self.ty.without_arrays();
        let (outer, inner) = sizes.split_at(arrays);
        let element = match element {
            Type::Tuple(_) => {
                let members: Vec<_> =
                    self.members().map(|member| member.with_values(values)).collect();
                format!("tuple({})", members.join(", "))
            }
            _ if inner.is_empty() => element.to_string(),
            _ => format!("{element}[{}]", inner.join(", ")),
        };
        if outer.is_empty() { element } else { format!("array[{}] {element}", outer.join(", ")) }
    }

    /// Each size that follows from `values`: its own, and then those of a tuple's members.
    pub fn numbers(&self, values: Values) -> Vec<Option<i64>> {
        let own = self.dimensions().map(|each| self.sizes.symbols.evaluate(each.size?, values));
        own.chain(self.members().flat_map(|member| member.numbers(values))).collect()
    }

    fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        self.sizes.store.dimensions(self.value, 0..rank(self.ty))
    }

    fn members(&self) -> impl Iterator<Item = Shape<'a>> {
        let types: &'a [Type] = match self.ty.without_arrays().1 {
            Type::Tuple(types) => types,
            _ => &[],
        };
        let member = |(position, ty)| {
            Shape::new(self.sizes, ty, self.sizes.store.member(self.value, position))
        };
        types.iter().enumerate().map(member)
    }

    fn label(&self, dimension: Dimension) -> Option<String> {
        let wording = Wording { symbols: &self.sizes.symbols, sources: &self.sizes.sources };
        let written = dimension.written.filter(|_| dimension.size.is_some());
        written
            .map(|span| wording.text(span))
            .or_else(|| wording.polynomial(dimension.size?, DEEPEST_FORMULA))
    }

    fn dimension(&self, dimension: Dimension, values: Values) -> String {
        let number = dimension.size.and_then(|size| self.sizes.symbols.evaluate(size, values));
        match (self.label(dimension), number.map(|number| number.to_string())) {
            (Some(label), Some(number)) if label != number => {
                format!("{}={number}", enclose(label))
            }
            (label, number) => label.or(number).unwrap_or_else(|| UNKNOWN.to_owned()),
        }
    }
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_values(&|_| None))
    }
}
