//! Renaming that refuses to change what a program means.

use stan_diagnostics::{Edit, FileId, Span, TextRange, TextSize};
use stan_program::VariableId;
use stan_syntax::{SyntaxKind, is_reserved, tokenize};
use stan_typecheck::{Occurrence, Target};

use crate::names::Identity;
use crate::{AnalysedProgram, scope, suffixes};

impl<'a> AnalysedProgram<'a> {
    /// The part of the name at an offset that can be renamed, or why there is none.
    pub fn renamable(&self, file: FileId, offset: TextSize) -> Result<TextRange, String> {
        self.renamed(file, offset).map(|found| self.stem(found).range)
    }

    /// A function keeps its suffix, and is renamed together with its overloads and, for a
    /// distribution, with the others of its family, since `~` finds those by name.
    pub fn rename(&self, file: FileId, offset: TextSize, name: &str) -> Result<Vec<Edit>, String> {
        let start = self.renamed(file, offset)?;
        let all = self.linked(start.span, |each| self.family(each));
        let written_suffix = &self.sources.text(start.span)[self.stem(start).range.len().into()..];
        let name = name.strip_suffix(written_suffix).unwrap_or(name);
        if name == self.sources.text(self.stem(start)) {
            return Ok(Vec::new());
        }
        let is_word = tokenize(name).map(|(kind, _)| kind).eq([SyntaxKind::Ident]);
        if is_reserved(name) {
            return Err(format!("Stan reserves the word `{name}`."));
        } else if !is_word || !name.is_ascii() || name.contains('.') || name.starts_with('_') {
            return Err(
                "A name starts with a letter, and has only letters, digits and `_`.".to_owned()
            );
        }
        if let Some(error) = self.parse.diagnostics.iter().find(|found| found.is_error()) {
            return Err(format!(
                "Mend the syntax error at {} first, since it may hide uses of the name.",
                self.place(error.span)
            ));
        }
        for found in all.iter().filter(|found| found.role != stan_typecheck::Role::Use) {
            match found.target {
                Target::Variable(variable) => self.check_variable_name(variable, name)?,
                Target::Function(function) => {
                    self.check_function_name(
                        name,
                        suffixes::split(&self.program[function].name).1,
                    )?;
                }
                Target::Builtin(_) => {}
            }
        }
        Ok(all
            .into_iter()
            .map(|found| Edit { span: self.stem(found), text: name.to_owned() })
            .collect())
    }

    fn renamed(&self, file: FileId, offset: TextSize) -> Result<&'a Occurrence, String> {
        let found = self.occurrence(file, offset).ok_or("There is no declared name here.")?;
        match found.target {
            Target::Builtin(builtin) => Err(format!("`{}` is built into Stan.", builtin.name())),
            _ => Ok(found),
        }
    }

    fn family(&self, occurrence: &Occurrence) -> Option<Identity<'a>> {
        match occurrence.target {
            Target::Variable(variable) => Some(Identity::Variable(variable)),
            Target::Function(function) => {
                Some(Identity::Functions(suffixes::family(&self.program[function].name)))
            }
            Target::Builtin(_) => None,
        }
    }

    fn stem(&self, occurrence: &Occurrence) -> Span {
        let Span { file, range } = occurrence.span;
        let Target::Function(function) = occurrence.target else { return occurrence.span };
        let stem = TextSize::of(suffixes::split(&self.program[function].name).0);
        Span::new(file, TextRange::at(range.start(), stem.min(range.len())))
    }

    /// Stan has no shadowing, so neither of two namesakes may be declared in sight of the other.
    fn check_variable_name(&self, renamed: VariableId, name: &str) -> Result<(), String> {
        let own = self.program[renamed].span;
        let end = |span: Span| self.parse.offset(span.file, span.range.end());
        let visible = |at: Option<TextSize>| {
            at.into_iter().flat_map(|at| scope::visible(self.parse.root(), at))
        };
        // A variable is in sight for one stretch of the text, so the next namesake decides.
        let namesakes = self.program.variables.iter().filter(|other| *other.name == *name);
        let own_end = end(own);
        let next =
            namesakes.map(|other| end(other.span)).filter(|&at| at > own_end).min().flatten();
        if visible(own_end).any(|each| each.name.text == name)
            || visible(next).any(|each| self.parse.span(each.name.range) == own)
        {
            Err(format!("There is already a variable called `{name}` in this scope."))
        } else if self.program.functions.iter().any(|function| *function.name == *name) {
            Err(format!("There is already a function called `{name}`."))
        } else {
            Ok(())
        }
    }

    fn check_function_name(&self, stem: &str, suffix: &str) -> Result<(), String> {
        let name = [stem, suffix].concat();
        let is_taken = |other: &str| suffixes::family(other) == suffixes::family(&name);
        let own = self.program.functions.iter().map(|function| &*function.name);
        if suffixes::split(&name).1 != suffix {
            Err(format!("The ending of `{name}` would change what the function is."))
        } else if own
            .chain(stan_signatures::functions().map(|builtin| builtin.name()))
            .any(is_taken)
        {
            Err(format!("There is already a function or a distribution called `{stem}`."))
        } else if self.program.variables.iter().any(|variable| *variable.name == name) {
            Err(format!("There is already a variable called `{name}`."))
        } else {
            Ok(())
        }
    }
}
