//! The files that programs are made of, and the cache of what was found in them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use salsa::Setter;
use stan_diagnostics::FileId;
use stan_syntax::Parse;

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

    /// Each program's last reusable parse. It only saves work, so no query depends on it.
    fn parses(&self) -> MutexGuard<'_, FxHashMap<FileId, Parse>>;
}

struct Known {
    file: File,
    /// That of the text read from disk; none while an editor holds the file.
    stamp: Option<Stamp>,
}

#[salsa::db]
#[derive(Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
    known: Mutex<FxHashMap<PathBuf, Known>>,
    parses: Mutex<FxHashMap<FileId, Parse>>,
    ignores_disk: bool,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Files for Database {
    fn file(&self, path: &Path) -> File {
        self.with_known(path, || self.read(path), |known| known.file)
    }

    fn parses(&self) -> MutexGuard<'_, FxHashMap<FileId, Parse>> {
        self.parses.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// Frees the answers that have been replaced, which the next change would otherwise wait for.
    pub fn free_replaced(&mut self) {
        salsa::Database::trigger_lru_eviction(self);
    }

    /// Puts an editor's text in place of a file's, or with `None` goes back to the disk.
    pub fn set_buffer(&mut self, path: &Path, text: Option<Arc<str>>) {
        let (contents, stamp) = text.map_or_else(|| self.read(path), |text| (Ok(text), None));
        let file = self.with_known(
            path,
            || (contents.clone(), stamp),
            |known| {
                known.stamp = stamp;
                known.file
            },
        );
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

    fn with_known<T>(
        &self,
        path: &Path,
        load: impl FnOnce() -> (Contents, Option<Stamp>),
        read: impl FnOnce(&mut Known) -> T,
    ) -> T {
        let mut known = self.known();
        let id = FileId(known.len() as u32);
        let entry = known.entry(disk::absolute(path)).or_insert_with(|| {
            let (contents, stamp) = load();
            Known { file: File::new(self, id, disk::tidy(path), contents), stamp }
        });
        read(entry)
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
