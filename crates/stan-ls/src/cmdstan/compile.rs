//! Checking a program for `stanc` and `make`, and what a compiled model keeps of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stan_diagnostics::{Severity, Source};
use stan_ls::{Data, Diagnostic, Error, Findings, Loader};
use stan_program::Program;
use stan_project::{Loading, Policy, Workspace, absolute};

use super::stanc::Options;
use crate::terminal::{complain, remark};

/// A program with its includes, as they were when it was compiled.
#[derive(Clone, Deserialize, Serialize)]
pub struct Compiled {
    pub name: String,
    /// The path and text of the program, and then of each include.
    pub files: Vec<(PathBuf, String)>,
    pub include_paths: Vec<PathBuf>,
    /// What messages call the program, since clients compile a copy.
    pub shown_path: PathBuf,
    pub stancflags: String,
    pub has_threads: bool,
}

pub struct Checked {
    /// As the user wrote it.
    pub program: Arc<Program>,
    /// The program and then its includes.
    pub files: Vec<Source>,
    include_paths: Vec<PathBuf>,
    pub findings: Findings,
}

impl Options {
    pub fn workspace(&self, policy: Policy) -> Workspace {
        Workspace::new(stan_project::Options {
            include_paths: self.include_paths.iter().map(|folder| absolute(folder)).collect(),
            allow_undefined: self.allow_undefined,
            policy,
            ..stan_project::Options::default()
        })
    }

    pub fn shown_path(&self) -> &Path {
        self.filename_in_msg.as_deref().unwrap_or(&self.model)
    }

    /// Errors are drawn here, and the result then holds none.
    pub fn check(&self, workspace: &mut Workspace) -> Result<Checked, Error> {
        let path = absolute(&self.model);
        let analysis = workspace.analyse(&path)?;
        let mut program = Some(analysis.program().clone());
        let mut findings = Findings {
            diagnostics: analysis.diagnostics.clone(),
            sources: analysis.sources.clone(),
        };
        if !analysis.is_valid {
            // It may be a program whose integer parameters a run sums out.
            let loading = Loading { with_lints: true, data: Some(Data::new()) };
            let loaded = workspace.load_as(&path, loading)?;
            (program, findings.diagnostics) = (loaded.written, loaded.diagnostics);
        }
        findings.diagnostics.retain(|found| self.warn_pedantic || found.severity != Severity::Hint);
        let findings = renamed(findings, &path, self.shown_path());
        let has_errors = findings.diagnostics.iter().any(Diagnostic::is_error);
        let Some(program) = program.filter(|_| !has_errors) else {
            complain(&findings.diagnostics, &findings.sources);
            return Err(Error::Model(Findings::default()));
        };
        let mut files = Vec::from_iter(analysis.front.sources.iter());
        files.sort_by_key(|(file, _)| *file != analysis.front.root);
        let folders = self.include_paths.iter().chain(&analysis.settings.include_paths);
        Ok(Checked {
            program,
            files: files.into_iter().map(|(_, source)| source.clone()).collect(),
            include_paths: folders.map(|folder| absolute(folder)).collect(),
            findings,
        })
    }
}

impl Checked {
    pub fn show_warnings(&self) {
        let Findings { diagnostics, sources } = &self.findings;
        for found in diagnostics {
            // cmdstanpy shows the compiler's words only if lines begin so, and counts those lines.
            remark("Warning from stan-ls:");
            complain(std::slice::from_ref(found), sources);
        }
    }
}

impl Compiled {
    pub fn of(options: &Options) -> Result<Compiled, Error> {
        let checked = options.check(&mut options.workspace(Policy::default()))?;
        checked.show_warnings();
        let stem = options.model.file_stem().unwrap_or_default().to_string_lossy();
        let name = options.name.clone().unwrap_or_else(|| format!("{stem}_model"));
        let file = |source: Source| (absolute(&source.path), source.text.to_string());
        Ok(Compiled {
            name: name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
            files: checked.files.into_iter().map(file).collect(),
            include_paths: checked.include_paths,
            shown_path: options.shown_path().to_owned(),
            stancflags: String::new(),
            has_threads: false,
        })
    }

    pub fn path(&self) -> &Path {
        self.files.first().map_or(&self.shown_path, |(path, _)| path)
    }

    /// It finds no program, settings or data on disk by itself.
    pub fn loader(&self) -> Loader {
        let loader = Loader::from_file(self.path()).include_paths(self.include_paths.clone());
        let loader = loader.sealed().without_lints();
        self.files.iter().fold(loader, |loader, (path, text)| loader.buffer(path, text))
    }

    pub fn with_shown_path(&self, findings: Findings) -> Findings {
        renamed(findings, self.path(), &self.shown_path)
    }
}

fn renamed(mut findings: Findings, path: &Path, shown: &Path) -> Findings {
    let found = findings.sources.iter().find(|(_, source)| source.path == path);
    if let Some((file, text)) = found.map(|(file, source)| (file, source.text.clone())) {
        findings.sources.insert(file, Source { path: shown.to_owned(), text });
    }
    findings
}
