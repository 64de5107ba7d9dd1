//! The Stan programs inside other files: chunks and fences of Markdown, strings of R and Python,
//! and the cells of notebooks.
//!
//! [`Host::programs`] cuts each one out, without its margin and escapes. A [`Program`] takes places
//! and edits back to the host.

mod excerpt;
mod margin;
mod markdown;
mod notebook;
mod program;
mod quoting;
mod script;
#[cfg(test)]
mod tests;
mod whole;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use crate::excerpt::Excerpt;
pub use crate::excerpt::Replacement;
pub use crate::program::Program;

/// A kind of file that may hold programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// R Markdown and Quarto too.
    Markdown,
    R,
    Python,
    Notebook,
}

/// A program before it has a name that no other has.
struct Found {
    name: Option<String>,
    excerpt: Arc<Excerpt>,
    is_string: bool,
}

impl Host {
    pub fn of(path: &Path) -> Option<Host> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "rmd" | "rmarkdown" | "qmd" | "md" | "markdown" => Some(Host::Markdown),
            "r" => Some(Host::R),
            "py" => Some(Host::Python),
            "ipynb" => Some(Host::Notebook),
            _ => None,
        }
    }

    /// By the name that an editor, a chunk or a notebook gives a language.
    pub fn of_language(name: &str) -> Option<Host> {
        match name.to_ascii_lowercase().as_str() {
            "markdown" | "quarto" | "rmd" | "rmarkdown" => Some(Host::Markdown),
            "r" => Some(Host::R),
            "python" => Some(Host::Python),
            _ => None,
        }
    }

    /// In the order of the text.
    pub fn programs(self, text: &Arc<str>) -> Vec<Program> {
        let mut found = Vec::new();
        self.search(&Excerpt::whole(text.clone()), &mut found);
        let (mut taken, mut repeats) = (HashSet::new(), HashMap::<String, usize>::new());
        let named = |(index, Found { name, excerpt, is_string }): (usize, Found)| {
            let wanted = name.map_or_else(|| (index + 1).to_string(), |name| fit_for_path(&name));
            let mut name = wanted.clone();
            while !taken.insert(name.clone()) {
                let count = repeats.entry(wanted.clone()).or_insert(1);
                *count += 1;
                name = format!("{wanted}-{count}");
            }
            Program { name, is_string, excerpt }
        };
        found.into_iter().enumerate().map(named).collect()
    }

    fn search(self, text: &Arc<Excerpt>, found: &mut Vec<Found>) {
        match self {
            Host::Markdown => markdown::search(text, found),
            Host::R => script::search(text, quoting::Dialect::R, found),
            Host::Python if notebook::search_magic(text, found) => {}
            Host::Python => script::search(text, quoting::Dialect::Python, found),
            Host::Notebook => notebook::search(text, found),
        }
    }
}

fn fit_for_path(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter), "-")
}
