//! Finding the programs that include a fragment.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use stan_embedded::Host;
use stan_program::BlockKind;
use stan_typecheck::{Files, absolute};

use crate::disk::{includers_within, read_program};
use crate::settings::FILE_NAME;
use crate::workspace::Workspace;

/// A search near a fragment looks in this many folders, from its own upwards.
const NEAR_FOLDERS: usize = 3;
/// It stops at this many entries in each, since the current folder may be a whole home folder.
const MOST_ENTRIES: usize = 10_000;

/// For each Stan file, the last parts of the paths that it includes.
type Includes = BTreeMap<PathBuf, Vec<String>>;

/// Which files may include which, judged by file names alone. Analysis has the last word.
#[derive(Default)]
pub struct Includers {
    on_disk: Includes,
    open: Includes,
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
    /// Reads the files, and leaves out those that cannot be read.
    pub fn among(files: impl IntoIterator<Item = PathBuf>) -> Includers {
        let entry = |path: PathBuf| {
            let names = included_names(&read_program(&path).ok()?);
            Some((path, names))
        };
        Includers { on_disk: files.into_iter().filter_map(entry).collect(), open: Includes::new() }
    }

    /// Reads the files in and just above the folders of `fragments`, and those under the folder of
    /// their settings, or else under the current folder. The paths are absolute.
    pub fn near(fragments: &[PathBuf]) -> Includers {
        let (current, mut folders) = (absolute(Path::new(".")), BTreeSet::new());
        for fragment in fragments {
            let above = || fragment.ancestors().skip(1);
            folders.extend(above().take(NEAR_FOLDERS).map(|folder| (folder, Some(1))));
            let project = above().find(|folder| folder.join(FILE_NAME).is_file());
            let project = project.or_else(|| above().find(|folder| *folder == current));
            folders.extend(project.map(|folder| (folder, None)));
        }
        let files = |(folder, depth)| includers_within(folder, depth, MOST_ENTRIES).flatten();
        Includers::among(folders.into_iter().flat_map(files).collect::<BTreeSet<_>>())
    }

    /// Takes the files on disk from a newer search. Returns whether their includes have changed.
    pub fn update(&mut self, newer: Includers) -> bool {
        let before = std::mem::replace(&mut self.on_disk, newer.on_disk);
        let includes_any = |(_, names): &(&PathBuf, &Vec<String>)| !names.is_empty();
        before.iter().filter(includes_any).ne(self.on_disk.iter().filter(includes_any))
    }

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

impl Workspace {
    /// The absolute paths of the files that a program includes, directly or not.
    pub fn included_paths(&mut self, path: &Path) -> io::Result<HashSet<PathBuf>> {
        let mut included = HashSet::new();
        for program in self.programs_in(path, true)? {
            included.extend(self.included_by(&program)?);
        }
        Ok(included)
    }

    fn included_by(&mut self, path: &Path) -> io::Result<HashSet<PathBuf>> {
        let own = absolute(path);
        if !self.files.text(&own)?.contains("#include") {
            return Ok(HashSet::new());
        }
        let front = self.compile(path)?.front;
        let paths = front.sources.iter().map(|(_, source)| absolute(&source.path));
        Ok(paths.filter(|path| *path != own).collect())
    }

    /// False for a valid program with a `model` block, which needs no other to make sense, and
    /// for a pipe, which can be read only once.
    pub fn may_be_fragment(&mut self, path: &Path) -> bool {
        path.is_file()
            && Host::of(path).is_none()
            && !stan_bugs::is_bugs(path)
            && self.compile(path).is_ok_and(|compiled| {
                let mut blocks = compiled.front.program.blocks.iter();
                compiled.front.has_errors() || blocks.all(|block| block.kind != BlockKind::Model)
            })
    }
}
