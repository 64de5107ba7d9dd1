//! Judging a requirement on sizes: it fails, it holds only by coincidence, or it is not reported.

use crate::arithmetic::Size;
use crate::symbols::{Definition, Direction, Limit, Role, Symbol, Symbols};

/// The most loops and declared ranges through which an index is followed.
const MOST_STEPS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fails,
    /// It fails unless two unrelated sizes happen to agree.
    Doubtful,
    /// One size changes with a loop or a slice and the other does not, so it holds at most once.
    Changes,
}

/// How far an index goes, and the limit at that moment.
#[derive(Clone, Copy)]
pub struct Reach {
    pub verdict: Verdict,
    pub index: Size,
    pub limit: Size,
    /// The last loop variable or array whose bound it was followed to.
    pub through: Option<Symbol>,
}

impl Symbols {
    /// `(plus, minus)` where `a - b` is a multiple of `plus - minus` and a constant, and the data
    /// give both. Any longer relation is likelier to be arranged by whoever wrote the data.
    pub fn unrelated(&mut self, a: Size, b: Size) -> Option<(Symbol, Symbol)> {
        let difference = self.subtract(a, b);
        let [(first, times), (second, other_times)] = *self.terms(difference) else { return None };
        let is_alike =
            times == -other_times && self.factors(&first).len() == self.factors(&second).len();
        let pair = if times > 0 { (first, second) } else { (second, first) };
        (is_alike && self.is_given(difference)).then_some(pair)
    }

    pub fn weigh_equality(&mut self, a: Size, b: Size, vague_guards: u32) -> Option<Verdict> {
        match self.equal(a, b) {
            Some(true) => None,
            Some(false) => Some(Verdict::Fails),
            None if self.unrelated(a, b).is_some() => Some(Verdict::Doubtful),
            None => self.drift_apart(a, b, vague_guards).then_some(Verdict::Changes),
        }
    }

    /// Whether `a - b` follows a counter that nothing holds back, and otherwise only the data.
    fn drift_apart(&mut self, a: Size, b: Size, vague_guards: u32) -> bool {
        let difference = self.subtract(a, b);
        let runs_freely = |symbol: Symbol| self.runs_freely(symbol, vague_guards);
        let symbols = || self.symbols_in(difference);
        symbols().any(runs_freely)
            && symbols().all(|symbol| self[symbol].role == Role::Given || runs_freely(symbol))
    }

    fn runs_freely(&self, symbol: Symbol, vague_guards: u32) -> bool {
        let Definition { role, bounds, limits, .. } = &self[symbol];
        *role == Role::Counter { finishes: true, vague_guards }
            && limits.is_empty()
            && bounds.lower != bounds.upper
    }

    /// Whether an index's excess over its limit is above 0 for all but a counter's first value.
    fn fits_only_at_first(&mut self, excess: Size, counter: Symbol) -> bool {
        let first = self[counter].bounds.lower;
        let at_first = first.and_then(|first| self.substitute(excess, counter, first));
        self.split(excess, counter).is_some_and(|(slope, _)| self.at_most(Size::ONE, slope))
            && at_first.is_some_and(|excess| self.at_most(Size::ZERO, excess))
    }

    /// Whether it is an element of an array of zeros and ones, and nothing shows it to be 1.
    pub fn may_be_zero_of_binary(&mut self, size: Size) -> bool {
        let is_binary = |symbol: Symbol| {
            let Definition { role, bounds, .. } = &self[symbol];
            (*role, bounds.lower, bounds.upper) == (Role::Ranged, Some(Size::ZERO), Some(Size::ONE))
        };
        self.as_symbol(size).is_some_and(is_binary) && !self.at_most(Size::ONE, size)
    }

    fn is_within(&mut self, index: Size, direction: Direction, limit: Size) -> bool {
        if direction == Direction::Up {
            self.at_most(index, limit)
        } else {
            self.at_most(limit, index)
        }
    }

    /// Whether the index passes the limit in this direction. `vague_guards` counts the guards in
    /// force whose effect on loop variables is not understood.
    pub fn weigh_index(
        &mut self,
        mut index: Size,
        direction: Direction,
        mut limit: Size,
        vague_guards: u32,
    ) -> Option<Reach> {
        if self.is_within(index, direction, limit) {
            return None;
        }
        let (mut through, mut is_attained) = (None, true);
        let size = limit;
        let beyond = if direction == Direction::Up { 1 } else { -1 };
        for _ in 0..MOST_STEPS {
            if is_attained && self.is_within(limit.plus(beyond), direction, index) {
                return Some(Reach { verdict: Verdict::Fails, index, limit, through });
            }
            let excess = self.subtract(index, limit);
            let varies =
                |symbol: &Symbol| matches!(self[*symbol].role, Role::Counter { .. } | Role::Ranged);
            let Some(symbol) = self.symbols_in(excess).filter(varies).max() else { break };
            if is_attained
                && direction == Direction::Up
                && self.symbols_in(size).any(|each| each == symbol)
                && self.runs_freely(symbol, vague_guards)
                && self.fits_only_at_first(excess, symbol)
            {
                return Some(Reach { verdict: Verdict::Changes, index, limit: size, through });
            }
            let (slope, _) = self.split(excess, symbol)?;
            let falls = self.at_most(slope, Size::ZERO);
            if !falls && !self.at_most(Size::ZERO, slope) {
                return None;
            }
            let bound = self.tightest(symbol, direction.reversed_if(falls))?;
            is_attained &= self[symbol].role == Role::Counter { finishes: true, vague_guards };
            index = self.substitute(index, symbol, bound)?;
            limit = self.substitute(limit, symbol, bound)?;
            through = Some(symbol);
        }
        let is_doubtful = direction == Direction::Up && self.unrelated(index, limit).is_some();
        is_doubtful.then_some(Reach { verdict: Verdict::Doubtful, index, limit, through })
    }

    /// The symbol's strictest bound in a direction, if one is provably the strictest.
    fn tightest(&mut self, symbol: Symbol, direction: Direction) -> Option<Size> {
        let is_unclear = self.latest_limits(symbol).any(|limit| limit == Limit::Unclear(direction));
        if is_unclear || self.latest_limits(symbol).count() < self[symbol].limits.len() {
            return None;
        }
        self[symbol].bounds.toward(direction)?;
        let bounds = self.bounds_toward(symbol, direction);
        let mut candidates = bounds.iter().copied();
        candidates
            .find(|&bound| bounds.iter().all(|&other| self.is_within(bound, direction, other)))
    }
}
