//! Signs that two sizes are made to fit by the code that writes the data. With one, a doubt is a
//! hint, and the check with data has the last word.

use rustc_hash::FxHashMap;
use stan_diagnostics::{Diagnostic, Severity, Span};

use crate::findings::Finding;

#[derive(Clone, Copy)]
pub enum Excuse {
    /// It is under a switch in the data, so the sizes need to fit only where that is on.
    Optional,
    /// A declared bound need not be reached.
    LooseBound,
    /// The size is there only to give the length of one container in the data.
    OwnLength,
    /// No one slip explains all the places where the two sizes meet.
    Habitual,
}

impl Excuse {
    pub fn apply(self, diagnostic: &mut Diagnostic) {
        let reason = match self {
            Excuse::Optional => "The data may turn this branch off",
            Excuse::LooseBound => "The data may stay below the declared bound",
            Excuse::OwnLength => "The data may give one length under two names",
            Excuse::Habitual => "The program treats the two alike in several places",
        };
        if diagnostic.severity == Severity::Warning {
            diagnostic.severity = Severity::Hint;
            diagnostic.help = diagnostic.help.take().map(|help| format!("{help}. {reason}"));
        }
    }
}

/// Excuses the doubts about a pair of sizes that have neither a declaration nor a place in common.
pub fn excuse_habits(findings: &mut [Finding]) {
    let pair = |finding: &Finding| finding.pair.map(|(a, b)| (a.min(b), a.max(b)));
    let mut shared: FxHashMap<_, Vec<Span>> = FxHashMap::default();
    for (finding, pair) in findings.iter().filter_map(|each| Some((each, pair(each)?))) {
        let written = finding.cause.iter().filter_map(|(_, written)| *written);
        let own: Vec<Span> = written.chain([finding.diagnostic.span]).collect();
        shared.entry(pair).or_insert_with(|| own.clone()).retain(|span| own.contains(span));
    }
    for finding in findings {
        if pair(finding).is_some_and(|pair| shared[&pair].is_empty()) {
            Excuse::Habitual.apply(&mut finding.diagnostic);
        }
    }
}
