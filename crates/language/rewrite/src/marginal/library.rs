//! The Stan functions that sum over a chain or a network, and recover its states.

use crate::draft::Draft;

/// The most cells that one sum over a network may fill, which takes a few gigabytes to trace.
pub const MOST_CELLS: u32 = 10_000_000;

/// It keeps CmdStan's gradient from being NaN. Our own engine needs no such help, and is quicker
/// without the comparison.
const NO_PATH: &str = "max(paths) == negative_infinity() ? negative_infinity() : ";

/// Functions whose names share a prefix that none of the user's names has.
pub struct Library {
    usual: &'static str,
    prefix: String,
    source: &'static str,
}

impl Library {
    pub fn for_chains(draft: &Draft) -> Library {
        Library::new(draft, "chain", include_str!("chain.stanfunctions"))
    }

    pub fn for_networks(draft: &Draft) -> Library {
        Library::new(draft, "network", include_str!("network/network.stanfunctions"))
    }

    fn new(draft: &Draft, usual: &'static str, source: &'static str) -> Library {
        let words = stan_syntax::tokenize(source).map(|(_, range)| &source[range]);
        let roles: Vec<&str> = words.filter_map(|word| word.strip_prefix(usual)).collect();
        let numbered = (2..).map(|number| format!("{usual}{number}"));
        let prefix = (std::iter::once(usual.to_owned()).chain(numbered))
            .find(|prefix| roles.iter().all(|role| !draft.is_taken(&format!("{prefix}{role}"))))
            .expect("the names have no end");
        Library { usual, prefix, source }
    }

    pub fn name(&self, role: &str) -> String {
        format!("{}_{role}", self.prefix)
    }

    pub fn definitions(&self, draft: &Draft) -> String {
        let mut renamed = self.source.replace(&format!("{}_", self.usual), &self.name(""));
        if draft.is_translation {
            renamed = renamed.replace(NO_PATH, "");
        }
        renamed.replace("MOST_CELLS", &MOST_CELLS.to_string())
    }
}
