//! The record of one evaluation: how the log density was put together from densities and data.

use smallvec::SmallVec;
use stan_autodiff::Real;
use stan_diagnostics::Span;
use stan_signatures::Distribution;
use stan_value::Value;

use super::reads::Reads;

/// A number's position in the ledger.
pub(crate) type Tag = usize;

/// The tag of a number that holds no density and reads no observed element.
pub(crate) const PLAIN: Tag = 0;

/// The position of the scope that is in no loop.
pub(crate) const OUTERMOST: usize = 0;

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub value: Real,
    pub tag: Tag,
}

#[derive(Clone)]
pub(crate) struct Ledger {
    pub entries: Vec<Entry>,
    pub densities: Vec<Density>,
    pub scopes: Vec<Scope>,
    /// What statements added to the target, each with its position among the evaluator's terms.
    pub additions: Vec<(usize, Operand)>,
    /// Whether the value of one density was an argument of another.
    pub nests_densities: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub reads: Reads,
    pub subject: Option<Subject>,
    pub contents: Contents,
    pub form: Form,
}

#[derive(Clone, Default)]
pub(crate) enum Form {
    /// It holds no density, and is not taken apart.
    #[default]
    Formula,
    Density(usize),
    /// Weights and what they multiply. `context` is what the weights and the branches around read.
    Sum {
        parts: SmallVec<[(Real, Operand); 2]>,
        context: Reads,
        addend: Option<Addend>,
    },
    /// Any other function of densities, such as a mixture.
    Mixed(Vec<Tag>),
    /// The result of `target()`.
    Target,
}

/// Where the program added a number as a whole: by `target +=` or `+=`, or as an element of a sum.
#[derive(Clone, Copy)]
pub(crate) struct Addend {
    pub statement: Span,
    pub scope: usize,
}

/// The element that a number would give a distribution to, if it stood left of `~`.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub variable: usize,
    pub element: usize,
    pub relation: Relation,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relation {
    Copy,
    /// The element plus something that does not read it, as a residual is.
    Shifted,
    Transformed,
}

/// The kinds of density in a number.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    /// The first of them.
    pub density: Option<usize>,
    /// An element that a density is about, and one that a tail is about.
    pub outcome: Option<usize>,
    pub tail_outcome: Option<usize>,
    pub has_prior: bool,
    /// As in `1 ~ bernoulli(p)`.
    pub has_fixed_outcome: bool,
}

/// One outcome's density or tail. A vectorised call has one for each row.
#[derive(Clone)]
pub(crate) struct Density {
    pub statement: Span,
    /// Absent for a user's own.
    pub distribution: Option<&'static Distribution>,
    pub tail: Option<Tail>,
    pub outcome: Value,
    pub arguments: Vec<Value>,
    /// The observed elements in the outcome, and the least direct of their relations to it.
    pub elements: SmallVec<[usize; 1]>,
    pub relation: Relation,
    /// What its arguments read, and what the branches around it do.
    pub given: Reads,
    pub control: Reads,
    pub is_guarded_by_parameter: bool,
    /// Those of its `T[ , ]`.
    pub bounds: [Real; 2],
}

pub(crate) const UNBOUNDED: [Real; 2] = [Real::NEG_INFINITY, Real::INFINITY];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tail {
    Lower,
    Upper,
}

/// A pass of a loop, or a call of a user's density of a container.
#[derive(Clone)]
pub(crate) struct Scope {
    pub outer: usize,
    /// The observed elements that the user's density is about.
    pub outcome: Vec<usize>,
}

impl Contents {
    fn add(&mut self, other: Contents) {
        self.density = self.density.or(other.density);
        self.outcome = self.outcome.or(other.outcome);
        self.tail_outcome = self.tail_outcome.or(other.tail_outcome);
        self.has_prior |= other.has_prior;
        self.has_fixed_outcome |= other.has_fixed_outcome;
    }
}

impl Default for Ledger {
    fn default() -> Ledger {
        Ledger {
            entries: vec![Entry::default()],
            densities: Vec::new(),
            scopes: vec![Scope { outer: OUTERMOST, outcome: Vec::new() }],
            additions: Vec::new(),
            nests_densities: false,
        }
    }
}

impl Ledger {
    pub fn push(&mut self, entry: Entry) -> Tag {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub fn element(&mut self, variable: usize, element: usize) -> Tag {
        let subject = Some(Subject { variable, element, relation: Relation::Copy });
        self.push(Entry { reads: Reads::of(variable, element), subject, ..Entry::default() })
    }

    pub fn holds_density(&self, tag: Tag) -> bool {
        self.entries[tag].contents.density.is_some()
    }

    /// Whether it would lose something by being taken as one formula.
    fn has_parts(&self, tag: Tag) -> bool {
        !matches!(self.entries[tag].form, Form::Formula)
    }

    pub fn reads(&self, tags: impl IntoIterator<Item = Tag>) -> Reads {
        let mut reads = Reads::default();
        tags.into_iter().for_each(|tag| reads.add(&self.entries[tag].reads));
        reads
    }

    /// Of several subjects the latest element is the one, since a series is conditioned on its past.
    fn subject_among(&self, tags: impl Iterator<Item = Tag>) -> Option<Subject> {
        tags.filter_map(|tag| self.entries[tag].subject).reduce(|first, second| {
            let prefers_second = match first.variable == second.variable {
                true => second.element > first.element,
                false => second.relation < first.relation,
            };
            if prefers_second { second } else { first }
        })
    }

    /// Any function of a few numbers.
    pub fn transformed(&mut self, tags: &[Tag]) -> Tag {
        let subject = self.subject_among(tags.iter().copied());
        let tag = self.function_of(tags, &Reads::default());
        self.entries[tag].subject =
            subject.map(|subject| Subject { relation: Relation::Transformed, ..subject });
        tag
    }

    /// Any function of these numbers and of the elements in `also`.
    pub fn function_of(&mut self, tags: &[Tag], also: &Reads) -> Tag {
        if also.is_empty() && tags.iter().all(|&tag| tag == PLAIN) {
            return PLAIN;
        }
        let mut entry =
            Entry { reads: self.reads(tags.iter().copied()).with(also), ..Entry::default() };
        let mixed: Vec<Tag> = tags.iter().copied().filter(|&tag| self.holds_density(tag)).collect();
        mixed.iter().for_each(|&tag| entry.contents.add(self.entries[tag].contents));
        if tags.iter().any(|&tag| matches!(self.entries[tag].form, Form::Target)) {
            entry.form = Form::Target;
        } else if !mixed.is_empty() {
            entry.form = Form::Mixed(mixed);
        }
        self.push(entry)
    }

    /// A weighted sum. One formula of the same elements stays one.
    pub fn sum(&mut self, parts: &[(Real, Operand)], context: &Reads) -> Tag {
        let tags = || parts.iter().map(|(_, part)| part.tag);
        if context.is_empty() && tags().all(|tag| tag == PLAIN) {
            return PLAIN;
        }
        let mut entry = Entry { reads: self.reads(tags()).with(context), ..Entry::default() };
        let reads_less = |tag: Tag| tag != PLAIN && self.entries[tag].reads != entry.reads;
        let differs = parts.len() > 1 && tags().any(reads_less);
        if differs || tags().any(|tag| self.has_parts(tag)) {
            tags().for_each(|tag| entry.contents.add(self.entries[tag].contents));
            entry.form = Form::Sum { parts: parts.into(), context: context.clone(), addend: None };
        }
        entry.subject = self.subject_among(tags()).map(|subject| {
            let mut readers = parts
                .iter()
                .filter(|(_, part)| self.entries[part.tag].reads.contains(subject.element));
            let is_added_once = readers.next().is_some_and(|(weight, _)| *weight == Real::ONE)
                && readers.count() == 0;
            let least = match (is_added_once, parts.len()) {
                (true, 1) => Relation::Copy,
                (true, _) => Relation::Shifted,
                _ => Relation::Transformed,
            };
            Subject { relation: subject.relation.max(least), ..subject }
        });
        self.push(entry)
    }

    /// `left * right`, which is a weighted sum where only one of them has parts.
    pub fn product(&mut self, left: Operand, right: Operand) -> Tag {
        let is_weight = |weight: Operand, other: Operand| {
            weight.tag == PLAIN || !self.has_parts(weight.tag) && self.holds_density(other.tag)
        };
        let (weight, part) = match (is_weight(left, right), is_weight(right, left)) {
            (true, _) => (left, right),
            (_, true) => (right, left),
            _ => return self.transformed(&[left.tag, right.tag]),
        };
        self.sum(&[(weight.value, part)], &self.reads([weight.tag]))
    }

    /// The same number, chosen or assigned according to the elements in `control`.
    pub fn controlled(&mut self, operand: Operand, control: &Reads) -> Tag {
        if control.is_empty() { operand.tag } else { self.sum(&[(Real::ONE, operand)], control) }
    }

    /// A number that is added as a whole, wherever `condition` is 1.
    pub fn addend(
        &mut self,
        operand: Operand,
        condition: Real,
        context: &Reads,
        addend: Addend,
    ) -> Operand {
        let Entry { reads, contents, .. } = &self.entries[operand.tag];
        let parts = SmallVec::from_slice(&[(condition, operand)]);
        let form = Form::Sum { parts, context: context.clone(), addend: Some(addend) };
        let entry = Entry { reads: reads.with(context), subject: None, contents: *contents, form };
        Operand { value: condition.select(operand.value, 0.0), tag: self.push(entry) }
    }
}
