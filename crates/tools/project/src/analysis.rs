//! What a program's source shows without its data.

use std::io;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::thread::ScopedJoinHandle;

use stan_bugs::is_bugs;
use stan_diagnostics::{Diagnostic, Sources, Span};
use stan_program::{Program, STACK_BYTES};
use stan_sizes::{Sizes, Values};
use stan_typecheck::Checked;

use crate::disk::failure;
use crate::edits::preserve_surroundings;
use crate::settings::{SETTINGS_FILE, Settings};
use crate::silence::{Filter, shorten};
use crate::workspace::Workspace;

/// Lints take longer than starting a thread for them.
const LONG_PROGRAM_BYTES: usize = 30_000;

/// Holds nothing of the workspace, so it may be kept and sent to other threads.
#[derive(Clone)]
pub struct Analysis {
    pub path: PathBuf,
    pub front: Arc<Checked>,
    /// The program, its includes and its settings file.
    pub sources: Sources,
    pub settings: Settings,
    /// In the order of the text, after allowing and denying.
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the program is free of syntax and type errors.
    pub is_valid: bool,
    /// For a BUGS file free of mistakes. Such a file has an empty program, and is never valid.
    pub bugs: Option<Arc<stan_bugs::Model>>,
    sizes: Arc<OnceLock<Sizes>>,
    /// Every finding but those on sizes, which depend on the data.
    findings: Vec<Diagnostic>,
    filter: Filter,
}

/// A program that has been through the front end.
pub(crate) struct Compiled {
    pub front: Arc<Checked>,
    pub sources: Sources,
    pub settings: Settings,
    pub findings: Vec<Diagnostic>,
    pub filter: Filter,
    pub bugs: Option<Arc<stan_bugs::Model>>,
}

impl Workspace {
    /// Checks a file as a whole program: syntax and types, and then sizes and lints.
    pub fn analyse(&mut self, path: &Path) -> io::Result<Analysis> {
        let path = &self.sole_program(path)?;
        let Compiled { front, sources, settings, findings, filter, bugs } = self.compile(path)?;
        let is_valid = !front.has_errors() && !is_bugs(path);
        let is_long = front.parse.text().len() > LONG_PROGRAM_BYTES;
        let mut analysis = Analysis {
            path: path.to_owned(),
            front,
            sources,
            settings,
            diagnostics: Vec::new(),
            is_valid,
            bugs,
            sizes: Arc::default(),
            findings,
            filter,
        };
        let mut on_sizes = Vec::new();
        if is_valid {
            let sizes = || analysis.size_findings(&|_| None);
            let lints = || stan_lints::lint(analysis.program(), &analysis.sources);
            let found = if is_long { side_by_side(sizes, lints) } else { (sizes(), lints()) };
            on_sizes = found.0;
            let mut lints = found.1;
            lints.retain(|lint| !analysis.may_be_used_elsewhere(lint));
            analysis.findings.extend(lints);
        }
        analysis.diagnostics = analysis.report(on_sizes);
        Ok(analysis)
    }

    pub(crate) fn compile(&mut self, path: &Path) -> io::Result<Compiled> {
        if is_bugs(path) { self.compile_bugs(path) } else { self.compile_stan(path) }
    }

    /// Checks a text as if it stood in the user's file, and so with that file's settings.
    pub(crate) fn compile_in_place(&mut self, path: &Path, text: &str) -> io::Result<Compiled> {
        let buffer = self.files.buffer(path);
        self.set_buffer(path, Some(text.into()));
        let compiled = self.compile_stan(path);
        self.set_buffer(path, buffer);
        compiled
    }

    fn compile_stan(&mut self, path: &Path) -> io::Result<Compiled> {
        let found = self.settings(path)?;
        let (settings, mut findings) = (found.settings, found.findings);
        let include_paths = [&self.options.include_paths[..], &settings.include_paths].concat();
        let allow_undefined = self.options.allow_undefined || settings.allow_undefined;
        let front = self
            .database
            .check(path, &stan_typecheck::Options { include_paths, allow_undefined })
            .map_err(|error| failure("read", path, error))?;
        let mut sources = front.sources.clone();
        if let Some(embedding) = self.embedding(path) {
            sources.embed(front.root, embedding);
        }
        findings.extend_from_slice(&front.diagnostics);
        let policies = vec![self.options.policy.clone(), settings.policy.clone()];
        let filter = Filter::new(policies, &sources, &mut findings);
        if let Some(source) = found.source {
            sources.insert(SETTINGS_FILE, source);
        }
        Ok(Compiled { front, sources, settings, findings, filter, bugs: None })
    }
}

fn side_by_side<A, B: Send>(first: impl Fn() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let other =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &second);
        let joined =
            |other: ScopedJoinHandle<B>| other.join().unwrap_or_else(|panic| resume_unwind(panic));
        (first(), other.map_or_else(|_| second(), joined))
    })
}

impl Analysis {
    pub fn program(&self) -> &Arc<Program> {
        &self.front.program
    }

    /// A program with errors has no findings on sizes, so they wait until they are asked for.
    pub fn sizes(&self) -> &Sizes {
        self.sizes.get_or_init(|| stan_sizes::analyze(self.program(), &self.sources))
    }

    /// Another program that includes the same fragment may use a variable that this one does not.
    fn may_be_used_elsewhere(&self, lint: &Diagnostic) -> bool {
        let Span { file, range } = lint.span;
        let mut functions = self.program().functions.iter().map(|function| function.span);
        file != self.front.root
            && lint.code == &stan_lints::UNUSED_VARIABLE
            && !functions.any(|span| span.file == file && span.range.contains_range(range))
    }

    pub(crate) fn size_findings(&self, values: Values) -> Vec<Diagnostic> {
        if self.is_valid { self.sizes().diagnostics(values) } else { Vec::new() }
    }

    /// The findings that never change together with `others`, as the user is to see them.
    pub(crate) fn report(&self, others: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut all = self.report_in_full(others);
        shorten(&mut all);
        all
    }

    pub(crate) fn report_in_full(&self, others: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut all = self.findings.clone();
        all.extend(others);
        self.filter.silence(&mut all);
        self.filter.deny(&mut all);
        preserve_surroundings(&mut all, &self.sources);
        all
    }
}
