//! Searching the workspace for Stan files, to know which programs include an open fragment.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use stan_project::{Includers, stan_files_under};

use crate::server::Server;

/// Searches of the workspace take at most one part in this many of the time.
const REST_FACTOR: u32 = 100;
const SHORTEST_REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Search {
    is_running: bool,
    /// Absent before the first search has ended.
    next: Option<Instant>,
}

/// What there is, and when to look again.
fn timed_search(folders: &[PathBuf]) -> (Includers, Instant) {
    let start = Instant::now();
    // A folder that cannot be read hides only its own files.
    let found = Includers::among(folders.iter().flat_map(|each| stan_files_under(each).flatten()));
    (found, Instant::now() + (start.elapsed() * REST_FACTOR).max(SHORTEST_REST))
}

impl Server {
    /// Looks for Stan files on another thread, since a workspace may be a whole home folder.
    /// Without `at_once` it does so only if it has rested since the last time.
    pub fn search_workspace(&mut self, at_once: bool) {
        let has_rested = self.search.next.is_none_or(|next| next <= Instant::now());
        if !(at_once || has_rested) || std::mem::replace(&mut self.search.is_running, true) {
            return;
        }
        let (folders, queue) = (self.searched_folders(), self.queue.clone());
        std::thread::spawn(move || {
            let (found, next_search) = timed_search(&folders);
            queue.push(move |server| server.searched(found, next_search));
        });
    }

    /// For a request whose answer would be incomplete before the first search has ended.
    pub fn ensure_searched(&mut self) {
        if self.search.next.is_none() {
            self.search_now();
        }
    }

    /// For an edit, which would break a program that has appeared since the last search.
    pub fn search_now(&mut self) {
        let (found, next_search) = timed_search(&self.searched_folders());
        self.searched(found, next_search);
    }

    fn searched_folders(&self) -> Vec<PathBuf> {
        let mut folders = self.folders.clone();
        if folders.is_empty() {
            let saved = self.documents.keys().filter(|path| stan_project::host_path(path).exists());
            folders.extend(saved.filter_map(|path| path.parent()).map(Path::to_owned));
            folders.dedup();
        }
        folders
    }

    fn searched(&mut self, found: Includers, next_search: Instant) {
        if self.includers.update(found) {
            self.review_all();
        }
        self.search = Search { is_running: false, next: Some(next_search) };
        self.awaits_search = false;
    }
}
