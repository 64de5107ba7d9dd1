//! The variables that a model's tables can fill, for an editor to offer.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use stan_program::Program;
use stan_syntax::is_reserved;
use stan_tables::{ColumnKind, ColumnSummary, Columns, Table, TableFormat};

use crate::analysis::Analysis;
use crate::data::DataRequest;
use crate::workspace::Workspace;

/// A model's tables, to be read on any thread. The program may have mistakes.
pub struct TableRequest {
    pub(crate) model: PathBuf,
    pub(crate) program: Arc<Program>,
    pub(crate) data: DataRequest,
}

#[derive(Default)]
pub struct TableColumns {
    pub variables: Vec<ColumnVariable>,
    /// What the variables were worked out from.
    pub(crate) tables: Vec<Table>,
    chosen: BTreeMap<String, Columns>,
}

/// A variable that one column would fill, or several numbered ones.
#[derive(Clone)]
pub struct ColumnVariable {
    pub name: String,
    pub columns: Vec<String>,
    /// Whether it is filled only once `stan-ls.toml` names its column.
    pub needs_setting: bool,
    /// Whether its column is also a part of a matrix.
    pub is_in_matrix: bool,
    /// The name of its number of rows, which all variables of one table share.
    pub rows: String,
    /// The name of its number of columns, or of groups.
    other_size: Option<String>,
    kind: ColumnKind,
}

impl Workspace {
    /// Nothing where none of the model's data files is a table.
    pub fn table_request(&mut self, analysis: &Analysis) -> Option<TableRequest> {
        let data = self.data_request(&analysis.path, &analysis.settings)?;
        let has_table = data.options.files.iter().any(|path| TableFormat::of(path).is_some());
        let (model, program) = (analysis.path.clone(), analysis.program().clone());
        has_table.then_some(TableRequest { model, program, data })
    }
}

impl TableRequest {
    /// Reads every row, unless `known` is of the same tables.
    pub fn columns(&self, known: Arc<TableColumns>) -> Arc<TableColumns> {
        let tables = self.data.tables(&self.program).unwrap_or_default();
        let chosen = &self.data.options.tables.columns;
        let is_same = |(one, other): (&Table, &Table)| {
            Arc::ptr_eq(&one.text, &other.text) && one.names == other.names
        };
        if tables.len() == known.tables.len()
            && tables.iter().zip(&known.tables).all(is_same)
            && *chosen == known.chosen
        {
            return known;
        }
        let names = tables.iter().flat_map(|table| &table.names).chain(chosen.keys());
        let taken = names.map(|name| name.to_ascii_lowercase()).collect();
        let mut naming = Naming { variables: Vec::new(), taken, chosen };
        tables.iter().for_each(|table| naming.add_table(table));
        Arc::new(TableColumns { variables: naming.variables, tables, chosen: chosen.clone() })
    }
}

impl ColumnVariable {
    pub fn declaration(&self) -> String {
        let ColumnVariable { name, rows, .. } = self;
        let (sizes, bounds) = match (&self.other_size, self.kind) {
            (Some(groups), ColumnKind::Text) => {
                return format!("array[{rows}] int<lower=1, upper={groups}> {name};");
            }
            (None, ColumnKind::Real) => return format!("vector[{rows}] {name};"),
            (Some(width), ColumnKind::Real) => return format!("matrix[{rows}, {width}] {name};"),
            (width, kind) => (
                width.as_ref().map_or(rows.clone(), |width| format!("{rows}, {width}")),
                match kind {
                    ColumnKind::Binary => "<lower=0, upper=1>",
                    ColumnKind::Count => "<lower=0>",
                    _ => "",
                },
            ),
        };
        format!("array[{sizes}] int{bounds} {name};")
    }

    /// The name and the declaration of each size that its own declaration uses.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, String)> {
        let sizes = std::iter::once(&self.rows).chain(&self.other_size);
        sizes.map(|size| (size.as_str(), format!("int<lower=0> {size};")))
    }

    /// What to write in `stan-ls.toml`, where that is needed.
    pub fn setting(&self) -> Option<String> {
        let column = serde_json::Value::from(self.columns[0].as_str());
        self.needs_setting.then(|| format!("columns.{} = {column}", self.name))
    }
}

struct Naming<'a> {
    variables: Vec<ColumnVariable>,
    /// In lower case, since a column fills a variable whatever its case.
    taken: HashSet<String>,
    chosen: &'a BTreeMap<String, Columns>,
}

impl Naming<'_> {
    fn add_table(&mut self, table: &Table) {
        // A table with a faulty row still has names to offer.
        let mut columns = table.summarise().unwrap_or_else(|_| {
            let named = table.names.iter().filter(|name| !name.is_empty()).cloned();
            named.map(|name| ColumnSummary { name, kind: ColumnKind::Real }).collect()
        });
        // Labels that an earlier table has too make this a table of those groups.
        let mut groups = None;
        for earlier in self.variables.iter().filter(|earlier| earlier.columns.len() == 1) {
            if columns.extract_if(.., |column| column.name == earlier.columns[0]).count() > 0 {
                groups = groups.or(earlier.other_size.clone());
            }
        }
        let usual = if self.taken.contains("n") { "N_rows" } else { "N" };
        let rows = groups.unwrap_or_else(|| self.unused(usual));
        let matrices = self.matrices(&columns);
        for column in &columns {
            let numbered = stem_and_number(&column.name);
            let matrix = numbered.and_then(|(stem, _)| matrices.get(stem));
            if let (Some((stem, 1)), Some(parts)) = (numbered, matrix) {
                self.add_matrix(stem, parts, &rows);
            }
            let (name, needs_setting) = self.variable_name(&column.name);
            let other_size =
                (column.kind == ColumnKind::Text).then(|| self.unused(&format!("J_{name}")));
            self.variables.push(ColumnVariable {
                name,
                columns: vec![column.name.clone()],
                needs_setting,
                is_in_matrix: matrix.is_some(),
                rows: rows.clone(),
                other_size,
                kind: column.kind,
            });
        }
    }

    /// The columns of numbers that share a stem and count from 1.
    fn matrices<'c>(
        &self,
        columns: &'c [ColumnSummary],
    ) -> BTreeMap<&'c str, Vec<&'c ColumnSummary>> {
        let mut by_stem = BTreeMap::<&str, Vec<(usize, &ColumnSummary)>>::new();
        for column in columns {
            if let Some((stem, number)) = stem_and_number(&column.name) {
                by_stem.entry(stem).or_default().push((number, column));
            }
        }
        by_stem.retain(|stem, parts| {
            parts.sort_by_key(|(number, _)| *number);
            parts.len() > 1
                && parts.iter().map(|(number, _)| *number).eq(1..=parts.len())
                && parts.iter().all(|(_, column)| column.kind != ColumnKind::Text)
                && is_name(stem)
                && !self.taken.contains(&stem.to_ascii_lowercase())
        });
        let without_numbers = |parts: Vec<(usize, _)>| parts.into_iter().map(|part| part.1);
        by_stem.into_iter().map(|(stem, parts)| (stem, without_numbers(parts).collect())).collect()
    }

    fn add_matrix(&mut self, stem: &str, parts: &[&ColumnSummary], rows: &str) {
        let matrix = ColumnVariable {
            name: stem.to_owned(),
            columns: parts.iter().map(|part| part.name.clone()).collect(),
            needs_setting: false,
            is_in_matrix: false,
            rows: rows.to_owned(),
            other_size: Some(self.unused(&format!("K_{stem}"))),
            kind: parts.iter().map(|part| part.kind).fold(ColumnKind::Binary, Ord::max),
        };
        self.variables.push(matrix);
    }

    /// With whether the settings must tie it to the column.
    fn variable_name(&mut self, column: &str) -> (String, bool) {
        let is_it = |chosen: &Columns| matches!(chosen, Columns::One(name) if name == column);
        if let Some((name, _)) = self.chosen.iter().find(|(_, chosen)| is_it(chosen)) {
            return (name.clone(), false);
        }
        // A word that Stan reserves is free with a capital, and the column still fills it.
        let mut capitalised = column.to_owned();
        capitalised.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        if let Some(name) = [column, &capitalised].into_iter().find(|name| is_name(name)) {
            return (name.to_owned(), false);
        }
        let words = column.split(|letter: char| !letter.is_ascii_alphanumeric());
        let plain = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        (self.unused(&if is_name(&plain) { plain } else { format!("x{plain}") }), true)
    }

    fn unused(&mut self, wanted: &str) -> String {
        let others = (2..).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(others);
        names.find(|name| self.taken.insert(name.to_ascii_lowercase())).unwrap_or_default()
    }
}

/// `X` and 2 for `X2`, `X.2`, `X_2` and `X[2]`.
fn stem_and_number(column: &str) -> Option<(&str, usize)> {
    let stem = column.trim_end_matches(']').trim_end_matches(|last: char| last.is_ascii_digit());
    stan_tables::numbered(column, stem.strip_suffix(['.', '_', '[']).unwrap_or(stem).len())
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !is_reserved(word)
}
