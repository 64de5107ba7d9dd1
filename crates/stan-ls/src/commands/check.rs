//! `stan-ls check`: the mistakes in files and folders.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::json;
use stan_diagnostics::{Diagnostic, Severity, Sources};
use stan_program::{BlockKind, STACK_BYTES};
use stan_project::{
    Includers, Options, Policy, Selector, Workspace, absolute, host_path, replace_file, stan_files,
};

use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders, Stan files, and documents, scripts or notebooks that hold Stan
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    inputs: Inputs,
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
    /// Whether only the want of a data file kept the program from being tried with data.
    lacks_data: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let options = Options {
        allow_undefined: arguments.allow_undefined,
        policy: Policy { allow: arguments.allow, deny: arguments.deny },
        ..arguments.inputs.options()
    };
    for data in &options.data.files {
        std::fs::metadata(data)
            .map_err(|error| Misuse::new(format!("cannot read {}: {error}", data.display())))?;
    }
    let mut files = stan_files(&arguments.paths)?;
    let is_whole_folder = |path: &PathBuf| absolute(Path::new(".")).starts_with(absolute(path));
    let includers = match arguments.paths.iter().any(is_whole_folder) {
        true => Vec::new(),
        false => includers_elsewhere(&files, &options),
    };
    let named: HashSet<PathBuf> = files.iter().map(|file| absolute(file)).collect();
    files.extend_from_slice(&includers);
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
    let by_name: HashSet<&PathBuf> = arguments.paths.iter().collect();
    if arguments.fix {
        // One at a time, since programs may share a fragment.
        for root in &roots {
            // A program that was only found has just its named fragments rewritten.
            let only = includers.contains(root).then_some(&named);
            fix(root, by_name.contains(root), only, &options, &mut failures);
        }
    }
    let check_one = |root: &PathBuf| check_file(root, by_name.contains(root), &options);
    let results: Vec<io::Result<Vec<Checked>>> = match &pool {
        Some(pool) => pool.install(|| roots.par_iter().map(check_one).collect()),
        None => roots.iter().map(check_one).collect(),
    };
    let results =
        results.into_iter().map(|result| result.map_err(|error| failures.push(error.to_string())));
    let mut programs: Vec<Checked> = results.flatten().flatten().collect();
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
        return Err(Misuse::new(failures.join("\nerror: ")));
    }
    Ok(Verdict::failed_if(
        programs.iter().flat_map(|program| &program.diagnostics).any(Diagnostic::is_error),
    ))
}

/// The programs nearby that are not among `files`, and include one that may be a fragment.
fn includers_elsewhere(files: &[PathBuf], options: &Options) -> Vec<PathBuf> {
    let workspace = || Workspace::new(options.clone());
    let fragments = files.iter().filter(|file| workspace().may_be_fragment(file));
    let fragments: Vec<PathBuf> = fragments.map(|file| absolute(file)).collect();
    let nearby = Includers::near(&fragments);
    let mut found: BTreeSet<PathBuf> =
        fragments.iter().flat_map(|fragment| nearby.candidates(fragment)).collect();
    files.iter().for_each(|file| _ = found.remove(&absolute(file)));
    found.retain(|includer| {
        let included = workspace().included_paths(includer).unwrap_or_default();
        fragments.iter().any(|fragment| included.contains(fragment))
    });
    let current = absolute(Path::new("."));
    found.iter().map(|path| path.strip_prefix(&current).unwrap_or(path).to_owned()).collect()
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

/// A file of another name must prove it: `check --fix *` also names shell scripts, whose `#` comments
/// look like those of older Stan.
fn is_stan(file: &Path, workspace: &mut Workspace) -> bool {
    let ending = file.extension().unwrap_or_default().to_ascii_lowercase();
    ending == "stan"
        || host_path(file) != file
        || ending == "stanfunctions"
        || (workspace.analyse(file))
            .is_ok_and(|analysis| analysis.is_valid && !analysis.program().blocks.is_empty())
}

fn fix(
    root: &Path,
    is_named: bool,
    only: Option<&HashSet<PathBuf>>,
    options: &Options,
    failures: &mut Vec<String>,
) {
    let mut workspace = Workspace::new(options.clone());
    // A program that cannot be read is reported when it is checked.
    let mut programs = workspace.programs_in(root, is_named).unwrap_or_default();
    programs.retain(|program| is_stan(program, &mut workspace));
    for source in workspace.fixed(&programs).unwrap_or_default() {
        if only.is_some_and(|only| !only.contains(&absolute(&source.path))) {
            continue;
        }
        match replace_file(&source.path, &source.text) {
            Ok(()) => remark(&format!("fixed {}", source.path.display())),
            Err(error) => failures.push(error.to_string()),
        }
    }
}

fn check_file(file: &Path, is_named: bool, options: &Options) -> io::Result<Vec<Checked>> {
    let mut workspace = Workspace::new(options.clone());
    let programs = workspace.programs_in(file, is_named)?;
    programs.iter().map(|program| check(program, &mut workspace)).collect()
}

fn check(root: &Path, workspace: &mut Workspace) -> io::Result<Checked> {
    let analysis = workspace.analyse(root)?;
    let data_check = workspace.data_check(&analysis);
    let declares_data = analysis.program().declarations(BlockKind::Data).next().is_some();
    let reads_data = (analysis.is_valid && declares_data) || analysis.bugs.is_some();
    let lacks_data = reads_data && data_check.is_none();
    let (diagnostics, mut sources) = match data_check {
        Some(data_check) => data_check
            .run(Arc::new(|| false))
            .map(|with_data| (with_data.diagnostics, with_data.sources))?,
        None => (analysis.diagnostics, analysis.sources),
    };
    // Data files may be large, so only those that are to be shown are kept.
    let spans = diagnostics
        .iter()
        .flat_map(|each| each.related.iter().map(|related| related.span).chain([each.span]));
    let shown: HashSet<_> = spans.map(|span| span.file).collect();
    sources.retain(|file| shown.contains(&file));
    Ok(Checked { diagnostics, sources, lacks_data })
}

/// A mistake in a fragment or in the settings is reported for the first program that has it.
fn remove_repeats(programs: &mut [Checked]) {
    let mut seen = HashSet::new();
    for Checked { diagnostics, sources, .. } in programs {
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
            let colour = stan_diagnostic_formats::wants_colour(&io::stdout());
            let drawn = all.map(|(diagnostics, sources)| {
                stan_diagnostic_formats::text(diagnostics, sources, colour)
            });
            drawn.chain([tally(programs)]).collect()
        }
        Format::Json => {
            let items: Vec<_> = all
                .flat_map(|(diagnostics, sources)| {
                    stan_diagnostic_formats::json(diagnostics, sources)
                })
                .collect();
            format!("{}\n", json!({ "diagnostics": items }))
        }
        Format::Github => all
            .map(|(diagnostics, sources)| stan_diagnostic_formats::github(diagnostics, sources))
            .collect(),
        Format::Sarif => format!("{}\n", stan_diagnostic_formats::sarif(all)),
    }
}

fn tally(programs: &[Checked]) -> String {
    if programs.is_empty() {
        return "Found no Stan file to check.\n".to_owned();
    }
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
    match programs.iter().filter(|program| program.lacks_data).count() {
        0 => {}
        1 if programs.len() == 1 => tally += "\nNo data file was found, so no data was checked.",
        count => tally += &format!("\nNo data file was found for {count} of them."),
    }
    tally + "\n"
}
