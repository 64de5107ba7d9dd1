//! `stan-ls check`: the mistakes in files and folders.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;
use stan_diagnostics::{Diagnostic, Severity, Sources};
use stan_program::STACK_BYTES;
use stan_project::{Options, Policy, Selector, Workspace, absolute, replace_file, stan_files};

use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The data, as JSON or an R dump [default: from stan-ls.toml, or NAME.data.json beside NAME.stan]
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Also search this folder for includes
    #[arg(long = "include-path", value_name = "DIR")]
    include_paths: Vec<PathBuf>,
    /// Accept functions that are declared and never defined
    #[arg(long)]
    allow_undefined: bool,
    /// Apply the fixes that keep the meaning
    #[arg(long)]
    fix: bool,
    /// Silence these warnings and hints
    #[arg(long, value_name = "CODE-OR-GROUP", value_delimiter = ',')]
    allow: Vec<Selector>,
    /// Report these as errors
    #[arg(long, value_name = "CODE-OR-GROUP", value_delimiter = ',')]
    deny: Vec<Selector>,
    /// Report every warning as an error
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Github,
    Sarif,
}

struct Checked {
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = Options {
        include_paths: arguments.include_paths,
        allow_undefined: arguments.allow_undefined,
        data: arguments.data,
        policy: Policy { allow: arguments.allow, deny: arguments.deny },
    };
    if let Some(data) = &options.data {
        std::fs::metadata(data)
            .map_err(|error| Misuse::new(format!("cannot read {}: {error}", data.display())))?;
    }
    let files = stan_files(&arguments.paths)?;
    // Threads take longer to start than a small model takes to check.
    let pool =
        (files.len() > 1).then(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build());
    let pool = pool.transpose()?;
    let roots = match &pool {
        Some(pool) => pool.install(|| without_fragments(files, &options)),
        None => files,
    };

    // A file that cannot be read or written does not keep the others from being checked.
    let mut failures = Vec::new();
    if arguments.fix {
        // One at a time, since programs may share a fragment.
        roots.iter().for_each(|root| fix(root, &options, &mut failures));
    }
    let check_one = |root: &PathBuf| check(root, &options);
    let results: Vec<io::Result<Checked>> = match &pool {
        Some(pool) => pool.install(|| roots.par_iter().map(check_one).collect()),
        None => roots.iter().map(check_one).collect(),
    };
    let results =
        results.into_iter().map(|result| result.map_err(|error| failures.push(error.to_string())));
    let mut programs: Vec<Checked> = results.flatten().collect();
    remove_repeats(&mut programs);
    for finding in programs.iter_mut().flat_map(|program| &mut program.diagnostics) {
        if arguments.deny_warnings && finding.severity == Severity::Warning {
            finding.severity = Severity::Error;
        }
    }
    if failures.is_empty() || !programs.is_empty() {
        emit(render(&programs, arguments.format))?;
    }
    if !failures.is_empty() {
        failures.sort();
        failures.dedup();
        return Err(Misuse::new(stan_render::printable(&failures.join("\nerror: "))));
    }
    Ok(Verdict::failed_if(
        programs.iter().flat_map(|program| &program.diagnostics).any(Diagnostic::is_error),
    ))
}

/// Leaves out each file that another includes. Files that only include one another all stay.
fn without_fragments(mut files: Vec<PathBuf>, options: &Options) -> Vec<PathBuf> {
    let includes_of = |file: &PathBuf| {
        let included = Workspace::new(options.clone()).included_paths(file).unwrap_or_default();
        (absolute(file), included)
    };
    let includes: HashMap<PathBuf, HashSet<PathBuf>> = files.par_iter().map(includes_of).collect();
    let mut fragments = HashSet::new();
    for (includer, included) in &includes {
        let includes_it_back =
            |file: &PathBuf| includes.get(file).is_some_and(|own| own.contains(includer));
        fragments.extend(included.iter().filter(|file| !includes_it_back(file)));
    }
    files.retain(|file| !fragments.contains(&absolute(file)));
    files
}

fn fix(root: &Path, options: &Options, failures: &mut Vec<String>) {
    // A program that cannot be read is reported when it is checked.
    for source in Workspace::new(options.clone()).fixed(root).unwrap_or_default() {
        match replace_file(&source.path, &source.text) {
            Ok(()) => {
                remark(&stan_render::printable(&format!("fixed {}\n", source.path.display())))
            }
            Err(error) => failures.push(error.to_string()),
        }
    }
}

fn check(root: &Path, options: &Options) -> io::Result<Checked> {
    let mut workspace = Workspace::new(options.clone());
    let analysis = workspace.analyse(root)?;
    let (diagnostics, sources) = match workspace.trial(&analysis) {
        Some(trial) => {
            trial.run(Arc::new(|| false)).map(|tried| (tried.diagnostics, tried.sources))?
        }
        None => (analysis.diagnostics, analysis.sources),
    };
    // Data files may be large, so only those that are to be shown are kept.
    let spans = diagnostics
        .iter()
        .flat_map(|each| each.related.iter().map(|related| related.span).chain([each.span]));
    let shown: HashSet<_> = spans.map(|span| span.file).collect();
    let mut kept = Sources::default();
    for (file, source) in sources.iter().filter(|(file, _)| shown.contains(file)) {
        kept.insert(file, source.clone());
    }
    Ok(Checked { diagnostics, sources: kept })
}

/// A mistake in a fragment or in the settings is reported for the first program that has it.
fn remove_repeats(programs: &mut [Checked]) {
    let mut seen = HashSet::new();
    for Checked { diagnostics, sources } in programs {
        let paths: HashMap<_, _> =
            sources.iter().map(|(file, source)| (file, absolute(&source.path))).collect();
        diagnostics.retain(|each| {
            seen.insert((
                paths.get(&each.span.file).cloned(),
                each.span.range,
                each.message.clone(),
            ))
        });
    }
}

fn render(programs: &[Checked], format: Format) -> String {
    let all = programs.iter().map(|program| (&program.diagnostics[..], &program.sources));
    match format {
        Format::Human => {
            let colour = stan_render::wants_colour(&io::stdout());
            let drawn =
                all.map(|(diagnostics, sources)| stan_render::text(diagnostics, sources, colour));
            drawn.chain([tally(programs)]).collect()
        }
        Format::Json => {
            let items: Vec<_> = all
                .flat_map(|(diagnostics, sources)| stan_render::json(diagnostics, sources))
                .collect();
            format!("{}\n", json!({ "diagnostics": items }))
        }
        Format::Github => {
            all.map(|(diagnostics, sources)| stan_render::github(diagnostics, sources)).collect()
        }
        Format::Sarif => format!("{}\n", stan_render::sarif(all)),
    }
}

fn tally(programs: &[Checked]) -> String {
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let all = || programs.iter().flat_map(|program| &program.diagnostics);
    let of_severity = |severity: Severity| {
        let count = all().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| counted(count, severity.name()))
    };
    let counts: Vec<String> = [Severity::Error, Severity::Warning, Severity::Hint]
        .into_iter()
        .filter_map(of_severity)
        .collect();
    let found = if counts.is_empty() { "no problems".to_owned() } else { counts.join(", ") };
    let mut tally = format!("Checked {}: {found}.", counted(programs.len(), "program"));
    let fixable = all().filter(|finding| finding.fixes.iter().any(|fix| fix.keeps_meaning)).count();
    if fixable > 0 {
        tally += &format!(" `stan-ls check --fix` repairs {fixable}.");
    }
    tally + "\n"
}
