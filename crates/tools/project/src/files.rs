//! The text of files: an editor's buffer where there is one, and else what was last read from disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_typecheck::{Stamp, absolute, stamp};

use crate::disk::read_source;

/// Both maps are keyed by absolute path.
#[derive(Default)]
pub struct Files {
    buffers: FxHashMap<PathBuf, Arc<str>>,
    /// Every path without a buffer that was looked for, found or not.
    seen: FxHashMap<PathBuf, Seen>,
}

struct Seen {
    stamp: Stamp,
    text: Option<Arc<str>>,
}

impl Files {
    pub fn set_buffer(&mut self, path: &Path, text: Option<Arc<str>>) {
        let path = absolute(path);
        self.seen.remove(&path);
        match text {
            Some(text) => self.buffers.insert(path, text),
            None => self.buffers.remove(&path),
        };
    }

    pub fn buffer(&self, path: &Path) -> Option<Arc<str>> {
        self.buffers.get(&absolute(path)).cloned()
    }

    pub fn exists(&mut self, path: &Path) -> bool {
        // A path that is spelt as its key, as most are, need not be made absolute.
        match self.seen.get(path) {
            Some(seen) => seen.stamp.is_some(),
            None => self.buffer(path).is_some() || self.look(path).stamp.is_some(),
        }
    }

    pub fn text(&mut self, path: &Path) -> io::Result<Arc<str>> {
        if let Some(text) = self.buffer(path).or_else(|| self.look(path).text.clone()) {
            return Ok(text);
        }
        let text = read_source(path)?.text;
        self.look(path).text = Some(text.clone());
        Ok(text)
    }

    /// Forgets the files that have changed, appeared or gone, and says which they are.
    pub fn refresh(&mut self) -> Vec<PathBuf> {
        self.seen.extract_if(|path, seen| stamp(path) != seen.stamp).map(|(path, _)| path).collect()
    }

    fn look(&mut self, path: &Path) -> &mut Seen {
        self.seen.entry(absolute(path)).or_insert_with(|| Seen { stamp: stamp(path), text: None })
    }
}
