//! The findings. A *doubt* is a requirement that holds only if two unrelated sizes happen to agree.
//! Doubts are kept until the whole program has shown which are worth reporting.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::{Diagnostic, Severity, Span};
use stan_program::{BlockKind, Origin, VariableId};

use crate::Values;
use crate::arithmetic::Size;
use crate::excuses::{Excuse, excuse_habits};
use crate::symbols::{Symbol, Symbols, Term};

/// What would have to be true for a warning to be needless.
#[derive(Clone, Copy, Debug)]
pub enum Doubt {
    Equal(Size, Size),
    AtMost {
        index: Size,
        limit: Size,
        /// Whether a loop or a declared range takes the index there.
        is_swept: bool,
        /// The container, where it is transformed data.
        filled: Option<VariableId>,
    },
}

#[derive(Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    pub doubt: Option<Doubt>,
    /// Where it goes wrong, which is inside a function if the diagnostic is on a call.
    pub site: Span,
    pub cause: Cause,
    /// For a doubt, the two unrelated sizes that would have to agree.
    pub pair: Option<(Symbol, Symbol)>,
    /// Whether it is only about the lengths of containers in the `data` block.
    pub is_about_data: bool,
}

/// What makes two findings the same mistake: the sizes, and where they were written.
pub type Cause = [(Size, Option<Span>); 2];

#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    worst: FxHashMap<Cause, Severity>,
    /// How many declarations use each size.
    declared_sizes: FxHashMap<Size, u32>,
    data_sizes: FxHashSet<Size>,
    counted: FxHashSet<Size>,
    /// The transformed data of one size that are indexed up to another.
    swept: FxHashMap<(Size, Size), FxHashSet<VariableId>>,
    /// Pairs that the program treats as a smaller and a larger size.
    ordered: FxHashSet<(Symbol, Symbol)>,
}

impl Findings {
    pub fn note_size(&mut self, size: Size, origin: Origin) {
        *self.declared_sizes.entry(size).or_default() += 1;
        if origin == Origin::Block(BlockKind::Data) {
            self.data_sizes.insert(size);
        }
    }

    /// Notes a size that the program counts up to, with a loop or a declared bound.
    pub fn note_count(&mut self, size: Size) {
        self.counted.insert(size);
    }

    /// Notes a sum that the program expects not to be negative.
    pub fn note_order(&mut self, terms: &[Term]) {
        for (smaller, _) in terms.iter().filter(|(_, times)| *times < 0) {
            let larger = terms.iter().filter(|(_, times)| *times > 0);
            self.ordered.extend(larger.map(|(larger, _)| (*smaller, *larger)));
        }
    }

    /// Whether this is the first, or the first certain, sign of a mistake.
    pub fn is_new(&mut self, cause: Cause, severity: Severity) -> bool {
        let is_new = self.worst.get(&cause).is_none_or(|&worst| severity < worst);
        if is_new {
            self.worst.insert(cause, severity);
        }
        is_new
    }

    pub fn push(&mut self, finding: Finding) {
        if let Some(Doubt::AtMost { index, limit, filled: Some(container), .. }) = finding.doubt {
            self.swept.entry((index, limit)).or_default().insert(container);
        }
        self.list.push(finding);
    }

    fn is_worth_raising(&self, finding: &Finding) -> bool {
        let Some(Doubt::AtMost { index, limit, is_swept, .. }) = finding.doubt else {
            return true;
        };
        let is_a_size = self.declared_sizes.contains_key(&index);
        // An index that stops short of a size, in a container whose size the data give for that
        // purpose alone, is how a precomputed size such as `K - 1` looks.
        let may_be_precomputed =
            index.constant != limit.constant && !self.data_sizes.contains(&limit);
        // So does a size that is never counted to, while several of its containers are filled alike.
        let is_alias = !self.data_sizes.contains(&limit)
            && !self.counted.contains(&limit)
            && self.swept.get(&(index, limit)).is_some_and(|containers| containers.len() > 1);
        !finding.pair.is_some_and(|pair| self.ordered.contains(&pair))
            && !is_alias
            && (is_a_size || (is_swept && !may_be_precomputed))
    }

    fn has_own_length(&self, finding: &Finding) -> bool {
        let is_own =
            |size| self.declared_sizes.get(&size) == Some(&1) && !self.counted.contains(&size);
        finding.is_about_data
            && match finding.doubt {
                Some(Doubt::Equal(a, b)) => is_own(a) || is_own(b),
                Some(Doubt::AtMost { limit, .. }) => is_own(limit),
                None => false,
            }
    }

    pub fn finish(mut self) -> Vec<Finding> {
        let mut list = std::mem::take(&mut self.list);
        list.retain(|finding| self.is_worth_raising(finding));
        excuse_habits(&mut list);
        for finding in list.iter_mut().filter(|finding| self.has_own_length(finding)) {
            Excuse::OwnLength.apply(&mut finding.diagnostic);
        }
        // `x[n]` and `x[n - 1]` in one loop raise one doubt, and a warning outranks a hint.
        list.sort_by_key(|finding| finding.diagnostic.severity == Severity::Hint);
        let (mut raised, mut causes) = (FxHashSet::default(), FxHashSet::default());
        list.retain(|finding| match finding.doubt {
            Some(Doubt::AtMost { .. }) => {
                raised.insert((finding.pair, finding.diagnostic.related.clone()))
            }
            Some(Doubt::Equal(..)) => causes.insert(finding.cause),
            None => true,
        });
        // A function that is wrong for any arguments is reported once, inside, and not at its calls.
        let is_direct = |finding: &Finding| finding.site == finding.diagnostic.span;
        let direct: FxHashSet<Span> =
            list.iter().filter(|each| is_direct(each)).map(|each| each.site).collect();
        let failing: FxHashSet<Span> =
            list.iter().filter(|each| each.diagnostic.is_error()).map(|each| each.site).collect();
        list.retain(|finding| is_direct(finding) || !direct.contains(&finding.site));
        for finding in list.iter_mut().filter(|each| is_direct(each) && each.doubt.is_none()) {
            if failing.contains(&finding.site) {
                finding.diagnostic.severity = Severity::Error;
            }
        }
        list.sort_by_key(|finding| {
            (finding.diagnostic.span.file, finding.diagnostic.span.range.start())
        });
        list
    }
}

impl Finding {
    /// The diagnostic in the light of known values.
    pub fn given(&self, symbols: &Symbols, values: Values) -> Option<Diagnostic> {
        let mut diagnostic = self.diagnostic.clone();
        if let Some(doubt @ (Doubt::Equal(a, b) | Doubt::AtMost { index: a, limit: b, .. })) =
            self.doubt
            && let Some((a, b)) = symbols.evaluate(a, values).zip(symbols.evaluate(b, values))
        {
            if a == b || (a < b && matches!(doubt, Doubt::AtMost { .. })) {
                return None;
            }
            diagnostic.message += &format!(" ({a} and {b} in the data)");
        }
        Some(diagnostic)
    }
}
