//! `stan-ls format`: files in Stan's customary style.

use std::collections::HashSet;
use std::io::Read;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use stan_diagnostics::{Embedding, FileId, Source, Sources};
use stan_embedded::Replacement;
use stan_project::{
    Embedded, Options, Workspace, program_path, read_source, replace_file, stan_files,
};

use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders, Stan files, files that hold Stan, or `-` to filter standard input
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing: list the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
    /// Where to break lines [default: that in stan-ls.toml, or 78]
    #[arg(long, value_name = "COLUMNS")]
    line_width: Option<NonZeroU16>,
}

struct Formatter {
    arguments: Arguments,
    workspace: Workspace,
    /// The files that `--check` finds unformatted.
    listing: String,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut formatter = Formatter {
        arguments,
        workspace: Workspace::new(Options::default()),
        listing: String::new(),
    };
    if formatter.arguments.paths == [Path::new("-")] {
        return formatter.filter();
    }
    let (mut failed, mut unwritten) = (false, 0);
    let named: HashSet<PathBuf> = formatter.arguments.paths.iter().cloned().collect();
    for path in stan_files(&formatter.arguments.paths)? {
        let is_named = named.contains(&path);
        match formatter.rewrite(path, is_named) {
            Ok(verdict) => failed |= verdict == Verdict::Failed,
            Err(error) => {
                remark(&format!("error: {error}"));
                unwritten += 1;
            }
        }
    }
    emit(&formatter.listing)?;
    match unwritten {
        0 => Ok(Verdict::failed_if(failed)),
        1 => Err(Misuse::new("1 file was not formatted")),
        _ => Err(Misuse::new(format!("{unwritten} files were not formatted"))),
    }
}

impl Formatter {
    fn filter(&mut self) -> Outcome {
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        let text = String::from_utf8(bytes)
            .map_err(|_| Misuse::new("standard input is not UTF-8 text; save it as UTF-8"))?;
        let source = Source { path: "<stdin>".into(), text: text.into() };
        match self.formatted(&source, None) {
            Some(text) if self.arguments.check => Ok(Verdict::failed_if(*text != *source.text)),
            Some(text) => emit(text).map(|()| Verdict::Passed),
            None => Ok(Verdict::Failed),
        }
    }

    fn rewrite(&mut self, path: PathBuf, is_named: bool) -> std::io::Result<Verdict> {
        if stan_project::is_bugs(&path) {
            let reason = format!("{} is BUGS; `stan-ls import` prints it as Stan", path.display());
            return Err(std::io::Error::other(reason));
        }
        let (source, formatted, verdict) = match self.workspace.embedded(&path, is_named)? {
            Some(embedded) => {
                let (text, verdict) = self.formatted_host(&embedded);
                (embedded.host, Some(text), verdict)
            }
            None => {
                let source = Source { text: read_source(&path)?.text, path };
                let formatted = self.formatted(&source, None);
                (source, formatted, Verdict::Passed)
            }
        };
        match formatted {
            None => Ok(Verdict::Failed),
            Some(text) if *text == *source.text => Ok(verdict),
            Some(_) if self.arguments.check => {
                self.listing +=
                    &(stan_diagnostic_formats::printable(&source.path.to_string_lossy()) + "\n");
                Ok(Verdict::Failed)
            }
            Some(text) => replace_file(&source.path, &text).map(|()| verdict),
        }
    }

    /// A program that cannot be formatted is reported, and does not hold up the others.
    fn formatted_host(&mut self, Embedded { host, programs }: &Embedded) -> (String, Verdict) {
        let (mut all, mut failed) = (Vec::new(), false);
        for program in programs {
            let path = program_path(&host.path, &program.name);
            let source = Source { path, text: program.text().clone() };
            let Some(text) = self.formatted(&source, Some(program.embedding(host.clone()))) else {
                failed = true;
                continue;
            };
            let edits = stan_fmt::edits(FileId::default(), &source.text, &text);
            match program.host_edits(program.layout_edits(edits.iter().map(Into::into).collect())) {
                Some(edits) => all.extend(edits),
                None => {
                    let path = source.path.display();
                    remark(&format!(
                        "error: cannot format {path}: its quotes cannot hold the result"
                    ));
                    failed = true;
                }
            }
        }
        (Replacement::apply(&all, &host.text), Verdict::failed_if(failed))
    }

    /// `None` once the syntax errors have been reported.
    fn formatted(&mut self, source: &Source, embedding: Option<Embedding>) -> Option<String> {
        let width = (self.arguments.line_width.map(|width| width.get().into()))
            .or_else(|| self.workspace.format_width(&source.path))
            .unwrap_or(stan_fmt::DEFAULT_LINE_WIDTH);
        let report = |errors: Vec<_>| {
            let mut sources = Sources::default();
            sources.insert(FileId::default(), source.clone());
            embedding.into_iter().for_each(|embedding| sources.embed(FileId::default(), embedding));
            complain(&errors, &sources);
        };
        stan_fmt::format(FileId::default(), &source.text, width).map_err(report).ok()
    }
}
