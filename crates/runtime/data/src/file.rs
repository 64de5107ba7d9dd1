//! A parsed data file and the questions that it answers.

use std::collections::HashMap;
use std::sync::Arc;

use stan_diagnostics::{Code, Diagnostic, FileId, Group, Source, Sources, Span, TextRange};
use stan_value::{Shape, Value};

use crate::cursor::{Cursor, MOST_BYTES, Parsed};
use crate::joined::FromTables;
use crate::read::Reader;
use crate::tree::{Field, Kind, Node, Order};
use crate::{bugs, dump, json, other_format};

pub static DATA_MISSING: Code = Code {
    name: "data-missing",
    group: Group::Data,
    summary: "A variable of the `data` block is not in the data file.",
    explanation: r#"Each variable of the `data` block needs an entry with exactly its name, capitals included.
Only a container with no elements may be left out. For `int N; vector[N] mass;` write

```json
{"N": 2, "mass": [1.5, 2.5]}
```"#,
};

pub static DATA_REPEATED: Code = Code {
    name: "data-repeated",
    group: Group::Data,
    summary: "The data gives one variable twice.",
    explanation: r#"In `{"N": 3, "N": 4}` nothing says which value is meant, nor where two files give `N`. Remove one of them."#,
};

/// Each suggestion looks at every name in the file.
const MOST_SUGGESTIONS: usize = 50;

#[derive(Default)]
pub struct DataFile {
    file: FileId,
    text: Arc<str>,
    pub(crate) is_json: bool,
    /// Then the fields were not parsed from the text.
    is_in_memory: bool,
    fields: Vec<Field>,
    /// The last field with each name, and the one before it.
    positions: HashMap<String, (usize, Option<usize>)>,
    /// Where several sources are joined, it has these in place of fields.
    pub(crate) parts: Vec<Arc<DataFile>>,
    pub(crate) from_tables: FromTables,
}

/// What a file gives for a variable, whatever its declaration says.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Empty for a single number.
    pub sizes: Vec<usize>,
    /// The least and the greatest number, where there is one that is not NaN.
    pub range: Option<(f64, f64)>,
}

impl DataFile {
    pub fn empty() -> DataFile {
        DataFile::default()
    }

    /// Reads JSON where the name ends in `.json` or the text opens a bracket, and else an R dump.
    pub fn parse(file: FileId, source: &Source) -> Result<DataFile, Vec<Diagnostic>> {
        let parsed = DataFile::parse_with(file, source, dump::file);
        parsed.map_err(|mistake| vec![other_format::reworded(*mistake, source)])
    }

    /// Also reads WinBUGS's `list(…)`, which fills `.Data` by rows, and its columns of numbers.
    pub fn parse_for_bugs(file: FileId, source: &Source) -> Result<DataFile, Vec<Diagnostic>> {
        let parsed = DataFile::parse_with(file, source, bugs::file);
        parsed.map_err(|mistake| match other_format::opens_with_list(&source.text) {
            true => vec![*mistake],
            false => vec![other_format::reworded(*mistake, source)],
        })
    }

    fn parse_with(
        file: FileId,
        source: &Source,
        unless_json: fn(&mut Cursor) -> Parsed<Vec<Field>>,
    ) -> Parsed<DataFile> {
        let text = &*source.text;
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut cursor = Cursor::new(file, text, start);
        if text.len() > MOST_BYTES {
            return Err(cursor.past_limit(format!("is over {} MB long", MOST_BYTES >> 20)));
        }
        cursor.skip_spaces();
        let is_json = matches!(cursor.peek(), Some(b'{' | b'['))
            || source.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
        let fields = if is_json && cursor.peek().is_some() {
            json::file(&mut cursor)?
        } else {
            dump::skip_blanks(&mut cursor);
            unless_json(&mut cursor)?
        };
        Ok(DataFile { is_json, ..DataFile::of(file, source.text.clone(), fields) })
    }

    pub(crate) fn in_memory(file: FileId, names: Arc<str>, fields: Vec<Field>) -> DataFile {
        DataFile { is_json: true, is_in_memory: true, ..DataFile::of(file, names, fields) }
    }

    fn of(file: FileId, text: Arc<str>, fields: Vec<Field>) -> DataFile {
        let mut positions = HashMap::new();
        for (position, field) in fields.iter().enumerate() {
            let earlier = positions.get(&field.name).map(|&(earlier, _)| earlier);
            positions.insert(field.name.clone(), (position, earlier));
        }
        DataFile { file, text, fields, positions, ..DataFile::default() }
    }

    /// Takes the file's text, which is as large as the data itself, out of `sources`, unless a
    /// finding points into it.
    pub fn withdraw(&self, sources: &mut Sources, findings: &[Diagnostic]) {
        self.parts.iter().for_each(|part| part.withdraw(sources, findings));
        let points_here = |found: &Diagnostic| {
            found
                .related
                .iter()
                .map(|note| note.span)
                .chain([found.span])
                .any(|span| span.file == self.file)
        };
        if !self.text.is_empty() && !findings.iter().any(points_here) {
            sources.remove(self.file);
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.positions.contains_key(name) || self.parts_with(name).next().is_some()
    }

    /// Each name in the file, with its place.
    pub fn names(&self) -> impl Iterator<Item = (&str, Span)> {
        let files = std::iter::once(self).chain(self.parts.iter().map(|part| &**part));
        files.flat_map(|file| {
            file.fields.iter().map(|field| (field.name.as_str(), file.span(field.name_range)))
        })
    }

    /// A variable's value. Findings sit on `declaration`, and there is an error among them
    /// exactly when the result is `None`.
    pub fn read(
        &self,
        name: &str,
        shape: &Shape,
        declaration: Span,
        findings: &mut Vec<Diagnostic>,
    ) -> Option<Value> {
        let is_repeated = match self.positions.get(name) {
            // In R the last assignment wins.
            Some((_, earlier)) => earlier.is_some() && self.is_json,
            None => self.parts_with(name).count() > 1,
        };
        if is_repeated {
            let places = self.names().filter(|(given, _)| *given == name);
            let error = Diagnostic::error(
                &DATA_REPEATED,
                declaration,
                format!("the data gives `{name}` twice"),
            );
            let notes = places.zip(["once here", "and again here"]);
            findings.push(
                notes.fold(error, |error, ((_, place), note)| error.with_related(place, note)),
            );
            return None;
        }
        if let Some(part) = self.parts_with(name).next() {
            return part.read(name, shape, declaration, findings);
        }
        let mut reader = Reader::new(self, name, declaration, findings);
        match self.positions.get(name) {
            None if shape.numbers() == 0 => reader.empty(shape),
            None => {
                let message = format!("the data has no value for `{name}`");
                let error = Diagnostic::error(&DATA_MISSING, declaration, message);
                findings.push(match &self.from_tables.advice {
                    Some(advice) if matches!(shape, Shape::Int | Shape::Real) => {
                        error.with_help(format!(
                            "no table determines it, so give it with `--set {name}=…` ({advice})"
                        ))
                    }
                    Some(advice) => error.with_help(format!(
                        "{advice}; rename one, or choose it under `columns` in stan-ls.toml"
                    )),
                    None if findings.len() < MOST_SUGGESTIONS => self.with_suggestion(error, name),
                    None => error,
                });
                None
            }
            Some(&(last, _)) => reader.value(&self.fields[last].value, shape),
        }
    }

    /// Where a part of a variable is written. `indices` count from 0 through arrays, tuple
    /// members, rows and columns, and may stop early.
    pub fn locate(&self, name: &str, mut indices: &[usize]) -> Option<Span> {
        if let Some(part) = self.parts_with(name).next() {
            return part.locate(name, indices);
        }
        let mut node = self.node(name)?;
        while let Some((&index, rest)) = indices.split_first() {
            node = match &node.kind {
                Kind::Table(_) => break,
                Kind::List(items) => items.get(index)?,
                Kind::Record(fields) => member(fields, index)?,
            };
            indices = rest;
        }
        Some(self.span(self.range_in_table(node, indices).unwrap_or(node.range)))
    }

    /// Nothing for a tuple, or for lists of unequal lengths.
    pub fn summary(&self, name: &str) -> Option<Summary> {
        let Kind::Table(table) = &self.node(name)?.kind else { return None };
        let widen = |(least, most): (f64, f64), &x: &f64| (least.min(x), most.max(x));
        let (least, most) = table.numbers.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        let range = (least <= most).then_some((least, most));
        table.uneven.is_none().then(|| Summary { sizes: table.sizes.clone(), range })
    }

    /// The sizes and the numbers, with the last index changing fastest and NaN for what is missing.
    /// Nothing for text, a tuple, or lists of unequal lengths.
    pub fn array(&self, name: &str) -> Option<(Vec<usize>, Vec<f64>)> {
        let Kind::Table(table) = &self.node(name)?.kind else { return None };
        if table.uneven.is_some() || table.has_unreadable || table.order == Order::PairsByColumns {
            return None;
        }
        let strides = table.strides();
        let number = |mut position: usize| {
            let mut offset = 0;
            for (size, stride) in table.sizes.iter().zip(&strides).rev() {
                offset += position % size * stride;
                position /= size;
            }
            let number = table.numbers[offset];
            if number.is_nan() { f64::NAN } else { number }
        };
        Some((table.sizes.clone(), (0..table.numbers.len()).map(number).collect()))
    }

    fn node(&self, name: &str) -> Option<&Node> {
        let own = self.positions.get(name).map(|&(last, _)| &self.fields[last].value);
        own.or_else(|| self.parts_with(name).next()?.node(name))
    }

    fn range_in_table(&self, node: &Node, indices: &[usize]) -> Option<TextRange> {
        let Kind::Table(table) = &node.kind else { return None };
        let mut indices = indices.to_vec();
        // A vector's element may come as a row and a column, one of which is 0.
        if indices.len() > table.sizes.len() {
            let last = indices.pop()?;
            *indices.last_mut()? += last;
        }
        let (mut first, mut last) = (0, 0);
        for (axis, (stride, size)) in table.strides().into_iter().zip(&table.sizes).enumerate() {
            first += stride * indices.get(axis).unwrap_or(&0);
            last += stride * indices.get(axis).unwrap_or(&size.checked_sub(1)?);
        }
        let ends = (!indices.is_empty()).then(|| self.find_numbers(node, vec![first, last]))?;
        ends.into_iter().reduce(TextRange::cover)
    }

    /// Parses a table again to find where the numbers at ascending offsets are written.
    pub(crate) fn find_numbers(&self, table: &Node, mut offsets: Vec<usize>) -> Vec<TextRange> {
        if let Kind::Table(table) = &table.kind
            && let Some(locate) = &table.locate
        {
            return offsets.into_iter().map(locate).collect();
        } else if self.is_in_memory {
            return Vec::new();
        }
        offsets.dedup();
        offsets.reverse();
        let mut cursor = Cursor::new(self.file, &self.text, table.range.start().into());
        (cursor.sought, cursor.order_of_data_argument) = (offsets, Some(Order::Rows));
        let parse = if self.is_json { json::value } else { dump::value };
        parse(&mut cursor).map_or_else(|_| Vec::new(), |_| cursor.found)
    }

    pub(crate) fn span(&self, range: TextRange) -> Span {
        Span::new(self.file, range)
    }

    pub(crate) fn text(&self, range: TextRange) -> &str {
        &self.text[range]
    }

    fn with_suggestion(&self, error: Diagnostic, name: &str) -> Diagnostic {
        let holds_it = |field: &&Field| match &field.value.kind {
            Kind::Record(inner) => inner.iter().any(|inner| inner.name == name),
            _ => false,
        };
        if let Some(outer) = self.fields.iter().find(holds_it) {
            return error
                .with_related(self.span(outer.name_range), format!("`{name}` is inside this"))
                .with_help(format!("save the members of `{}` as variables", outer.name));
        }
        let plain = |name: &str| name.trim().to_lowercase().replace('.', "_");
        let (wanted, tolerance) = (plain(name), name.len() / 4);
        let nearest = self
            .fields
            .iter()
            .filter(|field| field.name.len() <= 2 * name.len() + 2)
            .map(|field| (strsim::osa_distance(&wanted, &plain(&field.name)), field))
            .min_by_key(|&(distance, _)| distance);
        match nearest {
            Some((distance, near)) if distance <= tolerance => error
                .with_related(self.span(near.name_range), format!("the file has `{}`", near.name))
                .with_help(format!("if `{}` is meant, give both the same name", near.name)),
            _ => error.with_help(format!("add `{name}` to the data file")),
        }
    }
}

/// The field for a tuple's member, counted from 0.
pub fn member(fields: &[Field], index: usize) -> Option<&Node> {
    let key = (index + 1).to_string();
    fields.iter().find(|field| field.name == key).map(|field| &field.value)
}
