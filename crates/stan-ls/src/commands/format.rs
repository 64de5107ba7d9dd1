//! `stan-ls format`: files in Stan's customary style.

use std::io::Read;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use stan_diagnostics::{FileId, Source, Sources};
use stan_project::{Options, Workspace, read_source, replace_file, stan_files};

use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders, or `-` to filter standard input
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
    for path in stan_files(&formatter.arguments.paths)? {
        match formatter.rewrite(path) {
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
        match self.formatted(&source) {
            Some(text) if self.arguments.check => Ok(Verdict::failed_if(*text != *source.text)),
            Some(text) => emit(text).map(|()| Verdict::Passed),
            None => Ok(Verdict::Failed),
        }
    }

    fn rewrite(&mut self, path: PathBuf) -> std::io::Result<Verdict> {
        let source = Source { text: read_source(&path)?.text, path };
        match self.formatted(&source) {
            None => Ok(Verdict::Failed),
            Some(text) if *text == *source.text => Ok(Verdict::Passed),
            Some(_) if self.arguments.check => {
                self.listing +=
                    &(stan_diagnostic_formats::printable(&source.path.to_string_lossy()) + "\n");
                Ok(Verdict::Failed)
            }
            Some(text) => replace_file(&source.path, &text).map(|()| Verdict::Passed),
        }
    }

    /// `None` once the syntax errors have been reported.
    fn formatted(&mut self, source: &Source) -> Option<String> {
        let width = (self.arguments.line_width.map(|width| width.get().into()))
            .or_else(|| self.workspace.format_width(&source.path))
            .unwrap_or(stan_fmt::DEFAULT_LINE_WIDTH);
        let report = |errors: Vec<_>| {
            let mut sources = Sources::default();
            sources.insert(FileId::default(), source.clone());
            complain(&errors, &sources);
        };
        stan_fmt::format(FileId::default(), &source.text, width).map_err(report).ok()
    }
}
