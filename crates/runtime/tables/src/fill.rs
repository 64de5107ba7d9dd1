//! From tables to the variables of a `data` block, with the sizes that the tables determine.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_data::{Block, DATA_REPEATED, DataFile, FromTables, Levels};
use stan_diagnostics::{Diagnostic, Span};
use stan_program::{BlockKind, Declaration, Origin, Program, Type, VariableId};

use crate::codes::{TABLE_CELL, TABLE_COLUMN, TABLE_LEVELS};
use crate::columns::{Column, Reading, Rows};
use crate::indices::{Indices, Need, Size, bounds};
use crate::levels::{Groups, LabelColumn, Numbering};
use crate::matching::{Match, Matcher};
use crate::{Label, Outcome, Table, TableOptions, listed, quoted};

/// A set of groups is known by its size's name, or else by the one variable that indexes it.
type GroupsId = VariableId;

/// A variable on its way from its columns to its value.
struct Filling<'a> {
    found: Match<'a>,
    /// Where its columns are among those read from its table.
    read: std::ops::Range<usize>,
    indexes: Option<IndexOf>,
    /// Where it has a value for each group, the column read that names each row's group.
    key: Option<(GroupsId, usize)>,
}

#[derive(Clone, Copy)]
struct IndexOf {
    groups: GroupsId,
    literal_count: Option<usize>,
    need: Option<Need>,
    /// The number of the first level.
    first: i32,
}

struct Filler<'a> {
    program: &'a Program,
    tables: &'a [Table],
    given: &'a DataFile,
    options: &'a TableOptions,
    fillings: Vec<Filling<'a>>,
    rows: Vec<Rows>,
    numberings: FxHashMap<GroupsId, Numbering>,
    /// Each inferred size, in order, with the column that shows it.
    sizes: Vec<(VariableId, usize, (usize, usize))>,
    levels: Levels,
    inferences: Vec<String>,
}

/// Fills what the tables can, as a file for each. `given` holds the data from other sources. There is an error among
/// the new findings exactly when the result is `None`.
pub fn fill(
    program: &Program,
    tables: &[Table],
    given: &DataFile,
    options: &TableOptions,
    findings: &mut Vec<Diagnostic>,
) -> Option<(Vec<DataFile>, FromTables)> {
    let mut filler = Filler {
        program,
        tables,
        given,
        options,
        fillings: Vec::new(),
        rows: Vec::new(),
        numberings: FxHashMap::default(),
        sizes: Vec::new(),
        levels: Levels::new(),
        inferences: Vec::new(),
    };
    let mut found = Vec::new();
    let filled = filler.run(&mut found).unwrap_or_else(|error| {
        found.push(*error);
        None
    });
    findings.append(&mut found);
    filled
}

impl<'a> Filler<'a> {
    fn run(
        &mut self,
        findings: &mut Vec<Diagnostic>,
    ) -> Outcome<Option<(Vec<DataFile>, FromTables)>> {
        let has_errors = |findings: &[Diagnostic]| findings.iter().any(Diagnostic::is_error);
        let matcher = Matcher { program: self.program, tables: self.tables, options: self.options };
        let wanted = self.choose_columns(&matcher, findings)?;
        if has_errors(findings) {
            return Ok(None);
        }
        for (table, columns) in self.tables.iter().zip(wanted) {
            self.rows.push(table.read(columns, self.options, findings)?);
        }
        if has_errors(findings) {
            return Ok(None);
        }
        self.count_rows_and_columns();
        self.number_groups(findings)?;
        let files = self.files()?;
        let advice = matcher.column_list();
        let (levels, inferences) =
            (std::mem::take(&mut self.levels), std::mem::take(&mut self.inferences));
        Ok(Some((files, FromTables { levels, inferences, advice: Some(advice) })))
    }

    fn name(&self, variable: VariableId) -> &'a str {
        &self.program[variable].name
    }

    fn span(&self, found: &Match) -> Span {
        self.program[found.declaration.variable].span
    }

    /// Sets out the fillings, and gives the columns to read from each table.
    fn choose_columns(
        &mut self,
        matcher: &Matcher<'a>,
        findings: &mut Vec<Diagnostic>,
    ) -> Outcome<Vec<Vec<Column>>> {
        let (matches, indices) = (matcher.all(findings), Indices::of(self.program));
        let indexes: Vec<Option<IndexOf>> =
            matches.iter().map(|found| self.index_of(found, &indices)).collect();
        let is_inferred = |variable| {
            matches.iter().any(|found| [found.size(0), found.size(1)].contains(&Some(variable)))
                || indexes.iter().flatten().any(|index| index.groups == variable)
        };
        let mut wanted: Vec<Vec<Column>> = self.tables.iter().map(|_| Vec::new()).collect();
        for (found, &index) in matches.iter().zip(&indexes) {
            let (variable, span) = (found.declaration.variable, self.span(found));
            let is_single = found.declaration.ty.sizes().is_empty();
            let is_exact = self.tables[found.table].names[found.columns[0]] == self.name(variable);
            // A column `n` says nothing of the size `N`, nor a column `k` of a given `K`.
            if is_single
                && (is_inferred(variable) || !is_exact && self.given.contains(self.name(variable)))
            {
                continue;
            }
            if let Some((_, place)) =
                self.given.names().find(|(name, _)| *name == self.name(variable))
            {
                let message = format!("`{}` is given twice", self.name(variable));
                let column = self.tables[found.table].name_place(found.columns[0]);
                let error = Diagnostic::error(&DATA_REPEATED, span, message);
                findings.push(
                    error.with_related(column, "by this column").with_related(place, "and here"),
                );
            }
            let reading = match self.program[variable].ty.without_arrays().1 {
                _ if index.is_some() => Reading::Labels,
                Type::Int => Reading::Integers,
                _ => Reading::Reals,
            };
            let columns = &mut wanted[found.table];
            let start = columns.len();
            columns.extend(found.columns.iter().map(|&column| Column::new(column, reading, span)));
            let mut filling = Filling {
                found: found.clone(),
                read: start..columns.len(),
                indexes: index,
                key: None,
            };
            let is_key = |(other, index): &(&Match, &Option<IndexOf>)| {
                index.is_some_and(|index| Some(index.groups) == found.size(0))
                    && other.size(0) != found.size(0)
            };
            let keys: Vec<&Match> =
                matches.iter().zip(&indexes).filter(is_key).map(|(key, _)| key).collect();
            if let Some(groups) = found.size(0).filter(|_| !keys.is_empty()) {
                filling.key = Some((groups, columns.len()));
                columns.push(Column::new(
                    self.key_column(found, &keys, matcher)?,
                    Reading::Labels,
                    span,
                ));
            }
            self.fillings.push(filling);
        }
        Ok(wanted)
    }

    fn index_of(&self, found: &Match, indices: &Indices) -> Option<IndexOf> {
        let variable = found.declaration.variable;
        let ty = &self.program[variable].ty;
        (*ty.without_arrays().1 == Type::Int && !ty.is_scalar()).then_some(())?;
        let is_data =
            |size: VariableId| self.program[size].origin == Origin::Block(BlockKind::Data);
        let is_text = self.tables[found.table].starts_with_text(found.columns[0]);
        let usage = indices.use_of(found.declaration, is_text);
        let has_levels = self.options.levels.contains_key(self.name(variable));
        let [lower, upper] = bounds(&found.declaration.ty).map(Option::flatten);
        let first = if usage.is_none() && lower == Some(Size::Literal(0)) { 0 } else { 1 };
        let need = usage.as_ref().and_then(|usage| usage.need);
        let alone = IndexOf { groups: variable, literal_count: None, need, first };
        match usage.map(|usage| usage.size).or(upper.filter(|_| has_levels && first == 1)) {
            Some(Size::Named(size)) if is_data(size) => {
                Some(IndexOf { groups: size, need: need.or(self.given_along(size)), ..alone })
            }
            Some(Size::Literal(count)) => {
                Some(IndexOf { literal_count: usize::try_from(count).ok(), ..alone })
            }
            _ => has_levels.then_some(alone),
        }
    }

    /// Data from another source has no labels, so it has the groups in an order of its own.
    fn given_along(&self, size: VariableId) -> Option<Need> {
        let mut declarations = self.program.declarations(BlockKind::Data);
        let is_along = |declared: &&Declaration| {
            let mut mentions = false;
            declared
                .ty
                .for_each_expression(&mut |expr| mentions |= expr.root_variable() == Some(size));
            mentions && self.given.contains(self.name(declared.variable))
        };
        declarations.find(is_along).map(|declared| Need::Order(declared.type_span))
    }

    /// The column that says which group each row of a group-level variable's table is about.
    fn key_column(
        &self,
        found: &Match,
        keys: &[&Match<'a>],
        matcher: &Matcher<'a>,
    ) -> Outcome<usize> {
        for key in keys {
            if let Some(column) = matcher.in_table(key.declaration, found.table)? {
                return Ok(column.columns[0]);
            }
        }
        let (name, key) =
            (self.name(found.declaration.variable), self.name(keys[0].declaration.variable));
        let message =
            format!("`{name}` has a value for each `{key}`, but its table has no column `{key}`");
        let error = Diagnostic::error(&TABLE_COLUMN, self.span(found), message)
            .with_related(self.tables[found.table].name_place(found.columns[0]), "in this table")
            .with_help("add that column: groups are matched by their labels, and never by the order of rows");
        Err(Box::new(error))
    }

    fn known_size(&self, size: VariableId) -> Option<usize> {
        let inferred =
            self.sizes.iter().find(|(each, ..)| *each == size).map(|(_, count, _)| *count);
        inferred.or_else(|| Some(self.given.summary(self.name(size))?.range?.0 as usize))
    }

    /// Unless the size is known already. Its variables are then held to that, as any data is.
    fn infer(&mut self, size: VariableId, count: usize, found: &Match, what: &str) {
        if !self.given.contains(self.name(size)) && self.known_size(size).is_none() {
            self.sizes.push((size, count, (found.table, found.columns[0])));
            self.inferences.push(format!("{} = {count}, the {what}", self.name(size)));
        }
    }

    fn count_rows_and_columns(&mut self) {
        let each: Vec<(Match, bool)> = self
            .fillings
            .iter()
            .map(|filling| (filling.found.clone(), filling.key.is_none()))
            .collect();
        for (found, has_every_row) in each {
            let name = self.name(found.declaration.variable);
            if let Some(size) = found.size(0).filter(|_| has_every_row) {
                self.infer(
                    size,
                    self.rows[found.table].starts.len(),
                    &found,
                    &format!("rows of {name}"),
                );
            }
            if let Some(size) = found.size(1).filter(|&size| Some(size) != found.size(0)) {
                self.infer(size, found.columns.len(), &found, &format!("columns of {name}"));
                let names = found
                    .columns
                    .iter()
                    .map(|&column| self.tables[found.table].names[column].clone());
                self.levels.entry(self.name(size).to_owned()).or_insert_with(|| names.collect());
            }
        }
    }

    fn number_groups(&mut self, findings: &mut Vec<Diagnostic>) -> Outcome<()> {
        for position in 0..self.fillings.len() {
            let (found, index) =
                (self.fillings[position].found.clone(), self.fillings[position].indexes);
            let Some(index) = index.filter(|index| !self.numberings.contains_key(&index.groups))
            else {
                continue;
            };
            let numbering = self.numbering(&found, index, findings)?;
            if let Some(levels) = &numbering.levels {
                if index.groups != found.declaration.variable {
                    let name = self.name(found.declaration.variable);
                    let what =
                        format!("levels of {name}: {}", listed(levels.iter().map(String::as_str)));
                    self.infer(index.groups, levels.len(), &found, &what);
                }
                self.levels.insert(self.name(index.groups).to_owned(), levels.clone());
            }
            self.numberings.insert(index.groups, numbering);
        }
        Ok(())
    }

    fn numbering(
        &self,
        found: &Match,
        index: IndexOf,
        findings: &mut Vec<Diagnostic>,
    ) -> Outcome<Numbering> {
        let (mut columns, mut chosen, mut need) = (Vec::new(), None, index.need);
        for filling in &self.fillings {
            let (table, rows) =
                (&self.tables[filling.found.table], &self.rows[filling.found.table]);
            let labels = |read: usize| LabelColumn {
                column: &rows.columns[read],
                table,
                starts: &rows.starts,
            };
            if let Some(other) = filling.indexes.filter(|other| other.groups == index.groups) {
                columns.extend(filling.read.clone().map(labels));
                chosen = chosen
                    .or(self.options.levels.get(self.name(filling.found.declaration.variable)));
                need = other
                    .need
                    .filter(|need| matches!(need, Need::Values(_)))
                    .or(need)
                    .or(other.need);
            }
            columns
                .extend(filling.key.filter(|key| key.0 == index.groups).map(|key| labels(key.1)));
        }
        let chosen: Option<Vec<String>> =
            chosen.map(|levels| levels.iter().map(Label::text).collect());
        let variable = self.name(found.declaration.variable);
        let mut sorted: Vec<&String> = chosen.iter().flatten().collect();
        sorted.sort();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!(
                "stan-ls.toml lists {} twice among the levels of `{variable}`",
                quoted(pair[0])
            );
            return Err(Box::new(Diagnostic::error(&TABLE_LEVELS, self.span(found), message)));
        }
        let size = (index.groups != found.declaration.variable).then_some(index.groups);
        let fitted = self.options.fitted.get(self.name(index.groups)).cloned();
        let groups = Groups {
            variable,
            size: size.map(|size| self.name(size)),
            count: index.literal_count.or_else(|| self.known_size(size?)),
            is_fitted: fitted.is_some(),
            levels: fitted.or(chosen),
            need,
        };
        groups.number(&columns, findings)
    }

    fn files(&mut self) -> Outcome<Vec<DataFile>> {
        let mut blocks: Vec<Vec<Block>> = self.tables.iter().map(|_| Vec::new()).collect();
        for &(size, count, (table, column)) in &self.sizes {
            let place = self.tables[table].name_place(column).range;
            let (name, numbers) = (self.name(size).to_owned(), vec![count as f64]);
            blocks[table].push(Block {
                name,
                place,
                sizes: Vec::new(),
                numbers,
                locate: Box::new(move |_| place),
            });
        }
        for filling in std::mem::take(&mut self.fillings) {
            blocks[filling.found.table].push(self.block(&filling)?);
        }
        let file = |(table, blocks): (&Table, Vec<Block>)| {
            DataFile::of_blocks(table.file, table.text.clone(), blocks)
        };
        Ok(self.tables.iter().zip(blocks).map(file).collect())
    }

    fn block(&mut self, filling: &Filling) -> Outcome<Block> {
        let Match { declaration, table, columns } = filling.found.clone();
        let mut starts = self.rows[table].starts.clone();
        let chosen_rows = self.rows_of_groups(filling)?;
        let mut numbers = Vec::new();
        for read in filling.read.clone() {
            let column = &mut self.rows[table].columns[read];
            let mut values = match filling.indexes {
                Some(index) => self.numberings[&index.groups].apply(column, index.first),
                None => std::mem::take(&mut column.numbers),
            };
            if let Some((kept, shared_with)) = &chosen_rows {
                let differs =
                    |row: &usize| values[*row].to_bits() != values[shared_with[*row]].to_bits();
                if let Some(row) = (0..values.len()).find(differs) {
                    let earlier = self.tables[table].row_number(starts[shared_with[row]]);
                    let problem =
                        format!(", but the model takes one value for this row and row {earlier}");
                    return Err(Box::new(column.error_at(
                        &TABLE_CELL,
                        (&self.tables[table], starts[row]),
                        &problem,
                    )));
                }
                values = kept.iter().map(|&row| values[row]).collect();
            }
            if numbers.is_empty() { numbers = values } else { numbers.append(&mut values) }
        }
        if let Some((kept, _)) = chosen_rows {
            starts = Arc::new(kept.into_iter().map(|row| starts[row]).collect());
        }
        let mut sizes = vec![starts.len(), columns.len()];
        sizes.truncate(if starts.is_empty() {
            declaration.ty.sizes().len().max(1)
        } else {
            declaration.ty.sizes().len()
        });
        let (name, table) =
            (self.name(declaration.variable).to_owned(), self.tables[table].clone());
        let place = table.name_place(columns[0]).range;
        let locate = move |at: usize| {
            table.place(starts[at % starts.len()], columns[at / starts.len()]).range
        };
        Ok(Block { name, place, sizes, numbers, locate: Box::new(locate) })
    }

    /// For a variable with one value for each group, or one for the whole table: the first row of
    /// each group, and for each row the first of its group.
    fn rows_of_groups(&self, filling: &Filling) -> Outcome<Option<(Vec<usize>, Vec<usize>)>> {
        let (table, rows) = (&self.tables[filling.found.table], &self.rows[filling.found.table]);
        let Some((groups, key)) = filling.key else {
            let is_single =
                filling.found.declaration.ty.sizes().is_empty() && !rows.starts.is_empty();
            return Ok(is_single.then(|| (vec![0], vec![0; rows.starts.len()])));
        };
        let (numbering, key) = (&self.numberings[&groups], &rows.columns[key]);
        let count = self.known_size(groups).unwrap_or(0);
        let (mut firsts, mut shared_with) = (FxHashMap::default(), Vec::new());
        for (row, group) in numbering.apply(key, 1).into_iter().enumerate() {
            if !(1.0..=count as f64).contains(&group) {
                let problem = format!(", but `{}` is {count}", self.name(groups));
                return Err(Box::new(key.error_at(
                    &TABLE_LEVELS,
                    (table, rows.starts[row]),
                    &problem,
                )));
            }
            shared_with.push(*firsts.entry(group as usize).or_insert(row));
        }
        let first_row = |group: usize| {
            firsts.get(&group).copied().ok_or_else(|| {
                let label =
                    numbering.levels.as_ref().and_then(|levels| levels.get(group - 1).cloned());
                let message = format!(
                    "`{}` needs a value for {}, but its table has no such row",
                    self.name(filling.found.declaration.variable),
                    quoted(&label.unwrap_or_else(|| group.to_string()))
                );
                let error = Diagnostic::error(&TABLE_LEVELS, self.span(&filling.found), message);
                Box::new(
                    error.with_related(table.name_place(filling.found.columns[0]), "this column"),
                )
            })
        };
        Ok(Some(((1..=count).map(first_row).collect::<Outcome<_>>()?, shared_with)))
    }
}
