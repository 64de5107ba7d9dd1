//! Reading a data file once for as long as it stays the same.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, FileId, Source, Sources, Span, TextRange, TextSize};
use stan_program::{BlockKind, Program};

use crate::disk::read_source;

/// A model's data file among its sources.
pub const DATA_FILE: FileId = FileId(u32::MAX);

/// Reads a file of data or of initial values from disk.
pub fn read_data(
    path: &Path,
    file: FileId,
) -> io::Result<(Source, Result<DataFile, Vec<Diagnostic>>)> {
    let source = Source { path: path.to_owned(), text: read_source(path)?.text };
    let parsed = DataFile::parse(file, &source);
    Ok((source, parsed))
}

/// A data file, once the first of the requests that share it has parsed it.
pub type SharedData = Arc<Mutex<Option<Parsed>>>;

#[derive(Clone)]
pub struct Parsed {
    source: Source,
    parsed: Result<Arc<DataFile>, Vec<Diagnostic>>,
}

/// A data file that can be read on any thread.
pub struct DataRequest {
    pub cache: SharedData,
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
        let Parsed { source, parsed } = self.parse()?;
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
    fn parse(&self) -> io::Result<Parsed> {
        let mut shared = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parsed) = &*shared {
            return Ok(parsed.clone());
        }
        let on_disk = || read_source(&self.path).map(|read| read.text);
        let text = self.buffer.clone().map_or_else(on_disk, Ok)?;
        let source = Source { path: self.path.clone(), text };
        let parsed = DataFile::parse(DATA_FILE, &source).map(Arc::new);
        Ok(shared.insert(Parsed { source, parsed }).clone())
    }
}

pub fn data_keyword(program: &Program) -> Option<Span> {
    let block = program.blocks.iter().find(|block| block.kind == BlockKind::Data)?.span;
    Some(Span::new(block.file, TextRange::at(block.range.start(), TextSize::of("data"))))
}
