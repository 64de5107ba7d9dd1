//! Polynomials in a normal form, so that equal sizes compare equal.

use rustc_hash::FxHashMap;

use crate::symbols::{Formula, Symbol, Symbols, Term};
use crate::value::Run;

/// A result past these limits is an unknown integer, which keeps every step quick and exact.
const MOST_TERMS: usize = 24;
const MOST_FACTORS: usize = 6;
const LARGEST: i64 = i32::MAX as i64;

/// A constant plus a list of terms, which `TermLists` holds once each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    pub constant: i64,
    terms: u32,
}

impl Size {
    pub const ZERO: Size = Size::number(0);
    pub const ONE: Size = Size::number(1);

    pub const fn number(constant: i64) -> Size {
        Size { constant, terms: 0 }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.terms == 0).then_some(self.constant)
    }

    pub fn plus(self, amount: i64) -> Size {
        Size { constant: self.constant + amount, ..self }
    }

    /// `self - other`, where that is a number.
    pub fn offset_from(self, other: Size) -> Option<i64> {
        (self.terms == other.terms).then_some(self.constant - other.constant)
    }
}

/// Each distinct list of terms, by number. The empty list is number 0.
#[derive(Debug)]
pub struct TermLists {
    terms: Vec<Term>,
    lists: Vec<Run>,
    /// By symbol, the list that is that symbol alone. Most lists are, and need no hashing.
    alone: Vec<u32>,
    others: FxHashMap<Box<[Term]>, u32>,
}

impl Default for TermLists {
    fn default() -> Self {
        let (terms, alone, others) = Default::default();
        TermLists { terms, lists: vec![Run::default()], alone, others }
    }
}

impl TermLists {
    fn push(&mut self, terms: &[Term]) -> u32 {
        self.lists.push(Run::append(&mut self.terms, terms.iter().copied()));
        self.lists.len() as u32 - 1
    }

    pub fn add_symbol(&mut self, symbol: Symbol) {
        let list = self.push(&[(symbol, 1)]);
        self.alone.push(list);
    }

    fn number_of(&mut self, terms: &[Term]) -> u32 {
        match terms {
            [] => 0,
            [(symbol, 1)] => self.alone[symbol.0 as usize],
            _ => self.others.get(terms).copied().unwrap_or_else(|| {
                let list = self.push(terms);
                self.others.insert(terms.into(), list);
                list
            }),
        }
    }
}

impl Symbols {
    pub fn terms(&self, size: Size) -> &[Term] {
        self.term_lists.lists[size.terms as usize].of(&self.term_lists.terms)
    }

    /// The symbol, where the size is that and nothing more.
    pub fn as_symbol(&self, size: Size) -> Option<Symbol> {
        match *self.terms(size) {
            [(symbol, 1)] if size.constant == 0 => Some(symbol),
            _ => None,
        }
    }

    pub fn of_symbol(&mut self, symbol: Symbol) -> Size {
        self.store_terms(0, &[(symbol, 1)])
    }

    fn store_terms(&mut self, constant: i64, terms: &[Term]) -> Size {
        Size { constant, terms: self.term_lists.number_of(terms) }
    }

    fn normalize(&mut self, constant: i64, mut terms: Vec<Term>) -> Size {
        terms.sort_unstable();
        terms.dedup_by(|next, kept| {
            let is_alike = next.0 == kept.0;
            if is_alike {
                kept.1 = kept.1.saturating_add(next.1);
            }
            is_alike
        });
        terms.retain(|(_, coefficient)| *coefficient != 0);
        let mut numbers = terms.iter().map(|term| term.1).chain([constant]);
        if terms.len() > MOST_TERMS || numbers.any(|number| !(-LARGEST..=LARGEST).contains(&number))
        {
            return self.unknown();
        }
        self.store_terms(constant, &terms)
    }

    /// `a + scale * b`.
    fn add_scaled(&mut self, a: Size, scale: i64, b: Size) -> Size {
        let constant = a.constant.saturating_add(scale.saturating_mul(b.constant));
        if !(-LARGEST..=LARGEST).contains(&constant) {
            return self.unknown();
        }
        let key = (a.terms, scale, b.terms);
        let known = match key {
            (terms, _, 0) | (terms, 0, _) | (0, 1, terms) => Some(terms),
            (first, -1, second) if first == second => Some(0),
            _ => self.sums.get(&key).copied(),
        };
        let terms = known.unwrap_or_else(|| {
            let scaled =
                self.terms(b).iter().map(|&(symbol, times)| (symbol, times.saturating_mul(scale)));
            let terms =
                self.normalize(0, self.terms(a).iter().copied().chain(scaled).collect()).terms;
            self.sums.insert(key, terms);
            terms
        });
        Size { constant, terms }
    }

    pub fn add(&mut self, a: Size, b: Size) -> Size {
        self.add_scaled(a, 1, b)
    }

    pub fn subtract(&mut self, a: Size, b: Size) -> Size {
        self.add_scaled(a, -1, b)
    }

    pub fn negate(&mut self, a: Size) -> Size {
        self.subtract(Size::ZERO, a)
    }

    fn product_of(&mut self, mut factors: Vec<Symbol>) -> Symbol {
        factors.sort_unstable();
        if let [only] = factors[..] { only } else { self.symbol_for(Formula::Product(factors)) }
    }

    pub fn multiply(&mut self, a: Size, b: Size) -> Size {
        let (a, b) = if a.terms == 0 { (a, b) } else { (b, a) };
        let scaled = self.add_scaled(Size::ZERO, a.constant, b);
        if a.terms == 0 {
            return scaled;
        }
        let (left, right) = (self.terms(a).to_vec(), self.terms(b).to_vec());
        if left.len() * right.len() > MOST_TERMS {
            return self.unknown();
        }
        let mut terms = Vec::new();
        for (first, times) in left {
            terms.push((first, times.saturating_mul(b.constant)));
            for (second, more) in &right {
                let factors = [self.factors(&first), self.factors(second)].concat();
                if factors.len() > MOST_FACTORS {
                    return self.unknown();
                }
                terms.push((self.product_of(factors), times * more));
            }
        }
        let rest = self.normalize(0, terms);
        self.add(scaled, rest)
    }

    /// Integer division.
    pub fn divide(&mut self, a: Size, b: Size) -> Size {
        let divides_all = |divisor: &i64| {
            let mut numbers = self.terms(a).iter().map(|term| term.1).chain([a.constant]);
            *divisor != 0 && numbers.all(|number| number % divisor == 0)
        };
        match b.as_number().filter(divides_all) {
            Some(divisor) => {
                let terms = self.terms(a).iter().map(|&(symbol, times)| (symbol, times / divisor));
                self.normalize(a.constant / divisor, terms.collect())
            }
            None => self.apply(Formula::Quotient(a, b)),
        }
    }

    /// `(slope, rest)` for which the size is `slope * symbol + rest`, unless it has a higher power.
    pub fn split(&mut self, size: Size, symbol: Symbol) -> Option<(Size, Size)> {
        if let [(only, times)] = *self.terms(size)
            && only == symbol
        {
            return Some((Size::number(times), Size::number(size.constant)));
        }
        let (mut slope, mut slope_constant, mut rest) = (Vec::new(), 0, Vec::new());
        for position in 0..self.terms(size).len() {
            let (term, times) = self.terms(size)[position];
            let factors = self.factors(&term);
            match factors.iter().filter(|factor| **factor == symbol).count() {
                0 => rest.push((term, times)),
                1 if factors.len() == 1 => slope_constant = times,
                1 => {
                    let others = factors.iter().copied().filter(|factor| *factor != symbol);
                    slope.push((self.product_of(others.collect()), times));
                }
                _ => return None,
            }
        }
        Some((self.normalize(slope_constant, slope), self.normalize(size.constant, rest)))
    }

    /// `slope * value + rest`.
    pub fn join(&mut self, (slope, rest): (Size, Size), value: Size) -> Size {
        let product = self.multiply(slope, value);
        self.add(rest, product)
    }

    pub fn substitute(&mut self, size: Size, symbol: Symbol, value: Size) -> Option<Size> {
        let parts = self.split(size, symbol)?;
        Some(self.join(parts, value))
    }
}
