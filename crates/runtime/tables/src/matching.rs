//! Which columns of which table fill each variable.

use stan_data::DATA_REPEATED;
use stan_diagnostics::Diagnostic;
use stan_program::{BlockKind, Declaration, Program, Type, VariableId};

use crate::codes::TABLE_COLUMN;
use crate::indices::{Size, size_of};
use crate::{Outcome, Table, TableOptions, listed, quoted};

/// A variable with its columns: one for a vector or a single number, and several for a matrix.
#[derive(Clone)]
pub struct Match<'a> {
    pub declaration: &'a Declaration,
    pub table: usize,
    pub columns: Vec<usize>,
}

impl Match<'_> {
    /// The name that gives its number of rows, or of columns.
    pub fn size(&self, dimension: usize) -> Option<VariableId> {
        match size_of(self.declaration.ty.sizes().get(dimension)?)? {
            Size::Named(variable) => Some(variable),
            Size::Literal(_) => None,
        }
    }
}

pub struct Matcher<'a> {
    pub program: &'a Program,
    pub tables: &'a [Table],
    pub options: &'a TableOptions,
}

/// `X` and 2 for `X2`, `X.2`, `X_2` and `X[2]`, given the length of `X`.
pub fn numbered(column: &str, stem: usize) -> Option<(&str, usize)> {
    let (stem, rest) = column.split_at_checked(stem)?;
    let digits = rest.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let digits = digits.or(rest.strip_prefix(['.', '_'])).unwrap_or(rest);
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some((stem, digits.parse().ok()?))
}

impl TableOptions {
    /// Whether a column of this name may fill a variable, which tells a header from a title.
    pub fn expects(&self, program: &Program, column: &str) -> bool {
        let is_named = |name: &String| name.eq_ignore_ascii_case(column);
        self.columns.values().any(|columns| columns.names().iter().any(is_named))
            || program.declarations(BlockKind::Data).any(|declaration| {
                let name = &program[declaration.variable].name;
                let stem = numbered(column, name.len()).map(|(stem, _)| stem);
                match declaration.ty.sizes().len() {
                    0 => false,
                    1 => name.eq_ignore_ascii_case(column),
                    _ => stem.is_some_and(|stem| name.eq_ignore_ascii_case(stem)),
                }
            })
    }
}

impl<'a> Matcher<'a> {
    /// The variables that have columns. A column in two tables is the key that joins them: it fills
    /// its variable from the table whose other variables have as many rows as it.
    pub fn all(&self, findings: &mut Vec<Diagnostic>) -> Vec<Match<'a>> {
        let mut candidates: Vec<Vec<Match>> = Vec::new();
        for declaration in self.program.declarations(BlockKind::Data) {
            let found = (0..self.tables.len())
                .filter_map(|table| self.in_table(declaration, table).transpose());
            match found.collect::<Outcome<Vec<Match>>>() {
                Ok(found) if found.is_empty() => findings.extend(self.absent_choice(declaration)),
                Ok(found) => candidates.push(found),
                Err(error) => findings.push(*error),
            }
        }
        let certain = candidates.iter().filter(|found| found.len() == 1).flatten();
        let certain: Vec<&Match> = certain.filter(|found| found.size(0).is_some()).collect();
        let fits = |found: &&Match| {
            let mut others = certain.iter().filter(|other| other.table == found.table).peekable();
            others.peek().is_none() || others.any(|other| other.size(0) == found.size(0))
        };
        let mut matches = Vec::new();
        for found in &candidates {
            match (&found[..], &found.iter().filter(fits).collect::<Vec<_>>()[..]) {
                ([only], _) | (_, &[only]) => matches.push(only.clone()),
                _ => findings.push(self.given_twice(found)),
            }
        }
        matches
    }

    pub fn in_table(
        &self,
        declaration: &'a Declaration,
        table: usize,
    ) -> Outcome<Option<Match<'a>>> {
        let variable = &self.program[declaration.variable];
        let rank = declaration.ty.sizes().len();
        let holds_plain_numbers = matches!(
            variable.ty.without_arrays().1,
            Type::Int | Type::Real | Type::Vector | Type::RowVector | Type::Matrix
        );
        let columns = match (self.options.columns.get(&*variable.name), rank) {
            _ if !holds_plain_numbers || rank > 2 => None,
            (Some(chosen), _)
                if rank < 2 && chosen.names().len() != 1 || chosen.names().is_empty() =>
            {
                let count = chosen.names().len();
                let message = format!(
                    "stan-ls.toml names {count} columns for `{}`, which cannot take them",
                    variable.name
                );
                return Err(Box::new(Diagnostic::error(&TABLE_COLUMN, variable.span, message)));
            }
            (Some(chosen), _) => {
                let found = chosen.names().iter().map(|name| self.named(name, declaration, table));
                found.collect::<Outcome<Option<Vec<usize>>>>()?
            }
            (None, 2) => match self.numbered(declaration, table)? {
                None => self.named(&variable.name, declaration, table)?.map(|only| vec![only]),
                several => several,
            },
            (None, _) => self.named(&variable.name, declaration, table)?.map(|only| vec![only]),
        };
        Ok(columns.map(|columns| Match { declaration, table, columns }))
    }

    /// The columns with this name, or else with it in another case that is no other variable's name.
    fn spelt<'n, T>(
        &self,
        wanted: &str,
        names: impl Iterator<Item = (&'n str, T)> + Clone,
    ) -> Vec<T> {
        let is_taken = |name: &str| {
            self.program.declarations(BlockKind::Data).any(|other| {
                *self.program[other.variable].name == *name && !other.ty.sizes().is_empty()
            })
        };
        let is_exact = names.clone().any(|(name, _)| name == wanted);
        let is_it = |name: &str| match is_exact {
            true => name == wanted,
            false => name.eq_ignore_ascii_case(wanted) && !is_taken(name),
        };
        names.filter(|(name, _)| is_it(name)).map(|(_, found)| found).collect()
    }

    fn named(&self, name: &str, declaration: &Declaration, table: usize) -> Outcome<Option<usize>> {
        let names = self.tables[table].names.iter().map(String::as_str);
        match self.spelt(name, names.zip(0..))[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => Err(self.two_columns(declaration, table, [first, second])),
        }
    }

    fn numbered(&self, declaration: &Declaration, table: usize) -> Outcome<Option<Vec<usize>>> {
        let variable = &self.program[declaration.variable];
        let names = self.tables[table].names.iter().enumerate().filter_map(|(column, name)| {
            numbered(name, variable.name.len()).map(|(stem, number)| (stem, (number, column)))
        });
        let mut found = self.spelt(&variable.name, names);
        found.sort_unstable();
        for (at, &(number, column)) in found.iter().enumerate() {
            if at > 0 && number == found[at - 1].0 {
                return Err(self.two_columns(declaration, table, [found[at - 1].1, column]));
            }
            if number != at + 1 {
                let message = format!(
                    "the columns of `{}` must be numbered from 1 without a gap, but {} stands where {} should",
                    variable.name,
                    quoted(&self.tables[table].names[column]),
                    at + 1
                );
                let error = Diagnostic::error(&TABLE_COLUMN, variable.span, message)
                    .with_related(self.tables[table].name_place(column), "this column")
                    .with_help("or list them as `columns` in stan-ls.toml");
                return Err(Box::new(error));
            }
        }
        Ok((!found.is_empty()).then(|| found.into_iter().map(|(_, column)| column).collect()))
    }

    fn two_columns(
        &self,
        declaration: &Declaration,
        table: usize,
        columns: [usize; 2],
    ) -> Box<Diagnostic> {
        let variable = &self.program[declaration.variable];
        let message = format!("two columns of the table could fill `{}`", variable.name);
        let error = Diagnostic::error(&TABLE_COLUMN, variable.span, message)
            .with_help("rename one of them");
        let places = columns.map(|column| self.tables[table].name_place(column));
        Box::new(error.with_related(places[0], "this one").with_related(places[1], "and this one"))
    }

    fn given_twice(&self, found: &[Match]) -> Diagnostic {
        let variable = &self.program[found[0].declaration.variable];
        let message = format!("`{}` is given twice, by columns of two tables", variable.name);
        found.iter().fold(
            Diagnostic::error(&DATA_REPEATED, variable.span, message),
            |error, each| {
                error
                    .with_related(self.tables[each.table].name_place(each.columns[0]), "given here")
            },
        )
    }

    /// Where the settings name columns that no table has all of.
    fn absent_choice(&self, declaration: &Declaration) -> Option<Diagnostic> {
        let variable = &self.program[declaration.variable];
        let chosen = self.options.columns.get(&*variable.name)?.names();
        // New rows to predict for need not have the outcome.
        self.options.fitted.is_empty().then_some(())?;
        let message = format!(
            "stan-ls.toml fills `{}` from {}, which no table has",
            variable.name,
            listed(chosen.iter().map(String::as_str))
        );
        Some(Diagnostic::error(&TABLE_COLUMN, variable.span, message).with_help(self.column_list()))
    }

    pub fn column_list(&self) -> String {
        let names =
            self.tables.iter().flat_map(|table| &table.names).filter(|name| !name.is_empty());
        format!(
            "the columns are {}",
            listed(names.map(String::as_str).collect::<Vec<_>>().into_iter())
        )
    }
}
