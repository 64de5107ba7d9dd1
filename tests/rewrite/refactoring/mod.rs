//! The editor's refactorings.

mod examples;
mod generated;
mod predictions;

use stan_diagnostics::{Span, TextRange, TextSize};
use stan_project::{Analysis, Workspace, apply_edits};

use crate::support::Folder;

/// A refactoring's title, and the new program or the reason for a refusal.
type Offer = (String, Result<String, String>);

struct Source {
    text: String,
    analysis: Analysis,
}

impl Source {
    fn new(text: &str) -> Source {
        let folder = Folder::with(&[("model.stan", text)]);
        let analysis = Workspace::default().analyse(&folder.path("model.stan")).unwrap();
        assert!(!analysis.front.has_errors(), "{text}\n{:?}", analysis.front.diagnostics);
        Source { text: text.to_owned(), analysis }
    }

    fn offers(&self, selection: TextRange) -> Vec<Offer> {
        let Analysis { front, .. } = &self.analysis;
        let selection = Span::new(front.root, selection);
        let offers = stan_rewrite::refactorings(front, self.analysis.sizes(), selection);
        let applied = |(_, stan_rewrite::Rewrite { title, edits })| {
            let edited = edits.map(|edits| apply_edits(&self.text, &edits));
            (title, edited.map_err(|refusal| refusal.message))
        };
        offers.into_iter().map(applied).collect()
    }
}

/// The offer whose title starts so. The program has `$` at the cursor, or at both ends of a selection.
fn offer(marked: &str, title: &str) -> Option<Offer> {
    let (start, end) = (marked.find('$').unwrap(), marked.rfind('$').unwrap());
    let [start, end] = [start, start.max(end.saturating_sub(1))].map(|at| TextSize::new(at as u32));
    let offers = Source::new(&marked.replace('$', "")).offers(TextRange::new(start, end));
    offers.into_iter().find(|offer| offer.0.starts_with(title))
}
