//! Silencing codes and making them errors.

use std::str::FromStr;

use stan_diagnostics::{Code, Diagnostic, Group, Severity};

use crate::catalogue;

/// A code or a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selector {
    Code(&'static Code),
    Group(Group),
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(name: &str) -> Result<Selector, String> {
        let groups = Group::ALL.map(|group| (group.name(), Selector::Group(group)));
        let all = || catalogue::codes().map(|code| (code.name, Selector::Code(code))).chain(groups);
        if let Some((_, selector)) = all().find(|&(known, _)| known == name) {
            return Ok(selector);
        }
        let distances = all().map(|(known, _)| (strsim::osa_distance(known, name), known));
        Err(match distances.min().filter(|&(distance, _)| distance <= name.len() / 3) {
            Some((_, near)) => format!("`{name}` is no code or group; did you mean `{near}`?"),
            None => format!("`{name}` is no code or group; `stan-ls explain` lists them"),
        })
    }
}

impl Selector {
    pub fn selects(self, code: &Code) -> bool {
        match self {
            Selector::Code(own) => own.name == code.name,
            Selector::Group(group) => group == code.group,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub allow: Vec<Selector>,
    pub deny: Vec<Selector>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ruling {
    Allow,
    Deny,
}

impl Policy {
    /// A code outranks its group, and denying outranks allowing. Denying a group leaves its hints.
    pub(crate) fn ruling(&self, finding: &Diagnostic) -> Option<Ruling> {
        let (code, group) = (Selector::Code(finding.code), Selector::Group(finding.code.group));
        let denies_group = self.deny.contains(&group) && finding.severity == Severity::Warning;
        let rulings = [
            (self.deny.contains(&code), Ruling::Deny),
            (self.allow.contains(&code), Ruling::Allow),
            (denies_group, Ruling::Deny),
            (self.allow.contains(&group), Ruling::Allow),
        ];
        rulings.into_iter().find_map(|(applies, ruling)| applies.then_some(ruling))
    }
}
