//! Completion that knows the scope and what can stand at the cursor.

mod columns;
mod context;
mod includes;
mod snippets;

use std::path::PathBuf;

use stan_diagnostics::{FileId, TextRange, TextSize};
use stan_program::Effect;
use stan_project::ColumnVariable;
use stan_syntax::SyntaxKind::*;
use stan_syntax::{BLOCKS, TYPE_NAMES};

use self::context::{Context, Expected};
use crate::signatures::{Signature, builtin_signatures, distribution_signatures, has_density};
use crate::{AnalysedProgram, scope, suffixes};

/// More would only slow the editor: the list is asked for again as the word grows.
const MOST_ITEMS: usize = 150;

pub struct Completions {
    /// The text that an item replaces.
    pub range: TextRange,
    /// The likeliest first.
    pub items: Vec<Completion>,
    pub is_incomplete: bool,
}

pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Markdown.
    pub documentation: Option<String>,
    /// Inserted in place of the label, with placeholders such as `${1:mu}`.
    pub snippet: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Variable,
    Function,
    Keyword,
    Snippet,
    File,
    Folder,
}

struct Offers<'a> {
    typed: &'a str,
    /// Whether an argument list follows the cursor already.
    has_arguments: bool,
    /// Those that start with what is typed, and those that only hold its letters in order.
    matches: [Vec<Completion>; 2],
}

impl Offers<'_> {
    fn add(&mut self, label: &str, kind: CompletionKind, describe: impl FnOnce(&mut Completion)) {
        let matches = &mut self.matches[usize::from(!label.starts_with(self.typed))];
        if matches.len() <= MOST_ITEMS && has_letters(label, self.typed) {
            let label = label.to_owned();
            let mut item =
                Completion { label, kind, detail: None, documentation: None, snippet: None };
            describe(&mut item);
            matches.push(item);
        }
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w str>) {
        words.into_iter().for_each(|word| self.add(word, CompletionKind::Keyword, |_| {}));
    }

    fn snippets(&mut self, snippets: &[(&str, &str)]) {
        for &(label, text) in snippets {
            self.add(label, CompletionKind::Snippet, |item| item.snippet = Some(text.to_owned()));
        }
    }

    fn call(&mut self, name: &str, signature: impl FnOnce() -> Option<Signature>) {
        let has_arguments = self.has_arguments;
        self.add(name, CompletionKind::Function, |item| {
            let Some(Signature { form, documentation, .. }) = signature() else { return };
            let mut arguments = String::new();
            for position in 0..form.parameters.len() {
                let (_, parameter) = form.parameter(position).unwrap_or_default();
                arguments += match position {
                    0 => "",
                    1 if Effect::of(name).takes_bar() => " | ",
                    _ => ", ",
                };
                arguments += &format!("${{{}:{parameter}}}", position + 1);
            }
            item.snippet = (!has_arguments).then(|| format!("{name}({arguments})"));
            (item.detail, item.documentation) = (Some(form.label), documentation);
        });
    }
}

impl Context<'_> {
    fn allows(&self, effect: Effect, blocks: &[stan_syntax::SyntaxKind]) -> bool {
        match self.function {
            Some(function) => Effect::of(function) == effect,
            None => self.block.is_some_and(|block| blocks.contains(&block)),
        }
    }

    fn can_call(&self, name: &str) -> bool {
        match Effect::of(name) {
            Effect::Random => {
                self.allows(Effect::Random, &[TransformedDataBlock, GeneratedQuantitiesBlock])
            }
            Effect::Target => {
                self.allows(Effect::Target, &[TransformedParametersBlock, ModelBlock])
            }
            Effect::Jacobian => self.allows(Effect::Jacobian, &[TransformedParametersBlock]),
            _ => true,
        }
    }
}

/// Whether a name has the typed letters in their order, in either case.
pub fn has_letters(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|typed| letters.any(|letter| letter.eq_ignore_ascii_case(&typed)))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl AnalysedProgram<'_> {
    /// `folders` are those that are searched for includes. `columns` are those of the model's tables,
    /// where it has any, and are empty until the tables have been read.
    pub fn complete(
        &self,
        file: FileId,
        offset: TextSize,
        folders: &[PathBuf],
        columns: Option<&[ColumnVariable]>,
    ) -> Option<Completions> {
        let source = self.sources.get(file)?;
        let (before, after) = source.text.split_at_checked(offset.into())?;
        let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let word = &line[line.trim_end_matches(is_name_character).len()..];
        let has_arguments = after.trim_start_matches(is_name_character).starts_with('(');
        let mut offers = Offers { typed: word, has_arguments, matches: Default::default() };
        let mut awaits_columns = false;

        if let Some(path) = includes::typed_path(line) {
            let (subfolder, name) = path.rsplit_once('/').unwrap_or(("", path));
            offers.typed = name;
            includes::offer(&mut offers, folders, subfolder, &source.path);
        } else if !word.starts_with(|first: char| first.is_ascii_digit()) {
            let start = self.parse.offset(file, offset - TextSize::of(word))?;
            let context = context::context(self.parse, start)?;
            // A block's name may be two words.
            let header = line.trim_start();
            if context.expected == Expected::Block
                && BLOCKS.iter().any(|(name, _)| name.starts_with(header))
            {
                offers.typed = header;
            }
            let has_type = context.expected == Expected::Name;
            match columns.filter(|_| context.block == Some(DataBlock)) {
                Some(columns) if has_type || context.expected == Expected::Declaration => {
                    awaits_columns = columns.is_empty();
                    self.offer_columns(&mut offers, columns, start, has_type);
                }
                _ if has_type => return None,
                _ => {}
            }
            self.offer(&mut offers, &context, start);
        }

        let range = TextRange::new(offset - TextSize::of(offers.typed), offset);
        let mut items: Vec<Completion> = offers.matches.into_iter().flatten().collect();
        let is_incomplete = awaits_columns || items.len() > MOST_ITEMS;
        items.truncate(MOST_ITEMS);
        Some(Completions { range, items, is_incomplete })
    }

    fn offer(&self, offers: &mut Offers, context: &Context, offset: TextSize) {
        match context.expected {
            Expected::Block => self.offer_blocks(offers),
            Expected::Name => {}
            Expected::Constraint => offers.snippets(snippets::CONSTRAINTS),
            Expected::Distribution => self.offer_distributions(offers),
            Expected::Type => offer_types(offers, context),
            Expected::Declaration => offer_declarations(offers, context),
            Expected::Function => {
                offer_types(offers, context);
                offers.words(["void"]);
                offers.snippets(snippets::FUNCTIONS);
            }
            Expected::Value => {
                self.offer_variables(offers, offset);
                self.offer_functions(offers, context);
            }
            Expected::Statement => {
                self.offer_variables(offers, offset);
                offer_statements(offers, context);
                offer_declarations(offers, context);
                self.offer_functions(offers, context);
            }
        }
    }

    fn offer_blocks(&self, offers: &mut Offers) {
        // A header that is being typed may already be read as a block, without braces.
        let is_present = |kind| {
            self.parse.root().node(kind).is_some_and(|block| block.token(LeftBrace).is_some())
        };
        for (name, _) in BLOCKS.into_iter().filter(|&(_, kind)| !is_present(kind)) {
            offers.snippets(&[(name, &format!("{name} {{\n\t$0\n}}"))]);
        }
    }

    fn offer_variables(&self, offers: &mut Offers, offset: TextSize) {
        for variable in scope::visible(self.parse.root(), offset) {
            let describe = |item: &mut Completion| item.detail = variable.type_text();
            offers.add(variable.name.text, CompletionKind::Variable, describe);
        }
    }

    fn offer_functions(&self, offers: &mut Offers, context: &Context) {
        for function in self.program.functions.iter().filter(|own| context.can_call(&own.name)) {
            offers.call(&function.name, || Some(self.signature(function)));
        }
        let builtins =
            stan_signatures::functions().filter(|builtin| context.can_call(builtin.name()));
        let mut builtins: Vec<_> = builtins.collect();
        builtins.sort_by_key(|builtin| builtin.name().len());
        for builtin in builtins {
            offers.call(builtin.name(), || builtin_signatures(builtin).into_iter().next());
        }
    }

    fn offer_distributions(&self, offers: &mut Offers) {
        for function in &self.program.functions {
            if let Some(name) = suffixes::distribution(&function.name) {
                offers.call(name, || self.signature_after_tilde(function));
            }
        }
        let mut builtins: Vec<_> = stan_signatures::distributions().filter(has_density).collect();
        builtins.sort_by_key(|builtin| builtin.name.len());
        for builtin in builtins {
            offers.call(builtin.name, || distribution_signatures(builtin).into_iter().next());
        }
    }
}

fn offer_types(offers: &mut Offers, context: &Context) {
    let is_plain = |name: &&str| {
        let name = name.trim_start_matches("complex_");
        matches!(name, "int" | "real" | "complex" | "vector" | "row_vector" | "matrix")
    };
    let allows_constraints = !context.is_local && context.block != Some(FunctionsBlock);
    offers.words(TYPE_NAMES.iter().copied().filter(|name| allows_constraints || is_plain(name)));
    offers.words(["array", "tuple"]);
}

fn offer_declarations(offers: &mut Offers, context: &Context) {
    offer_types(offers, context);
    offers.snippets(snippets::DECLARATIONS);
    if !context.is_local {
        offers.snippets(snippets::CONSTRAINED_DECLARATIONS);
    }
}

fn offer_statements(offers: &mut Offers, context: &Context) {
    offers.snippets(snippets::STATEMENTS);
    if context.allows(Effect::Target, &[ModelBlock]) {
        offers.snippets(snippets::TARGET);
    }
    if context.allows(Effect::Jacobian, &[TransformedParametersBlock]) {
        offers.snippets(snippets::JACOBIAN);
    }
    if context.function.is_some() {
        offers.snippets(snippets::RETURN);
    }
}
