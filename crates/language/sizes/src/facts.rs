//! Assuming conditions, and proving inequalities from bounds and assumptions.

use smallvec::SmallVec;

use crate::arithmetic::Size;
use crate::symbols::{Direction, Formula, Limit, Role, Symbol, Symbols};

/// A proof gives up after this many steps, and looks at only the latest limits on a symbol.
const PROOF_STEPS: u32 = 48;
const LIMITS_TRIED: usize = 8;

impl Symbols {
    /// Whether `a <= b` is certain.
    pub fn at_most(&mut self, a: Size, b: Size) -> bool {
        if let Some(excess) = a.offset_from(b) {
            return excess <= 0;
        }
        // Nearly every index is a loop variable that runs from 1 to the size.
        let own_bound = |size: Size, direction| {
            let symbol = self.as_symbol(size.plus(-size.constant))?;
            Some(self[symbol].bounds.toward(direction)?.plus(size.constant))
        };
        let highest = own_bound(a, Direction::Up).and_then(|upper| upper.offset_from(b));
        let lowest = own_bound(b, Direction::Down).and_then(|lower| a.offset_from(lower));
        if [highest, lowest].into_iter().flatten().any(|excess| excess <= 0) {
            return true;
        }
        let slack = self.subtract(b, a);
        self.prove_non_negative(slack, &mut { PROOF_STEPS })
    }

    pub fn less(&mut self, a: Size, b: Size) -> bool {
        self.at_most(a.plus(1), b)
    }

    /// Whether the two are equal, if that is certain either way.
    pub fn equal(&mut self, a: Size, b: Size) -> Option<bool> {
        if let Some(offset) = a.offset_from(b) {
            return Some(offset == 0);
        }
        if self.at_most(a, b) && self.at_most(b, a) {
            return Some(true);
        }
        let difference = self.subtract(a, b);
        let newest = self.symbols_in(difference).max()?;
        let is_excluded =
            self.latest_limits(newest).any(|limit| limit == Limit::NonZero(difference));
        (is_excluded || self.less(a, b) || self.less(b, a)).then_some(false)
    }

    pub fn latest_limits(&self, symbol: Symbol) -> impl Iterator<Item = Limit> {
        self[symbol].limits.iter().rev().take(LIMITS_TRIED).copied()
    }

    /// The symbol's own bound and those of the guards.
    pub fn bounds_toward(&self, symbol: Symbol, direction: Direction) -> SmallVec<[Size; 4]> {
        let guards = self.latest_limits(symbol).filter_map(|limit| match limit {
            Limit::Bound(toward, bound) if toward == direction => Some(bound),
            _ => None,
        });
        guards.chain(self[symbol].bounds.toward(direction)).collect()
    }

    /// Replaces the newest symbol by each bound that could only make the size smaller.
    fn prove_non_negative(&mut self, size: Size, steps: &mut u32) -> bool {
        let Some(symbol) = self.symbols_in(size).max() else { return size.constant >= 0 };
        if *steps == 0 {
            return false;
        }
        *steps -= 1;
        if self[symbol].is_free() {
            return false;
        }
        let Some(parts) = self.split(size, symbol) else { return false };
        let negated = self.negate(parts.0);
        let direction = if self.prove_non_negative(parts.0, steps) {
            Direction::Down
        } else if self.prove_non_negative(negated, steps) {
            Direction::Up
        } else {
            return false;
        };
        let holds_at = |symbols: &mut Self, value: Size, steps: &mut u32| {
            let size = symbols.join(parts, value);
            symbols.prove_non_negative(size, steps)
        };
        if self
            .bounds_toward(symbol, direction)
            .into_iter()
            .any(|bound| holds_at(self, bound, steps))
        {
            return true;
        }
        match (self[symbol].formula.as_ref(), direction) {
            (Some(&Formula::Min(a, b)), Direction::Up)
            | (Some(&Formula::Max(a, b)), Direction::Down) => {
                holds_at(self, a, steps) || holds_at(self, b, steps)
            }
            (Some(&(Formula::Min(a, b) | Formula::Max(a, b) | Formula::Choice(_, a, b))), _) => {
                holds_at(self, a, steps) && holds_at(self, b, steps)
            }
            (Some(&Formula::Quotient(a, b)), _) => {
                self.prove_non_negative(a, steps)
                    && self.prove_non_negative(b.plus(-1), steps)
                    && holds_at(
                        self,
                        if direction == Direction::Up { a } else { Size::ZERO },
                        steps,
                    )
            }
            _ => false,
        }
    }

    fn formula_of(&self, size: Size) -> Option<Formula> {
        self[self.as_symbol(size)?].formula.clone()
    }

    /// Whether a condition holds, if that is certain either way.
    pub fn decide(&mut self, condition: Size) -> Option<bool> {
        self.decide_within(condition, &mut { PROOF_STEPS })
    }

    fn decide_within(&mut self, condition: Size, steps: &mut u32) -> Option<bool> {
        *steps = steps.checked_sub(1)?;
        if self.as_symbol(condition).is_some_and(|symbol| self[symbol].is_free()) {
            return None;
        }
        let from_parts = match self.formula_of(condition) {
            Some(Formula::IsNonNegative(a)) if self.at_most(Size::ZERO, a) => Some(true),
            Some(Formula::IsNonNegative(a)) if self.less(a, Size::ZERO) => Some(false),
            Some(Formula::IsZero(a)) => self.decide_within(a, steps).map(|holds| !holds),
            Some(Formula::Both(a, b)) => match [a, b].map(|part| self.decide_within(part, steps)) {
                [Some(false), _] | [_, Some(false)] => Some(false),
                [a, b] => a.and(b),
            },
            _ => None,
        };
        from_parts.or_else(|| self.equal(condition, Size::ZERO).map(|is_zero| !is_zero))
    }

    /// The size with each `c ? a : b` whose condition is decided replaced by its arm.
    pub fn settle(&mut self, mut size: Size) -> Size {
        for _ in 0..LIMITS_TRIED {
            let choice = self.symbols_in(size).find_map(|symbol| match self[symbol].formula {
                Some(Formula::Choice(condition, a, b)) => Some((symbol, condition, a, b)),
                _ => None,
            });
            let settled = choice.and_then(|(symbol, condition, a, b)| {
                let arm = if self.decide(condition)? { a } else { b };
                self.substitute(size, symbol, arm)
            });
            let Some(settled) = settled else { break };
            size = settled;
        }
        size
    }

    /// Takes a condition as true or false until `lift`. Returns whether bounds now say all that it
    /// says about loop variables.
    pub fn assume(&mut self, condition: Size, holds: bool) -> bool {
        self.assume_within(condition, holds, &mut { PROOF_STEPS })
    }

    fn assume_within(&mut self, condition: Size, holds: bool, steps: &mut u32) -> bool {
        if *steps == 0 {
            return false;
        }
        *steps -= 1;
        match self.formula_of(condition) {
            Some(Formula::IsZero(a)) => self.assume_within(a, !holds, steps),
            Some(Formula::IsNonNegative(a)) if holds => self.assume_at_most(Size::ZERO, a),
            Some(Formula::IsNonNegative(a)) => self.assume_at_most(a, Size::number(-1)),
            Some(Formula::Both(a, b)) if holds => {
                self.assume_within(a, true, steps) & self.assume_within(b, true, steps)
            }
            _ if !holds => {
                self.assume_at_most(Size::ZERO, condition)
                    & self.assume_at_most(condition, Size::ZERO)
            }
            _ if self.at_most(Size::ZERO, condition) => self.assume_at_most(Size::ONE, condition),
            _ if self.at_most(condition, Size::ZERO) => {
                self.assume_at_most(condition, Size::number(-1))
            }
            _ => {
                if let Some(newest) = self.symbols_in(condition).max() {
                    self.limit(newest, Limit::NonZero(condition));
                }
                self.is_given(condition)
            }
        }
    }

    /// Whether the data alone fix the size.
    pub fn is_given(&self, size: Size) -> bool {
        self.symbols_in(size).all(|symbol| self[symbol].role == Role::Given)
    }

    pub fn assume_at_most(&mut self, a: Size, b: Size) -> bool {
        self.assume_order(a, b, &mut { LIMITS_TRIED })
    }

    fn assume_order(&mut self, a: Size, b: Size, steps: &mut usize) -> bool {
        if self.at_most(a, b) {
            return true;
        }
        if *steps == 0 {
            return false;
        }
        *steps -= 1;
        let slack = self.subtract(b, a);
        let symbols: SmallVec<[Symbol; 4]> = self.symbols_in(slack).collect();
        let newest = symbols.iter().copied().max();
        let mut is_clear = true;
        for symbol in symbols {
            let parts = self.split(slack, symbol);
            let slope = parts.and_then(|(slope, _)| slope.as_number());
            let direction = Direction::Down.reversed_if(slope.is_some_and(|slope| slope < 0));
            let role = self[symbol].role;
            if let (Some(slope @ (1 | -1)), Some((_, rest))) = (slope, parts)
                && Some(symbol) == newest
            {
                let bound = if slope == 1 { self.negate(rest) } else { rest };
                self.limit(symbol, Limit::Bound(direction, bound));
                // The bounds on its other side must leave it room, which may limit older symbols.
                for other in self.bounds_toward(symbol, direction.reversed_if(true)) {
                    let (low, high) = if slope == 1 { (bound, other) } else { (other, bound) };
                    is_clear &= self.assume_order(low, high, steps);
                }
            } else if role != Role::Given {
                is_clear &= Some(symbol) != newest;
                self.limit(symbol, Limit::Unclear(direction));
                if slope.is_none() {
                    self.limit(symbol, Limit::Unclear(direction.reversed_if(true)));
                }
            }
            is_clear &= matches!(role, Role::Given | Role::Counter { .. });
        }
        is_clear
    }

    fn limit(&mut self, symbol: Symbol, limit: Limit) {
        self[symbol].limits.push(limit);
        self.limited.push(symbol);
    }

    /// A mark to which `lift` returns.
    pub fn assumptions(&self) -> usize {
        self.limited.len()
    }

    pub fn lift(&mut self, mark: usize) {
        for symbol in self.limited.split_off(mark) {
            self[symbol].limits.pop();
        }
    }
}
