//! The one cache of files: an editor's buffer where there is one, and else what was last read from
//! disk. It serves programs, includes, settings and data.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use stan_typecheck::{Files, absolute};

use crate::data::{FileRequest, SharedData};
use crate::disk::{Stamp, read_program, stamp};
use crate::embedded::{HostFile, split_program_path};

/// How many data files stay parsed.
const MOST_DATA_FILES: usize = 4;

#[derive(Default)]
pub struct FileCache(Mutex<State>);

#[derive(Default)]
struct State {
    /// Every path that was looked for, found or not, by absolute path.
    entries: FxHashMap<PathBuf, Entry>,
    /// The entries that hold data, the most recently used last.
    with_data: Vec<PathBuf>,
    is_sealed: bool,
}

struct Entry {
    text: Text,
    data: Option<SharedData>,
    host: Option<Arc<HostFile>>,
}

enum Text {
    Buffer(Arc<str>),
    /// The stamp is taken before the text is read, so a write during the read is seen next time.
    Disk(Stamp, Option<Arc<str>>),
}

impl State {
    fn entry(&mut self, path: PathBuf) -> &mut Entry {
        let entry = |stamp| Entry { text: Text::Disk(stamp, None), data: None, host: None };
        let look = |path: &PathBuf| entry(if self.is_sealed { None } else { stamp(path) });
        self.entries.entry(path).or_insert_with_key(look)
    }
}

impl Entry {
    fn buffer(&self) -> Option<Arc<str>> {
        match &self.text {
            Text::Buffer(text) => Some(text.clone()),
            Text::Disk(..) => None,
        }
    }

    fn exists(&self) -> bool {
        !matches!(self.text, Text::Disk(None, _))
    }
}

impl Files for FileCache {
    fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        if let Some((host, name)) = split_program_path(path).filter(|_| self.buffer(path).is_none())
        {
            return Ok(self.host(&host)?.program(name)?.text().clone());
        }
        let mut state = self.state();
        let is_sealed = state.is_sealed;
        match &mut state.entry(path.to_owned()).text {
            Text::Buffer(text) | Text::Disk(_, Some(text)) => Ok(text.clone()),
            Text::Disk(..) if is_sealed => Err(io::ErrorKind::NotFound.into()),
            Text::Disk(_, unread) => Ok(unread.insert(read_program(path)?).clone()),
        }
    }
}

impl FileCache {
    pub fn seal(&self) {
        self.state().is_sealed = true;
    }

    /// The path is absolute.
    pub fn set_buffer(&self, path: PathBuf, text: Option<Arc<str>>) {
        // A file that is closed is watched again, since a model may still be using it.
        let text = text.map_or_else(|| Text::Disk(stamp(&path), None), Text::Buffer);
        self.state().entries.insert(path, Entry { text, data: None, host: None });
    }

    /// Keeps the buffers, and the data that would take long to parse again.
    pub fn forget(&self) {
        self.state().entries.retain(|_, entry| entry.buffer().is_some() || entry.data.is_some());
    }

    pub fn buffer(&self, path: &Path) -> Option<Arc<str>> {
        self.state().entries.get(&absolute(path))?.buffer()
    }

    /// A file that holds programs, which is searched once for as long as it stays the same.
    pub fn host(&self, path: &Path) -> io::Result<Arc<HostFile>> {
        let mut state = self.state();
        let entry = state.entry(absolute(path));
        if let Some(host) = &entry.host {
            return Ok(host.clone());
        }
        Ok(entry.host.insert(Arc::new(HostFile::read(path, entry.buffer())?)).clone())
    }

    pub fn exists(&self, path: &Path) -> bool {
        let mut state = self.state();
        // A path that is spelt as its key, as most are, need not be made absolute.
        match state.entries.get(path) {
            Some(entry) => entry.exists(),
            None => state.entry(absolute(path)).exists(),
        }
    }

    /// Requests for one file share its parse for as long as it stays the same.
    pub fn file_request(&self, path: PathBuf) -> FileRequest {
        let (mut state, key) = (self.state(), absolute(&path));
        let entry = state.entry(key.clone());
        let (buffer, cache) = (entry.buffer(), entry.data.get_or_insert_default().clone());
        state.with_data.retain(|other| other.as_os_str() != key.as_os_str());
        state.with_data.push(key);
        if state.with_data.len() > MOST_DATA_FILES {
            let oldest = state.with_data.remove(0);
            state.entries.entry(oldest).and_modify(|entry| entry.data = None);
        }
        FileRequest { cache, path, buffer }
    }

    /// Forgets the files that have changed, appeared or gone, and says which they are. A program
    /// that was saved again with the same text has not changed.
    pub fn refresh(&self) -> Vec<PathBuf> {
        let has_changed = |path: &PathBuf, entry: &mut Entry| {
            let Text::Disk(known, text) = &mut entry.text else { return false };
            let before = std::mem::replace(known, stamp(path));
            let is_same = |text: &Arc<str>| read_program(path).is_ok_and(|now| now == *text);
            before != *known && !text.as_ref().is_some_and(is_same)
        };
        self.state().entries.extract_if(has_changed).map(|(path, _)| path).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
