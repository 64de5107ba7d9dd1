//! The programs that open documents are parts of, and what is known about each.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::{Diagnostic, FileId, Sources};
use stan_ide::{AnalysedProgram, DataFacts};
use stan_project::{Analysis, DataFindings, TableFormat};
use tower_lsp_server::ls_types::Uri;

use crate::data_checks::{DataCache, Ticket};
use crate::documents::Document;
use crate::places::{Places, file_of};
use crate::positions::Lines;
use crate::results::Results;
use crate::server::Server;

const MOST_USES_REMEMBERED: usize = 64;

pub struct Root {
    pub analysis: Analysis,
    is_outdated: bool,
    /// The check with data of this analysis, once it has been asked for.
    pub data_check: Option<Ticket>,
    pub with_data: Option<DataFindings>,
    /// Kept through edits, so that hints do not flicker.
    pub facts: DataFacts,
    pub data_cache: Arc<DataCache>,
    pub data_paths: Vec<PathBuf>,
    pub results: Results,
}

impl Root {
    pub fn sources(&self) -> &Sources {
        self.with_data.as_ref().map_or(&self.analysis.sources, |with_data| &with_data.sources)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checked().iter().chain(self.only_from_run())
    }

    /// What the last run found that checking does not.
    pub fn only_from_run(&self) -> impl Iterator<Item = &Diagnostic> {
        let is_new = |found: &&Diagnostic| {
            !self.checked().iter().any(|known| (known.code, known.span) == (found.code, found.span))
        };
        self.results.diagnostics.iter().filter(is_new)
    }

    fn checked(&self) -> &[Diagnostic] {
        self.with_data
            .as_ref()
            .map_or(&self.analysis.diagnostics, |with_data| &with_data.diagnostics)
    }

    pub fn contains(&self, path: &Path) -> bool {
        file_of(&self.analysis.sources, path).is_some()
    }

    pub fn has_table(&self) -> bool {
        self.data_paths.iter().any(|path| TableFormat::of(path).is_some())
    }

    pub fn model(&self) -> AnalysedProgram<'_> {
        AnalysedProgram::new(&self.analysis, self.checked(), &self.facts, self.results.estimates())
    }

    fn outdate(&mut self) {
        (self.is_outdated, self.data_check) = (true, None);
    }
}

/// One document as a part of one program.
pub struct View<'a> {
    pub root: &'a Root,
    pub model: AnalysedProgram<'a>,
    pub file: FileId,
    pub lines: Arc<Lines>,
    pub places: Places<'a>,
}

impl Server {
    /// Brings the analysis of a file as a whole program up to date.
    pub fn analyse(&mut self, path: &Path) -> Option<&mut Root> {
        if self.roots.get(path).is_none_or(|root| root.is_outdated) {
            let kept = |old: Root| (Some(old.analysis), old.facts, old.data_cache, old.results);
            let (facts, data_cache, results);
            (self.retired, facts, data_cache, results) =
                self.roots.remove(path).map(kept).unwrap_or_default();
            let analysis = self.workspace.analyse(path).ok()?;
            let mut root = Root {
                data_paths: self.workspace.data_paths(&analysis),
                analysis,
                is_outdated: false,
                data_check: None,
                with_data: None,
                facts,
                data_cache,
                results,
            };
            root.review_results();
            root.results.other_data.iter().for_each(|file| self.workspace.watch(file));
            self.roots.insert(path.to_owned(), root);
        }
        self.roots.get_mut(path)
    }

    /// The outermost programs that include a file, those used last and then the open ones first;
    /// or else the file itself.
    pub fn roots_of(&mut self, path: &Path) -> Vec<PathBuf> {
        let candidates = self.includers.candidates(path);
        if candidates.is_empty() {
            return vec![path.to_owned()];
        }
        let mut includers = Vec::from_iter(candidates);
        includers
            .retain(|includer| self.includes(includer, path) && !self.includes(path, includer));
        let mut roots = includers.clone();
        roots.retain(|inner| {
            !includers
                .iter()
                .any(|outer| self.includes(outer, inner) && !self.includes(inner, outer))
        });
        roots.sort_by_key(|root| {
            let last_use = self.used.iter().position(|used| used == root);
            Reverse((last_use, self.documents.contains_key(root)))
        });
        if roots.is_empty() { vec![path.to_owned()] } else { roots }
    }

    /// Open fragments that several programs share move to this one, if it is among them.
    pub fn note_use(&mut self, path: &Path) {
        if self.used.last().is_some_and(|last| last == path) {
            return;
        }
        self.used.retain(|other| other != path);
        self.used.drain(..self.used.len().saturating_sub(MOST_USES_REMEMBERED));
        self.used.push(path.to_owned());
        let is_elsewhere = |(fragment, open): (&PathBuf, &Document)| {
            open.root.as_ref().is_some_and(|root| root != fragment && root != path)
        };
        if self.documents.iter().any(is_elsewhere) {
            self.review_all();
            self.review_first(path);
            self.refresh_views();
        }
    }

    fn includes(&mut self, outer: &Path, inner: &Path) -> bool {
        self.analyse(outer).is_some_and(|root| root.contains(inner))
    }

    /// The program that an open Stan document is shown as a part of, with its analysis up to date.
    pub fn root_of(&mut self, path: &Path) -> Option<PathBuf> {
        self.documents.get(path).filter(|open| open.is_stan)?;
        let root = self.roots_of(path).swap_remove(0);
        self.analyse(&root)?;
        self.documents.get_mut(path)?.root = Some(root.clone());
        Some(root)
    }

    /// Nothing for BUGS, whose syntax is not Stan's.
    pub fn view(&mut self, uri: &Uri) -> Option<View<'_>> {
        let path = Some(self.path(uri)).filter(|path| !stan_project::is_bugs(path))?;
        let root = self.root_of(&path)?;
        self.view_in(&root, &path)
    }

    pub fn view_in(&self, root: &Path, path: &Path) -> Option<View<'_>> {
        let root = self.roots.get(root)?;
        let file = file_of(&root.analysis.sources, path)?;
        let lines = self.lines(root.analysis.sources.get(file)?);
        Some(View {
            root,
            model: root.model(),
            file,
            lines,
            places: Places::new(self, root.sources()),
        })
    }

    /// Forgets what rested on a file's earlier text.
    pub fn file_changed(&mut self, path: &Path) {
        let is_among = |paths: &[PathBuf]| paths.iter().any(|other| other == path);
        let is_other_buffer = self.documents.get(path).is_some_and(|open| !open.is_stan);
        let (mut affected, mut changes_other_views) = (Vec::new(), false);
        for (root_path, root) in &mut self.roots {
            let is_data = is_among(&root.data_paths) || is_among(&root.results.other_data);
            let is_used = is_data || root.contains(path);
            if is_data {
                root.facts = DataFacts::default();
                root.results.data_changes += 1;
            }
            let may_become_used = match is_other_buffer {
                true => root.data_paths.is_empty() || path.ends_with("stan-ls.toml"),
                false => root.model().lacks_include(path),
            };
            if is_used || may_become_used {
                root.outdate();
                changes_other_views |= root_path != path;
                affected.push(root_path.clone());
            }
        }
        affected.iter().for_each(|root| self.review_parts(root));
        if changes_other_views {
            self.refresh_views();
        }
    }

    pub fn outdate_all(&mut self) {
        self.roots.values_mut().for_each(Root::outdate);
        self.review_all();
    }

    pub fn forget_unused_roots(&mut self) {
        let mut used: HashSet<&PathBuf> = self.runs.roots().collect();
        used.extend(self.documents.values().filter_map(|open| open.root.as_ref()));
        used.extend(self.shown.iter().flat_map(|shown| &shown.roots));
        self.roots.retain(|root, _| used.contains(root));
    }
}
