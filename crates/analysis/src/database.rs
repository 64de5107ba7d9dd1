//! The files that programs are made of, and the cache of what was found in them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use salsa::Setter;
use stan_diagnostics::FileId;

use crate::checked::{Checked, Options, check_program};
use crate::disk::{self, Contents, Stamp};

#[salsa::input]
pub(crate) struct File {
    #[returns(copy)]
    pub id: FileId,
    /// As it was first asked for.
    pub path: PathBuf,
    pub contents: Contents,
}

#[salsa::db]
pub(crate) trait Files: salsa::Database {
    /// Reads the file when it is first asked for.
    fn file(&self, path: &Path) -> File;
}

struct Known {
    file: File,
    /// That of the text read from disk; none while an editor holds the file.
    stamp: Option<Stamp>,
}

/// A clone shares the cache, and can check on another thread. A change waits until every other
/// clone has been dropped, and unwinds their checks with [`Cancelled`](crate::Cancelled).
#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
    known: Arc<Mutex<FxHashMap<PathBuf, Known>>>,
    ignores_disk: bool,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Files for Database {
    fn file(&self, path: &Path) -> File {
        self.file_or(path, || self.read(path))
    }
}

impl Database {
    /// A database in which no other file exists.
    pub fn from_sources(sources: impl IntoIterator<Item = (PathBuf, Arc<str>)>) -> Self {
        let mut database = Self { ignores_disk: true, ..Self::default() };
        sources.into_iter().for_each(|(path, text)| database.set_buffer(&path, Some(text)));
        database
    }

    /// Checks a program, or a `.stanfunctions` file. The answer is the same `Arc` until one of its
    /// files changes. It fails only where that file itself cannot be read.
    pub fn check(&self, path: &Path, options: &Options) -> io::Result<Arc<Checked>> {
        let root = self.file(path);
        match root.contents(self) {
            Ok(_) => Ok(check_program(self, root, options.clone()).clone()),
            Err((kind, reason)) => Err(io::Error::new(*kind, reason.clone())),
        }
    }

    pub fn file_id(&self, path: &Path) -> FileId {
        self.file(path).id(self)
    }

    /// Puts an editor's text in place of a file's, or with `None` goes back to the disk.
    pub fn set_buffer(&mut self, path: &Path, text: Option<Arc<str>>) {
        let (contents, stamp) = text.map_or_else(|| self.read(path), |text| (Ok(text), None));
        let file = self.file_or(path, || (contents.clone(), stamp));
        self.known().insert(disk::absolute(path), Known { file, stamp });
        self.update(file, contents);
    }

    /// Reads again the files that have changed, appeared or gone on disk, and lists them.
    pub fn refresh(&mut self) -> Vec<PathBuf> {
        let mut stale = Vec::new();
        for (path, known) in self.known().iter_mut() {
            if known.stamp.is_some_and(|stamp| stamp != disk::stamp(path)) {
                let (contents, stamp) = self.read(path);
                known.stamp = stamp;
                stale.push((known.file, contents));
            }
        }
        stale.retain(|(file, contents)| self.update(*file, contents.clone()));
        let mut changed: Vec<_> = stale.iter().map(|(file, _)| file.path(self).clone()).collect();
        changed.sort();
        changed
    }

    fn known(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Known>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn file_or(&self, path: &Path, load: impl FnOnce() -> (Contents, Option<Stamp>)) -> File {
        let mut known = self.known();
        let id = FileId(known.len() as u32);
        let entry = known.entry(disk::absolute(path)).or_insert_with(|| {
            let (contents, stamp) = load();
            Known { file: File::new(self, id, disk::tidy(path), contents), stamp }
        });
        entry.file
    }

    fn read(&self, path: &Path) -> (Contents, Option<Stamp>) {
        if self.ignores_disk {
            return (Err((io::ErrorKind::NotFound, "no such file".to_owned())), None);
        }
        // The stamp comes first, so that a write during the read is seen next time.
        let stamp = disk::stamp(path);
        (disk::read(path), Some(stamp))
    }

    fn update(&mut self, file: File, contents: Contents) -> bool {
        let differs = *file.contents(self) != contents;
        if differs {
            drop(file.set_contents(self).to(contents));
        }
        differs
    }
}
