//! The files that programs are made of, and the cache of what was found in them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use salsa::Setter;
use stan_diagnostics::FileId;
use stan_syntax::Parse;

use crate::checked::{Checked, Options, check_program};
use crate::paths::{absolute, tidy};

/// Where the text of programs and their includes comes from.
pub trait Files: Send + Sync {
    /// The path is [`absolute`]. A file that does not exist gives `NotFound`.
    fn text(&self, path: &Path) -> io::Result<Arc<str>>;
}

/// Texts by absolute path.
impl Files for FxHashMap<PathBuf, Arc<str>> {
    fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        self.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// A file's text, or why there is none.
type Contents = Result<Arc<str>, (io::ErrorKind, String)>;

#[salsa::input]
pub(crate) struct File {
    #[returns(copy)]
    pub id: FileId,
    /// As it was first asked for.
    pub path: PathBuf,
    pub contents: Contents,
}

#[salsa::db]
pub(crate) trait Inputs: salsa::Database {
    /// Reads the file when it is first asked for.
    fn file(&self, path: &Path) -> File;

    /// Each program's last reusable parse. It only saves work, so no query depends on it.
    fn parses(&self) -> MutexGuard<'_, FxHashMap<FileId, Parse>>;
}

#[salsa::db]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<dyn Files>,
    /// By absolute path.
    inputs: Mutex<FxHashMap<PathBuf, File>>,
    parses: Mutex<FxHashMap<FileId, Parse>>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Inputs for Database {
    fn file(&self, path: &Path) -> File {
        let mut inputs = self.inputs();
        let id = FileId(inputs.len() as u32);
        let read = |key: &PathBuf| File::new(self, id, tidy(path), self.read(key));
        *inputs.entry(absolute(path)).or_insert_with_key(read)
    }

    fn parses(&self) -> MutexGuard<'_, FxHashMap<FileId, Parse>> {
        self.parses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Database {
    pub fn new(files: Arc<dyn Files>) -> Self {
        let (storage, inputs, parses) = Default::default();
        Self { storage, files, inputs, parses }
    }

    /// A database in which no other file exists.
    pub fn from_sources(sources: impl IntoIterator<Item = (PathBuf, Arc<str>)>) -> Self {
        let texts = sources.into_iter().map(|(path, text)| (absolute(&path), text));
        Self::new(Arc::new(texts.collect::<FxHashMap<_, _>>()))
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

    /// Asks again for the text of a file that may have changed, by its absolute path.
    pub fn reload(&mut self, path: &Path) {
        let Some(file) = self.inputs().get(path).copied() else { return };
        let contents = self.read(path);
        if *file.contents(self) != contents {
            drop(file.set_contents(self).to(contents));
        }
    }

    fn inputs(&self) -> MutexGuard<'_, FxHashMap<PathBuf, File>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, path: &Path) -> Contents {
        self.files.text(path).map_err(|error| (error.kind(), error.to_string()))
    }
}
