//! Reading a data file once for as long as it stays the same.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, FileId, Source, Sources, Span, TextRange, TextSize};
use stan_program::{BlockKind, Program};
use stan_typecheck::{Stamp, stamp};

use crate::disk::read_source;

/// A model's data file among its sources.
pub const DATA_FILE: FileId = FileId(u32::MAX);
/// How many parsed files are kept.
const CAPACITY: usize = 4;

/// Reads a file of data or of initial values from disk.
pub fn read_data(
    path: &Path,
    file: FileId,
) -> io::Result<(Source, Result<DataFile, Vec<Diagnostic>>)> {
    let source = Source { path: path.to_owned(), text: read_source(path)?.text };
    let parsed = DataFile::parse(file, &source);
    Ok((source, parsed))
}

/// The most recently used file is last.
#[derive(Clone, Default)]
pub struct DataCache(Arc<Mutex<Vec<Entry>>>);

#[derive(Clone)]
struct Entry {
    source: Source,
    /// Nothing for an editor's buffer.
    stamp: Stamp,
    parsed: Result<Arc<DataFile>, Vec<Diagnostic>>,
}

/// A data file that can be read on any thread.
pub struct DataRequest {
    pub cache: DataCache,
    pub path: PathBuf,
    pub buffer: Option<Arc<str>>,
}

impl DataRequest {
    /// Adds the file to `sources`. Where it cannot be parsed, the `data` block gets the error.
    pub fn open(
        &self,
        program: &Program,
        sources: &mut Sources,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<Option<Arc<DataFile>>> {
        let Entry { source, parsed, .. } = self.entry()?;
        sources.insert(DATA_FILE, source);
        let on_data_block = |mut error: Diagnostic| match data_keyword(program) {
            Some(keyword) => {
                let place = std::mem::replace(&mut error.span, keyword);
                error.with_related(place, "in the data file")
            }
            None => error,
        };
        Ok(parsed.map_err(|errors| findings.extend(errors.into_iter().map(on_data_block))).ok())
    }

    /// The lock is held while parsing, so that a second request waits and does not parse too.
    fn entry(&self) -> io::Result<Entry> {
        let mut entries = self.cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = stamp(&self.path).filter(|_| self.buffer.is_none());
        let is_current = |entry: &Entry| match &self.buffer {
            Some(text) => entry.source.text == *text,
            None => stamp.is_some() && entry.stamp == stamp,
        };
        let position = entries.iter().position(|entry| entry.source.path == self.path);
        let entry = match position.map(|position| entries.remove(position)).filter(is_current) {
            Some(entry) => entry,
            None => {
                let on_disk = || read_source(&self.path).map(|read| read.text);
                let text = self.buffer.clone().map_or_else(on_disk, Ok)?;
                let source = Source { path: self.path.clone(), text };
                Entry { parsed: DataFile::parse(DATA_FILE, &source).map(Arc::new), source, stamp }
            }
        };
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        entries.push(entry.clone());
        Ok(entry)
    }
}

pub fn data_keyword(program: &Program) -> Option<Span> {
    let block = program.blocks.iter().find(|block| block.kind == BlockKind::Data)?.span;
    Some(Span::new(block.file, TextRange::at(block.range.start(), TextSize::of("data"))))
}
