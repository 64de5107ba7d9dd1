//! The query for one program, and its answer.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use stan_diagnostics::{Code, Diagnostic, FileId, Source, Sources, Span, TextSize};
use stan_program::{FunctionId, Program, VariableId};
use stan_syntax::{Entry, MAX_WARNINGS, Parse};

use crate::check::Checker;
use crate::codes;
use crate::database::{File, Inputs};

/// A file that was not found may hold another overload, a `return`, or the head of a loop or block.
static MENDED_BY_AN_INCLUDE: [&Code; 8] = [
    &codes::NO_OVERLOAD,
    &codes::AMBIGUOUS_CALL,
    &codes::DATA_ONLY,
    &codes::INVALID_CALLBACK,
    &codes::INVALID_TRUNCATION,
    &codes::INVALID_RETURN,
    &codes::OUTSIDE_LOOP,
    &codes::WRONG_BLOCK,
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Searched in order, after the program's own folder.
    pub include_paths: Vec<PathBuf>,
    /// Whether a function may be declared and never defined.
    pub allow_undefined: bool,
}

/// All that the front end knows of one program.
#[derive(Debug, PartialEq)]
pub struct Checked {
    pub root: FileId,
    /// Present in spite of errors.
    pub program: Arc<Program>,
    /// By file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// The program and the files that it includes.
    pub sources: Sources,
    /// The tree with includes spliced in, and the list of them.
    pub parse: Parse,
    /// Every name that was understood, in no particular order.
    pub occurrences: Vec<Occurrence>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    /// The name as written, which may lack or differ in a function's suffix: `normal` after `~`.
    pub span: Span,
    pub target: Target,
    pub role: Role,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Variable(VariableId),
    Function(FunctionId),
    Builtin(&'static stan_signatures::Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Definition,
    /// A function's signature without its body.
    Declaration,
    Use,
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Target::Variable(a), Target::Variable(b)) => a == b,
            (Target::Function(a), Target::Function(b)) => a == b,
            (Target::Builtin(a), Target::Builtin(b)) => std::ptr::eq(*a, *b),
            _ => false,
        }
    }
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether the program would be free of errors with another text, which has the same includes.
    pub fn accepts(&self, text: &str) -> bool {
        let mut resolve = |name: &str| {
            let include = self.parse.includes.iter().find(|include| include.name == name);
            let found = |file| Some((file, self.sources.get(file)?.text.clone()));
            include.and_then(|include| found(include.target?)).ok_or_else(String::new)
        };
        let parse = stan_syntax::parse(self.root, text, self.parse.entry, &mut resolve);
        let (_, diagnostics, _) = Checker::new(&parse, Default::default(), true).run();
        !parse.has_errors() && !diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The name at or just before a cursor.
    pub fn occurrence_at(&self, file: FileId, offset: TextSize) -> Option<&Occurrence> {
        let holds = |span: Span| span.file == file && span.range.contains_inclusive(offset);
        self.occurrences.iter().find(|occurrence| holds(occurrence.span))
    }
}

// Nothing is computed from this query, so comparing its answers would gain nothing.
#[salsa::tracked(no_eq)]
pub(crate) fn check_program(db: &dyn Inputs, root: File, options: Options) -> Arc<Checked> {
    let path = root.path(db);
    let mut sources = Sources::default();
    let mut load = |file: File| {
        let text = file.contents(db).clone()?;
        sources.insert(file.id(db), Source { path: file.path(db).clone(), text: text.clone() });
        Ok((file.id(db), text))
    };
    let (root, text) = load(root).unwrap_or_default();
    let beside = path.parent().unwrap_or(Path::new(""));
    let mut resolve = |name: &str| {
        let mut reason = None;
        for folder in
            std::iter::once(beside).chain(options.include_paths.iter().map(|path| &**path))
        {
            match load(db.file(&folder.join(name.trim_start_matches('/')))) {
                Ok(found) => return Ok(found),
                Err((ErrorKind::NotFound, _)) => {}
                Err((_, other)) => reason = Some(format!("it cannot be read: {other}")),
            }
        }
        Err(reason.filter(|_| !name.is_empty()).unwrap_or_else(|| places_searched(&options)))
    };
    let is_functions = path.extension().is_some_and(|extension| extension == "stanfunctions");
    let entry = if is_functions { Entry::Functions } else { Entry::Program };
    let reparsed = db.parses().get(&root).and_then(|last| last.reparse(root, &text));
    let parse = reparsed.unwrap_or_else(|| stan_syntax::parse(root, &text, entry, &mut resolve));
    if parse.is_reusable() {
        db.parses().insert(root, parse.clone());
    }

    let file_stem = path.file_stem().unwrap_or_default();
    let (program, mut diagnostics, occurrences) =
        Checker::new(&parse, file_stem, options.allow_undefined).run();
    if parse.lacks_include() {
        diagnostics.retain(|found| !MENDED_BY_AN_INCLUDE.contains(&found.code));
    }
    diagnostics.splice(..0, parse.diagnostics.iter().cloned());
    if diagnostics.len() > 1 {
        arrange(&mut diagnostics, root);
    }
    Arc::new(Checked { root, program: Arc::new(program), diagnostics, sources, parse, occurrences })
}

fn arrange(diagnostics: &mut Vec<Diagnostic>, root: FileId) {
    let mut warnings = 0;
    diagnostics.retain(|found| {
        warnings += usize::from(!found.is_error());
        found.is_error() || warnings <= MAX_WARNINGS
    });
    diagnostics.sort_by_key(|found| {
        (found.span.file != root, found.span.file, found.span.range.start(), !found.is_error())
    });
    // A file that is included twice has its mistakes twice.
    let mut seen = FxHashSet::default();
    diagnostics.retain(|found| seen.insert((found.span, found.message.clone())));
}

fn places_searched(options: &Options) -> String {
    let folders: Vec<_> =
        options.include_paths.iter().map(|path| format!("`{}`", path.display())).collect();
    let places = match folders.is_empty() {
        true => "not beside the program".to_owned(),
        false => format!("neither beside the program nor in {}", folders.join(" or ")),
    };
    format!(
        "it is {places}; name its folder with `--include-path`, or under `include-paths` in \
         `stan-ls.toml`"
    )
}
