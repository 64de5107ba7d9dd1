//! A model made ready for the commands that run or rewrite it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_data::{Data, DataFile, FromTables};
use stan_diagnostics::{Diagnostic, FileId, Severity, Source, Sources};
use stan_program::Program;
use stan_rewrite::translation::drop_made_up_notes;
use stan_run_options::RunOptions;

use crate::analysis::Compiled;
use crate::bugs::Bugs;
use crate::data::{DATA_FILE, DataRequest, read_data};
use crate::silence::{Filter, shorten};
use crate::summed_out::SummedOut;
use crate::workspace::Workspace;

pub struct Loaded {
    /// The program to run, with any integer parameters summed out. Its spans are in the user's
    /// text. Nothing after an error in the program, its settings or the syntax of its data.
    pub program: Option<Arc<Program>>,
    /// The same, as the user wrote it.
    pub written: Option<Arc<Program>>,
    /// The program, its includes, its settings and its data.
    pub sources: Sources,
    /// Empty where the model has no data file.
    pub data: Arc<DataFile>,
    /// The first of its data files.
    pub data_path: Option<PathBuf>,
    pub from_tables: FromTables,
    pub run: RunOptions,
    /// For a BUGS model.
    pub columns: Option<stan_bugs::Columns>,
    /// Those that are not silenced. Nothing is denied.
    pub diagnostics: Vec<Diagnostic>,
    /// The program and then its includes.
    pub program_files: Vec<Source>,
    filter: Filter,
    summed_out: Option<SummedOut>,
    pub(crate) bugs: Option<Bugs>,
}

/// What to load beside the program.
#[derive(Default)]
pub struct Loading {
    /// The lints' warnings. Sizes are left to the run, which meets them with their numbers.
    pub with_lints: bool,
    /// In place of the model's data file.
    pub data: Option<Data>,
}

impl Workspace {
    /// A program with its data.
    pub fn load(&mut self, path: &Path) -> io::Result<Loaded> {
        self.load_as(path, Loading::default())
    }

    pub fn load_as(&mut self, path: &Path, loading: Loading) -> io::Result<Loaded> {
        if stan_bugs::is_bugs(path) {
            return self.load_bugs(path, loading.data);
        }
        let path = &self.sole_program(path)?;
        let mut compiled = self.compile(path)?;
        let summed = self.sum_out(path, &mut compiled)?;
        if loading.with_lints && (summed.is_some() || !compiled.front.has_errors()) {
            let lints = stan_lints::lint(&compiled.front.program, &compiled.sources);
            compiled
                .findings
                .extend(lints.into_iter().filter(|lint| lint.severity != Severity::Hint));
        }
        let request = self.data_request(path, &compiled.settings).map(DataRequest::uncached);
        let mut loaded = Loaded::new(compiled);
        if let Some(data) = loading.data {
            let (source, data) = data.into_file(DATA_FILE);
            (loaded.data, loaded.data_path) = (Arc::new(data), Some(source.path.clone()));
            loaded.sources.insert(DATA_FILE, source);
        } else if let (Some(program), Some(request)) = (&loaded.program, request) {
            match request.open(program, &mut loaded.sources, &mut loaded.diagnostics)? {
                Some(data) => loaded.data = data,
                None => loaded.program = None,
            }
            loaded.from_tables = loaded.data.from_tables().clone();
            loaded.data_path = loaded.sources.get(DATA_FILE).map(|source| source.path.clone());
        }
        Ok(loaded.with_sum(summed))
    }
}

impl Loaded {
    pub(crate) fn new(compiled: Compiled) -> Loaded {
        let Compiled { front, sources, settings, findings: mut diagnostics, filter, .. } = compiled;
        filter.silence(&mut diagnostics);
        shorten(&mut diagnostics);
        let program =
            (!diagnostics.iter().any(Diagnostic::is_error)).then(|| front.program.clone());
        let data = Arc::new(DataFile::empty());
        let mut files: Vec<_> =
            sources.iter().filter(|(file, _)| front.sources.get(*file).is_some()).collect();
        files.sort_by_key(|(file, source)| (*file != front.root, source.path.file_name()));
        let program_files = files.into_iter().map(|(_, source)| source.clone()).collect();
        Loaded {
            program,
            written: None,
            sources,
            data,
            data_path: None,
            from_tables: FromTables::default(),
            run: settings.run,
            diagnostics,
            program_files,
            filter,
            summed_out: None,
            columns: None,
            bugs: None,
        }
    }

    /// Once the data are read: runs the program with its integers summed out, if there is one.
    pub(crate) fn with_sum(mut self, summed: Option<(Arc<Program>, SummedOut)>) -> Loaded {
        self.written = self.program.clone();
        if let Some((program, mut summed_out)) = summed.filter(|_| self.program.is_some()) {
            summed_out.data = self.data.clone();
            (self.program, self.summed_out) = (Some(program), Some(summed_out));
        }
        self
    }

    /// Reads a file of values for the parameters. It needs a deep stack.
    pub fn read_values(
        &self,
        path: &Path,
        id: FileId,
    ) -> io::Result<(Source, Result<DataFile, Vec<Diagnostic>>)> {
        self.bugs.as_ref().map_or_else(|| read_data(path, id), |bugs| bugs.read_values(path, id))
    }

    pub(crate) fn summed_out(&self) -> Option<&SummedOut> {
        self.summed_out.as_ref()
    }

    /// The variables whose means [`Loaded::review`] reads.
    pub fn reviewed_variables(&self) -> Vec<&str> {
        self.summed_out.iter().flat_map(SummedOut::probabilities).collect()
    }

    /// The warnings on a run in which integers were summed out. `means` are the posterior means of
    /// its columns. Where it has no draws, this explains its errors instead.
    pub fn review<'a>(
        &self,
        model: &stan_engine::Model,
        means: Option<impl Iterator<Item = (&'a str, f64)>>,
        errors: &mut [Diagnostic],
    ) -> Vec<Diagnostic> {
        let Some(summed_out) = &self.summed_out else { return Vec::new() };
        let Some(means) = means else {
            errors.iter_mut().for_each(|error| summed_out.explain(error, model, &self.sources));
            return Vec::new();
        };
        summed_out.warnings(model, &self.sources, &means.collect::<Vec<_>>())
    }

    /// Drops the allowed warnings and hints of a run, and the notes on code that the user did not
    /// write. It keeps the order.
    pub fn silence(&self, findings: &mut Vec<Diagnostic>) {
        findings.retain(|finding| !self.filter.allows(finding));
        if self.summed_out.is_some() || self.bugs.is_some() {
            findings.iter_mut().for_each(|finding| drop_made_up_notes(finding, &self.sources));
        }
    }
}
