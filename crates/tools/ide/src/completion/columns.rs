//! A table's columns, in the `data` block.

use std::collections::{HashMap, HashSet};

use stan_diagnostics::TextSize;
use stan_program::{BlockKind, ExprKind};
use stan_project::ColumnVariable;
use stan_syntax::SyntaxKind::{DataBlock, Declaration};

use super::{CompletionKind, Offers};
use crate::markdown::escape;
use crate::{AnalysedProgram, scope};

impl AnalysedProgram<'_> {
    /// Those that are not declared yet: as whole declarations, or after a type as names alone.
    /// `offset` is the start of the word being typed.
    pub(super) fn offer_columns(
        &self,
        offers: &mut Offers,
        columns: &[ColumnVariable],
        offset: TextSize,
        has_type: bool,
    ) {
        let items = self.parse.root().node(DataBlock).into_iter().flat_map(|block| block.nodes());
        let bindings = items.filter(|item| item.kind() == Declaration).flat_map(scope::bindings);
        let others = bindings.filter(|binding| binding.name.range.start() != offset);
        let declared: HashSet<&str> = others.map(|binding| binding.name.text).collect();
        let row_counts = self.row_counts(columns);
        let is_filled = |column: &ColumnVariable| {
            let is_size = |name: &str| row_counts.values().any(|rows| *rows == name);
            declared.iter().any(|name| name.eq_ignore_ascii_case(&column.name) && !is_size(name))
        };
        for column in columns.iter().filter(|column| !is_filled(column)) {
            offers.add(&column.name, CompletionKind::Variable, |item| {
                let mut column = column.clone();
                if let Some(&rows) = row_counts.get(column.rows.as_str()) {
                    column.rows = rows.to_owned();
                }
                let sizes = column.sizes().filter(|(size, _)| !declared.contains(size));
                let lines = sizes.map(|(_, line)| line).chain([column.declaration()]);
                item.snippet = (!has_type).then(|| lines.collect::<Vec<_>>().join("\n"));
                item.detail = Some(column.declaration());
                item.documentation = Some(origin(&column));
            });
        }
    }

    /// The program's own name for each table's number of rows, by the name that is proposed.
    fn row_counts<'c>(&self, columns: &'c [ColumnVariable]) -> HashMap<&'c str, &str> {
        let own = |column: &'c ColumnVariable| Some((&*column.rows, self.filled_rows(column)?));
        columns.iter().filter_map(own).collect()
    }

    /// The first size of the container that a column fills already.
    fn filled_rows(&self, column: &ColumnVariable) -> Option<&str> {
        self.program.declarations(BlockKind::Data).find_map(|declaration| {
            self.program[declaration.variable]
                .name
                .eq_ignore_ascii_case(&column.name)
                .then_some(())?;
            match declaration.ty.sizes().first()?.kind {
                ExprKind::Variable(size) => Some(&*self.program[size].name),
                _ => None,
            }
        })
    }
}

fn origin(variable: &ColumnVariable) -> String {
    let source = match &variable.columns[..] {
        [first, .., last] => format!("The table's columns “{first}” to “{last}”."),
        only => format!("The table's column “{}”.", only.concat()),
    };
    let setting = variable.setting().map(|setting| format!(" It needs {setting} in stan-ls.toml."));
    escape(&(source + &setting.unwrap_or_default()))
}
