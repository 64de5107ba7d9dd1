//! The files, settings and incremental state behind any number of programs.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::{Diagnostic, Source};
use stan_typecheck::{Database, Files, absolute};

use crate::analysis::Analysis;
use crate::data::{DataOptions, DataRequest};
use crate::disk::failure;
use crate::embedded::{beside_model, split_program_path};
use crate::files::FileCache;
use crate::policy::Policy;
use crate::settings::{FILE_NAME, Settings};

/// A model's data is the first of these that lies beside it.
const USUAL_ENDINGS: [&str; 7] =
    ["data.json", "data.R", "json", "data.csv", "data.tsv", "data.xlsx", "data.ods"];

/// What the command line or the editor asks for. It comes before `stan-ls.toml`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub include_paths: Vec<PathBuf>,
    pub allow_undefined: bool,
    /// For every model.
    pub data: DataOptions,
    pub policy: Policy,
}

/// Remembers each file that it has read or looked for, until [`Workspace::refresh`].
pub struct Workspace {
    pub(crate) options: Options,
    pub(crate) files: Arc<FileCache>,
    pub(crate) database: Database,
    /// By the model's absolute path.
    chosen_data: HashMap<PathBuf, Vec<PathBuf>>,
}

/// A model's settings, with their file and its mistakes.
#[derive(Default)]
pub(crate) struct FoundSettings {
    pub settings: Settings,
    pub source: Option<Source>,
    pub findings: Vec<Diagnostic>,
}

impl Default for Workspace {
    fn default() -> Workspace {
        Workspace::new(Options::default())
    }
}

impl Workspace {
    pub fn new(options: Options) -> Workspace {
        let files = Arc::new(FileCache::default());
        let database = Database::new(files.clone());
        Workspace { options, files, database, chosen_data: HashMap::new() }
    }

    /// From now on it finds nothing on disk but the data files that are named.
    pub fn seal(&mut self) {
        self.files.seal();
    }

    pub fn set_options(&mut self, options: Options) {
        self.options = options;
    }

    /// Gives a program, a fragment, a data file or a settings file a text in place of that on disk,
    /// or takes it back. The file need not exist.
    pub fn set_buffer(&mut self, path: &Path, text: Option<Arc<str>>) {
        let path = absolute(path);
        self.files.set_buffer(path.clone(), text);
        self.database.reload(&path);
    }

    /// Chooses a model's data files, or with none goes back to the usual ones.
    pub fn set_data(&mut self, model: &Path, files: Vec<PathBuf>) {
        match files.is_empty() {
            true => self.chosen_data.remove(&absolute(model)),
            false => self.chosen_data.insert(absolute(model), files),
        };
    }

    /// Looks at the disk again, and gives the absolute paths of the files that have changed,
    /// appeared or gone since they were last looked for.
    pub fn refresh(&mut self) -> Vec<PathBuf> {
        let changed = self.files.refresh();
        changed.iter().for_each(|path| self.database.reload(path));
        changed
    }

    /// Frees what edits have replaced, which the next edit would otherwise wait for.
    pub fn free_replaced(&mut self) {
        self.database.free_replaced();
    }

    /// Frees all that is known of programs, at the price of checking afresh those still in use.
    /// Files get other numbers, and are not watched until they are looked for again.
    pub fn forget(&mut self) {
        self.files.forget();
        self.database = Database::new(self.files.clone());
    }

    /// Has [`Workspace::refresh`] report changes to a file.
    pub fn watch(&self, path: &Path) {
        self.files.exists(path);
    }

    pub fn data_paths(&mut self, analysis: &Analysis) -> Vec<PathBuf> {
        let request = self.data_request(&analysis.path, &analysis.settings);
        request.map_or(Vec::new(), |request| request.options.files)
    }

    /// The formatter's line width, where a file's settings give one.
    pub fn format_width(&mut self, path: &Path) -> Option<usize> {
        self.settings(path).ok()?.settings.line_width
    }

    pub(crate) fn data_request(
        &mut self,
        model: &Path,
        settings: &Settings,
    ) -> Option<DataRequest> {
        if model.extension().is_some_and(|ending| ending == "stanfunctions") {
            return None;
        }
        let key = absolute(model);
        let mut options =
            self.options.data.or(settings.data.get(&key).cloned().unwrap_or_default());
        // A named file is an error while it is absent.
        if let Some(chosen) = self.chosen_data.get(&key) {
            options.files.clone_from(chosen);
        } else if options.files.is_empty() {
            let own = USUAL_ENDINGS.iter().map(|ending| beside_model(model, ending));
            // The programs of one document often have the same data.
            let shared = split_program_path(model).into_iter().flat_map(|(host, _)| {
                let endings = USUAL_ENDINGS.iter().filter(|ending| ending.starts_with("data."));
                endings.map(move |ending| host.with_extension(ending))
            });
            options.files.extend(own.chain(shared).find(|path| self.files.exists(path)));
        }
        let files: Vec<_> =
            options.files.iter().map(|path| self.files.file_request(path.clone())).collect();
        (!files.is_empty() || !options.set.is_empty()).then_some(DataRequest { files, options })
    }

    pub(crate) fn settings(&mut self, model: &Path) -> io::Result<FoundSettings> {
        let full = absolute(model);
        let mut candidates = full.ancestors().skip(1).map(|folder| folder.join(FILE_NAME));
        let Some(mut path) = candidates.find(|path| self.files.exists(path)) else {
            return Ok(FoundSettings::default());
        };
        let text = self.files.text(&path).map_err(|error| failure("read", &path, error))?;
        if model.is_relative()
            && let Ok(short) = path.strip_prefix(absolute(Path::new(".")))
        {
            path = short.to_owned();
        }
        let source = Source { text, path };
        let mut findings = Vec::new();
        let settings = Settings::parse(&source, &mut findings);
        Ok(FoundSettings { settings, source: Some(source), findings })
    }
}
