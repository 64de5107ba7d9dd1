//! The report on draws that were saved as Stan CSV.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use stan_diagnostics::{Diagnostic, FileId, Source, Sources, Span, TextRange, TextSize};
use stan_posterior::csv::{self, File, NotDraws, PROVENANCE_KEY};
use stan_posterior::{Chain, Draws, Provenance, Summary, variable_of};

use crate::codes::{BAD_DRAWS_FILE, REPEATED_CHAIN, UNEVEN_CHAINS};
use crate::output::{configuration_beside, entries};
use crate::warnings::{Evidence, Place};
use crate::{FileError, Fit, RunOutcome, labelled};

/// Joins the chains in these files, and in the `.csv` files of these folders, passing over the logs
/// that CmdStan writes beside them. Diagnostics point at the column names, so the sources hold
/// only the top of each file.
pub fn summarise_files(
    paths: &[PathBuf],
    probabilities: &[f64],
) -> Result<(RunOutcome, Sources), FileError> {
    let paths = paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let contents: Vec<_> = paths.par_iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let are_all_logs = contents.iter().all(|content| content.as_ref().is_err_and(|it| it.is_log));
    let (mut sources, mut diagnostics, mut files) = (Sources::default(), Vec::new(), Vec::new());
    for ((path, content), id) in paths.into_iter().zip(contents).zip((0..).map(FileId)) {
        let text: Arc<str> = match content {
            Ok(file) => files.push_mut((id, file)).1.head.as_str().into(),
            Err(NotDraws { is_log: true, .. }) if !are_all_logs => continue,
            Err(NotDraws { line, message, .. }) => {
                let start = TextSize::new(line as u32 - 1);
                let span = Span::new(id, TextRange::empty(start));
                diagnostics.push(Diagnostic::error(&BAD_DRAWS_FILE, span, message));
                "\n".repeat(line).into()
            }
        };
        sources.insert(id, Source { path, text });
    }
    diagnostics.extend(
        files.iter().enumerate().filter_map(|(index, file)| check(file, &files[..index], &sources)),
    );
    let mut outcome = RunOutcome { diagnostics, fit: None };
    if !outcome.has_errors() {
        outcome.fit = join(files, &sources, probabilities, &mut outcome.diagnostics);
    }
    Ok((outcome, sources))
}

/// Each file of draws at these paths as it is, without the logs that CmdStan writes beside them.
pub fn read_draws(paths: &[PathBuf]) -> Result<Vec<(PathBuf, File)>, FileError> {
    let paths = paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let contents: Vec<_> = paths.par_iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let has_draws = contents.iter().any(Result::is_ok);
    let file = |(path, content): (PathBuf, _)| match content {
        Ok(file) => Some(Ok((path, file))),
        Err(NotDraws { is_log: true, .. }) if has_draws => None,
        Err(NotDraws { line, message, .. }) => {
            Some(Err(FileError(format!("{}:{line}: {message}", path.display()))))
        }
    };
    paths.into_iter().zip(contents).filter_map(file).collect()
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>, FileError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = entries(path)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "csv"));
    if files.is_empty() {
        return Err(FileError(format!("{} holds no .csv files", path.display())));
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Result<File, NotDraws>, FileError> {
    let content = std::fs::File::open(path).and_then(|file| csv::read(BufReader::new(file)));
    content.map_err(|error| FileError::new("read", path, &error))
}

/// The place of each column's name.
fn headings(id: FileId, file: &File) -> impl Iterator<Item = Span> {
    let head = file.head.trim_end();
    let start = head.rfind('\n').map_or(0, |end| end + 1);
    head[start..].split(',').scan(TextSize::new(start as u32), move |start, heading| {
        let range = TextRange::at(*start, TextSize::of(heading));
        *start = range.end() + TextSize::of(',');
        Some(Span::new(id, range))
    })
}

fn check(
    (id, file): &(FileId, File),
    earlier: &[(FileId, File)],
    sources: &Sources,
) -> Option<Diagnostic> {
    let path = |id: FileId| {
        sources.get(id).map_or(String::new(), |source| source.path.display().to_string())
    };
    let heading = |column: usize| headings(*id, file).take(column + 1).last().unwrap_or_default();
    if let Some((first_id, first)) = earlier.first()
        && let Some((column, message, help)) = mismatch(file, first, &path(*first_id))
    {
        return Some(Diagnostic::error(&BAD_DRAWS_FILE, heading(column), message).with_help(help));
    }
    let is_twin = |other: &File| {
        let mut shared = file.values.iter().zip(&other.values);
        shared.len() > 0 && shared.all(|(a, b)| a.to_bits() == b.to_bits())
    };
    if let Some((twin, _)) = earlier.iter().find(|(_, other)| is_twin(other)) {
        let message = format!(
            "this chain repeats {}, so R-hat and ESS look better than they are",
            path(*twin)
        );
        let help = "give each run its own --first-chain-id or --seed";
        return Some(Diagnostic::warning(&REPEATED_CHAIN, heading(0), message).with_help(help));
    }
    let program = |file: &File| file.provenance.program_fingerprint;
    let is_edited = |other: &File| program(file).zip(program(other)).is_some_and(|(a, b)| a != b);
    if let Some((first, _)) = earlier.first().filter(|(_, first)| is_edited(first)) {
        let message = format!("the program of {} differs from that of {}", path(*id), path(*first));
        let help =
            "the summary mixes both, which is right only if the change leaves the posterior alone";
        return Some(Diagnostic::warning(&BAD_DRAWS_FILE, heading(0), message).with_help(help));
    }
    let promise = file.promised.map_or(String::new(), |promised| format!(" of {promised}"));
    let draws = file.values.len() / file.names.len();
    let message = format!("{} is truncated: it ends after {draws}{promise} draws", path(*id));
    file.is_truncated.then(|| Diagnostic::warning(&UNEVEN_CHAINS, heading(0), message))
}

/// Why a file cannot be joined to the first: the column concerned, a message and its help.
fn mismatch(file: &File, first: &File, first_path: &str) -> Option<(usize, String, &'static str)> {
    if file.method != first.method || file.method.is_approximate() {
        let (here, there) = (file.method.origin(), first.method.origin());
        let message =
            format!("these draws {here} cannot be joined to those {there} in {first_path}");
        return Some((0, message, "name the files of one fit only"));
    }
    let help = "only chains of one model with the same data can be joined";
    if file.names != first.names {
        let same = file.names.iter().zip(&first.names).take_while(|(a, b)| a == b).count();
        let [here, there] = [file, first].map(|file| {
            file.names.get(same).map_or("missing".to_owned(), |name| format!("`{name}`"))
        });
        let message = format!("column {} is {here} here, but {there} in {first_path}", same + 1);
        return Some((same, message, help));
    }
    let conflict = file.observations.conflict(&first.observations);
    if let Some(variable) = conflict.or(file.provenance.data.conflict(&first.provenance.data)) {
        let message =
            format!("this chain was fitted to other values of `{variable}` than {first_path}");
        return Some((0, message, help));
    }
    let differs = |(size, names): &(&String, &Vec<String>)| {
        first.labels.levels().get(*size).is_some_and(|others| others != *names)
    };
    let (size, _) = file.labels.levels().iter().find(differs)?;
    Some((0, format!("the indices of `{size}` have other labels here than in {first_path}"), help))
}

fn join(
    mut files: Vec<(FileId, File)>,
    sources: &Sources,
    probabilities: &[f64],
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Fit> {
    let chain = |((_, file), number): (&mut (FileId, File), u32)| Chain {
        id: file.chain.unwrap_or(number),
        e_bfmi: file.e_bfmi(),
        values: std::mem::take(&mut file.values),
    };
    let chains = files.iter_mut().zip(1..).map(chain).collect();
    let (id, first) = files.first()?;
    let (mut draws, top) = (
        Draws {
            method: first.method,
            names: first.names.clone(),
            labels: first.labels.clone(),
            chains,
        },
        headings(*id, first).next()?,
    );
    let count = draws.count();
    draws.even_out();
    if draws.chains.is_empty() {
        diagnostics.push(Diagnostic::error(&BAD_DRAWS_FILE, top, "there are no draws"));
        return None;
    }
    if draws.count() < count {
        let (kept, length) = (draws.chains.len(), draws.length());
        let message = format!(
            "the chains differ in length, so the summary uses the first {length} draws of {kept} of them"
        );
        diagnostics.push(Diagnostic::warning(&UNEVEN_CHAINS, top, message));
    }

    let mut summary = Summary::of(&draws, probabilities);
    summary.pareto_k = first.pareto_k.or(summary.pareto_k);
    let provenance = whole_provenance(first, &sources.get(*id)?.path);
    let mut places = HashMap::new();
    for (name, span) in first.names.iter().zip(headings(*id, first)) {
        let variable = variable_of(name);
        let is_sampled = || !variable.ends_with("__") && !provenance.is_derived(variable);
        places.entry(variable).or_insert_with(|| Place { span, is_sampled: is_sampled() });
    }
    let evidence = Evidence {
        draws: &draws,
        summary: &summary,
        places,
        program: None,
        max_depth: first.max_depth,
        acceptance: None,
        has_rejections: false,
        restarts: None,
        modes: None,
    };
    diagnostics.extend(labelled(evidence.warnings(), &draws.labels));
    let seed = first.seed.filter(|&seed| files.iter().all(|(_, file)| file.seed == Some(seed)));
    let observations = first.observations.clone();
    Some(Fit {
        draws,
        summary,
        unsaved: Vec::new(),
        observations,
        provenance,
        seed,
        effort: None,
        details: None,
    })
}

/// With the program and settings from beside the file, unless they have been parted from it.
fn whole_provenance(file: &File, path: &Path) -> Provenance {
    let mut provenance = file.provenance.clone();
    let bytes = std::fs::read(configuration_beside(path)).unwrap_or_default();
    let configuration: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    provenance.complete(&configuration[PROVENANCE_KEY]);
    provenance
}
