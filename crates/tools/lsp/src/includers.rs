//! Which files may include which, judged by file names alone. Analysis has the last word.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::server::Server;

/// Searches of the workspace take at most one part in this many of the time.
const REST_FACTOR: u32 = 100;
const SHORTEST_REST: Duration = Duration::from_secs(1);

/// For each Stan file, the last parts of the paths that it includes.
type Includes = BTreeMap<PathBuf, Vec<String>>;

#[derive(Default)]
pub struct Includers {
    on_disk: Includes,
    open: Includes,
    is_searching: bool,
    /// Absent before the first search has ended.
    next_search: Option<Instant>,
}

fn included_names(text: &str) -> Vec<String> {
    let name = |rest: &str| {
        let rest = rest.trim_ascii_start();
        let path = match rest.strip_prefix(['"', '<']) {
            Some(quoted) => quoted.split(['"', '>', '\n']).next(),
            None => rest.split_ascii_whitespace().next(),
        };
        Some(path?.rsplit(['/', '\\']).next()?.to_owned())
    };
    text.split('#').skip(1).filter_map(|rest| name(rest.strip_prefix("include")?)).collect()
}

impl Includers {
    /// Notes a buffer's text, or that it is closed. Returns whether its includes have changed.
    pub fn note(&mut self, path: &Path, text: Option<&str>) -> bool {
        let before = match text.map(included_names) {
            Some(names) if self.open.get(path) == Some(&names) => return false,
            Some(names) => self.open.insert(path.to_owned(), names),
            None => self.open.remove(path),
        };
        let saved = self.on_disk.get(path).map_or(&[][..], Vec::as_slice);
        before.as_deref().unwrap_or(saved) != self.open.get(path).map_or(saved, Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&PathBuf, &Vec<String>)> {
        self.open
            .iter()
            .chain(self.on_disk.iter().filter(|(path, _)| !self.open.contains_key(*path)))
    }

    /// Every Stan file that is open or in the workspace.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries().map(|(path, _)| path)
    }

    /// The other files that may include `path`, directly or not.
    pub fn candidates(&self, path: &Path) -> BTreeSet<PathBuf> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![path]);
        while let Some(included) = pending.pop() {
            let is_it = |name: &String| included.file_name() == Some(name.as_ref());
            for (includer, names) in self.entries() {
                if names.iter().any(is_it) && includer != path && found.insert(includer.clone()) {
                    pending.push(includer);
                }
            }
        }
        found
    }
}

fn search(folders: &[PathBuf]) -> Includes {
    // A folder that cannot be read hides only its own files.
    let files = |folder: &PathBuf| stan_project::stan_files_under(folder).flatten();
    let entry = |path: PathBuf| {
        let names = included_names(&stan_project::read_source(&path).ok()?.text);
        Some((path, names))
    };
    folders.iter().flat_map(files).filter_map(entry).collect()
}

/// What there is, and when to look again.
fn timed_search(folders: &[PathBuf]) -> (Includes, Instant) {
    let start = Instant::now();
    let found = search(folders);
    (found, Instant::now() + (start.elapsed() * REST_FACTOR).max(SHORTEST_REST))
}

impl Server {
    /// Looks for Stan files on another thread, since a workspace may be a whole home folder.
    /// Without `at_once` it does so only if it has rested since the last time.
    pub fn search_workspace(&mut self, at_once: bool) {
        let has_rested = self.includers.next_search.is_none_or(|next| next <= Instant::now());
        if !(at_once || has_rested) || std::mem::replace(&mut self.includers.is_searching, true) {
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
        if self.includers.next_search.is_none() {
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
            let saved = self.documents.keys().filter(|path| path.exists());
            folders.extend(saved.filter_map(|path| path.parent()).map(Path::to_owned));
            folders.dedup();
        }
        folders
    }

    fn searched(&mut self, found: Includes, next_search: Instant) {
        let includes = |files: &Includes| -> Includes {
            files.clone().into_iter().filter(|(_, names)| !names.is_empty()).collect()
        };
        if includes(&found) != includes(&self.includers.on_disk) {
            self.review_all();
        }
        self.includers.on_disk = found;
        (self.includers.is_searching, self.includers.next_search) = (false, Some(next_search));
        self.awaits_search = false;
    }
}
