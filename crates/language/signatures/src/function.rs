//! Looking functions and distributions up by name.

use std::borrow::Cow;
use std::fmt;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::entry::Entry;
use crate::overload::Overload;
use crate::{
    Distribution, Domain, Form, Increasing, Signature, Suffix, Trait, Variadic, distribution_of,
    parse, table,
};

const REFERENCE: &str = "https://mc-stan.org/docs/functions-reference";

/// A built-in function with all its overloads.
pub struct Function {
    name: Cow<'static, str>,
    place: &'static str,
    source: Source,
    overloads: OnceLock<Vec<Overload>>,
}

enum Source {
    Entry(&'static Entry),
    Distribution(&'static Distribution, Suffix),
}

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let new = |name, place, source| Function { name, place, source, overloads: OnceLock::new() };
    let mut functions = Vec::new();
    for section in table::FUNCTIONS.iter().copied().flatten() {
        let plain =
            |entry: &'static Entry| new(entry.name.into(), section.place, Source::Entry(entry));
        functions.extend(section.items.iter().map(plain));
    }
    for section in table::DISTRIBUTIONS.iter().copied().flatten() {
        for distribution in section.items {
            for &suffix in distribution.suffixes {
                let name = [distribution.name, suffix.text()].concat().into();
                functions.push(new(
                    name,
                    section.place,
                    Source::Distribution(distribution, suffix),
                ));
            }
        }
    }
    functions
});

static BY_NAME: LazyLock<FxHashMap<&str, &Function>> =
    LazyLock::new(|| functions().map(|function| (function.name(), function)).collect());

/// Each `_lpdf` or `_lpmf` function, by its name without that suffix.
static DENSITIES: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
    let keyed = |function: &'static Function| Some((distribution_of(function.name())?, function));
    functions().filter_map(keyed).collect()
});

/// Every function, without the `_lupdf` and `_lupmf` spellings.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter()
}

/// A name in `_lupdf` or `_lupmf` gives its `_lpdf` or `_lpmf` function.
pub fn function(name: &str) -> Option<&'static Function> {
    match distribution_of(name) {
        Some(stem) => {
            density(stem).filter(|found| found.name.ends_with("pdf") == name.ends_with("pdf"))
        }
        None => BY_NAME.get(name).copied(),
    }
}

pub(crate) fn density(distribution: &str) -> Option<&'static Function> {
    DENSITIES.get(distribution).copied()
}

pub fn distributions() -> impl Iterator<Item = &'static Distribution> {
    table::DISTRIBUTIONS.iter().copied().flatten().flat_map(|section| section.items)
}

/// By the name that follows `~`.
pub fn distribution(name: &str) -> Option<&'static Distribution> {
    Some(density(name)?.distribution()?.0)
}

impl Function {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One line of Markdown.
    pub fn description(&self) -> Cow<'static, str> {
        match self.source {
            Source::Entry(entry) => entry.description.into(),
            Source::Distribution(distribution, suffix) => {
                format!("{}. {}", suffix.meaning(), distribution.description).into()
            }
        }
    }

    /// Where the Stan Functions Reference documents it.
    pub fn url(&self) -> String {
        match self.place.split_once('#') {
            Some((page, anchor)) => format!("{REFERENCE}/{page}.html#{anchor}"),
            None => format!("{REFERENCE}/{}.html", self.place),
        }
    }

    pub fn distribution(&self) -> Option<(&'static Distribution, Suffix)> {
        match self.source {
            Source::Distribution(distribution, suffix) => Some((distribution, suffix)),
            Source::Entry(_) => None,
        }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        match (&self.source, wanted) {
            (Source::Entry(entry), Trait::Elementwise) if entry.family.is_elementwise => true,
            (Source::Entry(entry), _) => entry.traits.contains(&wanted),
            // A quantile function gives one quantile for each element.
            (Source::Distribution(_, suffix), Trait::Elementwise) => *suffix == Suffix::Qf,
            (Source::Distribution(distribution, suffix), Trait::GivesPositions) => {
                *suffix == Suffix::Rng && distribution.is_categorical()
            }
            (Source::Distribution(distribution, _), _) => distribution.is(wanted),
        }
    }

    pub fn increasing(&self) -> Option<Increasing> {
        match self.source {
            Source::Entry(entry) => entry.increasing,
            Source::Distribution(..) => None,
        }
    }

    /// Where its real results lie, if that is known.
    pub fn range(&self) -> Option<Domain> {
        match self.source {
            Source::Entry(entry) => entry.range.or(entry.increasing.map(|it| it.onto)),
            Source::Distribution(..) => None,
        }
    }

    /// Such a function has forms to show but no signatures: its arguments depend on the function
    /// that it is given, so the type checker has a rule for it.
    pub fn is_variadic(&self) -> bool {
        self.variadic().is_some()
    }

    pub fn variadic(&self) -> Option<Variadic> {
        match self.source {
            Source::Entry(entry) => entry.variadic,
            Source::Distribution(..) => None,
        }
    }

    /// A few lines that sum up its overloads.
    pub fn forms(&self) -> Vec<Form> {
        self.lines(true).iter().map(|line| Form::of_line(&self.name, line)).collect()
    }

    /// Every concrete signature; some functions have a thousand.
    pub fn signatures(&'static self) -> impl Iterator<Item = Signature> {
        self.overloads().iter().flat_map(Overload::expand)
    }

    fn lines(&self, for_display: bool) -> Vec<String> {
        match self.source {
            Source::Entry(entry) => entry.lines(for_display),
            Source::Distribution(distribution, suffix) => distribution.lines(suffix),
        }
    }

    pub(crate) fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| {
            let mut overloads = Vec::new();
            if !self.is_variadic() {
                self.lines(false).iter().for_each(|line| parse::overloads(line, &mut overloads));
            }
            overloads
        })
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
