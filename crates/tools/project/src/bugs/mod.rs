//! BUGS models, which reach every command as their translation to Stan.

mod data;
mod tables;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_bugs::{Given, Translated};
use stan_data::{Data, DataFile, FromTables};
use stan_diagnostics::{Diagnostic, FileId, Source, Sources};
use stan_rewrite::translation::Translation;
use stan_typecheck::{Checked, Files, INTEGER_PARAMETER, absolute};

use crate::analysis::Compiled;
use crate::data::{DATA_FILE, DataRequest, TRANSLATED_DATA};
use crate::disk::{failure, read_source};
use crate::loading::Loaded;
use crate::silence::Filter;
use crate::workspace::Workspace;

/// A BUGS model with its data.
pub(crate) struct Bugs {
    model: Arc<stan_bugs::Model>,
    given: Given,
}

/// A BUGS model as Stan.
pub struct Import {
    /// Nothing after an error.
    pub stan: Option<Imported>,
    /// On the BUGS file.
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

pub struct Imported {
    /// Formatted. It may have integer parameters.
    pub program: String,
    /// The same, checked. Its spans are in `program`.
    pub front: Arc<Checked>,
    /// For its `data` block, as JSON.
    pub data: String,
    /// Each BUGS name that Stan does not take, and what stands for it.
    pub renamed: Vec<(String, String)>,
}

/// A translation, with what it was made from.
struct Prepared {
    bugs: Bugs,
    translation: Translation,
    translated: Translated,
    data_path: Option<PathBuf>,
    from_tables: FromTables,
}

impl Bugs {
    fn translate(&self, has_data: bool, findings: &mut Vec<Diagnostic>) -> Option<Translated> {
        if findings.iter().any(Diagnostic::is_error) {
            return None;
        }
        let mut error = match stan_bugs::translate(&self.model, &self.given) {
            Ok(translated) => return Some(translated),
            Err(error) => error,
        };
        if !has_data && self.model.inputs().iter().any(|input| input.is_required) {
            error.help = Some(
                "no data file was found: choose one with `--data` or in the editor".to_owned(),
            );
        }
        findings.push(*error);
        None
    }

    /// A file of initial values for the nodes, as one for the translation's parameters.
    pub fn read_values(
        &self,
        path: &Path,
        id: FileId,
    ) -> io::Result<(Source, Result<DataFile, Vec<Diagnostic>>)> {
        let source = Source { path: path.to_owned(), text: read_source(path)?.text };
        let json = DataFile::parse_for_bugs(id, &source).and_then(|file| {
            let (mut initial, mut findings) = (Given::new(), Vec::new());
            data::add_arrays(&file, &self.model, &mut initial, &mut findings);
            findings.retain(Diagnostic::is_error);
            let values = findings
                .is_empty()
                .then(|| stan_bugs::initial_values(&self.model, &self.given, &initial));
            values.ok_or(findings)?.map_err(|error| vec![*error])
        });
        Ok(match json {
            Ok(values) => {
                let source = Source {
                    path: "(initial values)".into(),
                    text: stan_bugs::to_json(&values).into(),
                };
                (source.clone(), DataFile::parse(id, &source))
            }
            Err(errors) => (source, Err(errors)),
        })
    }
}

/// What the data show of a model: its sizes, and whether each element has one definition.
pub(crate) fn check_with_data(
    model: Arc<stan_bugs::Model>,
    request: &DataRequest,
    sources: &mut Sources,
) -> io::Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();
    let (given, _) = request.open_for_bugs(&model, sources, &mut findings)?;
    Bugs { model, given }.translate(true, &mut findings);
    Ok(findings)
}

impl Workspace {
    /// Parses a BUGS file. An empty program stands in for its Stan until the data are known.
    pub(crate) fn compile_bugs(&mut self, path: &Path) -> io::Result<Compiled> {
        let text =
            self.files.text(&absolute(path)).map_err(|error| failure("read", path, error))?;
        let mut compiled = self.compile_in_place(path, "model {}")?;
        let root = compiled.front.root;
        compiled.sources.insert(root, Source { path: path.to_owned(), text: text.clone() });
        compiled.findings.retain(|finding| finding.span.file != root);
        let policies = vec![self.options.policy.clone(), compiled.settings.policy.clone()];
        compiled.filter = Filter::new(policies, &compiled.sources, &mut compiled.findings);
        match stan_bugs::parse(root, &text) {
            Ok(model) => compiled.bugs = Some(Arc::new(model)),
            Err(errors) => compiled.findings.extend(errors),
        }
        Ok(compiled)
    }

    fn prepare_bugs(
        &mut self,
        path: &Path,
        compiled: &mut Compiled,
        data: Option<Data>,
    ) -> io::Result<Option<Prepared>> {
        let Some(model) = compiled.bugs.clone() else { return Ok(None) };
        let Compiled { sources, findings, .. } = compiled;
        let (mut given, mut from_tables) = Default::default();
        if let Some(data) = data {
            let (source, file) = data.into_file(DATA_FILE);
            data::add_arrays(&file, &model, &mut given, findings);
            sources.insert(DATA_FILE, source);
        } else if let Some(request) = self.data_request(path, &compiled.settings) {
            (given, from_tables) = request.open_for_bugs(&model, sources, findings)?;
        }
        let (bugs, data_path) =
            (Bugs { model, given }, sources.get(DATA_FILE).map(|it| it.path.clone()));
        Ok(bugs.translate(data_path.is_some(), findings).map(|translated| {
            let mut translation = Translation::new(&translated.marked, bugs.model.keyword, sources);
            translation.names =
                translated.renamed.iter().map(|(own, new)| (new.clone(), own.clone())).collect();
            translation.renames_draws = true;
            Prepared { bugs, translation, translated, data_path, from_tables }
        }))
    }

    /// Checks a translation. Only its integer parameters may be errors; this says whether it has any.
    fn check_translation(
        &mut self,
        path: &Path,
        translation: &Translation,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<(Arc<Checked>, bool)> {
        let front = self.compile_in_place(path, &translation.text)?.front;
        let errors = front.diagnostics.iter().filter(|found| found.is_error());
        let (integers, others): (Vec<_>, Vec<_>) =
            errors.partition(|found| found.code == &INTEGER_PARAMETER);
        findings.extend(
            others.into_iter().map(|error| translation.relocate_diagnostic(error, front.root)),
        );
        let has_integers = !integers.is_empty();
        Ok((front, has_integers))
    }

    pub(crate) fn load_bugs(&mut self, path: &Path, data: Option<Data>) -> io::Result<Loaded> {
        let mut compiled = self.compile_bugs(path)?;
        let Some(Prepared { bugs, translation, translated, data_path, from_tables }) =
            self.prepare_bugs(path, &mut compiled, data)?
        else {
            return Ok(Loaded::new(compiled));
        };
        let (front, has_integers) =
            self.check_translation(path, &translation, &mut compiled.findings)?;
        let written = Arc::new(translation.relocate(&front.program, front.root));
        let summed = match has_integers && !compiled.findings.iter().any(Diagnostic::is_error) {
            true => self.sum_out_of(path, &translation, written.clone(), &mut compiled.findings)?,
            false => None,
        };
        let mut loaded = Loaded::new(compiled);
        let source =
            Source { path: "(data)".into(), text: stan_bugs::to_json(&translated.data).into() };
        match DataFile::parse(TRANSLATED_DATA, &source) {
            Ok(data) => {
                (loaded.data, loaded.program) = (Arc::new(data), loaded.program.and(Some(written)))
            }
            Err(errors) => {
                loaded.diagnostics.extend(errors);
                loaded.program = None;
            }
        }
        loaded.sources.insert(TRANSLATED_DATA, source);
        (loaded.data_path, loaded.bugs) = (data_path, Some(bugs));
        loaded.from_tables = from_tables;
        for (own, new) in &translated.renamed {
            let levels = &mut loaded.from_tables.levels;
            levels.extend(levels.get(own).map(|names| (new.clone(), names.clone())));
        }
        loaded.columns = Some(translated.columns);
        Ok(loaded.with_sum(summed))
    }

    /// Translates a BUGS file, for the sizes and the missing values of its data.
    pub fn import(&mut self, path: &Path) -> io::Result<Import> {
        let (mut compiled, mut stan) = (self.compile_bugs(path)?, None);
        if let Some(Prepared { translation, translated, .. }) =
            self.prepare_bugs(path, &mut compiled, None)?
        {
            let root = self.check_translation(path, &translation, &mut compiled.findings)?.0.root;
            let width = compiled.settings.line_width.unwrap_or(stan_fmt::DEFAULT_LINE_WIDTH);
            if !compiled.findings.iter().any(Diagnostic::is_error)
                && let Ok(program) = stan_fmt::format(root, &translation.text, width)
            {
                let (front, data) = (
                    self.compile_in_place(path, &program)?.front,
                    stan_bugs::to_json(&translated.data),
                );
                stan = Some(Imported { program, front, data, renamed: translated.renamed });
            }
        }
        let Loaded { diagnostics, sources, .. } = Loaded::new(compiled);
        Ok(Import { stan, diagnostics, sources })
    }
}
