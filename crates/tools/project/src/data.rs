//! Reading a model's data from its sources, each file once for as long as it stays the same.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stan_data::{DataFile, FromTables};
use stan_diagnostics::{Diagnostic, FileId, Source, Sources, Span, TextRange, TextSize};
use stan_program::{BlockKind, Program};
use stan_tables::{Sheet, TABLE_FORM, Table, TableFormat, TableOptions};

use crate::disk::{read_bytes, read_source};

/// A model's first data file among its sources.
pub const DATA_FILE: FileId = FileId(u32::MAX);
/// The data that a BUGS model's translation reads.
pub const TRANSLATED_DATA: FileId = FileId(u32::MAX - 31);
/// The others count down from this.
const FURTHER_DATA_FILES: u32 = u32::MAX - 32;

/// Where a model's data comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataOptions {
    pub files: Vec<PathBuf>,
    /// Single variables, each as JSON.
    pub set: BTreeMap<String, String>,
    pub tables: TableOptions,
}

impl DataOptions {
    /// These options, with the settings' for what they leave open.
    pub(crate) fn or(&self, mut settings: DataOptions) -> DataOptions {
        if !self.files.is_empty() {
            settings.files = self.files.clone();
        }
        settings.set.extend(self.set.clone());
        settings.tables.missing = self.tables.missing.or(settings.tables.missing);
        settings.tables.fitted = self.tables.fitted.clone();
        settings
    }
}

/// Reads a file of initial values from disk.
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
    /// Its spans hold this, so a model that gives the file another number parses it again.
    file: FileId,
    language: Language,
    text: Arc<str>,
    content: Result<Content, Vec<Diagnostic>>,
}

/// Of the model that reads a file. BUGS has more forms of data, and missing values.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Stan,
    Bugs,
}

#[derive(Clone)]
enum Content {
    Variables(Arc<DataFile>),
    Sheets(Vec<Sheet>),
}

/// A data file that can be read on any thread.
pub struct FileRequest {
    pub cache: SharedData,
    pub path: PathBuf,
    pub buffer: Option<Arc<str>>,
}

/// All of a model's data.
pub struct DataRequest {
    pub files: Vec<FileRequest>,
    pub options: DataOptions,
}

/// The sources as far as they can be read without the program's declarations.
#[derive(Default)]
pub(crate) struct Opened {
    pub variables: Vec<Arc<DataFile>>,
    pub tables: Vec<Table>,
    pub errors: Vec<Diagnostic>,
}

fn file_ids() -> impl Iterator<Item = FileId> {
    std::iter::once(DATA_FILE).chain((0..FURTHER_DATA_FILES).rev().map(FileId))
}

impl FileRequest {
    fn text(&self) -> io::Result<Arc<str>> {
        self.buffer.clone().map_or_else(|| read_source(&self.path).map(|read| read.text), Ok)
    }

    /// The lock is held while parsing, so that a second request waits and does not parse too.
    fn parse(&self, file: FileId, language: Language) -> io::Result<Parsed> {
        let mut shared = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(parsed) =
            shared.as_ref().filter(|it| (it.file, it.language) == (file, language))
        {
            return Ok(parsed.clone());
        }
        let parsed = match TableFormat::of(&self.path) {
            None => Parsed::of_variables(file, language, &self.path, self.text()?),
            Some(TableFormat::Delimited) => {
                let sheet = Sheet { name: None, text: self.text()? };
                Parsed {
                    file,
                    language,
                    text: sheet.text.clone(),
                    content: Ok(Content::Sheets(vec![sheet])),
                }
            }
            Some(TableFormat::Workbook) => {
                let start = Span::new(file, TextRange::default());
                let sheets = Sheet::of_workbook(&read_bytes(&self.path)?)
                    .map_err(|reason| vec![Diagnostic::error(&TABLE_FORM, start, reason)]);
                Parsed { file, language, text: "".into(), content: sheets.map(Content::Sheets) }
            }
        };
        Ok(shared.insert(parsed).clone())
    }
}

impl Parsed {
    fn of_variables(file: FileId, language: Language, path: &Path, text: Arc<str>) -> Parsed {
        let source = Source { path: path.to_owned(), text: text.clone() };
        let parsed = match language {
            Language::Stan => DataFile::parse(file, &source),
            Language::Bugs => DataFile::parse_for_bugs(file, &source),
        };
        Parsed {
            file,
            language,
            text,
            content: parsed.map(|data| Content::Variables(Arc::new(data))),
        }
    }
}

impl DataRequest {
    /// So that the caller can free a large file once it has read it.
    pub fn uncached(mut self) -> DataRequest {
        self.files.iter_mut().for_each(|file| file.cache = SharedData::default());
        self
    }

    /// Adds the files to `sources`. Where one cannot be read, the `data` block gets the error.
    pub fn open(
        &self,
        program: &Program,
        sources: &mut Sources,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<Option<Arc<DataFile>>> {
        let Opened { mut variables, tables, mut errors } = self.open_for_stan(program, sources)?;
        let data = match (&variables[..], &tables[..]) {
            _ if !errors.is_empty() => None,
            ([_], []) => variables.pop(),
            (_, []) => Some(Arc::new(DataFile::joined(variables, FromTables::default()))),
            _ => {
                let given = DataFile::joined(variables.clone(), FromTables::default());
                let filled =
                    stan_tables::fill(program, &tables, &given, &self.options.tables, &mut errors);
                filled.map(|(files, from_tables)| {
                    variables.extend(files.into_iter().map(Arc::new));
                    Arc::new(DataFile::joined(variables, from_tables))
                })
            }
        };
        findings.extend(errors.into_iter().map(|error| on_keyword(data_keyword(program), error)));
        Ok(data)
    }

    /// The tables whose header can be found.
    pub fn tables(&self, program: &Program) -> io::Result<Vec<Table>> {
        Ok(self.open_for_stan(program, &mut Sources::default())?.tables)
    }

    fn open_for_stan(&self, program: &Program, sources: &mut Sources) -> io::Result<Opened> {
        let is_expected = |column: &str| self.options.tables.expects(program, column);
        self.open_each(Language::Stan, &is_expected, sources)
    }

    fn single_variables(&self) -> impl Iterator<Item = Source> {
        self.options.set.iter().map(|(name, value)| Source {
            path: "(set)".into(),
            text: format!("{{\"{name}\": {value}}}").into(),
        })
    }

    pub(crate) fn has_table(&self) -> bool {
        self.files.iter().any(|file| TableFormat::of(&file.path).is_some())
    }

    /// A header is told from a title by whether its names are `is_expected`.
    pub(crate) fn open_each(
        &self,
        language: Language,
        is_expected: &dyn Fn(&str) -> bool,
        sources: &mut Sources,
    ) -> io::Result<Opened> {
        let mut ids = file_ids();
        let mut parsed = Vec::new();
        for (request, file) in self.files.iter().zip(&mut ids) {
            parsed.push((request.path.clone(), request.parse(file, language)?));
        }
        for (Source { path, text }, file) in self.single_variables().zip(ids) {
            parsed.push((path.clone(), Parsed::of_variables(file, language, &path, text)));
        }
        let (mut opened, options) = (Opened::default(), &self.options.tables);
        for (path, Parsed { file, mut text, content, .. }) in parsed {
            match content {
                Ok(Content::Variables(data)) => opened.variables.push(data),
                Ok(Content::Sheets(sheets)) => {
                    match Table::choose(file, &sheets, options.sheet.as_deref(), is_expected) {
                        Ok(table) => {
                            text = table.text.clone();
                            opened.tables.push(table);
                        }
                        Err(error) => opened.errors.push(*error),
                    }
                }
                Err(errors) => opened.errors.extend(errors),
            }
            sources.insert(file, Source { path, text });
        }
        Ok(opened)
    }
}

/// Whether it is among a model's sources as data.
pub fn is_data_file(file: FileId) -> bool {
    file == DATA_FILE || (u32::MAX / 2..FURTHER_DATA_FILES).contains(&file.0)
}

/// Moves an error in a data file to a word of the model.
pub(crate) fn on_keyword(keyword: Option<Span>, mut error: Diagnostic) -> Diagnostic {
    match keyword.filter(|_| is_data_file(error.span.file)) {
        Some(keyword) => {
            let place = std::mem::replace(&mut error.span, keyword);
            error.with_related(place, "in the data file")
        }
        None => error,
    }
}

pub fn data_keyword(program: &Program) -> Option<Span> {
    let block = program.blocks.iter().find(|block| block.kind == BlockKind::Data)?.span;
    Some(Span::new(block.file, TextRange::at(block.range.start(), TextSize::of("data"))))
}
