//! The Stan functions that a translation may need, from `helpers.stan` and `families.stan`.

use std::collections::BTreeMap;

use super::Distribution;

/// Definitions with an empty line between them.
const HELPERS: &str = include_str!("helpers.stan");
/// Patterns for any distribution `NAME`, whose arguments are `PARAMETERS` and are passed on as
/// `ARGUMENTS`. Its values are a `VALUE`, and its log density ends in `DENSITY`.
const FAMILIES: &str = include_str!("families.stan");

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.trim_start().starts_with("//"))
}

/// The functions that a text calls, and its distributions without their endings.
fn calls(text: &str) -> impl Iterator<Item = &str> {
    let heads = code_lines(text).flat_map(|line| line.split_inclusive('('));
    heads.filter_map(|head| words(head.strip_suffix('(')?).last())
}

pub struct Helpers {
    by_name: BTreeMap<String, Vec<String>>,
}

impl Helpers {
    pub fn new() -> Helpers {
        let mut helpers = Helpers { by_name: BTreeMap::new() };
        HELPERS.replace('\r', "").split("\n\n").for_each(|definition| helpers.add(definition));
        helpers
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Offers a function, or another overload of one.
    pub fn add(&mut self, definition: &str) {
        let name = calls(definition).next().unwrap_or_default();
        let overloads = self.by_name.entry(name.to_owned()).or_default();
        if !overloads.iter().any(|known| known == definition.trim()) {
            overloads.push(definition.trim().to_owned());
        }
    }

    /// Offers the quantiles, truncated draws and so on of a distribution, where it has none of its own.
    pub fn add_family(&mut self, of: &Distribution) {
        let (name, passed) = of.stan;
        let letters: Vec<char> = of.arguments().map(|(_, letter)| letter).collect();
        let positions =
            passed.split('$').skip(1).map(|rest| usize::from(rest.as_bytes()[0] - b'0'));
        let positions: Vec<usize> = positions.collect();
        let kinds = positions.iter().map(|&at| if letters[at] == 'i' { "int" } else { "real" });
        let (parameters, arguments): (Vec<_>, Vec<_>) =
            kinds.zip('a'..).map(|(kind, own)| (format!("{kind} {own}"), own.to_string())).unzip();
        let (value, density) = if of.is_discrete() { ("int", "lpmf") } else { ("real", "lpdf") };
        let [least, most] = of.support.map(|end| match end {
            super::End::At(at) => Some(format!("{at}")),
            super::End::Argument(at) => {
                positions.iter().position(|&own| own == at).map(|at| arguments[at].clone())
            }
            _ => None,
        });
        let text = (FAMILIES.replace('\r', "").replace("NAME", name))
            .replace("PARAMETERS", &parameters.join(", "))
            .replace("ARGUMENTS", &arguments.join(", "))
            .replace("LEAST", least.as_deref().unwrap_or("negative_infinity()"))
            .replace("MOST", most.as_deref().unwrap_or("positive_infinity()"))
            .replace("VALUE", value)
            .replace("DENSITY", density);
        for definition in text.split("\n\n") {
            let is_for_others =
                definition.contains(if of.is_discrete() { "@real" } else { "@int" });
            let definition = definition.replace(" @real", "").replace(" @int", "");
            if !is_for_others
                && calls(&definition).next().is_some_and(|own| !self.by_name.contains_key(own))
            {
                self.add(&definition);
            }
        }
    }

    /// The definitions that a program needs, each after those that it calls.
    pub fn needed_by(&mut self, program: &str) -> Vec<String> {
        let mut needed = Vec::new();
        for call in calls(program) {
            // `~` and its truncation name a distribution without its endings.
            let is_stated = |ending: &&str| {
                let has = |line: &str| line.contains(&format!("~ {call}("));
                let is_tail = ending.ends_with("cdf");
                self.by_name.contains_key(&format!("{call}{ending}"))
                    && code_lines(program)
                        .any(|line| has(line) && (!is_tail || line.contains(" T[")))
            };
            let endings: Vec<&str> =
                ["_lpdf", "_lpmf", "_lcdf", "_lccdf"].into_iter().filter(is_stated).collect();
            for ending in endings.into_iter().chain([""]) {
                for definition in
                    self.by_name.remove(&format!("{call}{ending}")).unwrap_or_default()
                {
                    needed.extend(self.needed_by(&definition));
                    needed.push(definition);
                }
            }
        }
        needed
    }
}
