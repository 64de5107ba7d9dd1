//! A model made ready for the commands that run or rewrite it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Sources};
use stan_program::Program;

use crate::analysis::Compiled;
use crate::settings::{RunSettings, Settings};
use crate::workspace::Workspace;

pub struct Loaded {
    /// Nothing after an error in the program, its settings or the syntax of its data.
    pub program: Option<Arc<Program>>,
    /// The program, its includes, its settings and its data.
    pub sources: Sources,
    /// Empty where the model has no data file.
    pub data: Arc<DataFile>,
    pub data_path: Option<PathBuf>,
    pub run: RunSettings,
    /// Those of the front end that are not silenced. Nothing is denied.
    pub diagnostics: Vec<Diagnostic>,
}

impl Workspace {
    /// A program with its data.
    pub fn load(&mut self, path: &Path) -> io::Result<Loaded> {
        let (mut loaded, settings) = self.load_with_settings(path)?;
        if let (Some(program), Some(request)) =
            (&loaded.program, self.data_request(path, &settings))
        {
            match request.open(program, &mut loaded.sources, &mut loaded.diagnostics)? {
                Some(data) => loaded.data = data,
                None => loaded.program = None,
            }
            loaded.data_path = Some(request.path);
        }
        Ok(loaded)
    }

    /// A program without its data.
    pub fn load_program(&mut self, path: &Path) -> io::Result<Loaded> {
        self.load_with_settings(path).map(|(loaded, _)| loaded)
    }

    fn load_with_settings(&mut self, path: &Path) -> io::Result<(Loaded, Settings)> {
        let Compiled { front, sources, settings, findings: mut diagnostics, filter } =
            self.compile(path)?;
        filter.silence(&mut diagnostics);
        let program =
            (!diagnostics.iter().any(Diagnostic::is_error)).then(|| front.program.clone());
        let (data, run) = (Arc::new(DataFile::empty()), settings.run.clone());
        Ok((Loaded { program, sources, data, data_path: None, run, diagnostics }, settings))
    }
}
