//! The rows of the table.

use crate::{Domain, Increasing, Trait, Variadic};

/// What one section of the Stan Functions Reference documents.
pub(crate) struct Section<T: 'static> {
    /// The page without `.html`, then `#` and the anchor if there is one.
    pub place: &'static str,
    pub items: &'static [T],
}

pub(crate) const fn section<T>(place: &'static str, items: &'static [T]) -> Section<T> {
    Section { place, items }
}

/// Overloads that many functions share, with `$1`, `$2`… for the argument names.
pub(crate) struct Family {
    pub lines: &'static [&'static [&'static str]],
    /// What people are shown in their place, if anything.
    pub shown: &'static [&'static str],
    pub is_elementwise: bool,
}

pub(crate) struct Entry {
    pub name: &'static str,
    pub description: &'static str,
    pub family: &'static Family,
    /// The family's argument names, separated by spaces.
    pub names: &'static str,
    pub lines: &'static [&'static str],
    /// Where this is present, `lines` are only for display.
    pub variadic: Option<Variadic>,
    pub traits: &'static [Trait],
    pub increasing: Option<Increasing>,
    /// Where its results lie, unless `increasing` says so.
    pub range: Option<Domain>,
}

pub(crate) const fn entry(
    name: &'static str,
    description: &'static str,
    lines: &'static [&'static str],
) -> Entry {
    let family = &const { Family::new(&[]) };
    Entry {
        name,
        description,
        family,
        names: "",
        lines,
        variadic: None,
        traits: &[],
        increasing: None,
        range: None,
    }
}

pub(crate) const fn variadic(
    kind: Variadic,
    name: &'static str,
    description: &'static str,
    lines: &'static [&'static str],
) -> Entry {
    Entry { variadic: Some(kind), ..entry(name, description, lines) }
}

impl Family {
    pub const fn new(lines: &'static [&'static [&'static str]]) -> Family {
        Family { lines, shown: &[], is_elementwise: false }
    }

    pub const fn elementwise(
        lines: &'static [&'static [&'static str]],
        shown: &'static [&'static str],
    ) -> Family {
        Family { lines, shown, is_elementwise: true }
    }

    pub const fn entry(
        &'static self,
        name: &'static str,
        names: &'static str,
        description: &'static str,
    ) -> Entry {
        Entry { family: self, names, ..entry(name, description, &[]) }
    }
}

impl Entry {
    /// Adds overloads to those of the family.
    pub const fn and(self, lines: &'static [&'static str]) -> Entry {
        Entry { lines, ..self }
    }

    pub const fn is(self, traits: &'static [Trait]) -> Entry {
        Entry { traits, ..self }
    }

    pub const fn within(self, range: Domain) -> Entry {
        Entry { range: Some(range), ..self }
    }

    pub const fn increases(
        self,
        from: Domain,
        onto: Domain,
        inverse: Option<&'static str>,
    ) -> Entry {
        Entry { increasing: Some(Increasing { from, onto, inverse }), ..self }
    }

    pub fn lines(&self, for_display: bool) -> Vec<String> {
        let shown = [self.family.shown];
        let groups = if for_display && !shown[0].is_empty() { &shown } else { self.family.lines };
        let with_names = |line: &&str| {
            let names = self.names.split(' ').zip(1..);
            names.fold(line.to_string(), |line, (name, n)| line.replace(&format!("${n}"), name))
        };
        let shared = groups.iter().copied().flatten().map(with_names);
        shared.chain(self.lines.iter().map(|line| line.to_string())).collect()
    }
}
